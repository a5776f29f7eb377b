"""A target of whole numbers that may be codes, for which a regression would mean nothing."""

from typing import Any

import numpy as np

from riskbound._base.inputs import Floats, Rows, Vector
from riskbound._base.refusal import Option, Refusal
from riskbound.challenge.examined import Examined
from riskbound.fitting.rows import take_rows

_MOST_ROWS, _MOST_CLASSES, _FEWEST_EACH = 20_000, 1_000, 4


def refuse_coded_classes(X: Any, y: Vector) -> None:
    """Ask for the task if a target that was taken for a quantity behaves as classes do.

    Rows with neighbouring quantities are alike, and rows with neighbouring codes are not. Where the
    features say nothing, codes still run evenly from 0 or 1.
    """
    rows = np.sort(np.random.default_rng(0).permutation(len(y))[:_MOST_ROWS])
    values, codes, sizes = np.unique(y[rows], return_inverse=True, return_counts=True)
    if np.any(values % 1) or not 10 < len(values) <= min(_MOST_CLASSES, len(rows) / _FEWEST_EACH):
        return
    gap = _neighbours_gap(Examined.of(take_rows(X, rows), y[rows], False).places[0], codes, sizes)
    is_numbered = values[0] in (0, 1) and values[-1] - values[0] < 1.05 * len(values)
    is_even = sizes.var() < 2 * sizes.mean() + (sizes.mean() / 4) ** 2
    if (is_numbered and is_even) if gap is None else gap > 0.6:
        raise Refusal(
            f"The target holds {len(values):,} whole numbers, from {values[0]:.0f} to "
            f"{values[-1]:.0f}, and rows with near numbers are no more alike than others. They may "
            "be codes.",
            "Pass {classes} if they name classes, or {quantities} if they are quantities.",
            classes=Option("task", "classification"),
            quantities=Option("task", "regression"),
        )


def _neighbours_gap(places: Floats, codes: Rows, sizes: Rows) -> float | None:
    """Return how far apart neighbouring values' rows lie, as a share of how far any two values' do.

    Return None if the values do not clearly differ in their rows.
    """
    n_rows, n_values = len(codes), len(sizes)
    if not places.size:
        return None
    means = np.array([np.bincount(codes, column) for column in places.T]).T / sizes[:, None]
    within = np.square(places - means[codes]).sum() / (n_rows - n_values)
    between = sizes @ np.square(means - places.mean(axis=0)).sum(axis=1) / (n_values - 1)
    if between <= within * (1.5 + 5 * np.sqrt(2 / n_values)):
        return None
    noise = 1 / sizes[1:] + 1 / sizes[:-1]
    gaps = np.square(np.diff(means, axis=0)).sum(axis=1) - within * noise
    return float(np.average(gaps, weights=1 / noise) / (2 * (between - within) * n_values / n_rows))
