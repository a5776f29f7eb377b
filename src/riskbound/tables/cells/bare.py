"""Columns of bare digits under one decimal mark, read without a step of Python for each cell."""

import re
import unicodedata
from collections.abc import Callable, Mapping
from functools import partial
from itertools import compress, islice
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from riskbound._base.inputs import Floats
from riskbound._base.labels import fold
from riskbound.tables.cells.numbers import EITHER_WAY
from riskbound.tables.cells.spellings import is_among
from riskbound.tables.files.grid import Stored
from riskbound.tables.files.texts import Mask, Texts, as_numpy

_CELLS_AT_ONCE, _SHORT, _FIRST_CELLS = 50_000, 4_500, 3
_BARE = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?")
_TO_POINTS = bytes.maketrans(b",", b".")


class Bare(NamedTuple):
    """A column's values if its ``mark`` is the decimal mark, which 1.234 leaves uncertain."""

    values: Floats
    mark: str | None
    is_certain: bool


class BareReader:
    """Reads a table's columns. Short ones go many at a time, since each step has a fixed cost.

    ``missing`` and ``missing_alone`` are the folded texts that mean "no value" among numbers, and
    in a column that has none.
    """

    def __init__(
        self, columns: Mapping[str, Stored], missing: frozenset[str], missing_alone: frozenset[str]
    ) -> None:
        self._columns, self._missing, self._missing_alone = columns, missing, missing_alone
        self._names = [*columns]
        self._untried = {name: at for at, name in enumerate(columns)}
        self._found: dict[str, Bare | None] = {}

    def read(self, name: str, cells: Texts) -> Bare | None:
        """Return a column's values, or None if any cell is neither bare digits nor missing."""
        if cells is self._columns.get(name) and self._is_read_together(name):
            return self._found[name]
        if not all(map(self._may_be_bare, islice(cells, 50))):
            return None
        if (found := self._read(cells, 1)) is None and not all(map(str.isascii, cells[:50])):
            found = self._read(Texts.of([*map(_in_ascii_digits, cells)]), 1)
        return found[0] if found else None

    def with_points(self, name: str) -> Floats | None:
        """Return a short column's values, if it surely has decimal points or has no mark."""
        bare = self._found[name] if self._is_read_together(name) else None
        return bare.values if bare and bare.is_certain and bare.mark != "," else None

    def _is_read_together(self, name: str) -> bool:
        if name in self._untried and 0 < (n_rows := len(self._columns[name])) < _SHORT:
            size = _CELLS_AT_ONCE // n_rows
            start = self._untried[name] // size * size
            self._try_together(self._names[start : start + size], n_rows)
        return name in self._found

    def _try_together(self, names: list[str], n_rows: int) -> None:
        for name in names:
            del self._untried[name]
        group = {name: each for name in names if isinstance(each := self._columns[name], Texts)}
        cells = Texts.joined([*group.values()])
        may_be_bare = [*map(self._may_be_bare, cells[::n_rows].tolist())]
        if n_columns := sum(may_be_bare):
            found = self._read(cells[np.repeat(may_be_bare, n_rows)], n_columns)
            self._found |= zip(compress(group, may_be_bare), found, strict=True) if found else ()

    def _may_be_bare(self, cell: str) -> bool:
        return bool(_BARE.fullmatch(cell)) or fold(cell) in self._missing

    def _read(self, written: Texts, n_columns: int) -> list[Bare | None] | None:
        """Read columns that are end to end, or return None if any cell cannot be read."""
        shape = n_columns, (n_rows := len(written) // n_columns)
        is_number = _end_in_digits(written)
        is_word = ~is_number & (written != "")
        if is_word.any() and not is_among(written[is_word], self._missing).all():
            return None
        cells = written.translated(_TO_POINTS) if written.holds(",") else written
        valid = None if is_number.all() else pa.py_buffer(np.packbits(is_number, bitorder="little"))
        buffers = [valid, *cells.arrow.buffers()[1:]]
        numbers = pa.Array.from_buffers(pa.large_string(), len(cells), buffers)
        try:
            values = as_numpy(numbers.cast(pa.float64())).reshape(shape) + 0.0  # -0.0 is 0.0
        except pa.ArrowInvalid:
            return None
        if np.isinf(values).any():
            return None
        is_number = is_number.reshape(shape)
        marks = np.full(n_columns, None)
        is_bare = np.ones(n_columns, bool)
        for mark in filter(written.holds, ".,"):
            has_mark = _in_any_number(written, is_number, partial(_have, mark))
            is_bare &= ~(has_mark & marks.astype(bool))
            marks[has_mark] = mark
        is_certain = ~marks.astype(bool)
        is_certain |= _in_any_number(cells, is_number & ~is_certain[:, None], _tell_their_mark)
        for at in np.flatnonzero(~is_number.any(axis=1)).tolist():
            column = written[at * n_rows : (at + 1) * n_rows]
            is_bare[at] = is_among(column, self._missing_alone).all()
        found = map(Bare, values, marks.tolist(), is_certain.tolist())
        return [each if ok else None for each, ok in zip(found, is_bare.tolist(), strict=True)]


def _end_in_digits(cells: Texts) -> Mask:
    """Mark the cells that end as numbers do: 5, or 5. with its point."""
    last = cells.from_end(1)
    if (is_point := last == ord(".")).any():
        last = np.where(is_point, cells.from_end(2), last)
    return (last >= ord("0")) & (last <= ord("9"))


def _in_any_number(cells: Texts, is_number: Mask, test: Callable[[Texts], Mask]) -> Mask:
    """Mark the columns in which a number passes a test. Their first cells mostly settle it."""
    n_columns, n_rows = is_number.shape
    rows = np.arange(min(n_rows, _FIRST_CELLS))
    places = n_rows * np.arange(n_columns)[:, None] + rows
    passes = test(cells[places.ravel()]).reshape(places.shape) & is_number[:, rows]
    found = np.asarray(passes.any(axis=1))
    if (is_open := is_number & ~found[:, None]).any():
        is_open[is_open] = test(cells[is_open.ravel()])
    return np.asarray(found | is_open.any(axis=1))


def _have(mark: str, cells: Texts) -> Mask:
    return as_numpy(pc.match_substring(cells.arrow, mark))


def _tell_their_mark(cells: Texts) -> Mask:
    return _have(".", cells) & ~cells.matches(f"^{EITHER_WAY.pattern}$")


def _in_ascii_digits(cell: str) -> str:
    return "".join(str(unicodedata.decimal(each, each)) for each in cell)
