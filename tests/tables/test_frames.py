"""A frame gives the same training data as its CSV file."""

import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest

import riskbound
from riskbound.tables import ReadOptions, as_table, describe_rows, read_new_rows, training_data
from riskbound.tables.datasets import complete
from riskbound.tables.files.grid import as_decimals

N = 60
RNG = np.random.default_rng(0)
TIMES = pd.Series(RNG.permutation(pd.date_range("2024-03-01", periods=N, freq="25h1s")))


def cycle(*values, dtype=None):
    return pd.Series([*values] * (N // len(values)), dtype=dtype)


COLUMNS = {
    "floats": RNG.normal(size=N) * 10.0 ** RNG.integers(-20, 20, N),
    "singles": RNG.normal(size=N).astype(np.float32),
    "gaps": cycle(0.5, np.nan, -0.0),
    "integers": cycle(1, -2, 3, dtype="int8"),
    "large": cycle(2**53, 2**53 + 1, 2**64 - 1, dtype="uint64"),
    "nullable integers": cycle(1, 2, None, dtype="Int64"),
    "nullable large": cycle(2**53, 2**53 + 1, None, dtype="Int64"),
    "nullable floats": cycle(0.1, 2.5, None, dtype="Float32"),
    "arrow integers": cycle(1, 2, None, dtype="int64[pyarrow]"),
    "booleans": cycle(True, False),
    "nullable booleans": cycle(True, False, None, dtype="boolean"),
    "text": cycle("Yes", " yes", "no", "NA", "", None),
    "objects": cycle("a", 1, None, np.nan, pd.NA, 2.5, dtype=object),
    "binary objects": cycle(b"a", b"\xff", None),
    "float objects": cycle(1.5, 2.25, None, dtype=object),
    "decimals": cycle(Decimal("1.50"), Decimal("2.25"), None),
    "written numbers": cycle("1,234", "$5", "NA"),
    "categories": cycle("b", "a", None, dtype="category"),
    "datetimes": TIMES.where(TIMES.index > 0),
    "zoned": TIMES.dt.tz_localize("UTC").dt.tz_convert("Europe/Zurich"),
    "dates": TIMES.dt.date,
    "times": TIMES.dt.time,
}


def frame(**columns):
    return pd.DataFrame({"x": np.linspace(0, 1, N), "y": cycle("a", "b", "b")} | columns)


def assert_same(one, other):
    pd.testing.assert_frame_equal(one.X, other.X, check_exact=True)
    np.testing.assert_array_equal(one.y_as_read, other.y, strict=True)
    assert (one.sha256, one.task, one.assumptions) == (other.sha256, other.task, other.assumptions)


@pytest.mark.parametrize("kind", COLUMNS)
def test_a_feature_is_read_as_from_csv(read, kind):
    rows = frame(z=COLUMNS[kind]).set_axis([*"abc"] * 20)
    saved = training_data(read(rows.to_csv(index=False)), target="y")
    assert_same(training_data(as_table(rows), target="y"), saved)
    if "objects" not in kind:
        assert_same(training_data(as_table(pl.from_pandas(rows)), target="y"), saved)


@pytest.mark.parametrize(
    "y",
    [
        *map(COLUMNS.get, ["floats", "integers", "nullable integers", "booleans", "text"]),
        cycle(0, 1, dtype="category"),
        cycle(0.0, 1.0, None),
    ],
)
def test_a_target_is_read_as_from_csv(read, y):
    tables = as_table(frame(y=y)), read(frame(y=y).to_csv(index=False))
    assert_same(*(training_data(table, target="y") for table in tables))


@pytest.mark.parametrize("make", [pd.DataFrame, pl.from_pandas])
@pytest.mark.parametrize(
    ("y", "labels"),
    [
        (cycle(True, False), [True, False]),
        (cycle(True, False, None, dtype="boolean"), [True, False]),
        (cycle(True, False, None, dtype=object), [True, False]),
        (cycle("2", "1", None), ["2", "1"]),
        (cycle("02", "01", dtype="category"), ["02", "01"]),
        (cycle("True", "False"), ["True", "False"]),
        (cycle(2, 1), [2, 1]),
        (cycle("10", "2"), [10, 2]),  # as text, they would sort the other way
        (cycle("1", "2", "2.0"), [1, 2]),  # as text, they would be three
    ],
)
def test_a_target_keeps_the_frames_own_labels(read, make, y, labels):
    data = training_data(as_table(make(frame(y=y))), target="y")
    saved = training_data(read(frame(y=y).to_csv(index=False)), target="y")
    assert repr(data.y[:2].tolist()) == repr(labels)
    assert_same(data, saved)
    ranks = [np.unique(each.y, return_inverse=True)[1] for each in (data, saved)]
    np.testing.assert_array_equal(*ranks)


@pytest.mark.parametrize("labels", [(False, True), ("1", "2")])
def test_predictions_compare_with_the_frames_own_target(tmp_path, labels):
    rows = frame(x=cycle(0.5, 2.5, 3.5), y=cycle(*labels, labels[1]))
    rows.to_csv(path := tmp_path / "rows.csv", index=False)
    run, saved = (
        riskbound.select(
            each, target="y", models="linear", metrics="error,recall", pos_label=labels[1]
        )
        for each in (rows, path)
    )
    assert run.certificate.claims == saved.certificate.claims
    run.save(tmp_path / "run")
    assert (riskbound.load(tmp_path / "run").predict(rows) == rows["y"]).all()


@pytest.mark.parametrize("kind", ["large", "integers", "zoned", "dates", "singles"])
def test_groups_are_read_as_from_csv(read, kind):
    rows = frame(g=COLUMNS[kind])
    saved = training_data(read(rows.to_csv(index=False)), target="y", group="g")
    for each in (rows, pl.from_pandas(rows)):
        assert_same(training_data(as_table(each), target="y", group="g"), saved)


def test_large_integers_with_gaps_stay_apart():
    rows = frame(g=COLUMNS["nullable large"])
    for each in (rows, pl.from_pandas(rows)):
        assert as_table(each).ids("g")[:3].tolist() == [str(2**53), str(2**53 + 1), None]


def test_singles_become_the_decimals_that_print():
    bits = RNG.integers(0x2A00_0000, 0x4B00_0000, 100_000).astype(np.uint32).view(np.float32)
    edges = [2.0 ** np.arange(-60, 30), 10.0 ** np.arange(-15, 9), np.arange(5000) / 2**12]
    singles = np.concatenate([bits, -bits, *edges, [np.nan, np.inf]]).astype(np.float32)
    np.testing.assert_array_equal(as_decimals(singles), singles.astype(str).astype(float))


def test_categoricals_are_categories_and_durations_are_seconds():
    spans = cycle(datetime.timedelta(minutes=1.5), None)
    rows = frame(code=cycle(1, 2, dtype="category"), span=spans)
    X = training_data(as_table(rows), target="y").X
    assert (X["code"][:2].tolist(), X["span"].fillna(0)[:2].tolist()) == (["1", "2"], [90, 0])
    assert as_table(pl.DataFrame({"span": [spans[0]]})).numbers("span").tolist() == [90]


def test_names_need_not_be_distinct_texts():
    rows = pd.DataFrame([[1, np.nan, np.nan, 0], [2, 3, 3, 1]], columns=[0, "a", "a", ("b", "c")])
    assert as_table(rows).columns == ["0", "a", "b.c"]
    with pytest.raises(ValueError, match="two different columns named '0'"):
        as_table(rows.set_axis([0, "0", 1, 2], axis=1))


def test_messages_give_positions_and_offer_no_header():
    table = as_table(frame(z=[*range(N - 1), "oops"]).set_axis(range(100, 100 + N)))
    with pytest.raises(ValueError, match="the frame, row 59, column 'z'"):
        table.numbers("z")
    with pytest.raises(ValueError, match=r"Its columns are 'x', 'y', 'z'\.$"):
        table.resolve("7")


def test_the_frame_is_left_alone():
    rows = frame(z=cycle(-200.0, 1.0))
    assert np.isnan(as_table(rows, ReadOptions(missing=("-200",))).numbers("z")[0])
    assert rows["z"][0] == -200


@pytest.mark.parametrize(
    ("source", "message"),
    [(np.eye(2), "not a ndarray"), (pl.LazyFrame({"a": [1]}), "collect"), (frame()[:0], "no rows")],
)
def test_what_is_no_table_is_refused(source, message):
    with pytest.raises(ValueError, match=message):
        as_table(source)


def test_a_path_and_a_table(tmp_path):
    frame().to_csv(path := tmp_path / "rows.csv")
    table = as_table(path)
    assert as_table(table) is table
    with pytest.raises(ValueError, match="read already"):
        as_table(table, ReadOptions(missing=("-1",)))


def test_polars_frames_come_back_as_they_were():
    rows = pl.DataFrame({"a": [1, None], "b": ["x", None], "c": [datetime.date(2024, 1, 2), None]})
    rows = rows.with_columns(d=pl.col("b").cast(pl.Categorical))
    assert read_new_rows(as_table(rows), describe_rows(rows)).X.equals(rows)


def test_labels_as_written_keep_their_case(read):
    table = read("n,y\n1,Yes\n2, yes\n3,Yes\n4,1.0\n")
    assert complete.labels(table, "y", as_written=True).tolist() == ["Yes", "yes", "Yes", 1]
    assert complete.labels(table, "y").tolist() == ["Yes", "Yes", "Yes", 1]
