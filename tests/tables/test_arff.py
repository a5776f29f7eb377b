import numpy as np
import pytest

from riskbound.tables.datasets.features import read_features


def arff(*attributes, data):
    declared = "".join(f"@attribute {each}\n" for each in attributes)
    return f"% about\n@RELATION 'a b'\n\n{declared}@DATA\n{data}\n"


def columns(table):
    return [table.ids(name).tolist() for name in table.columns]


def test_an_integer_is_never_cut(read):
    table = read(arff("n integer", "id INTEGER [0,9]", data="1.7,9007199254740993\n-0.5,2"))
    assert columns(table) == [["1.7", "-0.5"], ["9007199254740993", "2"]]


@pytest.mark.parametrize(
    ("pattern", "cell", "meant"),
    [
        ("", "2024-02-01T13:05:09", "2024-02-01T13:05:09"),
        ("'yyyy-MM-dd'", "2024-02-01", "2024-02-01"),
        ("MM/dd/yy", "02/01/24", "2024-02-01"),
        ("yyyyMMdd", "20240201", "2024-02-01"),
        ("yyyy-MM", "2024-02", "2024-02-01"),
        ('"EEE, d MMM yyyy h:mm a"', '"Thu, 1 Feb 2024 1:05 PM"', "2024-02-01T13:05"),
        (
            r"'yyyy-MM-dd\'T\'HH:mm:ss.SSSZ'",
            "2024-02-01T13:05:09.250+0100",
            "2024-02-01T12:05:09.25",
        ),
    ],
)
def test_a_date_is_read_by_its_declared_pattern(read, pattern, cell, meant):
    table = read(arff(f"seen date {pattern}", "x real", data=f"{cell},1\n?,2"))
    dates = read_features(table, ["seen"])[0]["seen"].to_numpy()
    assert dates[0] == np.datetime64(meant)
    assert np.isnat(dates[1])


def test_quotes_escapes_comments_and_any_spacing(read):
    data = "'it\\'s, {so}' , 'a b' , 1e3 % why\n% a remark\n\"50\\% \\u00e9\"\tc\t?\nplain c 2"
    table = read(arff("'my text'\tstring % note", "kind{'a b',\n c}", "x Numeric", data=data))
    assert table.columns == ["my text", "kind", "x"]
    assert columns(table) == [
        ["it's, {so}", "50% é", "plain"],
        ["a b", "c", "c"],
        ["1000", None, "2"],
    ]
    assert table.declared_text == {"kind"}


def test_sparse_rows_and_weights(read):
    data = "{0 2.5, 1 yes}\n{}\n{1 ?}, {3}\n4,yes,{0.5}\n5,no,{1}"
    table = read(arff("x numeric", "y {no,yes}", data=data))
    assert columns(table) == [["2.5", "0", "0", "4", "5"], ["yes", "no", None, "yes", "no"]]
    assert table.notes == ["Ignored the weights of 2 rows of data.csv: each row counts once."]


def test_a_relational_attribute_is_one_text(read):
    bag = "bag relational\n@attribute f numeric\n@attribute g numeric\n@end bag"
    table = read(arff(bag, "y {0,1}", data='"1,2\\n3,4",1'))
    assert columns(table) == [["1,2\n3,4"], ["1"]]


@pytest.mark.parametrize(
    ("row", "problem"),
    [
        ("1,maybe", "'maybe' is no value of the nominal attribute 'y'"),
        ("one,no", "'one' is no value of the numeric attribute 'x'"),
        ("1", "1 value for 2 attributes"),
        ("1,no,3", "3 values for 2 attributes"),
        ("1,'no", "a quote does not close"),
        ("{2 1}", "a sparse row"),
        ("{0 1", "a sparse row"),
    ],
)
def test_a_wrong_row_is_named(read, row, problem):
    with pytest.raises(ValueError, match=f"line 8, .*{problem}"):
        read(arff("x numeric", "y {no,yes}", data=f"1,no\n{row}"))


def test_short_sparse_rows_that_stand_for_too_many_cells_are_refused(read):
    names = "".join(f"@attribute a{at} real\n" for at in range(2_000))
    with pytest.raises(ValueError, match="past the limit of 10,000,000 cells"):
        read(f"@relation r\n{names}@data\n" + "{0 1}\n" * 6_000)
