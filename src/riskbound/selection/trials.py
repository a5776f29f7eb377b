"""Choose among the candidates, and fit the winner, using only the given rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from riskbound._base.refusal import Refusal
from riskbound.fitting import Scores
from riskbound.fitting.rows import Rows
from riskbound.methods.method import Problem
from riskbound.selection.cv_results import all_failed, describe_failure, rank
from riskbound.selection.folds import selection_splits
from riskbound.selection.race import Race
from riskbound.selection.row_wise import check_steps_row_wise
from riskbound.selection.scorers import make_scorers


@dataclass(frozen=True)
class Selection:
    """The winner, fitted on all the rows given, and the columns of ``cv_results_``."""

    model: Any
    index: int
    results: dict[str, Any]


def select(problem: Problem, rows: Rows, cap: Any) -> Selection:
    """Score the candidates on splits of ``rows``, and fit the best on all of ``rows``."""
    scorers = make_scorers(problem, rows, cap)
    first = next(iter(scorers))
    if problem.params == [{}]:  # no grid, so nothing to choose
        nothing = np.empty((1, 0))
        results = tabulate(Scores(nothing, nothing, nothing, [None]), first)
    elif isinstance(problem.cv, Race):
        results = tabulate(problem.cv.score(problem, rows, scorers[first]), first)
    else:
        splits, results = selection_splits(problem, rows), {}
        tables = problem.fitter.score_many(
            problem.candidates,
            problem.data,
            splits,
            list(scorers.values()),
            on_train=bool(problem.return_train_score),
        )
        for index, name in reversed(list(enumerate(scorers))):  # the failures kept are the first's
            results |= tabulate(tables[index], name)
            if problem.return_train_score:
                results |= _score_columns(tables[len(scorers) + index], f"train_{name}")
    return fit_winner(problem, rows, results, first)


def fit_winner(problem: Problem, rows: Rows, results: dict[str, Any], name: str) -> Selection:
    """Fit the best-ranked candidate that can be fitted, recording those that cannot."""
    failures, ranks = results["failure"], results[f"rank_test_{name}"]
    if problem.raise_errors and any(failures):
        raise Refusal(f"A candidate failed: {next(filter(None, failures))}")
    for index in np.argsort(ranks, kind="stable").tolist():
        if failures[index] is None:
            try:
                (model,) = problem.fitter.fit([problem.candidates[index]], problem.data, [rows])
                check_steps_row_wise(model, problem.data.X, rows)
            except Exception as error:  # a candidate may raise anything
                if problem.raise_errors or len(failures) == 1:
                    raise
                failures[index] = describe_failure(error)
            else:
                results[f"rank_test_{name}"] = rank(np.where(_failed(failures), np.nan, -ranks))
                return Selection(model, index, results)
    raise all_failed(failures)


def tabulate(scores: Scores, name: str = "score") -> dict[str, Any]:
    """Return GridSearchCV's columns, and ``failure``.

    A NaN without a failure is a split that a candidate did not run, having left a race. Those
    who stayed longer rank higher.
    """
    failed = _failed(scores.errors)
    ran = ~np.isnan(scores.test)
    columns = _score_columns(scores, f"test_{name}")
    mean = columns[f"mean_test_{name}"]
    order = np.where(failed, np.nan, ran.sum(axis=1) * (len(mean) + 1) - rank(mean))
    for times, label in ((scores.fit_time, "fit_time"), (scores.score_time, "score_time")):
        columns[f"mean_{label}"], columns[f"std_{label}"] = _moments(np.where(ran, times, np.nan))
    return columns | {f"rank_test_{name}": rank(order), "failure": list(scores.errors)}


def _score_columns(scores: Scores, label: str) -> dict[str, Any]:
    columns = {f"split{split}_{label}": column for split, column in enumerate(scores.test.T)}
    complete = np.where(_failed(scores.errors)[:, None], np.nan, scores.test)
    columns[f"mean_{label}"], columns[f"std_{label}"] = _moments(complete)
    return columns


def _moments(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's mean and standard deviation, leaving NaN out."""
    count = np.count_nonzero(~np.isnan(values), axis=1)
    with np.errstate(invalid="ignore"):
        mean = np.nansum(values, axis=1) / count
        return mean, np.sqrt(np.nansum((values - mean[:, None]) ** 2, axis=1) / count)


def _failed(failures: list[str | None]) -> np.ndarray:
    return np.array([failure is not None for failure in failures])
