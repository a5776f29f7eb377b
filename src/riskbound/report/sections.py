"""The report's sections, as the plain values and figures that its template lays out."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from riskbound.certificate import Certificate, Claim
from riskbound.certificate.assumptions import SET_TARGETS
from riskbound.certificate.certificate import paid_claims
from riskbound.certificate.view import name_claim
from riskbound.evaluation.comparison import FOR_THE_BEST, Comparison
from riskbound.metrics import metric_named
from riskbound.report import charts
from riskbound.report.reliability import (
    Reliability,
    calibration_bins,
    calibration_claims,
    describe_bin,
)
from riskbound.report.svg import inline_figure, inline_figures

# Past these a page is too slow to make and too long to read. The certificate has every claim.
MOST_PLOTTED, MOST_LISTED, _MOST_BUDGET_ROWS = 150, 1000, 12
MOST_RELIABILITY = 7
MOST_VERDICTS = 6  # at the top of the page

_RECORDS = {
    "n_rows": "Rows",
    "n_rows_without_target": "With no target",
    "seed": "Seed",
    "ledger_id": "Ledger",
}


def meanings(certificate: Certificate) -> str:
    """Define each metric that the certificate uses."""
    names = dict.fromkeys(claim.metric for claim in certificate.claims)
    return " ".join(filter(None, dict.fromkeys(metric_named(name).meaning for name in names)))


def interval_panels(claims: Sequence[Claim], unit: str) -> Iterator[dict[str, Any]]:
    """Yield a titled plot per quantity where there are subgroups, and otherwise one per scale."""
    if all(claim.subgroup is None for claim in claims):
        for group in charts.by_scale(claims[:MOST_PLOTTED]):
            yield {"title": None, "figures": inline_figures(charts.intervals(group))}
        return
    room = MOST_PLOTTED
    for title, group in _by_quantity(claims).items():
        if group := group[:room]:
            room -= len(group)
            labels = [claim.subgroup or f"all {unit}s" for claim in group]
            yield {"title": title, "figures": inline_figures(charts.intervals(group, labels))}


def reliability_panels(certificate: Certificate) -> list[dict[str, Any]]:
    """Plot and list the bins behind the first few claims on calibration."""
    return [
        {
            "title": name_claim(claim),
            "figures": [inline_figure(Reliability(tuple(bins)))],
            "bins": [*map(describe_bin, bins)],
            "is_bounded": any(each.is_bounded for each in bins),
        }
        for claim in calibration_claims(certificate.claims)[:MOST_RELIABILITY]
        for bins in [calibration_bins(certificate, subgroup=claim.subgroup)]
    ]


def _by_quantity(claims: Sequence[Claim]) -> dict[str, list[Claim]]:
    groups: dict[str, list[Claim]] = {}
    for claim in claims:
        groups.setdefault(metric_named(claim.metric).quantity(claim.of, claim.inputs), []).append(
            claim
        )
    return groups


def comparison_section(comparison: Comparison) -> dict[str, Any]:
    """Plot the ranks, and the difference between the leader and each other model."""
    leader, *others = comparison.means
    margins = [comparison.claim_about(leader, other) for other in others[:MOST_PLOTTED]]
    chart = charts.intervals(margins, [str(claim.of) for claim in margins])
    own = comparison.own_claims[:MOST_PLOTTED]
    return {
        "leader": leader,
        "n_items": margins[0].n,
        "ranks": inline_figures(charts.ranks(comparison.ranks)),
        "could_be_best": comparison.could_be_best,
        "models": [(row[0], row[1], row[-2]) for row in comparison.table[1:]],
        "own": own and inline_figures(charts.intervals(own, [str(claim.of) for claim in own])),
        "could_tie": comparison.could_tie,
        "tie_note": comparison.tie_note,
        "n_pairs": math.comb(len(comparison.means), 2),
        "margins": inline_figures(chart),
    }


def budget_rows(certificate: Certificate) -> list[dict[str, Any]]:
    """Say what each quantity spent, and what is left of the failure budget."""
    groups = _by_quantity(paid := paid_claims(certificate.claims))
    if len(groups) > _MOST_BUDGET_ROWS:
        groups = {}
        for claim in paid:
            name = metric_named(claim.metric).quantity(None, claim.inputs)
            groups.setdefault(name, []).append(claim)
    rows: list[dict[str, Any]] = [
        {
            "name": name,
            "theorems": ", ".join(dict.fromkeys(claim.theorem for claim in claims)),
            "n_claims": f"{len(claims):,}",
            "delta": math.fsum(claim.delta for claim in claims),
        }
        for name, claims in groups.items()
    ]
    allowed = 1 - certificate.confidence_level
    if certificate.assumes(SET_TARGETS):
        theorems = ", ".join(dict.fromkeys(claim.theorem for claim in certificate.claims))
        name, count = "one all-or-nothing test of the targets", f"{len(certificate.claims):,}"
        rows = [{"name": name, "theorems": theorems, "n_claims": count, "delta": allowed}]
    if (left := allowed - math.fsum(row["delta"] for row in rows)) > 1e-6 * allowed + 1e-15:
        name = "alternatives that were tried or allowed for, or left unspent"
        name = "the test of the best" if certificate.provenance.get(FOR_THE_BEST) else name
        rows.append({"name": name, "theorems": "", "n_claims": "", "delta": left})
    return [row | {"percent": f"{100 * row['delta'] / allowed:.1f}"} for row in rows]


def records(provenance: Mapping[str, Any]) -> dict[str, str]:
    """Give the facts that identify a run, by their headings."""
    facts = {
        heading: f"{value:,}" if key.startswith("n_") and isinstance(value, int) else str(value)
        for key, heading in _RECORDS.items()
        if (value := provenance.get(key)) is not None
    }
    if isinstance(versions := provenance.get("versions"), Mapping):
        facts["Software"] = ", ".join(f"{name} {number}" for name, number in versions.items())
    return facts
