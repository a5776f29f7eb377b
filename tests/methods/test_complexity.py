import math

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, Perceptron, Ridge, RidgeClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier

from riskbound import Certificate, CertifiedSearch, Complexity, Loss, bounds, diagnose_complexity
from riskbound.bounds.union import INEQUALITIES
from riskbound.models import FiniteClass, Histogram, Intervals, RampClassifier, Stump

GENERATOR = np.random.default_rng(7)
X = GENERATOR.random((400, 3))
Y = ((X[:, 0] > 0.3) & (X[:, 0] < 0.7)) ^ (GENERATOR.random(400) < 0.05)
THREE = (3 * X[:, 0]).astype(int)
RULES = FiniteClass([lambda X, r=r: abs(X[:, 0] - 0.5) < r for r in np.linspace(0, 0.5, 11)])
LINES = FiniteClass([lambda X, a=a: a * X[:, 0] for a in range(5)], regression=True)


def fit(model, *arguments, grid=None, rows=(X, Y), method=None, **options):
    method = method or Complexity(*arguments)
    return CertifiedSearch(
        model, grid, method=method, error_score="raise", independent=True, **options
    ).fit(*rows)


def claim_of(search):
    Certificate.from_json(search.certificate_.to_json()).verify()
    (claim,) = search.certificate_.claims
    return claim


@pytest.mark.parametrize(
    ("model", "theorem"),
    [
        (Stump(), "vc-hypergeometric"),
        (Intervals(), "vc-hypergeometric"),
        (RULES, "union"),
        (Histogram(edges=[0.3, 0.7]), "union"),
        (Histogram(edges=np.linspace(-5, 5, 21)), "rademacher"),
        (RampClassifier(), "margin"),
        (LinearSVC(), "vc-hypergeometric"),
        (DecisionTreeClassifier(max_depth=2), "vc-hypergeometric"),
    ],
)
def test_auto_ignores_the_rows_and_certifies_the_model_returned(model, theorem):
    for y in (Y, X[:, 1] > 0.1):
        search = fit(model, rows=(X, y))
        claim = claim_of(search)
        assert (claim.theorem, claim.n) == (theorem, 400)
        assert claim.estimate == pytest.approx(np.mean(search.predict(X) != y))
        assert search.cv_results_["train_error"] == pytest.approx([claim.estimate])
        assert search.cv_results_["bound"].tolist() == [claim.upper]


@pytest.mark.parametrize(
    ("model", "y", "log_growth", "delta"),
    [
        (Stump(), Y, math.log(2 + 6 * 3199), 0.05),
        (Intervals(2), Y, math.log(3) + bounds.log_sauer(3200, 4), 0.05),
        (Intervals(2, feature=1), Y, bounds.log_sauer(3200, 4), 0.05),
        (SVC(kernel="linear"), Y, math.log(2) + bounds.log_sauer(3199, 3), 0.05),
        (LinearDiscriminantAnalysis(), Y, math.log(2) + bounds.log_sauer(3199, 3), 0.05),
        (Perceptron(fit_intercept=False), Y, bounds.log_sauer(3200, 3), 0.05),
        (DecisionTreeClassifier(max_leaf_nodes=3), Y, math.log(2 * 19200**2 * 2**3), 0.025),
        (DecisionTreeClassifier(max_depth=1), THREE, math.log(19200 * 3**2), 0.025),
        (DecisionTreeClassifier(max_depth=900), THREE, math.log(2 * 19200**2 * 3**3), 0.05 / 24),
        (Histogram(edges={0: [0.5]}), THREE, math.log(9), 0.05),
        (RULES, Y, math.log(11), 0.05),
    ],
)
def test_each_class_pays_its_growth_on_the_pooled_sample(model, y, log_growth, delta):
    search = fit(model, "vc-hypergeometric", rows=(X, y))
    claim = claim_of(search)
    assert claim.inputs["n_ghosts"] == 2800
    assert claim.inputs["log_growth"] == pytest.approx(log_growth)
    assert search.cv_results_["complexity"] == pytest.approx([log_growth])
    assert claim.delta == pytest.approx(delta)


def test_the_double_sample_bounds_count_on_twice_the_rows():
    for bound in ("vc", "vc-relative", "local-vc"):
        growth = claim_of(fit(Stump(), bound)).inputs["log_growth"]
        assert growth == pytest.approx(math.log(2 + 6 * 799))


@pytest.mark.parametrize("inequality", INEQUALITIES)
@pytest.mark.parametrize("bound", ["union", "shell"])
def test_every_inequality_serves(bound, inequality):
    claim = claim_of(fit(RULES, method=Complexity(bound, inequality=inequality), two_sided=True))
    assert claim.inputs["inequality"] == inequality
    assert claim.side == "both"
    assert claim.lower < 0.05 < claim.upper < 0.25


def test_rules_that_agree_on_the_rows_still_count():
    twice = FiniteClass(RULES.rules * 2)
    assert claim_of(fit(twice)).inputs["log_size"] == pytest.approx(math.log(22))
    assert claim_of(fit(twice, "vc-entropy")).inputs["entropy"] == pytest.approx(math.log(11))


def test_the_margin_bound_rests_on_the_ramp_loss():
    y = X[:, 0] > 0.5
    search = fit(RampClassifier(2), rows=(X - 0.5, y))
    margins = search.decision_function(X - 0.5) * (2 * y - 1)
    complexity = 2 * 2 * math.sqrt(np.square(X - 0.5).sum() + 400) / 400
    expected = np.clip(1 - margins, 0, 1).mean() + complexity + math.sqrt(2 * math.log(20) / 400)
    assert claim_of(search).upper == pytest.approx(expected)
    assert expected < 1


def test_structural_risk_minimisation_keeps_the_least_bound_not_the_least_error():
    search = fit(Intervals(), grid={"n_intervals": [1, 2, 4, 12]})
    results = search.cv_results_
    assert search.best_params_ == {"n_intervals": 1}
    assert (np.diff(results["train_error"]) < 0).all()
    assert (np.diff(results["complexity"]) > 0).all()
    assert claim_of(search).upper == results["bound"].min()
    assert claim_of(search).delta == pytest.approx(0.05 / 4)


def test_prior_weights_divide_the_budget_and_can_change_the_winner():
    grid = {"n_intervals": [1, 2]}
    for prior, winner, share in (([3, 1], 0, 0.75), ([1e-30, 1], 1, 1)):
        search = fit(Intervals(), grid=grid, method=Complexity(prior=prior))
        assert search.best_index_ == winner
        assert claim_of(search).delta == pytest.approx(0.05 * share)
    with pytest.raises(ValueError, match="one positive weight for each of the 2"):
        fit(Intervals(), grid=grid, method=Complexity(prior=[1]))


def test_a_list_of_bounds_pays_for_the_choice():
    names = ["rademacher", "vc-hypergeometric", "vc", "auto"]  # three different ones
    alone = claim_of(fit(Intervals(), confidence_level=1 - 0.05 / 3))
    assert claim_of(fit(Intervals(), names)).upper == pytest.approx(alone.upper)
    accuracy = fit(Intervals(), names, metrics="accuracy")
    assert claim_of(accuracy).lower == pytest.approx(1 - alone.upper)


@pytest.mark.parametrize(("set_aside", "n_aside"), [(0.2, 80), (30, 30)])
def test_transformers_see_only_the_rows_set_aside(set_aside, n_aside):
    search = fit(make_pipeline(StandardScaler(), Stump()), method=Complexity(set_aside=set_aside))
    aside = search.set_aside_indices_
    rest = np.delete(np.arange(400), aside)
    assert (len(aside), claim_of(search).n) == (n_aside, 400 - n_aside)
    assert search.best_estimator_[0].mean_ == pytest.approx(X[aside].mean(axis=0))
    assert claim_of(search).estimate == np.mean(search.predict(X[rest]) != Y[rest])


def test_a_histograms_grid_owes_nothing_to_the_certifying_rows():
    search = fit(Histogram(8, n_features=1))
    aside = search.set_aside_indices_
    other_X, other_y = GENERATOR.random(X.shape), ~Y
    other_X[aside], other_y[aside] = X[aside], Y[aside]
    other = fit(Histogram(8, n_features=1), rows=(other_X, other_y))
    assert search.best_estimator_.edges == other.best_estimator_.edges
    assert claim_of(search).n == 320
    assert claim_of(search).inputs["log_size"] == pytest.approx(8 * math.log(2))


def test_only_classes_that_the_certifying_rows_name_are_an_assumption():
    def assumes(search):
        return any("no classes beyond" in text for text in search.certificate_.assumptions)

    pipeline, y = make_pipeline(StandardScaler(), DecisionTreeClassifier(max_depth=1)), 1 * Y
    assert assumes(fit(Stump()))
    assert not assumes(fit(Stump(), labels=[False, True]))
    search = fit(pipeline, rows=(X, y))
    assert not assumes(search)
    y[np.delete(np.arange(400), search.set_aside_indices_)[0]] = 2
    assert assumes(fit(pipeline, rows=(X, y)))
    assert assumes(fit(pipeline, rows=(X, y), labels=[0, 1]))


def test_a_subclass_of_listed_rules_states_their_assumption():
    class Own(FiniteClass):
        pass

    certificate = CertifiedSearch(Own(RULES.rules)).fit(X, Y).certificate_
    assert set(FiniteClass.certificate_assumptions) <= set(certificate.assumptions)


def test_a_cap_comes_from_the_rows_set_aside():
    first = fit(LINES, rows=(X, X[:, 0]))
    is_aside = np.isin(np.arange(400), first.set_aside_indices_)
    second = fit(LINES, rows=(X, np.where(is_aside, 1, 100) * X[:, 0]))
    assert claim_of(second).limits == claim_of(first).limits


def test_a_histogram_pays_for_each_class_in_each_cell():
    grid, rows = Histogram(edges={0: [0.3, 0.5, 0.7]}), (X, THREE)
    assert claim_of(fit(grid, rows=rows)).inputs["log_size"] == pytest.approx(math.log(3**4))
    complexity = claim_of(fit(grid, "rademacher", rows=rows)).inputs["complexity"]
    assert complexity == pytest.approx(bounds.massart_complexity(math.log(3**4), 400))


@pytest.mark.parametrize("bound", ["rademacher", "local-rademacher"])
def test_sampled_signs_are_paid_for(bound):
    assert claim_of(fit(Stump(), method=Complexity(bound, n_draws=7))).inputs["n_draws"] == 7


def test_listed_rules_take_any_bounded_loss():
    rows = (X, 2 * X[:, 0] + 0.1 * X[:, 1])
    search = fit(LINES, rows=rows, cap=2)
    claim = claim_of(search)
    assert (search.best_estimator_.index_, claim.inputs["inequality"]) == (2, "gaffke")
    assert search.cv_results_["train_error"] == pytest.approx([0.1 * X[:, 1].mean()])
    assert 0.05 < claim.upper < 0.1
    assert claim_of(fit(LINES, rows=rows)).n == 320  # the cap came from other rows
    misses_cost_more = Loss(lambda y, p: np.where(y, 1000.0, 1) * (y != p), (0, 1000))
    assert fit(RULES, metrics=misses_cost_more).predict(X).mean() > fit(RULES).predict(X).mean()


def test_frames_text_labels_sparse_rows_and_gaps():
    plain = claim_of(fit(Stump(), "local-rademacher")).upper
    frame, names = pd.DataFrame(X, columns=list("abc")), pd.Series(np.where(Y, "yes", "no"))
    assert claim_of(fit(Stump(), "local-rademacher", rows=(frame, names))).upper == plain
    tree = DecisionTreeClassifier(max_leaf_nodes=3)
    gaps = np.where((X > 0.9) & (np.arange(3) > 0), np.nan, X)
    for table in (sparse.csr_array(X), gaps, X.tolist()):
        assert claim_of(fit(tree, rows=(table, Y))).upper == claim_of(fit(tree)).upper


def test_the_seed_decides_the_signs():
    def complexities(**options):
        search = fit(Intervals(), "rademacher", grid={"n_intervals": [1, 2]}, **options)
        return search.cv_results_["complexity"].tolist()

    assert complexities() == complexities() != complexities(random_state=1)


@pytest.mark.parametrize("bound", ["auto", "union", "rademacher", "vc"])
def test_a_grid_with_more_cells_than_a_float_can_count_is_vacuous_and_says_why(bound):
    rows = (GENERATOR.random((30, 1100)), Y[:30])
    search = fit(Histogram(edges=[0.5]), bound, rows=rows)
    assert claim_of(search).is_vacuous
    assert "too rich" in str(search.certificate_)


class BentStump(Stump):
    pass


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (RandomForestClassifier(max_depth=1), {}, "cannot certify RandomForest.*HoldOut"),
        (BentStump(), {}, "cannot certify BentStump"),
        (Ridge(), {}, "cannot certify Ridge"),
        (SVC(), {}, "kernel='rbf'"),
        (DecisionTreeClassifier(), {}, "Set max_leaf_nodes or max_depth"),
        (LogisticRegression(), {"rows": (X, THREE)}, "two classes, but there are 3"),
        (Stump(), {"labels": [0, 1, 2]}, "two classes, but there are 3"),
        (LogisticRegression(), {"metrics": "brier"}, "cannot certify the brier"),
        (Stump(), {"metrics": "recall"}, "one bounded mean loss"),
        (Stump(), {"rows": (X, Y, np.arange(400))}, "no theorem for groups"),
        (RampClassifier(), {"two_sided": True}, "margin bound has no lower side"),
        (Stump(), {"method": Complexity("local-vc"), "two_sided": True}, "no lower side"),
        (Stump(), {"method": Complexity("union")}, "Choose from: auto, vc-hyper"),
        (RidgeClassifier(), {"method": Complexity("discrepancy")}, "cannot be computed"),
        (LINES, {"method": Complexity("vc")}, "cannot be computed"),
        (Histogram(edges=np.arange(9)), {"method": Complexity("shell")}, "up to 256 cells"),
        (Stump(), {"method": Complexity("best")}, "bound must be 'auto'"),
        (Stump(), {"method": Complexity([])}, "bound must be 'auto'"),
        (Stump(), {"method": Complexity(n_draws=0)}, "n_draws must be"),
        (RULES, {"method": Complexity(inequality="wald")}, "inequality must be one of"),
        (RULES, {"method": Complexity("vc", inequality="kl")}, "Only the union and shell"),
        (LINES, {"method": Complexity(inequality="binomial")}, "for error and accuracy"),
    ],
)
def test_what_has_no_theorem_is_refused_with_the_reason(model, options, message):
    with pytest.raises(ValueError, match=message):
        fit(model, **options)


@pytest.mark.skipif(
    "categorical_features" not in DecisionTreeClassifier().get_params(), reason="scikit-learn 1.10"
)
def test_splits_on_categories_are_refused():
    with pytest.raises(ValueError, match="set of categories"):
        fit(DecisionTreeClassifier(max_depth=1, categorical_features=[0]))


def test_random_labels_are_a_diagnostic_that_can_fall_short():
    signs = GENERATOR.choice([-1, 1], size=(400, 500))
    exact = Stump().suprema(X, signs).mean() / 400
    fitted = diagnose_complexity(Stump(), X, n_draws=50)
    assert abs(fitted.fit - exact) < 4 * fitted.standard_error
    greedy = diagnose_complexity(DecisionTreeClassifier(max_depth=1), X, n_draws=50)
    assert greedy.fit < fitted.fit - 0.005  # the same class, searched by impurity
    memory = diagnose_complexity(KNeighborsClassifier(1), X, n_draws=2)
    assert memory.fit == 1
    assert "guarantees nothing" in str(memory)
    assert "certif" not in str(memory).lower()
    with pytest.raises(ValueError, match="need a classifier"):
        diagnose_complexity(clone(LINES), X)
