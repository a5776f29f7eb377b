"""Forests: a smaller forest is the first trees of a larger one with the same seed."""

from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import clone
from sklearn.ensemble import (
    ExtraTreesClassifier,
    ExtraTreesRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.utils import check_array

from riskbound.fitting.data import encode_labels
from riskbound.fitting.paths.shared_path import Responses, SharedPath, is_count, is_seeded, require
from riskbound.fitting.sklearn_private import build_trees, forest_inputs

PILOT_TREES = 2
_BUILDER_PARAMETERS = {
    *("bootstrap", "criterion", "max_depth", "max_features", "max_samples"),
    *("min_impurity_decrease", "min_samples_leaf", "min_samples_split"),
    *("n_estimators", "n_jobs", "random_state"),
}


class ForestPath(SharedPath):
    """Grow the largest forest, and average its trees as far as each size.

    On a small table, cloning each tree and checking its rows takes longer than growing it, so the
    tree builder is called directly. It is private, so scikit-learn fits the first trees itself,
    and ours must equal those.
    """

    types = (
        RandomForestClassifier,
        RandomForestRegressor,
        ExtraTreesClassifier,
        ExtraTreesRegressor,
    )
    varied = ("n_estimators",)

    @staticmethod
    def accepts(estimator: Any) -> bool:
        return is_count(estimator.n_estimators) and is_seeded(estimator) and not estimator.oob_score

    def fit(self, X: Any, y: NDArray[Any], weights: Any) -> None:
        largest = max(self.members, key=lambda member: member.n_estimators)
        if weights is None and not sparse.issparse(X) and _suits_builder(largest):
            self.forest = clone(largest).set_params(n_estimators=PILOT_TREES).fit(X, y)
            X = check_array(X, dtype=np.float32, ensure_all_finite=False)
            y = encode_labels(y)[1] if hasattr(self.forest, "classes_") else y
            trees = build_trees(self.forest, X, y)
            self.trees = list(islice(trees, PILOT_TREES))
            require(all(map(_is_same_tree, self.trees, self.forest.estimators_)))
            self.trees += islice(trees, largest.n_estimators - PILOT_TREES)
        else:
            self.forest = clone(largest).fit(X, y, sample_weight=weights)
            self.trees = [tree.tree_ for tree in self.forest.estimators_]
        self.classes = getattr(self.forest, "classes_", None)

    def respond(self, method: str, X: Any) -> Responses:
        require(method in ("predict", "predict_proba"))
        X = forest_inputs(self.forest, X)
        sizes = self.positions_by("n_estimators")
        total: Any = 0.0
        for size, tree in enumerate(self.trees, start=1):
            leaves = tree.predict(X)
            total += leaves[:, 0] if self.classes is None else leaves
            for position in sizes.get(size, ()):
                mean = total / size
                if self.classes is not None and method == "predict":
                    mean = self.classes.take(mean.argmax(axis=1))
                yield position, mean


def _suits_builder(forest: Any) -> bool:
    """Say whether every parameter of ``forest`` is either known to the builder or switched off."""
    params = forest.get_params(deep=False)
    others = (params[name] for name in params.keys() - _BUILDER_PARAMETERS)
    return (
        all(value is None or (np.isscalar(value) and not value) for value in others)
        and forest.n_estimators > PILOT_TREES
        and forest.n_jobs in (None, 1)
        and is_count(forest.min_samples_leaf)
        and is_count(forest.min_samples_split)
    )


def _is_same_tree(ours: Any, theirs: Any) -> bool:
    names = ("children_left", "feature", "threshold", "missing_go_to_left", "value")
    return all(np.array_equal(getattr(ours, name), getattr(theirs.tree_, name)) for name in names)
