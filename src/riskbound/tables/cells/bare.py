"""Columns of bare digits under one decimal mark, read without a step of Python for each cell."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from itertools import islice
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

_CELLS_AT_ONCE = 50_000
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
        if cells is self._columns.get(name) and (size := _CELLS_AT_ONCE // (len(cells) + 1)) > 10:
            if name in self._untried:
                start = self._untried[name] // size * size
                self._try_together(self._names[start : start + size])
            if name in self._found:
                return self._found[name]
        if not self._starts_bare(cells, 50):
            return None
        if (found := self._read([cells])) is None and not all(map(str.isascii, cells[:50])):
            found = self._read([Texts.of([*map(_in_ascii_digits, cells)])])
        return found[0] if found else None

    def _try_together(self, names: list[str]) -> None:
        group = {}
        for name in names:
            del self._untried[name]
            if isinstance(cells := self._columns[name], Texts) and self._starts_bare(cells, 1):
                group[name] = cells
        if group and (found := self._read([*group.values()])):
            self._found |= zip(group, found, strict=True)

    def _starts_bare(self, cells: Texts, count: int) -> bool:
        return all(_BARE.fullmatch(c) or fold(c) in self._missing for c in islice(cells, count))

    def _read(self, columns: Sequence[Texts]) -> list[Bare | None] | None:
        """Read columns of one length, or return None if any has a cell that cannot be read."""
        cells, shape = Texts.joined(columns), (len(columns), len(columns[0]))
        is_number = _end_in_digits(cells)
        is_word = ~is_number & (cells != "")
        if is_word.any() and not is_among(cells[is_word], self._missing).all():
            return None
        cells = cells.translated(_TO_POINTS) if cells.holds(",") else cells
        valid = None if is_number.all() else pa.py_buffer(np.packbits(is_number, bitorder="little"))
        buffers = [valid, *cells.arrow.buffers()[1:]]
        numbers = pa.Array.from_buffers(pa.large_string(), len(cells), buffers)
        try:
            values = as_numpy(numbers.cast(pa.float64())).reshape(shape)
        except pa.ArrowInvalid:
            return None
        if np.isinf(values).any():
            return None
        is_number, is_word = is_number.reshape(shape), is_word.reshape(shape)
        found = [*map(_marked, values, columns, np.asarray(is_word.any(axis=1)), is_number)]
        for at in np.flatnonzero(~is_number.any(axis=1)).tolist():
            if not is_among(columns[at], self._missing_alone).all():
                found[at] = None
        if not all(each is None or each.is_certain for each in found):
            has_mark = pc.match_substring(numbers, ".")
            reads_either_way = pc.match_substring_regex(numbers, f"^{EITHER_WAY.pattern}$")
            is_telling = as_numpy(pc.and_not(has_mark, reads_either_way).fill_null(False))
            for at in np.flatnonzero(is_telling.reshape(shape).any(axis=1)).tolist():
                found[at] = (each := found[at]) and each._replace(is_certain=True)
        return found


def _end_in_digits(cells: Texts) -> Mask:
    """Mark the cells that end as numbers do: 5, or 5. with its point."""
    last = cells.from_end(1)
    if (is_point := last == ord(".")).any():
        last = np.where(is_point, cells.from_end(2), last)
    return (last >= ord("0")) & (last <= ord("9"))


def _marked(values: Floats, cells: Texts, has_words: bool, is_number: Mask) -> Bare | None:
    """Find the mark, and whether the first cells make it certain."""
    marks = [mark for mark in ".," if cells.holds(mark)]
    if has_words and marks and (len(marks) > 1 or not _shows(cells, marks[0], is_number)):
        cells = cells[is_number]  # a full stop may be that of "n.a."
        marks = [mark for mark in marks if cells.holds(mark)]
        is_number = is_number[is_number]
    if len(marks) != 1:
        return None if marks else Bare(values, None, True)
    return Bare(values, marks[0], _shows(cells, marks[0], is_number))


def _shows(cells: Texts, mark: str, is_number: Mask) -> bool:
    for at, cell in enumerate(islice(cells, 20)):
        if mark in cell and is_number[at] and not EITHER_WAY.fullmatch(cell):
            return True
    return False


def _in_ascii_digits(cell: str) -> str:
    return "".join(str(unicodedata.decimal(each, each)) for each in cell)
