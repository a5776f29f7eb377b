"""What the estimators of the complexity bounds share: signs for classes, and cuts of a column."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_array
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


def sums_below_cuts(column: Floats, weights: NDArray[Any]) -> tuple[Floats, NDArray[np.int64]]:
    """Return a column's thresholds, from -inf to inf, and the weight at or below each.

    ``weights`` holds integers, with a row for each value; further axes are kept. A cut never
    parts equal values.
    """
    order = np.argsort(column)
    values = column[order]
    ends = np.flatnonzero(values[1:] > values[:-1])
    low, high = values[ends], values[ends + 1]
    middles = low / 2 + high / 2
    middles = np.where((low <= middles) & (middles < high), middles, low)  # neighbouring floats
    sums = np.zeros((len(ends) + 2, *weights.shape[1:]), dtype=np.int64)
    sums[1:] = np.cumsum(weights[order], axis=0, dtype=np.int64)[np.append(ends, -1)]
    return np.concatenate([[-np.inf], middles, [np.inf]]), sums


def check_signs(X: Any, signs: Any) -> tuple[Floats, Signs]:
    """Return a table of numbers, and a matrix of -1, 0 and 1 with a row for each of its rows."""
    X, signs = check_array(X, dtype=np.float64), np.asarray(signs)
    if signs.ndim == 2 and len(signs) == len(X) and signs.size:
        small = np.ascontiguousarray(signs, dtype=np.int8)
        if signs.min() >= -1 and signs.max() <= 1 and (small == signs).all():
            return X, small
    raise Refusal(
        f"signs must hold only -1, 0 and 1, in shape ({len(X)}, n_draws). Its shape: {signs.shape}."
    )
