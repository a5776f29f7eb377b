"""The method: find the estimator's stability constant, or refuse."""

import math
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from numbers import Real
from typing import Any

import numpy as np
from sklearn.base import is_classifier

from riskbound._base.refusal import HOLD_OUT, Message, Refusal
from riskbound.bounds.budget import Budget
from riskbound.fitting.data import is_pairwise
from riskbound.methods.loop import Bounded, BoundingMethod, Sample
from riskbound.methods.method import Outcome, describe_model
from riskbound.methods.stability.neighbours import NEIGHBOURS, bound_neighbours, neighbours_obstacle
from riskbound.methods.stability.own_constant import NOTIONS, bound_by_constant, check_constant
from riskbound.methods.stability.regularised import (
    REGULARISED,
    bound_classifier,
    bound_regressor,
    needs_radius,
    regularised_obstacle,
)
from riskbound.methods.stability.rows_needed import rows_needed
from riskbound.selection.candidates import split_pipeline
from riskbound.selection.problem import Problem

ROWS_NEEDED = "rows_needed"


@dataclass(eq=False, repr=False)
class Stability(BoundingMethod):
    """Certify a model by how little any one row can change it.

    A constant is known for ``KNeighborsClassifier`` and ``KNeighborsRegressor``; for
    ``LogisticRegression(fit_intercept=False)`` and ``LinearSVC(loss="hinge")`` on two classes; and
    for ``KernelRidge`` and ``Ridge(fit_intercept=False)``. Any other estimator needs your own.

    Parameters
    ----------
    constant : float or callable, optional
        A stability constant that you have proved, for the loss rescaled to [0, 1]; or a function
        ``constant(estimator, n)`` of the unfitted final estimator and the number of certifying
        rows. It replaces the known constants, and the certificate states it as an assumption.
    notion : {"uniform", "uniform-removal", "hypothesis", "pointwise"}, optional
        What ``constant`` bounds. "uniform-removal" and "hypothesis" refit once for every row.
    radius : float, optional
        A model with a linear or polynomial kernel shrinks longer rows to this Euclidean length.
        By default it is the length that 95% of the set-aside rows are within.
    target_bound : float, optional
        Ridge regression is fitted on targets limited to this size; by default the largest of the
        set-aside rows. The certified loss is against the targets as they are.
    centre_targets : bool, default False
        Fit ridge regression around the set-aside targets' median instead of 0, in place of an
        intercept. ``target_bound`` then counts from there.
    margin : float, optional
        The width of the ramp that stands for a linear classifier's error, in units of its
        ``decision_function``. By default four widths are tried, and paid for.
    prior : sequence of float, optional
        A positive weight per candidate, fixed before the data, by which they share the budget.
    set_aside : float or int, default 0.1
        The share (or number) of rows that fit transformers, caps and the defaults above, and do
        not count in n.

    Notes
    -----
    Where a known constant gives no better bound than always giving one answer, the claim's note
    says how many rows would, if they measured the same. ``cv_results_["rows_needed"]`` has each
    candidate's figure, and ``rows_needed_`` the least; that is None if the bound is better already,
    or would be at no size.

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> from sklearn.neighbors import KNeighborsClassifier
    >>> from riskbound import CertifiedSearch
    >>> X, y = make_moons(5000, noise=0.1, random_state=0)
    >>> search = CertifiedSearch(KNeighborsClassifier(1), method=Stability()).fit(X, y)
    >>> round(search.certificate_["error"].upper, 2)
    0.12
    """

    name = "stability"

    constant: float | Callable[[Any, int], float] | None = None
    _: KW_ONLY
    notion: str | None = None
    radius: float | None = None
    target_bound: float | None = None
    centre_targets: bool = False
    margin: float | None = None
    prior: Sequence[float] | None = None
    set_aside: float = 0.1

    def run(self, problem: Problem) -> Outcome:
        outcome = super().run(problem)
        (claim,), sizes = outcome.claims, outcome.results.get(ROWS_NEEDED, [math.nan])
        size = None
        if claim.note and np.isfinite(sizes).any():
            at = int(np.nanargmin(sizes))
            size = int(sizes[at])
            if size < sizes[outcome.best_index or 0]:
                other = describe_model(split_pipeline(problem.space.candidates[at])[1][1])
                more = f"Another candidate, {other}, would be useful from about {size:,} rows."
                claim = replace(claim, note=f"{claim.note} {more}")
        attributes = outcome.attributes | {"rows_needed_": size}
        return replace(outcome, claims=[claim], attributes=attributes)

    def check(self, estimator: Any, problem: Problem) -> None:
        self._check_settings()
        obstacle: str | None
        if is_pairwise(estimator):
            obstacle = "its precomputed matrix has a column for every row. Give it the features"
        elif hasattr(estimator, "predict_distribution"):
            obstacle = "it may predict at random. Use PACBayes"
        elif self.constant is not None:
            obstacle = None
            if problem.question.needs_cap:
                obstacle = (
                    "a constant is for a loss that is known beforehand. Give the search a cap"
                )
        elif type(estimator) in NEIGHBOURS:
            obstacle = neighbours_obstacle(estimator)
        elif type(estimator) in REGULARISED:
            obstacle = regularised_obstacle(estimator, problem)
        else:
            known = (
                "KNeighborsClassifier, LogisticRegression(fit_intercept=False) or "
                "LinearSVC(loss='hinge'), which after Nystroem stands in for a kernel SVM"
                if is_classifier(estimator)
                else "KNeighborsRegressor, KernelRidge or Ridge(fit_intercept=False)"
            )
            obstacle = (
                f"no stability constant is known for it. Use {known}; or pass a constant that you "
                "have proved"
            )
        if obstacle:
            raise Refusal(
                Message.of(self.option, f" cannot certify {describe_model(estimator)}:"),
                "{obstacle}. {hold_out} takes any estimator.",
                obstacle=obstacle,
                hold_out=HOLD_OUT,
            )

    def needs_set_aside(self, estimator: Any) -> bool:
        if self.constant is not None or type(estimator) in NEIGHBOURS:
            return False
        lacks_targets = not is_classifier(estimator) and (
            self.target_bound is None or self.centre_targets
        )
        return lacks_targets or (self.radius is None and needs_radius(estimator))

    def fit_and_bound(self, estimator: Any, sample: Sample, budget: Budget) -> Bounded:
        if self.constant is not None:
            bounded = bound_by_constant(estimator, sample, budget, self.constant, str(self.notion))
            advice = "The stability constant is too large for this many rows."
            return _advised(bounded, advice if bounded.claim.is_vacuous else None)
        n, proviso = len(sample.y), " and its penalty grows in step with the rows"
        if type(estimator) in NEIGHBOURS:
            (bounded, claim_at), proviso = bound_neighbours(estimator, sample, budget), ""
            advice = "Fewer neighbours would help." if estimator.n_neighbors > 1 else ""
        elif is_classifier(estimator):
            bounded, claim_at = bound_classifier(
                estimator, sample, budget, radius=self.radius, margin=self.margin
            )
            advice = (
                "Uniform stability needs thousands of rows, well separated classes and a strong "
                f"penalty, such as C={1 / n:.1g} (alpha={n}) on rows of length 1."
            )
        else:
            bounded, claim_at = bound_regressor(
                estimator,
                sample,
                budget,
                radius=self.radius,
                target_bound=self.target_bound,
                centre_targets=self.centre_targets,
            )
            advice = (
                "Uniform stability needs thousands of rows, centred targets and a strong penalty, "
                f"such as alpha={math.ceil(n / 4)} on rows of length 1 or with an RBF kernel."
            )
        size, words = rows_needed(claim_at, sample, proviso)
        if bounded.claim.is_vacuous and advice:
            words = f"{words} {advice}"
        return replace(_advised(bounded, words), columns={ROWS_NEEDED: size})

    def _check_settings(self) -> None:
        for name in ("radius", "target_bound", "margin"):
            value = getattr(self, name)
            if value is not None and not (isinstance(value, Real) and 0 < float(value) < math.inf):
                raise Refusal(f"{name} must be a positive, finite number, not {value!r}.")
        if self.constant is None and self.notion is None:
            return
        if self.constant is None or self.notion not in tuple(NOTIONS):
            raise Refusal(
                "Your own stability needs both a constant and the notion that it bounds, one of "
                f"{list(NOTIONS)}; not constant={self.constant!r} with notion={self.notion!r}."
            )
        if not callable(self.constant):
            check_constant(self.constant)


def _advised(bounded: Bounded, advice: str | None) -> Bounded:
    note = advice and f"{advice} Hold-out is tighter."
    return replace(bounded, claim=replace(bounded.claim, note=note))
