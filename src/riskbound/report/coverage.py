"""What more coverage costs in the width of an interval, or in labels."""

from collections.abc import Mapping
from typing import Any

from riskbound._base.formatting import format_number
from riskbound.certificate import Certificate
from riskbound.certificate.view import format_bound
from riskbound.metrics.coverage import SETS, SIZES
from riskbound.report.chart import Chart, Row
from riskbound.report.svg import inline_figures


def size_figures(certificate: Certificate, trail: Mapping[str, Any]) -> Any:
    """Plot the mean size at each coverage that a run measured, if it has a coverage."""
    if not (curve := trail.get(SIZES)):
        return None
    claim, sizes = certificate.claims[0], curve["sizes"]
    rows = [
        Row(
            label=f"covers {format_number(coverage, 'percent')}"
            + f" ({format_bound(claim)})" * (at == curve["at"]),
            value="chosen: " * (at == curve["at"]) + format_number(size),
            point=size,
            bold=at == curve["at"],
        )
        for at, (coverage, size) in enumerate(zip(curve["coverages"], sizes, strict=True))
    ]
    label = "labels in a set, on average" if claim.of == SETS else "mean width of an interval"
    return inline_figures(Chart(rows=rows, limits=(0, 1.05 * max(sizes) or 1), axis_label=label))
