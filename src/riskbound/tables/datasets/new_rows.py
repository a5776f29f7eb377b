"""New rows for a saved model, from a file, a frame or an array, under either kind of schema."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from riskbound._base.labels import fold
from riskbound._base.refusal import Message, Refusal
from riskbound._base.words import counted, listing, quoted
from riskbound.tables.datasets import features
from riskbound.tables.datasets.own_rows import OWN_FORMAT, form_of, own_rows
from riskbound.tables.files.frames import as_table, heading
from riskbound.tables.files.grid import Cells
from riskbound.tables.read_options import DEFAULT_OPTIONS, READING, ReadOptions
from riskbound.tables.table import Table

_MATRICES = ("array", "sparse")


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
    """
    if schema.get("format") == OWN_FORMAT:
        return _for_own_model(source, schema, options)
    options, form = features.options_like(schema, options), form_of(source)
    names = [entry["name"] for entry in schema["features"]]
    if form in (*_MATRICES, "texts"):
        source = _numbered(source)
        options = replace(options, header=source.shape[1] == len(names), header_line=None)
        source = source.set_axis(names, axis=1) if options.header else source
    elif form and list(source.columns) == names:
        options = replace(options, header=True)
    # Without a header, which column is the group is known only once they are counted.
    ids = [schema["group"]] if schema["header"] and options.header else None
    table = source if isinstance(source, Table) else as_table(source, options, ids=ids)
    X = features.rows_like(table, schema, unused=left_out)
    return NewRows(X, features.kept_ids(table, schema, left_out), table.notes)


def _numbered(source: Any) -> pd.DataFrame:
    return pd.DataFrame(source.toarray() if hasattr(source, "toarray") else source)


def _for_own_model(source: Any, schema: Mapping[str, Any], options: ReadOptions) -> NewRows:
    form, own, names = form_of(source), schema["form"], schema.get("names")
    if form == own and names:
        return _own_frame(source, names)
    if form == own or (form in _MATRICES and own in _MATRICES):
        width = (
            1
            if form == "texts"
            else source.shape[1]
            if hasattr(source, "shape")
            else len(source[0])
        )
        _check_width("the array", width, schema["width"])
        return NewRows(source, {}, [])
    if form in (*_MATRICES, "texts"):
        source, options = _numbered(source), replace(options, header=False, header_line=None)
    if any(entry.get("is_untrimmed") for entry in schema["columns"]):
        options = replace(options, trim=False)
    if own == "texts":  # a semicolon or a space is far more likely to be part of a text
        options = replace(options, separator=options.separator or ",")
    entries = zip(names or (), schema["columns"], strict=False)
    exact = [str(name) for name, entry in entries if entry["kind"] != "number"]
    ids = exact if names and options.header else None
    table = source if isinstance(source, Table) else as_table(source, options, ids=ids)
    table = replace(table, has_fixed_kinds=True)
    if names and table.options.header:
        wanted = [" ".join(str(name).split()) for name in names]
        features.refuse_absent(table.name, [n for n in wanted if not table.find(n)], table.columns)
        used = {*map(fold, wanted)}
        found = [name for name in table.columns if features.is_new_id(name, used)]
    else:
        wanted, found = table.columns, []
        if own == "texts" and not table.is_frame:  # a heading still shows any other separator
            wanted = [part for name in wanted for part in re.split("[;|]", name)]
        _check_width(table.name, len(wanted), len(names) if names else schema["width"])
        if own == "texts" and table.options.header and not table.is_frame:
            text = "Took {first} for a heading. If it is one of the texts, pass {header}."
            table.note(Message(text, first=quoted(wanted[0]), **READING))
    X = own_rows([table.column(name) for name in wanted], schema)
    return NewRows(X, features.id_columns(table, found), table.notes)


def _own_frame(frame: Any, names: list[Any]) -> NewRows:
    """Put a frame's columns in the training order, and leave their values alone."""
    present = list(frame.columns)
    features.refuse_absent("the frame", [*pd.Index(names).difference(present, sort=False)], present)
    X = frame if present == names else frame[names]
    if X.shape[1] > len(names):
        twice = X.columns[X.columns.duplicated()]
        raise Refusal(f"the frame has several columns named {listing(twice)}. Keep one of each.")
    used = {fold(str(name)) for name in names}
    found = [name for name in present if features.is_new_id(heading(name), used)]
    table = as_table(frame[found]) if found and len(frame) else None
    return NewRows(X, features.id_columns(table, table.columns) if table else {}, [])


def _check_width(name: str, width: int, trained: int) -> None:
    if width != trained:
        raise Refusal(
            f"{name} has {counted(width, 'column')}, and the model was fitted on {trained:,}. "
            "Without names on both sides, they can only be matched by position. Give just those "
            "columns, in the same order, with no target and no id."
        )
