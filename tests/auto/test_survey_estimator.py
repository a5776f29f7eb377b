"""A survey of the caller's own estimator."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_classification, make_regression
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import RidgeClassifier
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import riskbound as rb
from benchmarks.audit import survey as audit
from riskbound.methods.loop import Bounded, BoundingMethod
from tests.coverage import assert_covers
from tests.methods.leaks import LEAKS, coin_flips

X, y = make_classification(200, 4, class_sep=1.5, n_clusters_per_class=1, random_state=0)
ONE_ROUND = rb.Compression(head_start=True, max_rounds=1)


def survey(estimator, X=X, y=y, methods=(ONE_ROUND,), **options):
    return rb.survey(X, y, estimator=estimator, methods=methods, independent=True, **options)


def seeded():
    return [ONE_ROUND, rb.Privacy(generator=np.random.default_rng(0))]


def ran(result):
    return [row.family for row in result.rows if row.claim]


@pytest.mark.parametrize(
    ("estimator", "more"),
    [
        (GaussianNB(), set()),
        (DecisionTreeClassifier(max_depth=2), {"complexity"}),
        (KNeighborsClassifier(1), {"stability"}),
        (RandomForestClassifier(3), {"pac-bayes"}),
        (MLPClassifier((2,), max_iter=3), {"pac-bayes"}),
    ],
)
def test_the_families_that_cover_it_share_the_budget_and_the_others_say_why(estimator, more):
    result = survey(estimator)
    assert set(ran(result)) == {"resampling", "compression", "privacy", *more}
    share = 0.05 / (3 + len(more))
    for row in result.rows:
        if row.claim:
            assert row.certificate.trail["search"]["options"]["confidence_level"] >= 1 - share
            assert row.certificate.verify()
        else:
            assert type(estimator).__name__ in row.reason
    assert result["resampling"].claim.delta == pytest.approx(share)


def test_the_shares_do_not_depend_on_the_classes_that_the_rows_happen_to_have():
    three = np.where(np.arange(200) == 0, 2, y)
    results = [survey(RidgeClassifier(), y=labels) for labels in (y, three)]
    assert ["complexity" in ran(each) for each in results] == [True, False]
    assert "there are 3" in results[1]["complexity"].reason
    assert [each["resampling"].claim.delta for each in results] == pytest.approx([0.05 / 4] * 2)


@pytest.mark.parametrize("related", [{"groups": np.arange(200) // 2}, {"time": np.arange(200)}])
def test_with_related_rows_hold_out_has_the_whole_budget(related):
    result = survey(GaussianNB(), **related)
    assert ran(result) == ["resampling"]
    assert result.best.claim.delta == pytest.approx(0.05)


def test_a_row_counts_the_rows_learned_from_and_measures_only_on_others():
    result = survey(DecisionTreeClassifier(max_depth=2), methods=None)
    held_out, fitted, picked = (
        result[name] for name in ("resampling", "complexity", "compression")
    )
    assert (held_out.measured, held_out.measured_on) == (held_out.claim.estimate, "held out")
    for row in (held_out, fitted, result["privacy"], picked):
        tree = getattr(row.model, "tree_", None)
        assert tree is None or row.n_learned == tree.n_node_samples[0]
    assert (held_out.n_learned, fitted.n_learned, picked.compressed_nothing) == (140, 200, False)
    assert (fitted.measured, picked.measured) == (None, None)


def test_a_value_from_the_rows_that_chose_is_marked():
    result = survey(KNeighborsClassifier(), param_grid={"n_neighbors": [1, 3]})
    assert [result[name].is_flattered for name in ("resampling", "stability")] == [False, True]
    assert "* (leave-one-out)" in str(result)
    assert "* The same rows also chose" in result._repr_html_()


def test_out_of_bag_errors_are_measured_unless_weights_were_fitted_to_them():
    forest = RandomForestClassifier(3)
    plain = survey(forest)["pac-bayes"]
    assert (plain.measured_on, 170 < plain.n_learned < 200) == ("out of bag", True)
    tuned = survey(forest, methods=[ONE_ROUND, rb.PACBayes(predictor="gibbs")])["pac-bayes"]
    assert tuned.measured is None


def test_a_compression_that_picked_no_row_says_so():
    result = survey(GaussianNB(), X=X + 50 * y[:, None])
    row = result["compression"]
    assert (row.compressed_nothing, row.n_learned, row.measured) == (True, 60, 0)
    assert "It compressed nothing" in str(result)


@pytest.mark.parametrize(("notion", "how"), [("pointwise", None), ("hypothesis", "leave-one-out")])
def test_a_vouched_constant_brings_its_family_in_and_is_shown(notion, how):
    own = [ONE_ROUND, rb.Stability(0.001, notion=notion)]
    result = survey(GaussianNB(), X[:40], y[:40], methods=own)
    assert result["stability"].measured_on == how
    assert result["stability"].claim.delta == pytest.approx(0.05 / 4)
    assert "the caller's constant" in " ".join(result.table[3]["remarks"])


class OnAFifth(BoundingMethod):
    """Learn from the set-aside rows, and test on every fifth of the others."""

    prior, set_aside = None, 0.2
    name = property(lambda self: f"fifth {self.start}")

    def __init__(self, start):
        self.start = start

    def check(self, estimator, problem):
        pass

    def needs_set_aside(self, estimator):
        return True

    def fit_and_bound(self, estimator, sample, budget):
        losses = sample.losses(estimator.fit(sample.X_aside, sample.y_aside))[self.start :: 5]
        inputs = {"n_errors": int(losses.sum())}
        claim = sample.loss.claim("binomial", inputs, n=len(losses), budget=budget)
        return Bounded(model=estimator, claim=claim, train_error=0, complexity=0, subject="it")


def test_a_family_of_ones_own_gets_a_row_and_a_share():
    row = survey(GaussianNB(), methods=[ONE_ROUND, OnAFifth(0)])["fifth 0"]
    assert (row.claim.delta, row.measured, row.n_learned) == (pytest.approx(0.05 / 4), None, None)


def test_regression_shares_one_cap_and_recounts(tmp_path):
    rows = dict(zip("Xy", make_regression(100, 2, random_state=0), strict=True))
    result = survey(RandomForestRegressor(2), **rows)
    assert len({row.claim.of for row in result.rows if row.claim}) == 1 < len(ran(result))
    result.run.save(tmp_path / "run")
    assert rb.verify(tmp_path / "run", rows).recounted


def test_a_constant_is_refused_for_a_cap_that_the_rows_set():
    own = [ONE_ROUND, rb.Stability(0.001, notion="uniform")]
    result = survey(RandomForestRegressor(2), *make_regression(60, 2, random_state=0), methods=own)
    assert "Give the search a cap" in result["stability"].reason


def test_a_bound_that_comes_out_of_the_fitting_recounts_from_the_saved_model(tmp_path):
    table = pd.DataFrame({"x": X[:, 0], "label": X[:, 0] > 0})
    own = [rb.HoldOut(5), rb.Compression(head_start=True, set_aside=0.9), rb.Privacy(test_size=5)]
    options = {"target": "label", "param_grid": {"max_leaf_nodes": [2, 3]}, "methods": own}
    result = survey(DecisionTreeClassifier(), table, None, **options)
    assert result.best.family == "complexity"
    result.run.save(tmp_path / "run")
    assert rb.verify(tmp_path / "run", table).recounted
    assert (rb.load(tmp_path / "run").predict(table) == table.label).all()
    assert "Rows learned from" in (tmp_path / "run" / "report.html").read_text()


def test_a_secret_in_the_grid_is_not_recorded():
    class Remote(GaussianNB):
        def __init__(self, api_key=None):
            super().__init__()
            self.api_key = api_key

    run = survey(Remote(), param_grid={"api_key": ["sk-1"]}).run
    assert "sk-1" not in json.dumps([run.certificate.trail, run.summary])


def test_texts_go_to_the_pipeline_as_they_are():
    texts = [("good film", "bad film")[label] for label in y]
    result = survey(make_pipeline(CountVectorizer(), MultinomialNB()), texts)
    assert result.run.predict(["bad"]).tolist() == [1]


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"param_grid": {"C": [1]}}, "go with an estimator"),
        ({"methods": rb.Stability()}, "go with an estimator"),
        ({"estimator": SVC}, "an instance"),
        ({"estimator": SVC(), "methods": ["stability"]}, "instances"),
        ({"estimator": SVC(), "methods": [rb.HoldOut(), rb.Bootstrap()]}, "one row for resampling"),
        ({"estimator": SVC(), "task": "regression"}, "is for classification"),
        ({"estimator": SVC(kernel="precomputed")}, "precomputed"),
    ],
)
def test_bad_arguments_are_refused(options, said):
    with pytest.raises(rb.Refusal, match=said):
        rb.survey(X, y, **options)


@pytest.mark.parametrize("leak", LEAKS)
def test_no_row_leaks_on_coin_flips(leak):
    candidate, runs = LEAKS[leak](RidgeClassifier()), 4  # a leak shows in nearly every run
    own = seeded()
    results = [survey(candidate, *coin_flips(n), own, random_state=n) for n in range(runs)]
    assert all(len(ran(result)) == 4 for result in results)
    assert_covers(sum(result.best.bound < 0.5 for result in results), runs)


def test_the_picked_row_misses_no_more_often_than_the_whole_budget():
    """Five exact bounds on rows of their own would nearly always miss if each spent all 50%."""
    own, runs = [*seeded(), *map(OnAFifth, range(5))], 20
    bounds = [
        survey(GaussianNB(), *coin_flips(seed, 600, 1), own, confidence_level=0.5).best.bound
        for seed in range(runs)
    ]
    assert_covers(sum(bound < 0.5 for bound in bounds), runs, delta=0.5)
    assert np.median(bounds) < 0.56  # and the bounds are not idle


def test_the_audit_judges_the_best_row():
    runs = audit.audit([60], 1)
    assert runs["claimed"].all()
    assert_covers(runs["missed"].sum(), len(runs))


def test_a_vouched_vc_dimension_brings_its_family_in_and_is_shown():
    result = survey(GaussianNB(), methods=[ONE_ROUND, rb.Complexity(vc_dimension=9)])
    assert len(ran(result)) == 4
    assert (result["complexity"].n_learned, result["complexity"].measured) == (200, None)
    assert "VC dimension" in " ".join(result.table[1]["remarks"])
