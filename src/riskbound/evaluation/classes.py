"""A classifier's outputs, and which classes its claims are about."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from riskbound._base.inputs import (
    Codes,
    Column,
    Floats,
    as_column,
    factorise,
    in_order,
    refuse_rows,
)
from riskbound._base.refusal import Refusal
from riskbound._base.words import list_some
from riskbound.evaluation.losses import mean_loss
from riskbound.evaluation.metrics import positive_label

MAX_CLASSES = 2000  # for metrics that bound each class
_BINARY_CODES = ([0, 1], [-1, 1], [1, 2])


class Classes:
    """Truth, predictions and scores, with labels matched between them.

    Classes that were not declared are found in the rows. That is harmless where a claim is
    conditional on the very column that they were found in. Elsewhere it adds an assumption, and
    under ``anytime`` it is refused.
    """

    def __init__(
        self,
        y_true: Column,
        y_pred: Column | None,
        y_score: Floats | None,
        *,
        labels: Sequence[Any] | None,
        pos_label: Any,
        has_groups: bool,
        anytime: bool,
    ) -> None:
        self.score, self.has_groups, self.anytime = y_score, has_groups, anytime
        self.assumptions: list[str] = []
        self.notes: list[str] = []
        self.columns = [factorise(column) for column in (y_true, y_pred) if column is not None]
        seen = in_order({label for values, _ in self.columns for label in values})
        self.is_declared, self.is_zero_one = labels is not None, set(seen) <= {0, 1}
        if labels is not None:
            self.labels: list[Any] = as_column(labels, "labels").tolist()
            if len(set(self.labels)) < len(self.labels):
                raise Refusal(f"labels must list each class once: {list_some(self.labels)}.")
            self._check_declared(seen)
        elif self.is_zero_one and len(seen) == 1:
            self.labels = [type(seen[0])(0), type(seen[0])(1)]
        else:
            self.labels = seen
            if not self.is_zero_one:
                _check_found_labels([values for values, _ in self.columns])
        self.pos_label = None if pos_label is None else positive_label(self.labels, pos_label)

    def is_wrong(self) -> Column:
        """Return whether each row's prediction differs from its truth."""
        (true_labels, truth), (predicted_labels, prediction) = self.columns
        position = {label: at for at, label in enumerate(true_labels)}
        as_truth: Codes = np.array([position.get(label, -1) for label in predicted_labels])
        return np.asarray(truth != as_truth[prediction])

    def is_class(self, column: int, label: Any) -> Column:
        """Return whether each row's truth (``column`` 0) or prediction (1) is ``label``."""
        values, codes = self.columns[column]
        return np.asarray(codes == (values.index(label) if label in values else -1))

    def targets(self, metric: str) -> list[Any]:
        """Return the classes that ``metric`` is bounded for."""
        if metric != "balanced_accuracy" and (self.pos_label is not None or len(self.labels) <= 2):
            return [self.positive()]
        if len(self.labels) > MAX_CLASSES:
            raise Refusal(
                f"{metric} bounds each class, but there are {len(self.labels):,} and the limit is "
                f"{MAX_CLASSES:,}. Name the classes of interest in labels, or certify error."
            )
        if self.is_declared:
            return self.labels
        # These pool the other classes, so they cannot be conditional on which of those appear.
        if self.anytime or self.has_groups or metric in ("f1", "roc_auc", "specificity", "npv"):
            self._assume_complete("labels")
        elif metric == "balanced_accuracy" and len(self.labels) > 2:
            self.notes.append(
                "Balanced accuracy is over the classes that these rows have. A class too rare "
                "to appear is not covered: to cover it, declare the labels."
            )
            return self.columns[0][0]
        elif metric == "balanced_accuracy":
            self._assume_complete("labels")
        # Recall and precision may list more: a class that is absent from their column has a
        # trivial claim, and only makes the others' shares smaller.
        return self.labels

    def positive(self) -> Any:
        """Return the positive class, and state it if it was not given."""
        if self.pos_label is not None:
            return self.pos_label
        if len(self.labels) > 2 or (len(self.labels) == 1 and not self.is_declared):
            raise Refusal(
                f"The positive class cannot be told from the labels ({list_some(self.labels)}). "
                "Name it with pos_label."
            )
        positive = positive_label(self.labels, None)
        if not self.is_declared:
            self._assume_complete("pos_label")
        self.notes.append(f"The positive class is {positive!r}.")
        return positive

    def score_of(self, label: Any) -> Floats:
        """Return the score for one class."""
        assert self.score is not None
        if self.score.ndim == 1:
            if self.pos_label is None and len(self.labels) > 2:
                raise Refusal(
                    f"There are {len(self.labels)} classes but one score per row. Give a column "
                    "of scores for each class, or name the class that is scored with pos_label."
                )
            return self.score
        if self.score.shape[1:] != (len(self.labels),) or label not in self.labels:
            raise Refusal(
                f"y_score has shape {self.score.shape}, but there are {len(self.labels)} classes "
                f"({list_some(self.labels)}). Name the class of each column with labels."
            )
        return self.score[:, self.labels.index(label)]

    def brier_losses(self) -> tuple[Floats, float]:
        """Return each row's Brier score as a share of its greatest value, and that value."""
        assert self.score is not None
        refuse_rows(
            (self.score < 0) | (self.score > 1),
            "y_score is outside [0, 1]",
            "The Brier score needs probabilities, not percentages or decision values.",
        )
        if self.score.ndim == 1 or len(self.labels) <= 2:
            positive = self.positive()
            return (self.score_of(positive) - self.is_class(0, positive)) ** 2, 1.0
        self.score_of(self.labels[0])  # checks the shape
        refuse_rows(
            self.score.sum(axis=1) > 1.02,
            "The classes' probabilities add up to more than 1",
            "Normalise them.",
        )
        values, codes = self.columns[0]
        loss = mean_loss(
            "brier", labels=[values.index(c) if c in values else -1 for c in self.labels]
        )
        assert loss is not None
        return loss(codes, self.score), 2.0

    def _assume_complete(self, argument: str) -> None:
        if self.anytime and not self.is_zero_one:
            raise Refusal(
                "Every look must make the same claims, so the classes cannot be taken from the "
                f"rows so far ({list_some(self.labels)}). Declare them with {argument}."
            )
        self.assumptions.append(f"the task has no class but {list_some(self.labels, 20)}")

    def _check_declared(self, seen: list[Any]) -> None:
        if others := [label for label in seen if label not in set(self.labels)]:
            _refuse_lookalikes(self.labels, seen, "labels", "the rows")
            self.notes.append(
                f"Some rows have a class that was not known beforehand ({list_some(others)}). "
                "They are counted, but no claim is about that class."
            )


def _check_found_labels(columns: list[list[Any]]) -> None:
    for name, values in zip(("y_true", "y_pred"), columns, strict=False):
        if fractions := [value for value in values if isinstance(value, float) and value % 1]:
            raise Refusal(
                f"{name} has values such as {fractions[0]:g}, which do not look like classes. "
                "Give probabilities as y_score. For regression, choose capped_mae or capped_mse "
                "with a cap, or error_quantile. If they are classes, list them in labels."
            )
    if len(columns) == 2:
        truths, predictions = columns
        if set(truths).isdisjoint(predictions):
            raise Refusal(
                f"The truth ({list_some(truths)}) and the predictions ({list_some(predictions)}) "
                "have no label in common. Write the classes the same way in both. If every "
                "prediction really is wrong, list the classes in labels."
            )
        if truths != predictions and truths in _BINARY_CODES and predictions in _BINARY_CODES:
            raise Refusal(
                f"The truth ({list_some(truths)}) and the predictions ({list_some(predictions)}) "
                "look like two classes coded in two ways. Code them alike; or, if there are three "
                "classes, list them in labels."
            )
        _refuse_lookalikes(truths, predictions, "y_true", "y_pred")
        _refuse_lookalikes(predictions, truths, "y_pred", "y_true")


def _spelling(label: Any) -> str:
    return " ".join(str(label).casefold().split()).removesuffix(".0")


def _refuse_lookalikes(first: list[Any], second: list[Any], here: str, there: str) -> None:
    """Refuse a label that each side spells its own way, such as "Yes" and " yes"."""
    spellings = {_spelling(label): label for label in first}
    for label in in_order(set(second) - set(first)):
        if (twin := spellings.get(_spelling(label))) is not None:
            raise Refusal(
                f"{twin!r} in {here} and {label!r} in {there} look like one class written in two "
                "ways. Write it the same way in both; or, if they differ, list both in labels."
            )
