"""The certificate is about the model returned, and holds where selection overfits.

Each simulation varies the rows and the seed, and fails a valid bound at most once in 1,000.
"""

import numpy as np
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.datasets import make_classification, make_regression
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.model_selection import KFold, LeaveOneOut, StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

import riskbound as rb
from tests.coverage import assert_covers
from tests.search.estimators import OneFeature, coin_flips


def assert_covers_one_half(uppers, mean_at_most):
    assert_covers(np.sum(np.array(uppers) < 0.5), len(uppers), delta=0.2)
    assert np.mean(uppers) < mean_at_most


def upper(search, seed, *data):
    """At 80% confidence, so that few runs can show a miss rate that is too high."""
    search.set_params(random_state=seed, confidence_level=0.8, independent=True)
    return search.fit(*data).certificate_["error"].upper


def test_pure_noise_with_hundreds_of_candidates():
    search = rb.CertifiedSearch(OneFeature(), {"column": range(200)}, cv=rb.HoldOut(0.5))
    uppers, scores = [], []
    for seed in range(25):
        uppers.append(upper(search, seed, *coin_flips(100, 200, seed)))
        scores.append(1 - search.best_score_)
    assert np.mean(scores) < 0.33  # selection was fooled
    assert_covers_one_half(uppers, mean_at_most=0.65)


def test_pure_noise_with_supervised_feature_selection():
    pipeline = make_pipeline(SelectKBest(), RidgeClassifier())
    search = rb.CertifiedSearch(pipeline, {"selectkbest__k": [5, 20]}, cv=2)
    uppers = [upper(search, seed, *coin_flips(100, 500, seed)) for seed in range(25)]
    assert_covers_one_half(uppers, mean_at_most=0.65)


@pytest.mark.parametrize("method", [rb.HoldOut(), rb.CrossValidation(3), rb.Bootstrap(2)], ids=repr)
def test_repeated_patient_rows(method):
    patients = np.repeat(np.arange(60), 4)
    search, uppers = rb.CertifiedSearch(KNeighborsClassifier(1), method=method), []
    for seed in range(40):
        X, y = coin_flips(60, 30, seed)
        uppers.append(upper(search, seed, X[patients], y[patients], patients))
    assert_covers_one_half(uppers, mean_at_most=0.72)
    assert upper(search, 0, X[patients], y[patients]) < 0.25  # without groups it would be false


class Spy(ClassifierMixin, BaseEstimator):
    """Fails if it is asked about a patient (column 0) whom it was trained on."""

    def __init__(self, unused=0):
        self.unused = unused

    def fit(self, X, y):
        self.classes_, self.patients_ = np.unique(y), set(X[:, 0])
        return self

    def predict(self, X):
        assert self.patients_.isdisjoint(X[:, 0])
        return np.full(len(X), self.classes_[0])


@pytest.mark.parametrize(
    "cv",
    [3, KFold(3, shuffle=True), StratifiedKFold(3), LeaveOneOut(), rb.Bootstrap(2), rb.Race()],
    ids=repr,
)
@pytest.mark.parametrize(("method", "n"), [(rb.HoldOut(), 12), (rb.CrossValidation(4), 10)])
def test_no_patient_crosses_any_split_and_n_counts_patients(cv, method, n, monkeypatch):
    # This check predicts a few learning rows, which the spy would take for a leak.
    monkeypatch.setattr("riskbound.selection.trials.check_steps_row_wise", lambda *_: None)
    patients = np.tile(np.arange(40), 3)
    search = rb.CertifiedSearch(
        Spy(), {"unused": [0, 1]}, cv=cv, method=method, error_score="raise"
    )
    search.fit(patients[:, None], patients % 2, [f"patient {each}" for each in patients])
    assert search.certificate_["error"].n == n


def test_the_certifying_labels_do_not_touch_the_model():
    X, y = make_classification(200, 8, flip_y=0.2, random_state=0)
    search = rb.CertifiedSearch(DecisionTreeClassifier(), {"max_depth": [1, 2, 4, 8]})
    test, before = search.fit(X, y).test_indices_, vars(search).copy()
    y[test] = 1 - y[test]
    search.fit(X, y)
    np.testing.assert_array_equal(search.test_indices_, test)
    np.testing.assert_array_equal(search.predict(X), before["best_estimator_"].predict(X))
    assert search.best_params_ == before["best_params_"]
    assert search.certificate_["error"].estimate == pytest.approx(
        1 - before["certificate_"]["error"].estimate
    )


def test_the_claim_counts_the_returned_models_errors_on_the_certifying_rows():
    X, y = make_classification(200, 8, flip_y=0.2, random_state=0)
    search = rb.CertifiedSearch(DecisionTreeClassifier(), random_state=7).fit(X, y)
    test = search.test_indices_
    assert test.tolist() == sorted(np.random.default_rng(7).permutation(200)[:60])
    assert search.best_estimator_.tree_.n_node_samples[0] == 140
    n_errors = np.sum(search.predict(X[test]) != y[test])
    assert search.certificate_["error"].upper == pytest.approx(
        rb.bounds.binomial_upper(n_errors, 60, delta=0.05)
    )
    assert search.certificate_.provenance["seed"] == 7


@pytest.mark.parametrize(("metric", "power"), [("capped_mae", 1), ("capped_mse", 2)])
def test_a_regression_cap_comes_from_the_learning_rows_alone(metric, power):
    X, y = make_regression(200, 3, noise=10, random_state=0)
    search = rb.CertifiedSearch(Ridge(), {"alpha": [1, 100]}, metrics=metric)
    cap, test = search.fit(X, y).certificate_[metric].limits[1], search.test_indices_
    y[test[:10]] = 1e9
    claim = search.fit(X, y).certificate_[metric]
    losses = np.minimum(np.abs(search.predict(X[test]) - y[test]) ** power, cap)
    assert claim.limits[1] == cap
    assert claim.upper == pytest.approx(cap * rb.bounds.gaffke_upper(losses / cap, delta=0.05))


def test_a_class_seen_only_among_the_certifying_rows_counts_as_errors():
    X, y = np.arange(100)[:, None] % 2, np.arange(100) % 2
    search = rb.CertifiedSearch(DecisionTreeClassifier(), independent=True)
    y[search.fit(X, y).test_indices_[:3]] = 2
    assert search.fit(X, y).certificate_["error"].estimate == 0.1
