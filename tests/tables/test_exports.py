"""Text files as survey tools, spreadsheets, loggers and R write them."""

import csv
import io

import numpy as np
import pandas as pd
import pytest

from riskbound._base.refusal import Option, Refusal
from riskbound.tables import as_table, read_new_rows, training_data
from riskbound.tables.datasets.features import read_features

ROWS = [[f"{i * 7 % 13}.5", str(20 + i), "yes" if i % 3 else "no"] for i in range(40)]
CLEAN = "dose,age,outcome\n" + "\n".join(map(",".join, ROWS))


def features(table, *names):
    return read_features(table, names or table.columns)[0]


def beside(other, cells, separator=","):
    file = io.StringIO()
    rows = [["x", "picked", "y"], *([other, cell, at % 2] for at, cell in enumerate(cells * 4))]
    csv.writer(file, delimiter=separator).writerows(rows)
    return file.getvalue()


TICKED = ["1", "2", "1,3", "3", "1,2", "2,3"]


@pytest.mark.parametrize(
    ("other", "cells"),
    [
        ("0.25", TICKED),
        ("0.25", ["3,1", "1", "3", "1,3"]),
        ("0.25", ["1,10", "10", "1", "2,10", "2"]),
        ("0,25", [*TICKED, "1,2,3"]),
        *(("7", [*map(str, range(1, 13))] * 9 + [f"1{mark}3"]) for mark in (", ", ";", "|", " ")),
    ],
)
def test_ticked_options_are_categories(read, other, cells):
    table = read(beside(other, cells))
    assert features(table)["picked"].tolist() == cells * 4
    with pytest.raises(Refusal, match="lists several choices"):
        table.numbers("picked")


def test_ticked_options_in_a_frame_as_a_target_and_in_new_rows(read):
    frame = pd.read_csv(io.StringIO(beside("0.25", TICKED)))
    assert set(training_data(as_table(frame), target="picked").y) == set(TICKED)
    schema = training_data(as_table(frame), target="y").schema
    for cell in ("2", "1,3"):
        assert read_new_rows(read(f'x,picked\n1,"{cell}"'), schema).X["picked"][0] == cell


def test_several_columns_of_ticked_options(read):
    rows = [f'0.25,"{cell}","{cell}"' for cell in TICKED]
    assert features(read("\n".join(["x,a,b", *rows]))).iloc[2].tolist() == [0.25, "1,3", "1,3"]


def test_ticked_options_say_nothing_of_another_columns_decimal_mark(read):
    rows = [f'0.25,"1,234","{cell}"' for cell in TICKED]
    assert read("\n".join(["x,pay,picked", *rows])).numbers("pay")[0] == 1234


@pytest.mark.parametrize(("other", "separator"), [("7", ","), ("7", ";"), ("0,25", ";")])
def test_ticked_options_that_may_be_decimals_are_asked_about(read, other, separator):
    content = beside(other, TICKED, separator)
    with pytest.raises(Refusal, match="'1,3' may be a number with a decimal comma, or a list"):
        features(read(content))
    assert features(read(content, decimal="comma"))["picked"][2] == 1.3
    assert features(read(content, text=("picked",)))["picked"][2] == "1,3"


@pytest.mark.parametrize(
    ("other", "cells"),
    [
        ("0,25", ["1,3", "1,7", "2", "2,3", "2,7", "3", "1"]),  # marks at a German university
        ("0,25", ["1,5", "2", "2,5", "3", "3,5", "4", "4,5", "5", "1"]),  # stars
        ("7", ["1,5", "2", "2,5", "3"]),
        ("0.25", ["72,5", "80,1", "65", "91,3"]),
        ("0.25", ["0,5", "1,5", "1", "2,5"]),
    ],
)
def test_decimal_commas_stay_numbers(read, other, cells):
    values = features(read(beside(other, cells, ";")))["picked"]
    assert values.tolist() == [float(cell.replace(",", ".")) for cell in cells * 4]


def padded(separator, ending, *last, header=None):
    lines = [separator.join(row) + ending * (at % 3 > 0) for at, row in enumerate(ROWS)]
    names = separator.join(["dose", "age", "outcome"]) + (ending if header is None else header)
    return "\n".join([names, *lines, *last])


@pytest.mark.parametrize(
    "content",
    [
        padded(";", ";;,,,", *[";;;;,,,"] * 10),
        padded(";", ",,,", ",,,"),
        padded(";", ",,", header=""),
        padded(";", "", ",,,", ";;,"),
        padded("\t", ",,"),
        padded(",", ";"),
        CLEAN.replace("\n", ";;;\n") + ";;;",
    ],
    ids=range(7),
)
def test_stray_separators_make_no_column_row_or_class(read, content):
    pd.testing.assert_frame_equal(features(read(content)), features(read(CLEAN)))


def test_a_separator_that_ends_a_text_is_kept(read):
    table = read("n,code\n" + "1,x = 1;\n2,y = 2;\n" * 9)
    assert table.ids("code")[0] == "x = 1;"


@pytest.mark.parametrize(
    ("cells", "meant"),
    [
        (["18.00.00", "00.30.00", "10.11.12"], 18),
        (["9.15.00", "17.45.00"], 9.25),
        (["6.30 pm", "7.00 am"], 18.5),
        (["10/03/2004 18.30.00", "25/03/2004 19.00.00"], pd.Timestamp("2004-03-10 18:30")),
        (["10.3.2004 18.30", "25.3.2004 9.00"], pd.Timestamp("2004-03-10 18:30")),
        (["10.11.12", "01.02.24"], pd.Timestamp("2012-11-10")),
        (["18.30", "19.45"], 18.3),
        (["1.10.12", "2.11.30"], "1.10.12"),
    ],
)
def test_dotted_times_and_their_likenesses(read, cells, meant):
    assert features(read(beside("7", cells)))["picked"][0] == meant


def test_a_new_dotted_time_that_could_be_a_date_is_read_as_in_training(read):
    schema = training_data(read(beside("7", ["18.00.00", "19.30.00"])), target="y").schema
    assert read_new_rows(read("x,picked\n7,10.06.00"), schema).X["picked"][0] == 10.1


@pytest.mark.parametrize(
    ("separator", "quote", "n_rows"),
    [(" ", '"', 40), (" ", '"', 1), ("\t", '"', 40), (",", '"', 40), (" ", "", 40), ("\t", "", 3)],
)
def test_row_names_as_r_writes_them(read, separator, quote, n_rows):
    lines = [[f"{quote}{name}{quote}" for name in ("dose", "age", "outcome")]]
    for at, (dose, age, outcome) in enumerate(ROWS[:n_rows], 1):
        lines.append([f"{quote}{at}{quote}", dose, age, f"{quote}{outcome}{quote}"])
    table = read("\n".join(map(separator.join, lines)))
    expected = features(read(CLEAN))[:n_rows]
    pd.testing.assert_frame_equal(features(table, *expected), expected)


@pytest.mark.parametrize("name", ['"Mazda RX4" ', ""])
def test_quotes_as_r_escapes_them(read, name):
    table = read(f'"said" "x"\n{name}"a \\"b\\", c" NA\n{name.lower()}"d" 2\n')
    assert table.ids("said").tolist() == ['a "b", c', "d"]


def test_a_backslash_may_end_a_quoted_cell(read):
    assert read('"path","x"\n"C:\\",1\n"D:\\",2\n').ids("path").tolist() == ["C:\\", "D:\\"]


@pytest.mark.parametrize(
    "content", ["id\tx\n1\t5\t7\n2\t6\t8\n3\t7\t9", '"name","x"\n"Ann",1,5\n"Bo",2,5\n"Cy",3,5']
)
def test_a_header_that_lacks_a_name_is_not_taken_for_rs(read, content):
    with pytest.raises(Refusal, match="has 3 cells where line 1 has 2"):
        read(content)


IMPORT_IDS = ['"{""ImportId"":""QID1""}"'] * 3


@pytest.mark.parametrize(
    ("headings", "n_dropped"),
    [
        ([["How much?", "How old?", "Did it help?"], IMPORT_IDS], 0),
        ([["How much?", "How old?", "Did it help?"], IMPORT_IDS], 2),
        ([["Dose given", "Age then", "Result"], ["mg", "years", ""]], 0),
        ([["Dose given", "Age then", "Result"], ["mg", "years", "text"], ["A", "B", "C"]], 1),
    ],
)
def test_one_hint_skips_every_row_of_headings(read, headings, n_dropped):
    names, *rows = CLEAN.splitlines()
    lines = [names.split(","), *headings, *ROWS]
    content = "\n".join(",".join([*line[n_dropped:], f"r{at}"]) for at, line in enumerate(lines))
    with pytest.raises(Refusal) as refusal:
        read(content)
    (hint,) = (part for part in refusal.value.message.parts[-1].parts if isinstance(part, Option))
    table = read(content, **{hint.name: hint.value})
    assert table.n_rows == len(rows)
    assert np.array_equal(table.ids("outcome"), [row[2] for row in ROWS])


def test_single_letters_with_windows_line_ends_are_text(read):
    assert read("c0\r\nc\r\nb\r\nb\r\n").ids("c0").tolist() == ["c", "b", "b"]
