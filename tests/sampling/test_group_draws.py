"""The draw of one row from each group, under the one seed that nearly everyone uses."""

import numpy as np
import pytest

import riskbound as rb
from riskbound.sampling import Grouped
from tests.coverage import assert_covers

IDS = np.repeat([f"p{i}" for i in range(1, 714)], 8)  # by name alone, these lean to low rows


@pytest.mark.parametrize("levels", [10**9, 3])
def test_the_same_ids_in_every_sample_do_not_lean_to_low_rows(levels):
    rng, design = np.random.default_rng(0), Grouped.of(IDS, n_rows=len(IDS))
    samples = rng.integers(levels, size=(200, len(IDS))) / (levels - 1)
    means = np.array([each[design.draw(slice(None), each)].mean() for each in samples])
    assert_covers(np.sum(means < 0.5 - 1.645 * samples.std() / 713**0.5), len(means))


def test_the_last_digits_of_a_score_change_no_draw():
    scores = np.random.default_rng(0).normal(size=len(IDS))
    design = Grouped.of(IDS, n_rows=len(IDS))
    drawn = [design.draw(slice(None), scores * factor) for factor in (1, 1 + 1e-13)]
    assert np.array_equal(*drawn)


def test_a_quantile_of_groups_is_covered():
    samples = np.random.default_rng(0).random((40, len(IDS)))
    median = rb.ErrorQuantile(0.5)
    uppers = [rb.certify(e, 0 * e, groups=IDS, metrics=median).claims[0].upper for e in samples]
    assert_covers(np.sum(np.less(uppers, 0.5)), len(uppers))
