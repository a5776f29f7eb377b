"""The loop of the bounding methods: candidates and workers do not affect each other."""

import gc
import weakref

from sklearn.datasets import make_moons
from sklearn.ensemble import RandomForestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from riskbound import CertifiedSearch, Complexity, Compression, PACBayes, Stability

X, y = make_moons(400, noise=0.15, random_state=0)
FAMILIES = {
    Complexity: (DecisionTreeClassifier(), "max_leaf_nodes", [2, 4, 8]),
    Compression: (KNeighborsClassifier(1), "p", [1, 2, 3]),
    Stability: (KNeighborsClassifier(), "n_neighbors", [3, 1, 5]),
    PACBayes: (RandomForestClassifier(10), "max_depth", [1, 3, 5]),
}


def search_of(family=Complexity, **options):
    final, name, values = FAMILIES[family]
    model = Pipeline([("scale", StandardScaler()), ("model", final)])
    return CertifiedSearch(model, {f"model__{name}": values}, method=family()).set_params(**options)


def answer(search, y=y):
    results = search.fit(X, y).cv_results_
    columns = ("train_error", "complexity", "bound", "rank_test_score", "failure")
    figures = [list(results[column]) for column in columns]
    return figures, search.best_index_, search.certificate_, search.predict(X).tolist()


def test_a_candidate_that_overwrites_its_rows_does_not_spoil_the_next(monkeypatch):
    expected, bound = answer(search_of()), Complexity.fit_and_bound

    def overwrite(method, estimator, sample, budget):
        bounded = bound(method, estimator, sample, budget)
        sample.X[:] = sample.X_aside[:] = 0
        return bounded

    monkeypatch.setattr(Complexity, "fit_and_bound", overwrite)
    assert answer(search_of()) == expected


def test_only_the_best_model_so_far_is_held(monkeypatch):
    models, held, bound = [], [], Complexity.fit_and_bound

    def watch(*arguments):
        gc.collect(1)
        held.append(sum(model() is not None for model in models))
        bounded = bound(*arguments)
        models.append(weakref.ref(bounded.model))
        return bounded

    monkeypatch.setattr(Complexity, "fit_and_bound", watch)
    search_of(param_grid={"model__max_leaf_nodes": [2, 3, 4, 30, 40]}).fit(X, y)
    assert held == [0, 1, 1, 1, 1]


def test_two_workers_give_the_same_answer():
    assert answer(search_of(n_jobs=2)) == answer(search_of())
