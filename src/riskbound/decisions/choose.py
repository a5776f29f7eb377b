"""Choose a certified threshold for a model from elsewhere."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from riskbound._base.inputs import refuse_reordered
from riskbound._base.labels import find_label
from riskbound._base.refusal import NotCertified, Option, Refusal
from riskbound.certificate import Certificate
from riskbound.certificate.assumptions import OTHER_ROWS
from riskbound.certificate.trail import recorded
from riskbound.decisions.goal import Goal, parse_all
from riskbound.decisions.threshold import certify_threshold, settle
from riskbound.evaluation.certify import read_scored
from riskbound.evaluation.fixed_threshold import threshold_metrics
from riskbound.evaluation.question import Question
from riskbound.metrics import Metric, Outputs
from riskbound.sampling import Design, Independent, make_design


@dataclass(frozen=True, repr=False)
class ChosenThreshold:
    """A threshold, and the certificate about the model that uses it.

    Attributes
    ----------
    threshold : float
        A row is flagged, or answered, when its score is at least this. Do not round it.
    certificate : Certificate
    """

    threshold: float
    certificate: Certificate

    def __str__(self) -> str:
        return str(self.certificate)

    def __repr__(self) -> str:
        return f"ChosenThreshold(threshold={self.threshold!r}, certificate={self.certificate!r})"

    def _repr_html_(self) -> str:
        return self.certificate._repr_html_()


@recorded("y_true", "y_score", "y_pred", "learning", "groups", "by")
def choose_threshold(
    y_true: ArrayLike,
    y_score: ArrayLike,
    require: str | Sequence[str],
    *,
    pos_label: Any = None,
    abstain: bool = False,
    y_pred: ArrayLike | None = None,
    learning: Sequence[ArrayLike] | None = None,
    metrics: str | Metric | Sequence[str | Metric] | None = None,
    labels: Sequence[Any] | None = None,
    groups: ArrayLike | None = None,
    per: Literal["group", "row"] | None = None,
    max_group_size: int | None = None,
    by: Any = None,
    levels: Mapping[str, Sequence[Any]] | None = None,
    confidence_level: float = 0.95,
    random_state: int = 0,
) -> ChosenThreshold:
    """Choose a threshold that is certified to meet a target, from scores on held-out rows.

    Parameters
    ----------
    y_true : array of shape (n_rows,)
    y_score : array of shape (n_rows,) or (n_rows, n_classes)
        The positive class's score, or a column for each label.
    require : str or list of str
        Targets for recall (or sensitivity), specificity, precision or npv, as in
        ``"recall>=90%"``. ``"recall[*]>=90%"`` is for every subgroup of ``by`` too. Any other
        requirement is checked at the threshold that those give.
    pos_label : label, optional
        The class to flag. With more than two classes, it is set against the rest.
    abstain : bool
        Choose the least confidence at which to answer, for a target such as ``"error<=2%"``.
    y_pred : array of shape (n_rows,), optional
        With ``abstain``, the predictions, whose confidence is ``y_score``. By default the
        likeliest class.
    learning : (y_true, y_score) or (y_true, y_score, y_pred), optional
        The same on other rows, such as out-of-fold outputs on the training rows. They give a better
        threshold for precision, npv and abstention.
    metrics : str or list of str, optional
        What else to claim, beyond the targets and what they cost.
    labels, groups, per, max_group_size, by, levels, confidence_level
        As for :func:`certify`.
    random_state : int
        With ``groups``, seeds the draw of one row of each.

    Raises
    ------
    NotCertified
        If no threshold can be certified. Its message says what would help.

    Examples
    --------
    >>> chosen = choose_threshold([0] * 100 + [1] * 100, range(200), "recall>=90%")
    >>> chosen.threshold, str(chosen.certificate["recall"])
    (104.0, 'recall (class 1): at least 90.9% (measured 96.0%, n = 100)')
    """
    if (goal := Goal.of(require, abstain=abstain)) is None:
        raise Refusal(
            "A threshold needs a target for recall, specificity, precision or npv.",
            "Give one, such as {example}. For a limit on the error, add {abstain}.",
            example=Option("require", "recall>=90%"),
        )
    requirements, asked = parse_all(require), threshold_metrics(metrics, abstain=abstain)
    asked += threshold_metrics([*{each.metric: 0 for each in requirements}], abstain=abstain)
    question = Question(
        metrics=asked,
        pos_label=pos_label,
        labels=labels,
        by=by,
        levels=levels,
        confidence_level=confidence_level,
    )
    refuse_reordered(y_true=y_true, y_pred=y_pred, y_score=y_score, groups=groups, by=by)
    outputs = read_scored(question, y_true, y_pred, y_score, abstain=abstain)
    design = make_design(
        len(outputs.truth), groups=groups, per=per, max_group_size=max_group_size, seed=random_state
    )
    walk = [] if learning is None else _plan_walk(goal, question, outputs, design, learning)
    found = certify_threshold(goal, question, outputs, design, walk)
    if walk:
        found = replace(found, assumptions=[*found.assumptions, OTHER_ROWS(argument="learning")])
    data = [outputs.truth, outputs.prediction, outputs.scores]
    certificate = found.certificate(question, design, data, method="certified threshold")
    verdicts = [verdict for each in requirements for verdict in each.judge(certificate)]
    if failed := [verdict.text.removeprefix("FAIL ") for verdict in verdicts if not verdict.passed]:
        opening = "The threshold that meets the target fails another requirement,"
        raise NotCertified(f"{opening} {' '.join(failed[:3])}")
    return ChosenThreshold(found.threshold, certificate)


def _plan_walk(
    goal: Goal, question: Question, outputs: Outputs, design: Design, learning: Any
) -> list[float]:
    n_parts = 2 if outputs.prediction is None else 3
    if not isinstance(learning, list | tuple) or len(learning) != n_parts:
        form = ", ".join(["y_true", "y_score", "y_pred"][:n_parts])
        raise Refusal(Option("learning"), "must be ({form}), from other rows.", form=form)
    tested = settle(goal, question, outputs, design)[0]
    known = replace(question, labels=tested.labels, pos_label=tested.positive)
    y_true, y_score, y_pred = (*learning, None)[:3]
    other = read_scored(known, y_true, y_pred, y_score, abstain=goal.abstain)
    if not any(find_label(label, tested.labels) is not None for label in other.true_classes[0]):
        raise Refusal(Option("learning"), "does not name the classes as {y_true} does.")
    other = settle(goal, known, other, Independent(n_rows=len(other.truth)))[0]
    _refuse_shared(goal.ranked(tested).scores, goal.ranked(other).scores)
    return goal.plan_walk(other)


def _refuse_shared(tested: Any, other: Any) -> None:
    """Refuse learning rows that plainly include the certifying ones."""
    ours, theirs = np.unique(tested), np.unique(other)
    # Scores that seldom tie within a sample seldom tie across two.
    seldom_tie = ours.size > max(20, 0.9 * tested.size) and theirs.size > 0.9 * other.size
    is_same = np.array_equal(np.sort(tested), np.sort(other))
    if is_same or (seldom_tie and np.isin(ours, theirs).mean() > 0.5):
        raise Refusal(
            Option("learning"),
            "has the scores of the rows that certify. Give other rows, or leave it out.",
        )
