"""Parquet files, whose columns are read as those of a frame are."""

from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types

from riskbound._base.refusal import Refusal
from riskbound.tables.files.formats import cell_texts
from riskbound.tables.files.grid import Grid, Stored, as_decimals
from riskbound.tables.files.limits import check_length, check_size, check_unpacked
from riskbound.tables.files.texts import Texts, as_numpy
from riskbound.tables.read_options import ReadOptions

_DEEPEST = 8


def read_parquet(data: bytes, name: str, options: ReadOptions) -> Grid:
    """Read a Parquet file. Nested fields are joined by a dot, and durations are seconds."""
    try:
        table, schema = _read_within_limits(data, name)
        described = schema.empty_table()
        for _ in range(_DEEPEST if options.edition > 1 else 1):
            if any(map(types.is_struct, table.schema.types)):
                table, described = table.flatten(), described.flatten()
        columns = [_cells(column, options) for column in table.columns]
    except (pa.ArrowException, OSError, UnicodeError) as error:
        if isinstance(error, MemoryError):
            raise
        raise Refusal(f"{name} is a damaged Parquet file ({error}). Save it again.") from error
    for cells in columns:
        if isinstance(cells, Texts) and len(cells):
            row = int((lengths := cells.lengths).argmax())
            check_length(f"{name}, row {row + 1}", cell=lengths[row])
    lines = np.arange(1, table.num_rows + 1)
    grid = Grid(columns, lines, np.full_like(lines, len(columns)), "row", names=table.column_names)
    if options.edition > 1:
        grid.declared_text = {f.name for f in described.schema if types.is_dictionary(f.type)}
    return grid


def _read_within_limits(data: bytes, name: str) -> tuple[Any, Any]:
    """Return the table, with each text that the file holds once still held once, and its schema."""
    from pyarrow.parquet import ParquetFile

    file = ParquetFile(pa.BufferReader(data))
    about = file.metadata
    check_size(name, rows=about.num_rows, columns=about.num_columns)
    groups = [*map(about.row_group, range(about.num_row_groups))]
    parts = [group.column(at) for group in groups for at in range(about.num_columns)]
    check_size(name, cells=sum(part.num_values for part in parts))
    check_unpacked(name, sum(group.total_byte_size for group in groups), len(data))
    repeated = {
        part.path_in_schema
        for part in parts
        if part.physical_type == "BYTE_ARRAY" and part.has_dictionary_page
        if not any(encoding.startswith("DELTA") for encoding in part.encodings)
    }
    packed = ParquetFile(pa.BufferReader(data), metadata=about, read_dictionary=[*repeated])
    batches, size = [], 0
    for group in range(len(groups)):
        for batch in packed.iter_batches(_rows_at_once(groups[group]), [group], use_threads=False):
            check_unpacked(name, size := size + sum(map(_text_size, batch.columns)), len(data))
            batches.append(batch)
    return pa.Table.from_batches(batches, packed.schema_arrow), file.schema_arrow


def _rows_at_once(group: Any) -> int:
    """Take few rows where each text may be stored as its difference from a long one before it."""
    parts = map(group.column, range(group.num_columns))
    is_delta = any("DELTA_BYTE_ARRAY" in part.encodings for part in parts)
    return 100 if is_delta else max(group.num_rows, 1)


def _is_text(kind: Any) -> bool:
    return kind in (pa.string(), pa.large_string())


def _text_size(array: Any) -> int:
    """Return how many bytes of text an array has, once each row holds its own."""
    if types.is_dictionary(kind := array.type) and not types.is_primitive(kind.value_type):
        return pc.sum(pc.binary_length(array.dictionary).take(array.indices)).as_py() or 0
    if types.is_struct(kind):
        return sum(map(_text_size, array.flatten()))
    if types.is_nested(kind):
        return _text_size(array.values)
    return 0 if types.is_primitive(kind) else int(array.nbytes)


def _cells(column: Any, options: ReadOptions) -> Stored:
    kind = column.type
    if types.is_float64(kind):
        return np.array(column.to_numpy())
    if types.is_float32(kind):  # 0.1, as in a CSV file, not 0.10000000149
        return as_decimals(column.to_numpy())
    if types.is_integer(kind) and not column.null_count:
        return np.asarray(column.to_numpy())
    if types.is_duration(kind) and options.edition > 1:
        return np.asarray(column.to_numpy() / np.timedelta64(1, "s"))
    parts = [_texts(chunk, options) for chunk in column.chunks]
    return Texts.joined(parts) if parts else Texts.of([])


def _texts(array: Any, options: ReadOptions) -> Texts:
    """Write values as Python prints them. Arrow does so for the usual types."""
    if types.is_dictionary(kind := array.type):
        levels = _texts(array.dictionary, options)
        if array.null_count:
            levels = Texts.joined([levels, Texts.of([""])])
        return levels[as_numpy(array.indices.cast(pa.int64()).fill_null(len(levels) - 1))]
    if _is_text(kind):
        array.validate(full=True)
        return Texts.from_arrow(array).trimmed(options.trim)
    if types.is_integer(kind) or types.is_boolean(kind) or types.is_date32(kind):
        return Texts.from_arrow(array)
    if types.is_timestamp(kind) and kind.tz in (None, "UTC") and array.null_count < len(array):
        return _timestamps(array)
    try:
        values = array.to_pylist()
    except (OverflowError, ValueError):  # past the year 9999, or finer than Python's own times
        values = array.cast("string").to_pylist()
    return cell_texts([*map(_plain, values)] if options.edition > 1 else values).trimmed(
        options.trim
    )


def _timestamps(array: Any) -> Texts:
    """Write each with the fewest decimals out of 0, 6 and 9, and its zone if it has one."""
    zone, array = array.type.tz, array.cast(pa.timestamp(array.type.unit))
    texts = None
    for unit in ("s", "us", "ns"):
        rounded = array.cast(pa.timestamp(unit), safe=False)
        is_exact = pc.equal(rounded.cast(array.type, safe=False), array)
        written = pc.if_else(is_exact, rounded.cast(pa.string()), None)
        texts = written if texts is None else pc.coalesce(texts, written)
        if texts.null_count == array.null_count:
            break
    return Texts.from_arrow(pc.binary_join_element_wise(texts, "+00:00", "") if zone else texts)


def _plain(value: object) -> object:
    """Return bytes as the text that older writers store so, and a decimal as an exact float."""
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, Decimal) and Decimal(repr(float(value))) == value and abs(value) < 2**53:
        return float(value)
    return value
