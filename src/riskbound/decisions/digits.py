"""Thresholds with few digits, so that the one printed is exactly the one certified.

Each is picked before its claims are made, and divides the rows as the unrounded one does.
"""

from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal

import numpy as np

from riskbound._base.inputs import Floats

_DIGITS = 6
_CLEAR = 2e-7  # a relative distance that survives a comparison in single precision


def in_gap(levels: Floats, at: int) -> float:
    """Return a short number well inside ``(levels[at - 1], levels[at]]``, for sorted scores."""
    if at in (0, levels.size):
        return just_above(levels, at) if at else just_below(levels, at)
    low, high = float(levels[at - 1]), float(levels[at])
    middle, reach = low / 2 + high / 2, high / 4 - low / 4
    shortened = (float(f"{middle:.{digits}g}") for digits in range(1, 18))
    found = next((t for t in shortened if abs(t - middle) <= reach and low < t <= high), high)
    with np.errstate(over="ignore"):  # NumPy compares with single-precision scores in their type
        return found if np.float32(found) > np.float32(low) else high


def just_below(levels: Floats, at: int) -> float:
    """Return a short number at the top of that gap."""
    low, high = float(levels[at - 1]) if at else -np.inf, float(levels[at])
    shortened = (_rounded(high, digits, ROUND_FLOOR) for digits in range(_DIGITS, 18))
    return next((t for t in shortened if high - t <= (high - low) / 100 and low < t), high)


def just_above(levels: Floats, at: int) -> float:
    """Return a short number at the bottom of that gap, but clear of it."""
    low, high = float(levels[at - 1]), float(levels[at]) if at < levels.size else np.inf
    clear = low + (abs(low) or min(high, 1.0)) * _CLEAR
    shortened = (_rounded(clear, digits, ROUND_CEILING) for digits in range(_DIGITS, 18))
    found = next((t for t in shortened if low < t and t - low <= (high - low) / 2), None)
    return in_gap(levels, at) if found is None else found


def _rounded(value: float, digits: int, rounding: str) -> float:
    return float(Context(prec=digits, rounding=rounding).plus(Decimal(repr(value))))
