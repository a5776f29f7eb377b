"""An estimator or a setting on one line: the same each time, with no secret and no folder."""

import hashlib
import inspect
import os
import re
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import PurePosixPath, PureWindowsPath
from typing import Any

import numpy as np

_MOST_LETTERS, _MOST_INNER_LETTERS, _MOST_DEPTH = 500, 250, 12
_SECRET = re.compile(
    r"(^|_)(api_?key|access_?key|private_?key|secret|password|passwd|token|credentials?|auth|"
    r"authorization)$|^(key|secret_key)$",
    re.IGNORECASE,
)
_ADDRESS, _LOGIN = re.compile(r" at 0x[0-9a-fA-F]+"), re.compile(r"(?<=://)[^/@\s]+@")


def describe_value(value: Any, depth: int = 0) -> str:
    """Write a value much as ``repr`` does. An estimator shows the settings that were changed.

    Examples
    --------
    >>> describe_value({"api_key": "sk-1", "weights": "/home/ann/w.bin", "link": len})
    "{'api_key': <hidden>, 'weights': 'w.bin', 'link': len}"
    """
    if value is None or type(value) in (bool, int, float):
        return repr(value)
    if isinstance(value, str | os.PathLike):
        return repr(_without_place(str(value)))
    if isinstance(value, type) or inspect.isroutine(value):
        return str(getattr(value, "__name__", type(value).__name__))
    if depth > _MOST_DEPTH:
        return type(value).__name__
    if hasattr(value, "get_params"):
        settings = (
            f"{n}={describe_setting(n, each, depth)}" for n, each in _changed(value).items()
        )
        return f"{type(value).__name__}({_joined(settings, depth)})"
    if isinstance(value, Mapping):
        pairs = (f"{describe_value(k)}: {describe_setting(k, v, depth)}" for k, v in value.items())
        return f"{{{_joined(pairs, depth)}}}"
    if isinstance(value, list | tuple | set | frozenset):
        items = [describe_value(each, depth + 1) for each in value]
        if isinstance(value, tuple):
            return f"({_joined(items, depth)}{',' * (len(items) == 1)})"
        return (
            f"[{_joined(items, depth)}]"
            if isinstance(value, list)
            else f"{{{_joined(sorted(items), depth)}}}"
        )
    if isinstance(value, np.generic):
        return describe_value(value.item(), depth + 1)
    if isinstance(shape := getattr(value, "shape", None), tuple):  # its cells may be data
        return f"<{type(value).__name__} of shape {shape}>"
    if type(value).__module__.partition(".")[0] in ("riskbound", "sklearn", "builtins"):
        return _joined(_ADDRESS.sub("", " ".join(repr(value).split())).split(", "), depth)
    return f"<{type(value).__name__}>"  # the repr of a client or a connection may hold anything


def describe_setting(name: object, value: Any, depth: int = 0) -> str:
    """Describe the value of a named setting, unless the name says that it is a secret."""
    is_plain = value is None or isinstance(value, int | float)
    is_secret = not is_plain and _SECRET.search(str(name).replace("-", "_"))
    return "<hidden>" if is_secret else describe_value(value, depth + 1)


def _without_place(text: str) -> str:
    for path in (PurePosixPath(text), PureWindowsPath(text)):
        if path.is_absolute() and path.name:
            return path.name
    return _LOGIN.sub("", text).partition("?")[0] if "://" in text else text


def _joined(items: Iterable[str], depth: int) -> str:
    """Join as many as fit. A hash stands for the rest, so that two models never read alike."""
    items, most = list(items), _MOST_INNER_LETTERS if depth else _MOST_LETTERS
    if len(text := ", ".join(items)) <= most:
        return text
    kept, room = [], most - 40
    for item in items:
        if len(item) <= room:
            kept.append(item)
            room -= len(item) + 2
    kept = kept or [f"{items[0][: most - 40]}..."]
    digest = hashlib.sha256(text.encode(errors="replace")).hexdigest()[:8]
    more = f"{len(items) - len(kept):,} more, " * (len(items) > len(kept))
    return f"{', '.join(kept)}, <{more}hash {digest}>"


def _changed(estimator: Any) -> dict[str, Any]:
    defaults = _defaults(type(estimator))  # type: ignore[arg-type]

    def is_default(name: str, value: Any) -> bool:
        default = defaults.get(name)
        return value is default or (type(value) is type(default) and repr(value) == repr(default))

    settings = sorted(estimator.get_params(deep=False).items())
    return {name: value for name, value in settings if not is_default(name, value)}


@cache
def _defaults(kind: type) -> dict[str, Any]:
    """Collect them from the base classes too, to which XGBoost's hand their ``**kwargs``."""
    return {
        name: parameter.default
        for base in reversed(kind.__mro__[:-1])
        if inspect.isfunction(init := vars(base).get("__init__"))
        for name, parameter in inspect.signature(init).parameters.items()
    }
