"""The scale on which a regressor learns its target."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from riskbound._base.inputs import Floats


class TargetScale(TransformerMixin, BaseEstimator):
    """Standardise a target, and return in double precision whatever the regressor gave.

    Parameters
    ----------
    logarithm : bool
        First take logarithms, after a shift where some targets are not positive. On the way back
        no value then passes those seen in ``fit`` by over a tenth of their range, since the
        exponential of a wild guess is wilder still.

    Examples
    --------
    >>> TargetScale(logarithm=True).fit([[1], [100]]).inverse_transform([[0], [50]]).round(1)
    array([[ 10. ],
           [109.9]])
    """

    def __init__(self, logarithm: bool = False) -> None:
        self.logarithm = logarithm

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn from the targets ``X``."""
        values = np.asarray(X, float)
        low, high = float(values.min()), float(values.max())
        self.shift_ = 0.0 if low > 0 else float(values.std() / 2 or 1) - low
        self.largest_ = high + (high - low) / 10
        values = self._bent(values)
        self.centre_, self.spread_ = float(values.mean()), float(values.std() or 1)
        return self

    def transform(self, X: Any) -> Floats:
        """Return values with mean 0 and variance 1."""
        return (self._bent(np.asarray(X, float)) - self.centre_) / self.spread_

    def inverse_transform(self, X: Any) -> Floats:
        """Return to the targets' own scale."""
        values: Floats = np.asarray(X, float) * self.spread_ + self.centre_
        if self.logarithm:
            values = np.exp(np.minimum(values, self._bent(self.largest_))) - self.shift_
        return values

    def _bent(self, values: Any) -> Floats:
        return np.asarray(np.log(values + self.shift_) if self.logarithm else values)
