"""Requirements, abstention and costs, from the search to what its model predicts.

A run misses if any claim is false of the returned model's predictions on the whole population. A
search that raises returns no model, and counts as no miss.
"""

from dataclasses import replace
from itertools import product

import numpy as np
from sklearn.linear_model import RidgeClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier

import riskbound as rb
from benchmarks.audit.populations import Population
from benchmarks.audit.runs import Run, audited, judge, seed_of
from riskbound.selection.blend import Blending

SIZE = 20_000
COSTS = np.array([[0, 1], [8, 0]])
ROUTES = {
    "recall": {"require": "recall>=70%"},
    "specificity": {"require": "specificity>=90%"},
    "precision": {"require": "precision>=70%"},
    "recall and precision": {"require": ["recall>=40%", "precision>=40%"]},
    "abstention": {"require": "error<=10%", "abstain": True},
    "cost": {"cost": {"fn": 8, "fp": 1}},
}
# Each has its own kind of score: smooth, a few levels, decision values, and a calibrated average.
SEARCHES = (
    {"estimator": GaussianNB()},
    {"estimator": DecisionTreeClassifier(max_depth=3)},
    {"estimator": RidgeClassifier()},
    {"estimator": GaussianNB(), "param_grid": {"var_smoothing": [1e-9, 1]}, "cv": Blending(2)},
)


def populations():
    generator = np.random.default_rng(0)
    y = (generator.random(SIZE) < 0.3).astype(int)
    X = generator.normal(size=(SIZE, 2))
    yield Population("smooth", X + y[:, None], y)
    yield Population("ties", (X + y[:, None]).round(), y)
    is_rare = (np.arange(SIZE) % 25 == 0).astype(int)
    yield Population("rare", X + 2 * is_rare[:, None], is_rare)
    # On one side of a line every threshold's precision and error are just past their limits.
    signs = np.sign(X[:, 0])
    for name, right in (("precision at the limit", 0.7), ("error at the limit", 0.9)):
        chances = np.repeat([right - 1e-4, 1 - right + 1e-4], SIZE)
        labels = np.concatenate([signs > 0, signs < 0]).astype(int)
        yield Population(name, np.vstack([X, X]), labels, chances=chances)
    # Large clusters are the hard ones, and a cluster's rows are near-copies.
    rows = np.repeat(np.arange(5_000), np.where((X[:5_000, 0] < 0) == y[:5_000], 5, 1))
    near = X[rows] + y[rows, None] + 0.05 * generator.normal(size=(len(rows), 2))
    yield replace(Population("clustered", near, y[rows]), clusters=rows)


def true_values(prediction, population):
    """Return each metric's value. A cluster has one class, so its rows share its weight."""
    y, is_flagged = population.y, prediction == 1
    is_answered, is_right = is_flagged | (prediction == 0), prediction == y

    def mean(values, among):
        weights = population.weights * among
        return weights @ values / weights.sum() if weights.any() else np.nan

    return {
        "recall": mean(is_right, y == 1),
        "specificity": mean(is_right, y == 0),
        "precision": mean(is_right, is_flagged),
        "answered": mean(is_answered, True),
        "answered_error": mean(~is_right, is_answered),
        "cost": mean(COSTS[y, 1 * is_flagged], True),
    }


def run(route, population, n_rows, seed):
    """Return a Run's result: whether a claim was false, the slack, and whether there was any."""
    X, y, groups = population.sample(n_rows, seed)
    options = {"independent": True, "progress": False, "random_state": seed}
    search = rb.CertifiedSearch(**SEARCHES[seed % len(SEARCHES)], **ROUTES[route], **options)
    try:
        claims = search.fit(X, y, groups).certificate_.claims
    except rb.Refusal:  # a missed target, or one on which groups and rows disagree
        return judge((), ())
    true = true_values(search.predict(population.X), population)
    return judge(claims, [true[claim.metric] for claim in claims])


@audited(170, sizes=[1_500])
def audit(sizes, n_runs, methods=ROUTES, among=None):
    chosen = [each for each in populations() if among is None or each.name in among]
    for trial, route, population, n in product(range(n_runs), methods, chosen, sizes):
        result = run(route, population, n, seed_of(trial, route, population.name))
        yield Run(route, "all", population.name, n, *result)
