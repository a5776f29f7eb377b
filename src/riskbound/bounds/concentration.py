"""Concentration inequalities for one random variable. Equation numbers are Oneto's (2020)."""

import math

import numpy as np
from numpy.typing import ArrayLike

from riskbound.bounds.budget import Delta, nats
from riskbound.bounds.checks import check_between, check_number
from riskbound.bounds.rounding import bisect, round_down, round_up


def markov_tail(mean: float, level: float) -> float:
    """Bound ``P[Z >= level]`` from above, for a non-negative ``Z`` with this mean.

    Examples
    --------
    >>> round(markov_tail(1, 4), 6)
    0.25
    """
    mean, level = check_number("mean", mean), check_number("level", level)
    return float(round_up(mean / level)) if level else 1.0


def reverse_markov_tail(mean: float, level: float) -> float:
    """Bound ``P[Z > level]`` from below, for a ``Z`` in [0, 1] with this mean.

    Examples
    --------
    >>> round(1 / reverse_markov_tail(1 / 4, 1 / 8), 6)  # the no-free-lunch theorem's 1/7
    7.0
    """
    mean, level = check_number("mean", mean, 0, 1), check_number("level", level, 0, 1)
    return float(round_down((mean - level) / (1 - level))) if level < 1 else 0.0


def chebyshev_tail(variance: float, deviation: float) -> float:
    """Bound ``P[|Z - E Z| >= deviation]`` from above, for a ``Z`` with this variance."""
    return markov_tail(
        check_number("variance", variance), check_number("deviation", deviation) ** 2
    )


def mcdiarmid_tail(differences: ArrayLike, deviation: float) -> float:
    """Bound ``P[Z - E Z >= deviation]``, and likewise the lower tail (McDiarmid 1989; C.91-108).

    ``Z`` is a function of independent variables, and replacing the i-th moves it by at most
    ``differences[i]``.
    """
    spread, deviation = _spread(differences), check_number("deviation", deviation)
    return _tail(2 * deviation**2 / spread) if spread else float(deviation == 0)


def mcdiarmid_deviation(differences: ArrayLike, *, delta: Delta) -> float:
    """Return the deviation at which :func:`mcdiarmid_tail` is ``delta``."""
    return _widen(math.sqrt(_spread(differences) * nats(delta) / 2))


def self_bounding_upper_tail(mean: float, deviation: float) -> float:
    """Bound ``P[Z >= E Z + deviation]`` for a self-bounding ``Z`` (C.109-117).

    ``Z`` is a function of independent variables. It is self-bounding if leaving any one out lowers
    it by between 0 and 1, and those drops sum to at most ``Z`` (Boucheron, Lugosi and Massart
    2000). Where the drops reach ``c``, apply this to ``Z / c``.
    """
    mean, deviation = check_number("mean", mean), check_number("deviation", deviation)
    return _tail(mean * bennett(deviation / mean)) if mean else float(deviation == 0)


def self_bounding_lower_tail(mean: float, deviation: float) -> float:
    """Bound ``P[Z <= E Z - deviation]``; see :func:`self_bounding_upper_tail`."""
    mean, deviation = check_number("mean", mean), check_number("deviation", deviation)
    if deviation > mean:
        return 0.0
    return _tail(mean * bennett(-deviation / mean)) if mean else 1.0


def self_bounding_mean_upper(observed: float, *, delta: Delta) -> float:
    """Bound the mean of a self-bounding variable from one observation, by its lower tail.

    Examples
    --------
    >>> round(self_bounding_mean_upper(10, delta=0.05), 2)
    19.85
    """
    observed, cost = check_number("observed", observed), nats(delta)

    def is_safe(mean: float) -> bool:
        return mean * bennett((observed - mean) / mean) >= cost

    relaxed = observed + math.sqrt(2 * observed * cost) + 2 * cost
    return _widen(bisect(is_safe, safe=relaxed, unsafe=observed))


def bousquet_deviation(mean: float, variance: float, n_samples: int, *, delta: Delta) -> float:
    """Bound how far a uniform deviation rises above its mean (Bousquet 2002; C.125).

    The variable is ``sup_f (E f - sample mean of f)`` over functions into [0, 1]. ``mean`` bounds
    its expectation, and ``variance`` the variance of every function.
    """
    spread = 2 * check_number("mean", mean) + check_number("variance", variance)
    n = check_number("n_samples", n_samples, 1)
    return _widen(spread * bennett_inverse(nats(delta) / (n * spread))) if spread else 0.0


def klein_rio_deviation(mean: float, variance: float, n_samples: int, *, delta: Delta) -> float:
    """Bound how far a uniform deviation falls below its mean (Klein and Rio 2005).

    The arguments are those of :func:`bousquet_deviation`. This replaces C.129, which is false.
    """
    spread = 2 * check_number("mean", mean) + check_number("variance", variance)
    rate = nats(delta) / check_number("n_samples", n_samples, 1)
    return _widen(math.sqrt(2 * spread * rate) + rate)


def bennett(u: float) -> float:
    """Return Bennett's function ``(1 + u) ln(1 + u) - u``, for ``u >= -1`` (5.59)."""
    if abs(u) < 0.02:  # the closed form cancels
        return sum((-u) ** k / (k * (k - 1)) for k in range(12, 1, -1))
    return 1.0 if u == -1 else (1 + u) * math.log1p(u) - u


def bennett_inverse(level: float) -> float:
    """Return the ``u >= 0`` with ``bennett(u) = level``, rounded up (5.61)."""
    level = check_number("level", level)
    u = math.sqrt(2 * level) + 2 * level / 3
    # This start lies above the root of a convex function, so Newton's steps stay above it.
    while u and (step := (bennett(u) - level) / math.log1p(u)) > 1e-13 * u:
        u -= step
    return _widen(u)


def bennett_negative_inverse(level: float) -> float:
    """Return the ``u`` in [0, 1] with ``bennett(-u) = level``, rounded up; 1 if none is (5.60)."""
    level = check_number("level", level)
    return float(round_up(bisect(lambda u: bennett(-u) >= level, safe=1.0, unsafe=0.0)))


def _spread(differences: ArrayLike) -> float:
    return float(np.square(check_between("Every difference", differences, 0, 1e150)).sum())


def _tail(exponent: float) -> float:
    return float(round_up(math.exp(-round_down(exponent))))


def _widen(value: float) -> float:
    return float(round_up(value, at_most=math.inf))
