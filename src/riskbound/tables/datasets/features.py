"""Columns as a model's inputs, and the schema by which new rows are read the same way."""

import codecs
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from riskbound._base.progress import working
from riskbound._base.words import listing, quoted
from riskbound.tables.cells import dates
from riskbound.tables.cells.column import Column
from riskbound.tables.files.grid import Cells
from riskbound.tables.table import Table

SCHEMA_FORMAT = 1
_BLANK = {"number": np.nan, "time": np.nan, "date": np.datetime64("NaT", "us"), "text": None}


def read_features(table: Table, names: Sequence[str]) -> tuple[pd.DataFrame, dict[str, Any]]:
    """Return the columns as a frame, and the schema for reading more of them."""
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
    return _frame(values), {
        "format": SCHEMA_FORMAT,
        "features": entries,
        "columns": table.columns,
        "header": options.header,
        "separator": table.separator,
        "encoding": None if is_unicode else options.encoding,
        "missing": list(options.missing),
        "not_missing": list(options.not_missing),
        "edition": options.edition,
    }


def _kind(column: Column) -> str:
    if column.is_declared_text:
        return "text"
    if column.is_numeric():
        return "date" if dates.holds_numbered_dates(column) else "number"
    return "date" if dates.holds_dates(column) else "time" if dates.holds_times(column) else "text"


def _read(column: Column, entry: Mapping[str, Any]) -> tuple[Cells, dict[str, Any]]:
    """Read a column as its entry in the schema says, and return the entry completed."""
    values: Cells
    if entry["kind"] == "number":
        values = column.numbers(entry.get("decimal"))
        return values, {**entry, "decimal": column.decimal, "unit": column.unit}
    if entry["kind"] == "date":
        values, order = dates.read_dates(column, entry.get("date_order"))
        has_zones = dates.has_zones(column)
        if has_zones != entry.get("has_zones", has_zones) and not np.isnat(values).all():
            has = "has a" if has_zones else "has no"
            row = int(np.argmin(np.isnat(values)))
            raise column.fault(
                row, f"{has} time zone, unlike the training rows. Write it as they were."
            )
        return values, {**entry, "date_order": order, "has_zones": has_zones}
    if entry["kind"] == "time":
        return dates.read_times(column), dict(entry)
    has_signs = entry.get("has_signs", column.has_signs)
    keys = column.texts(has_signs=has_signs, as_keys=True)
    return column.spellings.spread(keys), {**entry, "has_signs": has_signs}


def _frame(values: Mapping[str, Cells]) -> pd.DataFrame:
    """Hold each type in one block, so that taking rows is one step and not one for each column."""
    names: dict[Any, list[str]] = {}
    for name, each in values.items():
        names.setdefault(each.dtype, []).append(name)
    # An explicit dtype keeps text as objects, with or without pyarrow.
    blocks = [
        pd.DataFrame(np.array([values[name] for name in some]).T, None, some, dtype, copy=False)
        for dtype, some in names.items()
    ]
    return blocks[0] if len(blocks) == 1 else pd.concat(blocks, axis=1)[[*values]]


@working("Reading the columns")
def features_like(table: Table, schema: Mapping[str, Any], unused: Collection[str]) -> pd.DataFrame:
    """Read each feature as the kind it had in training, whatever these few rows look like.

    Those in ``unused`` need not be in the table, and come back blank.
    """
    values = {}
    is_as_written = not table.options.missing and table.options.decimal != ","
    for entry in schema["features"]:
        name = entry["name"]
        if name in unused:
            values[name] = np.full(table.n_rows, _BLANK[entry["kind"]])
            continue
        is_plain = (
            entry["kind"] == "number" and entry.get("decimal") != "," and not entry.get("unit")
        )
        if (
            is_plain
            and is_as_written
            and (found := table.bare_reader.with_points(name)) is not None
        ):
            values[name] = found  # nothing is left to settle or to refuse
            continue
        column = table.column(name)
        values[name], _ = _read(column, entry)
        _refuse_other_mark(column, entry.get("decimal"))
        seen = schema.get("profile", {}).get(name, {})
        size = seen.get("size") or seen.get("high", 0)
        _refuse_other_unit(column, values[name], entry.get("unit", ""), size)
    return _frame(values)


def _refuse_other_mark(column: Column, trained: str | None) -> None:
    """Refuse 1.200 where training and the rest of this file disagree on what it means."""
    if trained and column.decimal not in (None, trained) and not column.table.options.decimal:
        column.refuse_unsure_mark("this file and the training file use different ones")


def _refuse_other_unit(column: Column, values: Cells, trained: str, size: float) -> None:
    """Refuse another unit than in training, where ``size`` was a typical value."""
    unit = column.unit
    if unit.lower() == trained.lower() or np.isnan(values).all():
        return
    # Bare numbers are in the trained unit. For percentages, 0.5 must fit better as 50% than 0.5%.
    sizes = np.abs(values[~np.isnan(values)])
    are_fractions = sizes.max() <= 1 and (not sizes.any() or np.median(sizes[sizes > 0]) < 5 * size)
    if not unit and (trained != "%" or are_fractions):
        return
    if not trained and unit != "%":
        return
    raise column.fault(
        int(np.argmax(~np.isnan(values))),
        f"is not written as in training, where the unit was {quoted(trained or 'none')}. Write "
        "the column as the training file did.",
    )
