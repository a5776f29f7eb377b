"""A VC dimension or growth function that the caller vouches for."""

import math

import numpy as np
import pytest
from scipy import sparse, stats
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.datasets import make_moons
from sklearn.decomposition import PCA
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import BaggingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import riskbound as rb
from riskbound.bounds import log_sauer, stump_log_growth, vc_hypergeometric_upper
from riskbound.methods.complexity.own_class import _log_chance
from riskbound.models import GibbsLinearClassifier, Stump
from tests.coverage import assert_covers
from tests.methods.leaks import LEAKS, assert_no_leak, coin_flips

X, y = make_moons(600, noise=0.15, random_state=0)
POLYNOMIAL, DEGREES = SVC(kernel="poly", coef0=1, gamma=0.5), {"degree": [1, 3, 4]}


def fit(estimator, method, X=X, y=y, **options):
    search = rb.CertifiedSearch(estimator, method=method, **options).fit(X, y)
    search.certificate_.verify()
    return search


def monomials(svm):
    return math.comb(svm.degree + 2, 2)


def growth(svm, n_points):
    return log_sauer(n_points, monomials(svm))


def test_nested_classes_each_pay_for_their_own_dimension():
    search = fit(POLYNOMIAL, rb.Complexity(vc_dimension=monomials), param_grid=DEGREES)
    errors = np.rint(600 * search.cv_results_["train_error"]).astype(int)
    expected = [
        vc_hypergeometric_upper(k, log_sauer(4800, d), 4200, 600, delta=0.05 / 3)
        for k, d in zip(errors, (3, 10, 15), strict=True)
    ]
    assert search.cv_results_["bound"] == pytest.approx(expected)
    assert search.best_params_ == {"degree": 3}
    assert (
        "caller's word that the VC dimension is at most 10."
        in str(search.certificate_).split("\n")[1]
    )
    assert search.certificate_.assumptions[-1].code == "own-class"
    assert "VC dimension of at most 10 (" in search.certificate_.assumptions[-1]


@pytest.mark.parametrize("bound", ["auto", "vc-relative", "vc-entropy"])
def test_a_stated_growth_function_gives_the_bound_of_the_same_known_class(bound):
    one_column, options = X[:, 1:], {"two_sided": True}
    method = rb.Complexity(bound, log_growth=lambda _, n: stump_log_growth(n, 1))
    own, known = (fit(Stump(), m, one_column, **options) for m in (method, rb.Complexity(bound)))
    ours, theirs = own.certificate_["error"], known.certificate_["error"]
    assert (ours.lower, ours.upper) == pytest.approx((theirs.lower, theirs.upper))
    assert "word for the class's growth function" in own.certificate_.cautions[0].lead


def test_a_growth_too_large_for_a_float_rules_nothing_out():
    method = rb.Complexity(log_growth=lambda _, n: n**200)  # the logarithm was forgotten
    assert fit(GaussianNB(), method).certificate_["error"].is_vacuous


def test_the_function_never_sees_a_fitted_estimator():
    def peeking(estimator, n_points=None):
        assert not hasattr(estimator, "classes_")
        return 5 if n_points is None else log_sauer(n_points, 5)

    for method in (rb.Complexity(vc_dimension=peeking), rb.Complexity(log_growth=peeking)):
        assert fit(GaussianNB(), method, error_score="raise").certificate_["error"].upper < 0.3


@pytest.mark.parametrize(
    "settings", [{"vc_dimension": 15}, {"vc_dimension": monomials}, {"log_growth": growth}]
)
def test_a_run_is_recounted_without_the_function(settings, tmp_path):
    method = rb.Complexity(prior=[4, 2, 1], **settings)
    fit(POLYNOMIAL, method, param_grid=DEGREES).save(tmp_path / "run")
    found = rb.verify(tmp_path / "run", data={"X": X, "y": y})
    assert (found.verified, found.recounted) == (True, True), str(found)
    assert found.certificate.cautions


def test_a_known_true_error_is_covered_and_not_by_far():
    gaps = []
    for seed in range(20):
        generator = np.random.default_rng([seed, 6])
        signs = generator.choice([-1, 1], 500)
        rows = generator.normal(size=(500, 2)) + np.outer(signs, [1, 0])
        search = fit(NearestCentroid(), rb.Complexity(vc_dimension=3), rows, signs)
        low, high = search.best_estimator_.centroids_
        w = (high - low) / np.linalg.norm(high - low)
        true = stats.norm.sf(w[0] + np.array([1, -1]) * (w @ (low + high) / 2)).mean()
        gaps.append(search.certificate_["error"].upper - true)
    assert_covers(np.sum(np.array(gaps) < 0), len(gaps))
    assert np.median(gaps) < 0.16


@pytest.mark.parametrize("leak", LEAKS)
def test_coin_flips_are_not_certified_below_one_half(leak):
    n_columns = {"gamma-scale": 30, "feature-selection": 20, "supervised-projection": 2}
    method = rb.Complexity(vc_dimension=n_columns.get(leak, 60) + 1)
    uppers = assert_no_leak(LEAKS[leak](RidgeClassifier()), method, n_columns=60)
    assert leak != "supervised-projection" or uppers.max() < 0.9


def test_one_false_dimension_refuses_the_whole_search():
    grid = {"max_depth": [1, None]}
    with pytest.raises(ValueError, match=r"dimension 5 is too small for Random.*coin flips"):
        fit(RandomForestClassifier(9), rb.Complexity(vc_dimension=5), param_grid=grid)
    with pytest.raises(ValueError, match="growth function is too small"):
        fit(
            DecisionTreeClassifier(max_depth=12),
            rb.Complexity(log_growth=20),
            *coin_flips(0, 400, 5),
        )


@pytest.mark.parametrize("convert", [np.asarray, sparse.csr_array])
def test_a_linear_model_pays_for_every_direction_of_the_rows(convert):
    rows = convert(np.column_stack([X, X.sum(axis=1)]))  # three columns, in one plane
    for settings in ({"vc_dimension": 2}, {"log_growth": math.log(7)}):
        with pytest.raises(ValueError, match="can label 3 of these rows in every way"):
            fit(RidgeClassifier(1e6), rb.Complexity(**settings), rows)
    assert fit(RidgeClassifier(), rb.Complexity(vc_dimension=3), rows).score(rows, y) > 0.8


def test_the_chance_of_fitting_coin_flips_is_the_binomial_tail():
    for n_errors, n in ((0, 60), (7, 60), (600, 1500)):
        assert _log_chance(n_errors, n) == pytest.approx(stats.binom.logcdf(n_errors, n, 0.5))


class Shaky(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        self.classes_, self.calls_ = np.unique(y), 0
        return self

    def predict(self, X):
        self.calls_ += 1
        return np.random.default_rng(self.calls_).choice(self.classes_, len(X))


@pytest.mark.parametrize("estimator", [Shaky(), DummyClassifier(strategy="uniform")])
def test_a_model_that_is_seen_to_predict_at_random_is_refused(estimator):
    with pytest.raises(ValueError, match="predicts at random"):
        fit(estimator, rb.Complexity(vc_dimension=1))


@pytest.mark.parametrize(
    ("estimator", "settings", "options", "message"),
    [
        (Ridge(), {}, {}, "for classifiers.*StagewiseRegressor"),
        (GaussianNB(), {}, {"y": np.arange(600) % 3}, "two classes, and there are 3"),
        (GaussianNB(), {}, {"labels": [0, 1, 2]}, "two classes, and there are 3"),
        (GaussianNB(), {}, {"metrics": "brier"}, "counts errors"),
        (GibbsLinearClassifier(), {}, {}, "at random.*PACBayes"),
        (SVC(kernel="precomputed"), {}, {}, "precomputed"),
        (BaggingClassifier(make_pipeline(PCA(), LogisticRegression())), {}, {}, "transformers"),
        (SVC(), {}, {}, "infinite"),
        (KNeighborsClassifier(), {}, {}, "infinite"),
        (DecisionTreeClassifier(), {}, {}, "infinite"),
        (GaussianNB(), {"bound": "union"}, {}, "Choose from: auto, vc-"),
        (GaussianNB(), {"inequality": "kl"}, {}, "Only the union and shell"),
        (GaussianNB(), {"log_growth": 9}, {}, "not both"),
        (GaussianNB(), {"vc_dimension": 0}, {}, "at least 1, not 0"),
        (GaussianNB(), {"vc_dimension": True}, {}, "at least 1, not True"),
        (GaussianNB(), {"vc_dimension": lambda _: 2.5}, {}, "whole number"),
        (GaussianNB(), {"vc_dimension": None, "log_growth": math.nan}, {}, "from 0 up"),
    ],
)
def test_refusals_come_before_any_fit(estimator, settings, options, message, monkeypatch):
    monkeypatch.setattr(type(estimator), "fit", lambda *_: pytest.fail("fitted"))
    with pytest.raises(ValueError, match=message):
        fit(estimator, rb.Complexity(**{"vc_dimension": 5} | settings), **options)
