"""Recognise a lookup table that was worked out from the targets of all the rows."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from riskbound._base.inputs import Floats, Vector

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
            if len(set(keys)) < 2 or not all(key in known for key in keys):
                continue
            for found in _summaries(table.iloc[:, at], y):
                held = np.array([known.get(key, np.nan) for key in found.index], float)
                is_telling = len(found) >= _FEWEST_KEYS and np.ptp(held) > 0
                if is_telling and np.allclose(held, found, rtol=0, atol=1e-6 * np.ptp(held)):
                    return table.columns[at]
    return None


def _summaries(column: pd.Series, y: Vector) -> Iterator[pd.Series]:
    codes, classes = pd.factorize(y)
    targets: list[Floats] = [y.astype(float)] if y.dtype.kind in "biuf" else []
    if len(classes) <= _MOST_CLASSES:
        targets += [1.0 * (codes == code) for code in range(len(classes))]
    for target in targets:
        groups = pd.Series(target).groupby(column.to_numpy(), sort=False)
        yield from (groups.mean(), groups.median())
