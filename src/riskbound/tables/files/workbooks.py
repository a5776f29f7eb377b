"""One sheet of an Excel or OpenDocument workbook."""

import io
import struct
import zipfile
from typing import Any
from xml.etree.ElementTree import ParseError

import python_calamine as calamine

from riskbound._base.labels import fold
from riskbound._base.refusal import Message, Refusal
from riskbound._base.words import listing
from riskbound.tables.cells.spellings import UNCALCULATED
from riskbound.tables.files.formats import cell_text
from riskbound.tables.files.grid import Grid, grid_from_rows
from riskbound.tables.files.limits import check_size
from riskbound.tables.files.sheet_marks import Marks, is_open_document, sheet_marks
from riskbound.tables.read_options import READING, ReadOptions

_DAMAGE = (calamine.CalamineError, LookupError, OSError, ParseError, ValueError)


def read_workbook(data: bytes, name: str, options: ReadOptions) -> Grid:
    """Read the chosen sheet of an Excel or OpenDocument workbook, or the only one with cells."""
    try:
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheet = _sheet_named(options.sheet or _only_sheet(book, name), book.sheet_names, name)
        is_excel = not is_open_document(data)
        chosen = book.get_sheet_by_name(sheet, load_merged_cells=is_excel)
        height, width = chosen.end or (0, 0)
        check_size(name, cells=(height + 1) * (width + 1))
        rows = chosen.to_python(skip_empty_area=False)
        marks = sheet_marks(data, book.sheet_names.index(sheet))
        _mark_uncalculated(rows, marks, name)
        merged = (chosen.merged_cell_ranges or []) if is_excel else marks.merged
        for (top, left), (bottom, right) in merged:
            if options.edition > 1 or (is_excel and left == right):
                _fill_down(rows[top : bottom + 1], left, is_block=right > left)
    except Refusal:
        raise
    except (*_DAMAGE, struct.error, zipfile.BadZipFile) as error:
        raise Refusal(
            f"{name} cannot be opened as a workbook ({error}). Save it again without a password or "
            "any stray cell far outside the table, or save the table as CSV."
        ) from error
    texts = ([*map(cell_text, row)] for row in rows)
    grid = grid_from_rows(enumerate(texts, 1), name, options.trim)
    grid.unit = "row"
    if len(book.sheet_names) > 1:
        grid.notes.append(f"Read sheet {chosen.name!r} of {name}.")
    return grid


def _mark_uncalculated(rows: list[list[Any]], marks: Marks, name: str) -> None:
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
        check_size(name, rows=height, cells=height * width)
        rows.extend([] for _ in range(height - len(rows)))
    for row, at in places:
        rows[row].extend([""] * (at + 1 - len(rows[row])))
        rows[row][at] = UNCALCULATED


def _fill_down(rows: list[list[Any]], at: int, *, is_block: bool) -> None:
    """Give a merged cell, such as a patient's id, to each of its rows. A box of notes has one."""
    for row in rows[1:]:
        if at < min(len(row), len(rows[0])) and (not is_block or set(row) != {""}):
            row[at] = rows[0][at]


def _only_sheet(book: Any, name: str) -> str:
    """Return the one sheet that holds a table, passing over hidden ones and short notes."""
    shapes = {}
    for entry in book.sheets_metadata:
        is_visible = entry.visible == calamine.SheetVisibleEnum.Visible
        if is_visible and entry.typ == calamine.SheetTypeEnum.WorkSheet:
            sheet = book.get_sheet_by_name(entry.name, load_merged_cells=False)
            shapes[entry.name] = sheet.height, sheet.width
    filled = [title for title, (height, _) in shapes.items() if height]
    tables = [title for title, (height, width) in shapes.items() if height * width**2 > 10]
    if len(tables or filled) > 1:
        raise Refusal(
            f"{name} has several sheets: {listing(filled)}.", "Choose one with {sheet}.", **READING
        )
    return str((tables or filled or book.sheet_names)[0])


def _sheet_named(wanted: str, sheets: list[str], name: str) -> str:
    numbered = {str(number): sheet for number, sheet in enumerate(sheets, 1)}
    found = (numbered | {fold(sheet): sheet for sheet in sheets}).get(fold(wanted))
    if found is None:
        fix = Message("Give {sheet} one of {sheets}.", sheets=listing(sheets), **READING)
        raise Refusal(f"{name} has no sheet {wanted!r}.", fix)
    return found
