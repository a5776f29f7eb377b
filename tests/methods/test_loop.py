"""Sharing transformers, resuming and workers change nothing in a bounding method's answer."""

import gc
import weakref

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.datasets import make_moons
from sklearn.ensemble import RandomForestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.tree import DecisionTreeClassifier

from riskbound import CertifiedSearch, Complexity, Compression, PACBayes, Stability
from riskbound.fitting.cache import FigureCache
from riskbound.methods import loop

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


@pytest.fixture
def attempts(monkeypatch):
    """The candidates that were fitted and bounded."""
    seen, attempt = [], loop._attempt
    monkeypatch.setattr(loop, "_attempt", lambda *a: seen.append(a[-1][0]) or attempt(*a))
    return seen


@pytest.mark.parametrize("family", FAMILIES)
def test_common_transformers_are_fitted_once(family, monkeypatch):
    fitted, fit = [], MinMaxScaler.fit
    monkeypatch.setattr(MinMaxScaler, "fit", lambda *a: fitted.append(a[0].clip) or fit(*a))
    search = search_of(family)
    search.param_grid["scale"] = [MinMaxScaler(), MinMaxScaler(clip=True)]  # these alternate
    shared = answer(search)
    assert sorted(fitted) == [False, True]
    monkeypatch.setattr(loop, "common_chains", lambda candidates: [""] * len(candidates))
    assert answer(search) == shared
    assert len(fitted) == 2 + 6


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


@pytest.mark.parametrize("family", FAMILIES)
def test_a_repeated_search_fits_only_its_winner(family, tmp_path, attempts):
    expected = answer(search_of(family))
    assert answer(search_of(family, cache=tmp_path)) == expected
    kept = {file: file.read_bytes() for file in tmp_path.iterdir()}
    attempts.clear()
    assert answer(search_of(family, cache=tmp_path)) == expected
    assert len(attempts) == 1
    assert kept == {file: file.read_bytes() for file in tmp_path.iterdir()}


def test_an_interrupted_search_resumes(tmp_path, monkeypatch, attempts):
    search, bound = search_of(cache=tmp_path), Complexity.fit_and_bound
    search.param_grid = {"model__max_leaf_nodes": [2, 60, 4]}

    def interrupt(method, estimator, *arguments):
        if len(attempts) == 3:
            raise KeyboardInterrupt
        return bound(method, estimator, *arguments)

    monkeypatch.setattr(Complexity, "fit_and_bound", interrupt)
    with pytest.raises(KeyboardInterrupt):
        search.fit(X, y)
    resumed = answer(search)
    assert [candidate[-1].max_leaf_nodes for candidate in attempts] == [2, 60, 4, 4]
    assert resumed == answer(search.set_params(cache=None))


@pytest.mark.parametrize(
    "change",
    [
        {"confidence_level": 0.9},
        {"two_sided": True},
        {"metrics": "accuracy"},
        {"random_state": 1},
        {"labels": [0, 1, 2]},
        {"method__prior": [3, 2, 1]},
        {"method__set_aside": 0.3},
        {"method__bound": "auto"},
        {"estimator__scale__with_std": False},
        {"param_grid": {"model__max_leaf_nodes": [8, 4, 2]}},  # the same ones, at other shares
    ],
    ids=lambda change: next(iter(change)),
)
def test_whatever_moves_a_bound_is_not_taken_from_the_cache(change, tmp_path):
    search = search_of(cache=tmp_path, method=Complexity("vc", prior=[1, 2, 3]))
    changed = clone(search.fit(X, y)).set_params(**change)
    assert answer(changed) == answer(clone(changed).set_params(cache=None))


def test_other_labels_are_not_taken_from_the_cache(tmp_path):
    search, other = search_of(cache=tmp_path).fit(X, y), np.roll(y, 1)
    assert answer(search, other) == answer(search_of(), other)


def test_a_forged_cache_cannot_flatter_the_claim(tmp_path, monkeypatch):
    expected = answer(search_of())
    perfect = dict.fromkeys(range(3), (0.0, 1.0, 0.0, 0.0, 1.0))
    monkeypatch.setattr(FigureCache, "load", lambda cache: perfect)
    assert answer(search_of(cache=tmp_path)) == expected


def test_a_candidate_with_a_figure_missing_is_fitted_again(tmp_path, attempts):
    expected = answer(search_of(cache=tmp_path))
    next(tmp_path.iterdir()).write_text("damaged")
    assert answer(search_of(cache=tmp_path)) == expected
    assert len(attempts) == 6
