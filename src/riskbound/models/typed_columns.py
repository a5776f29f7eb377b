"""The columns of a frame or an array, as numbers, dates or objects."""

from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from riskbound._base.frames import are_plain_numbers, taken_apart
from riskbound._base.inputs import Floats, Rows
from riskbound._base.refusal import Refusal


class TypedColumns:
    """Columns by position. Plain numbers are taken out together, since one by one takes long.

    Parameters
    ----------
    X : frame or 2-D array
    names : sequence
        What messages call each position.
    sources : array of int, optional
        The column of ``X`` at each position, if they are in another order.
    """

    def __init__(self, X: Any, names: Sequence[Any], sources: Rows | None = None) -> None:
        self.X, self.names, self.n_rows = X, names, X.shape[0]
        self.sources = np.arange(X.shape[1]) if sources is None else sources
        self.others: dict[int, Any] = {}
        if isinstance(X, pd.DataFrame):
            is_plain = are_plain_numbers(X)
            if rest := np.flatnonzero(~is_plain).tolist():
                self.others = dict(zip(rest, taken_apart(X.take(rest, axis=1)), strict=True))
        else:
            is_plain = np.full(X.shape[1], isinstance(X, np.ndarray) and X.dtype.kind in "biuf")
        self.is_plain = is_plain[self.sources]

    def __getitem__(self, position: int) -> Any:
        at = int(self.sources[position])
        if isinstance(self.X, np.ndarray):
            return self.X[:, at]
        if isinstance(self.X, pd.DataFrame):
            return self.others[at] if at in self.others else self.X.iloc[:, at]
        return self.X[self.X.columns[at]].to_numpy()

    def kinds(self) -> dict[int, str]:
        """Return "date" or "text", by position, for each column that does not hold numbers."""
        found = {at: _kind_of(self[at]) for at in np.flatnonzero(~self.is_plain).tolist()}
        return {at: kind for at, kind in found.items() if kind != "number"}

    def typed(self, position: int, kind: str) -> NDArray[Any]:
        """Return a column as floats, dates or objects, whichever its kind needs."""
        return _typed(self[position], kind, self.names[position])

    def numbers(self, positions: Rows) -> Floats:
        """Return an array with a row for each of these columns."""
        if self.is_plain[positions].all():
            sources = self.sources[positions]
            if isinstance(self.X, np.ndarray):
                block = self.X[:, sources]
            else:
                is_all = np.array_equal(sources, np.arange(self.X.shape[1]))
                block = (self.X if is_all else self.X.take(sources, axis=1)).to_numpy(float)
            values = np.ascontiguousarray(block.T, float)
        else:
            values = np.array([self.typed(at, "number") for at in positions])
        if (is_infinite := np.isinf(values)).any():
            name = self.names[positions[is_infinite.any(axis=1).argmax()]]
            raise Refusal(
                f"Column {name!r} holds infinity, which no model can use. Replace it with NaN or a "
                "finite number."
            )
        return values


def _kind_of(column: Any) -> str:
    if column.dtype.kind in "biuf":
        return "number"
    if column.dtype.kind == "M":
        return "date"
    if isinstance(column.dtype, pd.CategoricalDtype):
        return "text"
    held = pd.api.types.infer_dtype(column, skipna=True)
    if held in ("date", "datetime", "datetime64"):
        return "date"
    if held in ("decimal", "boolean", "timedelta64", "timedelta"):
        return "number"
    present = (value for value in column if not pd.api.types.is_scalar(value) or not pd.isna(value))
    return "number" if all(isinstance(value, Real) for value in present) else "text"


def _typed(column: Any, kind: str, name: object) -> NDArray[Any]:
    if kind not in ("number", "date"):
        objects = np.asarray(column, object)
        if pd.api.types.infer_dtype(objects, skipna=True) in ("mixed", "mixed-integer"):
            return np.asarray(pd.Series(objects, dtype=object).map(str, na_action="ignore"), object)
        return objects
    try:
        if kind == "date":
            dates = pd.DatetimeIndex(pd.to_datetime(column, format="ISO8601", utc=True))
            return np.asarray(dates.tz_localize(None), "M8[us]")
        if column.dtype.kind == "m":
            column = column / np.timedelta64(1, "s")
        if not (isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf"):
            column = pd.Series(column).to_numpy(object, na_value=np.nan)
        return np.asarray(column, np.float64)
    except (TypeError, ValueError) as error:
        raise Refusal(
            f"Column {name!r} must hold a {kind} in every row, or a missing value: {error}"
        ) from error
