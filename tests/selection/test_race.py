import numpy as np

import riskbound as rb
from tests.search.estimators import OneFeature, coin_flips


def race(cv, n_rows=500, **options):
    X, y = coin_flips(n_rows, 3, seed=0)
    X[:, 1:] += 1.5 * (2 * y[:, None] - 1)  # column 0 is noise; the others are equally good
    search = rb.CertifiedSearch(OneFeature(), {"column": [0, 1, 2]}, cv=cv, **options).fit(X, y)
    folds = [column for key, column in search.cv_results_.items() if key.startswith("split")]
    return search, np.isfinite(folds).sum(axis=0).tolist()


def test_a_hopeless_candidate_leaves_and_close_ones_stay():
    search, folds_run = race(rb.Race(margin=3))
    assert folds_run == [1, 5, 5]
    assert search.cv_results_["rank_test_score"][0] == 3


def test_a_large_table_needs_fewer_folds():
    assert race(rb.Race(margin=4, enough_rows=1_000), n_rows=5_000)[1] == [1, 2, 2]


def test_nobody_leaves_on_a_score_whose_noise_is_unknown():
    assert race(rb.Race(), scoring="f1")[1] == [5, 5, 5]
