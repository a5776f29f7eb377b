"""The map from a few rows to a model. It must be defined for any rows, and see no others."""

import hashlib
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import clone, is_classifier
from sklearn.dummy import DummyClassifier, DummyRegressor

from riskbound._base.held_warnings import ignoring_warnings
from riskbound._base.inputs import Rows
from riskbound.fitting.rows import take_rows


def rebuild(estimator: Any, X: Any, y: NDArray[Any]) -> Any:
    """Fit a fresh clone on these rows; or a constant, if they are too few or of one class.

    A constant may also hide a wrong setting. Whoever keeps one calls :func:`check_can_fit`.
    """
    classifies = is_classifier(estimator)
    if not classifies or np.any(y != y[0]):
        try:
            return _fit_and_try(estimator, X, y)
        except (ValueError, ArithmeticError, IndexError):
            pass
    return _fit_and_try(DummyClassifier() if classifies else DummyRegressor(), X, y)


def is_fallback(model: Any, estimator: Any) -> bool:
    """Whether :func:`rebuild` gave a constant in place of ``estimator``."""
    return type(model) is not type(estimator)


def check_can_fit(estimator: Any, X: Any, y: NDArray[Any]) -> None:
    """Raise the estimator's own error, if it fails even on all the rows."""
    if np.any(y != y[0]):
        _fit_and_try(estimator, X, y)


def _fit_and_try(estimator: Any, X: Any, y: NDArray[Any]) -> Any:
    # Small, hard subsets draw complaints that say nothing about the user's data.
    with ignoring_warnings((UserWarning, RuntimeWarning)):
        model = clone(estimator).fit(X, y)
        model.predict(first := take_rows(X, [0]))  # k-NN fails only here, with fewer than k rows
        if hasattr(model, "decision_function"):
            model.decision_function(first)  # and NearestCentroid here, with no spread
    return model


def content_order(X: Any, y: NDArray[Any], seed: int) -> Rows:
    """Return the rows' positions, sorted by a seeded hash of each row's values and target.

    The order settles ties and is the order of every fit. A file's own order may depend on other
    rows, as when it was sorted by a model's score. A hash of each row alone cannot, and it keeps
    the order of any two rows when others are dropped.
    """
    with np.errstate(over="ignore"):
        keys = [
            hashlib.blake2b(f"{seed} {target!r} ".encode() + content, digest_size=16).digest()
            for target, content in zip(y.tolist(), _contents(X), strict=True)
        ]
    return np.argsort(np.array(keys), kind="stable")


def _contents(X: Any) -> Iterator[bytes]:
    """Yield each row as bytes: the same for dense and sparse, and whatever the last bits are."""
    if sparse.issparse(X):
        X = sparse.csr_array(X, dtype=np.float32, copy=True)
        X.sum_duplicates()
        X.eliminate_zeros()
        for start, stop in pairwise(X.indptr):
            yield X.indices[start:stop].astype(np.int64).tobytes() + X.data[start:stop].tobytes()
        return
    for row in X if isinstance(X, list) else np.asarray(X):
        try:
            values = np.asarray(row, dtype=np.float32).ravel()
        except (TypeError, ValueError):  # text or categories
            yield repr(row.tolist() if isinstance(row, np.ndarray) else row).encode()
        else:
            columns = np.flatnonzero(values)
            yield columns.astype(np.int64).tobytes() + values[columns].tobytes()
