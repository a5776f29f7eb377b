"""The metrics that are the mean of a bounded loss: the kind that every method can certify."""

import math
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from functools import partial
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from riskbound._base.inputs import Floats
from riskbound._base.refusal import Refusal
from riskbound.bounds.budget import Budget
from riskbound.certificate import Claim, make_claim

Cap: TypeAlias = float | Mapping[str, float] | None
CAPPED_POWERS = {"capped_mae": 1, "capped_mse": 2}


@dataclass(frozen=True)
class Loss:
    """Your own loss, to certify its mean.

    Parameters
    ----------
    function : callable
        ``function(y_true, y_pred)`` gives one loss per row, which depends on that row alone.
    range : (float, float)
        Limits that hold for every possible row, not only those seen.
    name : str
        The claim's ``metric``.
    """

    function: Callable[[Any, Any], ArrayLike]
    range: tuple[float, float]
    name: str = "loss"


@dataclass(frozen=True)
class MeanLoss:
    """A metric as a per-row loss in [0, 1], and the way back to the metric's own units.

    Call it with the truth and the model's output: class probabilities if ``needs_score``, and
    otherwise predictions. ``scale`` holds the metric's values at a loss of 0 and of 1.
    """

    metric: str
    function: Callable[[Any, Any], Floats]
    scale: tuple[float, float] = (0.0, 1.0)
    of: str | None = None
    is_zero_one: bool = False
    needs_score: bool = False

    def __call__(self, y_true: Any, output: Any) -> Floats:
        return self.function(y_true, output)

    def score(self, y_true: Any, output: Any) -> float:
        """Return the metric on these rows, negated unless higher is better."""
        losses, (at_zero, at_one) = self.function(y_true, output), self.scale
        value = at_zero + (at_one - at_zero) * float(losses.sum() / losses.size)
        return value if at_one < at_zero else -value

    def claim(
        self,
        theorem: str,
        inputs: Mapping[str, Any],
        *,
        n: int,
        budget: Budget,
        two_sided: bool = False,
        note: str | None = None,
    ) -> Claim:
        """State a theorem about the loss in [0, 1] as a claim about the metric."""
        return make_claim(
            self.metric,
            theorem,
            inputs,
            n=n,
            budget=budget,
            scale=self.scale,
            side="both" if two_sided else "upper",
            of=self.of,
            note=note,
        )


def mean_loss(
    metric: object, *, cap: Cap = None, labels: Sequence[Any] | None = None
) -> MeanLoss | None:
    """Return ``metric`` as a bounded mean loss, or None if it is not one.

    ``labels`` names the columns of the class probabilities, for ``brier``.
    """
    if isinstance(metric, Loss):
        low, high = check_range(metric.range, "The range of a Loss")
        return MeanLoss(metric.name, partial(_own_loss, metric), (low, high))
    if metric in ("error", "accuracy"):
        scale = (0.0, 1.0) if metric == "error" else (1.0, 0.0)
        return MeanLoss(str(metric), _zero_one, scale, is_zero_one=True)
    if isinstance(metric, str) and metric in CAPPED_POWERS:
        limit = cap_of(metric, cap)
        function = partial(_capped, CAPPED_POWERS[metric], limit)
        return MeanLoss(metric, function, (0.0, limit), of=name_cap(limit))
    if metric == "brier" and labels is not None:
        scale = (0.0, 1.0 if len(labels) == 2 else 2.0)
        return MeanLoss("brier", partial(_half_brier, list(labels)), scale, needs_score=True)
    return None


def check_range(limits: Sequence[float], name: str) -> tuple[float, float]:
    """Return the two finite, increasing ends of a declared range."""
    ends = np.asarray(limits, dtype=float)
    if ends.shape != (2,) or not -math.inf < ends[0] < ends[1] < math.inf:
        raise Refusal(
            f"{name} must be two finite numbers, the lower first, not {limits!r}. The mean of an "
            "unbounded loss cannot be bounded: cap it at a value chosen beforehand."
        )
    return float(ends[0]), float(ends[1])


def to_unit_range(values: ArrayLike, limits: tuple[float, float], name: str) -> Floats:
    """Map values onto [0, 1], or raise if any is outside the declared ``limits``."""
    values, (low, high) = np.asarray(values, dtype=float), limits
    if values.size and not low <= values.min() <= values.max() <= high:  # NaN too
        outside = np.flatnonzero(~((low <= values) & (values <= high)))
        raise Refusal(
            f"{outside.size} of {values.size} {name} are missing or outside the range ({low:g}, "
            f"{high:g}); the first is {values[outside[0]]:g}, in row {outside[0]}. The bound needs "
            "a range that holds for every possible row. Use a bounded loss, or cap it at a value "
            "chosen without looking at these rows."
        )
    return np.asarray((values - low) / (high - low))


def rescale(
    values: Floats, limits: Sequence[float] | None, name: str, argument: str
) -> tuple[Floats, tuple[float, float]]:
    """Map values onto [0, 1] by their declared range, which 0/1 values may do without."""
    if limits is None:
        if (others := np.flatnonzero((values != 0) & (values != 1))).size:
            raise Refusal(
                f"Not all {name} are 0 or 1 (row {others[0]} has {values[others[0]]:g}), so their "
                f"range must be declared: give {argument}, the least and greatest value that any "
                "row could have. It cannot be read from these rows. If there is no such limit, "
                "cap the values at one chosen beforehand."
            )
        limits = (0.0, 1.0)
    checked = check_range(limits, argument)
    return to_unit_range(values, checked, name), checked


def name_cap(cap: float) -> str:
    """Give the ``of`` of a claim about a capped loss."""
    return f"capped at {cap:.15g}"


def cap_of(metric: str, cap: Cap) -> float:
    """Return the cap that applies to ``metric``, or raise if there is no usable one."""
    limit = cap.get(metric) if isinstance(cap, Mapping) else cap
    if not isinstance(limit, Real) or not 0 < float(limit) < math.inf:
        raise Refusal(
            f"{metric} needs a positive, finite cap, not {limit!r}: errors are unbounded, so only "
            "the mean of min(loss, cap) can be bounded. Choose the cap without looking at these "
            "rows."
        )
    return float(limit)


def _paired(y_true: Any, y_pred: Any) -> tuple[np.ndarray, np.ndarray]:
    truth, prediction = np.ravel(y_true), np.ravel(y_pred)
    if truth.size != prediction.size:
        raise Refusal(f"There are {truth.size} targets but {prediction.size} predictions.")
    return truth, prediction


def _zero_one(y_true: Any, y_pred: Any) -> Floats:
    truth, prediction = _paired(y_true, y_pred)
    return np.asarray(truth != prediction, dtype=float)


def _capped(power: int, cap: float, y_true: Any, y_pred: Any) -> Floats:
    truth, prediction = _paired(y_true, y_pred)
    with np.errstate(over="ignore"):
        errors = np.abs(truth.astype(float, copy=False) - prediction.astype(float, copy=False))
        losses = np.minimum(errors if power == 1 else errors**power, cap)
    return to_unit_range(losses, (0.0, cap), "errors")


def _half_brier(labels: list[Any], y_true: Any, probabilities: Any) -> Floats:
    truth = np.column_stack([np.ravel(y_true) == label for label in labels])
    unnamed = ~truth.any(axis=1)  # a class without a column was given probability 0
    squares = ((np.asarray(probabilities, dtype=float) - truth) ** 2).sum(axis=1) + unnamed
    squares[(squares > 2) & (squares < 2.001)] = 2  # rounded probabilities may sum to just over 1
    return to_unit_range(squares, (0.0, 2.0), "losses")


def _own_loss(loss: Loss, y_true: Any, y_pred: Any) -> Floats:
    # Copies, as it may overwrite its arguments, which other claims and candidates then use.
    losses = np.asarray(loss.function(copy(y_true), copy(y_pred)), dtype=float)
    if losses.shape != (len(y_true),):
        raise Refusal(
            f"A Loss's function must give one loss per row, {len(y_true)} in all, but it gave "
            f"shape {losses.shape}. Do not average inside it."
        )
    return to_unit_range(losses, loss.range, "losses")
