"""What the caller gave to read: paths, frames and ``NAME=PATH``, and what to call each."""

import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from riskbound._base.refusal import Refusal
from riskbound.tables.files.source import source_name

_PACKING = re.compile(r"(\.(csv|tsv|txt|jsonl?|ndjson|eval|xlsx?|parquet))?(\.(gz|bz2|xz|zip))?$")


def name_sources(sources: Sequence[Any]) -> str:
    """Name the files, without their folders."""
    paths = paths_of(names_and_sources(sources)[1])
    names = list(dict.fromkeys(source_name(_absolute(path)) for path in paths))
    kind = "folders" if all(map(is_folder, paths)) else "files"
    return " and ".join(names) if len(names) == len(paths) <= 2 else f"{len(paths):,} {kind}"


def is_path(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


def is_folder(path: str) -> bool:
    return path not in ("", "-") and Path(path).expanduser().is_dir()


def _absolute(path: str) -> str:
    """Give a folder such as "." its name."""
    return str(Path(path).expanduser().resolve()) if is_folder(path) else path


def names_and_sources(sources: Sequence[Any]) -> tuple[list[str | None], list[Any]]:
    """Take the names off ``NAME=PATH`` and ``{name: source}``. A path that exists is a path."""
    pairs: list[tuple[str | None, Any]] = []
    for source in sources:
        if isinstance(source, Mapping) and all(_is_source(each) for each in source.values()):
            pairs += [(str(name), each) for name, each in source.items()]
        elif isinstance(source, str) and not _exists(source):
            name, _, path = source.partition("=")
            # No shell expands a pattern after "NAME=".
            files = [path] if _exists(path) else _matching(path)
            pairs += (
                [(name, each) for each in files or [path]] if name and path else [(None, source)]
            )
        else:
            pairs.append((None, source))
    return [name for name, _ in pairs], [source for _, source in pairs]


def _is_source(source: Any) -> bool:
    return is_path(source) or hasattr(source, "columns")


def _exists(path: str) -> bool:
    return Path(path).expanduser().exists()


def _matching(path: str) -> list[str]:
    pattern = Path(path).expanduser()
    return sorted(map(str, pattern.parent.glob(pattern.name))) if "*" in pattern.name else []


def paths_of(sources: Sequence[Any]) -> list[str]:
    """Return each file's path, and a name for each frame."""
    frames = ["a frame"] if len(sources) == 1 else [f"frame {at + 1}" for at in range(len(sources))]
    return [os.fspath(s) if is_path(s) else name for s, name in zip(sources, frames, strict=True)]


def file_names(paths: Sequence[str]) -> list[str]:
    """Name each file by its stem, or else by its folder, or else by the end of its path."""
    for path, count in Counter(Path(path).resolve() for path in paths).items():
        if count > 1:
            raise Refusal(f"{path.name} is given twice. Name each file once.")
    stems = [_PACKING.sub("", source_name(_absolute(path))) for path in paths]
    folders = [Path(_absolute(path)).absolute().parent.name for path in paths]
    parts = [Path(_absolute(path)).absolute().parts for path in paths]
    ends = (["/".join(each[-n:]) for each in parts] for n in range(2, max(map(len, parts))))
    return next(way for way in (stems, folders, *ends, list(paths)) if len(set(way)) == len(paths))
