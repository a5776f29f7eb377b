"""A bound on F1 from all the rows of independent groups."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from riskbound.bounds.budget import Delta
from riskbound.bounds.gaffke import tallied_lower, tallied_mean
from riskbound.bounds.pooled import ratio_upper, tally_by_weight
from riskbound.bounds.registry import register
from riskbound.bounds.rounding import one_minus, round_down, round_up


def grouped_f1_lower(
    means: ArrayLike, weights: ArrayLike, *, delta: Delta, base: str = "gaffke"
) -> float:
    """Bound F1 from below, from independent groups whose rows may be related.

    Parameters
    ----------
    means : array of shape (n_groups,)
        Each group's share of mistakes among its rows that are positive or predicted so. Groups
        with no such row are left out.
    weights : array of shape (n_groups,)
        The number of those rows over the group's size, for the F1 of one random row of a new
        group; or over the most rows that a group can have, for the F1 of all rows.
    base : {"gaffke", "kl", "anytime"}

    Notes
    -----
    With ``R = E[weight * mean] / E[weight]``, the share of true positives among the rows that are
    positive or predicted so is ``J = 1 - R``, and F1 is ``2 J / (1 + J)``, which rises with ``J``.
    The proof in :func:`pooled_upper` bounds ``R`` for any weights in [0, 1]. Groups of weight 0 add
    nothing to either mean, and given which they are, the others are still independent and alike.

    Examples
    --------
    >>> round(grouped_f1_lower([0] * 90 + [1] * 10, [1] * 100, delta=0.05), 4)  # as f1_lower
    0.9108
    """
    inputs = tally_by_weight(means, weights)
    return _lower(**inputs, base=base, n_samples=np.size(means), delta=delta)


def grouped_f1_upper(
    means: ArrayLike, weights: ArrayLike, *, delta: Delta, base: str = "gaffke"
) -> float:
    """Bound F1 from above; the mirror of :func:`grouped_f1_lower`."""
    inputs = tally_by_weight(means, weights)
    return _upper(**inputs, base=base, n_samples=np.size(means), delta=delta)


def _f1(overlap: float) -> float:
    return 2 * overlap / (1 + overlap)


def _lower(**inputs: Any) -> float:
    return float(round_down(_f1(one_minus(ratio_upper(**inputs)))))


def _upper(**inputs: Any) -> float:
    return float(round_up(_f1(1 - tallied_lower(ratio_upper, **inputs))))


def _estimate(counts: ArrayLike, weights: ArrayLike, **inputs: Any) -> float:
    return _f1(1 - tallied_mean(counts=np.multiply(counts, weights), **inputs))


register("f1-groups", upper=_upper, lower=_lower, estimate=_estimate)
