"""The types of LightGBM, XGBoost and imbalanced-learn that load without being named as trusted.

Restoring one sets its attributes, and hands a booster's trees to its library's own parser. None
unpickles anything. A booster's constructor, though, can open files and sockets, so a model may
hold these types only as plain instances, which skops restores without calling it.
"""

import io
import json
import zipfile
from collections.abc import Iterable
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from sklearn.base import BaseEstimator

from riskbound._base.refusal import Refusal

_BOOSTERS = {
    "lightgbm.basic.Booster",
    "lightgbm.sklearn.LGBMClassifier",
    "lightgbm.sklearn.LGBMRegressor",
    "xgboost.callback.EarlyStopping",
    "xgboost.core.Booster",
    "xgboost.sklearn.XGBClassifier",
    "xgboost.sklearn.XGBRFClassifier",
    "xgboost.sklearn.XGBRFRegressor",
    "xgboost.sklearn.XGBRegressor",
}
_IMBLEARN = {
    f"imblearn.{name}"
    for name in ("combine", "ensemble", "over_sampling", "pipeline", "under_sampling")
}
_PACKAGES = {"imblearn": "imbalanced-learn", "lightgbm": "lightgbm", "xgboost": "xgboost"}


def library_types(dump: bytes, found: Iterable[str]) -> set[str]:
    """Return those of a dump's types, ``found``, that may be loaded from it."""
    names = {name for name in found if name in _BOOSTERS or _public_module(name) in _IMBLEARN}
    for package in sorted({name.partition(".")[0] for name in names}):
        if find_spec(package) is None:
            raise Refusal(f"The model needs {_PACKAGES[package]}. Install it with pip.")
    names = {n for n in names if n in _BOOSTERS or names_estimator(n, _public_module(n))}
    return names - _called_types(dump) if names else names


def _public_module(type_name: str) -> str:
    return ".".join(type_name.split(".")[:2])


def names_estimator(type_name: str, imported: str) -> bool:
    """Say whether the module ``imported``, which must be trusted, has that very estimator class."""
    module, _, name = type_name.rpartition(".")
    found = getattr(import_module(imported), name, None)
    return (
        isinstance(found, type) and issubclass(found, BaseEstimator) and found.__module__ == module
    )


def _called_types(dump: bytes) -> set[str]:
    """Return the types that a dump holds otherwise than as plain instances."""
    names = set[str]()

    def note(node: dict[str, Any]) -> None:
        if node.get("__loader__") != "ObjectNode":
            names.add(f"{node.get('__module__')}.{node.get('__class__')}")
        names.add(f"{node.get('module_path')}.{node.get('function')}")  # skops' first protocol

    with zipfile.ZipFile(io.BytesIO(dump)) as archive:
        json.loads(archive.read("schema.json"), object_hook=note)
    return names
