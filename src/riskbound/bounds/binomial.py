"""Clopper-Pearson bounds: the exact binomial tail, inverted; and a Bayesian interval to compare."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from riskbound.bounds.budget import Budget, Delta
from riskbound.bounds.checks import check_errors, check_losses
from riskbound.bounds.kl import deviance, kl_lower, kl_upper
from riskbound.bounds.registry import error_rate, register
from riskbound.bounds.rounding import bisect, round_down, round_up

# SciPy's incomplete beta function is trusted down to here (1e-100); deeper tails are summed.
_DEEPEST_SCIPY_TAIL = -230.0
_MARGIN = 1e-12


def binomial_upper(n_errors: ArrayLike, n_samples: ArrayLike, *, delta: Delta) -> Any:
    """Bound a classifier's error rate from its mistakes on held-out rows.

    With probability at least ``1 - delta`` over the rows, the true error rate is at most the
    returned value: the ``p`` at which ``P[Binomial(n_samples, p) <= n_errors] = delta``,
    rounded up.

    Parameters
    ----------
    n_errors, n_samples : int or array of int
        Mistakes made and rows scored. Arrays broadcast; scalars give a float.
    delta : float or Budget
        Probability that the bound fails.

    Notes
    -----
    The loss is 0 or 1, the rows are i.i.d., and neither the classifier, ``n_samples`` nor
    ``delta`` was chosen by looking at them. To pick among ``m`` classifiers on these rows, pass
    ``delta / m``.

    References
    ----------
    Clopper and Pearson (1934); Oneto (2020), C.43 and C.47.

    Examples
    --------
    >>> round(binomial_upper(0, 100, delta=0.05), 4)
    0.0295
    """
    k, n = np.broadcast_arrays(*check_errors(n_errors, n_samples))
    budget = Budget.of(delta)
    bound = np.where(k == n, 1.0, np.nan)
    if budget.log_delta > _DEEPEST_SCIPY_TAIL:
        # The complemented inverse avoids 1 - delta. It can be off (k = 999, n = 1e9), so the
        # forward tail decides whether to keep it.
        root = round_up(special.betainccinv(k + 1, n - k, budget.delta), margin=_MARGIN)
        bound = np.where(special.betaincc(k + 1, n - k, root) <= budget.delta, root, bound)
    for at in map(tuple, np.argwhere(np.isnan(bound))):
        bound[at] = _solve_upper(int(k[at]), int(n[at]), budget)
    return round_up(np.where(k == n, 1.0, bound))


def binomial_lower(n_errors: ArrayLike, n_samples: ArrayLike, *, delta: Delta) -> Any:
    """Bound an error rate from below; the mirror of :func:`binomial_upper`."""
    k, n = np.broadcast_arrays(*check_errors(n_errors, n_samples))
    budget = Budget.of(delta)
    bound = np.where(k == 0, 0.0, np.nan)
    if budget.log_delta > _DEEPEST_SCIPY_TAIL:
        root = round_down(special.betaincinv(k, n - k + 1, budget.delta), margin=_MARGIN)
        bound = np.where(special.betainc(k, n - k + 1, root) <= budget.delta, root, bound)
    for at in map(tuple, np.argwhere(np.isnan(bound))):
        bound[at] = _solve_lower(int(k[at]), int(n[at]), budget)
    return round_down(np.where(k == 0, 0.0, bound))


def randomised_binomial_upper(
    losses: ArrayLike, *, delta: Delta, generator: np.random.Generator
) -> float:
    """Bound the mean of losses in [0, 1] by rounding each to 0 or 1 at random (C.53-55).

    The probability includes the rounding, so drawing again, or choosing the generator's seed by
    the result, voids the bound. For that reason no certificate uses it: see :func:`gaffke_upper`.
    """
    return float(binomial_upper(*_round_at_random(losses, generator), delta=delta))


def randomised_binomial_lower(
    losses: ArrayLike, *, delta: Delta, generator: np.random.Generator
) -> float:
    """Mirror :func:`randomised_binomial_upper`."""
    return float(binomial_lower(*_round_at_random(losses, generator), delta=delta))


def credible_interval(n_errors: int, n_samples: int, *, delta: Delta) -> tuple[float, float]:
    """Return an interval of posterior probability ``1 - delta``. This is no confidence bound.

    The prior is uniform, and the interval is symmetric about the observed rate until it meets 0 or
    1 (Oneto 2020, A.10). For a fixed true rate it can miss far more often than ``delta``: with 30
    samples and ``delta=0.05``, up to 9.9% of the time. No certificate can name it. For a guarantee,
    use :func:`binomial_upper` and :func:`binomial_lower`.

    Examples
    --------
    >>> [round(end, 4) for end in credible_interval(3, 30, delta=0.05)]
    [0.0, 0.2315]
    """
    (k, n), outside = map(float, check_errors(n_errors, n_samples)), Budget.of(delta).delta

    def ends(width: float) -> tuple[float, float]:
        return max(0.0, k / n - width), min(1.0, k / n + width)

    def is_wide_enough(width: float) -> bool:
        (low, high), shape = ends(width), (k + 1, n - k + 1)
        return bool(special.betainc(*shape, low) + special.betaincc(*shape, high) <= outside)

    return ends(bisect(is_wide_enough, safe=1.0, unsafe=0.0))


def _round_at_random(losses: ArrayLike, generator: np.random.Generator) -> tuple[int, int]:
    values = check_losses(losses)
    return int(np.count_nonzero(generator.random(values.size) < values)), values.size


def _solve_upper(k: int, n: int, budget: Budget) -> float:
    def is_safe(p: float) -> bool:
        return _log_cdf(k, n, p, 1 - p, n * p - k) <= budget.log_delta

    safe = kl_upper(k / n, n, delta=budget)
    return bisect(is_safe, safe=safe, unsafe=0.0 if budget.delta > 0.5 else k / n) * (1 + _MARGIN)


def _solve_lower(k: int, n: int, budget: Budget) -> float:
    def is_safe(p: float) -> bool:
        return _log_cdf(n - k, n, 1 - p, p, k - n * p) <= budget.log_delta

    safe = kl_lower(k / n, n, delta=budget)
    return bisect(is_safe, safe=safe, unsafe=1.0 if budget.delta > 0.5 else k / n) * (1 - _MARGIN)


def _log_cdf(k: int, n: int, p: float, rest: float, gap: float) -> float:
    """Return ``ln P[Binomial(n, p) <= k]``, ``k < n``, given ``rest = 1 - p``, ``gap = n p - k``.

    The last term is in Loader's (2000) saddle-point form, because differences of ``gammaln`` lose
    six digits at n = 1e9. The earlier ones follow from it by ratios.
    """
    log_last = -float(deviance(k, n * p, gap) + deviance(n - k, n * rest, -gap))
    if k == 0:
        return log_last
    log_last += _stirling_error(n) - _stirling_error(k) - _stirling_error(n - k)
    log_last -= 0.5 * math.log(2 * math.pi * k * (n - k) / n)
    # Further than this below both k and the mean, the terms are under exp(-50) of the largest.
    n_terms = min(k, 60 + int(max(-gap, 0) + 11 * math.sqrt(min(k, n - k) + max(-gap, 0))))
    # So are those past here, in a far tail: each is at most this ratio of the one before.
    if n_terms > 2_000 and 0 < (ratio := k / (n - k + 1) * rest / p) < 1:
        n_terms = min(n_terms, math.ceil(-50 / math.log(ratio)))
    counts = np.arange(k, k - n_terms, -1)
    log_ratios = np.log(counts / (n - counts + 1)) + (math.log(rest) - math.log(p))
    log_terms = np.cumsum(log_ratios)
    top = max(0.0, float(log_terms.max()))
    return log_last + top + math.log(math.exp(-top) + np.exp(log_terms - top).sum())


def _stirling_error(n: int) -> float:
    """Return ``ln n!`` less Stirling's approximation."""
    if n < 30:
        return math.lgamma(n + 1) - (n + 0.5) * math.log(n) + n - 0.5 * math.log(2 * math.pi)
    return 1 / (12 * n) - 1 / (360 * n**3) + 1 / (1260 * n**5) - 1 / (1680 * n**7)


register("binomial", upper=binomial_upper, lower=binomial_lower, estimate=error_rate, stacks=True)
