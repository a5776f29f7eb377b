"""Cells as numbers, dates and labels."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from riskbound.tables.cells.dates import read_dates
from riskbound.tables.datasets.features import read_features
from riskbound.tables.files.read import table_from_bytes


@pytest.fixture
def table(read):
    def table(cells, name="x", **options):
        return read(f"{name}\tother\n" + "".join(f"{cell}\tw\n" for cell in cells), **options)

    return table


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,5", "NA", "2,25"], [1.5, np.nan, 2.25]),
        (["1,5", "n.a.", "."], [1.5, np.nan, np.nan]),
        (["1,234", "12,345.5"], [1234, 12345.5]),
        (["1.234", "1.234.567"], [1234, 1234567]),
        (["1.234", "0.5"], [1.234, 0.5]),
        (["12,34,567", "1'000"], [1234567, 1000]),
        (["50%", "2.5 %"], [0.5, 0.025]),
        (["3 kg", "4.5kg"], [3, 4.5]),
        (["TRUE", "false"], [1, 0]),
    ],
)
def test_numbers_as_written(table, cells, values):
    np.testing.assert_array_equal(table(cells).numbers("x"), values)


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1, max_size=20))
def test_any_float_survives_a_file(values):
    content = "x,y\n0.5,1\n" + "".join(f"{value!r},1\n" for value in values)
    assert table_from_bytes(content.encode(), "f").numbers("x").tolist() == [0.5, *values]


def test_a_long_file_keeps_every_row_in_its_place(table):
    cells = [f"{row}.5" for row in range(3000)]
    cells[2777] = "NA"
    expected = np.where(np.arange(3000) == 2777, np.nan, np.arange(3000) + 0.5)
    np.testing.assert_array_equal(table(cells).numbers("x"), expected)


@pytest.mark.parametrize("cells", [["1,234", "2,500"], ["850", "1.200"], ["0.98", "1,234"]])
def test_a_number_that_reads_two_ways_needs_the_decimal_mark(table, cells):
    with pytest.raises(ValueError, match=r"decimal='point'.*decimal='comma'"):
        table(cells).numbers("x")


def test_the_decimal_option_settles_it(table):
    assert table(["1,234"], decimal="point").numbers("x").tolist() == [1234]
    assert table(["1,234"], decimal="comma").numbers("x").tolist() == [1.234]


@pytest.mark.parametrize("slip", ["14.6 9", "l2.5", "1_000", "<5", "93,5", "7%", "inf", "1e999"])
def test_one_mistyped_cell_is_an_error_that_names_it(table, slip):
    cells = [f"{row}.5" for row in range(80)]
    cells[70] = slip
    with pytest.raises(ValueError, match=f"line 72, column 'x': '{slip}' is not"):
        read_features(table(cells), ["x"])
    assert read_features(table(cells, missing=(slip,)), ["x"])[0]["x"].isna().sum() == 1
    assert read_features(table(cells, text=("X",)), ["x"])[0]["x"][70] == slip


def test_a_few_numbers_among_words_are_categories(table):
    frame, _ = read_features(table(["1", "2", "3+"] * 10), ["x"])
    assert set(frame["x"]) == {"1", "2", "3+"}


def test_a_stand_in_is_missing_however_it_is_written(table):
    values = table(["-200.0", "-200", "4.5"], missing=("-200",)).numbers("x")
    assert np.isnan(values).tolist() == [True, True, False]


def test_labels_ignore_case_and_spacing(table):
    labels = table(["Not fire", "not  fire ", "Not fire", "FIRE", "?"]).labels("x")
    assert labels.tolist() == ["Not fire"] * 3 + ["FIRE", None]
    assert table(["1", "1.0", "2"]).labels("x").tolist() == [1, 1, 2]


def test_words_that_can_be_classes_are_not_missing(table):
    assert table(["none", "unknown", "mild"]).labels("x").tolist() == ["none", "unknown", "mild"]
    assert table(["+", "-"]).labels("x").tolist() == ["+", "-"]
    assert table(["NA", "DE"], not_missing=("NA",)).labels("x").tolist() == ["NA", "DE"]


def test_codes_are_neither_merged_nor_rounded(table):
    with pytest.raises(ValueError, match="may be different codes"):
        table(["007", "7"]).labels("x")
    assert table([2**60, 2**60 + 1]).labels("x").tolist() == [2**60, 2**60 + 1]


def test_a_date_that_reads_two_ways_needs_the_order(table):
    cells = ["01/02/2024", "03/04/2024"]
    with pytest.raises(ValueError, match=r"2024-02-01 or 2024-01-02.*date_order="):
        read_dates(table(cells).column("x"))
    dates, _ = read_dates(table(cells, date_order="mdy").column("x"))
    assert dates[0] == np.datetime64("2024-01-02")


def test_an_impossible_date_is_named(table):
    with pytest.raises(ValueError, match=r"line 3.*'2023-02-30' is not a date"):
        read_features(table(["2023-02-01", "2023-02-30", "2023-03-01"]), ["x"])


@pytest.mark.parametrize("cell", ["45322", "20240131"])
def test_a_number_is_a_date_only_under_a_name_that_says_so(table, cell):
    frame, _ = read_features(table([cell], name="Visit date"), ["Visit date"])
    assert frame["Visit date"][0] == np.datetime64("2024-01-31")
    assert read_features(table([cell], name="update"), ["update"])[0]["update"][0] == int(cell)


def test_times_of_day_become_hours(table):
    assert read_features(table(["6:30", "1:15 PM"]), ["x"])[0]["x"].tolist() == [6.5, 13.25]


def test_a_line_separator_inside_json_text_ends_no_line(read):
    assert read('{"a": "x\u2028y", "b": {"c": 1}}\n').columns == ["a", "b.c"]
