"""Whether values are in order."""

import numpy as np
import pandas as pd

from riskbound._base.inputs import Floats, Vector


def is_sorted(y: Vector, is_classification: bool) -> bool:
    """Say whether the rows plainly are in the order of their target, or in blocks of one class."""
    if len(y) < 20:
        return False
    if is_classification:
        codes = pd.factorize(y)[0]
        by_chance = len(y) * (1 - np.square(np.bincount(codes) / len(y)).sum())
        return bool(np.count_nonzero(np.diff(codes)) < 0.15 * by_chance)
    return is_monotone(np.asarray(y, float))


def is_monotone(values: Floats) -> bool:
    """Say whether nearly every step goes one way."""
    return bool(goes_one_way(np.diff(values)))


def goes_one_way(steps: Vector, fewest: int = 5) -> Vector:
    """Say, for each column of ``steps``, whether nearly all that are not 0 have one sign."""
    ups, downs = np.sum(steps > 0, axis=0), np.sum(steps < 0, axis=0)
    most = np.maximum(ups, downs)
    return np.asarray((np.minimum(ups, downs) <= 0.05 * most) & (most >= fewest))
