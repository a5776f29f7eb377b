"""Dates and times of day, however they are written."""

import datetime
import re
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from riskbound._base.inputs import Floats
from riskbound._base.labels import fold
from riskbound.tables.cells.column import Column
from riskbound.tables.read_options import DATE_ORDERS, reading

Dates = NDArray[np.datetime64]
_FIX = "Fix the cell{or_text}."
_EXCEL_EPOCH = datetime.date(1899, 12, 30)
_DATE_NAME = re.compile(r"(.*[ _.])?date|date[ _.](of|de)[ _.].*")
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = (
    r"jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?"
)
_TIME = (
    r"(?P<hour>\d\d?)(?P<mark>:|\.(?<![3-9]\d\.)(?<!2[5-9]\.))(?P<minute>[0-5]\d)"
    r"(?:(?P=mark)(?P<second>[0-5]\d(?:\.\d+)?))? ?(?P<half>[ap]m)?"
)
_TIME_ALONE = re.compile(rf"(?!\d+\.\d+$){_TIME}")  # 18.30 by itself is a number
_DATE = re.compile(
    r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    r"(?:(?P<digits>\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}"
    r"|\d\d?[-/]\d\d?[-/]\d\d|\d\d\.\d\d\.\d\d)"
    rf"|(?:(?P<day>\d\d?)(?:st|nd|rd|th|\.)?[- /]?(?P<month>{_MONTH})"
    rf"|(?P<month_first>{_MONTH})\.? (?P<day_second>\d\d?)(?:st|nd|rd|th)?)"
    r"[.,]?[- /]?(?P<year>\d{4}|\d\d))"
    rf"(?:(?:t|,? ){_TIME} ?(?P<zone>z|utc|gmt|[+-]\d\d(?::?\d\d)?)?)?"
)


def _matches(column: Column, pattern: re.Pattern[str]) -> dict[int, re.Match[str] | None]:
    missing = column.missing_spellings()
    keys = enumerate(map(fold, column.spellings.texts))
    return {code: pattern.fullmatch(key) for code, key in keys if key not in missing}


def holds_dates(column: Column) -> bool:
    """Tell whether a column holds dates, even with some cells mistyped."""
    matches = _date_matches(column)
    if not column.is_mostly([code for code, match in matches.items() if match]):
        return False
    if not all(_TIME_ALONE.fullmatch(match[0]) for match in matches.values() if match):
        return True
    # 18.00.00 is written like 18.01.24. A few of those that are no dates are slips.
    n_wrong = min(len(wrong) for _, wrong in date_readings(column).values())
    return 4 * n_wrong < len(matches)


def holds_numbered_dates(column: Column) -> bool:
    """Tell whether a column of numbers is named as dates, and every one of them is a date."""
    matches = _date_matches(column) if _DATE_NAME.fullmatch(fold(column.name)) else {}
    return bool(matches) and all(matches.values())


def _date_matches(column: Column) -> dict[int, re.Match[str] | None]:
    """Match dates. Under a name that says so, 20240131 is one, as is a spreadsheet's 45322."""
    matches = _matches(column, _DATE)
    if _DATE_NAME.fullmatch(fold(column.name)):
        for code in [code for code, match in matches.items() if match is None]:
            text = column.spellings.texts[code]
            if re.fullmatch(r"[1-6]\d{4}", text):
                matches[code] = _DATE.fullmatch(str(_EXCEL_EPOCH + datetime.timedelta(int(text))))
            elif re.fullmatch(r"(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d", text):
                matches[code] = _DATE.fullmatch(f"{text[:4]}-{text[4:6]}-{text[6:]}")
    return matches


def has_zones(column: Column) -> bool:
    """Tell whether a column's first dates name their time zone."""
    matches = (_DATE.fullmatch(fold(text)) for text in column.spellings.texts[:100])
    return any(match and match["zone"] for match in matches)


def holds_times(column: Column) -> bool:
    """Tell whether a column holds times of day, even with some cells mistyped."""
    matches = _matches(column, _TIME_ALONE)
    times = {code: match for code, match in matches.items() if match}
    # Versions such as 1.10.12 never reach the late hours, or pad the early ones.
    is_clock = any(
        match["mark"] == ":" or match["half"] or match["hour"][1:] for match in times.values()
    )
    return is_clock and column.is_mostly(list(times))


def read_times(column: Column) -> Floats:
    """Return times of day in hours, NaN where missing."""
    hours = np.full(len(column.spellings.texts), np.nan)
    for code, match in _matches(column, _TIME_ALONE).items():
        if match is None:
            raise column.fault(column.spellings.first_row(code), "is not a time.", _FIX)
        hours[code] = _hour(match) + int(match["minute"]) / 60 + float(match["second"] or 0) / 3600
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
    matches = _date_matches(column)
    digits = [match["digits"] for match in matches.values() if match and match["digits"]]
    unsure = [text for text in digits if not text[:4].isdigit()]
    orders: tuple[str, ...] = DATE_ORDERS
    if column.table.options.date_order:
        orders = (column.table.options.date_order,)
    elif all("." in text for text in unsure):
        orders = ("dmy",)  # nobody writes the month first with full stops
    elif any(text[-4:].isdigit() or not text[:2].isdigit() for text in unsure):
        orders = ("dmy", "mdy")
    readings = {}
    for order in orders:
        texts: list[Any] = [None] * len(column.spellings.texts)
        for code, match in matches.items():
            texts[code] = match and _iso(match, order)
        parsed = pd.to_datetime(texts, format="ISO8601", errors="coerce", utc=True)
        dates = parsed.tz_localize(None).to_numpy().astype("M8[us]")
        failed = np.isnat(dates).tolist()
        readings[order] = dates[column.spellings.codes], [c for c in matches if failed[c]]
    return readings


def _orders_elsewhere(column: Column) -> set[str]:
    """Return the orders that the table's other date columns show beyond doubt."""
    orders = set()
    for name, cells in column.table.cells.items():
        if name != column.name and any(_DATE.fullmatch(fold(str(cell))) for cell in cells[:50]):
            readings = date_readings(column.table.column(name))
            possible = [order for order, (_, wrong) in readings.items() if not wrong]
            if len(possible) == 1 < len(readings):
                orders.add(possible[0])
    return orders


def _iso(match: re.Match[str], order: str) -> str:
    if match["digits"]:
        parts = re.split(r"[-/.]", match["digits"])
        fields = dict(zip("ymd" if len(parts[0]) == 4 else order, parts, strict=True))
        year, month, day = fields["y"], fields["m"], fields["d"]
    else:
        month = str(1 + _MONTHS.index((match["month"] or match["month_first"])[:3]))
        year, day = match["year"], match["day"] or match["day_second"]
    if len(year) <= 2:  # as POSIX reads a two-digit year
        year = str(int(year) + (1900 if int(year) >= 69 else 2000))
    date = f"{year}-{month:0>2}-{day:0>2}"
    if not match["hour"]:
        return date
    zone = match["zone"] if (match["zone"] or "z")[0] in "+-" else ""
    return f"{date}T{_hour(match):02}:{match['minute']}:{(match['second'] or '00')[:9]}{zone}"


def _hour(match: re.Match[str]) -> int:
    hour = int(match["hour"])
    return hour % 12 + 12 * (match["half"] == "pm") if match["half"] else hour
