"""Another library's searcher serves as the estimator."""

import numpy as np
import optuna
import pandas as pd
import pytest
from flaml import AutoML
from optuna.distributions import FloatDistribution, IntDistribution
from optuna.storages.journal import JournalFileBackend, JournalStorage
from optuna_integration import OptunaSearchCV
from scipy import stats
from sklearn.base import clone, is_classifier
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.linear_model import Ridge
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    HalvingRandomSearchCV,
    PredefinedSplit,
    RandomizedSearchCV,
    TimeSeriesSplit,
)
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import riskbound as rb
from riskbound.models import Stump

pytestmark = pytest.mark.filterwarnings(
    "ignore::optuna.exceptions.ExperimentalWarning", "ignore:`optuna.terminator`:FutureWarning"
)

RNG = np.random.default_rng(0)
N = 200
X = pd.DataFrame(RNG.normal(size=(N, 3)), columns=["a", "b", "c"])
AMOUNT = (X.a + X.b + RNG.normal(size=N) / 2).to_numpy()
y = np.where(AMOUNT > 0, "up", "down")
GROUPS = RNG.permutation(N) // 4
TREE, DEPTHS = DecisionTreeClassifier(), {"max_depth": [1, 2, 3]}
LEAVES = {"min_samples_leaf": stats.randint(1, 30)}


def optuna_search(model=TREE, **options):
    space = {"min_samples_leaf": IntDistribution(1, 30)}
    return OptunaSearchCV(model, space, **{"n_trials": 3, "cv": 2} | options)


def automl(**options):
    quiet = {"n_jobs": 1, "verbose": 0, "n_splits": 2, "mlflow_logging": False}
    return AutoML(**{"max_iter": 3, "estimator_list": ["lgbm"], **quiet} | options)


SEARCHERS = {
    "random": lambda **options: RandomizedSearchCV(TREE, LEAVES, n_iter=3, **{"cv": 2} | options),
    "halving": lambda **options: HalvingRandomSearchCV(
        TREE, LEAVES, n_candidates=4, min_resources=40, **{"cv": 2} | options
    ),
    "optuna": optuna_search,
}


@pytest.mark.parametrize("make", SEARCHERS.values(), ids=SEARCHERS)
def test_it_shows_the_results_of_the_seeded_searcher_on_the_learning_rows(make, cli, tmp_path):
    search = rb.CertifiedSearch(make(scoring="roc_auc"), random_state=4).fit(X, y)
    learn = search.train_indices_
    alone = clone(make(scoring="roc_auc", random_state=4)).set_params(estimator__random_state=4)
    alone.fit(X.iloc[learn], y[learn])
    assert (search.best_params_, search.best_index_) == (alone.best_params_, alone.best_index_)
    assert (search.best_score_, search.n_splits_) == (alone.best_score_, 2)
    assert search.score(X, y) == alone.score(X, y)
    table = pd.DataFrame(search.cv_results_)
    assert table.mean_test_score.tolist() == list(alone.cv_results_["mean_test_score"])
    assert (
        table.param_min_samples_leaf[search.best_index_] == search.best_estimator_.min_samples_leaf
    )
    assert search.searcher_.best_estimator_ is search.best_estimator_

    board = search.save(tmp_path / "run").leaderboard
    assert (len(board), board.score[board.chosen].item()) == (len(table), alone.best_score_)
    assert cli("verify", tmp_path / "run").status == 0
    np.testing.assert_array_equal(rb.load(tmp_path / "run").predict(X), alone.predict(X))


@pytest.mark.parametrize("in_pipeline", [False, True])
@pytest.mark.parametrize("make", SEARCHERS.values(), ids=SEARCHERS)
def test_it_gets_the_groups_of_the_learning_rows_and_no_other_row(make, in_pipeline, monkeypatch):
    seen, split = [], GroupKFold.split

    def spy(self, X, y=None, groups=None):
        seen.append((X.index.to_numpy(), groups))
        return split(self, X, y, groups)

    monkeypatch.setattr(GroupKFold, "split", spy)
    scale = StandardScaler().set_output(transform="pandas")
    model = Pipeline([("scale", scale), ("search", make())]) if in_pipeline else make()
    search = rb.CertifiedSearch(model).fit(X, y, groups=GROUPS)
    assert seen
    for rows, groups in seen:
        np.testing.assert_array_equal(rows, search.train_indices_)
        np.testing.assert_array_equal(groups, GROUPS[rows])
    final = search.best_estimator_[-1] if in_pipeline else search.best_estimator_
    assert final.min_samples_leaf == search.best_params_["min_samples_leaf"]


def test_groups_that_are_addressed_to_a_step_are_the_certificates_groups():
    model = Pipeline([("search", GridSearchCV(TREE, DEPTHS, cv=GroupKFold(2)))])
    assert rb.CertifiedSearch(model).fit(X, y, search__groups=GROUPS).certificate_["error"].n == 15


def test_a_grid_may_compare_searchers():
    model = Pipeline([("scale", StandardScaler()), ("search", GridSearchCV(TREE, DEPTHS))])
    grid = {"search__cv": [GroupKFold(2), GroupKFold(3)]}
    search = rb.CertifiedSearch(model, grid, cv=2).fit(X, y, groups=GROUPS)
    assert list(search.best_params_) == ["search__cv"]
    assert search.best_estimator_[-1].max_depth == search.searcher_.best_params_["max_depth"]


def test_the_score_that_a_searcher_refits_by_is_the_best_score():
    searcher = GridSearchCV(TREE, DEPTHS, scoring=["accuracy", "roc_auc"], refit="roc_auc", cv=2)
    search = rb.CertifiedSearch(searcher).fit(X, y)
    assert search.best_score_ == search.searcher_.best_score_
    assert search.score(X, y) == search.searcher_.score(X, y)


def test_forward_folds_in_a_searcher_certify_the_latest_rows():
    search = rb.CertifiedSearch(GridSearchCV(TREE, DEPTHS, cv=TimeSeriesSplit(2))).fit(X, y)
    assert search.test_indices_.tolist() == list(range(140, 200))


def test_a_regression_is_searched_once_and_refitted_with_its_winners_settings(monkeypatch):
    searches, fit = [], OptunaSearchCV.fit
    monkeypatch.setattr(OptunaSearchCV, "fit", lambda *a: searches.append(1) or fit(*a))
    searcher = OptunaSearchCV(Ridge(), {"alpha": FloatDistribution(0.1, 9)}, n_trials=2, cv=2)
    search = rb.CertifiedSearch(searcher).fit(X, AMOUNT)
    refit = search.certify_refit(X, AMOUNT, X + RNG.normal(size=X.shape) / 9)
    assert (len(searches), refit.model.alpha) == (1, search.best_params_["alpha"])
    assert search.certificate_["capped_mae"].upper < 0.7


@pytest.mark.parametrize("method", [rb.CrossValidation(2), rb.Bootstrap(2), rb.Privacy()], ids=str)
def test_methods_that_keep_rows_from_the_fit_take_a_searcher(method, tmp_path):
    search = rb.CertifiedSearch(optuna_search(), method=method).fit(X, y)
    assert search.save(tmp_path / "run").certificate.verify()
    for params, member in zip(
        getattr(search, "split_params_", ()),
        getattr(search.best_estimator_, "members", ()),
        strict=True,
    ):
        assert params == {"min_samples_leaf": member.min_samples_leaf}


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_flaml_is_certified_with_its_own_results_and_the_same_twice(task):
    target = y if task == "classification" else AMOUNT
    rows = X.assign(kind=np.where(X.a > 0.5, "high", np.where(X.a > 0, "mid", "low")))
    search = rb.CertifiedSearch(automl(task=task, keep_search_state=True))
    assert is_classifier(search) == (task == "classification")
    first, again = (clone(search).fit(rows, target, groups=GROUPS) for _ in range(2))
    assert first.certificate_.claims == again.certificate_.claims
    assert first.certificate_.claims[0].estimate < (0.4 if task == "classification" else 1.1)
    fitted = first.searcher_
    assert first.best_params_ == {"learner": "lgbm", **fitted.best_config}
    assert first.best_score_ == -fitted.best_loss
    assert fitted._split_type == "group"
    assert sorted(fitted._state.groups) == sorted(GROUPS[first.train_indices_])


def test_a_stored_study_serves_one_fit_since_the_next_may_certify_on_its_rows(tmp_path):
    storage = JournalStorage(JournalFileBackend(str(tmp_path / "trials")))
    study = optuna.create_study(direction="maximize", storage=storage)
    search = rb.CertifiedSearch(optuna_search(study=study)).fit(X, y)
    assert search.best_params_ == study.best_params
    with pytest.raises(rb.Refusal, match="already has finished trials"):
        search.set_params(random_state=1).fit(X, y)


def test_a_setting_with_lazy_slots_is_left_alone():
    class Lazy:
        __slots__ = ("connection",)

        def __getattr__(self, name):
            raise (TypeError if name == "connection" else AttributeError)(name)

        def __deepcopy__(self, memo):
            return self

        def __call__(self, study, trial):
            pass

    assert rb.CertifiedSearch(optuna_search(callbacks=[Lazy()])).fit(X, y).best_params_


def used_study():
    study = optuna.create_study(direction="maximize")
    study.add_trial(optuna.trial.create_trial(value=1.0))
    return study


@pytest.mark.parametrize(
    ("make", "options", "message"),
    [
        (lambda: optuna_search(study=used_study()), {}, "already has finished trials"),
        (lambda: GridSearchCV(TREE, DEPTHS, refit=False), {}, "leaves no model"),
        (lambda: optuna_search(cv=PredefinedSplit(GROUPS % 2)), {}, "lists rows by position"),
        (lambda: GridSearchCV(TREE, DEPTHS, cv=[([0, 1], [2])]), {}, "lists rows by position"),
        (lambda: optuna_search(SVC()), {"metrics": "brier"}, "needs predict_proba"),
    ],
)
def test_refusals(make, options, message):
    with pytest.raises(rb.Refusal, match=message):
        rb.CertifiedSearch(make(), **options).fit(X, y)


@pytest.mark.parametrize(
    ("params", "message"),
    [({"X_val": X[:50], "y_val": y[:50]}, "holds rows of X"), ({"task": "regression"}, "task=")],
)
def test_flaml_refusals(params, message):
    with pytest.raises(rb.Refusal, match=message):
        rb.CertifiedSearch(automl()).fit(X, y, **params)


FAMILIES = [
    (rb.Stability(), KNeighborsClassifier(), {"n_neighbors": stats.randint(1, 9)}),
    (rb.Compression(), SVC(gamma=0.5), {"C": stats.uniform(1, 9)}),
    (rb.Complexity(), Stump(), {}),
    (rb.PACBayes(), SVC(kernel="linear"), {"C": stats.uniform(1, 9)}),
]


@pytest.mark.parametrize(("method", "model", "grid"), [*FAMILIES, (rb.Privacy(), TREE, LEAVES)])
@pytest.mark.parametrize("options", [{"cv": rb.Race()}, {"refit": lambda results: 0}])
def test_the_bounding_families_refuse_a_strategy(method, model, grid, options):
    with pytest.raises(rb.Refusal, match="fixed beforehand"):
        rb.CertifiedSearch(model, grid, method=method, **options).fit(X, y)


@pytest.mark.parametrize(("method", "model", "grid"), FAMILIES)
def test_the_bounding_families_refuse_a_searcher(method, model, grid):
    with pytest.raises(rb.Refusal, match="fixed beforehand"):
        rb.CertifiedSearch(RandomizedSearchCV(model, grid), method=method).fit(X, y)


def test_a_random_list_shares_the_budget_as_the_same_list_written_out():
    method, model, grid = FAMILIES[0]
    drawn = rb.CertifiedSearch(model, grid, n_iter=3, method=method).fit(X, y)
    listed = [{name: [value] for name, value in p.items()} for p in drawn.cv_results_["params"]]
    written = rb.CertifiedSearch(model, listed, method=method).fit(X, y)
    assert (len(listed), drawn.certificate_.claims) == (3, written.certificate_.claims)
