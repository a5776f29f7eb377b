"""Dealing rows into blocks, and the AUC bound that rests on it."""

import numpy as np
import pytest

from riskbound._base.refusal import Refusal
from riskbound.bounds import block_aucs, empirical_auc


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
def test_the_deal_ignores_the_order_of_rows_and_models_the_scale_and_the_positive_class(m, n):
    truth, scores = rows(m, n, models=2)
    order = np.random.default_rng(1).permutation(m + n)
    other = block_aucs(~truth[order], np.exp(-scores[order, ::-1]), seed=5)[:, ::-1]
    assert np.array_equal(block_aucs(truth, scores, seed=5), other)
    assert not np.array_equal(block_aucs(truth, scores, seed=6), other)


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
