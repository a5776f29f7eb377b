"""Balanced accuracy."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from riskbound._base.inputs import Subset
from riskbound._base.words import list_some
from riskbound.bounds.budget import Budget
from riskbound.metrics.metric import HIGHER_IS_BETTER, Metric
from riskbound.metrics.outputs import Outputs
from riskbound.metrics.rates import RECALL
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
        recalls = [RECALL.evidence(outputs, label, design, rows, budget) for label in target]
        absent = [label for label, recall in zip(target, recalls, strict=True) if not recall.n]
        note = f"No row's class is {list_some(absent)}, so its recall counts as 0."
        return Evidence(
            "balanced-error",
            {"classes": [{"n": r.n, "theorem": r.theorem, "inputs": r.inputs} for r in recalls]},
            design.count(rows) if len(absent) < len(target) else 0,
            scale=HIGHER_IS_BETTER,
            of=", ".join(map(str, target)),
            note=note if absent else None,
        )

    def quantity(self, of: str | None = None, inputs: Mapping[str, Any] | None = None) -> str:
        names = (of or "").split(", ")
        more = f" and {len(names) - 5:,} more" if len(names) > 6 else ""
        return super().quantity(of and f"classes {', '.join(names[:5] if more else names)}{more}")
