"""The classes with finitely many rules."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.base import clone

from riskbound._base.inputs import Floats
from riskbound._base.refusal import Refusal
from riskbound.bounds.rademacher import histogram_complexity
from riskbound.methods.complexity.measures import (
    BOUNDS,
    LOCAL_RADEMACHER,
    RADEMACHER,
    VC,
    RuleClass,
    Tally,
    tally,
)
from riskbound.models.finite_class import each_rule_predictions
from riskbound.models.two_classes import Signs

_MOST_CELLS_TO_TALLY = 256  # the counts have as many bits as there are cells, and all are stored


class ListedRules(RuleClass):
    """``FiniteClass``, measured from its matrix of losses. It takes any bounded loss."""

    two_classes_only = False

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
        return tally(self.model.losses_)

    def log_growth(self, n_points: int) -> float:
        return self.log_size()

    def entropy(self) -> float:
        return math.log(len(self._distinct))

    def labeling_tally(self) -> Tally:
        return tally(self._distinct.mean(axis=1))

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
