"""The aims that a hold-out can certify: a file for each subclass of ``selection.aim.Aim``."""

from collections.abc import Sequence
from typing import Any

from riskbound._base.inputs import Vector, factorise
from riskbound._base.labels import find_label
from riskbound._base.refusal import Option, Refusal
from riskbound.decisions.goal import Goal
from riskbound.methods.aims.cost import Cost
from riskbound.methods.aims.coverage import Coverage
from riskbound.methods.aims.threshold import Threshold
from riskbound.metrics.cost import MeanCost
from riskbound.plan.gate import Requirement
from riskbound.selection.aim import Aim


def make_aim(
    y: Vector | None,
    pos_label: Any,
    requirements: Sequence[Requirement],
    *,
    abstain: bool,
    coverage: float | None,
    cost: Any,
) -> Aim | None:
    """Return the aim that the caller's arguments describe, if they describe one.

    ``y`` is None for regression. Beside a coverage or a cost, requirements are only judged.
    """
    given = {"abstain": abstain or None, "cost": cost, "coverage": coverage}
    named = [Option(name) for name, each in given.items() if each is not None]
    if len(named) > 1:
        fix = "{first} and {second} each decide what the model answers. Give one of them."
        raise Refusal("", fix, first=named[0], second=named[1])
    if coverage is not None:
        return Coverage(coverage)
    if y is None:
        if named:
            raise Refusal(named[0], "is for classes, but this is regression. See {coverage}.")
        return None
    if cost is not None:
        return Cost(MeanCost.parse(cost))
    goal = Goal.of(list(requirements), abstain=abstain)
    is_steered = goal is not None and (abstain or _flags_one(goal, factorise(y)[0], pos_label))
    return Threshold(goal) if goal and is_steered else None


def _flags_one(goal: Goal, labels: Sequence[Any], pos_label: Any) -> bool:
    """Of many classes, a rate that names none is about each, and no one threshold steers it."""
    named = [
        pos_label if each.requirement.of is None else each.requirement.of for each in goal.targets
    ]
    return len(labels) <= 2 or (
        None not in named and len({find_label(n, labels) for n in named}) == 1
    )
