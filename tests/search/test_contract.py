"""CertifiedSearch is a scikit-learn estimator, and stands in for GridSearchCV."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from scipy import sparse
from sklearn.datasets import load_iris, make_classification, make_regression
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.model_selection import (
    GridSearchCV,
    KFold,
    LeaveOneOut,
    PredefinedSplit,
    RepeatedKFold,
    ShuffleSplit,
    cross_validate,
)
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

import riskbound as rb

X, y = make_classification(120, 6, random_state=0)
DEPTHS = {"max_depth": [1, 2, 4]}


def tree_search(**options):
    return rb.CertifiedSearch(DecisionTreeClassifier(random_state=0), DEPTHS, **options)


@parametrize_with_checks(
    [
        rb.CertifiedSearch(RidgeClassifier(), {"alpha": [0.1, 1.0]}, cv=2),
        rb.CertifiedSearch(Ridge(), {"alpha": [0.01, 0.1]}, cv=2),
    ]
)
def test_scikit_learns_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "options",
    [
        {"scoring": "accuracy"},
        {"scoring": "roc_auc", "cv": KFold(3), "return_train_score": True},
        {"scoring": ["accuracy", "f1"], "refit": "f1"},
        {"scoring": "accuracy", "cv": RepeatedKFold(n_splits=2, n_repeats=2, random_state=1)},
    ],
    ids=str,
)
def test_selection_equals_grid_search_on_the_learning_rows(options):
    ours = tree_search(**options).fit(X, y)
    learn = np.delete(np.arange(len(y)), ours.test_indices_)
    theirs = GridSearchCV(ours.estimator, DEPTHS, **options).fit(X[learn], y[learn])
    assert set(theirs.cv_results_) <= set(ours.cv_results_)
    for key in filter(lambda key: "_test_" in key or "_train_" in key, theirs.cv_results_):
        np.testing.assert_allclose(ours.cv_results_[key], theirs.cv_results_[key], err_msg=key)
    assert (ours.best_params_, ours.best_index_) == (theirs.best_params_, theirs.best_index_)
    assert ours.best_score_ == pytest.approx(theirs.best_score_)
    assert ours.n_splits_ == theirs.n_splits_
    assert ours.score(X, y) == theirs.score(X, y)
    np.testing.assert_array_equal(ours.predict_proba(X), theirs.predict_proba(X))
    assert len(pd.DataFrame(ours.cv_results_)) == 3


@pytest.mark.parametrize(
    ("cv", "n_splits"),
    [
        (rb.HoldOut(0.25), 1),
        (rb.CrossValidation(3), 3),
        (rb.Bootstrap(4), 4),
        (LeaveOneOut(), 84),
        (ShuffleSplit(2), 2),
        (PredefinedSplit(np.arange(120) % 2), 2),
        ([(np.arange(60), np.arange(60, 120))], 1),
    ],
)
def test_every_scheme_serves_as_cv_and_gives_the_same_answer_twice(cv, n_splits):
    search = rb.CertifiedSearch(KNeighborsClassifier(), {"n_neighbors": [1, 5]}, cv=cv)
    first = search.fit(X, y).cv_results_
    assert sum(key.startswith("split") for key in first) == n_splits
    second = search.fit(X, y).cv_results_
    np.testing.assert_array_equal(first["mean_test_score"], second["mean_test_score"])


@pytest.mark.parametrize(
    "container",
    [np.ndarray.tolist, sparse.coo_matrix, sparse.csr_array, pd.DataFrame, pl.DataFrame],
)
def test_the_container_does_not_change_the_claim(container):
    expected = tree_search().fit(X, y).certificate_.claims
    labels = pd.Series(y, index=np.arange(120)[::-1])
    assert tree_search().fit(container(X), labels).certificate_.claims == expected


def test_a_list_of_texts():
    texts, labels = ["fine day", "awful night", "fine film", "awful film"] * 25, ["+", "-"] * 50
    pipeline = make_pipeline(TfidfVectorizer(), MultinomialNB())
    search = rb.CertifiedSearch(pipeline, {"multinomialnb__alpha": [0.1, 1]}).fit(texts, labels)
    assert search.predict(["fine night out, fine"]).tolist() == ["+"]
    assert search.certificate_["error"].upper == pytest.approx(1 - 0.05 ** (1 / 30))


def test_a_grid_may_swap_estimators_and_they_stay_unfitted():
    models = [KNeighborsClassifier(), SVC()]
    pipeline = Pipeline([("scale", StandardScaler()), ("model", models[0])])
    search = rb.CertifiedSearch(pipeline, {"model": models}, metrics="accuracy")
    assert search.fit(*load_iris(return_X_y=True)).certificate_["accuracy"].lower > 0.75
    assert not any(hasattr(model, "classes_") for model in models)


def test_a_precomputed_kernel_is_cut_on_both_axes():
    grid = {"C": [0.1, 1]}
    direct = rb.CertifiedSearch(SVC(kernel="linear"), grid).fit(X, y)
    precomputed = rb.CertifiedSearch(SVC(kernel="precomputed"), grid).fit(X @ X.T, y)
    assert precomputed.certificate_.claims == direct.certificate_.claims
    np.testing.assert_array_equal(precomputed.predict(X[:20] @ X.T), direct.predict(X[:20]))


def test_weights_reach_the_fits_but_not_the_claim():
    search = tree_search().fit(X, y, sample_weight=y)
    assert search.predict(X).all()
    assert search.certificate_["error"].estimate == np.mean(y[search.test_indices_] == 0)


def test_groups_are_routed_from_an_outer_cross_validation():
    with sklearn.config_context(enable_metadata_routing=True):
        groups = {"groups": np.arange(120) // 3}
        result = cross_validate(
            tree_search(), X, y, cv=KFold(2), params=groups, return_estimator=True
        )
    assert [search.certificate_["error"].n for search in result["estimator"]] == [6, 6]


def test_a_fitted_search_survives_pickling():
    search = rb.CertifiedSearch(Ridge()).fit(*make_regression(50, 3, random_state=0))
    assert pickle.loads(pickle.dumps(search)).certificate_ == search.certificate_
