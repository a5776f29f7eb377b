"""Mean absolute and squared error, with each row's loss cut off at a cap."""

import math
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, replace
from numbers import Real
from typing import Self

import numpy as np

from riskbound._base.inputs import Floats, Vector
from riskbound._base.refusal import Refusal
from riskbound.metrics.metric import Cap, PredictionLoss
from riskbound.metrics.outputs import Outputs
from riskbound.metrics.ranges import to_unit_range


@dataclass(frozen=True)
class Capped(PredictionLoss):
    """The mean of ``min(|error| ** power, cap)``. No sample bounds the mean without a cap."""

    name: str
    words: str
    meaning: str
    _: KW_ONLY
    power: int
    cap: float = math.nan

    task = "regression"
    needs_cap = True

    def with_cap(self, cap: Cap) -> Self:
        return replace(self, cap=check_cap(self.name, cap))

    def losses(self, outputs: Outputs) -> Vector:
        truth, prediction = outputs.paired()
        with np.errstate(over="ignore"):
            errors = np.abs(truth.astype(float, copy=False) - prediction.astype(float, copy=False))
            losses = np.minimum(errors if self.power == 1 else errors**self.power, self.cap)
        return to_unit_range(losses, (0.0, self.cap), "errors")

    def scale(self, outputs: Outputs) -> tuple[float, float]:
        return 0.0, self.cap

    @property
    def of(self) -> str:
        return name_cap(self.cap)

    def gap_noise(self, values: Floats, n_rows: int) -> Floats:
        return np.asarray(np.abs(values) * self.power / math.sqrt(n_rows))

    def best_constant(self, y: Vector) -> float:
        return float(np.median(y) if self.power == 1 else np.mean(y))

    def distance(self, first: Vector, second: Vector) -> Floats:
        # A squared error capped at c has a slope of at most 2 sqrt(c).
        slope = 1.0 if self.power == 1 else 2 * np.sqrt(self.cap)
        return np.asarray(np.minimum(slope * np.abs(first - second) / self.cap, 1.0))


CAPPED_MAE = Capped(
    "capped_mae",
    "mean absolute error",
    "Mean absolute error is how far a prediction is from the truth, on average.",
    power=1,
)
CAPPED_MSE = Capped(
    "capped_mse",
    "mean squared error",
    "Mean squared error is the average squared distance from the truth.",
    power=2,
)


def name_cap(cap: float) -> str:
    """Give the ``of`` of a claim about a capped loss."""
    return f"capped at {cap:.15g}"


def check_cap(name: str, cap: Cap) -> float:
    """Return the cap that applies to the metric ``name``, or raise if there is no usable one."""
    limit = cap.get(name) if isinstance(cap, Mapping) else cap
    if not isinstance(limit, Real) or not 0 < float(limit) < math.inf:
        raise Refusal(
            f"{name} needs",
            "a positive, finite {cap}{given}: errors are unbounded, so only the mean of "
            "min(loss, cap) can be bounded. Choose the cap without looking at these rows.",
            given="" if limit is None else f", not {limit!r}",
        )
    return float(limit)


def cap_spanning(targets: Floats) -> dict[str, float]:
    """Return each capped metric's cap at an error as wide as the whole range of the targets.

    It grows with the rows, as it must if a bound is to stay above the mean of a heavy tail.
    """
    return cap_at(float(np.ptp(targets)) or 1.0)


def middle_span(targets: Floats) -> float:
    """Return the width of the middle 98% of the targets, which no outlier moves. It is never 0."""
    return float(np.ptp(np.quantile(targets, [0.01, 0.99])) or np.ptp(targets)) or 1.0


def cap_at(span: float) -> dict[str, float]:
    """Return each capped metric's cap at an error of this size, rounded up to two digits."""
    if not 1e-150 < span < 1e150:
        raise Refusal(
            f"The targets span {span:.2g}, and floating point cannot hold the square of an error "
            "of that size. Express them in other units."
        )
    return {each.name: _two_digits(span**each.power) for each in (CAPPED_MAE, CAPPED_MSE)}


def _two_digits(value: float) -> float:
    unit = 10.0 ** (math.floor(math.log10(value)) - 1)
    return float(f"{math.ceil(value / unit - 1e-9) * unit:.2g}")
