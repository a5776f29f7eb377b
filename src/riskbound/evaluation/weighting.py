"""A mean over groups, beside the same figure pooled over rows, for which a reader may take it."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeGuard

import numpy as np

from riskbound._base.inputs import Subset
from riskbound.bounds.budget import Budget
from riskbound.bounds.registry import find_theorem
from riskbound.certificate import Caution, Claim
from riskbound.certificate.view import format_value, name_claim
from riskbound.evaluation.prevalence import evidence_of
from riskbound.metrics import Metric, Outputs, metric_named
from riskbound.metrics.paired import is_difference
from riskbound.sampling import Design, Grouped, Independent, PooledGroups, Stratified

POOLED = "pooled"  # the key among a certificate's measured figures
PER = "per"  # the key in its provenance, if the caller said what a mean is over
_MOST_NAMED = 4


def measure_pooled(
    metric: Metric, outputs: Outputs, target: Any, design: Design, rows: Subset
) -> float | None:
    """Return the metric with every row counting once, where the design counts every group once."""
    if not _counts_groups_once(design):
        return None
    sizes = (sizes := np.bincount(design.units[rows]))[sizes > 0]
    if not sizes.size or (metric.draws_rows and sizes.min() == sizes.max()):
        return None
    plain = Independent(n_rows=design.n_rows, bound="kl", case_control=design.case_control)
    found = evidence_of(metric, outputs, target, plain, rows, Budget.of(0.5))
    value = (
        find_theorem(found.theorem).estimate(**found.inputs, n_samples=found.n) if found.n else None
    )
    at_zero, at_one = found.scale
    return None if value is None else at_zero + (at_one - at_zero) * value


def differing(claims: Sequence[Claim], pooled: Sequence[float | None]) -> dict[str, float]:
    """Return, by their claims' names, the pooled figures that print unlike the estimates."""
    return {
        name_claim(claim): float(value)
        for claim, value in zip(claims, pooled, strict=True)
        if value is not None and claim.estimate is not None and np.isfinite(value)
        if format_value(claim, value) != format_value(claim, claim.estimate)
    }


def disagrees(claim: Claim, pooled: Mapping[str, float]) -> bool:
    """Say whether the pooled figure is further from a claim's estimate than its bound is."""
    if not pooled or (value := pooled.get(name_claim(claim))) is None or claim.estimate is None:
        return False
    is_below = claim.side == "lower" or (claim.side == "both" and value < claim.estimate)
    end = claim.lower if is_below else claim.upper
    return abs(value - claim.estimate) > abs(end - claim.estimate)


def name_scope(claims: Sequence[Claim], pooled: Mapping[str, float], design: Design) -> str:
    """Return the headline's words for the rows, with a lone claim's pooled figure."""
    if not _counts_groups_once(design):
        return design.scope
    are_drawn = all(metric_named(claim.metric).draws_rows for claim in claims)
    weighting = "one random row of each" if are_drawn else design.weighting
    return f"on new {design.plural} ({weighting}{pooled_clause(claims, pooled)})"


def pooled_clause(claims: Sequence[Claim], pooled: Mapping[str, float]) -> str:
    """Return the part of a headline that gives a lone claim's pooled figure."""
    if len(claims) > 1 or not pooled:
        return ""
    (claim,), (value,) = claims, pooled.values()
    whose = claim.of if is_difference(claim.metric) else "it"
    return f"; pooled over rows, {whose} measured {format_value(claim, value)}"


def describe_pooled(
    claims: Sequence[Claim], pooled: Mapping[str, float], design: Design
) -> tuple[list[str], list[Caution]]:
    """Return a note on the pooled figures that are near their claims, and a caution on the rest."""
    if not (pooled and isinstance(design, Grouped)):
        return [], []

    def listed(some: list[Claim]) -> str:
        each = [f"{name_claim(c)} measured {format_value(c, pooled[name_claim(c)])}" for c in some]
        more = f"; and so on for {len(each) - _MOST_NAMED:,} more" * (len(each) > _MOST_NAMED)
        return f"Pooled over rows, {'; '.join(each[:_MOST_NAMED])}{more}."

    far = [claim for claim in claims if disagrees(claim, pooled)]
    near = [c for c in claims if name_claim(c) in pooled and not disagrees(c, pooled)]
    lead = f"This counts {design.plural} equally, but those with many rows fare differently."
    notes = [listed(near)] if near and len(claims) > 1 else []  # a lone claim's headline has it
    return notes, [Caution(lead, listed(far))] if far else []


def describe_draws(
    metrics: Sequence[Metric], targets: Sequence[Sequence[Any]], design: Design
) -> list[str]:
    """Say what is claimed of the metrics that need independent rows, where rows are in groups."""
    if not design.is_grouped:
        return []
    how = {True: "each group's rows shared one weight", False: "one row was drawn from each group"}
    about = ", so the claim is about one random row from each new group"
    if isinstance(design, PooledGroups):
        how, about = {False: f"at most {how[False]}"}, ", all rows equally likely"
    ways = {
        metric.name: metric.uses_every_row(design, own[0])
        for metric, own in zip(metrics, targets, strict=True)
        if metric.draws_rows
    }
    named = {way: " and ".join(name for name in ways if ways[name] == way) for way in how}
    return [f"For {names}, {how[way]}{about}." for way, names in named.items() if names]


def _counts_groups_once(design: Design) -> TypeGuard[Grouped]:
    return isinstance(design, Grouped) and not isinstance(design, PooledGroups | Stratified)
