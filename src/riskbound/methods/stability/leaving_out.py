"""The leave-one-out loss of any learner, by refitting."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from riskbound.evaluation.mean_loss import MeanLoss
from riskbound.fitting.rows import take_rows
from riskbound.methods.method import model_output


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
