"""The interface of a shared path: one fit that answers for many candidates."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from numbers import Integral
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

MEMORY_LIMIT = 512 * 2**20
"""Bytes that one path may hold in shared matrices, in each worker."""

Responses = Iterator[tuple[int, NDArray[Any]]]
"""Pairs of a member's position and its response. A member left out is fitted plainly."""

LeftOut = Iterator[tuple[int, NDArray[Any], NDArray[np.bool_]]]
"""A member's position, its prediction for each row left out, and which of those are reliable."""


class Unshareable(Exception):
    """These rows are not of a kind on which the path gives the plain fit's answer."""


class SharedPath(ABC):
    """Candidates of one type that differ only in ``varied``, fitted together.

    A path must give what each member would if it were fitted alone, whoever the other
    members are. Where it cannot, it raises or leaves the member out, and the plain fit
    answers. It changes neither the members nor the rows.

    Parameters
    ----------
    members : sequence of estimators
        Unfitted estimators that ``accepts`` passed.
    X, y, weights
        The training rows, after any transformers, and their sample weights or None.
    """

    types: ClassVar[tuple[type, ...]]
    varied: ClassVar[tuple[str, ...]]
    fixed: ClassVar[tuple[str, ...] | None] = None
    """The other parameters that it understands, if it redoes any of the estimator's work."""
    classes: NDArray[Any] | None = None

    def __init__(self, members: Sequence[Any], X: Any, y: Any, weights: Any) -> None:
        self.members = members
        require(np.ndim(y) == 1)
        self.fit(X, np.asarray(y), weights)

    @staticmethod
    @abstractmethod
    def accepts(estimator: Any) -> bool:
        """Say whether the path understands these parameters, and the varied ones are valid."""

    @abstractmethod
    def fit(self, X: Any, y: NDArray[Any], weights: Any) -> None:
        """Do the work that the members share, and set ``classes`` for classifiers."""

    @abstractmethod
    def respond(self, method: str, X: Any) -> Responses:
        """Yield what each member's ``method``, such as ``"predict"``, returns for ``X``."""

    @classmethod
    def leave_one_out(cls, members: Sequence[Any], X: Any, y: Any) -> LeftOut:
        """Yield each member's leave-one-out predictions, if they have a closed form."""
        return iter(())

    def positions_by(self, parameter: str) -> dict[Any, list[int]]:
        """Return the members' positions under each value of ``parameter``."""
        positions: dict[Any, list[int]] = {}
        for position, member in enumerate(self.members):
            positions.setdefault(getattr(member, parameter), []).append(position)
        return positions


def require(condition: Any) -> None:
    """Hand the members back to the plain fit unless ``condition`` holds."""
    if not condition:
        raise Unshareable


def is_count(value: Any) -> bool:
    """Say whether ``value`` is a positive integer."""
    return isinstance(value, Integral) and int(value) >= 1


def is_amount(value: Any) -> bool:
    """Say whether ``value`` is a finite number, zero or more."""
    return isinstance(value, int | float | np.integer) and bool(0 <= value < np.inf)


def is_seeded(estimator: Any) -> bool:
    """Say whether every fit of ``estimator`` draws the same random numbers."""
    return isinstance(estimator.random_state, Integral)
