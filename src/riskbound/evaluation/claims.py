"""One claim from one population's rows, for each kind of metric."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from riskbound._base.inputs import Column, Floats, Rows
from riskbound._base.refusal import Refusal
from riskbound._base.words import list_some
from riskbound.bounds.budget import Budget
from riskbound.bounds.classification import count_inputs, empirical_auc
from riskbound.bounds.gaffke import MAX_LEVELS, tally
from riskbound.bounds.quantile import order_statistics
from riskbound.certificate.claim import Claim, Side, make_claim
from riskbound.evaluation.classes import Classes
from riskbound.evaluation.metrics import RATES
from riskbound.evaluation.units import Units, restrict

_HIGHER_IS_BETTER = (1.0, 0.0)
# A bound further than this from its estimate, as a share of the range, is marked uninformative.
_WIDE = 1 / 3


@dataclass(frozen=True)
class Claimant:
    """Makes claims under one set of options. Each method ends with the rows and their budget."""

    units: Units
    bound: str
    anytime: bool
    two_sided: bool
    n_levels: int = MAX_LEVELS

    def __post_init__(self) -> None:
        if self.bound not in ("gaffke", "kl"):
            raise Refusal(f"bound must be 'gaffke' or 'kl', not {self.bound!r}.")

    def summarise(self, losses: Column) -> tuple[str, dict[str, Any]]:
        """Return the theorem for one loss per unit, and its inputs.

        Booleans are binomial. Floats that happen to be 0 or 1 may be called so only under Gaffke's
        bound, which gives the same number: leaving kl for it would be a choice made from the data.
        """
        n_errors = int(np.count_nonzero(losses))
        if losses.dtype == bool or not losses.size:
            return count_inputs(n_errors, losses.size, self.anytime)
        if self.anytime:
            return "anytime", tally(losses, self.n_levels)
        if self.bound == "kl":
            return "kl", {"mean": float(losses.mean())}
        if n_errors == np.count_nonzero(losses == 1):
            return count_inputs(n_errors, losses.size, anytime=False)
        return "gaffke", tally(losses, self.n_levels)

    def mean(
        self,
        metric: str,
        losses: Column,
        scale: tuple[float, float],
        of: str | None,
        rows: Rows,
        budget: Budget,
    ) -> Claim:
        """Bound the mean of per-row ``losses`` in [0, 1]."""
        means = self.units.means(losses, rows)
        theorem, inputs = self.summarise(means)
        exact = scale[0] + (scale[1] - scale[0]) * means.mean() if "floors" in inputs else None
        claim = make_claim(
            metric,
            theorem,
            inputs,
            n=means.size,
            budget=budget,
            scale=scale,
            side=self._side("upper"),
            estimate=exact,
            of=of,
        )
        return self._explained(claim)

    def rate(self, metric: str, classes: Classes, label: Any, rows: Rows, budget: Budget) -> Claim:
        """Bound one class's recall, specificity, precision or negative predictive value."""
        column, is_member = RATES[metric]
        indicators = classes.is_class(0, label), classes.is_class(1, label)
        counted = restrict(rows, indicators[column] == is_member)
        losses = indicators[0] != indicators[1]
        claim = self.mean(metric, losses, _HIGHER_IS_BETTER, str(label), counted, budget)
        if claim.n:
            return claim
        subject = ("No row's class is", "No prediction is")[column]
        return replace(claim, note=f"{subject} {'' if is_member else 'other than '}{label!r}.")

    def f1(self, classes: Classes, label: Any, rows: Rows, budget: Budget) -> Claim:
        """Bound one class's F1 score."""
        truth, prediction = classes.is_class(0, label), classes.is_class(1, label)
        drawn = self.units.draw(rows, truth, prediction)
        truth, prediction = truth[drawn], prediction[drawn]
        inputs = {"n_errors": int(np.count_nonzero(truth != prediction))}
        claim = make_claim(
            "f1",
            "f1",
            inputs | ({"anytime": True} if self.anytime else {}),
            n=int(np.count_nonzero(truth | prediction)),
            budget=budget,
            side=self._side("lower"),
            of=str(label),
        )
        return self._explained(
            claim, None if claim.n else f"No row's class or prediction is {label!r}."
        )

    def balanced_accuracy(
        self, classes: Classes, labels: Sequence[Any], rows: Rows, budget: Budget
    ) -> Claim:
        """Bound the mean of the recalls of ``labels``."""
        is_wrong, entries = classes.is_wrong(), []
        for label in labels:
            means = self.units.means(is_wrong, restrict(rows, classes.is_class(0, label)))
            theorem, inputs = self.summarise(means)
            entries.append({"n": means.size, "theorem": theorem, "inputs": inputs})
        absent = [label for label, entry in zip(labels, entries, strict=True) if not entry["n"]]
        claim = make_claim(
            "balanced_accuracy",
            "balanced-error",
            {"classes": entries},
            n=self.units.count(rows) if len(absent) < len(labels) else 0,
            budget=budget,
            scale=_HIGHER_IS_BETTER,
            side=self._side("upper"),
            of=", ".join(map(str, labels)),
        )
        note = (
            f"No row's class is {list_some(absent)}, so its recall counts as 0." if absent else None
        )
        return self._explained(claim, note)

    def roc_auc(self, classes: Classes, label: Any, rows: Rows, budget: Budget) -> Claim:
        """Bound the AUC of one class against the rest."""
        truth, scores = classes.is_class(0, label), classes.score_of(label)
        drawn = self.units.draw(rows, truth, scores)
        truth, scores = truth[drawn], scores[drawn]
        positives, negatives = scores[truth], scores[~truth]
        n = min(positives.size, negatives.size)
        auc = empirical_auc(positives, negatives) if n else None
        inputs = {"auc": auc, "n_positives": positives.size, "n_negatives": negatives.size}
        claim = make_claim(
            "roc_auc", "auc", inputs, n=n, budget=budget, side=self._side("lower"), of=str(label)
        )
        note = None
        if auc is None:
            note = f"It needs rows of class {label!r} and rows of another."
        elif auc - claim.lower > _WIDE:
            note = f"Uninformative: it rests on the rarer class, which has only {self._many(n)}."
        elif auc < 0.5:
            note = f"That is worse than chance: do higher scores really mean {label!r}?"
        return self._explained(claim, note)

    def error_quantile(self, share: float, errors: Floats, rows: Rows, budget: Budget) -> Claim:
        """Bound the size that ``share`` of the absolute ``errors`` stay within."""
        drawn = errors[self.units.draw(rows, errors)]
        each_side = budget.split(2 if self.two_sided else 1)
        claim = make_claim(
            "error_quantile",
            "quantile",
            order_statistics(drawn, float(share), delta=each_side),
            n=drawn.size,
            budget=budget,
            side=self._side("upper"),
            of=str(float(share)),
        )
        if math.isinf(claim.upper):
            needed = math.ceil(each_side.log_delta / math.log(share))
            return replace(claim, note=f"A finite bound needs {self._many(needed)}.")
        return claim

    def _side(self, side: Side) -> Side:
        return "both" if self.two_sided else side

    def _many(self, count: int) -> str:
        return f"{count:,} {'group' if self.units.are_groups else 'row'}{'s' * (count != 1)}"

    def _explained(self, claim: Claim, note: str | None = None) -> Claim:
        """Attach ``note``, or else say why the claim says little, if it does."""
        low, high = claim.limits
        if note is None and claim.estimate is None:
            note = "There is no such row."
        elif note is None and claim.estimate is not None:
            above = 0.0 if claim.side == "lower" else claim.upper - claim.estimate
            below = 0.0 if claim.side == "upper" else claim.estimate - claim.lower
            if max(above, below) > _WIDE * (high - low) or (claim.is_vacuous and claim.n < 5):
                note = f"Uninformative: only {self._many(claim.n)} to count. More would help."
            elif claim.is_vacuous:
                note = "The measured value is as bad as can be, so only a better model would help."
        return claim if note is None else replace(claim, note=note)
