import numpy as np
import pytest
from scipy import stats

from riskbound import certify, compare, plan
from riskbound.bounds.binomial import binomial_upper


def powers(target, expected, delta, most):
    """The chance of passing at each size from 0, by SciPy's quantile."""
    n = np.arange(most + 1)
    k = stats.binom.ppf(delta, n, target)
    k -= stats.binom.cdf(k, n, target) > delta
    return stats.binom.cdf(k, n, expected)


def test_known_sizes():
    assert plan.rows_needed(0.05, 0) == 59
    assert plan.rows_needed(0.07, 0.05) == 961
    chances = [plan.chance_of_passing(n, 0.07, 0.05) for n in (881, 882, 960, 961)]
    assert [chance >= 0.8 for chance in chances] == [False, True, False, True]
    assert plan.chance_of_passing(322, 0.07, 0.05) == pytest.approx(0.35, abs=0.005)
    assert plan.rows_needed(1e-6, 0) == 2_995_731


def test_the_size_is_the_one_from_which_the_power_stays():
    rng = np.random.default_rng(0)
    for _ in range(30):
        target = rng.uniform(0.02, 0.98)
        expected, power = target * rng.uniform(0, 0.85), rng.choice([0.1, 0.5, 0.8, 0.99])
        delta = rng.choice([0.3, 0.05, 0.001])
        n = plan.rows_needed(target, expected, power=power, confidence_level=1 - delta)
        assert n == 1 + np.flatnonzero(powers(target, expected, delta, 2 * n + 99) < power)[-1]


def test_the_plan_agrees_with_certify():
    for n, passes in ((58, False), (59, True)):
        assert (certify([1] * n, [1] * n, metrics="recall")["recall"].lower >= 0.95) == passes
    assert plan.rows_needed(0.95, 1, metric="recall") == 59
    n = plan.rows_needed(0.9, 1, metric="f1", n_claims=2)
    for size, passes in ((n - 1, False), (n, True)):
        claim = certify([1] * size, [1] * size, metrics=["f1", "error"])["f1"]
        assert (claim.lower >= 0.9) == passes


@pytest.mark.parametrize(("expected", "prevalence"), [(1, 0.1), (0.96, 0.3), (0.96, 0.99)])
def test_rows_in_all_give_the_power_with_a_random_number_of_positives(expected, prevalence):
    n = plan.rows_needed(0.9, expected, metric="recall", prevalence=prevalence)
    by_count = powers(0.1, 1 - expected, 0.05, n)

    def chance(rows):
        return stats.binom.pmf(np.arange(n + 1), rows, prevalence) @ by_count

    assert chance(int(0.8 * n)) < 0.8 <= chance(n)


def test_a_margin_is_the_strictest_target_that_the_size_passes():
    gap = plan.margin(1000, 0.05)
    assert 0.05 + gap == pytest.approx(
        binomial_upper(stats.binom.ppf(0.8, 1000, 0.05), 1000, delta=0.05)
    )
    assert plan.margin(1000, 0.95, metric="accuracy") == pytest.approx(gap)
    reach = 0.9 - plan.margin(300, 0.9, metric="f1")
    chances = [plan.chance_of_passing(300, reach + e, 0.9, metric="f1") for e in (1e-7, -1e-7)]
    assert chances[0] < 0.8 <= chances[1]


@pytest.mark.parametrize(("n_models", "disagreement"), [(2, 0.15), (10, 0.15), (2, 0.05), (2, 1)])
def test_items_needed_gives_the_sign_test_its_power(n_models, disagreement):
    n = plan.items_needed(0.05, disagreement, n_models=n_models)
    delta = (0.05 / (n_models * (n_models - 1))) ** (1 if n_models == 2 else 1.045)
    by_count = powers(0.5, (1 - 0.05 / disagreement) / 2, delta, n)

    def chance(items):
        return stats.binom.pmf(np.arange(n + 1), items, disagreement) @ by_count

    assert chance(int(0.93 * n)) < 0.8 <= chance(n)


def test_the_plan_agrees_with_compare():
    n = plan.items_needed(1, 1)
    assert [len(compare({"a": [1] * m, "b": [0] * m}).could_be_best) for m in (n - 1, n)] == [2, 1]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: plan.rows_needed(0.05, 0.05), "unreachable"),
        (lambda: plan.rows_needed(0.9, 0.85, metric="recall"), "recall at least 0.9"),
        (lambda: plan.rows_needed(0.9, 0.95), "name that metric"),
        (lambda: plan.rows_needed(7, 5), "For 7% give 0.07"),
        (lambda: plan.rows_needed(0, 0), "strictly between"),
        (lambda: plan.rows_needed(0.1, 0.05, power=1), "power must lie"),
        (lambda: plan.rows_needed(0.1, 0.05, metric="brier"), "pilot sample"),
        (lambda: plan.rows_needed(0.1, 0.0999999), "more than 1,000,000,000 rows"),
        (
            lambda: plan.rows_needed(0.1, 0.5, metric="recall", prevalence=1e-9),
            "more than 1,000,000,000 rows",
        ),
        (lambda: plan.margin(10.5, 0.1), "whole number"),
        (lambda: plan.items_needed(0.2, 0.1), "swapped"),
    ],
)
def test_bad_input_names_the_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize(
    ("metric", "predicted", "share"),
    [
        ("specificity", None, 0.2),
        ("npv", None, 0.2),
        ("precision", None, 0.8),
        ("precision", 0.4, 0.4),
        ("npv", 0.4, 0.6),
        ("sensitivity", 0.4, 0.8),
        ("accuracy", None, 1),
    ],
)
def test_prevalence_is_the_share_of_positives(metric, predicted, share):
    found = plan.rows_needed(0.9, 0.95, metric=metric, prevalence=0.8, predicted=predicted)
    assert found == plan.rows_needed(0.9, 0.95, metric="recall", prevalence=share)


def test_the_command_says_what_it_took_prevalence_for(cli):
    asked = ("plan", "rows", "--target", "90%", "--expected", "95%", "--prevalence", "80%")
    assert "80% of rows are positive, 1,017 rows" in cli(*asked, "--metric", "specificity").out
    assert "as many are predicted so" in cli(*asked, "--metric", "precision").out
