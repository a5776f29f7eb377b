"""Columns of ``cv_results_`` and the reporting of failed candidates, for every method."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from riskbound._base.refusal import Message, Refusal
from riskbound.fitting import Scores


def param_columns(params: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """Return ``params`` and a masked ``param_NAME`` column for each name, as GridSearchCV does."""
    columns: dict[str, Any] = {}
    for index, candidate in enumerate(params):
        for name, value in candidate.items():
            if f"param_{name}" not in columns:
                columns[f"param_{name}"] = np.ma.array(np.empty(len(params), object), mask=True)
            columns[f"param_{name}"][index] = value
    return columns | {"params": list(params)}


def rank(scores: ArrayLike) -> NDArray[np.int32]:
    """Rank scores from 1, highest first. Ties share the better rank, and NaN comes last."""
    losses = -np.asarray(scores, dtype=float)
    return (np.searchsorted(np.sort(losses), losses) + 1).astype(np.int32)


def tabulate(scores: Scores, name: str = "score") -> dict[str, Any]:
    """Return GridSearchCV's columns, and ``failure``.

    A NaN without a failure is a split that a candidate did not run, having left a race. Those
    who stayed longer rank higher.
    """
    failed = has_failed(scores.errors)
    ran = ~np.isnan(scores.test)
    columns = score_columns(scores, f"test_{name}")
    mean = columns[f"mean_test_{name}"]
    order = np.where(failed, np.nan, ran.sum(axis=1) * (len(mean) + 1) - rank(mean))
    for times, label in ((scores.fit_time, "fit_time"), (scores.score_time, "score_time")):
        columns[f"mean_{label}"], columns[f"std_{label}"] = _moments(np.where(ran, times, np.nan))
    return columns | {f"rank_test_{name}": rank(order), "failure": list(scores.errors)}


def score_columns(scores: Scores, label: str) -> dict[str, Any]:
    """Return each split's scores, and their mean and standard deviation."""
    columns = {f"split{split}_{label}": column for split, column in enumerate(scores.test.T)}
    complete = np.where(has_failed(scores.errors)[:, None], np.nan, scores.test)
    columns[f"mean_{label}"], columns[f"std_{label}"] = _moments(complete)
    return columns


def _moments(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's mean and standard deviation, leaving NaN out."""
    count = np.count_nonzero(~np.isnan(values), axis=1)
    with np.errstate(invalid="ignore"):
        mean = np.nansum(values, axis=1) / count
        return mean, np.sqrt(np.nansum((values - mean[:, None]) ** 2, axis=1) / count)


def has_failed(failures: list[str | None]) -> np.ndarray:
    """Return a mask of the candidates that failed."""
    return np.array([failure is not None for failure in failures])


def describe_failure(error: Exception) -> str:
    """Put an exception on one line."""
    return error.message if isinstance(error, Refusal) else f"{type(error).__name__}: {error}"


def summarise_failures(failures: Sequence[str | None]) -> str:
    """List the commonest reasons for which candidates failed."""
    counts = Counter(failure for failure in failures if failure is not None)
    parts = [part for failure, n in counts.most_common(3) for part in ("; ", f"{n} with ", failure)]
    return Message.of(*parts[1:])


class AllCandidatesFailedError(Refusal, TypeError):
    """No candidate could be fitted. It stands for their own errors, which are of either type."""


def all_failed(failures: Sequence[str | None]) -> Refusal:
    """Return the one error to raise when no candidate can be chosen."""
    return AllCandidatesFailedError(
        f"All {len(failures)} candidates failed, so there is nothing to certify.",
        "Fix the data or the candidates: {reasons}",
        reasons=summarise_failures(failures),
    )
