"""Claims at a given prevalence, from a case-control sample; and the words for any prevalence."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np

from riskbound._base.assumption import Assumption
from riskbound._base.formatting import format_number
from riskbound._base.inputs import Subset, restrict
from riskbound._base.refusal import Option, Refusal
from riskbound.bounds.budget import Budget
from riskbound.certificate import Claim
from riskbound.evaluation.classes import Classes
from riskbound.evaluation.confusion import CONFUSION
from riskbound.evaluation.question import Question
from riskbound.metrics import MeanMetric, Metric, Outputs, metric_named, name_metrics
from riskbound.metrics.balanced_accuracy import BalancedAccuracy
from riskbound.metrics.f1 import F1
from riskbound.metrics.gap import Gap
from riskbound.metrics.metric import HIGHER_IS_BETTER
from riskbound.metrics.rates import RECALL, Rate, SelectionRate
from riskbound.metrics.roc_auc import RocAuc
from riskbound.sampling import Design, Evidence, Judged, Stratified
from riskbound.sampling.design import CaseControl

GIVEN_PREVALENCE = Assumption.define(
    "given-prevalence",
    "class {positive} is exactly {share} of that population, and its cases and controls are like "
    "those that were enrolled",
    void_if="The prevalence is another, the cases were unusually clear, or the controls were "
    "matched or unusually healthy.",
)
_APART = "{units} of class {positive}, and the other {units}, are each independent draws from "


def enrol(prevalence: Any, question: Question, outputs: Outputs, design: Design) -> Design:
    """Return the design of a case-control sample, or refuse what it cannot show."""
    if isinstance(prevalence, bool) or not (isinstance(prevalence, Real) and 0 < prevalence < 1):  # type: ignore[operator]
        raise Refusal(
            Option("prevalence"),
            "must be a share between 0 and 1, such as 0.02, not {given!r}.",
            given=prevalence,
        )
    for metric in question.metrics:
        if not _has_bound(metric):
            raise Refusal(
                f"{metric} has no bound at another prevalence than the sample's.",
                "With {prevalence}, choose from {able}.",
                able=name_metrics(_has_bound),
            )
        if question.by is not None and not _ignores_prevalence(metric):
            raise Refusal(
                f"Each subgroup has a prevalence of its own, and {metric} depends on it.",
                "With {by}, choose from {able}; or certify each subgroup at its own {prevalence}.",
                able=name_metrics(_ignores_prevalence),
            )
    own = replace(outputs, losses={})
    classes = Classes(replace(question, metrics=[RECALL]), own, design)
    if len(targets := classes.targets(RECALL)) > 1:
        raise Refusal(
            f"There are {len(targets)} classes.",
            "Name the one that {prevalence} is of with {pos_label}. For every class's share, give "
            "the true classes as {strata}, with {shares}.",
        )
    is_case = own.is_true(positive := targets[0])
    n_cases, n_controls = (design.count(np.flatnonzero(each)) for each in (is_case, ~is_case))
    if not (n_cases and n_controls):
        raise Refusal(f"A case-control sample needs rows of class {positive!r}, and of another.")
    if n_cases + n_controls > design.count(slice(None)):
        raise Refusal(
            "Some group has rows of both classes, so it is neither a case nor a control.",
            "For {prevalence}, keep the rows of one class in each of the {groups}.",
        )
    return replace(design, case_control=CaseControl(positive, float(prevalence)))


def evidence_of(
    metric: Metric, outputs: Outputs, target: Any, design: Design, rows: Subset, budget: Budget
) -> Evidence:
    """Return the metric's own evidence, unless it must be moved to the design's prevalence."""
    if design.case_control is None or _ignores_prevalence(metric):
        return metric.evidence(outputs, target, design, rows, budget)
    positive, prevalence = design.case_control
    is_case = outputs.is_true(positive)
    classes = [restrict(rows, each) for each in (is_case, ~is_case)]
    if isinstance(metric, MeanMetric | SelectionRate):
        parts = [metric.evidence(outputs, target, design, each, budget) for each in classes]
        quantity, is_binary, found = "error", metric.is_zero_one, parts[0]
    else:
        is_wrong = is_case != outputs.is_predicted(positive)
        parts, is_binary = [design.mean(is_wrong, each) for each in classes], True
        quantity = ("second" if metric.is_member else "first") if isinstance(metric, Rate) else "f1"
        found = replace(parts[0], scale=HIGHER_IS_BETTER, of=str(positive))
    inputs = {
        "classes": [part.as_part() for part in parts],
        "prevalence": prevalence,
        "quantity": quantity,
        "is_exact": is_binary and not (design.is_grouped or design.anytime),
    }
    n = sum(part.n for part in parts)
    weak = "Uninformative: it needs more cases or, at a low prevalence, many more controls."
    return replace(found, theorem="at-prevalence", inputs=inputs, n=n, estimate=None, if_weak=weak)


def design_assumptions(design: Design) -> list[Assumption]:
    """Return the design's assumptions, which a case-control sample meets class by class."""
    if design.case_control is None:
        return design.assumptions
    (positive, prevalence), (first, *others) = design.case_control, design.assumptions
    apart = _APART.format(units=f"{design.unit}s", positive=positive)
    drawn = first.worded(f"{apart}their part of the population that the model will meet")
    return [drawn, GIVEN_PREVALENCE(positive=positive, share=_percent(prevalence)), *others]


def name_prevalence(claims: Sequence[Claim], trail: Mapping[str, Any], design: Design) -> str:
    """Return the end of a headline's scope: the prevalence that the claims hold at, if needed."""
    if design.case_control is not None:
        positive, prevalence = design.case_control
        whose = (
            "" if any(claim.of == str(positive) for claim in claims) else f" of class {positive}"
        )
        return f" at a prevalence{whose} of {_percent(prevalence)}"
    metrics = ((claim, _rate_in(metric_named(claim.metric))) for claim in claims)
    moved = [claim for claim, each in metrics if isinstance(each, Rate) and each.by_prediction]
    if not moved or isinstance(design, Stratified):
        return ""
    own = " (each subgroup at its own)" * any(claim.subgroup for claim in moved)
    names, confusion = {claim.of for claim in moved}, trail.get(CONFUSION, {})
    is_counted = confusion and not isinstance(design, Judged)
    if len(names) > 1 or not is_counted or not names <= set(confusion["classes"]):
        return f" at the sample's mix of classes{own}"
    counts = np.sum(confusion["counts"], axis=1)
    share = counts[confusion["classes"].index(names.pop())] / counts.sum()
    by_row = " by row" * design.is_grouped
    return f" at the sample's prevalence of {format_number(share, 'percent')}{by_row}{own}"


def _percent(share: float) -> str:
    return f"{100 * share:.10g}%"


def _rate_in(metric: Metric) -> Metric:
    return metric.rate if isinstance(metric, Gap) else metric


def _ignores_prevalence(metric: Metric) -> bool:
    rate = _rate_in(metric)
    is_by_class = isinstance(rate, Rate) and not rate.by_prediction
    return is_by_class or isinstance(metric, BalancedAccuracy | RocAuc)


def _has_bound(metric: Metric) -> bool:
    is_moved = (
        isinstance(metric, MeanMetric | Rate | SelectionRate | F1) and metric.task != "regression"
    )
    return is_moved or _ignores_prevalence(metric)
