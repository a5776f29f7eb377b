"""Clone and configure scikit-learn's own estimators without reading their signatures each time.

The library inspects a constructor at every ``get_params``. Over a grid of quick candidates that
takes longer than the shared fit. Any other estimator goes through its own methods.
"""

from collections.abc import Mapping
from functools import cache
from inspect import signature
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import Pipeline

# Grids made by NumPy hold its own numbers.
SCALARS = frozenset({str, int, float, bool, type(None), np.int64, np.float64})
_METHODS = ("get_params", "set_params", "__sklearn_clone__")


def own_params(estimator: Any) -> dict[str, Any]:
    """Return ``estimator.get_params(deep=False)``."""
    names = _parameter_names(estimator)
    if names is None:
        return dict(estimator.get_params(deep=False))
    return {name: getattr(estimator, name) for name in names}


def quick_clone(value: Any) -> Any:
    """Return ``clone(value, safe=False)``."""
    kind: Any = type(value)
    if kind in SCALARS:
        return value
    if kind in (list, tuple):
        return kind(map(quick_clone, value))
    names = _parameter_names(value)
    # Private attributes may be settings that a clone keeps, such as those of set_output.
    if names is None or any(name.startswith("_") for name in vars(value)):
        return clone(value, safe=False)
    return kind(**{name: quick_clone(getattr(value, name)) for name in names})


def configure(estimator: Any, params: Mapping[str, Any]) -> None:
    """Do ``estimator.set_params(**params)``."""
    names = _parameter_names(estimator)
    if names is not None and params.keys() <= set(names):
        for name, value in params.items():
            setattr(estimator, name, value)
    elif type(estimator) is not Pipeline or not _configure_steps(estimator, params):
        estimator.set_params(**params)


def _configure_steps(pipeline: Any, params: Mapping[str, Any]) -> bool:
    """Swap and configure steps, unless ``params`` asks for anything more."""
    steps = dict(pipeline.steps)
    if len(steps) < len(pipeline.steps):
        return False
    nested: dict[str, dict[str, Any]] = {}
    for key, value in params.items():
        step, is_nested, name = key.partition("__")
        if step not in steps or step in vars(pipeline):
            return False
        if is_nested:
            nested.setdefault(step, {})[name] = value
        else:
            steps[step] = value
    pipeline.steps = list(steps.items())
    for step, own in nested.items():
        configure(steps[step], own)
    return True


def _parameter_names(value: Any) -> tuple[str, ...] | None:
    kind: Any = type(value)
    return _read_names(kind) if kind.__module__.startswith("sklearn.") else None


@cache
def _read_names(kind: type) -> tuple[str, ...] | None:
    """Return the constructor's parameters, if the class handles them in the standard way."""
    standard = all(getattr(kind, name, None) is getattr(BaseEstimator, name) for name in _METHODS)
    return tuple(sorted(signature(kind).parameters)) if standard or kind is Pipeline else None
