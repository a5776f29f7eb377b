"""Bound the length of every possible row, as uniform stability requires."""

import math
from numbers import Real
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.extmath import row_norms
from sklearn.utils.validation import check_is_fitted, validate_data

from riskbound._base.refusal import Refusal


class NormLimiter(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Shrink each row that is longer than ``radius`` to that length. It learns nothing.

    Parameters
    ----------
    radius : float, default 1.0
        The largest Euclidean norm of a transformed row.

    Examples
    --------
    >>> NormLimiter(5).fit_transform([[6, 8], [1, 2]])
    array([[3., 4.],
           [1., 2.]])
    """

    def __init__(self, radius: float = 1.0) -> None:
        self.radius = radius

    def fit(self, X: Any, y: Any = None) -> Self:
        """Note the number of columns."""
        if not (isinstance(self.radius, Real) and 0 < self.radius < math.inf):
            raise Refusal(f"radius must be a positive, finite number, not {self.radius!r}.")
        validate_data(self, X, accept_sparse="csr")
        return self

    def transform(self, X: Any) -> Any:
        """Return the rows, none longer than ``radius``."""
        check_is_fitted(self)
        X = validate_data(self, X, reset=False, accept_sparse="csr", dtype=np.float64, copy=True)
        if sparse.issparse(X):
            X.sum_duplicates()  # a cell that is stored in parts would count for too little
        factors = (self.radius / np.maximum(row_norms(X), self.radius))[:, None]
        return X.multiply(factors).tocsr() if sparse.issparse(X) else X * factors

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
