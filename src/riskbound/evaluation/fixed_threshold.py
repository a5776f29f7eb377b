"""Certify scores at a threshold that was fixed without the certifying rows."""

import math
from collections.abc import Sequence
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np

from riskbound._base.refusal import Option, Refusal
from riskbound.certificate import Caution
from riskbound.certificate.assumptions import FIXED_THRESHOLD
from riskbound.evaluation.cut import TRADE_OFF, Cut, CutFindings, Ranked
from riskbound.evaluation.joint import claim_all
from riskbound.evaluation.question import Question
from riskbound.evaluation.scores import settle_scores
from riskbound.metrics import Metric, Outputs, check_metrics
from riskbound.metrics.answered import ANSWERED, ANSWERED_ERROR, WHEN_ABSTAINING, Answered
from riskbound.metrics.rates import PRECISION, RECALL, SPECIFICITY
from riskbound.sampling import Design, Stratified


def usual_metrics(*, abstain: bool) -> list[Metric]:
    """Return what is certified at a threshold if the caller names nothing."""
    return [ANSWERED_ERROR, ANSWERED] if abstain else [RECALL, SPECIFICITY, PRECISION]


def threshold_metrics(metrics: Any, *, abstain: bool) -> list[Metric]:
    """Check the caller's metrics, which may be none. With abstention, error is of the answers."""
    several = metrics if isinstance(metrics, list | tuple) else [metrics] * (metrics is not None)
    if not abstain:
        return check_metrics(several, "classification") if several else []
    if others := [each for each in several if str(each) not in WHEN_ABSTAINING]:
        raise Refusal(
            f"{others[0]} has no bound for a model that declines rows.",
            "With {abstain}, choose from error, accuracy and answered.",
        )
    return list(dict.fromkeys(WHEN_ABSTAINING[str(each)] for each in several))


def claim_at(
    threshold: Any, question: Question, outputs: Outputs, design: Design, *, abstain: bool
) -> CutFindings:
    """Make the usual claims about the decisions at ``threshold``, under any design."""
    if threshold is None:
        raise Refusal("", "{abstain} needs the least confidence that is answered, as {threshold}.")
    if isinstance(threshold, bool) or not (
        isinstance(threshold, Real) and math.isfinite(threshold)
    ):
        raise Refusal(Option("threshold"), "must be a finite number, not {it!r}.", it=threshold)
    outputs, settled = settle_scores(question, outputs, design, abstain=abstain)
    cut = Cut(float(threshold), None if abstain else str(outputs.positive), is_chosen=False)
    if abstain:
        # An error among answers says little without the share answered.
        metrics: Sequence[Metric] = [
            replace(each, threshold=cut.value)
            for each in dict.fromkeys([*question.metrics, ANSWERED])
            if isinstance(each, Answered)
        ]
        decided, question = outputs, replace(question, metrics=metrics)
    else:
        decided = _predicted(outputs, Ranked.of(outputs, abstain=False).scores >= cut.value)
        question = replace(question, labels=decided.labels, pos_label=outputs.positive)
    found = claim_all(question, decided, design)
    found = replace(
        found,
        assumptions=[FIXED_THRESHOLD, *settled.assumptions, *found.assumptions],
        notes=[*settled.notes, *found.notes],
        cautions=[*_off_scale(cut.value, Ranked.of(outputs, abstain=abstain)), *found.cautions],
    )
    at_cut = CutFindings.at(cut, found, outputs)
    if design.case_control or isinstance(design, Stratified):  # the rows' curve is of another mix
        del at_cut.trail[TRADE_OFF]
    return at_cut


def _off_scale(threshold: float, ranked: Ranked) -> list[Caution]:
    """Point out a threshold that divides no rows, as where 50 is typed for 0.5."""
    low, high = ranked.scores.min(), ranked.scores.max()
    if low <= threshold <= high:
        return []
    lead = f"The threshold is {'below' if threshold < low else 'above'} every tested score."
    return [
        Caution(lead, f"They run from {low:.6g} to {high:.6g}. Check that it is on that scale.")
    ]


def _predicted(outputs: Outputs, is_flagged: Any) -> Outputs:
    """Predict the positive class or another. Which other one matters to no claim that is made."""
    positive = outputs.positive
    labels = list(dict.fromkeys([*outputs.labels, positive]))
    labels += [f"not {positive}"] * (len(labels) == 1)
    pair = np.array([next(each for each in labels if each != positive), positive], object)
    prediction = np.where(
        is_flagged | outputs.is_true(positive), pair[1 * is_flagged], outputs.truth
    )
    return Outputs(outputs.truth, prediction, outputs.scores, labels)
