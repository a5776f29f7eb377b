"""Cells as the file holds them, before anything is known about headers or types."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, zip_longest
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from riskbound.tables.files.limits import LIMITS, check_length, check_shape
from riskbound.tables.files.texts import Texts, as_texts, trimmed

Cells = NDArray[Any]
Stored: TypeAlias = Texts | Cells  # the latter where the source stores floats or integers as such
Counts = NDArray[np.int64]
_CELLS_AT_ONCE, _ROWS_AT_ONCE = 200_000, 2000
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

    def row(self, index: int | np.intp) -> list[str]:
        """Return the cells of one row."""
        return [c.data[c.offsets[index] : c.offsets[index + 1]].decode() for c in self.columns]


def stored(cells: Stored) -> Stored:
    """Return a column as a table holds it."""
    return as_texts(cells) if cells.dtype.kind == "T" else cells


class GridBuilder:
    """Gathers blocks of rows into columns that grow in place, so that no cell is held twice."""

    def __init__(self, name: str, trim: bool, unit: str = "line") -> None:
        self.name, self.trim, self.unit = name, trim, unit
        self._data: list[bytearray] = []
        self._blocks: list[tuple[NDArray[np.int32], Counts, Counts]] = []
        self._n_rows = self._n_written = 0

    def reserve(self, n_rows: int, width: int, n_written: int) -> None:
        """Count a block against the limits, before its short rows are padded to ``width``."""
        self._n_rows += n_rows
        self._n_written += n_written
        check_shape(self.name, self._n_rows, max(width, len(self._data)), self._n_written)

    def add(self, cells: Texts, lines: Counts, widths: Counts) -> None:
        """Add a block, given as one column after another."""
        cells = cells.trimmed(self.trim)
        lengths = cells.lengths.reshape(-1, len(lines))
        if (longest := int(lengths.max(initial=0))) > LIMITS["cell"]:
            line = lines[lengths.argmax() % len(lines)]
            check_length(f"{self.name}, {self.unit} {line}", cell=longest)
        self._data.extend(bytearray() for _ in range(len(lengths) - len(self._data)))
        view, ends = memoryview(cells.data), cells.offsets[:: len(lines)].tolist()
        for data, start, stop in zip(self._data, ends, ends[1:], strict=False):
            data += view[start:stop]
        self._blocks.append((lengths.astype(np.int32), lines, widths))

    def grid(self) -> Grid:
        """Return all the rows."""
        stop = sum(len(lines) for _, lines, _ in self._blocks)
        offsets = np.zeros((len(self._data), stop + 1), np.int64)
        grid = Grid([], np.empty(stop, np.int64), np.empty(stop, np.int64), self.unit)
        while self._blocks:
            lengths, lines, widths = self._blocks.pop()
            start = stop - len(lines)
            offsets[: len(lengths), start + 1 : stop + 1] = lengths
            grid.lines[start:stop], grid.widths[start:stop] = lines, widths
            stop = start
        grid.columns = [*map(Texts, self._data, np.cumsum(offsets, axis=1, out=offsets))]
        return grid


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
