"""Rows for a user's own pipeline, which takes them in the form and types that it was fitted on."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from riskbound._base.frames import are_plain_numbers, taken_apart
from riskbound._base.refusal import Refusal
from riskbound._base.words import listing, quoted
from riskbound.tables.cells.column import Column
from riskbound.tables.cells.dates import read_dates
from riskbound.tables.files.frames import as_frame, library_of
from riskbound.tables.files.texts import trimmed

OWN_FORMAT = 2
Entry = Mapping[str, Any]
# By a dtype's kind, or by what pandas finds among objects.
_KINDS = {
    **dict.fromkeys(("f", "floating", "mixed-integer-float", "decimal"), "number"),
    **dict.fromkeys(("i", "u", "integer"), "integer"),
    **dict.fromkeys(("b", "boolean"), "boolean"),
    **dict.fromkeys(("U", "string", "empty"), "text"),
    **{"M": "datetime", "date": "date", "m": "duration"},
}
_ZONE = re.compile(r":.*(z|utc|gmt|[+-]\d\d(:?\d\d)?)$", re.IGNORECASE)


def describe_rows(X: Any) -> dict[str, Any] | None:
    """Return, as plain JSON, what :func:`read_new_rows` needs to make more rows like ``X``.

    ``X`` is a pandas or Polars frame, a 2-D array, a sparse matrix, or a sequence of texts. For
    anything else, and for a frame whose names are not distinct texts or integers, return None.
    """
    form = form_of(X)
    schema: dict[str, Any] = {"format": OWN_FORMAT, "form": form}
    if form in ("pandas", "polars"):
        names = np.asarray(X.columns, object).tolist()
        names = [name.item() if isinstance(name, np.generic) else name for name in names]
        if len({str(name) for name in names if isinstance(name, str | int)}) < len(names):
            return None
        columns = _describe_frame(X if form == "pandas" else as_frame(X))
        for entry, dtype in zip(columns, X.dtypes, strict=True) if form == "polars" else ():
            entry["polars"] = type(dtype).__name__
        return schema | {"names": names, "columns": columns}
    if form == "texts":
        return schema | {"width": 1, "columns": [_describe(pd.Series(X)) | {"blank": ""}]}
    if form is None:
        return None
    X = X if form == "sparse" else np.asarray(X, None if hasattr(X, "dtype") else object)
    if X.dtype.kind in "OU":
        columns = [_describe(pd.Series(column, dtype=object)) for column in X.T]
    else:  # one entry stands for every column of a numeric matrix, however wide
        columns = [_describe(pd.Series(np.empty(0, X.dtype)))]
    return schema | {"width": int(X.shape[1]), "columns": columns}


def form_of(X: Any) -> str | None:
    """Return "pandas", "polars", "sparse", "array" or "texts", or None for any other input."""
    if sparse.issparse(X):
        return "sparse" if X.ndim == 2 else None
    if isinstance(X, list | tuple) or getattr(X, "ndim", len(getattr(X, "shape", ()))) == 1:
        if len(X) and all(isinstance(row, str) for row in X):
            return "texts"
        is_nested = all(isinstance(row, list | tuple) for row in X)
        return "array" if is_nested and len(set(map(len, X))) == 1 else None
    return "array" if isinstance(X, np.ndarray) and X.ndim == 2 else library_of(X)


def _describe_frame(frame: Any) -> list[dict[str, Any]]:
    dtypes, is_plain = frame.dtypes.tolist(), are_plain_numbers(frame)
    plain = {each: _describe(pd.Series(dtype=each)) for each in set(compress(dtypes, is_plain))}
    others = map(_describe, taken_apart(frame.loc[:, ~is_plain]))
    return [dict(plain[dtype]) if dtype in plain else next(others) for dtype in dtypes]


def _describe(column: Any) -> dict[str, Any]:
    """Describe a column. Its kind is None if text cannot be turned into its values."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        levels = pd.Series(column.cat.categories)
        entry = _describe(levels) | {"ordered": bool(column.cat.ordered)}
        is_plain = entry["kind"] in ("text", "integer", "number", "boolean")
        is_json = is_plain and not levels.isin([np.inf, -np.inf]).any()
        return entry | ({"categories": levels.tolist()} if is_json else {"kind": None})
    held = column.dtype.kind if column.dtype.kind != "O" else pd.api.types.infer_dtype(column)
    entry = {"kind": _KINDS.get(held), "dtype": str(column.dtype)}
    if column.dtype == object:  # encoders take None and NaN for two categories
        entry["has_none"] = any(value is None for value in column[pd.isna(column)])
    if entry["kind"] == "text":
        texts = list(pd.unique(column[~pd.isna(column)]))
        entry["is_untrimmed"] = trimmed(texts).tolist() != texts
        if "" in texts:
            entry["blank"] = ""
    return entry


def own_rows(columns: Sequence[Column], schema: Mapping[str, Any]) -> Any:
    """Return a table's columns, in the training order, as the model's own kind of input."""
    entries = schema["columns"] * (len(columns) // len(schema["columns"]))
    series = [_convert(column, entry) for column, entry in zip(columns, entries, strict=True)]
    if schema["form"] == "pandas":
        return pd.DataFrame(dict(zip(schema["names"], series, strict=True)))
    if schema["form"] == "polars":
        import polars

        return polars.DataFrame([*map(_to_polars, schema["names"], series, entries)])
    if schema["form"] == "texts":
        return series[0].tolist()
    array = np.column_stack(series)
    return sparse.csr_matrix(array) if schema["form"] == "sparse" else array


def _convert(column: Column, entry: Entry) -> pd.Series:
    column.refuse_uncalculated()
    is_settled = column.table.options.trim or entry.get("is_untrimmed")
    if column.cells.dtype.kind == "T" and not is_settled:
        column.cells = trimmed(column.cells)
    values = _parse(column, entry)
    if "categories" in entry:  # an unseen one comes last, and the pipeline decides what it means
        known = entry["categories"]
        if unseen := [*pd.Index(values.dropna().unique()).difference(known)]:
            note = f"Column {quoted(column.name)} has categories that were absent in training"
            column.table.note(f"{note}: {listing(unseen, 5)}.")
        levels = _as_dtype(pd.Series([*known, *unseen], dtype=object), entry["dtype"])
        codes = pd.Index([*known, *unseen], dtype=object).get_indexer(values.astype(object))
        return pd.Series(pd.Categorical.from_codes(codes, levels, entry["ordered"]))
    if entry["dtype"] == "object":
        return values.astype(object).where(values.notna(), None if entry["has_none"] else np.nan)
    return _as_dtype(values, entry["dtype"])


def _as_dtype(values: pd.Series, dtype: str) -> pd.Series:
    """Convert to the training type; or, like pandas, to floats if a gap or a value does not fit."""
    kind = pd.api.types.pandas_dtype(dtype).kind
    if kind not in "biu":
        return values.astype(dtype).where(values.notna())  # or "str" may spell a gap as "None"
    present = values.dropna().tolist()
    with suppress(TypeError, ValueError, OverflowError):
        if (converted := values.astype(dtype)).dropna().tolist() == present:
            return converted
    return values.where(values.notna(), np.nan).astype(object if kind == "b" else float)


def _parse(column: Column, entry: Entry) -> pd.Series:
    kind, table = entry["kind"], column.table
    if kind is None:
        raise Refusal(
            f"The model takes {quoted(column.name)} as {entry['dtype']} values, which cannot be "
            f"read from {table.name}. In Python, pass it rows like those that it was fitted on."
        )
    if kind == "number" or (kind == "duration" and column.is_numeric()):
        may_have_commas = table.separator == ";" and len(table.cells) > 1
        numbers = pd.Series(column.numbers(None if may_have_commas else "."))
        return numbers if kind == "number" else pd.to_timedelta(numbers, unit="s")
    if kind in ("date", "datetime"):
        return _dates(column, entry)
    spellings, values = column.spellings, list[Any]()
    if kind == "text":
        missing = ("", *table.options.missing)
        values = [entry.get("blank") if text in missing else text for text in spellings.texts]
    elif kind == "duration":
        values = [*pd.to_timedelta(column.texts(), errors="coerce")]
        is_bad = pd.isna(values) & pd.notna(column.texts())
        column.refuse(is_bad, "is not a duration. Fix the cell.")
    else:
        values = column.number_labels()
    if kind == "boolean":
        is_bad = [value not in (0, 1, None) for value in values]
        column.refuse(is_bad, "is not true or false. Fix the cell.")
        values = [None if value is None else bool(value) for value in values]
    return pd.Series(spellings.spread(values), dtype=object)


def _dates(column: Column, entry: Entry) -> pd.Series:
    dates = pd.Series(read_dates(column)[0])
    zone = getattr(pd.api.types.pandas_dtype(entry["dtype"]), "tz", None)
    is_bad = [bool(text and bool(_ZONE.search(text)) != bool(zone)) for text in column.texts()]
    has = "has no" if zone else "has a"
    column.refuse(is_bad, f"{has} time zone, unlike the training rows. Write it as they were.")
    if entry["kind"] == "date":
        return dates.dt.date
    return dates.dt.tz_localize("UTC" if zone else None)


def _to_polars(name: str, values: pd.Series, entry: Entry) -> Any:
    import polars

    dtype = getattr(polars, entry["polars"])
    if zone := getattr(values.dtype, "tz", None):
        column = polars.Series(name, values.dt.tz_convert(None).to_numpy())
        return column.dt.replace_time_zone("UTC").dt.convert_time_zone(str(zone))
    if values.dtype.kind in "mM":
        return polars.Series(name, values.to_numpy("M8[D]" if dtype == polars.Date else None))
    if entry["polars"] == "Enum":
        dtype = dtype(values.cat.categories.tolist())
    elif entry["kind"] != "text" and (values.dtype == float or entry["polars"] == "Decimal"):
        is_whole = entry["kind"] == "integer" and not (values.dropna() % 1).any()
        dtype = polars.Int64 if is_whole else polars.Float64
    items = values.astype(object).where(values.notna(), None).tolist()
    return polars.Series(name, items, dtype, strict=False)
