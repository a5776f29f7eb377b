"""Columns of ``cv_results_`` and the reporting of failed candidates, for every method."""

from collections import Counter
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from riskbound._base.refusal import Message, Refusal
from riskbound.fitting import Scores


def param_columns(params: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """Return ``params`` and a masked ``param_NAME`` column for each name, as GridSearchCV does."""
    columns: dict[str, Any] = {}
    for name in dict.fromkeys(name for candidate in params for name in candidate):
        values = {at: candidate[name] for at, candidate in enumerate(params) if name in candidate}
        are_numbers = all(isinstance(value, Real | np.bool_) for value in values.values())
        cells = np.empty(len(params), np.array([*values.values()]).dtype if are_numbers else object)
        for at, value in values.items():
            cells[at] = value
        columns[f"param_{name}"] = np.ma.array(cells, mask=[name not in each for each in params])
    return columns | {"params": list(params)}


def score_names(results: Mapping[str, Any]) -> list[str]:
    """Return the names of the scores that have columns."""
    return [key.removeprefix("mean_test_") for key in results if key.startswith("mean_test_")]


def selecting_name(results: Mapping[str, Any], refit: Any) -> str:
    """Return the name of the score that selects: the one that ``refit`` names, or the first."""
    names = score_names(results)
    return str(refit) if refit in names else names[0]


def rank(scores: ArrayLike) -> NDArray[np.int32]:
    """Rank scores from 1, highest first. Ties share the better rank, and NaN comes last."""
    losses = -np.asarray(scores, dtype=float)
    return (np.searchsorted(np.sort(losses), losses) + 1).astype(np.int32)


def tabulate(
    scores: Scores, name: str = "score", error_score: float = np.nan, pooled: Any = None
) -> dict[str, Any]:
    """Return GridSearchCV's columns, and ``failure``.

    A split without a fit time is one that a candidate did not run, having left a race. Those who
    stayed longer rank higher, and a mean of NaN ranks last. ``pooled`` scores, each of all its
    splits' rows together, take the place of the means.
    """
    ran = ~np.isnan(scores.fit_time)
    columns = score_columns(scores, f"test_{name}", error_score)
    if pooled is not None:
        columns[f"mean_test_{name}"] = pooled
    mean = columns[f"mean_test_{name}"]
    order = np.where(np.isnan(mean), np.nan, ran.sum(axis=1) * (len(mean) + 1) - rank(mean))
    for times, label in ((scores.fit_time, "fit_time"), (scores.score_time, "score_time")):
        columns[f"mean_{label}"], columns[f"std_{label}"] = _moments(times, ran)
    return columns | {f"rank_test_{name}": rank(order), "failure": list(scores.errors)}


def score_columns(scores: Scores, label: str, error_score: float = np.nan) -> dict[str, Any]:
    """Return each split's scores, and their mean and standard deviation."""
    ran, failed = ~np.isnan(scores.fit_time), has_failed(scores.errors)[:, None]
    values = np.where(failed & ran & np.isnan(scores.test), error_score, scores.test)
    columns = {f"split{split}_{label}": column for split, column in enumerate(values.T)}
    counted = ran & ~(failed & np.isnan(error_score))
    columns[f"mean_{label}"], columns[f"std_{label}"] = _moments(values, counted)
    return columns


def _moments(values: np.ndarray, counted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the mean and the standard deviation of the ``counted`` values in each row."""
    count = counted.sum(axis=1)
    with np.errstate(invalid="ignore"):
        mean = np.where(counted, values, 0).sum(axis=1) / count
        squares = np.where(counted, (values - mean[:, None]) ** 2, 0)
        return mean, np.sqrt(squares.sum(axis=1) / count)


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


def all_failed(failures: Sequence[str | None], hint: str = "") -> Refusal:
    """Return the one error to raise when no candidate can be chosen."""
    return AllCandidatesFailedError(
        f"All {len(failures)} candidates failed, so there is nothing to certify.{hint}",
        "Fix the data or the candidates: {reasons}",
        reasons=summarise_failures(failures),
    )
