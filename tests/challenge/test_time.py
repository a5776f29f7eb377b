"""Time-ordered rows: a forward test certifies their period, and a random split is challenged."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, TimeSeriesSplit
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

import riskbound as rb
from benchmarks import generated
from riskbound.bounds import period_upper
from tests.coverage import assert_covers

RNG = np.random.default_rng(0)
DAYS = np.datetime64("2024-01-01") + (np.arange(300) // 3).astype("m8[D]")
STEADY = pd.DataFrame({"day": DAYS, "x": RNG.normal(size=300).round(3)})
STEADY["y"] = (STEADY.x + RNG.normal(size=300) > 0).astype(int)


@pytest.fixture(autouse=True)
def without_the_batch_check(monkeypatch):
    """It predicts a few learning rows, which the witness would take for a leak."""
    monkeypatch.setattr("riskbound.selection.trials.check_steps_row_wise", lambda *_: None)


class Witness(ClassifierMixin, BaseEstimator):
    """Its one feature is the time, and it fails if it is asked about the past."""

    def __init__(self, gap=0, unused=0):
        self.gap, self.unused = gap, unused

    def fit(self, X, y):
        self.classes_, self.last_ = np.unique(y), X.max()
        return self

    def predict(self, X):
        assert X.min() > self.last_ + self.gap
        return np.zeros(len(X), int)


@pytest.mark.parametrize(
    "cv", [5, KFold(3, shuffle=True), rb.Race(), TimeSeriesSplit(3), rb.HoldOut()]
)
def test_every_test_row_is_later_than_every_row_learned(cv):
    time = RNG.permutation(np.arange(300) // 7)
    search = rb.CertifiedSearch(Witness(), {"unused": [0, 1]}, cv=cv, error_score="raise")
    search.fit(time[:, None], STEADY.y, time=time)
    assert time[search.train_indices_].max() < time[search.test_indices_].min()
    assert len(search.train_indices_) + len(search.test_indices_) == 300


def test_a_time_series_splitter_means_the_rows_order_and_keeps_its_gap():
    search = rb.CertifiedSearch(Witness(gap=10), {"unused": [0, 1]}, cv=TimeSeriesSplit(3, gap=10))
    search.set_params(error_score="raise").fit(np.arange(300)[:, None], STEADY.y)
    assert "over the period of rows 211 to 300" in str(search.certificate_).splitlines()[0]
    assert search.certificate_["error"].upper == period_upper(STEADY.y[210:], delta=0.05)


def test_random_walks_are_not_certified_below_their_forward_error():
    for seed in range(5):
        X, y = generated.random_walks(np.random.default_rng(seed), 600)
        if len(set(y[:420])) == 2:
            search = rb.CertifiedSearch(KNeighborsClassifier(), cv=TimeSeriesSplit()).fit(X, y)
            assert search.certificate_["error"].upper >= np.mean(search.predict(X[420:]) != y[420:])


def test_the_average_risk_of_a_dependent_stream_is_covered():
    generator, n_missed = np.random.default_rng(0), 0
    for _ in range(300):
        risks, wrong = np.empty(200), np.empty(200, bool)
        for at in range(200):  # a mistake makes the next one likely
            risks[at] = 0.8 if at and wrong[at - 1] else 0.05
            wrong[at] = generator.random() < risks[at]
        n_missed += rb.certify_losses(wrong, time=np.arange(200))["loss"].upper < risks.mean()
    assert_covers(n_missed, 300)


def test_select_and_its_command_name_the_period(cli, tmp_path):
    shuffled = STEADY.sample(frac=1, random_state=0)
    shuffled.assign(day=shuffled.day.dt.strftime("%d/%m/%Y")).to_csv(
        tmp_path / "t.csv", index=False
    )
    flags = ["--target", "y", "--time", "day", "--models", "linear", "--json"]
    theirs = rb.Certificate.from_json(cli("select", tmp_path / "t.csv", *flags).out)
    assert rb.select(shuffled, target="y", time="day", models="linear").certificate == theirs
    assert "over the period from 2024-03-11 to 2024-04-09" in str(theirs).splitlines()[0]
    assert "does not cover the future" in str(theirs)
    assert "independent" not in " ".join(theirs.assumptions)
    assert "long run" not in rb.report.render_report(theirs)


def test_certify_and_its_command_take_time(cli, tmp_path):
    rows = STEADY.assign(said=(STEADY.x > 0).astype(int), patient_id=np.arange(300) % 30)
    rows.to_csv(tmp_path / "o.csv", index=False)
    flags = ["--truth", "y", "--prediction", "said", "--time", "day", "--metric", "error,recall"]
    theirs = rb.Certificate.from_json(cli("certify", tmp_path / "o.csv", *flags, "--json").out)
    zoned = rows.day.dt.tz_localize("UTC")
    ours = rb.certify(rows.y, rows.said, time=zoned, metrics=["error", "recall"])
    assert (ours.claims, ours.scope) == (theirs.claims, theirs.scope)
    assert theirs.verify()
    assert theirs["recall"].inputs["n_rows"] == 300


@pytest.mark.parametrize("form", ["column", "text", "index"])
def test_steady_dated_rows_are_certified_for_the_same_period_only(form):
    X = {
        "column": STEADY[["day", "x"]],
        "text": STEADY[["x"]].assign(datum=STEADY.day.dt.strftime("%d.%m.%Y")),
        "index": STEADY.set_index("day")[["x"]],
    }[form]
    search = rb.CertifiedSearch(DummyClassifier()).fit(X, STEADY.y)
    assert search.certificate_.scope == "on new rows from the same period"


def test_the_command_says_so_too_even_of_a_dropped_date(cli, tmp_path):
    STEADY.to_csv(tmp_path / "t.csv", index=False)
    out = cli("select", tmp_path / "t.csv", "--target=y", "--drop=day", "--models=linear").out
    assert "on new rows from the same period is at most" in out


DATES = pd.date_range("2024-01-01", periods=300)


@pytest.mark.parametrize(
    ("columns", "is_ordered"),
    [
        ({"when": DATES}, True),
        ({"when": DATES[::-1].strftime("%d/%m/%Y")}, True),
        ({"when": [*DATES[:100]] * 3}, True),
        ({"day": DATES.day, "month": DATES.month, "year": DATES.year}, True),
        ({"when": np.random.default_rng(0).permutation(DATES)}, False),
    ],
)
def test_date_order_limits_the_guarantee_even_if_the_column_is_dropped(columns, is_ordered):
    run = rb.select(STEADY[["x", "y"]].assign(**columns), "y", drop=list(columns), models="linear")
    assert ("from the same period" in run.view.headline) == is_ordered


def test_shuffled_dates_count_as_text_and_when_dropped():
    X, y = generated.random_walks(np.random.default_rng(0), 400)
    when = pd.date_range("2020", periods=400).strftime("%d/%m/%Y")
    rows = pd.DataFrame(X).add_prefix("x").assign(when=when, y=y).sample(frac=1, random_state=0)
    for call in (
        lambda: rb.select(rows, "y", drop="when", models="knn"),
        lambda: rb.CertifiedSearch(DummyClassifier()).fit(rows.drop(columns="y"), rows.y),
    ):
        with pytest.raises(rb.Refusal, match="There are dates in column 'when'"):
            call()


def test_a_printed_survey_names_the_period():
    said = str(rb.survey(STEADY[["x"]], STEADY.y, time=DAYS))
    assert "over the period from 2024-03-11" in said.splitlines()[0]
    assert "does not cover the future" in said


def test_a_few_shared_stamps_are_named_beside_the_bound():
    losses = np.zeros(2500)
    few, many = (rb.certify_losses(losses, time=np.arange(2500) // n) for n in (500, 5))
    assert "share 5 time stamps" in str(few).splitlines()[1]
    assert "These rows share" not in str(many)


@pytest.mark.parametrize("test_size", [50, 120, 250])
def test_a_splitter_that_fits_the_whole_table_gets_fewer_folds(test_size):
    cv = TimeSeriesSplit(2 if test_size > 50 else 5, test_size=test_size)
    search = rb.CertifiedSearch(Witness(), {"unused": [0, 1]}, cv=cv, error_score="raise")
    search.fit(np.arange(300)[:, None], STEADY.y)
    assert search.n_splits_ == {50: 4, 120: 1, 250: 5}[test_size]


def test_a_part_of_a_date_does_not_order_the_rows(cli, tmp_path):
    parts = STEADY[["x", "y"]].assign(Month=DATES.month, Day=DATES.day)
    with pytest.raises(rb.Refusal, match="'Day' starts again with each 'Month'"):
        rb.select(parts, "y", time="Day")
    assert rb.select(parts.assign(Day=np.arange(300)), "y", time="Day", models="linear")
    result = cli("select", "t.csv", "--target=y", "--time", "Month", "--time=Day")
    assert (result.status, "--time takes one column" in result.err) == (2, True)


def test_durations_are_times():
    certificate = rb.certify_losses(STEADY.y, time=pd.to_timedelta(np.arange(300), "min"))
    assert certificate.scope.endswith("from 0 to 17940")


def test_a_forward_test_that_contradicts_a_random_one_points_to_time():
    X, y = generated.drifting(np.random.default_rng(0), 400)
    with pytest.raises(rb.Refusal, match=r"tested on the latest.*time='when'"):
        rb.select(X.assign(y=y), target="y")


def test_a_precomputed_kernel_keeps_its_columns_in_time_order():
    X, time = STEADY[["x"]].to_numpy(), -np.arange(300)
    direct = rb.CertifiedSearch(SVC(kernel="linear")).fit(X, STEADY.y, time=time)
    kernel = rb.CertifiedSearch(SVC(kernel="precomputed")).fit(X @ X.T, STEADY.y, time=time)
    assert (kernel.predict(X @ X.T) == direct.predict(X)).all()


@pytest.mark.parametrize(
    ("options", "columns", "message"),
    [
        ({"method": rb.CrossValidation()}, {"time": DAYS}, "no theorem for time"),
        ({"method": rb.Stability(), "cv": TimeSeriesSplit()}, {}, "no theorem for time"),
        ({}, {"time": DAYS, "groups": np.arange(300) // 2}, "either about new groups or"),
        ({}, {"time": np.zeros(300)}, "Too few time stamps"),
        ({}, {"time": ["01/02/2024"] * 300}, "numbers or dates"),
        ({}, {"time": [str(20240101 + n) for n in range(300)]}, "not written like"),
        ({}, {"time": ["", *map(str, DAYS[1:])]}, "not written like|missing"),
        ({}, {"time": [np.nan, *range(299)]}, "missing"),
    ],
)
def test_refusals(options, columns, message):
    with pytest.raises(rb.Refusal, match=message):
        rb.CertifiedSearch(LogisticRegression(), **options).fit(STEADY[["x"]], STEADY.y, **columns)
