"""One mean loss with its cap and classes settled: what the families of methods bound."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from riskbound._base.inputs import Floats
from riskbound.bounds.budget import Budget
from riskbound.certificate import Claim, make_claim
from riskbound.metrics import Cap, MeanMetric, Outputs, check_metrics


@dataclass(frozen=True)
class MeanLoss:
    """A metric as a per-row loss in [0, 1], and the way back to the metric's own units.

    Call it with the truth and the model's output: a probability for each of ``labels`` if
    ``needs_score``, and otherwise predictions.
    """

    metric: MeanMetric
    labels: Sequence[Any] = ()
    is_zero_one: bool = False

    def __call__(self, y_true: Any, output: Any) -> Floats:
        prediction, scores = (None, output) if self.needs_score else (output, None)
        losses = self.metric.losses(Outputs(y_true, prediction, scores, self.labels))
        return np.asarray(losses, dtype=np.float64)

    @property
    def needs_score(self) -> bool:
        return self.metric.needs != "predictions"

    @property
    def scale(self) -> tuple[float, float]:
        """The metric's values at a loss of 0 and of 1."""
        return self.metric.scale(Outputs(None, labels=self.labels))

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
            self.metric.name,
            theorem,
            inputs,
            n=n,
            budget=budget,
            scale=self.scale,
            side="both" if two_sided else "upper",
            of=self.metric.of,
            note=note,
        )


def mean_loss(
    metric: object, *, cap: Cap = None, labels: Sequence[Any] | None = None
) -> MeanLoss | None:
    """Return ``metric`` as a bounded mean loss, or None if it is not one."""
    (checked,) = check_metrics([metric])
    if not isinstance(checked, MeanMetric):
        return None
    return MeanLoss(checked.with_cap(cap), labels or (), checked.is_zero_one)
