"""The shape that a run's ``schema`` must have before new rows are read by it."""

import codecs
import re
from collections.abc import Iterator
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
    faults = [*_faults(schema, shape, "schema")]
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


def _faults(value: Any, shape: Any, path: str) -> Iterator[str]:
    if isinstance(shape, dict) and isinstance(value, dict):
        for key, inner in shape.items():
            name, optional, partner = key.partition("?")
            for each in value if name == "*" else [name]:
                if each in value and (not partner or partner in value):
                    yield from _faults(value[each], inner, f"{path}.{each}")
                elif each in value or not optional:
                    yield f"{path}.{partner or each} is missing"
    elif isinstance(shape, list) and isinstance(value, list):
        for at, item in enumerate(value):
            yield from _faults(item, shape[0], f"{path}[{at}]")
    elif isinstance(shape, dict | list) or not (
        value in shape if isinstance(shape, tuple) else isinstance(value, shape)
    ):
        yield f"{path} is not valid"
