"""New rows are read as the training rows were, or refused if a column is grossly unlike them."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import riskbound as rb
from benchmarks import generated
from riskbound.tables import ReadOptions, read_new_rows
from riskbound.tables.datasets.shift import profile_of, refuse_shifted


def patients(n_rows, seed):
    rng = np.random.default_rng(seed)
    y = rng.integers(2, size=n_rows)
    return pd.DataFrame(
        {
            "fever": (37.5 + y / 2 + rng.normal(size=n_rows)).round(1),
            "grams": rng.integers(850, 9800, n_rows),
            "change": rng.normal(0, 300, n_rows).round(1),
            "days": np.where(y, rng.integers(5, 30, n_rows), np.nan),
            "sex": rng.choice(["F", "M"], n_rows),
            "year": rng.integers(2015, 2020, n_rows) + 5 * seed,
            "y": y,
        }
    )


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("shift") / "run"
    rb.select(patients(300, 0), "y", models="linear").save(path)
    return path


@pytest.mark.parametrize(
    ("column", "change", "n_rows"),
    [
        ("days", lambda each: np.nan, 40),
        ("days", lambda each: each.fillna(0), 40),
        ("fever", lambda each: np.nan, 6),
        ("fever", lambda each: 32 + 1.8 * each, 12),
        ("grams", lambda each: each / 1000, 1),
        ("grams", lambda each: each * 1000, 1),
        ("change", lambda each: each / 100, 40),
        ("change", lambda each: 0, 40),
        ("fever", lambda each: each.mask(each.index % 3 == 0, -999), 40),
        ("year", lambda each: each % 100, 1),
        ("year", lambda each: np.nan, 40),
        ("sex", lambda each: each.map({"F": "female", "M": "male"}), 12),
    ],
)
def test_a_broken_column_stops_predict_with_a_way_on(column, change, n_rows, folder, cli, tmp_path):
    new, run = patients(n_rows, 1), rb.load(folder)
    assert len(run.predict(new)) == n_rows
    new[column] = change(new[column])
    for predict in (run.predict, run.predict_proba, run.predict_frame):
        with pytest.raises(rb.Refusal, match=f"'{column}' is unlike its training.*check=False"):
            predict(new)
        assert len(predict(new, check=False)) == n_rows
    new.to_csv(tmp_path / "new.csv", index=False)
    result = cli("predict", folder, tmp_path / "new.csv")
    assert (result.status, result.out) == (2, "")
    assert "--no-check" in result.err
    assert cli("predict", folder, tmp_path / "new.csv", "--no-check").status == 0


@pytest.mark.parametrize("kind", generated.INDEPENDENT, ids=lambda kind: kind.__name__)
def test_rows_of_the_same_population_pass(kind):
    X = pd.DataFrame(kind(np.random.default_rng(0), 1500)[0]).sample(frac=1, random_state=0)
    profile = profile_of(X[:150])
    assert profile
    for size in (1, 3, 10, 25, 300):
        for start in range(150, 1200, 50):
            refuse_shifted(X[start : start + size], profile)


@pytest.mark.parametrize("form", [np.asarray, pd.DataFrame])
def test_a_saved_search_checks_too(form, tmp_path):
    rows = patients(200, 0)
    X = rows[["fever", "change"]]
    rb.CertifiedSearch(LogisticRegression()).fit(form(X), rows.y).save(tmp_path / "run")
    run = rb.load(tmp_path / "run")
    assert len(run.predict(form(X))) == 200
    with pytest.raises(rb.Refusal, match="unlike its training values"):
        run.predict(form(X + 50))


def test_a_private_run_keeps_no_range_of_its_columns():
    assert not rb.select(patients(300, 0), "y", models="linear", method="privacy").schema["profile"]
    rows = patients(200, 0)
    search = rb.CertifiedSearch(LogisticRegression(), method=rb.Privacy())
    assert "profile" not in search.fit(rows[["fever"]], rows.y).schema_


def trained(tmp_path, spell, separator=","):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"v": [*map(spell, rng.random(200))], "y": rng.integers(2, size=200)})
    rows["w"] = [
        f"{each:.2f}".replace(".", "," if separator == ";" else ".") for each in rng.random(200)
    ]
    rows.to_csv(tmp_path / "t.csv", index=False, sep=separator)
    schema = rb.select(tmp_path / "t.csv", "y", models="linear").schema

    def read(text, **options):
        (tmp_path / "new.csv").write_text(text)
        return read_new_rows(tmp_path / "new.csv", schema, ReadOptions(**options)).X["v"].tolist()

    return read


def test_a_point_that_marked_thousands_is_never_silently_a_decimal_point(tmp_path):
    read = trained(tmp_path, lambda share: f"{int(1000 + 8000 * share):,}".replace(",", "."), ";")
    assert read("v;w\n1.200;0,5\n") == read("v,w\n1.200,1\n") == read("v,w\n1200,0.5\n") == [1200]
    with pytest.raises(rb.Refusal, match=r"'1\.200' is 1\.2 with a decimal point and 1200"):
        read("v,w\n1.200,0.5\n")
    assert read("v,w\n1.200,0.5\n", decimal="point") == [1.2]


def test_a_bare_number_for_a_percentage_must_fit_as_a_fraction(tmp_path):
    read = trained(tmp_path, lambda share: f"{2 * share:.1f}%")
    assert read("v,w\n0.5%,1\n") == read("v,w\n0.005,1\n") == [0.005]
    with pytest.raises(rb.Refusal, match="where the unit was '%'"):
        read("v,w\n0.5,1\n")


@pytest.mark.parametrize(("before", "after"), [("America/New_York", None), (None, "Asia/Tokyo")])
def test_dates_must_have_a_zone_if_and_only_if_training_did(before, after):
    hours = pd.Series(
        np.random.default_rng(0).permutation(pd.date_range("2024", periods=200, freq="h"))
    )
    rows = pd.DataFrame({"when": hours.dt.tz_localize(before), "y": hours.dt.hour > 11})
    run = rb.select(rows, "y", models="linear", independent=True)
    assert len(run.predict(rows)) == 200
    with pytest.raises(rb.Refusal, match="time zone, unlike the training rows"):
        run.predict(rows.assign(when=hours.dt.tz_localize(after)))
