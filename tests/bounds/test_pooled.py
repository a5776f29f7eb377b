from itertools import product

import numpy as np
import pytest
from scipy import stats

from riskbound.bounds import anytime_upper, gaffke_upper, kl_upper, pooled_lower, pooled_upper
from riskbound.bounds.pooled import tally_by_size
from riskbound.bounds.registry import find_theorem


@pytest.mark.parametrize("base", ["gaffke", "kl"])
@pytest.mark.parametrize(
    "kinds",  # each kind of group's mean, size and chance
    [
        [(0, 1, 0.85), (1, 10, 0.1), (0, 10, 0.05)],
        [(0, 10, 0.5), (1, 1, 0.3), (0.5, 4, 0.2)],
        [(0, 10, 0.6), (1, 10, 0.3), (1, 9, 0.1)],
    ],
)
def test_it_covers_by_enumeration(kinds, base):
    means, sizes, chances = np.array(kinds, float).T
    truth, n, delta = (means * sizes) @ chances / (sizes @ chances), 9, 0.1
    too_low = too_high = 0.0
    for first, second in product(range(n + 1), repeat=2):
        if first + second <= n:
            counts = [first, second, n - first - second]
            sample = np.repeat(means, counts), np.repeat(sizes, counts), 10
            chance = stats.multinomial.pmf(counts, n, chances)
            too_low += chance * (pooled_upper(*sample, delta=delta, base=base) < truth)
            too_high += chance * (pooled_lower(*sample, delta=delta, base=base) > truth)
    assert max(too_low, too_high) <= delta
    assert base == "kl" or max(too_low, too_high) > 0


def test_it_is_tight_where_large_groups_may_hide():
    """With no loss seen, the worst population that the sample fits is the bound itself."""
    hidden = 1 - 0.05 ** (1 / 100)  # the chance of a group of 10 rows, all wrong
    worst = 10 * hidden / (10 * hidden + 1 - hidden)
    assert worst <= pooled_upper([0] * 100, [1] * 100, 10, delta=0.05) < worst + 1e-9


def test_its_margin_is_near_the_asymptotic_one():
    rng = np.random.default_rng(0)
    sizes = rng.integers(1, 11, 2000)
    losses = rng.binomial(sizes, rng.beta(sizes, 20))
    ratio = losses.sum() / sizes.sum()
    normal = stats.norm.ppf(0.95) * np.sqrt(np.sum((losses - ratio * sizes) ** 2)) / sizes.sum()
    assert normal < pooled_upper(losses / sizes, sizes, 10, delta=0.05) - ratio < 1.15 * normal


def test_equal_groups_give_the_base_bound():
    means = np.random.default_rng(0).random(50)
    for base, expected in {
        "gaffke": gaffke_upper(means, delta=0.05),
        "anytime": anytime_upper(means, delta=0.05),
        "kl": kl_upper(means.mean(), 50, delta=0.05),
    }.items():
        assert pooled_upper(means, [4] * 50, 4, delta=0.05, base=base) == pytest.approx(expected)


def test_binning_only_loosens():
    rng, theorem = np.random.default_rng(0), find_theorem("pooled")
    means, sizes = rng.random(300), rng.integers(1, 4, 300)
    binned = tally_by_size(means, sizes, 16) | {"max_size": 3, "base": "gaffke", "n_samples": 300}
    assert theorem.upper(**binned, delta=0.05) > pooled_upper(means, sizes, 3, delta=0.05)
    assert theorem.lower(**binned, delta=0.05) < pooled_lower(means, sizes, 3, delta=0.05)


def test_no_group_may_pass_the_limit():
    with pytest.raises(ValueError, match="at most max_size"):
        pooled_upper([0, 1], [1, 5], 4, delta=0.05)
