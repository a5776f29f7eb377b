"""The bound on a weighted mean of unlike losses."""

from itertools import product

import numpy as np
import pytest
from scipy import stats

from riskbound.bounds import weighted_lower, weighted_upper
from riskbound.bounds.registry import find_theorem
from riskbound.bounds.weighted import weighted_tally
from tests.coverage import assert_covers


def equal_shares(sizes):
    return np.repeat(1 / np.array(sizes), sizes)


def errors(counts, sizes):
    return np.concatenate([np.arange(n) < k for k, n in zip(counts, sizes, strict=True)])


@pytest.mark.parametrize(("sizes", "delta"), [((3, 20), 0.05), ((9, 8), 0.3), ((1, 4, 6), 0.1)])
def test_it_covers_at_every_mix_of_rates_by_enumeration(sizes, delta):
    outcomes = np.array([*product(*(range(n + 1) for n in sizes))])
    weights = equal_shares(sizes)
    bounds = np.array([weighted_upper(errors(k, sizes), weights, delta=delta) for k in outcomes])
    rates = np.array(
        [*product(np.linspace(0, 1, 41 if len(sizes) == 2 else 11), repeat=len(sizes))]
    )
    chances = stats.binom.pmf(outcomes, sizes, rates[:, None]).prod(axis=2)
    worst = (chances * (bounds < rates.mean(axis=1)[:, None])).sum(axis=1).max()
    assert delta / 10 < worst <= delta


def test_both_sides_cover_skewed_losses():
    rng, sizes, means = np.random.default_rng(0), (15, 60, 400), np.array([0.9, 0.05, 0.3])
    weights, each = equal_shares(sizes), np.repeat(means, sizes)
    samples = [rng.beta(each, 1 - each) for _ in range(60)]
    assert_covers(
        sum(weighted_upper(x, weights, delta=0.2) < means.mean() for x in samples), 60, 0.2
    )
    assert_covers(
        sum(weighted_lower(x, weights, delta=0.2) > means.mean() for x in samples), 60, 0.2
    )


@pytest.mark.parametrize(
    ("sizes", "rate"), [((200, 1300, 10_000), 0.3), ((100, 300) * 28, 0.3), ((500, 2000), 0.1)]
)
def test_its_margin_is_under_twice_the_normal_approximations(sizes, rate):
    losses = errors([round(rate * n) for n in sizes], sizes)
    normal = 1.645 * np.sqrt(sum(rate * (1 - rate) / n for n in sizes)) / len(sizes)
    assert 1 < (weighted_upper(losses, equal_shares(sizes), delta=0.05) - rate) / normal < 2


def test_it_gains_from_steady_losses_as_paired_differences_are():
    sizes = (300, 3000)
    steady = np.concatenate([np.resize([0, 1] + [0.5] * 48, n) for n in sizes])
    normal = 1.645 * np.sqrt(sum(0.01 / n for n in sizes)) / 2
    assert 1 < (weighted_upper(steady, equal_shares(sizes), delta=0.05) - 0.5) / normal < 2.5


def test_binning_only_loosens_it():
    rng, theorem = np.random.default_rng(1), find_theorem("weighted")
    losses, weights = rng.random(600), equal_shares((200, 400))
    binned = weighted_tally(losses, weights, 128) | {"n_samples": 600, "delta": 0.05}
    assert 0 < theorem.upper(**binned) - weighted_upper(losses, weights, delta=0.05) < 0.02
    assert 0 < weighted_lower(losses, weights, delta=0.05) - theorem.lower(**binned) < 0.02


def test_only_the_ratios_of_weights_matter():
    losses, weights = errors((2, 9), (10, 30)), equal_shares((10, 30))
    bound = weighted_upper(losses, weights, delta=0.05)
    assert weighted_upper(losses[::-1], 7 * weights[::-1], delta=0.05) == pytest.approx(bound)
    assert weighted_upper([1, 1], [1, 2], delta=0.05) == 1


@pytest.mark.parametrize("weights", [[1, 0], [1, -1], [1, np.nan], [1, np.inf], [1]])
def test_faulty_weights_are_refused(weights):
    with pytest.raises(ValueError, match="weight"):
        weighted_upper([0, 1], weights, delta=0.05)
