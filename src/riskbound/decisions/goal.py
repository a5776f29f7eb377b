"""What a threshold is to achieve, and what learning rows can tell about it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy import special

from riskbound._base.inputs import Floats
from riskbound._base.labels import positive_label
from riskbound._base.refusal import Option, Refusal
from riskbound.bounds.budget import Budget
from riskbound.decisions.digits import in_gap
from riskbound.evaluation.cut import Counts, Ranked, traded_for
from riskbound.metrics import METRICS, Metric, Outputs
from riskbound.metrics.answered import WHEN_ABSTAINING
from riskbound.metrics.rates import Rate
from riskbound.plan.gate import Requirement

TARGETS_SHARE = 0.9  # of the budget; the rest bounds what the targets cost
_N_STEPS, _OVERSHOOT = 50, 1.3


@dataclass(frozen=True)
class Target:
    """A requirement that a threshold can meet."""

    requirement: Requirement
    metric: Metric

    @classmethod
    def of(cls, requirement: Requirement, *, abstain: bool) -> Self | None:
        """Return the target, or None if a threshold is not chosen to meet such a requirement."""
        metric = (WHEN_ABSTAINING if abstain else METRICS).get(requirement.metric)
        if metric is None or not (metric.by_prediction if abstain else isinstance(metric, Rate)):
            return None
        text, target = requirement.text, requirement.target
        if requirement.is_floor != metric.higher_is_better:
            sign = ">=" if metric.higher_is_better else "<="
            raise Refusal(f"{text!r} points the wrong way for a threshold to aim at. Use {sign}.")
        if not 1e-9 < target < 1 - 1e-9:
            is_bare = target > 1 and not requirement.is_percentage
            why = "For a percentage, add %." if is_bare else "No sample can show perfection."
            why = (
                why if is_bare or (target > 0.5) == requirement.is_floor else "Any model has that."
            )
            raise Refusal(f"The target of {text!r} must lie strictly between 0 and 100%. {why}")
        if abstain and requirement.of is not None:
            raise Refusal(f"{text!r} names a class, but {requirement.metric} is about all of them.")
        return cls(replace(requirement, metric=metric.name), metric)

    @property
    def limit(self) -> float:
        """The most error allowed; a hair less, so that rounding leaves the requirement met."""
        return self.metric.from_error_rate(self.requirement.target) - 1e-12

    @property
    def wants_high(self) -> bool:
        """Whether a higher threshold is the safer one."""
        metric = self.metric
        return not isinstance(metric, Rate) or metric.by_prediction == metric.is_member

    def strength(self, counts: Counts, scale: float = 1.0) -> Floats:
        """Guess by how many standard errors ``scale`` times these rows would clear the limit."""
        wrong, n = counts.of(self.metric)
        rate = (wrong + 0.5) / (n + 1)
        gap = special.rel_entr(rate, self.limit) + special.rel_entr(1 - rate, 1 - self.limit)
        return np.asarray(np.sign(self.limit - rate) * np.sqrt(2 * scale * n * np.abs(gap)))


@dataclass(frozen=True)
class Goal:
    """The targets that one threshold must meet together.

    Its methods take ``Outputs`` with ``truth``, ``scores`` and ``labels``. Scores are those of the
    ``positive`` class, or have a column for each label. To abstain they also need ``prediction``,
    and the confidence is the one score of a row, or the largest.
    """

    targets: tuple[Target, ...]
    abstain: bool = False

    @classmethod
    def of(cls, require: Any, *, abstain: bool = False) -> Self | None:
        """Pick the targets among one requirement or several. With none, return None.

        The other requirements, such as one on the AUC, are for the caller to judge afterwards.
        """
        found = (Target.of(each, abstain=abstain) for each in parse_all(require))
        targets = tuple(each for each in found if each)
        if abstain and not targets:
            raise Refusal(
                "",
                "{abstain} needs a limit on the error among the answers, such as {example}.",
                example=Option("require", "error<=2%"),
            )
        return cls(targets, bool(abstain)) if targets else None

    def positive(self, labels: Sequence[Any], pos_label: Any = None) -> Any:
        """Return the class that the targets or ``pos_label`` name, or None if none does."""
        named = [each.requirement.of for each in self.targets] + [pos_label]
        classes = {positive_label(labels, name) for name in named if name is not None}
        if len(classes) > 1:
            raise Refusal(
                "A threshold flags one class, but several are named.",
                "Name the same one in {require} and {pos_label}. Of two classes, one's recall is "
                "the other's specificity, and one's precision is the other's npv.",
            )
        return classes.pop() if classes else None

    def ranked(self, outputs: Outputs) -> Ranked:
        """Return the scores that the threshold cuts."""
        if not self.abstain:
            positive = self.positive(outputs.labels, outputs.positive)
            positive = positive_label(outputs.labels, None) if positive is None else positive
            outputs = replace(outputs, positive=positive)
        return Ranked.of(outputs, abstain=self.abstain)

    @property
    def walker(self) -> Target | None:
        """The target that a walk is for: the first that need not improve with the threshold."""
        overall = (each for each in self.targets if each.requirement.subgroup in (None, "*"))
        return next((each for each in overall if each.metric.by_prediction), None)

    def plan_walk(self, learning: Outputs) -> list[float]:
        """List thresholds to test in turn, from out-of-fold outputs on the learning rows.

        They run from the one likeliest to pass to a little past the last that met the target. The
        list is empty if no target needs one, or if no threshold looks promising.
        """
        if (target := self.walker) is None:
            return []
        ranked = self.ranked(learning)
        levels = np.unique(ranked.scores)
        counts = ranked.counts(np.append(levels, np.inf))
        (wrong, n), strength = counts.of(target.metric), target.strength(counts)
        if strength.max() <= 0:
            return []
        most = min(_OVERSHOOT * n[wrong <= target.limit * n].max(), n.max())
        order = np.argsort(n)
        steps = np.searchsorted(n[order], np.linspace(n[strength.argmax()], most, _N_STEPS))
        return [in_gap(levels, at) for at in dict.fromkeys(order[steps].tolist())]

    def score(self, learning: Outputs, n_test: int | None = None, delta: float = 0.05) -> float:
        """Estimate how good a model is at the goal, to select by. Higher is better.

        This is the specificity, recall or share answered that is to be expected at a threshold
        certified on ``n_test`` rows, by default as many as these; no threshold counts as 0. For
        targets that pull both ways, it is the least room that they leave at the best threshold.
        """
        ranked = self.ranked(learning)
        counts = ranked.counts(ranked.thresholds)
        scale = (n_test or ranked.scores.size) / ranked.scores.size
        if len({target.wants_high for target in self.targets}) > 1:
            pairs = ((target.limit, *counts.of(target.metric)) for target in self.targets)
            return float(np.min([a - (k + 0.5) / (n + 0.5) for a, k, n in pairs], axis=0).max())
        strength = np.min([target.strength(counts, scale) for target in self.targets], axis=0)
        budget = Budget.of(delta).share(TARGETS_SHARE).split(len(self.targets))
        chances = special.ndtr(strength + special.ndtri_exp(budget.log_delta))
        lost, n = counts.of(traded_for(self.targets[0].metric))
        boldest_first = slice(None, None, 1 if self.targets[0].wants_high else -1)
        reached = np.maximum.accumulate(chances[boldest_first])
        gains = (1 - lost / np.maximum(n, 1))[boldest_first]
        # Where no model can be certified, the one that ranks the rows best still wins.
        return float(np.diff(reached, prepend=0) @ gains + 1e-6 * area_under(counts))


def is_reversed(ranked: Ranked) -> bool:
    """Say whether the rows that ought to reach a threshold tend to have the lower scores."""
    return area_under(ranked.counts(ranked.thresholds)) < 0.4


def area_under(counts: Counts) -> float:
    """Return the area under the ROC curve, from the counts at every threshold."""
    pairs = int(counts.hits[0]) * int(counts.false_alarms[0])
    area = -np.diff(counts.false_alarms) @ (counts.hits[1:] + counts.hits[:-1]) / 2
    return float(area / pairs) if pairs else 0.5


def parse_all(require: Any) -> list[Requirement]:
    """Read no requirement, one or several, each as text or parsed already."""
    several = require if isinstance(require, list | tuple) else [require] * (require is not None)
    if not all(isinstance(each, str | Requirement) for each in several):
        raise Refusal("", "{require} must be text such as 'recall>=90%', or a list of such texts.")
    return [Requirement.parse(each) if isinstance(each, str) else each for each in several]
