"""What calamine does not tell of a sheet: its uncalculated formulas, and OpenDocument's merges.

A library that writes a formula cannot work it out. It stores no result, or else a 0 together with
a request to calculate on opening. The binary records are those of [MS-XLS] and [MS-XLSB].
"""

import io
import posixpath
import re
import struct
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import product
from xml.etree.ElementTree import Element, fromstring, iterparse

from riskbound.tables.files.source import ZIP_MAGIC

Place = tuple[int, int]  # a row and a column, from 0
CheckArea = Callable[[int, int], None]  # refuses too many rows and columns
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_FORMULA = re.compile(rb"<(?:\w+:)?f[ >/]")
_WITHOUT_RESULT = re.compile(rb"(?:</(?:\w+:)?f>|<(?:\w+:)?f(?: [^>]*)?/>)(?!<(?:\w+:)?v>[^<])")


@dataclass
class Marks:
    """Formulas without a result, those whose result may be a stand-in, and merged ranges."""

    uncalculated: list[Place] = field(default_factory=list)
    doubtful: list[Place] = field(default_factory=list)
    merged: list[tuple[Place, Place]] = field(default_factory=list)


def is_open_document(data: bytes) -> bool:
    """Tell an OpenDocument workbook from Excel's."""
    if not data.startswith(ZIP_MAGIC):
        return False
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return "content.xml" in archive.namelist()


def sheet_marks(data: bytes, index: int, check_area: CheckArea) -> Marks:
    """Return the marks of the sheet at ``index``, in a workbook of any format."""
    if not data.startswith(ZIP_MAGIC):
        return _of_xls(data, index)
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if is_open_document(data):
            return _of_ods(archive.read("content.xml"), index, check_area)
        book = next(p for kind, p in _links(archive, "").values() if kind == "officeDocument")
        return (_of_xlsb if book.endswith(".bin") else _of_xlsx)(archive, book, index)


def _part(archive: zipfile.ZipFile, path: str) -> bytes:
    """Read a part of an Excel file, where neither letter case nor the kind of slash matters."""
    names = {name.lower().replace("\\", "/"): name for name in archive.namelist()}
    return archive.read(names[path.lower()])


def _links(archive: zipfile.ZipFile, part: str) -> dict[str, tuple[str, str]]:
    """Return the kind and the path of each part that a part links to, by the link's id."""
    folder, name = posixpath.split(part)
    return {
        link.attrib["Id"]: (
            posixpath.basename(link.attrib["Type"]),
            posixpath.normpath(posixpath.join(folder, link.attrib["Target"])).lstrip("/"),
        )
        for link in fromstring(_part(archive, posixpath.join(folder, "_rels", f"{name}.rels")))
    }


def _of_xlsx(archive: zipfile.ZipFile, path: str, index: int) -> Marks:
    book, marks = fromstring(_part(archive, path)), Marks()
    sheet = book.findall("{*}sheets/{*}sheet")[index]
    link = next(value for key, value in sheet.items() if key.endswith("}id"))
    xml = _part(archive, _links(archive, path)[link][1])
    settings = {key: value for each in book.findall("{*}calcPr") for key, value in each.items()}
    is_unfinished = settings.get("calcCompleted") in ("0", "false")
    is_stale = is_unfinished and settings.get("calcMode") == "manual"
    is_put_off = settings.get("calcOnSave") in ("0", "false")
    is_doubtful = is_unfinished or is_put_off or settings.get("fullCalcOnLoad") in ("1", "true")
    if not _FORMULA.search(xml) or not (is_doubtful or _WITHOUT_RESULT.search(xml)):
        return marks
    row = -1
    for _, element in iterparse(io.BytesIO(xml)):
        if not element.tag.endswith("}row"):
            continue
        row, at, space = int(element.get("r", row + 2)) - 1, -1, element.tag.removesuffix("row")
        for cell in element:
            letters = cell.get("r", "").rstrip("0123456789")
            at = _column_index(letters[:9].upper()) if letters else at + 1
            if cell.find(space + "f") is None:
                continue
            result = cell.findtext(space + "v")
            is_text = cell.get("t") == "inlineStr" or (cell.get("t") == "str" and result == "")
            if is_stale or not (result or is_text):
                marks.uncalculated.append((row, at))
            elif is_doubtful:
                marks.doubtful.append((row, at))
        element.clear()
    return marks


@cache
def _column_index(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**power for power, letter in enumerate(letters[::-1])) - 1


def _of_ods(xml: bytes, index: int, check_area: CheckArea) -> Marks:
    marks, row = Marks(), 0
    if b":formula=" not in xml and b"rows-spanned" not in xml:
        return marks
    for _, element in iterparse(io.BytesIO(xml)):
        if element.tag == _TABLE + "table" and (index := index - 1) < 0:
            break
        if element.tag == _TABLE + "table-row":
            rows = range(row, row + int(element.get(_TABLE + "number-rows-repeated", 1)))
            if index == 0:
                _mark_ods_row(element, rows, marks, check_area)
                row = rows.stop
            element.clear()
    return marks


def _mark_ods_row(row: Element, rows: range, marks: Marks, check_area: CheckArea) -> None:
    columns = range(0)
    for cell in row:
        at = columns.stop
        columns = range(at, at + int(cell.get(_TABLE + "number-columns-repeated", 1)))
        if (height := int(cell.get(_TABLE + "number-rows-spanned", 1))) > 1:
            right = at + int(cell.get(_TABLE + "number-columns-spanned", 1)) - 1
            marks.merged.append(((rows.start, at), (rows.start + height - 1, right)))
        # A spreadsheet also stores the result as it is shown, even if that is nothing.
        if _TABLE + "formula" in cell.attrib and len(cell) == 0:
            check_area(rows.stop, columns.stop)
            has_result = any(
                key.startswith(_OFFICE) and key.endswith("value") for key in cell.attrib
            )
            (marks.doubtful if has_result else marks.uncalculated).extend(product(rows, columns))


def _of_xls(data: bytes, index: int) -> Marks:
    import olefile

    with olefile.OleFileIO(io.BytesIO(data)) as file:
        stream = file.openstream("Workbook" if file.exists("Workbook") else "Book").read()
    book = list(_xls(stream, 0))
    starts = [struct.unpack_from("<I", body)[0] for kind, body in book if kind == 0x85]
    has_engine = any(kind == 0x1C1 and any(body[4:]) for kind, body in book)  # RecalcId
    marks, is_stale = Marks(), False
    for kind, body in _xls(stream, starts[index]):
        is_stale |= kind == 0x5E  # Uncalced
        if kind == 0x06 and (is_stale or not has_engine):  # Formula
            row, at = struct.unpack_from("<HH", body)
            (marks.uncalculated if is_stale else marks.doubtful).append((row, at))
    return marks


def _xls(stream: bytes, at: int) -> Iterator[tuple[int, bytes]]:
    """Yield the kind and body of each record from ``at`` to the end of its sheet."""
    kind = 0
    while kind != 0x0A and at < len(stream):
        kind, size = struct.unpack_from("<HH", stream, at)
        at += 4 + size
        yield kind, stream[at - size : at]


def _of_xlsb(archive: zipfile.ZipFile, path: str, index: int) -> Marks:
    book, marks, row = list(_xlsb(_part(archive, path))), Marks(), 0
    settings = [struct.unpack_from("<4xI16xB", body) for kind, body in book if kind == 157]
    is_automatic, flags = settings[0] if settings else (1, 0)  # BrtCalcProp
    if flags & 0x31 == 0x20:  # calculated on saving, to the end, and with no need to on opening
        return marks
    sheet = [body for kind, body in book if kind == 156][index]  # BrtBundleSh
    link = sheet[12 : 12 + 2 * struct.unpack_from("<I", sheet, 8)[0]].decode("utf-16-le")
    found = marks.uncalculated if flags & 0x10 and not is_automatic else marks.doubtful
    for kind, body in _xlsb(_part(archive, _links(archive, path)[link][1])):
        if kind == 0:  # BrtRowHdr
            (row,) = struct.unpack_from("<I", body)
        elif 8 <= kind <= 11:  # a formula, by the type of its result
            found.append((row, struct.unpack_from("<I", body)[0]))
    return marks


def _xlsb(part: bytes) -> Iterator[tuple[int, bytes]]:
    """Yield each record's kind and body. The kind and the size have seven bits to a byte."""
    stream = io.BytesIO(part)

    def number() -> int:
        value = 0
        for shift in range(0, 28, 7):
            byte = stream.read(1)[0]
            value |= (byte & 0x7F) << shift
            if byte < 0x80:
                break
        return value

    while stream.tell() < len(part):
        yield number(), stream.read(number())
