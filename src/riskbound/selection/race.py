"""A selection scheme that spends time only on candidates that can still win.

It sees only learning rows, so its rules of thumb need no proof and cannot touch the guarantee.
"""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.model_selection import KFold, StratifiedKFold

from riskbound.fitting import Scores
from riskbound.fitting.rows import Rows, Split
from riskbound.methods.method import Problem
from riskbound.methods.splitting import draw_units, rows_of_units, unit_of_each_row
from riskbound.selection.folds import selection_splits


@dataclass(frozen=True)
class Race:
    """Shuffled k-fold selection, a fold at a time, that drops hopeless candidates. Use as ``cv``.

    Parameters
    ----------
    n_splits : int
        The most folds to run.
    margin : float
        A candidate leaves when it trails the leader by this many standard errors. The standard
        error is a rule of thumb for ``error``, ``accuracy`` and the capped losses; with any other
        score, all candidates run all folds.
    enough_rows : int
        No further fold starts once this many rows have been scored.
    max_rows : int
        Selection uses a random subsample of about this many rows of a larger table. The winner is
        still fitted on all learning rows.
    """

    n_splits: int = 5
    margin: float = 2.0
    enough_rows: int = 3_000
    max_rows: int = 40_000

    def score(self, problem: Problem, rows: Rows, scorer: Any) -> Scores:
        """Score the candidates on folds of ``rows``; NaN marks a fold that one did not run."""
        splits = self._splits(problem, rows)
        test, fit_time, score_time = np.full((3, len(problem.candidates), len(splits)), np.nan)
        errors: list[str | None] = [None] * len(test)
        running, n_scored, n_run = np.arange(len(test)), 0, 0
        for fold, split in enumerate(splits):
            candidates = [problem.candidates[index] for index in running]
            scores = problem.fitter.score(candidates, problem.data, [split], scorer)
            test[running, fold], fit_time[running, fold] = scores.test.T, scores.fit_time.T
            score_time[running, fold] = scores.score_time.T
            for index, error in zip(running, scores.errors, strict=True):
                errors[index] = error
            running = running[[error is None for error in scores.errors]]
            n_scored, n_run = n_scored + len(split[1]), fold + 1
            if running.size:
                means = test[running, :n_run].mean(axis=1)
                noise = _standard_error(problem, means, n_scored)
                running = running[means.max() - means <= self.margin * noise]
            if running.size < 2 or n_scored >= self.enough_rows:
                break
        return Scores(test[:, :n_run], fit_time[:, :n_run], score_time[:, :n_run], errors)

    def _splits(self, problem: Problem, rows: Rows) -> list[Split]:
        _, units = np.unique(unit_of_each_row(problem)[rows], return_inverse=True)
        n_units = int(units.max()) + 1
        if len(rows) > self.max_rows and n_units > 100:
            share = max(self.max_rows / len(rows), 100 / n_units)
            kept, _ = draw_units(n_units, share, problem.seed, "max_rows")
            rows, n_units = rows[rows_of_units(kept, units)], len(kept)
        n_splits = max(2, min(self.n_splits, n_units))
        stratify = problem.is_classification and n_units >= n_splits * len(
            np.unique(problem.data.y[rows])
        )
        folds = (StratifiedKFold if stratify else KFold)(n_splits, shuffle=True)
        return selection_splits(replace(problem, cv=folds), rows)


def _standard_error(problem: Problem, means: np.ndarray, n_rows: int) -> Any:
    """Guess the standard error of each candidate's paired gap to the leader."""
    metric = problem.metrics[0] if problem.scoring is None else None
    between = (means + means.max()) / 2
    if metric in ("error", "accuracy"):
        # Two models tend to share half of their mistakes, and so to differ as often as each errs.
        error = -between if metric == "error" else 1 - between
        return np.sqrt(np.maximum(error, 0) / n_rows)
    if metric in ("capped_mae", "capped_mse"):
        return np.abs(between) * (1 if metric == "capped_mae" else 2) / math.sqrt(n_rows)
    return math.inf
