"""Formulas that nobody calculated, and merged cells, in each format of workbook."""

import io
import struct

import openpyxl
import pytest
import xlsxwriter
import xlwt

from riskbound import certify_table
from riskbound.tables import training_data
from tests.archives import unzipped, zipped

WRONG = [0, 1] * 15
UNCALCULATED = r"row 2, column 'wrong': this formula was saved without being calculated \(30 such"


def edited(book, part, old, new):
    parts = unzipped(book)
    assert old in parts[part]
    return zipped(parts | {part: parts[part].replace(old, new)})


def by_xlsxwriter(results=None, mode="auto"):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        book.set_calc_mode(mode)
        book.add_worksheet("notes").write("A1", "=TODAY()")
        sheet = book.add_worksheet("data")
        sheet.write_row(0, 0, ["x", "y", "wrong"])
        for row, wrong in enumerate(WRONG, 1):
            sheet.write_row(row, 0, [row * 7 % 11, wrong])
            sheet.write_formula(row, 2, f"=B{row + 1}", None, results[row - 1] if results else 0)
    return file.getvalue()


def by_openpyxl(*last_rows, formula="=B2"):
    book, file = openpyxl.Workbook(), io.BytesIO()
    rows = [[row * 7 % 11, wrong, formula] for row, wrong in enumerate(WRONG)]
    for row in [["x", "y", "wrong"], *rows, *last_rows]:
        book.active.append(row)
    book.save(file)
    return file.getvalue()


def by_xlwt():
    book, file = xlwt.Workbook(), io.BytesIO()
    book.add_sheet("empty")
    sheet = book.add_sheet("data")
    rows = [["x", "y", "wrong"], *([1, wrong, xlwt.Formula("B2")] for wrong in WRONG)]
    for row, cells in enumerate(rows):
        for column, cell in enumerate(cells):
            sheet.write(row, column, cell)
    book.save(file)
    return file.getvalue()


def text(value, more=""):
    return f'<t:table-cell o:value-type="string" {more}><x:p>{value}</x:p></t:table-cell>'


def ods(*rows):
    """Return a workbook whose second sheet has these rows of cells."""
    spaces = {"office": "office", "table": "table", "text": "text"}
    spaces = [f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in spaces]
    body = "".join(
        row if "t:table-row" in row else f"<t:table-row>{row}</t:table-row>" for row in rows
    )
    note = text("note", 't:number-rows-spanned="9"')
    sheets = f'<t:table t:name="a"><t:table-row>{note}</t:table-row></t:table>'
    sheets += f'<t:table t:name="b">{body}</t:table>'
    for short, long in (("t:", "table:"), ("o:", "office:"), ("x:", "text:")):
        sheets = sheets.replace(short, long)
    content = (
        f"<office:document-content {' '.join(spaces)}><office:body><office:spreadsheet>{sheets}"
        "</office:spreadsheet></office:body></office:document-content>"
    )
    kind = "application/vnd.oasis.opendocument.spreadsheet"
    return zipped({"mimetype": kind, "content.xml": content, "META-INF/manifest.xml": "<a/>"})


def ods_of(result, shown=""):
    formula = f'<t:table-cell t:formula="of:=[.B2]" {result}>{shown}</t:table-cell>'
    return ods(text("x") + text("y") + text("wrong"), *(text(1) + text(y) + formula for y in WRONG))


def xlsb(flags):
    def record(kind, body=b""):
        return (
            bytes([kind] if kind < 128 else [kind & 127 | 128, kind >> 7])
            + bytes([len(body)])
            + body
        )

    def wide(word):
        return struct.pack("<I", len(word)) + word.encode("utf-16-le")

    def links(kind, target):
        link = f'<Relationship Id="rId1" Type="relationships/{kind}" Target="{target}"/>'
        return f"<Relationships>{link}</Relationships>"

    book = (
        record(131) + record(143) + record(156, struct.pack("<II", 0, 1) + wide("rId1") + wide("s"))
    )
    book += (
        record(144) + record(157, struct.pack("<IIIdiH", 0, 1, 100, 0.001, 1, flags)) + record(132)
    )
    sheet = record(129) + record(148, struct.pack("<4I", 0, 30, 0, 2)) + record(145)
    sheet += record(0, bytes(17))
    for column, name in enumerate(["x", "y", "wrong"]):
        sheet += record(6, struct.pack("<II", column, 0) + wide(name))
    for row, wrong in enumerate(WRONG, 1):
        sheet += record(0, struct.pack("<I13x", row))
        sheet += record(5, struct.pack("<IId", 0, 0, 1)) + record(
            5, struct.pack("<IId", 1, 0, wrong)
        )
        sheet += record(9, struct.pack("<IId10x", 2, 0, 0))
    return zipped(
        {
            "[Content_Types].xml": "<Types/>",
            "_rels/.rels": links("officeDocument", "xl/workbook.bin"),
            "xl/_rels/workbook.bin.rels": links("worksheet", "worksheets/sheet1.bin"),
            "xl/workbook.bin": book,
            "xl/worksheets/sheet1.bin": sheet + record(146) + record(130),
        }
    )


ZERO = 'o:value-type="float" o:value="0"'
ON_OPENING = ("xl/workbook.xml", b'fullCalcOnLoad="1"')


@pytest.mark.parametrize(
    "book",
    [
        by_xlsxwriter,
        lambda: by_xlsxwriter(mode="manual"),
        lambda: edited(by_xlsxwriter(WRONG), *ON_OPENING, b'calcMode="manual" calcCompleted="0"'),
        by_openpyxl,
        lambda: edited(by_openpyxl(), *ON_OPENING, b""),
        by_xlwt,
        lambda: ods_of(""),
        lambda: ods_of(ZERO),
        lambda: xlsb(0x2B),
    ],
    ids=["zeros", "manual", "stale", "blank", "unflagged", "xls", "ods", "ods zeros", "xlsb"],
)
def test_an_uncalculated_formula_stops_only_those_who_use_it(read, book):
    table = read(book())
    with pytest.raises(ValueError, match=UNCALCULATED):
        certify_table(table, loss="wrong")
    with pytest.raises(ValueError, match=UNCALCULATED):
        certify_table(table, truth="y", prediction="wrong")
    with pytest.raises(ValueError, match=UNCALCULATED):
        training_data(table, target="y")
    assert training_data(table, target="y", drop=["wrong"]).y.tolist() == WRONG


@pytest.mark.parametrize(
    ("book", "results"),
    [
        (lambda: by_xlsxwriter(WRONG), WRONG),
        (lambda: edited(by_xlsxwriter(), *ON_OPENING, b""), [0] * 30),
        (lambda: ods_of(ZERO, "<x:p>0</x:p>"), [0] * 30),
        (lambda: xlsb(0x2A), [0] * 30),
    ],
    ids=["given", "xlsx", "ods", "xlsb"],
)
def test_a_calculated_formula_is_read_even_if_it_is_always_0(read, book, results):
    assert read(book()).numbers("wrong").tolist() == results


def test_uncalculated_totals_are_skipped_like_any_others(read):
    table = read(by_openpyxl(["Total", "=SUM(B2:B31)", "=SUM(C2:C31)"], formula=1))
    assert table.numbers("y").tolist() == WRONG


def test_an_open_document_cell_belongs_to_each_row_that_it_spans(read):
    def spanning(value, rows, columns=1):
        return text(value, f't:number-rows-spanned="{rows}" t:number-columns-spanned="{columns}"')

    one, two = "<t:covered-table-cell/>", '<t:covered-table-cell t:number-columns-repeated="2"/>'
    pair = text(7, 't:number-columns-repeated="2"')
    book = ods(
        text("a") + text("b") + text("site") + text("ward"),
        pair + spanning("north", 3) + text("w"),
        f'<t:table-row t:number-rows-repeated="2">{pair}{one}{text("w")}</t:table-row>',
        pair + spanning("south", 2, 2) + one,
        pair + two,
        pair + "<t:table-cell/>" + text("w"),
    )
    assert read(book).ids("site").tolist() == [*["north"] * 3, "south", "south", None]
    assert read(book, edition=1).ids("site").tolist() == ["north", None, None, "south", None, None]


def with_cell(row, column, value="note"):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["x", "y"])
        sheet.write(row, column, value)
    return file.getvalue()


FAR_FORMULA = '<t:table-cell t:formula="of:=1" t:number-columns-repeated="300"/>'


@pytest.mark.parametrize(
    ("book", "words"),
    [
        (lambda: with_cell(1_000_000, 2), "as far as row 1,000,001 and column 3"),
        (lambda: with_cell(1_048_575, 19), "stray cell far outside"),
        (lambda: with_cell(1_048_575, 16_383), "stray cell far outside"),
        (
            lambda: ods(
                text("x") + text("y") + text("z") + text("w"),
                f'<t:table-row t:number-rows-repeated="9999">{FAR_FORMULA}</t:table-row>',
            ),
            "past the limit of 2,000,000 cells",
        ),
    ],
)
def test_a_cell_far_outside_the_table_is_refused(read, book, words):
    with pytest.raises(ValueError, match=words):
        read(book())
