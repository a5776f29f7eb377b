"""Dates and times of day, however they are written."""

import numpy as np

from riskbound._base.inputs import Floats
from riskbound._base.labels import fold
from riskbound.tables.cells.column import DATE_NAME, Column
from riskbound.tables.cells.stamps import DATE, Dates
from riskbound.tables.read_options import DATE_ORDERS, reading

_FIX = "Fix the cell{or_text}."


def holds_dates(column: Column) -> bool:
    """Tell whether a column holds dates, even with some cells mistyped."""
    is_date = column.written_dates.is_date
    if not column.is_mostly(np.flatnonzero(is_date)):
        return False
    if np.isnan(column.times.hours[is_date]).any():
        return True
    # 18.00.00 is written like 18.01.24. A few of those that are no dates are slips.
    n_wrong = min(len(wrong) for _, wrong in date_readings(column).values())
    return bool(4 * n_wrong < column.is_present.sum())


def holds_numbered_dates(column: Column) -> bool:
    """Tell whether a column of numbers is named as dates, and every one of them is a date."""
    if not DATE_NAME.fullmatch(fold(column.name)):
        return False
    return bool(column.is_present.any() and column.written_dates.is_date[column.is_present].all())


def has_zones(column: Column) -> bool:
    """Tell whether a column's first dates name their time zone."""
    matches = (DATE.fullmatch(fold(text)) for text in column.spellings.distinct[:100])
    return any(match and match["zone"] for match in matches)


def holds_times(column: Column) -> bool:
    """Tell whether a column holds times of day, even with some cells mistyped."""
    hours, is_clock = column.times
    return is_clock and column.is_mostly(np.flatnonzero(~np.isnan(hours)))


def read_times(column: Column) -> Floats:
    """Return times of day in hours, NaN where missing."""
    hours = column.times.hours
    if (wrong := np.flatnonzero(column.is_present & np.isnan(hours))).size:
        raise column.fault(column.spellings.first_row(wrong[0]), "is not a time.", _FIX)
    return hours[column.spellings.codes]


def read_dates(column: Column, usual_order: str | None = None) -> tuple[Dates, str | None]:
    """Return dates in UTC, NaT where missing, and the order of day and month where it mattered.

    ``usual_order`` settles what neither the user nor the file does.
    """
    readings = date_readings(column)
    order = min(readings, key=lambda each: len(readings[each][1]))
    dates, wrong = readings[order]
    if wrong:
        like = f" in the order {order}" if len(readings) > 1 else ""
        row = column.spellings.first_row(wrong[0])
        raise column.fault(row, f"is not a date{like}.", _FIX)
    possible = [each for each, (_, wrong) in readings.items() if not wrong]
    if len(possible) > 1:
        for hint in (_orders_elsewhere(column), {usual_order}):
            possible = [each for each in possible if each in hint] or possible
    dates = readings[possible[0]][0]
    for other in possible[1:]:
        differ = np.flatnonzero((readings[other][0] != dates) & ~np.isnat(dates))
        if differ.size:
            one, another = (readings[o][0][differ[0]].astype("M8[D]") for o in (possible[0], other))
            raise column.fault(
                differ[0],
                f"could be {one} or {another}, and no other date settles it.",
                "Pass {one} or {other}.",
                one=reading("date_order", possible[0]),
                other=reading("date_order", other),
            )
    return dates, possible[0] if len(readings) > 1 else column.table.options.date_order


def date_readings(column: Column) -> dict[str, tuple[Dates, list[int]]]:
    """Read a column in each order worth trying: the dates, and the codes of texts that fail."""
    unsure = column.written_dates.unsure
    orders: tuple[str, ...] = DATE_ORDERS
    if column.table.options.date_order:
        orders = (column.table.options.date_order,)
    elif all("." in text for text in unsure):
        orders = ("dmy",)  # nobody writes the month first with full stops
    elif any(text[-4:].isdigit() or not text[:2].isdigit() for text in unsure):
        orders = ("dmy", "mdy")
    readings = {}
    for order in orders:
        dates = column.written_dates.dates(order)
        wrong = np.flatnonzero(column.is_present & np.isnat(dates))
        readings[order] = dates[column.spellings.codes], wrong.tolist()
    return readings


def _orders_elsewhere(column: Column) -> set[str]:
    """Return the orders that the table's other date columns show beyond doubt."""
    orders = set()
    for name, cells in column.table.cells.items():
        if name != column.name and any(DATE.fullmatch(fold(str(cell))) for cell in cells[:50]):
            readings = date_readings(column.table.column(name))
            possible = [order for order, (_, wrong) in readings.items() if not wrong]
            if len(possible) == 1 < len(readings):
                orders.add(possible[0])
    return orders
