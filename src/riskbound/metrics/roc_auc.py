"""The area under the ROC curve."""

from typing import Any

from riskbound._base.inputs import Floats, Subset, Vector
from riskbound._base.words import counted
from riskbound.bounds.auc_blocks import deal_for_bound
from riskbound.bounds.budget import Budget
from riskbound.bounds.classification import empirical_auc
from riskbound.metrics.metric import Metric
from riskbound.metrics.outputs import Outputs
from riskbound.metrics.superseded import supersedes
from riskbound.sampling import Design, Evidence


class RocAuc(Metric):
    """The AUC of one class against the rest. Ties count half."""

    name, words = "roc_auc", "ROC AUC"
    meaning = "ROC AUC is how often a positive case scores above a negative one; 0.5 is chance."
    needs = "scores"
    classes = "each"
    style = "share"
    higher_is_better = pools_classes = draws_rows = True
    is_anytime = False
    if_undefined = 0.5

    def measure(self, outputs: Outputs, target: Any) -> float | None:
        return _auc(outputs.is_true(target), outputs.score_of(target))

    def evidence(
        self, outputs: Outputs, target: Any, design: Design, rows: Subset, budget: Budget
    ) -> Evidence:
        truth, scores = outputs.is_true(target), outputs.score_of(target)
        drawn = design.draw(rows, truth, scores)
        truth, scores = truth[drawn], scores[drawn]
        auc, n_positives, n_negatives = _auc(truth, scores), int(truth.sum()), int((~truth).sum())
        n, note = min(n_positives, n_negatives), None
        weak = (
            f"Uninformative: it rests on the rarer class, which has only {counted(n, design.unit)}."
        )
        if auc is None:
            note = weak = f"It needs rows of class {target!r} and rows of another."
        elif auc < 0.5:
            note = f"That is worse than chance: do higher scores really mean {target!r}?"
        inputs: dict[str, Any] = {
            "auc": auc,
            "n_positives": n_positives,
            "n_negatives": n_negatives,
        }
        theorem = "auc"
        may_deal = n and design.bound != "kl" and supersedes("auc-blocks", theorem)
        if may_deal and (dealt := deal_for_bound(truth, scores, seed=design.seed)):
            theorem, inputs = "auc-blocks", inputs | dealt
        return Evidence(theorem, inputs, n, side="lower", of=str(target), note=note, if_weak=weak)

    def counted(self, of: str | None, rows: str) -> str:
        return f"{rows} of the rarer class"


def _auc(truth: Vector, scores: Floats) -> float | None:
    return empirical_auc(scores[truth], scores[~truth]) if 0 < truth.sum() < truth.size else None
