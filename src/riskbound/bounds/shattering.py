"""Restriction, shattering, growth function and VC dimension of a finite class, by exact search.

The class is a table ``predictions`` with a row per rule and a column per point, holding at most
two labels; ``riskbound.models.rule_predictions`` makes one. The answers are about those points
only. On a wider population the class may shatter more, so they back no guarantee.
"""

import math
from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from riskbound._base.refusal import Refusal
from riskbound.bounds.checks import check_count

MAX_SUBSETS = 200_000


def restriction(predictions: ArrayLike, points: Sequence[int] | None = None) -> NDArray[Any]:
    """Return the distinct labelings that the class gives the columns ``points`` (default: all).

    Examples
    --------
    >>> restriction([[0, 0, 0], [0, 0, 1], [0, 1, 1]], [0, 1]).tolist()
    [[0, 0], [0, 1]]
    """
    labels, bits = _as_bits(predictions)
    chosen = bits if points is None else bits[:, np.asarray(points, dtype=np.intp)]
    return np.asarray(labels[np.unique(chosen, axis=0)])


def shatters(predictions: ArrayLike, points: Sequence[int] | None = None) -> bool:
    """Say whether the class labels the columns ``points`` in every possible way."""
    n_labelings, n_points = restriction(predictions, points).shape
    return bool(n_labelings == 2**n_points)


def growth_function(predictions: ArrayLike, n_points: int) -> int:
    """Return the most labelings that the class gives any ``n_points`` of the columns."""
    rules, columns = _distinct(predictions)
    size = min(int(check_count("n_points", n_points)), len(columns))
    most, ceiling = 0, min(rules.bit_count(), 2**size)
    _check_search(math.comb(len(columns), size))
    for subset in combinations(columns, size):
        groups = [rules]
        for column in subset:
            groups = _divide(groups, column)
        if (most := max(most, len(groups))) == ceiling:
            break
    return most


def vc_dimension(predictions: ArrayLike) -> int:
    """Return the size of the largest set of columns that the class shatters.

    Examples
    --------
    >>> thresholds = np.arange(6)[:, None] <= np.arange(5)
    >>> vc_dimension(thresholds), vc_dimension(np.vstack([thresholds, ~thresholds]))
    (1, 2)
    """
    rules, columns = _distinct(predictions)
    largest, n_tried, stack = 0, 0, [([rules], 0)]
    while stack:  # every subset of a shattered set is shattered, so only those are extended
        groups, start = stack.pop()
        size = len(groups).bit_length() - 1
        largest = max(largest, size)
        room = min(group.bit_count() for group in groups).bit_length() - 1
        if size + min(room, len(columns) - start) <= largest:
            continue
        _check_search(n_tried := n_tried + len(columns) - start)
        for index in reversed(range(start, len(columns))):
            column = columns[index]
            if all(0 != group & column != group for group in groups):
                stack.append((_divide(groups, column), index + 1))
    return largest


def _as_bits(predictions: ArrayLike) -> tuple[NDArray[Any], NDArray[np.uint8]]:
    table = np.asarray(predictions)
    if table.ndim != 2 or not table.size:
        raise Refusal(
            f"predictions needs a row per rule and a column per point, not shape {table.shape}."
        )
    labels = np.unique(table)
    if labels.size > 2 or np.any(labels != labels):
        raise Refusal(
            f"Shattering is defined for two labels, none missing, but the rules predict "
            f"{labels[:5].tolist()}. Pass whether each prediction is right, or is one given class."
        )
    return labels, (table != labels[0]).astype(np.uint8)


def _distinct(predictions: ArrayLike) -> tuple[int, list[int]]:
    """Return all distinct rules, and those on one side at each distinct point, as sets of bits."""
    bits = np.unique(_as_bits(predictions)[1], axis=0)
    columns = {int.from_bytes(np.packbits(c, bitorder="little"), "little") for c in bits.T}
    return (1 << len(bits)) - 1, sorted(columns)


def _divide(groups: list[int], column: int) -> list[int]:
    """Divide groups of rules that agree so far by their label at one more point."""
    return [part for group in groups for part in (group & column, group & ~column) if part]


def _check_search(n_subsets: int) -> None:
    if n_subsets > MAX_SUBSETS:
        raise Refusal(
            f"An exact answer needs more than {MAX_SUBSETS:,} sets of points. Pass fewer points. "
            "The number of rules bounds the growth function, and its log2 the VC dimension."
        )
