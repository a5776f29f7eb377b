"""Nearest-neighbour rules whose ties are settled by a fixed order of the rows.

Scikit-learn's search settles ties in distance by the shape of its tree or heap, so removing one
far row can change a neighbour. Here a row matters only where it is itself a neighbour.
"""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.metrics import pairwise_distances
from sklearn.neighbors import NearestNeighbors
from sklearn.utils import gen_batches
from sklearn.utils.extmath import row_norms
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from riskbound._base.inputs import Floats, Rows
from riskbound._base.refusal import Refusal
from riskbound.bounds.checks import check_count

_CELLS_PER_BATCH = 2_000_000
_ROOM_FOR_TIES = 40
_SHORTLIST_FROM = 500  # rows; below this the exact search is as quick


class _OrderedNeighbours(BaseEstimator):
    def __init__(
        self,
        n_neighbors: int = 5,
        *,
        weights: str = "uniform",
        metric: str = "euclidean",
        p: float = 2,
        random_state: int = 0,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.weights = weights
        self.metric = metric
        self.p = p
        self.random_state = random_state

    def _store(self, X: Any, targets: NDArray[Any]) -> Self:
        if self.weights not in ("uniform", "distance"):
            raise Refusal(f"weights must be 'uniform' or 'distance', not {self.weights!r}.")
        check_count("n_neighbors", self.n_neighbors, 1)
        if self.n_neighbors > len(targets):
            raise Refusal(
                f"n_neighbors={self.n_neighbors} exceeds n_samples={len(targets)}. Lower it."
            )
        # Shuffled, so that ties do not favour the first class of a sorted file.
        # The child stream is independent of the draw that sets rows aside, which has the same seed.
        (generator,) = np.random.default_rng(self.random_state).spawn(1)
        self.order_ = generator.permutation(len(targets))
        self.rows_, self.targets_ = X[self.order_], targets[self.order_]
        return self

    def _poll(self, X: Any) -> tuple[NDArray[Any], Floats]:
        """Return the neighbours' targets and weights; for None, of each stored row without it."""
        check_is_fitted(self)
        if X is None:
            if self.n_neighbors == len(self.order_):
                raise Refusal(f"Leaving a row out needs over {self.n_neighbors} rows.")
            own = np.argsort(self.order_)
            X = self.rows_[own]
        else:
            X = validate_data(self, X, reset=False, accept_sparse="csr", dtype=np.float64)
            own = np.full(X.shape[0], -1)
        nearest, unsure = self._shortlist(X, own)
        weights = np.ones(nearest.shape)
        size = max(1, _CELLS_PER_BATCH // len(self.order_))
        for batch in gen_batches(unsure.size, size) if unsure.size else ():
            rows = unsure[batch]
            nearest[rows], distances = self._search(X[rows], own[rows])
            if self.weights == "distance":  # neighbours at distance 0 take all the weight
                least = distances.min(axis=1, keepdims=True)
                weights[rows] = np.divide(
                    least, distances, out=weights[rows], where=distances > least
                )
        return self.targets_[nearest], weights

    def _search(self, X: Any, own: Rows) -> tuple[Rows, Floats]:
        """Find neighbours exactly, from distances that each depend on their own pair alone."""
        options = {"p": self.p} if self.metric == "minkowski" else {}
        if sparse.issparse(X) or sparse.issparse(self.rows_):
            distances = pairwise_distances(X, self.rows_, self.metric, **options)
        else:
            distances = cdist(X, self.rows_, self.metric, **options)
        distances[np.isnan(distances)] = np.inf  # as the cosine of a row of zeros
        distances[own >= 0, own[own >= 0]] = np.nan  # sorts last, and equals nothing
        k = self.n_neighbors
        edge = np.partition(distances, k - 1, axis=1)[:, [k - 1]]
        inside, tied = distances < edge, distances == edge
        inside |= tied & (tied.cumsum(axis=1, dtype=np.int32) <= k - inside.sum(1, keepdims=True))
        return np.nonzero(inside)[1].reshape(-1, k), distances[inside].reshape(-1, k)

    def _shortlist(self, X: Any, own: Rows) -> tuple[Rows, Rows]:
        """Return neighbours from scikit-learn's fast search, and the rows where it may be wrong."""
        k, length = self.n_neighbors, self.n_neighbors + _ROOM_FOR_TIES
        is_plain = self.metric == "euclidean" and self.weights == "uniform"
        if not is_plain or len(self.order_) < max(_SHORTLIST_FROM, length + 1):
            return np.zeros((len(own), k), dtype=np.intp), np.arange(len(own))
        search = NearestNeighbors(n_neighbors=length + 1, algorithm="brute").fit(self.rows_)
        distances, found = search.kneighbors(X)
        others = np.argsort(found == own[:, None], axis=1, kind="stable")[:, :length]
        found = np.take_along_axis(found, others, axis=1)
        squares = np.take_along_axis(distances, others, axis=1) ** 2
        # It expands |x - y|^2 into three terms, so its error is relative to their size.
        noise = 1e-10 * (row_norms(X, squared=True) + row_norms(self.rows_, squared=True).max())
        is_farther = squares - squares[:, [k - 1]] > noise[:, None]
        nearest, is_sure = np.sort(found[:, :k], axis=1), is_farther[:, k].copy()
        if not (sparse.issparse(X) or sparse.issparse(self.rows_)):
            for row in np.flatnonzero(~is_sure & is_farther[:, -1]):  # the list holds the whole tie
                close = np.sort(found[row, ~is_farther[row]])
                order = np.argsort(cdist(X[[row]], self.rows_[close])[0], kind="stable")
                nearest[row], is_sure[row] = np.sort(close[order[:k]]), True
        return nearest, np.flatnonzero(~is_sure)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


class OrderedNeighboursClassifier(ClassifierMixin, _OrderedNeighbours):
    """The k-nearest-neighbour vote that ``Stability`` certifies.

    A tied vote goes to the first label in sorted order. ``predict(None)`` and
    ``predict_proba(None)`` leave each learning row out in turn, keeping its duplicates.

    Parameters
    ----------
    n_neighbors : int, default 5
    weights : {"uniform", "distance"}
    metric : str, default "euclidean"
        A name that ``scipy.spatial.distance.cdist`` knows, and that learns nothing from the rows.
    p : float, default 2
        The power of ``metric="minkowski"``.
    random_state : int, default 0
        Seeds the order of the rows, which settles ties in distance.
    """

    def fit(self, X: Any, y: Any) -> Self:
        """Store the rows."""
        X, y = validate_data(self, X, y, accept_sparse="csr", dtype=np.float64)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        return self._store(X, codes)

    def predict_proba(self, X: Any) -> Floats:
        """Return each class's share of the neighbours' vote."""
        codes, weights = self._poll(X)
        votes = np.zeros((len(codes), len(self.classes_)))
        np.add.at(votes, (np.arange(len(codes))[:, None], codes), weights)
        return np.asarray(votes / weights.sum(axis=1, keepdims=True))

    def predict(self, X: Any) -> Any:
        """Return the class with the largest share."""
        winners = self.predict_proba(X).argmax(axis=1)
        return self.classes_[winners]


class OrderedNeighboursRegressor(RegressorMixin, _OrderedNeighbours):
    """The mean of the nearest neighbours' targets; see :class:`OrderedNeighboursClassifier`."""

    def fit(self, X: Any, y: Any) -> Self:
        """Store the rows."""
        X, y = validate_data(self, X, y, accept_sparse="csr", dtype=np.float64, y_numeric=True)
        return self._store(X, y)

    def predict(self, X: Any) -> Any:
        """Return the neighbours' weighted mean."""
        targets, weights = self._poll(X)
        return np.average(targets, axis=1, weights=weights)
