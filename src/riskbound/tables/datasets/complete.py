"""Columns of results, in which every cell counts: none may be missing, and none out of range."""

import re
from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from riskbound._base.assumption import Assumption
from riskbound._base.inputs import Floats
from riskbound._base.labels import fold
from riskbound._base.refusal import Either, Message, Option, Refusal
from riskbound._base.words import counted, quoted
from riskbound.metrics.ranges import check_range
from riskbound.tables.cells import dates
from riskbound.tables.datasets.dependence import check_ids, unit_ids
from riskbound.tables.datasets.repeated_items import RESTARTING, check_items
from riskbound.tables.files.grid import Cells
from riskbound.tables.read_options import READING
from riskbound.tables.table import Table

_PARTS_OF_A_DATE = ("date", "year", "month", "week", "day", "weekday", "hour", "minute")
_FILL_IN = Message(
    "Fill those in: leaving them out biases the result, unless they are missing at random. If "
    "such a cell is a real value, pass it to {not_missing}; if its line is not data, {skip_lines}.",
    **READING,
)
_DECLARE_RANGE = Message(
    "So its range must be declared: give {loss_range}{ends}, the least and greatest value that any "
    "row could have, not only these. A loss with no such limit needs a cap, chosen beforehand: "
    "riskbound certify takes {cap}.",
    ends=Either("=(low, high)", " LOW HIGH"),
)


def refuse_cells(table: Table, name: str, is_bad: NDArray[np.bool_], fault: str, fix: str) -> None:
    """Raise, naming the first few lines and what they hold, if any cell of a column is bad."""
    if (rows := np.flatnonzero(is_bad)).size:
        name = table.resolve(name)
        some = ", ".join(f"{table.place(r)} ({quoted(table.cells[name][r])})" for r in rows[:5])
        raise Refusal(
            f"In {table.name}, {quoted(name)} {fault} in {counted(rows.size, 'row')}: {some}"
            f"{' and more' if rows.size > 5 else ''}.",
            Message.of(fix),
        )


def _complete(table: Table, name: str, values: NDArray[Any]) -> NDArray[Any]:
    refuse_cells(table, name, pd.isna(values), "is missing", _FILL_IN)
    return values


def labels(table: Table, name: str, *, as_written: bool = False) -> Cells:
    """Return a column of classes, as :meth:`Table.labels` spells them."""
    return _complete(table, name, table.labels(name, as_written=as_written))


def numbers(table: Table, name: str) -> Floats:
    """Return a column of numbers."""
    return _complete(table, name, table.numbers(name))


def targets(table: Table, name: str, *, is_numeric: bool) -> Cells:
    """Return a column of true or predicted values: numbers, or classes as they are written."""
    return numbers(table, name) if is_numeric else labels(table, name, as_written=True)


def groups(table: Table, name: str, pattern: str | None = None) -> Cells:
    """Return each row's independent unit."""
    return _complete(table, name, unit_ids(table.column(name), pattern))


def times(table: Table, name: str) -> Cells:
    """Return when each row came, as dates or numbers."""
    column = table.column(name)
    is_numeric = column.is_numeric()
    if dates.holds_numbered_dates(column) if is_numeric else dates.holds_dates(column):
        return _complete(table, name, dates.read_dates(column)[0])
    if not is_numeric:
        fix = Message("Give {time} a column of dates or numbers.")
        raise column.fault(0, Message.of("is neither a date nor a number. ", fix))
    if fold(column.name) in _PARTS_OF_A_DATE:
        coarser = _PARTS_OF_A_DATE[: _PARTS_OF_A_DATE.index(fold(column.name))]
        for part in filter(None, map(table.find, coarser)):
            pairs = pd.DataFrame(
                {"own": column.spellings.codes, "of": table.column(part).spellings.codes}
            )
            if pairs.drop_duplicates()["own"].duplicated().mean() > 0.3:
                raise Refusal(
                    f"{quoted(column.name)} starts again with each {quoted(part)}, so it does not "
                    "order the rows.",
                    "Give {time} a column of whole dates.",
                )
    return numbers(table, name)


def item_ids(table: Table, name: str) -> list[str]:
    """Return each row's id as it is written, except that 7.0 is 7."""
    ids = _complete(table, name, table.ids(name))
    return [re.sub(r"^(\d+)\.0$", r"\1", item) for item in ids.tolist()]


def bounded(table: Table, name: str, limits: tuple[float, float] | None) -> Floats:
    """Return a column of scores or losses within ``limits``, or without them, of 0 and 1."""
    values = numbers(table, name)
    if limits is None:
        is_other = (values != 0) & (values != 1)
        refuse_cells(table, name, is_other, "is neither 0 nor 1", _DECLARE_RANGE)
    else:
        low, high = check_range(limits, "The range")
        fix = Message("Fix those cells, or give a {loss_range} that holds for every possible row.")
        fault = f"is outside the range {low:g} to {high:g}"
        refuse_cells(table, name, (values < low) | (values > high), fault, fix)
    return values


def independence(
    table: Table,
    outcomes: Collection[str | None],
    units: Cells | None,
    *,
    truth: str | None = None,
    ignoring: Collection[str | None],
    key: Collection[str] = (),
    is_promised: bool,
) -> list[Assumption]:
    """Do as :func:`check_ids` and :func:`check_items` do, where there may be several models."""

    def found(names: Collection[str | None]) -> list[str]:
        return list(dict.fromkeys(filter(None, (name and table.find(name) for name in names))))

    used, others = found(outcomes), found(ignoring)
    # Beside a task, "id" may start again. Beside a lesion, "patient_id" still names a patient.
    parts = [name for name in found(key) if len(key) > 1 and RESTARTING.fullmatch(fold(name))]
    try:
        return check_ids(
            table, used + others + parts, units, is_promised=is_promised
        ) or check_items(
            table,
            used,
            units,
            truth=truth and table.find(truth),
            ignoring=others,
            key=parts,
            is_promised=is_promised,
        )
    except Refusal as refusal:
        if (model := table.find("model")) and len(table.column(model).spellings.texts) > 1:
            fix = "To certify one model of several, pass {where}."
            raise Refusal(refusal, fix, where=Option("where", "model=NAME")) from None
        raise


def refuse_scattered(name: str, levels: Cells) -> None:
    """Refuse a measurement or an id, whose subgroups would spend budget and show nothing."""
    n_levels = len(set(levels.tolist()))
    if n_levels > max(20, len(levels) / 10):
        cut = f" would cut {len(levels):,} rows into {n_levels:,} subgroups"
        raise Refusal(
            Message.of(Option("by", name), cut, ", too small to show anything."),
            "Add a column of a few bands, such as age groups, and give that. If it names the "
            "independent unit, such as a patient, give it to {groups}.",
        )
