"""Regression by the complexity family: linear models in whole steps."""

import itertools
import json
import math
from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

import riskbound as rb
from riskbound.models import StagewiseRegressor
from riskbound.storage.model_file import load_model
from tests.coverage import assert_covers
from tests.methods.leaks import coin_flips
from tests.saved_with import saved_with

X = np.random.default_rng(0).normal(size=(200, 3))
y = 50 + X @ [3, -2, 0] + np.random.default_rng(1).normal(size=200)


def fit(estimator, X=X, y=y, **options):
    options = {"method": rb.Complexity(), "independent": True} | options
    search = rb.CertifiedSearch(estimator, error_score="raise", **options).fit(X, y)
    search.certificate_.verify()
    return search


def test_it_is_a_scikit_learn_regressor():
    check_estimator(StagewiseRegressor(), on_skip=None)


@pytest.mark.parametrize(("n_steps", "n_columns"), [(1, 1), (2, 3), (5, 2)])
def test_the_count_is_that_of_every_vector_of_steps_and_no_fit_leaves_them(n_steps, n_columns):
    vectors = itertools.product(range(-n_steps, n_steps + 1), repeat=n_columns + 1)
    allowed = {each for each in vectors if sum(map(abs, each)) <= n_steps}
    model, generator, seen = (
        StagewiseRegressor(n_steps, centre=7, spread=2),
        np.random.default_rng(0),
        set(),
    )
    for _ in range(60):
        rows = generator.normal(size=(6, n_columns))
        model.fit(rows, 7 + generator.normal(size=6) * generator.choice([0.3, 30]))
        seen.add(tuple(model.steps_))
        assert model.predict(rows) == pytest.approx(7 + 0.2 * np.c_[rows, [1] * 6] @ model.steps_)
    assert seen <= allowed
    assert len(seen) >= 5
    assert model.count_rules() == len(allowed)


def test_enough_fine_steps_come_near_least_squares():
    model = StagewiseRegressor(200, step=0.01).fit(X, y)
    exact = np.linalg.lstsq(np.c_[X, np.ones(200)], y, rcond=None)[0]
    assert [*model.coef_, model.intercept_] == pytest.approx(exact, abs=0.04)


def test_the_grid_comes_from_set_aside_rows_alone_and_the_bound_pays_for_the_class():
    search = fit(StagewiseRegressor(8, step=0.2), cap=10)
    aside, model = search.set_aside_indices_, search.best_estimator_
    assert (model.centre_, model.spread_) == (y[aside].mean(), y[aside].std())
    claim = search.certificate_["capped_mae"]
    assert (claim.n, claim.inputs["log_size"]) == (160, math.log(model.count_rules()))
    assert len(search.certificate_.assumptions) == 3  # none is about classes
    assert fit(StagewiseRegressor(centre=50, spread=4), cap=10).set_aside_indices_.size == 0


def test_a_known_true_error_is_covered_and_not_by_far():
    gaps = []
    for seed in range(20):
        generator = np.random.default_rng([seed, 7])
        rows = generator.normal(size=(1000, 5))
        targets = rows[:, 0] + generator.normal(size=1000)
        search = fit(StagewiseRegressor(6, step=0.2), rows, targets, cap=6, random_state=seed)
        model = search.best_estimator_
        spread = math.hypot(1, *(model.coef_ - [1, 0, 0, 0, 0]))
        true = stats.foldnorm(abs(model.intercept_) / spread, scale=spread).mean()
        gaps.append(search.certificate_["capped_mae"].upper - true)
    assert_covers(np.sum(np.array(gaps) < 0), len(gaps))
    assert np.median(gaps) < 0.2


@pytest.mark.parametrize("before", [[], [SelectKBest(f_regression, k=20)]])
def test_coin_flips_are_not_certified_below_one_half(before):
    """Whatever is predicted, its absolute error on a coin flip, capped at 1, averages a half."""
    claims = [
        fit(make_pipeline(*before, StagewiseRegressor(40)), *coin_flips(seed), cap=1).certificate_
        for seed in range(8)
    ]
    assert all(each["capped_mae"].estimate < 0.46 for each in claims)
    assert_covers(sum(each["capped_mae"].upper < 0.5 for each in claims), len(claims))


def test_a_stored_model_predicts_as_it_did():
    samples = Path(__file__).parents[1] / "samples" / "stagewise-1"
    name = f"{saved_with()}.skops"
    stored = json.loads((samples / "predicted.json").read_bytes())
    model = load_model((samples / name).read_bytes())
    assert model.predict(stored["rows"]) == pytest.approx(stored["predictions"])
