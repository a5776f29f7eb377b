"""The bound on a period's average risk, which is itself random when rows depend on each other."""

from functools import cache
from itertools import product

import numpy as np
import pytest
from scipy import stats

from riskbound import Refusal
from riskbound.bounds import binomial_upper, period_lower, period_upper
from tests.coverage import assert_covers


@cache
def upper(k, n, delta=0.05, n_rows=None):
    return period_upper(np.arange(n) < k, delta=delta, n_rows=n_rows)


@cache
def lower(k, n, delta=0.05, n_rows=None):
    return period_lower(np.arange(n) < k, delta=delta, n_rows=n_rows)


@pytest.mark.parametrize(
    ("losses", "expected"),
    [
        ([0] * 100, 0.0366870238),
        ([1] * 100 + [0] * 900, 0.1286135929),
        ([0.25] * 100, 0.2782664777),
    ],
)
def test_reference_values(losses, expected):
    assert period_upper(losses, delta=0.05) == pytest.approx(expected, abs=1e-10)
    assert period_lower(1 - np.array(losses), delta=0.05) == pytest.approx(1 - expected, abs=1e-10)


@pytest.mark.parametrize("delta", [0.5, 0.05, 1e-6])
@pytest.mark.parametrize("n", [1, 7, 40])
def test_every_steady_risk_is_covered(n, delta):
    # A risk just beyond the bound for k errors is the one most often missed.
    for k in range(n):
        assert upper(k, n, delta) == 1 or stats.binom.cdf(k, n, upper(k, n, delta)) <= delta
        assert stats.binom.sf(k, n, lower(k + 1, n, delta)) <= delta


@pytest.mark.parametrize("delta", [0.3, 0.05])
@pytest.mark.parametrize("n", [5, 24])
def test_no_adaptive_choice_of_risks_beats_it(n, delta):
    """Find, backwards, the risks in tenths that make a miss likeliest, given all earlier rows."""
    totals = np.arange(10 * n + 1) / (10 * n)
    uppers, lowers = (np.array([[f(k, n, delta)] for k in range(n + 1)]) for f in (upper, lower))
    for is_missed in (totals > uppers, totals < lowers):
        chance = is_missed.astype(float)  # by errors so far, and tenths of risk so far
        for t in reversed(range(n)):
            after = [chance[:, r : r + 10 * t + 1] for r in range(11)]
            each = [r / 10 * a[1:] + (1 - r / 10) * a[:-1] for r, a in enumerate(after)]
            chance = np.max(each, axis=0)
        assert chance.item() <= delta
        assert n < 24 or chance.item() > delta / 4  # and it is not far from being beaten


def test_no_adaptive_choice_of_rows_and_risks_beats_it_on_a_part():
    """As above, but the past also decides whether a row counts, and so when to stop."""
    n_rows, delta = 14, 0.2

    @cache
    def worst(n, k, fifths):
        stop = float(n > 0 and fifths / (5 * n) > upper(k, n, delta, n_rows))
        if n == n_rows:
            return stop
        go_on = (
            r / 5 * worst(n + 1, k + 1, fifths + r) + (1 - r / 5) * worst(n + 1, k, fifths + r)
            for r in range(6)
        )
        return max(stop, *go_on)

    assert delta / 4 < worst(0, 0, 0) <= delta


def test_real_losses_are_covered_by_enumeration():
    levels, missed = np.array([0.0, 0.4, 1.0]), 0.0
    after = np.array([[0.6, 0.1, 0.3], [0.3, 0.4, 0.3], [0.1, 0.2, 0.7]])
    bound = cache(lambda path: period_upper(levels[list(path)], delta=0.3))
    for path in product(range(3), repeat=7):
        last = [1, *path[:-1]]
        if (after @ levels)[last].mean() > bound(tuple(sorted(path))):
            missed += after[last, list(path)].prod()
    assert 0 < missed <= 0.3


def lucky_runs(runs, n=1000):
    """The risk is 0.2 until the errors so far look lucky, and then 0 for good."""
    errors = np.cumsum(np.random.default_rng(0).random((runs, n)) < 0.2, axis=1)
    is_lucky = (
        0.2 * np.arange(1, n + 1) / n > binomial_upper(np.arange(n + 1), n, delta=0.05)[errors]
    )
    is_lucky[:, -1] = True
    stops = is_lucky.argmax(axis=1)
    return errors[np.arange(runs), stops].tolist(), 0.2 * (stops + 1) / n


def test_a_lucky_run_defeats_clopper_pearson_but_not_this():
    counts, risks = lucky_runs(600)
    assert np.mean(risks > binomial_upper(counts, 1000, delta=0.05)) > 0.15
    assert_covers(int(np.sum(risks > [upper(k, 1000) for k in counts])), 600)


@pytest.mark.parametrize("is_part", [False, True])
def test_a_switching_risk_is_covered_on_both_sides(is_part):
    rng, runs, n = np.random.default_rng(1), 300, 200
    last, counts, errors, risks = np.zeros(runs, bool), *np.zeros((3, runs))
    for _ in range(n):
        risk = np.where(last, 0.7, 0.05)
        counted = (rng.random(runs) < np.where(last, 0.9, 0.2)) | (not is_part)
        last = rng.random(runs) < risk
        counts, errors, risks = counts + counted, errors + counted * last, risks + counted * risk
    cases = [
        (int(k), int(m), 0.05, n if is_part else None) for k, m in zip(errors, counts, strict=True)
    ]
    assert_covers(int(np.sum(risks / counts > [upper(*case) for case in cases])), runs)
    assert_covers(int(np.sum(risks / counts < [lower(*case) for case in cases])), runs)


@pytest.mark.parametrize(("rate", "n"), list(product([0.02, 0.14], [300, 10_000])))
def test_it_costs_at_most_three_times_the_rows(rate, n):
    k = round(rate * n)
    assert binomial_upper(k, n, delta=0.05) < upper(k, n)
    assert upper(3 * k, 3 * n) < binomial_upper(k, n, delta=0.05)


def test_a_small_part_stays_nearly_as_tight():
    assert upper(20, 200, 0.05, 10_000) - 0.1 < 1.2 * (upper(20, 200) - 0.1)
    with pytest.raises(Refusal):
        period_upper([0] * 10, delta=0.05, n_rows=9)
