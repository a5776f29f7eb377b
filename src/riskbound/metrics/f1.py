"""The F1 score."""

from typing import Any

import numpy as np

from riskbound._base.inputs import Subset, restrict
from riskbound.bounds.budget import Budget
from riskbound.bounds.pooled import tally_by_weight
from riskbound.metrics.metric import Metric
from riskbound.metrics.outputs import Outputs
from riskbound.metrics.superseded import supersedes
from riskbound.sampling import Design, Evidence, Grouped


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
        if isinstance(design, Grouped) and self.uses_every_row(design):
            is_counted = truth | prediction
            means = design.means(truth != prediction, restrict(rows, is_counted))
            if means.size:
                tallied = tally_by_weight(means, design.chances(is_counted, rows), design.n_levels)
                tallied["base"] = "anytime" if design.anytime else design.bound
                return Evidence("f1-groups", tallied, means.size, side="lower", of=str(target))
        drawn = design.draw(rows, truth, prediction)
        truth, prediction = truth[drawn], prediction[drawn]
        inputs = {"n_errors": int(np.count_nonzero(truth != prediction))}
        inputs |= {"anytime": True} if design.anytime else {}
        n = int(np.count_nonzero(truth | prediction))
        note = None if n else f"No row's class or prediction is {target!r}."
        return Evidence("f1", inputs, n, side="lower", of=str(target), note=note)

    def uses_every_row(self, design: Design, target: Any = None) -> bool:
        # Under kl, the binomial bound on one row of each group is often the tighter.
        return (design.anytime or design.bound != "kl") and supersedes("f1-groups", "f1")

    def error_rate(self, value: float) -> float:
        return 1 - value / (2 - value)

    def from_error_rate(self, rate: float) -> float:
        return 2 * (1 - rate) / (2 - rate)

    def share_counted(self, prevalence: float, predicted: float) -> float:
        return max(prevalence, predicted)

    def counted(self, of: str | None, rows: str) -> str:
        return f"{rows} {'that are positive' if of is None else f'of class {of}'} or predicted so"
