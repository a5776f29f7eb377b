"""Decision trees: every pruning strength starts from the same full tree."""

from typing import Any

from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.tree import (
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    ExtraTreeClassifier,
    ExtraTreeRegressor,
)

from riskbound.fitting.paths.shared_path import Responses, SharedPath, is_amount, is_seeded
from riskbound.fitting.sklearn_private import pruned_copy


class PruningPath(SharedPath):
    """Grow one tree and prune it for each ``ccp_alpha``.

    Depths are not shared: a depth limit changes the random draws that break ties.
    """

    types = (DecisionTreeClassifier, DecisionTreeRegressor, ExtraTreeClassifier, ExtraTreeRegressor)
    varied = ("ccp_alpha",)

    @staticmethod
    def accepts(estimator: Any) -> bool:
        return is_amount(estimator.ccp_alpha) and is_seeded(estimator)

    def fit(self, X: Any, y: NDArray[Any], weights: Any) -> None:
        self.full = clone(self.members[0]).set_params(ccp_alpha=0.0)
        self.full.fit(X, y, sample_weight=weights)
        self.classes = getattr(self.full, "classes_", None)

    def respond(self, method: str, X: Any) -> Responses:
        # Grids often hold the very strengths at which a branch is cut, so the arithmetic must be
        # scikit-learn's own.
        for position, member in enumerate(self.members):
            yield position, getattr(pruned_copy(self.full, member.ccp_alpha), method)(X)
