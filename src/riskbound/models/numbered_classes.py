"""Any labels for a classifier that takes only 0, 1, 2 and so on, as XGBoost's does."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone

from riskbound._base.inputs import Floats


class NumberedClasses(MetaEstimatorMixin, ClassifierMixin, BaseEstimator):
    """Number the classes for ``estimator``, and name them again in its answers."""

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def fit(self, X: Any, y: Any) -> Self:
        """Fit a clone on the classes' numbers."""
        self.classes_, numbers = np.unique(y, return_inverse=True)
        self.estimator_ = clone(self.estimator).fit(X, numbers)
        return self

    def predict(self, X: Any) -> Any:
        """Return the classes."""
        return self.classes_[self.estimator_.predict(X)]

    def predict_proba(self, X: Any) -> Floats:
        """Return a column of probabilities for each of ``classes_``."""
        return np.asarray(self.estimator_.predict_proba(X), float)
