"""Columns of ``cv_results_`` and the reporting of failed candidates, for every method."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from riskbound._base.refusal import Message, Refusal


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
