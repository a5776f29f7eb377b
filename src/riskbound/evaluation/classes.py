"""Which classes a classifier's claims are about."""

from typing import Any

from riskbound._base.assumption import Assumption
from riskbound._base.inputs import as_column, in_order, refuse_rows
from riskbound._base.labels import positive_label
from riskbound._base.refusal import Message, Option, Refusal
from riskbound._base.words import list_some
from riskbound.certificate.assumptions import KNOWN_CLASSES
from riskbound.evaluation.question import Question
from riskbound.evaluation.strays import refuse_strays
from riskbound.metrics import Metric, Outputs, name_metrics
from riskbound.sampling import Design, Independent

MAX_CLASSES = 2000  # for metrics that bound each class
_BINARY_CODES = ([0, 1], [-1, 1], [1, 2])


class Classes:
    """Settles the ``labels`` and the ``positive`` class of some outputs.

    Classes that were not declared are found in the rows. That is harmless where a claim is
    conditional on the very column that they were found in. Elsewhere it adds an assumption, and
    under ``anytime`` it is refused.
    """

    def __init__(self, question: Question, outputs: Outputs, design: Design) -> None:
        self.outputs, self.design = outputs, design
        self.assumptions: list[Assumption] = []
        self.notes: list[str] = []
        columns = [outputs.true_classes[0]]
        columns += [] if outputs.prediction is None else [outputs.predicted_classes[0]]
        seen = in_order({label for values in columns for label in values})
        self.is_declared, self.is_zero_one = question.labels is not None, set(seen) <= {0, 1}
        if question.labels is not None:
            self.labels: list[Any] = as_column(question.labels, "labels").tolist()
            if len(known := set(self.labels)) < len(self.labels):
                raise Refusal(f"labels must list each class once: {list_some(self.labels)}.")
            if others := [label for label in seen if label not in known]:
                self.notes.append(
                    f"Some rows have a class that was not known beforehand ({list_some(others)}). "
                    "They are counted, but no claim is about that class."
                )
        elif self.is_zero_one and len(seen) == 1:
            self.labels = [type(seen[0])(0), type(seen[0])(1)]
        else:
            self.labels = seen
            if not self.is_zero_one:
                _check_found_labels(columns)
        given = question.pos_label
        self.pos_label = None if given is None else positive_label(self.labels, given)
        outputs.labels, outputs.positive = self.labels, self.pos_label
        declared = self.labels if self.is_declared else []
        named = [] if self.pos_label is None else [self.pos_label]
        self.notes += refuse_strays(outputs, question.metrics, [*declared, *named])

    def targets(self, metric: Metric) -> list[Any]:
        """Return what each of a metric's claims is about: a class, a list of them, or None."""
        if metric.needs != "predictions":
            self._check_scores(metric)
        if metric.classes is None:
            return [None]
        if metric.classes == "each" and (self.pos_label is not None or len(self.labels) <= 2):
            return [self._positive(metric)]
        labels = self.labels
        if len(labels) > MAX_CLASSES:
            raise Refusal(
                f"{metric} bounds each class, but there are {len(labels):,} and the limit is "
                f"{MAX_CLASSES:,}.",
                "Name the classes of interest with {labels}, or certify error.",
            )
        # Recall and precision need no assumption: a class that is absent from their column has a
        # trivial claim, and only makes the others' shares smaller.
        is_plain = isinstance(self.design, Independent) and not self.design.anytime
        is_conditional = is_plain and not metric.pools_classes
        if not self.is_declared and is_conditional and metric.classes == "all" and len(labels) > 2:
            self.notes.append(
                f"{metric.quantity().capitalize()} is over the classes that these rows have. A "
                "class too rare to appear is not covered: to cover it, declare the labels."
            )
            labels = self.outputs.true_classes[0]
        elif not self.is_declared and (not is_conditional or metric.classes == "all"):
            self._assume_complete("labels")
        if metric.classes == "all" and len(labels) == 1 and not self.is_declared:
            raise Refusal(
                f"{metric} is a mean over classes, but every row's class is {labels[0]!r}.",
                "Bring rows of the others, and list every class with {labels}.",
            )
        return labels if metric.classes == "each" else [labels]

    def _positive(self, metric: Metric) -> Any:
        """Return the positive class, and state it if it was not given."""
        if self.pos_label is not None:
            return self.pos_label
        if len(self.labels) > 2 or (len(self.labels) == 1 and not self.is_declared):
            raise Refusal(
                f"The positive class cannot be told from the labels ({list_some(self.labels)}).",
                "Name it with {pos_label}.",
            )
        has_both_scores = metric.needs != "predictions" and self.outputs.scores.ndim > 1
        matters = len(self.labels) == 2 and not has_both_scores
        self.outputs.positive = positive = positive_label(self.labels, None, matters=matters)
        if not self.is_declared:
            self._assume_complete("pos_label")
        self.notes.append(f"The positive class is {positive!r}.")
        return positive

    def _check_scores(self, metric: Metric) -> None:
        scores, labels = self.outputs.scores, self.labels
        if metric.needs == "probabilities":
            fix = (
                f"The {metric.quantity()} needs probabilities, not percentages or decision values."
            )
            refuse_rows((scores < 0) | (scores > 1), "y_score is outside [0, 1]", fix)
            if scores.ndim == 1 or len(labels) <= 2:
                self._positive(metric)
            else:
                fault = "The classes' probabilities add up to more than 1"
                refuse_rows(scores.sum(axis=1) > 1.02, fault, "Normalise them.")
        if scores.ndim == 1 and self.pos_label is None and len(labels) > 2:
            raise Refusal(
                f"There are {len(labels)} classes but one score per row.",
                "Give a column of scores for each class, or name the class that is scored with "
                "{pos_label}.",
            )
        is_named = self.pos_label is None or self.pos_label in labels
        if scores.ndim > 1 and (scores.shape[1:] != (len(labels),) or not is_named):
            raise Refusal(
                f"The scores have shape {scores.shape}, but there are {len(labels)} classes "
                f"({list_some(labels)}).",
                "Name the class of each column with {labels}.",
            )

    def _assume_complete(self, option: str) -> None:
        if self.design.anytime and not self.is_zero_one:
            raise Refusal(
                "Every look must make the same claims, so the classes cannot be taken from the "
                f"rows so far ({list_some(self.labels)}).",
                "Declare them with {option}.",
                option=Option(option),
            )
        self.assumptions.append(KNOWN_CLASSES(labels=list_some(self.labels, 20)))


def _check_found_labels(columns: list[list[Any]]) -> None:
    for name, values in zip(("y_true", "y_pred"), columns, strict=False):
        if fractions := [value for value in values if isinstance(value, float) and value % 1]:
            raise Refusal(
                Message.of(Option(name), f" has values such as {fractions[0]:g},"),
                "which do not look like classes. Give probabilities as {y_score}. For regression, "
                "choose one of {others}; the capped ones need {cap}. If they are classes, list "
                "them with {labels}.",
                others=name_metrics(lambda metric: metric.task == "regression"),
            )
    if len(columns) == 2:
        truths, predictions = columns
        both = f"The truth ({list_some(truths)}) and the predictions ({list_some(predictions)})"
        if set(truths).isdisjoint(predictions):
            raise Refusal(
                f"{both} have no label in common.",
                "Write the classes the same way in both. If every prediction really is wrong, list "
                "the classes with {labels}.",
            )
        if truths != predictions and truths in _BINARY_CODES and predictions in _BINARY_CODES:
            raise Refusal(
                f"{both} look like two classes coded in two ways.",
                "Code them alike; or, if there are three classes, list them with {labels}.",
            )
