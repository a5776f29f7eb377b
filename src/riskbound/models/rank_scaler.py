"""A scaling that tames long tails and keeps the gaps between values."""

from typing import Any, Self

import numpy as np
from scipy.stats import rankdata
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from riskbound._base.inputs import Floats

_MOST_KNOTS, _MOST_ROWS = 101, 50_000


class RankScaler(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Replace each value by the sum of its standard score and its rank's, standardised again.

    A column of two values becomes 0 and 1, so that a rare category is no outlier. A value past
    those seen in ``fit`` counts as the nearest of them.

    Examples
    --------
    >>> RankScaler().fit_transform([[1, 5], [2, 5], [3, 5], [1000, 7]]).round(1)
    array([[-1. ,  0. ],
           [-0.5,  0. ],
           [-0.1,  0. ],
           [ 1.6,  1. ]])
    """

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn a rising, piecewise linear map for each column."""
        X = validate_data(self, X, dtype=np.float64)
        values = np.sort(X[:: -(-len(X) // _MOST_ROWS)].T, axis=1)
        scaled = _standard(_standard(values) + _standard(rankdata(values, axis=1)))
        at = np.unique(np.linspace(0, values.shape[1] - 1, _MOST_KNOTS).astype(int))
        self.knots_, self.heights_ = values[:, at], scaled[:, at]
        self.is_two_valued_ = ((values == values[:, :1]) | (values == values[:, -1:])).all(axis=1)
        return self

    def transform(self, X: Any) -> Floats:
        """Apply the maps."""
        check_is_fitted(self)
        X = validate_data(self, X, dtype=np.float64, reset=False)
        low, high = self.knots_[:, 0], self.knots_[:, -1]
        scaled: Floats = (X.clip(low, high) - low) / np.where(high > low, high - low, 1)
        for at in np.flatnonzero(~self.is_two_valued_):
            scaled[:, at] = np.interp(X[:, at], self.knots_[at], self.heights_[at])
        return scaled


def _standard(rows: Floats) -> Floats:
    spread = rows.std(axis=1, keepdims=True)
    return np.asarray((rows - rows.mean(axis=1, keepdims=True)) / np.where(spread > 0, spread, 1))
