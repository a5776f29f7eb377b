"""Hold-out's claim on every metric of the catalogue, on real and hostile populations.

A run is one search, which chooses between a tree and a smooth model. Each metric's claim then
comes from `certify` on the held-out outputs, with the whole 5%. A test shows that it is the claim
that the search makes when asked for that metric alone.
"""

import numpy as np
from sklearn.linear_model import Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import Pipeline
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import riskbound as rb
from benchmarks.audit.populations import hostile
from benchmarks.audit.runs import Run, audited, judge, seed_of
from benchmarks.audit.truth import Truth
from riskbound.metrics import METRICS


def metrics_for(population):
    """Return the catalogue's metrics for this task, less second names such as sensitivity."""
    task = "classification" if population.is_classification else "regression"
    return [
        name
        for name, metric in METRICS.items()
        if metric.task == task
        if not (metric.same_as and metric.is_synonym(METRICS[metric.same_as]))
    ]


class Trial:
    """One sample of a population, and the search on it."""

    def __init__(self, population, n_rows, seed):
        self.population, self.seed = population, seed
        self.X, self.y, self.groups = population.sample(n_rows, seed)
        self.by = population.subgroup(self.X)
        self.fitted = self.search(metrics_for(population)[0])
        self.model, self.test = self.fitted.best_estimator_, self.fitted.test_indices_
        self.labels = np.unique(self.y[self.fitted.train_indices_])
        self.outputs = {
            "y_true": self.y[self.test],
            "y_pred": self.model.predict(self.X[self.test]),
        }
        if population.is_classification:
            scores = self.model.predict_proba(self.X[self.test])
            self.outputs["y_score"] = scores[:, 1] if len(self.labels) == 2 else scores
            self.outputs["labels"] = self.labels
        else:
            self.outputs["cap"] = self.fitted.certificate_.trail["settled"]["cap"]

    def search(self, metric):
        """Fit a search for one metric. Its winner is the same for all, since `scoring` is."""
        models, scoring = (DecisionTreeClassifier(min_samples_leaf=3), GaussianNB()), "accuracy"
        if not self.population.is_classification:
            models, scoring = (DecisionTreeRegressor(), Ridge()), "neg_mean_absolute_error"
        # A finite population repeats rows, which the checks would take for copies.
        options = {"random_state": self.seed, "independent": True, "progress": False}
        search = rb.CertifiedSearch(
            Pipeline([("model", models[0])]),
            {"model": list(models)},
            **{"cv": 2, "scoring": scoring, "metrics": metric, **options},
        )
        by = self.by if METRICS[metric].compares_levels else None
        return search.fit(self.X, self.y, self.groups, by=by)

    def own_claims(self, metric):
        try:
            return self.search(metric).certificate_.claims
        except rb.Refusal:
            return ()

    def claims(self, metric):
        """Return `own_claims` without a new fit, unless a class is missing from the rows."""
        if self.population.is_classification and len(self.labels) < len(self.population.classes):
            return self.own_claims(metric)
        options = {"metrics": metric, "random_state": self.seed}
        options |= {} if self.groups is None else {"groups": self.groups[self.test]}
        if METRICS[metric].compares_levels:
            options |= {"by": self.by[self.test], "levels": [False, True]}
        try:
            return rb.certify(**self.outputs, **options).claims
        except rb.Refusal:
            return self.own_claims(metric)


def run(population, n_rows, seed):
    """Yield a Run for each metric. A refused sample claims nothing."""
    try:
        trial = Trial(population, n_rows, seed)
    except rb.Refusal:
        trial = None
    truth = trial and Truth(trial.model, population, trial.labels)
    for metric in metrics_for(population):
        claims = trial.claims(metric) if trial else ()
        result = judge(claims, [truth.of(claim) for claim in claims], population.span)
        yield Run("hold-out", metric, population.name, n_rows, *result)


@audited(500, by=["metric", "population"])
def audit(sizes, n_runs, real=()):
    cells = [(population, n) for n in sizes for population in (*real, *hostile(n))]
    for trial in range(n_runs):
        for population, n in cells:
            yield from run(population, n, seed_of(trial, "hold-out", population.name, n))
