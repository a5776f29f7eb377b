"""How far a solver's weights can be from the exact minimiser, which is what is stable.

Each objective is ``||w||**2 / 2 + cost * sum(loss)``, and so 1-strongly convex: the distance is at
most the gradient's norm, and at most the root of twice any duality gap.
"""

import math
from typing import Any

import numpy as np
from scipy import optimize, sparse, special
from sklearn.linear_model import Ridge

from riskbound._base.inputs import Floats


def ridge_distance(
    estimator: Any, X: Any, residuals: Floats, alpha: float, kernel_bound: float
) -> float:
    """Bound the distance from the minimiser, in the kernel's own norm, by the gradient's norm."""
    pull = residuals / alpha
    if isinstance(estimator, Ridge):
        return float(np.linalg.norm(estimator.coef_ + X.T @ pull))
    return math.sqrt(kernel_bound) * float(np.abs(estimator.dual_coef_ + pull).sum())


def logistic_distance(estimator: Any, X: Any, signs: Floats, margins: Floats, cost: float) -> float:
    """Bound the weights' distance from the minimiser, by the gradient's norm."""
    pull = cost * (X.T @ (signs * special.expit(-margins)))
    return float(np.linalg.norm(estimator.coef_[0] - pull))


def hinge_distance(estimator: Any, X: Any, signs: Floats, margins: Floats, cost: float) -> float:
    """Bound the weights' distance from the minimiser, by the gap to any feasible dual point."""
    weights = estimator.coef_[0]
    if estimator.fit_intercept:
        stack = sparse.hstack if sparse.issparse(X) else np.hstack
        X = stack([X, np.full((len(signs), 1), estimator.intercept_scaling)])
        weights = np.append(weights, estimator.intercept_ / estimator.intercept_scaling)

    def gap_per_cost(duals: Floats) -> tuple[float, Floats]:
        implied = cost * (X.T @ (signs * duals))
        slack = np.maximum(1 - margins, 0) - duals * (1 - margins)
        return np.sum((weights - implied) ** 2) / (2 * cost) + slack.sum(), signs * (
            X @ implied
        ) - 1

    start = (margins < 1).astype(float)
    found = optimize.minimize(
        gap_per_cost, start, jac=True, bounds=optimize.Bounds(0, 1), options={"maxiter": 200}
    )
    return math.sqrt(2 * cost * gap_per_cost(np.clip(found.x, 0, 1))[0])
