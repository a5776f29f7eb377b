"""The best union of a few intervals of one column."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_array

from riskbound._base.refusal import Refusal
from riskbound.bounds.checks import check_whole
from riskbound.models.two_classes import TwoClassModel, check_signs, sums_below_cuts


class Intervals(TwoClassModel):
    """Predict the second class inside some intervals of one column, with the fewest errors.

    Parameters
    ----------
    n_intervals : int, default 1
        The most intervals. On one column, the VC dimension is twice this.
    feature : int, optional
        The column's position. By default the best column, which a bound then pays for.

    Attributes
    ----------
    feature_ : int
    intervals_ : ndarray of shape (at most n_intervals, 2)
        Increasing ``(low, high]`` pairs. An end may be infinite.

    Examples
    --------
    >>> Intervals(2).fit([[1], [2], [3], [4], [5]], [0, 1, 0, 1, 1]).intervals_.tolist()
    [[1.5, 2.5], [3.5, inf]]
    """

    def __init__(self, n_intervals: int = 1, *, feature: int | None = None) -> None:
        self.n_intervals = n_intervals
        self.feature = feature

    def fit(self, X: Any, y: Any) -> Self:
        """Find the intervals by dynamic programming, in time ``n_intervals * X.size``."""
        X, signs = self._learning_rows(X, y)
        most = -1
        for feature in self.features(X.shape[1]):
            thresholds, below = sums_below_cuts(X[:, feature], signs)
            gains = list(self._gains(below))
            if gains[-1][-1] > most:
                most, self.feature_ = gains[-1][-1], feature
                self.intervals_ = thresholds[_trace_back(gains, below)].reshape(-1, 2)
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """Predict the second class inside the intervals, and the first outside."""
        column = self._new_rows(X)[:, self.feature_]
        return self._labels(np.searchsorted(self.intervals_.ravel(), column) % 2 == 1)

    def features(self, n_features: int) -> Sequence[int]:
        """Return the positions of the columns that the class may use."""
        if self.feature is None:
            return range(n_features)
        if check_whole("feature", self.feature, 0) >= n_features:
            raise Refusal(f"feature is {self.feature}, but X has only {n_features} columns.")
        return [int(self.feature)]

    def suprema(self, X: Any, signs: Any) -> NDArray[np.int64]:
        """Return each draw's exact supremum over the class, as :meth:`Stump.suprema` does."""
        X, signs = check_signs(X, signs)
        inside = np.zeros(signs.shape[1], dtype=np.int64)
        for feature in self.features(X.shape[1]):
            for gains in self._gains(sums_below_cuts(X[:, feature], signs)[1]):
                inside = np.maximum(inside, gains[-1])
        return np.asarray(2 * inside - signs.sum(axis=0, dtype=np.int64))

    def count_labelings(self, X: Any) -> int:
        """Count the ways in which the class labels these rows; those of two columns count twice."""
        X = check_array(X, dtype=np.float64)
        n_ends = 2 * check_whole("n_intervals", self.n_intervals)
        sizes = [len(np.unique(X[:, feature])) for feature in self.features(X.shape[1])]
        return sum(math.comb(size, i) for size in sizes for i in range(min(size, n_ends) + 1))

    def _gains(self, below: NDArray[np.int64]) -> Iterator[NDArray[np.int64]]:
        """Yield, for 0, 1, ... intervals, the most weight that they can cover below each cut."""
        yield (gains := np.zeros_like(below))
        for _ in range(min(check_whole("n_intervals", self.n_intervals), len(below) // 2)):
            opened = np.maximum.accumulate(gains - below, axis=0)
            yield (gains := np.maximum.accumulate(opened + below, axis=0))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True
        return tags


def _trace_back(gains: list[NDArray[np.int64]], below: NDArray[np.int64]) -> list[int]:
    """Return the cuts that open and close the best intervals, using as few as will do."""
    cuts: list[int] = []
    end = len(below) - 1
    for more, fewer in zip(gains[:0:-1], gains[-2::-1], strict=True):
        if more[end] > fewer[end]:
            close = int(np.argmax(more == more[end]))
            end = int(np.argmax((fewer - below)[:close]))
            cuts = [end, close, *cuts]
    return cuts
