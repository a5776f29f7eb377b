import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from scipy.special import softmax
from scipy.stats import multivariate_normal
from sklearn.datasets import make_classification
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from sklearn.utils.estimator_checks import parametrize_with_checks
from threadpoolctl import threadpool_limits

from riskbound.models import kernel
from riskbound.models.blend import Blend
from riskbound.models.kernel import KernelClassifier, KernelRegressor
from riskbound.models.mixtures import MixtureClassifier
from riskbound.models.network import NetworkClassifier, NetworkRegressor
from riskbound.models.ramps import Ramps
from riskbound.models.rank_scaler import RankScaler
from riskbound.models.target_scale import TargetScale
from riskbound.models.text import TfidfEncoder, has_free_text


def wave(n_rows, n_columns=6, noise=0.1):
    rng = np.random.default_rng(0)
    X = rng.uniform(-2, 2, (n_rows, n_columns))
    return X, np.sin(2 * X[:, 0]) * X[:, 1] + noise * rng.normal(size=n_rows)


@parametrize_with_checks(
    [
        KernelClassifier(),
        KernelRegressor(smooth=True),
        KernelRegressor(city_block=True, absolute=True),
        MixtureClassifier(),
        RankScaler(),
        Ramps(),
    ]
)
def test_scikit_learns_contract(estimator, check):
    check(estimator)


@pytest.mark.parametrize("smooth", [False, True])
def test_with_a_plain_distance_it_is_kernel_ridge_on_every_copy_of_a_row(smooth):
    X, y = wave(150)
    X[:40] = X[40:50].repeat(4, axis=0)
    model = KernelRegressor(0.3, smooth, n_rounds=0, random_state=0).fit(X[:120], y[:120])
    assert len(model.rows_) == 80
    distances = cdist(X, X[:120]) / np.sqrt(2 * X[:120].var(axis=0).sum())
    gram = (1 + distances) * np.exp(-distances) if smooth else np.exp(-distances / 2)
    mean = y[:120].mean()
    plain = KernelRidge(alpha=0.3, kernel="precomputed").fit(gram[:120], y[:120] - mean)
    np.testing.assert_allclose(model.predict(X), plain.predict(gram) + mean, atol=1e-6)


@pytest.mark.parametrize("most_mixed", [300, 5], ids=["rotated", "only weighted"])
@pytest.mark.parametrize("smooth", [False, True])
def test_the_learned_distance_sees_past_useless_columns(smooth, most_mixed, monkeypatch):
    monkeypatch.setattr(kernel, "_MOST_COLUMNS_MIXED", most_mixed)
    X, y = wave(900, 8)
    plain, learned = (
        KernelRegressor(0.01, smooth, n, 0).fit(X[:600], y[:600]).score(X[600:], y[600:])
        for n in (0, 2)
    )
    assert plain < 0.6
    assert learned > 0.85


def test_with_city_blocks_it_is_kernel_ridge_on_summed_gaps():
    X, y = wave(150)
    model = KernelRegressor(0.3, n_rounds=0, city_block=True).fit(X[:120], y[:120])
    width = 4 * np.abs(X[:120] - X[:120].mean(axis=0)).mean(axis=0).sum()
    gram, mean = np.exp(-cdist(X, X[:120], "cityblock") / width), y[:120].mean()
    plain = KernelRidge(alpha=0.3, kernel="precomputed").fit(gram[:120], y[:120] - mean)
    np.testing.assert_allclose(model.predict(X), plain.predict(gram) + mean, atol=1e-6)
    with pytest.raises(ValueError, match="needs Euclidean distances"):
        KernelRegressor(smooth=True, city_block=True).fit(X, y)


def test_city_blocks_keep_the_columns_that_matter():
    X, _ = wave(500, 60)
    y = 3 * (X[:, 58] > 0) + X[:, 59]
    model = KernelRegressor(0.015, random_state=0, city_block=True).fit(X[:400], y[:400])
    assert model.rows_.shape[1] == 32
    assert model.score(X[400:], y[400:]) > 0.9


def test_the_absolute_kernel_follows_the_median_and_not_the_outliers():
    X = wave(400)[0][:, :1]
    median = np.sin(X[:, 0])
    y = median + 10 * (np.arange(400) % 8 == 0)
    squared, absolute = (
        np.abs(KernelRegressor(0.1, True, absolute=each).fit(X, y).predict(X) - median).mean()
        for each in (False, True)
    )
    assert squared > 1
    assert absolute < 0.3


def test_with_few_rows_a_mixture_is_one_gaussian_for_each_class():
    X, _ = wave(50, 3)
    y = np.arange(50) < 20
    logs = [
        multivariate_normal(rows.mean(axis=0), np.cov(rows.T, ddof=0) + 0.05 * np.eye(3)).logpdf(X)
        + np.log(len(rows))
        for rows in (X[~y], X[y])
    ]
    expected = softmax(np.transpose(logs) / 2, axis=1)
    np.testing.assert_allclose(MixtureClassifier().fit(X, y).predict_proba(X), expected)


@pytest.mark.parametrize("n_idle", [0, 100])
def test_a_mixture_learns_classes_that_share_their_mean_and_covariance(n_idle):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=2_000)
    angle = np.pi / 2 * rng.integers(4, size=2_000) + np.pi / 4 * y
    X = np.column_stack([np.cos(angle), np.sin(angle), np.zeros((2_000, n_idle))])
    X = 4 * X + 0.3 * rng.normal(size=X.shape)
    y[0] = 2  # a class of one row
    model = MixtureClassifier(random_state=0).fit(X[:1_800], y[:1_800])
    assert model.means_.shape[1] == min(X.shape[1], 64)
    assert model.score(X[1_800:], y[1_800:]) > 0.95


def test_cells_predict_almost_as_one_solution_would_and_each_row_alone(monkeypatch):
    X, y = wave(1_500, 3)
    whole = KernelRegressor(random_state=0).fit(X[:1_200], y[:1_200])
    monkeypatch.setattr(kernel, "_MOST_ROWS_WHOLE", 400)
    monkeypatch.setattr(kernel, "_ROWS_PER_CELL", 300)
    cut = KernelRegressor(random_state=0).fit(X[:1_200], y[:1_200])
    assert cut.cells_.shape == (12, 300)
    assert np.abs(cut.predict(X[1_200:]) - whole.predict(X[1_200:])).mean() < 0.01
    alone = [cut.predict(row[None])[0] for row in X[:20]]
    np.testing.assert_allclose(alone, cut.predict(X)[:20], atol=1e-6)


def test_the_kernel_model_is_the_same_on_any_number_of_threads():
    X, y = wave(700)
    found = []
    for n_threads in (1, 2):
        with threadpool_limits(n_threads):
            found.append(KernelRegressor(random_state=0).fit(X, y).predict(X).tolist())
    assert found[0] == found[1]


def test_a_network_learns_named_classes_despite_a_class_of_one_row():
    X, y = make_classification(1_500, 6, n_informative=4, class_sep=2, random_state=0)
    names = np.array(["no", "yes", "odd"], object)[np.r_[2, y[1:]]]
    for labels in (names, np.where(y, "yes", "no")):
        model = NetworkClassifier((16,), 10_000, random_state=0).fit(X[:1_200], labels[:1_200])
        assert model.score(X[1_200:], labels[1_200:]) > 0.9
        assert model.predict_proba(X).shape == (1_500, len(set(labels)))


def test_a_network_takes_a_target_of_any_scale():
    X, _ = wave(1_300)
    y = 1e9 + 1e3 * np.abs(X[:, 0])
    model = NetworkRegressor((32,), random_state=0).fit(X[:1_100], y[:1_100])
    assert model.score(X[1_100:], y[1_100:]) > 0.9


def test_ranks_keep_the_order_and_tame_a_tail():
    X = np.sort(np.random.default_rng(0).lognormal(0, 3, (500, 1)), axis=0)
    scaler = RankScaler().fit(X)
    scaled = scaler.transform(X)[:, 0]
    assert (np.diff(scaled) > 0).all()
    assert np.ptp(scaled[50:450]) > 100 * np.ptp(StandardScaler().fit_transform(X)[50:450]) / 10
    assert scaler.transform([[1e30]]) == scaled[-1]


@pytest.mark.parametrize("targets", [[1, 5, 900], [0, 0, 7], [-40, 2, 3], [0, 0, 0], [4, 4, 4]])
def test_the_logarithm_of_any_target_comes_back(targets):
    y = np.array(targets, float)[:, None]
    scale = TargetScale(logarithm=True).fit(y)
    np.testing.assert_allclose(scale.inverse_transform(scale.transform(y)), y, atol=1e-9)


def test_text_is_sparse_and_other_columns_follow_it():
    notes = [f"item {n} was {'late' if n % 2 else 'fine'} we are told" for n in range(40)]
    rows = pd.DataFrame({"note": [*notes[:-1], None], "age": np.arange(40.0) % 7})
    assert has_free_text(rows)
    assert not has_free_text(rows.assign(note=["a very long name", "another long name"] * 20))
    encoded = TfidfEncoder().fit(rows).transform(rows).toarray()
    np.testing.assert_allclose(np.square(encoded[:, :-1]).sum(axis=1), [1] * 39 + [0])
    assert np.corrcoef(encoded[:, -1], rows.age)[0, 1] == pytest.approx(1)
    assert TfidfEncoder(text_only=True).fit_transform(rows).min() == 0


def test_a_blend_is_the_weighted_mean_even_if_a_step_overwrites_its_input():
    X, y = wave(60)
    scaler = StandardScaler(copy=False).fit(X)
    lines = [LinearRegression().fit(scaler.transform(X.copy()), y * k) for k in (1, 2)]
    members = [*(make_pipeline(scaler, line) for line in lines), LinearRegression().fit(X, -y)]
    expected = np.dot([0.5, 0.3, 0.2], [each.predict(X.copy()) for each in members])
    blend = Blend(members, [0.5, 0.3, 0.2])
    np.testing.assert_allclose(blend.predict(X), expected)
    assert not hasattr(blend, "predict_proba")


def test_a_blend_has_probabilities_where_a_member_has_none_or_lacks_a_class():
    X, y = make_classification(200, n_informative=5, n_classes=3, class_sep=3, random_state=0)
    members = [LinearSVC().fit(X, y), LogisticRegression().fit(X[y > 0], y[y > 0])]
    blend = Blend(members, [0.7, 0.3], [0.2, 1.0])
    np.testing.assert_allclose(blend.predict_proba(X).sum(axis=1), 1)
    assert blend.score(X, y) > 0.95
    assert set(Blend(members, [0.7, 0.3], [0.2, 1.0], [1e9, 1, 1]).predict(X)) == {0}
