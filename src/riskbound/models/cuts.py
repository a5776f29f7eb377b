"""Cuts of one sorted column. A cut never parts equal values."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_array

from riskbound._base.inputs import Floats
from riskbound._base.refusal import Refusal


def sums_below_cuts(column: Floats, weights: NDArray[Any]) -> tuple[Floats, NDArray[np.int64]]:
    """Return a column's thresholds, from -inf to inf, and the weight at or below each.

    ``weights`` holds integers, with a row for each value; further axes are kept.
    """
    order = np.argsort(column)
    values = column[order]
    ends = np.flatnonzero(values[1:] > values[:-1])
    low, high = values[ends], values[ends + 1]
    middles = low / 2 + high / 2
    middles = np.where((low <= middles) & (middles < high), middles, low)  # neighbouring floats
    sums = np.zeros((len(ends) + 2, *weights.shape[1:]), dtype=np.int64)
    sums[1:] = np.cumsum(weights[order], axis=0, dtype=np.int64)[np.append(ends, -1)]
    return np.concatenate([[-np.inf], middles, [np.inf]]), sums


def check_signs(X: Any, signs: Any) -> tuple[Floats, NDArray[np.int8]]:
    """Return a table of numbers, and a matrix of -1, 0 and 1 with a row for each of its rows."""
    X, signs = check_array(X, dtype=np.float64), np.asarray(signs)
    if signs.ndim == 2 and len(signs) == len(X) and signs.size:
        small = np.ascontiguousarray(signs, dtype=np.int8)
        if signs.min() >= -1 and signs.max() <= 1 and (small == signs).all():
            return X, small
    raise Refusal(
        f"signs must hold only -1, 0 and 1, in shape ({len(X)}, n_draws). Its shape: {signs.shape}."
    )
