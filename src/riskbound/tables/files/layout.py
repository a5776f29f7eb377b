"""Which rows of a grid are data: not the titles, the header, the empty rows or the totals."""

import re
from functools import cache, cached_property
from itertools import compress, islice, pairwise, takewhile
from typing import cast

import numpy as np
from numpy.typing import NDArray

from riskbound._base.labels import fold
from riskbound._base.refusal import Message, Refusal
from riskbound._base.words import counted, listing, quoted
from riskbound.tables.cells.bare import BareReader
from riskbound.tables.cells.numbers import parse_number
from riskbound.tables.cells.shapes import Shapes
from riskbound.tables.cells.spellings import DASHES, MISSING_AMONG_NUMBERS, UNCALCULATED, is_among
from riskbound.tables.files.grid import Grid, Stored, stored
from riskbound.tables.files.texts import TEXT, Texts
from riskbound.tables.files.unread import Columns, Unread, cells_of
from riskbound.tables.read_options import READING, ReadOptions, reading
from riskbound.tables.table import Table

_ROWS_SEARCHED, _CELLS_JUDGED = 120, 300_000
_MOST_HEADINGS = 8
_REMARK = re.compile(r"#|```|\(\d+ rows?\b|(sources?|notes?)\s*:|\x1a", re.IGNORECASE)
_RULE = re.compile(r"[-=:+]{6,}")
SUMMARY_WORD = re.compile(r"((grand )?totals?|sum(me)?|gesamt|average|mean|overall)\W*")


def table_from_grid(grid: Grid, name: str, options: ReadOptions) -> Table:
    """Name the columns and keep the data rows, with a note for everything else."""
    if options.skip_lines:
        skipped = ", ".join(map(str, options.skip_lines))
        grid.notes.append(f"Skipped {grid.unit} {skipped} of {name}, as asked.")
    keep = ~np.isin(grid.lines, options.skip_lines)
    names = _trim_to_data(grid, keep, name, options) if grid.names is None else grid.names
    if not keep.any() or not grid.columns:
        raise Refusal(f"{name} has no rows of data. Check that it was saved whole.")
    kept = np.flatnonzero(keep)
    is_one_block = kept[-1] - kept[0] + 1 == len(kept)  # then nothing need be copied
    rows = slice(int(kept[0]), int(kept[-1]) + 1) if is_one_block else keep
    cells: dict[str, Stored | Unread] = {}
    for number, heading in enumerate(map(single_spaced, names), 1):
        column = grid.columns[number - 1]
        column = (column if isinstance(column, Unread) else stored(column))[rows]
        grid.columns[number - 1] = column
        if not heading and _is_blank(column):
            continue
        heading = heading or (f"column {number}" if options.header else str(number))
        if heading in cells:
            if np.array_equal(*(cells_of(each).astype(TEXT) for each in (column, cells[heading]))):
                grid.notes.append(f"Column {quoted(heading)} is in {name} twice; read it once.")
                continue
            raise Refusal(
                f"{name} has two different columns named {quoted(heading)} (the second is column "
                f"{number}). Rename one of them."
            )
        cells[heading] = column
    declared = frozenset(map(single_spaced, grid.declared_text))
    lines = grid.lines[rows]
    spared = frozenset(heading for heading, each in cells.items() if isinstance(each, Unread))
    columns = Columns(cells) if spared else cast("dict[str, Stored]", cells)
    return Table(
        name,
        columns,
        lines,
        options,
        grid.unit,
        grid.separator,
        declared,
        grid.notes,
        spared=spared,
    )


def _is_blank(column: Stored | Unread) -> bool:
    cells = cells_of(column)
    return bool(cells.dtype.kind == "T" and (cells == "").all())


def single_spaced(heading: object) -> str:
    """Return a heading as a table names its column."""
    return " ".join(str(heading).split())


def _trim_to_data(
    grid: Grid, keep: NDArray[np.bool_], name: str, options: ReadOptions
) -> list[str]:
    """Strike from ``keep`` every row that is not data, and return the headings."""
    n_filled = grid.n_filled
    filled = np.flatnonzero(keep & (n_filled > 0))
    if not filled.size:
        raise Refusal(f"{name} is empty. Check that it was saved whole.")

    def skip(row: int | np.intp, what: str) -> None:
        keep[row] = False
        text = quoted(next(filter(None, grid.row(row))))
        grid.notes.append(f"Skipped {grid.unit} {grid.lines[row]} of {name}, {what}: {text}.")

    if options.header:
        top = _find_header(grid, filled, name, options)
        names = grid.row(top)
    else:
        top = _first_data_row(grid, filled)
        names = [""] * len(grid.columns)
    if n_above := int(np.sum(filled < top)):
        first = quoted(next(filter(None, grid.row(filled[0]))))
        above = counted(n_above, grid.unit)
        grid.notes.append(f"Skipped {above} above the table in {name}, starting {first}.")
    keep[: top + options.header] = False
    keep[filled[-1] + 1 :] = False

    if n_filled[top:].max() > 1:  # in a lone column, an empty row is a missing value
        lone = np.flatnonzero(n_filled == 1)
        if lone.size and grid.separator and options.edition > 1:
            for at, column in enumerate(grid.columns):
                if isinstance(column, Unread) or any(map(column.holds, ",;|")):
                    n_filled[lone] -= grid.cells(at, lone).matches("^[,;|]+$")
        if n_empty := int(np.sum(keep & (n_filled == 0))):
            grid.notes.append(f"Skipped {counted(n_empty, 'empty row')} in {name}.")
        keep &= n_filled > 0
        short = np.flatnonzero(keep & (n_filled == 1) & (grid.widths < grid.widths[top]))
        for row, text in zip(short, grid.cells(0, short) if short.size else (), strict=True):
            if _REMARK.match(text):
                skip(row, "a remark")
        for row in np.flatnonzero(keep)[::-1]:
            text = grid.cells(0, np.array([row]))[0]
            stands_apart = n_filled[row - 1] == 0 and " " in text and n_filled[top] > 2
            if n_filled[row] > 1 or not (stands_apart or _REMARK.match(text)):
                break
            skip(row, "a remark")
    if options.header:
        if keep[top + 1 : top + 2].any() and _is_rule(grid, top + 1):
            skip(top + 1, "a rule under the header")
        for row in _repeats_of(grid, top, keep):
            is_titled = n_filled[row - 1] == 1 < n_filled[top] - 1 and n_filled[row - 2] == 0
            if keep[row - 1] and is_titled:
                skip(row - 1, "a second title")
            skip(row, "the header again")
    _refuse_uneven_rows(grid, keep & (n_filled > 0), top, name, options.header)
    while keep.sum() > 2 and _is_totals_row(grid, rows := np.flatnonzero(keep)):
        skip(rows[-1], "a row of totals")
    return names


class _Head:
    """The first rows that are not empty, judged against the later half of them."""

    def __init__(self, grid: Grid, filled: NDArray[np.intp]) -> None:
        rows, self.grid = filled[:_ROWS_SEARCHED], grid
        self.places: list[int] = rows.tolist()
        width = len(grid.columns)
        later = rows[len(rows) // 2 :][: max(_CELLS_JUDGED // width, 20)]
        self._later = cells = grid.rows(later)
        self._is_value = is_value = ~is_among(cells, MISSING_AMONG_NUMBERS).reshape(-1, width)
        # One long row must not make the header look short.
        is_used = is_value.any(axis=0) & (np.arange(width) < np.median(grid.widths[later]))
        is_early = is_value & (np.cumsum(is_value, axis=0, dtype=np.uint8) <= 20)
        is_number = is_early.copy()
        is_number[is_early] = Shapes(cells[is_early.ravel()]).are_numbers()
        is_numeric = is_number.sum(axis=0) > 0.7 * is_early.sum(axis=0)
        self.used = np.flatnonzero(is_used)
        self.numeric = np.flatnonzero(is_used & is_numeric)
        self.cells = cache(lambda index: grid.rows(np.array([index])))

    @cached_property
    def categories(self) -> dict[int, set[str]]:
        """The columns of words that have few of them, with those words."""
        found = {}
        for j in np.setdiff1d(self.used, self.numeric).tolist():
            values = [*compress(self._later[j :: len(self.grid.columns)], self._is_value[:, j])]
            if 1 < len(set(values)) <= len(values) / 4:
                found[j] = set(values)
        return found

    def names_more(self, index: int, header: int) -> bool:
        """Tell whether a row has more distinct cells than another, over the columns in use."""
        rows = self.grid.row(index), self.grid.row(header)
        ours, theirs = (len({row[j] for j in self.used} - {""}) for row in rows)
        return ours > theirs

    def spans(self, index: int) -> bool:
        """Tell whether a row reaches across the table. A first column may have no name."""
        filled = (self.cells(index) != "")[self.used]
        return bool(2 * filled.sum() > len(filled) or (len(filled) == 2 and filled[1]))

    def _count(self, index: int) -> tuple[int, int]:
        """Count a row's values, and the numbers among them, where the later rows have numbers."""
        cells = self.cells(index)[self.numeric]
        is_value = ~is_among(cells, MISSING_AMONG_NUMBERS)
        return int(is_value.sum()), int(Shapes(cells).are_numbers().sum())

    def is_wordy(self, index: int) -> bool:
        """Tell whether a row has words, and no number, where the later rows have numbers."""
        n_values, n_numbers = self._count(index)
        return 2 * n_values >= max(len(self.numeric), 1) and not n_numbers

    def is_heading(self, index: int, header: int) -> bool:
        """Tell whether a row under the header says more about the columns, and is no data."""
        if not self.is_wordy(index) or (row := self.grid.row(index)) == self.grid.row(header):
            return False
        if len(self.numeric) > 1:
            return sum(bool(row[j]) for j in self.numeric) > 1
        # One word among numbers may be a slip, unless the row's categories are new as well.
        is_new = [row[j] and row[j] not in values for j, values in self.categories.items()]
        return bool(is_new) and all(is_new) and not _is_rule(self.grid, index)

    def is_data(self, index: int) -> bool:
        """Tell whether a row is like the later ones, so that as a header it would be lost."""
        n_values, n_numbers = self._count(index)
        if len(self.places) < 2 or not n_values or n_numbers < n_values:
            return False
        row = self.grid.row(index)
        cells = [row[j] for j in self.numeric if fold(row[j]) not in MISSING_AMONG_NUMBERS]
        if len(cells) > 2 and cells == [str(number) for number in range(len(cells))]:
            return False  # pandas numbers its columns so
        return not self.categories or any(row[j] in seen for j, seen in self.categories.items())


def _find_header(grid: Grid, filled: NDArray[np.intp], name: str, options: ReadOptions) -> int:
    """Return the index of the header among a grid's rows; ``filled`` are those not empty."""
    if options.header_line is not None:
        chosen = filled[grid.lines[filled] == options.header_line]
        if not chosen.size:
            option = reading("header_line", options.header_line)
            raise Refusal(Message.of(option, f": {name} has no names on that {grid.unit}."))
        return int(chosen[0])
    head = _Head(grid, filled)
    wide = [*islice(filter(head.spans, head.places), 12)] or [int(filled[0])]
    header = wide[0]
    for above, index in pairwise(wide):
        if all(
            fold(a) == fold(b) for a, b in zip(head.cells(index), head.cells(header), strict=True)
        ):
            break
        follows_gap = index - 1 not in head.places and above - wide[0] < 8
        follows_remark = head.cells(header)[0].startswith("#")
        if head.is_wordy(index):  # export details or group names stand above the real names
            is_better = follows_gap or (
                above == header and (follows_remark or head.names_more(index, header))
            )
        else:
            is_better = not head.numeric.size and follows_gap and head.names_more(index, header)
        if is_better:
            header = index
    line = int(grid.lines[header])
    if head.is_data(header):
        if header - 1 in head.places and sum(map(bool, grid.row(header - 1))) > 1:
            return header - 1  # it names too few of the columns, which is another fault
        raise Refusal(
            f"{name}, {grid.unit} {line} looks like data, not column names: "
            f"{listing(grid.row(header), 5)}.",
            "Pass {header} and give columns by number, or {line} if these are the names.",
            header=READING["header"],
            line=reading("header_line", line),
        )
    _refuse_more_headings(grid, head, header, name)
    return header


def _refuse_more_headings(grid: Grid, head: _Head, header: int, name: str) -> None:
    """Refuse the rows of units, questions or codes under the names, with one fix for them all."""
    below = [index for index in head.places if index > header][:_MOST_HEADINGS]
    extra = list(takewhile(lambda index: head.is_heading(index, header), below))
    # Qualtrics ends its headings with a row of these, whatever the answers look like.
    if coded := [index for index in below[:2] if head.cells(index)[0].startswith('{"ImportId"')]:
        extra = [index for index in below if index <= coded[0]]
    if not extra:
        return
    lines = tuple(int(grid.lines[index]) for index in extra)
    skip = reading("skip_lines", lines)
    shown = head.cells(extra[0])[head.numeric if head.numeric.size else head.used]
    words = listing(filter(None, shown), 5)
    if coded or len(lines) > 1:
        raise Refusal(
            f"{name} has {counted(len(lines), f'more {grid.unit}')} of headings under the names "
            f"on {grid.unit} {grid.lines[header]}, starting {words}.",
            "Pass {skip}.",
            skip=skip,
        )
    raise Refusal(
        f"{name}, {grid.unit} {lines[0]} has words where the rows below have numbers: {words}.",
        "Pass {skip} if they are units, or {line} if they are the column names.",
        skip=skip,
        line=reading("header_line", lines[0]),
    )


def _first_data_row(grid: Grid, filled: NDArray[np.intp]) -> int:
    """Return the first row under any titles, in a file with no header."""
    head = _Head(grid, filled)
    for index in head.places:
        cells = list(filter(None, grid.row(index)))
        is_padded = len(head.used) <= 2 and grid.widths[index] >= len(head.used)
        if len(cells) > 1 or is_padded or parse_number(cells[0]):
            return index
    return int(filled[0])


def _is_rule(grid: Grid, index: int) -> bool:
    """Tell whether a row is a line drawn with dashes, or a row of units where none has one."""
    cells = list(filter(None, grid.row(index)))
    return bool(_RULE.fullmatch("".join(cells))) or (len(cells) > 1 and set(cells) <= DASHES)


def _repeats_of(grid: Grid, header: int, keep: NDArray[np.bool_]) -> NDArray[np.intp]:
    """Find where the header comes again, as it does when files are joined end to end."""
    rows: NDArray[np.intp] = np.flatnonzero(keep)
    for at in sorted(range(len(grid.columns)), key=lambda at: isinstance(grid.columns[at], Unread)):
        heading = grid.cells(at, np.array([header]))[0]
        spellings = Texts.of([*{heading, heading.lower(), heading.upper(), heading.title()}])
        if len(rows) > len(keep) / 2:
            rows = rows[grid.column(at).isin(spellings)[rows]]
        else:
            rows = rows[grid.cells(at, rows).isin(spellings)]
        if not rows.size:
            return np.flatnonzero([])
    headings = list(filter(None, grid.row(header)))
    return rows[:0] if all(map(parse_number, headings)) else rows


def _refuse_uneven_rows(
    grid: Grid, keep: NDArray[np.bool_], top: int, name: str, has_header: bool
) -> None:
    """A row with a cell too many or too few has its later cells under the wrong names."""
    if grid.separator is None or not keep.any():
        return
    width = int(grid.widths[top])
    needed = 1 + max(index for index, cell in enumerate(grid.row(top)) if cell)
    needed = needed if has_header else width
    uneven = grid.widths < needed
    for column in map(cells_of, grid.columns[width:]):
        uneven |= column != ""
    # An empty cell past the end is harmless, unless it stands for a last column that can be empty.
    usual = int(np.bincount(grid.widths[keep]).argmax())
    is_long = keep & (grid.widths > max(usual, width))
    if is_long.any() and (keep & (grid.widths == usual) & (grid.column(needed - 1) == "")).any():
        uneven |= is_long
    # Under a header that ends in a separator, one row's extra cell is no column of its own.
    for column in map(cells_of, grid.columns[needed:width]):
        if (filled := (column != "") & keep).sum() * 2 < keep.sum():
            uneven |= filled
    if (rows := np.flatnonzero(uneven & keep)).size:
        row = rows[0]
        found = int(grid.widths[row])
        fix = "Add the separators for its empty cells"
        if found >= needed:
            fix = f"Put quotes round any cell that holds {grid.separator!r}, name every column"
        others = f" ({counted(rows.size - 1, 'other row')} too)" if rows.size > 1 else ""
        raise Refusal(
            f"{name}, line {grid.lines[row]} has {counted(found, 'cell')} where line "
            f"{grid.lines[top]} has {needed}{others}. {fix},",
            "or pass {skip} if the line is not data. If {used!r} is not the separator, pass "
            "{separator}.",
            skip=reading("skip_lines", (int(grid.lines[row]),)),
            used=grid.separator,
            **READING,
        )


def _is_totals_row(grid: Grid, rows: NDArray[np.intp]) -> bool:
    """Tell whether the last row sums up the others: it says so, or the arithmetic does."""
    last = grid.row(rows[-1])
    cells = Texts.of(last)
    is_numeric = Shapes(cells).are_numbers() | (cells == UNCALCULATED)
    numeric, words = (np.flatnonzero(m).tolist() for m in (is_numeric, ~is_numeric & (cells != "")))
    if not numeric or len(words) > 1:
        return False
    if words:
        if not SUMMARY_WORD.fullmatch(fold(word := last[words[0]])):
            return False
        if ((column := grid.column(words[0]))[rows[:-1]] == word).any():
            return False
        if len(rows) > 3 and SUMMARY_WORD.fullmatch(fold(column[rows[-2]])):  # a total, then a mean
            return _is_totals_row(grid, rows[:-1])
        if UNCALCULATED in last or fold(word).startswith(("total", "grand")):
            return True
        return any(_sums_up(grid.cells(index, rows), or_mean=True) for index in numeric)
    return (
        len(numeric) > 1
        and len(rows) > 10
        and not last[0]
        and UNCALCULATED not in last
        and all(_sums_up(grid.cells(index, rows), or_mean=False) for index in numeric)
    )


def _sums_up(cells: Texts, *, or_mean: bool) -> bool:
    bare = BareReader({}, MISSING_AMONG_NUMBERS, MISSING_AMONG_NUMBERS).read("", cells)
    if bare and bare.is_certain:
        readings = [bare.values[~np.isnan(bare.values)]]
    else:
        written = [*filter(None, map(parse_number, cells))]
        readings = [np.array([number.value(mark) or 0.0 for number in written]) for mark in ".,"]
    for values in readings:
        if np.count_nonzero(above := values[:-1]) > 1:
            last, summaries = values[-1], [above.sum(), above.mean()][: 1 + or_mean]
            if np.isclose(last, summaries, rtol=0.01 if or_mean else 1e-4).any():
                return True
    return False
