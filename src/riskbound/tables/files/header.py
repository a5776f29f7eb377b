"""Finding the row that names the columns, under whatever stands above it."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from riskbound._base.labels import fold
from riskbound._base.refusal import Message, Refusal
from riskbound._base.words import listing
from riskbound.tables.cells.numbers import parse_number
from riskbound.tables.cells.spellings import MISSING_AMONG_NUMBERS
from riskbound.tables.files.grid import Grid
from riskbound.tables.read_options import READING, ReadOptions, reading

_ROWS_SEARCHED = 120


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

    def is_data(self, index: int) -> bool:
        """Tell whether a row is like the later ones, so that as a header it would be lost."""
        row = self.rows[index]
        cells = [row[j] for j in self.numeric if fold(row[j]) not in MISSING_AMONG_NUMBERS]
        if len(self.rows) < 2 or not cells or not all(map(parse_number, cells)):
            return False
        if len(cells) > 2 and cells == [str(number) for number in range(len(cells))]:
            return False  # pandas numbers its columns so
        categories = [
            j
            for j in set(self.used) - set(self.numeric)
            if 4 * len(set(self.values[j])) <= len(self.values[j]) and len(set(self.values[j])) > 1
        ]
        return not categories or any(row[j] in self.values[j] for j in categories)


def find_header(grid: Grid, filled: NDArray[np.intp], name: str, options: ReadOptions) -> int:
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
    below = next((index for index in head.rows if index > header), None)
    if below and len(head.numeric) > 1 and head.is_wordy(below):
        words = [head.rows[below][j] for j in head.numeric if head.rows[below][j]]
        if len(words) > 1 and head.rows[below] != head.rows[header]:
            line = int(grid.lines[below])
            raise Refusal(
                f"{name}, {grid.unit} {line} has words where the rows below have numbers: "
                f"{listing(words, 5)}.",
                "Pass {skip} if they are units, or {line} if they are the column names.",
                skip=reading("skip_lines", (line,)),
                line=reading("header_line", line),
            )
    return header


def first_data_row(grid: Grid, filled: NDArray[np.intp]) -> int:
    """Return the first row under any titles, in a file with no header."""
    head = _Head(grid, filled)
    for index, row in head.rows.items():
        cells = list(filter(None, row))
        is_padded = len(head.used) <= 2 and grid.widths[index] >= len(head.used)
        if len(cells) > 1 or is_padded or parse_number(cells[0]):
            return index
    return int(filled[0])
