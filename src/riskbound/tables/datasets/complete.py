"""Columns of results, in which every cell counts: none may be missing, and none out of range."""

import re
from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from riskbound._base.inputs import Floats
from riskbound._base.refusal import Refusal
from riskbound._base.words import counted, quoted
from riskbound.evaluation.losses import check_range
from riskbound.tables.datasets.dependence import repeated_id, unit_ids
from riskbound.tables.files.grid import Cells
from riskbound.tables.table import Table

_FILL_IN = (
    "Fill those in: leaving them out biases the result, unless they are missing at random. If "
    "such a cell is a real value, pass it to --not-missing; if its line is not data, --skip-line."
)


def refuse_cells(table: Table, name: str, is_bad: NDArray[np.bool_], fault: str, mend: str) -> None:
    """Raise, naming the first few lines and what they hold, if any cell of a column is bad."""
    if (rows := np.flatnonzero(is_bad)).size:
        name = table.resolve(name)
        some = ", ".join(f"{table.place(r)} ({quoted(table.cells[name][r])})" for r in rows[:5])
        raise Refusal(
            f"In {table.name}, {quoted(name)} {fault} in {counted(rows.size, 'row')}: {some}"
            f"{' and more' if rows.size > 5 else ''}. {mend}"
        )


def _complete(table: Table, name: str, values: NDArray[Any]) -> NDArray[Any]:
    refuse_cells(table, name, pd.isna(values), "is missing", _FILL_IN)
    return values


def labels(table: Table, name: str) -> Cells:
    """Return a column of classes."""
    return _complete(table, name, table.labels(name))


def numbers(table: Table, name: str) -> Floats:
    """Return a column of numbers."""
    return _complete(table, name, table.numbers(name))


def groups(table: Table, name: str) -> Cells:
    """Return each row's independent unit."""
    return _complete(table, name, unit_ids(table.column(name)))


def item_ids(table: Table, name: str) -> list[str]:
    """Return each row's id as it is written, except that 7.0 is 7."""
    ids = _complete(table, name, table.ids(name))
    return [re.sub(r"^(\d+)\.0$", r"\1", item) for item in ids.tolist()]


def bounded(table: Table, name: str, limits: tuple[float, float] | None) -> Floats:
    """Return a column of scores or losses within ``limits``, or without them, of 0 and 1."""
    values = numbers(table, name)
    if limits is None:
        mend = (
            "So its range must be declared: give --range LOW HIGH, the least and greatest value "
            "that any row could have, not only these. A loss with no such limit needs a cap, "
            "chosen beforehand: riskbound certify takes --cap."
        )
        refuse_cells(table, name, (values != 0) & (values != 1), "is neither 0 nor 1", mend)
    else:
        low, high = check_range(limits, "--range")
        mend = "Mend those cells, or give a --range that holds for every possible row."
        fault = f"is outside the range {low:g} to {high:g}"
        refuse_cells(table, name, (values < low) | (values > high), fault, mend)
    return values


def independence(
    table: Table, ignoring: Collection[str | None], units: Cells | None, *, is_promised: bool
) -> list[str]:
    """Refuse an id that several units share; or, given the user's word, return it as assumed."""
    used = [table.find(name) for name in ignoring if name]
    if (found := repeated_id(table, used, units)) is None:
        return []
    description, name = found
    if is_promised:
        return [f"rows that share a value of {quoted(name)} are independent all the same"]
    has_models = (model := table.find("model")) and len(table.column(model).spellings.texts) > 1
    raise Refusal(
        f"In {table.name}, {description}. Rows that share it are probably not independent, and a "
        f"guarantee that counted them so would be false. Pass --group {quoted(name)} to count "
        "each once, or --independent if they are independent."
        + (" To certify one model of several, pass --where model=NAME." if has_models else "")
    )
