"""What the two-class estimators of the complexity bounds share."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from riskbound._base.inputs import Floats
from riskbound._base.refusal import Refusal

Signs = NDArray[np.int8]


class TwoClassModel(ClassifierMixin, BaseEstimator):
    """A classifier of finite numbers that works with the signs -1 and +1 for its classes."""

    def _learning_rows(self, X: Any, y: Any) -> tuple[Floats, Signs]:
        X, y = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(y)
        classes = np.unique(y)
        if len(classes) > 2:
            raise Refusal(
                f"Only binary classification is supported by {type(self).__name__}, but y has "
                f"{len(classes)} classes. Use DecisionTreeClassifier or Histogram."
            )
        self.classes_ = classes
        return X, self.signs(y)

    def signs(self, y: Any) -> Signs:
        """Return +1 for the last of ``classes_``, and -1 for any other label."""
        return np.where(np.asarray(y) == self.classes_[-1], 1, -1).astype(np.int8)

    def _new_rows(self, X: Any) -> Floats:
        check_is_fitted(self)
        return np.asarray(validate_data(self, X, dtype=np.float64, reset=False))

    def _labels(self, is_positive: NDArray[np.bool_]) -> NDArray[Any]:
        return np.asarray(self.classes_[np.where(is_positive, -1, 0)])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags
