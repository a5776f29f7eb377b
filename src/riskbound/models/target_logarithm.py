"""A scale for a target with a long upper tail, such as a price."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from riskbound._base.inputs import Floats


class TargetLogarithm(TransformerMixin, BaseEstimator):
    """Take a standardised logarithm, after a shift where some targets are not positive.

    On the way back no value passes those seen in ``fit`` by over a tenth of their range, since the
    exponential of a wild guess is wilder still.

    Examples
    --------
    >>> scale = TargetLogarithm().fit([[1], [100]])
    >>> scale.inverse_transform([[0], [50]]).round(1)
    array([[ 10. ],
           [109.9]])
    """

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn from the targets ``X``."""
        values = np.asarray(X, float)
        low, high = float(values.min()), float(values.max())
        self.shift_ = 0.0 if low > 0 else float(values.std() / 2 or 1) - low
        self.largest_ = float(np.log(high + (high - low) / 10 + self.shift_))
        logarithms = np.log(values + self.shift_)
        self.centre_, self.spread_ = float(logarithms.mean()), float(logarithms.std() or 1)
        return self

    def transform(self, X: Any) -> Floats:
        """Return the standardised logarithms."""
        return np.asarray((np.log(np.asarray(X) + self.shift_) - self.centre_) / self.spread_)

    def inverse_transform(self, X: Any) -> Floats:
        """Return to the targets' own scale."""
        logarithms = np.minimum(np.asarray(X) * self.spread_ + self.centre_, self.largest_)
        return np.asarray(np.exp(logarithms) - self.shift_)
