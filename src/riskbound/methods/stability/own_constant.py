"""A stability constant that the caller has proved: an assumption, unless the rows refute it."""

import copy
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

from riskbound._base.assumption import Assumption
from riskbound._base.inputs import Floats
from riskbound._base.refusal import Refusal
from riskbound.bounds.budget import Budget
from riskbound.certificate import Caution
from riskbound.evaluation.mean_loss import MeanLoss
from riskbound.fitting.rows import take_rows
from riskbound.methods.loop import Bounded, Sample
from riskbound.methods.method import describe_model, model_output

_N_PROBES = 5


@dataclass(frozen=True)
class _Notion:
    theorem: str
    removes: bool  # rather than replaces; the theorem then takes the leave-one-out loss
    is_uniform: bool
    change: str


NOTIONS = {
    "uniform": _Notion(
        "stability-uniform", False, True, "replacing a learning row changes the loss on any row"
    ),
    "uniform-removal": _Notion(
        "stability-removal",
        True,
        True,
        "removing a learning row, from this many or one fewer, changes the loss on any row",
    ),
    "hypothesis": _Notion(
        "stability-hypothesis",
        True,
        False,
        "removing a learning row changes the loss on a new row, in mean absolute value,",
    ),
    "pointwise": _Notion(
        "stability-hypothesis",
        False,
        False,
        "replacing a learning row changes the loss on that row, in mean absolute value,",
    ),
}


def bound_by_constant(
    estimator: Any,
    sample: Sample,
    budget: Budget,
    given: float | Callable[[Any, int], float],
    notion_name: str,
) -> Bounded:
    """Fit the estimator as it is, and apply the theorem for this notion of stability."""
    notion, n = NOTIONS[notion_name], len(sample.y)
    constant = check_constant(given(clone(estimator), n) if callable(given) else given)
    fit = partial(_fit_clone, estimator)
    model = fit(copy.deepcopy(sample.X), sample.y.copy())  # an estimator may overwrite its input
    losses = sample.losses(model)
    if notion.is_uniform:
        seen = _largest_change(fit, sample, losses, removes=notion.removes)
        if seen > constant + 1e-9:
            raise Refusal(
                f"The constant {constant:g} is false for {describe_model(estimator)}: "
                f"{'removing' if notion.removes else 'replacing'} one of these rows changed a loss "
                f"by {seen:.3g} of its range. Check the proof and the solver's tolerance, or use "
                "HoldOut."
            )
    mean = float(losses.mean())
    if notion.removes:
        mean = leave_one_out_loss(fit, sample.X, sample.y, sample.loss, sample.labels)
    inputs = {"mean": mean, "stability": constant}
    return Bounded(
        model=model,
        claim=sample.loss.claim(
            notion.theorem, inputs, n=n, budget=budget, two_sided=sample.two_sided
        ),
        train_error=mean,
        complexity=constant,
        subject=describe_model(estimator),
        notes=["Each row was scored by a fit without it."] if notion.removes else [],
        cautions=[
            Caution(
                f"This rests on the caller's word that the stability constant is {constant:g}.",
                "If it is larger, the guarantee is void.",
            )
        ],
        assumptions=[
            Assumption("the learner is deterministic and ignores the order of its rows"),
            Assumption(
                f"with {n:,} learning rows, {notion.change} by at most {constant!r} of the loss's "
                "range (the caller's constant, which riskbound has not proved)"
            ),
        ],
    )


def check_constant(constant: object) -> float:
    """Return a stability constant as a float, or raise."""
    if not isinstance(constant, Real) or not 0 <= float(constant) < math.inf:
        raise Refusal(f"A stability constant is a finite number from 0 up, not {constant!r}.")
    return float(constant)


def _fit_clone(estimator: Any, X: Any, y: Any) -> Any:
    return clone(estimator).fit(X, y)


def _largest_change(
    fit: Callable[[Any, Any], Any], sample: Sample, losses: Floats, *, removes: bool
) -> float:
    """Remove a few rows in turn, or replace each by a copy of another: the worst, and others."""
    everything, largest = np.arange(len(losses)), 0.0
    others = np.random.default_rng(sample.seed).permutation(everything)[: _N_PROBES - 1]
    for row in (int(losses.argmax()), *others):
        rows = np.where(everything == row, row - 1, everything)
        rows = np.delete(everything, row) if removes else rows
        changed = sample.losses(fit(take_rows(sample.X, rows), sample.y[rows]))
        largest = max(largest, float(np.abs(changed - losses).max()))
    return largest


def leave_one_out_loss(
    fit: Callable[[Any, NDArray[Any]], Any],
    X: Any,
    y: NDArray[Any],
    loss: MeanLoss,
    labels: Sequence[Any] | None,
) -> float:
    """Return the mean loss on each row of ``fit(X, y)`` without that row."""
    losses = []
    for row in range(len(y)):
        others = np.delete(np.arange(len(y)), row)
        model = fit(take_rows(X, others), y[others])
        losses.append(loss(y[[row]], model_output(model, take_rows(X, [row]), loss, labels)))
    return float(np.mean(losses))
