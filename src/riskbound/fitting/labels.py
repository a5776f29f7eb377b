"""Recognise and number class labels quickly; scikit-learn sorts every string to do it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from riskbound._base.refusal import Refusal


def are_labels(y: NDArray[Any]) -> bool:
    """Say whether ``y`` is a vector of whole numbers or of text, with nothing missing."""
    if y.ndim != 1 or not len(y):
        return False
    if y.dtype.kind == "f":
        return bool(((np.abs(y) < 2**31) & (y == np.trunc(y))).all())
    if y.dtype.kind == "O":
        return set(map(type, y)) <= {str, np.str_}
    return y.dtype.kind in "biuU"


def encode_labels(y: NDArray[Any]) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """Return the sorted classes, and each row's position among them."""
    if not are_labels(y):
        raise Refusal("The targets are not class labels.")
    if y.dtype != object:
        return np.unique(y, return_inverse=True)
    codes = {label: code for code, label in enumerate(sorted(set(y)))}
    return np.array(list(codes), object), np.fromiter(map(codes.__getitem__, y), np.intp, len(y))
