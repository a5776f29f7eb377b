import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from riskbound.models.columns import TableEncoder, left_out_by
from riskbound.models.identifiers import is_counter


def test_it_keeps_the_estimator_contract():
    results = check_estimator(TableEncoder(), on_skip=None, on_fail=None)
    assert [result["check_name"] for result in results if result["status"] == "failed"] == []


def test_ids_row_numbers_and_constants_are_left_out_of_a_random_share():
    rng, n = np.random.default_rng(0), 300
    frame = pd.DataFrame(
        {
            "column 1": range(n),
            "tally": range(5000, 5000 + n),
            "PassengerId": rng.integers(10**6, size=n),
            "code": [f"P{row:04}" for row in range(n)],
            "surname": ["".join(rng.choice(list("abcdefgh"), 9)) for _ in range(n)],
            "site": "Leeds",
            "blank": np.nan,
            "age": rng.integers(20, 80, n),
            "salary": rng.integers(10**4, 10**6, n),
        }
    )
    model = make_pipeline(TableEncoder()).fit(frame.sample(140, random_state=0))
    assert left_out_by(model) == {
        "column 1": "a row number",
        "tally": "a row number",
        "PassengerId": "an id",
        "code": "an id",
        "surname": "different in almost every row",
        "site": "constant",
        "blank": "empty",
    }
    np.testing.assert_array_equal(model.transform(frame[["salary", "age"]]), model.transform(frame))


def test_a_row_number_is_still_one_in_a_bootstrap_sample():
    frame = pd.DataFrame({"tally": range(200), "x": np.linspace(0, 1, 200)})
    assert "tally" in TableEncoder().fit(frame.sample(200, replace=True, random_state=0)).left_out_


@pytest.mark.parametrize("spread", [50, 1000, 10_000])
def test_whole_measurements_are_not_taken_for_counters(spread):
    rng = np.random.default_rng(0)  # at 1 in 3,000 each, a false alarm has a chance under 2%
    assert not any(is_counter(rng.normal(0, spread, 200).round()) for _ in range(50))


def test_only_the_fitted_rows_shape_the_encoding():
    encoder = TableEncoder().fit(pd.DataFrame({"x": [1.0, 3.0], "c": ["a", "B"]}))
    new = pd.DataFrame({"C": [" b", "z", None], "X": [5.0, np.nan, 2.0]})
    assert encoder.transform(new).tolist() == [[3, 0, 1], [0, 0, 0], [0, 0, 0]]
    assert encoder.unknown_categories(new) == {"c": ["z"]}


def test_dates_and_free_text_become_numbers():
    moods = ["good", "bad"] * 10
    frame = pd.DataFrame(
        {
            "when": pd.date_range("2024-01-01", periods=20),
            "said": [f"it was {mood} on try{row}" for row, mood in enumerate(moods)],
        }
    )
    encoder = TableEncoder(scale=False, one_hot=False).set_output(transform="pandas")
    encoded = encoder.fit_transform(frame)
    assert list(encoded) == ["when: time", "when: weekday", "said: bad", "said: good"]
    assert encoded.iloc[1].tolist() == [19724, 1, 1, 0]


def test_every_container_gives_the_same_numbers():
    columns = {"x": [1.5, None, 4.0], "c": ["a", "b", None]}
    frame = pd.DataFrame(columns)
    expected = TableEncoder().fit_transform(frame)
    for X in (pl.DataFrame(columns), frame.convert_dtypes(), frame.to_numpy(object)):
        np.testing.assert_array_equal(TableEncoder().fit_transform(X), expected)


def test_extreme_values_stay_finite_and_a_constant_is_not_blown_up():
    X = np.array([[1e308, 0.1], [1e308, 0.1], [np.nan, 0.1], [-1e308, np.nan]])
    assert np.abs(TableEncoder().fit_transform(X)).max() < 2


def test_a_bad_column_is_named():
    encoder = TableEncoder().fit(pd.DataFrame({"x": [1.5, 2.5]}))
    for rows, message in [
        ({"x": ["a"]}, "number"),
        ({"x": [np.inf]}, "inf"),
        ({"z": [1]}, "lacks"),
    ]:
        with pytest.raises(ValueError, match=f"'x'.*{message}|{message}.*'x'"):
            encoder.transform(pd.DataFrame(rows))


def test_an_encoder_saved_before_any_script_was_read_splits_text_as_it_did():
    rows = pd.DataFrame(
        {"note": [f"case {n} was {'ok' if n % 2 else 'bad'} today" for n in range(40)]}
    )
    encoder, new = TableEncoder().fit(rows), pd.DataFrame({"note": ["ok很好", "ok 很好"]})
    assert encoder.get_feature_names_out().tolist() == ["note: bad", "note: ok"]
    assert encoder.transform(new).tolist() == [[0, 1], [0, 1]]
    del encoder.plans_[0]["any_script"]
    assert encoder.transform(new).tolist() == [[0, 0], [0, 1]]
