"""The cut at which intervals, or sets of labels, hold the truth often enough.

A row's *least cut* is the least at which it is covered. It is infinite if none covers it.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from riskbound._base.formatting import format_level
from riskbound._base.inputs import Floats, Subset, Vector
from riskbound._base.refusal import NotCertified, Refusal
from riskbound._base.words import counted
from riskbound.bounds.budget import Budget
from riskbound.bounds.cutoff import allowed_misses, fewest_for_cutoff
from riskbound.certificate import Claim, make_claim
from riskbound.evaluation.subgroups import Population
from riskbound.metrics.coverage import COVERAGE
from riskbound.metrics.metric import HIGHER_IS_BETTER
from riskbound.sampling import Design

COVERAGES_SHARE = 0.8  # of the budget, since every new row pays for a wider cut


def check_coverage(coverage: float, design: Design, budget: Budget) -> None:
    """Refuse a design on which no model could be certified to have this coverage."""
    if not design.is_independent:
        raise Refusal(
            "A cutoff that is set on some rows holds for new ones only if the rows are "
            "independent, and rows in time order are not.",
            "Leave out {coverage}; or {time}, if the order does not matter.",
        )
    _allowed(coverage, design.count(slice(None)), design.unit, budget)


def choose_cut(
    least_cuts: Floats, coverage: float, of: str, design: Design, budget: Budget
) -> tuple[float, Claim]:
    """Return the least cut that is certified to have this coverage, and its claim."""
    drawn = least_cuts[design.draw(slice(None), least_cuts)]
    place = -1 - _allowed(coverage, drawn.size, design.unit, budget)
    if (cut := float(np.partition(drawn, place)[place])) == math.inf:
        raise NotCertified(
            f"A coverage of {format_level(coverage)} cannot be certified: {np.sum(drawn == cut):,} "
            f"of the {counted(drawn.size, design.unit)} tested have a class, or a negative target, "
            "that no learning row has.",
            "Bring more rows, merge the rarest classes, or lower {coverage}.",
        )
    inputs = {"n_errors": int(np.sum(drawn > cut)), "limit": _limit(coverage)}
    return cut, _claim("cutoff", inputs, drawn.size, of, None, budget)


def subgroup_claims(
    least_cuts: Floats,
    cut: float,
    of: str,
    subgroups: Sequence[Population],
    design: Design,
    budget: Budget,
) -> Iterator[Claim]:
    """Bound each subgroup's coverage at every cut at once, and so at the one that was chosen."""
    total = math.fsum(each.share for each in subgroups)
    for name, rows, share in subgroups:
        drawn = least_cuts[design.draw(rows, least_cuts)]
        inputs = {"n_errors": int(np.sum(drawn > cut))}
        yield _claim("threshold-band", inputs, drawn.size, of, name, budget.share(share / total))


def pooled_coverage(claim: Claim, is_covered: Vector, rows: Subset, design: Design) -> float | None:
    """Return the coverage of all rows, if the groups' sizes, and not the draw, set it apart."""
    if claim.estimate is None:
        return None
    rows = np.arange(is_covered.size)[rows]
    by_row, by_unit = float(is_covered[rows].mean()), design.take(rows).average(is_covered[rows])
    return by_row if abs(by_row - by_unit) > (claim.estimate - claim.lower) / 2 else None


def _claim(
    theorem: str, inputs: Mapping[str, float], n: int, of: str, subgroup: str | None, budget: Budget
) -> Claim:
    note = None if n else "There is no such row."
    claim = make_claim(
        COVERAGE.name, theorem, inputs, n=n, budget=budget, scale=HIGHER_IS_BETTER, of=of
    )
    return replace(claim, subgroup=subgroup, note=note)


def _allowed(coverage: float, n_units: int, unit: str, budget: Budget) -> int:
    if (allowed := allowed_misses(n_units, _limit(coverage), delta=budget)) is not None:
        return allowed
    needed = fewest_for_cutoff(_limit(coverage), delta=budget)
    raise NotCertified(
        f"A coverage of {format_level(coverage)} cannot be certified on {counted(n_units, unit)}. "
        f"It takes {needed:,}.",
        "Bring more, raise {test_size}, or lower {coverage}.",
    ).needing(needed)


def _limit(coverage: float) -> float:
    return 1 - coverage - 1e-12  # so that no rounding takes the claim under the target
