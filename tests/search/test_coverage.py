"""Intervals and label sets, from the search to the files that `predict` writes."""

import io
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyRegressor
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OutputCodeClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC, SVR

import riskbound as rb
from benchmarks.audit.covering import populations, run
from riskbound._base.refusal import NotCertified
from riskbound.bounds import threshold_band_upper
from riskbound.bounds.budget import Budget
from riskbound.bounds.cutoff import allowed_misses, cutoff_upper, fewest_for_cutoff
from riskbound.decisions.coverage import choose_cut, subgroup_claims
from riskbound.evaluation.subgroups import Population
from riskbound.sampling import Grouped, Independent
from riskbound.storage.model_file import load_model
from riskbound.tables.files.writing import csv_text
from tests.coverage import assert_covers
from tests.saved_with import saved_with

BUDGET = Budget.of(0.05)


def uneven(n_rows, seed=0):
    generator = np.random.default_rng(seed)
    X = pd.DataFrame(generator.uniform(size=(n_rows, 2)), columns=["size", "doubt"])
    return X, 5 * X["size"] + generator.normal(size=n_rows) * (0.1 + 2 * X["doubt"] ** 2) - 9


def animals(n_rows, seed=0):
    generator = np.random.default_rng(seed)
    X = pd.DataFrame(generator.normal(size=(n_rows, 2)), columns=["size", "noise"])
    kinds = np.digitize(X["size"] + 0.5 * generator.normal(size=n_rows), [-0.5, 0.5])
    return X, pd.Series(np.array(["=cat", "dog|wolf", "horse"])[kinds])


def search(estimator, *grid, **options):
    return rb.CertifiedSearch(estimator, *grid, **{"coverage": 0.9, "independent": True} | options)


def is_inside(ends, y):
    return (ends[:, 0] <= y) & (y <= ends[:, 1])


@pytest.mark.parametrize(("n", "rank"), [(29, 29), (100, 96), (1000, 916)])
def test_the_cut_is_the_least_order_statistic_that_misses_at_most_delta(n, rank):
    values = np.random.default_rng(n).permutation(n) + 1.0
    cut, claim = choose_cut(values, 0.9, "intervals", Independent(n_rows=n), BUDGET)
    assert cut == rank
    assert 0.9 <= claim.lower < claim.estimate == rank / n
    # The coverage of the rank-th of n continuous values has exactly this distribution.
    assert stats.beta.cdf(claim.lower, rank, n + 1 - rank) == pytest.approx(0.05, rel=1e-6)
    assert stats.beta.cdf(0.9, rank - 1, n + 2 - rank) > 0.05


def test_the_theorem_says_nothing_of_a_cutoff_that_too_many_exceed():
    assert cutoff_upper(38, 1000, 0.05, delta=0.05) == cutoff_upper(0, 1000, 0.05, delta=0.05)
    assert cutoff_upper(39, 1000, 0.05, delta=0.05) == cutoff_upper(0, 58, 0.05, delta=0.05) == 1


@pytest.mark.parametrize("limit", [0.5, 0.1, 0.02, 0.001])
def test_the_fewest_rows_are_the_fewest(limit):
    n = fewest_for_cutoff(limit, delta=0.04)
    assert [allowed_misses(m, limit, delta=0.04) for m in (n - 1, n)] == [None, 0]


def test_copies_within_a_group_count_once():
    """A valid cut fails this once in 1,000. Counting the copies would miss about 35% of runs."""
    generator, groups = np.random.default_rng(0), np.repeat(np.arange(60), 20)
    design = Grouped.of(groups, n_rows=len(groups))
    found = [
        choose_cut(generator.uniform(size=60)[groups], 0.9, "", design, BUDGET) for _ in range(400)
    ]
    misses = sum(cut < claim.lower for cut, claim in found)
    assert_covers(misses, 400)
    assert misses >= 8  # 20 are expected


def test_a_subgroup_counts_each_group_once_and_pays_for_the_choice_of_the_cut():
    groups = np.repeat(np.arange(200), 5)
    design, values = Grouped.of(groups, n_rows=1000), np.arange(200.0)[groups]
    half = Population("even", np.flatnonzero(groups % 2 == 0), 0.5)
    (claim,) = subgroup_claims(values, 179, "intervals", [half], design, BUDGET)
    assert (claim.n, claim.estimate) == (100, 0.9)
    assert claim.lower == pytest.approx(1 - threshold_band_upper(10, 100, delta=0.05))


def test_a_slice_of_the_audit():
    runs = [
        run(population, 300, 10 * at + seed, by=seed == 0)
        for at, population in enumerate(populations())
        for seed in range(5)
    ]
    missed, slacks = zip(*runs, strict=True)
    assert_covers(sum(missed), len(missed))
    assert np.mean(slacks) < 0.06


def test_the_width_follows_the_row():
    fitted, (X, y) = search(Ridge()).fit(*uneven(3000)), uneven(20_000, 1)
    ends, is_hard = fitted.predict_interval(X), X["doubt"] > 0.8
    widths = np.ptp(ends, axis=1)
    assert widths[is_hard].mean() > 4 * widths[X["doubt"] < 0.2].mean()
    assert 0.9 < is_inside(ends, y).mean() < 0.94
    assert is_inside(ends, y)[is_hard].mean() > 0.85  # one width for all covers 65%
    np.testing.assert_allclose(ends.mean(axis=1), fitted.predict(X))
    assert [claim.metric for claim in fitted.certificate_.claims] == ["coverage", "capped_mae"]


@pytest.mark.parametrize("offset", [0.1, 1e9 + 0.1])
def test_rounding_leaves_out_none_of_the_rows_that_tie_at_the_cut(offset):
    generator = np.random.default_rng(0)
    X, y = np.zeros((400, 1)), offset + 0.1 * generator.choice([-7, 0, 7], 400)
    for seed in range(8):
        model = DummyRegressor(strategy="constant", constant=offset)
        fitted = search(model, random_state=seed).fit(X, y)
        assert is_inside(fitted.predict_interval(X), y).all()


def test_a_target_that_is_never_negative_gets_no_negative_end():
    X, y = uneven(1000)
    ends = search(Ridge()).fit(X, np.maximum(y + 8, 0)).predict_interval(X)
    assert ends.min() == 0
    assert is_inside(ends, np.maximum(y + 8, 0)).mean() > 0.89


def test_a_column_that_the_model_drops_does_not_set_the_width():
    X, y = uneven(1000)
    model = make_pipeline(make_column_transformer(("passthrough", ["size"])), Ridge())
    fitted = search(model).fit(X, y)
    np.testing.assert_array_equal(
        fitted.predict_interval(X), fitted.predict_interval(X.assign(doubt=np.nan))
    )


@pytest.mark.parametrize("kind", ["text", "wide", "kernel", "searcher", "grid"])
def test_intervals_for_any_input_and_search(kind):
    X, y = (each.to_numpy() for each in uneven(400))
    estimator, grid = Ridge(), None
    if kind == "text":
        X = [f"size{int(9 * a)} doubt{int(60 * b)}" for a, b in X]
        estimator = make_pipeline(TfidfVectorizer(), Ridge())
    elif kind == "wide":
        X = np.hstack([X, np.random.default_rng(1).normal(size=(400, 60)), np.ones((400, 1))])
    elif kind == "kernel":
        X, estimator = X @ X.T, SVR(kernel="precomputed")
    elif kind == "searcher":
        estimator = GridSearchCV(Ridge(), {"alpha": [0.1, 1]})
    else:
        grid = {"alpha": [0.1, 1]}
    fitted = search(estimator, grid).fit(X, y)
    covered = is_inside(fitted.predict_interval(X), y)[fitted.test_indices_]
    assert covered.mean() == pytest.approx(fitted.certificate_["coverage"].estimate)


@pytest.mark.parametrize("estimator", [GaussianNB(), SVC()], ids=repr)
def test_sets_hold_the_prediction_and_grow_where_it_is_in_doubt(estimator):
    fitted, (X, y) = search(estimator).fit(*animals(1500)), animals(4000, 1)
    sets = fitted.predict_set(X)
    assert sets[fitted.predict(X)[:, None] == fitted.classes_].all()
    assert 0.89 < sets[y.to_numpy()[:, None] == fitted.classes_].mean() < 0.95
    assert sets[X["size"].abs().between(0.4, 0.6)].sum(axis=1).mean() > 1.9
    assert sets[X["size"].abs().between(1.4, 2)].sum(axis=1).mean() < 1.1


def test_subgroups_get_claims_of_their_own_and_leave_the_cut_alone():
    X, y = uneven(3000)
    hard = {"hard": (X["doubt"] > 0.5).to_numpy()}
    blind = X[["size"]]
    whole, parts = search(Ridge()).fit(blind, y), search(Ridge()).fit(blind, y, by=hard)
    assert whole.best_estimator_.cut == parts.best_estimator_.cut
    found = {c.subgroup: c for c in parts.certificate_.claims if c.metric == "coverage"}
    assert 0.7 < found["hard=True"].lower < 0.85 < 0.95 < found["hard=False"].lower
    assert sum(claim.delta for claim in parts.certificate_.claims) == pytest.approx(0.05)


def test_classes_that_were_never_learned_are_not_covered():
    X, y = animals(300)
    y[::4] = [f"rare {at}" for at in range(75)]
    with pytest.raises(NotCertified, match="that no learning row has"):
        search(GaussianNB()).fit(X, y)


@pytest.mark.parametrize(
    ("options", "columns", "message"),
    [
        ({"coverage": 90}, {}, "coverage=90 must be a share"),
        ({"coverage": 1}, {}, "must be a share"),
        ({"coverage": "90%"}, {}, "must be a share"),
        ({"coverage": 0.99}, {}, "on 60 rows. It takes 321"),
        ({"method": rb.CrossValidation()}, {}, "no theorem for coverage"),
        ({}, {"time": np.arange(200)}, "rows in time order are not"),
    ],
)
def test_refusals(options, columns, message):
    with pytest.raises(rb.Refusal, match=message):
        search(Ridge(), **options).fit(*uneven(200), **columns)


def test_each_model_says_what_it_lacks():
    X, y = uneven(200)
    with pytest.raises(rb.Refusal, match=r"no intervals\. Select again with coverage=0\.9"):
        rb.CertifiedSearch(Ridge()).fit(X, y).predict_interval(X)
    with pytest.raises(rb.Refusal, match="Use predict_interval"):
        search(Ridge()).fit(X, y).predict_set(X)
    with pytest.raises(rb.Refusal, match="neither predict_proba nor decision_function"):
        search(OutputCodeClassifier(GaussianNB())).fit(*animals(200))


@pytest.mark.parametrize("make", [uneven, animals])
def test_the_command_and_python_agree_and_the_run_recounts_and_is_watched(cli, tmp_path, make):
    X, y = make(500)
    file, folder = tmp_path / "rows.csv", tmp_path / "run"
    X.assign(y=y).to_csv(file, index=False)
    options = ["--target", "y", "--coverage", "90%", "--models", "linear", "--out", folder]
    assert "at least 90." in cli("select", file, *options).out
    ours, loaded = rb.select(file, "y", coverage=0.9, models="linear"), rb.load(folder)
    assert ours.certificate.claims == loaded.certificate.claims
    assert "What coverage costs" in (folder / "report.html").read_text(encoding="utf-8")
    assert "recounted from the data" in cli("verify", folder, "--data", file).out

    written = pd.read_csv(io.StringIO(cli("predict", folder, file).out))
    if make is uneven:
        np.testing.assert_allclose(written[["lower", "upper"]], ours.predict_interval(X))
    else:
        assert r"dog\|wolf|horse" in set(written["set"])
        assert (written["set"].str.endswith("horse") == ours.predict_set(X)[:, 2]).all()

    X, y = make(600, 1)
    for labels, is_rung in ((y, False), (y.to_numpy()[::-1], True)):
        found = rb.monitor_table(loaded, X.assign(y=labels), metrics="coverage")
        assert (found.alarm_at is not None) == is_rung

    moved = replace(ours, model=ours.model.at(ours.model.cut - 0.1))
    moved.save(folder, overwrite=True)
    result = cli("verify", folder, "--data", file)
    assert (result.status, "saved model decides at" in result.out + result.err) == (1, True)


@pytest.mark.parametrize(("gap", "n_cautions"), [(1, 1), (20, 0)])
def test_sets_that_leave_out_a_rare_class_say_so(gap, n_cautions):
    generator = np.random.default_rng(0)
    is_fraud = generator.random(1500) < 0.04
    table = pd.DataFrame(generator.normal(size=(1500, 2)) + gap * is_fraud[:, None], None, [*"ab"])
    y = np.where(is_fraud, "fraud", "genuine")
    search = rb.CertifiedSearch(LogisticRegression(), coverage=0.9).fit(table, y)
    frauds = search.test_indices_[is_fraud[search.test_indices_]]
    share = search.predict_set(table.iloc[frauds])[:, 0].mean()
    said = f"Of the {frauds.size} tested rows of class 'fraud', {share:.1%} had it in their set"
    assert " ".join(str(search.certificate_).split()).count(said) == n_cautions
    assert str(search.certificate_).count("says little") == n_cautions


def test_too_few_rows_exit_1(cli, tmp_path):
    X, y = uneven(60)
    X.assign(y=y).to_csv(tmp_path / "rows.csv", index=False)
    result = cli("select", tmp_path / "rows.csv", "--target", "y", "--coverage", "90")
    assert (result.status, "It takes 31" in result.err) == (1, True)


@pytest.mark.parametrize("name", ["intervals", "sets"])
def test_a_stored_model_covers_as_it_did(name):
    folder = Path(__file__).parents[1] / f"samples/covering-1/{saved_with()}"
    model = load_model((folder / f"{name}.skops").read_bytes())
    found = model.columns(pd.read_csv(folder.parent / "new.csv")[model.feature_names_in_])
    stored = json.loads((folder / "predicted.json").read_bytes())[name]
    pd.testing.assert_frame_equal(pd.DataFrame(found), pd.DataFrame(stored))


def test_a_gate_on_coverage_asks_where_large_groups_are_covered_less():
    generator = np.random.default_rng(0)
    sizes = np.where(np.arange(900) % 25, 1, 60)
    groups = np.repeat(np.arange(900), sizes)
    X = generator.normal(size=(groups.size, 1))
    y = X[:, 0] + generator.normal(size=groups.size) * np.where(sizes[groups] > 1, 6, 1)
    with pytest.raises(rb.Refusal, match="could mean two things: coverage"):
        search(Ridge(), require="coverage>=90%").fit(X, y, groups=groups)
    certificate = (
        search(Ridge(), require="coverage>=90%", per="group").fit(X, y, groups).certificate_
    )
    assert "Pooled over rows, coverage of the intervals measured" in str(certificate)


def test_tied_rows_stay_covered_when_a_single_precision_prediction_moves_by_its_last_digit():
    X, y = np.zeros((400, 1), np.float32), np.arange(400) % 2 + np.float32(1000)
    fitted = search(Ridge()).fit(X, y.astype(np.float32))
    model, middle = fitted.best_estimator_.model, fitted.best_estimator_.model.intercept_
    for side in (0, 2000):
        model.intercept_ = np.nextafter(np.float32(middle), np.float32(side))
        assert is_inside(fitted.predict_interval(X), y).all()


def test_a_set_of_signed_numbers_is_written_as_it_is():
    written = csv_text({"set": ["-1|1", "-2|-1.5|0", "-1|cmd"]})
    assert written.split() == ["set", "-1|1", "-2|-1.5|0", "'-1|cmd"]


def test_the_certifying_rows_are_predicted_once(monkeypatch):
    X, y = np.random.default_rng(0).normal(size=(2, 400))
    sizes, predict = [], Ridge.predict
    monkeypatch.setattr(
        Ridge, "predict", lambda ridge, X: sizes.append(len(X)) or predict(ridge, X)
    )
    rb.CertifiedSearch(Ridge(), {"alpha": [1]}, coverage=0.8).fit(X[:, None], y)
    assert sizes.count(120) == 1
