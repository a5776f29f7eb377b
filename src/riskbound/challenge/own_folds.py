"""The caller's own folds may know of groups, or of time, that the search was not told."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.model_selection import PredefinedSplit

from riskbound._base.formatting import format_number
from riskbound._base.refusal import Option, Refusal
from riskbound.certificate.view import format_bound
from riskbound.methods.method import Outcome
from riskbound.selection.problem import Problem, Scoring
from riskbound.selection.strategy import GridSearch
from riskbound.selection.trials import Trials

_MOST_SPLITS = 5


def refuse_contradicted(problem: Problem, outcome: Outcome) -> None:
    """Refuse a bound that the winner is far from meeting on folds that the caller wrote."""
    cv = problem.strategy.cv if isinstance(problem.strategy, GridSearch) else None
    if not _is_hand_made(cv) or not problem.design.is_independent:
        return
    metric, rows = problem.question.metrics[0], np.arange(problem.n_rows)
    claims = [c for c in outcome.claims if c.metric == metric.name and c.subgroup is None]
    claims = [claim for claim in claims if claim.estimate is not None and not claim.is_vacuous]
    if not claims:
        return
    sign = -1 if metric.higher_is_better else 1  # makes it a loss
    claim = max(claims, key=lambda each: -each.lower if sign < 0 else each.upper)
    trials = Trials(replace(problem, scoring=Scoring()), rows, claim.limits[1])
    splits = [split for split in trials.splits(cv) if len(split[0]) >= 0.4 * len(rows)]
    if not (splits := splits[:: 1 + len(splits) // (_MOST_SPLITS + 1)]):
        return
    winner = (
        np.argmax(outcome.results["n_wins"]) if outcome.best_index is None else outcome.best_index
    )
    sizes = [len(test) for _, test in splits]
    loss = -float(np.average(trials.score([int(winner)], splits).test[0], weights=sizes))
    bound = -claim.lower if sign < 0 else claim.upper
    margin = bound - sign * (claim.estimate or 0)
    distance = bound + claim.limits[1] * (sign < 0)  # from perfect
    if loss - bound > max(2 * margin * math.sqrt(claim.n / sum(sizes)), 0.25 * distance):
        raise Refusal(
            f"On the folds given as cv, the winner's {metric.quantity()} is "
            f"{format_number(sign * loss, metric.style)}, but a random split would certify "
            f"{format_bound(claim)}. So the folds know of something that relates the rows.",
            "Pass it as {groups} or {time}; or, if the rows really are independent, {independent}.",
            independent=Option("independent", True),
        )


def _is_hand_made(cv: Any) -> bool:
    """Tell index pairs and the caller's own splitters from those that know only the rows' order."""
    is_library = type(cv).__module__.startswith(("sklearn.", "riskbound."))
    is_pairs = hasattr(cv, "split") or hasattr(cv, "__iter__")
    return isinstance(cv, PredefinedSplit) or (is_pairs and not is_library)
