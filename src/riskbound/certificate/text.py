"""A certificate's view as plain text."""

from collections.abc import Collection, Sequence

from riskbound._base.formatting import format_chance
from riskbound._base.words import plain
from riskbound.certificate.assumptions import SET_TARGETS
from riskbound.certificate.view import COMPARISON, View, format_lower, format_upper

__all__ = ["align", "as_text", "format_lower", "format_upper"]

_PAIRS_LISTED = 15


def as_text(view: View, body: Sequence[str] | None = None) -> str:
    """Give the guarantee, what it is about and what it assumes. ``body`` replaces the claims."""
    if body is None and view.evidence:
        body = [f"{view.evidence[0].upper()}{view.evidence[1:]}."]
    cautions, n_found = [*map(" ".join, view.cautions)], len(view.certificate.cautions)
    return "\n".join(
        [
            view.headline,
            *cautions[:n_found],
            *(_claims_table(view) if body is None else body),
            *cautions[n_found:],
            *view.about,
            "It assumes that:",
            *(f"  - {assumption}" for assumption in view.certificate.assumptions),
        ]
    )


def align(rows: Sequence[Sequence[str]], *, right: Collection[int] = ()) -> list[str]:
    """Lay cells out in indented columns. A row of one cell is a heading, and sets no width."""
    cells = [[plain(cell).replace("\n", "\\n") for cell in row] for row in rows]
    widths = [max(map(len, each)) for each in zip(*(r for r in cells if len(r) > 1), strict=True)]

    def pad(column: int, cell: str) -> str:
        return "  " + (cell.rjust if column in right else cell.ljust)(widths[column])

    return ["".join(pad(*each) for each in enumerate(row)).rstrip() for row in cells]


def _claims_table(view: View) -> list[str]:
    """Tabulate the claims, with each one's share of the budget and a footnote where it is weak."""
    certificate = view.certificate
    listed = view.claims(_PAIRS_LISTED if certificate.method == COMPARISON else None)
    rows = [["", "Guarantee", "Measured", f"n ({certificate.unit}s)", "Budget", ""]]
    footnotes: dict[str, str] = {}
    subgroup = None
    for claim in listed:
        if claim.subgroup != subgroup:
            subgroup = claim.subgroup
            rows.append(["overall:" if subgroup is None else f"where {subgroup}:"])
        name = "  " * (subgroup is not None) + claim.quantity
        mark = claim.caveat and footnotes.setdefault(claim.caveat, f"[{len(footnotes) + 1}]")
        bound = "none" if claim.is_vacuous else claim.bound
        rows.append([name, bound, claim.measured, claim.n, claim.budget, mark])
    lines = align(rows, right={2, 3, 4})
    if n_more := len(certificate.claims) - len(listed):
        lines.append(f"  ... and {n_more:,} more pairs.")
    lines += [f"  {mark} {caveat}" for caveat, mark in footnotes.items()]
    budget = format_chance(1 - certificate.confidence_level)
    if certificate.assumes(SET_TARGETS):
        return [
            *lines,
            f"All or nothing: only the targets are claimed, so each has the whole {budget}.",
        ]
    return [*lines, f"Budget is each claim's share of the {budget} chance that any is wrong."]
