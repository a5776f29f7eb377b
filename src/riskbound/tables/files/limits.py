"""The largest table that is read. Past it, a refusal is kinder than running out of memory."""

from riskbound._base.refusal import Refusal

LIMITS = {"bytes": 2_000_000_000, "rows": 20_000_000, "columns": 100_000, "cells": 200_000_000}


def check_size(name: str, **sizes: int) -> None:
    """Raise if any of the ``bytes``, ``rows``, ``columns`` or ``cells`` given is past its limit."""
    for unit, size in sizes.items():
        if size > LIMITS[unit]:
            once = " once unpacked" if unit == "bytes" else ""
            raise Refusal(
                f"{name} is past the limit of {LIMITS[unit]:,} {unit}{once}. Keep only the "
                "columns that you need and a random sample of the rows, or pass arrays from Python."
            )
