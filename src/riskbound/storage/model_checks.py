"""Check a loaded model's arrays against each other, before compiled code trusts them.

scikit-learn's trees, neighbour indexes and SVMs follow stored indices without checking them, so
a wrong one reads or writes outside an array.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.cluster import KMeans, MiniBatchKMeans
from sklearn.ensemble import (
    ExtraTreesClassifier,
    ExtraTreesRegressor,
    GradientBoostingClassifier,
    GradientBoostingRegressor,
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
    IsolationForest,
    RandomForestClassifier,
    RandomForestRegressor,
    RandomTreesEmbedding,
)
from sklearn.neighbors import BallTree, KDTree
from sklearn.svm import SVC, SVR, NuSVC, NuSVR, OneClassSVM
from sklearn.tree import BaseDecisionTree

from riskbound.models.columns import TableEncoder
from riskbound.models.number_plans import are_sound

_STAGED = (GradientBoostingClassifier, GradientBoostingRegressor)
_FORESTS = (
    *(RandomForestClassifier, RandomForestRegressor, ExtraTreesClassifier, ExtraTreesRegressor),
    *(RandomTreesEmbedding, *_STAGED),
)


def model_parts(model: Any) -> Iterator[Any]:
    """Yield each object that a model holds, once."""
    seen, waiting = set(), [model]
    while waiting:
        part = waiting.pop()
        if isinstance(part, str | int | float | type) or id(part) in seen:
            continue
        seen.add(id(part))
        yield part
        if isinstance(part, dict):
            waiting += part.values()
        elif isinstance(part, list | tuple | set):
            waiting += part
        elif isinstance(part, np.ndarray):
            waiting += part.ravel().tolist() if part.dtype == object else ()
        elif not callable(part) or hasattr(part, "fit"):
            waiting += getattr(part, "__dict__", {}).values()


def unsound_part(model: Any) -> str | None:
    """Name the type of a part whose arrays do not fit together, if there is one."""
    for part in model_parts(model):
        for kinds, fitted, is_sound in _CHECKS:
            if isinstance(part, kinds) and (fitted is None or hasattr(part, fitted)):
                try:
                    if not is_sound(part):
                        return type(part).__name__
                except (AttributeError, LookupError, TypeError, ValueError):
                    return type(part).__name__
    return None


def _within(indices: Any, low: Any, high: int) -> bool:
    return bool(np.all((low <= indices) & (indices < high)))


def _descends(is_split: Any, left: Any, right: Any) -> bool:
    """Say whether each child comes after its parent, so that every path ends in a leaf."""
    after, size = np.flatnonzero(is_split) + 1, len(is_split)
    return size > 0 and all(_within(each[is_split], after, size) for each in (left, right))


def _tree(model: Any) -> bool:
    tree = model.tree_
    if not 0 < tree.node_count <= tree.capacity or tree.n_features != model.n_features_in_:
        return False
    left, right = tree.children_left, tree.children_right
    is_split = left != -1
    return (
        _descends(is_split, left, right)
        and _within(tree.feature[is_split], 0, tree.n_features)
        and bool(np.all(right[~is_split] == -1))
        and tree.value[0].size > 0
    )


def _forest(model: Any) -> bool:
    """Its trees are given rows that only the forest has checked."""
    trees = model.estimators_
    if isinstance(model, _STAGED):
        n_classes = len(getattr(model, "classes_", ()))
        if trees.shape[1] != (n_classes if n_classes > 2 else 1):
            return False
        trees = trees.ravel()
    return all(
        isinstance(tree, BaseDecisionTree) and tree.tree_.n_features == model.n_features_in_
        for tree in trees
    )


def _isolation_forest(model: Any) -> bool:
    widths = map(len, model.estimators_features_)
    return all(
        tree.tree_.n_features == width <= model.n_features_in_
        for tree, width in zip(model.estimators_, widths, strict=True)
    )


def _boosted_trees(model: Any) -> bool:
    is_category = np.asarray(model._bin_mapper.is_categorical_, bool)
    for tree in (tree for stage in model._predictors for tree in stage):
        is_split = tree.nodes["is_leaf"] == 0
        splits = tree.nodes[is_split]
        by_category = splits[splits["is_categorical"] != 0]
        bitsets = tree.raw_left_cat_bitsets, tree.binned_left_cat_bitsets
        if not (
            _descends(is_split, tree.nodes["left"], tree.nodes["right"])
            and _within(splits["feature_idx"], 0, min(model.n_features_in_, len(is_category)))
            and is_category[by_category["feature_idx"]].all()
            and all(_within(by_category["bitset_idx"], 0, len(each)) for each in bitsets)
            and all(each.shape[1] == 8 for each in bitsets)
        ):
            return False
    return True


def _neighbour_index(index: Any) -> bool:
    data, order, nodes, bounds, _, _, n_nodes, *rest = index.__getstate__()
    is_split = nodes["is_leaf"] == 0
    left = 2 * np.arange(len(nodes)) + 1
    return (
        bounds.shape == (2 if isinstance(index, KDTree) else 1, n_nodes, data.shape[1])
        and (len(nodes), len(order)) == (n_nodes, len(data))
        and _descends(is_split, left, left + 1)
        and _within(order, 0, len(data))
        and _within(nodes["idx_start"], 0, len(data) + 1)
        and _within(nodes["idx_end"], nodes["idx_start"], len(data) + 1)
        and (rest[-1] is None or len(rest[-1]) == len(data))  # the rows' weights
    )


def _neighbours(model: Any) -> bool:
    n_rows, width = model._fit_X.shape
    if (n_rows, width) != (model.n_samples_fit_, model.n_features_in_):
        return False
    if not hasattr(model, "classes_") or model.outputs_2d_:
        return True
    return model._y.shape == (n_rows,) and _within(model._y, 0, len(model.classes_))


def _svm(model: Any) -> bool:
    n_vectors, counts, width = len(model.support_), model._n_support, model.shape_fit_[1]
    n_pairs = len(counts) * (len(counts) - 1) // 2
    if model.kernel == "precomputed" or callable(model.kernel):
        has_vectors = _within(model.support_, 0, model.shape_fit_[0])
    else:
        has_vectors = model.support_vectors_.shape == (n_vectors, model.n_features_in_)
        has_vectors &= width == model.n_features_in_
    is_classifier = isinstance(model, SVC | NuSVC)
    return (
        has_vectors
        and len(counts) == (len(model.classes_) if is_classifier else 2) >= 2
        and (not is_classifier or (counts.min() >= 0 and counts.sum() == n_vectors))
        and model._dual_coef_.shape == (len(counts) - 1, n_vectors)
        and model._intercept_.shape == (n_pairs,)
        and {(model._probA.size, model._probB.size)} <= {(0, 0), (n_pairs, n_pairs)}
    )


def _centres(model: Any) -> bool:
    return bool(model.cluster_centers_.shape[1] == model.n_features_in_)


def _encoder(model: Any) -> bool:
    """NumPy checks these indices, but would wrap a negative one and stretch a short array."""
    positions = [*model.numbers_["position"].tolist(), *(plan["position"] for plan in model.plans_)]
    return (
        are_sound(model.numbers_)
        and len(set(positions)) == len(positions)
        and _within(np.array(positions), 0, model.n_features_in_)
    )


def _compressed(matrix: Any) -> bool:
    matrix.check_format(full_check=True)
    return True


# The types, the attribute that shows that one is fitted, and its check.
_CHECKS: list[tuple[Any, str | None, Callable[[Any], bool]]] = [
    (BaseDecisionTree, "tree_", _tree),
    (_FORESTS, "estimators_", _forest),
    (IsolationForest, "estimators_", _isolation_forest),
    (
        (HistGradientBoostingClassifier, HistGradientBoostingRegressor),
        "_predictors",
        _boosted_trees,
    ),
    ((KDTree, BallTree), None, _neighbour_index),
    (object, "_fit_method", _neighbours),
    ((SVC, NuSVC, SVR, NuSVR, OneClassSVM), "support_", _svm),
    ((KMeans, MiniBatchKMeans), "cluster_centers_", _centres),
    (TableEncoder, "plans_", _encoder),
    ((sparse.csr_matrix, sparse.csr_array, sparse.csc_matrix, sparse.csc_array), None, _compressed),
]
