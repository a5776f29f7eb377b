"""A short cut for large CSV files that need no tidying: pandas parses their decimals directly.

It gives the same table as the general reader, several times sooner. A file that shows any sign of
needing that reader's care, or its messages, is declined.
"""

import csv
import io
import re
from collections.abc import Collection
from itertools import islice

import numpy as np

from riskbound._base.labels import fold
from riskbound.models.identifiers import is_row_number_name, may_hold_ids
from riskbound.tables.files.delimited import read_delimited
from riskbound.tables.files.grid import TEXT, Cells, Grid, trimmed
from riskbound.tables.files.layout import SUMMARY_WORD, table_from_grid
from riskbound.tables.files.limits import check_size
from riskbound.tables.files.source import text_lines
from riskbound.tables.read_options import ReadOptions
from riskbound.tables.table import Table

Ids = Collection[str | None]
LEAST_BYTES = 2_000_000
_SAMPLE_LINES = 200
_DECIMAL = re.compile(r"-?(0\.\d+|\d+\.(\d{1,2}|\d{4,}))")  # its point cannot mark thousands


def read_tidy(data: bytes, name: str, encoding: str, options: ReadOptions, ids: Ids) -> Grid | None:
    """Return the grid of a large file with one full, unquoted row on each line, or None."""
    amended = options.skip_lines or options.not_missing or options.text or options.decimal
    if amended or len(data) < LEAST_BYTES or data.startswith((b"{", b"[", b"%", b"@")):
        return None
    if b"\0" in data or data.find(b'"', data.find(b"\n") * options.header) >= 0:
        return None
    try:
        head = islice(text_lines(data, name, encoding), _SAMPLE_LINES)
        sample = table_from_grid(read_delimited(head, name, options, 0), name, options)
    except ValueError:
        return None
    n_lines, width = data.count(b"\n") + (not data.endswith(b"\n")), len(sample.cells)
    lines = np.arange(1 + options.header, 1 + n_lines)
    if sample.notes or sample.lines[0] != 1 + options.header or sample.separator not in [*",;\t"]:
        return None
    check_size(name, cells=n_lines * width)
    # pandas refuses a long row, so with this many separators no row is short.
    if data.count(str(sample.separator).encode()) != n_lines * (width - 1):
        return None
    columns = _parse(data, encoding, sample, ids)
    if not columns or len(columns[0]) != len(lines) or not _holds_only_data(columns):
        return None
    widths = np.full_like(lines, width)
    return Grid(columns, lines, widths, separator=sample.separator, names=sample.columns)


def _parse(data: bytes, encoding: str, sample: Table, ids: Ids) -> list[Cells] | None:
    import pandas as pd  # small files are read without it

    asked = {fold(name) for name in ids if name}
    is_decimal = [
        any(map(_DECIMAL.fullmatch, cells.tolist()))
        and sample.column(name).is_numeric()
        and not (fold(name) in {*asked, "name"} or may_hold_ids(name) or is_row_number_name(name))
        for name, cells in sample.cells.items()
    ]
    try:
        frame = pd.read_csv(
            io.BytesIO(data),
            sep=sample.separator,
            encoding=encoding,
            header=None,
            skiprows=int(sample.options.header),
            quoting=csv.QUOTE_NONE,
            skip_blank_lines=False,
            dtype={place: float if each else object for place, each in enumerate(is_decimal)},
            keep_default_na=False,
            na_values={place: ["", "NA"] * each for place, each in enumerate(is_decimal)},
        )
    except ValueError:
        return None
    if frame.shape[1] != len(is_decimal):
        return None
    return [
        column.to_numpy() if each else np.array(trimmed(column.tolist(), sample.options.trim), TEXT)
        for (_, column), each in zip(frame.items(), is_decimal, strict=True)
    ]


def _holds_only_data(columns: list[Cells]) -> bool:
    """Tell whether every row has a number, and the last is no row of totals."""
    numbers = [column for column in columns if column.dtype.kind == "f"]
    if not numbers or any(np.isinf(column).any() for column in numbers):
        return False
    last = [str(column[-1]) for column in columns]
    if last[0] in ("", "nan") or any(SUMMARY_WORD.fullmatch(fold(cell)) for cell in last):
        return False
    return not np.all([np.isnan(column) for column in numbers], axis=0).any()
