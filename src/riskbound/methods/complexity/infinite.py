"""The classes with infinitely many rules."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from riskbound._base.inputs import Floats
from riskbound.bounds import growth
from riskbound.methods.complexity.measures import (
    LOCAL_RADEMACHER,
    RADEMACHER,
    VC,
    RuleClass,
    Tally,
    tally,
)
from riskbound.methods.loop import Sample
from riskbound.models.cuts import sums_below_cuts
from riskbound.models.two_classes import Signs


class _SearchedExactly(RuleClass):
    """A class whose estimator has exact ``suprema`` and ``count_labelings``."""

    @classmethod
    def bounds(cls, estimator: Any, n_classes: int, is_zero_one: bool) -> tuple[str, ...]:
        return (*VC, *RADEMACHER, "discrepancy")

    def entropy(self) -> float:
        return math.log(self.model.count_labelings(self.sample.X))

    def rademacher(self, n_draws: int) -> dict[str, Any]:
        return self.sampled_rademacher(n_draws)

    def suprema(self, signs: Signs) -> Floats:
        flipped = signs * -self.model.signs(self.sample.y)[:, None]  # as 2 loss - 1 = -y f(x)
        return np.asarray(self.model.suprema(self.sample.X, flipped), dtype=float)


class Stumps(_SearchedExactly):
    @classmethod
    def bounds(cls, estimator: Any, n_classes: int, is_zero_one: bool) -> tuple[str, ...]:
        return (*super().bounds(estimator, n_classes, is_zero_one), "local-vc", *LOCAL_RADEMACHER)

    def describe(self) -> str:
        return f"every stump on {_columns(self.model.n_features_in_)}"

    def log_growth(self, n_points: int) -> float:
        return growth.stump_log_growth(n_points, self.model.n_features_in_)

    def labeling_tally(self) -> Tally:
        batches = self.signed_sums(np.empty((self.n, 0), dtype=np.int8))
        return tally(np.concatenate([errors for _, errors in batches]))

    def signed_sums(self, signs: Signs) -> Iterator[tuple[Floats, Floats]]:
        labels = self.model.signs(self.sample.y)
        weights = np.column_stack([signs, np.ones(self.n, dtype=np.int8)])  # the last counts errors
        everywhere, negatives = weights.sum(axis=0), weights[labels < 0].sum(axis=0)
        weights = weights * labels[:, None]
        for j, column in enumerate(np.asarray(self.sample.X, dtype=np.float64).T):
            # "Positive above the cut" errs on the positives below it and the negatives above it.
            rising = negatives + sums_below_cuts(column, weights)[1][1 if j else 0 : -1]
            for sums in (rising, everywhere - rising):
                if len(sums):
                    yield sums[:, :-1].astype(float), sums[:, -1] / self.n


class IntervalUnions(_SearchedExactly):
    def describe(self) -> str:
        count = self.model.n_intervals
        rule = "interval" if count == 1 else f"union of up to {count} intervals"
        return f"every {rule} on {_columns(self._n_features)}"

    def log_growth(self, n_points: int) -> float:
        return growth.intervals_log_growth(n_points, self._n_features, self.model.n_intervals)

    @property
    def _n_features(self) -> int:
        return len(self.model.features(self.model.n_features_in_))


class HalfSpaces(RuleClass):
    """scikit-learn's linear classifiers. Their penalties play no part."""

    def describe(self) -> str:
        return f"every linear classifier on {_columns(self.model.n_features_in_)}"

    def log_growth(self, n_points: int) -> float:
        intercept = bool(getattr(self.model, "fit_intercept", True))
        return growth.half_space_log_growth(
            n_points, self.model.n_features_in_, intercept=intercept
        )


class Trees(RuleClass):
    """The trees with as many leaves as the fitted one.

    The limit itself has half of the weight, and each smaller size ``t`` has ``1 / (2 t (t + 1))``,
    so a tree that stops early pays only for the leaves that it has.
    """

    two_classes_only = False

    def __init__(self, estimator: Any, sample: Sample) -> None:
        super().__init__(estimator, sample)
        depth, leaves = estimator.max_depth, estimator.max_leaf_nodes
        limit = min(leaves or math.inf, 2 ** min(depth or 64, 64))
        self._size = size = int(self.model.get_n_leaves())
        self.weight = 1 / 2 if size == limit else 1 / (2 * size * (size + 1))

    def describe(self) -> str:
        leaves = "1 leaf" if self._size == 1 else f"{self._size:,} leaves"
        return f"every tree of {leaves} on {_columns(self.model.n_features_in_)}"

    def log_growth(self, n_points: int) -> float:
        n_features = self.model.n_features_in_
        return growth.tree_log_growth(n_points, n_features, self._size, self.n_classes)


class Ball(RuleClass):
    """``RampClassifier``. Its bounds are on the ramp loss, and so have inputs of their own."""

    @classmethod
    def bounds(cls, estimator: Any, n_classes: int, is_zero_one: bool) -> tuple[str, ...]:
        return RADEMACHER

    def usual_bound(self) -> str:
        return "rademacher"

    def describe(self) -> str:
        return f"every {self.model.kernel} function of norm at most {self.model.norm:g}"


def _columns(count: int) -> str:
    return "1 column" if count == 1 else f"{count:,} columns"
