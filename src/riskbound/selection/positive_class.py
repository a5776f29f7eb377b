"""Which classes are rare, and which one a search takes for the positive class."""

from typing import Any

from riskbound._base.inputs import Rows, Vector, factorise
from riskbound._base.labels import polarity, positive_label
from riskbound._base.refusal import Either, Message, Refusal
from riskbound.evaluation.strays import DECLARE, count_labels, refuse_stray_truth
from riskbound.selection.problem import Problem

_FEWEST_AMONG_MANY = 10


def rare_classes(y: Vector) -> dict[Any, float]:
    """Return the share of each class that has under a tenth of these rows.

    Among many classes each has little, so it must also have under a third of an even share; and
    ten rows, or nothing could be certified about it.

    >>> import numpy as np
    >>> rare_classes(np.repeat([0, 1], [95, 5])), rare_classes(np.arange(2600) % 26)
    ({1: 0.05}, {})
    """
    counts = count_labels(*factorise(y))
    most, fewest = len(y) / max(10, 3 * len(counts)), _FEWEST_AMONG_MANY * (len(counts) > 2)
    return {label: n / len(y) for label, n in counts.items() if fewest <= n < most}


def positive_class(problem: Problem, learn: Rows) -> Any:
    """Return the class that selection and the claims are about, or None if each class is.

    It may depend on the rows ``learn`` and on no others. Of two, it is the caller's; or else the
    one that the labels name; or else a rare one. Where only the caller can say, this asks.
    """
    question, labels = problem.question, problem.labels_from(learn)
    if not labels:
        return None
    matters = any(metric.needs_positive for metric in question.metrics)
    if matters and (rare := _rare_by_default(problem, learn)) is not None:
        return rare
    if matters and len(labels) == 1 and question.labels is None and not polarity(labels[0]):
        raise Refusal(
            f"Every row left to learn from is of class {labels[0]!r}. Bring more of the others."
        )
    is_only_one = question.labels is not None and len(labels) == 1
    return positive_label(labels, _asked(problem, labels), matters=matters and not is_only_one)


def describe_guess(problem: Problem, learn: Rows, positive: Any) -> list[str]:
    """Say so, if the class was taken for positive only because it is rare."""
    is_claimed = any(metric.needs_positive for metric in problem.question.metrics)
    if positive is None or not is_claimed or positive != _rare_by_default(problem, learn):
        return []
    return [f"The positive class is {positive!r}, the rare one."]


def named_positive(labels: list[Any]) -> Any:
    """Return the one of two labels that says yes to the other's no, or None."""
    is_named = len(labels) == 2 and {*map(polarity, labels)} == {True, False}
    return positive_label(labels, None) if is_named else None


def _asked(problem: Problem, labels: list[Any]) -> Any:
    wanted = problem.question.pos_label
    return problem.aim.positive(labels, wanted) if problem.aim else wanted


def _rare_by_default(problem: Problem, learn: Rows) -> Any:
    labels = problem.labels_from(learn) or []
    if len(labels) != 2 or _asked(problem, labels) is not None:
        return None
    shares = rare_classes(problem.data.y[learn])
    rare = [label for label in labels if label in shares]
    return rare[0] if len(rare) == 1 and named_positive(labels) is None else None


def refuse_stray_targets(problem: Problem) -> None:
    """Refuse a mistyped class, whose rows would pass for negatives."""
    if problem.space.is_classification:
        question, counts = problem.question, count_labels(*factorise(problem.data.y))
        known = () if question.labels is None else list(question.labels)
        refuse_stray_truth(counts, question.metrics, known, Message.of(Either(DECLARE)))
