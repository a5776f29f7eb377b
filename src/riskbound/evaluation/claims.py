"""A metric on a population, to a claim that says why it is weak, if it is."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple

from riskbound._base.inputs import Subset
from riskbound._base.progress import working
from riskbound._base.words import counted
from riskbound.bounds.budget import Budget
from riskbound.certificate import Claim
from riskbound.certificate.claim import CLAIMS_AT_ONCE, Draft, make_claims
from riskbound.evaluation.prevalence import evidence_of
from riskbound.evaluation.weighting import measure_pooled
from riskbound.metrics import Metric, Outputs
from riskbound.sampling import Design

# A bound further than this from its estimate, as a share of the range, is marked uninformative.
_WIDE = 1 / 3


class Wanted(NamedTuple):
    """One metric, for the class ``target``, on the population that ``rows`` stand for."""

    metric: Metric
    outputs: Outputs
    target: Any
    design: Design
    rows: Subset
    budget: Budget
    two_sided: bool = False
    subgroup: str | None = None


class _Counted(NamedTuple):
    draft: Draft
    if_weak: str | None
    unit: str


def claim_one(wanted: Wanted) -> Claim:
    """Bound one metric on one population."""
    return _bound([_count(wanted)])[0]


def claim_each(wanted: Iterable[Wanted], total: int) -> tuple[list[Claim], list[float | None]]:
    """Return the ``total`` claims, and each one's figure pooled over rows.

    Each is counted as it comes, so its outputs need not be kept.
    """
    counts = ((_count(each), measure_pooled(*each[:5])) for each in wanted)
    claims, pooled = list[Claim](), list[float | None]()
    with working("Bounding claims", total) as advance:
        while some := [*islice(counts, CLAIMS_AT_ONCE)]:
            claims += _bound([each for each, _ in some])
            pooled += [figure for _, figure in some]
            advance(len(some))
    return claims, pooled


def _count(wanted: Wanted) -> _Counted:
    metric, outputs, target, design, rows, budget, two_sided, subgroup = wanted
    found = evidence_of(metric, outputs, target, design, rows, budget.split(2 if two_sided else 1))
    (at_zero, at_one), exact = found.scale, found.estimate
    draft = Draft(
        metric.name,
        found.theorem,
        found.inputs,
        n=found.n,
        budget=budget,
        scale=found.scale,
        side="both" if two_sided else found.side,
        estimate=None if exact is None else at_zero + (at_one - at_zero) * exact,
        of=found.of,
        subgroup=subgroup,
        note=found.note,
    )
    return _Counted(draft, found.if_weak, design.unit)


def _bound(counts: Sequence[_Counted]) -> list[Claim]:
    claims = make_claims([each.draft for each in counts])
    return [
        claim
        if (note := _explain(claim, if_weak, unit)) == claim.note
        else replace(claim, note=note)
        for claim, (_, if_weak, unit) in zip(claims, counts, strict=True)
    ]


def _explain(claim: Claim, if_weak: str | None, unit: str) -> str | None:
    if claim.estimate is None:
        return claim.note or if_weak or "There is no such row."
    (low, high), side, is_vacuous = claim.limits, claim.side, claim.is_vacuous
    above = 0.0 if side == "lower" else claim.upper - claim.estimate
    below = 0.0 if side == "upper" else claim.estimate - claim.lower
    is_wide = max(above, below) > _WIDE * (high - low) or math.isinf(claim.upper)
    if is_wide or (is_vacuous and claim.n < 5):
        few = f"Uninformative: only {counted(claim.n, unit)} to count. More would help."
        return if_weak or claim.note or few
    worst = "The measured value is as bad as can be, so only a better model would help."
    return claim.note or (worst if is_vacuous else None)
