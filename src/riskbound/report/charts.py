"""What each plot shows, as rows on a scale."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN
from typing import Any

from riskbound._base.formatting import Style, format_number
from riskbound.certificate import Claim
from riskbound.certificate.estimates import estimate_words
from riskbound.certificate.view import format_bound, format_measured, name_claim
from riskbound.evaluation.comparison import format_ranks
from riskbound.metrics import Metric, metric_named
from riskbound.metrics.given import LOSS
from riskbound.metrics.paired import favours_higher, is_difference
from riskbound.report.chart import Chart, Row


def by_scale(claims: Iterable[Claim]) -> list[list[Claim]]:
    """Group the claims that can share an axis."""
    groups: dict[object, list[Claim]] = {}
    for claim in claims:
        scale = "percent" if _is_percentage(claim.metric) else (claim.metric, claim.limits)
        groups.setdefault((scale, _better_side(claim)), []).append(claim)
    return list(groups.values())


def intervals(claims: Sequence[Claim], labels: Sequence[str] | None = None) -> Chart:
    """Chart claims that share a scale. One that rules nothing out is grey from end to end."""
    has_subgroups = any(claim.subgroup is not None for claim in claims)
    rows = [
        Row(
            label=label,
            value=state_bound(claim),
            span=(claim.lower, claim.upper),
            ends=_claimed_ends(claim),
            point=claim.estimate,
            bold=has_subgroups and claim.subgroup is None,
            faint=claim.is_vacuous,
        )
        for claim, label in zip(claims, labels or map(name_claim, claims), strict=True)
    ]
    shown = [end for claim in claims if not claim.is_vacuous for end in (claim.lower, claim.upper)]
    estimates = [claim.estimate for claim in claims if claim.estimate is not None]
    dot = format_measured(claims[0]) if estimate_words(claims[0]) else "measured"
    chart = Chart(
        rows=rows,
        limits=_around([*(shown or claims[0].limits), *estimates], claims[0].limits),
        axis_label=f"bar: guaranteed range; dot: {dot}",
        percent=_is_percentage(claims[0].metric),
    )
    if (side := _better_side(claims[0])) is None:
        return chart
    # The open end of a one-sided difference is far away, and would squeeze the rest.
    ends = [end for claim in claims for end in _claimed_ends(claim)] or claims[0].limits
    return replace(
        chart,
        limits=_around([*ends, *estimates, 0], claims[0].limits),
        reference=0,
        axis_label=f"dot: measured; {side} of 0: the first is better",
    )


def _better_side(claim: Claim) -> str | None:
    """Say where a difference lies if the model named first is the better; None of any other."""
    if not is_difference(claim.metric):
        return None
    return "right" if favours_higher(claim.metric, claim.inputs) else "left"


def state_bound(claim: Claim) -> str:
    """Give a claim's bound, or say that there is none."""
    return "rules nothing out" if claim.is_vacuous else format_bound(claim)


def _claimed_ends(claim: Claim) -> tuple[float, ...]:
    ends = {"lower": claim.lower, "upper": claim.upper}
    return tuple(
        end
        for side, end in ends.items()
        if claim.side in (side, "both") and math.isfinite(end) and not claim.is_vacuous
    )


def ranks(spans: Mapping[str, tuple[int, int]]) -> Chart:
    """Chart each model's best and worst possible rank, in the order given."""
    rows = [
        Row(
            label=str(name),
            value=f"rank {format_ranks(best, worst)}",
            span=(best - 0.4, worst + 0.4),
            bold=best == 1,
        )
        for name, (best, worst) in spans.items()
    ]
    return Chart(
        rows=rows,
        limits=(0.5, len(rows) + 0.5),
        axis_label="possible true rank (1 is best)",
        whole_numbers=True,
        is_whole=True,
    )


def _standing(entry: Mapping[str, Any]) -> str:
    if entry.get("chosen"):
        return "chosen: "
    return f"weight {entry['weight']:.0%}: " if entry.get("weight") else ""


def leaderboard(
    entries: Sequence[Mapping[str, Any]], label: str, style: Style, rounding: str = ROUND_HALF_EVEN
) -> Chart:
    """Chart selection scores as dots, since they come with no interval."""
    scores = [_finite(entry.get("score")) for entry in entries]
    percent = style == "percent"
    rows = [
        Row(
            label=str(entry["name"]),
            value=_standing(entry)
            + ("no score" if score is None else format_number(score, style, rounding)),
            point=score,
            bold=bool(entry.get("chosen")),
            faint=score is None,
            remark=entry.get("remark") if score is None else None,
        )
        for entry, score in zip(entries, scores, strict=True)
    ]
    known = [score for score in scores if score is not None]
    possible = (0 if min(known, default=0) >= 0 else -math.inf, 1 if percent else math.inf)
    # Scores that are all but equal should look so.
    limits = _around([*known, *(0.95 * score for score in known)], possible)
    return Chart(rows=rows, limits=limits, axis_label=label, percent=percent)


def survey(entries: Sequence[Mapping[str, Any]], constant: float | None) -> Chart:
    """Chart each family's bound, in grey where it does no better than a constant predictor."""
    metric = metric_named(
        next((each["metric"] for each in entries if each.get("metric")), LOSS.name)
    )
    rows = [_survey_row(entry, metric) for entry in entries]
    values = [end for row in rows for end in row.span or ()]
    values += [] if constant is None else [constant]
    key = "; dot: measured" if any(row.point is not None for row in rows) else ""
    key += "" if constant is None else "; dashed: a constant predictor"
    return Chart(
        rows=rows,
        limits=_around(values, (min([0, *values]), 1 if metric.style == "percent" else math.inf)),
        axis_label=f"bound on {metric.quantity()}{key}",
        percent=metric.style == "percent",
        reference=constant,
    )


def _survey_row(entry: Mapping[str, Any], metric: Metric) -> Row:
    label, bound = str(entry["family"]), _finite(entry.get("bound"))
    if bound is None:
        reason = entry.get("reason") or ""  # a long one would be cut to nonsense
        remark = reason if len(reason) <= 50 else "does not apply"
        return Row(label=label, value="no bound", faint=True, remark=remark)
    is_lower = metric.higher_is_better
    shown = format_number(bound, metric.style, ROUND_FLOOR if is_lower else ROUND_CEILING)
    return Row(
        label=label,
        value=f"at least {shown}" if is_lower else f"at most {shown}",
        span=(bound, 1) if is_lower else (min(0, bound), bound),
        ends=(bound,),
        point=_finite(entry.get("measured")),
        faint=entry.get("beats_constant") is False,
    )


def _is_percentage(metric: str) -> bool:
    return metric_named(metric).style == "percent"


def _finite(value: float | None) -> float | None:
    return value if value is not None and math.isfinite(value) else None


def _around(values: Iterable[float], possible: tuple[float, float]) -> tuple[float, float]:
    """Return a scale that holds the finite values, with a margin, inside what is possible."""
    finite = [value for value in values if math.isfinite(value)] or [0.0]
    low, high = min(finite), max(finite)
    margin = 0.1 * (high - low or abs(high)) or 1
    return max(low - margin, min(possible[0], low)), min(high + margin, max(possible[1], high))
