"""From scores on rows that a model did not fit, to the decisions that cost least.

Only learning rows come here, so nothing in this file needs a proof. ``costs`` has a row for each
true class and a column for each prediction, and ``truth`` marks each row's class in its column.
"""

import numpy as np
from scipy import optimize, special

from riskbound._base.inputs import Floats, Vector
from riskbound.decisions.digits import in_gap

_FLOOR = 1e-4  # added to a probability before its logarithm
_CLEARLY = 2.0  # standard errors


def as_logits(scores: Floats, are_probabilities: bool) -> Floats:
    """Put probabilities on the scale of decision values."""
    return np.log(scores + _FLOOR) if are_probabilities else scores


def calibrate(logits: Floats, truth: Vector) -> tuple[float, Floats]:
    """Return the slope, and each class's offset, under which a softmax fits the classes best."""
    n_rows, n_classes = truth.shape
    targets = (n_rows * truth + 1 / n_classes) / (n_rows + 1)  # so that no fit is certain
    spread = float(logits.std()) or 1.0
    centred = (logits - logits.mean(axis=1, keepdims=True)) / spread

    def loss(point: Floats) -> tuple[float, Floats]:
        logs = special.log_softmax(point[0] * centred + point[1:], axis=1)
        gaps = np.exp(logs) * targets.sum(axis=1, keepdims=True) - targets
        gradient = np.append((gaps * centred).sum(), gaps.sum(axis=0) + point[1:] / 10)
        return point[1:] @ point[1:] / 20 - (targets * logs).sum(), gradient

    start, limits = np.append(1.0, np.zeros(n_classes)), [(0, None)] + [(None, None)] * n_classes
    found = optimize.minimize(loss, start, jac=True, method="L-BFGS-B", bounds=limits).x
    # Rounded, so that no processor's last bit shows.
    return float(f"{found[0] / spread:.3g}"), found[1:].round(2)


def cheapest(logits: Floats, slope: float, offsets: Floats, costs: Floats) -> Vector:
    """Return, for each row, the position of the class whose expected cost is least."""
    return np.asarray((special.softmax(slope * logits + offsets, axis=1) @ costs).argmin(axis=1))


def cheapest_threshold(
    scores: Floats, is_positive: Vector, costs: Floats, are_probabilities: bool
) -> float:
    """Return the score from which to flag a row. ``costs`` has the negative class first.

    With few positives, the threshold that was cheapest on these rows is mostly luck. So it is where
    a calibrated probability breaks even, unless the rows clearly contradict that.
    """
    order = np.argsort(-scores, kind="stable")
    scores, is_positive = scores[order], is_positive[order]
    both = np.column_stack([1 - scores if are_probabilities else -scores, scores])
    logits = as_logits(both, are_probabilities)
    slope, offsets = calibrate(logits, np.column_stack([~is_positive, is_positive]))
    extra = costs[:, 1] - costs[:, 0]  # of flagging a row of each class
    expected, seen = (
        special.softmax(slope * logits + offsets, axis=1) @ extra,
        extra[1 * is_positive],
    )
    counts = np.flatnonzero(np.concatenate([[True], scores[:-1] > scores[1:], [True]]))
    smooth, raw = (
        counts[np.append(0, np.cumsum(each))[counts].argmin()] for each in (expected, seen)
    )
    between = seen[min(smooth, raw) : max(smooth, raw)]
    n_flagged = raw if abs(between.sum()) > _CLEARLY * np.sqrt(between @ between) else smooth
    return in_gap(scores[::-1], scores.size - int(n_flagged))
