"""A metric in a comparison: one model's value less another's on the same rows, or its own."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from riskbound._base.inputs import Subset, Vector, restrict
from riskbound._base.refusal import Refusal
from riskbound._base.words import counted
from riskbound.bounds.auc_blocks import block_aucs
from riskbound.bounds.budget import Budget
from riskbound.bounds.classification import empirical_auc
from riskbound.bounds.registry import find_theorem
from riskbound.metrics.given import DIFFERENCE, LOSS, LOSS_DIFFERENCE, SCORE
from riskbound.metrics.metric import MeanMetric, Metric, stored_scale
from riskbound.metrics.outputs import Outputs
from riskbound.metrics.rates import Rate
from riskbound.metrics.roc_auc import RocAuc
from riskbound.sampling import Design, Evidence, Independent

_OF_VALUES = {SCORE.name: DIFFERENCE.name, LOSS.name: LOSS_DIFFERENCE.name}
_SHARED = ("task", "needs", "style", "draws_rows", "is_anytime", "higher_is_better", "meaning")
_CLASS = ", class "


def name_pair(first: str, second: str) -> str:
    """Give a claim's ``of``."""
    return f"{first} - {second}"


def can_be_paired(metric: Metric) -> bool:
    """Say whether two models' values count the same rows, so that they differ row by row."""
    if isinstance(metric, Rate):
        return not metric.by_prediction
    return isinstance(metric, MeanMetric | RocAuc)


class Compared(Metric):
    """``base`` in a comparison. A claim's ``of`` is ``whose``, and then any class or cap."""

    prefix: str

    def __init__(self, base: Metric, whose: str = "") -> None:
        self.base, self.whose, self.name = base, whose, self.prefix + base.name
        vars(self).update({name: getattr(base, name) for name in _SHARED})

    def referring(self, about: str | None) -> str:
        """Give a claim's ``of``, from that of a claim about ``base``."""
        if about is None:
            return self.whose
        return f"{self.whose}{_CLASS if self.base.classes == 'each' else ', '}{about}"

    def counted(self, of: str | None, rows: str) -> str | None:
        return self.base.counted((of or "").rpartition(_CLASS)[2], rows)

    def is_capped(self, of: str | None) -> bool:
        return self.base.needs_cap


class Own(Compared):
    """The value of one of the models."""

    prefix = "own "

    def measure(self, outputs: Outputs, target: Any) -> float | None:
        return self.base.measure(outputs, target)

    def evidence(
        self, outputs: Outputs, target: Any, design: Design, rows: Subset, budget: Budget
    ) -> Evidence:
        found = self.base.evidence(outputs, target, design, rows, budget)
        return replace(found, of=self.referring(found.of))

    def quantity(self, of: str | None = None, inputs: Mapping[str, Any] | None = None) -> str:
        return self.base.quantity() + f" ({of})" * (of is not None)


class Pair(NamedTuple):
    """The evidence on a difference, the class or cap that it is about, and the baseline's value."""

    evidence: Evidence
    about: str | None
    theirs: float | None


class Difference(Compared):
    """A model's value less that of the baseline, whose outputs are ``theirs``.

    Each row's loss less the baseline's is mapped from [-1, 1] onto [0, 1], where any design bounds
    its mean. So the upper side is the one that hurts, for scores as for losses.
    """

    prefix = "difference in "

    def __init__(self, base: Metric, whose: str = "", theirs: Outputs | None = None) -> None:
        super().__init__(base, whose)
        self.name, self.theirs = _OF_VALUES.get(base.name, self.name), theirs

    def measure(self, outputs: Outputs, target: Any) -> float | None:
        assert self.theirs is not None
        own, theirs = (self.base.measure(each, target) for each in (outputs, self.theirs))
        return None if own is None or theirs is None else own - theirs

    def evidence(
        self, outputs: Outputs, target: Any, design: Design, rows: Subset, budget: Budget
    ) -> Evidence:
        return self.pair(outputs, target, design, rows).evidence

    def pair(self, outputs: Outputs, target: Any, design: Design, rows: Subset) -> Pair:
        """Set a model's outputs against the baseline's, on the population of ``rows``."""
        base, theirs = self.base, self.theirs
        assert theirs is not None
        about: str | None = str(target)
        at_zero, at_one = 1.0, 0.0
        if isinstance(base, MeanMetric):
            about, (at_zero, at_one) = base.of, base.scale(outputs)
            found, loss = _of_means(base.losses(outputs), base.losses(theirs), design, rows)
        elif isinstance(base, Rate):
            own, is_counted = base.losses(outputs, target)
            rows = restrict(rows, is_counted)
            found, loss = _of_means(own, base.losses(theirs, target)[0], design, rows)
        else:
            found, loss = _of_aucs(outputs, theirs, target, design, rows)
        span = at_one - at_zero
        found = replace(found, scale=(-span, span), of=self.referring(about))
        return Pair(found, about, None if loss is None else at_zero + span * loss)

    def quantity(self, of: str | None = None, inputs: Mapping[str, Any] | None = None) -> str:
        return f"{self.prefix}{self.base.quantity()}" + f" ({of})" * (of is not None)


def _of_means(
    own: Vector, theirs: Vector, design: Design, rows: Subset
) -> tuple[Evidence, float | None]:
    """Return the evidence on two columns of losses, and the mean of the second."""
    found = design.mean((1 + (np.asarray(own, float) - theirs)) / 2, rows)
    if not found.n:
        return found, None
    alone = design.mean(theirs, rows)
    if alone.estimate is not None:
        return found, alone.estimate
    return found, find_theorem(alone.theorem).estimate(**alone.inputs, n_samples=alone.n)


def _of_aucs(
    own: Outputs, theirs: Outputs, target: Any, design: Design, rows: Subset
) -> tuple[Evidence, float | None]:
    """Return the evidence on two AUCs, and one minus the second."""
    truth, columns = own.is_true(target), [each.score_of(target) for each in (own, theirs)]
    drawn = design.draw(rows, truth, *columns)
    truth, scores = truth[drawn], np.column_stack(columns)[drawn]
    if not (n := int(min(truth.sum(), (~truth).sum()))):
        note = f"It needs rows of class {target!r} and rows of another."
        return Evidence("paired_auc", {}, 0, note=note), None
    ours, baseline = (empirical_auc(each[truth], each[~truth]) for each in scores.T)
    # Reversed scores would turn the verdict round. An AUC's deviation is at most 0.5 / sqrt(n).
    if isinstance(rows, slice) and baseline < 0.5 - 1.5 / n**0.5:
        raise Refusal(
            f"The baseline's AUC is {baseline:.2f}, far worse than chance, so higher scores do not "
            f"mean {target!r}, and a worse model could seem better.",
            "Give the scores of that class, or name theirs with {pos_label}.",
        )
    doubt = f"One is worse than chance: do higher scores really mean {target!r}?"
    # A difference varies less than one AUC, so smaller blocks pay. The counts alone decide.
    size = max(1, round(0.38 * n**0.25 * (n / (truth.size - n)) ** 0.5))
    blocks = block_aucs(truth, scores, seed=design.seed, size=size)
    plain = Independent(n_rows=len(blocks), bound=design.bound, n_levels=design.n_levels)
    mean = plain.mean((1 + (blocks[:, 1] - blocks[:, 0])) / 2, slice(None))
    found = Evidence(
        "paired_auc",
        mean.as_part() | {"gap": (1 + (baseline - ours)) / 2},
        n,
        note=doubt if min(ours, baseline) < 0.5 else None,
        if_weak="Uninformative: it rests on the rarer class, which has only "
        f"{counted(n, design.unit)}.",
    )
    return found, 1 - baseline


def compared_kind(name: str) -> tuple[type[Compared], str] | None:
    """Return the kind of a stored claim of a comparison, and the name of its base metric."""
    if base := next((base for base, own in _OF_VALUES.items() if own == name), None):
        return Difference, base
    kinds = (kind for kind in (Difference, Own) if name.startswith(kind.prefix))
    return next(((kind, name.removeprefix(kind.prefix)) for kind in kinds), None)


def is_difference(name: str) -> bool:
    """Say whether a stored claim is about two models."""
    return (found := compared_kind(name)) is not None and found[0] is Difference


def favours_higher(name: str, inputs: Mapping[str, Any]) -> bool:
    """Say whether a difference above zero means that the model named first is the better."""
    at_zero, at_one = stored_scale(inputs)
    return name == DIFFERENCE.name or at_zero > at_one
