"""Weights, budgets and refusals."""

import math

import numpy as np
import pytest
from scipy import special
from sklearn.datasets import make_classification
from sklearn.ensemble import (
    BaggingClassifier,
    ExtraTreesClassifier,
    GradientBoostingClassifier,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.pipeline import Pipeline
from sklearn.svm import SVC

from riskbound import Budget, CertifiedSearch, PACBayes, bounds
from riskbound.methods.pac_bayes.voters import VoterLosses, optimise_weights
from riskbound.models import FiniteClass, GibbsLinearClassifier

X, y = make_classification(500, 5, n_clusters_per_class=1, shuffle=False, random_state=1)
RULES = [lambda X, j=j, sign=sign: sign * X[:, j] > 0 for j in range(5) for sign in (1, -1)]
WRONG = np.array([rule(X) != y for rule in RULES])
FOREST, LINEAR = RandomForestClassifier(5), GibbsLinearClassifier()


def search(estimator, method=None, y=y, **options):
    return CertifiedSearch(estimator, method=method or PACBayes(), **options).fit(X, y)


@pytest.mark.parametrize(("gamma", "used"), [(7, 7), (None, 2 * math.sqrt(500 * math.log(10)))])
def test_the_boltzmann_posterior_is_exact(gamma, used):
    found = search(FiniteClass(RULES), PACBayes("boltzmann", gamma=gamma))
    weights = special.softmax(-used * WRONG.mean(axis=1))
    assert found.best_estimator_.weights == pytest.approx(weights)
    expected = bounds.boltzmann_upper(weights @ WRONG.mean(axis=1), used, 500, delta=0.05)
    assert found.certificate_["error"].upper == pytest.approx(expected)
    assert any("listed rules" in text for text in found.certificate_.assumptions)


def test_bernstein_takes_the_mean_of_the_voters_variances():
    found = search(FiniteClass(RULES), PACBayes("bernstein", weights="uniform"))
    variance = found.certificate_["error"].inputs["variance"]
    assert variance == pytest.approx(WRONG.var(axis=1, ddof=1).mean())


@pytest.mark.parametrize(
    "theorem", ["pac-bayes-kl", "pac-bayes-bernstein", "vote-cantelli", "vote-tandem", "vote-c2"]
)
def test_optimised_weights_beat_a_random_search(theorem):
    generator = np.random.default_rng(0)
    losses = generator.random((4, 2000)) < np.array([[0.1], [0.12], [0.14], [0.4]])
    losses[1] |= losses[0] & (generator.random(2000) < 0.5)
    evidence = VoterLosses.gather(theorem, losses, np.ones_like(losses), 0)
    upper = bounds.registry.find_theorem(theorem).upper

    def bound(weights):
        return upper(**evidence.inputs(weights), n_samples=2000, delta=0.05)

    tried = [*generator.dirichlet(np.full(4, 0.5), 40), *np.eye(4), np.full(4, 0.25)]
    assert bound(optimise_weights(evidence, Budget.of(0.05))) <= min(map(bound, tried)) + 1e-5


def test_candidates_of_different_kinds_share_one_budget():
    grid = {"model": [FOREST, LINEAR, FiniteClass(RULES)]}
    found = search(Pipeline([("model", FOREST)]), PACBayes(prior=[1, 2, 1]), param_grid=grid)
    claim = found.certificate_["error"]
    assert claim.delta == pytest.approx(0.05 * [0.25, 0.5, 0.25][found.best_index_])
    assert claim.upper == found.cv_results_["bound"].min()


def test_set_aside_rows_do_not_count():
    found = search(LINEAR, PACBayes(set_aside=0.4))
    rows = np.setdiff1d(np.arange(500), found.set_aside_indices_)
    claim = found.certificate_["error"]
    assert claim.n == len(rows) == 300
    chances = found.predict_proba(X[rows])[np.arange(300), 1 - y[rows]]
    assert claim.estimate == pytest.approx(chances.mean())
    assert search(FOREST).set_aside_indices_.size == 0


def test_the_linear_posterior_pays_for_leaving_its_prior():
    found = search(GibbsLinearClassifier(learn_prior=False, scale=False))
    claim, divergence = found.certificate_["error"], sum(found.best_estimator_.coef_**2) / 2
    assert divergence > 1
    assert claim.upper == pytest.approx(
        bounds.pac_bayes_kl_upper(claim.estimate, divergence, 500, delta=0.05)
    )
    assert any("no class beyond the two" in text for text in found.certificate_.assumptions)


def test_the_linear_vote_is_deterministic_and_pays_double():
    gibbs, vote = search(LINEAR), search(LINEAR, PACBayes(predictor="vote"), metrics="accuracy")
    assert vote.certificate_["accuracy"].lower == pytest.approx(
        1 - 2 * gibbs.certificate_["error"].upper
    )
    assert (vote.predict(X) == (gibbs.decision_function(X) > 0)).all()


def test_a_rule_that_learns_from_the_table_is_named():
    rules = FiniteClass([*RULES, lambda X: X[:, 4] > X[:, 4].mean()])
    with pytest.raises(ValueError, match=r"Rule 10, taken alone, .* predicts a row differently"):
        search(rules)


class Subclass(RandomForestClassifier):
    pass


@pytest.mark.parametrize(
    ("estimator", "method", "options", "message"),
    [
        (GradientBoostingClassifier(), PACBayes(), {}, "HoldOut certifies any"),
        (Subclass(), PACBayes(), {}, "not their subclasses"),
        (RandomForestClassifier(class_weight="balanced"), PACBayes(), {}, "balanced_subsample"),
        (ExtraTreesClassifier(), PACBayes(), {}, "Set bootstrap=True"),
        (BaggingClassifier(bootstrap=False), PACBayes(), {}, "Set bootstrap=True"),
        (RandomForestClassifier(max_samples=0), PACBayes(), {}, "max_samples must"),
        (BaggingClassifier(SVC(kernel="precomputed")), PACBayes(), {}, "(?i)precomputed"),
        (RandomForestClassifier(0), PACBayes(), {}, "n_estimators must"),
        (RandomForestClassifier(5001), PACBayes(), {}, "first-order"),
        (RandomForestRegressor(), PACBayes("tandem"), {}, "predictor='gibbs'"),
        (FOREST, PACBayes(), {"two_sided": True}, "no lower side"),
        (FOREST, PACBayes(), {"metrics": "brier"}, "not probabilities"),
        (FOREST, PACBayes(), {"metrics": "recall"}, "HoldOut takes any metric"),
        (FOREST, PACBayes("best"), {}, "no bound 'best'"),
        (FOREST, PACBayes("kl", predictor="vote"), {}, "A vote takes"),
        (FOREST, PACBayes(predictor="mean"), {}, "predictor must"),
        (FOREST, PACBayes(weights="best"), {}, "weights must"),
        (FOREST, PACBayes("lever", weights="optimised"), {}, "only for the Boltzmann weights"),
        (FOREST, PACBayes(gamma=1), {}, "gamma applies only"),
        (FOREST, PACBayes("lever", gamma=-1), {}, "gamma must"),
        (LINEAR, PACBayes("tandem"), {}, "no bound 'tandem'"),
        (LINEAR, PACBayes(weights="uniform"), {}, "always optimises"),
        (LINEAR, PACBayes(), {"y": np.arange(500) % 3}, "separates two classes"),
        (GibbsLinearClassifier(n_components=5, gamma="scale"), PACBayes(), {}, "gamma must"),
    ],
)
def test_refusals_come_before_any_fit(estimator, method, options, message, monkeypatch):
    monkeypatch.setattr(PACBayes, "fit_and_bound", lambda *_: pytest.fail("It began to fit."))
    with pytest.raises(ValueError, match=message):
        search(estimator, method, **options)


def test_members_and_priors_from_set_aside_rows_owe_nothing_to_the_other_labels():
    def learned(labels):
        linear = search(LINEAR, y=labels)
        pick = search(FOREST, PACBayes("lever"), y=labels).best_estimator_
        priors = linear.best_estimator_.prior_coef_, pick.predict_distribution(X)[0]
        return linear.set_aside_indices_, priors

    mixed = np.random.default_rng(0).permutation(y)  # sorted ones move the split
    aside, expected = learned(mixed)
    flipped = np.where(np.isin(np.arange(len(y)), aside), mixed, 1 - mixed)
    np.testing.assert_equal(learned(flipped)[1], expected)
