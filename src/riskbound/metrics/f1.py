"""The F1 score."""

from typing import Any

import numpy as np

from riskbound._base.inputs import Subset
from riskbound.bounds.budget import Budget
from riskbound.metrics.metric import Metric
from riskbound.metrics.outputs import Outputs
from riskbound.sampling import Design, Evidence


class F1(Metric):
    """The harmonic mean of a class's precision and recall."""

    name, words = "f1", "F1"
    meaning = "F1 combines precision and recall; 1 is perfect."
    classes = "each"
    style = "share"
    higher_is_better = pools_classes = excuses_strays = draws_rows = True

    def measure(self, outputs: Outputs, target: Any) -> float | None:
        truth, prediction = outputs.is_true(target), outputs.is_predicted(target)
        total = int(truth.sum() + prediction.sum())
        return 2 * int((truth & prediction).sum()) / total if total else None

    def evidence(
        self, outputs: Outputs, target: Any, design: Design, rows: Subset, budget: Budget
    ) -> Evidence:
        truth, prediction = outputs.is_true(target), outputs.is_predicted(target)
        drawn = design.draw(rows, truth, prediction)
        truth, prediction = truth[drawn], prediction[drawn]
        inputs = {"n_errors": int(np.count_nonzero(truth != prediction))}
        inputs |= {"anytime": True} if design.anytime else {}
        n = int(np.count_nonzero(truth | prediction))
        note = None if n else f"No row's class or prediction is {target!r}."
        return Evidence("f1", inputs, n, side="lower", of=str(target), note=note)

    def error_rate(self, value: float) -> float:
        return 1 - value / (2 - value)

    def from_error_rate(self, rate: float) -> float:
        return 2 * (1 - rate) / (2 - rate)

    def share_counted(self, prevalence: float, predicted: float) -> float:
        return max(prevalence, predicted)

    def counted(self, of: str | None, rows: str) -> str:
        return f"{rows} {'that are positive' if of is None else f'of class {of}'} or predicted so"
