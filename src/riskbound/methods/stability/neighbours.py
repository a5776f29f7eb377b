"""The hypothesis stability of k nearest neighbours: at most k / n."""

import math
from dataclasses import replace
from numbers import Integral, Real
from typing import Any

from sklearn.base import is_classifier
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

from riskbound.bounds.budget import Budget
from riskbound.certificate import Claim
from riskbound.methods.loop import Bounded, Sample
from riskbound.methods.method import describe_model
from riskbound.methods.stability.rows_needed import Forecast
from riskbound.models.neighbours import OrderedNeighboursClassifier, OrderedNeighboursRegressor

NEIGHBOURS = (KNeighborsClassifier, KNeighborsRegressor)
_ALIASES = {"l2": "euclidean", "l1": "cityblock", "manhattan": "cityblock"}
_POWERS = {1: "cityblock", 2: "euclidean", math.inf: "chebyshev"}
_FIXED_METRICS = [
    "minkowski",
    "euclidean",
    "cityblock",
    "chebyshev",
    "cosine",
    "hamming",
    *_ALIASES,
]


def neighbours_obstacle(estimator: Any) -> str | None:
    """Say why this k-NN is not covered, and the fix; or None if it is."""
    if not isinstance(estimator.n_neighbors, Integral) or estimator.n_neighbors < 1:
        return "n_neighbors must be a whole number of at least 1"
    if estimator.metric not in _FIXED_METRICS or estimator.metric_params:
        return (
            f"its metric may depend on the rows. Choose one of {_FIXED_METRICS} without "
            "metric_params, and put any scaling in the pipeline"
        )
    if estimator.metric == "minkowski" and not (
        isinstance(estimator.p, Real) and float(estimator.p) > 0
    ):
        return "p must be a positive number"
    if estimator.weights not in (None, "uniform", "distance"):
        return "its weights may depend on other rows. Use weights='uniform' or 'distance'"
    return None


def bound_neighbours(estimator: Any, sample: Sample, budget: Budget) -> tuple[Bounded, Forecast]:
    """Fit the same rule with ordered ties, and bound it from its leave-one-out loss."""
    k, n = int(estimator.n_neighbors), len(sample.y)
    metric = _ALIASES.get(estimator.metric, estimator.metric)
    kind = OrderedNeighboursClassifier if is_classifier(estimator) else OrderedNeighboursRegressor
    model = kind(
        k,
        weights=estimator.weights or "uniform",
        metric=_POWERS.get(estimator.p, metric) if metric == "minkowski" else metric,
        p=estimator.p,
        random_state=sample.seed,
    ).fit(sample.X, sample.y)
    mean = float(replace(sample, X=None).losses(model).mean())  # None leaves each row out
    inputs = {"mean": mean, "n_neighbors": k}

    def claim_at(size: int) -> Claim:
        return sample.loss.claim(
            "stability-neighbours", inputs, n=size, budget=budget, two_sided=sample.two_sided
        )

    return Bounded(
        model=model,
        claim=claim_at(n),
        train_error=mean,
        complexity=k / n,
        subject=f"{describe_model(estimator)}, with ties in distance settled by a seeded order",
    ), claim_at
