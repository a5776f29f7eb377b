"""Cells as the file holds them, before anything is known about headers or types."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, zip_longest
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from riskbound.tables.files.limits import LIMITS, check_length, check_shape
from riskbound.tables.files.texts import Texts, as_texts, trimmed

Cells = NDArray[Any]
Stored: TypeAlias = Texts | Cells  # the latter where the source stores floats or integers as such
Counts = NDArray[np.int64]
_CELLS_AT_ONCE, _ROWS_AT_ONCE = 200_000, 2000
_FIRST_ROWS = 150
_Row = TypeVar("_Row", bound=Sequence[Any])


@dataclass
class Grid:
    """Columns of cells, with each row's line in the file and the number of cells written on it."""

    columns: list[Any]  # each is Stored, and is Texts unless the format names its columns
    lines: Counts
    widths: Counts
    unit: str = "line"  # what the file's own numbering counts
    separator: str | None = None  # None for formats that are not delimited text
    names: list[str] | None = None  # where the format names its columns itself
    declared_text: set[str] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)
    n_filled: Counts = field(default_factory=lambda: np.zeros(0, np.int64))  # in each row
    ends: list["Block"] = field(default_factory=list)  # the first rows and the last, once more

    def rows(self, indices: NDArray[np.intp]) -> Texts:
        """Return the cells of some rows, given in order, as one row after another."""
        parts, width = [], len(self.columns)
        for start, n_rows, cells in self.ends:
            if len(cells) == n_rows * width:
                inside = indices[(start <= indices) & (indices < start + n_rows)] - start
                parts += [cells[(inside[:, None] + n_rows * np.arange(width)).ravel()]]
        if sum(map(len, parts)) == len(indices) * width:
            return Texts.joined([part for part in parts if len(part)] or [Texts.of([])])
        return Texts.joined([column[indices] for column in self.columns]).transposed(width)

    def row(self, index: int | np.intp) -> list[str]:
        """Return the cells of one row."""
        return self.rows(np.array([index])).tolist()


class Block(NamedTuple):
    """Consecutive rows, as one column after another."""

    start: int
    n_rows: int
    cells: Texts


def stored(cells: Stored) -> Stored:
    """Return a column as a table holds it."""
    return as_texts(cells) if cells.dtype.kind == "T" else cells


class GridBuilder:
    """Gathers blocks of rows into columns that grow in place, so that no cell is held twice."""

    def __init__(self, name: str, trim: bool, unit: str = "line") -> None:
        self.name, self.trim, self.unit = name, trim, unit
        self._data: list[bytearray] = []
        self._lengths: list[NDArray[Any]] = []
        self._rows: list[tuple[Counts, Counts, Counts]] = []
        self._ends: list[Block] = []
        self._n_rows = self._n_written = self._width = 0

    def reserve(self, n_rows: int, width: int, n_written: int) -> None:
        """Count a block against the limits, before its short rows are padded to ``width``."""
        self._n_rows += n_rows
        self._n_written += n_written
        self._width = max(self._width, width)
        check_shape(self.name, self._n_rows, self._width, self._n_written)

    def add(self, cells: Texts, lines: Counts, widths: Counts) -> None:
        """Add a block, given as one column after another."""
        cells = cells.trimmed(self.trim)
        lengths = cells.lengths.reshape(-1, len(lines))
        if (longest := int(lengths.max(initial=0))) > LIMITS["cell"]:
            line = lines[lengths.argmax() % len(lines)]
            check_length(f"{self.name}, {self.unit} {line}", cell=longest)
        self._rows.append((lines, widths, np.count_nonzero(lengths, axis=0)))
        start = self._ends[-1].start + self._ends[-1].n_rows if self._ends else 0
        if self._ends:
            self._spread(self._ends[-1])
        first = [block for block in self._ends[:-1] if block.start < _FIRST_ROWS]
        self._ends = [*first, *self._ends[-1:], Block(start, len(lines), cells)]

    def _spread(self, block: Block) -> None:
        """Add a block's cells to their columns."""
        lengths = block.cells.lengths.reshape(-1, block.n_rows)
        self._data.extend(bytearray() for _ in range(len(lengths) - len(self._data)))
        view, ends = memoryview(block.cells.data), block.cells.offsets[:: block.n_rows].tolist()
        for data, start, stop in zip(self._data, ends, ends[1:], strict=False):
            data += view[start:stop]
        self._lengths.append(lengths.astype(np.min_scalar_type(lengths.max(initial=0))))

    def grid(self) -> Grid:
        """Return all the rows."""
        if not self._rows:
            return Grid([], np.zeros(0, np.int64), np.zeros(0, np.int64), self.unit)
        lines, widths, n_filled = map(np.concatenate, zip(*self._rows, strict=True))
        self._rows.clear()
        columns = self._columns(len(lines))
        return Grid(columns, lines, widths, self.unit, n_filled=n_filled, ends=self._ends)

    def _columns(self, n_rows: int) -> list[Texts]:
        if len(self._ends) == 1:  # as in most wide tables, whose columns can then share its memory
            cells = self._ends[0].cells
            starts = range(0, len(cells), n_rows)
            return [Texts(cells.data, cells.offsets[at : at + n_rows + 1]) for at in starts]
        self._spread(self._ends[-1])
        offsets, stop = np.zeros((len(self._data), n_rows + 1), np.int64), n_rows + 1
        while self._lengths:
            width, height = (lengths := self._lengths.pop()).shape
            offsets[:width, stop - height : stop] = lengths
            stop -= height
        return [*map(Texts, self._data, np.cumsum(offsets, axis=1, out=offsets))]


def batches(rows: Iterable[tuple[int, _Row]]) -> Iterator[tuple[Counts, list[_Row]]]:
    """Yield (line, row) pairs many at a time, as their lines and their rows."""
    lines, batch, size = [], [], 0
    for line, row in rows:
        lines.append(line)
        batch.append(row)
        size += len(row)
        if size >= _CELLS_AT_ONCE or len(batch) >= _ROWS_AT_ONCE:
            yield np.array(lines, np.int64), batch
            lines, batch, size = [], [], 0
    if batch:
        yield np.array(lines, np.int64), batch


def grid_from_rows(rows: Iterable[tuple[int, Sequence[str]]], name: str, trim: bool) -> Grid:
    """Gather (line, cells) pairs into columns, padding short rows and trimming stray spaces."""
    builder = GridBuilder(name, trim=False)
    for lines, batch in batches(rows):
        widths = np.array([*map(len, batch)], np.int64)
        builder.reserve(len(batch), int(widths.max()), int(widths.sum()))
        cells = [*chain.from_iterable(zip_longest(*batch))] or [""] * len(batch)
        builder.add(trimmed(cells, trim), lines, widths)
    return builder.grid()


def as_decimals(singles: NDArray[np.float32]) -> Cells:
    """Widen 32-bit floats to the shortest decimals that round to them, as a CSV file has them.

    >>> as_decimals(np.array([0.1, 16777216, 1e-30], np.float32)).tolist()
    [0.1, 16777216.0, 1e-30]
    """
    values = singles.astype(float)
    size = np.abs(values)
    is_usual = (size > 1e-13) & (size < 1e6)  # then each scale is exact
    exact = np.where(is_usual, values, 1)
    powers = np.array([float(10**power) for power in range(23)])
    scale = powers[8 - np.floor(np.log10(np.abs(exact))).astype(int)]
    for _ in range(4):  # 9 significant digits, down to 6
        rounded = np.rint(exact * scale) / scale
        values = np.where(rounded.astype(np.float32) == singles, rounded, values)
        scale /= 10
    rest = np.flatnonzero(~is_usual & (size > 0))
    values[rest] = singles[rest].astype(str).astype(float)
    return values
