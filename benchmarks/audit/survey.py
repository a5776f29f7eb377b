"""Does the row that a survey picks, after seeing every bound, miss at most 5% of the time?"""

from itertools import product

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

import riskbound as rb
from benchmarks.audit.populations import past_a_threshold, pure_noise
from benchmarks.audit.runs import Run, audited, judge, seed_of
from benchmarks.audit.truth import Truth

# Between them, these bring in all six families.
CANDIDATES = {
    "survey of trees": (DecisionTreeClassifier(), {"max_leaf_nodes": [2, 4]}),
    "survey of a forest": (RandomForestClassifier(3, max_depth=2), None),
    "survey of neighbours": (KNeighborsClassifier(3), None),
}


def run(name, population, n, seed, confidence_level=0.95):
    """Judge the best row of one survey against its model's true error."""
    X, y, _ = population.sample(n, seed)
    estimator, grid = CANDIDATES[name]
    best = rb.survey(
        X,
        y,
        estimator=estimator,
        param_grid=grid,
        methods=[
            rb.Compression(head_start=True, max_rounds=2),
            rb.Privacy(0.1, generator=np.random.default_rng([seed, n, 1])),
        ],
        independent=True,
        confidence_level=confidence_level,
        random_state=seed,
        n_jobs=1,
        progress=False,
    ).best
    return judge([best.claim], [Truth(best.model, population, None).of(best.claim)])


@audited(60)
def audit(sizes, n_runs):
    for n, name in product(sizes, CANDIDATES):
        for population, trial in product([pure_noise(), past_a_threshold(n)], range(n_runs)):
            cell = name, "error", population.name, n
            yield Run(*cell, *run(name, population, n, seed_of(trial, *cell)))
