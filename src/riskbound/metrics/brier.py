"""The Brier score."""

import numpy as np

from riskbound._base.inputs import Vector
from riskbound.metrics.metric import MeanMetric
from riskbound.metrics.outputs import Outputs
from riskbound.metrics.ranges import to_unit_range


class Brier(MeanMetric):
    """The squared error of probabilities: from 0 to 1 for two classes, and to 2 for more."""

    name, words = "brier", "Brier score"
    meaning = "The Brier score is the squared error of predicted probabilities; 0 is perfect."
    needs = "probabilities"

    def losses(self, outputs: Outputs) -> Vector:
        if (positive := outputs.positive) is not None and _is_binary(outputs):
            return (outputs.score_of(positive) - outputs.is_true(positive)) ** 2
        truth = outputs.mark_classes()
        unnamed = ~truth.any(axis=1)  # a class without a column was given probability 0
        squares = ((np.asarray(outputs.scores, dtype=float) - truth) ** 2).sum(axis=1) + unnamed
        squares[(squares > 2) & (squares < 2.001)] = 2  # rounded probabilities may sum to over 1
        return to_unit_range(squares, (0.0, 2.0), "losses")

    def scale(self, outputs: Outputs) -> tuple[float, float]:
        return 0.0, 1.0 if _is_binary(outputs) else 2.0


def _is_binary(outputs: Outputs) -> bool:
    is_pair = len(outputs.labels) == 2 or (
        len(outputs.labels) == 1 and outputs.positive is not None
    )
    return is_pair or np.ndim(outputs.scores) == 1
