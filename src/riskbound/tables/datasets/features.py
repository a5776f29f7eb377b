"""Columns as a model's inputs, and the schema by which new rows are read the same way."""

import codecs
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from riskbound._base.labels import category_key, fold
from riskbound._base.refusal import Refusal
from riskbound._base.words import counted, listing, quoted
from riskbound.models.encodings import NAMING_REASONS
from riskbound.models.identifiers import is_id_name, is_row_number_name
from riskbound.tables.cells.column import Column
from riskbound.tables.cells.dates import (
    holds_dates,
    holds_only_dates,
    holds_times,
    is_date_name,
    read_dates,
    read_times,
)
from riskbound.tables.files.grid import Cells
from riskbound.tables.read_options import ReadOptions
from riskbound.tables.table import Table

SCHEMA_FORMAT = 1
_BLANK = {"number": np.nan, "time": np.nan, "date": np.datetime64("NaT", "us"), "text": None}


def read_features(table: Table, names: Sequence[str]) -> tuple[pd.DataFrame, dict[str, Any]]:
    """Return the columns as a frame, and what :func:`rows_like` needs to read more of them."""
    values, entries = {}, []
    for name in names:
        column = table.column(name)
        values[name], entry = _read(column, {"name": name, "kind": _kind(column)})
        entries.append(entry)
    for kind, how in (("date", "dates"), ("time", "times of day")):
        if found := [entry["name"] for entry in entries if entry["kind"] == kind]:
            table.note(f"Read {listing(found)} as {how}.")
    options = table.options
    is_unicode = codecs.lookup(options.encoding or "utf-8").name.startswith("utf")
    return _frame(values, table.n_rows), {
        "format": SCHEMA_FORMAT,
        "features": entries,
        "columns": table.columns,
        "header": options.header,
        "separator": table.separator,
        "encoding": None if is_unicode else options.encoding,
        "missing": list(options.missing),
        "not_missing": list(options.not_missing),
    }


def _kind(column: Column) -> str:
    if column.is_declared_text:
        return "text"
    if column.is_numeric():
        is_dated = is_date_name(column.name) and holds_only_dates(column)
        return "date" if is_dated else "number"
    return "date" if holds_dates(column) else "time" if holds_times(column) else "text"


def _read(column: Column, entry: Mapping[str, Any]) -> tuple[Cells, dict[str, Any]]:
    """Read a column as its entry in the schema says, and return the entry completed."""
    values: Cells
    if entry["kind"] == "number":
        values = column.numbers(entry.get("decimal"))
        return values, {**entry, "decimal": column.decimal, "unit": column.unit}
    if entry["kind"] == "date":
        values, order = read_dates(column, entry.get("date_order"))
        return values, {**entry, "date_order": order}
    if entry["kind"] == "time":
        return read_times(column), dict(entry)
    has_signs = entry.get("has_signs", column.has_signs)
    keys = (text and category_key(text) for text in column.texts(has_signs=has_signs))
    return column.spellings.spread(keys), {**entry, "has_signs": has_signs}


def _frame(values: Mapping[str, Cells], n_rows: int) -> pd.DataFrame:
    # An explicit dtype keeps text as objects, with or without pyarrow.
    series = {
        name: pd.Series(each, dtype=object, copy=False) if each.dtype == object else each
        for name, each in values.items()
    }
    return pd.DataFrame(series, index=pd.RangeIndex(n_rows), copy=False)


def options_like(schema: Mapping[str, Any], options: ReadOptions) -> ReadOptions:
    """Add to ``options`` what the user said of the training file that holds for new rows too."""
    if schema.get("format") != SCHEMA_FORMAT:
        raise Refusal(
            f"This run describes its columns in format {schema.get('format')}, which this release "
            "does not read. Upgrade riskbound."
        )
    return replace(
        options,
        header=options.header and (schema["header"] or options.header_line is not None),
        legacy_encoding=schema["encoding"] or options.legacy_encoding,
        missing=(*schema["missing"], *options.missing),
        not_missing=(*schema["not_missing"], *options.not_missing),
    )


def rows_like(
    table: Table, schema: Mapping[str, Any], *, unused: Collection[str] = ()
) -> pd.DataFrame:
    """Return new rows as the frame that the model was trained on.

    Columns are matched by name, in any order and letter case, and each is read as the kind it
    had in training, whatever these few rows look like.

    Parameters
    ----------
    table : Table
        The new rows.
    schema : mapping
        ``TrainingData.schema``.
    unused : collection of str
        Features that the model ignores. They need not be in the table, and come back blank.
    """
    table = with_training_names(table, schema)
    needed = [entry["name"] for entry in schema["features"] if entry["name"] not in unused]
    refuse_absent(table.name, [name for name in needed if table.find(name) is None], table.columns)
    values = {}
    for entry in schema["features"]:
        name = entry["name"]
        if name in unused:
            values[name] = np.full(table.n_rows, _BLANK[entry["kind"]])
            continue
        if table.separator != schema["separator"]:  # saved by another program, or in another land
            entry = {**entry, "decimal": None}
        column = table.column(name)
        values[name], found = _read(column, entry)
        _refuse_other_unit(column, values[name], found.get("unit", ""), entry.get("unit", ""))
    return _frame(values, table.n_rows)


def refuse_absent(name: str, absent: Sequence[object], present: Sequence[object]) -> None:
    """Raise if new rows lack any column that the model needs."""
    if absent:
        raise Refusal(
            f"{name} lacks {counted(len(absent), 'column')} that the model needs: "
            f"{listing(absent)}. It has {listing(present)}. Add or rename columns; a cell "
            "may be empty where the value is not known."
        )


def _refuse_other_unit(column: Column, values: Cells, unit: str, trained: str) -> None:
    if unit.lower() == trained.lower() or np.isnan(values).all():
        return
    # Bare numbers are in the trained unit, and bare fractions are percentages as we read them.
    if not unit and (trained != "%" or np.nanmax(np.abs(values)) <= 1):
        return
    if not trained and unit != "%":
        return
    raise column.fault(
        int(np.argmax(~np.isnan(values))),
        f"is not written as in training, where the unit was {quoted(trained or 'none')}. Write "
        "the column as the training file did.",
    )


def with_training_names(table: Table, schema: Mapping[str, Any]) -> Table:
    """Return the table under the training file's options and, if it has no header, its names."""
    cells = table.cells
    if not table.options.header:
        cells = _named_by_position(table, schema)
    options = replace(options_like(schema, table.options), header=True, text=())
    return replace(table, cells=cells, options=options, has_fixed_kinds=True)


def _named_by_position(table: Table, schema: Mapping[str, Any]) -> dict[str, Cells]:
    names = schema["columns"]
    layouts = [names, [name for name in names if name != schema["target"]]]
    for layout in layouts:
        if len(layout) == len(table.cells):
            return dict(zip(layout, table.cells.values(), strict=True))
    raise Refusal(
        f"{table.name} has no header and {counted(len(table.cells), 'column')}, so they cannot "
        f"be matched to the training file's {len(names)}. Give the same columns in the same "
        "order, with or without the target."
    )


def kept_ids(
    table: Table, schema: Mapping[str, Any], left_out: Mapping[Any, str]
) -> dict[str, Cells]:
    """Return the columns by which a reader joins predictions back to the new rows."""
    table = with_training_names(table, schema)
    known = [name for name, reason in left_out.items() if reason in NAMING_REASONS]
    known += [name for name in (schema["group"], *schema["ids"]) if name]
    target = table.find(schema["target"])
    features = {fold(entry["name"]) for entry in schema["features"]}
    found = {table.find(name) for name in known}
    found |= {name for name in table.columns if name != target and is_new_id(name, features)}
    return id_columns(table, found)


def is_new_id(name: str, features: Collection[str]) -> bool:
    """Tell whether a column names the new rows, given the folded names of the features."""
    if is_row_number_name(name) or fold(name) == "name":
        return fold(name) not in features
    return is_id_name(name)


def id_columns(table: Table, names: Collection[str | None]) -> dict[str, Cells]:
    """Return columns exactly as written; or, without any, the lines if some were skipped."""
    spellings = {name: table.column(name).spellings for name in table.columns if name in names}
    ids = {name: each.spread(each.texts) for name, each in spellings.items()}
    if not ids and np.any(np.diff(table.lines) > 1):
        ids[table.unit] = table.lines
    return ids
