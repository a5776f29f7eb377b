import numpy as np
import pytest
from scipy import stats
from sklearn.datasets import make_regression
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.tree import DecisionTreeClassifier

import riskbound as rb
from tests.coverage import assert_covers
from tests.search.estimators import coin_flips


def two_clouds(n_rows, n_columns, seed):
    X, y = coin_flips(n_rows, n_columns, seed)
    X[:, 0] += 4 * (2 * y - 1)
    return X, y


def test_a_refit_that_is_far_worse_than_the_certified_model_is_covered():
    """Least squares breaks down as the rows reach the columns. False alarms: 1 in 1,000."""
    carried_over, ours, runs = 0, 0, 30
    for seed in range(runs):
        X, y = two_clouds(100, 100, seed)
        model = RidgeClassifier(alpha=1e-9, fit_intercept=False)
        search = rb.CertifiedSearch(model, random_state=seed, independent=True).fit(X, y)
        refit, certificate = search.certify_refit(X, y, two_clouds(500, 100, seed + runs)[0])
        truth = stats.norm.sf(4 * refit.coef_.flat[0] / np.linalg.norm(refit.coef_))
        carried_over += search.certificate_["error"].upper < truth
        ours += certificate["error"].upper < truth
        assert certificate["error"].upper < truth + 0.35
    assert carried_over > runs / 2
    assert_covers(ours, runs)


@pytest.mark.parametrize("metric", ["error", "accuracy"])
def test_the_bound_is_two_exact_bounds_at_half_the_budget_each(metric):
    (X, y), new = coin_flips(300, 2, seed=0), coin_flips(1_000, 2, seed=1)[0]
    y = (X[:, 0] + X[:, 1] > 0).astype(int)
    search = rb.CertifiedSearch(DecisionTreeClassifier(), {"max_depth": [1, 6]}, metrics=metric)
    before = search.fit(X, y).best_estimator_
    model, certificate = search.certify_refit(X, y, new)
    assert search.best_estimator_ is before
    assert (model.max_depth, model.tree_.n_node_samples[0]) == (6, 300)
    test = search.test_indices_
    counts = [
        np.sum(before.predict(X[test]) != y[test]),
        np.sum(before.predict(new) != model.predict(new)),
    ]
    expected = rb.bounds.binomial_upper(counts, [90, 1_000], delta=0.025).sum()
    claim = certificate[metric]
    assert (claim.upper if metric == "error" else 1 - claim.lower) == pytest.approx(expected)
    assert rb.Certificate.from_json(certificate.to_json()).verify()


@pytest.mark.parametrize(("metric", "slope"), [("capped_mae", 1), ("capped_mse", 2 * 3)])
def test_a_regression_refit_pays_the_losss_steepest_slope(metric, slope):
    X, y = make_regression(700, 3, noise=1, random_state=0)
    (X, new), y = np.split(X, [200]), y[:200]
    search = rb.CertifiedSearch(Ridge(), metrics=metric, cap=9, confidence_level=0.975).fit(X, y)
    first = search.certificate_[metric].upper
    model, certificate = search.set_params(confidence_level=0.95).fit(X, y).certify_refit(X, y, new)
    gaps = np.minimum(slope * np.abs(model.predict(new) - search.predict(new)) / 9, 1)
    expected = first + 9 * rb.bounds.gaffke_upper(gaps, delta=0.025)
    assert certificate[metric].upper == pytest.approx(expected)


def test_after_cross_validation_the_gap_is_to_the_random_pick():
    (X, y), new = two_clouds(300, 3, seed=0), two_clouds(500, 3, seed=1)[0]
    search = rb.CertifiedSearch(RidgeClassifier(), method=rb.CrossValidation(3)).fit(X, y)
    upper = search.certify_refit(X, y, new).certificate["error"].upper
    assert search.certificate_["error"].upper < upper < 0.06


def test_rows_that_the_models_have_seen_are_refused():
    X, y = coin_flips(200, 3, seed=0)
    search = rb.CertifiedSearch(DecisionTreeClassifier()).fit(X, y)
    with pytest.raises(ValueError, match="also in X"):
        search.certify_refit(X, y, X)
    with pytest.raises(ValueError, match="groups_unlabelled"):
        search.fit(X, y, np.arange(200) // 2).certify_refit(X, y, X + 1)


def test_the_gap_is_a_mean_over_members_and_groups_and_widens_both_sides():
    (X, y), new = coin_flips(600, 2, seed=0), coin_flips(400, 2, seed=1)[0]
    search = rb.CertifiedSearch(RidgeClassifier(), method=rb.CrossValidation(2), two_sided=True)
    search.set_params(confidence_level=0.975).fit(X, y, np.arange(600))
    first = search.certificate_["error"]
    search.set_params(confidence_level=0.95).fit(X, y, np.arange(600))
    model, certificate = search.certify_refit(X, y, new, groups_unlabelled=np.arange(400) // 2)
    differs = search.best_estimator_.predict_distribution(new)[0] != model.predict(new)
    gap = rb.bounds.gaffke_upper(differs.mean(axis=0).reshape(200, 2).mean(axis=1), delta=0.0125)
    claim = certificate["error"]
    assert (claim.lower, claim.upper) == pytest.approx((first.lower - gap, first.upper + gap))
