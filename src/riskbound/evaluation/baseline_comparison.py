"""What a certificate of differences from a baseline says, in words that have no sign."""

from dataclasses import dataclass, replace
from decimal import ROUND_CEILING, ROUND_FLOOR
from typing import Any, NamedTuple, TypeAlias

from riskbound._base.formatting import format_level
from riskbound._base.refusal import Refusal
from riskbound._base.words import list_some
from riskbound.certificate import Certificate, Claim
from riskbound.certificate.notebook import as_html
from riskbound.certificate.text import as_text
from riskbound.certificate.view import AGAINST_BASELINE, ClaimView, View, format_value
from riskbound.evaluation.measured import MEASURED
from riskbound.metrics import Metric, metric_named
from riskbound.metrics.paired import (
    Difference,
    compared_kind,
    favours_higher,
    is_difference,
    name_pair,
)

PAIRED = "paired"  # the key among a certificate's measured figures
_Key: TypeAlias = tuple[str, str | None, str | None]


class Entry(NamedTuple):
    """Which model, and which class or cap, a claim is ``about``; and what the baseline measured."""

    metric: str
    of: str | None
    subgroup: str | None
    model: str
    about: str | None
    theirs: float | None


def base_metric(claim: Claim) -> Metric:
    """Return the metric in which a comparison's claim is made."""
    found = compared_kind(claim.metric)
    return metric_named(found[1] if found else claim.metric)


@dataclass(frozen=True, repr=False)
class BaselineComparison:
    """How much worse than a baseline each model can be, all at the certificate's confidence.

    Attributes
    ----------
    certificate : Certificate
        Its claims are about a model's value less the baseline's, in the metric's own units.
    baseline : str
    models : list of str
        The other models.
    """

    certificate: Certificate
    baseline: str
    models: list[str]
    _entries: dict[_Key, Entry]

    @classmethod
    def from_certificate(cls, certificate: Certificate) -> "BaselineComparison":
        """Rebuild a comparison from the certificate that :func:`riskbound.compare` made."""
        facts: Any = certificate.provenance
        try:
            baseline, listed = facts["baseline"], [Entry(*each) for each in facts[MEASURED][PAIRED]]
            entries = {(each.metric, each.of, each.subgroup): each for each in listed}
            is_sound = all(_fits(c, entries[_key(c)], baseline) for c in certificate.claims)
        except (TypeError, LookupError):
            is_sound = False
        if certificate.method != AGAINST_BASELINE or not is_sound:
            raise Refusal(
                "This certificate is not a comparison with a baseline, or its list of models does "
                "not match its claims. Give one that compare made, unchanged."
            )
        models = dict.fromkeys(each.model for each in listed if each.model != baseline)
        return cls(certificate, baseline, list(models), entries)

    @property
    def means(self) -> dict[str, float]:
        """Each model's measured value of the first metric. These are estimates, not claims."""
        first, means = self.certificate.claims[0], dict[str, float]()
        for claim in self.certificate.claims:
            entry = self.entry(claim)
            is_alike = (claim.metric, entry.about) == (first.metric, self.entry(first).about)
            if claim.estimate is None or entry.theirs is None or claim.subgroup or not is_alike:
                continue
            means |= {self.baseline: entry.theirs, entry.model: entry.theirs + claim.estimate}
        return means

    def entry(self, claim: Claim) -> Entry:
        """Say whom and what one of the claims is about."""
        return self._entries[_key(claim)]

    def difference(
        self,
        model: object,
        baseline: object = None,
        *,
        metric: str | None = None,
        of: object = None,
        subgroup: str | None = None,
    ) -> Claim:
        """Return the claim about ``model`` less the baseline. Name what there are several of."""
        if baseline is not None and str(baseline) != self.baseline:
            raise KeyError(f"Every claim is about a model less {self.baseline!r}, in that order.")
        return self._find(True, model, metric, of, subgroup)

    def own(
        self,
        model: object,
        *,
        metric: str | None = None,
        of: object = None,
        subgroup: str | None = None,
    ) -> Claim:
        """Return the claim about one model's own value, if ``own_bounds`` was asked for."""
        return self._find(False, model, metric, of, subgroup)

    def _find(
        self, is_paired: bool, model: object, metric: str | None, of: object, subgroup: str | None
    ) -> Claim:
        claims = [c for c in self.certificate.claims if is_difference(c.metric) == is_paired]
        found = [
            claim
            for claim in claims
            if (self.entry(claim).model, claim.subgroup) == (str(model), subgroup)
            if metric in (None, base_metric(claim).name)
            if of is None or str(of) == self.entry(claim).about
        ]
        if len(found) != 1:
            known = list_some((f"{self.entry(c).model}: {self.quantity(c)}" for c in claims), 20)
            raise KeyError(
                f"Name one claim among {known}." if claims else "There is no such claim."
            )
        return found[0]

    def quantity(self, claim: Claim) -> str:
        """Name the metric of a claim, with its class and subgroup."""
        name = base_metric(claim).quantity(self.entry(claim).about)
        return name if claim.subgroup is None else f"{name} where {claim.subgroup}"

    def sentence(self, claim: Claim) -> str:
        """State a difference: "new is at most 0.8 percentage points worse than old in recall"."""
        model, quantity = self.entry(claim).model, self.quantity(claim)
        if claim.is_vacuous:
            return f"nothing is shown about {model} against {self.baseline} in {quantity}"
        standing = describe_standing(claim, "percentage points")
        return f"{model} is {standing} than {self.baseline} in {quantity}"

    @property
    def headline(self) -> str:
        """The guarantee, or its opening when there are several claims."""
        certificate = self.certificate
        opening = f"With {format_level(certificate.confidence_level)} confidence"
        first, *others = certificate.claims
        if others:
            held = f"all of the following hold together {certificate.scope}"
            return f"{opening}, against the baseline {self.baseline}, {held}:"
        if not is_difference(first.metric):
            return View.of(certificate).headline
        return f"{opening}, {self.sentence(first)}, {certificate.scope}."

    @property
    def view(self) -> View:
        """The certificate in words."""
        plain = replace(View.of(self.certificate), headline=self.headline, bound="")
        if plain.evidence and (claim := self.certificate.claims[0]).estimate is not None:
            both = f"measured {self._measured(claim)}, a difference of " * is_difference(
                claim.metric
            )
            evidence = plain.evidence.removeprefix("measured " if both else "")
            plain = replace(plain, evidence=both + evidence)
        return _BaselineView(**vars(plain), comparison=self)

    def _measured(self, claim: Claim) -> str:
        theirs = self.entry(claim).theirs
        if claim.estimate is None or theirs is None:
            return ClaimView.of(claim).measured
        own, baseline = (format_value(claim, v) for v in (theirs + claim.estimate, theirs))
        return f"{own} against {baseline}"

    def claim_view(self, claim: Claim) -> ClaimView:
        """Put one claim in words, for a table."""
        plain, model = ClaimView.of(claim), self.entry(claim).model
        is_paired = is_difference(claim.metric)
        whose = f"{model} against {self.baseline}" if is_paired else f"{model} itself"
        quantity = f"{whose}: {base_metric(claim).quantity(self.entry(claim).about)}"
        return plain._replace(
            name=f"{whose}: {self.quantity(claim)}",
            quantity=quantity,
            bound=describe_standing(claim, "points") if is_paired else plain.bound,
            measured=self._measured(claim),
        )

    def __str__(self) -> str:
        return as_text(self.view)

    def __repr__(self) -> str:
        return f"<BaselineComparison: {self.headline}>"

    def _repr_html_(self) -> str:
        return as_html(self.view)


@dataclass(frozen=True, kw_only=True)
class _BaselineView(View):
    comparison: BaselineComparison

    def claims(self, most: int | None = None) -> list[ClaimView]:
        return [*map(self.comparison.claim_view, self.certificate.claims[:most])]


def describe_direction(claims: list[Claim]) -> str:
    """Say which way is worse in each metric, for a note."""
    ways: dict[bool, dict[str, None]] = {True: {}, False: {}}
    for claim in claims:
        if is_difference(claim.metric):
            ways[favours_higher(claim.metric, claim.inputs)][base_metric(claim).quantity()] = None
    parts = [
        f"{'lower' if higher else 'higher'} {' or '.join(names)}"
        for higher, names in ways.items()
        if names
    ]
    has_points = any(base_metric(claim).style == "percent" for claim in claims)
    return f"Worse means {', or '.join(parts)}." + " Points are percentage points." * has_points


def describe_standing(claim: Claim, points: str) -> str:
    """Say "at most 1.2 points worse" or "at least 0.3 points better", rounding toward worse."""
    sign = -1 if favours_higher(claim.metric, claim.inputs) else 1
    best, worst = sorted((sign * claim.lower, sign * claim.upper))

    def stated(harm: float, *, is_worst: bool) -> str:
        rounding = ROUND_CEILING if (harm >= 0) == is_worst else ROUND_FLOOR
        size = format_value(claim, abs(harm), rounding).replace("%", f" {points}")
        return f"{size} {'worse' if harm >= 0 else 'better'}"

    if claim.side == "both":
        return f"between {stated(worst, is_worst=True)} and {stated(best, is_worst=False)}"
    return f"at {'most' if worst >= 0 else 'least'} {stated(worst, is_worst=True)}"


def _key(claim: Claim) -> _Key:
    return claim.metric, claim.of, claim.subgroup


def _fits(claim: Claim, entry: Entry, baseline: str) -> bool:
    """Say whether a claim is about the models that its entry names, in that order."""
    if (found := compared_kind(claim.metric)) is None:
        return False
    kind, base = found[0], base_metric(claim)
    whose = name_pair(entry.model, baseline) if kind is Difference else entry.model
    is_turned = base.higher_is_better and not favours_higher(claim.metric, claim.inputs)
    return claim.of == kind(base, whose).referring(entry.about) and not (
        kind is Difference and is_turned
    )
