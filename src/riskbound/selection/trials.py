"""Trying candidates on learning rows: all that a strategy can see and do."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from riskbound._base.inputs import Rows, Split
from riskbound._base.refusal import Refusal
from riskbound.fitting import Scores
from riskbound.metrics import Cap
from riskbound.selection.cv_results import (
    all_failed,
    describe_failure,
    has_failed,
    rank,
    score_columns,
    tabulate,
)
from riskbound.selection.folds import selection_splits
from riskbound.selection.problem import Problem
from riskbound.selection.row_wise import check_steps_row_wise
from riskbound.selection.scorers import make_scorers


@dataclass(frozen=True)
class Choice:
    """The winner, fitted on all the learning rows, and the columns of ``cv_results_``."""

    model: Any
    index: int
    results: dict[str, Any]


class Trials:
    """Scores and fits the candidates, using only the learning ``rows``.

    Attributes
    ----------
    metric : Metric or None
        What the scores measure, unless the caller gave a ``scoring``. Higher is better.
    y, units : array
        Each learning row's target, and its unit, numbered from 0.
    seed : int
    """

    def __init__(self, problem: Problem, rows: Rows, cap: Cap) -> None:
        self._problem, self._rows = problem, rows
        self._scorers = make_scorers(problem, rows, cap)
        self._name = next(iter(self._scorers))
        self.metric = problem.question.metrics[0] if problem.scoring.scoring is None else None
        self.y, self.seed = problem.data.y[rows], problem.design.seed
        self.units = np.unique(problem.design.units[rows], return_inverse=True)[1]

    def choose(self) -> Choice:
        """Run the problem's strategy, unless there is nothing to choose."""
        if self._problem.space.params == [{}]:
            nothing = np.empty((1, 0))
            return self.fit_best(Scores(nothing, nothing, nothing, [None]))
        return self._problem.strategy.choose(self._problem.space, self)

    def splits(self, cv: Any, among: Rows | slice = slice(None)) -> list[Split]:
        """Split the learning rows, or some positions ``among`` them, as ``cv`` says."""
        return selection_splits(self._problem, self._rows[among], cv)

    def score(self, positions: Sequence[int] | Rows, splits: Sequence[Split]) -> Scores:
        """Score some of the candidates by the score that selects."""
        problem = self._problem
        candidates = [problem.space.candidates[at] for at in positions]
        return problem.fitter.score(candidates, problem.data, splits, self._scorers[self._name])

    def score_all(self, splits: Sequence[Split]) -> dict[str, Any]:
        """Return the columns of ``cv_results_`` for every candidate and every score."""
        problem, scorers, results = self._problem, self._scorers, dict[str, Any]()
        on_train = bool(problem.scoring.return_train_score)
        tables = problem.fitter.score_many(
            problem.space.candidates, problem.data, splits, [*scorers.values()], on_train=on_train
        )
        for index, name in reversed(list(enumerate(scorers))):  # the failures kept are the first's
            results |= tabulate(tables[index], name)
            if on_train:
                results |= score_columns(tables[len(scorers) + index], f"train_{name}")
        return results

    def fit_best(self, scores: Scores | dict[str, Any]) -> Choice:
        """Fit the best-ranked candidate that can be fitted, recording those that cannot."""
        problem, rows, key = self._problem, self._rows, f"rank_test_{self._name}"
        results = tabulate(scores, self._name) if isinstance(scores, Scores) else scores
        failures, ranks = results["failure"], results[key]
        if problem.scoring.raise_errors and any(failures):
            raise Refusal(f"A candidate failed: {next(filter(None, failures))}")
        for index in np.argsort(ranks, kind="stable").tolist():
            if failures[index] is None:
                try:
                    (model,) = problem.fitter.fit(
                        [problem.space.candidates[index]], problem.data, [rows]
                    )
                    check_steps_row_wise(model, problem.data.X, rows)
                except Exception as error:  # a candidate may raise anything
                    if problem.scoring.raise_errors or len(failures) == 1:
                        raise
                    failures[index] = describe_failure(error)
                else:
                    results[key] = rank(np.where(has_failed(failures), np.nan, -ranks))
                    return Choice(model, index, results)
        if problem.space.is_classification and (self.y == self.y[0]).all():
            raise Refusal(
                "The rows left to learn from, after some were set aside, hold only one class. "
                "Bring more rows of the others."
            )
        raise all_failed(failures)
