"""Error and accuracy."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from riskbound._base.inputs import Floats, Vector
from riskbound.metrics.metric import PredictionLoss
from riskbound.metrics.outputs import Outputs


@dataclass(frozen=True)
class ZeroOne(PredictionLoss):
    """The share of predictions that are wrong, or that are right."""

    name: str
    meaning: str
    higher_is_better: bool
    same_as: str = ""

    style = "percent"
    is_zero_one = True

    def losses(self, outputs: Outputs) -> Vector:
        truth, prediction = outputs.paired()
        return np.asarray(truth != prediction)

    def gap_noise(self, values: Floats, n_rows: int) -> Floats:
        # Two models tend to share half of their mistakes, and so to differ as often as each errs.
        return np.sqrt(np.maximum(1 - values if self.higher_is_better else values, 0) / n_rows)

    def error_rate(self, value: float) -> float:
        return self.from_error_rate(value)

    def best_constant(self, y: Vector) -> Any:
        classes, counts = np.unique(y, return_counts=True)
        return classes.tolist()[counts.argmax()]

    def distance(self, first: Vector, second: Vector) -> Floats:
        return np.asarray(first != second, dtype=float)


ERROR = ZeroOne("error", "Error is the share of predictions that are wrong.", False)
ACCURACY = ZeroOne(
    "accuracy", "Accuracy is the share of predictions that are right.", True, ERROR.name
)
