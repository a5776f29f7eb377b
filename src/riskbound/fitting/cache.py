"""Keep finished scores in a folder, so that a search can resume.

Each split has one file, named by a digest of the data, the rows, the scorer and the library
versions. It gains a line of JSON for each candidate scored. Lines carry a checksum and are only
ever appended, so a damaged or half-written one costs a refit and nothing else. A failed fit is
tried again, and nothing is ever removed.

The user's own code is never cached: that is any outside the standard library and ``site-packages``,
so it includes notebooks and editable installs. An installed package is known by its version and
its Python source, so a change to a file that it reads is not noticed.
"""

import hashlib
import json
import site
import sys
import sysconfig
import warnings
from collections.abc import Sequence
from functools import cache
from os import PathLike
from pathlib import Path
from types import FunctionType, ModuleType, SimpleNamespace
from typing import Any

import cloudpickle
import numpy as np
import scipy
import sklearn

from riskbound._base.inputs import Rows
from riskbound._base.refusal import Refusal
from riskbound._base.remarks import LOG
from riskbound.fitting.data import Data
from riskbound.fitting.scoring import SplitScore

FORMAT = 1
_INSTALLED = (
    str(Path(__file__).parents[1]),
    sysconfig.get_path("stdlib"),
    site.getusersitepackages(),
    *site.getsitepackages(),
)


class ScoreCache:
    """The stored scores of these candidates, for this data and these scorers."""

    def __init__(
        self,
        folder: str | PathLike[str],
        candidates: Sequence[Any],
        data: Data,
        scorers: Sequence[Any],
    ) -> None:
        self.folder, self._can_store = Path(folder).expanduser(), True
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise Refusal(
                f"{str(folder)!r} cannot be used as a folder ({error.strerror}).",
                "Give {cache} a folder that you can write to; it is created if it is missing.",
            ) from error
        versions = sys.version, np.__version__, scipy.__version__, sklearn.__version__
        self.context = cache_key((FORMAT, versions, sklearn.get_config(), data, scorers))
        self.keys = [self.context and cache_key(each) for each in candidates]
        if None in self.keys:
            culprit = "the scorer or the data"
            if self.context:
                culprit = f"a {type(candidates[self.keys.index(None)]).__name__} candidate"
            warnings.warn(
                f"Some scores are not cached, because a change to {culprit} could go unnoticed. "
                "It holds a function or class of your own, or something that cannot be pickled.",
                stacklevel=2,
            )

    def file(self, train: Rows, test: Rows, scorer: int) -> Path:
        """Return the file that holds one scorer's results on one split."""
        rows = np.concatenate([train, test]).astype("<i8").tobytes()
        name = hashlib.sha256(f"{self.context} {scorer} {len(train)} ".encode() + rows)
        return self.folder / f"{name.hexdigest()[:40]}.jsonl"

    def load(self, file: Path) -> dict[int, SplitScore]:
        """Return the scores that ``file`` holds intact, by the candidate's position."""
        stored = {}
        for line in file.read_bytes().splitlines() if file.exists() else ():
            try:
                entry = json.loads(line)
                if entry.pop("check") == _checksum(file, entry) and entry["format"] == FORMAT:
                    stored[entry["candidate"]] = SplitScore(entry["score"], *entry["seconds"])
            except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
                continue
        return {position: stored[key] for position, key in enumerate(self.keys) if key in stored}

    def store(self, file: Path, results: dict[int, SplitScore]) -> None:
        """Append scores. A failure is not kept: it may have been a lack of memory."""
        lines = []
        for position, result in results.items():
            if (key := self.keys[position]) and result.error is None:
                seconds = [result.fit_time, result.score_time]
                entry = {
                    "format": FORMAT,
                    "candidate": key,
                    "score": np.asarray(result.score).tolist(),
                    "seconds": seconds,
                }
                # The line break comes first, to end any line that an earlier run left unfinished.
                lines.append("\n" + json.dumps({**entry, "check": _checksum(file, entry)}))
        if lines and self._can_store:
            try:
                with file.open("ab") as stream:
                    stream.write("".join(lines).encode())
            except OSError as error:  # such as a full disk, which is no reason to lose the search
                self._can_store = False
                LOG.warning(f"No more scores are cached in {self.folder} ({error.strerror}).")


def cache_key(value: Any) -> str | None:
    """Hash the pickle of ``value``, and the source of the packages that it comes from.

    Return None if it cannot be pickled, or holds the user's own code: a pickle only names that
    code, or what it imports, and would not change with an edit.
    """
    hasher = hashlib.sha256()
    pickler = _PackageRecorder(SimpleNamespace(write=hasher.update), protocol=4)
    pickler.packages = set()
    try:
        pickler.dump(value)
        hasher.update(repr(sorted(map(_package_digest, pickler.packages))).encode())
    except Exception:  # An object's own pickling may raise anything.
        return None
    return hasher.hexdigest()


class _PackageRecorder(cloudpickle.Pickler):
    packages: set[str]

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, FunctionType):  # A wrapper copies the __module__ of what it wraps.
            module = value.__globals__["__name__"]
        elif isinstance(value, ModuleType):
            module = value.__name__
        else:
            module = getattr(value, "__module__", None) or type(value).__module__
        self.packages.add(module.partition(".")[0])
        return super().reducer_override(value)


@cache
def _package_digest(name: str) -> str:
    """Identify an installed package by its version and its source; raise for any other code."""
    if name in sys.builtin_module_names:
        return name
    package = sys.modules[name]
    file = Path(package.__file__ or "")
    if name == "__main__" or not any(file.is_relative_to(folder) for folder in _INSTALLED):
        raise LookupError(f"{name} is not an installed package")
    files = sorted(file.parent.rglob("*.py")) if file.stem == "__init__" else [file]
    source = hashlib.sha256(b"".join(map(Path.read_bytes, files))).hexdigest()
    return f"{name} {getattr(package, '__version__', '')} {source}"


def _checksum(file: Path, entry: dict[str, Any]) -> str:
    return hashlib.sha256((file.name + json.dumps(entry)).encode()).hexdigest()[:16]
