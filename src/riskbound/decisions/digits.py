"""Thresholds with few digits, so that the one printed is exactly the one certified.

Each is picked before its claims are made, and divides the rows as the unrounded one does.
"""

from collections.abc import Iterable
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal

import numpy as np

from riskbound._base.inputs import Floats

_DIGITS = 6
_CLEAR = 2e-7  # a relative distance that survives a comparison in single precision
_HEAVY = 1e-3  # the share of the rows at one score, from which it matters which side they fall on
_NOISE = 1e-5  # in a logit or a decision value, from one batch to another


def clear_gaps(levels: Floats, samples: Iterable[Floats]) -> Floats:
    """Return the ends of each gap in the sorted ``levels``, and of the two beyond them.

    A model's last digits depend on its batch, so all the rows that tie near a threshold could cross
    it in use. A gap is therefore narrowed to keep clear of each score that is common in one of
    ``samples``. Its first end may then pass its second, and no threshold belongs there.
    """
    reach, span = np.zeros(levels.size), np.ptp(levels) if levels.size else 0
    with np.errstate(over="ignore"):
        last_digits = 2e-7 if np.array_equal(levels, levels.astype(np.float32)) else 1e-13
    for scores in samples:
        values, counts = np.unique(scores, return_counts=True)
        # A whole number is a count, or a probability that has come to rest at 0 or 1.
        common = values[(counts >= _HEAVY * scores.size) & (values != values.round())]
        room = np.abs([common, 1 - common]).min(axis=0)  # with little, a probability hardly moves
        noise = _NOISE * np.minimum(room, min(1, 100 * span)) + last_digits * np.abs(common)
        reach[np.searchsorted(levels, common)] = np.minimum(noise, room / 100)
    lows = np.maximum.accumulate(levels + reach)
    highs = np.minimum.accumulate((levels - reach)[::-1])[::-1]
    return np.column_stack([np.append(-np.inf, lows), np.append(highs, np.inf)])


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
