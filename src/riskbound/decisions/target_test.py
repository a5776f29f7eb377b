"""One target, tested on one population at many thresholds."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from riskbound._base.inputs import Floats, Subset, Vector, restrict
from riskbound._base.refusal import Refusal
from riskbound._base.words import list_some
from riskbound.bounds.budget import Budget
from riskbound.bounds.cutoff import allowed_misses, fewest_for_cutoff
from riskbound.bounds.threshold import passes_scan, passes_test
from riskbound.decisions.goal import TARGETS_SHARE, Goal, Target
from riskbound.evaluation.cut import Ranked
from riskbound.evaluation.subgroups import Population
from riskbound.metrics import Metric
from riskbound.metrics.rates import Rate
from riskbound.sampling import Design


def counted_rows(metric: Metric, ranked: Ranked, rows: Subset) -> Subset:
    """Return those of ``rows`` that a rate may count, whatever the threshold."""
    if isinstance(metric, Rate) and not metric.by_prediction:
        return restrict(rows, ranked.is_wanted == metric.is_member)
    return rows


def draw_rows(metric: Metric, ranked: Ranked, design: Design, rows: Subset) -> Ranked:
    """Return independent rows for a rate: with groups, one of each that has a row to count."""
    rows = counted_rows(metric, ranked, rows)
    return ranked.take(design.draw(rows, ranked.is_wanted, ranked.scores))


@dataclass(frozen=True, eq=False)
class TargetTest:
    """All the thresholds that it passes meet the target, except with the chance ``budget``.

    A rate within a class is tested by an order statistic. Any other is tested along ``walk``, a
    list that was fixed without these rows; or, if that is empty, by the scan.
    """

    target: Target
    subgroup: str | None
    rows: Ranked
    budget: Budget
    walk: Sequence[float] = ()

    @property
    def is_scan(self) -> bool:
        """Whether it tests by the scan."""
        return self.target.metric.by_prediction and not self.walk

    @cached_property
    def allowed(self) -> int:
        """The most errors that pass among all of its rows, or -1 if none do."""
        allowed = allowed_misses(self.rows.scores.size, self.target.limit, delta=self.budget)
        return -1 if allowed is None else allowed

    @property
    def fewest(self) -> int:
        """The fewest rows with which a binomial test can pass."""
        return fewest_for_cutoff(self.target.limit, delta=self.budget)

    def passes(self, thresholds: Floats) -> Vector:
        """Test each of the thresholds, which are those of its walk if it has one."""
        wrong, n = self.rows.counts(thresholds).of(self.target.metric)
        if self.is_scan:
            return np.asarray(passes_scan(wrong, n, self.target.limit, self.budget))
        if self.walk:
            return np.logical_and.accumulate(passes_test(wrong, n, self.target.limit, self.budget))
        return wrong <= self.allowed

    def evidence(self, threshold: float) -> tuple[str, dict[str, Any], int]:
        """Return the theorem, its inputs and the rows counted, at a threshold that passed."""
        wrong, n = map(int, self.rows.counts(threshold).of(self.target.metric))
        theorem = "threshold-scan" if self.is_scan else "threshold-walk" if self.walk else "cutoff"
        return theorem, {"n_errors": wrong, "limit": self.target.limit}, n


def make_tests(
    goal: Goal,
    ranked: Ranked,
    design: Design,
    populations: Sequence[Population],
    budget: Budget,
    walk: Sequence[float],
) -> list[TargetTest]:
    """Give each target an equal share of the budget, and a test on each population that it names.

    Two targets for one rate and population pool their shares, for the stricter one.
    """
    found: dict[tuple[str, str | None], tuple[Target, Subset, float]] = {}
    for target in goal.targets:
        text, subgroup = target.requirement.text, target.requirement.subgroup
        named = [each for each in populations if target.requirement.covers(each.name)]
        if not named or (subgroup and len(populations) == 1):
            names = list_some([each.name for each in populations[1:]], 12) or "none"
            raise Refusal(
                f"{text!r} names a subgroup, but the subgroups are: {names}.", "See {by}."
            )
        for name, rows, share in named:
            rival, _, held = found.get(key := (target.metric.name, name), (target, rows, 0.0))
            held += (share if subgroup == "*" else 1 / len(named)) / len(goal.targets)
            found[key] = min(rival, target, key=lambda each: each.limit), rows, held
    walker = goal.walker and (goal.walker.metric.name, None)
    return [
        TargetTest(
            target,
            key[1],
            draw_rows(target.metric, ranked, design, rows),
            budget.share(TARGETS_SHARE * share),
            tuple(walk) if key == walker else (),
        )
        for key, (target, rows, share) in found.items()
    ]
