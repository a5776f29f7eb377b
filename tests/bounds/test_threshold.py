"""Bounds at a chosen threshold. Each simulation fails a valid bound at most once in 1,000."""

import numpy as np
import pytest
from scipy import special

from riskbound._base.refusal import Refusal
from riskbound.bounds import (
    anytime_upper,
    binomial_upper,
    threshold_band_upper,
    threshold_error_upper,
    threshold_ratio_upper,
    threshold_scan_upper,
    threshold_walk_upper,
)
from riskbound.bounds.threshold import passes_scan, passes_test, threshold_odds_upper
from tests.coverage import assert_covers


def chance_of_ever_passing(passes, n_rows, rate):
    """Go down the rows by falling score, where every threshold has this error rate. Exact."""
    alive, total = np.ones(1), 0.0
    for n in range(1, n_rows + 1):
        alive = np.convolve(alive, [1 - rate, rate])
        passed = passes(np.arange(n + 1), np.full(n + 1, n))
        total += alive[passed].sum()
        alive[passed] = 0
    return total


@pytest.mark.parametrize("limit", [0.02, 0.1, 0.5])
def test_the_scan_holds_with_every_threshold_at_the_limit(limit):
    missed = chance_of_ever_passing(lambda k, n: passes_scan(k, n, limit, 0.05), 600, limit)
    assert 0.02 < missed <= 0.05


def test_the_best_of_many_binomial_tests_does_not():
    assert chance_of_ever_passing(lambda k, n: passes_test(k, n, 0.1, 0.05), 600, 0.1) > 0.2


def test_the_faultless_rows_that_each_needs():
    n = np.arange(1, 300)
    assert n[passes_test(0 * n, n, 0.02, 0.05)][0] == 149
    assert n[passes_scan(0 * n, n, 0.02, 0.05)][0] == 192


def test_how_far_the_scan_goes():
    losses = np.append(np.zeros(200, int), np.tile([1, 0], 50))
    n = np.arange(1, 301)
    assert n[passes_scan(losses.cumsum(), n, 0.05, 0.05)][-1] == 204


@pytest.mark.parametrize(("n", "limit"), [(1, 0.99), (60, 0.1), (5_000, 0.02)])
def test_a_test_passes_just_where_its_theorem_gives_the_limit(n, limit):
    k = np.arange(min(n, 110) + 1)
    for passes, upper in ((passes_test, threshold_walk_upper), (passes_scan, threshold_scan_upper)):
        bounds = np.array([upper(int(each), n, limit=limit, delta=0.05) for each in k])
        assert (bounds >= limit).all()
        assert (passes(k, np.full(k.size, n), limit, 0.05) == (bounds == limit)).all()
        assert bounds[0] == limit < bounds[-1]


def test_counts_that_fail_give_their_own_bounds():
    assert threshold_walk_upper(9, 50, limit=0.1, delta=0.05) == binomial_upper(9, 50, delta=0.05)
    losses = [1] * 9 + [0] * 41
    assert threshold_scan_upper(9, 50, limit=0.1, delta=0.05) == anytime_upper(losses, delta=0.05)


def chance_of_crossing(band):
    """The exact chance that the (k + 1)-th smallest of n uniforms passes band[k], for some k."""
    n, edge = len(band), 0.0
    alive = np.eye(n + 1)[0]  # by the count so far
    counts = np.arange(n + 1)
    for k, bound in enumerate(np.minimum.accumulate(band[::-1])[::-1]):
        gained, left = counts[None] - counts[:, None], n - counts[:, None]
        chance = (bound - edge) / (1 - edge)
        steps = special.comb(left, gained) * chance ** abs(gained) * (1 - chance) ** abs(n - counts)
        alive, edge = alive @ steps, bound
        alive[: k + 1] = 0
    return 1 - alive.sum()


@pytest.mark.parametrize("n", [1, 10, 120])
def test_the_band_holds_at_every_threshold_at_once(n):
    band = np.array([threshold_band_upper(k, n, delta=0.05) for k in range(n)])
    assert 0.01 < chance_of_crossing(band) <= 0.05
    assert threshold_band_upper(n, n, delta=0.05) == 1
    if n > 1:
        assert chance_of_crossing(binomial_upper(np.arange(n), n, delta=0.05)) > 0.15


def test_the_band_is_smirnovs_in_the_middle_and_far_tighter_near_the_ends():
    smirnov = special.smirnovi(1_000, 0.025)
    assert smirnov == pytest.approx(0.0427766, abs=1e-7)
    assert smirnov <= threshold_band_upper(500, 1_000, delta=0.05) - 0.5 <= 1.005 * smirnov
    assert threshold_band_upper(5, 1_000, delta=0.05) - 0.005 < smirnov / 2.5


def test_precision_and_error_hold_at_the_most_flattering_threshold():
    """The score is uniform noise, and 30% of rows are positive."""
    generator, n, misses, slacks = np.random.default_rng(0), 40, np.zeros(2, int), []
    ratios, errors = {}, {}
    for _ in range(300):
        scores, y = np.sort(generator.random(n))[::-1], generator.random(n) < 0.3
        false_alarms, missed = np.cumsum(~y), y.sum() - np.cumsum(y)
        for at, (k, m) in enumerate(zip(false_alarms.tolist(), missed.tolist(), strict=True)):
            if (k, at) not in ratios:
                ratios[k, at] = threshold_ratio_upper(k, at + 1, n=n, delta=0.3)
            if (k, m) not in errors:
                errors[k, m] = threshold_error_upper(k + m, n, n_positives=m, delta=0.3)
        ratio = min(ratios[k, at] for at, k in enumerate(false_alarms)) - 0.7
        bounds = [errors[pair] for pair in zip(false_alarms, missed, strict=True)]
        error = np.min(bounds - (0.3 * scores + 0.7 * (1 - scores)))
        misses += [ratio < 0, error < 0]
        slacks.append([ratio, error])
    for count in misses:
        assert_covers(count, 300, delta=0.3)
    assert (np.mean(slacks, axis=0) < 0.25).all()


def test_precision_and_error_are_two_bands_at_half_the_budget():
    def band(k):
        return threshold_band_upper(k, 1_000, delta=0.025)

    ratio = threshold_ratio_upper(20, 200, n=1_000, delta=0.05)
    assert ratio == pytest.approx(band(20) / (band(20) + 1 - band(820)))
    error = threshold_error_upper(50, 1_000, n_positives=30, delta=0.05)
    assert error == pytest.approx(band(20) + band(30))


@pytest.mark.parametrize(
    "call",
    [
        lambda: threshold_ratio_upper(1, 20, n=10, delta=0.05),
        lambda: threshold_error_upper(1, 20, n_positives=2, delta=0.05),
        lambda: threshold_scan_upper(21, 20, limit=0.1, delta=0.05),
        lambda: threshold_walk_upper(1, 20, limit=-1, delta=0.05),
    ],
)
def test_impossible_inputs_are_refused(call):
    with pytest.raises(Refusal):
        call()


def test_precision_beside_an_order_statistic_holds_and_beats_the_bands():
    """Both classes score uniformly, the positives shifted by 0.6, and 8 of them may be missed."""
    generator, misses, gains = np.random.default_rng(0), 0, []
    for _ in range(300):
        n_positives = generator.binomial(600, 0.1)
        threshold = 0.6 + np.sort(generator.uniform(size=n_positives))[8]
        chance = max(0, 1 - threshold)
        wrong = generator.binomial(600 - n_positives, chance)
        flagged, inputs = wrong + n_positives - 8, {"others": [wrong, 600 - n_positives]}
        bound = threshold_odds_upper(wrong, flagged, own=[8, n_positives], **inputs, delta=0.6)
        misses += bound < 0.9 * chance / (0.9 * chance + 0.1 * (1.6 - threshold))
        gains.append(threshold_ratio_upper(wrong, flagged, n=600, delta=0.6) - bound)
    assert_covers(misses, 300, 0.2)  # far under its 0.6, as three bounds rarely fail together
    assert min(gains) > 0.02


def test_the_odds_take_a_third_of_the_budget_for_each_rate():
    f, m, rest = binomial_upper([30, 9, 900], [900, 100, 1000], delta=0.01)
    found = threshold_odds_upper(30, 121, others=[30, 900], own=[9, 100], delta=0.03)
    assert found == pytest.approx(rest * f / (rest * f + (1 - rest) * (1 - m)))
    assert 0 < threshold_odds_upper(0, 91, others=[0, 0], own=[9, 100], delta=0.03) < 0.06
    with pytest.raises(Refusal, match="more errors than their classes"):
        threshold_odds_upper(30, 120, others=[30, 900], own=[9, 100], delta=0.03)
