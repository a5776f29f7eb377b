"""Whatever is shared, the scores are those of fitting each candidate by itself."""

import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.metrics import check_scoring, get_scorer
from sklearn.model_selection import GridSearchCV, KFold, LeaveOneOut
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler, TargetEncoder
from sklearn.svm import SVC

from riskbound import CertifiedSearch
from riskbound._base.refusal import Refusal
from riskbound.fitting import Data, Fitter
from riskbound.fitting.split_runner import SplitRunner
from tests.fitting.helpers import (
    PREDICTIONS,
    SHAPES,
    Scripted,
    fits_in,
    folds,
    plain_scores,
    table,
    variants,
)
from tests.versions import needs_scikit_learn, release


def assert_plain(candidates, X, y, splits, scorer=PREDICTIONS, **fit_params):
    scores = Fitter().score(candidates, Data(X, y, fit_params), splits, scorer)
    expected = plain_scores(candidates, X, y, splits, scorer, **fit_params)
    assert np.isfinite(expected).all()
    np.testing.assert_allclose(scores.test, expected, rtol=1e-10, atol=1e-12)


class Counted(TransformerMixin, BaseEstimator):
    fits = 0

    def fit(self, X, y=None):
        Counted.fits += 1
        self.mean_ = X.mean(axis=0)
        return self

    def transform(self, X):
        return X - self.mean_


def test_a_common_transformer_is_fitted_once_for_each_split(monkeypatch, unshared):
    monkeypatch.setattr(Counted, "fits", 0)
    X, y = table()
    pipeline = Pipeline([("first", Counted()), ("pca", PCA()), ("model", SVC())])
    models = [LogisticRegression(), RidgeClassifier(1), RidgeClassifier(50)]
    candidates = variants(pipeline, pca=[PCA(1), PCA(3), "passthrough"], model=models)
    Fitter().score(candidates, Data(X, y), folds(y), PREDICTIONS)
    assert Counted.fits == 3
    assert unshared["whole"] == []
    assert_plain(candidates, X, y, folds(y)[:1])


@pytest.mark.parametrize(
    "steps",
    [
        [StandardScaler(copy=False)],
        [StandardScaler(with_mean=False), SimpleImputer()],
        [StandardScaler(with_std=False).set_output(transform="pandas"), PCA(2)],
        [make_pipeline(StandardScaler(), PCA(2, copy=False))],
        pytest.param(
            [TargetEncoder(cv=KFold(2))],  # whose fit_transform is not fit, then transform
            marks=needs_scikit_learn(1, 9, reason="TargetEncoder takes no splitter"),
        ),
    ],
    ids=["in place", "no mean", "frames", "nested", "cross-fitted"],
)
@pytest.mark.parametrize("convert", [np.asarray, np.asfortranarray, pd.DataFrame])
def test_shared_transformers_give_the_pipelines_predictions(steps, convert, unshared):
    X, y = table("ties", regression=True)
    y = y + np.linspace(0, 0.5, len(y))
    models = [Ridge(solver="svd", copy_X=False), KNeighborsRegressor(3), Ridge(solver="lsqr")]
    given = convert(X.copy())
    # Before 3.1, a copy of a frame changes its layout, and so the last digit of a sum.
    scorer = PREDICTIONS if release("pandas") >= (3, 1) else get_scorer("r2")
    candidates = [make_pipeline(*steps, model) for model in models]
    assert_plain(candidates, given, y, folds(y)[:1], scorer)
    assert unshared["whole"] == []
    np.testing.assert_array_equal(given, X)


@pytest.mark.parametrize("weighted", [["ridge"], ["standardscaler"], ["standardscaler", "ridge"]])
def test_weights_reach_the_steps_that_they_name(weighted, unshared):
    X, y = table(regression=True)
    candidates = variants(make_pipeline(StandardScaler(), Ridge()), ridge__alpha=[1, 99])
    params = {f"{step}__sample_weight": np.linspace(0.1, 3, len(y)) for step in weighted}
    assert_plain(candidates, X, y, folds(y)[:1], get_scorer("r2"), **params)
    assert bool(unshared["whole"]) == (weighted != ["ridge"])


def test_transformers_that_differ_only_in_a_lambda_are_not_confused(unshared):
    X, y = table(regression=True)
    steps = [FunctionTransformer(lambda X, power=power: X**power) for power in (1, 2)]
    assert_plain([make_pipeline(step, Ridge()) for step in steps], X, y, folds(y), get_scorer("r2"))
    assert unshared["whole"] == []


@pytest.mark.parametrize(
    "steps",
    [
        [("same", StandardScaler()), ("same", Ridge())],
        [("a__b", StandardScaler()), ("model", Ridge())],
        [("model", Ridge()), ("other", Ridge())],
        [("model", Ridge(tol=-1))],
        [],
    ],
)
def test_an_invalid_pipeline_fails_as_it_would_alone(steps):
    X, y = table(regression=True)
    with pytest.raises((TypeError, ValueError)) as plain:
        Pipeline(steps).fit(X, y)
    (error,) = Fitter().score([Pipeline(steps)], Data(X, y), folds(y), PREDICTIONS).errors
    assert error == f"{plain.typename}: {plain.value}"


def test_a_scaler_with_an_invalid_setting_fails_as_it_would_alone():
    X, y = table()
    candidates = [make_pipeline(StandardScaler(with_mean="no"), RidgeClassifier())]
    (error,) = Fitter().score(candidates, Data(X, y), folds(y), PREDICTIONS).errors
    assert "'with_mean' parameter" in error


def test_imputed_missing_values(unshared):
    X, y = table("missing")
    pipeline = make_pipeline(StandardScaler(), SimpleImputer(), KNeighborsClassifier())
    assert_plain(variants(pipeline, kneighborsclassifier__n_neighbors=[1, 4]), X, y, folds(y))
    assert unshared == {"last step": [], "whole": []}


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    ("model", "scoring"),
    [
        *((RidgeClassifier(), name) for name in (None, "accuracy", "f1_macro", "roc_auc")),
        (Ridge(), None),
        *(
            (Ridge(), f"neg_{name}_error")
            for name in ("mean_squared", "root_mean_squared", "mean_absolute", "median_absolute")
        ),
    ],
)
def test_scikit_learns_scorers_on_a_path(model, scoring, weighted, unshared):
    X, y = table(regression=type(model) is Ridge)
    params = {"sample_weight": np.linspace(0.1, 3, len(y))} if weighted else {}
    scorer = check_scoring(model, scoring)
    assert_plain(variants(model, alpha=[1, 99]), X, y, folds(y)[:1], scorer, **params)
    assert unshared["whole"] == []


@pytest.mark.parametrize("metric", ["roc_auc", "brier"])
def test_metrics_of_probabilities_take_the_paths(metric, unshared):
    class Plain(KNeighborsClassifier):
        pass

    def scores(model):
        search = CertifiedSearch(model, {"n_neighbors": [2, 9]}, cv=2, metrics=metric)
        return search.fit(*table(seed=2)).cv_results_["mean_test_score"]

    shared = scores(KNeighborsClassifier())
    assert unshared["whole"] == []
    np.testing.assert_array_equal(shared, scores(Plain()))


def test_a_scorer_that_looks_inside_is_given_the_real_pipeline():
    X, y = table(regression=True)
    candidates = variants(make_pipeline(StandardScaler(), Ridge()), ridge__alpha=[1, 99])
    assert_plain(candidates, X, y, folds(y)[:1], lambda model, X, y: model[-1].coef_[0] + X[0, 0])


def test_several_scores_and_training_scores_come_from_one_fit(tmp_path):
    X, y = table(regression=True)
    options = {"scoring": ["r2", "neg_max_error"], "refit": "r2", "return_train_score": True}
    arguments = Scripted(str(tmp_path)), {"value": [0.0, 1.0]}
    ours = CertifiedSearch(*arguments, cv=3, cap=1, **options).fit(X, y)
    assert len(fits_in(tmp_path)) == 2 * 3 + 1
    learn = np.setdiff1d(np.arange(len(y)), ours.test_indices_)
    theirs = GridSearchCV(*arguments, cv=3, **options).fit(X[learn], y[learn])
    for key in (f"mean_{side}_{name}" for side in ("test", "train") for name in options["scoring"]):
        np.testing.assert_allclose(ours.cv_results_[key], theirs.cv_results_[key], atol=1e-12)


@pytest.mark.filterwarnings("ignore")
def test_a_candidate_that_fails_on_one_split_has_no_mean_score():
    X, y = table()
    splits = [(np.arange(size), np.arange(50, len(y))) for size in (50, 10)]
    search = CertifiedSearch(
        KNeighborsClassifier(), {"n_neighbors": [3, 20]}, cv=splits, return_train_score=True
    )
    results = search.fit(X, y).cv_results_
    assert np.isfinite(results["split0_train_score"]).all()
    for key in ("mean_test_score", "std_test_score", "mean_train_score", "std_train_score"):
        assert np.isnan(results[key]).tolist() == [False, True]


def test_a_failed_candidate_does_not_spoil_its_group():
    X, y = table()
    candidates = variants(KNeighborsClassifier(), n_neighbors=[3, 50, 500])
    scores = Fitter().score(candidates, Data(X, y), folds(y), PREDICTIONS)
    expected = plain_scores(candidates[:2], X, y, folds(y), PREDICTIONS)
    np.testing.assert_array_equal(scores.test[:2], expected)
    assert scores.errors[:2] == [None, None]
    assert scores.errors[2].startswith("ValueError: Expected n_neighbors <= n_samples_fit")


def test_a_precomputed_kernel_is_cut_both_ways():
    X, y = table()
    candidates = variants(SVC(kernel="precomputed"), C=[0.1, 1])
    scores = Fitter().score(candidates, Data(X @ X.T, y), folds(y), PREDICTIONS)
    linear = variants(SVC(kernel="linear"), C=[0.1, 1])
    np.testing.assert_array_equal(scores.test, plain_scores(linear, X, y, folds(y), PREDICTIONS))


def test_each_inner_fit_serves_two_outer_folds(tmp_path):
    X, y = table(regression=True)
    candidates, parts = [Scripted(str(tmp_path)), Ridge()], [test for _, test in folds(y, 4)]
    scorer = get_scorer("r2")
    nested = Fitter().score_nested(candidates, Data(X, y), parts, scorer)
    assert len(fits_in(tmp_path)) == 4 * 3 / 2
    for outer, scores in zip(parts, nested, strict=True):
        others = [part for part in parts if part is not outer]
        splits = [(np.setdiff1d(np.arange(len(y)), [*outer, *part]), part) for part in others]
        np.testing.assert_allclose(scores.test, plain_scores(candidates, X, y, splits, scorer))


def test_an_outer_fold_cannot_affect_its_own_selection():
    X, y = table(regression=True)
    pipeline = make_pipeline(StandardScaler(), KNeighborsRegressor())
    candidates = variants(pipeline, kneighborsregressor__n_neighbors=[1, 3])
    parts = [test for _, test in folds(y, 4)]
    before = Fitter().score_nested(candidates, Data(X, y), parts, PREDICTIONS)
    X[parts[0]], y[parts[0]] = np.nan, 1e6
    after = Fitter().score_nested(candidates, Data(X, y), parts, PREDICTIONS)
    np.testing.assert_array_equal(after[0].test, before[0].test)
    assert after[0].errors == [None, None]
    assert all(after[1].errors)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    "candidates",
    [
        variants(Ridge(), alpha=[0.01, 9]),
        variants(RidgeClassifier(), alpha=[0.01, 9]),
        [KNeighborsClassifier(2), KNeighborsClassifier(3, weights="distance")],
        [KNeighborsRegressor(2), KNeighborsRegressor(3, weights="distance")],
    ],
    ids=lambda candidates: type(candidates[0]).__name__,
)
@pytest.mark.filterwarnings("ignore:The number of unique classes")
def test_leave_one_out(candidates, shape, monkeypatch):
    regression = type(candidates[0]) in (Ridge, KNeighborsRegressor)
    X, y = table(shape, regression=regression, n_rows=16)
    runs, run = [], SplitRunner.run
    monkeypatch.setattr(SplitRunner, "run", lambda *arguments: runs.append(1) or run(*arguments))
    scorer = get_scorer("neg_mean_absolute_error") if regression else PREDICTIONS
    assert_plain(candidates, X, y, list(LeaveOneOut().split(X)), scorer)
    assert shape != "smooth" or not runs


def test_leave_one_out_refits_a_scaler_which_must_not_see_the_row():
    X, y = table(regression=True, n_rows=8)
    candidates = [make_pipeline(StandardScaler(), Ridge(5))]
    assert_plain(candidates, X, y, list(LeaveOneOut().split(X)), get_scorer("neg_max_error"))


def test_candidates_are_left_unfitted():
    X, y = table()
    candidates = [make_pipeline(StandardScaler(), model) for model in (SVC(), RidgeClassifier())]
    Fitter().score(candidates, Data(X, y), folds(y), PREDICTIONS)
    for step in (step for candidate in candidates for step in candidate):
        assert vars(step) == vars(clone(step))


def test_a_warning_from_many_fits_is_passed_on_once():
    X, y = table()
    with warnings.catch_warnings(record=True, action="always") as caught:
        Fitter().score([SVC(max_iter=1), SVC(max_iter=2)], Data(X, y), folds(y), PREDICTIONS)
    assert [each.category.__name__ for each in caught] == ["ConvergenceWarning"]


@pytest.mark.parametrize(
    "option", [{"n_jobs": 0}, {"n_jobs": 1.5}, {"cache": True}, {"progress": 7}]
)
def test_bad_options_are_named(option):
    with pytest.raises(Refusal) as refused:
        Fitter(**option)
    assert f"--{next(iter(option))} " in refused.value.message.spell(lambda each: f"--{each.name}")
