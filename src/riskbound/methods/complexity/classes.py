"""The classes of rules that can be measured, and which of them an estimator chooses from."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
from sklearn import linear_model, svm, tree
from sklearn.base import clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from riskbound._base.inputs import Floats
from riskbound._base.refusal import Refusal
from riskbound._base.words import counted
from riskbound.bounds import growth
from riskbound.bounds.rademacher import histogram_complexity
from riskbound.methods.complexity.measures import (
    BOUNDS,
    LOCAL_RADEMACHER,
    RADEMACHER,
    VC,
    RuleClass,
    Tally,
    tally_means,
)
from riskbound.methods.loop import Sample
from riskbound.models.finite_class import FiniteClass, each_rule_predictions
from riskbound.models.histogram import Histogram
from riskbound.models.intervals import Intervals
from riskbound.models.ramp import RampClassifier
from riskbound.models.stagewise import StagewiseRegressor
from riskbound.models.stump import Stump
from riskbound.models.two_classes import Signs, sums_below_cuts

_MOST_CELLS_TO_TALLY = 256  # the counts have as many bits as there are cells, and all are stored


class ListedRules(RuleClass):
    """``FiniteClass``, measured from its matrix of losses. It takes any bounded loss."""

    two_classes_only, takes_any_loss = False, True

    @classmethod
    def bounds(cls, estimator: Any, n_classes: int, is_zero_one: bool) -> tuple[str, ...]:
        return tuple(name for name in BOUNDS if is_zero_one or name not in (*VC, "local-vc"))

    def fit(self, estimator: Any) -> Any:
        return estimator.fit(self.sample.X, self.sample.y, loss=self.sample.loss)

    def usual_bound(self) -> str:
        return "union"

    def describe(self) -> str:
        count = len(self.model.rules)
        return "the one listed rule" if count == 1 else f"all {count:,} listed rules"

    def log_size(self) -> float:
        return math.log(len(self.model.rules))

    def rule_tally(self) -> Tally:
        return tally_means(self.model.losses_)

    def log_growth(self, n_points: int) -> float:
        return self.log_size()

    def entropy(self) -> float:
        return math.log(len(self._distinct))

    def labeling_tally(self) -> Tally:
        return tally_means(self._distinct.mean(axis=1))

    def rademacher(self, n_draws: int) -> dict[str, Any]:
        return self.sampled_rademacher(n_draws)

    def largest_error(self) -> float:
        return float(self.model.losses_.max())

    def suprema(self, signs: Signs) -> Floats:
        return np.asarray(2 * (self._distinct @ signs).max(axis=0) - signs.sum(axis=0))

    def signed_sums(self, signs: Signs) -> Iterator[tuple[Floats, Floats]]:
        yield self._distinct @ signs, np.square(self._distinct).mean(axis=1)

    @cached_property
    def _distinct(self) -> Floats:
        """The distinct loss vectors, as rows."""
        predictions = each_rule_predictions(self.model.rules, self.sample.X)
        vectors = dict.fromkeys(self.sample.loss(self.sample.y, p).tobytes() for p in predictions)
        return np.frombuffer(b"".join(vectors)).reshape(len(vectors), self.n)


class WholeSteps(RuleClass):
    """``StagewiseRegressor``: a finite class, once its centre and spread are fixed."""

    takes_any_loss = True

    @classmethod
    def bounds(cls, estimator: Any, n_classes: int, is_zero_one: bool) -> tuple[str, ...]:
        return ("union", *RADEMACHER)

    @classmethod
    def needs_set_aside(cls, estimator: Any) -> bool:
        return estimator.centre is None or estimator.spread is None

    def fit(self, estimator: Any) -> Any:
        if self.needs_set_aside(estimator):
            learned = clone(estimator).fit(self.sample.X_aside, self.sample.y_aside)
            estimator.set_params(centre=learned.centre_, spread=learned.spread_)
        return super().fit(estimator)

    def usual_bound(self) -> str:
        return "union"

    def describe(self) -> str:
        steps, columns = self.model.n_steps, self.model.n_features_in_
        return (
            f"every linear model of up to {counted(steps, 'step')} on {counted(columns, 'column')}"
        )

    def log_size(self) -> float:
        return math.log(self.model.count_rules())

    def log_growth(self, n_points: int) -> float:
        return self.log_size()


class CellLabelings(RuleClass):
    """``Histogram``: every way to give each cell of a fixed grid a class."""

    two_classes_only = False

    @classmethod
    def bounds(cls, estimator: Any, n_classes: int, is_zero_one: bool) -> tuple[str, ...]:
        if n_classes > 2:
            return ("union", *VC, *RADEMACHER)
        return tuple(name for name in BOUNDS if name not in LOCAL_RADEMACHER)

    @classmethod
    def needs_set_aside(cls, estimator: Any) -> bool:
        return estimator.edges is None

    def fit(self, estimator: Any) -> Any:
        if estimator.edges is None:
            learned = clone(estimator).fit(self.sample.X_aside, self.sample.y_aside).edges_
            estimator.set_params(edges={j: cuts.tolist() for j, cuts in learned.items()})
        return super().fit(estimator)

    def usual_bound(self) -> str:
        # The union pays for every cell, and the complexity only for those that are occupied.
        return "union" if self.model.n_cells_ <= self.n / 2 else "rademacher"

    def describe(self) -> str:
        count = self.model.n_cells_
        return "every labeling of the grid's " + (f"{count:,} cells" if count < 1e15 else "cells")

    def log_size(self) -> float:
        # At a thousand cells a row, a union is vacuous already, and more could overflow.
        return float(min(self.model.n_cells_, 1000 * self.n) * math.log(self.n_classes))

    def rule_tally(self) -> Tally:
        errors, counts = self.labeling_tally()
        return errors, [count << (self.model.n_cells_ - len(self._sizes)) for count in counts]

    def log_growth(self, n_points: int) -> float:
        return float(min(self.model.n_cells_, n_points) * math.log(self.n_classes))

    def entropy(self) -> float:
        return math.log(self.model.count_labelings(self.sample.X, self.n_classes))

    def labeling_tally(self) -> Tally:
        if self.model.n_cells_ > _MOST_CELLS_TO_TALLY:
            raise Refusal(
                f"Labelings are tallied by their error for up to {_MOST_CELLS_TO_TALLY} cells. "
                "Use a coarser grid, or bound='union'."
            )
        # Going against a cell's majority adds its lead to the errors.
        leads = np.abs(np.bincount(self.model.cells(self.sample.X), self._signs)).astype(int)
        counts = np.zeros(leads.sum() + 1, dtype=object)
        counts[0] = 1
        for lead in leads:
            counts[lead:] = counts[lead:] + counts[: len(counts) - lead]
        extra = np.flatnonzero(counts)
        return (((self.n - leads.sum()) // 2 + extra) / self.n).tolist(), counts[extra].tolist()

    def rademacher(self, n_draws: int) -> dict[str, Any]:
        if self.n_classes > 2:
            return super().rademacher(n_draws)
        return {"complexity": histogram_complexity(self._sizes)}

    def suprema(self, signs: Signs) -> Floats:
        return np.asarray(self.model.suprema(self.sample.X, signs * -self._signs[:, None]), float)

    @cached_property
    def _sizes(self) -> Any:
        return np.bincount(self.model.cells(self.sample.X))

    @property
    def _signs(self) -> Signs:
        return np.where(self.sample.y == self.model.classes_[-1], 1, -1).astype(np.int8)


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
        return f"every stump on {counted(self.model.n_features_in_, 'column')}"

    def log_growth(self, n_points: int) -> float:
        return growth.stump_log_growth(n_points, self.model.n_features_in_)

    def labeling_tally(self) -> Tally:
        batches = self.signed_sums(np.empty((self.n, 0), dtype=np.int8))
        return tally_means(np.concatenate([errors for _, errors in batches]))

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
        return f"every {rule} on {counted(self._n_features, 'column')}"

    def log_growth(self, n_points: int) -> float:
        return growth.intervals_log_growth(n_points, self._n_features, self.model.n_intervals)

    @property
    def _n_features(self) -> int:
        return len(self.model.features(self.model.n_features_in_))


class HalfSpaces(RuleClass):
    """scikit-learn's linear classifiers. Their penalties play no part."""

    def describe(self) -> str:
        return f"every linear classifier on {counted(self.model.n_features_in_, 'column')}"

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
        return f"every tree of {leaves} on {counted(self.model.n_features_in_, 'column')}"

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


# By exact type: a subclass may predict in any way at all.
KNOWN: dict[type, type[RuleClass]] = {
    FiniteClass: ListedRules,
    StagewiseRegressor: WholeSteps,
    Histogram: CellLabelings,
    Stump: Stumps,
    Intervals: IntervalUnions,
    RampClassifier: Ball,
    tree.DecisionTreeClassifier: Trees,
    tree.ExtraTreeClassifier: Trees,
    linear_model.LogisticRegression: HalfSpaces,
    linear_model.LogisticRegressionCV: HalfSpaces,
    linear_model.Perceptron: HalfSpaces,
    linear_model.RidgeClassifier: HalfSpaces,
    linear_model.RidgeClassifierCV: HalfSpaces,
    linear_model.SGDClassifier: HalfSpaces,
    LinearDiscriminantAnalysis: HalfSpaces,
    svm.LinearSVC: HalfSpaces,
    svm.NuSVC: HalfSpaces,
    svm.SVC: HalfSpaces,
}


def find_class(estimator: Any) -> type[RuleClass]:
    """Return the estimator's class of rules, or raise with the reason why it has no bound."""
    found, name = KNOWN.get(type(estimator)), type(estimator).__name__
    if found is None:
        raise Refusal(
            f"Complexity cannot certify {name}: it knows no limit on what its rules can fit. It "
            "takes Stump, Intervals, Histogram, FiniteClass, RampClassifier and StagewiseRegressor "
            "from riskbound.models, linear classifiers, DecisionTreeClassifier with max_leaf_nodes "
            "or max_depth, and any classifier of two classes with a vc_dimension that you have "
            "proved. HoldOut certifies any model; diagnose_complexity shows how well a classifier "
            "fits random labels, but guarantees nothing."
        )
    if found is HalfSpaces and getattr(estimator, "kernel", "linear") != "linear":
        raise Refusal(
            f"Complexity cannot certify {name} with kernel={estimator.kernel!r}, which may fit any "
            "labels. Use kernel='linear', RampClassifier(kernel='rbf'), or Compression."
        )
    if found is Trees and estimator.max_depth is None and estimator.max_leaf_nodes is None:
        raise Refusal(
            f"Complexity cannot certify {name} without a limit, since it can fit any labels. Set "
            "max_leaf_nodes or max_depth, or use HoldOut."
        )
    if found is Trees and getattr(estimator, "categorical_features", None) is not None:
        raise Refusal(
            "Complexity counts threshold splits, and a split on a set of categories has far more "
            "choices. Leave categorical_features=None and encode them, or use HoldOut."
        )
    return found
