"""The bounds on a Gibbs risk: reference values, and coverage against posteriors that overfit."""

import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, special, stats

from riskbound import Budget, bounds
from riskbound.bounds.gaffke import tally
from tests.coverage import assert_covers, assert_safe_match

REFERENCES = [
    ("pac_bayes_kl_upper", (0, 0, 200), 0.05, 0.029107950863217776),
    ("pac_bayes_kl_upper", (0.1, 5, 1000), 0.05, 0.15200119518124527),
    ("pac_bayes_kl_upper", (0.02, 2000, 50_000), 1e-9, 0.08762790308486386),
    ("pac_bayes_sampled_upper", (0.05, 10_000, 50, 10_000), 0.05, 0.08530878015768097),
    ("pac_bayes_bernstein_upper", (0.3, 0.01, 10, 10_000), 0.05, 0.3106159490596881),
    ("pac_bayes_bernstein_upper", (0.1, 0, 0, 200), 0.05, 0.18365047144027866),
    ("mcallester_upper", (0.1, 5, 1000), 0.05, 0.1 + math.sqrt((5 + math.log(20_000)) / 1998)),
    ("lever_divergence_upper", (100, 1000), 0.05, 16.569065186560305),
    ("boltzmann_divergence_upper", (100, 1000), 0.05, 14.835217924788724),
    ("boltzmann_upper", (0.1, 100, 1000), 0.05, 0.16709783033870942),
]


@pytest.mark.parametrize(("name", "arguments", "delta", "expected"), REFERENCES)
def test_reference_values(name, arguments, delta, expected):
    assert_safe_match(getattr(bounds, name)(*arguments, delta=delta), expected)


def test_maurer_constant_is_its_defining_sum():
    for n in (1, 2, 3, 17, 150):
        terms = (math.comb(n, k) * k**k * (n - k) ** (n - k) for k in range(n + 1))
        assert_safe_match(bounds.maurer_constant(n), Fraction(sum(terms), n**n))
    assert_safe_match(bounds.maurer_constant(200), 18.39844385537915)
    assert_safe_match(bounds.maurer_constant(50_000), 280.9166939769622)
    summed, series = bounds.maurer_constant(10**6), bounds.maurer_constant(10**6 + 1)
    assert series - summed == pytest.approx(math.sqrt(math.pi / 8e6), rel=1e-3)


def test_the_fewest_rows_may_stand_for_every_voter():
    n = np.arange(1, 500)
    constants = np.array([bounds.maurer_constant(int(each)) for each in n])
    assert (np.diff(np.log(constants) / n) < 0).all()
    assert (np.diff(np.log(constants + n) / n) < 0).all()


def bernstein(side):
    function = getattr(bounds, f"pac_bayes_bernstein_{side}")
    return lambda mean, cost, n, delta: function(
        mean, mean * (1 - mean) * n / max(n - 1, 1), cost, n, delta=delta
    )


GIBBS = {
    "kl": (bounds.pac_bayes_kl_upper, bounds.pac_bayes_kl_lower),
    "catoni": (bounds.pac_bayes_catoni_upper, bounds.pac_bayes_catoni_lower),
    "mcallester": (bounds.mcallester_upper, bounds.mcallester_lower),
    "bernstein": (bernstein("upper"), bernstein("lower")),
}


@pytest.mark.parametrize("name", GIBBS)
@pytest.mark.parametrize("n", [1, 2, 12, 80])
@pytest.mark.parametrize("n_voters", [1, 10**6])
@pytest.mark.parametrize("delta", [0.5, 0.05])
def test_the_luckiest_of_equal_voters_is_covered_exactly(name, n, n_voters, delta):
    counts, cost = np.arange(n + 1), math.log(n_voters)
    upper, lower = ([f(k / n, cost, n, delta=delta) for k in counts] for f in GIBBS[name])
    for risk in np.nextafter(upper, 2).clip(0, 1):  # the worst risks lie just past a bound
        one_misses = stats.binom.pmf(counts, n, risk) @ np.less(upper, risk)
        assert -special.expm1(special.xlog1py(n_voters, -one_misses)) <= delta
    assert lower == pytest.approx(1 - np.array(upper[::-1]), abs=1e-10)


@given(st.floats(0, 1), st.floats(0, 1e4), st.integers(1, 10**9), st.floats(0.01, 5000))
def test_kl_is_never_looser_than_mcallester(mean, divergence, n, nats):
    uppers, lowers = zip(GIBBS["kl"], GIBBS["mcallester"], strict=True)
    tight, loose = (f(mean, divergence, n, delta=Budget(-nats)) for f in uppers)
    assert mean <= tight <= loose + 1e-12
    tight, loose = (f(mean, divergence, n, delta=Budget(-nats)) for f in lowers)
    assert loose - 1e-11 <= tight <= mean


@pytest.mark.parametrize(("mean", "divergence"), [(0, 0), (0.01, 1), (0.07, 0.5), (0.5, 5)])
@pytest.mark.parametrize("n", [200, 1500, 100_000])
def test_catoni_pays_little_more_than_a_fixed_model_does(mean, divergence, n):
    upper = bounds.pac_bayes_catoni_upper(mean, divergence, n, delta=0.05)
    paid = n * special.rel_entr([mean, 1 - mean], [upper, 1 - upper]).sum()
    assert 0 < paid - divergence - math.log(20) < (3.5 if mean == 0 else 2.1)
    assert upper < bounds.pac_bayes_kl_upper(mean, divergence, n, delta=0.05)


def test_catoni_at_its_limits():
    assert bounds.pac_bayes_catoni_upper(0.1, math.inf, 100, delta=0.05) == 1
    assert bounds.pac_bayes_catoni_upper(1, 0, 100, delta=0.05) == 1
    assert bounds.pac_bayes_catoni_lower(0, 0, 100, delta=0.05) == 0
    assert 0.1 < bounds.pac_bayes_catoni_upper(0.1, 0, 10**9, delta=Budget(-5000)) < 0.11


def test_bernstein_gains_from_a_small_variance_and_covers_a_hidden_tail():
    n, counts = 400, np.arange(40)
    assert bounds.pac_bayes_bernstein_upper(0.5, 1e-4, 5, 10_000, delta=0.05) < 0.505
    assert bounds.pac_bayes_kl_upper(0.5, 5, 10_000, delta=0.05) > 0.52
    # The loss is 1/2 but for a rare 1, which a sample may not show at all.
    uppers = np.array(
        [
            bounds.pac_bayes_bernstein_upper(
                0.5 + k / n / 2, k * (n - k) / n / (n - 1) / 4, 0, n, delta=0.05
            )
            for k in counts
        ]
    )
    for rate in 2 * uppers[:20] - 1 + 1e-12:
        assert stats.binom.pmf(counts, n, rate) @ (uppers < 0.5 + rate / 2) <= 0.05


@pytest.mark.parametrize("n_draws", [1, 30])
def test_sampling_is_paid_for_however_many_rows_there_are(n_draws):
    # A share of the posterior always errs, and the rest never does.
    counts = np.arange(n_draws + 1)
    upper, lower = (
        np.array([f(k / n_draws, n_draws, 0, 10**12, delta=0.05) for k in counts])
        for f in (bounds.pac_bayes_sampled_upper, bounds.pac_bayes_sampled_lower)
    )
    misses = [stats.binom.cdf(k, n_draws, upper[k]) for k in counts[:-1]]
    assert 0.009 < max(misses) <= 0.01
    assert lower == pytest.approx(1 - upper[::-1], abs=1e-10)


@pytest.mark.parametrize("usual", [0.0, 0.1])
def test_gaffke_pays_for_a_part_of_the_posterior_that_no_draw_showed(usual):
    # A share of the posterior always errs, and the rest has the usual loss.
    n_draws, counts = 30, np.arange(30)
    draws = [np.where(counts < k, 1.0, usual) for k in counts]
    sizes = {"divergence": 0, "n_draws": n_draws, "n_samples": 10**12, "delta": 0.05}
    upper = np.array([bounds.pac_bayes_gaffke_upper(**sizes, **tally(each)) for each in draws])
    misses = stats.binom.cdf(counts, n_draws, (upper - usual) / (1 - usual))
    assert 0.0099 < misses.min() <= misses.max() <= 0.01
    lower = [bounds.pac_bayes_gaffke_lower(**sizes, **tally(1 - each)) for each in draws]
    assert lower == pytest.approx(1 - upper, abs=1e-9)


def test_gaffke_leaves_the_rows_four_fifths_of_the_budget():
    found = bounds.pac_bayes_gaffke_upper(5, 10**9, 1000, delta=0.05, values=[0.1], counts=[10**9])
    assert found == pytest.approx(bounds.pac_bayes_kl_upper(0.1, 5, 1000, delta=0.04))


@pytest.mark.parametrize("gamma", [0, 20, 200, 2000])
def test_boltzmann_bounds_cover_with_no_term_for_the_number_of_voters(gamma):
    generator, n, runs = np.random.default_rng(gamma), 100, 25
    risks = generator.uniform(0.45, 0.5, 20_000)
    prior, misses = special.softmax(-gamma * risks), []
    for _ in range(runs):
        means = generator.binomial(n, risks) / n
        posterior = special.softmax(-gamma * means)
        mean, risk = posterior @ means, posterior @ risks
        divergence = special.rel_entr(posterior, prior).sum()
        misses.append(
            [
                bounds.boltzmann_upper(mean, gamma, n, delta=0.05) < risk,
                bounds.boltzmann_lower(mean, gamma, n, delta=0.05) > risk,
                bounds.lever_upper(mean, gamma, n, delta=0.05) < risk,
                bounds.lever_lower(mean, gamma, n, delta=0.05) > risk,
                bounds.boltzmann_other_loss_upper(mean, gamma, n, delta=0.05) < risk,
                bounds.boltzmann_divergence_upper(gamma, n, delta=0.05) < divergence - 1e-12,
                bounds.lever_divergence_upper(gamma, n, delta=0.05) < divergence - 1e-12,
            ]
        )
    assert_covers(int(np.sum(misses, axis=0).max()), runs)


def test_boltzmann_bounds_solve_their_inequalities():
    mean, gamma, n, xi = 0.3, 100, 1000, bounds.maurer_constant(1000)
    lower = bounds.boltzmann_lower(mean, gamma, n, delta=0.05)
    allowed = gamma * (lower - mean + math.sqrt(math.log(40) / 2 / n)) + math.log(40 * xi)
    assert n * bounds.kl(mean, lower) == pytest.approx(allowed)
    assert lower < mean
    for end in (bounds.lever_lower, bounds.lever_upper):
        assert n * bounds.kl(mean, end(mean, gamma, n, delta=0.05)) == pytest.approx(
            16.569065186560305 + math.log(20 * xi)
        )
    other = bounds.boltzmann_other_loss_upper(mean, gamma, n, delta=0.075)
    assert n * bounds.kl(mean, other) == pytest.approx(14.835217924788724 + math.log(40 * xi))


def test_gaussian_divergence_matches_the_integral():
    posterior, prior = stats.norm(1, 0.5), stats.norm(-0.5, 2)
    integral, _ = integrate.quad(
        lambda w: posterior.pdf(w) * (posterior.logpdf(w) - prior.logpdf(w)), -9, 9
    )
    assert bounds.gaussian_divergence(np.ones((2, 3)), 0.5, -0.5, 2) == pytest.approx(6 * integral)


@pytest.mark.parametrize("name", GIBBS)
def test_an_infinite_divergence_rules_nothing_out(name):
    assert [f(0.3, math.inf, 100, delta=0.05) for f in GIBBS[name]] == [1, 0]


@pytest.mark.parametrize(
    ("name", "arguments", "named"),
    [
        ("pac_bayes_kl_upper", (1.2, 0, 10), "mean"),
        ("pac_bayes_kl_upper", (0.1, -1, 10), "divergence"),
        ("pac_bayes_kl_upper", (0.1, math.nan, 10), "divergence"),
        ("mcallester_upper", (0.1, 0, 0), "n_samples"),
        ("pac_bayes_bernstein_upper", (0.1, -0.1, 0, 10), "variance"),
        ("pac_bayes_sampled_upper", (0.1, 0.5, 0, 10), "n_draws"),
        ("boltzmann_upper", (0.1, -1, 10), "gamma"),
        ("lever_upper", (0.1, 1, 0), "n_samples"),
    ],
)
def test_bad_arguments_are_named(name, arguments, named):
    with pytest.raises(ValueError, match=named):
        getattr(bounds, name)(*arguments, delta=0.05)


def test_a_weight_without_noise_is_refused():
    with pytest.raises(ValueError, match="infinite divergence"):
        bounds.gaussian_divergence([1, 2], [1, 0], 0, 1)
