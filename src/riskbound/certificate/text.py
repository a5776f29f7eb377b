"""Certificates in plain words. Printing never tightens a claim: each end rounds outward."""

import math
from collections.abc import Collection, Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Context, Decimal
from typing import TYPE_CHECKING

from riskbound._base.words import plain
from riskbound.certificate.assumptions import INDEPENDENT_GROUPS
from riskbound.certificate.claim import Claim

if TYPE_CHECKING:
    from riskbound.certificate.certificate import Certificate

COMPARISON = "paired comparison"

_WORDS = {
    "brier": "Brier score",
    "capped_mae": "mean absolute error",
    "capped_mse": "mean squared error",
    "difference": "difference in mean score",
    "f1": "F1",
    "loss": "mean loss",
    "loss_difference": "difference in mean loss",
    "npv": "negative predictive value",
    "roc_auc": "ROC AUC",
    "score": "mean score",
}
_RATES = {"recall", "sensitivity", "specificity", "precision", "npv"}
PERCENTAGES = {"error", "accuracy", "balanced_accuracy", *_RATES}
_PER_CLASS = {"f1", "roc_auc", *_RATES}
_PAIRS_LISTED = 15
_EVERY_DIGIT = Context(prec=700)


def format_value(claim: Claim, value: float, rounding: str = ROUND_HALF_EVEN) -> str:
    """Show one of a claim's numbers to three significant digits, or one decimal of a percentage.

    More digits are shown where those would hide the claim's margin, or its distance from perfect.
    """
    if math.isinf(value):
        return "infinity" if value > 0 else "-infinity"
    percent = claim.metric in PERCENTAGES
    factor = 100 if percent else 1
    number = Decimal(repr(float(value))) * factor
    ends = {"upper": [claim.upper], "lower": [claim.lower]}.get(
        claim.side, [claim.lower, claim.upper]
    )
    ends = [end for end in ends if math.isfinite(end)]
    if percent or claim.metric in _PER_CLASS:
        nearest_limit = min(abs(number), abs(factor - number))
        exponent = min(-1 if percent else -3, nearest_limit.adjusted() - percent)
        exponent = exponent if nearest_limit else 0
    else:
        size = Decimal(max(map(abs, [value, *ends])))
        exponent = size.adjusted() - 2 if number else 0
        exponent = exponent if size.adjusted() >= 15 else min(0, exponent)
    if exponent or (not percent and number):
        margin = max((abs(end - (claim.estimate or 0)) for end in ends), default=0) * factor
        if claim.estimate is not None and margin > 1e-9 * abs(float(number)):
            exponent = min(exponent, Decimal(margin).adjusted())
    shown = number.quantize(Decimal(1).scaleb(exponent), rounding, _EVERY_DIGIT)
    if shown and not percent and not -7 < shown.adjusted() < 15:  # too many zeros to count
        return f"{shown:e}"
    return f"{shown if shown else abs(shown):f}" + ("%" if percent else "")


def format_lower(claim: Claim) -> str:
    """Show the lower end, rounded down."""
    return format_value(claim, claim.lower, ROUND_FLOOR)


def format_upper(claim: Claim) -> str:
    """Show the upper end, rounded up."""
    return format_value(claim, claim.upper, ROUND_CEILING)


def format_bound(claim: Claim) -> str:
    """Say "at most ...", "at least ..." or "between ... and ..."."""
    if claim.side == "both":
        return f"between {format_lower(claim)} and {format_upper(claim)}"
    if claim.side == "upper":
        is_finite = math.isfinite(claim.upper)
        return f"at most {format_upper(claim)}" if is_finite else "not bounded by this sample"
    return f"at least {format_lower(claim)}"


def format_confidence(confidence_level: float) -> str:
    """Show a confidence level as a percentage, rounded down."""
    percent = (Decimal(repr(confidence_level)) * 100).quantize(Decimal("1e-10"), ROUND_FLOOR)
    return f"{percent.normalize():f}%"


def format_share(share: float) -> str:
    """Show a probability as a percentage, to three significant digits."""
    return f"{100 * share:.3g}%"


def name_metric(metric: str) -> str:
    """Put a metric's name in words."""
    return _WORDS.get(metric, metric.replace("_", " "))


def name_claim(claim: Claim) -> str:
    """Name the quantity that a claim is about."""
    name = _name_quantity(claim)
    return name if claim.subgroup is None else f"{name} where {claim.subgroup}"


def describe_claim(claim: Claim, unit: str = "row") -> str:
    """Give one claim on one line."""
    caveat = _caveat(claim)
    line = f"{name_claim(claim)}: {format_bound(claim)} ({_evidence(claim, unit)})"
    return f"{line}. {caveat}" if caveat else line


def unit_of(certificate: "Certificate") -> str:
    """Say what the claims' n counts: "row" or "group"."""
    return "group" if INDEPENDENT_GROUPS in certificate.assumptions else "row"


def headline(certificate: "Certificate") -> str:
    """Give the guarantee, or its opening when there are several claims."""
    opening = f"With {format_confidence(certificate.confidence_level)} confidence"
    where = f"on new {unit_of(certificate)}s"
    if len(certificate.claims) != 1:
        return f"{opening}, all of the following hold together {where}:"
    (claim,) = certificate.claims
    bound = format_bound(claim)
    if claim.metric == "error_quantile" and claim.side == "upper" and not claim.is_vacuous:
        share = _quantile_share(claim)
        return f"{opening}, at least {share} of this model's absolute errors {where} are {bound}."
    whose = "the" if certificate.method == COMPARISON else "this model's"
    return f"{opening}, {whose} {name_claim(claim)} {where} is {bound}."


def describe_certificate(certificate: "Certificate") -> str:
    """Give the guarantee, what it is about and what it assumes."""
    lines = [headline(certificate)]
    if len(certificate.claims) == 1:
        (claim,) = certificate.claims
        evidence = _evidence(claim, unit_of(certificate))
        lines.append(f"{evidence[0].upper()}{evidence[1:]}. {_caveat(claim)}".rstrip())
    else:
        lines += _joint_claims(certificate)
    if any(_is_capped(claim) for claim in certificate.claims):
        lines.append(
            "A row's loss above the cap counts as the cap, so the uncapped mean may be higher."
        )
    return "\n".join([*lines, *describe_terms(certificate)])


def describe_terms(certificate: "Certificate") -> list[str]:
    """Give the lines on a certificate's subject, notes and assumptions."""
    return [
        f"This is about {certificate.subject}. Method: {certificate.method}.",
        *certificate.notes,
        "It assumes that:",
        *(f"  - {assumption}" for assumption in certificate.assumptions),
    ]


def align(rows: Sequence[Sequence[str]], *, right: Collection[int] = ()) -> list[str]:
    """Lay cells out in indented columns. A row of one cell is a heading, and sets no width."""
    cells = [[plain(cell).replace("\n", "\\n") for cell in row] for row in rows]
    widths = [max(map(len, each)) for each in zip(*(r for r in cells if len(r) > 1), strict=True)]

    def pad(column: int, cell: str) -> str:
        return "  " + (cell.rjust if column in right else cell.ljust)(widths[column])

    return ["".join(pad(*each) for each in enumerate(row)).rstrip() for row in cells]


def _joint_claims(certificate: "Certificate") -> list[str]:
    """Tabulate the claims, with each one's share of the budget and a footnote where it is weak."""
    claims = certificate.claims
    listed = claims[:_PAIRS_LISTED] if certificate.method == COMPARISON else claims
    rows = [["", "Guarantee", "Measured", f"n ({unit_of(certificate)}s)", "Budget", ""]]
    footnotes: dict[str, str] = {}
    subgroup = None
    for claim in listed:
        if claim.subgroup != subgroup:
            subgroup = claim.subgroup
            rows.append(["overall:" if subgroup is None else f"where {subgroup}:"])
        caveat = _caveat(claim)
        rows.append(
            [
                "  " * (subgroup is not None) + _name_quantity(claim),
                "none" if claim.is_vacuous else format_bound(claim),
                "undefined" if claim.estimate is None else format_value(claim, claim.estimate),
                f"{claim.n:,}",
                format_share(claim.delta),
                caveat and footnotes.setdefault(caveat, f"[{len(footnotes) + 1}]"),
            ]
        )
    lines = align(rows, right={2, 3, 4})
    if len(listed) < len(claims):
        lines.append(f"  ... and {len(claims) - len(listed):,} more pairs.")
    lines += [f"  {mark} {caveat}" for caveat, mark in footnotes.items()]
    budget = format_share(1 - certificate.confidence_level)
    return [*lines, f"Budget is each claim's share of the {budget} chance that any is wrong."]


def _name_quantity(claim: Claim) -> str:
    name = name_metric(claim.metric)
    if claim.of is None:
        return name
    if claim.metric == "error_quantile":
        return f"{_quantile_share(claim)} quantile of absolute error"
    if claim.metric in _PER_CLASS:
        return f"{name} (class {claim.of})"
    if claim.metric == "balanced_accuracy":
        classes = claim.of.split(", ")
        more = f" and {len(classes) - 5:,} more" if len(classes) > 6 else ""
        return f"{name} (classes {', '.join(classes[:5] if more else classes)}{more})"
    return f"{name} ({claim.of})"


def _is_capped(claim: Claim) -> bool:
    return claim.metric not in _PER_CLASS and (claim.of or "").startswith("capped at ")


def _quantile_share(claim: Claim) -> str:
    return format_confidence(claim.inputs["share"])


def _evidence(claim: Claim, unit: str) -> str:
    if claim.estimate is None:
        return "undefined: nothing to count"
    groups = f" group{'s' * (claim.n != 1)}" if unit == "group" else ""
    return f"measured {format_value(claim, claim.estimate)}, n = {claim.n:,}{groups}"


def _caveat(claim: Claim) -> str:
    if claim.is_vacuous:
        return f"This rules nothing out. {claim.note or 'More rows or a better model would help.'}"
    return claim.note or ""
