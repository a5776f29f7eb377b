"""The uniform stability of linear and kernel methods with a squared-norm penalty.

The theorem is about the exact minimiser, on a bounded domain. So the model itself limits the rows'
length, targets are limited for the fit, and the solver's distance from that minimiser is paid for.
Each objective is ``||w||**2 / 2 + cost * sum(loss)``, and so 1-strongly convex: that distance is at
most the gradient's norm, and at most the root of twice any duality gap.
"""

import math
from numbers import Real
from typing import Any

import numpy as np
from scipy import optimize, sparse, special
from sklearn.base import is_classifier
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import Pipeline
from sklearn.svm import LinearSVC
from sklearn.utils import check_array
from sklearn.utils.extmath import row_norms

from riskbound._base.inputs import Floats
from riskbound._base.refusal import Message
from riskbound.bounds.budget import Budget
from riskbound.bounds.stability import margin_stability_upper, ridge_influence
from riskbound.certificate import Claim
from riskbound.certificate.assumptions import KNOWN_CLASSES
from riskbound.methods.loop import Bounded, Sample
from riskbound.methods.method import describe_model
from riskbound.methods.stability.rows_needed import Forecast
from riskbound.metrics.capped import Capped
from riskbound.metrics.zero_one import ZeroOne
from riskbound.models.norm_limiter import NormLimiter
from riskbound.models.shifted import ShiftedRegressor
from riskbound.selection.problem import Problem

REGULARISED = (LogisticRegression, LinearSVC, Ridge, KernelRidge)
_UNIT_KERNELS = ("rbf", "laplacian", "cosine", "chi2")  # K(x, x) <= 1 everywhere
_POLYNOMIAL = ("poly", "polynomial")
# With no margin given, one is tried for each of these sizes of the bound's stability term.
_STABILITY_TERMS = (0.05, 0.1, 0.2, 0.4)


def regularised_obstacle(estimator: Any, problem: Problem) -> str | None:
    """Say why this estimator is not covered, and the fix; or None if it is."""
    if getattr(estimator, "fit_intercept", False) and not isinstance(estimator, LinearSVC):
        return (
            "its intercept is not penalised, so one row can move it far. Set fit_intercept=False "
            "(a constant column gives a penalised intercept)"
        )
    if not 0 < _penalty(estimator) < math.inf:
        return "stability comes from the penalty. Give it one positive, finite alpha or C"
    if is_classifier(estimator):
        return _classifier_obstacle(estimator, problem)
    if not isinstance(problem.question.metrics[0], Capped):
        return "the loss must change slowly with the prediction. Certify capped_mae or capped_mse"
    if getattr(estimator, "positive", False):
        return "its constraint is not covered. Set positive=False"
    kernel = getattr(estimator, "kernel", "linear")
    if kernel in _POLYNOMIAL and (estimator.coef0 < 0 or estimator.degree % 1):
        return "its kernel is not positive semidefinite. Use a whole degree and coef0 >= 0"
    if kernel not in (covered := ("linear", *_POLYNOMIAL, *_UNIT_KERNELS)):
        return f"its kernel may be unbounded or indefinite. Use one of {covered}"
    return None


def needs_radius(estimator: Any) -> bool:
    """Whether the kernel grows with the rows' length."""
    return getattr(estimator, "kernel", "linear") not in _UNIT_KERNELS


def bound_classifier(
    estimator: Any, sample: Sample, budget: Budget, *, radius: float | None, margin: float | None
) -> tuple[Bounded, Forecast]:
    """Fit logistic regression or a linear SVM, and bound its error through the ramp loss."""
    limiter, X, kernel_bound = _limit_rows(estimator, sample, radius)
    model = estimator.fit(X, sample.y)
    n, signs = len(sample.y), np.where(sample.y == estimator.classes_[1], 1.0, -1.0)
    margins = signs * estimator.decision_function(X)
    influence = kernel_bound / _penalty(estimator)  # both losses have a slope of at most 1
    solver_distance = hinge_distance if isinstance(estimator, LinearSVC) else logistic_distance
    distance = solver_distance(estimator, X, signs, margins, 1 / _penalty(estimator))
    n_errors = int(np.count_nonzero(estimator.predict(X) != sample.y))
    if margin is None:
        budget = budget.split(len(_STABILITY_TERMS))

    def claim_at(size: int) -> Claim:
        """More such rows give the same model, if the penalty grows with them."""
        shared: dict[str, Any] = {
            "n_errors": n_errors * size // n,
            "influence": influence * (n / size),
            "solver_error": math.sqrt(kernel_bound) * distance,
        }
        spread = shared["influence"] * math.sqrt(8 * size * budget.nats)
        options: list[dict[str, Any]] = [
            shared | {"margin": width, "ramp_mean": np.clip(1 - margins / width, 0, 1).mean()}
            for width in ([margin] if margin else [spread / term for term in _STABILITY_TERMS])
        ]
        best = min(options, key=lambda o: margin_stability_upper(**o, n_samples=size, delta=budget))
        return sample.loss.claim("stability-margin", best, n=size, budget=budget)

    claim = claim_at(n)
    # For two classes that are named beforehand, the theorem covers a population with others: the
    # learner would ignore their rows, at a loss of 1.
    first, second = estimator.classes_.tolist()
    only_two = KNOWN_CLASSES.worded(f"{first!r} and {second!r} are the only classes")
    return Bounded(
        model=_behind(limiter, model),
        claim=claim,
        train_error=n_errors / n,
        complexity=2 * influence / claim.inputs["margin"],
        subject=describe_model(estimator),
        assumptions=[] if sample.named_classes == {first, second} else [only_two],
        notes=_describe_limiter(limiter),
    ), claim_at


def bound_regressor(
    estimator: Any,
    sample: Sample,
    budget: Budget,
    *,
    radius: float | None,
    target_bound: float | None,
    centre_targets: bool,
) -> tuple[Bounded, Forecast]:
    """Fit (kernel) ridge regression, and bound its capped loss against the unlimited targets."""
    centre = float(np.median(np.asarray(sample.y_aside))) if centre_targets else 0.0
    if target_bound is None:
        target_bound = float(np.abs(np.asarray(sample.y_aside) - centre).max())
    low, high = centre - target_bound, centre + target_bound
    limiter, X, kernel_bound = _limit_rows(estimator, sample, radius)
    targets = np.clip(sample.y, low, high)
    if centre_targets:
        model = ShiftedRegressor(estimator, centre).fit(X, targets)
        fitted = model.estimator_
    else:
        model = fitted = estimator.fit(X, targets)
    notes = _describe_limiter(limiter)
    if n_limited := np.count_nonzero(targets != sample.y):
        notes.append(
            f"For the fit only, {n_limited:,} targets were limited to [{low:g}, {high:g}]."
        )
    n, alpha, predictions = len(targets), _penalty(estimator), model.predict(X)
    distance = ridge_distance(fitted, X, predictions - targets, alpha, kernel_bound)
    assert isinstance(sample.loss.metric, Capped)
    power = sample.loss.metric.power
    slope = power / sample.loss.scale[1] ** (1 / power)  # of min(|error|**power, cap) / cap
    inputs = {
        "mean": float(sample.loss(sample.y, predictions).mean()),
        "stability": 2 * slope * ridge_influence(alpha, kernel_bound, target_bound, n),
        "solver_error": slope * math.sqrt(kernel_bound) * distance,
    }

    def claim_at(size: int) -> Claim:
        """More such rows give the same model, if the penalty grows with them."""
        scaled = inputs | {"stability": inputs["stability"] * (n / size)}
        return sample.loss.claim(
            "stability-uniform", scaled, n=size, budget=budget, two_sided=sample.two_sided
        )

    return Bounded(
        model=_behind(limiter, model),
        claim=claim_at(n),
        train_error=inputs["mean"],
        complexity=inputs["stability"],
        subject=describe_model(estimator) + (f", fitted around {centre:g}" if centre else ""),
        notes=notes,
    ), claim_at


def _classifier_obstacle(estimator: Any, problem: Problem) -> str | None:
    if estimator.class_weight is not None:
        return "class weights change what one row can do. Set class_weight=None"
    is_l2 = getattr(estimator, "penalty", "l2") in ("l2", "deprecated")
    if getattr(estimator, "l1_ratio", 0) or not is_l2:
        return "only a pure L2 penalty is stable. Leave penalty and l1_ratio at their defaults"
    is_svm = isinstance(estimator, LinearSVC)
    if is_svm and (estimator.loss, estimator.multi_class) != ("hinge", "ovr"):
        return "the slope of its loss must be at most 1. Use LinearSVC(loss='hinge')"
    named = () if problem.question.labels is None else problem.question.labels
    if (n_classes := len({*np.unique(problem.data.y), *named})) != 2:
        return f"its constant is for two classes, not {n_classes}. Use KNeighborsClassifier"
    if not isinstance(problem.question.metrics[0], ZeroOne):
        return "its bound is on the error rate. Certify error or accuracy"
    if problem.question.two_sided:
        return Message("its bound on the error has no lower side. Leave out {two_sided}")
    return None


def _penalty(estimator: Any) -> float:
    """Return alpha, or 1 / C; NaN if that is no number. LogisticRegression has had both."""
    inverse = getattr(estimator, "C", None)
    if isinstance(inverse, Real):
        return 1 / float(inverse) if inverse else math.inf
    alpha = getattr(estimator, "alpha", None)
    return float(alpha) if isinstance(alpha, Real) else math.nan


def _limit_rows(
    estimator: Any, sample: Sample, radius: float | None
) -> tuple[NormLimiter | None, Any, float]:
    """Return any limiter that the kernel needs, the rows after it, and sup K(x, x) after it."""
    if not needs_radius(estimator):
        return None, sample.X, 1.0
    if radius is None:
        lengths = row_norms(check_array(sample.X_aside, accept_sparse="csr", dtype=np.float64))
        radius = float(np.quantile(lengths, 0.95)) or 1.0
    limiter = NormLimiter(radius).set_output(transform="default")
    X, kernel_bound = limiter.fit_transform(sample.X), float(radius) ** 2
    if getattr(estimator, "kernel", None) in _POLYNOMIAL:
        gamma = 1 / X.shape[1] if estimator.gamma is None else estimator.gamma
        kernel_bound = (gamma * kernel_bound + estimator.coef0) ** estimator.degree
    elif getattr(estimator, "fit_intercept", False):
        kernel_bound += estimator.intercept_scaling**2
    return limiter, X, kernel_bound


def _behind(limiter: NormLimiter | None, model: Any) -> Any:
    return model if limiter is None else Pipeline([("limit", limiter), ("model", model)])


def _describe_limiter(limiter: NormLimiter | None) -> list[str]:
    if limiter is None:
        return []
    return [f"The model first shrinks any row longer than {limiter.radius:.4g}."]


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
        gap = np.sum((weights - implied) ** 2) / (2 * cost) + slack.sum()
        return gap, signs * (X @ implied) - 1

    start = (margins < 1).astype(float)
    found = optimize.minimize(
        gap_per_cost, start, jac=True, bounds=optimize.Bounds(0, 1), options={"maxiter": 200}
    )
    return math.sqrt(2 * cost * gap_per_cost(np.clip(found.x, 0, 1))[0])
