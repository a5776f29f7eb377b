"""The one rule by which numbers are shown."""

import math
from decimal import ROUND_FLOOR, ROUND_HALF_EVEN, Context, Decimal
from typing import Literal, TypeAlias

# A "share" lies from 0 to 1, like a "percent", but is not shown as one.
Style: TypeAlias = Literal["percent", "share", "plain"]
_EVERY_DIGIT = Context(prec=700)


def format_number(
    value: float,
    style: Style = "plain",
    rounding: str = ROUND_HALF_EVEN,
    *,
    size: float = 0.0,
    margin: float = 0.0,
) -> str:
    """Show three significant digits, or one decimal of a percentage.

    More are shown where those would hide ``margin``, or a share's distance from 0 or 1. ``size``
    is the largest number that is shown beside this one, so that they end at the same digit.

    Examples
    --------
    >>> format_number(0.0604, "percent"), format_number(1002.0), format_number(1002.0, margin=0.2)
    ('6.0%', '1002', '1002.0')
    """
    if math.isinf(value):
        return "infinity" if value > 0 else "-infinity"
    percent = style == "percent"
    factor = 100 if percent else 1
    number = Decimal(repr(float(value))) * factor
    if style != "plain":
        nearest_limit = min(abs(number), abs(factor - number))
        exponent = min(-1 if percent else -3, nearest_limit.adjusted() - percent)
        exponent = exponent if nearest_limit else 0
    else:
        largest = Decimal(float(max(abs(value), size)))
        exponent = largest.adjusted() - 2 if number else 0
        exponent = exponent if largest.adjusted() >= 15 else min(0, exponent)
    if (exponent or (not percent and number)) and margin * factor > 1e-9 * abs(float(number)):
        exponent = min(exponent, Decimal(margin * factor).adjusted())
    shown = number.quantize(Decimal(1).scaleb(exponent), rounding, _EVERY_DIGIT)
    if shown and not percent and not -7 < shown.adjusted() < 15:  # too many zeros to count
        return f"{shown:e}"
    return f"{shown if shown else abs(shown):f}" + ("%" if percent else "")


def format_level(level: float) -> str:
    """Show a level that the user chose, such as a confidence, in full and rounded down."""
    percent = (Decimal(repr(float(level))) * 100).quantize(Decimal("1e-10"), ROUND_FLOOR)
    return f"{percent.normalize():f}%"


def format_chance(chance: float) -> str:
    """Show a share of the failure budget, which may be tiny."""
    return f"{100 * chance:.3g}%"
