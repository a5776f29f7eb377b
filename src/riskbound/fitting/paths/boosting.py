"""Boosting: a shorter run is the first stages of a longer one with the same seed."""

from typing import Any

from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.ensemble import (
    GradientBoostingClassifier,
    GradientBoostingRegressor,
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
)

from riskbound._base.threads import spare_threads
from riskbound.fitting.paths.shared_path import Responses, SharedPath, is_count, is_seeded


class BoostingPath(SharedPath):
    """Run the longest member, and read the others off its staged predictions."""

    types = (GradientBoostingClassifier, GradientBoostingRegressor)
    varied = ("n_estimators",)

    @staticmethod
    def accepts(estimator: Any) -> bool:
        own_start = estimator.init in (None, "zero")
        return is_count(estimator.n_estimators) and is_seeded(estimator) and own_start

    def fit(self, X: Any, y: NDArray[Any], weights: Any) -> None:
        longest = max(self.members, key=lambda member: getattr(member, self.varied[0]))
        self.model = clone(longest).fit(X, y, sample_weight=weights)
        self.classes = getattr(self.model, "classes_", None)

    def respond(self, method: str, X: Any) -> Responses:
        waiting = self.positions_by(self.varied[0])
        for stage, response in enumerate(getattr(self.model, f"staged_{method}")(X), start=1):
            if method == "decision_function" and response.shape[1:] == (1,):
                response = response.ravel()
            for position in waiting.pop(stage, ()):
                yield position, response
        # The run stopped early, as it would have for every member allowed more stages.
        for positions in waiting.values():
            for position in positions:
                yield position, response


class HistogramBoostingPath(BoostingPath):
    """The same for histogram boosting, which names its stage count differently."""

    types = (HistGradientBoostingClassifier, HistGradientBoostingRegressor)
    varied = ("max_iter",)

    @staticmethod
    def accepts(estimator: Any) -> bool:
        return is_count(estimator.max_iter) and is_seeded(estimator)

    def fit(self, X: Any, y: NDArray[Any], weights: Any) -> None:
        # Its threads share out columns and never split a sum, so results do not depend on them.
        with spare_threads():
            super().fit(X, y, weights)
