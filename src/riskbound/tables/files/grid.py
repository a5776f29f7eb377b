"""Cells as the file holds them, before anything is known about headers or types."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import chain, zip_longest
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from riskbound.tables.files.limits import LIMITS, check_length, check_shape
from riskbound.tables.files.texts import Texts, as_texts, trimmed
from riskbound.tables.files.unread import Needs, Unread, cells_of
from riskbound.tables.files.unread import Stored as Stored

Cells = NDArray[Any]
Counts = NDArray[np.int64]
_CELLS_AT_ONCE, _ROWS_AT_ONCE = 200_000, 2000
_FIRST_ROWS, _FIRST_BYTES = 150, 1 << 26  # in which the header is sought
_Row = TypeVar("_Row", bound=Sequence[Any])


@dataclass
class Grid:
    """Columns of cells, with each row's line in the file and the number of cells written on it."""

    columns: list[Any]  # Stored or Unread, and text unless the format names its columns
    lines: Counts
    widths: Counts
    unit: str = "line"  # what the file's own numbering counts
    separator: str | None = None  # None for formats that are not delimited text
    names: list[str] | None = None  # where the format names its columns itself
    declared_text: set[str] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)
    n_filled: Counts = field(
        default_factory=lambda: np.zeros(0, np.int64)
    )  # cells in each row; or two, at least
    ends: list["Block"] = field(default_factory=list)  # the first rows and the last, once more

    def column(self, at: int) -> Any:
        """Return a whole column, even one that is not held."""
        return cells_of(self.columns[at])

    def cells(self, at: int, rows: NDArray[np.intp]) -> Texts:
        """Return a column's cells in some rows, given in order."""
        found = self._from_ends(rows, [at]) if isinstance(self.columns[at], Unread) else None
        return self.column(at)[rows] if found is None else found

    def rows(self, rows: NDArray[np.intp]) -> Texts:
        """Return the cells of some rows, given in order, as one row after another."""
        places = np.arange(len(self.columns))
        if (found := self._from_ends(rows, places)) is not None:
            return found
        return Texts.joined([self.column(at)[rows] for at in places.tolist()]).transposed(
            len(places)
        )

    def _from_ends(self, rows: NDArray[np.intp], places: Any) -> Texts | None:
        parts = []
        for start, n_rows, cells in self.ends:
            inside = rows[(start <= rows) & (rows < start + n_rows)] - start
            if inside.size and places[-1] * n_rows < len(cells):
                parts.append(cells[(inside[:, None] + n_rows * np.asarray(places)).ravel()])
        is_whole = parts and sum(map(len, parts)) == len(rows) * len(places)
        return Texts.joined(parts) if is_whole else None

    def row(self, index: int | np.intp) -> list[str]:
        """Return the cells of one row."""
        return self.rows(np.array([index])).tolist()


class Block(NamedTuple):
    """Consecutive rows, as one column after another."""

    start: int
    n_rows: int
    cells: Texts

    def column(self, at: int) -> Texts:
        """Return a column, which is empty if no row here reaches it."""
        cells = self.cells[at * self.n_rows : (at + 1) * self.n_rows]
        return cells if len(cells) else Texts.of([""] * self.n_rows)


def stored(cells: Stored) -> Stored:
    """Return a column as a table holds it."""
    return as_texts(cells) if cells.dtype.kind == "T" else cells


class Sparing(NamedTuple):
    """What a job needs of a file, and how to get a column that turns out to be needed too."""

    needs: Needs
    has_header: bool
    read_again: Callable[[int, NDArray[Any] | None], Texts]  # given its place and its digests


class GridBuilder:
    """Gathers blocks of rows into columns that grow in place, so that no cell is held twice.

    With ``sparing``, an unused column is dropped, or else held with lengths in place of offsets.
    """

    def __init__(
        self, name: str, trim: bool, unit: str = "line", sparing: Sparing | None = None
    ) -> None:
        self.name, self.trim, self.unit, self._sparing = name, trim, unit, sparing
        self._unused: set[int] = set()
        self._digests: dict[int, list[Any]] = {}  # of the columns that are dropped
        self._data: list[bytearray] = []
        self._lengths: list[NDArray[Any]] = []
        self._rows: list[tuple[Counts, Counts, Counts]] = []
        self._first, self._last = list[Block](), deque[Block](maxlen=2)
        self._n_rows = self._n_written = self.width = self._n_added = self._n_filled_rows = 0

    def reserve(self, n_rows: int, width: int, n_written: int) -> None:
        """Count a block against the limits, before its short rows are padded to ``width``."""
        self._n_rows += n_rows
        self._n_written += n_written
        self.width = max(self.width, width)
        check_shape(self.name, self._n_rows, self.width, self._n_written)

    def add(self, cells: Texts, lines: Counts, widths: Counts) -> None:
        """Add a block, given as one column after another."""
        cells = cells.trimmed(self.trim)
        lengths = cells.lengths.reshape(-1, len(lines))
        if (longest := int(lengths.max(initial=0))) > LIMITS["cell"]:
            line = lines[lengths.argmax() % len(lines)]
            check_length(f"{self.name}, {self.unit} {line}", cell=longest)
        block = Block(self._n_added, len(lines), cells)
        is_early = self._n_filled_rows < _FIRST_ROWS and not self._last
        has_room = sum(len(each.cells.data) for each in self._first) < _FIRST_BYTES
        (self._first if is_early and has_room else self._last).append(block)
        self._add_rows(lines, widths, np.count_nonzero(lengths, axis=0))
        if len(self._rows) == 2:  # a lone block is left as it is
            self._choose_unused(self._first[0])
            self._spread(self._first[0])
        if len(self._rows) > 1:
            self._spread(block)

    @property
    def used(self) -> list[int] | None:
        """The columns that :meth:`add_used` takes, once nothing is wanted of the others."""
        if not (self._sparing and self._digests) or self._sparing.needs.looks_at_others:
            return None
        return self._held(len(self._data)) if self._n_filled_rows >= _FIRST_ROWS else None

    def add_used(self, cells: Texts, lines: Counts) -> bool:
        """Add full rows by their ``used`` cells, if those show that none is empty or a remark."""
        cells, width = cells.trimmed(self.trim), self.width
        n_filled = np.count_nonzero(cells.lengths.reshape(-1, len(lines)), axis=0)
        if n_filled.min() < 2:
            return False
        self.reserve(len(lines), width, len(lines) * width)
        self._add_rows(lines, np.full_like(lines, width), n_filled)
        self._append(Block(0, len(lines), cells), range(len(cells) // len(lines)))
        return True

    def end_with(self, cells: Texts) -> None:
        """Take all the cells of the last block, which :meth:`add_used` had some of."""
        n_rows = len(self._rows[-1][0])
        self._last.append(Block(self._n_added - n_rows, n_rows, cells.trimmed(self.trim)))

    def _add_rows(self, lines: Counts, widths: Counts, n_filled: Counts) -> None:
        self._rows.append((lines, widths, n_filled))
        self._n_added += len(lines)
        self._n_filled_rows += int(np.count_nonzero(n_filled))

    def _held(self, width: int) -> list[int]:
        return [at for at in range(width) if at not in self._digests]

    def _choose_unused(self, block: Block) -> None:
        """Guess the header from the first block. A wrong guess only costs time."""
        if (sparing := self._sparing) is None:
            return
        width = len(block.cells) // block.n_rows
        top = int(np.argmax(2 * self._rows[0][2] > width))
        names = block.cells[top :: block.n_rows] if sparing.has_header else range(1, width + 1)
        self._unused = {at for at, name in enumerate(names) if not sparing.needs.uses(str(name))}
        if len(self._unused) == width:
            self._unused = set()
        for at in self._unused:
            if sparing.needs.can_drop(block.column(at)):
                self._digests[at] = []

    def _spread(self, block: Block) -> None:
        width = len(block.cells) // block.n_rows
        self._data.extend(bytearray() for _ in range(width - len(self._data)))
        self._append(block, self._held(width))
        if self._sparing and self._sparing.needs.looks_at_others:
            for at, digests in self._digests.items():
                digests.append(self._sparing.needs.digests(block.column(at)))

    def _append(self, block: Block, places: Sequence[int]) -> None:
        """Add a block's columns at some places to the columns that are held, in turn."""
        view, ends = memoryview(block.cells.data), block.cells.offsets[:: block.n_rows].tolist()
        for at, place in zip(self._held(len(self._data)), places, strict=False):
            self._data[at] += view[ends[place] : ends[place + 1]]
        lengths = block.cells.lengths.reshape(-1, block.n_rows)
        lengths = lengths if len(places) == len(lengths) else lengths[places]
        self._lengths.append(lengths.astype(np.min_scalar_type(lengths.max(initial=0))))

    def grid(self) -> Grid:
        """Return all the rows."""
        if not self._rows:
            return Grid([], np.zeros(0, np.int64), np.zeros(0, np.int64), self.unit)
        lines, widths, n_filled = map(np.concatenate, zip(*self._rows, strict=True))
        self._rows.clear()
        columns, ends = self._columns(len(lines)), [*self._first, *self._last]
        return Grid(columns, lines, widths, self.unit, n_filled=n_filled, ends=ends)

    def _columns(self, n_rows: int) -> list[Any]:
        if not self._lengths:  # one block, as most wide tables are, whose columns share its memory
            cells = self._first[0].cells
            starts = range(0, len(cells), n_rows)
            return [Texts(cells.data, cells.offsets[at : at + n_rows + 1]) for at in starts]
        held = self._held(len(self._data))
        kind = np.result_type(*{each.dtype for each in self._lengths})
        lengths, stop = np.zeros((len(held), n_rows + 1), kind), n_rows + 1
        while self._lengths:
            width, height = (part := self._lengths.pop()).shape
            lengths[:width, stop - height : stop] = part
            stop -= height
        columns: dict[int, Texts | Unread] = {}
        for at, own in zip(held, lengths, strict=True):
            read = partial(_with_offsets, self._data[at], own)
            columns[at] = Unread(read) if at in self._unused else read()
        for at, parts in self._digests.items():
            digests = np.concatenate(parts) if parts else None
            again = cache(partial(cast(Sparing, self._sparing).read_again, at, digests))
            columns[at] = Unread(again, digests)
        return [columns[at] for at in range(len(columns))]


def _with_offsets(data: bytearray, lengths: NDArray[Any]) -> Texts:
    offsets = lengths.astype(np.int64)
    return Texts(data, np.cumsum(offsets, out=offsets))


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
