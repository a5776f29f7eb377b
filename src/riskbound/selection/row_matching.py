"""Find the rows of one table in another, whatever their container, dtype or order."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse, stats

from riskbound.fitting.rows import take_rows

Keys = NDArray[np.uint64]
_FALSE_ALARM = 1e-5
_ODD = np.uint64(0x9E3779B97F4A7C15)


class KnownRows:
    """The rows of a table, each reduced to a key. Numbers are compared in single precision."""

    def __init__(self, table: Any) -> None:
        self.table = table

    @cached_property
    def keys(self) -> Keys:
        return row_keys(self.table)

    def are_in(self, other: Any) -> bool:
        """Say whether ``other`` has more of these rows than a fresh sample would by chance."""
        keys = row_keys(other)
        n_found = int(np.count_nonzero(self._counts_of(keys)))
        if not n_found:
            return False
        # A fresh row is among these about as often as one of these is among the others.
        counts, n = self._tally[1], len(self.keys)
        n_tied = int(counts[counts > 1].sum())
        if not n_tied and self._is_continuous:
            return True
        chance = stats.hypergeom.sf(n_found - 1, n + len(keys), n_found + n_tied, len(keys))
        return chance < _FALSE_ALARM or (n_found == len(keys) and self._were_cut(other, keys))

    def could_be_in(self, other: Any) -> bool:
        """Say whether ``other`` has no row more often than this table, as a subset would."""
        keys, counts = np.unique(row_keys(other), return_counts=True)
        return bool((counts <= self._counts_of(keys)).all())

    @cached_property
    def _tally(self) -> tuple[Keys, NDArray[np.intp]]:
        return np.unique(self.keys, return_counts=True)

    def _counts_of(self, keys: Keys) -> NDArray[np.intp]:
        distinct, counts = self._tally
        at = np.searchsorted(distinct, keys).clip(max=len(distinct) - 1)
        return np.where(distinct[at] == keys, counts[at], 0)

    @cached_property
    def _is_continuous(self) -> bool:
        """Whether two columns are so finely measured that no two rows agree by chance."""
        head = take_rows(self.table, np.arange(min(len(self.keys), 500)))
        if sparse.issparse(head):
            filled = np.bincount(head.indices, minlength=head.shape[1]) > 0.9 * head.shape[0]
            head = head[:, filled].toarray()
        columns = map(_numbers, _as_matrix(head).T)
        return sum(len(np.unique(fractions(each))) > 0.9 * len(each) for each in columns) > 1

    def _were_cut(self, other: Any, keys: Keys) -> bool:
        """Recognise a part of a table so discrete that any fresh row would be in it too."""
        arrays = isinstance(other, np.ndarray) and isinstance(self.table, np.ndarray)
        if arrays and np.shares_memory(other, self.table):
            return True
        counts, n = self._tally[1], len(self.keys)
        if np.log(self._counts_of(keys) / n).sum() + np.log(n) > np.log(_FALSE_ALARM):
            return False  # so short a sequence of such common rows proves nothing
        if len(keys) == n and len(counts) > 3 and self.could_be_in(other):
            return True
        if isinstance(other, pd.DataFrame) and isinstance(self.table, pd.DataFrame):
            labels = self.table.index
            at = labels.get_indexer(other.index) if labels.is_unique else np.array([-1])
            if (at >= 0).all() and np.array_equal(self.keys[at], keys):
                return True
        return keys.tobytes() in self.keys.tobytes()


def row_keys(table: Any) -> Keys:
    """Return a number for each row. A zero adds nothing, so sparse and dense rows agree."""
    if sparse.issparse(table):
        cells = sparse.coo_array(table, copy=True)
        cells.sum_duplicates()
        keys = np.zeros(cells.shape[0], np.uint64)
        np.add.at(keys, cells.row, _mix(_codes(cells.data), cells.col.astype(np.uint64)))
        return keys
    matrix = _as_matrix(table)
    keys = np.zeros(len(matrix), np.uint64)
    for position, column in enumerate(matrix.T):
        keys += _mix(_codes(column), np.full(1, position, np.uint64))
    return keys


def fractions(values: Any) -> NDArray[np.float32]:
    """Return the values that are numbers, but not whole ones."""
    numbers = _numbers(np.ravel(values))
    return np.asarray(numbers[np.isfinite(numbers) & (numbers != np.trunc(numbers))])


def _as_matrix(table: Any) -> NDArray[Any]:
    values = np.asarray(table, dtype=object if isinstance(table, list | tuple) else None)
    if values.dtype.names:
        values = np.array(values.tolist(), dtype=object)
    return values.reshape(len(values), int(np.prod(values.shape[1:])))


def _numbers(column: NDArray[Any]) -> NDArray[np.float32]:
    with np.errstate(over="ignore"):
        try:
            return column.real.astype(np.float32)
        except (TypeError, ValueError):
            texts = pd.Series(column, dtype=object).map(str).replace({"True": "1", "False": "0"})
            return np.asarray(pd.to_numeric(texts, errors="coerce"), dtype=np.float32)


def _codes(column: NDArray[Any]) -> Keys:
    numbers = _numbers(column) + np.float32(0)  # -0.0 becomes 0.0
    codes, is_nan = numbers.view(np.uint32).astype(np.uint64), np.isnan(numbers)
    codes[is_nan] = 2**32
    if column.dtype.kind in "OUST" and (is_text := is_nan & ~pd.isna(column)).any():
        codes[is_text] = pd.util.hash_array(np.array([*map(str, column[is_text])], dtype=object))
    return codes


def _mix(codes: Keys, positions: Keys) -> Keys:
    mixed = codes * ((2 * positions + 1) * _ODD)
    for _ in range(2):
        mixed = (mixed ^ (mixed >> 31)) * _ODD
    return mixed
