"""Which rows of a grid are data: not the titles, the header, the empty rows or the totals."""

import re

import numpy as np
from numpy.typing import NDArray

from riskbound._base.labels import fold
from riskbound._base.refusal import Refusal
from riskbound._base.words import counted, quoted
from riskbound.tables.cells.numbers import parse_number
from riskbound.tables.cells.spellings import DASHES
from riskbound.tables.files.grid import TEXT, Cells, Grid
from riskbound.tables.files.header import find_header, first_data_row
from riskbound.tables.read_options import READING, ReadOptions, reading
from riskbound.tables.table import Table

_REMARK = re.compile(r"#|```|\(\d+ rows?\b|(sources?|notes?)\s*:|\x1a", re.IGNORECASE)
_RULE = re.compile(r"[-=:+]{6,}")
SUMMARY_WORD = re.compile(r"((grand )?totals?|sum(me)?|gesamt|average|mean|overall)\W*")


def table_from_grid(grid: Grid, name: str, options: ReadOptions) -> Table:
    """Name the columns and keep the data rows, with a note for everything else."""
    if options.skip_lines:
        skipped = ", ".join(map(str, options.skip_lines))
        grid.notes.append(f"Skipped {grid.unit} {skipped} of {name}, as asked.")
    keep = ~np.isin(grid.lines, options.skip_lines)
    if grid.names is None:
        names = _trim_to_data(grid, keep, name, options)
    else:
        names = [" ".join(heading.split()) for heading in grid.names]
    if not keep.any() or not grid.columns:
        fix = "" if grid.is_frame else "Check that it was saved whole."
        raise Refusal(f"{name} has no rows of data.", fix)
    kept = np.flatnonzero(keep)
    is_one_block = kept[-1] - kept[0] + 1 == len(kept)  # then nothing need be copied
    rows = slice(kept[0], kept[-1] + 1) if is_one_block else keep
    cells: dict[str, Cells] = {}
    for number, heading in enumerate(names, 1):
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
    declared = frozenset(" ".join(heading.split()) for heading in grid.declared_text)
    lines = grid.lines[keep]
    return Table(
        name,
        cells,
        lines,
        options,
        grid.unit,
        grid.separator,
        declared,
        grid.notes,
        is_frame=grid.is_frame,
    )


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
        top = find_header(grid, filled, name, options)
        names = [" ".join(heading.split()) for heading in grid.row(top)]
    else:
        top = first_data_row(grid, filled)
        names = [""] * len(grid.columns)
    if n_above := int(np.sum(filled < top)):
        first = quoted(next(filter(None, grid.row(filled[0]))))
        above = counted(n_above, grid.unit)
        grid.notes.append(f"Skipped {above} above the table in {name}, starting {first}.")
    keep[: top + options.header] = False
    keep[filled[-1] + 1 :] = False

    if n_filled[top:].max() > 1:  # in a lone column, an empty row is a missing value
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
    numeric = [index for index, cell in enumerate(last) if parse_number(cell)]
    words = [index for index, cell in enumerate(last) if cell and index not in numeric]
    if not numeric or len(words) > 1:
        return False
    if words:
        column, word = grid.columns[words[0]], last[words[0]]
        if not SUMMARY_WORD.fullmatch(fold(word)) or (column[rows[:-1]] == word).any():
            return False
        if len(rows) > 3 and SUMMARY_WORD.fullmatch(fold(column[rows[-2]])):  # a total, then a mean
            return _is_totals_row(grid, rows[:-1])
        return fold(word).startswith(("total", "grand")) or any(
            _sums_up(grid.columns[index][rows], or_mean=True) for index in numeric
        )
    return (
        len(numeric) > 1
        and len(rows) > 10
        and not last[0]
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
