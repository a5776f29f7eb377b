"""pandas 2 and 3 hold the same values differently: times in other units, gaps as None or NaN."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import riskbound as rb
from riskbound.certificate.hashing import hash_values
from riskbound.fitting.rows import take_rows
from riskbound.tables import describe_rows, read_new_rows

UNITS = ("s", "ms", "us", "ns")
DAYS = np.arange("2024-01-01", "2024-01-04", dtype="M8[D]")


@pytest.mark.parametrize("times", [DAYS, DAYS - DAYS[0]], ids=["dates", "durations"])
def test_the_hash_follows_times_and_not_their_unit(times):
    kind, times = times.dtype.kind, np.append(times, np.array("NaT", times.dtype))
    assert len({hash_values(times.astype(f"{kind}8[{unit}]")) for unit in UNITS}) == 1
    fine = times.astype(f"{kind}8[ns]")
    assert hash_values(fine) != hash_values(fine + np.timedelta64(1, "ns"))


def test_the_hash_follows_gaps_and_not_their_spelling():
    def hashed(gap):
        return hash_values(pd.DataFrame({"town": ["Hull", gap]}, dtype=object))

    assert hashed(None) == hashed(np.nan) == hashed(pd.NA) != hashed("None")


@pytest.mark.parametrize("role", ["by", "groups", "time"])
def test_claims_do_not_depend_on_the_unit_of_dates(role):
    days, wrong = DAYS.repeat(40), np.arange(120) % 7 == 0
    first, *others = (
        rb.certify([0] * 120, wrong, **{role: days.astype(f"M8[{unit}]")}).to_json()
        for unit in UNITS
    )
    assert others == [first] * 3


def test_gaps_stay_gaps_in_a_column_that_was_trained_as_str(tmp_path):
    schema = describe_rows(pd.DataFrame({"town": ["Hull", "York"], "age": [1.5, 2]}))
    schema["columns"][0]["dtype"] = "str"
    (tmp_path / "new.csv").write_text("town,age\nHull,1\n,2\n")
    assert read_new_rows(tmp_path / "new.csv", schema).X.town.isna().tolist() == [False, True]


def test_a_step_that_works_in_place_leaves_the_callers_frame_alone():
    X = pd.DataFrame(np.random.default_rng(0).normal(50, size=(60, 2)))
    before = X.copy()
    StandardScaler(copy=False).fit_transform(take_rows(X, np.arange(60)))
    model = make_pipeline(StandardScaler(copy=False), StandardScaler(), RidgeClassifier())
    rb.CertifiedSearch(model).fit(X, X[0] > 50)
    pd.testing.assert_frame_equal(X, before)
