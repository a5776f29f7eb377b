"""Rows that resemble their neighbours in the file, or that follow a date."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from riskbound._base.inputs import Floats, Rows, Vector
from riskbound._base.refusal import Either, Message, Option
from riskbound.challenge.examined import Examined, column_called
from riskbound.challenge.probe import Suspect
from riskbound.tables import as_table
from riskbound.tables.datasets.dependence import is_ordered, is_time_name, time_columns

_MOST_PAIRS, _SHORTEST_RUN = 1_000, 8
_ALIKE = 0.1  # the least share of their variance that neighbours must have in common


def is_sorted(y: Vector, is_classification: bool) -> bool:
    """Say whether the rows plainly are in the order of their target, or in blocks of one class."""
    if len(y) < 20:
        return False
    if is_classification:
        codes = pd.factorize(y)[0]
        by_chance = len(y) * (1 - np.square(np.bincount(codes) / len(y)).sum())
        return bool(np.count_nonzero(np.diff(codes)) < 0.15 * by_chance)
    return is_monotone(np.asarray(y, float))


def is_monotone(values: Floats) -> bool:
    """Say whether nearly every step goes one way."""
    steps = np.diff(values)
    ups, downs = np.sum(steps > 0), np.sum(steps < 0)
    return bool(min(ups, downs) <= 0.05 * max(ups, downs) and max(ups, downs) >= 5)


def file_neighbours(table: Examined) -> Iterator[Suspect]:
    """Suspect runs of rows. They are counted within each class, so sorting by it is harmless."""
    if not table.is_classification and is_sorted(table.y, False):
        return
    places, sources = table.places
    # A table may be sorted by any column.
    unsorted = [at for at, source in enumerate(sources) if not is_monotone(table.values[:, source])]
    kinds = table.y if table.is_classification else np.zeros(table.n_rows, int)
    order = np.argsort(kinds, kind="stable")
    sizes = np.bincount(kinds)[kinds[order]]
    ranks = np.arange(table.n_rows) - np.searchsorted(kinds[order], kinds[order])
    generator = np.random.default_rng(0)

    def likeness(lag: int) -> float:
        """Return the share of their variance that rows this far apart clearly have in common."""
        firsts = np.flatnonzero(ranks + lag < sizes)
        firsts = generator.choice(firsts, min(len(firsts), _MOST_PAIRS), replace=False)
        if len(firsts) < 20 or not unsorted:
            return 0.0
        strangers = (
            firsts
            - ranks[firsts]
            + (ranks[firsts] + generator.integers(1, sizes[firsts])) % sizes[firsts]
        )
        near, far = (
            np.minimum(
                np.square(places[order[firsts]] - places[order[others]])[:, unsorted], 8
            ).sum(axis=1)
            for others in (firsts + lag, strangers)
        )
        gaps = far - near
        return (
            float(gaps.mean() / far.mean())
            if gaps.mean() > 4 * gaps.std() / math.sqrt(len(gaps))
            else 0.0
        )

    if (first := likeness(1)) < _ALIKE:
        return
    lag = 2
    while 24 * lag < sizes.max() and likeness(lag) > first / 3:
        lag *= 2
    lengths = np.clip(4 * lag, _SHORTEST_RUN, np.maximum(sizes // 6, 2).clip(min=_SHORTEST_RUN))
    units = np.empty(table.n_rows, np.intp)
    units[order] = np.cumsum(ranks % lengths == 0)
    yield Suspect(
        sign="Rows resemble those next to them in the table.",
        kept="runs of rows are kept together",
        fix=Message(
            "If they share a source, such as a patient, name it with {groups}. If they are in time "
            "order, pass {time}{or_splitter}.",
            or_splitter=Either(" or cv=TimeSeriesSplit()"),
        ),
        units=units,
        gross=0.18,
    )


def find_time(table: Examined, index: Any) -> tuple[Any, Floats, bool] | None:
    """Return a column of dates with its times, and whether the rows follow it; those first."""
    found = {table.names[at]: table.values[:, at] for at in sorted(table.dates)}
    if isinstance(index, pd.DatetimeIndex | pd.PeriodIndex):
        found[None] = np.where(index.isna(), np.nan, index.asi8)
    written = {}
    for at, name in enumerate(table.names):
        column = table.values[:, at]
        if at in table.texts and _may_be_dates(table.texts[at][:20]):
            written[name] = table.column(at)
        elif at not in table.texts and at not in table.dates and is_time_name(str(name)):
            written[name] = column
    is_date = dict.fromkeys(found, True)
    if written:
        for name, times in time_columns(as_table(pd.DataFrame(written))).items():
            found[name] = times
    for name, times in found.items():
        if is_ordered(times):
            return name, times, True
    return next(((name, found[name], False) for name in is_date), None)


def _may_be_dates(texts: Vector) -> bool:
    digits = [sum(map(str.isdigit, str(text))) for text in texts]
    return bool(digits and np.median(digits) >= 3 and max(len(str(text)) for text in texts) < 40)


def later_rows(name: Any, times: Floats, is_in_order: bool) -> Iterator[Suspect]:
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
            is_doubtful=not is_in_order,  # they may be dates of birth
        )
