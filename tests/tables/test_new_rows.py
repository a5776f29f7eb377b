"""New rows reach a saved model as its training rows did."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from riskbound.tables import ReadOptions, as_table, describe_rows, read_new_rows, training_data

N = 60
RNG = np.random.default_rng(0)
TIMES = pd.Series(pd.date_range("2024-03-01", periods=N, freq="25h"))


def draw(*values, dtype=None):
    return pd.Series([values[at] for at in RNG.permutation(N) % len(values)], dtype=dtype)


CATEGORIES = {
    "case": draw("a", "A", "NA", "007", "1.10", None),
    "spaces": draw("a", " a", "a ", 'say "a" ', None),
    "objects": draw("x", "X", None, dtype=object),
    "filled": draw("x", ""),
    "level": draw("low", "High", None, dtype=pd.CategoricalDtype(["low", "mid", "High"], True)),
    "code": draw(3, 1, 2, dtype="category"),
    "count": draw(1, 2, 2**53 + 1),
    "flag": draw(True, False),
    "maybe": draw(True, False, np.nan, dtype=object),
}
NUMBERS = {
    "dose": draw(*RNG.normal(size=9), np.nan),
    "single": draw(*RNG.normal(size=9), dtype="float32"),
    "thousand?": draw(123.456, 1.234),
    "small": draw(1, 2, None, dtype="Int8"),
}
OTHERS = {
    "seen": TIMES,
    "zoned": TIMES.dt.tz_localize("UTC").dt.tz_convert("Europe/Zurich"),
    "day": TIMES.dt.date,
    "span": TIMES.diff(),
    "known": draw(True, False, None, dtype="boolean"),
}
FRAME = pd.DataFrame(CATEGORIES | NUMBERS | OTHERS)


@pytest.fixture
def new(tmp_path):
    """Read rows, or a file with this text, for a model that was fitted on ``X``."""

    def new(X, source, **options):
        if isinstance(source, str):
            (tmp_path / "new.csv").write_text(source, "utf-8")
            source = tmp_path / "new.csv"
        schema = json.loads(json.dumps(describe_rows(X), allow_nan=False))
        return read_new_rows(source, schema, ReadOptions(**options))

    return new


@pytest.mark.parametrize("dropped", [[], ["spaces"]])
def test_a_pipeline_predicts_the_same_from_a_frames_csv(new, dropped):
    X = FRAME.drop(columns=dropped)
    steps = make_column_transformer(
        (OneHotEncoder(), [name for name in CATEGORIES if name in X]), (SimpleImputer(), [*NUMBERS])
    )
    model = make_pipeline(steps, Ridge()).fit(X, RNG.normal(size=N))
    rows = new(X, X.iloc[:, ::-1].assign(y=1, patient_id=range(N)).to_csv(index=False))
    pd.testing.assert_frame_equal(rows.X, X, check_exact=True)
    np.testing.assert_array_equal(model.predict(rows.X), model.predict(X))
    assert (list(rows.ids), rows.ids["patient_id"][1], rows.notes) == (["patient_id"], "1", [])


def test_one_row_has_the_training_types(new):
    pd.testing.assert_frame_equal(new(FRAME, FRAME[:1].to_csv(index=False)).X, FRAME[:1])


def test_a_polars_frame_comes_back_as_one(new):
    X = pl.from_pandas(FRAME.drop(columns=["code", "maybe"]))
    X = X.with_columns(enum=pl.col("filled").replace("", "y").cast(pl.Enum(["y", "x"])))
    assert_frame_equal(new(X, X.to_pandas()).X, X, check_exact=True)
    X = X.drop("span")  # Polars writes no durations
    assert_frame_equal(new(X, X.write_csv()).X, X, check_exact=True)


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame])
def test_a_frame_is_passed_through(new, make):
    X = make({"a": [" x", "NA"], "b": [1, 2]})
    assert new(X, X).X is X
    rows = new(X, make({"id": [7, 8], "b": [1, 2], "extra": [0, 0], "a": [" x", "NA"]}))
    assert rows.X.equals(X)
    assert rows.ids["id"].tolist() == ["7", "8"]
    with pytest.raises(ValueError, match="lacks 1 column that the model needs: 'b'"):
        new(X, X[["a"]])
    assert new(X, np.array([[" x", 1], ["NA", 2]], object)).X.equals(X)


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize(("cell", "value"), [("", np.nan), ("2.5", 2.5), ("300", 300)])
def test_a_value_that_its_type_cannot_hold_is_not_forced(new, make, cell, value):
    X = make({"a": np.array([1, 2], np.int8), "b": [True, False]})
    rows = new(X, f"a,b\n1,true\n{cell},false\n").X
    np.testing.assert_array_equal(rows["a"].to_numpy(), [1, value])


def test_a_missing_boolean_stays_missing(new):
    rows = new(FRAME[["flag", "dose"]], "flag,dose\ntrue,1\n,2\n").X
    assert rows["flag"].isna().tolist() == [False, True]


def test_an_unseen_category_is_kept_and_noted(new):
    rows = new(FRAME[["level", "dose"]], "level,dose\nLow,1\nHigh,2\n")
    assert rows.X["level"].cat.codes.tolist() == [3, 2]
    assert "'Low'" in rows.notes[0]


@pytest.mark.parametrize(
    ("column", "cell", "message"),
    [
        (FRAME["flag"], "2", "not true or false"),
        (FRAME["dose"], "abc", r"is not a number.*no value\.$"),
        (FRAME["span"], "soon", "not a duration"),
        (FRAME["zoned"], "2024-01-31 10:00", "has no time zone"),
        (FRAME["seen"], "2024-01-31 10:00+01:00", "has a time zone"),
        (pd.cut(FRAME["dose"], 2), "1", "cannot be read from new.csv"),
    ],
)
def test_a_cell_that_cannot_be_converted(new, column, cell, message):
    with pytest.raises(ValueError, match=message):
        new(column.to_frame("a"), f"a,b\n{cell},1\n", header_line=1)


@pytest.mark.parametrize("make", [np.array, sparse.csr_array, np.float32, np.ndarray.tolist])
def test_a_matrix_is_matched_by_position(new, make):
    X = make(np.array([[0.5, 0, 1], [0, 2.25, 3]]))
    assert new(X, X).X is X
    for rows in (new(X, "p,q,r\n.5,0,1\n0,2.25,3\n"), new(X, ".5,0,1\n0,2.25,3\n", header=False)):
        assert sparse.issparse(rows.X) == sparse.issparse(X)
        assert rows.X.dtype == getattr(X, "dtype", object)
        assert (X != rows.X).sum() == 0
    for source in ("p,q,r,y\n1,2,3,4\n", np.eye(4)):
        with pytest.raises(ValueError, match="4 columns, and the model was fitted on 3"):
            new(X, source)


@pytest.mark.parametrize("make", [list, np.array, pd.Series, pl.Series])
def test_texts_are_one_column(new, make):
    texts = ["Good; really", "NA", "", " bad, I think", "a | b; c", "two\nlines"]
    X = make(texts)
    assert new(X, X).X is X
    assert texts == new(X, pd.DataFrame({"review": texts}).to_csv(index=False)).X
    for text in ("review,y\ngood,1\n", "review;y\ngood;1\n"):
        with pytest.raises(ValueError, match="2 columns"):
            new(X, text)


@pytest.mark.parametrize(
    "X", [[{"a": 1}], np.zeros((2, 2, 2)), np.zeros(3), "text", None, FRAME[["dose", "dose"]]]
)
def test_other_inputs_have_no_description(X):
    assert describe_rows(X) is None


def test_rows_for_a_table_come_from_a_file_a_frame_or_an_array(tmp_path):
    rows = FRAME[["case", "dose", "flag", "seen"]].assign(y=[0, 1] * 30, note=0)
    data = training_data(as_table(rows), target="y", drop=["note"])
    rows.assign(id=range(N)).to_csv(path := tmp_path / "new.csv", index=False)
    arrays = rows.to_numpy(), rows.drop(columns=["y", "note"]).to_numpy()
    for source in (path, as_table(path), rows.iloc[:, ::-1], pl.from_pandas(rows), *arrays):
        pd.testing.assert_frame_equal(read_new_rows(source, data.schema).X, data.X)
    assert list(read_new_rows(path, data.schema).ids) == ["id"]
    partial = read_new_rows(rows.drop(columns="case"), data.schema, left_out={"case": "constant"})
    assert partial.X["case"].isna().all()


def test_a_later_format_is_refused():
    with pytest.raises(ValueError, match="Upgrade riskbound"):
        read_new_rows(FRAME, {"format": 3})
