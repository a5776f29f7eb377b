"""Release gates: requirements such as ``recall>=0.9``, judged on the guaranteed side."""

import re
from dataclasses import dataclass

from riskbound._base.refusal import Option, Refusal
from riskbound._base.words import list_some
from riskbound.certificate import Certificate, Claim
from riskbound.certificate.view import format_bound, format_value, name_claim
from riskbound.metrics import metric_named
from riskbound.plan.forecast import forecast_size
from riskbound.plan.power import MAX_ROWS

_FORM = re.compile(
    r"(?P<metric>\w+)\s*(\((?P<of>.+?)\))?\s*(\[(?P<subgroup>.+)\])?\s*(?P<sign>[<>]=?|[≤≥])\s*"
    r"(?P<number>[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d{1,2})?)\s*(?P<percent>%?)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Verdict:
    """Whether one claim meets a requirement; if not, ``n_needed`` is a rough size that would."""

    requirement: str
    claim: Claim
    passed: bool
    n_needed: int | None
    text: str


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

    @classmethod
    def parse(cls, text: str) -> "Requirement":
        """Read a requirement as a user types it.

        Examples
        --------
        >>> Requirement.parse("Recall(cat)[site=B] >= 90%").target
        0.9
        """
        if not (match := _FORM.fullmatch(text := text.strip())):
            raise Refusal(
                f'{text!r} is not a requirement. Write one such as "recall>=0.9", "error<=5%" or '
                '"recall(cat)[site=B]>=0.8", in quotes: a shell takes a bare > or < for a file.'
            )
        target = float(match["number"]) / (100 if match["percent"] else 1)
        metric, is_floor = match["metric"].lower(), match["sign"][0] in ">≥"
        return cls(
            text, metric, match["of"], match["subgroup"], is_floor, target, bool(match["percent"])
        )

    def judge(self, certificate: Certificate) -> list[Verdict]:
        """Judge each claim that this is about: every class's, unless it names one."""
        claims = self._claims(certificate)
        low, high = claims[0].limits
        if (
            self.is_percentage
            and (low, high) != (0, 1)
            and metric_named(self.metric).needs != "probabilities"
        ):
            raise Refusal(
                f"{self.text!r} is ambiguous: {self.metric} lies between {low:g} and {high:g}, not "
                "0 and 1. Write the target in those units, without %."
            )
        if not low <= self.target <= high:
            raise Refusal(
                f"{self.text!r} cannot be meant: {self.metric} lies between {low:g} and {high:g}."
                + " For a percentage, add %." * ((low, high) == (0, 1))
            )
        if claims[0].side == ("upper" if self.is_floor else "lower"):
            bounded, sign = ("above", "<=") if self.is_floor else ("below", ">=")
            raise Refusal(
                f"{self.text!r} points the wrong way: {self.metric} is bounded from {bounded}.",
                "Use {sign}, or add {two_sided} if you do mean it.",
                sign=sign,
            )
        return [self._verdict(claim, certificate.unit) for claim in claims]

    def _claims(self, certificate: Certificate) -> list[Claim]:
        claims = [claim for claim in certificate.claims if claim.metric == self.metric]
        if not claims:
            metrics = dict.fromkeys(claim.metric for claim in certificate.claims)
            raise Refusal(f"{self.text!r} names no metric of these rows: {list_some(metrics)}.")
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

    def _verdict(self, claim: Claim, unit: str) -> Verdict:
        passed = claim.lower >= self.target if self.is_floor else claim.upper <= self.target
        finding = "has no guarantee" if claim.is_vacuous else f"is {format_bound(claim)}"
        opening = f"{'PASS' if passed else 'FAIL'} {self.text}: {name_claim(claim)} {finding}."
        size, advice = (None, "") if passed else self._advice(claim, unit)
        return Verdict(self.text, claim, passed, size, f"{opening} {advice}".rstrip())

    def _advice(self, claim: Claim, unit: str) -> tuple[int | None, str]:
        rows = "rows" if unit == "row" else f"{unit}s with a row"
        counted = metric_named(claim.metric).counted(claim.of, rows) or f"{unit}s"
        if claim.estimate is None:
            return None, f"There is nothing to count: it needs {counted}."
        measured = format_value(claim, claim.estimate)
        if any(not entry["n"] for entry in claim.inputs.get("classes", ())):
            return None, f"It needs {unit}s of every class first."
        if claim.estimate <= self.target if self.is_floor else claim.estimate >= self.target:
            if self._could_be_luck(claim):
                return None, (
                    f"The measured {measured} leaves no room, so more {unit}s would help only if "
                    "this sample was unlucky."
                )
            return None, (
                f"More {unit}s are unlikely to help: the measured {measured} is itself clearly "
                "short. It takes a better model."
            )
        if (size := forecast_size(claim, self.target)) is None:
            return None, (
                f"The measured {measured} is so near the target that over {MAX_ROWS:,} {unit}s "
                "would be needed."
            )
        step = 10 ** max(0, len(str(size)) - 2)
        size = -(-size // step) * step
        return size, (
            f"More {unit}s could help: if the measured {measured} is the truth, about {size:,} "
            f"{counted} would pass 4 times in 5. There are {claim.n:,} here."
        )

    def _could_be_luck(self, claim: Claim) -> bool:
        """Whether the target is no further off than the bound is on the other side: advice only."""
        assert claim.estimate is not None
        end = claim.lower if self.is_floor else claim.upper
        return abs(self.target - claim.estimate) <= abs(end - claim.estimate)


def _same(name: str | None, typed: str | None) -> bool:
    if name is None or typed is None:
        return False
    return "".join(name.casefold().split()) == "".join(typed.casefold().split())
