"""Recall, specificity, the two predictive values and the selection rate."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

from riskbound._base.inputs import Subset, Vector, restrict
from riskbound._base.labels import find_label
from riskbound.bounds.budget import Budget
from riskbound.metrics.metric import HIGHER_IS_BETTER, Metric, Stream
from riskbound.metrics.outputs import Outputs
from riskbound.sampling import Design, Evidence


@dataclass(frozen=True)
class Rate(Metric):
    """Among some rows, the share on which truth and prediction agree about a class.

    The rows are those whose prediction (or else truth) is (or else is not) that class.
    """

    name: str
    meaning: str
    _: KW_ONLY
    by_prediction: bool
    is_member: bool
    words: str = ""
    same_as: str = ""

    classes = "each"
    style = "percent"
    higher_is_better = can_be_watched = True

    def __post_init__(self) -> None:
        object.__setattr__(self, "pools_classes", not self.is_member)
        object.__setattr__(self, "excuses_strays", self.by_prediction or not self.is_member)

    def losses(self, outputs: Outputs, target: Any) -> tuple[Vector, Vector]:
        """Return whether each row is a mistake about ``target``, and whether it is counted."""
        truth, prediction = outputs.is_true(target), outputs.is_predicted(target)
        return truth != prediction, (prediction if self.by_prediction else truth) == self.is_member

    def measure(self, outputs: Outputs, target: Any) -> float | None:
        is_wrong, counted = self.losses(outputs, target)
        return float((~is_wrong[counted]).mean()) if counted.any() else None

    def evidence(
        self, outputs: Outputs, target: Any, design: Design, rows: Subset, budget: Budget
    ) -> Evidence:
        is_wrong, counted = self.losses(outputs, target)
        mean = design.mean(is_wrong, restrict(rows, counted))
        subject = "No prediction is" if self.by_prediction else "No row's class is"
        note = None if mean.n else f"{subject} {'' if self.is_member else 'other than '}{target!r}."
        return replace(mean, scale=HIGHER_IS_BETTER, of=str(target), note=note)

    def stream(
        self, outputs: Outputs, of: str | None, bound: float, inputs: Mapping[str, Any]
    ) -> Stream | None:
        # If the class is spelt some other way, every row would pass for a true negative.
        if (target := find_label(of, outputs.labels)) is None:
            return None
        is_wrong, counted = self.losses(outputs, target)
        return Stream(is_wrong, bound, HIGHER_IS_BETTER, self.quantity(of), self.style, counted)

    def error_rate(self, value: float) -> float:
        return 1 - value

    def share_counted(self, prevalence: float, predicted: float) -> float:
        members = predicted if self.by_prediction else prevalence
        return members if self.is_member else 1 - members

    def counted(self, of: str | None, rows: str) -> str:
        if of is None:
            return "predicted " * self.by_prediction + (
                "positives" if self.is_member else "negatives"
            )
        verb = "predicted as" if self.by_prediction else "of class"
        return f"{rows} {'' if self.is_member else 'not '}{verb} {of}"


class SelectionRate(Metric):
    """The share of rows predicted as a class. Neither direction is better, so both are bounded."""

    name = "selection_rate"
    meaning = "The selection rate is the share of rows predicted as a class, rightly or not."
    classes = "each"
    style = "percent"
    why_unwatched = "it is bounded on both sides, and the alarm watches one"
    selects = False
    pools_classes = excuses_strays = is_zero_one = True

    def measure(self, outputs: Outputs, target: Any) -> float:
        return float(outputs.is_predicted(target).mean())

    def evidence(
        self, outputs: Outputs, target: Any, design: Design, rows: Subset, budget: Budget
    ) -> Evidence:
        mean = design.mean(outputs.is_predicted(target), rows)
        return replace(mean, side="both", of=str(target))


SELECTION_RATE = SelectionRate()
RECALL = Rate(
    "recall",
    "Recall is the share of a class's true cases that the model finds.",
    by_prediction=False,
    is_member=True,
)
SENSITIVITY = replace(
    RECALL,
    name="sensitivity",
    meaning="Sensitivity is the share of true positive cases that the model finds.",
    same_as=RECALL.name,
)
SPECIFICITY = Rate(
    "specificity",
    "Specificity is the share of true negative cases that the model clears.",
    by_prediction=False,
    is_member=False,
)
PRECISION = Rate(
    "precision",
    "Precision is the share of predictions of a class that are right.",
    by_prediction=True,
    is_member=True,
)
PPV = replace(
    PRECISION,
    name="ppv",
    meaning="Positive predictive value is the share of positive predictions that are right.",
    words="positive predictive value",
    same_as=PRECISION.name,
)
NPV = Rate(
    "npv",
    "Negative predictive value is the share of negative predictions that are right.",
    by_prediction=True,
    is_member=False,
    words="negative predictive value",
)
