"""The share of rows whose interval, or set of labels, holds the truth."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from riskbound._base.inputs import Vector
from riskbound.metrics.metric import MeanMetric, Stream
from riskbound.metrics.outputs import Outputs

INTERVALS, SETS = "intervals", "label sets"  # what a claim is of
SIZES = "coverage_sizes"  # the key, in a certificate's trail, of the mean size at some coverages


class Covered(MeanMetric):
    """It is counted from ``Outputs.covers``, and asked for by a coverage, not as a metric."""

    name, task, style = "coverage", None, "percent"
    meaning = "Coverage is the share of rows whose interval, or set of labels, holds the truth."
    higher_is_better = True

    def losses(self, outputs: Outputs) -> Vector:
        if outputs.covers.dtype == bool:
            return np.asarray(~(outputs.covers & outputs.mark_classes()).any(axis=1))
        lower, upper = outputs.covers.T
        return np.asarray((outputs.truth < lower) | (outputs.truth > upper))

    def stream(
        self, outputs: Outputs, of: str | None, bound: float, inputs: Mapping[str, Any]
    ) -> Stream | None:
        return None if outputs.covers is None else super().stream(outputs, of, bound, inputs)

    def quantity(self, of: str | None = None, inputs: Mapping[str, Any] | None = None) -> str:
        return self.name if of is None else f"{self.name} of the {of}"


COVERAGE = Covered()
