import math

import numpy as np
import pytest
from scipy import sparse, stats
from sklearn.base import clone
from sklearn.datasets import make_moons
from sklearn.dummy import DummyRegressor
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier

from riskbound import CertifiedSearch, Loss, Stability
from riskbound.bounds import (
    hypothesis_stability_upper,
    removal_stability_upper,
    uniform_stability_upper,
)
from riskbound.methods.stability.regularised import ridge_distance
from riskbound.selection.kinds import logistic
from tests.coverage import assert_covers
from tests.methods.leaks import LEAKS, assert_no_leak, coin_flips

X, y = make_moons(80, noise=0.3, random_state=0)


def fit(estimator, method=None, X=X, y=y, **options):
    search = CertifiedSearch(estimator, method=method or Stability(), **options)
    search.set_params(error_score="raise").fit(X, y).certificate_.verify()
    return search


def claim_of(search):
    return search.certificate_.claims[0]


def hinge(C, **options):
    return LinearSVC(C=C, loss="hinge", **options)


def two_clouds(seed, n):
    """The class is the sign of the first column's mean, 3 standard deviations from 0."""
    generator = np.random.default_rng([seed, 4])
    signs = generator.choice([-1, 1], n)
    return generator.normal(size=(n, 2)) + np.outer(signs, [3, 0]), signs


@pytest.mark.parametrize(
    ("estimator", "targets", "options"),
    [
        (KNeighborsClassifier(1), y, {}),
        (KNeighborsClassifier(3, p=1, weights="distance"), y, {"metrics": "brier"}),
        (KNeighborsRegressor(4, metric="cosine"), X[:, 1], {"cap": 10, "independent": True}),
    ],
)
def test_neighbours_are_bounded_from_their_leave_one_out_loss(estimator, targets, options):
    search = fit(estimator, y=targets, confidence_level=0.5, **options)
    method = "predict_proba" if "metrics" in options else "predict"
    left_out = cross_val_predict(estimator, X, targets, cv=LeaveOneOut(), method=method)
    errors = (left_out[:, 1] - y) ** 2 if "metrics" in options else abs(left_out - targets)
    width = math.sqrt((0.5 + 3 * estimator.n_neighbors) / (80 * 0.5)) * options.get("cap", 1)
    assert claim_of(search).upper == pytest.approx(errors.mean() + width)
    assert np.allclose(search.predict(X + 0.1), clone(estimator).fit(X, targets).predict(X + 0.1))


def test_neighbours_cover_on_tied_rows_that_are_sorted_by_class():
    """With ties settled by position, each row's twin would be of its own class or of class 0."""
    rates, gaps = np.array([0.2, 0.5, 0.9]), []
    for seed in range(40):
        generator = np.random.default_rng([seed, 5])
        cells = generator.integers(3, size=400)
        labels = (generator.random(400) < rates[cells]).astype(int)
        order = np.argsort(labels)
        rows = cells[order, None], labels[order]
        options = {"confidence_level": 0.5, "random_state": seed, "independent": True}
        search = fit(KNeighborsClassifier(1), None, *rows, **options)
        true = np.abs(search.predict([[0], [1], [2]]) - rates).mean()
        gaps.append(claim_of(search).upper - true)
    assert_covers(np.sum(np.array(gaps) < 0), len(gaps), delta=0.5)
    assert np.mean(gaps) == pytest.approx(math.sqrt(3.5 / 200), abs=0.02)


@pytest.mark.parametrize("leak", [leak for leak in LEAKS if leak != "class-weights"])
def test_coin_flips_are_not_certified_below_one_half(leak):
    # From about 350 rows, a leave-one-out loss near 0 would be certified below one half.
    uppers = assert_no_leak(
        LEAKS[leak](KNeighborsClassifier(1)), Stability(), n_rows=500, n_columns=200
    )
    assert uppers.min() < 1
    assert_no_leak(LEAKS[leak](hinge(1e-4)), Stability())


@pytest.mark.parametrize("estimator", [hinge(3e-6), logistic(3e-6, fit_intercept=False)])
def test_linear_classifiers_cover_a_known_error(estimator):
    for seed in range(3):
        search = fit(estimator, None, *two_clouds(seed, 10_000), random_state=seed)
        linear, claim = search.best_estimator_[-1], claim_of(search)
        length = np.linalg.norm(linear.coef_)
        # The limiter moves only far rows, which stay on their side of the boundary.
        true = stats.norm.sf((3 * linear.coef_[0, 0] - abs(linear.intercept_)) / length)
        assert true < claim.upper < 0.7
        assert (claim.n, claim.delta) == (9000, pytest.approx(0.05 / 4))
        assert len(search.certificate_.assumptions) == 2


@pytest.mark.parametrize(
    ("estimator", "row", "reaches"),
    [
        (hinge(1e-3, fit_intercept=False), [1e6, 0], 0.99),
        (hinge(1e-3, intercept_scaling=3), [1e6, 0], 0.99),
        (logistic(1e-3, fit_intercept=False, tol=1e-10), [1e6, 0], 0.45),
        (Ridge(500, fit_intercept=False), [1e6, 0], 0.55),
        (KernelRidge(alpha=500, kernel="rbf"), [1e6, 0], 0.8),
        (KernelRidge(alpha=9000, kernel="poly", degree=2, coef0=2), [1e6, 0], 0.6),
    ],
)
def test_the_worst_replacement_stays_within_the_constant_and_comes_near(estimator, row, reaches):
    """One far row takes either extreme target; the model is compared at that very row."""
    classifies = hasattr(estimator, "decision_function")
    method, outputs = Stability(radius=2, target_bound=1, margin=1), []
    for target in (-1, 1):
        rows, targets = (
            np.vstack([row, X]),
            np.append(target * (1 if classifies else 99), 2 * y - 1),
        )
        search = fit(estimator, method, rows, targets, cap=None if classifies else 1)
        outputs.append((search.decision_function if classifies else search.predict)([row])[0])
    constant = search.cv_results_["complexity"][0]
    assert reaches * constant < outputs[1] - outputs[0] <= constant * (1 + 1e-9)


@pytest.mark.parametrize(
    ("estimator", "sloppy", "exact"),
    [
        (hinge(0.05), {"max_iter": 1}, {"tol": 1e-10, "max_iter": 10**5}),
        (logistic(0.05, fit_intercept=False), {"max_iter": 1}, {"tol": 1e-12}),
        (Ridge(20, fit_intercept=False), {"solver": "lsqr", "max_iter": 1}, {}),
    ],
)
@pytest.mark.parametrize("convert", [np.asarray, sparse.csr_array])
def test_an_unconverged_solver_is_paid_for(estimator, sloppy, exact, convert):
    method, directions = Stability(radius=2, target_bound=1), 2 * X / np.hypot(*X.T)[:, None]
    rough, fine = (
        fit(clone(estimator).set_params(**options), method, convert(X), cap=1)
        for options in (sloppy, exact)
    )
    output = "predict" if isinstance(estimator, Ridge) else "decision_function"
    apart = abs(getattr(rough, output)(directions) - getattr(fine, output)(directions)).max()
    assert 1e-3 < apart <= claim_of(rough).inputs["solver_error"] < 30 * apart
    assert claim_of(fine).inputs["solver_error"] < 1e-3


@pytest.mark.parametrize(("metric", "slope"), [("capped_mae", 1 / 9), ("capped_mse", 2 / 3)])
def test_ridge_is_scored_on_the_true_targets_at_the_losss_slope(metric, slope):
    targets = np.append(50.0, X[1:, 0])
    method = Stability(target_bound=1)
    search = fit(KernelRidge(alpha=80, kernel="rbf"), method, X, targets, metrics=metric, cap=9)
    errors = abs(search.predict(X) - targets) ** (2 if metric == "capped_mse" else 1)
    assert claim_of(search).estimate == pytest.approx(np.minimum(errors, 9).mean())
    assert claim_of(search).inputs["stability"] == pytest.approx(2 * slope * 1.5 / 80)


def test_ridge_covers_a_known_error_around_a_centre_from_set_aside_rows():
    generator = np.random.default_rng(0)
    x = generator.choice([-1.0, 1.0], (10_000, 1))
    targets = 1000 + x[:, 0] + generator.uniform(-1, 1, 10_000)
    method = Stability(centre_targets=True)
    search = fit(Ridge(5000, fit_intercept=False), method, x, targets, cap=4, two_sided=True)
    offsets = search.predict([[-1], [1]]) - [999, 1001]
    true, claim = np.mean((1 + offsets**2) / 2), claim_of(search)
    assert 0 < claim.lower < true < claim.upper < 1.2
    assert search.best_estimator_[-1].centre == np.median(targets[search.set_aside_indices_])


def test_ties_do_not_favour_the_first_rows_of_a_sorted_table():
    rows = np.zeros((20, 1)), np.arange(20) > 1
    searches = [fit(KNeighborsClassifier(1), None, *rows, random_state=seed) for seed in range(10)]
    assert sum(search.predict([[0]])[0] for search in searches) >= 6


def test_ridges_solver_error_is_the_gradient_times_the_radius_and_slope():
    rough = Ridge(20, fit_intercept=False, solver="lsqr", max_iter=1)
    search = fit(rough, Stability(radius=5, target_bound=1), cap=2)  # no row is as long as 5
    gradient = search.best_estimator_[-1].coef_ + X.T @ (search.predict(X) - y) / 20
    assert claim_of(search).inputs["solver_error"] == pytest.approx(2.5 * np.linalg.norm(gradient))


def test_a_wrong_dual_coefficient_counts_in_the_kernels_norm():
    rows, targets = np.array([[3.0]]), np.array([1.0])
    model = KernelRidge(alpha=100).fit(rows, targets)
    model.dual_coef_ += 0.1  # which moves the weight by 0.3
    assert 0.3 <= ridge_distance(model, rows, model.predict(rows) - targets, 100, 9) < 0.33


def test_the_target_bound_comes_from_set_aside_rows_alone():
    ridge = Ridge(80, fit_intercept=False)
    first = fit(ridge, y=X[:, 0], cap=1, independent=True)
    aside = np.isin(np.arange(80), first.set_aside_indices_)
    second = fit(ridge, y=np.where(aside, 1, 50) * X[:, 0], cap=1, independent=True)
    assert claim_of(first).inputs["stability"] == claim_of(second).inputs["stability"]


def test_the_radius_comes_from_set_aside_rows_alone():
    first = fit(hinge(0.01))
    aside = np.isin(np.arange(80), first.set_aside_indices_)
    second = fit(hinge(0.01), X=np.where(aside[:, None], X, 50 * X))
    assert first.best_estimator_[0].radius == second.best_estimator_[0].radius
    assert claim_of(first).is_vacuous
    assert "thousands of rows" in claim_of(first).note


def test_classes_that_only_the_certifying_rows_name_are_an_assumption():
    search = fit(hinge(0.01), Stability(radius=1))
    assert claim_of(search).n == 80
    assert "0 and 1 are the only classes" in search.certificate_.assumptions
    assert len(fit(hinge(0.01), Stability(radius=1), labels=[0, 1]).certificate_.assumptions) == 2


@pytest.mark.parametrize(
    ("notion", "bound", "factor"),
    [
        ("uniform", uniform_stability_upper, 1),
        ("pointwise", hypothesis_stability_upper, 1),
        ("uniform-removal", removal_stability_upper, 80 / 79),
        ("hypothesis", hypothesis_stability_upper, 80 / 79),
    ],
)
def test_an_own_constant_is_applied_and_recorded(notion, bound, factor):
    method = Stability(lambda estimator, n: 1 / (n - 2), notion=notion)
    search = fit(DummyRegressor(), method, cap=1, confidence_level=0.5)
    assert claim_of(search).upper == pytest.approx(bound(0.5 * factor, 1 / 78, 80, delta=0.5))
    assert claim_of(search).upper < 1
    assert f"{1 / 78!r} of the loss's range (the caller's" in search.certificate_.assumptions[-1]
    assert "rests on the caller's word" in str(search.certificate_).splitlines()[1]


@pytest.mark.parametrize("notion", ["uniform", "uniform-removal"])
def test_a_uniform_constant_that_the_rows_refute_is_refused(notion):
    with pytest.raises(ValueError, match=r"constant 0\.001 is false.*HoldOut"):
        fit(DecisionTreeClassifier(), Stability(0.001, notion=notion), *coin_flips(0, 60, 5))


def test_an_estimator_that_overwrites_its_input_is_scored_on_the_true_rows():
    method = Stability(1, notion="pointwise")
    search = fit(LinearRegression(copy_X=False), method, X + 5, X[:, 0], cap=1, independent=True)
    assert claim_of(search).estimate < 1e-9


@pytest.mark.parametrize(
    ("estimator", "options", "message"),
    [
        (SVC(), {}, "no stability constant.*LinearSVC.*HoldOut"),
        (SVC(kernel="precomputed"), {}, "precomputed"),
        (LogisticRegression(), {}, "intercept is not penalised"),
        (Ridge(), {}, "intercept is not penalised"),
        (LogisticRegression(fit_intercept=False, l1_ratio=1), {}, "pure L2"),
        (LinearSVC(), {}, "slope of its loss"),
        (LEAKS["class-weights"](hinge(1)), {}, "class weights"),
        (hinge(1), {"y": np.arange(80) % 3}, "two classes, not 3"),
        (hinge(1), {"labels": [0, 1, 2]}, "two classes, not 3"),
        (hinge(1), {"two_sided": True}, "no lower side"),
        (logistic(1, fit_intercept=False), {"metrics": "brier"}, "error rate"),
        (Ridge(0, fit_intercept=False), {}, "positive, finite alpha"),
        (Ridge(fit_intercept=False, positive=True), {}, "positive=False"),
        (KernelRidge(), {"metrics": Loss(np.not_equal, (0, 1))}, "change slowly"),
        (KernelRidge(kernel="sigmoid"), {}, "indefinite"),
        (KernelRidge(kernel="poly", coef0=-1), {}, "semidefinite"),
        (KNeighborsClassifier(metric="mahalanobis"), {}, "metric may depend"),
        (KNeighborsClassifier(weights=np.sqrt), {}, "weights may depend"),
        (SVC(), {"method": Stability(0.1)}, "both a constant and the notion"),
        (SVC(), {"method": Stability(-1, notion="uniform")}, "from 0 up"),
        (Ridge(), {"method": Stability(0.1, notion="uniform")}, "Give the search a cap"),
        (hinge(1), {"method": Stability(radius=0)}, "radius must be"),
    ],
)
def test_refusals_come_before_any_fit(estimator, options, message, monkeypatch):
    monkeypatch.setattr(type(estimator), "fit", lambda *_: pytest.fail("fitted"))
    with pytest.raises(ValueError, match=message):
        fit(estimator, **options)


def test_neighbours_say_how_many_rows_they_need():
    search = fit(KNeighborsClassifier(1))
    mean, needed = claim_of(search).estimate, search.rows_needed_
    exact = 3.5 / (0.05 * (0.5 - mean) ** 2)  # the moons are of one size
    assert exact <= needed < exact + 10
    assert f"about {needed} rows to beat always giving one answer; there are 80" in str(
        search.certificate_
    )
    assert fit(KNeighborsClassifier(1), metrics="accuracy").rows_needed_ == needed
    assert fit(KNeighborsClassifier(1), two_sided=True).rows_needed_ >= 2 * exact


def test_the_rows_needed_count_those_that_are_set_aside():
    """Two far clusters: no row is ever wrong, so a new table measures just what this one did."""

    def search_on(n):
        labels = np.arange(n) % 2
        rows = labels[:, None] + np.random.default_rng(0).normal(size=(n, 1)) / 100
        scaled = LEAKS["scaler"](KNeighborsClassifier(1))
        return fit(scaled, Stability(set_aside=0.3), rows, labels, independent=True)

    needed = search_on(100).rows_needed_
    enough, too_few = search_on(needed), search_on(needed - 20)
    assert claim_of(enough).upper < 0.5 < claim_of(too_few).upper
    assert (enough.rows_needed_, claim_of(enough).note) == (None, None)


@pytest.mark.parametrize("classifies", [True, False])
def test_as_many_copies_of_the_rows_as_a_linear_model_asks_for_are_enough(classifies):
    rows, signs = two_clouds(0, 100)

    def search_on(times):
        n, method = 100 * times, Stability(radius=1, target_bound=1)
        model = hinge(0.5 / n, fit_intercept=False) if classifies else Ridge(n, fit_intercept=False)
        table = np.tile(rows, (times, 1)), np.tile(signs, times)
        search = fit(model, method, *table, cap=None if classifies else 2, independent=True)
        return search, claim_of(search).upper < search.summary_["constant"]["value"]

    first, is_useful = search_on(1)
    times = math.ceil(first.rows_needed_ / 100)
    assert (is_useful, search_on(times)[1], search_on(int(0.8 * times))[1]) == (False, True, False)


def test_a_model_that_is_no_better_than_a_constant_is_promised_no_size():
    search = fit(KNeighborsClassifier(1), None, np.arange(40)[:, None] ** 2, np.arange(40) % 4 == 0)
    assert search.rows_needed_ is None
    assert "would not beat always giving one answer" in claim_of(search).note
    assert claim_of(search).estimate == 0.5  # so the bound is 1 up to 3.5 / (0.05 / 4) = 280 rows
    assert "about 290 rows to rule anything out" in claim_of(search).note


def test_a_candidate_that_needs_fewer_rows_than_the_winner_is_named():
    rows = make_moons(60, noise=0.3, random_state=0)
    search = fit(KNeighborsClassifier(), None, *rows, param_grid={"n_neighbors": [1, 5]})
    sizes = search.cv_results_["rows_needed"]
    assert (search.best_index_, search.rows_needed_) == (1, sizes[0])
    assert (
        f"(n_neighbors=1), would be useful from about {sizes[0]:,.0f} rows" in claim_of(search).note
    )
