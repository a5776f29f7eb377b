"""Bounds on a mean loss from a judge's scores of many rows and the true losses of a few."""

from functools import lru_cache, partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from riskbound._base.inputs import Floats
from riskbound._base.refusal import Refusal
from riskbound.bounds.budget import Budget, Delta
from riskbound.bounds.checks import check_count, check_number
from riskbound.bounds.count_grid import DEEPEST_TAIL
from riskbound.bounds.gaffke import tallied_mean
from riskbound.bounds.registry import find_theorem, register
from riskbound.bounds.rounding import one_minus, round_up
from riskbound.bounds.two_strata import BOX, TAIL, Count, grid_chances, stored_strata

_N_SHARES = 128  # cells over the box of the first verdict's share
_C, _D = 0.5, 2.5  # the labels' score and the pool's are lifted to at least minus these


def verdicts_upper(
    errors: ArrayLike, totals: ArrayLike, pool: ArrayLike, *, rate: float, delta: Delta
) -> float:
    """Bound an error rate, given a judge's two verdicts on a pool and labels on some of it.

    Parameters
    ----------
    errors, totals : pair of int
        For each verdict, the true mistakes among its labelled rows, and how many those are. They
        are drawn at random from that verdict's rows. How many may depend on the verdicts.
    pool : pair of int
        All the rows with each verdict, labelled or not. They are independent draws.
    rate : float
        About the share of rows that get a label. It only tunes the bound, and must not depend on
        the verdicts or the labels.

    Notes
    -----
    The error is ``w q1 + (1 - w) q2``, where ``w`` is the first verdict's share and ``q1`` and
    ``q2`` are the verdicts' error rates. Take the true values. The pool's count has a binomial
    p-value, on the side to which ``w`` raises the error. Given every verdict, the labels have the
    p-value of :func:`two_strata_upper`. So their normal scores ``u`` and ``v`` lie below two
    independent standard normals, and ``(r u + v) / sqrt(1 + r^2)`` lies below one, for any ``r >=
    0`` that depends only on the true values, the pool's size and ``rate``. Here ``r`` is the ratio
    of the two parts' standard errors, which makes their margins add in squares.

    A flawless judge has ``v = -inf``, which would excuse any ``w``, so ``v`` is lifted to at least
    ``-c``. That takes the combined score past a limit ``z`` with an extra chance of at most
    ``Phi(-c) Phi(-(z sqrt(1 + r^2) + c) / r)``, which rises with ``r`` and is paid for. So
    is lifting ``u`` to ``-d``, for a pool with one verdict, which adds at most ``Phi(-d) delta``.

    Box all three values, at ``delta / 400`` a side. Except with probability ``delta``, they are in
    the box and the combined score is under its limit for ``0.978 delta``. Grid the box. In each
    cell, put both scores at their least, and the limit at its most. The ``r`` that reject form an
    interval, so it is enough to try the two ends of the cell's range of ``r``. The true values'
    cell then passes, and the bound is the largest error in any that does.

    Examples
    --------
    >>> round(verdicts_upper([85, 4], [96, 204], [6400, 13600], rate=0.015, delta=0.05), 3)
    0.32
    """
    return _upper(*_checked(errors, totals, pool, rate), Budget.of(delta))


def verdicts_lower(
    errors: ArrayLike, totals: ArrayLike, pool: ArrayLike, *, rate: float, delta: Delta
) -> float:
    """Bound the same error rate from below; the mirror of :func:`verdicts_upper`."""
    right = np.subtract(totals, check_count("errors", errors))
    return float(one_minus(verdicts_upper(right, totals, pool, rate=rate, delta=delta)))


def _checked(
    errors: ArrayLike, totals: ArrayLike, pool: ArrayLike, rate: float
) -> tuple[tuple[Count, ...], Count, float]:
    k, n, rows = (check_count("Each count", each) for each in (errors, totals, pool))
    if not (
        k.shape == n.shape == rows.shape == (2,) and np.all((k <= n) & (n <= rows)) and n.any()
    ):
        raise Refusal("errors, totals and pool must be pairs, each within the next.")
    strata = tuple(Count(int(k[h]), int(n[h])) for h in range(2))
    return strata, Count(int(rows[0]), int(rows.sum())), check_number("rate", rate, 1e-300, 1)


def _error(q1: Any, q2: Any, w: Any) -> Floats:
    return np.asarray(w * q1 + (1 - w) * q2)


@lru_cache(maxsize=1024)  # a claim is computed again when it is verified
def _upper(strata: tuple[Count, ...], pool: Count, rate: float, budget: Budget) -> float:
    shares = np.linspace(*pool.box(budget.share(BOX)), _N_SHARES + 1)
    if budget.nats > DEEPEST_TAIL:
        corner = [stratum.box(budget.share(BOX))[1] for stratum in strata]
        return float(round_up(_error(corner[0], corner[1], shares).max()))
    first, second, chances = grid_chances(strata, partial(_error, w=pool.observed), budget)
    # Four tails were left out, and a fifth share covers rounding.
    labels_score = np.maximum(-special.ndtri(np.minimum(chances + 5 * TAIL * budget.delta, 1)), -_C)
    ratios = np.maximum(_ratios(first, second, shares, rate, pool.n), 1e-100)
    level, lengths = (
        min(budget.delta, 0.4) * (1 - 6 * BOX - TAIL - special.ndtr(-_D)),
        np.hypot(1, ratios),
    )
    lifted = special.ndtr(-_C) * special.ndtr((special.ndtri(level) * lengths[1] - _C) / ratios[1])
    allowed = ((-special.ndtri(level - lifted) * lengths - labels_score) / ratios).max(axis=0)
    k, n = pool
    sides = [  # where w raises the error, and where it lowers it
        (first[1:, None] >= second[:-1], shares, _at_most(k, n, shares[:-1])),
        (first[:-1, None] <= second[1:], shares[::-1], _at_most(n - k, n, 1 - shares[:0:-1])),
    ]
    worst = float(_error(first[1], second[1], shares).min())  # if no cell passes
    for is_possible, ends, p_values in sides:
        n_passed = np.searchsorted(np.maximum(-special.ndtri(p_values), -_D), allowed, side="right")
        # A cell's error is linear in w, but at a corner it may slope the other way.
        for w in (ends[n_passed], ends[0]):
            errors = _error(first[1:, None], second[1:], w)
            worst = errors.max(initial=worst, where=is_possible & (n_passed > 0))
    return float(round_up(worst))


def _at_most(k: int, n: int, chances: Floats) -> Floats:
    return np.ones_like(chances) if k == n else special.betaincc(k + 1, n - k, chances)


def _ratios(first: Floats, second: Floats, shares: Floats, rate: float, n: int) -> list[Floats]:
    """Return the least and the most that ``r`` can be in each cell, over all of ``shares``.

    ``r^2 = rate (q1 - q2)^2 / (v1 / (1 - w) + v2 / w)``, with ``v = q (1 - q) + 1 / (rate n)``.
    """

    def spread(grid: Floats) -> tuple[Floats, Floats]:
        ends, nearest = grid * (1 - grid), np.clip(0.5, grid[:-1], grid[1:])
        floor = 1 / (rate * n)
        return np.minimum(ends[:-1], ends[1:]) + floor, nearest * (1 - nearest) + floor

    gaps = first[:-1, None] - second[1:], first[1:, None] - second[:-1]
    least, most = np.maximum(np.maximum(gaps[0], -gaps[1]), 0), np.maximum(-gaps[0], gaps[1])
    (low1, high1), (low2, high2), (low, high) = spread(first), spread(second), shares[[0, -1]]
    with np.errstate(divide="ignore"):
        return [
            least * np.sqrt(rate / (high1[:, None] / (1 - high) + high2 / low)),
            most * np.sqrt(rate / (low1[:, None] / (1 - low) + low2 / high)),
        ]


def _verdicts_estimate(errors: Any, totals: Any, pool: Any, rate: float) -> float:
    """A verdict with no label is taken to err as often as the other."""
    strata, share, _ = _checked(errors, totals, pool, rate)
    q1, q2 = (k / n if n else sum(errors) / sum(totals) for k, n in strata)
    return float(_error(q1, q2, share.observed))


def _corrected(side: str, *, reach: float, **inputs: Any) -> float:
    """Bound a mean loss in [0, 1] from a tally of losses that a judge has corrected.

    Let ``f`` guess a row's loss from the judge's score, be fixed apart from the rows counted, and
    vary by at most ``reach``. Give each labelled row its own batch of unlabelled ones. Its loss,
    less its ``f``, plus the batch's mean ``f``, lies in ``[-reach, 1 + reach]`` and has the loss's
    mean. These values are independent and alike, so :func:`gaffke_upper` applies to them, mapped
    to [0, 1]. The better the guess, the less they vary.
    """
    unit = (tallied_mean if side == "estimate" else getattr(find_theorem("gaffke"), side))(**inputs)
    reach, pad = check_number("reach", reach, 0, 1), {"upper": 1e-14, "lower": -1e-14}.get(side, 0)
    return float(np.clip(unit * (1 + 2 * reach) - reach + pad, 0, 1))


register(
    "verdicts",
    upper=partial(stored_strata, verdicts_upper),
    lower=partial(stored_strata, verdicts_lower),
    estimate=partial(stored_strata, _verdicts_estimate),
)
register(
    "corrected",
    upper=partial(_corrected, "upper"),
    lower=partial(_corrected, "lower"),
    estimate=partial(_corrected, "estimate"),
)
