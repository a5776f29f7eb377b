"""Dealing rows into blocks, and the AUC bound that rests on it."""

from itertools import permutations

import numpy as np
import pytest
from scipy import stats

from riskbound._base.refusal import Refusal
from riskbound.bounds import (
    auc_lower,
    block_aucs,
    blocked_auc_lower,
    blocked_auc_upper,
    deal_for_bound,
    empirical_auc,
    gaffke_lower,
)
from tests.coverage import assert_covers


def rows(m, n, seed=0, models=1):
    truth = np.arange(m + n) < m
    scores = np.random.default_rng(seed).normal(size=(m + n, models)) + truth[:, None]
    return truth, scores.round(1)


@pytest.mark.parametrize(("m", "n"), [(30, 70), (70, 30), (40, 40)])
def test_one_block_is_the_whole_sample_and_small_ones_average_to_it(m, n):
    truth, scores = rows(m, n, models=2)
    whole = [empirical_auc(each[truth], each[~truth]) for each in scores.T]
    assert block_aucs(truth, scores, seed=0, size=min(m, n)).tolist() == [whole]
    means = np.array([block_aucs(truth, scores, seed=s, size=3).mean(axis=0) for s in range(300)])
    assert np.all(np.abs(means.mean(axis=0) - whole) < 4 * means.std(axis=0) / 300**0.5)


@pytest.mark.parametrize(("m", "n"), [(30, 70), (40, 40)])
def test_the_deal_ignores_the_order_of_classes_and_models_the_scale_and_the_positive_class(m, n):
    truth, scores = rows(m, n, models=2)
    order = np.roll(np.arange(m + n), n)
    other = block_aucs(~truth[order], np.exp(-scores[order, ::-1]), seed=5)[:, ::-1]
    assert np.array_equal(block_aucs(truth, scores, seed=5), other)
    assert not np.array_equal(block_aucs(truth, scores, seed=6), other)


def test_under_one_seed_the_orders_of_a_sample_give_every_deal_equally_often():
    """So independent rows give independent blocks, whatever the seed."""
    truth, scores = np.arange(6) < 3, [0, 3, 4, 1, 2, 5]
    orders = [a + b for a in permutations(scores[:3]) for b in permutations(scores[3:])]
    found = [block_aucs(truth, order, seed=0, size=1).tolist() for order in orders]
    assert sorted(found) == sorted(np.greater(o[:3], o[3:]).tolist() for o in orders)


def test_every_model_gets_the_same_deal():
    truth, scores = rows(50, 90)
    aucs = block_aucs(truth, np.hstack([scores, -scores]), seed=0)
    assert np.allclose(aucs.sum(axis=1), 1)
    assert np.ptp(aucs) > 0


@pytest.mark.parametrize(
    ("truth", "scores", "size"),
    [([1, 1], [0, 1], 1), ([1, 0], [0, np.nan], 1), ([1, 0], [0], 1), ([1, 0, 0], [0, 1, 2], 2)],
)
def test_bad_arguments_are_refused(truth, scores, size):
    with pytest.raises(Refusal):
        block_aucs(truth, scores, seed=0, size=size)


def bounded(positives, negatives, bound=blocked_auc_lower, seed=0):
    m, n = len(positives), len(negatives)
    dealt = deal_for_bound(np.arange(m + n) < m, np.append(positives, negatives), seed=seed)
    return bound(empirical_auc(positives, negatives), m, n, **dealt, delta=0.05)


@pytest.mark.parametrize(("m", "n"), [(12, 48), (150, 300)])
def test_where_a_share_of_positives_hides_one_seed_misses_almost_delta_and_never_more(m, n):
    """The AUC is then the share that does not hide, and the count of those is binomial."""
    samples = [(np.where(np.arange(m) < k, 1, -1), np.zeros(n)) for k in range(m + 1)]
    aucs = np.linspace(0, 1, 1001)[:, None]
    chances = stats.binom.pmf(np.arange(m + 1), m, aucs)
    for bound, sign in ((blocked_auc_lower, 1), (blocked_auc_upper, -1)):
        ends = np.array([bounded(*sample, bound) for sample in samples])
        assert 0.04 < (chances * (sign * ends > sign * aucs)).sum(axis=1).max() <= 0.05


@pytest.mark.parametrize("auc", [0.7, 0.78])  # blocks of two take over at 0.787
def test_hidden_positives_are_covered_over_seeds_where_blocks_have_several(auc):
    counts = np.random.default_rng(0).binomial(150, auc, 300)
    lowers = [
        bounded(np.where(np.arange(150) < k, 1, -1), np.zeros(300), seed=seed)
        for seed, k in enumerate(counts)
    ]
    assert_covers(np.sum(np.array(lowers) > auc), len(counts))


@pytest.mark.parametrize(("m", "n", "auc"), [(40, 160, 0.8), (300, 300, 0.55)])
def test_sorted_samples_under_one_seed_are_covered_and_more_tightly_than_by_pairs(m, n, auc):
    rng, shift = np.random.default_rng(0), 2**0.5 * stats.norm.ppf(auc)
    samples = [
        (np.sort(rng.normal(shift, size=m)), np.sort(rng.normal(size=n))) for _ in range(300)
    ]
    lowers = np.array([bounded(*sample) for sample in samples])
    assert_covers(np.sum(lowers > auc), len(samples))
    assert auc - lowers.mean() < 0.9 * (auc - auc_lower(auc, m, n, delta=0.05))


def test_each_trial_value_meets_only_its_own_test():
    blocks = {"values": [0.0, 0.5], "counts": [80, 20]}
    by_blocks = gaffke_lower([1] * 80 + [0.5] * 20, delta=0.05)  # 0.857
    by_pairs = auc_lower(0.9, 100, 400, delta=0.05)  # 0.822

    def lower(start):
        return blocked_auc_lower(0.9, 100, 400, [{"start": start, **blocks}], delta=0.05)

    assert lower(0) == lower(14) == pytest.approx(by_blocks)
    assert lower(16) == pytest.approx(0.84)  # blocks reject all below, and pairs nothing above
    assert lower(20) == by_pairs
    with pytest.raises(Refusal):
        lower(-1)


def test_a_lucky_deal_cannot_carry_the_bound_past_the_measured_value():
    deals = [{"start": 0, "values": [0.0], "counts": [100]}]
    assert blocked_auc_lower(0.9, 100, 400, deals, delta=0.05) == 0.9
