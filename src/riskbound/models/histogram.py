"""A class for each cell of a grid."""

import math
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from riskbound._base.inputs import Codes, Floats
from riskbound._base.refusal import Refusal
from riskbound.bounds.checks import check_whole
from riskbound.models.two_classes import check_signs


class Histogram(ClassifierMixin, BaseEstimator):
    """Predict the commonest class in each cell of a grid, which makes the fewest training errors.

    Empty cells and ties go to the class that is commoner overall.

    Parameters
    ----------
    n_bins, n_features : int, default 4 and 2
        Without ``edges``, the grid cuts the ``n_features`` most telling columns at their quantiles.
        ``Complexity`` learns it from set-aside rows, since a bound needs a fixed grid.
    edges : dict or list, optional
        Increasing cut points by column, as ``{"age": [40, 65], 3: [0.5]}``; or one list, to cut
        every column. A value equal to a cut point falls below it.

    Attributes
    ----------
    edges_ : dict
        The cut points, by the column's position.
    n_cells_ : int
        All cells, empty or not.

    Examples
    --------
    >>> model = Histogram(edges=[0, 10]).fit([[-1], [5], [6], [20]], ["a", "b", "b", "a"])
    >>> model.predict([[7], [11]]).tolist()
    ['b', 'a']
    """

    def __init__(self, n_bins: int = 4, *, n_features: int = 2, edges: Any = None) -> None:
        self.n_bins = n_bins
        self.n_features = n_features
        self.edges = edges

    def fit(self, X: Any, y: Any) -> Self:
        """Count the classes in each cell."""
        X, y = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        self.edges_ = self._learn_edges(X, labels) if self.edges is None else self._given_edges()
        self.n_cells_ = math.prod(len(cuts) + 1 for cuts in self.edges_.values())
        bins = self._bins(X)
        _, first, cells = np.unique(_number_rows(bins), return_index=True, return_inverse=True)
        counts = _cross_table(cells, labels)
        overall = counts.sum(axis=0) / (len(y) + 1)
        self.occupied_bins_ = bins[first]
        self.votes_ = np.append((counts + overall).argmax(axis=1), overall.argmax())
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """Predict the class of each row's cell."""
        bins, n_occupied = self._new_bins(X), len(self.occupied_bins_)
        numbers = _number_rows(np.vstack([self.occupied_bins_, bins]))
        position = np.full(numbers.max() + 1, n_occupied)
        position[numbers[:n_occupied]] = np.arange(n_occupied)
        return np.asarray(self.classes_[self.votes_[position[numbers[n_occupied:]]]])

    def cells(self, X: Any) -> Codes:
        """Number, from 0, the cells that these rows occupy, and return each row's."""
        return _number_rows(self._new_bins(X))

    def suprema(self, X: Any, signs: Any) -> NDArray[np.int64]:
        """Return each draw's exact supremum over two-class labelings; see :meth:`Stump.suprema`."""
        cells, (_, signs) = self.cells(X), check_signs(X, signs)
        members = sparse.csr_array((np.ones_like(cells), (cells, np.arange(len(cells)))))
        return np.asarray(np.abs(members @ signs).sum(axis=0))

    def count_labelings(self, X: Any, n_classes: int = 2) -> int:
        """Count the ways in which the class labels these rows."""
        return int(n_classes ** (int(self.cells(X).max()) + 1))

    def _new_bins(self, X: Any) -> Codes:
        check_is_fitted(self)
        return self._bins(validate_data(self, X, dtype=np.float64, reset=False))

    def _bins(self, X: Floats) -> Codes:
        return np.column_stack([np.searchsorted(cuts, X[:, j]) for j, cuts in self.edges_.items()])

    def _given_edges(self) -> dict[int, Floats]:
        positions = range(self.n_features_in_)
        names = list(getattr(self, "feature_names_in_", ()))
        is_by_column = isinstance(self.edges, Mapping)
        given = self.edges if is_by_column else dict.fromkeys(positions, self.edges)
        edges = {}
        for key, cuts in given.items():
            if key not in names and key not in positions:
                raise Refusal(
                    f"edges names the column {key!r}, but X has {names or list(positions)}."
                )
            points = np.asarray(cuts, dtype=np.float64)
            if points.ndim != 1 or not np.isfinite(points).all() or (np.diff(points) <= 0).any():
                raise Refusal(f"Cut points must be a list of increasing numbers, not {cuts!r}.")
            edges[names.index(key) if key in names else int(key)] = points
        if not edges:
            raise Refusal("edges is empty. Give cut points for at least one column, or None.")
        return edges

    def _learn_edges(self, X: Floats, labels: Codes) -> dict[int, Floats]:
        """Add, one at a time, the column that leaves the purest cells."""
        n_bins = check_whole("n_bins", self.n_bins, 2)
        quantiles = np.quantile(X, np.arange(1, n_bins) / n_bins, axis=0, method="inverted_cdf")
        offered = {}
        for j, column in enumerate(X.T):
            # A quantile at the column's top would part nothing, as in a column of mostly ones.
            below_top = column[column < column.max()].max(initial=column.min())
            offered[j] = np.unique(np.minimum(quantiles[:, j], below_top))
        edges: dict[int, Floats] = {}
        cells = np.zeros(len(X), dtype=np.intp)

        def refined(j: int) -> Codes:
            return _number_rows(np.column_stack([cells, np.searchsorted(offered[j], X[:, j])]))

        def purity(j: int) -> float:
            counts = _cross_table(refined(j), labels)
            return float((np.square(counts).sum(axis=1) / counts.sum(axis=1)).sum())

        for _ in range(min(check_whole("n_features", self.n_features), X.shape[1])):
            best = max(offered, key=purity)
            cells = refined(best)
            edges[best] = offered.pop(best)
        return edges

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True
        return tags


def _number_rows(bins: Codes) -> Codes:
    """Number the distinct rows from 0, a column at a time so that nothing overflows."""
    numbers = np.zeros(len(bins), dtype=np.intp)
    for column in bins.T:
        numbers = np.unique(numbers * (column.max() + 1) + column, return_inverse=True)[1]
    return numbers


def _cross_table(cells: Codes, labels: Codes) -> NDArray[np.intp]:
    shape = (int(cells.max()) + 1, int(labels.max()) + 1)
    return np.bincount(cells * shape[1] + labels, minlength=math.prod(shape)).reshape(shape)
