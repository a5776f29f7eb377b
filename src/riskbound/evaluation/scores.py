"""What a threshold cuts: the score of one class, or the confidence of each prediction."""

from dataclasses import replace

import numpy as np

from riskbound._base.inputs import refuse_rows
from riskbound._base.refusal import Refusal
from riskbound._base.words import list_some
from riskbound.evaluation.classes import Classes
from riskbound.evaluation.joint import Findings
from riskbound.evaluation.question import Question
from riskbound.metrics import Outputs
from riskbound.metrics.rates import RECALL
from riskbound.metrics.roc_auc import RocAuc
from riskbound.metrics.zero_one import ERROR
from riskbound.sampling import Design


def check_columns(y_pred: object, y_score: object, *, abstain: bool) -> None:
    """Refuse a caller's columns that a threshold cannot use."""
    if y_score is None:
        raise Refusal("A threshold needs scores or probabilities.", "Give them as {y_score}.")
    if y_pred is not None and not abstain:
        raise Refusal(
            "The threshold makes the predictions.",
            "Leave out {y_pred}; or add {abstain}, if {y_score} is their confidence.",
        )


def settle_scores(
    question: Question, outputs: Outputs, design: Design, *, abstain: bool
) -> tuple[Outputs, Findings]:
    """Return the outputs with their classes, and what finding those assumes.

    With abstention they then have a prediction and one confidence for each row.
    """
    if abstain:
        return _with_confidence(question, outputs, design)
    outputs = Outputs(outputs.truth, None, outputs.scores)
    classes = _one_class(question, outputs, design)
    for metric in question.metrics:
        if metric.needs == "predictions" and metric.classes != "each" and len(outputs.labels) > 2:
            why = f"{metric} is about all the classes, but a threshold sets one against the rest."
            raise Refusal(why, "Leave it out of {metrics}.")
        if metric.needs != "predictions":
            classes.targets(metric)
    return outputs, Findings([], classes.assumptions, classes.notes)


def _one_class(question: Question, outputs: Outputs, design: Design) -> Classes:
    classes = Classes(replace(question, metrics=[RECALL]), outputs, design)
    if classes.pos_label is None and len(classes.labels) > 2:
        raise Refusal(
            f"A threshold sets one class against the rest, and there are {len(classes.labels)} "
            f"({list_some(classes.labels)}).",
            "Name one with {pos_label}.",
        )
    (classes.pos_label,) = classes.targets(RECALL)
    classes.targets(RocAuc())  # checks that the scores can be that class's
    return classes


def _with_confidence(
    question: Question, outputs: Outputs, design: Design
) -> tuple[Outputs, Findings]:
    scores, prediction = np.asarray(outputs.scores, float), outputs.prediction
    classes = Classes(replace(question, metrics=[ERROR]), outputs, design)
    labels, found = list(classes.labels), Findings([])
    if prediction is None and scores.ndim == 1:
        if len(labels) != 2:
            raise Refusal(
                f"One score for each row cannot choose among the classes ({list_some(labels)}).",
                "Give the predictions as {y_pred}, or a column of {y_score} for each of {labels}.",
            )
        fix = "Without predictions, the score must be the positive class's probability."
        refuse_rows((scores < 0) | (scores > 1), "y_score is outside [0, 1]", fix)
        _one_class(question, outputs, design)
        labels.sort(key=lambda label: bool(label == outputs.positive))
        scores = np.column_stack([1 - scores, scores])
    if prediction is None:
        if scores.shape[1:] != (len(labels),):
            raise Refusal(
                f"The scores have shape {scores.shape}, but there are {len(labels)} classes.",
                "Name the class of each column with {labels}.",
            )
        prediction = np.array(labels, object)[scores.argmax(axis=1)]
        note = "The prediction is the likeliest class, and the confidence is its probability."
        found = Findings([], notes=[note])
    confidence = scores if scores.ndim == 1 else scores.max(axis=1)
    return Outputs(outputs.truth, prediction, confidence, classes.labels), found


def refuse_class_score(outputs: Outputs) -> None:
    """Refuse one class's probability where the confidence in either prediction is meant."""
    if outputs.prediction is None or np.ndim(outputs.scores) != 1:
        return
    if len(said := outputs.predicted_classes[0]) == 2:
        first, second = (outputs.scores[outputs.is_predicted(label)] for label in said)
        is_apart = first.max() < second.min() or second.max() < first.min()
        if is_apart and min(first.size, second.size) >= 10:
            raise Refusal(
                "The score alone tells the two predictions apart, so it looks like one class's "
                "probability, and not like a confidence.",
                "Leave out {y_pred}: the likelier class is then predicted.",
            )
