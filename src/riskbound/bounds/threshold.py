"""Bounds at a threshold that was chosen on the very rows that certify it.

Throughout, the rows are i.i.d. and the score was fixed before they were seen. Every loss is 0 or 1.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from riskbound._base.refusal import Refusal
from riskbound.bounds.anytime import _LOG_WEIGHTS, _STAKES
from riskbound.bounds.binomial import binomial_upper
from riskbound.bounds.budget import Budget, Delta
from riskbound.bounds.checks import check_errors, check_number
from riskbound.bounds.classification import count_inputs
from riskbound.bounds.registry import error_rate, find_theorem, register
from riskbound.bounds.rounding import one_minus, round_up

_CHUNK = 20_000  # thresholds whose wealth is computed at once


def threshold_walk_upper(n_errors: int, n_samples: int, *, limit: float, delta: Delta) -> float:
    """Bound an error rate at a threshold that a sequence of binomial tests reached.

    The thresholds are tested in an order, and against a ``limit``, that were fixed beforehand. One
    passes if :func:`binomial_upper` is at most the limit, and the walk stops at the first that
    fails. All that it passed then have a true rate of at most the limit.

    Notes
    -----
    To pass any threshold whose true rate is over the limit, the walk must pass the first such
    threshold, which is fixed. That has probability at most ``delta``.

    The bound is never under the limit: the binomial bound itself does not hold at a chosen point.

    References
    ----------
    Angelopoulos, Bates, Candès, Jordan and Lei (2021), "Learn then Test".

    Examples
    --------
    >>> threshold_walk_upper(0, 149, limit=0.02, delta=0.05)
    0.02
    """
    bound = float(binomial_upper(n_errors, n_samples, delta=delta))
    return max(check_number("limit", limit, 0, 1), bound)


def threshold_scan_upper(n_errors: int, n_samples: int, *, limit: float, delta: Delta) -> float:
    """Bound the error rate among the rows whose score reaches a threshold, however it was chosen.

    With probability at least ``1 - delta``, every threshold at which :func:`anytime_upper` of those
    rows is at most ``limit`` has a true rate of at most the limit, which is fixed beforehand.

    Notes
    -----
    Call ``t`` bad if its true rate is over the limit ``a``. For a stake ``f`` let
    ``L = 1 + f (a - loss) / (1 - a)``. At a bad ``t``, ``E[L; S >= t] <= P(S >= t)``, so
    ``c(t) = (1 - E[L; S >= t]) / P(S < t)`` is at least 1. Give a row the value ``L`` if
    ``S >= t``, and else ``c(t)``. As ``t`` falls through the bad thresholds this is a nonnegative
    martingale of mean 1 (a supermartingale once ``P(S < t)`` is 0). So is the product over rows,
    and its mixture over stakes, which is at least the wealth that the anytime bound computes. By
    Ville's inequality it reaches ``1 / delta`` with probability at most ``delta``.

    Which thresholds are bad depends on the limit, so the bound is never under it.

    Examples
    --------
    >>> threshold_scan_upper(0, 192, limit=0.02, delta=0.05)
    0.02
    """
    check_errors(n_errors, n_samples)
    name, inputs = count_inputs(n_errors, n_samples, anytime=True)
    bound = find_theorem(name).upper(**inputs, n_samples=n_samples, delta=delta)
    return max(check_number("limit", limit, 0, 1), bound)


def passes_test(n_errors: ArrayLike, n_samples: ArrayLike, limit: float, delta: Delta) -> Any:
    """Say of each pair of counts whether its binomial bound is safely under ``limit``."""
    k, n = np.broadcast_arrays(n_errors, n_samples)
    tail = special.betaincc(k + 1, np.maximum(n - k, 1), limit * (1 - 1e-10))
    return (k < n) & (tail <= Budget.of(delta).delta)


def passes_scan(n_errors: ArrayLike, n_samples: ArrayLike, limit: float, delta: Delta) -> Any:
    """Say of each pair of counts whether its anytime bound is safely under ``limit``."""
    k, n = np.atleast_1d(n_errors, n_samples)
    lost, won = np.log1p(-_STAKES), np.log1p(_STAKES * limit / (1 - limit))
    passed, hopeful = np.zeros(k.size, bool), np.flatnonzero(k < limit * n)
    for at in np.split(hopeful, range(_CHUNK, hopeful.size, _CHUNK)) if hopeful.size else ():
        logs = np.outer(k[at], lost) + np.outer(n[at] - k[at], won) + _LOG_WEIGHTS
        passed[at] = special.logsumexp(logs, axis=1) >= Budget.of(delta).nats + 1e-6
    return passed


def threshold_band_upper(n_errors: int, n_samples: int, *, delta: Delta) -> float:
    """Bound the chance of an event that grows or shrinks with a threshold, at all of them at once.

    Notes
    -----
    Half of ``delta`` pays for the one-sided Dvoretzky-Kiefer-Wolfowitz band, which is best in the
    middle. The rest is shared among the counts ``k``, most of it near 0 and ``n_samples``. For each
    ``k``, the argument of :func:`cutoff_upper` gives the binomial bound at every threshold
    with that count.

    References
    ----------
    Massart (1990).

    Examples
    --------
    >>> round(threshold_band_upper(250, 1000, delta=0.05), 4)
    0.2929
    """
    k, n = map(float, check_errors(n_errors, n_samples))
    if k == n:
        return 1.0
    half = Budget.of(delta).split(2)
    # The weights 1 / (distance from the nearer end) add up to no more than this.
    total = 2 * (1 + math.log(math.ceil(n / 2)))
    by_rank = binomial_upper(k, n, delta=half.split(total * min(k + 1, n - k)))
    return min(float(by_rank), float(round_up(min(1.0, k / n + math.sqrt(half.nats / (2 * n))))))


def threshold_ratio_upper(n_errors: int, n_samples: int, *, n: int, delta: Delta) -> float:
    """Bound the error rate among the rows on one side of a threshold, at all of them at once.

    Of ``n`` rows, ``n_samples`` are on that side. The rate is ``wrong / (wrong + right)``, for the
    chances that a row is on that side and wrong, or right. Each has a band, at half of ``delta``.
    """
    check_errors([n_errors, n_samples], [n_samples, n])
    half = Budget.of(delta).split(2)
    wrong = threshold_band_upper(n_errors, n, delta=half)
    right = one_minus(threshold_band_upper(n - n_samples + n_errors, n, delta=half))
    return float(round_up(wrong / (wrong + right)))


def threshold_odds_upper(
    n_errors: int, n_samples: int, *, others: Sequence[int], own: Sequence[int], delta: Delta
) -> float:
    """Bound the error rate on one side of a threshold that is an order statistic of one class.

    ``n_samples`` rows are on that side. ``own`` holds the errors and the rows of the class that
    belongs there, and ``others`` those of the rest. For the class that set the threshold, give
    the most errors that it was allowed, which must follow from its number of rows alone.

    Notes
    -----
    With ``p`` the share of that side's class, ``m`` its error rate and ``f`` that of the rest, the
    rate is ``(1 - p) f / ((1 - p) f + p (1 - m))``. It rises with ``f`` and ``m``, and falls with
    ``p``, so a third of ``delta`` bounds each. Given the classes, the binomial bound at the allowed
    count holds for the one that set the threshold, as in :func:`cutoff_upper`. The other's
    rows are independent of the threshold, so its errors are binomial.

    Examples
    --------
    >>> round(threshold_odds_upper(20, 200, others=[20, 1300], own=[20, 200], delta=0.05), 3)
    0.182
    """
    counts, sizes = np.transpose([others, own])
    check_errors(counts, np.maximum(sizes, 1))
    if n_errors > counts[0] or n_samples - n_errors < sizes[1] - counts[1]:
        raise Refusal("The rows on that side have more errors than their classes do.")
    third = Budget.of(delta).split(3)
    f, m = np.where(sizes, binomial_upper(counts, np.maximum(sizes, 1), delta=third), 1.0)
    rest = float(binomial_upper(sizes[0], sizes.sum(), delta=third))
    wrong, right = rest * f, one_minus(rest) * one_minus(m)
    return float(round_up(wrong / (wrong + right)))


def threshold_error_upper(
    n_errors: int, n_samples: int, *, n_positives: int, delta: Delta
) -> float:
    """Bound the error of a two-class decision, at all thresholds at once.

    Of the errors, ``n_positives`` are positives that were missed, and the others are false alarms.
    Each kind has a band, at half of ``delta``.
    """
    half = Budget.of(delta).split(2)
    kinds = (n_positives, n_errors - n_positives)
    total = sum(threshold_band_upper(count, n_samples, delta=half) for count in kinds)
    return float(round_up(min(1.0, total)))


register("threshold-walk", upper=threshold_walk_upper, estimate=error_rate)
register("threshold-scan", upper=threshold_scan_upper, estimate=error_rate)
register("threshold-band", upper=threshold_band_upper, estimate=error_rate)
register("threshold-ratio", upper=threshold_ratio_upper, estimate=error_rate)
register("threshold-odds", upper=threshold_odds_upper, estimate=error_rate)
register("threshold-error", upper=threshold_error_upper, estimate=error_rate)
