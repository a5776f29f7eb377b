"""Measure any learner's hypothesis stability on small blocks of rows (Oneto 2020, 7.27-7.36)."""

import math
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import is_classifier

from riskbound._base.inputs import Rows, check_seed
from riskbound._base.refusal import Refusal
from riskbound.bounds.budget import Budget
from riskbound.bounds.moments import hoeffding_upper
from riskbound.bounds.stability import empirical_stability_width
from riskbound.evaluation.mean_loss import mean_loss
from riskbound.fitting import Fitter
from riskbound.fitting.data import is_pairwise
from riskbound.fitting.rows import take_rows
from riskbound.methods.compression.rebuilding import check_can_fit, is_fallback, rebuild
from riskbound.methods.method import model_output
from riskbound.methods.stability.own_constant import leave_one_out_loss
from riskbound.metrics import default_metric
from riskbound.selection.candidates import make_candidate
from riskbound.selection.training_rows import check_rows, check_target

PREMISE = (
    "the learner is at least as stable on all rows as on a block. That is unproved, and false for "
    "some learners, such as a tree that may not split so few rows"
)


@dataclass(frozen=True, kw_only=True)
class StabilityDiagnostic:
    """How much one row moves a learner's loss, on a scale from 0 to 1. This is no certificate.

    Attributes
    ----------
    instability : float
        The mean absolute change of the loss on a new row when one of ``block_size`` learning rows
        is removed (7.27).
    instability_upper : float
        An upper confidence bound on that (7.33). It needs no premise, but speaks of blocks only.
    width, deviation_width : float
        What 7.36 and 7.34 add to the leave-one-out loss, if ``premise`` holds for the hypothesis
        stability or for the leave-one-out loss's deviation.
    leave_one_out_loss : float or None
        On all rows; None unless it was asked for.
    block_size, n_blocks : int
    constant_share : float
        The share of fits replaced by a constant, for want of rows or of a second class.
    confidence_level : float
        Of each bound taken alone.
    """

    instability: float
    instability_upper: float
    width: float
    deviation_width: float
    leave_one_out_loss: float | None
    block_size: int
    n_blocks: int
    constant_share: float
    confidence_level: float
    premise: str = PREMISE

    @property
    def conditional_upper(self) -> float:
        """The bound 7.36 on the expected loss, if ``premise`` holds; 1 without leaving one out."""
        measured = 1.0 if self.leave_one_out_loss is None else self.leave_one_out_loss
        return min(1.0, measured + self.width)

    def __str__(self) -> str:
        lines = [
            f"Removing one of {self.block_size} learning rows changes the loss by "
            f"{self.instability:.2g} on average ({self.n_blocks} blocks)."
        ]
        if self.constant_share:
            lines.append(f"A constant stood in for {self.constant_share:.1%} of the fits.")
        ending = ", which rules nothing out" if self.width >= 1 else ""
        lines.append(
            "The expected loss would be at most the leave-one-out loss plus "
            f"{math.ceil(self.width * 100) / 100}{ending}."
        )
        return "\n".join([*lines, f"This is no certificate. It supposes that {self.premise}."])


def diagnose_stability(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    metric: Any = None,
    cap: float | None = None,
    leave_one_out: bool = False,
    confidence_level: float = 0.95,
    random_state: int = 0,
    n_jobs: int | None = None,
) -> StabilityDiagnostic:
    """Estimate how much one learning row changes any estimator's loss.

    The rows are shuffled into blocks, each with ``sqrt(n) / 2`` rows to learn from and as many to
    test on. Each block's model is compared with those that lack one row: about ``n / 2`` small
    fits in all.

    Parameters
    ----------
    estimator : estimator
        Unfitted. A whole pipeline is refitted each time.
    X, y : array-like
        At least 16 rows.
    metric : str or Loss, optional
        A bounded mean loss; by default ``"error"`` or ``"capped_mae"``.
    cap : float, optional
        The cap on a regression loss.
    leave_one_out : bool, default False
        Also compute the leave-one-out loss, which takes ``n`` full fits.
    confidence_level : float, default 0.95
    random_state : int, default 0
    n_jobs : int, optional

    Returns
    -------
    StabilityDiagnostic
    """
    budget, seed = Budget.from_confidence(confidence_level), check_seed(random_state)
    estimator = make_candidate(estimator, {}, seed)
    classifies = is_classifier(estimator)
    X, y = check_rows(X, check_target(y, classifies))
    labels = np.unique(y).tolist() if classifies else None
    loss = mean_loss(metric or default_metric(is_regression=not classifies), cap=cap, labels=labels)
    if loss is None:
        raise Refusal(f"Stability needs a bounded mean loss such as 'error', not {metric!r}.")
    if is_pairwise(estimator):
        raise Refusal("Blocks cannot be cut from a precomputed matrix. Give the features.")
    size = math.isqrt(len(y)) // 2
    if size < 2:
        raise Refusal(f"Blocks need at least 16 rows in all, not {len(y)}. Bring more rows.")
    n_blocks = len(y) // (2 * size)
    shuffled = np.random.default_rng(seed).permutation(len(y))

    def measure(block: Rows) -> tuple[float, float]:
        learning, test = block
        subsets = [learning, *(np.delete(learning, row) for row in range(size))]
        models = [rebuild(estimator, take_rows(X, rows), y[rows]) for rows in subsets]
        X_test = take_rows(X, test)
        losses = np.array([loss(y[test], model_output(m, X_test, loss, labels)) for m in models])
        constants = [is_fallback(model, estimator) for model in models]
        return float(np.abs(losses[1:] - losses[0]).mean()), float(np.mean(constants))

    blocks = shuffled[: 2 * size * n_blocks].reshape(n_blocks, 2, size)
    instability, constant_share = np.mean(
        Fitter(n_jobs).map(measure, list(blocks)), axis=0
    ).tolist()
    if constant_share:
        check_can_fit(estimator, X, y)
    refit = partial(rebuild, estimator)
    return StabilityDiagnostic(
        instability=instability,
        instability_upper=hoeffding_upper(instability, n_blocks, delta=budget),
        width=empirical_stability_width(instability, n_blocks, len(y), delta=budget),
        deviation_width=empirical_stability_width(instability, n_blocks, size, delta=budget),
        leave_one_out_loss=leave_one_out_loss(refit, X, y, loss, labels) if leave_one_out else None,
        block_size=size,
        n_blocks=n_blocks,
        constant_share=constant_share,
        confidence_level=confidence_level,
    )
