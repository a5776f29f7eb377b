"""``COLUMN=VALUE`` and ``COLUMN=A,B``, in which a backslash makes ``=`` or ``,`` ordinary."""

import re
from collections.abc import Iterable
from itertools import pairwise

from riskbound._base.refusal import Refusal

_ESCAPED = r"\\([\\,=])"


def conditions(texts: list[str] | None, flag: str, example: str) -> dict[str, str]:
    """Split each ``COLUMN=VALUE``. The value stays as it was typed."""
    found = {}
    for text in texts or ():
        name, *value = _split(text, "=")
        column = re.sub(_ESCAPED, r"\1", name)
        if not (value and column.strip()) or column in found:
            raise Refusal(
                f"{flag} takes each column once, with a value, as in {example}, not {text!r}."
            )
        found[column] = "=".join(value)
    return found


def listed(text: str) -> list[str]:
    r"""Split ``A,B``.

    >>> listed(r"$10\,000,C:\data")
    ['$10,000', 'C:\\data']
    """
    return [re.sub(_ESCAPED, r"\1", each) for each in _split(text, ",")]


def as_condition(column: object, values: Iterable[object]) -> str:
    """Write what :func:`conditions` and :func:`listed` read back."""
    escaped = (re.sub(r"[\\,]", r"\\\g<0>", str(each)) for each in values)
    return re.sub(r"[\\=]", r"\\\g<0>", str(column)) + "=" + ",".join(escaped)


def _split(text: str, mark: str) -> list[str]:
    cuts = [each.start() for each in re.finditer(rf"{_ESCAPED}|{mark}", text) if each[0] == mark]
    return [text[start + 1 : end] for start, end in pairwise([-1, *cuts, len(text)])]
