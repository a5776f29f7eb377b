"""Splitting delimited text into cells, by Arrow's CSV parser.

Arrow is lenient about quotes, knows nothing of spaces around them, and numbers rows rather than
lines. So the text is tidied and its quotes are checked first, and lines are counted afterwards.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, count
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pyarrow import csv

from riskbound._base.refusal import Refusal
from riskbound.tables.files.decoding import lines_of
from riskbound.tables.files.grid import Counts, Grid, GridBuilder, Sparing
from riskbound.tables.files.limits import LIMITS, check_shape
from riskbound.tables.files.texts import Texts, as_numpy
from riskbound.tables.read_options import READING, ReadOptions

# Arrow's cost for each column of a block must be small beside that of its cells.
_BLOCK, _BLOCK_PER_COLUMN, _LARGEST_BLOCK = 1 << 19, 4000, 1 << 26
_WIDE = 2000
_QUOTED = r'"[^"]*+(?:""[^"]*+)*+"'
_UNIT = "\x1f"  # stands in for a separator that is not ASCII, which Arrow does not take


class _Lines:
    """Whole lines, as the UTF-8 that Arrow takes."""

    def __init__(self, text: str) -> None:
        self.text = text

    @cached_property
    def data(self) -> bytes:
        return self.text.encode(errors="backslashreplace")

    @cached_property
    def ends(self) -> NDArray[np.intp]:
        """Where each newline is."""
        return np.flatnonzero(np.frombuffer(self.data, np.uint8) == ord("\n"))

    @cached_property
    def beside_quotes(self) -> NDArray[np.uint8]:
        """The byte before each quote and that after, as if a newline also came first."""
        data = np.frombuffer(self.data, np.uint8)
        places = np.flatnonzero(data == ord('"'))
        return np.array([data[places - 1], data[places + 1]])


class Dialect:
    """One way to separate and quote cells. Its methods take text whose lines end in newlines."""

    def __init__(self, separator: str, options: ReadOptions) -> None:
        self.separator, self.quotes, self.trim = separator, options.quotes, options.trim
        self._delimiter = separator if "\0" < separator <= "\x7f" else _UNIT
        self._escaped = re.escape(self._delimiter)

    def widths(self, text: str) -> list[int]:
        """Count the cells of each row."""
        guess = text.count(self.separator, text.rfind("\n", 0, -1) + 1) + 1
        guess = guess if guess < 100 else 1  # a column costs more than a row that is set aside
        n_rows, _, uneven = self._parse(self._tidied(text), guess)
        widths = [guess] * (n_rows + len(uneven))
        for row in uneven:
            widths[row.number - 1] = row.actual_columns
        return widths

    def rows(self, text: str, width: int) -> list[list[str]]:
        """Return the cells of a few rows, most of which have ``width``."""
        cells, widths = self._split(self._tidied(text), width, GridBuilder("The file", trim=False))
        found, n_rows = cells.tolist(), len(widths)
        return [
            [cell.lstrip(" " * self.trim) for cell in found[at::n_rows][:size]]
            for at, size in enumerate(widths.tolist())
        ]

    def n_sound_rows(self, text: str) -> int:
        """Count the rows before the first quote that does not close where its cell ends."""
        n_rows, _, uneven = self._parse(self._sound(self._tidied(text)), 1)
        return n_rows + len(uneven)

    def read(self, blocks: Iterable[str], name: str, width: int, sparing: Sparing | None) -> Grid:
        """Return all the rows, most of which have ``width``."""
        builder, line, rest = GridBuilder(name, self.trim, sparing=sparing), 1, ""
        size = min(max(_BLOCK, _BLOCK_PER_COLUMN * width), _LARGEST_BLOCK)
        may_skip, skipped = True, None
        for block in _at_least(size, blocks):
            sound = self._sound(whole := self._tidied(rest + block))
            end, used = len(sound.text), builder.used if may_skip else None
            if end and used and (n_rows := self._add_used(sound, used, line, builder)):
                line, skipped = line + n_rows, sound
            elif end:
                may_skip, skipped = may_skip and not used, None  # other blocks would be like it
                cells, widths = self._split(sound, width, builder)
                lines = line + self._lines(cells, len(widths))
                self._refuse_swallowed_rows(cells, widths, lines, name)
                builder.add(cells, lines[:-1], widths)
                line, width = int(lines[-1]), int(np.median(widths[:: 1 + len(widths) // 100]))
            # A quoted cell may go on in the next block.
            rest = whole.text[end:].replace(self._delimiter, self.separator)
            if len(rest) > LIMITS["line"]:
                break
        if rest:
            raise _stray_quote(name, line)
        if skipped:
            builder.end_with(self._restored(self._parse(skipped, builder.width)[1]))
        grid = builder.grid()
        grid.separator = self.separator
        return grid

    def _add_used(self, lines: _Lines, used: list[int], line: int, builder: GridBuilder) -> int:
        """Convert only some columns, if each line is a plain row. Return how many rows that was."""
        lengths = np.diff(lines.ends, prepend=-1)
        if lengths.min() < builder.width or lengths.max() > LIMITS["cell"] // 3:
            return 0
        n_rows, cells, _ = self._parse(lines, builder.width, used)
        if n_rows < len(lengths):
            return 0
        return n_rows * builder.add_used(self._restored(cells), line + np.arange(n_rows))

    def _restored(self, cells: Texts) -> Texts:
        if self._delimiter != self.separator and cells.holds(_UNIT):
            return Texts.from_arrow(pc.replace_substring(cells.arrow, _UNIT, self.separator))
        return cells

    def _tidied(self, text: str) -> _Lines:
        """Drop the spaces that would hide a quote, or that only pad a separating space."""
        if text and not text.endswith("\n"):
            text += "\n"
        if self._delimiter != self.separator:
            text = text.replace(_UNIT, " ").replace(self.separator, _UNIT)
        sep, has_quotes = self._escaped, self.quotes and '"' in text
        if self.separator == " ":
            text = "\n".join(map(str.strip, text.split("\n")))
            if "  " in text:
                kept = rf"(?<![^ \n]){_QUOTED}|" if has_quotes else ""
                text = re.sub(rf"({kept} )(?:(?<= ) ++)?", r"\1", text)
        elif has_quotes and self.trim:
            if ord(" ") not in (beside := (lines := _Lines(text)).beside_quotes):
                return lines
            text = re.sub(rf'" ++(?=[{sep}\n])', '"', text)
            if ord(" ") in beside[0] and not self._take_turns(beside):
                text = re.sub(rf"(?<![^{sep}\n]) *+({_QUOTED}|\"[\s\S]*+)", r"\1", text)
        return _Lines(text)

    def _take_turns(self, beside: NDArray[np.uint8]) -> bool:
        """Tell whether quotes open and close cells in turn, or are written twice inside them."""
        before, after = beside
        is_edge = np.zeros(256, bool)
        is_edge[[*f'{self._delimiter}\n"'.encode()]] = True
        return bool(is_edge[before[::2]].all() and is_edge[after[1::2]].all())

    def _sound(self, lines: _Lines) -> _Lines:
        """Return the whole rows before any quote that is open or misplaced."""
        if not self.quotes or '"' not in (text := lines.text):
            return lines
        if (beside := lines.beside_quotes).shape[1] % 2 == 0 and self._take_turns(beside):
            return lines
        sep = self._escaped
        # A quote opens a cell only as its first character.
        quote = rf'(?<![^{sep}\n]){_QUOTED}(?=[{sep}\n])|(?<=[^{sep}\n])"'
        sound = re.match(rf'(?:[^"]*+(?:{quote}))*+[^"]*+', text)
        if sound and sound.end() == len(text):
            return lines
        rows = re.match(rf'(?:(?:[^"\n]++|{quote})*+\n)*+', text)
        return _Lines(rows[0] if rows else "")

    def _parse(
        self, lines: _Lines, width: int, only: Sequence[int] = ()
    ) -> tuple[int, Texts, list[Any]]:
        """Return how many rows have ``width``, their cells by column, and the other rows.

        Given ``only`` some columns, the others are not converted.
        """
        if not (text := lines.text):
            return 0, Texts.of([]), []
        if "\0" in text:  # at which some releases of Arrow miss the next separator or line break
            used = set(text)
            spare = next(each for each in map(chr, count(0xE000)) if each not in used)
            n_rows, cells, uneven = self._parse(_Lines(text.replace("\0", spare)), width, only)
            cells = Texts.from_arrow(pc.replace_substring(cells.arrow, spare, "\0"))
            return n_rows, cells, [r._replace(text=r.text.replace(spare, "\0")) for r in uneven]
        if width >= _WIDE and not only and (found := self._parse_wide(text, width)):
            return *found, []
        uneven = []

        def set_aside(row: Any) -> str:
            uneven.append(row)
            return "skip"

        data, names = lines.data, [*map(str, range(width))]
        table = csv.read_csv(
            pa.py_buffer(data),
            csv.ReadOptions(use_threads=False, block_size=len(data) + 1, column_names=names),
            csv.ParseOptions(
                delimiter=self._delimiter,
                quote_char=self.quotes and '"',
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            csv.ConvertOptions(
                check_utf8=False,
                include_columns=[*map(str, only)],
                column_types=dict.fromkeys([*map(str, only)] or names, pa.large_string()),
                null_values=[],
                true_values=[],
                false_values=[],
            ),
        )
        chunks = [*chain.from_iterable(column.chunks for column in table.columns)]
        return table.num_rows, Texts.from_arrow(pa.chunked_array(chunks, pa.large_string())), uneven

    def _parse_wide(self, text: str, width: int) -> tuple[int, Texts] | None:
        """Parse even rows as one column, which spares Arrow's cost for each of thousands."""
        parts, n_rows = [], 0
        for block in _at_least(_BLOCK, lines_of([text])):
            ends = (lines := _Lines(block)).ends
            is_separator = np.frombuffer(lines.data, np.uint8) == ord(self._delimiter)
            if {*map(np.count_nonzero, np.split(is_separator, ends[:-1]))} != {width - 1}:
                return None
            column = _Lines(block.translate({ord(self._delimiter): "\n"}))
            if self._sound(column) is not column or block.startswith("\ufeff"):
                return None
            parts.append(self._parse(column, 1)[1])
            if len(parts[-1]) != len(ends) * width:  # quotes hold a separator or a line break
                return None
            n_rows += len(ends)
        by_row = Texts.joined(parts)
        parts.clear()
        return n_rows, by_row.transposed(n_rows)

    def _split(self, lines: _Lines, width: int, builder: GridBuilder) -> tuple[Texts, Counts]:
        """Return all the rows' cells by column, with short rows padded, and the rows' widths."""
        text = lines.text
        if len(text) * width > LIMITS["sparse"] and width > 100:  # Arrow pads empty lines itself
            n_empty = text.count("\n\n") if "\n" in lines_of([text]) else 0
            check_shape(builder.name, n_empty, width, len(text))
        n_even, cells, uneven = self._parse(lines, width)
        widths = np.full(n_even + len(uneven), width, np.int64)
        places = np.array([row.number - 1 for row in uneven], np.intp)
        widths[places] = [row.actual_columns for row in uneven]
        builder.reserve(len(widths), int(widths.max()), int(widths.sum()))
        if uneven:
            most = int(widths[places].max())
            padded = (row.text + self._delimiter * (most - row.actual_columns) for row in uneven)
            n_others, others, _ = self._parse(_Lines("\n".join(padded) + "\n"), most)
            order = np.full((max(width, most), len(widths)), len(cells) + len(others))
            order[:width, widths == width] = np.arange(len(cells)).reshape(width, n_even)
            order[:most, places[:n_others]] = len(cells) + np.arange(len(others)).reshape(most, -1)
            cells = Texts.joined([cells, others, Texts.of([""])])[order[: widths.max()].ravel()]
        return self._restored(cells), widths

    def _lines(self, cells: Texts, n_rows: int) -> Counts:
        """Return the line of each row and of the next after them, counted from 0."""
        lines = np.arange(n_rows + 1)
        if cells.holds("\n"):
            lines[1:] += np.cumsum(_count_in_rows(cells, "\n", n_rows))
        return lines

    def _refuse_swallowed_rows(
        self, cells: Texts, widths: Counts, lines: Counts, name: str
    ) -> None:
        """Refuse a row of several lines that would be as many full rows without its quotes."""
        n_rows = len(widths)
        if lines[-1] - lines[0] == n_rows:
            return
        n_breaks, n_inside = np.diff(lines) - 1, _count_in_rows(cells, self.separator, n_rows)
        is_suspect = (n_breaks > 0) & (widths > 2) & (n_inside == n_breaks * (widths - 1))
        for row in np.flatnonzero(is_suspect):
            whole = self.separator.join(cells[at * n_rows + row] for at in range(widths[row]))
            if all(line.count(self.separator) == widths[row] - 1 for line in whole.split("\n")):
                raise _stray_quote(name, int(lines[row]))


def _count_in_rows(cells: Texts, character: str, n_rows: int) -> Counts:
    counts = as_numpy(pc.count_substring(cells.arrow, character))
    return np.asarray(counts.reshape(-1, n_rows).sum(axis=0))


def _at_least(size: int, blocks: Iterable[str]) -> Iterator[str]:
    """Join blocks until they reach a size."""
    parts: list[str] = []
    length = 0
    for block in blocks:
        parts.append(block)
        if (length := length + len(block)) >= size:
            block, parts, length = "".join(parts), [], 0
            yield block
    if length:
        block, parts = "".join(parts), []
        yield block


def _stray_quote(name: str, line: int) -> Refusal:
    return Refusal(
        f"{name}, line {line}: a cell opens with a double quote that does not close where the "
        "cell ends.",
        'Fix the line (a quote inside quotes is written ""), or pass {quotes} if quotes are '
        "ordinary characters in this file.",
        **READING,
    )
