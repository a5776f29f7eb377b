"""A network under PACBayes: what its prior may see, what is certified, and what is saved."""

import json
import math
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.datasets import make_blobs
from sklearn.frozen import FrozenEstimator
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import riskbound as rb
from riskbound.models import GibbsNetworkClassifier
from riskbound.storage.model_file import load_model
from tests.saved_with import saved_with
from tests.versions import needs_scikit_learn

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

X, NUMBERS = make_blobs(300, 3, centers=2 * np.eye(3), random_state=0)
THREE, TWO = np.array(["ant", "bee", "cat"])[NUMBERS], NUMBERS == 0
NETWORK = MLPClassifier(6, learning_rate_init=0.1, max_iter=15, random_state=0)


def search(estimator=NETWORK, y=THREE, X=X, grid=None, **settings):
    method = rb.PACBayes(**settings)
    return rb.CertifiedSearch(estimator, grid, method=method, independent=True).fit(X, y)


def network(**settings):
    return clone(NETWORK).set_params(**settings)


@pytest.mark.parametrize("y", [TWO, THREE], ids=["two", "three"])
def test_the_claim_is_about_the_returned_predictor_and_pays_for_the_priors_scale(y):
    found = search(y=y)
    model, claim = found.best_estimator_, found.certificate_["error"]
    rows = np.setdiff1d(np.arange(300), found.set_aside_indices_)
    answers, chances = model.predict_distribution(X[rows])
    mean = (chances * (answers != y[rows])).sum(axis=0).mean()
    price = claim.inputs["divergence"] - np.sum((model.coef_ - model.prior_coef_) ** 2) / 2
    assert round(math.exp(-price), 9) in (0.8, 0.1)
    assert claim.upper == pytest.approx(
        rb.bounds.pac_bayes_catoni_upper(mean, model.divergence_, 150, delta=0.05)
    )
    assert claim.upper < 0.3
    assert "Gibbs predictor" in found.certificate_.subject
    assert "on its own training rows" in str(found.certificate_)


@pytest.mark.parametrize(
    "estimator",
    [
        pytest.param(
            network(early_stopping=True),
            marks=needs_scikit_learn(1, 9, reason="it cannot stop early on text labels"),
        ),
        network(warm_start=True),
        network(solver="lbfgs"),
    ],
    ids=["early stopping", "warm start", "lbfgs"],
)
def test_the_prior_is_the_same_whatever_the_certifying_rows_hold(estimator):
    first = search(make_pipeline(StandardScaler(), estimator))
    is_aside = np.isin(np.arange(300), first.set_aside_indices_)
    other_X, other_y = np.where(is_aside[:, None], X, 5 - X), np.where(is_aside, THREE, "ape")
    other_y[np.flatnonzero(~is_aside)[::2]] = "cat"
    trained = make_pipeline(StandardScaler(), clone(estimator)).fit(other_X, other_y)
    second = search(trained, other_y, other_X)
    ours, theirs = first.best_estimator_[-1], second.best_estimator_[-1]
    np.testing.assert_equal(ours.network_.coefs_, theirs.network_.coefs_)
    assert ours.classes_.tolist() == theirs.classes_.tolist()
    factor = theirs.prior_coef_ / ours.prior_coef_
    assert any(np.allclose(factor, a / b) for a in (3, 10, 30) for b in (3, 10, 30))
    assert second.certificate_["error"].estimate >= 0.5  # every ape is an error
    assert any("never predicted" in note for note in second.certificate_.notes)


def test_set_aside_rows_of_one_class_give_a_constant():
    is_aside = np.isin(np.arange(300), search().set_aside_indices_)
    y = np.where(is_aside, "ant", THREE)
    found = search(y=y)
    assert set(found.predict(X)) == {"ant"}
    assert found.certificate_["error"].estimate == pytest.approx(np.mean(y[~is_aside] != "ant"))


def test_the_posterior_improves_on_a_poor_prior():
    many, labels = make_blobs(3000, 3, centers=3 * np.eye(3), random_state=0)
    found = search(MLPClassifier(20, max_iter=1, random_state=0), labels, many)
    prior_error = 1 - found.best_estimator_.network_.score(many, labels)
    assert found.certificate_["error"].upper < 0.6 * prior_error
    assert found.best_estimator_.divergence_ > 10


def test_the_vote_is_deterministic_and_pays_double():
    gibbs, vote = search(bound="kl"), search(predictor="vote")
    assert vote.certificate_["error"].upper == pytest.approx(2 * gibbs.certificate_["error"].upper)
    assert (vote.predict(X) == gibbs.classes_[gibbs.predict_proba(X).argmax(axis=1)]).all()


def test_sparse_rows_give_the_same_claim():
    dense, found = search().certificate_["error"], search(X=sparse.csr_matrix(X))
    assert found.certificate_["error"].upper == pytest.approx(dense.upper, rel=1e-4)


def test_a_grid_shares_the_budget_and_a_saved_search_is_recounted(tmp_path):
    model, grid = make_pipeline(StandardScaler(), NETWORK), {"mlpclassifier__alpha": [0.01, 1]}
    found = search(model, grid=grid)
    assert found.certificate_["error"].delta == 0.025
    found.save(tmp_path / "run")
    np.testing.assert_equal(
        rb.load(tmp_path / "run").model.predict_proba(X), found.predict_proba(X)
    )
    data = {"X": X, "y": THREE, "estimator": model, "param_grid": grid}
    assert rb.verify(tmp_path / "run", data=data).verified
    assert not rb.verify(tmp_path / "run", data=data | {"estimator": model[-1:]}).verified


def test_stored_networks_predict_as_they_did():
    folder = Path(__file__).parents[2] / f"samples/networks-1/{saved_with()}"
    stored = json.loads((folder / "predicted.json").read_bytes())
    for name in ("two-classes", "three-classes"):
        model = load_model((folder / f"{name}.skops").read_bytes())
        np.testing.assert_allclose(model.predict_proba(stored["rows"]), stored[name], atol=1e-9)


@pytest.mark.parametrize(
    ("estimator", "options", "message"),
    [
        (MLPRegressor(), {"y": X[:, 0]}, "classifier's last layer only"),
        (FrozenEstimator(NETWORK), {}, "stays fitted"),
        (GibbsNetworkClassifier(SVC()), {}, "must be an MLPClassifier"),
        (NETWORK, {"bound": "tandem"}, "no bound 'tandem'"),
        (NETWORK, {"weights": "uniform"}, "always optimises"),
        (NETWORK, {"set_aside": 0}, "set_aside"),
        (NETWORK, {"set_aside": "half"}, "set_aside"),
    ],
)
def test_refusals_come_before_any_fit(estimator, options, message, monkeypatch):
    monkeypatch.setattr(rb.PACBayes, "fit_and_bound", lambda *_: pytest.fail("It began to fit."))
    with pytest.raises(ValueError, match=message):
        search(estimator, **options)
