"""A strategy that spends time only on candidates that can still win."""

import math
from dataclasses import dataclass

import numpy as np
from sklearn.model_selection import KFold, StratifiedKFold

from riskbound._base.inputs import Split
from riskbound.fitting import Scores
from riskbound.sampling.design import draw_units, rows_of_units
from riskbound.selection.candidates import Space
from riskbound.selection.strategy import Strategy
from riskbound.selection.trials import Choice, Trials


@dataclass(frozen=True)
class Race(Strategy):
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

    def choose(self, space: Space, trials: Trials) -> Choice:
        splits = self._splits(space, trials)
        # NaN marks a fold that a candidate did not run.
        test, fit_time, score_time = np.full((3, len(space.candidates), len(splits)), np.nan)
        errors: list[str | None] = [None] * len(test)
        running, n_scored, n_run = np.arange(len(test)), 0, 0
        for fold, split in enumerate(splits):
            scores = trials.score(running, [split])
            test[running, fold], fit_time[running, fold] = scores.test.T, scores.fit_time.T
            score_time[running, fold] = scores.score_time.T
            for index, error in zip(running, scores.errors, strict=True):
                errors[index] = error
            running = running[[error is None for error in scores.errors]]
            n_scored, n_run = n_scored + len(split[1]), fold + 1
            if running.size:
                means, metric = test[running, :n_run].mean(axis=1), trials.metric
                between = (means + means.max()) / (2 if metric and metric.higher_is_better else -2)
                noise = metric.gap_noise(between, n_scored) if metric else math.inf
                running = running[means.max() - means <= self.margin * noise]
            if running.size < 2 or n_scored >= self.enough_rows:
                break
        scores = Scores(test[:, :n_run], fit_time[:, :n_run], score_time[:, :n_run], errors)
        return trials.fit_best(scores)

    def _splits(self, space: Space, trials: Trials) -> list[Split]:
        units, among = trials.units, np.arange(len(trials.y))
        n_units = int(units.max()) + 1
        if len(among) > self.max_rows and n_units > 100:
            share = max(self.max_rows / len(among), 100 / n_units)
            kept, _ = draw_units(n_units, share, trials.seed, "max_rows")
            among, n_units = rows_of_units(kept, units), len(kept)
        n_splits = max(2, min(self.n_splits, n_units))
        stratify = space.is_classification and n_units >= n_splits * len(np.unique(trials.y[among]))
        return trials.splits(
            (StratifiedKFold if stratify else KFold)(n_splits, shuffle=True), among
        )
