"""An exact bound on any quantity that rises with the error rates of two strata."""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from riskbound._base.inputs import Floats
from riskbound._base.refusal import Refusal
from riskbound.bounds.binomial import binomial_lower, binomial_upper
from riskbound.bounds.budget import Budget, Delta
from riskbound.bounds.checks import check_count, check_number
from riskbound.bounds.count_grid import DEEPEST_TAIL, count_grid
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

# Shares of delta: for each side of a rate's box, and each tail of the counts.
BOX, TAIL = 1 / 400, 1e-5


def two_strata_upper(
    errors: ArrayLike,
    totals: ArrayLike,
    *,
    delta: Delta,
    share: float,
    quantity: str | Quantity = "error",
) -> float:
    """Bound ``g(q1, q2, w)``, where ``q1`` and ``q2`` are two strata's error rates.

    Parameters
    ----------
    errors, totals : pair of int
        Each stratum's mistakes and rows. A stratum may have no rows.
    share : float
        ``w``, the first stratum's share of the population.
    quantity : {"error", "first", "second", "f1"} or callable
        ``g``, which must rise with each rate and be monotone in ``w``. "error" is
        ``w q1 + (1 - w) q2``; the others are in ``QUANTITIES``.

    Notes
    -----
    Given ``totals``, the errors must be independent binomials. Outcomes are ranked by
    ``T = g + sqrt(d1^2 + d2^2)``, where ``g`` is at the observed rates and ``d`` is its rise when
    one rate moves to its :func:`binomial_upper`. That underrates a count next to its total, so
    ``T`` is raised to ``g`` at the rates' bounds for ``delta ** 0.25`` and ``delta ** 0.75``,
    either way round. Large counts are first rounded up to a lattice that depends on the total
    alone, so the work does not grow with the rows.

    ``T`` is a fixed function of the errors, so ``P[T <= observed T]`` is a p-value at the true
    rates. Box each rate by binomial bounds at ``delta / 400`` a side. Except with probability
    ``delta``, the true rates are in the box and their p-value is over ``0.99 delta`` (Berger and
    Boos 1994). Add to the event every outcome below one of its own, and count the far tails in
    full: its chance is then no smaller, and falls as the rates rise. So on a grid over the box, the
    true rates' cell passes that test at its lower corner. The bound is the largest ``g`` at the
    upper corner of a cell that passes.

    Examples
    --------
    >>> round(two_strata_upper([5, 2], [50, 100], share=0.1, delta=0.05), 3)
    0.062
    """
    return _upper(*_checked(errors, totals, share, quantity), False, Budget.of(delta))


def two_strata_lower(
    errors: ArrayLike,
    totals: ArrayLike,
    *,
    delta: Delta,
    share: float,
    quantity: str | Quantity = "error",
) -> float:
    """Bound the same quantity from below; the mirror of :func:`two_strata_upper`."""
    checked = _checked(errors, totals, share, quantity)
    return float(one_minus(_upper(*checked, True, Budget.of(delta))))


def two_strata_estimate(
    errors: ArrayLike,
    totals: ArrayLike,
    *,
    share: float,
    quantity: str | Quantity = "error",
) -> float | None:
    """Return the quantity at the observed rates, or None if they leave it open."""
    strata, w, g = _checked(errors, totals, share, quantity)
    with np.errstate(invalid="ignore"):
        rates = ([k / n if n else end for k, n in strata] for end in (0.0, 1.0))
        least, most = (g(q1, q2, w) for q1, q2 in rates)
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
    errors: ArrayLike, totals: ArrayLike, share: float, quantity: str | Quantity
) -> tuple[tuple[Count, ...], float, Quantity]:
    k, n = check_count("errors", errors), check_count("totals", totals)
    if k.shape != (2,) or n.shape != (2,) or np.any(k > n):
        raise Refusal("errors and totals must be pairs, with no more errors than rows.")
    if not callable(quantity) and quantity not in QUANTITIES:
        raise Refusal(f"quantity must be one of {list(QUANTITIES)}, not {quantity!r}.")
    strata = tuple(Count(int(k[h]), int(n[h])) for h in range(2))
    g = quantity if callable(quantity) else QUANTITIES[quantity]
    return strata, check_number("share", share, 0, 1), g


@lru_cache(maxsize=1024)  # a claim is computed again when it is verified
def _upper(
    strata: tuple[Count, ...],
    w: float,
    quantity: Quantity,
    is_mirrored: bool,
    budget: Budget,
) -> float:
    """Bound the quantity from above or, if mirrored, one minus it."""

    def g(q1: Any, q2: Any) -> Floats:
        with np.errstate(invalid="ignore"):
            value = 1 - quantity(1 - q1, 1 - q2, w) if is_mirrored else quantity(q1, q2, w)
        return np.where(np.isnan(value), 1.0, value)

    if is_mirrored:
        strata = tuple(Count(n - k, n) for k, n in strata)
    if budget.nats > DEEPEST_TAIL:
        corner = [stratum.box(budget.split(2))[1] for stratum in strata]
        return float(round_up(g(*corner)))

    first, second, chances = grid_chances(strata, g, budget)
    # Four tails are left out, and a fifth share covers rounding.
    passes = chances >= budget.delta * (1 - 4 * BOX - 5 * TAIL)
    passes[0, 0] = True
    return float(round_up(g(first[1:, None], second[1:])[passes].max()))


def grid_chances(
    strata: tuple[Count, ...], g: Callable[[Any, Any], Floats], budget: Budget
) -> tuple[Floats, Floats, Floats]:
    """Return a grid over each rate's box, and the most that each cell's p-value can be.

    That leaves out four tails, each of at most ``TAIL`` times the budget.
    """
    one, two = (count_grid(s.n, *s.box(budget.share(BOX)), budget.share(TAIL)) for s in strata)
    rank = _ranking(g, [one.counts, two.counts], [s.n for s in strata], budget)
    observed = rank[one.counts.searchsorted(strata[0].k), two.counts.searchsorted(strata[1].k)]
    is_as_good = rank <= observed * (1 + 1e-10)  # ties, however rounded
    # For each first count, the last second count in the event or below one of its outcomes.
    last = np.where(is_as_good, np.arange(two.counts.size), -1).max(axis=1)
    last = np.maximum.accumulate(last[::-1])[::-1]
    chances = one.chances[:, last >= 0] @ two.at_most[:, last[last >= 0]].T
    return one.edges, two.edges, chances


def _ranking(
    g: Callable[[Any, Any], Floats], counts: list[Floats], totals: list[int], budget: Budget
) -> Floats:
    """Return a rough bound at each pair of counts."""

    def rates(k: Floats, n: int) -> list[Floats]:
        if not n:
            return [np.ones_like(k)] * 4
        levels = (Budget(power * budget.log_delta) for power in (0.25, 0.75, 1))
        return [k / n, *(binomial_upper(k, n, delta=level) for level in levels)]

    first, second = rates(counts[0][:, None], totals[0]), rates(counts[1], totals[1])
    seen, near, far, upper = zip(first, second, strict=True)
    plain = g(*seen)
    summed = plain + np.hypot(g(upper[0], seen[1]) - plain, g(seen[0], upper[1]) - plain)
    return np.maximum(summed, np.maximum(g(near[0], far[1]), g(far[0], near[1])))


def stored_strata(function: Callable[..., Any], *, n_samples: int, **inputs: Any) -> Any:
    """Call a bound on two strata with the inputs of a claim."""
    if n_samples != np.sum(inputs["totals"]):
        raise Refusal("n must be the rows of both strata.")
    return function(**inputs)


register(
    "two-strata",
    upper=partial(stored_strata, two_strata_upper),
    lower=partial(stored_strata, two_strata_lower),
    estimate=partial(stored_strata, two_strata_estimate),
)
