"""One number as people write it, under either decimal mark."""

import re
import unicodedata
from decimal import Decimal
from typing import NamedTuple

_CURRENCY = r"(?:[A-Z]{0,2}[$€£¥₹₩₽₺]|(?:CHF|EUR|GBP|USD) )"
_WRITTEN = re.compile(
    rf"(?P<before>[+-]?)(?P<currency>{_CURRENCY})? ?(?P<sign>[+-]?)"
    r"(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?\.?)(?P<exponent>[eE][+-]?\d{1,3})?(?P<after>-?)"
    r"(?: ?(?P<symbol>[%$€£¥₹₩₽₺]|°[CF]?|[kcm]?[gm]|m?[ls]|lbs?)| (?P<word>[^\W\d][\w/]{0,11}))?",
    re.ASCII,
)


def _digits(mark: str, thousands: str) -> re.Pattern[str]:
    # Groups of two are India's lakhs and crores.
    grouped = rf"[1-9]\d{{0,2}}([{thousands}' ])(?:(?:\d{{3}}\1)*|(?:\d\d\1)+)\d{{3}}"
    return re.compile(rf"(?:{grouped}|\d*)(?:[{mark}]\d*)?")


_DIGITS = {".": _digits(".", ","), ",": _digits(",", ".")}
_WITHOUT_THOUSANDS = {".": str.maketrans("", "", ",' "), ",": str.maketrans(",", ".", ".' ")}
_TYPOGRAPHY = str.maketrans("\N{MINUS SIGN}\N{EN DASH}\N{RIGHT SINGLE QUOTATION MARK}", "--'")
EITHER_WAY = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
DURATION = re.compile(r"(?:(-?\d{1,9}) days?,? \+?)?(\d\d?):([0-5]\d):([0-5]\d(?:\.\d+)?)")


class Written(NamedTuple):
    """A number's value with a decimal point and with a decimal comma (None if impossible)."""

    point: float | None
    comma: float | None
    unit: str

    def value(self, mark: str) -> float | None:
        """Return the value under one decimal mark."""
        return self.point if mark == "." else self.comma

    @property
    def mark(self) -> str | None:
        """The decimal mark, if only one is possible."""
        return "." if self.comma is None else "," if self.point is None else None


def parse_number(text: str) -> Written | None:
    """Read a number with its sign, thousands separators and unit, or return None.

    >>> parse_number("1.234,5 €")
    Written(point=None, comma=1234.5, unit='€')
    >>> parse_number("(1,234)")
    Written(point=-1234.0, comma=-1.234, unit='')
    >>> parse_number("14.6 9")
    """
    if len(text) > 400:
        return None
    if not text.isascii():
        if any(unicodedata.category(character) == "No" for character in text.split(" ")[0]):
            return None  # normalising would turn 10² into 102
        text = unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHY)
    if text.startswith("'"):  # how spreadsheets and some programs mark text
        text = text.strip("'")
    bracketed = text.startswith("(") and text.endswith(")")
    match = _WRITTEN.fullmatch(text[1:-1] if bracketed else text)
    if match is None:
        return None
    sign = "-" * bracketed + match["before"] + match["sign"] + match["after"]
    if len(sign) > 1:
        return None
    unit = (match["currency"] or "").strip() + (match["symbol"] or match["word"] or "")

    def value(mark: str) -> float | None:
        if not _DIGITS[mark].fullmatch(match["digits"]):
            return None
        digits = match["digits"].translate(_WITHOUT_THOUSANDS[mark])
        plain = sign + digits + (match["exponent"] or "")
        return float(Decimal(plain).scaleb(-2) if unit == "%" else plain)

    written = Written(value("."), value(","), unit)
    return None if written.point is None and written.comma is None else written


def parse_duration(text: str) -> Written | None:
    """Read a duration as pandas and Python write it, in seconds.

    >>> parse_duration("1 days 02:00:00").point, parse_duration("-1 day, 23:59:30.5").point
    (93600.0, -29.5)
    """
    if not (match := DURATION.fullmatch(text)):
        return None
    days, hours, minutes, seconds = (Decimal(part or 0) for part in match.groups())
    total = float(((days * 24 + hours) * 60 + minutes) * 60 + seconds)
    return Written(total, total, "")


def number_text(number: float) -> str:
    """Write a number as a person would: 3, not 3.0; nothing for NaN."""
    if number != number:
        return ""
    return repr(float(number)).removesuffix(".0")
