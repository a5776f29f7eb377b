"""Models as skops files: hashed by content, and loaded only if every type is on an allow-list."""

import hashlib
import io
import json
import pkgutil
import zipfile
import zlib
from importlib import import_module
from typing import Any

import skops.io
from sklearn.base import BaseEstimator

import riskbound.models
from riskbound._base.refusal import Refusal

# What the default candidates hold besides the types that skops itself trusts.
_ALLOWED = {
    "numpy.dtype",
    "scipy.sparse._csr.csr_array",
    "scipy.sparse._csr.csr_matrix",
    "sklearn.calibration._CalibratedClassifier",
    "sklearn.calibration._SigmoidCalibration",
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    "sklearn.metrics._dist_metrics.EuclideanDistance64",
    "sklearn.neighbors._kd_tree.KDTree",
    "sklearn.tree._tree.Tree",
}


def dump_model(model: Any) -> bytes:
    """Serialise a model, or raise if :func:`load_model` would refuse it."""
    dump: bytes = skops.io.dumps(model, compression=zipfile.ZIP_DEFLATED, compresslevel=1)
    _allowed_types(dump)
    return dump


def load_model(dump: bytes) -> Any:
    """Rebuild a model. No code in the file is run."""
    return skops.io.loads(dump, trusted=_allowed_types(dump))


def hash_model(dump: bytes) -> str:
    """Hash a dump's content. Two dumps of one model differ in object ids and file names."""
    try:
        with zipfile.ZipFile(io.BytesIO(dump)) as archive:
            content = _without_ids(json.loads(archive.read("schema.json")), archive, {})
    except (zipfile.BadZipFile, zlib.error, KeyError, EOFError, json.JSONDecodeError) as error:
        raise Refusal(f"The model file is damaged, or is not a skops file ({error}).") from None
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()


def _without_ids(node: Any, archive: zipfile.ZipFile, by_id: dict[Any, Any]) -> Any:
    if isinstance(node, list):
        return [_without_ids(item, archive, by_id) for item in node]
    if not isinstance(node, dict):
        return node
    content = {k: _without_ids(v, archive, by_id) for k, v in node.items() if k != "__id__"}
    if isinstance(node.get("file"), str):
        content["file"] = hashlib.sha256(archive.read(node["file"])).hexdigest()
    # skops loads the first of the nodes that share an id in place of them all, so an edited id
    # would change the model and not the hash.
    if "__id__" in node and by_id.setdefault(str(node["__id__"]), content) != content:
        raise Refusal("The model file has been edited: two different objects share an id.")
    return content


def _allowed_types(dump: bytes) -> list[str]:
    found: list[str] = skops.io.get_untrusted_types(data=dump)
    if refused := [name for name in found if name not in _ALLOWED and not _is_our_model(name)]:
        raise Refusal(
            f"The model holds types that riskbound does not load: {', '.join(refused)}. Loading "
            "them could run code. If you trust the file, open it with skops.io.load."
        )
    return found


def _is_our_model(type_name: str) -> bool:
    module, _, name = type_name.rpartition(".")
    ours = pkgutil.walk_packages(riskbound.models.__path__, "riskbound.models.")
    if module not in {each.name for each in ours}:
        return False
    found = getattr(import_module(module), name, None)
    return (
        isinstance(found, type) and issubclass(found, BaseEstimator) and found.__module__ == module
    )
