"""The bounds for a judge, for part of a stratified population, and for a given prevalence."""

import itertools

import numpy as np
import pytest
from scipy import stats

import riskbound as rb
from riskbound.bounds import binomial_lower, binomial_upper, two_strata_upper
from riskbound.bounds.judged import verdicts_lower, verdicts_upper
from riskbound.bounds.registry import THEOREMS
from riskbound.bounds.weighted import weighted_tally
from tests.coverage import assert_covers


def test_two_verdicts_cover_every_rate_when_the_labels_follow_the_pool():
    """Exact, over every pool and every outcome of its labels."""
    n_rows, n_labels, delta, outcomes = 10, 4, 0.3, []
    for flagged in range(n_rows + 1):
        first = int(np.clip(2, n_labels - (n_rows - flagged), flagged))
        totals, pool = [first, n_labels - first], [flagged, n_rows - flagged]
        for errors in itertools.product(*(range(n + 1) for n in totals)):
            bound = verdicts_upper(errors, totals, pool, rate=n_labels / n_rows, delta=delta)
            outcomes.append([flagged, *totals, *errors, bound])
    flagged, n1, n2, k1, k2, bounds = np.array(outcomes).T
    grid = np.linspace(0, 1, 16)
    w, q1, q2 = (each.reshape(-1, 1) for each in np.meshgrid(grid, grid, grid))
    pmf = stats.binom.pmf
    chances = pmf(flagged, n_rows, w) * pmf(k1, n1, q1) * pmf(k2, n2, q2)
    misses = (chances * (bounds < w * q1 + (1 - w) * q2)).sum(axis=1)
    assert 0.4 * delta < misses.max() <= delta


def test_a_perfect_judge_still_pays_for_its_pool():
    bound = verdicts_upper([300, 0], [300, 700], [600, 1400], rate=0.5, delta=0.05)
    assert binomial_upper(600, 2000, delta=0.05) < bound < binomial_upper(300, 1000, delta=0.05)


@pytest.mark.parametrize(
    ("errors", "totals", "pool", "worth"),
    [([93, 4], [108, 192], [6400, 13600], 900), ([31, 59], [103, 197], [6000, 14000], 270)],
    ids=["95% right", "useless"],
)
def test_300_labels_are_worth(errors, totals, pool, worth):
    rate = np.dot(pool, np.divide(errors, totals)) / sum(pool)
    upper = verdicts_upper(errors, totals, pool, rate=0.015, delta=0.05)
    lower = verdicts_lower(errors, totals, pool, rate=0.015, delta=0.05)
    margin = binomial_upper(0.3 * worth, worth, delta=0.05) - 0.3
    assert rate - margin < lower < rate < upper < rate + margin
    # It beats a union bound: a tenth of delta for the share, and the rest for the rates.
    shares = (end(pool[0], sum(pool), delta=0.005) for end in (binomial_lower, binomial_upper))
    assert upper < max(two_strata_upper(errors, totals, share=w, delta=0.045) for w in shares)


def test_a_subgroup_with_one_verdict_is_bounded_as_if_it_had_no_judge():
    bound = verdicts_upper([10, 0], [100, 0], [5000, 0], rate=0.02, delta=0.05)
    assert 0 < bound - binomial_upper(10, 100, delta=0.05) < 0.005


@pytest.mark.parametrize("delta", [0.9, 1e-12, 1e-200])
def test_a_verdict_with_no_label_may_be_all_wrong(delta):
    assert 0.24 < verdicts_upper([0, 0], [0, 99], [2500, 7500], rate=0.01, delta=delta) <= 1


def test_corrected_losses_cover_where_the_judge_is_blind_and_are_tight():
    """The line fitted on the pilot is near perfect, so the pool's own noise is what counts."""
    generator, uppers = np.random.default_rng(0), []
    for _ in range(80):
        proxy = generator.random(400)
        losses = np.where(np.arange(400) < 100, np.where(proxy < 0.01, 1, proxy), np.nan)
        claim = rb.certify_losses(losses, proxy=proxy, loss_range=(0, 1))
        assert claim["loss"].theorem == "corrected"
        uppers.append(claim["loss"].upper)
    truth = 0.5 + 0.01 - 0.01**2 / 2
    assert_covers(np.sum(np.array(uppers) < truth), 80)
    assert np.mean(uppers) < truth + 0.07


def test_corrected_losses_allow_for_one_more_row_at_the_top_of_their_range():
    bound = THEOREMS["corrected"].upper(
        values=[1 / 3], counts=[100], reach=1, n_samples=100, delta=0.05
    )
    assert bound == pytest.approx(2 * binomial_upper(0, 100, delta=0.05))


def test_a_part_of_a_stratified_population_is_covered():
    """Exact. The heavy stratum seldom has a row in the part, and that row is always wrong."""
    n, weights, delta, outcomes = 6, np.array([1.0, 0.2]), 0.3, []
    for heavy, light, wrong in itertools.product(range(n + 1), repeat=3):
        if wrong <= light and heavy + light:
            losses = np.repeat([1, 1, 0], [heavy, wrong, light - wrong])
            inputs = weighted_tally(losses, np.repeat(weights, [heavy, light]))
            inputs |= {"squares": n * weights @ weights, "n_samples": heavy + light}
            outcomes.append(
                [heavy, light, wrong, THEOREMS["weighted-part"].upper(**inputs, delta=delta)]
            )
    heavy, light, wrong, bounds = np.array(outcomes).T
    grid = np.linspace(0.02, 1, 15)
    a, b, q = (each.reshape(-1, 1) for each in np.meshgrid(grid / 2, grid, grid - 0.02))
    pmf = stats.binom.pmf
    chances = pmf(heavy, n, a) * pmf(light, n, b) * pmf(wrong, light, q)
    truth = (a + 0.2 * b * q) / (a + 0.2 * b)
    assert 0.1 * delta < (chances * (bounds < truth)).sum(axis=1).max() <= delta


@pytest.mark.parametrize("is_exact", [True, False])
@pytest.mark.parametrize("quantity", ["error", "first", "second", "f1"])
def test_a_prevalence_is_covered_at_every_sensitivity_and_specificity(quantity, is_exact):
    sizes, delta, w = (4, 7), 0.2, 0.3
    counts = np.array([*itertools.product(*(range(n + 1) for n in sizes))])
    bounds = [
        THEOREMS["at-prevalence"].upper(
            classes=[
                {"n": n, "theorem": "binomial", "inputs": {"n_errors": k}}
                for n, k in zip(sizes, each, strict=True)
            ],
            prevalence=w,
            quantity=quantity,
            is_exact=is_exact,
            n_samples=11,
            delta=delta,
        )
        for each in counts
    ]
    grid = np.linspace(0.001, 0.999, 40)
    q1, q2 = (each.reshape(-1, 1) for each in np.meshgrid(grid, grid))
    fn, tp, fp, tn = w * q1, w * (1 - q1), (1 - w) * q2, (1 - w) * (1 - q2)
    truth = {
        "error": fn + fp,
        "first": fn / (fn + tn),
        "second": fp / (fp + tp),
        "f1": 1 - 2 * tp / (2 * tp + fp + fn),
    }[quantity]
    chances = stats.binom.pmf(counts[:, 0], 4, q1) * stats.binom.pmf(counts[:, 1], 7, q2)
    worst = (chances * (np.array(bounds) < truth)).sum(axis=1).max()
    assert (0.75 if is_exact else 0.1) * delta < worst <= delta
