"""A quantile of the absolute error."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import ROUND_CEILING
from numbers import Real
from typing import Any

import numpy as np

from riskbound._base.formatting import format_level, format_number
from riskbound._base.inputs import Floats, Subset
from riskbound._base.refusal import Refusal
from riskbound._base.words import counted
from riskbound.bounds.budget import Budget
from riskbound.bounds.quantile import order_statistics
from riskbound.metrics.metric import Metric, Stream
from riskbound.metrics.outputs import Outputs
from riskbound.sampling import Design, Evidence


@dataclass(frozen=True)
class ErrorQuantile(Metric):
    """The metric "``share`` of absolute errors are at most r", which needs no cap.

    Parameters
    ----------
    share : float
        Strictly between 0 and 1. The name ``"error_quantile"`` stands for ``ErrorQuantile(0.9)``.
    """

    share: float = 0.9

    name = "error_quantile"
    meaning = "A quantile of absolute error is a distance that so many errors stay within."
    task = "regression"
    draws_rows = can_be_watched = True
    is_anytime = False

    def __post_init__(self) -> None:
        if not isinstance(self.share, Real) or not 0 < self.share < 1:
            raise Refusal(
                f"A quantile takes a share strictly between 0 and 1, not {self.share!r}. For 90% "
                "of errors pass 0.9."
            )

    def measure(self, outputs: Outputs, target: Any) -> float:
        return float(np.quantile(_errors(outputs), self.share))

    def evidence(
        self, outputs: Outputs, target: Any, design: Design, rows: Subset, budget: Budget
    ) -> Evidence:
        errors, share = _errors(outputs), float(self.share)
        drawn = errors[design.draw(rows, errors)]
        needed = counted(math.ceil(budget.log_delta / math.log(share)), design.unit)
        inputs = order_statistics(drawn, share, delta=budget)
        weak = f"A finite bound needs {needed}."
        return Evidence("quantile", inputs, drawn.size, of=str(share), if_weak=weak)

    def stream(
        self, outputs: Outputs, of: str | None, bound: float, inputs: Mapping[str, Any]
    ) -> Stream:
        quantity = f"share of absolute errors above {format_number(bound, rounding=ROUND_CEILING)}"
        return Stream(
            _errors(outputs) > bound, 1 - inputs["share"], (0.0, 1.0), quantity, "percent"
        )

    def quantity(self, of: str | None = None, inputs: Mapping[str, Any] | None = None) -> str:
        if of is None or inputs is None:
            return super().quantity()
        return f"{format_level(inputs['share'])} quantile of absolute error"

    def sentence(self, inputs: Mapping[str, Any], scope: str, bound: str) -> str:
        share = format_level(inputs["share"])
        return f"at least {share} of this model's absolute errors {scope} are {bound}"


def _errors(outputs: Outputs) -> Floats:
    truth, prediction = outputs.paired()
    return np.asarray(np.abs(truth.astype(float, copy=False) - prediction))
