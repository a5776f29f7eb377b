"""What ``Certificate.verify`` finds wrong with claims, from their own inputs."""

import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from riskbound._base.progress import working
from riskbound._base.refusal import MISSHAPEN
from riskbound.bounds.budget import Budget
from riskbound.certificate.claim import CLAIMS_AT_ONCE, Claim, is_same_end, recompute_all
from riskbound.certificate.json_format import (
    SEALED_FROM,
)
from riskbound.certificate.limits import MOST_UNITS, counts_too_many
from riskbound.certificate.view import name_claim
from riskbound.metrics import metric_named
from riskbound.metrics.rates import Rate
from riskbound.metrics.stored import can_be_of, misfits
from riskbound.sampling import Design

if TYPE_CHECKING:
    from riskbound.certificate.certificate import Certificate

# Shares of a function's range. Bounds may differ in their last digits between platforms, and an
# estimate is exact where its theorem's inputs may be binned.
_BOUND_TOLERANCE, _ESTIMATE_TOLERANCE = 1e-9, 1e-3
_RANGE = " outside the range "  # formats 1 and 2 hold a declared range only in such a sentence


def claim_faults(certificate: "Certificate") -> Iterator[str]:
    """Yield each way in which a claim says more than its inputs support."""
    claims = certificate.claims
    with working("Verifying claims", len(claims)) as advance:
        for start in range(0, len(claims), CLAIMS_AT_ONCE):
            yield from _faults(some := claims[start : start + CLAIMS_AT_ONCE], certificate)
            advance(len(some))


def _faults(claims: Sequence[Claim], certificate: "Certificate") -> Iterator[str]:
    """Recompute claims together. If that fails, halve them until the one at fault is alone."""
    try:
        misfits = [[*_misfits(claim, certificate)] for claim in claims]
        results = iter(recompute_all([c for c, m in zip(claims, misfits, strict=True) if not m]))
    except MISSHAPEN as error:
        if half := len(claims) // 2:
            yield from _faults(claims[:half], certificate)
            yield from _faults(claims[half:], certificate)
        else:
            (claim,) = claims
            yield f"{_name(claim)}: its inputs do not suit the theorem {claim.theorem!r} ({error})"
        return
    for claim, found in zip(claims, misfits, strict=True):
        for fault in found or _overstated(claim, *next(results)):
            yield f"{_name(claim)}: {fault}"


def _misfits(claim: Claim, certificate: "Certificate") -> Iterator[str]:
    """Yield what the rest of the certificate, or the metric's own nature, rules out."""
    Budget.of(claim.delta)
    n_rows = certificate.provenance.get("n_rows")
    if claim.n < 0 or (n_rows and claim.n > n_rows):
        yield f"it counts {claim.n:,} {certificate.unit}s, but there were {n_rows} rows."
    elif claim.n > MOST_UNITS or counts_too_many(claim.inputs):
        yield f"it counts more than the limit of {MOST_UNITS:,} {certificate.unit}s."
    metric, limits = metric_named(claim.metric), claim.limits
    yield from misfits(metric, claim.theorem, claim.inputs, claim.side, limits)
    is_of_query = "ledger_id" in certificate.provenance  # a holdout's claims name their queries
    if not is_of_query and not can_be_of(metric, claim.of, limits[1], claim.inputs):
        yield f"this metric, with these inputs, cannot refer to {claim.of!r}."
    if certificate.format < SEALED_FROM and claim.of is None and metric.task is None:
        ranges = [each.partition(_RANGE)[2] for each in certificate.assumptions if _RANGE in each]
        if ranges and f"{limits[0]:.15g} to {limits[1]:.15g}" not in ranges:
            yield f"it is not assumed to lie between {limits[0]:g} and {limits[1]:g}."


def _overstated(claim: Claim, estimate: float | None, lower: float, upper: float) -> Iterator[str]:
    limits = claim.limits
    if not (claim.upper >= upper or is_same_end(claim.upper, upper, limits, _BOUND_TOLERANCE)):
        yield f"it claims at most {claim.upper:.10g}, but its inputs give {upper:.10g}."
    if not (claim.lower <= lower or is_same_end(claim.lower, lower, limits, _BOUND_TOLERANCE)):
        yield f"it claims at least {claim.lower:.10g}, but its inputs give {lower:.10g}."
    if estimate is None or claim.estimate is None:
        agrees = estimate is claim.estimate
    else:
        size = span if math.isfinite(span := limits[1] - limits[0]) else abs(estimate)
        agrees = abs(claim.estimate - estimate) <= _ESTIMATE_TOLERANCE * size
    if not agrees:
        yield f"its estimate is {claim.estimate}, but its inputs give {estimate}."


def clashing_counts(certificate: "Certificate") -> Iterator[str]:
    """Without a fingerprint, a renamed rate shows where two claims count the same rows."""
    if "ledger_id" in certificate.provenance or certificate.unit != Design.unit:
        return
    first: dict[object, tuple[Claim, int]] = {}
    for claim in certificate.claims:
        metric = metric_named(claim.metric)
        if not isinstance(metric, Rate) or claim.theorem != "binomial" or not claim.n:
            continue
        n_wrong = claim.inputs["n_errors"]
        right = "true positives" if metric.is_member else "true negatives"
        wrong = "false positives" if metric.by_prediction == metric.is_member else "false negatives"
        for cell, count in ((right, claim.n - n_wrong), (wrong, n_wrong)):
            other, theirs = first.setdefault((claim.of, claim.subgroup, cell), (claim, count))
            if theirs != count:
                yield f"{_name(claim)}: it counts {count:,} {cell}, but {_name(other)} {theirs:,}."


def _name(claim: Claim) -> str:
    try:
        return name_claim(claim)
    except MISSHAPEN:
        return claim.metric
