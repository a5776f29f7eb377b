"""Each shared path answers for every member, with the plain fit's own numbers."""

import math
import os

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn import ensemble, tree
from sklearn.base import clone, is_classifier
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.svm import SVC, SVR
from threadpoolctl import threadpool_limits

from riskbound.fitting import Data, Fitter
from riskbound.fitting.paths import PATHS, find_path, forest, support_vectors
from riskbound.fitting.paths.shared_path import Unshareable
from tests.fitting.helpers import PREDICTIONS, SHAPES, folds, plain_scores, table, variants
from tests.versions import release

EXAMPLES = int(os.environ.get("RISKBOUND_PATH_EXAMPLES", "2"))

NEIGHBOURS = {"n_neighbors": [1, 2, 7], "weights": ["uniform", "distance"]}
SEARCHES = {
    "algorithm": ["auto", "brute", "ball_tree"],
    "metric": ["minkowski", "manhattan", "chebyshev"],
}
PENALTIES = {"alpha": [1e-3, 1, 300]}
SIZES = {"n_estimators": [1, 4]}
FORESTS = {
    "bootstrap": [True, False],
    "max_features": ["sqrt", 0.6, None],
    "min_samples_leaf": [1, 3],
    "max_depth": [None, 3],
    "min_impurity_decrease": [0.0, 0.01],
}
STAGES = {"subsample": [1.0, 0.6], "n_iter_no_change": [None, 1], "validation_fraction": [0.3]}
BINS = {
    "early_stopping": [False, True],
    "n_iter_no_change": [1],
    "validation_fraction": [0.3],
    "min_samples_leaf": [8],
    "max_features": [1.0, 0.5],
}
PRUNING = {"ccp_alpha": [0.0, 0.01, 0.04, 9]}
KERNELS = {"kernel": ["rbf", "poly", "linear"], "shrinking": [True, False]}
MARGINS = {"C": [0.1, 1, 5, 20], "gamma": ["scale", 0.05, "auto"]}
BALANCE = {"class_weight": [None, "balanced"]}

# For each type: the values that share work, and settings to draw one of each from.
FAMILIES = {
    KNeighborsClassifier: (NEIGHBOURS, SEARCHES),
    KNeighborsRegressor: (NEIGHBOURS, SEARCHES),
    Ridge: (PENALTIES, {"fit_intercept": [True, False]}),
    RidgeClassifier: (PENALTIES, BALANCE),
    KernelRidge: (PENALTIES, {"kernel": ["rbf", "linear", "poly"]}),
    SVC: (MARGINS, KERNELS | BALANCE | {"break_ties": [False, True]}),
    SVR: (MARGINS, KERNELS),
    ensemble.RandomForestClassifier: (SIZES, FORESTS | BALANCE),
    ensemble.RandomForestRegressor: (SIZES, FORESTS),
    ensemble.ExtraTreesClassifier: (SIZES, FORESTS | {"criterion": ["gini", "entropy"]}),
    ensemble.ExtraTreesRegressor: (SIZES, FORESTS),
    ensemble.GradientBoostingClassifier: (SIZES, STAGES),
    ensemble.GradientBoostingRegressor: (SIZES, STAGES),
    ensemble.HistGradientBoostingClassifier: ({"max_iter": [1, 3]}, BINS),
    ensemble.HistGradientBoostingRegressor: ({"max_iter": [1, 6]}, BINS),
    tree.DecisionTreeClassifier: (PRUNING, BALANCE | {"max_features": [None, 2]}),
    tree.DecisionTreeRegressor: (PRUNING, {"max_leaf_nodes": [None, 9]}),
    tree.ExtraTreeClassifier: (PRUNING, {}),
    tree.ExtraTreeRegressor: (PRUNING, {}),
}


def members_of(kind, seed=0, **fixed):
    if "random_state" in kind().get_params():
        fixed["random_state"] = seed
    return variants(kind(**fixed), **FAMILIES[kind][0])


def cases():
    for kind in FAMILIES:
        tags = kind().__sklearn_tags__()
        for shape in (*SHAPES, "missing"):
            if (shape != "missing" or tags.input_tags.allow_nan) and (
                shape != "many classes" or tags.classifier_tags
            ):
                yield pytest.param(kind, shape, id=f"{kind.__name__}-{shape}")


def assert_like_plain_fits(members, X, y, X_new, weights=None):
    path = find_path(members[0])(members, X, y, weights)
    params = {} if weights is None else {"sample_weight": weights}
    models = [clone(member).fit(X, y, **params) for member in members]
    for method in ("predict", "predict_proba", "decision_function"):
        if hasattr(models[0], method):
            shared = dict(path.respond(method, X_new))
            assert sorted(shared) == list(range(len(members)))
            for position, model in enumerate(models):
                expected = getattr(model, method)(X_new)
                if expected.dtype.kind == "f":
                    np.testing.assert_allclose(shared[position], expected, rtol=1e-11, atol=1e-11)
                else:
                    np.testing.assert_array_equal(shared[position], expected)
    return path


def test_every_type_with_a_path_is_tested():
    assert {kind for path in PATHS for kind in path.types} == set(FAMILIES)


@pytest.mark.parametrize(("kind", "shape"), list(cases()))
@settings(max_examples=EXAMPLES)
@given(seed=st.integers(0, 2**20))
def test_path_gives_the_plain_fits_responses(kind, shape, seed):
    seed += 7 * len(kind.__name__) + len(shape)  # so that each case starts somewhere else
    rng = np.random.default_rng(seed)
    fixed = {name: each[rng.integers(len(each))] for name, each in FAMILIES[kind][1].items()}
    members = members_of(kind, seed, **fixed)
    n_columns = int(rng.choice([1, 4, 20]))
    X, y = table(shape, seed, regression=not is_classifier(members[0]), n_columns=n_columns)
    if release("scikit-learn") < (1, 9) and kind is KNeighborsClassifier:
        y = np.unique(y, return_inverse=True)[1]  # its own Manhattan search fails on text labels
    weighted = "n_neighbors" not in FAMILIES[kind][0] and rng.random() < 0.3
    weights = rng.uniform(0.5, 2, 70) if weighted else None
    assert_like_plain_fits(members, X[:70], y[:70], X[50:], weights)


@pytest.mark.parametrize("algorithm", ["brute", "kd_tree"])
@pytest.mark.parametrize("kind", [KNeighborsClassifier, KNeighborsRegressor])
@pytest.mark.parametrize("odd_one", [None, 0, 5, 39])
def test_forty_copies_of_a_row_with_at_most_one_other_target(kind, algorithm, odd_one):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(400, 20)), rng.integers(2, size=400)
    X[:40], y[:40] = X[0] + 9, 1
    # Nearer rows, met later, push out different copies for different k.
    X[100:105] = X[0] + 0.5 + 0.01 * rng.normal(size=(5, 20))
    X[-3:] = X[0] + 0.5
    if odd_one is not None:
        y[odd_one] = 0
    members = variants(kind(algorithm=algorithm), **NEIGHBOURS)
    assert_like_plain_fits(members, X[:200], y[:200], X[201:], None)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    ("kind", "method"),
    [
        (KNeighborsClassifier, "predict"),
        (KNeighborsClassifier, "predict_proba"),
        (KNeighborsRegressor, "predict"),
    ],
)
def test_many_neighbours_in_any_order_get_the_plain_answers(kind, method, shape):
    X, y = table(shape, 1, regression=kind is KNeighborsRegressor, n_rows=200)
    members = variants(kind(), n_neighbors=[30, 2, 17, 2, 9], weights=["distance", "uniform"])
    shared = dict(find_path(members[0])(members, X[:150], y[:150], None).respond(method, X[140:]))
    for position, member in enumerate(members):
        expected = getattr(member.fit(X[:150], y[:150]), method)(X[140:])
        if kind is KNeighborsRegressor and member.weights == "distance":
            # Releases of scikit-learn add up a weighted mean in different orders.
            np.testing.assert_allclose(shared[position], expected, rtol=0, atol=1e-14)
        else:
            np.testing.assert_array_equal(shared[position], expected)


@pytest.mark.parametrize("kind", FAMILIES, ids=lambda kind: kind.__name__)
def test_a_search_takes_the_path(kind, unshared):
    members = members_of(kind)
    X, y = table(regression=not is_classifier(members[0]))
    frame = pd.DataFrame(X, columns=list("abcd"))
    scores = Fitter().score(members, Data(frame, y), folds(y)[:1], PREDICTIONS)
    assert scores.errors == [None] * len(members)
    assert unshared == {"last step": [], "whole": []}


@pytest.mark.parametrize(
    "kind", [KNeighborsClassifier, SVC, RidgeClassifier, ensemble.RandomForestClassifier]
)
@pytest.mark.parametrize("convert", [sparse.csr_array, np.float32, np.int64, np.ndarray.tolist])
def test_other_kinds_of_table_get_the_plain_predictions(kind, convert):
    X, y = table("ties")
    X, members, splits = convert(X), members_of(kind)[::2], folds(y)[:1]
    scores = Fitter().score(members, Data(X, y), splits, PREDICTIONS)
    np.testing.assert_array_equal(scores.test, plain_scores(members, X, y, splits, PREDICTIONS))


@pytest.mark.parametrize("kind", [KNeighborsClassifier, SVC, RidgeClassifier])
def test_missing_values_fail_with_the_estimators_own_error(kind):
    X, y = table("missing")
    scores = Fitter().score(members_of(kind), Data(X, y), folds(y)[:1], PREDICTIONS)
    assert np.isnan(scores.test).all()
    assert all(f"{kind.__name__} does not accept missing" in error for error in scores.errors)


@pytest.mark.parametrize(
    "kind", [ensemble.HistGradientBoostingClassifier, ensemble.RandomForestClassifier]
)
@pytest.mark.filterwarnings("ignore:X does not have valid feature")  # from the plain fit, in 1.10
def test_categorical_columns(kind):
    X, y = table("ties")
    frame = pd.DataFrame(X, columns=list("abcd")).astype({"a": "category"})
    native = "categorical_features" in kind().get_params()  # forests have it from 1.10
    members = members_of(kind, **({"categorical_features": "from_dtype"} if native else {}))
    assert_like_plain_fits(members, frame[:70], y[:70], frame[50:])


def test_ridge_with_more_columns_than_rows():
    X, y = table(regression=True, n_columns=100)
    assert_like_plain_fits(members_of(Ridge), X[:40], y[:40], X[40:])


def test_pruning_at_the_very_strengths_where_branches_go():
    X, y = table()
    model = tree.DecisionTreeClassifier(random_state=0)
    strengths = model.cost_complexity_pruning_path(X, y).ccp_alphas.tolist()
    assert_like_plain_fits(variants(model, ccp_alpha=strengths), X, y, X + 0.1)


def test_support_vector_machines_are_given_a_shared_kernel(monkeypatch):
    monkeypatch.setattr(support_vectors, "MEMORY_LIMIT", 16 * 150**2)  # several blocks of new rows
    X, y = table(n_rows=300)
    path = assert_like_plain_fits(members_of(SVC), X[:150], y[:150], X)
    assert {model.kernel for model in path.models} == {"precomputed"}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("offset", [0, 1e5])  # far from zero, a product loses the distances
@pytest.mark.parametrize("weighted", [False, True])
def test_extreme_penalties_and_widths_get_libsvms_answers(shape, offset, weighted):
    X, y = table(shape, 1, n_rows=160)
    members = variants(SVC(class_weight="balanced"), C=[0.01, 1, 30, 1e3], gamma=[1e-3, 0.3, 200])
    weights = np.linspace(0.5, 2, 100) if weighted else None
    path = assert_like_plain_fits(members, X[:100] + offset, y[:100], X[80:] + offset, weights)
    assert not path.unshared


@pytest.mark.parametrize("shape", ["smooth", "many classes"])
@pytest.mark.parametrize(("offset", "halvings"), [(0, 60), (1e4, 32)])
def test_rows_a_hair_from_a_boundary_get_libsvms_class(shape, offset, halvings):
    X, y = table(shape)
    members = variants(SVC(), C=[1, 3, 10, 30], gamma=[0.1, 0.3, 1])
    model, (inside, outside) = clone(members[0]).fit(X + offset, y), np.split(X + offset, 2)
    for _ in range(halvings):
        middle = (inside + outside) / 2
        same = (model.predict(middle) == model.predict(inside))[:, None]
        inside, outside = np.where(same, middle, inside), np.where(same, outside, middle)
    assert (model.predict(inside) != model.predict(outside)).sum() > 10
    assert_like_plain_fits(members, X + offset, y, np.vstack([inside, outside]))


def test_a_kernel_that_overflows_is_left_to_libsvm_without_a_warning(recwarn):
    X, y = table()
    members = variants(SVC(), C=np.logspace(-1, 2, 12).tolist(), gamma=[0.1])
    with pytest.raises(Unshareable):
        find_path(members[0])(members, X + 1e10, y, None)
    assert not recwarn.list


def test_the_quick_exponential_rounds_as_the_c_librarys_does():
    # Each lies within a few last digits of halfway between two single-precision numbers.
    singles = np.geomspace(1e-44, 1, 20_000, dtype=np.float32)
    values = np.log((singles.astype(float) + np.nextafter(singles, np.float32(2))) / 2)
    values = np.append(values, np.log(1 - (np.arange(9999) * 801 + 0.5) / 2**24))
    expected = np.array([math.exp(value) for value in values], dtype=np.float32)
    np.testing.assert_array_equal(support_vectors._exp_in_single(values), expected)


def test_a_kernel_past_the_memory_limit_is_not_made(monkeypatch, unshared):
    monkeypatch.setattr(support_vectors, "MEMORY_LIMIT", 16 * 59**2)
    (X, y), members = table(), members_of(SVC)[:3]
    scores = Fitter().score(members, Data(X, y), folds(y)[:1], PREDICTIONS)  # 60 training rows
    assert len(unshared["whole"]) == 3
    assert not np.isnan(scores.test).any()
    assert scores.n_fallbacks == 3


@pytest.mark.parametrize("shape", ["ties", "missing", "many classes"])
@pytest.mark.parametrize(
    "kind", [ensemble.RandomForestClassifier, ensemble.ExtraTreesRegressor], ids=["RF", "ET"]
)
def test_forests_are_grown_without_the_librarys_loop(kind, shape):
    members = members_of(kind, bootstrap=True, max_samples=50)
    X, y = table(shape, 1, regression=not is_classifier(members[0]))
    path = assert_like_plain_fits(members, X[:70], y[:70], X[50:])
    assert len(path.forest.estimators_) == forest.PILOT_TREES < len(path.trees)


def test_the_library_grows_the_forest_if_our_first_trees_differ(monkeypatch):
    build = forest.build_trees
    monkeypatch.setattr(forest, "build_trees", lambda pilot, X, y: build(pilot, X, y[::-1]))
    (X, y), members = table(), members_of(ensemble.RandomForestClassifier)
    scores = Fitter().score(members, Data(X, y), folds(y), PREDICTIONS)
    np.testing.assert_array_equal(scores.test, plain_scores(members, X, y, folds(y), PREDICTIONS))
    assert scores.n_fallbacks == scores.test.size


def test_histogram_boosting_does_not_depend_on_spare_threads():
    X, y = table(regression=True, n_rows=3000, n_columns=8)
    members = variants(ensemble.HistGradientBoostingRegressor(random_state=0), max_iter=[1, 2])
    members = [member.set_params(max_leaf_nodes=3) for member in members]
    results = []
    for threads in (1, 2):
        with threadpool_limits(threads, "openmp"):
            results.append(Fitter().score(members, Data(X, y), folds(y)[:1], PREDICTIONS).test)
    np.testing.assert_array_equal(*results)


class Contrary(Ridge):
    def predict(self, X):
        return -super().predict(X)


@pytest.mark.parametrize(
    "estimator",
    [
        Contrary(),
        Ridge(solver="sag"),
        Ridge(positive=True),
        Ridge(alpha=-1),
        Ridge(alpha=np.array([1.0])),
        KNeighborsClassifier(weights=np.exp),
        KNeighborsClassifier(n_neighbors=0),
        SVC(kernel="sigmoid"),
        ensemble.RandomForestClassifier(),
        ensemble.RandomForestClassifier(random_state=np.random.RandomState(0)),
        ensemble.RandomForestClassifier(random_state=0, oob_score=True),
        ensemble.GradientBoostingRegressor(random_state=0, init=Ridge()),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_subclasses_and_settings_that_are_not_understood_have_no_path(estimator):
    assert find_path(estimator) is None


def test_a_parameter_from_a_later_release_closes_the_path(monkeypatch):
    path = find_path(Ridge())
    monkeypatch.setattr(path, "fixed", tuple(name for name in path.fixed if name != "tol"))
    assert find_path(Ridge()) is None
