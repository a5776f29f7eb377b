"""Nearest neighbours: one query for every k and both weightings."""

from collections.abc import Iterator, Sequence
from copy import copy
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor, NearestNeighbors
from sklearn.utils import check_array

from riskbound.fitting.cloning import quick_clone
from riskbound.fitting.labels import encode_labels
from riskbound.fitting.paths.base import (
    MEMORY_LIMIT,
    LeftOut,
    Responses,
    SharedPath,
    is_count,
    require,
)
from riskbound.fitting.paths.voting import Mask, Neighbourhoods
from riskbound.fitting.rows import count_rows, take_rows

METRICS = ("minkowski", "euclidean", "l2", "manhattan", "l1", "cityblock", "chebyshev", "cosine")
SPARE_NEIGHBOURS = 4  # Looked at beyond the largest k, to see where a tie ends.
BYTES_PER_NEIGHBOUR = 80
LONGEST_TIE = 100
ROWS_PER_TILE = 16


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
        self.is_brute = self.index._fit_method == "brute"

    def respond(self, method: str, X: Any) -> Responses:
        distances, indices = self._query(X)
        tied = self._ties(distances)
        ends_alike = self._ends_alike(X, distances, tied)
        found = Neighbourhoods(distances, self.targets[indices], tied, ends_alike, rounding=1e-9)
        # Brute force cuts its work up by the number of rows asked about, which can change the
        # order of tied neighbours and even a distance's last digit.
        subset: NDArray[np.intp] | None = None
        unsettled = []
        for position, response, by_choice, by_order in self._answers(found, method):
            if self.is_brute and by_order.any():
                response = self._ask(position, method, X)
            elif (by_choice | by_order).any():
                rows = np.flatnonzero(by_choice | by_order)
                subset = rows if subset is None else np.union1d(subset, rows)
                unsettled.append((position, response, rows))
                continue
            yield position, self._labelled(response, method)
        if subset is None:
            return
        subset = _whole_tiles(subset)
        if self.is_brute and not np.array_equal(
            self._query(take_rows(X, subset))[0], distances[subset]
        ):
            subset = np.arange(len(distances))
        for position, response, rows in unsettled:
            asked = subset if self.is_brute else rows
            response[asked] = self._ask(position, method, take_rows(X, asked))
            yield position, self._labelled(response, method)

    @classmethod
    def leave_one_out(cls, members: Sequence[Any], X: Any, y: Any, weights: Any) -> LeftOut:
        numbers = check_array(X)
        require(numbers.dtype == np.float64 and members[0].metric != "cosine")
        path = cls(members, X, y, weights)
        distances, indices = path._query(X)
        # Each row is its own nearest neighbour, unless it has a twin. Squared distances this
        # close could come out in either order, or as zero, once the row is left out.
        tied = np.diff(distances**2) <= 1e-9 * np.max(np.sum(numbers**2, axis=1))
        found = Neighbourhoods(
            distances[:, 1:], path.targets[indices[:, 1:]], tied[:, 1:], False, rounding=1e-4
        )
        for position, response, by_choice, by_order in path._answers(found, "predict"):
            yield (
                position,
                path._labelled(response, "predict"),
                ~(tied[:, 0] | by_choice | by_order),
            )

    def _query(self, X: Any) -> tuple[NDArray[Any], NDArray[np.intp]]:
        require(BYTES_PER_NEIGHBOUR * self.depth * count_rows(X) <= MEMORY_LIMIT)
        distances, indices = self.index.kneighbors(X, self.depth)
        require(np.isfinite(distances).all())
        return distances, indices

    def _ties(self, distances: NDArray[Any]) -> Mask:
        """A tree prunes by bounds that are rounded, so it may swap rows that nearly tie."""
        return np.asarray(np.diff(distances) <= (0 if self.is_brute else 1e-12) * distances[:, 1:])

    def _ends_alike(self, X: Any, distances: NDArray[Any], tied: Mask) -> Mask:
        """Follow the few ties that outrun the query, as copies of one row do, to their end.

        Return the rows whose last tie ends within sight, with one target all the way.
        """
        alike = np.zeros(len(tied), dtype=bool)
        rows = np.flatnonzero(tied[:, -SPARE_NEIGHBOURS:].all(axis=1))
        depth = min(self.depth + LONGEST_TIE, len(self.targets))
        if not 0 < len(rows) * depth <= distances.size:
            return alike
        rows = _whole_tiles(rows)
        further, indices = self.index.kneighbors(take_rows(X, rows), depth)
        runs = np.cumsum(np.insert(~self._ties(further), 0, True, axis=1), axis=1)
        last, targets = slice(self.depth - 1, self.depth), self.targets[indices]
        in_tie = runs == runs[:, last]
        alike[rows] = (
            (further[:, : self.depth] == distances[rows]).all(axis=1)
            & ~in_tie[:, -1]
            & ~(in_tie & (targets != targets[:, last])).any(axis=1)
        )
        return alike

    def _answers(self, found: Neighbourhoods, method: str) -> Iterator[tuple[int, Any, Any, Any]]:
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
        return quick_clone(next(iter(self.usable.values()))).fit(self.X, self.targets)

    def _ask(self, position: int, method: str, X: Any) -> Any:
        model = copy(self._model)
        for name in self.varied:
            setattr(model, name, getattr(self.members[position], name))
        return getattr(model, method)(X)

    def _labelled(self, response: NDArray[Any], method: str) -> NDArray[Any]:
        if self.classes is None or method != "predict":
            return response
        return self.classes.take(response)


def _whole_tiles(rows: NDArray[np.intp]) -> NDArray[np.intp]:
    """Repeat rows up to a round number: a matrix product rounds its odd last rows differently."""
    return np.resize(rows, len(rows) + -len(rows) % ROWS_PER_TILE)
