"""The shape that a run's ``schema`` must have before new rows are read by it."""

import codecs
import re
from collections.abc import Iterator
from itertools import repeat
from operator import contains
from typing import Any

from riskbound.storage.folder import RUN
from riskbound.storage.run_files import DamagedRun

_HALF_A_LETTER = re.compile("[\ud800-\udfff]")  # JSON can hold one, and a frame's names cannot
# A shape is a type, a tuple of the values allowed, a list of its items' shape, or a dict of its
# fields' shapes. There "name?" may be absent, "name?other" must come with "other", and "*" is any.
_NUMBER = int | float
_PROFILE = {
    "*": {
        **{"n": int, "blank": _NUMBER, "levels?": [str]},
        **{"low?high": _NUMBER, "high?": _NUMBER, "size?": _NUMBER},
    }
}
_FEATURE = {
    "name": str,
    "kind": ("number", "date", "time", "text"),
    "decimal?": (None, ".", ","),
    "unit?": str,
    "date_order?": (None, "dmy", "mdy", "ymd"),
}
_TABLE = {
    **{"features": [_FEATURE], "columns": [str], "ids": [str], "target": str, "group": str | None},
    **{"header": bool, "encoding": str | None, "missing": [str], "not_missing": [str]},
    **{"edition?": int, "profile?": _PROFILE},
}
_OWN_COLUMN = {
    "kind": (None, "number", "integer", "boolean", "text", "datetime", "date", "duration"),
    "dtype": str,
    "categories?ordered": [str | _NUMBER],
    "ordered?": bool,
}
_OWN_ROWS = {"columns": [_OWN_COLUMN], "profile?": _PROFILE}
_FRAME = _OWN_ROWS | {"form": ("pandas", "polars"), "names": [str | int]}
_NAMELESS = _OWN_ROWS | {"form": ("array", "sparse", "texts"), "width": int}


def check_schema(schema: Any) -> None:
    """Refuse a schema that is malformed. One in an unknown format is refused when it is used."""
    shape: Any = dict
    if isinstance(schema, dict) and schema.get("format") in (1, 2):
        shape = _TABLE if schema["format"] == 1 else _FRAME if "names" in schema else _NAMELESS
    faults = [*_faults([schema], shape, "schema")]
    if not faults and shape is not dict:
        faults += _misfits(schema)
    for fault in faults:
        raise DamagedRun(
            f"{RUN} is damaged: it does not describe the columns ({fault}). Restore it."
        )


def _misfits(schema: dict[str, Any]) -> Iterator[str]:
    """Yield what is wrong with fields that each have the right shape."""
    if not schema["columns"]:
        yield "it lists none"
    if schema["format"] == 1:
        try:
            codecs.lookup(schema["encoding"] or "utf-8")
        except (LookupError, ValueError):
            yield "schema.encoding is not valid"
    elif "names" in schema and len(schema["names"]) != len(schema["columns"]):
        yield "it has not one name for each"
    elif any(_HALF_A_LETTER.search(str(name)) for name in schema.get("names", ())):
        yield "a name is not valid"
    elif schema["form"] == "polars" and not all(
        isinstance(each.get("polars"), str) for each in schema["columns"]
    ):
        yield "a column's Polars type is missing"
    elif any(each["dtype"] == "object" and "has_none" not in each for each in schema["columns"]):
        yield "has_none is missing"
    elif not all(map(_is_dtype, {each["dtype"] for each in schema["columns"] if each["kind"]})):
        yield "a dtype is not valid"


def _is_dtype(name: str) -> bool:
    from pandas.api.types import pandas_dtype

    try:
        return pandas_dtype(name) is not None
    except ImportError:  # it needs a package that is not installed here
        return True
    except (TypeError, ValueError, LookupError, SyntaxError, NotImplementedError):
        return False


def _faults(values: list[Any], shape: Any, path: str) -> Iterator[str]:
    """Yield what is wrong with any of some values. Many go at once, for a table may be wide."""
    kind = type(shape) if isinstance(shape, dict | list) else shape
    if not (
        all(value in kind for value in values)
        if isinstance(kind, tuple)
        else all(issubclass(each, kind) for each in set(map(type, values)))
    ):
        yield f"{path} is not valid"
    elif isinstance(shape, list):
        for value in values:
            yield from _each(value, shape[0], (f"{path}[{at}]" for at in range(len(value))))
    elif isinstance(shape, dict) and "*" in shape:
        for value in values:
            yield from _each([*value.values()], shape["*"], (f"{path}.{key}" for key in value))
    elif isinstance(shape, dict):
        for key, inner in shape.items():
            name, optional, partner = key.partition("?")
            holders = [value for value in values if name in value] if optional else values
            if all(map(contains, holders, repeat(partner or name))):
                yield from _faults([value[name] for value in holders], inner, f"{path}.{name}")
            else:
                yield f"{path}.{partner or name} is missing"


def _each(values: list[Any], shape: Any, paths: Iterator[str]) -> Iterator[str]:
    """Go through values one by one only to name those at fault."""
    if any(_faults(values, shape, "")):
        for value, path in zip(values, paths, strict=True):
            yield from _faults([value], shape, path)
