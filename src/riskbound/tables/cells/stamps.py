"""The fields of dates and times as they are written, found for each shape of cell at once."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from riskbound._base.inputs import Floats
from riskbound._base.labels import fold
from riskbound.tables.cells.shapes import Alike, Shapes
from riskbound.tables.files.texts import Mask

Dates = NDArray[np.datetime64]
_Whole = NDArray[np.int32]
_EXCEL_EPOCH = np.datetime64("1899-12-30")
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = (
    r"jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?"
)
_TIME = (
    r"(?P<hour>\d\d?)(?P<mark>[:.])(?P<minute>\d\d)"
    r"(?:(?P=mark)(?P<second>\d\d)(?:\.(?P<fraction>\d+))?)? ?(?P<half>[ap]m)?"
)
_TIME_ALONE = re.compile(rf"(?!\d+\.\d+$){_TIME}")  # 18.30 by itself is a number
DATE = re.compile(
    r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    r"(?:(?P<digits>\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}"
    r"|\d\d?[-/]\d\d?[-/]\d\d|\d\d\.\d\d\.\d\d)"
    rf"|(?:(?P<day>\d\d?)(?:st|nd|rd|th|\.)?[- /]?(?P<month>{_MONTH})"
    rf"|(?P<month_first>{_MONTH})\.? (?P<day_second>\d\d?)(?:st|nd|rd|th)?)"
    r"[.,]?[- /]?(?P<year>\d{4}|\d\d))"
    rf"(?:(?:t|,? ){_TIME} ?(?P<zone>z|utc|gmt|[+-]\d\d(?::?\d\d)?)?)?"
)
# The day on which each month starts, from that of January in the year 0.
_MONTH_STARTS = np.arange("0000-01", "10000-02", dtype="M8[M]").astype("M8[D]").astype(np.int64)


class _Matched(Alike):
    """The cells of one shape, with the match of that shape once it is folded."""

    def __init__(self, shapes: Shapes, shape: str, rows: Any, match: re.Match[str]) -> None:
        super().__init__(shapes, shape, rows)
        self.match = match

    def places(self, start: int, stop: int) -> list[int]:
        """Return where the digits of a span stand. Folding may move them, and keeps their order."""
        text = self.match.string
        return self.digits[text.count("1", 0, start) : text.count("1", 0, stop)]

    def field(self, name: str) -> _Whole:
        """Return a group of the match, as 0 if it is absent."""
        return self.number(self.places(*self.match.span(name)))

    def clock(self) -> tuple[_Whole, _Whole, _Whole, Mask]:
        """Return hours, minutes and whole seconds, and which cells are written as times are."""
        hour, minute, second = map(self.field, ("hour", "minute", "second"))
        is_time = (minute < 60) & (second < 60) & ((hour < 25) | (self.match["mark"] == ":"))
        if half := self.match["half"]:
            hour = hour % 12 + np.int32(12 * (half == "pm"))
        return hour, minute, second, is_time


def _matching(shapes: Shapes, pattern: re.Pattern[str]) -> Iterator[tuple[Any, _Matched]]:
    for shape, rows in shapes.each(lambda shape: pattern.fullmatch(fold(shape))):
        if match := pattern.fullmatch(fold(shape)):
            whole = slice(None) if len(rows) == len(shapes.cells) else rows
            yield whole, _Matched(shapes, shape, rows, match)


class Times(NamedTuple):
    """Times of day in hours, NaN where a cell is none."""

    hours: Floats
    is_clock: bool  # versions such as 1.10.12 never reach the late hours, or pad the early ones


def parse_times(shapes: Shapes, is_present: Mask) -> Times:
    """Read the cells that are a time of day and nothing else."""
    hours, is_clock = np.full(len(is_present), np.nan), False
    for rows, alike in _matching(shapes, _TIME_ALONE):
        (hour, minute, whole, is_time), match = alike.clock(), alike.match
        second = whole.astype(float)
        if match["fraction"] and match.string.isascii():
            first, *_, last = alike.places(match.start("second"), match.end("fraction"))
            written = np.ascontiguousarray(alike.bytes[:, first : last + 1])
            second = written.view(f"S{last + 1 - first}")[:, 0].astype(float)
        is_time &= is_present[rows] & match.string.isascii()
        hours[rows] = np.where(is_time, hour + minute / 60 + second / 3600, np.nan)
        is_telling = match["mark"] == ":" or match["half"] or match["hour"][1:]
        is_clock |= bool(is_telling and is_time.any())
    return Times(hours, is_clock)


class WrittenDates:
    """Cells that are written as dates, before the order of day, month and year is known.

    With ``are_named``, 20240131 is a date too, as is a spreadsheet's 45322.
    """

    def __init__(self, shapes: Shapes, is_present: Mask, *, are_named: bool) -> None:
        size = len(is_present)
        self.is_date = np.zeros(size, bool)
        self.unsure: set[str] = set()  # the shapes of those whose order is not known
        self._is_present = is_present
        self._parts = np.zeros((3, size), np.int32)
        self._year_digits = np.zeros(size, np.int8)  # of the last part; 0 if the order is known
        self._is_possible = np.ones(size, bool)
        self._microseconds = np.zeros(size, np.int64)
        for rows, alike in _matching(shapes, DATE):
            self.is_date[rows] = is_present[rows]
            if alike.match["hour"]:
                self._add_time(rows, alike)
            self._add_day(rows, alike)
            self._is_possible[rows] &= alike.match.string.isascii()
        for rows, alike in _matching(shapes, re.compile("1{5}|1{8}")) if are_named else ():
            self._add_numbered(rows, alike)

    def _add_day(self, rows: Any, alike: _Matched) -> None:
        match = alike.match
        if not (digits := match["digits"]):
            year = alike.field("year")
            self._parts[0, rows] = year if len(match["year"]) > 2 else _in_century(year)
            self._parts[1, rows] = 1 + _MONTHS.index((match["month"] or match["month_first"])[:3])
            self._parts[2, rows] = alike.field("day" if match["day"] else "day_second")
            return
        parts = [*re.compile(r"\d+").finditer(match.string, *match.span("digits"))]
        for at, part in enumerate(parts):
            self._parts[at, rows] = alike.number(alike.places(*part.span()))
        if len(parts[0][0]) < 4 and self.is_date[rows].any():
            self.unsure.add(digits)
            self._year_digits[rows] = len(parts[2][0])

    def _add_time(self, rows: Any, alike: _Matched) -> None:
        hour, minute, second, is_time = alike.clock()
        self.is_date[rows] &= is_time
        is_possible = hour < 24
        if zone := alike.places(*alike.match.span("zone")):
            hours, minutes = alike.number(zone[:2]), alike.number(zone[2:])
            is_possible &= (hours < 24) & (minutes < 60)
            minute -= (60 * hours + minutes) * (-1 if alike.match["zone"][0] == "-" else 1)
        microseconds = ((hour * 60 + minute) * 60 + second).astype(np.int64) * 1_000_000
        if fraction := alike.places(*alike.match.span("fraction"))[:6]:
            microseconds += alike.number(fraction) * 10 ** (6 - len(fraction))
        self._is_possible[rows], self._microseconds[rows] = is_possible, microseconds

    def _add_numbered(self, rows: Any, alike: _Matched) -> None:
        number = alike.number(places := alike.places(0, 8))
        if len(places) == 5:
            is_date = (number >= 10_000) & (number < 70_000)
            days = number + _EXCEL_EPOCH.astype(np.int64)
            months = np.searchsorted(_MONTH_STARTS, days, "right") - 1
            self._parts[:, rows] = months // 12, months % 12 + 1, days - _MONTH_STARTS[months] + 1
        else:
            year, month, day = self._parts[:, rows] = (
                number // 10**4,
                number // 100 % 100,
                number % 100,
            )
            is_date = (year >= 1900) & (year < 2100) & (month >= 1) & (month <= 12) & (day < 40)
        self.is_date[rows] = (
            is_date & self._is_present[rows] & (alike.bytes.shape[1] == len(places))
        )

    def dates(self, order: str) -> Dates:
        """Return the dates in UTC, taking unsure ones in an order such as "dmy". NaT is no date."""
        year, month, day = self._parts
        if self.unsure:
            is_sure = self._year_digits == 0
            parts = dict(zip(order, self._parts, strict=True))
            year = np.where(is_sure, year, parts["y"])
            if (is_short := ~is_sure & ((self._year_digits == 2) | (order == "ymd"))).any():
                year = np.where(is_short, _in_century(year), year)
            month, day = np.where(is_sure, month, parts["m"]), np.where(is_sure, day, parts["d"])
        months = (year * 12 + (month - 1)).astype(np.intp)
        days = _MONTH_STARTS.take(months, mode="clip") + (day - 1)
        is_real = (month >= 1) & (month <= 12) & (day >= 1) & self._is_possible & self.is_date
        is_real &= days < _MONTH_STARTS.take(months + 1, mode="clip")
        dates = (days * 86_400_000_000 + self._microseconds).view("M8[us]")
        dates[~is_real] = np.datetime64("NaT", "us")
        return dates


def _in_century(year: _Whole) -> _Whole:
    """Complete a two-digit year as POSIX does."""
    return np.where(year >= 69, year + 1900, year + 2000)
