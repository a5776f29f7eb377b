"""From a path to a table, whatever the format."""

import io
import re
from collections.abc import Iterator
from contextlib import nullcontext
from functools import cache
from itertools import chain
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from riskbound._base.progress import working
from riskbound._base.refusal import Message
from riskbound.tables.files import decoding, formats, source
from riskbound.tables.files.arff import read_arff
from riskbound.tables.files.delimited import read_delimited
from riskbound.tables.files.grid import Grid, Sparing
from riskbound.tables.files.layout import table_from_grid
from riskbound.tables.files.limits import check_length, check_size
from riskbound.tables.files.parquet import is_parquet, read_parquet
from riskbound.tables.files.stata import is_stata, read_stata
from riskbound.tables.files.texts import Texts
from riskbound.tables.files.unread import Needs
from riskbound.tables.read_options import DEFAULT_OPTIONS, READING, ReadOptions
from riskbound.tables.table import Table

_OLD_EXCEL_MAGIC = b"\xd0\xcf\x11\xe0"
_NO_REMARK = re.compile(r"^[^\S\n]*+(?![%#]|//|```)(.+)", re.MULTILINE)


def read_table(path: Path | str, options: ReadOptions = DEFAULT_OPTIONS) -> Table:
    """Read CSV or TSV, Excel, Parquet, Stata, JSON Lines or ARFF, compressed or not.

    The format is told from the content, so the file's name does not matter. A formula is read
    as the result that its workbook stores. Libraries such as openpyxl store none, or 0, so using
    such a column is an error until a spreadsheet has recalculated and saved it.

    Parameters
    ----------
    path : path or str
        The file, or "-" for standard input.
    options : ReadOptions
        Whatever the file leaves ambiguous.

    Raises
    ------
    ValueError
        If the file is ambiguous, malformed or too large, with the cause and the fix.
    """
    return read_needed(path, options, None)


def read_needed(path: Path | str, options: ReadOptions, needs: Needs | None) -> Table:
    """Do as :func:`read_table` does for one job, which is done with the table before it returns.

    Other columns than it ``needs`` stay in the file until they are asked for, if that can be read
    again.
    """
    name = source.source_name(path)
    with working(f"Reading {name}"):
        is_plain = needs and source.opening_if_plain(path, 8) is not None
        file = source.PlainFile(path) if is_plain else None
        with source.open_content(path) as stream:
            if needs and file and is_parquet(stream):
                grid = read_parquet(file.open, name, options, needs)
            else:
                sparing = _sparing(file, name, options, needs) if needs and file else None
                grid = _read_grid(stream, name, options, sparing)
        return table_from_grid(grid, name, options)


def _sparing(file: source.PlainFile, name: str, options: ReadOptions, needs: Needs) -> Sparing:
    @cache
    def whole() -> list[Texts]:
        with working(f"Reading {name}"), file.open(may_grow=needs.looks_at_others) as stream:
            return _read_grid(stream, name, options).columns

    def column(at: int, digests: NDArray[Any] | None) -> Texts:
        if digests is None:
            return whole()[at]
        for cells in whole()[at : at + 1]:  # a log may have gained rows since
            if np.array_equal(needs.digests(cells := cells[: len(digests)]), digests):
                return cells
        raise file.changed()

    return Sparing(needs, options.header, column)


def table_from_bytes(data: bytes, name: str, options: ReadOptions = DEFAULT_OPTIONS) -> Table:
    """Read a table from a file's unpacked content."""
    return table_from_grid(_read_grid(io.BytesIO(data), name, options), name, options)


def _read_grid(
    stream: IO[bytes], name: str, options: ReadOptions, sparing: Sparing | None = None
) -> Grid:
    opening = source.opening_bytes(stream, 1024)
    if opening.startswith((source.ZIP_MAGIC, _OLD_EXCEL_MAGIC)):
        from riskbound.tables.files.workbooks import read_workbook

        return read_workbook(stream.read(), name, options)
    if is_parquet(stream):
        return read_parquet(lambda: nullcontext(stream), name, options, None)
    if is_stata(opening):
        return read_stata(stream.read(), name, options.trim)
    source.refuse_other_formats(opening, name)
    n_lines = _count_lines(stream)
    check_size(name, rows=n_lines - 1)
    encoding = decoding.find_encoding(stream, name, options)
    is_sure = options.encoding or encoding.lower().startswith("utf") or decoding.is_ascii(stream)
    blocks = decoding.text_blocks(stream, name, encoding)
    grid = _read_text(blocks, name, options, n_lines, sparing)
    if not is_sure:
        fix = Message("If letters look wrong, pass {encoding}.", **READING)
        grid.notes.insert(0, Message.of(f"Read {name} as {encoding}. ", fix))
    return grid


def _count_lines(stream: IO[bytes]) -> int:
    for end in b"\n\r":
        blocks = iter(lambda: stream.read(1 << 18), b"")
        count = sum(int(np.count_nonzero(np.frombuffer(each, np.uint8) == end)) for each in blocks)
        stream.seek(0)
        if count:
            break
    return count


def _read_text(
    blocks: Iterator[str], name: str, options: ReadOptions, n_lines: int, sparing: Sparing | None
) -> Grid:
    opening, blocks = with_opening(blocks, options)
    if re.match(r"\[\s*(\{|\]?$)", opening):
        records = formats.json_document(blocks, name)
        return formats.grid_from_records(records, name, options.trim, "record")
    blocks = _of_short_lines(blocks, name)
    if re.match(r'\{\s*("|\}|$)', opening):
        lines = chain.from_iterable(block.removesuffix("\n").split("\n") for block in blocks)
        records = formats.json_lines(lines, name)
        return formats.grid_from_records(records, name, options.trim)
    if opening[:9].lower() == "@relation":
        return read_arff(decoding.lines_of(blocks), name, options.trim)
    return read_delimited(blocks, name, options, n_lines, sparing)


def _of_short_lines(blocks: Iterator[str], name: str) -> Iterator[str]:
    for block in blocks:  # in which only the last line can be long
        check_length(name, line=len(block) - block.rfind("\n", 0, -1) - 1)
        yield block


def with_opening(blocks: Iterator[str], options: ReadOptions) -> tuple[str, Iterator[str]]:
    """Return the first line that is no remark, which tells the format, and all the text.

    The text comes and goes as lines, or blocks of them. Lines that the user ruled out come back
    blank, so they need not even be well formed.
    """
    if options.skip_lines or options.header_line:
        blocks = _blanked(blocks, set(options.skip_lines), options.header_line or 0)
    head, opening = [], ""
    for block in blocks:
        head.append(block)
        if found := _NO_REMARK.search(block):
            start, stop = found.span(1)  # of a long line, only the ends matter
            middle = min(start + 1000, stop)
            opening = (block[start:middle] + block[max(middle, stop - 1000) : stop]).rstrip()
            break
    return opening, chain(head, blocks)


def _blanked(blocks: Iterator[str], skipped: set[int], first: int) -> Iterator[str]:
    at, last = 1, max(skipped | {first})
    for block in blocks:
        lines = [*enumerate(decoding.lines_of([block]), at)]
        yield "".join("\n" if n in skipped or n < first else line for n, line in lines)
        if (at := at + len(lines)) > last:
            break
    yield from blocks
