"""One bound on the mean of several classes' error rates, whose noise adds in quadrature."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache, partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from riskbound._base.inputs import Floats
from riskbound._base.refusal import Refusal
from riskbound.bounds.binomial import binomial_lower, binomial_upper
from riskbound.bounds.budget import Budget, Delta
from riskbound.bounds.checks import check_count
from riskbound.bounds.count_grid import DEEPEST_TAIL, N_CELLS, count_grid
from riskbound.bounds.registry import register
from riskbound.bounds.rounding import one_minus, round_up
from riskbound.bounds.two_strata import two_strata_upper

# Stored certificates are verified against these, so they must never change.
_TOPS, _FLOORS, _TAIL = 0.1, 0.02, 1e-5  # shares of delta
_WIDE_TOPS, _LOST_RATE, _FEW_RIGHT, _FEW_CLASSES = 0.85, 0.85, 4, 5  # see "lost" below
_N_TILTS, _FAR_TILTS = 22, (2, 4, 8, 32)


def balanced_error_upper(errors: ArrayLike, totals: ArrayLike, *, delta: Delta) -> float:
    """Bound the mean of the classes' error rates, which is one minus balanced accuracy.

    Parameters
    ----------
    errors, totals : array of int, of shape (n_classes,)
        Each class's mistakes and rows, from independent rows. A class with no row may have any
        rate, so it counts as always wrong.

    Notes
    -----
    Given ``totals``, the errors are independent binomials. Two classes get
    :func:`two_strata_upper`. With more, let ``S`` be the sum of the observed rates, and ``s`` its
    value here. Box each true rate ``e_c`` by binomial bounds, at 12% of ``delta`` in all. Except
    with probability ``delta``, the true rates are in the box and ``P[S <= s]`` is over the other
    88% (Berger and Boos 1994). The bound is the largest mean of rates for which that may be so.
    Any upper bound on that one probability will do, even one picked by the data, and two are used:

    - The noisiest class is summed over exactly. For the sum ``R`` of the others' observed rates,
      and any ``t > 0``, Markov's inequality gives ``ln P[R <= x] <= t x + sum_c L_c(e_c)``, where
      ``L_c(e) = n_c ln(1 - e (1 - exp(-t / n_c)))``. If their true rates sum to ``T`` or more, then
      for any ``mu >= 0`` that is at most ``t x - mu T + sum_c max(L_c(e) + mu e)``. Each maximum is
      over the box, of a concave function, and has a closed form. The result falls as ``T`` and
      the noisiest class's rate rise, so a grid's cell is tested at its lower corner.
    - With equal totals, ``S`` counts errors in independent trials. Where it is at least one below
      its mean, its tail is at most the binomial one (Hoeffding 1956, theorem 4).

    Call a class lost if its true rate is at least 85% and leaves at most four rows right on
    average. Its noise can hide the others' errors in ``S``. So rates at which some class is lost,
    and at most five are not, meet the same test with 87% of ``delta`` on the box: that is nearly as
    strict as adding the classes' own bounds. Which test they meet depends on the rates and
    ``totals`` alone, so the true rates meet just one, and no budget is split between the two.

    Examples
    --------
    >>> round(balanced_error_upper([10] * 10, range(95, 105), delta=0.05), 3)
    0.126
    """
    k, n = _checked(errors, totals)
    seen = sorted((int(rows), int(wrong)) for rows, wrong in zip(n, k, strict=True) if rows)
    total = _sum_upper(tuple(seen), Budget.of(delta)) if seen else 0.0
    return float(round_up((total + n.size - len(seen)) / n.size))


def balanced_error_lower(errors: ArrayLike, totals: ArrayLike, *, delta: Delta) -> float:
    """Bound the mean of the classes' error rates from below; the mirror of the upper bound."""
    k, n = _checked(errors, totals)
    return float(one_minus(balanced_error_upper(n - k, n, delta=delta)))


def _checked(errors: ArrayLike, totals: ArrayLike) -> tuple[Floats, Floats]:
    k, n = check_count("errors", errors), check_count("totals", totals)
    if k.ndim != 1 or not k.size or k.shape != n.shape or np.any(k > n):
        raise Refusal("Each class needs a count of errors and a count of rows that is no less.")
    return k, n


@lru_cache(maxsize=1024)  # a claim is computed again when it is verified
def _sum_upper(classes: tuple[tuple[int, int], ...], budget: Budget) -> float:
    """Bound the sum of the true rates. Each class is its rows and its errors."""
    n, k = np.array(classes, dtype=float).T
    if n.size == 1 or budget.nats > DEEPEST_TAIL:
        return float(binomial_upper(k, n, delta=budget.split(n.size)).sum())
    if n.size == 2:
        return 2 * two_strata_upper(k, n, share=0.5, delta=budget)
    low = binomial_lower(k, n, delta=budget.share(_FLOORS / n.size))
    high, near = (binomial_upper(k, n, delta=budget.share(t / n.size)) for t in (_TOPS, _WIDE_TOPS))
    lost, n_kept = np.maximum(1 - _FEW_RIGHT / n, _LOST_RATE), min(n.size - 1, _FEW_CLASSES)
    # The usual test is for rates at which more than n_kept classes are not lost.
    most = high.sum() - np.sort(np.maximum(high - lost, 0))[: n_kept + 1].sum()
    bound = min(most, _tested_sum(k, n, low, high, budget.share(1 - _TOPS - _FLOORS)))
    if (n_spare := np.sum(near >= lost) - (n.size - n_kept)) >= 0:
        if not n_spare:  # every class that can be lost must be
            low = np.where(near >= lost, np.maximum(low, lost), low)
        bound = max(bound, _tested_sum(k, n, low, near, budget.share(1 - _WIDE_TOPS - _FLOORS)))
    return float(max(bound, math.fsum(k / n)))


def _tested_sum(k: Floats, n: Floats, low: Floats, high: Floats, level: Budget) -> float:
    """Return :func:`_largest_sum`, or the binomial bound where that holds and is less."""
    bound = _largest_sum(k, n, low, high, level)
    if n[0] == n[-1]:
        pooled = max(binomial_upper(k.sum(), n.sum(), delta=level), (k.sum() + 1) / n.sum())
        return float(min(bound, n.size * pooled))
    return bound


def _largest_sum(k: Floats, n: Floats, low: Floats, high: Floats, level: Budget) -> float:
    """Return the largest sum of rates in the box at which ``P[S <= s]`` may reach ``level``."""
    s, smoothed = math.fsum(k / n), (k + 1) / (n + 2)
    variances = smoothed * (1 - smoothed) / n
    lead = int(variances.argmax())
    rest = np.arange(n.size) != lead
    own = count_grid(int(n[lead]), low[lead], high[lead], level.share(_TAIL))
    room = s - np.append(0, own.counts[:-1] + 1) / n[lead]  # left by each step's least count

    # The grid on the others' sum is fine where the bound can be. Its end cells reach the box.
    widest = np.clip(0.5, low, high)
    reach = math.sqrt(2 * level.nats * (widest * (1 - widest) / n).sum()) + level.nats / n.min()
    least, most = low[rest].sum(), high[rest].sum()
    inner = np.linspace(max(s - high[lead], least), min(s - low[lead] + reach, most), N_CELLS)
    sums = np.concatenate([[least], inner, [most]])

    tilts = np.geomspace(0.3, 4 * math.sqrt(2 * level.nats), _N_TILTS)
    tilts = np.append(tilts, tilts[-1] * np.array(_FAR_TILTS)) / math.sqrt(variances[rest].sum())
    log_tails = np.zeros((room.size, N_CELLS + 1))
    for t in tilts:
        moments = _log_moments(t, n[rest], low[rest], high[rest], sums[:-1])
        np.minimum(log_tails, t * (room[:, None] + 1e-14 * n.size) + moments, out=log_tails)
    # The counts above the lattice are left out, and a second share covers rounding.
    passes = own.chances @ np.exp(log_tails) >= level.delta * (1 - 2 * _TAIL)
    return float(np.max(own.edges[1:, None] + sums[1:], where=passes, initial=s))


def _log_moments(t: float, n: Floats, low: Floats, high: Floats, sums: Floats) -> Floats:
    """Bound ``ln E exp(-t R)`` for rates in the box that add up to each of ``sums`` or more."""
    drop = np.minimum(-np.expm1(-t / n), 1 - 1e-9)
    # The best rates are 1 / drop - n / mu, clipped, so their sum is piecewise linear in 1 / mu.
    kinks = np.concatenate([(1 / drop - high) / n, (1 / drop - low) / n])
    order = np.argsort(kinks)
    slopes = np.cumsum(np.concatenate([n, -n])[order])[:-1]
    fallen = np.append(0, np.cumsum(slopes * np.diff(kinks[order])))
    mu = 1 / np.interp(high.sum() - sums, fallen, kinks[order])
    rates = np.clip(1 / drop - n / mu[:, None], low, high)
    return np.asarray(
        np.log1p(-rates * drop) @ n + mu * (rates.sum(axis=1) - sums + 1e-14 * n.size)
    )


def _stored(
    bound: Callable[..., float], classes: Sequence[Mapping[str, Any]], n_samples: int, **delta: Any
) -> float:
    """Read the classes as "balanced-error" has them, each with a binomial count."""
    totals = [entry["n"] for entry in classes]
    if any(entry["theorem"] != "binomial" for entry in classes) or sum(totals) > n_samples:
        raise Refusal("Each class needs a count of errors, from at most n rows in all.")
    return bound([entry["inputs"]["n_errors"] for entry in classes], totals, **delta)


def _estimate(errors: ArrayLike, totals: ArrayLike) -> float:
    k, n = _checked(errors, totals)
    return float(np.mean(np.divide(k, n, out=np.ones(n.size), where=n > 0)))


register(
    "balanced-error-joint",
    upper=partial(_stored, balanced_error_upper),
    lower=partial(_stored, balanced_error_lower),
    estimate=partial(_stored, _estimate),
)
