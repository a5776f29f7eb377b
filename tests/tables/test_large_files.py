"""Work that is done a block, a shape or many columns at a time gives what each cell alone would."""

import csv
import gzip
import io
import json
import random

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest

from riskbound._base.labels import category_key
from riskbound._base.refusal import Refusal
from riskbound.tables import ReadOptions, training_data
from riskbound.tables.cells import spellings
from riskbound.tables.cells.dates import read_dates
from riskbound.tables.cells.numbers import parse_number
from riskbound.tables.datasets.features import features_like, read_features
from riskbound.tables.files import decoding, delimited, dialect, limits, source
from riskbound.tables.files.formats import cell_text, cell_texts
from riskbound.tables.files.texts import Texts


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(source, "_BLOCK", 200)
    monkeypatch.setattr(decoding, "_BLOCK", 200)
    monkeypatch.setattr(decoding, "_TELLING_BYTES", 100)
    monkeypatch.setattr(dialect, "_BLOCK", 200)
    monkeypatch.setattr(dialect, "_BLOCK_PER_COLUMN", 1)
    monkeypatch.setattr(delimited, "_SAMPLE_CHARACTERS", 10)


@pytest.mark.parametrize("separator", [",", "\t", "§"])
def test_cells_and_lines_are_those_that_python_wrote(read, small_blocks, separator):
    pick = random.Random(0).choice
    texts = ["a", "", 'say "hi"', "two\nlines", f"x{separator}y", '"', "long\n" * 60 + "end"]
    rows = [[str(at), pick(texts), pick(texts)] for at in range(100)] + [["100", "a", "é"]]
    file, lines = io.StringIO(), []
    for row in [["n", "s", "t"], *rows]:
        lines.append(file.getvalue().count("\n") + 1)
        csv.writer(file, delimiter=separator).writerow(row)
    table = read(file.getvalue(), separator=separator)
    assert [*map(list, zip(*table.cells.values(), strict=True))] == rows
    assert table.lines.tolist() == lines[1:]
    assert table.notes == []


@pytest.mark.parametrize("odd", ["7", "", '"7"', '"a,b"', '"a\nb"', '"a\n,,,,\nb"', '5" é', "7,8"])
def test_a_wide_file_is_split_as_a_narrow_one(monkeypatch, odd):
    text = "".join(f"{at},{odd if at % 7 == 3 else 1},x,,{odd}\n" for at in range(60))
    monkeypatch.setattr(dialect, "_BLOCK", 40)
    narrow = dialect.Dialect(",", ReadOptions()).rows(text, 5)
    monkeypatch.setattr(dialect, "_WIDE", 5)
    assert dialect.Dialect(",", ReadOptions()).rows(text, 5) == narrow


def late(line):
    return "\n".join(["n,x,city", *["1,0.5,Bern"] * 80, line, *["2,1.5,Chur"] * 80])


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("3,2.5", "line 82 has 2 cells"),
        ("3,2,5,Zug", "line 82 has 4 cells"),
        ('3,2.5,"Zug', "line 82: a cell opens"),
        ('3,2.5,"Zug"er', "line 82: a cell opens"),
        ('3,"2.5,Zug\n4,3.5",Sion', "line 82: a cell opens"),
        ("3,l.5,Zug", "line 82, column 'x': 'l.5' is not a number"),
        ("3,1_0,Zug", "line 82, column 'x': '1_0' is not a number"),
        ("3,1e999,Zug", "line 82, column 'x': '1e999' is not a finite number"),
    ],
)
def test_a_fault_in_a_later_block(read, small_blocks, line, message):
    with pytest.raises(Refusal, match=message):
        read(late(line)).numbers("x")


@pytest.mark.parametrize(
    ("line", "city"), [('3, 2.5 , "Zug, ZG" ', "Zug, ZG"), ('3,2.5,5" Zug,', '5" Zug')]
)
def test_loose_writing_in_a_later_block(read, small_blocks, line, city):
    table = read(late(line))
    assert (table.numbers("x")[80], table.ids("city")[80]) == (2.5, city)


def test_a_later_line_is_skipped_as_asked(read, small_blocks):
    assert read(late('"not data'), skip_lines=(82,)).lines[79:81].tolist() == [81, 83]


def test_columns_that_are_read_together_keep_their_own_marks_and_faults(read):
    columns = {
        "point": ["0.5", "n.a.", "1.250"],
        "comma": ["n.a.", "0,25", "1,250"],
        "whole": ["1", ".", "3"],
        "words": ["none", "none", ""],
        "y": ["0", "1", "0"],
    }
    content = pd.DataFrame(columns).to_csv(index=False, sep=";")
    data = training_data(read(content), target="y")
    assert data.X.iloc[2, :3].tolist() == [1.25, 1.25, 3]
    assert [entry.get("decimal") for entry in data.schema["features"]] == [".", ",", None, None]
    assert data.X["words"][0] == "none"
    spoilt = read(content.replace("3;", "3-4;"))
    assert spoilt.numbers("comma")[1] == 0.25
    with pytest.raises(Refusal, match="'3-4' is not a number"):
        spoilt.numbers("whole")


@pytest.mark.parametrize("missing", [(), ("7",)])
def test_new_columns_read_together_are_as_when_read_alone(read, missing):
    columns = {
        "late point": ["7"] * 19 + ["0.5"],
        "late comma": ["7"] * 19 + ["0,5"],
        "late proof": ["1.250"] * 19 + ["0.5"],
        "whole": ["-0", "n.a.", *map(str, range(18))],
    }
    content = pd.DataFrame(columns).to_csv(index=False, sep=";")
    table = read(content, missing=missing)
    X, schema = read_features(table, [*columns])
    assert [entry["decimal"] for entry in schema["features"]] == [".", ",", ".", None]
    assert X.iloc[-1].tolist() == [0.5, 0.5, 0.5, 17]
    assert features_like(table, schema, ()).to_numpy().tobytes() == X.to_numpy().tobytes()
    with pytest.raises(Refusal, match="'0,5' is not a number"):
        features_like(read(content.replace("1.250", "0,5", 1)), schema, ())


@pytest.mark.parametrize("pattern", ["${:,.2f}", "({:,.0f})", "{:.3f}%", "-{:,.1f} kg"])
def test_amounts_of_one_shape_are_read_exactly(read, pattern):
    texts = [*map(pattern.format, np.random.default_rng(0).uniform(1e4, 1e5, 60))]
    table = read("x;y\n" + "".join(f"{text};1\n" for text in texts), decimal=".")
    assert table.numbers("x").tolist() == [parse_number(text).point for text in texts]


def test_thousands_cannot_start_with_zero(read):
    cells = [f"1,{at:03},000" for at in range(30)] + ["0,123,000"]
    with pytest.raises(Refusal, match="'0,123,000' is not a number"):
        read("x;y\n" + "".join(f"{cell};1\n" for cell in cells)).numbers("x")


@pytest.mark.parametrize(
    "pattern", ["%Y-%m-%dT%H:%M:%S.%f%z", "%m/%d/%Y %I:%M:%S %p", "%A,  %d %B %Y\xa0%H:%M:%S"]
)
def test_dates_agree_with_pandas(read, pattern):
    seconds = np.random.default_rng(0).integers(-2e9, 4e9, 300)
    dates = pd.to_datetime(seconds, unit="s", utc=True)
    written = dates.tz_convert("Etc/GMT+5") if "%z" in pattern else dates
    table = read("when;y\n" + "".join(f"{text};1\n" for text in written.strftime(pattern)))
    assert np.array_equal(read_dates(table.column("when"))[0], seconds.astype("M8[s]"))


@pytest.mark.parametrize("cell", ["2023-02-29", "2024-13-01", "2024-01-00", "2024-01-01 24:00"])
def test_a_date_of_the_right_shape_must_exist(read, cell):
    with pytest.raises(Refusal, match=f"'{cell}' is not a date"):
        read_dates(read(f"when,y\n2024-02-29,1\n{cell},1").column("when"))


def test_typed_values_are_written_together_as_they_are_alone():
    floats = [1.234, -12.5, 3.0, 1e-7, 1e10, 1e22, 1234.567, -0.0, float("nan"), None]
    for values in (floats, [*floats, 2**70, True, "a", [1.5], {}], [1, -2], ["a", None]):
        assert cell_texts(values).tolist() == [*map(cell_text, values)]


def parquet(**columns):
    file = io.BytesIO()
    pyarrow.parquet.write_table(pa.table(columns), file, store_schema=False)
    return file.getvalue()


LONG = "a" * 3000
NEW_KEYS = "".join(json.dumps({"y": 1, f"key {at}": 1}) + "\n" for at in range(400))


@pytest.mark.parametrize(
    ("limit", "content", "message"),
    [
        ("cell", f"a,b\n1,2\n3,{LONG}", "line 3 is past the limit of 2,000 bytes in a cell"),
        ("cell", json.dumps([{"a": 1}, {"a": LONG}]), "record 2 is past"),
        ("cell", parquet(a=["", LONG]), "row 2 is past"),
        ("line", f"a,b\n1,{LONG}\n", "characters on a line"),
        ("line", json.dumps({"a": LONG}), "characters on a line"),
        ("document", json.dumps([{"a": LONG}]), "one JSON document"),
        ("document", json.dumps([{"a": 1}] * 400, indent=1), "one JSON document"),
        ("list", json.dumps([{"a": [1] * 3000}]), "commas in one JSON list"),
        ("swollen", gzip.compress(b"a,b\n" + b"1,2\n" * 20_000), "200 times its size"),
        ("swollen", parquet(a=[LONG] * 3000), "200 times its size"),
        ("swollen", parquet(a=[[{"b": LONG}]] * 3000), "200 times its size"),
        ("sparse", NEW_KEYS, "under 1 in 100"),
        ("sparse", "a\n" + "1\n" * 400 + "," * 400, "under 1 in 100"),
    ],
    ids=range(13),
)
def test_past_a_limit_on_length(read, small_blocks, monkeypatch, limit, content, message):
    assert read(content, separator=",").n_rows
    monkeypatch.setitem(limits.LIMITS, limit, 2000)
    with pytest.raises(Refusal, match=message):
        read(content, separator=",")


@pytest.mark.parametrize("pattern", ["id,y\n{},1\n2,0", '{{"id": {}, "y": 1}}\n{{"id": 2}}'])
def test_an_id_of_thousands_of_digits_is_kept(read, pattern):
    assert read(pattern.format("7" * 20_000)).ids("id").tolist() == ["7" * 20_000, "2"]


@pytest.mark.parametrize("n_digits", [350, 20_000])
def test_and_is_too_long_to_be_a_feature(read, n_digits):
    content = "id,y\n" + "".join(f"{at or '7' * n_digits},{at % 2}\n" for at in range(40))
    with pytest.raises(Refusal, match=rf"line 2.* has {n_digits:,} digits.*text=.* holds ids"):
        training_data(read(content), target="y")
    assert training_data(read(content, text=("id",)), target="y").X["id"].nunique() == 40


@pytest.mark.parametrize("trim", [True, False])
def test_a_nul_hides_no_line_break(read, trim):
    """Arrow skips ahead by words once it has seen 32,768 long cells."""
    cells = ["a" * 12] * 40_000 + ["b" * (12 + at) + "\0" for at in range(8)] + ["\ue000" * 4]
    found = read("\n".join(["name", *cells]), trim=trim, encoding="utf-8").cells["name"]
    assert found.tolist() == [cell.strip("\0" * trim) for cell in cells]


def test_keys_of_many_texts_are_those_of_each(monkeypatch):
    monkeypatch.setattr(spellings, "_BYTES_AT_ONCE", 30)
    pick = random.Random(0)
    texts = ["".join(pick.choices("aBÉ 3.0", k=pick.randrange(6))) for _ in range(1000)] + [""] * 40
    assert spellings.category_keys(Texts.of(texts)[3:]) == [*map(category_key, texts[3:])]


def test_equal_cells_have_equal_fingerprints():
    pick = random.Random(0)
    for _ in range(200):
        some = ["".join(pick.choices("aé", k=pick.choice([0, 1, 3, 7, 8, 9, 30]))) for _ in "1234"]
        cells = Texts.of(pick.choices(some, k=12))[pick.randrange(3) : pick.randrange(9, 13)]
        assert len({*zip(cells, cells.fingerprints().tolist(), strict=True)}) == len({*cells})
    assert len({*Texts.of([*map(str, range(5000))]).fingerprints()}) == 5000
