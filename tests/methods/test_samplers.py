"""A pipeline's step is run or refused, and never dropped."""

import numpy as np
import pytest
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import Pipeline as SamplingPipeline
from imblearn.under_sampling import RandomUnderSampler
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import riskbound as rb
from riskbound._base.refusal import Refusal
from riskbound.models import PrivateStump

X, Y = make_classification(400, 5, weights=[0.8], random_state=0)
APART = [
    (rb.Stability(), KNeighborsClassifier(1)),
    (rb.Compression(), DecisionTreeClassifier()),
    (rb.PACBayes(), RandomForestClassifier(5)),
    (rb.Complexity(), DecisionTreeClassifier(max_depth=1)),
    (rb.Privacy(), PrivateStump()),
]


class Flipped(Pipeline):
    def predict(self, X):
        return 1 - super().predict(X)


class Renamed(Pipeline):
    """Adds nothing."""


def sampled(model, sampler=SMOTE):
    steps = [("scale", StandardScaler()), ("balance", sampler(random_state=0)), ("model", model)]
    return SamplingPipeline(steps)


@pytest.mark.parametrize(("method", "model"), APART)
def test_a_method_that_takes_pipelines_apart_refuses_what_it_would_lose(method, model):
    nested = Pipeline([("skip", "passthrough"), ("inner", sampled(model))])
    for pipeline in (sampled(model), nested):
        with pytest.raises(Refusal, match=r"'balance' \(SMOTE\).*HoldOut"):
            rb.CertifiedSearch(pipeline, method=method).fit(X, Y)
    with pytest.raises(Refusal, match=r"Flipped is a Pipeline with its own predict\..*HoldOut"):
        rb.CertifiedSearch(Flipped([("model", model)]), method=method).fit(X, Y)


@pytest.mark.parametrize("kind", [SamplingPipeline, Renamed])
def test_a_pipeline_that_loses_nothing_is_taken(kind):
    steps = [("scale", StandardScaler()), ("skip", None), ("model", KNeighborsClassifier(1))]
    own, plain = (
        rb.CertifiedSearch(each(steps), method=rb.Stability()).fit(X, Y).certificate_.claims
        for each in (kind, Pipeline)
    )
    assert own == plain


@pytest.mark.parametrize("sampler", [SMOTE, RandomUnderSampler])
@pytest.mark.parametrize(
    ("model", "grid"),
    [
        (RidgeClassifier(), {"model__alpha": [1, 100]}),
        (KNeighborsClassifier(), {"model__n_neighbors": [1, 9]}),
        (SVC(), {"model__C": [0.1, 1]}),
        (RandomForestClassifier(random_state=0), {"model__n_estimators": [2, 4]}),
    ],
)
def test_hold_out_scores_samplers_as_grid_search_does(model, grid, sampler):
    pipeline = sampled(model, sampler)
    search = rb.CertifiedSearch(pipeline, grid, cv=3, scoring="recall").fit(X, Y)
    rows = search.train_indices_
    plain = GridSearchCV(pipeline, grid, cv=3, scoring="recall").fit(X[rows], Y[rows])
    assert search.cv_results_["mean_test_score"] == pytest.approx(
        plain.cv_results_["mean_test_score"]
    )
    assert np.array_equal(search.predict(X), plain.predict(X))


@pytest.mark.parametrize("method", [rb.CrossValidation(3), rb.Bootstrap(2), rb.Privacy()])
def test_the_other_methods_run_samplers(method):
    pipeline = Pipeline([("inner", sampled(KNeighborsClassifier()))])
    grid = {"inner__model__n_neighbors": [1, 3]}
    model = rb.CertifiedSearch(pipeline, grid, cv=2, method=method).fit(X, Y).best_estimator_
    for member in getattr(model, "members", [model]):
        steps = member["inner"]
        added = sum(steps["balance"].sampling_strategy_.values())
        assert added > 0
        assert steps["model"].n_samples_fit_ == steps["scale"].n_samples_seen_ + added
