"""A threshold that is certified to meet a target: for one class, or for answering at all."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from riskbound._base.formatting import format_number
from riskbound._base.refusal import NotCertified, Option, Refusal
from riskbound.certificate import Caution
from riskbound.decisions.goal import Goal
from riskbound.decisions.threshold import certify_threshold, check_goal
from riskbound.evaluation.joint import Findings
from riskbound.methods.aims.gates import faultless, refuse_failed, too_few
from riskbound.methods.aims.scored import check_scored
from riskbound.metrics import Outputs
from riskbound.models.decider import Decider, label_scores
from riskbound.models.thresholded import Abstaining, Thresholded
from riskbound.plan.gate import Requirement
from riskbound.selection.aim import Aim, HeldOut
from riskbound.selection.merit import GoalMerit, with_likeliest
from riskbound.selection.positive_class import rare_classes
from riskbound.selection.problem import Problem
from riskbound.selection.trials import Choice, Trials


@dataclass(frozen=True)
class Threshold(Aim):
    """Candidates are chosen by what they would achieve at the threshold that meets ``goal``."""

    goal: Goal

    @property
    def option(self) -> Option:
        return Option("abstain" if self.goal.abstain else "require")

    def positive(self, labels: list[Any], pos_label: Any) -> Any:
        return self.goal.positive(labels, pos_label)

    def gates(self, requirements: Sequence[Requirement]) -> Sequence[Requirement]:
        return ()

    def merit(self, n_test: int | None, delta: float) -> GoalMerit:
        return GoalMerit(self.goal, n_test, delta)

    def check(self, problem: Problem, held_out: HeldOut) -> None:
        question, design = held_out.question, held_out.design
        check_scored(problem, self.option)
        if not design.is_independent:
            raise Refusal(
                "A threshold can be certified to meet a target only on independent rows or groups.",
                "Leave out {time}, if the order does not matter. Or let {cost} set the threshold "
                "on the earlier rows; {require} is then judged on the period.",
            )
        check_goal(self.goal, question, design)
        walk = [] if self.goal.walker is None else [1.0]
        try:
            found = certify_threshold(self.goal, question, faultless(held_out), design, walk)
        except NotCertified as error:
            if self.goal.walker is None or error.n_needed is None:
                raise
            texts = [target.requirement.text for target in self.goal.targets]
            raise too_few(texts, error.n_needed, design) from None
        refuse_failed(problem.requirements, found.certificate(question, design, ()), design)

    def learn(self, choice: Choice, trials: Trials) -> Decider:
        scorer, walk = trials.metric_scorer, []
        if self.goal.walker is not None:
            _, truth, scores = trials.out_of_fold(choice)
            learning = Outputs(truth, None, scores, scorer.labels, scorer.positive)
            walk = self.goal.plan_walk(with_likeliest(learning))
        if self.goal.abstain:
            return Abstaining(choice.model, walk)
        if scorer.positive not in choice.model.classes_.tolist():
            raise Refusal(f"No learning row's class is {scorer.positive!r}. Bring more rows of it.")
        return Thresholded(choice.model, scorer.positive, walk)

    def certify(self, decider: Any, held_out: HeldOut) -> tuple[Decider, Findings]:
        question, prediction = held_out.question, None
        if self.goal.abstain:
            scores = decider.scores(held_out.inputs())
            prediction, scores = decider.classes_[scores.argmax(axis=1)], scores.max(axis=1)
        else:
            scores = label_scores(decider, held_out.inputs(), question.labels or ()).astype(float)
        outputs = Outputs(held_out.y, prediction, scores)
        found = certify_threshold(self.goal, question, outputs, held_out.design, decider.walk)
        if self.goal.abstain:
            cautions = _neglected(outputs, scores >= found.threshold)
            found = replace(found, cautions=[*found.cautions, *cautions])
        return decider.at(found.threshold), found


def _neglected(outputs: Outputs, is_answered: Any) -> list[Caution]:
    """Say how the rare class that fares worst does, since a low error needs none of its rows."""
    is_found = is_answered & (outputs.truth == outputs.prediction)
    found = {label: is_found[outputs.is_true(label)] for label in rare_classes(outputs.truth)}
    if not found:
        return []
    worst = min(found, key=lambda label: found[label].mean())
    wrong = np.mean((is_answered & ~is_found)[outputs.is_true(worst)])
    right, wrong = (format_number(each, "percent") for each in (found[worst].mean(), wrong))
    why = (
        f"Of the {found[worst].size:,} tested rows of class {worst!r}, {right} got the right "
        f"answer, {wrong} a wrong one, and the rest none."
    )
    return [Caution("This says little about a rare class.", why)]
