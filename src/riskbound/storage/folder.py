"""Write a folder whole or not at all, and never over something that was not asked for."""

import os
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path

from riskbound._base.refusal import Message, Option, Refusal

CERTIFICATE, MODEL, REPORT, RUN = "certificate.json", "model.skops", "report.html", "run.json"
_OUT = Option("out", python="folder")
_ELSEWHERE = Message("Choose another {out}.", out=_OUT)


def check_destination(folder: Path, overwrite: bool = False) -> None:
    """Raise unless a run may be written at ``folder``. Call this before the work as well."""
    folder = Path(folder)
    if folder.resolve() == Path.cwd():
        raise Refusal("A run needs a folder of its own, not the current one.", _ELSEWHERE)
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir():
        raise Refusal(f"{nearest} is a file, and a run needs a folder.", _ELSEWHERE)
    if not os.access(nearest.absolute().parent if nearest == folder else nearest, os.W_OK):
        raise Refusal(f"You may not write at {folder}.", _ELSEWHERE)
    names = {path.name for path in folder.iterdir()} if nearest == folder else set()
    if names and not overwrite:
        raise Refusal(
            f"{folder} exists already.",
            "Choose another {out}, or add {overwrite}.",
            out=_OUT,
            overwrite=Option("overwrite", True),
        )
    if others := sorted(names - {CERTIFICATE, MODEL, REPORT, RUN}):
        raise Refusal(
            f"{folder} holds files that riskbound did not write, such as {others[0]}, and "
            "replacing it would lose them.",
            "Move them, or choose another {out}.",
            out=_OUT,
        )


def write_folder(folder: Path, files: Mapping[str, bytes], *, overwrite: bool = False) -> None:
    """Write the files beside ``folder``, then rename them into place together."""
    check_destination(folder, overwrite)
    folder = Path(folder).resolve()
    folder.parent.mkdir(parents=True, exist_ok=True)
    staging = Path(tempfile.mkdtemp(prefix=f".{folder.name}-", dir=folder.parent))
    new, old = staging / "new", staging / "old"
    try:
        new.mkdir()
        for name, content in files.items():
            with (new / name).open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
        if overwrite and folder.exists():
            folder.rename(old)
        elif folder.exists():
            folder.rmdir()  # fails if another run has filled it meanwhile
        new.rename(folder)
    finally:
        if old.exists() and not folder.exists():
            old.rename(folder)
        shutil.rmtree(staging)
