"""Columns as a CSV file that is safe to open in a spreadsheet."""

import csv
import io
import re
import secrets
from collections.abc import Iterable, Mapping
from pathlib import Path

# Where a cell can begin: a spreadsheet set to split at semicolons starts one after each.
_FORMULA = re.compile(r"(^|;)(?=[\s\"]*[=+\-@].)", re.DOTALL)
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
_SET_OF_NUMBERS = re.compile(r"-?[\d.]+(\|-?[\d.]+)+")  # as in -1|1, which names nothing to run


def as_text(value: object) -> str:
    """Return a cell, with an apostrophe before anything that a spreadsheet would run.

    >>> as_text("=1+1"), as_text("-1.5"), as_text(None)
    ("'=1+1", '-1.5', '')
    """
    text = "" if value is None else str(value)
    is_inert = _NUMBER.fullmatch(text) or _SET_OF_NUMBERS.fullmatch(text)
    return text if is_inert else _FORMULA.sub(r"\1'", text)


def csv_text(columns: Mapping[str, Iterable[object]], separator: str = ",") -> str:
    """Return the columns under a header."""
    buffer = io.StringIO()
    writer = csv.writer(buffer, delimiter=separator, lineterminator="\n")
    writer.writerow(map(as_text, columns))
    writer.writerows(zip(*(map(as_text, column) for column in columns.values()), strict=True))
    return buffer.getvalue()


def write_whole(path: Path, text: str) -> None:
    """Write a file whole or not at all."""
    if path.exists() and not path.is_file():  # a pipe or a device cannot be replaced
        path.write_bytes(text.encode())
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{secrets.token_hex(8)}.part")
    try:
        draft.write_bytes(text.encode())
        if path.exists():
            draft.chmod(path.stat().st_mode)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
