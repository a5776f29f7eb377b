"""The best single threshold on a single column."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_array

from riskbound._base.inputs import Floats
from riskbound.models.two_classes import Signs, TwoClassModel, check_signs, sums_below_cuts

_WIDE = 300  # columns times draws, from which a step of Python per row pays for itself


class Stump(TwoClassModel):
    """Predict one class above a threshold on one column, with the fewest training errors.

    A ``DecisionTreeClassifier`` of depth 1 minimises impurity instead, and may err more often.

    Attributes
    ----------
    feature_ : int
    threshold_ : float
        Midway between two training values; infinite if a constant is best.
    direction_ : int
        1 if values above the threshold get the second class, and -1 if they get the first.

    Examples
    --------
    >>> stump = Stump().fit([[5, 1], [5, 2], [5, 4]], ["a", "a", "b"])
    >>> stump.feature_, stump.threshold_
    (1, 3.0)
    """

    def fit(self, X: Any, y: Any) -> Self:
        """Try every cut of every column."""
        X, signs = self._learning_rows(X, y)
        most = -1
        for feature, column in enumerate(X.T):
            thresholds, below = sums_below_cuts(column, signs)
            agreement = below[-1] - 2 * below
            cut = int(np.abs(agreement).argmax())
            if abs(agreement[cut]) > most:
                most, self.feature_ = abs(agreement[cut]), feature
                self.threshold_ = float(thresholds[cut])
                self.direction_ = 1 if agreement[cut] >= 0 else -1
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """Predict the class of each row's side of the threshold."""
        is_above = self._new_rows(X)[:, self.feature_] > self.threshold_
        return self._labels(is_above == (self.direction_ == 1))

    def suprema(self, X: Any, signs: Any) -> NDArray[np.int64]:
        """Return the largest ``sum_i signs[i] f(X[i])`` over all stumps ``f`` into {-1, 1}.

        ``signs`` has shape (n_rows, n_draws) and holds -1, 0 and 1. The result is exact, with one
        value per draw. For fair signs, its mean over ``n_rows`` is the Rademacher complexity.

        Examples
        --------
        >>> Stump().suprema([[1], [2], [3]], [[-1, 1], [1, -1], [1, 1]]).tolist()
        [3, 1]
        """
        X, signs = check_signs(X, signs)
        if X.shape[1] * signs.shape[1] >= _WIDE:
            least, most = _sweep_ranks(X, signs)
        else:
            columns = (sums_below_cuts(column, signs)[1] for column in X.T)
            least, most = np.stack([(sums.min(axis=0), sums.max(axis=0)) for sums in columns], 1)
        total = signs.sum(axis=0, dtype=np.int64)
        return np.asarray(np.maximum(2 * most.max(axis=0) - total, total - 2 * least.min(axis=0)))

    def count_labelings(self, X: Any) -> int:
        """Count the ways in which stumps label these rows; those of two columns count twice."""
        columns = check_array(X, dtype=np.float64).T
        return 2 + 2 * sum(len(np.unique(column)) - 1 for column in columns)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True
        return tags


def _sweep_ranks(X: Floats, signs: Signs) -> NDArray[np.int64]:
    """Return the least and the greatest sum below a cut, for each column and draw.

    Going down the ranks keeps all the running sums in cache, which ``cumsum`` does not.
    """
    order = np.argsort(X, axis=0)
    values = np.take_along_axis(X, order, axis=0)
    is_cut = values[1:] > values[:-1]
    weights = signs.astype(np.int16 if len(X) < 2**15 else np.int32)
    below, least, most = np.zeros((3, X.shape[1], signs.shape[1]), dtype=weights.dtype)
    has_no_ties = np.asarray(is_cut.all(axis=1))
    for rows, cuts, no_ties in zip(order[:-1], is_cut, has_no_ties, strict=True):
        below += weights[rows]
        allowed = below if no_ties else below * cuts[:, None]  # 0 is the cut below all rows
        np.minimum(least, allowed, out=least)
        np.maximum(most, allowed, out=most)
    return np.array([least, most], dtype=np.int64)
