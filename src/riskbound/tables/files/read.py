"""From a path to a table, whatever the format."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path

from riskbound._base.refusal import Message
from riskbound.tables.files import formats, source
from riskbound.tables.files.arff import read_arff
from riskbound.tables.files.delimited import read_delimited
from riskbound.tables.files.grid import Grid
from riskbound.tables.files.layout import table_from_grid
from riskbound.tables.files.limits import check_size
from riskbound.tables.files.parquet import read_parquet
from riskbound.tables.files.stata import is_stata, read_stata
from riskbound.tables.files.tidy import Ids, read_tidy
from riskbound.tables.read_options import DEFAULT_OPTIONS, READING, ReadOptions
from riskbound.tables.table import Table

_OLD_EXCEL_MAGIC = b"\xd0\xcf\x11\xe0"


def read_table(
    path: Path | str, options: ReadOptions = DEFAULT_OPTIONS, *, ids: Ids | None = None
) -> Table:
    """Read CSV or TSV, Excel, Parquet, Stata, JSON Lines or ARFF, compressed or not.

    The format is told from the content, so the file's name does not matter.

    Parameters
    ----------
    path : path or str
        The file, or "-" for standard input.
    options : ReadOptions
        Whatever the file leaves ambiguous.
    ids : collection of str, optional
        If given, only these columns and those named like ids must keep 1.10 apart from 1.1.
        That lets a large file be read sooner.

    Raises
    ------
    ValueError
        If the file is ambiguous, malformed or too large, with the cause and the fix.
    """
    name = source.source_name(path)
    # Nothing names the bytes here, so they are freed before the rows are sorted out.
    grid = _read_grid(source.read_bytes(path), name, options, path, ids)
    return table_from_grid(grid, name, options)


def table_from_bytes(data: bytes, name: str, options: ReadOptions = DEFAULT_OPTIONS) -> Table:
    """Read a table from a file's unpacked content."""
    return table_from_grid(_read_grid(data, name, options), name, options)


def _read_grid(
    data: bytes, name: str, options: ReadOptions, path: Path | str = "-", ids: Ids | None = None
) -> Grid:
    if data.startswith((source.ZIP_MAGIC, _OLD_EXCEL_MAGIC)):
        from riskbound.tables.files.workbooks import read_workbook

        return read_workbook(data, name, options)
    if data.startswith(b"PAR1\x15") or (data.startswith(b"PAR1") and data.endswith(b"PAR1")):
        return read_parquet(data, name, options)
    if is_stata(data):
        return read_stata(data, name, options.trim)
    source.refuse_other_formats(data, name)
    n_lines = data.count(b"\n") or data.count(b"\r")
    check_size(name, rows=n_lines - 1)
    encoding = source.find_encoding(data, name, options)
    is_guess = not (options.encoding or encoding.lower().startswith("utf") or data.isascii())
    if ids is None or (grid := read_tidy(data, name, encoding, options, ids)) is None:
        lines = source.text_lines(source.reopen(path, data), name, encoding)
        del data
        grid = _read_text(lines, name, options, n_lines)
    if is_guess:
        fix = Message("If letters look wrong, pass {encoding}.", **READING)
        grid.notes.insert(0, Message.of(f"Read {name} as {encoding}. ", fix))
    return grid


def _read_text(lines: Iterator[str], name: str, options: ReadOptions, n_lines: int) -> Grid:
    opening, lines = with_opening(lines, options)
    if re.match(r'\{\s*("|\}|$)', opening):
        return formats.grid_from_records(formats.json_lines(lines, name), name, options.trim)
    if re.match(r"\[\s*(\{|\]?$)", opening):
        grid = formats.grid_from_records(formats.json_document(lines, name), name, options.trim)
        return replace(grid, unit="record")
    if opening.lower().startswith("@relation"):
        return read_arff(lines, name, options.trim)
    return read_delimited(lines, name, options, n_lines)


def with_opening(lines: Iterator[str], options: ReadOptions) -> tuple[str, Iterator[str]]:
    """Return the first line that is no remark, which tells the format, and all the lines.

    Those that the user ruled out come back blank, so they need not even be well formed.
    """
    skipped, first = set(options.skip_lines), options.header_line or 0
    if skipped or first:
        lines = ("\n" if at in skipped or at < first else line for at, line in enumerate(lines, 1))
    head = []
    for line in lines:
        head.append(line)
        if line.strip() and not line.lstrip().startswith(("%", "#", "//", "```")):
            break
    return head[-1].strip() if head else "", chain(head, lines)
