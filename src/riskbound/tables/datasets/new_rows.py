"""New rows for a saved model, from a file, a frame or an array, under either kind of schema."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from riskbound._base.labels import fold
from riskbound._base.refusal import Message, Refusal
from riskbound._base.words import counted, listing, quoted
from riskbound.models.encodings import NAMING_REASONS
from riskbound.models.identifiers import is_id_name, is_row_number_name
from riskbound.tables.datasets.features import SCHEMA_FORMAT, features_like
from riskbound.tables.datasets.needs import ModelNeeds
from riskbound.tables.datasets.own_rows import OWN_FORMAT, form_of, own_rows
from riskbound.tables.files.frames import as_needed, as_table, heading
from riskbound.tables.files.grid import Cells, Stored
from riskbound.tables.files.layout import single_spaced
from riskbound.tables.read_options import DEFAULT_OPTIONS, READING, ReadOptions
from riskbound.tables.table import Table

_MATRICES = ("array", "sparse")
_NAMELESS = (*_MATRICES, "texts")


@dataclass(frozen=True, eq=False)
class NewRows:
    """What the model's ``predict`` takes, the columns that name the rows, and any notes."""

    X: Any
    ids: dict[str, Cells]
    notes: list[str]


def read_new_rows(
    source: Any,
    schema: Mapping[str, Any],
    options: ReadOptions = DEFAULT_OPTIONS,
    *,
    left_out: Mapping[str, str] = {},
) -> NewRows:
    """Read new rows as the training rows were read.

    Parameters
    ----------
    source : path, Table, frame, array, sparse matrix or sequence of texts
        Columns are matched by name where both sides have names, and otherwise by position.
    schema : mapping
        ``TrainingData.schema``, or the result of :func:`describe_rows`.
    options : ReadOptions
        Whatever a file leaves ambiguous.
    left_out : mapping
        Why the model ignores a feature of ``TrainingData``, by name. Those need not be there.

    Notes
    -----
    Where new rows leave a date's order or a decimal mark open, the training table settles it.

    For a schema from :func:`describe_rows`, rows that are in the training form reach the model
    unchanged, except that a frame's columns are put in order and extra ones are left out. A file
    is converted. For a frame, its columns are matched by name. For an array or a sparse matrix it
    must have exactly as many columns, and for texts one, under a heading. By training type:

    - Text keeps its letter case, and only an empty cell or a ``missing`` value is missing. Stray
      spaces are dropped, unless the training column had some.
    - A categorical keeps its categories. Unseen ones are added after them, and listed.
    - With a gap, or a value that the type cannot hold, integers become floats and Booleans objects.
    - Datetimes are read to the microsecond, and need a time zone just if training had one.
    - Durations are written as ``1 days 02:00:00``, or as seconds.
    - Intervals, lists and other objects are refused: pass a frame.
    """
    if schema.get("format") == OWN_FORMAT:
        return _for_own_model(source, schema, options)
    if schema.get("format") != SCHEMA_FORMAT:
        raise Refusal(
            f"This run describes its columns in format {schema.get('format')}, which this release "
            "does not read. Upgrade riskbound."
        )
    names = [entry["name"] for entry in schema["features"]]
    table = _like_training_table(source, names, schema, options)
    _refuse_absent(table, [name for name in names if name not in left_out])
    known = [name for name, reason in left_out.items() if reason in NAMING_REASONS]
    ids = {table.find(name) for name in (*known, schema["group"], *schema["ids"]) if name}
    ids |= {*_new_ids(table.columns, names)} - {table.find(schema["target"])}
    return NewRows(features_like(table, schema, left_out), _id_columns(table, ids), table.notes)


def like_training_options(options: ReadOptions, schema: Mapping[str, Any]) -> ReadOptions:
    """Add the rules by which the training file's cells were read."""
    return replace(
        options,
        edition=schema.get("edition", 1),
        legacy_encoding=schema["encoding"] or options.legacy_encoding,
        missing=(*schema["missing"], *options.missing),
        not_missing=(*schema["not_missing"], *options.not_missing),
    )


def _like_training_table(
    source: Any, features: list[str], schema: Mapping[str, Any], options: ReadOptions
) -> Table:
    """Return new rows under the training file's options and, without a header, its names."""
    has_header = options.header and (schema["header"] or options.header_line is not None)
    if (form := form_of(source)) in _NAMELESS:
        source, options = _numbered(source), replace(options, header_line=None)
        if has_header := source.shape[1] == len(features):
            source = source.set_axis(features, axis=1)
    elif form and list(source.columns) == features:
        has_header = True
    options = source.options if isinstance(source, Table) else replace(options, header=has_header)
    options = like_training_options(options, schema)
    needs = ModelNeeds([*features, schema["group"], *schema["ids"]]) if options.header else None
    table = source if isinstance(source, Table) else as_needed(source, options, needs)
    cells = table.cells if options.header else _named_by_position(table, schema)
    options = replace(options, header=True, text=())
    return replace(table, cells=cells, options=options, has_fixed_kinds=True)


def _named_by_position(table: Table, schema: Mapping[str, Any]) -> dict[str, Stored]:
    names = schema["columns"]
    for layout in (names, [name for name in names if name != schema["target"]]):
        if len(layout) == len(table.cells):
            return dict(zip(layout, table.cells.values(), strict=True))
    raise Refusal(
        f"{table.name} has no header and {counted(len(table.cells), 'column')}, so they cannot "
        f"be matched to the training file's {len(names)}. Give the same columns in the same "
        "order, with or without the target."
    )


def _numbered(source: Any) -> pd.DataFrame:
    return pd.DataFrame(source.toarray() if hasattr(source, "toarray") else source)


def _for_own_model(source: Any, schema: Mapping[str, Any], options: ReadOptions) -> NewRows:
    form, own, names = form_of(source), schema["form"], schema.get("names")
    if form == own and names:
        return _own_frame(source, names)
    if form == own == "texts":
        return NewRows(source, {}, [])
    if form in _MATRICES and own in _MATRICES:
        width = source.shape[1] if hasattr(source, "shape") else len(source[0])
        _check_width("the array", width, schema["width"])
        return NewRows(source, {}, [])
    if form in _NAMELESS:
        source, options = _numbered(source), replace(options, header=False, header_line=None)
    if any(entry.get("is_untrimmed") for entry in schema["columns"]):
        options = replace(options, trim=False)
    if own == "texts":  # a semicolon or a space is far more likely to be part of a text
        options = replace(options, separator=options.separator or ",")
    needs = ModelNeeds(names) if names and options.header else None
    table = source if isinstance(source, Table) else as_needed(source, options, needs)
    table = replace(table, has_fixed_kinds=True)
    if names and table.options.header:
        wanted = [*map(single_spaced, names)]
        _refuse_absent(table, wanted)
        found = _new_ids(table.columns, wanted)
    else:
        wanted, found = table.columns, []
        if own == "texts" and not table.is_frame:  # a heading still shows any other separator
            wanted = [part for name in wanted for part in re.split("[;|]", name)]
            if table.options.header:
                text = "Took {first} for a heading. If it is one of the texts, pass {header}."
                table.note(Message(text, first=quoted(wanted[0]), **READING))
        _check_width(table.name, len(wanted), len(names) if names else schema["width"])
    X = own_rows([table.column(name) for name in wanted], schema)
    return NewRows(X, _id_columns(table, found), table.notes)


def _own_frame(frame: Any, names: list[Any]) -> NewRows:
    """Put a frame's columns in the training order, and leave their values alone."""
    present = list(frame.columns)
    if absent := [*pd.Index(names).difference(present, sort=False)]:
        raise _lacks("the frame", absent, present)
    X = frame if present == names else frame[names]
    if X.shape[1] > len(names):
        twice = X.columns[X.columns.duplicated()]
        raise Refusal(f"the frame has several columns named {listing(twice)}. Keep one of each.")
    found = _new_ids(present, names)
    table = as_table(frame[found]) if found and len(frame) else None
    return NewRows(X, _id_columns(table, table.columns) if table else {}, [])


def _check_width(name: str, width: int, trained: int) -> None:
    if width != trained:
        raise Refusal(
            f"{name} has {counted(width, 'column')}, and the model was fitted on {trained:,}. "
            "Without names on both sides, they can only be matched by position. Give just those "
            "columns, in the same order, with no target and no id."
        )


def _refuse_absent(table: Table, needed: list[str]) -> None:
    if absent := [name for name in needed if table.find(name) is None]:
        raise _lacks(table.name, absent, table.columns)


def _lacks(name: str, absent: list[Any], present: list[Any]) -> Refusal:
    return Refusal(
        f"{name} lacks {counted(len(absent), 'column')} that the model needs: {listing(absent)}. "
        f"It has {listing(present)}. Add or rename columns; a cell may be empty where the value is "
        "not known."
    )


def _new_ids(columns: list[Any], features: list[Any]) -> list[Any]:
    """Return the columns by which a reader joins predictions back to the new rows."""
    used = cache(lambda: {fold(str(name)) for name in features})

    def is_id(name: str) -> bool:
        is_weak = is_row_number_name(name) or fold(name) == "name"
        return fold(name) not in used() if is_weak else is_id_name(name)

    return [name for name in columns if is_id(heading(name))]


def _id_columns(table: Table, names: Collection[str | None]) -> dict[str, Cells]:
    """Return columns exactly as written; or, without any, the lines if some were skipped."""
    spellings = {name: table.column(name).spellings for name in table.columns if name in names}
    ids = {name: each.spread(each.texts) for name, each in spellings.items()}
    if not ids and np.any(np.diff(table.lines) > 1):
        ids[table.unit] = table.lines
    return ids
