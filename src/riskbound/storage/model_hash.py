"""The hash of a skops file's content. Taking it loads neither the model nor skops."""

import hashlib
import io
import json
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from riskbound._base.refusal import Refusal
from riskbound.storage.model_size import excess
from riskbound.storage.run_files import DamagedRun


@contextmanager
def reading_model() -> Iterator[None]:
    """Report whatever a damaged file makes the block raise."""
    try:
        yield
    except (Refusal, MemoryError):
        raise
    except Exception as error:  # restoring an object from wrong values may raise anything
        raise DamagedRun(f"The model file is damaged, or is not a skops file ({error}).") from None


def hash_model(dump: bytes) -> str:
    """Hash a dump's ``schema.json``, without object ids, and with each file's hash for its name.

    Two dumps of one model differ in those ids and names.
    """
    with reading_model():
        if fault := excess(dump):
            raise DamagedRun(f"The model file is past the limit for one of its size: {fault}.")
        with zipfile.ZipFile(io.BytesIO(dump)) as archive:
            content = _without_ids(json.loads(archive.read("schema.json")), archive, {})
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()


def _without_ids(node: Any, archive: zipfile.ZipFile, by_id: dict[Any, Any]) -> Any:
    if isinstance(node, list):
        return [_without_ids(item, archive, by_id) for item in node]
    if not isinstance(node, dict):
        return node
    content = {k: _without_ids(v, archive, by_id) for k, v in node.items() if k != "__id__"}
    if isinstance(node.get("file"), str):
        with archive.open(node["file"]) as file:
            content["file"] = hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[call-overload]
    # skops loads the first of the nodes that share an id in place of them all, so an edited id
    # would change the model and not the hash.
    if "__id__" in node and by_id.setdefault(str(node["__id__"]), content) != content:
        raise DamagedRun("The model file has been edited: two different objects share an id.")
    return content
