"""Intervals, or sets of labels, that hold the truth for a given share of new rows."""

import math
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np

from riskbound._base.formatting import format_number
from riskbound._base.inputs import Floats, Vector
from riskbound._base.refusal import Option, Refusal
from riskbound.certificate import Caution
from riskbound.decisions.coverage import (
    COVERAGES_SHARE,
    check_coverage,
    choose_cut,
    pooled_coverage,
    subgroup_claims,
)
from riskbound.evaluation.joint import Findings, claim_all
from riskbound.evaluation.subgroups import find_subgroups, subgroup_columns
from riskbound.evaluation.weighting import POOLED
from riskbound.methods.aims.scored import check_scored
from riskbound.metrics.coverage import COVERAGE, INTERVALS, SETS, SIZES
from riskbound.models.covering import IntervalModel, Responses, SetModel
from riskbound.models.decider import Decider
from riskbound.models.spread import MOST_ROWS, Spread
from riskbound.sampling import Design
from riskbound.selection.aim import Aim, HeldOut
from riskbound.selection.positive_class import rare_classes
from riskbound.selection.problem import Problem
from riskbound.selection.trials import Choice, Trials

_LEVELS = (0.5, 0.7, 0.8, 0.95, 0.98, 0.99)  # the other coverages that the report shows
_NOT_EACH_ROW = "Some kinds of row, such as a rare class, may be covered much less than the rest."


@dataclass(frozen=True)
class Coverage(Aim):
    """Selection is as without it. The claim on coverage comes first, and then the metrics'."""

    coverage: float

    option = Option("coverage")

    def __post_init__(self) -> None:
        if not isinstance(self.coverage, Real) or not 0.01 < self.coverage < 1:
            raise Refusal(
                Option("coverage", self.coverage),
                "must be a share above 0.01 and below 1, such as {usual}.",
                usual=Option("coverage", 0.9),
            )

    def check(self, problem: Problem, held_out: HeldOut) -> None:
        budget = problem.question.budget.share(COVERAGES_SHARE)
        check_coverage(self.coverage, held_out.design, budget)
        check_scored(problem, self.option)
        for each in problem.requirements:
            if each.metric == COVERAGE.name and each.is_floor and each.target > self.coverage:
                raise Refusal(
                    "",
                    "{text!r} asks for more than {given} aims at. Raise {coverage}.",
                    text=each.text,
                    given=Option("coverage", self.coverage),
                )

    def learn(self, choice: Choice, trials: Trials) -> Decider:
        if hasattr(choice.model, "classes_"):
            return SetModel(choice.model)
        found = trials.out_of_fold(choice)
        some = slice(None, None, 1 + len(found.rows) // MOST_ROWS)
        rows, truth, guess = found.rows[some], found.truth[some], found.outputs[some]
        spread = Spread(self.coverage, trials.seed)
        spread.learn(choice.model, trials.inputs(choice.model, rows), guess, np.abs(truth - guess))
        return IntervalModel(choice.model, spread, 0.0 if trials.y.min() >= 0 else -math.inf)

    def certify(self, decider: Any, held_out: HeldOut) -> tuple[Decider, Findings]:
        question, design = held_out.question, held_out.design
        of = SETS if isinstance(decider, SetModel) else INTERVALS
        responses = decider.respond(held_out.inputs())
        least_cuts = decider.least_cuts(responses, held_out.y)
        budget = question.budget.share(COVERAGES_SHARE)
        cut, claim = choose_cut(least_cuts, self.coverage, of, design, budget)
        decider, is_covered = decider.at(cut), least_cuts <= cut

        by = subgroup_columns(question.by, design.n_rows)
        everyone, *subgroups = find_subgroups(by, question.levels, design).populations
        rest = replace(question, share=question.share * (1 - COVERAGES_SHARE) / (1 + bool(by)))
        own = [claim, *subgroup_claims(least_cuts, cut, of, subgroups, design, rest.budget)]
        pooled = [
            pooled_coverage(each, is_covered, population.rows, design)
            for each, population in zip(own, [everyone, *subgroups], strict=True)
        ]
        covered = Findings(own).with_pooled(pooled, design)
        found = claim_all(rest, held_out.outputs(decider, responses[0]), design)
        figures = covered.measured.get(POOLED, {}) | found.measured.get(POOLED, {})

        places = {None: -1} | {each.name: at for at, each in enumerate(subgroups)}
        sizes = _sizes(decider, responses, least_cuts, design)
        size = format_number(sizes["sizes"][sizes["at"]])
        mean = f"a set held {size} labels" if of == SETS else f"an interval was {size} wide"
        missed = _neglected(held_out.y, is_covered, self.coverage) if of == SETS else []
        return decider, replace(
            found,
            claims=sorted([*own, *found.claims], key=lambda each: places[each.subgroup]),
            notes=[
                f"On the tested rows, {mean} on average. {_NOT_EACH_ROW}",
                *covered.notes,
                *found.notes,
            ],
            cautions=[*covered.cautions, *found.cautions, *missed],
            measured={**found.measured, POOLED: figures} if figures else found.measured,
            trail=found.trail | {SIZES: sizes},
        )


def _neglected(y: Vector, is_covered: Vector, coverage: float) -> list[Caution]:
    """Say how the rare class that fares worst does, since the coverage needs none of its rows."""
    found = {label: is_covered[y == label] for label in rare_classes(y)}
    worst = min(found, key=lambda label: found[label].mean(), default=None)
    if worst is None or found[worst].mean() >= coverage:
        return []
    why = (
        f"Of the {found[worst].size:,} tested rows of class {worst!r}, "
        f"{format_number(found[worst].mean(), 'percent')} had it in their set."
    )
    return [Caution("This says little about a rare class.", why)]


def _sizes(
    decider: Any, responses: Responses, least_cuts: Floats, design: Design
) -> dict[str, Any]:
    """Measure the coverage and the mean size at the certified cut, and at a few others."""
    others = np.quantile(least_cuts, _LEVELS, method="inverted_cdf")
    cuts = np.unique([*others[others < math.inf], decider.cut])
    return {
        "at": int(np.searchsorted(cuts, decider.cut)),
        "coverages": [design.average(least_cuts <= cut) for cut in cuts],
        "sizes": [*map(design.average, decider.sizes(responses, cuts))],
    }
