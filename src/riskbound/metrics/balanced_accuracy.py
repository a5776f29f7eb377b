"""Balanced accuracy."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from riskbound._base.inputs import Rows, Subset
from riskbound._base.words import list_some
from riskbound.bounds.budget import Budget
from riskbound.metrics.metric import HIGHER_IS_BETTER, Metric, name_classes
from riskbound.metrics.outputs import Outputs
from riskbound.metrics.rates import RECALL
from riskbound.metrics.superseded import supersedes
from riskbound.sampling import Design, Evidence


class BalancedAccuracy(Metric):
    """The mean of the classes' recalls. Its ``target`` is the list of those classes."""

    name = "balanced_accuracy"
    meaning = "Balanced accuracy is the share predicted right in each class, averaged."
    classes = "all"
    style = "percent"
    higher_is_better = True

    def measure(self, outputs: Outputs, target: Any) -> float:
        return RECALL.estimate(replace(outputs, positive=None))

    def evidence(
        self, outputs: Outputs, target: Any, design: Design, rows: Subset, budget: Budget
    ) -> Evidence:
        if self.name not in outputs.losses:
            classes, truth = outputs.true_classes
            outputs.losses[self.name] = outputs.predicted_places(classes) != truth
        by_class = _rows_by_class(outputs, rows)
        recalls = [
            design.mean(outputs.losses[self.name], by_class.get(label, np.empty(0, np.intp)))
            for label in target
        ]
        # One group can have rows of several classes, whose recalls then depend on each other.
        are_apart = not design.is_grouped and all(r.theorem == "binomial" for r in recalls)
        theorem = "balanced-error"
        if are_apart and supersedes("balanced-error-joint", theorem):
            theorem = "balanced-error-joint"
        absent = [label for label, recall in zip(target, recalls, strict=True) if not recall.n]
        note = f"No row's class is {list_some(absent)}, so its recall counts as 0."
        return Evidence(
            theorem,
            {"classes": [recall.as_part() for recall in recalls]},
            design.count(rows) if len(absent) < len(target) else 0,
            scale=HIGHER_IS_BETTER,
            of=", ".join(map(str, target)),
            note=note if absent else None,
        )

    def quantity(self, of: str | None = None, inputs: Mapping[str, Any] | None = None) -> str:
        return super().quantity(of and name_classes(of))


def _rows_by_class(outputs: Outputs, rows: Subset) -> dict[Any, Rows]:
    classes, codes = outputs.true_classes
    order = np.argsort(codes[rows], kind="stable")
    ends = np.cumsum(np.bincount(codes[rows], minlength=len(classes)))[:-1]
    parts = np.split(order if isinstance(rows, slice) else rows[order], ends)
    return dict(zip(classes, parts, strict=True))
