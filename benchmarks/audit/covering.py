"""Intervals and label sets, from the search to what it predicts.

A run misses if the returned model covers less of the population than its claim says, overall or in
a subgroup.
"""

from dataclasses import replace
from itertools import product

import numpy as np
from sklearn.linear_model import Ridge
from sklearn.naive_bayes import GaussianNB

import riskbound as rb
from benchmarks.audit.populations import Population
from benchmarks.audit.runs import Run, audited, judge

SIZE = 20_000


def populations():
    generator = np.random.default_rng(0)
    X = generator.normal(size=(SIZE, 2))
    noise = generator.standard_t(3, SIZE) * np.exp(X[:, 1] / 2)
    uneven = Population("uneven noise", X, X[:, 0] + noise, is_classification=False)
    yield uneven
    yield replace(uneven, name="ties", X=X.round(), y=uneven.y.round())
    # Large clusters are the hard ones, and a cluster's rows are near-copies.
    sizes = 1 + np.minimum(np.abs(noise[:4_000]).astype(int), 6)
    rows = np.repeat(np.arange(4_000), sizes)
    y = uneven.y[rows] + 0.05 * generator.normal(size=len(rows))
    yield replace(uneven, name="clustered", X=X[rows], y=y, clusters=rows)
    classes = np.digitize(X[:, 0] + generator.normal(size=SIZE), [-1, 0, 1])
    yield Population("four classes", X, classes)
    yield Population("tied classes", X.round(), classes)
    yield Population("rare classes", X, np.where(np.arange(SIZE) % 50, classes, 4 + classes))


def run(population, n_rows, seed, by=False):
    """Return whether a claim on coverage was false, and the overall slack; or None if refused."""
    X, y, groups = population.sample(n_rows, seed)
    estimator = GaussianNB() if population.is_classification else Ridge()
    options = {"independent": True, "progress": False, "random_state": seed}
    options |= {} if population.is_classification else {"cap": 5}
    search = rb.CertifiedSearch(estimator, coverage=0.9, **options)
    try:
        search.fit(X, y, groups, by={"high": X[:, 1] > 0} if by else None)
    except rb.Refusal:
        return None
    X, y = population.X, population.y
    if population.is_classification:
        covered = (search.predict_set(X) & (y[:, None] == search.classes_)).any(axis=1)
    else:
        lower, upper = search.predict_interval(X).T
        covered = (lower <= y) & (y <= upper)
    among = {None: y == y, "high=True": X[:, 1] > 0, "high=False": X[:, 1] <= 0}
    slacks = [
        np.average(covered, weights=population.weights * among[claim.subgroup]) - claim.lower
        for claim in search.certificate_.claims
        if claim.metric == "coverage"
    ]
    return min(slacks) < 0, slacks[0]


@audited(500)
def audit(sizes, n_runs):
    for at, (is_by, population) in enumerate(product((False, True), populations())):
        method = "coverage, by" if is_by else "coverage"
        for n, trial in product(sizes, range(n_runs)):
            # Seeds of its own, so that pooled runs are independent.
            result = run(population, n, at * n_runs + trial, is_by) or judge((), ())
            yield Run(method, "coverage", population.name, n, *result)
