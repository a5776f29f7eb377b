"""Parquet files, whose columns are read as those of a frame are."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from decimal import Decimal
from functools import cache
from itertools import count, islice
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types

from riskbound._base.refusal import Refusal
from riskbound.tables.files.formats import cell_texts
from riskbound.tables.files.grid import Grid, Stored, as_decimals
from riskbound.tables.files.limits import check_length, check_size, check_unpacked
from riskbound.tables.files.source import opening_bytes
from riskbound.tables.files.texts import Texts, as_numpy
from riskbound.tables.files.unread import Needs, Unread
from riskbound.tables.read_options import ReadOptions

Opener = Callable[[], AbstractContextManager[IO[bytes]]]
_DEEPEST, _BYTES_AT_ONCE = 8, 1 << 20
# For which a column of text is worth a step of its own. Others need ten times as many, in a group.
_FEWEST_ROWS = 2000


def is_parquet(stream: IO[bytes]) -> bool:
    """Tell from a stream's ends, and leave it at its start."""
    if not (opening := opening_bytes(stream, 5)).startswith(b"PAR1"):
        return False
    stream.seek(-4, os.SEEK_END)
    ending = stream.read()
    stream.seek(0)
    return opening == b"PAR1\x15" or ending == b"PAR1"


def read_parquet(opened: Opener, name: str, options: ReadOptions, needs: Needs | None) -> Grid:
    """Read a Parquet file. Nested fields are joined by a dot, and durations are seconds.

    Given a job's ``needs``, other columns are decoded only when something looks at them.
    """
    file = _File(opened, name, options)
    fields = file.schema.names
    # Arrow picks a field by its name, or by the start of a dotted one.
    has_nested = any(map(types.is_nested, file.schema.types))
    is_clear = len({*fields}) == len(fields) and not (has_nested and "." in "".join(fields))
    spared = {}
    if needs and is_clear:
        for field in file.schema:
            size = file.n_rows if _is_text(field.type) else file.rows_per_group // 10
            is_small = needs.looks_at_others and size < _FEWEST_ROWS
            if not (is_small or types.is_struct(field.type) or needs.uses(field.name)):
                spared[field.name] = file.spare(field, needs)
    held = iter(file.columns([each for each in fields if each not in spared] if spared else None))
    described = _flattened(file.schema.empty_table(), options)
    names = described.column_names
    columns = [spared[each] if each in spared else next(held) for each in names]
    lines = np.arange(1, file.n_rows + 1)
    grid = Grid(columns, lines, np.full_like(lines, len(columns)), "row", names=names)
    if options.edition > 1:
        grid.declared_text = {f.name for f in described.schema if types.is_dictionary(f.type)}
    return grid


def _flattened(table: Any, options: ReadOptions) -> Any:
    for _ in range(_DEEPEST if options.edition > 1 else 1):
        if any(map(types.is_struct, table.schema.types)):
            table = table.flatten()
    return table


class _Reopened:
    """A stream as last opened, so that Arrow's readers outlast it and no file is left open."""

    current: IO[bytes]

    def __getattr__(self, name: str) -> Any:
        return getattr(self.current, name)


class _File:
    """Decodes some fields at a time, within the limits for the whole file."""

    def __init__(self, opened: Opener, name: str, options: ReadOptions) -> None:
        from pyarrow.parquet import ParquetFile

        self._opened, self._name, self._options = opened, name, options
        self._stream = stream = _Reopened()
        with self._open():
            self._size = stream.seek(0, os.SEEK_END)
            self._plain = file = ParquetFile(stream, buffer_size=_BYTES_AT_ONCE, pre_buffer=False)
            self._about, self.schema = (about := file.metadata), file.schema_arrow
            check_size(name, rows=about.num_rows, columns=about.num_columns)
            groups = [*map(about.row_group, range(about.num_row_groups))]
            parts = [group.column(at) for group in groups for at in range(about.num_columns)]
            check_size(name, cells=sum(part.num_values for part in parts))
            check_unpacked(name, sum(group.total_byte_size for group in groups), self._size)
            self._repeated = {
                part.path_in_schema
                for part in parts
                if part.physical_type == "BYTE_ARRAY" and part.has_dictionary_page
                if not any(encoding.startswith("DELTA") for encoding in part.encodings)
            }
            self._steps = [*map(_rows_at_once, groups)]
            # Here each text that the file holds once is still held once.
            self._packed = ParquetFile(
                stream,
                metadata=about,
                read_dictionary=[*self._repeated],
                buffer_size=_BYTES_AT_ONCE,
                pre_buffer=False,
            )
            self._packed_schema = self._packed.schema_arrow
        self.n_rows = sum(group.num_rows for group in groups)
        self.rows_per_group = self.n_rows // max(len(groups), 1)
        self._text_sizes, self._text_size = dict[tuple[str, ...], int](), 0

    @contextmanager
    def _open(self) -> Iterator[None]:
        try:
            with self._opened() as self._stream.current:
                yield
        except (pa.ArrowException, OSError, UnicodeError) as error:
            if isinstance(error, MemoryError):
                raise
            raise self._damaged(error) from error

    def _damaged(self, sign: object) -> Refusal:
        return Refusal(f"{self._name} is a damaged Parquet file ({sign}). Save it again.")

    def columns(self, fields: list[str] | None) -> list[Stored]:
        """Return the columns of some fields, or of all."""
        if fields == []:
            return []
        with self._open():
            batches, size = [], 0
            for group, step in enumerate(self._steps):
                for batch in self._packed.iter_batches(step, [group], fields, use_threads=False):
                    self._count(fields or (), size := size + sum(map(_text_size, batch.columns)))
                    batches.append(batch)
            schema = self._packed_schema
            schema = schema if fields is None else pa.schema(map(schema.field, fields))
            table = _flattened(pa.Table.from_batches(batches, schema), self._options)
            columns = [_cells(column, self._options) for column in table.columns]
        for cells in columns:
            if len(cells) != self.n_rows:
                raise self._damaged("its columns do not have all their rows")
            self._check_lengths(cells)
        return columns

    def spare(self, field: Any, needs: Needs) -> Stored | Unread:
        """Return an unused field's column. Decode it now only if the job will look at its text."""
        is_numeric = types.is_integer(field.type) or field.type in (pa.float32(), pa.float64())
        n_reads = count()

        def read() -> Stored:  # one look keeps nothing, but many must not decode it each time
            return kept() if next(n_reads) else self.columns([field.name])[0]

        kept = cache(lambda: self.columns([field.name])[0])
        if is_numeric or not needs.looks_at_others:
            return Unread(read, is_numeric=is_numeric)
        digests = self._digests(field.name, needs) if _is_text(field.type) else None
        return kept() if digests is None else Unread(kept, digests)

    def _digests(self, field: str, needs: Needs) -> Any:
        """Go through a column of text a few rows at a time. Return None if it should be held."""
        digests, n_rows, size = list[Any](), 0, 0
        with self._open():
            for batch in self._small_batches(field):
                size += pc.sum(pc.binary_length(batch[0])).as_py() or 0
                self._count([field], size)
                cells = _texts(batch[0], self._options)
                if not (n_rows or needs.can_drop(cells)):
                    return None
                self._check_lengths(cells, n_rows)
                digests.append(needs.digests(cells))
                n_rows += len(cells)
        return np.concatenate(digests) if digests and n_rows == self.n_rows else None

    def _small_batches(self, field: str) -> Iterator[Any]:
        for group, step in enumerate(self._steps):
            if field in self._repeated:  # any row may stand for the longest text in the dictionary
                firsts = self._packed.iter_batches(1, [group], [field], use_threads=False)
                for first in islice(firsts, 1):
                    longest = pc.max(pc.binary_length(first[0].dictionary)).as_py() or 1
                    step = min(step, 1 + 16 * _BYTES_AT_ONCE // longest)
            yield from self._plain.iter_batches(
                min(step, 1000), [group], [field], use_threads=False
            )

    def _count(self, fields: Sequence[str], size: int) -> None:
        """Count the text of some fields against the limits, once however often it is decoded."""
        self._text_size += size - self._text_sizes.get(key := tuple(fields), 0)
        self._text_sizes[key] = size
        check_unpacked(self._name, self._text_size, self._size)

    def _check_lengths(self, cells: Stored, start: int = 0) -> None:
        if isinstance(cells, Texts) and len(cells):
            row = int((lengths := cells.lengths).argmax())
            check_length(f"{self._name}, row {start + row + 1}", cell=lengths[row])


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
