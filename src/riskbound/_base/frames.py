"""Wide pandas frames, where making a series of each column would take longer than the job."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

_CELLS_AT_ONCE, _MANY_COLUMNS = 250_000, 100


def batches(n_columns: int, n_rows: int) -> Iterator[slice]:
    """Split columns so that a step's temporary arrays stay small."""
    size = max(1, _CELLS_AT_ONCE // max(n_rows, 1))
    return (slice(start, start + size) for start in range(0, n_columns, size))


def are_plain_numbers(frame: Any) -> NDArray[np.bool_]:
    """Say of each column whether NumPy holds it as Booleans, integers or floats."""
    dtypes = frame.dtypes.tolist()
    plain = {dtype for dtype in set(dtypes) if isinstance(dtype, np.dtype) and dtype.kind in "biuf"}
    return np.fromiter(map(plain.__contains__, dtypes), bool, len(dtypes))


def taken_apart(frame: Any) -> list[Any]:
    """Return each column: as an array if it holds objects, and otherwise as a series."""
    is_object = np.array([dtype == np.object_ for dtype in frame.dtypes.tolist()], bool)
    objects = iter(frame.loc[:, is_object].to_numpy(object).T)
    others = (column for _, column in frame.loc[:, ~is_object].items())
    return [next(objects if each else others) for each in is_object]


def each_column(frame: Any) -> Iterator[NDArray[Any]]:
    """Yield each column as an array. Plain numbers come as floats."""
    for batch in batches(*frame.shape[::-1]):
        is_plain = are_plain_numbers(some := frame.iloc[:, batch])
        numbers = iter(some.loc[:, is_plain].to_numpy(float).T)
        others = iter(taken_apart(some.loc[:, ~is_plain]))
        yield from (next(numbers) if each else np.asarray(next(others)) for each in is_plain)


def consolidated(frame: Any) -> Any:
    """Copy a short, wide frame, which joins its columns: ``read_csv`` leaves each on its own."""
    n_rows, width = frame.shape
    return frame.copy() if width >= _MANY_COLUMNS and n_rows <= 100 * _MANY_COLUMNS else frame
