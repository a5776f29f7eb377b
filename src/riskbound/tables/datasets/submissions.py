"""The tables of a reusable holdout: its labels, and the predictions submitted to it."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from riskbound._base.labels import class_key
from riskbound._base.refusal import Message, Option, Refusal
from riskbound._base.words import listing, quoted
from riskbound.models.identifiers import is_id_name, is_row_number_name
from riskbound.tables.datasets import complete
from riskbound.tables.files.grid import Cells
from riskbound.tables.table import Table

_TRUTH_NAMES = ("truth", "label", "target", "y_true")
_PREDICTION_NAMES = ("prediction", "predicted", "y_pred")


def read_answer_key(
    table: Table,
    *,
    truth: str | None,
    id_column: str | None,
    group: str | None,
    independent: bool,
    labels: Sequence[str],
    is_regression: bool,
) -> dict[str, Any]:
    """Return the arguments of ``ReusableHoldout.create`` that come from a table of labels."""
    group = group and table.resolve(group)
    named = [name for name in table.columns if is_id_name(name) and name != group]
    id_column = table.resolve(id_column) if id_column else table.find("id")
    id_column = id_column or _only(
        table, named, "the ids that predictions are joined on", "id_column"
    )
    truth = truth or _guess(table, _TRUTH_NAMES, [id_column, group], "the labels", "y_true")
    if (truth := table.resolve(truth)) in (id_column, group):
        raise Refusal(f"{quoted(truth)} cannot hold both the labels and ids. Name two columns.")
    is_exact = len({class_key(label) for label in labels}) < len(labels)
    groups = complete.groups(table, group) if group else None
    return {
        "y_true": _values(table, truth, is_regression, is_exact),
        "ids": complete.item_ids(table, id_column),
        "id_column": id_column,
        "labels": list(labels) or None,
        "groups": groups,
        "assumptions": complete.independence(
            table,
            [truth],
            groups,
            truth=truth,
            ignoring=[id_column, group],
            is_promised=independent,
        ),
    }


def read_submission(
    table: Table, settings: Mapping[str, Any], id_column: str | None, columns: Sequence[str]
) -> tuple[Cells | None, dict[str, Cells]]:
    """Return a table's ids, and its predictions by column, for a holdout with these settings."""
    ids = None
    if id_column or settings["has_ids"]:
        usual = settings["id_column"] or "id"
        if not (id_column or table.find(usual)):
            raise Refusal(
                f"{table.name} has no column {quoted(usual)} to join its rows on.",
                "Name its column of ids with {id_column}. It has {names}.",
                names=listing(table.columns),
            )
        id_column = table.resolve(id_column or usual)
        # The holdout itself spells ids alike, and lists any that it does not know.
        cells = table.cells[id_column]
        ids = np.asarray(cells) if cells.dtype.kind == "T" else table.ids(id_column)
    else:
        table.note("This holdout has no ids, so the rows are matched by their order.")
    columns = columns or [
        _guess(table, _PREDICTION_NAMES, [id_column], "the predictions", "y_pred")
    ]
    classes = settings["classes"]
    return ids, {
        table.resolve(name): _values(table, name, not classes, classes and classes["is_exact"])
        for name in columns
    }


def _values(table: Table, name: str, is_regression: bool, is_exact: bool) -> Cells:
    if is_regression:
        return complete.numbers(table, name)
    if is_exact:  # a table would merge "a" with "A"
        return np.array(complete.item_ids(table, name), dtype=object)
    return complete.labels(table, name)


def _guess(
    table: Table, usual: Sequence[str], taken: Sequence[str | None], what: str, option: str
) -> str:
    """Return the one column with a usual name, or else the one column that is left."""
    named = [found for name in usual if (found := table.find(name))]
    left = [name for name in table.columns if name not in taken and not is_row_number_name(name)]
    name = _only(table, named or left, what, option)
    if not named:
        table.note(f"Took the column {quoted(name)} of {table.name} for {what}.")
    return name


def _only(table: Table, names: Sequence[str], what: str, option: str) -> str:
    if len(names) != 1:
        fix = Message.of("Name it with ", Option(option), f". It has {listing(table.columns)}.")
        raise Refusal(f"Which column of {table.name} holds {what}?", fix)
    return names[0]
