"""Vapnik-Chervonenkis bounds, for the 0/1 loss.

Each holds with probability at least ``1 - delta`` for every rule of a class at once, so the rule
may be chosen by any means. The rows are i.i.d., and the class is fixed before they are seen.
``mean`` is the rule's error on the rows. Equation numbers are those of Oneto (2020).
"""

import bisect
import math

import numpy as np
from scipy import special

from riskbound.bounds.budget import Budget, Delta
from riskbound.bounds.checks import check_count, check_errors, check_number
from riskbound.bounds.concentration import self_bounding_mean_upper
from riskbound.bounds.registry import error_rate, register
from riskbound.bounds.rounding import one_minus, round_up

_MOST_TERMS = 100_000


def log_sauer(n: int, d: int) -> float:
    """Bound the log of the number of labelings of ``n`` points by a class of VC dimension ``d``.

    This is Sauer's lemma, ``ln sum(comb(n, i) for i <= d)`` (5.31), rounded up. Past
    ``d = 100,000`` it is the entropy bound on that sum, which is within 0.02% of it.

    Examples
    --------
    >>> round(math.exp(log_sauer(10, 2)))
    56
    """
    size, terms = float(check_count("n", n)), float(check_count("d", d))
    if terms >= size:
        value = size * math.log(2)
    elif terms > _MOST_TERMS:
        share = min(terms / size, 0.5)
        value = -size * (share * math.log(share) + (1 - share) * math.log1p(-share))
    else:
        i = np.arange(1, terms + 1)
        log_binomials = np.append(0.0, np.cumsum(np.log((size - i + 1) / i)))
        value = float(np.logaddexp.reduce(log_binomials)) * (1 + terms * 4e-16)
    return float(round_up(value, at_most=math.inf))


def vc_upper(mean: float, log_growth: float, n_samples: int, *, delta: Delta) -> float:
    """Bound the true error by the absolute deviation (Vapnik 1998; 5.27, corrected).

    Parameters
    ----------
    mean : float
    log_growth : float
        At least the log of the number of labelings of ``2 * n_samples`` points. For a class of VC
        dimension ``d``, pass ``log_sauer(2 * n_samples, d)``.

    Notes
    -----
    A second sample's error is at least the true error less ``1 / n`` half of the time, and a random
    halving of ``2 n`` points opens a gap of ``t`` with probability at most
    ``exp(-n**2 t**2 / (n + 1))`` (Serfling 1974).

    Examples
    --------
    >>> round(vc_upper(0.1, log_sauer(2000, 2), 1000, delta=0.05), 4)
    0.236
    """
    mean, cost, n = _checked(mean, log_growth, n_samples, Budget.of(delta).split(2))
    return float(round_up(mean + (1 + math.sqrt((n + 1) * cost)) / n))


def vc_lower(mean: float, log_growth: float, n_samples: int, *, delta: Delta) -> float:
    """Mirror :func:`vc_upper`."""
    mirrored = 1 - check_number("mean", mean, 0, 1)
    return float(one_minus(vc_upper(mirrored, log_growth, n_samples, delta=delta)))


def vc_relative_upper(mean: float, log_growth: float, n_samples: int, *, delta: Delta) -> float:
    """Bound the true error by the relative deviation (Anthony and Shawe-Taylor 1993; 5.26).

    The arguments are those of :func:`vc_upper`, which this beats when the error is small.
    """
    mean, cost, n = _checked(mean, log_growth, n_samples, Budget.of(delta).split(4))
    return float(round_up((math.sqrt(cost / n) + math.sqrt(cost / n + mean)) ** 2))


def vc_relative_lower(mean: float, log_growth: float, n_samples: int, *, delta: Delta) -> float:
    """Bound the true error from below; see :func:`vc_relative_upper`."""
    mean, cost, n = _checked(mean, log_growth, n_samples, Budget.of(delta).split(4))
    return float(one_minus(1 - mean + round_up(2 * math.sqrt(mean * cost / n))))


def vc_hypergeometric_upper(
    n_errors: int, log_growth: float, n_ghosts: int, n_samples: int, *, delta: Delta
) -> float:
    """Bound the true error by the exact tail of the double-sample argument: the tightest here.

    Parameters
    ----------
    n_errors, n_samples : int
    log_growth : float
        At least the log of the number of labelings of ``n_samples + n_ghosts`` points.
    n_ghosts : int
        The size of the proof's imaginary second sample, fixed beforehand. About
        ``7 * n_samples`` serves well.

    Notes
    -----
    After Leboeuf, LeBlanc and Marchand (2021). Pool both samples. If a labeling errs on ``K`` of
    the pooled points, its errors on the real sample are hypergeometric. Let ``K(k)`` be the least
    ``K`` that gives ``k`` or fewer a chance of at most ``delta / (2 growth)``. Except with
    probability ``delta / 2``, every labeling has ``K < K(k)``. A rule of true error at least
    ``(K(k) - k) / n_ghosts`` breaks that half of the time, as a binomial's median is at least the
    floor of its mean. So such a rule exists with probability at most ``delta``. The authors' own
    code differs slightly: it spends ``delta / (4 growth)``, and returns one ghost error fewer.

    Examples
    --------
    >>> round(vc_hypergeometric_upper(100, log_sauer(8000, 2), 7000, 1000, delta=0.05), 4)
    0.1723
    """
    k, n = map(int, check_errors(n_errors, n_samples))
    ghosts = int(check_count("n_ghosts", n_ghosts, 1))
    level = Budget.of(delta).split(2).pay(check_number("log_growth", log_growth)).log_delta
    pooled = n + ghosts
    level -= 1e-14 * pooled * math.log(pooled)  # the rounding of differences of gammaln

    def is_unlikely(ghost_errors: int) -> bool:
        total = k + ghost_errors
        # Above the mean, terms further below k than this are under exp(-50) of the largest.
        seen = np.arange(max(0, total - ghosts, k - 60 - int(11 * math.sqrt(k))), k + 1)
        ways = _log_comb(n, seen) + _log_comb(ghosts, total - seen)
        return bool(np.logaddexp.reduce(ways) - _log_comb(pooled, np.array(total)) <= level)

    least = bisect.bisect_left(range(ghosts + 1), True, lo=-(-k * ghosts // n), key=is_unlikely)
    return float(round_up(least / ghosts))


def vc_hypergeometric_lower(
    n_errors: int, log_growth: float, n_ghosts: int, n_samples: int, *, delta: Delta
) -> float:
    """Mirror :func:`vc_hypergeometric_upper`."""
    k, n = map(int, check_errors(n_errors, n_samples))
    return float(one_minus(vc_hypergeometric_upper(n - k, log_growth, n_ghosts, n, delta=delta)))


def annealed_entropy_upper(entropy: float, *, delta: Delta) -> float:
    """Turn the log of the sample's number of labelings into a valid ``log_growth`` (cf. 5.28).

    The count's base-2 logarithm ``Z`` is self-bounding, so ``ln E 2**Z <= E Z`` (Boucheron, Lugosi
    and Massart 2000), and doubling the sample at most doubles that. ``entropy`` may be too large,
    but not too small: a count of sampled models will not do.
    """
    return 2 * self_bounding_mean_upper(check_number("entropy", entropy) / math.log(2), delta=delta)


def vc_entropy_upper(
    mean: float, entropy: float, n_samples: int, *, delta: Delta, relative: bool = False
) -> float:
    """Bound the true error from the log of the number of labelings of the sample itself.

    Half of the budget goes to :func:`annealed_entropy_upper`, and half to :func:`vc_upper` or, if
    ``relative``, :func:`vc_relative_upper`. These sharpen 5.30 and 5.29.
    """
    half, bound = Budget.of(delta).split(2), vc_relative_upper if relative else vc_upper
    return bound(mean, annealed_entropy_upper(entropy, delta=half), n_samples, delta=half)


def vc_entropy_lower(
    mean: float, entropy: float, n_samples: int, *, delta: Delta, relative: bool = False
) -> float:
    """Bound the true error from below; see :func:`vc_entropy_upper`."""
    half, bound = Budget.of(delta).split(2), vc_relative_lower if relative else vc_lower
    return bound(mean, annealed_entropy_upper(entropy, delta=half), n_samples, delta=half)


def _checked(
    mean: float, log_growth: float, n_samples: int, budget: Budget
) -> tuple[float, float, float]:
    """Return the mean, the nats that each labeling pays, and the sample size."""
    cost = budget.nats + check_number("log_growth", log_growth)
    return check_number("mean", mean, 0, 1), cost, float(check_count("n_samples", n_samples, 1))


def _log_comb(n: int, k: np.ndarray) -> np.ndarray:
    return np.asarray(math.lgamma(n + 1) - special.gammaln(k + 1) - special.gammaln(n - k + 1))


register("vc", upper=vc_upper, lower=vc_lower)
register("vc-relative", upper=vc_relative_upper, lower=vc_relative_lower)
register("vc-entropy", upper=vc_entropy_upper, lower=vc_entropy_lower)
register(
    "vc-hypergeometric",
    upper=vc_hypergeometric_upper,
    lower=vc_hypergeometric_lower,
    estimate=error_rate,
)
