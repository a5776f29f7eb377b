"""No certifying row reaches a fit through an argument."""

from functools import partial
from types import SimpleNamespace

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.cluster import KMeans
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression, RidgeClassifierCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

import riskbound as rb
from riskbound._base.refusal import Refusal
from riskbound.fitting import Data
from riskbound.selection.side_rows import OTHER_ROWS, refuse_side_rows

RNG = np.random.default_rng(0)
N, NAMES = 200, ["a", "b", "c"]
X, OTHER = RNG.normal(size=(2, N, 3))
Y, Y_OTHER = RNG.integers(2, size=(2, N))
SOME = RNG.permutation(N)[:40]


class Stopper(ClassifierMixin, BaseEstimator):
    def __init__(self, watch=None):
        self.watch = watch

    def fit(self, X, y, **params):
        self.classes_, self.rows_, self.params_ = np.unique(y), X, params
        return self

    def predict(self, X):
        return np.full(len(X), self.classes_[0])


class Matrix:
    def __init__(self, labels):
        self.get_label = partial(np.frombuffer, np.asarray(labels, float).tobytes())


class Slotted:
    __slots__ = ("rows",)

    def __init__(self, rows):
        self.rows = rows


def check(model=None, *, X=X, y=Y, vouched=False, **params):
    candidates = [Stopper() if model is None else model]
    return refuse_side_rows(Data(X, y, params), candidates, is_vouched=vouched)


CONTAINERS = {
    "array": np.asarray,
    "float32": lambda rows: np.asfortranarray(rows, np.float32),
    "objects": lambda rows: rows.astype(object),
    "lists": lambda rows: rows.tolist(),
    "arrays": list,
    "sparse": sparse.csc_array,
    "pandas": lambda rows: pd.DataFrame(rows, columns=NAMES),
    "polars": lambda rows: pl.DataFrame(rows, schema=NAMES),
}
HOLDERS = {
    "pairs": lambda rows: [(rows, Y[: len(rows)][::-1])],
    "dict": lambda rows: {"first": {"data": rows}},
    "attribute": lambda rows: [SimpleNamespace(inner=SimpleNamespace(data=rows))],
    "slot": Slotted,
    "closure": lambda rows: [lambda model: model.predict(rows)],
    "partial": lambda rows: partial(print, rows),
}


@pytest.mark.parametrize("given", CONTAINERS)
@pytest.mark.parametrize("side", CONTAINERS)
def test_rows_are_found_in_any_container(given, side):
    table, hold = CONTAINERS[given](X), CONTAINERS[side]
    for rows in (X, X[SOME], np.vstack([OTHER[:50], X[7:8]])):
        with pytest.raises(Refusal, match=r"eval_set\[0\]\[0\] holds rows of X"):
            check(X=table, vouched=True, eval_set=[(hold(rows), Y_OTHER[: len(rows)])])
    for size in (60, N):
        assert check(X=table, eval_set=[(hold(OTHER[:size]), Y_OTHER[:size])]) == []


@pytest.mark.parametrize("holder", HOLDERS)
def test_rows_are_found_in_any_holder(holder):
    hold = HOLDERS[holder]
    with pytest.raises(Refusal, match=r"extra.* holds rows of X"):
        check(vouched=True, extra=hold(X[SOME]))
    with pytest.raises(Refusal, match=r"Stopper\.watch.* holds rows of X"):
        check(Stopper(hold(X[SOME])), vouched=True)
    assert check(Stopper(hold(OTHER[:40])), extra=hold(OTHER[:40])) == []


def test_frames_are_matched_by_name_and_texts_as_they_are():
    frame = pd.DataFrame(X, columns=NAMES).assign(kind=pd.Categorical(Y.astype(str)), note="x")
    part = frame.iloc[SOME]
    shapes = [part.iloc[:, ::-1], part[["a", "b"]], part.assign(y=1), part.to_numpy()]
    for side in [*shapes, part.to_dict("records"), part.to_dict("list")]:
        with pytest.raises(Refusal, match="holds rows of X"):
            check(X=frame, vouched=True, eval_set=[side])
    texts = [f"text number {i}" for i in range(N + 40)]
    with pytest.raises(Refusal, match="holds rows of X"):
        check(X=texts[:N], eval_set=[(texts[:40], list(Y[:40]))])
    assert check(X=texts[:N], eval_set=[(texts[N:], list(Y[:40]))]) == []


@pytest.mark.parametrize("n_columns", [2, 5, 8, 12, 20])
def test_chance_ties_of_discrete_rows_are_no_leak(n_columns):
    for seed in range(30):
        rows = np.random.default_rng(seed).integers(2, size=(N + 60, n_columns))
        check(X=rows[:N], eval_set=[(rows[N:], Y_OTHER[:60])])
    frame = pd.DataFrame(rows[:N])
    for table, side in ((rows[:N], rows[20:80].copy()), (frame, frame.iloc[SOME])):
        with pytest.raises(Refusal, match="holds rows of X"):
            check(X=table, eval_set=[(side, Y_OTHER[: len(side)])])


def test_a_subset_that_looks_like_chance_is_a_stated_assumption():
    rows = (X > 0).astype(int)
    (stated,) = check(X=rows, eval_set=[(rows[SOME], Y[SOME])])
    assert stated.code == OTHER_ROWS.code


def test_what_cannot_be_compared_needs_vouching():
    scaled = Pipeline([("scale", StandardScaler()), ("model", Stopper())])
    pair = (OTHER[:50], Y_OTHER[:50])
    for model, params, why in (
        (scaled, {"model__eval_set": [pair]}, "behind transformers"),
        (make_pipeline(StandardScaler(), Stopper(pair)), {}, "behind transformers"),
        (None, {"eval_set": [(OTHER[:50, :2], pair[1])]}, "other columns"),
        (None, {"evals": [(Matrix(pair[1]), "name")]}, "Matrix does not show"),
        (None, {"validation_data": iter([pair])}, "does not show"),
        (None, {"init_model": __file__}, "does not show"),
        (None, {"start": LogisticRegression().fit(*pair)}, "does not show"),
    ):
        with pytest.raises(Refusal, match=f"{why}.*independent=True"):
            check(model, **params)
        assert {each.code for each in check(model, vouched=True, **params)} == {OTHER_ROWS.code}


def test_targets_give_away_rows_that_cannot_be_compared():
    y = X.sum(axis=1)
    for side in ((2 * X[SOME], y[SOME]), (X.round(1), y), Matrix(y[SOME])):
        with pytest.raises(Refusal, match="targets from y"):
            check(y=y, vouched=True, eval_set=[side])
    with pytest.raises(Refusal, match="targets from y"):
        check(vouched=True, eval_set=[(2 * X, Y)])


def test_a_nested_array_with_an_entry_for_each_row_is_refused():
    weights = RNG.random(N)
    for model, params in (
        (None, {"options": {"weights": weights}}),
        (None, {"options": {"margins": OTHER}}),
        (None, {"margins": [weights.tolist()]}),
        (Stopper(weights), {}),
        (make_pipeline(FunctionTransformer(kw_args={"w": weights}), Stopper()), {}),
    ):
        with pytest.raises(Refusal, match="an entry for each of the 200 rows"):
            check(model, vouched=True, **params)


def test_settings_pass():
    assert check(sample_weight=RNG.random(N), margin=OTHER, eval_metric=["auc"], rounds=3) == []
    assert check(RidgeClassifierCV(np.logspace(-3, 3, N))) == []
    assert check(Stopper({"grid": np.linspace(0, 1, N), "costs": np.eye(3), "f": np.mean})) == []
    assert check(make_pipeline(StandardScaler(), KMeans(12, init=OTHER[:12]), Stopper())) == []


def test_per_row_parameters_are_sliced_with_their_rows():
    params = {"sample_weight": pd.Series(X[:, 0], index=np.arange(N)[::-1]), "X_val": X.tolist()}
    search = rb.CertifiedSearch(Stopper()).fit(X, Y, **params)
    model = search.best_estimator_
    assert np.array_equal(model.params_["sample_weight"], X[search.train_indices_, 0])
    assert np.array_equal(model.params_["X_val"], X[search.train_indices_])


def test_the_validation_rows_of_scikit_learn():
    model = HistGradientBoostingClassifier(early_stopping=True, max_iter=3)
    search = rb.CertifiedSearch(model)
    for rows in (SOME, np.arange(N)[::-1]):  # the second would be sliced, but out of step
        with pytest.raises(Refusal, match="X_val holds rows of X"):
            search.fit(X, Y, X_val=X[rows], y_val=Y[rows])
    fresh = {"X_val": OTHER[:50], "y_val": Y_OTHER[:50]}
    assert not search.fit(X, Y, **fresh).certificate_.assumes(OTHER_ROWS)
    with config_context(enable_metadata_routing=True):
        steps = StandardScaler(), model.set_fit_request(X_val=True, y_val=True)
        assert check(make_pipeline(*steps, transform_input=["X_val"]), **fresh) == []


FITTED = LogisticRegression().fit(X, Y)


@pytest.mark.parametrize(
    "function",
    [FITTED.predict_proba, lambda rows: FITTED.predict_proba(rows), partial(FITTED.predict_proba)],
)
def test_a_fitted_model_that_a_function_holds_needs_vouching(function):
    model = make_pipeline(FunctionTransformer(function), LogisticRegression())
    with pytest.raises(Refusal, match="this LogisticRegression does not show its rows"):
        check(model)
    assert [each.code for each in check(model, vouched=True)] == [OTHER_ROWS.code]
