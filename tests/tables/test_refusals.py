"""An ambiguous, damaged or huge file gets a message with the cause and the fix."""

import ast
import gzip
import io
import re
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from riskbound import tables
from riskbound.cli.console import as_flag
from riskbound.cli.reading import _OPTIONS
from riskbound.tables import ReadOptions, read_table
from riskbound.tables.files import limits
from riskbound.tables.read_options import READING
from tests.archives import deflated


def workbook(**sheets):
    book = openpyxl.Workbook()
    for title, cells in sheets.items():
        sheet = book.create_sheet(title)
        for place, value in cells.items():
            sheet[place] = value
    buffer = io.BytesIO()
    book.save(buffer)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("content", "message", "fix", "n_rows"),
    [
        (
            "1.5,2,3\n4.5,5,6\n7.5,8,9\n",
            "line 1 looks like data.*header=False",
            {"header": False},
            3,
        ),
        ("a,b,c\nkg,cm,s\n1,2,3\n4,5,6\n7,8,9\n", r"skip_lines=\(2,\)", {"skip_lines": (2,)}, 3),
        ("a,b,c\n1,2,3\n4,5,5,6\n7,8,9\n", "line 3 has 4 cells", {"skip_lines": (3,)}, 2),
        ("a,b,c\n1,2,3\n4,6\n7,8,9\n", "line 3 has 2 cells", {"skip_lines": (3,)}, 2),
        ('a,b,c\n1,"x,3\n4,y,6\n7,z,9\n', "line 2.*quotes=False", {"quotes": False}, 3),
        ('a,b,c\n1,"x,3\n4,y",6\n7,z,9\n', "line 2.*quotes=False", {"quotes": False}, 3),
        ('{"a": 1}\n{"a": 2,}\n{"a": 3}\n', "line 2.*not valid JSON", {"skip_lines": (2,)}, 2),
    ],
)
def test_the_option_that_a_message_names_settles_it(read, content, message, fix, n_rows):
    with pytest.raises(ValueError, match=message):
        read(content)
    assert read(content, **fix).n_rows == n_rows


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"\n \n", "is empty"),
        (b"a,b\n", "no rows"),
        (b"a,a\n1,2\n", "two different columns named 'a'"),
        (
            b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 4,
            "not an Excel, Parquet or Stata file, nor text",
        ),
        (gzip.compress(b"a,b\n1,2\n" * 99, mtime=0)[:-9], "cut short"),
        (b"PAR1\x15 and then nothing", "damaged Parquet"),
        (b"\xd0\xcf\x11\xe0" + bytes(600), "cannot be opened as a workbook"),
        (b"@relation r\n@attribute a numeric\n@data\n1\nx\n", "not valid ARFF.*line 5"),
    ],
    ids=range(9),
)
def test_a_damaged_file(read, content, message):
    with pytest.raises(ValueError, match=message):
        read(content)


def test_an_archive_of_several_files(read):
    with pytest.raises(ValueError, match="archive of 2 files"):
        read(deflated({"one": "a\n1\n", "two": "a\n2\n"}))


def test_a_path_that_is_no_file(tmp_path):
    with pytest.raises(FileNotFoundError, match="no file"):
        read_table(tmp_path / "absent.csv")
    with pytest.raises(IsADirectoryError, match="is a folder"):
        read_table(tmp_path)


def test_several_sheets_need_a_choice(read):
    def sheet(value):
        return {"A1": "a", "B1": "b", "A2": value, "B2": 1, "A3": value, "B3": 2}

    content = workbook(Train=sheet(5), Test=sheet(6))
    with pytest.raises(ValueError, match=r"'Train', 'Test'.*sheet="):
        read(content)
    assert read(content, sheet="test").numbers("a").tolist() == [6, 6]
    with pytest.raises(ValueError, match="no sheet 'other'"):
        read(content, sheet="other")


def test_another_encoding_is_named_by_the_user(read):
    content = "n,город\n1,Тверь\n".encode("cp1251")
    assert read(content, encoding="cp1251").ids("город").tolist() == ["Тверь"]
    with pytest.raises(ValueError, match="is not utf-8 text"):
        read(content, encoding="utf-8")


def test_an_unknown_column_gets_the_nearest_names(read):
    with pytest.raises(ValueError, match="Did you mean 'Outcome'"):
        read("Outcome,x\n1,2\n").resolve("outcom")


@pytest.mark.parametrize(
    "options",
    [{"separator": "::"}, {"decimal": ";"}, {"date_order": "dym"}, {"encoding": "klingon"}],
)
def test_a_bad_option_is_named(options):
    with pytest.raises(ValueError, match=rf"ReadOptions\({next(iter(options))}="):
        ReadOptions(**options)


def test_each_reading_option_is_spelt_as_its_flag():
    for name, parameter in _OPTIONS.items():
        assert parameter.name == "read" + as_flag(READING[name])[1:].replace("-", "_")


def test_no_message_spells_a_flag_itself():
    flags = {
        flag
        for path in Path(tables.__file__).parent.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
        for flag in re.findall(r"--[a-z][a-z_-]+", node.value)
    }
    of_inspect = {"--limit", "--no-log-samples", "--sample-id", "--sample-shuffle"}
    assert flags == {*of_inspect, "--log_samples", "--samples"}  # other programs' own


def test_a_cell_is_quoted_for_the_shell_and_stays_text(read):
    with pytest.raises(ValueError, match=r"ReadOptions\(missing=\('{x} 9',\)\)") as refusal:
        read("n,a b\n1,2\n3,4\n5,{x} 9\n6,7\n").numbers("a b")
    assert re.search("--missing '{x} 9'.*--text 'a b'", refusal.value.message.spell(as_flag))


TABLE = b"a,b,c\n" + b"1,2,3\n" * 500


@pytest.mark.parametrize(
    ("unit", "limit", "content"),
    [
        ("bytes", 1000, lambda: TABLE),
        ("bytes", 1000, lambda: gzip.compress(TABLE)),
        ("bytes", 1000, lambda: deflated({"table": TABLE})),
        ("rows", 499, lambda: TABLE),
        ("rows", 499, lambda: pd.DataFrame({"a": range(500)}).to_parquet()),
        ("columns", 2, lambda: TABLE),
        ("cells", 1400, lambda: TABLE),
        ("cells", 1400, lambda: b'{"a": 1, "b": 2, "c": 3}\n' * 500),
        ("cells", 1400, lambda: workbook(Data={"A1": "a", "Z99": 1})),
    ],
)
def test_past_a_limit(read, monkeypatch, unit, limit, content):
    monkeypatch.setitem(limits.LIMITS, unit, limit)
    with pytest.raises(ValueError, match=f"past the limit of {limit:,} {unit}"):
        read(content())


def test_too_many_cells_are_refused_before_the_rows_are_read(read, monkeypatch):
    monkeypatch.setitem(limits.LIMITS, "cells", 1400)
    with pytest.raises(ValueError, match="past the limit"):
        read(TABLE.replace(b"1,2", b'"1"x,2', 1))  # reading line 2 would raise another error


def test_a_stray_cell_in_a_sheets_far_corner(read):
    with pytest.raises(ValueError, match="stray cell"):
        read(workbook(Data={"A1": "a", "A2": 1, "XFD1048576": "x"}))
