import math

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse, stats
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.datasets import make_blobs, make_moons
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestClassifier, VotingClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LinearRegression, LogisticRegression, SGDClassifier
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR, LinearSVC
from sklearn.tree import DecisionTreeClassifier

from riskbound import CertifiedSearch, Compression, check_requirements
from riskbound.bounds import campi_garatti_upper, compression_upper
from riskbound.methods.compression.rebuilding import content_order
from riskbound.models.gibbs_linear import GibbsLinearClassifier
from riskbound.plan.forecast import forecast_sizes
from tests.coverage import assert_covers
from tests.methods.leaks import LEAKS, SupervisedProjection, assert_no_leak, coin_flips

X, y = make_moons(150, noise=0.15, random_state=0)
FRESH = make_moons(200, noise=0.4, random_state=1)[0]


def fit(estimator, method, X=X, y=y, **options):
    search = CertifiedSearch(estimator, method=method, error_score="raise", **options).fit(X, y)
    search.certificate_.verify()
    return search


def claim_of(search):
    return search.certificate_.claims[0]


def scores(model):
    name = "decision_function" if hasattr(model, "decision_function") else "predict_proba"
    return getattr(model, name)(FRESH)


class Threshold(ClassifierMixin, BaseEstimator):
    """Says 1 from the least x that it saw labelled 1."""

    def fit(self, X, y):
        self.classes_, self.cut_ = np.array([0, 1]), X[y == 1, 0].min()
        return self

    def predict(self, X):
        return (X[:, 0] >= self.cut_).astype(int)


class Boxed(ClassifierMixin, BaseEstimator):
    """Hides a pipeline's transformers from the loop, so that they must learn from the subset."""

    def __init__(self, inner):
        self.inner = inner

    def fit(self, X, y):
        self.inner_ = clone(self.inner).fit(X, y)
        self.classes_ = self.inner_.classes_
        return self

    def predict(self, X):
        return self.inner_.predict(X)


@pytest.mark.parametrize(
    "estimator",
    [
        SVC(C=30, gamma="scale", class_weight="balanced"),
        RandomForestClassifier(2),
        SGDClassifier(),
        KNeighborsClassifier(3),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
@pytest.mark.parametrize("pick", ["worst", "any"])
def test_rerunning_without_unselected_rows_gives_the_same_model(estimator, pick):
    method = Compression(pick=pick, max_rounds=14)
    whole = fit(estimator, method)
    selected = whole.compression_indices_
    others = np.setdiff1d(np.arange(len(y)), selected)
    assert others.size > 20
    for kept in (selected, np.random.default_rng(0).permutation(np.r_[selected, others[::2]])):
        again = fit(estimator, method, X[kept], y[kept])
        assert np.array_equal(np.sort(kept[again.compression_indices_]), selected)
        assert np.array_equal(scores(again), scores(whole))


def test_the_best_round_is_a_run_that_stops_there():
    best = fit(DecisionTreeClassifier(), Compression(best_round=True, max_rounds=25))
    assert best.n_rounds_ < 25
    kept = best.compression_indices_
    again = fit(DecisionTreeClassifier(), Compression(max_rounds=best.n_rounds_), X[kept], y[kept])
    assert np.array_equal(scores(again), scores(best))
    t = best.n_rounds_
    assert claim_of(best).delta == pytest.approx(0.05 / (2 * (t + 1) * (t + 2)))


def test_a_finished_run_pays_half_for_the_choice_of_round_and_nothing_without():
    X, y = make_blobs(60, centers=[[0, 0], [20, 20]], random_state=0)
    for best_round, delta in ((True, 0.025), (False, 0.05), ("auto", 0.05)):
        claim = claim_of(fit(SVC(kernel="linear"), Compression(best_round=best_round), X, y))
        assert claim.upper == pytest.approx(campi_garatti_upper(2, 60, delta=delta))


def test_rows_that_are_still_wrong_count_toward_the_compression_set():
    search = fit(SVC(), Compression(max_rounds=3, batch_size=2))
    wrong = np.flatnonzero(search.predict(X) != y)
    assert len(search.fitted_indices_) == 6 < len(search.compression_indices_)
    assert np.array_equal(search.compression_indices_, np.union1d(search.fitted_indices_, wrong))
    assert claim_of(search).inputs["n_compressed"] == len(search.compression_indices_)


@pytest.mark.parametrize(
    ("estimator", "method"),
    [
        (SVC(C=30, class_weight="balanced"), Compression("support-vectors")),
        (LinearSVC(), Compression("support-vectors")),
        (KNeighborsClassifier(1), Compression("condensed")),
        (SGDClassifier(), Compression(head_start=True, max_rounds=4, best_round=False)),
        (SGDClassifier(), Compression(bound="binomial", max_rounds=6)),
    ],
)
def test_the_model_is_a_fresh_fit_on_the_named_rows(estimator, method):
    search = fit(estimator, method)
    rows = search.fitted_indices_
    assert len(rows) < len(y)
    rebuilt = clone(search.best_estimator_).fit(X[rows], y[rows])
    assert np.array_equal(scores(rebuilt), scores(search))
    if method.head_start is True:
        assert claim_of(search).n == len(y) - len(search.set_aside_indices_) == 105
    else:
        errors = np.delete(search.predict(X) != y, rows).sum()
        assert claim_of(search).upper == pytest.approx(
            compression_upper(len(rows), len(y), inequality="binomial", n_errors=errors, delta=0.05)
        )


def test_the_condensed_set_is_small_and_right_on_every_row():
    search = fit(KNeighborsClassifier(1, p=1), Compression("condensed"))
    assert len(search.compression_indices_) < 30
    assert search.score(X, y) == 1


def test_an_own_rule_reaches_the_model_only_through_its_set_of_rows():
    def meddling(estimator, X, y):
        estimator.set_params(alpha=5).fit(X, y)
        X[:, 0], y[:] = y, 0
        return [9, 3, 3, *range(40, 20, -1)]

    chosen = np.isin(np.arange(len(y)), [3, 9, *range(21, 41)])
    first = fit(SGDClassifier(), Compression(meddling))
    # Other rows are changed, with a new class among them, and the chosen ones trade places.
    moved = np.arange(len(y))
    moved[chosen] = moved[chosen][::-1]
    X_other, y_other = np.where(chosen[:, None], X, 100 * X), np.where(chosen, y, 2)
    second = fit(SGDClassifier(), Compression(lambda *_: chosen), X_other[moved], y_other[moved])
    assert np.array_equal(first.compression_indices_, np.flatnonzero(chosen))
    assert np.array_equal(scores(first), scores(second))


def test_an_own_rule_cannot_write_labels_into_the_rows():
    def meddling(estimator, X, y):
        for row, label in zip(X, y, strict=True):
            row[0] = label
        return np.arange(10)

    rows, flips = coin_flips(0, 200, 1)
    search = fit(DecisionTreeClassifier(), Compression(meddling), rows.tolist(), flips)
    assert claim_of(search).upper > 0.5


@pytest.mark.parametrize("bound", ["binomial", "kl", "bernstein", "chernoff", "hoeffding"])
def test_each_inequality_sees_the_losses_outside_the_subset(bound):
    X, y = make_moons(3000, noise=0.4, random_state=0)
    method = Compression(lambda *_: np.arange(8), bound=bound)
    search = fit(DecisionTreeClassifier(), method, X, y, two_sided=True)
    losses, claim = (search.predict(X) != y)[8:], claim_of(search)
    measured = {"n_errors": losses.sum()} if bound == "binomial" else {"mean": losses.mean()}
    if bound == "bernstein":
        measured["variance"] = losses.var(ddof=1)
    expected = compression_upper(8, 3000, inequality=bound, delta=0.025, **measured)
    assert claim.upper == pytest.approx(expected)
    assert 0 < claim.lower < losses.mean() == pytest.approx(claim.estimate)


@pytest.mark.parametrize("leak", LEAKS)
@pytest.mark.parametrize(
    "method", [Compression(batch_size=15), Compression("support-vectors")], ids=["picked", "svm"]
)
def test_coin_flips_are_not_certified_below_one_half(leak, method):
    assert_no_leak(LEAKS[leak](SVC(kernel="linear" if "sup" in leak else "rbf")), method)


def test_the_leak_that_counting_support_vectors_falls_for_is_closed():
    leaky = make_pipeline(SupervisedProjection(2), SVC(kernel="linear"))
    size = len(clone(leaky).fit(*coin_flips(0))[-1].support_)
    assert compression_upper(size, 120, inequality="binomial", n_errors=0, delta=0.05) < 0.3

    def support(estimator, X, y):
        return estimator.fit(X, y).inner_[-1].support_

    def hide_errors(estimator, X, y):
        return np.r_[y.argmin(), np.flatnonzero(y == 1)]

    assert_no_leak(Boxed(leaky), Compression(support))
    assert_no_leak(Boxed(leaky), Compression(batch_size=15, best_round=True))
    assert_no_leak(Boxed(leaky), Compression(pick="any", batch_size=15, best_round=True))
    # No error is left outside this subset; only the price of choosing it keeps the bound true.
    assert_no_leak(DummyClassifier(strategy="constant", constant=0), Compression(hide_errors))


@pytest.mark.parametrize(
    ("method", "noise", "slack"),
    [
        (Compression(), 0, 0.12),
        (Compression(max_rounds=3), 0.1, 0.16),
        (Compression(pick="any", max_rounds=3, best_round=True), 0.1, 0.2),
        (Compression(head_start=True, max_rounds=3), 0.1, 0.17),
        (Compression(lambda _, X, y: np.argsort(abs(X[:, 0] - 0.5))[:2]), 0.1, 0.3),
    ],
)
def test_a_known_true_error_is_covered_and_not_by_far(method, noise, slack):
    gaps = []
    for seed in range(50):
        generator = np.random.default_rng([seed, 2])
        x = generator.random((100, 1))
        labels = (x[:, 0] > 0.5) ^ (generator.random(100) < noise)
        search = CertifiedSearch(Threshold(), method=method, confidence_level=0.8)
        search.set_params(random_state=seed, independent=True).fit(x, labels.astype(int))
        off = abs(getattr(search.best_estimator_, "cut_", 0) - 0.5)  # a constant is off by half
        gaps.append(claim_of(search).upper - (noise + off * (1 - 2 * noise)))
    assert_covers(np.sum(np.array(gaps) < 0), len(gaps), delta=0.2)
    assert np.median(gaps) < slack


def test_a_tolerance_certifies_the_miss_rate_of_a_regressor():
    misses = []
    for seed in range(15):
        generator = np.random.default_rng([seed, 3])
        x = generator.normal(size=(200, 1))
        targets = 3 * x[:, 0] + generator.normal(size=200)
        search = fit(LinearRegression(), Compression(tolerance=2.5), x, targets, random_state=seed)
        line, claim = search.best_estimator_, search.certificate_["miss_rate"]
        error = stats.norm(line.intercept_, math.hypot(1, line.coef_[0] - 3))
        misses.append(claim.upper < error.cdf(-2.5) + error.sf(2.5))
        assert (claim.theorem, claim.n) == ("campi-garatti", 200)
        assert claim.upper < 0.25
    assert_covers(sum(misses), len(misses))


def test_other_losses_take_the_kl_form():
    regression = fit(
        SVR(epsilon=0.4), Compression("support-vectors"), X, X[:, 0], cap=2, independent=True
    )
    brier = fit(LogisticRegression(), Compression(max_rounds=5), metrics="brier")
    for search in (regression, brier):
        assert claim_of(search).theorem == "compression-kl"
        assert claim_of(search).estimate < claim_of(search).upper < 0.9


def test_accuracy_picks_the_same_round_as_error():
    method = Compression(head_start=True, max_rounds=6)
    error, accuracy = (claim_of(fit(SVC(), method, metrics=m)) for m in ("error", "accuracy"))
    assert accuracy.lower == pytest.approx(1 - error.upper)


def test_candidates_share_the_budget_and_the_least_bound_wins():
    search = fit(SVC(), Compression(prior=[1, 3], batch_size=5), param_grid={"C": [0.01, 100]})
    assert search.best_params_ == {"C": 100}
    assert claim_of(search).delta == pytest.approx(0.0375)


def test_indices_count_among_all_rows_when_some_are_set_aside():
    search = fit(make_pipeline(StandardScaler(), SVC()), Compression(max_rounds=3))
    aside, model = search.set_aside_indices_, search.best_estimator_
    assert np.allclose(model[0].mean_, X[aside].mean(axis=0))
    assert not np.isin(search.compression_indices_, aside).any()
    wrong = np.setdiff1d(np.flatnonzero(search.predict(X) != y), aside)
    assert np.isin(wrong, search.compression_indices_).all()


@pytest.mark.parametrize(
    "convert", [sparse.csr_array, pd.DataFrame, pl.DataFrame, np.ndarray.tolist]
)
def test_every_kind_of_table_gives_the_same_rows(convert):
    method, names = Compression(head_start=True, max_rounds=3), np.array(["a", "b"])[y]
    plain, other = (fit(SVC(gamma=1), method, table, names) for table in (X, convert(X)))
    assert np.array_equal(plain.fitted_indices_, other.fitted_indices_)
    assert claim_of(plain) == claim_of(other)


def test_text_that_reaches_the_final_estimator_is_ordered_too():
    texts = [f"{word} thing{i}" for i in range(20) for word in ("good", "bad")]
    labels = np.arange(40) % 2
    model = VotingClassifier([("words", make_pipeline(CountVectorizer(), MultinomialNB()))])
    assert claim_of(fit(model, Compression(), texts, labels)).upper < 0.3
    order, backward = content_order(texts, labels, 0), content_order(texts[::-1], labels[::-1], 0)
    assert np.array_equal(order, 39 - backward)
    assert not np.array_equal(order, content_order(texts, labels, 1))


def test_too_few_rows_give_a_constant_and_say_so():
    for rule in (lambda *_: [], lambda *_: [0, 1, 2]):
        search = fit(KNeighborsClassifier(), Compression(rule))
        assert isinstance(search.best_estimator_, DummyClassifier)
        assert "is a constant" in str(search.certificate_)
    assert fit(NearestCentroid(), Compression(max_rounds=6)).score(X, y) > 0.5


@pytest.mark.parametrize("bound", ["campi-garatti", "binomial"])
def test_picking_no_row_is_called_a_hold_out_right_under_the_headline(bound):
    rows = make_blobs(100, centers=[[0, 0], [20, 20]], random_state=0)
    nothing, some = (
        fit(SVC(), Compression(bound=bound, head_start=h), *rows) for h in (True, False)
    )
    assert str(nothing.certificate_).splitlines()[1].startswith("It compressed nothing, so this is")
    assert "from the 30 set-aside rows alone and was tested on the other 70" in str(
        nothing.certificate_
    )
    assert not some.certificate_.cautions
    for search, n_picked in ((nothing, 0), (some, len(some.fitted_indices_))):
        assert (
            search.n_picked_ == search.certificate_.provenance["measured"]["n_picked"] == n_picked
        )


def test_the_share_of_the_compression_set_is_not_called_a_measured_error():
    error, accuracy = (
        fit(SVC(), Compression(max_rounds=3), metrics=m) for m in ("error", "accuracy")
    )
    share = len(error.compression_indices_) / 150
    assert f"\n{share:.1%} of rows picked or still wrong, n = 150." in str(error.certificate_)
    assert f"({1 - share:.1%} of rows right without being picked," in str(claim_of(accuracy))


def test_a_missed_requirement_is_given_a_size_at_the_same_share_of_rows_picked():
    certificate = fit(SVC(), Compression(max_rounds=3)).certificate_
    claim = certificate["error"]
    target = round((claim.estimate + claim.upper) / 2, 3)
    (verdict,) = check_requirements(certificate, f"error<={target}").each
    assert "of rows picked or still wrong is the truth" in verdict.text
    (size,) = forecast_sizes([claim], target)
    assert campi_garatti_upper(round(size * claim.estimate), size, delta=0.05) < target
    assert size < 10 * claim.n


def test_a_large_share_of_picked_rows_is_not_blamed_on_the_model():
    rows, labels = make_blobs(3_000, centers=[[0, 0], [20, 20]], random_state=0)
    few, many = (
        check_requirements(
            fit(SVC(kernel="linear"), Compression(), rows[:n], labels[:n]).certificate_, "error<=1%"
        ).each[0]
        for n in (30, 3_000)
    )
    assert many.text.startswith("PASS")
    assert "More rows could help if few are still wrong" in few.text


def test_any_wrong_row_serves_better_than_the_worst_on_noisy_labels():
    rows, labels = make_blobs(600, centers=[[0] * 5, [2] * 5], random_state=0)
    labels[::8] = 1 - labels[::8]
    worst, anyone = (
        fit(
            LogisticRegression(),
            Compression(pick=pick, max_rounds=20, best_round=True),
            rows,
            labels,
        )
        for pick in ("worst", "any")
    )
    assert 1 / 8 < claim_of(anyone).upper < claim_of(worst).upper


def test_a_constant_does_not_hide_a_wrong_setting():
    with pytest.raises(ValueError, match="'C' parameter"):
        fit(SVC(C=-1), Compression(max_rounds=3))


def test_a_vacuous_claim_says_why():
    claim = claim_of(fit(SVC(), Compression(lambda _, X, y: np.arange(len(y)))))
    assert claim.is_vacuous
    assert "too large" in claim.note


@pytest.mark.parametrize(
    ("estimator", "method", "options", "message"),
    [
        (SVC(kernel="precomputed"), Compression(), {}, "precomputed.*HoldOut"),
        (GibbsLinearClassifier(), Compression(), {}, "deterministic.*PACBayes"),
        (SVC(), Compression("condensed"), {}, "needs KNeighborsClassifier.*Pick-to-Learn"),
        (SGDClassifier(), Compression("support-vectors"), {}, "needs SVC"),
        (SVC(), Compression("support-vectors", bound="campi-garatti"), {}, "only Pick-to-Learn"),
        (SVC(), Compression("support-vectors", head_start=True), {}, "is for Pick-to-Learn"),
        (SVC(), Compression(), {"two_sided": True}, "no lower side"),
        (SVC(), Compression(), {"metrics": "brier"}, "needs probabilities"),
        (SVC(), Compression(), {"metrics": "recall"}, "one bounded mean loss"),
        (SVR(), Compression(bound="binomial"), {}, "not a 0-1 loss"),
        (SVC(), Compression(tolerance=1), {}, "regressor's miss rate"),
        (SVR(), Compression(tolerance=-1), {}, "at least 0"),
        (SVC(), Compression("all"), {}, "subset must be one of"),
        (SVC(), Compression(bound="wald"), {}, "bound must be one of"),
        (SVC(), Compression(best_round="no"), {}, "best_round must be one of"),
        (SVC(), Compression(pick="best"), {}, "pick must be one of"),
        (SVC(), Compression(batch_size=0), {}, "whole number"),
    ],
)
def test_refusals_come_before_any_fit(estimator, method, options, message, monkeypatch):
    monkeypatch.setattr(type(estimator), "fit", lambda *_: pytest.fail("fitted"))
    with pytest.raises(ValueError, match=message):
        fit(estimator, method, **options)


@pytest.mark.parametrize("chosen", [[-1], [150], [0.5], [True, False], None])
def test_a_rule_must_name_rows(chosen):
    with pytest.raises(ValueError, match="positions from 0 to 149"):
        fit(SVC(), Compression(lambda *_: chosen))
