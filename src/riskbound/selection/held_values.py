"""Find the arrays inside an argument: in collections, attributes and functions."""

import dis
import logging
import re
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from numbers import Number
from os import PathLike
from types import FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from riskbound.selection.candidates import is_learned
from riskbound.selection.lookups import is_lookup

_SCALARS = (str, bytes, Number, np.generic, type(None))
_PLAIN = frozenset({str, int, float, bool, type(None), np.float64, np.int64})
_NO_DATA = (*_SCALARS, type, ModuleType, logging.Logger, range)
_SEQUENCES = (list, tuple, set, frozenset, deque)
_DEEPEST = 30
# Such as eval_set, valid_sets, validation_data and X_val, but not eval_metric.
_VALIDATION = re.compile(
    r"(^|_)(evals?|val|valid|validation|holdout)(_?(sets?|data|datasets?|pool|rows|x))?$", re.I
)
# The data sets of XGBoost, LightGBM and CatBoost, and of deep learning.
_DATA_SET = ("get_label", "num_row", "num_data", "__getitem__", "__next__")


@dataclass(frozen=True)
class Held:
    """An array, or something that hides its rows, and where it was found.

    Attributes
    ----------
    name : str
        The way to it from the argument, as in ``eval_set[0][0]``.
    is_raw : bool
        Whether it goes to a step that sees ``X`` itself, and not a transformer's output.
    is_validation : bool
        Whether a name on the way to it says that it is a validation set.
    is_library_setting : bool
        Whether it is a parameter of one of scikit-learn's own estimators.
    is_captured : bool
        Whether a function holds it. Cloning a candidate then leaves it fitted.
    """

    name: str
    value: Any
    is_raw: bool = True
    is_validation: bool = False
    is_library_setting: bool = False
    is_captured: bool = False
    is_opaque: bool = False


def names_validation(name: str) -> bool:
    """Say whether an argument's name is that of a validation set."""
    return bool(_VALIDATION.search(name))


def is_array(value: Any) -> bool:
    """Say whether ``value`` is an array, series, frame or sparse matrix."""
    shape = None if isinstance(value, type | ModuleType) else getattr(value, "shape", None)
    is_readable = hasattr(value, "__array__") or hasattr(value, "tocsr")
    return isinstance(shape, tuple) and bool(shape) and is_readable


class Walk:
    """A search for arrays. ``columns`` are the names of the columns of ``X``, if it has any.

    The dicts and series of numbers that it passes are kept in ``lookups``.
    """

    def __init__(self, width: int | None, columns: list[Any] | None, is_fit_param: bool) -> None:
        self._width, self._columns, self._is_fit_param = width, columns, is_fit_param
        self._seen: dict[tuple[int, bool], Any] = {}  # keeps each alive, so no id is reused
        self.lookups: list[Held] = []

    def find(self, held: Held, depth: int = 0) -> Iterator[Held]:
        """Yield every array and opaque holder in ``held.value``, itself included."""
        value = held.value
        if isinstance(value, _NO_DATA) or (id(value), held.is_raw) in self._seen:
            return
        self._seen[id(value), held.is_raw] = value
        if is_lookup(value):
            self.lookups.append(held)
        if (array := self.as_array(value)) is not None:
            yield replace(held, value=array)
            return
        # Pretrained members are an assumption that such an estimator states itself.
        if depth > _DEEPEST or hasattr(type(value), "certificate_assumptions"):
            return
        if type(value).__module__.startswith("optuna.storages."):  # trials, and a database's state
            return
        inside = [found for child in _children(held) for found in self.find(child, depth + 1)]
        if self._hides_rows(held, inside):  # it is named, and not the handle that it keeps
            inside = [each for each in inside if not each.is_opaque]
            inside.append(replace(held, is_opaque=True))
        yield from inside

    def as_array(self, value: Any) -> Any:
        """Return an array as it is, a collection of cells or rows as an array, or else None."""
        if isinstance(value, Mapping):
            if self._columns and all(name in value for name in self._columns):
                with suppress(TypeError, ValueError):
                    return pd.DataFrame({name: value[name] for name in self._columns})
            return None
        if not isinstance(value, _SEQUENCES):
            return value if is_array(value) else None
        items = list(value)
        if _are_cells(items):
            return np.array(items, dtype=object) if items else None
        if all(isinstance(item, Mapping) and _are_cells(item.values()) for item in items):
            return pd.DataFrame(items) if self._columns else np.array(items, dtype=object)
        if all(map(_is_row, items)) and len(widths := set(map(len, items))) == 1:
            # A few long lists are not rows, but vectors such as texts and their labels.
            return np.array(items, object) if len(items) > 4 or widths == {self._width} else None
        return None

    def _hides_rows(self, held: Held, inside: list[Held]) -> bool:
        value, kind = held.value, type(held.value)
        if isinstance(value, (*_SEQUENCES, Mapping)):
            return False
        if self._is_fit_param and hasattr(kind, "predict"):
            # A model to start from may have learned from any rows.
            return _is_fitted(value)
        if held.is_captured and _is_model(value) and _is_fitted(value):
            return True
        has_table = any(not each.is_opaque and len(each.value.shape) > 1 for each in inside)
        if has_table or hasattr(value, "get_params"):
            return False
        marks = _DATA_SET if self._is_fit_param else _DATA_SET[:3]
        is_source = isinstance(value, PathLike) or not (callable(value) or hasattr(value, "split"))
        is_source = is_source and held.is_validation and not any(e.is_opaque for e in inside)
        return is_source or any(hasattr(kind, mark) for mark in marks)


def _are_cells(items: Any) -> bool:
    return all(isinstance(item, _SCALARS) for item in items)


def _is_row(item: Any) -> bool:
    if isinstance(item, np.ndarray):
        return item.ndim == 1
    return isinstance(item, list | tuple) and _are_cells(item)


def _is_model(value: Any) -> bool:
    return hasattr(type(value), "predict") or hasattr(type(value), "get_params")


def _is_fitted(model: Any) -> bool:
    learned = (is_learned(name) or name.lower() == "_booster" for name in _attributes(model))
    return not hasattr(model, "get_params") or any(learned)


def _children(held: Held) -> Iterator[Held]:
    if held.is_captured or isinstance(held.value, FunctionType | MethodType | partial):
        return (replace(part, is_captured=True) for part in _parts(held))
    return _parts(held)


def _parts(held: Held) -> Iterator[Held]:
    value, name, is_raw, is_validation = held.value, held.name, held.is_raw, held.is_validation
    if isinstance(value, Pipeline) and isinstance(value.steps, list | tuple):
        for step_name, step in value.steps:
            yield Held(f"{name}[{step_name!r}]", step, is_raw, is_validation)
            is_raw = is_raw and not hasattr(step, "transform")
    elif isinstance(value, (*_SEQUENCES, Mapping)):
        for key, item in value.items() if isinstance(value, Mapping) else enumerate(value):
            if type(item) not in _PLAIN:
                is_named = is_validation or (isinstance(key, str) and names_validation(key))
                yield Held(f"{name}[{key!r}]", item, is_raw, is_named, held.is_library_setting)
    else:
        is_library = type(value).__module__.startswith("sklearn.") and hasattr(value, "get_params")
        for key, item in _attributes(value).items():
            if type(item) not in _PLAIN:
                is_named = is_validation or names_validation(key)
                is_setting = is_library and not isinstance(item, Mapping)  # such as kw_args
                yield Held(f"{name}.{key}", item, is_raw, is_named, is_setting)


def _attributes(value: Any) -> dict[str, Any]:
    if isinstance(value, FunctionType):
        return _variables(value)
    if isinstance(value, MethodType):
        return {"__self__": value.__self__}
    if isinstance(value, partial):
        return {"func": value.func, "args": value.args, **value.keywords}
    found = dict(getattr(value, "__dict__", {}))
    for base in type(value).__mro__:
        slots = vars(base).get("__slots__", ())
        for name in [slots] if isinstance(slots, str) else slots:
            if not name.startswith("__"):
                with suppress(AttributeError):  # an empty slot, which __getattr__ must not fill
                    found[name] = object.__getattribute__(value, name)
    return found


def _variables(function: FunctionType) -> dict[str, Any]:
    """Return a function's defaults, its closure, and the global data and models it reads."""
    code, scope = function.__code__, function.__globals__
    found = {"__defaults__": function.__defaults__, **(function.__kwdefaults__ or {})}
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # not yet assigned
            found[name] = cell.cell_contents
    named = {name: scope.get(name) for name in code.co_names}
    kinds = (is_array, _is_model, is_lookup)
    if held := {name for name, each in named.items() if any(is_kind(each) for is_kind in kinds)}:
        read = {each.argval for each in dis.get_instructions(code) if each.opname == "LOAD_GLOBAL"}
        found |= {name: scope[name] for name in sorted(held & read)}
    return found
