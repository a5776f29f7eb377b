"""Simulations with known truth. A valid bound fails `assert_covers` for one seed in 1,000."""

import numpy as np
from scipy import stats

from riskbound import certify, certify_losses, compare
from tests.coverage import assert_covers


def is_missed(claims, truth):
    return any(not claim.lower <= truth[claim.metric] <= claim.upper for claim in claims)


def test_twenty_joint_claims_are_all_right():
    rng, runs, n = np.random.default_rng(0), 400, 1200
    # Half of the rows are positive, and a fifth of each class is predicted wrongly.
    truth = dict.fromkeys(["recall", "specificity", "precision", "npv"], 0.8)
    misses = 0
    for _ in range(runs):
        y, site = rng.random(n) < 0.5, rng.integers(0, 4, n)
        claims = certify(y, y ^ (rng.random(n) < 0.2), metrics=list(truth), by=site).claims
        misses += is_missed(claims, truth)
    assert len(claims) == 20
    assert_covers(misses, runs)
    assert misses >= 4
    for claim in claims:  # and each is the exact bound at its share
        right = round(claim.estimate * claim.n)
        share = 0.025 / (4 if claim.subgroup is None else 16)
        assert abs(claim.lower - stats.beta.ppf(share, right, claim.n - right + 1)) < 1e-9


def test_groups_of_dependent_rows_are_covered_on_both_sides():
    # A patient is always right or always wrong, and the wrong ones have more rows.
    rng, runs = np.random.default_rng(1), 150
    truth = {"error": 0.2, "recall": 0.8, "f1": 0.8, "balanced_accuracy": 0.8}
    misses = np.zeros(2)
    for seed in range(runs):
        y, wrong = rng.random(80) < 0.5, rng.random(80) < 0.2
        rows = np.repeat(np.arange(80), np.where(wrong, 12, 3))
        for at, groups in enumerate([rows, None]):
            claims = certify(
                y[rows],
                (y ^ wrong)[rows],
                metrics=list(truth),
                groups=groups,
                confidence_level=0.6,
                two_sided=True,
                random_state=seed,
            ).claims
            misses[at] += is_missed(claims, truth)
    assert_covers(misses[0], runs, delta=0.4)
    assert 10 < misses[0] < 0.9 * runs < misses[1]


def test_stopping_as_soon_as_a_false_target_passes():
    # The true error is just over the target, so every stop is a false guarantee.
    looks, target = range(20, 1001, 20), 0.1
    errors = (np.random.default_rng(2).random((4000, 1000)) < 0.1001).cumsum(axis=1)

    def n_stops(anytime):
        stops, k = np.zeros(len(errors), dtype=bool), 0
        for n in looks:
            while certify_losses(np.arange(n) < k, anytime=anytime)["loss"].upper <= target:
                k += 1
            stops |= errors[:, n - 1] < k
        return stops.sum()

    watched = n_stops(anytime=True)
    assert_covers(watched, len(errors))
    assert 40 < watched < 0.15 * len(errors) < n_stops(anytime=False)


def test_rank_intervals_of_ten_equal_models_cover_the_order_given():
    rng, runs, misses = np.random.default_rng(3), 100, 0
    for _ in range(runs):
        scores = rng.random((10, 24)) < 0.5
        result = compare(dict(enumerate(scores)))
        is_told_apart = any(c.lower > 0 or c.upper < 0 for c in result.certificate.claims)
        misses += is_told_apart or "0" not in result.could_be_best
    assert_covers(misses, runs)
    # Tightness: at this size the sign test at about 0.0021 decides, and no later.
    for wins, is_shown in ((8, False), (9, True)):
        scores = {"new": np.arange(24) < wins} | dict.fromkeys(range(9), np.zeros(24))
        assert (compare(scores).could_be_best == ["new"]) == is_shown


def test_real_valued_differences_are_covered():
    rng, runs, misses = np.random.default_rng(4), 100, 0
    for _ in range(runs):
        scores = {"a": rng.binomial(4, 0.7, 150), "b": rng.binomial(4, 0.6, 150)}
        claim = compare(scores, score_range=(0, 4), confidence_level=0.6).difference("b", "a")
        misses += not claim.lower <= -0.4 <= claim.upper
    assert_covers(misses, runs, delta=0.4)
    assert misses > 15
