"""Dates among the columns, and later rows that differ from earlier ones."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from riskbound._base.inputs import Floats, Rows, Vector
from riskbound._base.refusal import Message, Option
from riskbound.challenge.examined import Examined, column_called
from riskbound.challenge.neighbours import Neighbours
from riskbound.challenge.probe import Suspect
from riskbound.tables import as_table
from riskbound.tables.datasets.dependence import is_ordered, is_time_name, time_columns

_BIRTH = re.compile(r"birth|\bborn\b|\bdob\b", re.IGNORECASE)
_SERIES = 0.5  # the share of their variance that neighbours in a time series have in common


def find_time(table: Examined, index: Any) -> tuple[Any, Floats, bool] | None:
    """Return a column of dates with its times, and whether the rows follow it; those first."""
    found = {table.names[at]: table.values[:, at] for at in sorted(table.dates)}
    if isinstance(index, pd.DatetimeIndex | pd.PeriodIndex):
        found[None] = np.where(index.isna(), np.nan, index.asi8)
    written = {}
    for at, name in enumerate(table.names):
        column = table.values[:, at]
        if at not in table.texts and _are_numbered_dates(column):
            found[name] = column
        elif at in table.texts and _may_be_dates(table.texts[at][:20]):
            written[name] = table.column(at)
        elif at not in table.texts and at not in table.dates and is_time_name(str(name)):
            written[name] = column
    numbers = {name for name, column in written.items() if column.dtype != object}
    if written:
        found |= time_columns(as_table(pd.DataFrame(written)))
    for name, times in found.items():
        if is_ordered(times) and not _BIRTH.search(str(name)):
            return name, times, True
    # Out of order, a bare year or month is an ordinary feature.
    return next(((name, found[name], False) for name in found if name not in numbers), None)


def _are_numbered_dates(column: Floats) -> bool:
    """Say whether numbers are all like 20240131."""
    some = column[:: 1 + len(column) // 100]
    if not (len(some := some[~np.isnan(some)]) and 19e6 < some.min() <= some.max() < 21e6):
        return False
    return bool(
        np.isin(some // 100 % 100, range(1, 13)).all() and np.isin(some % 100, range(1, 32)).all()
    )


def _may_be_dates(texts: Vector) -> bool:
    digits = [sum(map(str.isdigit, str(text))) for text in texts]
    return bool(digits and np.median(digits) >= 3 and max(len(str(text)) for text in texts) < 40)


def later_rows(table: Examined, name: Any, times: Floats, is_in_order: bool) -> Iterator[Suspect]:
    """Suspect that later rows differ from earlier ones."""
    ranks: Rows = np.where(np.isnan(times), -1, np.unique(times, return_inverse=True)[1])
    if ranks.max() > 0 and np.sum(ranks >= 0) >= 30:
        where = "the index" if name is None else f"column {column_called(name)}"
        option = Option("time", name) if isinstance(name, str) else Option("time")
        yield Suspect(
            sign=f"The rows are in the order of the dates in {where}."
            if is_in_order
            else f"There are dates in {where}.",
            kept="it learns from the earlier rows and is tested on the latest",
            fix=Message("To test on the latest rows, pass {time}.", time=option),
            units=ranks,
            is_time=True,
            gross=0.15,
            # Shuffled dates may be of birth or of joining, unless the other columns follow them.
            is_doubtful=not is_in_order and Neighbours(table, ranks).likeness() < _SERIES,
        )
