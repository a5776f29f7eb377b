"""On the learning rows, the search finds what scikit-learn's own searches find."""

import warnings

import numpy as np
import pandas as pd
import pytest
import sklearn
from scipy import stats
from sklearn.base import clone, is_classifier
from sklearn.calibration import CalibratedClassifierCV
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.metrics import get_scorer, make_scorer, mean_absolute_error
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    GroupShuffleSplit,
    KFold,
    LeaveOneGroupOut,
    LeaveOneOut,
    RandomizedSearchCV,
    RepeatedKFold,
    ShuffleSplit,
    StratifiedKFold,
    cross_validate,
)
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler, TargetEncoder
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import riskbound as rb
from tests.versions import needs_scikit_learn, release

RNG = np.random.default_rng(0)
N = 120
X = pd.DataFrame(RNG.normal(size=(N, 3)), RNG.permutation(N) + 500, ["a", "b", "c"])
AMOUNT = X.a + X.b * X.c + RNG.normal(size=N)
CLASS = (AMOUNT > 0).astype(int)
WEIGHTS = RNG.uniform(0.1, 3, N)
GROUPS = RNG.choice([f"site {number}" for number in range(14)], N)
TREE, DEPTHS = DecisionTreeClassifier(random_state=0), {"max_depth": [1, 2, 4]}
PENALTIES = {"alpha": [0.1, 10, 100]}


def fit_both(estimator, grid, fit_params=None, *, rows=X, theirs=GridSearchCV, **options):
    y, fit_params = CLASS if is_classifier(estimator) else AMOUNT, fit_params or {}
    with warnings.catch_warnings(action="ignore"):
        ours = rb.CertifiedSearch(estimator, grid, independent=True, **options)
        learn = ours.fit(rows, y, **fit_params).train_indices_
        sliced = {name: value[learn] for name, value in fit_params.items()}
        return ours, theirs(estimator, grid, **options).fit(
            rows.iloc[learn], y.iloc[learn], **sliced
        )


def assert_same(ours, theirs, rows=X):
    assert set(ours.cv_results_) == {*theirs.cv_results_, "failure"}
    for key, expected in theirs.cv_results_.items():
        found = ours.cv_results_[key]
        if key == "params":
            assert found == expected
        elif key.startswith("param_"):
            assert (found.dtype, found.tolist()) == (expected.dtype, expected.tolist())
        elif not key.endswith("_time"):
            np.testing.assert_allclose(found, expected, atol=1e-9, err_msg=key)
    assert (ours.best_index_, ours.best_params_) == (theirs.best_index_, theirs.best_params_)
    assert ours.n_splits_ == theirs.n_splits_
    np.testing.assert_allclose(ours.predict(rows), theirs.predict(rows))
    if not callable(theirs.refit):
        y = CLASS if is_classifier(theirs) else AMOUNT
        assert ours.best_score_ == pytest.approx(theirs.best_score_, nan_ok=True)
        assert ours.score(rows, y) == pytest.approx(theirs.score(rows, y), nan_ok=True)


def two_scores(model, X, y):
    errors = np.abs(model.predict(X) - y)
    return {"mean": -errors.mean(), "squares": -(errors**2).mean()}


def by_index(y_true, y_pred):
    return -np.average(np.abs(y_true - y_pred), weights=y_true.index - 499)


def sometimes_undefined(model, X, y):
    is_undefined = y.index.min() % 2 and round(float(np.sum(model.predict(X)))) % 2
    return np.nan if is_undefined else model.score(X, y)


def worst(results):
    means = next(results[key] for key in results if key.startswith("mean_test"))
    assert len(results["params"]) == len(means)
    return int(np.argmin(np.nan_to_num(means, nan=np.inf)))


MODELS = [
    (TREE, DEPTHS),
    (RidgeClassifier(), PENALTIES),
    (KNeighborsClassifier(), {"n_neighbors": [1, 5, 0], "weights": ["uniform"]}),  # 0 fails
    (SVC(), [{"C": [0.5, 5]}, {"kernel": ["linear"], "class_weight": [None, {0: 1, 1: 3}]}]),
    (Ridge(), PENALTIES | {"fit_intercept": [True, False]}),
    (Ridge(), {}),
    (DecisionTreeRegressor(random_state=0), {"max_depth": [2, None], "ccp_alpha": [0, 0.05]}),
    (
        Pipeline([("scale", StandardScaler()), ("model", Ridge())]),
        {"scale": [StandardScaler(), "passthrough"], "model": [Ridge(5), KNeighborsRegressor()]},
    ),
]
SCORINGS = [
    {},
    {"scoring": "neg_mean_absolute_error"},
    {"scoring": ["r2", "neg_max_error"], "refit": "r2"},
    {"scoring": {"own": make_scorer(by_index), "r2": "r2"}, "refit": worst},
    {"scoring": two_scores, "refit": "squares"},
    {"scoring": make_scorer(by_index)},
    {"scoring": sometimes_undefined},
    {"refit": worst},
]
FOLDS = [
    (3, None),
    (KFold(3, shuffle=True, random_state=1), None),
    (ShuffleSplit(2, train_size=0.5, random_state=2), None),
    (RepeatedKFold(n_splits=2, n_repeats=2, random_state=3), None),
    (GroupKFold(3), GROUPS),
    (GroupKFold(2, shuffle=True, random_state=4), np.unique(GROUPS, return_inverse=True)[1]),
    (GroupShuffleSplit(2, random_state=5), GROUPS),
]


def draw_case(seed):
    """Every model meets every scoring once in 64 seeds; the other options are random."""
    rng = np.random.default_rng(seed)
    (estimator, grid), scoring = MODELS[seed % 8], SCORINGS[seed // 8 % 8]
    cv, groups = FOLDS[rng.integers(len(FOLDS))]
    fit_params = {} if groups is None else {"groups": groups}
    if rng.random() < 0.5 and not isinstance(estimator, Pipeline | KNeighborsClassifier):
        fit_params["sample_weight"] = WEIGHTS
    options = {"cv": cv, "return_train_score": bool(rng.integers(2)), **scoring}
    if rng.random() < 0.3 and "refit" not in scoring:
        options["error_score"] = -100
    return estimator, grid, fit_params, options


@pytest.mark.parametrize("seed", [seed for seed in range(64) if (seed + seed // 8) % 2 == 0])
def test_unusual_options_give_the_results_of_grid_search(seed):
    estimator, grid, fit_params, options = draw_case(seed)
    assert_same(*fit_both(estimator, grid, fit_params, **options))


@pytest.mark.parametrize("seed", [0, 7])
@pytest.mark.parametrize(
    ("estimator", "grid"),
    [
        (Ridge(), {"alpha": stats.loguniform(0.01, 100), "fit_intercept": [True, False]}),
        (TREE, {"max_depth": range(1, 6), "min_samples_leaf": [1, 4, 9]}),
        (SVC(), [{"C": stats.expon()}, {"kernel": ["poly"], "degree": stats.randint(1, 4)}]),
    ],
    ids=["mixed", "lists", "several"],
)
def test_n_iter_gives_the_results_of_randomized_search(estimator, grid, seed):
    options = {"n_iter": 4, "random_state": seed, "cv": 2}
    assert_same(*fit_both(estimator, grid, theirs=RandomizedSearchCV, **options))


def test_distributions_are_drawn_ten_times_by_default_under_either_name():
    grid = {"alpha": stats.uniform()}
    ours, theirs = fit_both(Ridge(), grid, theirs=RandomizedSearchCV, random_state=3, cv=2)
    assert_same(ours, theirs)
    renamed = rb.CertifiedSearch(Ridge(), param_distributions=grid, random_state=3, cv=2)
    assert_same(renamed.fit(X, AMOUNT), theirs)


@pytest.mark.parametrize("error_score", [np.nan, 0])
def test_a_candidate_that_fails_on_one_split_gets_the_error_score_there(error_score):
    grid = {"n_neighbors": [1, 68, 5]}  # only one of five training sets has 68 rows
    ours, theirs = fit_both(KNeighborsClassifier(), grid, error_score=error_score)
    assert_same(ours, theirs)
    assert ours.cv_results_["split4_test_score"][1] > 0
    assert "n_neighbors" in ours.cv_results_["failure"][1]


def test_a_race_takes_a_scorer_that_returns_a_dict():
    search = rb.CertifiedSearch(
        Ridge(), PENALTIES, cv=rb.Race(), scoring=two_scores, refit="squares"
    )
    assert search.fit(X, AMOUNT).best_score_ == search.cv_results_["mean_test_squares"].max()
    assert search.score(X, AMOUNT) == two_scores(search, X, AMOUNT)["squares"]


def test_leaving_each_group_out_follows_the_order_of_their_names():
    assert_same(*fit_both(Ridge(), PENALTIES, {"groups": GROUPS}, cv=LeaveOneGroupOut()))


def test_groups_whose_names_do_not_sort_still_work():
    groups = [f"g{row // 3}" if row % 6 < 3 else row // 3 for row in range(N)]
    search = rb.CertifiedSearch(TREE, DEPTHS).fit(X, CLASS, groups=groups)
    assert search.certificate_["error"].n == 12


def test_one_weight_for_all_rows_weights_the_fits_and_leaves_the_scores():
    scalar = rb.CertifiedSearch(Ridge(), PENALTIES).fit(X, AMOUNT, sample_weight=2.0)
    assert_same(scalar, fit_both(Ridge(), PENALTIES, {"sample_weight": np.full(N, 2.0)})[1])


def test_a_step_may_read_the_targets_index():
    class ByIndex(Ridge):
        def fit(self, X, y):
            return super().fit(X, y.loc[X.index])

    assert_same(
        *fit_both(
            make_pipeline(StandardScaler().set_output(transform="pandas"), ByIndex()),
            {"byindex__alpha": [1, 9]},
        )
    )


@pytest.mark.parametrize("shuffle", [True, False])
def test_a_target_encoder_keeps_its_own_kind_of_folds(shuffle):
    rows = (X * 2).round()
    encoder = TargetEncoder() if shuffle else TargetEncoder(shuffle=False)
    model, grid = make_pipeline(encoder, RidgeClassifier()), {"ridgeclassifier__alpha": [0.1, 9]}
    seeded = clone(model)
    if shuffle and release("scikit-learn") < (1, 9):
        seeded.set_params(targetencoder__random_state=0)
    elif shuffle:
        seeded.set_params(targetencoder__cv=StratifiedKFold(shuffle=True, random_state=0))
    options = {"rows": rows, "cv": 2, "scoring": "roc_auc"}
    assert_same(fit_both(model, grid, **options)[0], fit_both(seeded, grid, **options)[1], rows)


def test_a_winner_without_a_score_is_warned_of():
    with pytest.warns(UserWarning, match="the choice was arbitrary"):
        search = rb.CertifiedSearch(TREE, DEPTHS, scoring=lambda *_: np.nan).fit(X, CLASS)
    assert search.summary_["leaderboard"][0]["remark"] == "its score is undefined on some fold"


def test_the_certified_metric_selects_where_r2_is_undefined():
    search = rb.CertifiedSearch(Ridge(), {"alpha": [1e5, 1]}, cv=LeaveOneOut()).fit(X, AMOUNT)
    assert search.best_params_ == {"alpha": 1}
    assert search.summary_["metric"] == "capped_mae"


@pytest.mark.parametrize("metric", ["error", "roc_auc"])
def test_score_and_best_score_are_both_the_first_of_metrics(metric):
    search = rb.CertifiedSearch(TREE, DEPTHS, metrics=metric).fit(X, CLASS)
    scoring, offset = ("accuracy", -1) if metric == "error" else (metric, 0)
    theirs = fit_both(TREE, DEPTHS, scoring=scoring)[1]
    assert search.best_score_ == pytest.approx(theirs.best_score_ + offset)
    assert search.score(X, CLASS) == pytest.approx(theirs.score(X, CLASS) + offset)


def test_the_default_score_keeps_the_shared_paths(monkeypatch):
    fits, fit = [], KNeighborsRegressor.fit
    monkeypatch.setattr(KNeighborsRegressor, "fit", lambda *a: fits.append(1) or fit(*a))
    search = rb.CertifiedSearch(KNeighborsRegressor(), {"n_neighbors": range(1, 21)}, cap=5)
    assert search.fit(X, AMOUNT).certificate_["capped_mae"].upper < 2
    assert len(fits) <= 6


def test_select_goes_by_the_certified_metric():
    run = rb.select(X.assign(y=AMOUNT), target="y", models="linear")
    assert run.summary["metric"] == "capped_mae"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"scoring": two_scores}, "refit must name the one that selects"),
        ({"refit": lambda results: 3}, "the position of a candidate, not 3"),
        ({"n_iter": 0}, "n_iter"),
        ({"n_iter": 3, "param_grid": None}, "n_iter counts draws"),
        ({"param_distributions": DEPTHS}, "Give only one"),
        ({"error_score": "skip"}, "a number or 'raise'"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(rb.Refusal, match=message):
        rb.CertifiedSearch(TREE, **{"param_grid": DEPTHS} | options).fit(X, CLASS)


class TestRouting:
    @pytest.fixture(autouse=True)
    def routing(self):
        with sklearn.config_context(enable_metadata_routing=True):
            yield

    @pytest.mark.parametrize(
        ("to_fit", "to_score"),
        [
            pytest.param(
                True, True, marks=needs_scikit_learn(1, 8, reason="no routing to Pipeline.score")
            ),
            ("w", False),
            (False, "w"),
        ],
    )
    def test_weights_go_where_they_are_requested(self, to_fit, to_score):
        model = Ridge().set_fit_request(sample_weight=to_fit)
        model.set_score_request(sample_weight=to_score)
        params = {"sample_weight" if to_fit is True else "w": WEIGHTS}
        if to_fit is True:  # Pipeline.score cannot do without a request of this name
            model = make_pipeline(StandardScaler().set_fit_request(sample_weight=False), model)
        grid = {"ridge__alpha" if to_fit is True else "alpha": [1, 50]}
        ours, theirs = fit_both(model, grid, params)
        assert_same(ours, theirs)
        if to_score:
            assert ours.score(X, AMOUNT, **params) == theirs.score(X, AMOUNT, **params)

    def test_each_scorer_gets_its_own_metadata(self):
        def costed(y_true, y_pred, cost):
            return -mean_absolute_error(y_true, y_pred, sample_weight=cost)

        scoring = {
            "cost": make_scorer(costed).set_score_request(cost=True),
            "r2": get_scorer("r2").set_score_request(sample_weight="w"),
        }
        params = {"cost": WEIGHTS, "w": WEIGHTS[::-1]}
        ours, theirs = fit_both(Ridge(), PENALTIES, params, scoring=scoring, refit="r2")
        assert_same(ours, theirs)

    def test_groups_reach_a_splitter_inside_the_estimator(self):
        model = CalibratedClassifierCV(RidgeClassifier(), cv=GroupKFold(2))
        options = {"cv": GroupKFold(2), "scoring": "neg_log_loss"}
        assert_same(*fit_both(model, {"estimator__alpha": [1, 50]}, {"groups": GROUPS}, **options))

    def test_groups_under_another_name_are_the_certificates_groups(self):
        cv = GroupKFold(3).set_split_request(groups="site")
        ours, theirs = fit_both(TREE, DEPTHS, {"site": GROUPS}, cv=cv)
        assert_same(ours, theirs)
        assert ours.certificate_["error"].n == 5

    def test_a_splitter_gets_other_metadata(self):
        class ByKey(KFold):
            __metadata_request__split = {"key": True}  # noqa: RUF012

            def split(self, X, y=None, groups=None, key=None):
                return ((np.argsort(key)[a], np.argsort(key)[b]) for a, b in super().split(X))

            def get_n_splits(self, X=None, y=None, groups=None, key=None):
                return self.n_splits

        assert_same(*fit_both(TREE, DEPTHS, {"key": WEIGHTS}, cv=ByKey(3)))

    def test_weights_come_through_an_outer_cross_validation(self):
        model = Ridge().set_fit_request(sample_weight=True).set_score_request(sample_weight=False)
        search, weights = rb.CertifiedSearch(model, PENALTIES), {"sample_weight": WEIGHTS}
        half = np.arange(N // 2)
        found = cross_validate(
            search, X, AMOUNT, cv=[(half, half + N // 2)], params=weights, return_estimator=True
        )
        search.fit(X.iloc[half], AMOUNT.iloc[half], sample_weight=WEIGHTS[half])
        np.testing.assert_array_equal(found["estimator"][0].predict(X), search.predict(X))

    def test_metadata_that_nothing_requests_is_an_error(self):
        with pytest.raises(TypeError, match="not routed to any object"):
            rb.CertifiedSearch(Ridge(), PENALTIES).fit(X, AMOUNT, cost=WEIGHTS)

    def test_a_scorer_is_not_sent_certifying_rows(self):
        def on_other_rows(y_true, y_pred, X_val):
            return 0.0

        scoring = make_scorer(on_other_rows).set_score_request(X_val=True)
        with pytest.raises(rb.Refusal, match="X_val holds rows of X"):
            rb.CertifiedSearch(Ridge(), PENALTIES, scoring=scoring).fit(X, AMOUNT, X_val=X[:50])
