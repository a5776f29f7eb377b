"""The largest table that is read. Past it, a refusal is kinder than running out of memory."""

from riskbound._base.refusal import Refusal

LIMITS = {
    "bytes": 2_000_000_000,
    "rows": 20_000_000,
    "columns": 100_000,
    "cells": 200_000_000,
    "cell": 10_000_000,  # bytes
    "line": 20_000_000,  # characters, in a table
    "document": 250_000_000,  # characters, of a JSON list or a log
    "list": 20_000_000,  # commas in a JSON list, which are about as many as its values
    "swollen": 500_000_000,  # bytes, from a file that is far smaller
    "sparse": 10_000_000,  # cells, of which the file writes very few
}
_MOST_SWELLING, _MOST_SPARSENESS = 200, 100
_LENGTHS = {
    "cell": "bytes in a cell",
    "line": "characters on a line",
    "document": "characters in one JSON document",
    "list": "commas in one JSON list",
}


def check_size(name: str, **sizes: int) -> None:
    """Raise if any of the ``bytes``, ``rows``, ``columns`` or ``cells`` given is past its limit."""
    for unit, size in sizes.items():
        if size > LIMITS[unit]:
            raise _too_large(name, LIMITS[unit], unit + " once unpacked" * (unit == "bytes"))


def check_unpacked(name: str, size: int, packed: int) -> None:
    """Raise if ``packed`` bytes unpack to too many. A small file is refused quickly."""
    check_size(name, bytes=size)
    if size > max(LIMITS["swollen"], _MOST_SWELLING * packed):
        what = f"bytes for a file that unpacks to over {_MOST_SWELLING} times its size"
        raise _too_large(name, LIMITS["swollen"], what)


def _too_large(name: str, limit: int, what: str) -> Refusal:
    return Refusal(
        f"{name} is past the limit of {limit:,} {what}. Keep only the columns that you need and a "
        "random sample of the rows, or pass arrays from Python."
    )


def check_length(place: str, **lengths: int) -> None:
    """Raise if a ``cell``, a ``line``, or a JSON ``document`` or ``list`` is too long."""
    for part, length in lengths.items():
        if length > LIMITS[part]:
            raise Refusal(
                f"{place} is past the limit of {LIMITS[part]:,} {_LENGTHS[part]}. Write each row "
                "on a line of its own, and leave out long texts that you do not need."
            )


def check_shape(name: str, rows: int, columns: int, written: int) -> None:
    """Raise if a table is too large, or is large only for cells that the file has not written."""
    check_size(name, rows=rows, columns=columns, cells=rows * columns)
    if rows * columns > max(LIMITS["sparse"], _MOST_SPARSENESS * written):
        raise Refusal(
            f"{name} is past the limit of {LIMITS['sparse']:,} cells for a table whose rows give "
            f"under 1 in {_MOST_SPARSENESS} of them: it has {columns:,} columns after {rows:,} "
            "rows. Keep only the keys or columns that you need, and give them in every row."
        )
