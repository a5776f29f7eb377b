"""Users' text in messages: quoted, listed, and safe to show in a terminal, a page or a plot."""

import re
from collections.abc import Iterable
from typing import Any

# Control characters other than a line feed, those that reorder text, and those with no encoding.
CONTROLS = re.compile(
    "[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def plain(text: object) -> str:
    """Return ``text`` with anything that a terminal or a browser would act on spelled out."""
    return CONTROLS.sub(lambda match: ascii(match[0])[1:-1], str(text))


def quoted(text: object) -> str:
    """Quote a cell for a message, cut short if it is long."""
    text = str(text)
    return repr(text if len(text) <= 60 else text[:57] + "...")


def listing(values: Iterable[object], limit: int = 12) -> str:
    """Quote the first few values for a message."""
    values = list(values)
    more = f" and {len(values) - limit:,} more" if len(values) > limit else ""
    return ", ".join(map(quoted, values[:limit])) + more


def counted(count: int, noun: str) -> str:
    """Return "1 row" or "2 rows"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def list_some(items: Iterable[object], most: int = 5) -> str:
    """Quote the first few items."""
    items = list(items)
    return ", ".join([*map(repr, items[:most]), *["..."] * (len(items) > most)])


def split_names(given: Any) -> list[Any]:
    """Return one name or several as a list, each once. Text may hold several, with commas between.

    >>> split_names(["Error, recall", "error"])
    ['error', 'recall']
    """
    names: list[Any] = []
    for each in given if isinstance(given, list | tuple) else [given]:
        parts = (
            [part.strip().lower() for part in each.split(",")] if isinstance(each, str) else [each]
        )
        names += [part for part in parts if part and part not in names]
    return names
