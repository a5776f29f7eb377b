"""What selects when the winner will be given a threshold: how well its scores would then do."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from riskbound._base.inputs import Floats, Subset
from riskbound._base.refusal import Refusal
from riskbound.bounds.budget import Budget
from riskbound.decisions.costs import as_logits, calibrate, cheapest, cheapest_threshold
from riskbound.decisions.goal import Goal
from riskbound.evaluation.cut import Ranked, traded_for
from riskbound.metrics import Metric, Outputs
from riskbound.metrics.cost import MeanCost
from riskbound.sampling import Design, Evidence


class Merit(Metric):
    """A figure for selection alone, from a column of scores for each label."""

    needs = "scores"

    @abstractmethod
    def achieved(self, outputs: Outputs) -> float:
        """Score the predictions of a model that has its threshold, higher being better."""

    def evidence(
        self, outputs: Outputs, target: Any, design: Design, rows: Subset, budget: Budget
    ) -> Evidence:
        raise Refusal(f"The {self.words} only selects, and cannot be certified.")


@dataclass(frozen=True)
class GoalMerit(Merit):
    """What is to be expected of a threshold that is certified on ``n_test`` units."""

    goal: Goal
    n_test: int | None
    delta: float

    higher_is_better = True

    def __post_init__(self) -> None:
        traded = traded_for(self.goal.targets[0].metric)
        words = "room over the targets" if self._pulls_apart else f"expected {traded.quantity()}"
        vars(self).update(name=traded.name, words=words)

    @property
    def _pulls_apart(self) -> bool:
        return len({target.wants_high for target in self.goal.targets}) > 1

    def measure(self, outputs: Outputs, target: Any) -> float:
        return self.goal.score(with_likeliest(outputs), self.n_test, self.delta)

    def achieved(self, outputs: Outputs) -> float:
        if self.goal.abstain:
            return float(np.mean([each is not None for each in outputs.prediction]))
        targets = self.goal.targets
        if self._pulls_apart:
            return min(each.metric.score(outputs) - each.requirement.target for each in targets)
        return traded_for(targets[0].metric).score(outputs)


@dataclass(frozen=True)
class CostMerit(Merit):
    """The mean cost of the cheapest decisions that the scores allow."""

    cost: MeanCost

    name, words = MeanCost.name, MeanCost.words

    def measure(self, outputs: Outputs, target: Any) -> float:
        costs, scores = self.cost.matrix(outputs.labels, outputs.positive), outputs.scores
        are_probabilities = bool(scores.min() >= 0 and scores.max() <= 1 + 1e-6)
        if len(outputs.labels) == 2:
            at = list(outputs.labels).index(outputs.positive)
            is_flagged = scores[:, at] >= self.threshold(outputs, are_probabilities)
            chosen = np.where(is_flagged, at, 1 - at)
        else:
            logits = as_logits(scores, are_probabilities)
            chosen = cheapest(logits, *calibrate(logits, outputs.mark_classes()), costs)
        return -self.achieved(replace(outputs, prediction=np.array(outputs.labels)[chosen]))

    def achieved(self, outputs: Outputs) -> float:
        return self.cost.score(outputs)

    def threshold(self, outputs: Outputs, are_probabilities: bool) -> float:
        """Return the cheapest threshold on the positive class's score, of two classes."""
        costs, ranked = (
            self.cost.matrix(outputs.labels, outputs.positive),
            Ranked.of(outputs, abstain=False),
        )
        costs = costs if outputs.labels[1] == outputs.positive else costs[::-1, ::-1]
        return cheapest_threshold(ranked.scores, ranked.is_wanted, costs, are_probabilities)


def with_likeliest(outputs: Outputs) -> Outputs:
    """Predict the label with the highest score."""
    scores: Floats = outputs.scores
    labels = np.array(outputs.labels, outputs.truth.dtype)
    return replace(outputs, prediction=labels[scores.argmax(axis=1)])
