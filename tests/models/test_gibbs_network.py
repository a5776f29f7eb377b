"""The Gaussian last layer: its chances against quadrature, and against drawing the weights."""

import numpy as np
import pytest
from scipy import integrate, special, stats
from sklearn.datasets import make_blobs
from sklearn.neural_network import MLPClassifier

from riskbound.models import GibbsNetworkClassifier
from riskbound.models.normal_race import expected_cost, winning_chances

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def fitted(n_classes, sizes=(5, 4), **settings):
    X, y = make_blobs(120, 4, centers=np.eye(4)[:n_classes], random_state=0)
    network = MLPClassifier(sizes, solver="lbfgs", max_iter=10, **settings)
    return GibbsNetworkClassifier(network, random_state=0).fit(X, y), X


@pytest.mark.parametrize("means", [[0.3, -1], [2, 0, 1.5], [0, 10.9, 3], [0, 11.1, 3], [5] * 7])
def test_chances_match_adaptive_quadrature(means):
    def density(noise, k):
        below = special.ndtr(means[k] + noise - np.delete(means, k))
        return np.exp(-(noise**2) / 2) / np.sqrt(2 * np.pi) * below.prod()

    expected = [integrate.quad(density, -12, 12, (k,), epsabs=1e-14)[0] for k in range(len(means))]
    assert winning_chances(np.array([means], float))[0] == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("n_classes", [1, 3, 26, 1000])
def test_chances_sum_to_one(n_classes):
    means = np.random.default_rng(0).normal(size=(8, n_classes)) * np.arange(8)[:, None]
    assert winning_chances(means).sum(axis=1) == pytest.approx(1, abs=1e-11)


@pytest.mark.parametrize("n_classes", [2, 4])
def test_the_quick_cost_and_its_slopes_follow_the_chances(n_classes):
    generator = np.random.default_rng(0)
    (means, way), costs = (
        generator.normal(0, 3, (2, 30, n_classes)),
        generator.random((30, n_classes)),
    )
    down, here, up = (
        (winning_chances(means + step * way) * costs).sum(axis=1).mean()
        for step in (-1e-4, 0, 1e-4)
    )
    cost, slopes = expected_cost(means, costs)
    assert cost == pytest.approx(here, abs=1e-4)
    assert (slopes * way).sum() == pytest.approx((up - down) / 2e-4, abs=1e-4)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_predictions_are_those_of_a_drawn_last_layer(n_classes):
    """Right code fails this less than once in a million runs."""
    (model, X), n_draws = fitted(n_classes, sizes=5), 20_000
    row = X[[model.predict_proba(X).max(axis=1).argmin()]]
    hidden = np.append(
        np.maximum(row @ model.network_.coefs_[0] + model.network_.intercepts_[0], 0), 1
    )
    layers = np.random.default_rng(0).normal(model.coef_, size=(n_draws, *model.coef_.shape))
    chances = model.predict_distribution(row)[1][:, 0]
    assert chances.max() < 0.9
    low, high = stats.binom.interval(1 - 1e-7, n_draws, chances)
    for drawn in ((hidden @ layers).argmax(axis=1), model.predict(row.repeat(n_draws, axis=0))):
        counts = np.bincount(drawn, minlength=n_classes)
        assert ((low <= counts) & (counts <= high)).all()


@pytest.mark.parametrize("activation", ["identity", "logistic", "relu", "tanh"])
@pytest.mark.parametrize(("n_classes", "sizes"), [(2, (5, 4)), (3, (5, 4)), (3, ())])
def test_the_priors_mean_is_the_network(activation, n_classes, sizes):
    model, X = fitted(n_classes, sizes, activation=activation)
    model.set_params(predictor="vote").coef_ = model.prior_coef_
    assert (model.predict(X) == model.network_.predict(X)).all()
