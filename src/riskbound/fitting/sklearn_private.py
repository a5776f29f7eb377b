"""Every use of a private scikit-learn name in this package. Check it against each new release."""

from collections.abc import Iterator
from copy import copy
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn import get_config
from sklearn.model_selection._search import BaseSearchCV
from sklearn.utils import _safe_indexing


def is_routing() -> bool:
    """Say whether metadata routing is on."""
    return bool(get_config()["enable_metadata_routing"])


def is_search_cv(estimator: Any) -> bool:
    """Say whether ``estimator`` is one of scikit-learn's searchers, or extends them."""
    return isinstance(estimator, BaseSearchCV)


def legacy_type(estimator: Any) -> str | None:
    """Return the kind of an estimator that states it as scikit-learn once did, and not in tags."""
    return getattr(estimator, "_estimator_type", None)


def index_rows(X: Any, rows: NDArray[np.intp]) -> Any:
    """Return these rows of any table that scikit-learn accepts."""
    return _safe_indexing(X, rows)


def response_methods(scorer: Any) -> Any:
    """Return the estimator methods that a scikit-learn scorer can use, in order of preference."""
    wanted = scorer._response_method
    return [wanted] if isinstance(wanted, str) else wanted


def accepts_weights(scorer: Any) -> bool | None:
    """Say whether a scikit-learn scorer takes ``sample_weight``; None for any other scorer."""
    return scorer._accept_sample_weight() if hasattr(scorer, "_accept_sample_weight") else None


def has_callbacks(estimator: Any) -> bool:
    """Say whether callbacks are set on ``estimator``."""
    return hasattr(estimator, "_skl_callbacks")


def has_requests(estimator: Any) -> bool:
    """Say whether metadata is requested. A clone's request still points to the first estimator."""
    return hasattr(estimator, "_metadata_request")


def has_valid_steps(pipeline: Any) -> bool:
    """Say whether a pipeline's steps and their names pass the checks of its ``fit``."""
    try:
        pipeline._validate_steps()
    except (TypeError, ValueError):
        return False
    return True


def check_parameters(estimator: Any) -> None:
    """Raise if ``fit`` would reject one of the estimator's parameters."""
    estimator._validate_params()


def searches_by_brute_force(neighbours: Any) -> bool:
    """Say whether a fitted neighbour search uses no tree."""
    return bool(neighbours._fit_method == "brute")


def pruned_copy(tree: Any, ccp_alpha: float) -> Any:
    """Return a fitted, unpruned tree as its ``fit`` would have left it with this ``ccp_alpha``."""
    pruned = copy(tree)
    pruned.ccp_alpha = ccp_alpha
    pruned._prune_tree()
    return pruned


def forest_inputs(forest: Any, X: Any) -> Any:
    """Check and convert new rows for the ``tree_`` objects of a fitted forest."""
    return forest._validate_X_predict(X)


def build_trees(forest: Any, X: NDArray[np.float32], y: NDArray[Any]) -> Iterator[Any]:
    """Yield, without end, the ``tree_`` objects that a fitted forest's settings give on these rows.

    Classes in ``y`` are numbered from zero.
    """
    from sklearn.tree import _classes as internals

    first = forest.estimators_[0]
    if hasattr(forest, "classes_"):
        criteria, size = internals.CRITERIA_CLF, first.tree_.n_classes
    else:
        criteria, size = internals.CRITERIA_REG, len(y)
    targets = np.ascontiguousarray(y[:, None], dtype=np.float64)
    missing = first._compute_missing_values_in_feature_mask(X)
    make_tree, shape, _ = first.tree_.__reduce__()
    largest, leaf = np.iinfo(np.int32).max, first.min_samples_leaf
    split, depth = max(first.min_samples_split, 2 * leaf), first.max_depth or largest
    # Seeding a generator again is far quicker than making one.
    seeds, draws = np.random.RandomState(forest.random_state), np.random.RandomState(0)
    while True:
        seed, weights = seeds.randint(largest), None
        if forest.bootstrap:
            draws.seed(seed)
            sample = draws.randint(0, len(y), forest._n_samples_bootstrap)
            weights = np.bincount(sample, minlength=len(y)).astype(np.float64)
        draws.seed(seed)
        splitter = internals.DENSE_SPLITTERS[first.splitter](
            criteria[first.criterion](1, size), first.max_features_, leaf, 0.0, draws, None
        )
        tree = make_tree(*shape)
        internals.DepthFirstTreeBuilder(
            splitter, split, leaf, 0.0, depth, first.min_impurity_decrease
        ).build(tree, X, targets, weights, missing)
        yield tree
