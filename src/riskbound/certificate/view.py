"""A certificate in words, for the terminal, the notebook and the page to lay out.

Printing never tightens a claim: each end rounds outward.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from riskbound._base.formatting import Style, format_chance, format_level, format_number
from riskbound._base.words import counted
from riskbound.certificate.assumptions import SAME_PERIOD
from riskbound.certificate.claim import Claim
from riskbound.certificate.estimates import estimate_words
from riskbound.metrics import metric_named
from riskbound.sampling import Ordered

if TYPE_CHECKING:
    from riskbound.certificate.certificate import Certificate

FIXED_MODEL = "fixed model"
COMPARISON, AGAINST_BASELINE = "paired comparison", "paired comparison with a baseline"
COMPARISONS = (COMPARISON, AGAINST_BASELINE)
NO_GUARANTEE = "These scores only chose the model. They are not guarantees."


class Caution(NamedTuple):
    """Something that a reader of the headline alone would get wrong."""

    lead: str
    explanation: str


class ClaimView(NamedTuple):
    """One claim's cells in a table. ``name`` is the quantity with its subgroup."""

    name: str
    quantity: str
    subgroup: str | None
    bound: str
    measured: str
    n: str
    budget: str
    caveat: str
    is_vacuous: bool

    @classmethod
    def of(cls, claim: Claim) -> Self:
        """Put a claim in words."""
        return cls(
            name_claim(claim),
            name_claim(replace(claim, subgroup=None)),
            claim.subgroup,
            format_bound(claim),
            format_measured(claim),
            f"{claim.n:,}",
            format_chance(claim.delta),
            _caveat(claim),
            claim.is_vacuous,
        )


@dataclass(frozen=True, kw_only=True)
class View:
    """All that is said about a certificate.

    Attributes
    ----------
    headline : str
        The guarantee, or its opening when there are several claims.
    bound : str
        The end of the headline, if that is a bound.
    evidence : str
        What a lone claim measured.
    baseline : str
        What a constant predictor scores, if that was measured.
    """

    certificate: "Certificate"
    headline: str
    bound: str
    evidence: str
    cautions: list[Caution]
    baseline: str

    @classmethod
    def of(cls, certificate: "Certificate", constant: Mapping[str, Any] | None = None) -> Self:
        """Put a certificate in words. ``constant`` is a run's constant predictor."""
        opening = f"With {format_level(certificate.confidence_level)} confidence"
        if certificate.earlier_tries:
            opening += f" (in one of {len(certificate.earlier_tries) + 1} tries on these rows)"
        headline = f"{opening}, all of the following hold together {certificate.scope}:"
        bound = evidence = baseline = ""
        if len(certificate.claims) == 1:
            (claim,) = certificate.claims
            bound, scope = format_bound(claim), certificate.scope
            whose = "the" if certificate.method in COMPARISONS else "this model's"
            said = f"{whose} {name_claim(claim)} {scope} is {bound}"
            if claim.side == "upper" and not claim.is_vacuous:
                said = metric_named(claim.metric).sentence(claim.inputs, scope, bound) or said
            headline, bound = f"{opening}, {said}.", f"{bound}."
            evidence = _evidence(claim, certificate.unit)
            evidence += "" if claim.is_vacuous or not claim.note else f". {claim.note.rstrip('.')}"
        cautions = _cautions(certificate)
        overall = (claim for claim in certificate.claims if claim.subgroup is None)
        rival = next((c for c in overall if constant and c.metric == constant["metric"]), None)
        if constant and rival:  # its error says nothing about a recall or an AUC
            baseline = _describe_constant(rival, constant)
            if not rival.is_vacuous and not beats(rival, constant["value"]):
                lead = "The guarantee is no better than always giving one answer."
                cautions.append(Caution(lead, "More rows or better columns would help."))
        return cls(
            certificate=certificate,
            headline=headline,
            bound=bound,
            evidence=evidence,
            cautions=cautions,
            baseline=baseline,
        )

    def claims(self, most: int | None = None) -> list[ClaimView]:
        """Return the first few claims, or all."""
        return [ClaimView.of(claim) for claim in self.certificate.claims[:most]]

    @property
    def reading(self) -> str:
        """What the confidence level is, and what it is not."""
        certificate, level = self.certificate, format_level(self.certificate.confidence_level)
        what = "its statement is" if len(certificate.claims) == 1 else "all its statements are"
        about = (
            f"the long run, over many new {certificate.unit}s like those tested; any one batch can "
            "do better or worse"
        )
        if certificate.assumes(Ordered.assumption):
            about = (
                "that period alone: the average, over its rows, of what could be expected of each "
                "given all the rows before it, those with its own time stamp too"
            )
        return (
            f"This is about {about}. The {level} belongs to the procedure: run on fresh data again "
            f"and again, {what} true in at least {level} of runs. It is not the chance that a "
            "single case comes out right."
        )

    @property
    def about(self) -> list[str]:
        """The sentences on the subject, the method and the run."""
        certificate = self.certificate
        baseline = [f"For comparison, {self.baseline}."] if self.baseline else []
        subject = f"This is about {certificate.subject}. Method: {certificate.method}."
        return [*baseline, subject, *certificate.notes]


def selection_style(certificate: "Certificate", summary: Mapping[str, Any]) -> Style:
    """Say how to show a run's leaderboard, whose metric is by default the first one certified."""
    return metric_named(summary.get("metric", certificate.claims[0].metric) or "").style


def selection_rounding(summary: Mapping[str, Any]) -> str:
    """Round a leaderboard of bounds outward, so that the winner's is not below the headline's."""
    if not summary.get("scores_are_bounds"):
        return ROUND_HALF_EVEN
    return ROUND_FLOOR if metric_named(summary["metric"]).higher_is_better else ROUND_CEILING


def beats(claim: Claim, value: float) -> bool:
    """Say whether a claim guarantees better than ``value``."""
    return (
        claim.lower > value if metric_named(claim.metric).higher_is_better else claim.upper < value
    )


def format_value(claim: Claim, value: float, rounding: str = ROUND_HALF_EVEN) -> str:
    """Show one of a claim's numbers, with enough digits to show its margin."""
    sides = {"upper": [claim.upper], "lower": [claim.lower]}
    ends = [*filter(math.isfinite, sides.get(claim.side, [claim.lower, claim.upper]))]
    gaps = [] if claim.estimate is None else [abs(end - claim.estimate) for end in ends]
    style, size = metric_named(claim.metric).style, max(map(abs, ends), default=0)
    return format_number(value, style, rounding, size=size, margin=max(gaps, default=0))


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


def name_claim(claim: Claim) -> str:
    """Name the quantity that a claim is about."""
    name = metric_named(claim.metric).quantity(claim.of, claim.inputs)
    return name if claim.subgroup is None else f"{name} where {claim.subgroup}"


def describe_claim(claim: Claim, unit: str = "row") -> str:
    """Give one claim on one line."""
    caveat = _caveat(claim)
    line = f"{name_claim(claim)}: {format_bound(claim)} ({_evidence(claim, unit)})"
    return f"{line}. {caveat}" if caveat else line


def _cautions(certificate: "Certificate") -> list[Caution]:
    claims, found = certificate.claims, list(certificate.cautions)
    if (n_tries := len(certificate.earlier_tries) + 1) > 1:
        level = max(0.0, round(1 - n_tries * (1 - certificate.confidence_level), 12))
        why = f"For the best of {n_tries} tries, the confidence falls to {format_level(level)}."
        lead = f"It replaced {counted(n_tries - 1, 'other certificate')} from the same rows."
        found.insert(0, Caution(lead, f"{why} Fresh rows would restore it."))
    vacuous = [claim for claim in claims if claim.is_vacuous]
    if vacuous and len(vacuous) == len(claims):
        fix = vacuous[0].note or "More rows or a better model would help."
        found.append(Caution("This rules nothing out.", f"It would be true of any model. {fix}"))
    elif vacuous:
        verb = "rules" if len(vacuous) == 1 else "rule"
        lead = f"{len(vacuous):,} of the {len(claims):,} claims {verb} nothing out."
        found.append(Caution(lead, "They are marked in the table."))
    if any(metric_named(claim.metric).is_capped(claim.of) for claim in claims):
        why = "A row's loss above the cap counts as the cap, so the uncapped mean may be higher."
        found.append(Caution("Large errors are capped.", why))
    future = "This does not cover the future."
    if certificate.assumes(SAME_PERIOD):
        found.append(Caution(future, "It covers further rows from the same period as these."))
    if certificate.assumes(Ordered.assumption):
        found.append(Caution(future, "To see whether it goes on holding, monitor the model."))
    return found


def _describe_constant(claim: Claim, constant: Mapping[str, Any]) -> str:
    prediction = constant["prediction"]
    shown = format_number(prediction) if isinstance(prediction, float) else repr(prediction)
    value = format_number(constant["value"], metric_named(claim.metric).style)
    return f"always predicting {shown} has a measured {name_claim(claim)} of {value}"


def _evidence(claim: Claim, unit: str) -> str:
    if claim.estimate is None:
        return "undefined: nothing to count"
    size = f"{claim.n:,}" if unit == "row" else counted(claim.n, unit)
    lead = "" if estimate_words(claim) else "measured "
    return f"{lead}{format_measured(claim)}, n = {size}"


def format_measured(claim: Claim) -> str:
    """Show the estimate, and name it where it is not the metric's value on test rows."""
    if claim.estimate is None:
        return "undefined"
    return (estimate_words(claim) or "{}").format(format_value(claim, claim.estimate))


def _caveat(claim: Claim) -> str:
    if claim.is_vacuous:
        return f"This rules nothing out. {claim.note or 'More rows or a better model would help.'}"
    return claim.note or ""
