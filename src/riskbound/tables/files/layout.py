"""Which rows of a grid are data: not the titles, the header, the empty rows or the totals."""

import re
from itertools import pairwise, takewhile

import numpy as np
from numpy.typing import NDArray

from riskbound._base.labels import fold
from riskbound._base.refusal import Message, Refusal
from riskbound._base.words import counted, listing, quoted
from riskbound.tables.cells.numbers import parse_number
from riskbound.tables.cells.spellings import DASHES, MISSING_AMONG_NUMBERS, UNCALCULATED
from riskbound.tables.files.grid import TEXT, Cells, Grid
from riskbound.tables.read_options import READING, ReadOptions, reading
from riskbound.tables.table import Table

_ROWS_SEARCHED = 120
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
    rows = slice(kept[0], kept[-1] + 1) if is_one_block else keep
    cells: dict[str, Cells] = {}
    for number, heading in enumerate(map(single_spaced, names), 1):
        column = grid.columns[number - 1] = grid.columns[number - 1][rows]
        if not heading and column.dtype.kind == "T" and (column == "").all():
            continue
        heading = heading or (f"column {number}" if options.header else str(number))
        if heading in cells:
            if np.array_equal(column.astype(TEXT), cells[heading].astype(TEXT)):
                grid.notes.append(f"Column {quoted(heading)} is in {name} twice; read it once.")
                continue
            raise Refusal(
                f"{name} has two different columns named {quoted(heading)} (the second is column "
                f"{number}). Rename one of them."
            )
        cells[heading] = column
    declared = frozenset(map(single_spaced, grid.declared_text))
    lines = grid.lines[keep]
    return Table(name, cells, lines, options, grid.unit, grid.separator, declared, grid.notes)


def single_spaced(heading: object) -> str:
    """Return a heading as a table names its column."""
    return " ".join(str(heading).split())


def _trim_to_data(
    grid: Grid, keep: NDArray[np.bool_], name: str, options: ReadOptions
) -> list[str]:
    """Strike from ``keep`` every row that is not data, and return the headings."""
    n_filled = np.zeros(len(keep), np.int64)
    for column in grid.columns:
        n_filled += column != ""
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
        for column in grid.columns if lone.size and grid.separator and options.edition > 1 else ():
            n_filled[lone] -= (column[lone] != "") & (np.strings.strip(column[lone], ",;|") == "")
        if n_empty := int(np.sum(keep & (n_filled == 0))):
            grid.notes.append(f"Skipped {counted(n_empty, 'empty row')} in {name}.")
        keep &= n_filled > 0
        for row in np.flatnonzero(keep & (n_filled == 1) & (grid.widths < grid.widths[top])):
            if _REMARK.match(grid.columns[0][row]):
                skip(row, "a remark")
        for row in np.flatnonzero(keep)[::-1]:
            text = grid.columns[0][row]
            stands_apart = n_filled[row - 1] == 0 and " " in text and n_filled[top] > 2
            if n_filled[row] > 1 or not (stands_apart or _REMARK.match(text)):
                break
            skip(row, "a remark")
    if options.header:
        if keep[top + 1 : top + 2].any() and _is_rule(grid.row(top + 1)):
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
        self.rows = {int(index): grid.row(index) for index in filled[:_ROWS_SEARCHED]}
        body = list(self.rows.values())[len(self.rows) // 2 :]
        self.values = [
            [cell for cell in column if fold(cell) not in MISSING_AMONG_NUMBERS]
            for column in zip(*body, strict=True)
        ]
        # One long row must not make the header look short.
        usual_width = np.median(grid.widths[list(self.rows)[-len(body) :]])
        self.used = [j for j, values in enumerate(self.values) if values and j < usual_width]
        self.numeric = [
            j
            for j in self.used
            if sum(map(bool, map(parse_number, self.values[j][:20])))
            > 0.7 * len(self.values[j][:20])
        ]
        self.categories = [
            j
            for j in set(self.used) - set(self.numeric)
            if 1 < len(set(self.values[j])) <= len(self.values[j]) / 4
        ]

    def n_names(self, index: int) -> int:
        """Count a row's distinct cells over the columns in use."""
        return len({self.rows[index][j] for j in self.used} - {""})

    def spans(self, index: int) -> bool:
        """Tell whether a row reaches across the table. A first column may have no name."""
        filled = [bool(self.rows[index][j]) for j in self.used]
        return 2 * sum(filled) > len(filled) or (len(filled) == 2 and filled[1])

    def is_wordy(self, index: int) -> bool:
        """Tell whether a row has words, and no number, where the later rows have numbers."""
        cells = [self.rows[index][j] for j in self.numeric]
        words = [cell for cell in cells if fold(cell) not in MISSING_AMONG_NUMBERS]
        return 2 * len(words) >= max(len(cells), 1) and not any(map(parse_number, words))

    def is_heading(self, index: int, header: int) -> bool:
        """Tell whether a row under the header says more about the columns, and is no data."""
        row = self.rows[index]
        if not self.numeric or row == self.rows[header] or not self.is_wordy(index):
            return False
        if len(self.numeric) > 1:
            return sum(bool(row[j]) for j in self.numeric) > 1
        # One word among numbers may be a slip, unless the row's categories are new as well.
        is_new = [row[j] and row[j] not in self.values[j] for j in self.categories]
        return bool(is_new) and all(is_new) and not _is_rule(row)

    def is_data(self, index: int) -> bool:
        """Tell whether a row is like the later ones, so that as a header it would be lost."""
        row = self.rows[index]
        cells = [row[j] for j in self.numeric if fold(row[j]) not in MISSING_AMONG_NUMBERS]
        if len(self.rows) < 2 or not cells or not all(map(parse_number, cells)):
            return False
        if len(cells) > 2 and cells == [str(number) for number in range(len(cells))]:
            return False  # pandas numbers its columns so
        return not self.categories or any(row[j] in self.values[j] for j in self.categories)


def _find_header(grid: Grid, filled: NDArray[np.intp], name: str, options: ReadOptions) -> int:
    """Return the index of the header among a grid's rows; ``filled`` are those not empty."""
    if options.header_line is not None:
        chosen = filled[grid.lines[filled] == options.header_line]
        if not chosen.size:
            option = reading("header_line", options.header_line)
            raise Refusal(Message.of(option, f": {name} has no names on that {grid.unit}."))
        return int(chosen[0])
    head = _Head(grid, filled)
    wide = [index for index in head.rows if head.spans(index)] or [int(filled[0])]
    header = wide[0]
    for above, index in pairwise(wide[:12]):
        if [*map(fold, head.rows[index])] == [*map(fold, head.rows[header])]:
            break
        follows_gap = index - 1 not in head.rows and above - wide[0] < 8
        names_more = head.n_names(index) > head.n_names(header)
        follows_remark = head.rows[header][0].startswith("#")
        if head.is_wordy(index):  # export details or group names stand above the real names
            is_better = follows_gap or (above == header and (names_more or follows_remark))
        else:
            is_better = not head.numeric and follows_gap and names_more
        if is_better:
            header = index
    line = int(grid.lines[header])
    if head.is_data(header):
        if header - 1 in head.rows and sum(map(bool, head.rows[header - 1])) > 1:
            return header - 1  # it names too few of the columns, which is another fault
        raise Refusal(
            f"{name}, {grid.unit} {line} looks like data, not column names: "
            f"{listing(head.rows[header], 5)}.",
            "Pass {header} and give columns by number, or {line} if these are the names.",
            header=READING["header"],
            line=reading("header_line", line),
        )
    _refuse_more_headings(grid, head, header, name)
    return header


def _refuse_more_headings(grid: Grid, head: _Head, header: int, name: str) -> None:
    """Refuse the rows of units, questions or codes under the names, with one fix for them all."""
    below = [index for index in head.rows if index > header][:_MOST_HEADINGS]
    extra = list(takewhile(lambda index: head.is_heading(index, header), below))
    # Qualtrics ends its headings with a row of these, whatever the answers look like.
    if coded := [index for index in below[:2] if head.rows[index][0].startswith('{"ImportId"')]:
        extra = [index for index in below if index <= coded[0]]
    if not extra:
        return
    lines = tuple(int(grid.lines[index]) for index in extra)
    skip = reading("skip_lines", lines)
    words = listing(filter(None, (head.rows[extra[0]][j] for j in head.numeric or head.used)), 5)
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
    for index, row in head.rows.items():
        cells = list(filter(None, row))
        is_padded = len(head.used) <= 2 and grid.widths[index] >= len(head.used)
        if len(cells) > 1 or is_padded or parse_number(cells[0]):
            return index
    return int(filled[0])


def _is_rule(row: list[str]) -> bool:
    """Tell whether a row is a line drawn with dashes, or a row of units where none has one."""
    cells = list(filter(None, row))
    return bool(_RULE.fullmatch("".join(cells))) or (len(cells) > 1 and set(cells) <= DASHES)


def _repeats_of(grid: Grid, header: int, keep: NDArray[np.bool_]) -> NDArray[np.intp]:
    """Find where the header comes again, as it does when files are joined end to end."""
    rows = np.flatnonzero(keep)
    for column in grid.columns:
        heading = column[header]
        spellings = {heading, heading.lower(), heading.upper(), heading.title()}
        cells = column[rows]
        rows = rows[np.any([cells == spelling for spelling in spellings], axis=0)]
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
    for column in grid.columns[width:]:
        uneven |= column != ""
    # An empty cell past the end is harmless, unless it stands for a last column that can be empty.
    usual = int(np.bincount(grid.widths[keep]).argmax())
    if (grid.columns[needed - 1][keep & (grid.widths == usual)] == "").any():
        uneven |= grid.widths > max(usual, width)
    # Under a header that ends in a separator, one row's extra cell is no column of its own.
    for column in grid.columns[needed:width]:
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
    numeric = [at for at, cell in enumerate(last) if cell == UNCALCULATED or parse_number(cell)]
    words = [index for index, cell in enumerate(last) if cell and index not in numeric]
    if not numeric or len(words) > 1:
        return False
    if words:
        column, word = grid.columns[words[0]], last[words[0]]
        if not SUMMARY_WORD.fullmatch(fold(word)) or (column[rows[:-1]] == word).any():
            return False
        if len(rows) > 3 and SUMMARY_WORD.fullmatch(fold(column[rows[-2]])):  # a total, then a mean
            return _is_totals_row(grid, rows[:-1])
        if UNCALCULATED in last or fold(word).startswith(("total", "grand")):
            return True
        return any(_sums_up(grid.columns[index][rows], or_mean=True) for index in numeric)
    return (
        len(numeric) > 1
        and len(rows) > 10
        and not last[0]
        and UNCALCULATED not in last
        and all(_sums_up(grid.columns[index][rows], or_mean=False) for index in numeric)
    )


def _sums_up(cells: Cells, *, or_mean: bool) -> bool:
    written = [number for number in map(parse_number, cells.tolist()) if number]
    for mark in ".,":
        *above, last = (number.value(mark) or 0.0 for number in written)
        if np.count_nonzero(above) > 1:
            summaries = [sum(above), sum(above) / len(above)] if or_mean else [sum(above)]
            if np.isclose(last, summaries, rtol=0.01 if or_mean else 1e-4).any():
                return True
    return False
