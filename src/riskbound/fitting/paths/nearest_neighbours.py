"""Nearest neighbours: one query for every k and both weightings."""

from collections.abc import Iterator, Sequence
from copy import copy
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor, NearestNeighbors
from sklearn.utils import check_array

from riskbound.fitting.data import encode_labels
from riskbound.fitting.paths.shared_path import (
    MEMORY_LIMIT,
    LeftOut,
    Responses,
    SharedPath,
    is_count,
    require,
)
from riskbound.fitting.rows import count_rows, take_rows
from riskbound.fitting.sklearn_private import searches_by_brute_force

METRICS = ("minkowski", "euclidean", "l2", "manhattan", "l1", "cityblock", "chebyshev", "cosine")
SPARE_NEIGHBOURS = 4  # Looked at beyond the largest k, to see where a tie ends.
BYTES_PER_NEIGHBOUR = 80
ROWS_PER_TILE = 16

Mask = NDArray[np.bool_]
Vote = tuple[NDArray[Any], Mask, Mask]
"""A response for each row; the rows where it may depend on which tied neighbours are
chosen; and those where it may depend, through rounding, on their order."""


class _Neighbourhoods:
    """The nearest neighbours of some rows. Give the values of k in ascending order.

    Parameters
    ----------
    distances, targets : ndarray of shape (n_rows, depth)
        Each row's neighbours, nearest first. Classes are numbered from zero.
    tied : ndarray of shape (n_rows, depth - 1)
        Whether a neighbour is as near as the next.
    rounding : float
        Weighted votes that differ by less than this share count as level.
    """

    def __init__(
        self, distances: NDArray[Any], targets: NDArray[Any], tied: Mask, *, rounding: float
    ) -> None:
        with np.errstate(divide="ignore", over="ignore"):
            weights = 1.0 / distances
        # As in scikit-learn, neighbours at distance zero vote equally and the rest do not vote.
        infinite = np.isinf(weights)
        self.coincident = infinite[:, 0]
        weights[self.coincident] = infinite[self.coincident]
        # A run of tied neighbours is mixed if their targets differ or it may go on past the last.
        starts = np.ones(distances.shape, dtype=bool)
        starts[:, 1:] = ~tied
        runs = np.cumsum(starts).reshape(starts.shape)
        mixed = np.zeros(runs[-1, -1] + 1, dtype=bool)
        mixed[runs[:, 1:][tied & (targets[:, 1:] != targets[:, :-1])]] = True
        mixed[runs[:, -1]] = True
        # From here on, the first index is the neighbour's rank.
        by_rank = (np.ascontiguousarray(each.T) for each in (targets, weights, tied, mixed[runs]))
        self.targets, self.weights, self.tied, self.mixed = by_rank
        ranks = np.arange(len(self.targets))[:, None]
        self.place_in_run = ranks + 1 - np.maximum.accumulate(starts.T * ranks)
        self.never, self.rounding = np.zeros(len(targets), dtype=bool), rounding

    def averages(self, ks: Sequence[int], weighted: bool) -> Iterator[Vote]:
        """Yield, for each k, the mean target of the first k."""
        for k in ks:
            targets, weights = _by_row(self.targets[:k]), _by_row(self.weights[:k])
            if weighted:
                mean = (np.sum(targets * weights, axis=1) / np.sum(weights, axis=1)).astype(float)
            else:
                mean = np.mean(targets, axis=1)
            yield mean, self.never, np.asarray(self.mixed[:k].any(axis=0))

    def shares(self, ks: Sequence[int], weighted: bool, n_classes: int) -> Iterator[Vote]:
        """Yield, for each k, each class's share of the vote."""
        for k, votes in zip(ks, self._votes(ks, weighted, n_classes), strict=True):
            by_row = _by_row(votes)
            shares = by_row / by_row.sum(axis=1)[:, None]
            yield shares, self._at_stake(k - 1, weighted) > 0, self.never

    def winners(self, ks: Sequence[int], weighted: bool, n_classes: int) -> Iterator[Vote]:
        """Yield, for each k, the class with most votes, the first if several are level."""
        most, second = np.zeros((2, len(ks), len(self.never)))
        winner = np.empty(most.shape, dtype=np.intp)
        classes = np.arange(n_classes)[:, None]
        for at, votes in enumerate(self._votes(ks, weighted, n_classes)):
            most[at] = votes.max(axis=0)
            winner[at] = np.where(votes == most[at], classes, n_classes).min(axis=0)
            second[at] = (votes * (classes != winner[at])).max(axis=0)
        # Whole votes are counted without rounding.
        slack = np.where(self.coincident, 0, self.rounding * most) if weighted else 0
        lead, at_stake = most - second, self._at_stake(np.subtract(ks, 1), weighted)
        by_choice = (at_stake > 0) & (lead <= 2 * at_stake + slack)
        return zip(winner, by_choice, lead < slack, strict=True)

    def _votes(self, ks: Sequence[int], weighted: bool, n_classes: int) -> Iterator[NDArray[Any]]:
        """Yield one array, of classes by rows, as it stands after each k."""
        rows = np.arange(len(self.never))
        votes, cells = np.zeros(n_classes * len(rows)), self.targets * len(rows) + rows
        for counted, k in pairwise([0, *ks]):
            for rank in range(counted, k):
                votes[cells[rank]] += self.weights[rank] if weighted else 1
            yield votes.reshape(n_classes, -1)

    def _at_stake(self, rank: Any, weighted: bool) -> NDArray[Any]:
        """Return the votes, up to this rank, that another choice among tied rows could move."""
        seats = self.place_in_run[rank] * (self.tied[rank] & self.mixed[rank])
        return np.asarray(seats * self.weights[rank] if weighted else seats)


def _by_row(values: NDArray[Any]) -> NDArray[Any]:
    """Return the transpose in scikit-learn's layout, so that its sums round alike."""
    return np.ascontiguousarray(values.T)


class NeighboursPath(SharedPath):
    """Find the neighbours for the largest k, and let the first k of them vote.

    Which of several equally near rows a search keeps depends on k. Where that could change
    an answer, the estimator itself is asked about those rows.
    """

    types = (KNeighborsClassifier, KNeighborsRegressor)
    varied = ("n_neighbors", "weights")
    fixed = ("algorithm", "leaf_size", "metric", "metric_params", "n_jobs", "p")

    @staticmethod
    def accepts(estimator: Any) -> bool:
        return (
            is_count(estimator.n_neighbors)
            and estimator.weights in ("uniform", "distance")
            and estimator.metric in METRICS
            and estimator.metric_params is None
        )

    def fit(self, X: Any, y: NDArray[Any], weights: Any) -> None:
        # From half the rows on, algorithm="auto" may search in another way.
        self.usable = {
            position: member
            for position, member in enumerate(self.members)
            if member.n_neighbors < (len(y) - 1) // 2
        }
        require(weights is None and self.usable)
        largest = max(self.usable.values(), key=lambda member: member.n_neighbors)
        self.depth = min(largest.n_neighbors + SPARE_NEIGHBOURS, len(y))
        if isinstance(largest, KNeighborsClassifier):
            self.classes, self.targets = encode_labels(y)
        else:
            require(y.dtype.kind in "iuf" and np.isfinite(y).all())
            self.targets = y
        settings = {name: getattr(largest, name) for name in (*self.fixed, "n_neighbors")}
        self.X, self.index = X, NearestNeighbors(**settings).fit(X)
        self.is_brute = searches_by_brute_force(self.index)

    def respond(self, method: str, X: Any) -> Responses:
        distances, indices = self._query(X)
        # A tree prunes by bounds that are rounded, so it may swap rows that nearly tie.
        tied = np.diff(distances) <= (0 if self.is_brute else 1e-12) * distances[:, 1:]
        found = _Neighbourhoods(distances, self.targets[indices], tied, rounding=1e-9)
        # Brute force cuts its work up by the number of rows asked about, which can change the
        # order of tied neighbours and even a distance's last digit.
        unsettled = []
        for position, response, by_choice, by_order in self._answers(found, method):
            if self.is_brute and by_order.any():
                response = self._ask(position, method, X)
            elif (by_choice | by_order).any():
                unsettled.append((position, response, np.flatnonzero(by_choice | by_order)))
                continue
            yield position, self._labelled(response, method)
        if not unsettled:
            return
        subset = np.unique(np.concatenate([rows for *_, rows in unsettled]))
        # Repeat rows up to a round number: a matrix product rounds its odd last rows differently.
        subset = np.resize(subset, len(subset) + -len(subset) % ROWS_PER_TILE)
        if self.is_brute and not np.array_equal(
            self._query(take_rows(X, subset))[0], distances[subset]
        ):
            subset = np.arange(len(distances))
        for position, response, rows in unsettled:
            asked = subset if self.is_brute else rows
            response[asked] = self._ask(position, method, take_rows(X, asked))
            yield position, self._labelled(response, method)

    @classmethod
    def leave_one_out(cls, members: Sequence[Any], X: Any, y: Any) -> LeftOut:
        numbers = check_array(X)
        require(numbers.dtype == np.float64 and members[0].metric != "cosine")
        path = cls(members, X, y, None)
        distances, indices = path._query(X)
        # Each row is its own nearest neighbour, unless it has a duplicate. Squared distances
        # this close could come out in either order, or as zero, once the row is left out.
        tied = np.diff(distances**2) <= 1e-9 * np.max(np.sum(numbers**2, axis=1))
        found = _Neighbourhoods(
            distances[:, 1:], path.targets[indices[:, 1:]], tied[:, 1:], rounding=1e-4
        )
        for position, response, by_choice, by_order in path._answers(found, "predict"):
            sure = ~(tied[:, 0] | by_choice | by_order)
            yield position, path._labelled(response, "predict"), sure

    def _query(self, X: Any) -> tuple[NDArray[Any], NDArray[np.intp]]:
        require(BYTES_PER_NEIGHBOUR * self.depth * count_rows(X) <= MEMORY_LIMIT)
        distances, indices = self.index.kneighbors(X, self.depth)
        require(np.isfinite(distances).all())
        return distances, indices

    def _answers(self, found: _Neighbourhoods, method: str) -> Iterator[tuple[int, Any, Any, Any]]:
        """Yield each member's position and response, and the rows that ties put in doubt."""
        for weighted, weights in enumerate(("uniform", "distance")):
            sizes = {at: m.n_neighbors for at, m in self.usable.items() if m.weights == weights}
            if not sizes:
                continue
            positions, ks = sorted(sizes, key=sizes.__getitem__), sorted(sizes.values())
            if self.classes is None:
                answers = found.averages(ks, bool(weighted))
            else:
                count = found.winners if method == "predict" else found.shares
                answers = count(ks, bool(weighted), len(self.classes))
            for position, answer in zip(positions, answers, strict=True):
                yield position, *answer

    @cached_property
    def _model(self) -> Any:
        return clone(next(iter(self.usable.values()))).fit(self.X, self.targets)

    def _ask(self, position: int, method: str, X: Any) -> Any:
        model = copy(self._model)
        for name in self.varied:
            setattr(model, name, getattr(self.members[position], name))
        return getattr(model, method)(X)

    def _labelled(self, response: NDArray[Any], method: str) -> NDArray[Any]:
        if self.classes is None or method != "predict":
            return response
        return self.classes.take(response)
