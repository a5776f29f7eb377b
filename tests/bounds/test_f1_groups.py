"""F1 from all the rows of independent groups."""

from itertools import product

import numpy as np
import pytest
from scipy import stats

from riskbound.bounds import f1_lower, f1_upper, grouped_f1_lower, grouped_f1_upper

# Three kinds of group: the share of mistakes among the rows that count, and those rows' weight.
MEANS, WEIGHTS = np.array([0, 1, 0.25]), np.array([0.3, 1, 0.8])


@pytest.mark.parametrize(("bound", "sign"), [(grouped_f1_lower, 1), (grouped_f1_upper, -1)])
def test_it_misses_almost_delta_in_the_worst_mix_of_groups_and_never_more(bound, sign):
    n = 8
    counts = np.array([c for c in product(range(n + 1), repeat=3) if sum(c) == n])
    ends = np.array([bound(MEANS.repeat(c), WEIGHTS.repeat(c), delta=0.1) for c in counts])
    misses = []
    for mix in np.random.default_rng(0).dirichlet([0.5] * 3, 1000):
        overlap = 1 - np.average(MEANS, weights=mix * WEIGHTS)
        is_missed = sign * ends > sign * 2 * overlap / (1 + overlap)
        misses.append(stats.multinomial.pmf(counts, n, mix) @ is_missed)
    assert 0.05 < max(misses) <= 0.1


def test_groups_of_one_row_get_the_bound_for_rows():
    groups = [0] * 90 + [1] * 10, [1] * 100
    assert grouped_f1_lower(*groups, delta=0.05) == pytest.approx(f1_lower(10, 100, delta=0.05))
    assert grouped_f1_upper(*groups, delta=0.05) == pytest.approx(f1_upper(10, 100, delta=0.05))
