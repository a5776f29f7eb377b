"""Parquet files, whose columns are read as those of a frame are."""

from decimal import Decimal
from typing import Any

import numpy as np

from riskbound._base.refusal import Refusal
from riskbound.tables.files.formats import cell_text
from riskbound.tables.files.grid import TEXT, Cells, Grid, as_decimals, trimmed
from riskbound.tables.files.limits import check_size
from riskbound.tables.read_options import ReadOptions

_DEEPEST = 8


def read_parquet(data: bytes, name: str, options: ReadOptions) -> Grid:
    """Read a Parquet file. Nested fields are joined by a dot, and durations are seconds."""
    try:
        import pyarrow
        import pyarrow.parquet
    except ImportError:
        raise Refusal(
            f"{name} is a Parquet file, which needs pyarrow. Run: pip install pyarrow"
        ) from None
    try:
        file = pyarrow.parquet.ParquetFile(pyarrow.BufferReader(data))
        about = file.metadata
        check_size(
            name,
            rows=about.num_rows,
            columns=about.num_columns,
            cells=about.num_rows * about.num_columns,
            bytes=sum(about.row_group(i).total_byte_size for i in range(about.num_row_groups)),
        )
        table = file.read(use_threads=False)
        for _ in range(_DEEPEST if options.edition > 1 else 1):
            table = table.flatten()
        columns = [_cells(column, options) for column in table.columns]
    except (pyarrow.ArrowException, OSError) as error:
        raise Refusal(f"{name} is a damaged Parquet file ({error}). Save it again.") from error
    lines = np.arange(1, table.num_rows + 1)
    grid = Grid(columns, lines, np.full_like(lines, len(columns)), "row", names=table.column_names)
    if options.edition > 1:
        grid.declared_text = {f.name for f in table.schema if pyarrow.types.is_dictionary(f.type)}
    return grid


def _cells(column: Any, options: ReadOptions) -> Cells:
    from pyarrow import types

    kind = column.type
    if types.is_float64(kind):
        return np.array(column.to_numpy())
    if types.is_float32(kind):  # 0.1, as in a CSV file, not 0.10000000149
        return as_decimals(column.to_numpy())
    if types.is_integer(kind) and not column.null_count:
        return np.asarray(column.to_numpy())
    if types.is_duration(kind) and options.edition > 1:
        return np.asarray(column.to_numpy() / np.timedelta64(1, "s"))
    try:
        values = column.to_pylist()
    except (OverflowError, ValueError):  # past the year 9999, or finer than Python's own times
        values = column.cast("string").to_pylist()
    if options.edition > 1 and not types.is_string(kind):
        values = [*map(_plain, values)]
    return np.array(trimmed([*map(cell_text, values)], options.trim), TEXT)


def _plain(value: object) -> object:
    """Return bytes as the text that older writers store so, and a decimal as an exact float."""
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, Decimal) and Decimal(repr(float(value))) == value and abs(value) < 2**53:
        return float(value)
    return value
