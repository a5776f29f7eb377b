"""For a model that declines some rows: the share that it answers, and its error on those."""

from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

import numpy as np

from riskbound._base.inputs import Subset, Vector, restrict
from riskbound.bounds.budget import Budget
from riskbound.metrics.metric import HIGHER_IS_BETTER, Metric
from riskbound.metrics.outputs import Outputs
from riskbound.metrics.zero_one import ACCURACY, ERROR
from riskbound.sampling import Design, Evidence


@dataclass(frozen=True)
class Answered(Metric):
    """A share of the rows, where those whose score reaches ``threshold`` are answered.

    With ``by_prediction`` it counts mistakes among the answers, and else rows that are declined.
    """

    name: str
    words: str
    meaning: str
    _: KW_ONLY
    by_prediction: bool
    higher_is_better: bool
    threshold: float = -np.inf

    style = "percent"

    def losses(self, outputs: Outputs) -> tuple[Vector, Vector]:
        """Return whether each row counts against the model, and whether it is counted."""
        is_answered = outputs.scores >= self.threshold
        if self.by_prediction:
            return ERROR.losses(outputs), is_answered
        return ~is_answered, np.ones(is_answered.size, bool)

    def measure(self, outputs: Outputs, target: Any) -> float | None:
        losses, counted = self.losses(outputs)
        return self.from_error_rate(float(losses[counted].mean())) if counted.any() else None

    def evidence(
        self, outputs: Outputs, target: Any, design: Design, rows: Subset, budget: Budget
    ) -> Evidence:
        losses, counted = self.losses(outputs)
        mean = design.mean(losses, restrict(rows, counted))
        scale = HIGHER_IS_BETTER if self.higher_is_better else mean.scale
        return replace(mean, scale=scale, note=None if mean.n else "No row is answered.")

    def error_rate(self, value: float) -> float:
        return self.from_error_rate(value)

    def counted(self, of: str | None, rows: str) -> str | None:
        return f"{rows} answered" if self.by_prediction else None


ANSWERED = Answered(
    "answered",
    "share of rows answered",
    "The share answered is that of the rows on which the model does not decline.",
    by_prediction=False,
    higher_is_better=True,
)
ANSWERED_ERROR = Answered(
    "answered_error",
    "error among answered rows",
    "Error among answered rows is the share of the answers given that are wrong.",
    by_prediction=True,
    higher_is_better=False,
)
ANSWERED_ACCURACY = Answered(
    "answered_accuracy",
    "accuracy among answered rows",
    "Accuracy among answered rows is the share of the answers given that are right.",
    by_prediction=True,
    higher_is_better=True,
)
# What each name means for a model that may decline.
WHEN_ABSTAINING: dict[str, Answered] = {
    ERROR.name: ANSWERED_ERROR,
    ACCURACY.name: ANSWERED_ACCURACY,
    **{metric.name: metric for metric in (ANSWERED, ANSWERED_ERROR, ANSWERED_ACCURACY)},
}
