"""A pandas or Polars frame as the table that its CSV file would give, with numbers kept as such."""

import os
import sys
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from riskbound._base.refusal import Refusal
from riskbound.tables.files.grid import Grid
from riskbound.tables.files.layout import single_spaced, table_from_grid
from riskbound.tables.files.read import read_needed, read_table
from riskbound.tables.files.series import series_cells
from riskbound.tables.files.unread import Needs
from riskbound.tables.read_options import DEFAULT_OPTIONS, ReadOptions
from riskbound.tables.table import Table


def as_table(source: Any, options: ReadOptions = DEFAULT_OPTIONS) -> Table:
    """Return a path, a pandas or Polars frame, or a table as a table.

    ``options`` are as for :func:`read_table`. A frame is read by these rules:

    - Every row is data. The index is ignored, and messages count rows from 0.
    - Names become text, with the levels of a nested name joined by a dot.
    - Numbers are exact. A 32-bit float is the decimal that it prints as, so 0.1 stays 0.1.
    - Text is read as in a file: ``"NA"`` is missing, and ``"$12"`` is a number.
    - Booleans are 1 and 0 as a feature. As the target they stay Booleans, and strings of digits
      stay strings, unless that would reorder the classes.
    - Categoricals are always categories, dates are taken in UTC, and durations are seconds.
    """
    if isinstance(source, str | os.PathLike):
        return read_table(os.fspath(source), options)
    if isinstance(source, Table):
        if options not in (DEFAULT_OPTIONS, source.options):
            raise Refusal(f"{source.name} has been read already. Give its options to read_table.")
        return source
    if library_of(source) is None:
        is_lazy = hasattr(source, "collect")
        raise Refusal(
            f"A table is a pandas or Polars frame or a file's path, not a {type(source).__name__}.",
            "Call its collect() first."
            if is_lazy
            else "Make one with pandas.DataFrame(rows), or DataFrame([row]).",
        )
    if 0 in source.shape:
        raise Refusal("the frame has no rows of data.")
    lines = np.arange(len(source))
    names: list[str] = []
    held = {}
    grid = Grid([], lines, lines, "row", separator=",", names=names)
    for number, (label, column) in enumerate(columns_of(source), 1):
        name = single_spaced(heading(label) if options.header else number)
        names.append(name)
        if isinstance(column.dtype, pd.CategoricalDtype):
            grid.declared_text.add(name)
        held[name] = pd.api.types.infer_dtype(getattr(column.dtype, "categories", column))
        grid.columns.append(series_cells(column, held[name], options.trim))
    return replace(table_from_grid(grid, "the frame", options), is_frame=True, held=held)


def as_needed(source: Any, options: ReadOptions, needs: Needs | None) -> Table:
    """Do as :func:`as_table` does, but read a file as :func:`read_needed` does."""
    if isinstance(source, str | os.PathLike):
        return read_needed(os.fspath(source), options, needs)
    return as_table(source, options)


def library_of(source: object) -> str | None:
    """Return "pandas" or "polars" for a frame, without loading Polars."""
    frames = {
        name: getattr(sys.modules.get(name), "DataFrame", ()) for name in ("pandas", "polars")
    }
    return next((name for name, frame in frames.items() if isinstance(source, frame)), None)


def heading(name: object) -> str:
    """Return a column's name as text. The levels of a nested name are joined by a dot."""
    return ".".join(filter(None, map(str, name))) if isinstance(name, tuple) else str(name)


def as_frame(X: Any) -> pd.DataFrame | None:
    """Return a pandas or Polars frame as the former, and anything else as None."""
    if library_of(X) == "polars":
        return pd.DataFrame(dict(columns_of(X)))
    return X if isinstance(X, pd.DataFrame) else None


def columns_of(frame: Any) -> list[tuple[Any, pd.Series]]:
    """Return each column's name and its values as a pandas series."""
    if isinstance(frame, pd.DataFrame):
        return list(frame.items())
    return [(column.name, _from_polars(column)) for column in frame]


def _from_polars(column: Any) -> pd.Series:
    """Convert through NumPy, since Polars' own conversion needs pyarrow."""
    dtype, kind = column.dtype, type(column.dtype).__name__
    if kind in ("Categorical", "Enum"):
        levels = dtype.categories.to_list() if kind == "Enum" else None
        return pd.Series(pd.Categorical(column.to_numpy(), levels))
    if dtype.is_nested() or kind.endswith("Int128"):
        return pd.Series(column.to_list(), dtype=object)
    if dtype.is_integer() and column.has_nulls():  # floats would round the large ones
        filled, absent = column.fill_null(0).to_numpy(), column.is_null().to_numpy()
        return pd.Series(pd.arrays.IntegerArray(filled, absent))
    series = pd.Series(column.to_numpy(), copy=False)
    zone = getattr(dtype, "time_zone", None)
    return series.dt.tz_localize("UTC").dt.tz_convert(zone) if zone else series
