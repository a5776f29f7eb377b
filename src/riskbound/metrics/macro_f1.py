"""Macro F1."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from riskbound._base.inputs import Codes, Subset
from riskbound._base.refusal import Option, Refusal
from riskbound._base.words import list_some
from riskbound.bounds.budget import Budget
from riskbound.bounds.macro_f1 import F1_THEOREMS, deal_mistakes
from riskbound.metrics.f1 import F1
from riskbound.metrics.metric import Metric, name_classes
from riskbound.metrics.outputs import Outputs
from riskbound.sampling import Design, Evidence

# A deal takes one row of each group. For so few classes, their own bounds on all rows do better.
_MOST_APART = 3


class MacroF1(Metric):
    """The mean of the classes' F1 scores. Its ``target`` is the list of those classes."""

    name, words = "macro_f1", "macro F1"
    meaning = "Macro F1 is each class's F1, averaged so that a rare class counts like a common one."
    classes = "all"
    style = "share"
    higher_is_better = pools_classes = excuses_strays = draws_rows = True

    def measure(self, outputs: Outputs, target: Any) -> float | None:
        labels = outputs.labels
        pair = outputs.true_places(labels), outputs.predicted_places(labels)
        hits, mistakes = _count(*pair, len(labels))
        is_seen = hits + mistakes > 0
        scores = 2 * hits[is_seen] / (2 * hits + mistakes)[is_seen]
        return float(scores.mean()) if scores.size else None

    def evidence(
        self, outputs: Outputs, target: Any, design: Design, rows: Subset, budget: Budget
    ) -> Evidence:
        inputs: dict[str, Any] = {}
        if self.uses_every_row(design, target):
            each = [F1().evidence(outputs, label, design, rows, budget) for label in target]
            n = design.count(rows)
        else:
            if self.name not in outputs.losses:
                places = outputs.true_places(target), outputs.predicted_places(target)
                outputs.losses[self.name] = np.array(places)
            truth, prediction = outputs.losses[self.name]
            drawn = design.draw(rows, truth, prediction)
            pair = truth[drawn], prediction[drawn]
            counts = zip(*(c.tolist() for c in _count(*pair, len(target))), strict=True)
            watched = {"anytime": True} if design.anytime else {}
            each = [Evidence("f1", {"n_errors": k, **watched}, hits + k) for hits, k in counts]
            if not design.anytime:  # a deal would change between looks
                inputs["counts"] = deal_mistakes(*pair, len(target), design.seed).tolist()
            n = len(pair[0])
        if any(found.theorem not in F1_THEOREMS for found in each):
            raise Refusal(
                f"{self} has no bound for rows that were sampled this way.",
                "Leave it out, or leave out {option}.",
                option=Option(design.option),
            )
        inputs["classes"] = [found.as_part() for found in each]
        absent = [label for label, found in zip(target, each, strict=True) if not found.n]
        note = f"No row's class or prediction is {list_some(absent)}, so its F1 counts as 0."
        return Evidence(
            "macro-f1",
            inputs,
            n if len(absent) < len(target) else 0,
            side="lower",
            of=", ".join(map(str, target)),
            note=note if absent else None,
        )

    def uses_every_row(self, design: Design, target: Any = None) -> bool:
        is_apart = design.anytime or len(target) <= _MOST_APART
        return design.is_grouped and is_apart and F1().uses_every_row(design)

    def quantity(self, of: str | None = None, inputs: Mapping[str, Any] | None = None) -> str:
        return super().quantity(of and name_classes(of))


def _count(truth: Codes, prediction: Codes, n_classes: int) -> tuple[Codes, Codes]:
    """Return each class's true positives, and its false positives and negatives together."""
    hits, true, said = (
        np.bincount(codes, minlength=n_classes + 1)[:n_classes]
        for codes in (truth[truth == prediction], truth, prediction)
    )
    return hits, true + said - 2 * hits
