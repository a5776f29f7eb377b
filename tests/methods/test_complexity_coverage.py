"""Validity and tightness, on problems whose true error is known."""

import numpy as np
import pytest
from sklearn.linear_model import RidgeClassifier
from sklearn.tree import DecisionTreeClassifier

from riskbound import CertifiedSearch, Complexity, bounds
from riskbound.methods.complexity.measures import BOUNDS, LOCAL_RADEMACHER
from riskbound.models import FiniteClass, Histogram, Intervals, RampClassifier, Stump
from tests.coverage import assert_covers
from tests.methods.leaks import LEAKS, assert_no_leak, coin_flips


def certified(model, bound, X, y, seed=0, two_sided=False, **options):
    method = Complexity(bound, **options)
    search = CertifiedSearch(
        model, method=method, random_state=seed, two_sided=two_sided, error_score="raise"
    )
    return search.set_params(independent=True).fit(X, y).certificate_["error"]


def thresholds(count):
    cuts = np.linspace(0, 1, count // 2)
    return FiniteClass([lambda X, c=c, s=s: (X[:, 0] > c) == s for c in cuts for s in (0, 1)])


# Each class is rich enough here that a bound which ignored it would miss on most samples.
COLUMN_SIGNS = FiniteClass([lambda X, j=j: X[:, j] > 0 for j in range(60)])
NOISE_CASES = [
    *((COLUMN_SIGNS, bound, 60) for bound in ("union", "shell", "rademacher", "local-rademacher")),
    *((Stump(), bound, 25) for bound in BOUNDS if bound not in ("union", "shell")),
    *((Intervals(8), bound, 1) for bound in ("auto", "rademacher", "discrepancy")),
    *((Histogram(edges=[0]), b, 6) for b in ("union", "shell", "rademacher", "discrepancy")),
    *((RidgeClassifier(), bound, 40) for bound in ("auto", "rademacher")),
    (DecisionTreeClassifier(max_depth=4), "auto", 5),
    (RampClassifier(1), "auto", 100),
]


@pytest.mark.parametrize(
    ("model", "bound", "n_columns"), NOISE_CASES, ids=lambda value: str(value)[:26]
)
def test_nothing_is_certified_to_beat_a_coin(model, bound, n_columns):
    claims = [
        certified(model, bound, *coin_flips(seed, 151, n_columns), seed, n_draws=10)
        for seed in range(8)
    ]
    assert_covers(sum(claim.upper < 0.5 for claim in claims), 8)
    naive = [bounds.binomial_upper(round(c.estimate * c.n), c.n, delta=0.05) for c in claims]
    assert np.median(naive) < 0.5


def noisy_threshold(seed, n):
    generator = np.random.default_rng([seed, 2])
    X = generator.random((n, 1))
    return X, (X[:, 0] > 0.5) ^ (generator.random(n) < 0.3)


@pytest.mark.parametrize("bound", ["auto", "vc", "vc-relative", "rademacher", "discrepancy"])
def test_both_sides_cover_a_stumps_true_error(bound):
    misses = 0
    for seed in range(20):
        method = Complexity(bound, n_draws=5)
        search = CertifiedSearch(Stump(), method=method, two_sided=True, random_state=seed)
        X, y = noisy_threshold(seed, 800)
        claim = search.set_params(independent=True).fit(X, y).certificate_["error"]
        stump = search.best_estimator_
        truth = 0.3 + 0.4 * abs(np.clip(stump.threshold_, 0, 1) - 0.5)
        assert stump.direction_ == 1
        assert claim.lower > 0
        misses += not claim.lower <= truth <= claim.upper
    assert_covers(misses, 20)


# The bound at a training error of 0.1, for thresholds on a line, at 1,000 and 10,000 rows.
EXPECTED = {
    "union": (0.144, 0.113),
    "shell": (0.165, 0.119),
    "vc": (0.211, 0.138),
    "vc-relative": (0.201, 0.128),
    "vc-entropy": (0.324, 0.177),
    "rademacher": (0.240, 0.144),
    "rademacher-self-bounding": (0.229, 0.137),
    "rademacher-bousquet": (0.243, 0.138),
    "local-rademacher": (0.484, 0.207),
    "local-rademacher-bousquet": (0.432, 0.200),
}


def a_tenth_flipped(n):
    X = (np.arange(n)[:, None] + 0.5) / n
    return X, (X[:, 0] > 0.5) ^ (np.arange(n) % 10 == 5)


@pytest.mark.parametrize("bound", EXPECTED)
def test_each_bound_is_as_tight_as_it_should_be(bound):
    model = thresholds(2000) if bound in ("union", "shell") else Stump()
    for n, expected in zip((1000, 10_000), EXPECTED[bound], strict=True):
        options = {"inequality": "kl" if bound == "shell" else None, "n_draws": 10**6 // n}
        upper = certified(model, bound, *a_tenth_flipped(n), **options).upper
        if bound in LOCAL_RADEMACHER:  # these also pay for the signs and for five values of K
            assert 0.8 * expected < upper < 1.2 * expected
        else:
            assert upper == pytest.approx(expected, rel=0.05 if "rademacher" in bound else 0.01)


def test_auto_is_the_tightest_for_stumps():
    uppers = {
        bound: certified(Stump(), bound, *a_tenth_flipped(1000)).upper
        for bound in ("auto", "vc", "vc-relative", "rademacher-self-bounding", "discrepancy")
    }
    assert min(uppers, key=uppers.get) == "auto"


@pytest.mark.parametrize(
    ("leak", "model"),
    [
        *((leak, Stump()) for leak in ("feature-selection", "supervised-projection")),
        *((leak, RidgeClassifier()) for leak in LEAKS),
        ("supervised-projection", RampClassifier(0.3)),
        ("supervised-projection", Histogram(2)),
        ("class-weights", DecisionTreeClassifier(max_leaf_nodes=2)),
    ],
    ids=str,
)
def test_no_leak(leak, model):
    assert_no_leak(LEAKS[leak](model), Complexity())


def test_choosing_a_histograms_columns_does_not_leak():
    assert_no_leak(Histogram(2, n_features=1), Complexity(), n_columns=150)
