"""Requirements on a comparison with a baseline, such as ``new-old>=-1%``."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal

from riskbound._base.labels import fold
from riskbound._base.refusal import Option, Refusal
from riskbound._base.words import list_some
from riskbound.certificate import Claim
from riskbound.certificate.view import format_bound
from riskbound.evaluation.baseline_comparison import BaselineComparison, base_metric
from riskbound.metrics import METRICS, check_metrics
from riskbound.metrics.paired import favours_higher, is_difference, name_pair
from riskbound.plan.gate import Requirement, Verdict

_DASHES = "-\N{MINUS SIGN}\N{EN DASH}"
_FORM = re.compile(
    rf"(?P<left>.+?)\s*(?P<sign>[<>]=?|[≤≥])\s*(?P<minus>[{_DASHES}+])?\s*"
    r"(?P<number>(\d+\.?\d*|\.\d+)(e[-+]?\d{1,2})?)\s*(?P<percent>%?)",
    re.IGNORECASE | re.DOTALL,
)
_OF_A_METRIC = re.compile(r"(?P<metric>\w+)\s*\((?P<inside>.+)\)", re.DOTALL)
_EVERY = "*"


@dataclass(frozen=True)
class _Reading:
    """One way to read what stands before the sign. ``second`` is None for a model's own value."""

    first: str
    second: str | None
    metric: str | None
    about: str | None
    subgroup: str | None
    is_spaced: bool


def metrics_named(texts: Sequence[str], *, has_others: bool) -> list[str]:
    """Check the requirements' form before any file is read, and return the metrics in them.

    ``has_others`` says whether the caller lists metrics too.
    """
    found = {text: _OF_A_METRIC.match(_match(text)["left"]) for text in texts}
    names = {text: each["metric"].lower() for text, each in found.items() if each}
    names = {text: name for text, name in names.items() if name in METRICS}
    if names and not has_others and (bare := [text for text in texts if text not in names]):
        if unknown := found[bare[0]]:
            check_metrics(unknown["metric"].lower())
        raise Refusal(
            f"{bare[0]!r} names no metric, and another requirement does. Name it, as in "
            '"accuracy(new-old)".'
        )
    return list(names.values())


def _match(text: str) -> re.Match[str]:
    if not (match := _FORM.fullmatch(text.strip())):
        raise Refusal(
            f'{text.strip()!r} is not a requirement. Write one such as "new-old>=-1%" or '
            '"sensitivity(new-old)[*]>=-2%", in quotes: a shell takes a bare > or < for a file.'
        )
    return match


def judge_against(text: str, comparison: BaselineComparison) -> list[Verdict]:
    """Judge each claim of a comparison that a requirement is about."""
    text, match = text.strip(), _match(text)
    size = Decimal(match["number"]) / (100 if match["percent"] else 1)
    reading = _read(text, match["left"], comparison)
    claims = _claims(text, reading, comparison)
    requirement = _OnComparison(
        text,
        claims[0].metric,
        None,
        reading.subgroup,
        is_floor=match["sign"][0] in ">≥",
        target=float(size if match["minus"] in (None, "+") else -size) + 0.0,
        is_percentage=bool(match["percent"]),
        is_strict=match["sign"] in ("<", ">"),
        comparison=comparison,
        reading=reading,
    )
    return requirement.judge(replace(comparison.certificate, claims=tuple(claims)))


def _read(text: str, left: str, comparison: BaselineComparison) -> _Reading:
    """Match the text against the models' names, which may hold hyphens and brackets."""
    models = [*comparison.models, comparison.baseline]
    for spelt in (str.strip, fold):  # an exact match first, since "a" and "A" may both be there
        found = [
            replace(each, first=first, second=second)
            for each in _readings(left)
            for first in (*models, _EVERY)
            if spelt(first) == spelt(each.first)
            for second in ([None] if each.second is None else models)
            if second is None or spelt(second) == spelt(each.second or "")
        ]
        found = [each for each in found if each.is_spaced] or found
        if len(found) == 1:
            return found[0]
        if found:
            ways = (name_pair(e.first, e.second) if e.second else f"{e.first} alone" for e in found)
            raise Refusal(
                f"{text!r} is ambiguous: it could be about {list_some(ways)}. Put spaces around "
                "the minus between two models, or give the models plainer names."
            )
    example = name_pair(models[0], comparison.baseline)
    if (metric := left.partition("[")[0].strip().lower()) in METRICS:
        example = f"{metric}({example})"
    raise Refusal(
        f'{text!r} does not name a model less the baseline, as "{example}" would. The models are '
        f"{list_some(models, 20)}."
    )


def _readings(left: str) -> Iterator[_Reading]:
    """Yield every way to cut ``metric(first-second, class)[subgroup]``, whatever the names."""
    for rest, subgroup in _cuts(left[:-1], r"\[") if left.endswith("]") else ():
        yield from (replace(each, subgroup=subgroup) for each in _of_everyone(rest))
    yield from _of_everyone(left)


def _of_everyone(text: str) -> Iterator[_Reading]:
    ways: list[tuple[str | None, str, str | None]] = [(None, text, None)]
    if text.startswith("(") and text.endswith(")"):
        ways.append((None, text[1:-1], None))
    if match := _OF_A_METRIC.fullmatch(text):
        metric, inside = match["metric"].lower(), match["inside"]
        ways += [
            (metric, inside, None),
            *((metric, *cut) for cut in _cuts(inside, r",\s*(class )?")),
        ]
    for metric_name, names, about in ways:
        yield _Reading(names, None, metric_name, about, None, is_spaced=False)
        spaced = set(_cuts(names, rf"\s[{_DASHES}]\s"))
        for first, second in _cuts(names, f"[{_DASHES}]"):
            yield _Reading(first, second, metric_name, about, None, (first, second) in spaced)


def _cuts(text: str, mark: str) -> list[tuple[str, str]]:
    return [
        (text[: at.start()].strip(), text[at.end() :].strip()) for at in re.finditer(mark, text)
    ]


def _claims(text: str, reading: _Reading, comparison: BaselineComparison) -> list[Claim]:
    """Return the claims about the models, metric and class that a requirement names."""
    baseline, is_paired = comparison.baseline, reading.second is not None
    if is_paired and (reading.second != baseline or reading.first == baseline):
        other = reading.second if reading.first == baseline else reading.first
        other = comparison.models[0] if other == baseline else other
        raise Refusal(
            f"{text!r} must put the baseline last, as in "
            f'"{name_pair(str(other), baseline)}". Then a score needs >=, and a loss <=.'
        )
    claims = [
        claim
        for claim in comparison.certificate.claims
        if is_difference(claim.metric) == is_paired
        if reading.first in (_EVERY, comparison.entry(claim).model)
    ]
    if not claims:
        raise Refusal(
            f"{text!r} is about {'a difference' if is_paired else 'one model'}, and nothing is "
            "claimed of that.",
            "" if is_paired else "Add {own_bounds}; or name a model less the baseline.",
        )
    metrics = list(dict.fromkeys(base_metric(claim).name for claim in claims))
    is_capped = base_metric(claims[0]).needs_cap  # a pass says nothing of errors past the cap
    if reading.metric not in metrics and (reading.metric or len(metrics) > 1 or is_capped):
        if reading.metric and base_metric(claims[0]).name in METRICS:
            check_metrics(reading.metric)  # a misspelt one was never certified
        whose = name_pair(reading.first, baseline) if is_paired else reading.first
        raise Refusal(
            f'{text!r} must name one of the metrics, as in "{metrics[0]}({whose})". They are '
            f"{list_some(metrics, 20)}."
        )
    claims = [claim for claim in claims if reading.metric in (None, base_metric(claim).name)]
    if reading.about is None:
        return claims
    classes = [str(comparison.entry(claim).about) for claim in claims]
    spelt = str.strip if reading.about in classes else fold
    wanted = [c for c, n in zip(claims, classes, strict=True) if spelt(n) == spelt(reading.about)]
    if not wanted:
        raise Refusal(
            f"{text!r} names the class {reading.about!r}, which has no claim.",
            "See {option}.",
            option=Option("pos_label"),
        )
    return wanted


@dataclass(frozen=True, kw_only=True)
class _OnComparison(Requirement):
    """A requirement that is given only the claims about its models, metric and class."""

    comparison: BaselineComparison
    reading: _Reading

    def _check_target(self, claim: Claim) -> None:
        base, (low, high) = base_metric(claim), claim.limits
        if not is_difference(claim.metric):
            super()._check_target(claim)
            return
        if self.is_floor != (higher := favours_higher(claim.metric, claim.inputs)):
            allowed = f"{abs(self.target) * (100 if self.is_percentage else 1):g}"
            allowed += "%" * self.is_percentage
            raise Refusal(
                f"{self.text!r} points the wrong way: {'higher' if higher else 'lower'} "
                f"{base.quantity()} is better. To allow a model to be worse by {allowed}, end it "
                f'with "{">=-" if higher else "<="}{allowed}".'
            )
        if self.is_percentage and (high != 1 or base.task == "regression"):
            raise Refusal(
                f"{self.text!r} is ambiguous: {base.quantity()} is not a share from 0 to 1. Write "
                "the margin in its own units, without %."
            )
        # Of a share, -0.5 or -1 is typed for percentage points, and would let almost any model by.
        harm = -self.target if higher else self.target
        is_lax = harm >= 0.5 and high == 1 and not self.is_percentage and base.task != "regression"
        if is_lax or not low < self.target < high:
            raise Refusal(
                f"{self.text!r} cannot be meant: two models' {base.quantity()} differs by at most "
                f"{high:g}."
                + " For percentage points, add %."
                * (high == 1 and not self.is_percentage)
            )

    def _finding(self, claim: Claim) -> str:
        if not is_difference(claim.metric):
            return super()._finding(claim)
        sentence, model = self.comparison.sentence(claim), self.comparison.entry(claim).model
        if claim.is_vacuous:
            return sentence
        signed = f"{name_pair(model, self.comparison.baseline)} is {format_bound(claim)}"
        is_met = self._is_met(claim.lower if self.is_floor else claim.upper)
        return f"{'' if is_met else 'all that is shown is that '}{sentence} ({signed})"
