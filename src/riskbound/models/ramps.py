"""Inputs on which a linear model becomes a sum of curves, one for each column."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from riskbound._base.inputs import Floats

_QUANTILES = (0, 0.1, 0.3, 0.5, 0.7, 0.9, 0.97, 1)


class Ramps(TransformerMixin, BaseEstimator):
    """Beside each column, add ramps that rise from 0 to 1 between two of its quantiles.

    A penalty on their weights is then a penalty on the curve's slopes. A column of two values
    needs none.

    Examples
    --------
    >>> Ramps().fit([[0, 0], [2, 1], [4, 1]]).transform([[3, 1]])
    array([[3. , 1. , 1. , 0.5]])
    """

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn where each ramp starts and ends."""
        X = validate_data(self, X, dtype=np.float64)
        knots = np.quantile(X[:: 1 + len(X) // 20_000], _QUANTILES, axis=0, method="nearest").T
        rises = np.diff(knots) > 0
        self.columns_, at = np.nonzero(rises & (rises.sum(axis=1, keepdims=True) > 1))
        self.starts_, self.ends_ = knots[self.columns_, at], knots[self.columns_, at + 1]
        return self

    def transform(self, X: Any) -> Floats:
        """Return the columns, and then the ramps."""
        check_is_fitted(self)
        X = validate_data(self, X, dtype=np.float64, reset=False)
        ramps = (X[:, self.columns_] - self.starts_) / (self.ends_ - self.starts_)
        return np.hstack([X, ramps.clip(0, 1, out=ramps)])
