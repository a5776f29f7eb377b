"""Callers' arrays, lists and series as checked NumPy columns. Rows are counted from 0."""

from collections.abc import Iterable
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from riskbound._base.refusal import Refusal
from riskbound._base.words import list_some

Floats: TypeAlias = NDArray[np.float64]
Vector: TypeAlias = NDArray[Any]
Codes: TypeAlias = NDArray[np.intp]
Rows: TypeAlias = NDArray[np.intp]
Split: TypeAlias = tuple[Rows, Rows]
Subset: TypeAlias = Rows | slice  # a slice stands for all rows, and saves a copy


def as_array(values: Any, name: str, n_rows: int | None = None) -> Vector:
    """Return an array with an entry for each row, and none missing."""
    try:
        array = np.asarray(values)
    except ValueError:
        raise Refusal(f"The rows of {name} differ in length. Give each the same shape.") from None
    if array.dtype.kind in "US" and isinstance(values, list | tuple):
        array = np.asarray(values, dtype=object)  # or a NaN would become the text "nan"
    if not array.ndim or not len(array):
        given = "it is empty" if array.ndim else f"it is a {type(values).__name__}"
        raise Refusal(f"{name} must be an array or list with a value per row, but {given}.")
    if n_rows is not None and len(array) != n_rows:
        raise Refusal(
            f"{name} has {len(array):,} rows, but {n_rows:,} are needed. Give one value for each "
            "row, in the same order."
        )
    missing = np.ma.getmaskarray(values) if np.ma.is_masked(values) else is_missing(array)
    refuse_rows(
        missing,
        f"{name} is missing",
        "Fill those in. Leaving them out biases the result, unless they are missing at random.",
    )
    return array


def as_column(values: Any, name: str, n_rows: int | None = None) -> Vector:
    """Return a vector with a value for each row, and none missing."""
    array = as_array(values, name, n_rows)
    if array.size != len(array):
        raise Refusal(f"{name} must have one value per row, but its shape is {array.shape}.")
    return array.reshape(-1)


def as_numbers(array: Vector, name: str) -> Floats:
    """Return a checked array as finite floats."""
    try:
        if array.dtype.kind in "cmM":
            raise TypeError(f"its type is {array.dtype}")
        numbers = np.asarray(array, dtype=float)
    except (TypeError, ValueError) as error:
        raise Refusal(f"{name} must hold real numbers ({error}). Convert it first.") from None
    refuse_rows(~np.isfinite(numbers), f"{name} is not finite", "Fix those values.")
    return numbers


def refuse_reordered(**columns: Any) -> None:
    """Raise if pandas columns hold the same rows in different orders, which is ambiguous."""
    indexes = [(name, each.index) for name, each in columns.items() if hasattr(each, "iloc")]
    for name, index in indexes[1:]:
        first, reference = indexes[0]
        if (
            len(index) == len(reference)
            and not index.equals(reference)
            and index.isin(reference).all()
        ):
            raise Refusal(
                f"{first} and {name} have the same index in different orders. To pair them by "
                f"index, pass {name}.loc[{first}.index]; to pair them by position, pass arrays."
            )


def refuse_rows(is_bad: NDArray[np.bool_], fault: str, fix: str) -> None:
    """Raise, naming the first few rows, if any entry is bad."""
    if is_bad.any():
        rows = np.flatnonzero(is_bad.reshape(len(is_bad), -1).any(axis=1))
        raise Refusal(
            f"{fault} in {rows.size:,} of {len(is_bad):,} rows: {list_some(rows[:6].tolist())} "
            f"(counting from 0). {fix}"
        )


def check_seed(random_state: object) -> int:
    """Return the seed, which must be an integer so that the certificate can record it."""
    if not isinstance(random_state, Integral) or not 0 <= int(random_state) < 2**32:
        raise Refusal(
            f"The seed must be a whole number from 0 to 2**32 - 1, not {random_state!r}: the "
            "certificate records it, so that anyone can repeat the run. The default is 0."
        )
    return int(random_state)


def restrict(rows: Subset, condition: Vector) -> Rows:
    """Return those of ``rows`` that meet ``condition``, which has a value for every row."""
    return np.flatnonzero(condition) if isinstance(rows, slice) else rows[condition[rows]]


def factorise(column: Vector) -> tuple[list[Any], Codes]:
    """Return a column's distinct values, in order, and each row's position among them."""
    if column.dtype.kind == "O":
        items = column.tolist()
        values = in_order(set(items))
        position = {value: at for at, value in enumerate(values)}
        return values, np.fromiter(map(position.__getitem__, items), np.intp, len(items))
    column = in_microseconds(column)
    if len(np.unique(column[:10_000])) > 100:  # hashing and searching are slow for many values
        distinct, codes = np.unique(column, return_inverse=True)
    else:
        distinct = np.unique(column)
        codes = np.searchsorted(distinct, column)
    return (distinct.astype(str) if column.dtype.kind in "mM" else distinct).tolist(), codes


def in_microseconds(column: Vector) -> Vector:
    """Give times one unit where that loses nothing, since each library and reader picks its own."""
    if column.dtype.kind not in "mM" or np.datetime_data(column.dtype)[0] not in ("s", "ms", "ns"):
        return column
    converted = column.astype(f"{column.dtype.kind}8[us]")
    is_exact = np.array_equal(converted.astype(column.dtype), column, equal_nan=True)
    return converted if is_exact else column


def in_order(values: Iterable[Any]) -> list[Any]:
    """Sort values as plain Python objects, by their text if they cannot be compared."""
    plain = [value.item() if isinstance(value, np.generic) else value for value in values]
    try:
        return sorted(plain)
    except TypeError:
        return sorted(plain, key=str)


def is_missing(array: Vector) -> NDArray[np.bool_]:
    """Return whether each entry is None, NaN or their like."""
    if array.dtype.kind in "fmM":
        return np.asarray(np.isnan(array))
    if array.dtype.kind != "O":
        return np.zeros(array.shape, dtype=bool)
    try:
        return np.asarray((array != array) | np.equal(array, np.array(None)))
    except (TypeError, ValueError):  # pandas.NA has no truth value, and nor has a nested array
        absent = [v is None or type(v).__name__ == "NAType" or (v != v) is True for v in array.flat]
        return np.reshape(absent, array.shape)
