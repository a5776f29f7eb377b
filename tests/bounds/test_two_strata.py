"""The two-strata bound, by exact enumeration of the outcomes."""

import numpy as np
import pytest
from scipy import stats

from riskbound._base.refusal import Refusal
from riskbound.bounds import binomial_upper, two_strata_lower, two_strata_upper
from riskbound.bounds.registry import find_theorem
from riskbound.bounds.two_strata import QUANTITIES, two_strata_estimate

RATES = np.linspace(0.001, 0.999, 150)


def every_bound(bound, totals, **options):
    outcomes = np.ndindex(*(n + 1 for n in totals))
    return np.reshape([bound(k, totals, **options) for k in outcomes], np.add(totals, 1))


def chances_of_a_miss(is_missed, totals):
    first, second = (stats.binom.pmf(np.arange(n + 1), n, RATES[:, None]) for n in totals)
    return np.einsum("ia,jb,ijab->ij", first, second, is_missed)


@pytest.mark.parametrize("quantity", QUANTITIES)
@pytest.mark.parametrize(("bound", "sign"), [(two_strata_upper, 1), (two_strata_lower, -1)])
def test_it_misses_almost_delta_at_the_worst_rates_and_never_more(quantity, bound, sign):
    totals = (5, 8)
    bounds = every_bound(bound, totals, share=0.2, quantity=quantity, delta=0.05)
    truth = QUANTITIES[quantity](RATES[:, None], RATES, 0.2)[..., None, None]
    assert 0.04 < chances_of_a_miss(sign * bounds < sign * truth, totals).max() <= 0.05


@pytest.mark.parametrize("n", [5000, 3_000_000])
def test_large_counts_on_the_lattice_match_the_exact_bound_for_equal_strata(n):
    # With equal totals and rates the pooled errors are binomial, so no valid bound is much less.
    k = n // 10
    exact = binomial_upper(2 * k, 2 * n, delta=0.05) - 0.1
    assert exact < two_strata_upper([k, k], [n, n], share=0.5, delta=0.05) - 0.1 < 1.09 * exact


def test_a_stratum_without_rows_may_have_any_rate():
    found = two_strata_upper([0, 3], [0, 10], share=0.5, delta=0.05)
    assert 0 < found - (1 + binomial_upper(3, 10, delta=0.05)) / 2 < 0.003
    assert two_strata_estimate([0, 3], [0, 10], share=0.5) is None
    assert two_strata_estimate([0, 3], [0, 10], share=0.0) == 0.3


def test_a_tiny_delta_loosens_it_all_the_way_down():
    deltas = [0.5, 0.05, 1e-12, 1e-80, 1e-200]
    found = [two_strata_upper([80, 50], [900, 2100], share=0.3, delta=d) for d in deltas]
    assert found == sorted(set(found))
    assert found[-1] < 1


@pytest.mark.parametrize(
    "wrong",
    [
        {"errors": [6, 0]},
        {"errors": [1, 1, 1]},
        {"share": None},
        {"share": 1.5},
        {"quantity": "auc"},
    ],
)
def test_bad_arguments_are_refused(wrong):
    with pytest.raises(Refusal):
        two_strata_upper(**{"errors": [1, 1], "totals": [5, 5], "share": 0.5} | wrong, delta=0.05)


def test_at_a_prevalence_two_separate_bounds_take_half_of_the_budget_each():
    classes = [{"n": 200, "theorem": "binomial", "inputs": {"n_errors": k}} for k in (20, 6)]
    inputs = {"classes": classes, "prevalence": 0.1, "quantity": "error", "is_exact": False}
    found = find_theorem("at-prevalence").upper(**inputs, n_samples=400, delta=0.05)
    assert found == pytest.approx(binomial_upper([20, 6], 200, delta=0.025) @ [0.1, 0.9])
