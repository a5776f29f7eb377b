"""Release gates: requirements such as ``recall>=0.9``, judged on the guaranteed side."""

import math
import re
from dataclasses import dataclass, replace
from decimal import Decimal

from riskbound._base.formatting import format_number
from riskbound._base.refusal import Either, Option, Refusal
from riskbound._base.words import list_some
from riskbound.certificate import Certificate, Claim
from riskbound.certificate.assumptions import SET_TARGETS
from riskbound.certificate.estimates import OTHER_COUNTS
from riskbound.certificate.view import (
    format_bound,
    format_measured,
    format_value,
    name_claim,
)
from riskbound.evaluation.measured import MEASURED
from riskbound.evaluation.subgroups import LEFT_OUT
from riskbound.evaluation.weighting import PER, POOLED, disagrees
from riskbound.metrics import metric_named
from riskbound.metrics.answered import WHEN_ABSTAINING
from riskbound.plan.forecast import forecast_sizes
from riskbound.plan.power import MAX_ROWS
from riskbound.plan.stratified import COUNTED

_FORM = re.compile(
    r"(?P<metric>\w+)\s*(\((?P<of>.+?)\))?\s*(\[(?P<subgroup>.+)\])?\s*(?P<sign>[<>]=?|[≤≥])\s*"
    r"(?P<number>[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d{1,2})?)\s*(?P<percent>%?)",
    re.IGNORECASE,
)
_ANOTHER_FELL_SHORT = "Another claim fell short, and the test was all or nothing."


@dataclass(frozen=True)
class Verdict:
    """Whether one claim meets a requirement; if not, ``n_needed`` is a rough size that would."""

    requirement: str
    claim: Claim
    passed: bool
    n_needed: int | None
    text: str
    rule: "Requirement"


@dataclass(frozen=True)
class Requirement:
    """``metric(class)[subgroup] >= target``; ``[*]`` is everyone and every subgroup."""

    text: str
    metric: str
    of: str | None
    subgroup: str | None
    is_floor: bool
    target: float
    is_percentage: bool = False
    is_strict: bool = False

    @classmethod
    def parse(cls, text: str) -> "Requirement":
        """Read a requirement as a user types it.

        Examples
        --------
        >>> Requirement.parse("Recall(cat)[site=B] >= 90%").target
        0.9
        """
        if not (match := _FORM.fullmatch(text := text.strip())):
            parts = re.split(r"\s*(?:[,;&]+|\band\b)\s*", text)
            if all(map(_FORM.fullmatch, parts)):
                raise Refusal(
                    f"{text!r} is {len(parts)} requirements.",
                    "Give each by itself: {how}.",
                    how=Either(repr(parts), "repeat --require"),
                )
            raise Refusal(
                f'{text!r} is not a requirement. Write one such as "recall>=0.9", "error<=5%" or '
                '"recall(cat)[site=B]>=0.8", in quotes: a shell takes a bare > or < for a file.'
            )
        target = float(Decimal(match["number"]) / (100 if match["percent"] else 1))
        metric, is_floor = match["metric"].lower(), match["sign"][0] in ">≥"
        form = bool(match["percent"]), match["sign"] in ("<", ">")
        return cls(text, metric, match["of"], match["subgroup"], is_floor, target, *form)

    def judge(self, certificate: Certificate) -> list[Verdict]:
        """Judge each claim that this is about: every class's, unless it names one."""
        claims = self._claims(certificate)
        self._check_target(claims[0])
        if self.subgroup == "*":
            self._check_every_subgroup(claims, certificate)
        for claim in claims:
            self._check_quantity(claim, certificate)
        return self._verdicts(claims, certificate)

    def covers(self, subgroup: str | None) -> bool:
        """Say whether this is about a subgroup; or, given None, about everyone."""
        return self.subgroup in ("*", subgroup) or _same(subgroup, self.subgroup)

    def _check_target(self, claim: Claim) -> None:
        """Refuse a target on the wrong side, or in other units than the claim's."""
        (low, high), metric = claim.limits, metric_named(self.metric)
        if self.is_percentage and (metric.task == "regression" or metric.is_capped(claim.of)):
            raise Refusal(
                f"{self.text!r} is ambiguous: {self.metric} is not a share. Write the target in "
                "its own units, without %."
            )
        if self.is_percentage and (low, high) != (0, 1) and metric.needs != "probabilities":
            raise Refusal(
                f"{self.text!r} is ambiguous: {self.metric} lies between {low:g} and {high:g}, not "
                "0 and 1. Write the target in those units, without %."
            )
        if not low <= self.target <= high:
            raise Refusal(
                f"{self.text!r} cannot be meant: {self.metric} lies between {low:g} and {high:g}."
                + " For a percentage, add %." * ((low, high) == (0, 1))
            )
        if claim.side == ("upper" if self.is_floor else "lower"):
            bounded, sign = ("above", "<=") if self.is_floor else ("below", ">=")
            raise Refusal(
                f"{self.text!r} points the wrong way: {self.metric} is bounded from {bounded}.",
                "Use {sign}, or add {two_sided} if you do mean it.",
                sign=sign,
            )
        if self.target == (low if self.is_floor else high) and not self.is_strict:
            raise Refusal(
                f"{self.text!r} is true of any model: {self.metric} lies between {low:g} and "
                f"{high:g}." + " For a percentage, add %." * (self.target == 1)
            )
        # A floor of 0.9% or of 0.9 in 100 is met by almost any model, and is meant as 90%.
        is_tiny = self.target <= 0.01 if self.is_percentage else self.target < 1 <= high / 10
        is_far_below = claim.estimate is not None and 0 < 5 * self.target < claim.estimate
        if self.is_floor and is_tiny and is_far_below and low >= 0:
            meant = f"{1e4 * self.target:g}%" if self.is_percentage else f"{high * self.target:g}"
            raise Refusal(
                f"{self.text!r} asks for next to nothing: {self.metric} lies between {low:g} and "
                f"{high:g}. Do you mean {meant}?"
            )

    def _check_every_subgroup(self, claims: list[Claim], certificate: Certificate) -> None:
        if not any(claim.subgroup for claim in claims):
            raise Refusal(f"{self.text!r} names every subgroup, but there is none.", "Give {by}.")
        if left_out := certificate.provenance.get(MEASURED, {}).get(LEFT_OUT):
            raise Refusal(
                f"{self.text!r} names every subgroup, but {list_some(left_out)} has no claim.",
                "Add it to {levels}.",
            )

    def _check_quantity(self, claim: Claim, certificate: Certificate) -> None:
        """Ask, where the requirement may be about a figure that the claim is far from."""
        measured = certificate.provenance.get(MEASURED, {})
        pooled = {} if PER in certificate.provenance else measured.get(POOLED, {})
        if claim.estimate is not None and disagrees(claim, pooled):
            both = claim.estimate, pooled[name_claim(claim)]
            if any(map(self._is_met, both)):
                by_group, by_row = (format_value(claim, each) for each in both)
                raise Refusal(
                    f"{self.text!r} could mean two things: {name_claim(claim)} measured {by_group} "
                    f"with each group counting once, and {by_row} pooled over rows.",
                    "Pass {group}; or {row}, with {max_group_size}, the most rows that any "
                    "possible group has.",
                    group=Option("per", "group"),
                    row=Option("per", "row"),
                )
        plain = measured.get("subgroups", {}).get(claim.subgroup, measured).get("mean", 0)
        is_uncapped = self.of is None and "mean" in measured and not self.is_floor
        if is_uncapped and self._is_met(claim.upper) and (plain is None or plain > self.target):
            rule = f"{self.metric}({claim.of}){self.text[len(self.metric) :]}"
            raise Refusal(
                f"{self.text!r} holds only under the cap: without it, the mean measured "
                f"{format_number(math.inf if plain is None else plain)}.",
                "Choose a higher {cap}; or, if you mean the capped loss, pass {rule}.",
                rule=Option("require", rule, python=repr(rule)),
            )

    def _is_met(self, value: float) -> bool:
        if value == self.target:
            return not self.is_strict
        return (value > self.target) == self.is_floor

    def _claims(self, certificate: Certificate) -> list[Claim]:
        # Of a model that declines rows, "error" means that among its answers.
        for name in (self.metric, str(WHEN_ABSTAINING.get(self.metric))):
            if claims := [claim for claim in certificate.claims if claim.metric == name]:
                break
        is_meant = metric_named(self.metric).is_synonym
        claims = claims or [c for c in certificate.claims if is_meant(metric_named(c.metric))]
        if not claims:
            metrics = dict.fromkeys(claim.metric for claim in certificate.claims)
            raise Refusal(f"{self.text!r} names no metric of these rows: {list_some(metrics)}.")
        if self.subgroup is not None and metric_named(self.metric).compares_levels:
            raise Refusal(
                f"{self.text!r} names subgroups, but a gap is between all of a column's. Write "
                f"{self.metric} for every column, or {self.metric}({claims[0].of}) for one."
            )
        for field, noun, wanted in (
            ("of", "class", self.of),
            ("subgroup", "subgroup", self.subgroup),
        ):
            if (wanted is None and field == "of") or (wanted == "*" and field == "subgroup"):
                continue
            present = dict.fromkeys(getattr(claim, field) for claim in claims)
            # An exact match comes first, since "a" and "A" may both be there.
            names = [wanted] if wanted in present else [n for n in present if _same(n, wanted)]
            if not names:
                options = list_some(filter(None, present), 12) or "none"
                raise Refusal(
                    f"{self.text!r} names the {noun} {wanted!r}, but {self.metric} has claims for "
                    f"{options}.",
                    "See {option}.",
                    option=Option("pos_label" if field == "of" else "by"),
                )
            claims = [claim for claim in claims if getattr(claim, field) in names]
        return claims

    def _verdicts(self, claims: list[Claim], certificate: Certificate) -> list[Verdict]:
        is_together = certificate.assumes(SET_TARGETS)
        alone = [c.recomputed() if c.is_vacuous and is_together else c for c in claims]
        short = {at: claim for at, claim in enumerate(alone) if not self._passes(claim)}
        advice = {at: self._why_no_size(claim, certificate.unit) for at, claim in short.items()}
        hopeful = [at for at, reason in advice.items() if reason is None]
        forecasts = forecast_sizes([short[at] for at in hopeful], self.target) if hopeful else []
        sizes = {}
        for at, size in zip(hopeful, forecasts, strict=True):
            sizes[at], advice[at] = _advise_size(short[at], size, certificate.unit)
        verdicts = []
        for at, claim in enumerate(claims):
            passed = self._passes(claim)
            opening = f"{'PASS' if passed else 'FAIL'} {self.text}: {self._finding(claim)}."
            text = f"{opening} {advice.get(at, '' if passed else _ANOTHER_FELL_SHORT)}".rstrip()
            verdicts.append(Verdict(self.text, claim, passed, sizes.get(at), text, self))
        return verdicts

    def _passes(self, claim: Claim) -> bool:
        return self._is_met(claim.lower if self.is_floor else claim.upper)

    def _finding(self, claim: Claim) -> str:
        finding = "has no guarantee" if claim.is_vacuous else f"is {format_bound(claim)}"
        return f"{name_claim(claim)} {finding}"

    def _why_no_size(self, claim: Claim, unit: str) -> str | None:
        """Say why no size can be forecast for a claim that fell short, unless one can."""
        if claim.estimate is None and metric_named(claim.metric).compares_levels:
            return claim.note or ""
        if claim.estimate is None:
            return f"There is nothing to count: it needs {_counted(claim, unit)}."
        measured = format_measured(claim)
        if any(not entry["n"] for entry in claim.inputs.get("classes", ())):
            return f"It needs {unit}s of every class first."
        if claim.estimate <= self.target if self.is_floor else claim.estimate >= self.target:
            if claim.theorem in OTHER_COUNTS:  # not an error rate, so it need not stay as it is
                return (
                    f"The {measured} leaves no room. More {unit}s could help if few are still "
                    "wrong, since the share that is picked tends to fall."
                )
            if self._could_be_noise(claim):
                return (
                    f"Chance alone lifts the measured {measured} above the truth, so more {unit}s "
                    "could help."
                )
            if self._could_be_luck(claim):
                return (
                    f"The measured {measured} leaves no room, so more {unit}s would help only if "
                    "this sample was unlucky."
                )
            return (
                f"More {unit}s are unlikely to help: the measured {measured} is itself clearly "
                "short. It takes a better model."
            )
        return None

    def _could_be_noise(self, claim: Claim) -> bool:
        """Whether a value that chance inflates is not shown to be above the target: advice only."""
        if self.is_floor or not metric_named(claim.metric).is_inflated:
            return False
        both = replace(claim, inputs={**claim.inputs, "side": "both"}).recomputed()
        return both.lower < self.target

    def _could_be_luck(self, claim: Claim) -> bool:
        """Whether the target is no further off than the bound is on the other side: advice only."""
        assert claim.estimate is not None
        end = claim.lower if self.is_floor else claim.upper
        return abs(self.target - claim.estimate) <= abs(end - claim.estimate)


def _advise_size(claim: Claim, size: int | None, unit: str) -> tuple[int | None, str]:
    """Round a forecast up, and put it in words."""
    measured = format_measured(claim)
    if size is None:
        return None, (
            f"The measured {measured} is so near the target that over {MAX_ROWS:,} {unit}s "
            "would be needed."
        )
    step = 10 ** max(0, len(str(size)) - 2)
    size = -(-size // step) * step
    return size, (
        f"More {unit}s could help: if the measured {measured} is the truth, about {size:,} "
        f"{_counted(claim, unit)} would pass 4 times in 5. There are {claim.n:,} here."
    )


def _counted(claim: Claim, unit: str) -> str:
    rows = "rows" if unit == "row" else f"{unit}s with a row"
    counted = metric_named(claim.metric).counted(claim.of, rows) or f"{unit}s"
    return COUNTED.get(claim.theorem, "{}").format(counted)


def _same(name: str | None, typed: str | None) -> bool:
    if name is None or typed is None:
        return False
    return "".join(name.casefold().split()) == "".join(typed.casefold().split())
