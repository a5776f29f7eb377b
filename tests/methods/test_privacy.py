import json
import pickle

import numpy as np
import pytest
from scipy import special, stats
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.datasets import load_breast_cancer, load_diabetes, load_iris
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler, scale
from sklearn.tree import DecisionTreeClassifier

from riskbound import CertifiedSearch, Privacy
from riskbound.auto.presets.privacy import recipes
from riskbound.bounds.privacy import odds_binomial_upper, odds_kl_upper
from riskbound.methods import privacy
from riskbound.models.finite_class import FiniteClass
from riskbound.models.private_learners import PrivateFiniteClass, PrivateStump
from riskbound.selection.kinds import TableShape
from riskbound.storage.model_file import dump_model, load_model
from tests.coverage import assert_covers
from tests.methods.leaks import LEAKS, assert_no_leak, coin_flips

X, y = load_breast_cancer(return_X_y=True)
DEPTHS = {"max_depth": [1, 2, 3, 4]}


def seeded(epsilon, seed=0, **options):
    return Privacy(epsilon, generator=np.random.default_rng(seed), **options)


class Fixed:
    """A generator whose every number is the same."""

    def __init__(self, value):
        self.random = lambda: value


def column_rules(count):
    return [lambda X, at=at: (X[:, at] > 0).astype(int) for at in range(count)]


def test_the_returned_model_is_certified_with_no_price_for_the_candidates():
    search = CertifiedSearch(DecisionTreeClassifier(), DEPTHS, method=seeded(0.4)).fit(X, y)
    rows, claim = search.test_indices_, search.certificate_["error"]
    errors = int(np.sum(search.predict(X[rows]) != y[rows]))
    assert claim.upper == pytest.approx(odds_binomial_upper(errors, 171, epsilon=0.4, delta=0.05))
    assert search.best_estimator_.tree_.n_node_samples[0] == 569 - 171
    assert search.best_estimator_.max_depth == search.best_params_["max_depth"]
    assert search.best_score_ == pytest.approx(-errors / 171)
    assert search.certificate_.verify()


def test_nothing_but_the_winner_and_its_error_depends_on_the_certifying_rows():
    def published(y):
        method = Privacy(0, generator=Fixed(0.6))
        search = CertifiedSearch(DecisionTreeClassifier(), DEPTHS, method=method).fit(X, y)
        document, results = json.loads(search.certificate_.to_json()), dict(search.cv_results_)
        assert np.isnan(np.delete(results.pop("mean_test_score"), search.best_index_)).all()
        del document["claims"], document["fingerprint"]  # a hash of the rest
        return search.test_indices_, (document, repr(results), pickle.dumps(search.best_estimator_))

    rows, first = published(y)
    other = y.copy()
    other[rows] = np.arange(len(rows)) % 3  # a new class, too
    assert published(other)[1] == first
    assert first[0]["provenance"]["data_sha256"] is None


def test_the_draw_follows_the_exponential_mechanism_and_the_prior():
    labels, cuts = np.arange(10) < 4, np.linspace(0.005, 0.995, 100)
    rules = [lambda X, k=k: X[:, 0] < k for k in (4, 5, 7)]  # 0, 1 and 3 errors
    grid = {"rules": [rules[:2], rules[2:]]}

    def drawn(cut):
        method = Privacy(1, prior=[2, 3], generator=Fixed(cut))
        search = CertifiedSearch(FiniteClass(rules), grid, method=method, progress=False)
        search.fit(np.arange(10)[:, None], labels)
        return 2 * search.best_index_ + search.best_estimator_.index_

    weights = np.array([1, 1, 3]) * np.exp(-np.array([0, 1, 3]) / 2)
    shares = np.bincount([drawn(cut) for cut in cuts]) / len(cuts)
    assert shares == pytest.approx(weights / weights.sum(), abs=0.011)


def test_the_seed_does_not_fix_the_draw():
    search = CertifiedSearch(FiniteClass(column_rules(100)), method=Privacy(0))
    rows = coin_flips(0, n_rows=10, n_columns=100)
    # All six agree once in 10 ** 10 runs.
    assert len({search.fit(*rows).best_estimator_.index_ for _ in range(6)}) > 1


def test_a_finite_class_is_certified_on_all_its_training_rows_and_covers_coin_flips():
    estimator, uppers, plain = FiniteClass(column_rules(150)), [], []
    for seed in range(60):
        search = CertifiedSearch(estimator, method=seeded(0.8, seed), progress=False)
        claim = search.fit(*coin_flips(seed, n_rows=40, n_columns=150)).certificate_["error"]
        uppers.append(claim.upper)
        plain.append(odds_binomial_upper(claim.inputs["n_errors"], 40, epsilon=0, delta=0.05))
    assert claim.n == 40
    assert not hasattr(search.best_estimator_, "losses_")
    assert any("listed rules" in text for text in search.certificate_.assumptions)
    assert_covers(np.sum(np.less(uppers, 0.5)), 60)
    assert np.mean(np.less(plain, 0.5)) > 0.15  # so the transfer is what keeps it true


@pytest.mark.parametrize("leak", ["feature-selection", "supervised-projection"])
@pytest.mark.parametrize("final", [LogisticRegression(), PrivateStump()], ids=["fitted", "stump"])
def test_no_leak(leak, final):
    assert_no_leak(LEAKS[leak](final), seeded(0.3))


def test_algorithm_6_gives_each_private_learner_its_own_epsilon_and_share():
    stump, grid = make_pipeline(StandardScaler(), PrivateStump()), [0.1, 0.3, None]
    method = seeded(0.7, selection="bound")
    search = CertifiedSearch(stump, {"privatestump__epsilon": grid}, method=method).fit(X, y)
    results, claim = search.cv_results_, search.certificate_["error"]
    expected = [
        odds_binomial_upper(round(error * claim.n), claim.n, epsilon=epsilon, delta=0.05 / 3)
        for error, epsilon in zip(results["train_error"], [0.1, 0.3, 0.7], strict=True)
    ]
    assert results["bound"] == pytest.approx(expected)
    assert claim.upper == pytest.approx(min(expected))
    rows = search.test_indices_
    assert claim.estimate == pytest.approx(np.mean(search.predict(X[rows]) != y[rows]))


def test_regression_is_drawn_by_the_capped_loss():
    X, y = load_diabetes(return_X_y=True)
    search = CertifiedSearch(Ridge(), {"alpha": [0.1, 1e4]}, method=seeded(3), cap=100).fit(X, y)
    rows = search.test_indices_
    mean = np.minimum(np.abs(search.predict(X[rows]) - y[rows]), 100).mean() / 100
    assert search.best_params_ == {"alpha": 0.1}
    expected = 100 * odds_kl_upper(mean, len(rows), epsilon=3, delta=0.05)
    assert search.certificate_["capped_mae"].upper == pytest.approx(expected)


@pytest.mark.parametrize("metric", ["accuracy", "brier"])
def test_other_metrics_on_both_sides(metric):
    search = CertifiedSearch(
        DecisionTreeClassifier(), DEPTHS, method=seeded(0.4), metrics=metric, two_sided=True
    )
    claim = search.fit(X, y).certificate_[metric]
    assert 0 < claim.lower < claim.estimate < claim.upper < 1
    assert search.best_score_ == (claim.estimate if metric == "accuracy" else -claim.estimate)


def test_a_candidate_that_fails_on_learning_rows_is_never_drawn():
    search = CertifiedSearch(KNeighborsClassifier(), {"n_neighbors": [5000, 3]}, method=seeded(0))
    with pytest.warns(match="Candidates failed"):
        assert search.fit(X, y).best_index_ == 1


class Fussy(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        self.classes_ = np.unique(y)
        return self

    def predict(self, X):
        if (X < 0).any():
            raise ValueError(f"cannot take {X.min()}")
        return np.zeros(len(X))


def test_a_failure_on_certifying_rows_stops_the_draw_without_quoting_them():
    pipeline, grid = make_pipeline(Fussy()), {"fussy": [Fussy(), DummyClassifier()]}
    search, bad = CertifiedSearch(pipeline, grid, method=seeded(1)), X.copy()
    bad[search.fit(X, y).test_indices_[0], 0] = -4321
    with pytest.raises(ValueError, match="may not skip it") as caught:
        search.fit(bad, y)
    assert "4321" not in str(caught.value)


@pytest.mark.parametrize(
    ("estimator", "method", "options", "message"),
    [
        (DummyClassifier(), Privacy(-1), {}, "epsilon must be"),
        (DummyClassifier(), Privacy(selection="best"), {}, "selection must be"),
        (DummyClassifier(), Privacy(selection="bound"), {}, "private themselves"),
        (DummyClassifier(), Privacy(), {"scoring": "f1"}, "Leave out scoring"),
        (DummyClassifier(), Privacy(), {"metrics": "recall"}, "one bounded mean loss"),
        (PrivateStump(), Privacy(), {"metrics": "brier"}, "needs predict_proba"),
        (PrivateStump(epsilon=2), Privacy(1), {}, "Set it in Privacy alone"),
    ],
)
def test_refusals(estimator, method, options, message):
    with pytest.raises(ValueError, match=message):
        CertifiedSearch(estimator, method=method, **options).fit(X, y)


@pytest.fixture
def drawn_from(monkeypatch):
    """The log weights of each private draw."""
    seen, draw = [], privacy.draw_index
    monkeypatch.setattr(privacy, "draw_index", lambda w, rng: seen.append(w) or draw(w, rng))
    return seen


NEIGHBOURS = {"kneighborsclassifier__n_neighbors": [1, 3, 5, 7]}


def test_a_missing_value_on_certifying_rows_stops_the_draw():
    search = CertifiedSearch(make_pipeline(KNeighborsClassifier()), NEIGHBOURS, method=seeded(1))
    bad = X.copy()
    bad[search.fit(X, y).test_indices_[0], 0] = np.nan
    with pytest.raises(ValueError, match="may not skip it"):
        search.fit(bad, y)


def test_candidates_behind_a_step_that_uses_its_batch_never_enter_the_draw(drawn_from):
    model = make_pipeline(StandardScaler(), KNeighborsClassifier())
    grid = NEIGHBOURS | {"standardscaler": [FunctionTransformer(scale), StandardScaler()]}
    with pytest.warns(match="4 with FunctionTransformer treats a row differently"):
        CertifiedSearch(model, grid, method=seeded(1)).fit(X, y)
    assert len(drawn_from[0]) == 4


class Choosy(BaseEstimator):
    """Takes any row while it learns, and then none with a negative number."""

    def fit(self, X, y=None):
        return self

    def fit_transform(self, X, y=None):
        return X

    def transform(self, X):
        if (X < 0).any():
            raise ValueError("a negative number")
        return X


def test_candidates_that_fail_on_learning_rows_are_dropped():
    model = make_pipeline(Choosy(), KNeighborsClassifier())
    search, bad = CertifiedSearch(model, NEIGHBOURS, method=seeded(1)), X.copy()
    bad[search.fit(X, y).set_aside_indices_[1], 0] = -1
    with pytest.raises(ValueError, match="All 4 candidates failed"):
        search.fit(bad, y)


def test_a_nested_pipeline_is_checked_whole(drawn_from):
    # The first step gives neither numbers nor text, so only the pair is seen to use its batch.
    steps = (
        FunctionTransformer(lambda X: [[{value}] for value in scale(X[:, 0])]),
        FunctionTransformer(lambda rows: [list(cell) for (cell,) in rows]),
    )
    model = make_pipeline(make_pipeline(*steps), KNeighborsClassifier())
    grid = NEIGHBOURS | {"pipeline": [model[0], StandardScaler()]}
    with pytest.warns(match="4 with Pipeline treats a row differently"):
        CertifiedSearch(model, grid, method=seeded(1)).fit(X, y)
    assert len(drawn_from[0]) == 4


def test_the_model_returned_is_the_one_drawn_though_a_step_is_unseeded():
    generator = np.random.default_rng(0)

    class OneColumn(BaseEstimator):
        def fit(self, X, y=None):
            self.column_ = generator.integers(2)
            return self

        def transform(self, X):
            return X[:, [self.column_]]

    signal = np.column_stack([y, np.arange(len(y)) % 2])
    model, grid = make_pipeline(OneColumn(), KNeighborsClassifier()), NEIGHBOURS
    search = CertifiedSearch(model, [grid] * 3, method=seeded(1), independent=True)
    assert [search.fit(signal, y).best_score_ for _ in range(5)] == [0] * 5


@pytest.mark.parametrize(
    ("model", "grid", "selection"),
    [(make_pipeline(KNeighborsClassifier()), NEIGHBOURS, "draw"), (PrivateStump(), None, "bound")],
)
def test_no_loss_is_written_to_a_cache(model, grid, selection, tmp_path):
    method = seeded(1, selection=selection)
    CertifiedSearch(model, grid, method=method, cache=tmp_path).fit(X, y)
    assert not list(tmp_path.iterdir())


def test_recipes_certify_a_multiclass_table_and_their_models_can_be_saved():
    X, y = load_iris(return_X_y=True)
    for recipe in recipes(TableShape.of(X, y, is_classification=True)):
        recipe.method.set_params(generator=np.random.default_rng(0))
        search = recipe.search().fit(X, y)
        assert search.certificate_["error"].upper < 0.75
        loaded = load_model(dump_model(search.best_estimator_))
        assert np.array_equal(loaded.predict(X), search.predict(X))


def test_a_private_class_takes_its_classes_from_anywhere_but_the_rows():
    pretrained = DummyClassifier().fit([[0], [1]], [0, 7])
    assert PrivateFiniteClass([pretrained], epsilon=1).fit(X, y).classes_.tolist() == [0, 7]
    listed = PrivateFiniteClass(column_rules(1), epsilon=1, labels=[2, 0]).fit(X, y)
    assert listed.classes_.tolist() == [0, 2]


def test_stump_losses_are_those_of_the_stumps_kept():
    generator = np.random.default_rng(0)
    X, y = generator.normal(size=(30, 2)), generator.choice(list("abc"), 30)
    stump = PrivateStump(list("cab"), thresholds=[-0.5, X[0, 0]])
    totals = stump.total_losses(X, y, np.not_equal)
    assert totals.tolist() == [np.sum(stump.keep(at, X).predict(X) != y) for at in range(36)]


def test_a_learner_draws_with_half_of_epsilon_per_error():
    """Twice the weight would break the privacy. A right learner fails for 2 seeds in 1,000."""
    rules = [lambda X: np.zeros(len(X))] + [lambda X: np.ones(len(X))] * 9
    learner, generator = PrivateFiniteClass(rules, epsilon=1), np.random.default_rng(0)
    for labels, chance in [([0, 0], 1 - np.log(9)), ([0, 1], -np.log(9))]:
        draws = [learner.fit(X[:2], labels, generator=generator).index_ for _ in range(300)]
        assert stats.binomtest(draws.count(0), 300, special.expit(chance)).pvalue > 0.001


@pytest.mark.parametrize(
    ("learner", "options", "message"),
    [
        (PrivateStump([0, 1]), {}, "an epsilon"),
        (PrivateStump(epsilon=1), {}, "needs its labels"),
        (PrivateStump(range(1000), epsilon=1), {}, "the limit is"),
        (PrivateStump([0, 1], thresholds=[], epsilon=1), {}, "thresholds must"),
        (PrivateStump([0, 1], epsilon=1), {"loss": lambda a, b: 2 * (a != b)}, "must lie in"),
        (PrivateFiniteClass(column_rules(2), epsilon=1, regression=True), {}, "bounded loss"),
        (PrivateFiniteClass([lambda X: X[:, 0] > X[:, 0].mean()], epsilon=1), {}, "learns from"),
    ],
)
def test_a_learner_refuses_what_would_not_be_private(learner, options, message):
    with pytest.raises(ValueError, match=message):
        learner.fit(X, y, **options)


def test_a_stump_predicts_float32_rows_as_it_scored_them():
    labels = np.arange(400) % 2
    rows = (0.1 * labels).astype(np.float32)[:, None]  # just above the float64 0.1
    stump = PrivateStump([0, 1], thresholds=[0.1])
    search = CertifiedSearch(stump, method=seeded(1)).fit(rows, labels)
    assert search.certificate_["error"].estimate == np.mean(search.predict(rows) != labels) == 0


@pytest.mark.parametrize("final", [DecisionTreeClassifier(max_depth=1), PrivateStump([0, 1])])
def test_a_step_that_uses_its_batch_is_refused(final):
    model = make_pipeline(FunctionTransformer(scale), final)
    with pytest.raises(ValueError, match="differently alone than among others"):
        CertifiedSearch(model, method=seeded(1)).fit(X, y)


def test_the_claim_counts_the_errors_of_the_rule_drawn_and_not_of_the_best():
    rules = [lambda X: (X[:, 0] < 15).astype(int), lambda X: (X[:, 0] > 15).astype(int)]
    method = Privacy(0, generator=Fixed(0.9))
    search = CertifiedSearch(FiniteClass(rules), method=method).fit(X, y)
    assert search.certificate_["error"].estimate == np.mean(search.predict(X) != y) > 0.5
