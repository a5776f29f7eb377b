"""One sheet of an Excel or OpenDocument workbook."""

import io
import struct
import zipfile
import zlib
from collections.abc import Callable
from functools import partial
from typing import Any
from xml.etree.ElementTree import ParseError

from riskbound._base.labels import fold
from riskbound._base.refusal import MISSHAPEN, Message, Refusal
from riskbound._base.words import listing
from riskbound.tables.cells.spellings import UNCALCULATED
from riskbound.tables.files.formats import cell_text
from riskbound.tables.files.grid import Grid, grid_from_rows
from riskbound.tables.files.limits import check_size
from riskbound.tables.files.sheet_client import WorkbookError, asking
from riskbound.tables.files.sheet_marks import (
    CheckArea,
    Marks,
    Place,
    is_open_document,
    sheet_marks,
)
from riskbound.tables.files.source import ZIP_MAGIC
from riskbound.tables.read_options import READING, ReadOptions

_DAMAGE = (
    *(*MISSHAPEN, OSError, ParseError, struct.error, StopIteration),
    *(zipfile.BadZipFile, zlib.error, EOFError, RuntimeError),
)
# Limits that grow with the workbook's unpacked size: on a sheet's rectangle, and on opening it.
_LEAST_CELLS, _CELLS_PER_BYTE = 2_000_000, 2
_LEAST_MEMORY, _MEMORY_PER_BYTE = 400_000_000, 128


def read_workbook(data: bytes, name: str, options: ReadOptions) -> Grid:
    """Read the chosen sheet of an Excel or OpenDocument workbook, or the only one with cells."""
    try:
        size, is_excel = _unpacked_size(data), not is_open_document(data)
        check_area = partial(_check_area, name, max(_LEAST_CELLS, _CELLS_PER_BYTE * size))
        with asking(data, _LEAST_MEMORY + _MEMORY_PER_BYTE * size, has_merges=is_excel) as ask:
            titles = [title for title, _ in ask("sheets")]
            sheet = _sheet_named(options.sheet or _only_sheet(ask, name), titles, name)
            check_area(*(1 + each for each in ask("end", sheet)))
            rows, merged = ask("rows", sheet), ask("merged", sheet) if is_excel else None
        marks = sheet_marks(data, titles.index(sheet), check_area)
        _mark_uncalculated(rows, marks, check_area)
        _fill_merged(rows, marks.merged if merged is None else merged, options.edition, is_excel)
    except (Refusal, ChildProcessError):
        raise
    except _DAMAGE as error:
        raise Refusal(
            f"{name} cannot be opened as a workbook ({error}). Save it again without a password or "
            "any stray cell far outside the table, or save the table as CSV."
        ) from error
    texts = ([*map(cell_text, row)] for row in rows)
    grid = grid_from_rows(enumerate(texts, 1), name, options.trim)
    grid.unit = "row"
    if len(titles) > 1:
        grid.notes.append(f"Read sheet {sheet!r} of {name}.")
    return grid


def _unpacked_size(data: bytes) -> int:
    if not data.startswith(ZIP_MAGIC):
        return len(data)
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return sum(member.file_size for member in archive.infolist())


def _check_area(name: str, most: int, height: int, width: int) -> None:
    """Refuse a rectangle that is too large, or is large only because a cell lies far outside."""
    if height * width > most:
        raise Refusal(
            f"{name} has cells as far as row {height:,} and column {width:,}, which is past the "
            f"limit of {most:,} cells for a workbook of its size. Delete any stray cell far "
            "outside the table, or save the table as CSV."
        )
    check_size(name, rows=height, columns=width, cells=height * width)


def _mark_uncalculated(rows: list[list[Any]], marks: Marks, check_area: CheckArea) -> None:
    """Replace what stands in for a formula's result, which may lie outside the cells with values.

    A doubtful formula is believed if another in its column has a result other than 0 or nothing.
    """
    calculated = {
        at
        for row, at in marks.doubtful
        if row < len(rows) and at < len(rows[row]) and rows[row][at] not in (0, "", "0")
    }
    places = marks.uncalculated + [each for each in marks.doubtful if each[1] not in calculated]
    if places:
        height, width = (1 + max(each) for each in zip(*places, strict=True))
        check_area(height, width)
        rows.extend([] for _ in range(height - len(rows)))
    for row, at in places:
        rows[row].extend([""] * (at + 1 - len(rows[row])))
        rows[row][at] = UNCALCULATED


def _fill_merged(
    rows: list[list[Any]], merged: list[tuple[Place, Place]], edition: int, is_excel: bool
) -> None:
    n_left = sum(map(len, rows))
    for (top, left), (bottom, right) in merged:
        if edition > 1 or (is_excel and left == right):
            spanned = rows[top : bottom + 1]
            if (n_left := n_left - len(spanned)) < -_LEAST_CELLS:
                raise WorkbookError("its merged cells overlap")
            _fill_down(spanned, left, is_block=right > left)


def _fill_down(rows: list[list[Any]], at: int, *, is_block: bool) -> None:
    """Give a merged cell, such as a patient's id, to each of its rows. A box of notes has one."""
    for row in rows[1:]:
        if at < min(len(row), len(rows[0])) and (not is_block or set(row) != {""}):
            row[at] = rows[0][at]


def _only_sheet(ask: Callable[..., Any], name: str) -> str:
    """Return the one sheet that holds a table, passing over hidden ones and short notes."""
    sheets = dict(ask("sheets"))
    shapes = {title: ask("shape", title) for title, is_shown in sheets.items() if is_shown}
    filled = [title for title, (height, _) in shapes.items() if height]
    tables = [title for title, (height, width) in shapes.items() if height * width**2 > 10]
    if len(tables or filled) > 1:
        raise Refusal(
            f"{name} has several sheets: {listing(filled)}.", "Choose one with {sheet}.", **READING
        )
    return str((tables or filled or [*sheets])[0])


def _sheet_named(wanted: str, sheets: list[str], name: str) -> str:
    numbered = {str(number): sheet for number, sheet in enumerate(sheets, 1)}
    found = (numbered | {fold(sheet): sheet for sheet in sheets}).get(fold(wanted))
    if found is None:
        fix = Message("Give {sheet} one of {sheets}.", sheets=listing(sheets), **READING)
        raise Refusal(f"{name} has no sheet {wanted!r}.", fix)
    return found
