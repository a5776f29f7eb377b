"""Which class a search takes for the positive one."""

from typing import Any

from riskbound._base.inputs import Rows, factorise
from riskbound._base.labels import positive_label
from riskbound._base.refusal import Either, Message
from riskbound.evaluation.strays import DECLARE, count_labels, refuse_stray_truth
from riskbound.selection.problem import Problem


def positive_class(problem: Problem, learn: Rows) -> Any:
    """Return the class that selection and the claims are about, or None if each class is.

    It may depend on the rows ``learn`` and on no others. Where only the caller can say, this asks.
    """
    question, labels = problem.question, problem.labels_from(learn)
    if not labels:
        return None
    # The model scores both classes, so a metric of its scores is the same for either.
    matters = any(m.classes == "each" and m.needs == "predictions" for m in question.metrics)
    is_only_one = question.labels is not None and len(labels) == 1
    return positive_label(labels, question.pos_label, matters=matters and not is_only_one)


def refuse_stray_targets(problem: Problem) -> None:
    """Refuse a mistyped class, whose rows would pass for negatives."""
    if problem.space.is_classification:
        question, counts = problem.question, count_labels(*factorise(problem.data.y))
        known = () if question.labels is None else list(question.labels)
        refuse_stray_truth(counts, question.metrics, known, Message.of(Either(DECLARE)))
