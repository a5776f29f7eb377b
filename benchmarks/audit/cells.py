"""One method, metric, population and sample size: a cell of the audit."""

import warnings
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from benchmarks.audit.populations import Population
from benchmarks.audit.practices import PRACTICES
from benchmarks.audit.truth import MEAN_LOSSES, subgroup, true_value
from riskbound.auto.presets import Recipe, TableShape, all_recipes
from riskbound.metrics import METRICS


@dataclass(frozen=True)
class Cell:
    """``recipe`` is None for a common practice."""

    method: str
    metric: str
    population: Population
    n_rows: int
    recipe: Recipe | None = None

    def runs(self, seeds):
        """Return, for each seed, whether any claim was false, and the mean slack.

        Slack is a share of the metric's range. A refused sample claims nothing, and is left out.
        """
        run = self._practise if self.recipe is None else self._certify
        with warnings.catch_warnings(action="ignore"):
            return list(filter(None, map(run, seeds)))

    def _practise(self, seed):
        population = self.population
        X, y, _ = population.sample(self.n_rows, seed)
        model, upper = PRACTICES[self.method](X, y, seed)
        slack = upper - population.weights @ (model.predict(population.X) != population.y)
        return bool(slack < 0), slack

    def _certify(self, seed):
        population = self.population
        X, y, groups = population.sample(self.n_rows, seed)
        # A finite population repeats rows, which the checks would take for copies.
        options = {"random_state": seed, "independent": True, "progress": False}
        options |= {} if METRICS[self.metric].selects else {"scoring": "accuracy"}
        search = self.recipe.search(metrics=self.metric, **options)
        by = subgroup(X) if METRICS[self.metric].compares_levels else None
        try:
            claims = search.fit(X, y, groups, by=by).certificate_.claims
        except ValueError:
            return None
        labels = np.unique(np.delete(y, getattr(search, "test_indices_", [])))
        truths = [true_value(c, search.best_estimator_, population, labels) for c in claims]
        pairs = [pair for pair in zip(claims, truths, strict=True) if not np.isnan(pair[1])]
        # A true value is a sum of thousands of floats, so it can pass a limit of 0 or 1 by a hair.
        missed = any(not c.lower - 1e-12 <= truth <= c.upper + 1e-12 for c, truth in pairs)
        slacks = [_slack(claim, truth, population) for claim, truth in pairs]
        return missed, np.mean(slacks) if slacks else np.nan


def _slack(claim, truth, population):
    span = np.ptp(claim.limits) if np.isfinite(claim.limits).all() else np.ptp(population.y)
    return (claim.upper - truth if claim.side == "upper" else truth - claim.lower) / span


def _is_second_name(metric):
    return metric.same_as and metric.is_synonym(METRICS[metric.same_as])


def cells(population, n_rows, *, n_candidates, every_metric=True):
    """Yield a cell for every recipe that the product offers, so a new one is audited unasked."""
    task = "classification" if population.is_classification else "regression"
    metrics = [name for name, metric in METRICS.items() if metric.task == task]
    metrics = [metric for metric in metrics if not _is_second_name(METRICS[metric])]
    if population.clusters is not None:
        metrics = [metric for metric in metrics if metric in MEAN_LOSSES]
    shape = TableShape.of(
        population.X, population.y, is_classification=population.is_classification
    )
    for recipe in all_recipes(replace(shape, n_rows=n_rows)):
        recipe = replace(recipe, candidates=dict(islice(recipe.candidates.items(), n_candidates)))
        for metric in metrics if every_metric else metrics[:1]:
            yield Cell(recipe.name, metric, population, n_rows, recipe)
    if population.is_classification:
        yield from (Cell(name, "error", population, n_rows) for name in PRACTICES)
