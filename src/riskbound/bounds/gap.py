"""Bounds on the largest difference in a rate between subgroups."""

import json
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import permutations
from typing import Any, TypeAlias

import numpy as np

from riskbound._base.inputs import Floats
from riskbound._base.refusal import Refusal
from riskbound.bounds.budget import Budget, Delta
from riskbound.bounds.registry import find_theorem, register
from riskbound.bounds.rounding import round_down, round_up
from riskbound.bounds.two_strata import two_strata_upper

Entries: TypeAlias = Sequence[Mapping[str, Any]]

# These bound a mean that is fixed before the rows are drawn. A period's depends on its own rows.
_OF_FIXED_MEANS = ("binomial", "gaffke", "kl", "anytime", "pooled")
RATE_THEOREMS = (*_OF_FIXED_MEANS, "period")
_MOST_PAIRED = 6  # levels. Stored certificates are verified against it, so it must never change.
_SUBTRACTION = 1e-15  # past the rounding error of a difference of two rates


def gap_upper(levels: Entries, *, delta: Delta, independent: bool = False) -> float:
    """Bound the highest of several rates less the lowest, without paying for their number.

    Parameters
    ----------
    levels : list of dict
        For each subgroup, ``n`` and the ``theorem`` and ``inputs`` that bound its rate.
    independent : bool
        Whether the subgroups' counts of errors are independent binomials.

    Notes
    -----
    Let ``i`` and ``j`` be two different levels with the highest and the lowest true rate. They are
    unknown but not random. So if every ordered pair's difference is bounded at the whole of
    ``delta``, the largest of those bounds fails only if that of ``(i, j)`` does (Berger 1982).

    A pair's bound is the upper bound on one rate less the lower bound on the other, at
    ``delta / 2`` each, which needs no independence. For up to six independent binomials it is
    :func:`two_strata_upper` on ``(r_i + (1 - r_j)) / 2``, whose margins add in quadrature.

    A period's average risks are random, and so are ``i`` and ``j``. There both sides of every level
    share ``delta``.

    Examples
    --------
    >>> levels = [{"n": 500, "theorem": "binomial", "inputs": {"n_errors": k}} for k in (50, 60)]
    >>> round(gap_upper(levels, delta=0.05, independent=True), 2)
    0.05
    """
    theorems, budget = _checked(levels), Budget.of(delta)
    if independent and theorems == {"binomial"} and len(levels) <= _MOST_PAIRED:
        counts = [(level["inputs"]["n_errors"], level["n"]) for level in levels]
        halves = (
            two_strata_upper([k, m - j], [n, m], share=0.5, delta=budget)
            for (k, n), (j, m) in permutations(counts, 2)
        )
        return float(round_up(2 * max(halves) - 1 + _SUBTRACTION))
    share = budget.split(2 if theorems.issubset(_OF_FIXED_MEANS) else 2 * len(levels))
    gaps = _each("upper", levels, delta=share)[:, None] - _each("lower", levels, delta=share)
    np.fill_diagonal(gaps, 0)
    return float(round_up(gaps.max() + _SUBTRACTION))


def gap_lower(levels: Entries, *, delta: Delta) -> float:
    """Bound the same gap from below. The rows choose the pair, so every level shares ``delta``."""
    _checked(levels)
    share = Budget.of(delta).split(2 * len(levels))
    gap = _each("lower", levels, delta=share).max() - _each("upper", levels, delta=share).min()
    return float(round_down(gap - _SUBTRACTION))


def level_rates(levels: Entries) -> Floats:
    """Return each level's measured rate."""
    return _each("estimate", levels)


def _each(side: str, levels: Entries, **budget: Budget) -> Floats:
    if side != "estimate" and all(level["theorem"] == "binomial" for level in levels):
        errors, totals = zip(*((e["inputs"]["n_errors"], e["n"]) for e in levels), strict=True)
        return np.asarray(getattr(find_theorem("binomial"), side)(errors, totals, **budget))
    texts = (json.dumps(level, default=lambda each: each.tolist()) for level in levels)
    return np.array([_one(side, text, **budget) for text in texts])


@lru_cache(maxsize=8192)  # small levels repeat their counts, from class to class
def _one(side: str, text: str, **budget: Budget) -> float:
    level = json.loads(text)
    function = getattr(find_theorem(level["theorem"]), side)
    return float(function(**level["inputs"], n_samples=level["n"], **budget))


def _checked(levels: Entries) -> set[str]:
    theorems = {level["theorem"] for level in levels}
    if len(levels) < 2 or not theorems.issubset(RATE_THEOREMS):
        raise Refusal("A gap needs two levels or more, each with a bound on a mean.")
    return theorems


def _upper(
    levels: Entries, independent: bool, about: object, *, n_samples: int, delta: Delta
) -> float:
    return gap_upper(levels, delta=delta, independent=independent)


def _lower(levels: Entries, *, delta: Delta, **_: object) -> float:
    return gap_lower(levels, delta=delta)


def _estimate(levels: Entries, n_samples: int, **_: object) -> float:
    if n_samples != min(level["n"] for level in levels):
        raise Refusal("n must be the count of the smallest level.")
    return float(np.ptp(level_rates(levels)))


register("gap", upper=_upper, lower=_lower, estimate=_estimate)
