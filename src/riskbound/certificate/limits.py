"""Limits on a stored certificate, so that no number in it makes checking take long.

A theorem's work grows with the length of its inputs, and at most with the root of its counts.
"""

from collections.abc import Mapping
from typing import Any

MOST_UNITS = 10**9
MOST_DEPTH = 32
# The inputs, at any depth, that count rows or groups.
_COUNTS = {
    *("n", "counts", "totals", "errors", "pool", "own", "others", "n_errors", "n_compressed"),
    *("n_positives", "n_negatives", "n_shared"),
}
_GHOSTS_PER_ROW = 1_000  # these are imagined, so there may be more of them than of rows


def counts_too_many(inputs: Mapping[str, Any]) -> bool:
    """Say whether any count among a claim's inputs is past the limit."""
    for name, value in inputs.items():
        values = value if type(value) is list else [value]
        if name in _COUNTS or name == "n_ghosts":
            most = MOST_UNITS * (_GHOSTS_PER_ROW if name == "n_ghosts" else 1)
            if max(map(float, values), default=0) > most:  # NumPy would read text as a number too
                return True
        elif values and type(values[0]) is dict and any(map(counts_too_many, values)):
            return True
    return False


def is_too_deep(document: Any) -> bool:
    """Say whether JSON is nested so deeply that going through it could exhaust the stack."""
    level, nesting = [document], {dict, list}
    for _ in range(MOST_DEPTH):
        holders = (each.values() if type(each) is dict else each for each in level)
        level = [part for each in holders for part in each if type(part) in nesting]
    return bool(level)
