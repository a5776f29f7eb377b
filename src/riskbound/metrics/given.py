"""Losses and scores that the caller computes."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from riskbound._base.inputs import Vector
from riskbound._base.refusal import Refusal
from riskbound.metrics.capped import check_cap, name_cap
from riskbound.metrics.metric import MeanMetric
from riskbound.metrics.outputs import Outputs
from riskbound.metrics.ranges import check_range, to_unit_range


@dataclass(frozen=True)
class Loss(MeanMetric):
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

    task = None

    def losses(self, outputs: Outputs) -> Vector:
        # Copies, as it may overwrite its arguments, which other claims and candidates then use.
        losses = np.asarray(self.function(copy(outputs.truth), copy(outputs.prediction)), float)
        if losses.shape != (len(outputs.truth),):
            raise Refusal(
                f"A Loss's function must give one loss per row, {len(outputs.truth)} in all, but "
                f"it gave shape {losses.shape}. Do not average inside it."
            )
        return to_unit_range(losses, self.scale(outputs), "losses")

    def scale(self, outputs: Outputs | None = None) -> tuple[float, float]:
        return check_range(self.range, "The range of a Loss")


@dataclass(frozen=True)
class Values(MeanMetric):
    """The mean of a column within ``limits``. It comes as the prediction, mapped to [0, 1]."""

    name: str
    words: str = ""
    meaning: str = ""
    higher_is_better: bool = False
    limits: tuple[float, float] = (0.0, 1.0)
    about: str | None = None

    task = None

    def losses(self, outputs: Outputs) -> Vector:
        return np.asarray(1 - outputs.prediction if self.higher_is_better else outputs.prediction)

    def scale(self, outputs: Outputs) -> tuple[float, float]:
        return self.limits[::-1] if self.higher_is_better else self.limits

    @property
    def of(self) -> str | None:
        return self.about

    def capped_at(self, cap: float) -> Self:
        """Return the metric for losses that were cut off at ``cap``."""
        limit = check_cap(self.name, cap)
        return replace(self, limits=(0.0, limit), about=name_cap(limit))

    def is_capped(self, of: str | None) -> bool:
        return self.name == LOSS.name and of is not None


LOSS = Values("loss", "mean loss")
COST = Values("cost", "mean cost", "Mean cost is what a row's prediction costs, on average.")
SCORE = Values("score", "mean score", higher_is_better=True)
DIFFERENCE = Values(
    "difference",
    "difference in mean score",
    "The better model is the one with the higher mean score on new cases.",
)
LOSS_DIFFERENCE = Values(
    "loss_difference",
    "difference in mean loss",
    "The better model is the one with the lower mean loss on new cases.",
)
