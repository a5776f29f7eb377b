"""A bound on a mean over rows, where the rows come in independent groups of unequal size."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from riskbound._base.inputs import Floats
from riskbound._base.refusal import Refusal
from riskbound.bounds.budget import Delta
from riskbound.bounds.checks import check_between, check_count, check_losses, check_whole
from riskbound.bounds.gaffke import MAX_LEVELS, check_tally, tallied_lower, tallied_mean, tally_by
from riskbound.bounds.registry import find_theorem, register

_BASES = ("gaffke", "kl", "anytime")
_TOLERANCE = 1e-12


def pooled_upper(
    means: ArrayLike, sizes: ArrayLike, max_size: int, *, delta: Delta, base: str = "gaffke"
) -> float:
    """Bound the expected loss of a row, from independent groups whose rows may be related.

    The quantity is ``R = E[size * mean] / E[size]``: the long-run mean over all the rows of new
    groups, in which a large group counts for more.

    Parameters
    ----------
    means, sizes : array of shape (n_groups,)
        Each group's mean loss in [0, 1], and its number of rows.
    max_size : int
        The most rows that any possible group has. Without one there is no bound, since an unseen
        group could outweigh all the rest.
    base : {"gaffke", "kl", "anytime"}
        The bound on a mean of independent values. With the last, this too holds at every look.

    Notes
    -----
    For a trial value ``r``, give each group ``z(r) = r + w (mean - r)``, with
    ``w = size / max_size``. These are independent, lie in [0, 1], and at ``r = R`` have the
    expectation ``R``. Reject ``r`` if the base bound on the ``z(r)`` is at most ``r``: this rejects
    ``R`` with probability at most ``delta``. The result is a rejected value, or 1. So it is enough
    that every value above a rejected one is rejected too:

    - Gaffke's bound less ``r`` is a quantile of an average of the ``w (mean - r)`` and ``1 - r``,
      all of which fall as ``r`` rises.
    - The anytime bound's factors are ``1 + f w (r - mean) / (1 - r)``, which rise with ``r``.
    - For the average ``z < r`` and the average ``w``, ``kl(z, r)`` has the slope
      ``(r - z) / (r (1 - r)) - (1 - w) (ln(r / z) + ln((1 - z) / (1 - r)))``. That is not
      negative, by ``ln x <= x - 1`` and ``1 - w <= min(1, z / r)``.

    Where every group has ``max_size`` rows, it is the base bound on their means.

    Examples
    --------
    >>> round(pooled_upper([0] * 90 + [0.5] * 10, [1] * 90 + [10] * 10, 10, delta=0.05), 3)
    0.374
    """
    inputs = tally_by_size(means, sizes)
    return _upper(**inputs, max_size=max_size, base=base, n_samples=np.size(means), delta=delta)


def pooled_lower(
    means: ArrayLike, sizes: ArrayLike, max_size: int, *, delta: Delta, base: str = "gaffke"
) -> float:
    """Bound the expected loss of a row from below; the mirror of :func:`pooled_upper`."""
    inputs = tally_by_size(means, sizes)
    return float(
        _lower(**inputs, max_size=max_size, base=base, n_samples=np.size(means), delta=delta)
    )


def tally_by_size(means: ArrayLike, sizes: ArrayLike, n_levels: int = MAX_LEVELS) -> dict[str, Any]:
    """Join a :func:`tally` of the means for each size of group, with that size in ``sizes``."""
    means, sizes = check_losses(means), check_count("sizes", sizes, 1)
    if means.shape != sizes.shape:
        raise Refusal("There must be one size for each mean.")
    return tally_by(means, sizes.astype(int), "sizes", n_levels)


def tally_by_weight(
    means: ArrayLike, weights: ArrayLike, n_levels: int = MAX_LEVELS
) -> dict[str, Any]:
    """Join a :func:`tally` of the means for each weight, with that weight in ``weights``."""
    means, weights = check_losses(means), check_between("weights", weights, 0, 1)
    if means.shape != weights.shape:
        raise Refusal("There must be one weight for each mean.")
    return tally_by(means, weights, "weights", n_levels)


def _upper(
    values: ArrayLike, counts: ArrayLike, sizes: ArrayLike, *, max_size: int, **inputs: Any
) -> float:
    weights = check_count("sizes", sizes, 1) / check_whole("max_size", max_size)
    if np.any(weights > 1):
        raise Refusal("Each mean needs a size of at most max_size.")
    return ratio_upper(values, counts, weights, **inputs)


def ratio_upper(
    values: ArrayLike,
    counts: ArrayLike,
    weights: ArrayLike,
    floors: Any = None,
    *,
    base: str,
    n_samples: int,
    delta: Delta,
) -> float:
    """Bound ``E[weight * value] / E[weight]`` from a tally, as :func:`pooled_upper` does."""
    from scipy import optimize  # slow to import, and few claims need it

    means, repeats = check_tally(values, counts, n_samples)
    shares: Floats = check_between("weights", weights, 0, 1)
    if base not in _BASES or shares.shape != means.shape:
        raise Refusal(f"Each mean needs a size or a weight, and a base among {_BASES}.")
    if floors is not None and np.any(check_losses(floors) > means):
        raise Refusal("No bin's floor may exceed its value.")

    def excess(r: float) -> float:
        z = np.clip(r + shares * (means - r), 0, 1)
        tallied: dict[str, Any] = {"values": z, "counts": repeats}
        inputs = {"mean": tallied_mean(**tallied)} if base == "kl" else tallied
        return find_theorem(base).upper(**inputs, n_samples=n_samples, delta=delta) - r

    if excess(1.0) >= 0:
        return 1.0
    root, step = optimize.brentq(excess, 0, 1, xtol=_TOLERANCE), 4 * _TOLERANCE
    while root + step < 1 and excess(root + step) >= 0:
        step *= 4
    return float(min(root + step, 1.0))


def _estimate(counts: ArrayLike, sizes: ArrayLike, **inputs: Any) -> float:
    return float(tallied_mean(counts=np.multiply(counts, sizes, dtype=float), **inputs))


_lower = partial(tallied_lower, _upper)
register("pooled", upper=_upper, lower=_lower, estimate=_estimate)
