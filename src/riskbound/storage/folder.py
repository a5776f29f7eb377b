"""Write a folder whole or not at all, and never over something that was not asked for.

The files are written to ``draft`` in a hidden staging folder. Once they are all on disk, the old
run moves to ``old`` there, and the draft takes its place. So where ``old`` exists the draft is
whole: a later save finishes a replacement that was killed, and a reader only looks there.

The staging folder lies beside the run's. It lies inside one that cannot be renamed, such as a
mounted volume; then the files move one by one, the certificate out first and in last.
"""

import hashlib
import os
import shutil
import stat
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from riskbound._base.refusal import Message, Option, Refusal
from riskbound._base.remarks import LOG

CERTIFICATE, MODEL, REPORT, RUN = "certificate.json", "model.skops", "report.html", "run.json"
_RUN_FILES = (CERTIFICATE, MODEL, REPORT, RUN)
_INSIDE = ".riskbound-saving"
_OUT = Option("out", python="folder")
_ELSEWHERE = Message("Choose another {out}.", out=_OUT)
_SECONDS_TO_WAIT = 60


class FolderTaken(Refusal):
    """The folder holds files that may not be replaced."""


def check_destination(folder: Path, overwrite: bool = False) -> None:
    """Raise unless a run may be written at ``folder``. Call this before the work as well."""
    _recover(Path(folder))
    _check(Path(folder), overwrite)


def _check(folder: Path, overwrite: bool) -> None:
    real = folder.resolve()  # what is replaced: missing/../data does not exist, but names data
    if real == Path.cwd():
        raise Refusal("A run needs a folder of its own, not the current one.", _ELSEWHERE)
    nearest = next(path for path in (real, *real.parents) if path.exists())
    if not nearest.is_dir():
        file = folder if nearest == real else nearest
        raise Refusal(f"{file} is a file, and a run needs a folder.", _ELSEWHERE)
    names = {each.name for each in real.iterdir()} if nearest == real else set()
    names = {name for name in names if not name.startswith(_INSIDE)}
    if names and not overwrite:
        raise FolderTaken(
            f"{folder} exists already.",
            "Choose another {out}, or add {overwrite}.",
            out=_OUT,
            overwrite=Option("overwrite", True),
        )
    ours = {name for name in _RUN_FILES if (real / name).is_file()}
    if others := sorted(names - ours if CERTIFICATE in ours else names):
        raise FolderTaken(
            f"{folder} holds files that "
            f"{'belong to no certificate' if others[0] in ours else 'riskbound did not write'}, "
            f"such as {others[0]}, and replacing it would lose them.",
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
            if folder.exists():  # a private folder stays so
                with suppress(OSError):  # some drives have no modes
                    (staging / "draft").chmod(folder.stat().st_mode | stat.S_IRWXU)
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


def _recover(folder: Path) -> None:
    """Finish a replacement of ``folder`` that was killed half way, or wait for one under way."""
    for staging in _stagings(real := folder.resolve()):
        if os.path.exists(staging / "old"):  # noqa: PTH110  # Path.exists may raise
            try:
                with _alone_in(real.parent):
                    if _finish(staging, real):
                        LOG.warning(f"Finished saving {folder}, which had been interrupted.")
            except OSError as error:
                raise Refusal(
                    f"An interrupted saving of {folder} cannot be finished ({error.strerror}). "
                    f"Take what you need from {staging}, and delete it."
                ) from None


def located(path: Path) -> Path:
    """Return where to read a run or its certificate, if a replacement was killed. Nothing moves."""
    folder = path.parent if path.name == CERTIFICATE else path
    with suppress(OSError):
        beside, inside = _stagings(real := folder.resolve())
        if (real / CERTIFICATE).exists() or not (_is_due(beside) or _is_due(inside)):
            return path
        with _alone_in(real.parent):  # waits for a replacement that is still under way
            if _is_due(inside):
                raise Refusal(
                    f"Saving {folder} was interrupted. To finish it, move the files of "
                    f"{inside / 'draft'} into it."
                )
            if _is_due(beside) and not real.exists():
                LOG.warning(f"Saving {folder} was interrupted. Reading it in {beside / 'draft'}.")
                return beside / "draft" / path.relative_to(folder)
    return path


def _stagings(folder: Path) -> tuple[Path, Path]:
    """Return the places beside and inside. A hash keeps the longest name short enough."""
    name = hashlib.sha256(os.fsencode(folder.name)).hexdigest()[:12]
    return folder.parent / f"{_INSIDE}-{name}", folder / _INSIDE


def _can_rename(folder: Path) -> bool:
    if not folder.exists():
        return True
    if folder.parent.stat().st_mode & stat.S_ISVTX and folder.stat().st_uid != os.geteuid():
        return False  # as in /tmp, where only its owner may
    try:  # asking the system covers permissions and every kind of mount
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


def _is_due(staging: Path) -> bool:
    """Say whether a whole draft waits to be moved."""
    return (staging / "old").exists() and any((staging / "draft").glob("*"))


def _finish(staging: Path, folder: Path) -> bool:
    """Put a whole draft in place, say if there was one, and remove the staging folder."""
    draft, old = staging / "draft", staging / "old"
    if any(each.is_symlink() for each in (staging, draft, old)):
        raise Refusal(f"{staging} holds a link that riskbound did not make. Delete it.")
    is_due = _is_due(staging)
    if is_due and staging.parent != folder:
        draft.rename(folder)  # fails, and so keeps both runs, if someone has filled that name
    elif is_due:
        if not (cleared := staging / "cleared").exists():
            for name in _RUN_FILES:
                (folder / name).unlink(missing_ok=True)
            cleared.mkdir()
        for file in sorted(draft.iterdir(), key=lambda file: file.name == CERTIFICATE):
            file.rename(folder / file.name)
    for late in old.glob("*"):  # put there by someone else while the draft was written
        if late.name not in _RUN_FILES and not late.name.startswith(_INSIDE):
            late.rename(folder / late.name)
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
