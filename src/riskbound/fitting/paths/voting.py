"""Count the votes of sorted neighbours, and find the rows on which ties could matter."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

Mask = NDArray[np.bool_]
Answer = tuple[NDArray[Any], Mask, Mask]
"""A response for each row; the rows where it may depend on which tied neighbours are
chosen; and those where it may depend, through rounding, on their order."""


class Neighbourhoods:
    """The nearest neighbours of some rows. Give the values of k in ascending order.

    Parameters
    ----------
    distances, targets : ndarray of shape (n_rows, depth)
        Each row's neighbours, nearest first. Classes are numbered from zero.
    tied : ndarray of shape (n_rows, depth - 1)
        Whether a neighbour is as near as the next.
    ends_alike : bool or ndarray of shape (n_rows,)
        Whether the rows beyond these that tie with the last are known to share its target.
    rounding : float
        Weighted votes that differ by less than this share count as level.
    """

    def __init__(
        self,
        distances: NDArray[Any],
        targets: NDArray[Any],
        tied: Mask,
        ends_alike: Mask | bool,
        *,
        rounding: float,
    ) -> None:
        with np.errstate(divide="ignore", over="ignore"):
            weights = 1.0 / distances
        # As in scikit-learn, neighbours at distance zero vote equally and silence the rest.
        infinite = np.isinf(weights)
        self.coincident = infinite[:, 0]
        weights[self.coincident] = infinite[self.coincident]
        # A run of tied neighbours is mixed if their targets differ or its end is out of sight.
        starts = np.ones(distances.shape, dtype=bool)
        starts[:, 1:] = ~tied
        runs = np.cumsum(starts).reshape(starts.shape)
        mixed = np.zeros(runs[-1, -1] + 1, dtype=bool)
        mixed[runs[:, 1:][tied & (targets[:, 1:] != targets[:, :-1])]] = True
        mixed[runs[:, -1]] |= np.logical_not(ends_alike)
        # From here on, the first index is the neighbour's rank.
        by_rank = (np.ascontiguousarray(each.T) for each in (targets, weights, tied, mixed[runs]))
        self.targets, self.weights, self.tied, self.mixed = by_rank
        ranks = np.arange(len(self.targets))[:, None]
        self.place_in_run = ranks + 1 - np.maximum.accumulate(starts.T * ranks)
        self.never, self.rounding = np.zeros(len(targets), dtype=bool), rounding

    def averages(self, ks: Sequence[int], weighted: bool) -> Iterator[Answer]:
        """Yield, for each k, the mean target of the first k."""
        for k in ks:
            targets, weights = _by_row(self.targets[:k]), _by_row(self.weights[:k])
            if weighted:
                mean = (np.sum(targets * weights, axis=1) / np.sum(weights, axis=1)).astype(float)
            else:
                mean = np.mean(targets, axis=1)
            yield mean, self.never, np.asarray(self.mixed[:k].any(axis=0))

    def shares(self, ks: Sequence[int], weighted: bool, n_classes: int) -> Iterator[Answer]:
        """Yield, for each k, each class's share of the vote."""
        for k, votes in zip(ks, self._votes(ks, weighted, n_classes), strict=True):
            by_row = _by_row(votes)
            shares = by_row / by_row.sum(axis=1)[:, None]
            yield shares, self._at_stake(k - 1, weighted) > 0, self.never

    def winners(self, ks: Sequence[int], weighted: bool, n_classes: int) -> Iterator[Answer]:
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
