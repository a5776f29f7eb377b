"""Skip scikit-learn's checks on a table that would plainly pass them."""

from typing import Any

import numpy as np
from sklearn import get_config
from sklearn.preprocessing import StandardScaler

from riskbound.fitting.cloning import own_params

_EPSILON = np.finfo(np.float64).eps


def is_plain_matrix(X: Any) -> bool:
    """Say whether ``X`` is a NumPy matrix of finite doubles, with at least one of them."""
    is_matrix = type(X) is np.ndarray and X.ndim == 2 and X.dtype == np.float64
    return bool(is_matrix and X.size and np.isfinite(X).all())


def is_plain_scaling(transformer: Any, X: Any) -> bool:
    """Say whether the two functions below give what the transformer's own methods would."""
    return (
        type(transformer) is StandardScaler
        and {*map(type, own_params(transformer).values())} == {bool}
        and not hasattr(transformer, "_sklearn_output_config")
        and not hasattr(transformer, "feature_names_in_")
        and get_config()["transform_output"] == "default"
        and is_plain_matrix(X)
        and getattr(transformer, "n_features_in_", X.shape[1]) == X.shape[1]
    )


def fit_standardise(scaler: Any, X: Any) -> Any:
    """Do ``scaler.fit_transform(X)`` by the library's corrected two-pass sums, digit for digit."""
    n_rows, scaler.n_features_in_ = X.shape
    scaler.mean_ = X.sum(axis=0) / n_rows
    gaps = X - scaler.mean_
    variance = ((gaps**2).sum(axis=0) - gaps.sum(axis=0) ** 2 / n_rows) / n_rows
    # A column whose variance could be rounding alone counts as constant.
    rounding = n_rows * _EPSILON * variance + (n_rows * scaler.mean_ * _EPSILON) ** 2
    scaler.scale_ = np.sqrt(np.where(variance <= rounding, 1, variance))
    return _divide(scaler, gaps if scaler.with_mean else X.copy(order="K"))


def standardise(scaler: Any, X: Any) -> Any:
    """Apply a fitted ``StandardScaler``, whose checks take far longer than its arithmetic."""
    return _divide(scaler, X - scaler.mean_ if scaler.with_mean else X.copy(order="K"))


def _divide(scaler: Any, X: Any) -> Any:
    if scaler.with_std:
        X /= scaler.scale_
    return X
