"""Cells as the file holds them, before anything is known about headers or types."""

import unicodedata
from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice, zip_longest
from typing import Any

import numpy as np
from numpy.typing import NDArray

from riskbound.tables.files.limits import check_size

TEXT = np.dtypes.StringDType()
Cells = NDArray[Any]  # text, or float64 or integers where the source stores numbers as such
_ROWS_AT_ONCE = 200  # few enough to stay in the processor's cache while they are transposed


@dataclass
class Grid:
    """Columns of cells, with each row's line in the file and the number of cells written on it."""

    columns: list[Cells]
    lines: NDArray[np.int64]
    widths: NDArray[np.int64]
    unit: str = "line"  # what the file's own numbering counts
    separator: str | None = None  # None for formats that are not delimited text
    names: list[str] | None = None  # where the format names its columns itself
    declared_text: set[str] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)

    def row(self, index: int | np.intp) -> list[str]:
        """Return the cells of one row."""
        return [column[index] for column in self.columns]


def grid_from_rows(rows: Iterable[tuple[int, Sequence[str]]], name: str, trim: bool) -> Grid:
    """Gather (line, cells) pairs into columns, padding short rows and trimming stray spaces."""
    rows = iter(rows)
    columns: list[Cells] = []
    lines, widths = array("q"), array("q")
    room = 0
    while batch := list(islice(rows, _ROWS_AT_ONCE)):
        start = len(lines)
        numbers, records = zip(*batch, strict=True)
        lines.extend(numbers)
        widths.extend(map(len, records))
        width = max(1, len(columns), *widths[start:])
        check_size(name, rows=len(lines), columns=width, cells=width * len(lines))
        columns.extend(np.zeros(room, TEXT) for _ in range(width - len(columns)))
        if len(lines) > room:  # grown in place, since joining pieces would hold each cell twice
            room = len(lines) + start // 8
            _resize(columns, room)
        for column, cells in zip(columns, zip_longest(*records, fillvalue=""), strict=False):
            column[start : len(lines)] = trimmed(cells, trim)
    _resize(columns, len(lines))
    return Grid(columns, np.array(lines, np.int64), np.array(widths, np.int64))


def _resize(columns: list[Cells], length: int) -> None:
    for column in columns:
        column.resize(length, refcheck=False)


def trimmed(cells: Sequence[str], trim: bool = True) -> Sequence[str]:
    """Return texts without stray spaces, with each accent written one way, if ``trim``."""
    if not trim:
        return cells
    joined = "".join(cells)
    if not joined.isascii() or "\0" in joined:
        cells = [_visible(cell) for cell in cells]
    elif not (" " in joined or "\t" in joined or "\n" in joined or "\r" in joined):
        return cells
    return [*map(str.strip, cells)]


def _visible(cell: str) -> str:
    cell = cell.replace("\0", "").replace("\u200b", "").replace("\ufeff", "")
    # JSON can hold half of a surrogate pair, which no encoding can write.
    return unicodedata.normalize("NFC", cell).encode(errors="backslashreplace").decode()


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
