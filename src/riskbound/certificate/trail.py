"""How a certificate was made, which it carries along until a run folder records it.

Options are taken from a function's own arguments, so a new one needs no code here.
"""

import functools
import inspect
import math
import os
import re
from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass, replace
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

import numpy as np

from riskbound.certificate.certificate import Certificate
from riskbound.certificate.naming import describe_value
from riskbound.metrics import METRICS, Metric

# The keys of a recorded value that is one of our own types, or could only be described.
TYPE, WORDS = "$type", "$words"
SEARCH, SETTLED = "search", "settled"  # where a trail has what a search adds
WINNERS_SHARE = "winners_share"  # of the budget, where that was split over the candidates
WINNERS_METHOD = "winners_method"  # with the winner's own numbers in place of any function
# These change no result, and may name a place on the user's machine.
_NOT_RECORDED = {"cache", "n_jobs", "progress", "verbose"}
# These may hold a secret, and a recount never rebuilds them.
_DESCRIBED = {"estimator", "param_grid"}
_LABELLED = re.compile(r"([^=/\\]+=)(.+)", re.DOTALL)

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


class _Several(tuple[Any, ...]):
    """Files or frames, as opposed to a tuple of labels."""


def recorded(
    *data: str,
) -> Callable[[Callable[_Arguments, _Result]], Callable[_Arguments, _Result]]:
    """Have a function note its arguments on its result. ``data`` are those that hold the rows."""

    def decorate(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
        signature = inspect.signature(function)

        @functools.wraps(function)
        def recording(*args: _Arguments.args, **kwargs: _Arguments.kwargs) -> _Result:
            result = function(*args, **kwargs)
            (bound := signature.bind(*args, **kwargs)).apply_defaults()
            arguments = dict(bound.arguments)
            for name, parameter in signature.parameters.items():
                if parameter.kind is parameter.VAR_KEYWORD:
                    arguments |= arguments.pop(name)
                elif parameter.kind is parameter.VAR_POSITIONAL:
                    arguments[name] = _Several(arguments[name])
            return _noted(result, function.__name__, arguments, data)  # type: ignore[no-any-return]

        return recording

    return decorate


def _noted(result: Any, *call: Any) -> Any:
    if isinstance(result, Certificate):
        n_rows = result.provenance["n_rows"]
        return result.amended(trail={"call": record_call(*call, n_rows=n_rows)})
    holder = "run" if hasattr(result, "run") else "certificate"
    return replace(result, **{holder: _noted(getattr(result, holder), *call)})


def record_call(
    function: str, arguments: Mapping[str, Any], data: tuple[str, ...], *, n_rows: int
) -> dict[str, Any]:
    """Return a call as plain JSON. Of an argument that holds rows, only a name is kept."""
    options, sources = {}, {}
    for name, value in arguments.items():
        if name in data or _holds_rows(value, n_rows):
            if value is not None:
                sources[name] = _name_source(value)
        elif name not in _NOT_RECORDED:
            options[name] = (in_words if name in _DESCRIBED else as_plain)(value)
    return {"function": function, "data": sources, "options": options}


def _holds_rows(value: Any, n_rows: int) -> bool:
    """Tell a value for each row, or several such columns, from a setting."""
    if isinstance(value, Mapping) and any(_holds_rows(each, n_rows) for each in value.values()):
        return True
    if isinstance(value, str) or not hasattr(value, "__len__") or hasattr(value, "get_params"):
        return False
    shape = getattr(value, "shape", None)
    return shape != () and (shape[0] if shape else len(value)) >= max(n_rows, 3)


def _name_source(value: Any) -> Any:
    """Name files without their folders, and a column by its own name if it has one."""
    if isinstance(value, _Several):
        if len(value) == 1 and isinstance(value[0], Mapping):  # of models' names to their files
            value = [isinstance(v, str | os.PathLike) and f"{k}={v}" for k, v in value[0].items()]
        names = [*map(_name_source, value)]
        return names if all(names) else None
    if isinstance(value, str | os.PathLike):
        match = None if os.path.lexists(value) else _LABELLED.fullmatch(str(value))
        label, path = match.groups() if match else ("", value)
        return label + (Path(path).name or ".")
    name = getattr(value, "name", None)
    return name if isinstance(name, str) else None


def as_plain(value: Any) -> Any:
    """Return JSON from which a setting can be rebuilt; or else words that describe it."""
    value = value.tolist() if isinstance(value, np.generic | np.ndarray) else value
    if isinstance(value, str) and _is_place(value):
        return {WORDS: describe_value(value)}
    if value is None or isinstance(value, bool | int | str):
        return value
    if isinstance(value, float) and math.isfinite(value):
        return value
    if isinstance(value, Metric) and _is_listed(value):
        return value.name
    parts: Any = None
    if isinstance(value, list | tuple):
        parts = [*map(as_plain, value)]
    elif isinstance(value, Mapping) and all(isinstance(key, str) for key in value):
        parts = {key: as_plain(each) for key, each in value.items()}
    elif type(value).__module__.startswith("riskbound.") and (own := _settings(value)) is not None:
        parts = {TYPE: type(value).__name__} | {key: as_plain(each) for key, each in own.items()}
    inner = parts.values() if isinstance(parts, dict) else parts
    is_whole = parts is not None and not any(map(is_described, inner))
    return parts if is_whole else in_words(value)


def in_words(value: Any) -> Any:
    """Record a value that need not be rebuilt: briefly, and without any secret in it."""
    return (
        value if value is None or isinstance(value, int | str) else {WORDS: describe_value(value)}
    )


def is_described(plain: Any) -> bool:
    """Say whether a recorded value is only words, and so cannot be rebuilt."""
    return isinstance(plain, dict) and WORDS in plain


def _is_place(text: str) -> bool:
    """Tell a path on this machine from a label or a pattern that starts with a slash."""
    return Path(text).is_absolute() and bool(Path(text).name) and os.path.lexists(text)


def _is_listed(metric: Metric) -> bool:
    listed = METRICS.get(metric.name)
    return metric is listed or (type(metric) is type(listed) and vars(metric) == vars(listed))


def _settings(value: Any) -> dict[str, Any] | None:
    if is_dataclass(value):
        given = ((each, getattr(value, each.name)) for each in fields(value) if each.init)
        return {each.name: own for each, own in given if repr(own) != repr(each.default)}
    return value.get_params(deep=False) if hasattr(value, "get_params") else None
