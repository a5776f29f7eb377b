"""JSON Lines and JSON lists, and any typed value as a cell."""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from riskbound._base.labels import fold
from riskbound._base.refusal import Refusal
from riskbound.tables.cells.numbers import EITHER_WAY, number_text
from riskbound.tables.files.grid import Cells, Grid, grid_from_rows
from riskbound.tables.read_options import READING


def cell_text(value: object) -> str:
    """Write a typed value as a CSV file would hold it."""
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        text = number_text(value)
        return text + "0" if EITHER_WAY.fullmatch(text) else text  # a stored 1.234 is no thousand
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return "" if value is None else str(value)


def json_lines(lines: Iterable[str], name: str) -> Iterator[tuple[int, Any]]:
    """Yield each line's number and its JSON value."""
    for number, line in enumerate(lines, 1):
        if line.strip() and not line.startswith("```"):
            yield number, _parse_json(line.rstrip(), name, number)


def json_document(lines: Iterable[str], name: str) -> Iterator[tuple[int, Any]]:
    """Number the values of a JSON list. Any other document is one value."""
    text = "".join("\n" if line.startswith("```") else line for line in lines)
    document = _parse_json(text, name, 1)
    return enumerate(document if isinstance(document, list) else [document], 1)


def _parse_json(text: str, name: str, first_line: int) -> Any:
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError) as error:
        line = first_line + getattr(error, "lineno", 1) - 1
        raise Refusal(
            f"{name}, line {line}: this is not valid JSON ({getattr(error, 'msg', error)}). A "
            "table in JSON is one whole object on each line, or one list of objects.",
            "Fix it, copy it again if it is cut short, or pass {skip_lines}.",
            **READING,
        ) from None


def grid_from_records(records: Iterable[tuple[int, Any]], name: str, trim: bool) -> Grid:
    """Gather (line, object) pairs into columns. Nested keys are joined by a dot."""
    positions: dict[str, int] = {}

    def rows() -> Iterator[tuple[int, list[str]]]:
        for line, record in records:
            if not isinstance(record, Mapping):
                raise Refusal(
                    f'{name}: record {line} is not a JSON object. Write each row as {{"column": '
                    "value, ...}."
                )
            cells = dict(_flatten(record))
            for key in cells:
                positions.setdefault(key, len(positions))
            yield line, [cells.get(key, "") for key in positions]

    grid = grid_from_rows(rows(), name, trim)
    grid.names = list(positions)
    _merge_keys_typed_differently(grid)
    return grid


def _flatten(record: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in record.items():
        if isinstance(value, dict) and prefix.count(".") < 8:
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", cell_text(value)


def _merge_keys_typed_differently(grid: Grid) -> None:
    """Make one column of "Age" and "age", unless some record has both."""
    names: list[str] = []
    columns: list[Cells] = []
    seen: dict[str, int] = {}
    for key, cells in zip(grid.names or [], grid.columns, strict=False):
        twin = seen.setdefault(fold(key), len(names))
        if twin < len(names) and not np.any((columns[twin] != "") & (cells != "")):
            columns[twin] = np.strings.add(columns[twin], cells)
        else:
            names.append(key)
            columns.append(cells)
    grid.names, grid.columns = names, columns
