"""Rules that choose a subset in one go. The bound pays for the choice, so any rule is safe."""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import clone
from sklearn.metrics import pairwise_distances
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC, SVR, LinearSVC, NuSVC, NuSVR

from riskbound._base.refusal import Refusal
from riskbound.fitting.rows import take_rows

SubsetRule = Callable[[Any, Any, NDArray[Any]], ArrayLike]


def support_vectors(estimator: Any, X: Any, y: NDArray[Any]) -> ArrayLike:
    """Return the rows on or inside the margin of an SVM that is fitted on all rows."""
    model = estimator.fit(X, y)
    if not isinstance(model, LinearSVC):
        return np.asarray(model.support_)
    scores = model.decision_function(X).reshape(len(y), -1)
    signs = np.where(y[:, None] == model.classes_[-scores.shape[1] :], 1, -1)
    return np.flatnonzero((signs * scores).min(axis=1) <= 1.01)  # the solver is not exact


def condensed_neighbours(estimator: Any, X: Any, y: NDArray[Any]) -> ArrayLike:
    """Return Hart's (1968) condensed set: pass over the rows, keeping each that 1-NN gets wrong."""
    model = estimator.fit(X, y)
    options = {k: v for k, v in model.effective_metric_params_.items() if v is not None}
    kept, wrong = np.zeros(len(y), dtype=bool), np.ones(len(y), dtype=bool)
    nearest, row = np.full(len(y), np.inf), -1
    while (waiting := np.flatnonzero(wrong & ~kept)).size:
        row = waiting[np.searchsorted(waiting, row) % waiting.size]
        kept[row] = True
        distances = pairwise_distances(X, take_rows(X, [row]), model.effective_metric_, **options)
        closer = distances[:, 0] < nearest
        nearest[closer], wrong[closer] = distances[closer, 0], y[closer] != y[row]
    return kept


RULES: dict[str, SubsetRule] = {
    "support-vectors": support_vectors,
    "condensed": condensed_neighbours,
}


def check_rule_suits(rule: object, estimator: Any) -> None:
    """Raise unless a named rule can be applied to this estimator."""
    if rule == "support-vectors" and not isinstance(
        estimator, SVC | NuSVC | LinearSVC | SVR | NuSVR
    ):
        needed = "SVC, NuSVC, LinearSVC, SVR or NuSVR"
    elif rule == "condensed" and not (
        isinstance(estimator, KNeighborsClassifier) and estimator.n_neighbors == 1
    ):
        needed = "KNeighborsClassifier(n_neighbors=1)"
    else:
        return
    raise Refusal(
        f"subset={rule!r} needs {needed}, not {estimator!r}. Compression() with its default, "
        "Pick-to-Learn, takes any estimator."
    )


def choose_subset(rule: SubsetRule, estimator: Any, X: Any, y: NDArray[Any]) -> NDArray[np.bool_]:
    """Apply a rule, and return a mask: it drops the order and repeats, which are not paid for."""
    # The rule gets copies: whatever it wrote into the rows would reach the model.
    chosen = np.asarray(rule(clone(estimator), copy.deepcopy(X), y.copy()))
    mask = np.zeros(len(y), dtype=bool)
    is_mask = chosen.dtype == bool and chosen.shape == y.shape
    is_positions = chosen.dtype.kind in "iu" and chosen.ndim == 1
    if is_mask or (is_positions and np.all((chosen >= 0) & (chosen < len(y)))):
        mask[chosen] = True
    elif chosen.size:
        raise Refusal(
            f"A subset rule must return positions from 0 to {len(y) - 1}, or one Boolean for each "
            f"of the {len(y)} rows that it is given, not {np.array2string(chosen, threshold=6)}."
        )
    return mask
