"""Each simulation fails a valid bound at most once in 1,000."""

import pickle

import numpy as np
import pytest
from scipy import stats
from sklearn.datasets import make_classification, make_regression
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.tree import DecisionTreeClassifier

import riskbound as rb
from tests.coverage import assert_covers
from tests.search.estimators import OneFeature, coin_flips


def literal_algorithm_1(X, y, folds):
    """One winner from all validation sets, then tested on all test sets, as the book prints it."""
    mistakes = (X > 0) != y[:, None]
    validation, test = folds, folds[1:] + folds[:1]
    winner = np.mean([mistakes[rows].mean(axis=0) for rows in validation], axis=0).argmin()
    error = np.mean([mistakes[rows, winner].mean() for rows in test])
    return rb.bounds.binomial_upper(round(error * len(folds[0])), len(folds[0]), delta=0.05)


def test_the_literal_algorithm_1_fails_on_noise_where_ours_holds():
    literal, ours, runs = [], [], 12
    for seed in range(runs):
        X, y = coin_flips(120, 300, seed)
        search = rb.CertifiedSearch(
            OneFeature(), {"column": range(300)}, cv=rb.HoldOut(0.5), random_state=seed
        ).set_params(method=rb.CrossValidation(2), independent=True)
        ours.append(search.fit(X, y).certificate_["error"].upper)
        literal.append(literal_algorithm_1(X, y, [test for _, test in search.splits_]))
    assert_covers(np.sum(np.array(ours) < 0.5), runs)
    with pytest.raises(AssertionError, match="missed"):
        assert_covers(np.sum(np.array(literal) < 0.5), runs)


@pytest.mark.parametrize(
    ("method", "slack"),
    [
        (rb.CrossValidation(3), 0.08),
        (rb.CrossValidation(3, bound="kl"), 0.12),
        (rb.Bootstrap(3, bound="hoeffding"), 0.10),
    ],
    ids=repr,
)
def test_the_random_picks_true_error_is_covered_tightly(method, slack):
    gaps = []
    for seed in range(30):
        noise, y = coin_flips(300, 2, seed)
        X = noise + np.outer(2 * y - 1, [1, 0])
        search = rb.CertifiedSearch(RidgeClassifier(), method=method, confidence_level=0.8)
        search.set_params(random_state=seed, independent=True)
        members = search.fit(X, y).best_estimator_.members
        lines = [np.append(m.coef_, m.intercept_) / np.linalg.norm(m.coef_) for m in members]
        truth = np.mean([stats.norm.sf([w + b, w - b]) for w, _, b in lines])
        gaps.append(search.certificate_["error"].upper - truth)
        assert search.certificate_.verify()
    assert_covers(np.sum(np.array(gaps) < 0), 30, delta=0.2)
    assert np.mean(gaps) < slack


@pytest.mark.parametrize(
    ("method", "cv"),
    [(rb.CrossValidation(4), 3), (rb.CrossValidation(4), 2), (rb.Bootstrap(2), 2)],
    ids=["shared inner folds", "own inner folds", "bootstrap"],
)
def test_a_splits_test_labels_do_not_touch_its_winner(method, cv):
    X, y = coin_flips(120, 4, seed=0)
    grid = {"max_depth": [1, 2, 3, 5], "min_samples_leaf": [1, 9]}
    search = rb.CertifiedSearch(DecisionTreeClassifier(), grid, cv=cv, method=method).fit(X, y)
    for index, (_, test) in enumerate(search.splits_[:2]):
        member = search.fit(X, y).best_estimator_.members[index]
        scores = search.cv_results_[f"split{index}_test_score"]
        search.fit(X, np.where(np.isin(np.arange(120), test), 1 - y, y))
        np.testing.assert_array_equal(search.cv_results_[f"split{index}_test_score"], scores)
        after = search.best_estimator_.members[index]
        np.testing.assert_array_equal(after.predict(X), member.predict(X))


def test_a_bootstrap_winner_is_tested_once_on_each_row_that_it_missed():
    X, y = make_classification(100, 5, flip_y=0.3, random_state=0)
    search = rb.CertifiedSearch(DecisionTreeClassifier(), method=rb.Bootstrap(30)).fit(X, y)
    errors, sizes = [], []
    for member, (train, test) in zip(search.best_estimator_.members, search.splits_, strict=True):
        assert len(train) == 100
        assert test.tolist() == sorted(set(range(100)) - set(train))
        errors.append(np.mean(member.predict(X[test]) != y[test]))
        sizes.append(len(test))
    expected = rb.bounds.resampled_kl_upper(errors, sizes, delta=0.05)
    assert search.certificate_["error"].upper == pytest.approx(expected)


def test_the_pick_is_drawn_afresh_for_every_row_and_call_also_after_loading():
    X, y = coin_flips(100, 3, seed=0)
    search = rb.CertifiedSearch(DecisionTreeClassifier(), method=rb.CrossValidation()).fit(X, y)
    new = coin_flips(50, 3, seed=1)[0]
    shares = search.best_estimator_.predict_distribution(new)[0].mean(axis=0)
    contested = np.argmin(np.abs(shares - 0.5))
    copies, saved = np.tile(new[contested], (5_000, 1)), pickle.dumps(search)
    first, second = (pickle.loads(saved).predict(copies) for _ in range(2))
    assert first.mean() == pytest.approx(shares[contested], abs=0.05)  # seven standard errors
    assert (first != second).any()


def test_there_is_no_single_winner():
    search = rb.CertifiedSearch(OneFeature(), {"column": [0, 1]}, method=rb.CrossValidation(3))
    search.fit(*coin_flips(60, 2, seed=0))
    with pytest.raises(AttributeError, match="split_params_"):
        _ = search.best_params_
    assert len(search.split_params_) == search.cv_results_["n_wins"].sum() == 3


def test_the_rows_that_set_a_cap_never_test():
    X, y = make_regression(200, 3, noise=5, random_state=0)
    search = rb.CertifiedSearch(Ridge(), method=rb.CrossValidation(3)).fit(X, y)
    tested, cap = (
        np.concatenate([test for _, test in search.splits_]),
        search.certificate_.claims[0].of,
    )
    y[tested] *= 100
    assert len(tested) == 180
    assert search.fit(X, y).certificate_["capped_mae"].of == cap


def test_two_sides_have_half_of_the_budget_each():
    search = rb.CertifiedSearch(OneFeature(), method=rb.CrossValidation(2))
    rows = coin_flips(200, 1, seed=0)
    one = search.set_params(confidence_level=0.975).fit(*rows).certificate_["error"]
    both = search.set_params(confidence_level=0.95, two_sided=True).fit(*rows).certificate_["error"]
    assert one.lower == 0 < both.lower < 0.5 < both.upper == pytest.approx(one.upper)
