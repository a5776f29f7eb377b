"""Write a folder whole or not at all, and never over something that was not asked for.

The files are written to ``draft`` in a hidden staging folder. Once they are all on disk, the old
run moves to ``old`` there, and the draft takes its place. So where ``old`` exists the draft is
whole, and any later command can finish a replacement that was killed.

The staging folder lies beside the run's. It lies inside one that cannot be renamed, such as a
mounted volume; then the files move one by one, the certificate out first and in last.
"""

import hashlib
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from riskbound._base.refusal import Message, Option, Refusal
from riskbound._base.remarks import LOG

CERTIFICATE, MODEL, REPORT, RUN = "certificate.json", "model.skops", "report.html", "run.json"
_INSIDE = ".saving"
_OUT = Option("out", python="folder")
_ELSEWHERE = Message("Choose another {out}.", out=_OUT)
_SECONDS_TO_WAIT = 60


class FolderTaken(Refusal):
    """The folder holds files that may not be replaced."""


def check_destination(folder: Path, overwrite: bool = False) -> None:
    """Raise unless a run may be written at ``folder``. Call this before the work as well."""
    recover(Path(folder))
    _check(Path(folder), overwrite)


def _check(folder: Path, overwrite: bool) -> None:
    if folder.resolve() == Path.cwd():
        raise Refusal("A run needs a folder of its own, not the current one.", _ELSEWHERE)
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir():
        raise Refusal(f"{nearest} is a file, and a run needs a folder.", _ELSEWHERE)
    names = {each.name for each in folder.iterdir()} if nearest == folder else set()
    names = {name for name in names if not name.startswith(_INSIDE)}
    if names and not overwrite:
        raise FolderTaken(
            f"{folder} exists already.",
            "Choose another {out}, or add {overwrite}.",
            out=_OUT,
            overwrite=Option("overwrite", True),
        )
    if others := sorted(names - {CERTIFICATE, MODEL, REPORT, RUN}):
        raise FolderTaken(
            f"{folder} holds files that riskbound did not write, such as {others[0]}, and "
            "replacing it would lose them.",
            "Move them, or choose another {out}.",
            out=_OUT,
        )
    try:  # only a real write shows a full disk or a spent quota
        with tempfile.TemporaryFile(prefix=_INSIDE, dir=nearest) as probe:
            probe.write(bytes(1 << 16))
    except OSError as error:
        raise Refusal(f"You cannot write at {folder} ({error.strerror}).", _ELSEWHERE) from None


def write_folder(folder: Path, files: Mapping[str, bytes], *, overwrite: bool = False) -> None:
    """Write the files out of sight, then move them into place together."""
    check_destination(named := Path(folder), overwrite)
    folder = named.resolve()
    folder.parent.mkdir(parents=True, exist_ok=True)
    with _alone_in(folder.parent):
        for staging in (stagings := _stagings(folder)):
            _finish(staging, folder)
        staging = stagings[0 if _can_rename(folder) else 1]
        _check(named, overwrite)  # another run may have been saved while this one waited
        try:
            (staging / "draft").mkdir(parents=True)
            for name, content in files.items():
                with (staging / "draft" / name).open("wb") as file:
                    file.write(content)
                    file.flush()
                    os.fsync(file.fileno())
            _move_old_aside(staging, folder)
        except OSError as error:
            reason = f"The run could not be saved in {named} ({error.strerror or error})"
            raise OSError(error.errno, f"{reason}. What was there is unchanged.") from error
        finally:
            _finish(staging, folder)


def recover(folder: Path) -> None:
    """Finish a replacement of ``folder`` that was killed half way, or wait for one under way."""
    with suppress(OSError):  # a reader may have no right to write here
        for staging in _stagings(resolved := folder.resolve()):
            if (staging / "old").exists():
                with _alone_in(resolved.parent):
                    if _finish(staging, resolved):
                        LOG.warning(f"Finished saving {folder}, which had been interrupted.")


def _stagings(folder: Path) -> tuple[Path, Path]:
    """Return the places beside and inside. A hash keeps the longest name short enough."""
    name = hashlib.sha256(os.fsencode(folder.name)).hexdigest()[:12]
    return folder.parent / f"{_INSIDE}-{name}", folder / _INSIDE


def _can_rename(folder: Path) -> bool:
    if not folder.exists():
        return True
    try:  # asking the system covers permissions, sticky folders and every kind of mount
        with tempfile.TemporaryDirectory(prefix=_INSIDE, dir=folder) as probe:
            Path(probe).rename(folder.parent / Path(probe).name).rmdir()
    except OSError:
        return False
    return True


def _move_old_aside(staging: Path, folder: Path) -> None:
    if staging.parent != folder and folder.exists():
        folder.rename(staging / "old")
    else:
        (staging / "old").mkdir()


def _finish(staging: Path, folder: Path) -> bool:
    """Put a whole draft in place, say if there was one, and remove the staging folder."""
    draft, old = staging / "draft", staging / "old"
    is_due = old.exists() and draft.exists()
    if is_due and staging.parent != folder:
        draft.rename(folder)  # fails, and so keeps both runs, if someone has filled that name
    elif is_due:
        if not (cleared := staging / "cleared").exists():
            for name in (CERTIFICATE, MODEL, REPORT, RUN):
                (folder / name).unlink(missing_ok=True)
            cleared.mkdir()
        for file in sorted(draft.iterdir(), key=lambda file: file.name == CERTIFICATE):
            file.rename(folder / file.name)
        draft.rmdir()
    shutil.rmtree(staging, ignore_errors=True)
    return is_due


@contextmanager
def _alone_in(directory: Path) -> Iterator[None]:
    """Save one run at a time, where the system has locks. A killed process lets go by itself."""
    if sys.platform == "win32" or not os.access(directory, os.R_OK):
        yield
        return
    import fcntl

    descriptor = os.open(directory, os.O_RDONLY)
    try:
        for _ in range(20 * _SECONDS_TO_WAIT):
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                time.sleep(0.05)
            except OSError:  # a network drive may have none
                break
        yield
    finally:
        os.close(descriptor)
