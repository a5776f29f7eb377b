from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from riskbound import Budget
from riskbound.bounds import binomial_lower, binomial_upper, gaffke_lower, gaffke_upper, kl_upper
from riskbound.bounds.dirichlet import dirichlet_quantile
from tests.coverage import assert_safe_match


def exact_tail(losses, t):
    """The chance that a uniform Dirichlet average of the losses and 1 exceeds t, by recursion."""
    above = [value - t for value in [*losses, 1.0] if value > t]
    tails = [0.0] + [1.0] * len(above)
    for gap in (t - value for value in losses if value <= t):
        for k, excess in enumerate(above, start=1):
            tails[k] = (excess * tails[k] + gap * tails[k - 1]) / (excess + gap)
    return tails[-1]


@pytest.mark.parametrize(
    ("losses", "reference"),
    [
        ([0.5], 0.975),
        ([0.1, 0.2, 0.3, 0.4, 0.5], 0.6235525504673),
        (np.arange(50) / 100, 0.3017782620547),
        ([0.25] * 100, 0.2721347872053),
        (np.arange(2_000) / 10_000, 0.1026672944919),
    ],
)
def test_reference_values(losses, reference):
    assert_safe_match(gaffke_upper(losses, delta=0.05), reference - 1e-13)


@given(
    losses=st.lists(st.floats(0, 1) | st.sampled_from([0, 0.5, 1]), min_size=1, max_size=40),
    delta=st.sampled_from([0.5, 0.05, 1e-4, 1e-20]),
)
def test_the_bound_is_the_exact_quantile_rounded_up(losses, delta):
    upper = gaffke_upper(losses, delta=delta)
    assert exact_tail(losses, upper) <= delta < exact_tail(losses, upper - 1e-8)


@pytest.mark.parametrize(("n", "delta"), [(3, 0.2), (10, 0.05)])
@pytest.mark.parametrize("values", [(0, 0.5, 1), (0, 0.1, 0.9)])
def test_every_three_point_law_is_covered_nearly_exactly(values, n, delta):
    tallies = np.array(
        [(a, b, n - a - b) for a, b in product(range(n + 1), repeat=2) if a + b <= n]
    )
    laws = np.array([(a, b, 40 - a - b) for a, b in product(range(41), repeat=2) if a + b <= 40])
    chances = stats.multinomial.pmf(tallies, n, laws[:, None] / 40)
    truth = (laws @ values / 40)[:, None]
    samples = [np.repeat(values, counts) for counts in tallies]
    too_low = truth > [gaffke_upper(sample, delta=delta) for sample in samples]
    too_high = truth < [gaffke_lower(sample, delta=delta) for sample in samples]
    for missed in (too_low, too_high):
        assert 0.4 * delta < np.sum(chances * missed, axis=1).max() <= delta


def test_zeros_then_ones_give_the_binomial_bound_in_any_order():
    losses = np.repeat([0, 1], [160, 40])
    assert gaffke_upper(losses, delta=0.05) == pytest.approx(0.25225, abs=1e-5)
    assert gaffke_upper(losses[::-1], delta=0.05) == pytest.approx(
        binomial_upper(40, 200, delta=0.05)
    )
    assert gaffke_lower(losses, delta=0.05) == pytest.approx(binomial_lower(40, 200, delta=0.05))


def test_binning_many_losses_only_widens_the_interval_and_barely():
    losses = np.sort(np.random.default_rng(0).beta(1, 9, 6_000))

    def unbinned(values):
        return dirichlet_quantile(np.append(values, 1)[None], np.ones((1, 6_001)), np.log(0.05))[0]

    assert 0 <= gaffke_upper(losses, delta=0.05) - unbinned(losses) < 3e-4
    assert 0 <= 1 - unbinned(1 - losses[::-1]) - gaffke_lower(losses, delta=0.05) < 3e-4


@pytest.mark.parametrize("n_levels", [300, 2000])
def test_many_nearly_equal_losses_give_the_bound_of_their_two_clusters(n_levels):
    losses = np.repeat([0.0, 1 - 1e-9], [n_levels - 40, 40]) + np.arange(n_levels) * 1e-14
    expected = binomial_upper(40, n_levels, delta=0.05)
    assert gaffke_upper(losses, delta=0.05) == pytest.approx(expected, rel=1e-8)


def test_a_budget_far_below_the_smallest_float_still_beats_kl():
    losses, budget = np.random.default_rng(0).beta(2, 8, 200_000), Budget(-16_000)
    upper = gaffke_upper(losses, delta=budget)
    assert gaffke_upper(losses, delta=1e-300) < upper < kl_upper(losses.mean(), 2e5, delta=budget)


@pytest.mark.parametrize("losses", [[], [0.5, np.nan], [1.2], [[0.1, 0.2]]])
def test_bad_losses_are_refused(losses):
    with pytest.raises(ValueError, match="loss"):
        gaffke_upper(losses, delta=0.05)


@pytest.mark.parametrize("delta", [0.05, 1e-7])
def test_a_stack_of_tallies_gives_each_its_exact_quantile_whatever_is_beside_it(delta):
    rng = np.random.default_rng(0)
    values = np.column_stack([rng.beta(0.5, 2, (40, 3)), np.ones(40)])
    # Few rows need long bent contours, and many rows short straight ones.
    counts = np.column_stack([rng.integers(1, [[3], [60]] * 20, (40, 3)), np.ones(40, int)])
    together = dirichlet_quantile(values, counts.astype(float), np.log(delta))
    for row, count, upper in zip(values, counts, together, strict=True):
        assert dirichlet_quantile(row[None], 1.0 * count[None], np.log(delta)) == [upper]
        losses = np.repeat(row[:-1], count[:-1])
        assert exact_tail(losses, upper) <= delta < exact_tail(losses, upper - 1e-10)
