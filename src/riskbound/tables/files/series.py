"""A pandas series as cells, with numbers kept as such and durations as seconds."""

import numpy as np
import pandas as pd
import pyarrow as pa

from riskbound.tables.files.grid import Cells, Stored, as_decimals
from riskbound.tables.files.texts import Texts, trimmed


def series_cells(column: pd.Series, held: str, trim: bool) -> Stored:
    """Return the cells of a series, in which pandas infers that it has ``held``."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        levels = pd.Series(column.cat.categories).astype(str).tolist()
        return trimmed([*levels, ""], trim)[np.asarray(column.cat.codes, np.intp)]
    kind = column.dtype.kind
    if kind == "m" or held == "timedelta":
        return np.asarray(pd.to_timedelta(column).dt.total_seconds(), float)
    if kind == "f":
        values = np.asarray(column)
        return as_decimals(values) if values.dtype == np.float32 else np.asarray(values, float)
    if kind in "iu" and not column.hasnans:
        return np.asarray(column)
    if kind in "iu" or held in ("floating", "mixed-integer-float", "decimal"):
        numbers: Cells = column.to_numpy(float, na_value=np.nan)
        if not (np.abs(numbers) >= 2**53).any():  # else only text keeps each one apart
            return numbers
    is_mixed = kind in "iuO" and held != "string"
    if is_mixed:
        return trimmed(map(str, column.astype(object).where(column.notna(), "")), trim)
    texts = column if held == "string" else column.astype(str).where(column.notna())
    if getattr(texts.dtype, "storage", None) == "pyarrow":
        return Texts.from_arrow(pa.array(texts)).trimmed(trim)
    return trimmed(texts.to_numpy(object, na_value=""), trim)
