"""An exact bound on any quantity that rises with the error rates of two strata."""

import math
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from riskbound._base.inputs import Floats
from riskbound._base.refusal import Refusal
from riskbound.bounds.binomial import binomial_lower, binomial_upper
from riskbound.bounds.budget import Budget, Delta
from riskbound.bounds.checks import check_count, check_number
from riskbound.bounds.registry import register
from riskbound.bounds.rounding import one_minus, round_up

# g(q1, q2, w), in [0, 1] or NaN: it rises with each rate, and at fixed rates is monotone in w.
Quantity: TypeAlias = Callable[[Any, Any, Any], Any]

# With the true classes as strata, positives first, "first" is 1 - NPV and "second" is
# 1 - precision. With flagged and unflagged rows, they are 1 - specificity and 1 - recall.
QUANTITIES: dict[str, Quantity] = {
    "error": lambda q1, q2, w: w * q1 + (1 - w) * q2,
    "first": lambda q1, q2, w: np.divide(w * q1, w * q1 + (1 - w) * (1 - q2)),
    "second": lambda q1, q2, w: np.divide((1 - w) * q2, (1 - w) * q2 + w * (1 - q1)),
    "f1": lambda q1, q2, w: np.divide(w * q1 + (1 - w) * q2, w * (2 - q1) + (1 - w) * q2),
}

# Shares of delta: for each side of a rate's box, each tail of the counts, and a pool's share.
BOX, TAIL, _POOL = 1 / 400, 1e-5, 0.1
_N_CELLS, _STEPS_PER_DEVIATION = 256, 8
DEEPEST_TAIL = 200.0  # past this, SciPy's tails are not relied on, and the box is the bound


def two_strata_upper(
    errors: ArrayLike,
    totals: ArrayLike,
    *,
    delta: Delta,
    share: float | None = None,
    pool: ArrayLike | None = None,
    quantity: str | Quantity = "error",
) -> float:
    """Bound ``g(q1, q2, w)``, where ``q1`` and ``q2`` are two strata's error rates.

    Parameters
    ----------
    errors, totals : pair of int
        Each stratum's mistakes and rows. A stratum may have no rows.
    share : float, optional
        ``w``, the first stratum's share of the population, if it is known.
    pool : pair of int, optional
        In place of ``share``: how many of some independent rows fell in each stratum. The labelled
        rows may be among them.
    quantity : {"error", "first", "second", "f1"} or callable
        ``g``, which must rise with each rate and be monotone in ``w``. "error" is
        ``w q1 + (1 - w) q2``; the others are in ``QUANTITIES``.

    Notes
    -----
    Given ``totals`` and ``pool``, the errors must be independent binomials. Outcomes are ranked by
    ``T = g + sqrt(d1^2 + d2^2)``, where ``g`` is at the observed rates and ``d`` is its rise when
    one rate moves to its :func:`binomial_upper`. Large counts are first rounded up to a lattice
    that depends on the total alone, so the work does not grow with the rows.

    ``T`` is a fixed function of the errors, so ``P[T <= observed T]`` is a p-value at the true
    rates. Box each rate by binomial bounds at ``delta / 400`` a side. Except with probability
    ``delta``, the true rates are in the box and their p-value is over ``0.99 delta`` (Berger and
    Boos 1994). Add to the event every outcome below one of its own, and count the far tails in
    full: its chance is then no smaller, and falls as the rates rise. So on a grid over the box, the
    true rates' cell passes that test at its lower corner. The bound is the largest ``g`` at the
    upper corner of a cell that passes.

    A pool bounds ``w`` at ``delta / 10`` on each side, and the worse end is taken. That costs
    ``delta / 10`` once, because at the true rates only one end can matter.

    Examples
    --------
    >>> round(two_strata_upper([5, 2], [50, 100], share=0.1, delta=0.05), 3)
    0.062
    """
    return _upper(*_checked(errors, totals, share, pool, quantity), False, Budget.of(delta))


def two_strata_lower(
    errors: ArrayLike,
    totals: ArrayLike,
    *,
    delta: Delta,
    share: float | None = None,
    pool: ArrayLike | None = None,
    quantity: str | Quantity = "error",
) -> float:
    """Bound the same quantity from below; the mirror of :func:`two_strata_upper`."""
    checked = _checked(errors, totals, share, pool, quantity)
    return float(one_minus(_upper(*checked, True, Budget.of(delta))))


def two_strata_estimate(
    errors: ArrayLike,
    totals: ArrayLike,
    *,
    share: float | None = None,
    pool: ArrayLike | None = None,
    quantity: str | Quantity = "error",
) -> float | None:
    """Return the quantity at the observed rates, or None if they leave it open."""
    strata, weight, g = _checked(errors, totals, share, pool, quantity)
    w = weight.observed if isinstance(weight, Count) else weight
    with np.errstate(invalid="ignore"):
        least, most = (g(*(k / n if n else end for k, n in strata), w) for end in (0.0, 1.0))
    return float(least) if least == most else None


class Count(NamedTuple):
    """``k`` of ``n`` independent rows."""

    k: int
    n: int

    @property
    def observed(self) -> float:
        return self.k / self.n

    def box(self, budget: Budget) -> tuple[float, float]:
        """Bound the rate on each side at this budget."""
        if not self.n:
            return 0.0, 1.0
        return binomial_lower(*self, delta=budget), binomial_upper(*self, delta=budget)


def _checked(
    errors: ArrayLike, totals: ArrayLike, share: Any, pool: Any, quantity: str | Quantity
) -> tuple[tuple[Count, ...], float | Count, Quantity]:
    k, n = check_count("errors", errors), check_count("totals", totals)
    if k.shape != (2,) or n.shape != (2,) or np.any(k > n):
        raise Refusal("errors and totals must be pairs, with no more errors than rows.")
    if (share is None) == (pool is None):
        raise Refusal("Give either the first stratum's share, or a pool's two counts.")
    if not callable(quantity) and quantity not in QUANTITIES:
        raise Refusal(f"quantity must be one of {list(QUANTITIES)}, not {quantity!r}.")
    strata = tuple(Count(int(k[h]), int(n[h])) for h in range(2))
    g = quantity if callable(quantity) else QUANTITIES[quantity]
    if pool is None:
        return strata, check_number("share", share, 0, 1), g
    if (counts := check_count("pool", pool)).shape != (2,) or not counts.any():
        raise Refusal("pool must be a pair of counts, not both 0.")
    return strata, Count(int(counts[0]), int(counts.sum())), g


@lru_cache(maxsize=1024)  # a claim is computed again when it is verified
def _upper(
    strata: tuple[Count, ...],
    weight: float | Count,
    quantity: Quantity,
    is_mirrored: bool,
    budget: Budget,
) -> float:
    """Bound the quantity from above or, if mirrored, one minus it."""

    def g(q1: Any, q2: Any, w: float) -> Floats:
        with np.errstate(invalid="ignore"):
            value = 1 - quantity(1 - q1, 1 - q2, w) if is_mirrored else quantity(q1, q2, w)
        return np.where(np.isnan(value), 1.0, value)

    if is_mirrored:
        strata = tuple(Count(n - k, n) for k, n in strata)
    if isinstance(weight, Count):
        w, ends, budget = weight.observed, weight.box(budget.share(_POOL)), budget.share(1 - _POOL)
    else:
        w, ends = weight, (weight, weight)
    if budget.nats > DEEPEST_TAIL:
        corner = [stratum.box(budget.split(2))[1] for stratum in strata]
        return float(round_up(max(float(g(corner[0], corner[1], end)) for end in ends)))

    first, second, chances = grid_chances(strata, lambda q1, q2: g(q1, q2, w), budget)
    # Four tails are left out, and a fifth share covers rounding.
    passes = chances >= budget.delta * (1 - 4 * BOX - 5 * TAIL)
    passes[0, 0] = True
    worst = max(g(first[1:, None], second[1:], end)[passes].max() for end in set(ends))
    return float(round_up(worst))


def grid_chances(
    strata: tuple[Count, ...], g: Callable[[Any, Any], Floats], budget: Budget
) -> tuple[Floats, Floats, Floats]:
    """Return a grid over each rate's box, and the most that each cell's p-value can be.

    That leaves out four tails, each of at most ``TAIL`` times the budget.
    """
    one, two = (_axis(stratum, budget) for stratum in strata)
    plain = g(one.rates[:, None], two.rates)
    rises = g(one.uppers[:, None], two.rates), g(one.rates[:, None], two.uppers)
    rank = plain + np.hypot(rises[0] - plain, rises[1] - plain)
    is_as_good = rank <= rank[one.observed, two.observed] * (1 + 1e-10)  # ties, however rounded
    # For each first count, the last second count in the event or below one of its outcomes.
    last = np.where(is_as_good, np.arange(two.rates.size), -1).max(axis=1)
    last = np.maximum.accumulate(last[::-1])[::-1]
    chances = np.diff(one.at_most, prepend=0.0)[:, last >= 0] @ two.at_most[:, last[last >= 0]].T
    return one.grid, two.grid, chances


class _Axis(NamedTuple):
    """One stratum's grid of true rates, and the counts that they can plausibly give."""

    grid: Floats
    rates: Floats  # each count over the total
    uppers: Floats  # and its binomial bound
    at_most: Floats  # the chance of at most each count, at each cell's least rate
    observed: int


def _axis(stratum: Count, budget: Budget) -> _Axis:
    (low, high), n = stratum.box(budget.share(BOX)), stratum.n
    grid = np.linspace(low, high, _N_CELLS + 1)
    if not n:
        return _Axis(grid, np.ones(1), np.ones(1), np.ones((_N_CELLS, 1)), 0)
    nats = budget.share(TAIL).nats

    def reach(rate: float) -> float:  # Bernstein's inequality
        return math.sqrt(2 * n * rate * (1 - rate) * nats) + 2 * nats / 3

    counts = _lattice(n, max(n * low - reach(low), 0), min(n * high + reach(high), n))
    # The tail is undefined at the count n, where it is 1.
    tails = special.betainc(np.maximum(n - counts, 1), counts + 1, 1 - grid[:-1, None])
    at_most = np.where(counts == n, 1.0, tails)
    uppers = binomial_upper(counts, n, delta=budget)
    return _Axis(grid, counts / n, uppers, at_most, int(np.searchsorted(counts, stratum.k)))


def _lattice(n: int, least: float, most: float) -> Floats:
    """Return the part that spans ``[least, most]`` of a lattice on 0 to ``n``.

    Its step is even in the arcsine of the root, where a rate's deviation is ``1 / (2 sqrt n)``.
    """
    n_steps = math.ceil(math.pi * math.sqrt(n) * _STEPS_PER_DEVIATION)
    step = math.pi / 2 / n_steps
    first, last = (math.asin(math.sqrt(count / n)) / step for count in (least, most))
    places = np.arange(max(math.floor(first) - 1, 0), min(math.ceil(last) + 1, n_steps) + 1)
    return np.unique(np.floor(n * np.sin(places * step) ** 2 + 0.4))


def _stored(function: Callable[..., Any], *, n_samples: int, **inputs: Any) -> Any:
    if n_samples != np.sum(inputs["totals"]):
        raise Refusal("n must be the rows of both strata.")
    return function(**inputs)


register(
    "two-strata",
    upper=partial(_stored, two_strata_upper),
    lower=partial(_stored, two_strata_lower),
    estimate=partial(_stored, two_strata_estimate),
)
