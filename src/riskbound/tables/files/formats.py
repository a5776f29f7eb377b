"""JSON Lines and JSON lists, and any typed value as a cell."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, repeat, zip_longest
from typing import Any

import numpy as np

from riskbound._base.inputs import Floats
from riskbound._base.labels import fold
from riskbound._base.refusal import Refusal
from riskbound.tables.cells.numbers import EITHER_WAY, number_text
from riskbound.tables.files.grid import Grid, GridBuilder, batches
from riskbound.tables.files.limits import check_length
from riskbound.tables.files.texts import Texts, float_texts
from riskbound.tables.read_options import READING

_DECODER = json.JSONDecoder(strict=False)
_LONG_DECODER = json.JSONDecoder(strict=False, parse_int=lambda t: int(t) if len(t) < 600 else t)
_SPACES = re.compile(r"[ \t\n\r]*")
_FEWEST_ROWS = 500  # that are worth a step for each column
_KINDS = {type(None): 0, str: 1, float: 2, int: 3}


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


def cell_texts(values: Sequence[Any]) -> Texts:
    """Do as :func:`cell_text` does, for all the values of each type at once."""
    if (types := set(map(type, values))) <= {str, type(None)}:
        return Texts.of(values)
    if types <= {float, type(None)}:
        return _stored_floats(np.array(values, float))
    if types == {int}:
        return Texts.of([*map(str, values)])
    kinds = np.frombuffer(bytes(map(_KINDS.get, map(type, values), repeat(4))), np.uint8)
    objects = np.fromiter(values, object, len(values))
    rows = [np.flatnonzero(kinds == kind) for kind in range(1, 5)]
    texts, floats, integers, others = (objects[each] for each in rows)
    parts = [
        Texts.of([""]),
        Texts.of(texts),
        _stored_floats(floats.astype(float)),
        Texts.of([*map(str, integers.tolist())]),
        Texts.of([*map(cell_text, others.tolist())]),
    ]
    order = np.zeros(len(values), np.intp)
    order[np.concatenate(rows)] = np.arange(1, 1 + sum(map(len, rows)))
    return Texts.joined(parts)[order]


def _stored_floats(values: Floats) -> Texts:
    texts, size = float_texts(values), np.abs(values)
    is_unsure = (texts.from_end(4) == ord(".")) & (size >= 1) & (size < 1000)
    if not is_unsure.any():
        return texts
    ends = texts.offsets[1:][is_unsure]
    data = np.insert(np.frombuffer(texts.data, np.uint8), ends, ord("0")).tobytes()
    return Texts(data, texts.offsets + np.cumsum(np.append(0, is_unsure)))


def json_lines(lines: Iterable[str], name: str) -> Iterator[tuple[int, Any]]:
    """Yield each line's number and its JSON value."""
    scan = _DECODER.scan_once  # type: ignore[attr-defined]  # raw_decode, less two calls a line
    for number, line in enumerate(lines, 1):
        try:
            value, end = scan(text := line.strip(), 0)
        except (StopIteration, ValueError, RecursionError):
            if not text or line[:3] == "```":
                continue
            value, end = _parse_json(text, 0, name, number)
        if end < len(text):
            raise _not_json(json.JSONDecodeError("Extra data", text, end), name, number)
        yield number, value


def json_document(lines: Iterable[str], name: str) -> Iterator[tuple[int, Any]]:
    """Number the values of a JSON list, parsing each in turn. Any other document is one value."""
    parts, length = [], 0
    for part in lines:
        parts.append(re.sub(r"(?m)^```.*", "", part) if "```" in part else part)
        check_length(name, document=(length := length + len(part)))
    text = "".join(parts)
    del parts
    at = _after_spaces(text, 0)
    if text.startswith("[", at):
        check_length(name, list=text.count(","))
        at, number = _after_spaces(text, at + 1), 0
        while not text.startswith("]", at):
            if number:
                if not text.startswith(",", at):
                    raise _not_json(json.JSONDecodeError("Expecting ',' delimiter", text, at), name)
                at = _after_spaces(text, at + 1)
            value, at = _parse_json(text, at, name)
            yield (number := number + 1), value
            at = _after_spaces(text, at)
        at, last = at + 1, []
    else:
        value, at = _parse_json(text, at, name)
        last = [(1, value)]
    if (at := _after_spaces(text, at)) < len(text):
        raise _not_json(json.JSONDecodeError("Extra data", text, at), name)
    yield from last


def _after_spaces(text: str, at: int) -> int:
    return found.end() if (found := _SPACES.match(text, at)) else at


def _parse_json(text: str, at: int, name: str, first_line: int = 1) -> tuple[Any, int]:
    """Return the value that starts at a place in the text, and where it ends."""
    try:
        try:
            return _DECODER.raw_decode(text, at)
        except ValueError:  # Python makes no integer of thousands of digits
            return _LONG_DECODER.raw_decode(text, at)
    except (ValueError, RecursionError) as error:
        raise _not_json(error, name, first_line) from None


def _not_json(error: Exception, name: str, first_line: int = 1) -> Refusal:
    line = first_line + getattr(error, "lineno", 1) - 1
    return Refusal(
        f"{name}, line {line}: this is not valid JSON ({getattr(error, 'msg', error)}). A "
        "table in JSON is one whole object on each line, or one list of objects.",
        "Fix it, copy it again if it is cut short, or pass {skip_lines}.",
        **READING,
    )


def grid_from_records(
    records: Iterable[tuple[int, Any]], name: str, trim: bool, unit: str = "line"
) -> Grid:
    """Gather (line, object) pairs into columns. Nested keys are joined by a dot."""
    builder, rows = GridBuilder(name, trim, unit), _Rows(name)
    for lines, batch in batches(rows.of(records)):
        builder.reserve(len(batch), len(rows.keys), rows.n_given)
        rows.n_given = 0
        columns: list[Any] = [*zip_longest(*batch)]
        if len(batch) < _FEWEST_ROWS or not columns:
            columns = [[*chain.from_iterable(columns)]]
        cells = Texts.joined([*map(cell_texts, columns)])
        builder.add(cells, lines, np.full_like(lines, len(rows.keys)))
    grid = builder.grid()
    grid.names = rows.keys
    _merge_keys_typed_differently(grid)
    return grid


class _Rows:
    """Lays out each object's values in the order in which keys first came, and counts them."""

    def __init__(self, name: str) -> None:
        self.name, self.n_given = name, 0
        self.keys: list[str] = []

    def of(self, records: Iterable[tuple[int, Any]]) -> Iterator[tuple[int, tuple[Any, ...]]]:
        keys, known = self.keys, set[str]()
        for line, record in records:
            if not isinstance(record, dict):
                raise Refusal(
                    f"{self.name}: record {line} is not a JSON object. Write each row as "
                    '{"column": value, ...}.'
                )
            values = tuple(record.values())
            if [*record] != keys or dict in map(type, values):
                record = _flattened(record, "", {})
                keys += [key for key in record if key not in known]
                known.update(record)
                values = tuple(map(record.get, keys))
            self.n_given += len(record)
            yield line, values


def _flattened(record: dict[str, Any], prefix: str, flat: dict[str, Any]) -> dict[str, Any]:
    for key, value in record.items():
        if isinstance(value, dict) and prefix.count(".") < 8:
            _flattened(value, f"{prefix}{key}.", flat)
        else:
            flat[f"{prefix}{key}"] = value
    return flat


def _merge_keys_typed_differently(grid: Grid) -> None:
    """Make one column of "Age" and "age", unless some record has both."""
    names: list[str] = []
    columns: list[Texts] = []
    seen: dict[str, int] = {}
    for key, cells in zip(grid.names or [], grid.columns, strict=False):
        twin = seen.setdefault(fold(key), len(names))
        if twin < len(names) and not np.any((columns[twin] != "") & (is_given := cells != "")):
            columns[twin] = columns[twin].replaced(is_given, cells[is_given])
        else:
            names.append(key)
            columns.append(cells)
    grid.names, grid.columns = names, columns
