"""Every recipe that the product offers, so that a new one is audited unasked."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from math import ceil
from operator import itemgetter

import numpy as np
from sklearn.base import clone

import riskbound as rb
from benchmarks.audit.populations import Population, hostile
from benchmarks.audit.runs import Run, audited, judge, seed_of
from benchmarks.audit.summary import table
from benchmarks.audit.truth import Truth
from riskbound.auto.presets import FAMILIES, Recipe, TableShape, family_recipes
from riskbound.metrics import default_metric
from riskbound.sampling import Grouped

# These defaults choose between two candidates. Elsewhere a second one costs too much time.
CHOOSING = ("resampling", "complexity", "stability", "privacy")
# Counts that only cost time: every bound must hold whatever they are.
MOST = {"n_estimators": 10, "n_resamples": 5, "max_rounds": 4, "most_rows_seen": 20_000}


@dataclass(frozen=True)
class Cell:
    """A recipe on a population. ``is_default`` is whether it comes first in its family there."""

    recipe: Recipe
    metric: str
    population: Population
    n_rows: int
    family: str = ""
    is_default: bool = False
    cap: float | None = None

    def claims(self, seed):
        """Return the claims on one sample, and their true values. A refusal claims nothing."""
        X, y, groups = self.population.sample(self.n_rows, seed)
        # A finite population repeats rows, which the checks would take for copies.
        options = {"random_state": seed, "independent": True, "progress": False, "cap": self.cap}
        try:
            search = self.recipe.search(metrics=self.metric, **options).fit(X, y, groups)
        except rb.Refusal:
            return (), ()
        labels = np.unique(np.delete(y, getattr(search, "test_indices_", [])))
        truth = Truth(search.best_estimator_, self.population, labels)
        return search.certificate_.claims, [*map(truth.of, search.certificate_.claims)]

    def run(self, trial):
        cell = (self.recipe.name, self.metric, self.population.name, self.n_rows)
        claims, truths = self.claims(seed_of(trial, *cell))
        return Run(*cell, *judge(claims, truths, self.population.span), "default" * self.is_default)


def cheap(recipe, n_candidates, most):
    """Keep a recipe's first candidates, and hold the counts in it to ``most``."""

    def held(estimator):
        given = estimator.get_params().items()
        limits = ((name, value, most.get(name.split("__")[-1])) for name, value in given)
        counts = {name: min(value or limit, limit) for name, value, limit in limits if limit}
        return clone(estimator).set_params(**counts)

    first = {name: held(each) for name, each in islice(recipe.candidates.items(), n_candidates)}
    return replace(recipe, method=held(recipe.method), candidates=first)


def cells(population, n_rows, metric=None, *, choosing=CHOOSING, most=MOST):
    """Yield a cheap form of every recipe that applies to this population."""
    is_classification = population.is_classification
    metric = metric or default_metric(is_regression=not is_classification).name
    shape = TableShape.of(population.X, population.y, is_classification=is_classification)
    for family in FAMILIES:
        recipes = []
        with suppress(rb.Refusal):
            recipes = family_recipes(family, replace(shape, n_rows=n_rows))
        for at, recipe in enumerate(recipes):
            if population.clusters is not None and not issubclass(Grouped, recipe.method.designs):
                continue
            few = cheap(recipe, 2 if family in choosing and not at else 1, most)
            yield Cell(few, metric, population, n_rows, family, is_default=not at)


def plan(populations, n_rows, n_runs):
    """Return each cell with its number of runs.

    A family's default has ``n_runs`` on each population. Any other recipe, and a default with a
    second metric, shares an eighth of that among the populations that it applies to.
    """
    counted, pooled = [], defaultdict(list)
    for population in populations:
        for cell in cells(population, n_rows):
            if cell.is_default:
                counted.append((cell, n_runs))
            elif population.name != "noise":  # where most variants' bounds are vacuous
                pooled[cell.recipe.name, cell.metric].append(cell)
            if cell.recipe.takes_any_model or (
                cell.is_default and not population.is_classification
            ):
                metric = "brier" if population.is_classification else "capped_mse"
                pooled[cell.recipe.name, metric].append(
                    replace(cell, metric=metric, is_default=False)
                )
    shared = [(cell, ceil(n_runs / 8 / len(own))) for own in pooled.values() for cell in own]
    return counted + shared


def report(runs):
    is_default = runs["note"] != ""
    parts = [
        (runs[is_default], ["method", "population"]),
        (runs[~is_default], ["method", "metric"]),
    ]
    return "\n\n".join(table(part, by) for part, by in parts if len(part))


@audited(1_000, sizes=[500], report=report)
def audit(sizes, n_runs, real=(), methods=None):
    """``methods`` may name recipes, or families."""
    planned = [each for n in sizes for each in plan([*real, *hostile(n)], n, n_runs)]
    # Every cell advances at the same pace, so that an interrupted audit is a smaller one.
    trials = [(trial / count, trial, cell) for cell, count in planned for trial in range(count)]
    for _, trial, cell in sorted(trials, key=itemgetter(0)):
        if not methods or {cell.family, cell.recipe.name} & set(methods):
            yield cell.run(trial)
