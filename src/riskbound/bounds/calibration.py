"""Bounds on a classifier's calibration error over fixed bins of its probabilities."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from riskbound._base.inputs import Floats, Vector
from riskbound._base.refusal import Refusal
from riskbound.bounds.budget import Budget, Delta, nats
from riskbound.bounds.checks import check_between, check_count
from riskbound.bounds.classification import count_inputs
from riskbound.bounds.registry import find_theorem, register
from riskbound.bounds.rounding import round_down, round_up

# Each stake is the best one for residuals of this variance; with ``anytime``, for some number of
# rows. Stored certificates are verified against them, so they must never change.
_VARIANCES = np.array([0.2, 0.08, 0.02])
_ANYTIME_STAKES = 0.9 * 0.6 ** np.arange(16)
_HALVINGS = 44


def tally_bins(outcomes: Vector, probabilities: Floats, n_bins: int) -> dict[str, Any]:
    """Summarise rows by equal-width bin: first each bin's negatives, and then its positives.

    ``counts`` has their numbers, and ``values`` their mean outcome less probability. A probability
    on an edge belongs to the bin below, as in scikit-learn's ``calibration_curve``.
    """
    edges = np.arange(1, n_bins) / n_bins
    cells = np.searchsorted(edges, probabilities) + n_bins * outcomes
    counts = np.bincount(cells, minlength=2 * n_bins)
    sums = np.bincount(cells, outcomes - probabilities, minlength=2 * n_bins)
    least, most = _ends(n_bins).reshape(2, -1)
    means = np.clip(sums / np.maximum(counts, 1), least, most)
    return {"values": means.tolist(), "counts": counts.tolist()}


def calibration_upper(
    values: ArrayLike, counts: ArrayLike, *, delta: Delta, anytime: bool = False
) -> float:
    """Bound the binned calibration error, the sum over bins of ``|E[(y - p) 1(p in bin)]|``.

    That is the mean, over new rows, of how far the share of positives in a row's bin is from that
    bin's mean probability. Errors that cancel inside a bin do not count.

    Parameters
    ----------
    values, counts : array of shape (2 * n_bins,)
        From :func:`tally_bins`, on independent rows.
    anytime : bool
        Whether the bound must hold at every sample size at once.

    Notes
    -----
    Give each bin the sign of its true ``E[y - p]``, and let ``x`` be a row's ``y - p`` times its
    bin's sign. The signs are unknown but not random, so the ``x`` are independent, lie in [-1, 1]
    and have the calibration error ``c`` as their mean. For a stake ``f`` in (0, 1), the product of
    ``1 + f (c - x) / (1 - c)`` is then a positive martingale, and so is its average over stakes,
    which reaches ``1 / delta`` with probability at most ``delta`` (Ville 1939).

    Two steps can only lower that wealth: giving each bin its worse sign, and replacing the concave
    logarithm by its chord across the bin, which needs only the mean. What is left rises with ``c``,
    and the bound is where it reaches ``1 / delta``. So nothing is paid for the number of bins.

    Examples
    --------
    >>> outcomes, probabilities = np.arange(1000) < 250, np.full(1000, 0.25)
    >>> round(calibration_upper(**tally_bins(outcomes, probabilities, 10), delta=0.05), 2)
    0.04
    """
    is_rejected = _test(values, counts, delta, anytime, np.minimum)
    return float(round_up(_nearest(is_rejected, safe=1.0, unsafe=0.0)))


def calibration_lower(
    values: ArrayLike, counts: ArrayLike, *, delta: Delta, anytime: bool = False
) -> float:
    """Bound the binned calibration error ``c`` from below.

    Under any signs the mean of ``x`` is at most ``c``, so the product of
    ``1 + f (x - c) / (1 + c)`` is a supermartingale. So is its average over all choices of signs,
    which is the product over bins of the average of two. The rest is as in the upper bound.
    """
    is_rejected = _test(values, counts, delta, anytime, _log_mean)
    return float(round_down(_nearest(lambda c: is_rejected(-c), safe=0.0, unsafe=1.0)))


def bin_intervals(counts: ArrayLike, *, delta: Delta, anytime: bool = False) -> Floats:
    """Bound each bin's chance of a positive from both sides, for all bins at once.

    ``counts`` is from :func:`tally_bins`, and the result has a row for each bin. Given which rows
    are in a bin, their outcomes are independent draws, so its positives are binomial. Both sides of
    every bin share ``delta``, whether it has rows or not.

    Examples
    --------
    >>> bin_intervals([90, 0, 10, 0], delta=0.05).round(2).tolist()
    [[0.04, 0.19], [0.0, 1.0]]
    """
    tallies = check_count("counts", counts).astype(int).reshape(2, -1)
    share = Budget.of(delta).split(tallies.size)

    def interval(negatives: int, positives: int) -> list[float]:
        if not (n := negatives + positives):
            return [0.0, 1.0]
        name, inputs = count_inputs(positives, n, anytime)
        sides = (getattr(find_theorem(name), side) for side in ("lower", "upper"))
        return [side(**inputs, n_samples=n, delta=share) for side in sides]

    return np.array([interval(*each) for each in tallies.T.tolist()])


def _log_mean(first: Floats, second: Floats) -> Floats:
    return np.logaddexp(first, second) - math.log(2)


def _nearest(is_safe: Callable[[float], bool], *, safe: float, unsafe: float) -> float:
    """Halve on an even scale, which stays clear of the pole at 1 and stops at 13 decimals."""
    for _ in range(_HALVINGS):
        middle = (safe + unsafe) / 2
        safe, unsafe = (middle, unsafe) if is_safe(middle) else (safe, middle)
    return safe


def _ends(n_bins: int) -> Floats:
    """Return the least and the most ``y - p`` for each outcome and bin."""
    edges = np.arange(n_bins + 1) / n_bins
    return np.array([[-edges[1:], 1 - edges[1:]], [-edges[:-1], 1 - edges[:-1]]])


def _checked(values: ArrayLike, counts: ArrayLike) -> tuple[Floats, Floats]:
    values, counts = check_between("values", values, -1, 1), check_count("counts", counts)
    if values.shape != counts.shape or values.ndim != 1 or values.size % 2 or not counts.any():
        raise Refusal("values and counts need two entries for each bin, and at least one row.")
    values, (least, most) = values.reshape(2, -1), _ends(values.size // 2)
    if np.any((values < least) | (values > most)):
        raise Refusal("Each mean must lie in its own bin.")
    return values, counts.reshape(2, -1)


def _test(
    values: ArrayLike, counts: ArrayLike, delta: Delta, anytime: bool, join: Callable[..., Floats]
) -> Callable[[float], bool]:
    """Return whether bets against a mean win enough. ``join`` merges a bin's two signs."""
    values, counts = _checked(values, counts)
    ends, n = _ends(values.shape[1]), float(counts.sum())
    at_top = counts * (values - ends[0]) / (ends[1] - ends[0])
    masses, signed = np.array([counts - at_top, at_top]), np.array([ends, -ends])
    slopes = np.sqrt(2 * nats(delta) / (n * _VARIANCES))
    stakes = _ANYTIME_STAKES if anytime else np.minimum(0.95, slopes / (1 + slopes / 2))
    goal = (nats(delta) + math.log(stakes.size)) * (1 + 1e-12) + 1e-15 * n

    def is_rejected(mean: float) -> bool:
        logs = np.log1p(np.multiply.outer(stakes, (mean - signed) / (1 - mean)))
        plus, minus = np.einsum("fseob,eob->sfb", logs, masses)
        return bool(np.logaddexp.reduce(join(plus, minus).sum(axis=1)) >= goal)

    return is_rejected


def binned_error(values: ArrayLike, counts: ArrayLike, **_: object) -> float:
    """Return the calibration error that a tally measures."""
    values, counts = _checked(values, counts)
    return float(np.abs((values * counts).sum(axis=0)).sum() / counts.sum())


def _stored(
    bound: Callable[..., float],
    *,
    n_samples: int,
    delta: Delta,
    bins_share: float = 0.0,
    **inputs: Any,
) -> float:
    """Bound the error with what is left of ``delta`` once :func:`bin_intervals` has its share."""
    if n_samples != sum(inputs["counts"]):
        raise Refusal("n must be the sum of the counts.")
    if not 0 <= bins_share < 1:
        raise Refusal("The bins' share of the budget must be at least 0, and less than 1.")
    return bound(**inputs, delta=Budget.of(delta).share(1 - bins_share))


register(
    "binned-calibration",
    upper=partial(_stored, calibration_upper),
    lower=partial(_stored, calibration_lower),
    estimate=binned_error,
)
