"""The decisions that cost least on the learning rows, with their mean cost certified."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from riskbound._base.formatting import format_number
from riskbound._base.refusal import Option, Refusal
from riskbound.certificate import Caution
from riskbound.decisions.costs import as_logits, calibrate
from riskbound.evaluation.cut import Cut, CutFindings
from riskbound.evaluation.joint import Findings, claim_all
from riskbound.methods.aims.scored import check_scored
from riskbound.metrics import Metric, Outputs
from riskbound.metrics.cost import MeanCost
from riskbound.models.decider import Decider
from riskbound.models.thresholded import LeastCost, Thresholded
from riskbound.selection.aim import Aim, HeldOut
from riskbound.selection.merit import CostMerit
from riskbound.selection.problem import Problem
from riskbound.selection.trials import Choice, Trials


@dataclass(frozen=True)
class Cost(Aim):
    """No certifying row moves a decision, so any metric and any design may go with it."""

    cost: MeanCost

    option = Option("cost")

    def metrics(self, asked: Sequence[Metric], default: Metric) -> Sequence[Metric]:
        if any(metric.name == self.cost.name for metric in asked):
            raise Refusal("", "{cost} has a claim of that name. Give your Loss another one.")
        return [self.cost, *asked]

    def merit(self, n_test: int | None, delta: float) -> CostMerit:
        return CostMerit(self.cost)

    def check(self, problem: Problem, held_out: HeldOut) -> None:
        check_scored(problem, self.option)
        self.cost.matrix(held_out.question.labels or (), held_out.question.pos_label)

    def learn(self, choice: Choice, trials: Trials) -> Decider:
        model, scorer = choice.model, trials.metric_scorer
        if absent := [label for label in scorer.labels if label not in model.classes_.tolist()]:
            raise Refusal(f"No learning row's class is {absent[0]!r}. Bring more rows of it.")
        _, truth, scores = trials.out_of_fold(choice)
        learning = Outputs(truth, None, scores.astype(float), scorer.labels, scorer.positive)
        are_probabilities = hasattr(model, "predict_proba")
        if len(model.classes_) == 2:
            threshold = CostMerit(self.cost).threshold(learning, are_probabilities)
            return Thresholded(model, scorer.positive).at(threshold)
        if others := [label for label in model.classes_.tolist() if label not in scorer.labels]:
            raise Refusal(f"Class {others[0]!r} has no costs.", "Add it to {labels}.")
        order = [*map(scorer.labels.index, model.classes_.tolist())]
        logits = as_logits(learning.scores, are_probabilities)
        slope, offsets = calibrate(logits, learning.mark_classes())
        costs = self.cost.matrix(scorer.labels, scorer.positive)
        return LeastCost(model, costs[np.ix_(order, order)], slope, offsets[order])

    def certify(self, decider: Any, held_out: HeldOut) -> tuple[Decider, Findings]:
        outputs = held_out.outputs(decider)
        found = claim_all(held_out.question, outputs, held_out.design)
        label, cost = self._best_constant(outputs, held_out)
        notes = [
            self.cost.describe(outputs.labels, outputs.positive),
            f"Always predicting {label!r} has a measured mean cost of {format_number(cost)}.",
        ]
        lead = "The guarantee is no better than always giving one answer."
        cautions = [Caution(lead, "More rows or better columns would help.")]
        cautions *= not found.claims[0].is_vacuous and found.claims[0].upper >= cost
        found = replace(found, notes=[*notes, *found.notes], cautions=[*found.cautions, *cautions])
        if not isinstance(decider, Thresholded):
            return decider, found
        scores, labels = decider.scores(held_out.inputs()), decider.classes_.tolist()
        scored = Outputs(outputs.truth, None, scores, labels, decider.positive)
        cut = Cut(decider.cut, str(decider.positive), is_chosen=False)
        return decider, CutFindings.at(cut, found, scored)

    def _best_constant(self, outputs: Outputs, held_out: HeldOut) -> tuple[Any, float]:
        def always(label: Any) -> float:
            losses = self.cost.losses(replace(outputs, prediction=np.full(len(held_out.y), label)))
            return self.cost.value(outputs, held_out.design.average(losses))

        return min(((label, always(label)) for label in outputs.labels), key=lambda pair: pair[1])
