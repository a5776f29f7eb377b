"""Recognise a lookup table that was worked out from the targets of all the rows."""

from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from riskbound._base.inputs import Floats, Rows, Vector

_FEWEST_KEYS, _FIRST_ROWS, _MOST_CLASSES = 10, 20, 20


def is_lookup(value: Any) -> bool:
    """Say whether ``value`` is a dict or a series of more numbers than a setting would have."""
    if isinstance(value, pd.Series):
        is_keyed = value.index.nlevels == 1 and value.index.is_unique
        return len(value) >= _FEWEST_KEYS and is_keyed and value.dtype.kind in "biuf"
    is_long = isinstance(value, Mapping) and len(value) >= _FEWEST_KEYS
    return is_long and all(isinstance(each, Real | np.bool_) for each in value.values())


def column_encoded(lookup: Any, X: Any, y: Vector) -> Any:
    """Return the column of ``X`` for whose values ``lookup`` is the mean or median target, or None.

    Only an exact match counts, since a lookup from other rows may be very like it.
    """
    if not isinstance(X, pd.DataFrame) and not (isinstance(X, np.ndarray) and X.ndim == 2):
        return None
    table, known = pd.DataFrame(X, copy=False), dict(lookup.items())
    for at, first in enumerate(table.iloc[:_FIRST_ROWS].to_numpy(object).T):
        with suppress(TypeError):  # cells that cannot be keys
            keys = first[~pd.isna(first)]
            if len(set(keys)) > 1 and all(key in known for key in keys):
                codes, levels = pd.factorize(table.iloc[:, at])
                if _is_summary(
                    np.array([known.get(key, np.nan) for key in levels], float), codes, y
                ):
                    return table.columns[at]
    return None


def _is_summary(values: Floats, codes: Rows, y: Vector) -> bool:
    """Say whether each code's value is the mean or median of its targets, or a class's share."""
    if len(values) < _FEWEST_KEYS or not np.ptp(values) > 0:
        return False
    is_close = partial(np.allclose, rtol=0, atol=1e-6 * np.ptp(values))
    y, codes = y[codes >= 0], codes[codes >= 0]
    counts = np.bincount(codes)
    if y.dtype.kind in "biuf":
        y = y.astype(float)
        if is_close(values, np.bincount(codes, y) / counts):
            return True
        is_likely = is_close(values[0], np.median(y[codes == 0]))  # far quicker than all of them
        if is_likely and is_close(values, pd.Series(y).groupby(codes).median()):
            return True
    if values.min() < 0 or values.max() > 1 or len(classes := pd.unique(y)) > _MOST_CLASSES:
        return False
    return any(is_close(values, np.bincount(codes, y == each) / counts) for each in classes)
