"""Declared ranges of losses and scores, and the way onto [0, 1]."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from riskbound._base.inputs import Floats
from riskbound._base.refusal import Refusal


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
