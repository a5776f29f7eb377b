"""A cutoff at one order statistic, beyond which at most a given share of new values fall."""

import math
from bisect import bisect_right

from riskbound.bounds.binomial import binomial_upper
from riskbound.bounds.budget import Budget, Delta
from riskbound.bounds.checks import check_between, check_errors
from riskbound.bounds.registry import error_rate, register


def allowed_misses(n_samples: int, limit: float, *, delta: Delta) -> int | None:
    """Return the largest count whose binomial bound is at most ``limit``; None if even 0 is not.

    Examples
    --------
    >>> [allowed_misses(n, 0.05, delta=0.05) for n in (58, 59, 100, 1000)]
    [None, 0, 1, 38]
    """
    counts = range(n_samples)
    n_passing = bisect_right(counts, limit, key=lambda k: binomial_upper(k, n_samples, delta=delta))
    return n_passing - 1 if n_passing else None


def fewest_for_cutoff(limit: float, *, delta: Delta) -> int:
    """Return the least sample for which :func:`allowed_misses` has an answer."""
    n = max(1, math.floor(Budget.of(delta).log_delta / math.log1p(-limit)))
    while binomial_upper(0, n, delta=delta) > limit:
        n += 1
    return n


def cutoff_upper(n_errors: int, n_samples: int, limit: float, *, delta: Delta) -> float:
    """Bound the share of new values above any cutoff that ``n_errors`` of the sample exceed.

    The cutoff may be chosen by looking at the sample, whose values are independent draws. The
    bound is at most ``limit`` if ``n_errors`` is at most :func:`allowed_misses`, and otherwise 1.

    Notes
    -----
    Let ``k`` be the allowed count, which the sample's values do not affect, and ``a`` its binomial
    bound. Let ``u`` be the least number with ``P(V > u) <= a``, so that ``P(V >= u) >= a``. A
    cutoff with more than ``a`` above it lies below ``u``. If at most ``k`` values exceed it, then
    at most ``k`` are ``u`` or more, which has probability at most ``P[Binomial(n, a) <= k]``, and
    so at most ``delta``. Ties do no harm.

    References
    ----------
    Wilks (1941); Vovk (2012).
    """
    check_errors(n_errors, n_samples)
    check_between("limit", limit, 0, 1)
    allowed = allowed_misses(n_samples, limit, delta=delta)
    if allowed is None or n_errors > allowed:
        return 1.0
    return float(binomial_upper(allowed, n_samples, delta=delta))


register("cutoff", upper=cutoff_upper, estimate=error_rate)
