"""The joint bound on the classes' mean error rate."""

import math

import numpy as np
import pytest
from scipy import stats

from riskbound._base.refusal import Refusal
from riskbound.bounds import balanced_error_lower, balanced_error_upper, binomial_upper
from tests.coverage import assert_covers


def margin(errors, totals, delta=0.05):
    return balanced_error_upper(errors, totals, delta=delta) - np.mean(np.divide(errors, totals))


@pytest.mark.parametrize(
    ("totals", "least"),
    [((2, 3, 9), 0.01), ((4, 4, 4), 0.03), ((1, 5, 6), 0.01), ((5, 6, 7), 0.02)],
)
def test_three_classes_miss_at_most_delta_at_every_rate_and_near_that_at_some(totals, least):
    outcomes = np.ndindex(*(n + 1 for n in totals))
    uppers = [balanced_error_upper(k, totals, delta=0.05) for k in outcomes]
    rates = np.concatenate([np.linspace(0, 0.9, 28), 1 - np.geomspace(0.08, 1e-3, 8), [1]])
    chances = [stats.binom.pmf(np.arange(n + 1), n, rates[:, None]) for n in totals]
    truth = (rates[:, None, None] + rates[:, None] + rates) / 3
    is_missed = np.reshape(uppers, np.add(totals, 1)) < truth[..., None, None, None] - 1e-12
    assert least < np.einsum("ia,jb,kc,ijkabc->ijk", *chances, is_missed).max() <= 0.05


@pytest.mark.parametrize("rates", [[0.2] * 6, [0.5, 0, 0, 0.02, 1, 0.9]])
def test_more_classes_and_larger_counts_are_covered(rates):
    totals, rng = np.array([40, 60, 60, 300, 30, 900]), np.random.default_rng(0)
    samples = rng.binomial(totals, rates, size=(80, 6))
    uppers = np.array([balanced_error_upper(k, totals, delta=0.5) for k in samples])
    assert_covers(np.sum(uppers < np.mean(rates)), len(samples), delta=0.5)


@pytest.mark.parametrize("n", [1000, 10**6])
@pytest.mark.parametrize("n_classes", [3, 10, 100])
def test_nearly_equal_counts_lie_between_the_pooled_bound_and_chernoffs(n_classes, n):
    totals = n + np.arange(n_classes) % 2
    exact = binomial_upper(n_classes * n // 5, n_classes * n, delta=0.05) - 0.2
    assert 1.3 * exact < margin([n // 5] * n_classes, totals) < 1.62 * exact
    assert exact < margin([n // 5] * n_classes, [n] * n_classes) < 1.07 * exact


def test_one_correct_row_among_equal_classes_proves_nothing_by_pooling():
    # Hoeffding's comparison fails here: the pooled binomial bound is under 1, and too low.
    upper = balanced_error_upper([1, 1, 0], [1, 1, 1], delta=0.05)
    assert 3 * (1 - upper) <= 0.05 < 3 * (1 - binomial_upper(2, 3, delta=0.05))


@pytest.mark.parametrize("totals", [(30, 3000, 3000), (5000, 5000, 5001), (20, 2000), (5, 6, 7)])
@pytest.mark.parametrize("rates", [(0, 0, 0), (0.3, 0, 0), (0, 0.3, 0.3), (0.9, 0.9, 0.02)])
def test_it_is_no_looser_than_adding_the_classes_margins(totals, rates):
    errors = np.floor(np.multiply(totals, rates[: len(totals)]))
    added = binomial_upper(errors, totals, delta=0.05 / len(totals)) - errors / totals
    assert margin(errors, totals) < added.mean()


@pytest.mark.parametrize(
    "totals", [(30, 3000, 3000), (100,) * 3, (20, 20, 2000), (5, 6, 7), (30, *[500] * 5), (40,) * 9]
)
@pytest.mark.parametrize(("first", "others"), [(1, 0), (1, 0.05), (0, 1), (0.05, 1)])
def test_classes_that_are_never_right_cost_under_a_twentieth_more_than_that(totals, first, others):
    errors = np.floor(np.multiply(totals, [first] + [others] * (len(totals) - 1)))
    added = binomial_upper(errors, totals, delta=0.05 / len(totals)) - errors / totals
    assert margin(errors, totals) < 1.05 * added.mean()


def test_the_order_of_the_classes_does_not_matter_and_an_empty_one_may_have_any_rate():
    upper = balanced_error_upper([3, 9, 3], [50, 70, 20], delta=0.05)
    assert balanced_error_upper([3, 3, 9], [20, 50, 70], delta=0.05) == upper
    with_empty = [3, 9, 0, 3], [50, 70, 0, 20]
    assert balanced_error_upper(*with_empty, delta=0.05) == pytest.approx((3 * upper + 1) / 4)
    lower = balanced_error_lower([3, 9, 3], [50, 70, 20], delta=0.05)
    assert balanced_error_lower(*with_empty, delta=0.05) == pytest.approx(3 * lower / 4)
    assert lower == pytest.approx(1 - balanced_error_upper([47, 61, 17], [50, 70, 20], delta=0.05))


def test_a_tiny_delta_loosens_it_all_the_way_down():
    found = [
        margin([80, 50, 9], [900, 2100, 999], math.exp(-nats)) for nats in (1, 3, 30, 190, 400)
    ]
    assert found == sorted(set(found))


@pytest.mark.parametrize(("errors", "totals"), [([6, 0], [5, 5]), ([1], [5, 5]), ([], [])])
def test_bad_counts_are_refused(errors, totals):
    with pytest.raises(Refusal):
        balanced_error_upper(errors, totals, delta=0.05)


def test_the_box_is_paid_for_out_of_the_budget():
    """With equal totals the test is binomial, at what the box's 12% leaves."""
    found = balanced_error_upper([10] * 10, [100] * 10, delta=0.05)
    assert found == pytest.approx(binomial_upper(100, 1000, delta=0.05 * 0.88), rel=1e-9)
