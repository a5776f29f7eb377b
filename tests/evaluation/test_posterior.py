"""Certificates for a stochastic network that was trained elsewhere."""

import numpy as np
import pytest
from scipy import special

import riskbound as rb
from riskbound.bounds.gaffke import tally
from tests.coverage import assert_covers, assert_safe_match

SIZES = {"divergence": 2.0, "n_samples": 50, "n_draws": 20}
ERRORS = np.random.default_rng(0).random((20, 50)) < 0.1


def test_reference_value_survives_saving():
    certificate = rb.certify_posterior(
        np.full(10_000, 0.05),
        divergence=50,
        n_samples=10_000,
        n_draws=10_000,
        loss_range=(0, 1),
        bound="kl",
    )
    assert_safe_match(certificate["loss"].upper, 0.08530878015768097)
    assert rb.Certificate.from_json(certificate.to_json()).verify()
    assert "Gibbs predictor" in certificate.subject


def test_a_loss_per_row_counts_no_more_draws_than_their_means():
    whole = rb.certify_posterior(ERRORS, **SIZES)["loss"]
    means = rb.certify_posterior(2 + 3 * ERRORS.mean(axis=1), loss_range=(2, 5), **SIZES)["loss"]
    assert means.upper == pytest.approx(2 + 3 * whole.upper)
    assert whole.inputs["n_draws"] == 20


def test_priors_and_sides_share_the_budget():
    claim = rb.certify_posterior(ERRORS, n_priors=5, two_sided=True, **SIZES)["loss"]
    inputs = SIZES | tally(ERRORS.mean(axis=1)) | {"delta": 0.005}
    assert claim.upper == pytest.approx(rb.bounds.pac_bayes_gaffke_upper(**inputs))
    assert claim.lower == pytest.approx(rb.bounds.pac_bayes_gaffke_lower(**inputs))


@pytest.mark.parametrize("n_draws", [150, 5000])  # the larger is put in bins
def test_draws_that_vary_little_cost_little(n_draws):
    means = np.random.default_rng(0).normal(0.05, 0.005, n_draws)
    sizes = {"divergence": 5, "n_samples": 5000, "n_draws": n_draws, "loss_range": (0, 1)}
    now, by_kl = (rb.certify_posterior(means, bound=b, **sizes) for b in ("gaffke", "kl"))
    exact = rb.bounds.pac_bayes_kl_upper(means.mean(), 5, 5000, delta=0.04)
    assert 0 < now["loss"].upper - exact < 0.45 * (by_kl["loss"].upper - exact)
    assert now["loss"].estimate == pytest.approx(means.mean())
    assert rb.Certificate.from_json(now.to_json()).verify()


def test_a_posterior_fitted_to_noise_is_covered():
    generator, n, runs, misses, errors = np.random.default_rng(0), 200, 30, 0, []
    for _ in range(runs):
        X, y = generator.normal(size=(n, 60)), generator.choice([-1, 1], n)
        centre = y @ X / 15
        wrong = (centre + generator.normal(size=(1000, 60))) @ X.T * y <= 0
        divergence = rb.bounds.gaussian_divergence(centre, 1, 0, 1)
        certificate = rb.certify_posterior(wrong, divergence=divergence, n_samples=n, n_draws=1000)
        misses += certificate["loss"].upper < 0.5
        errors.append(special.ndtr(-y * (X @ centre) / np.linalg.norm(X, axis=1)).mean())
    assert np.mean(errors) < 0.38  # it does overfit
    assert_covers(misses, runs)


@pytest.mark.parametrize(
    ("losses", "options", "message"),
    [
        (ERRORS[0], {"loss_range": (0, 1)}, "each of the 20 drawn"),
        (ERRORS.T, {}, "has shape"),
        ([], {}, "has shape"),
        (np.zeros(20), {}, "loss_range is required"),
        (ERRORS * 2.0, {}, "loss_range is required"),
        (ERRORS * 2.0, {"loss_range": (0, 1)}, "outside the range"),
        (np.full(20, np.nan), {"loss_range": (0, 1)}, "missing"),
        (ERRORS, {"divergence": np.inf}, "give every trained weight noise"),
        (ERRORS, {"divergence": -1}, "at least 0"),
        (ERRORS, {"bound": "best"}, "'gaffke' or 'kl'"),
        (ERRORS, {"n_priors": 0}, "n_priors"),
        (ERRORS, {"confidence_level": 95}, "pass 0.95"),
    ],
)
def test_refusals(losses, options, message):
    with pytest.raises(ValueError, match=message):
        rb.certify_posterior(losses, **SIZES | options)
