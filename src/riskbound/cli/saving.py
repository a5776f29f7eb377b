"""``--out``, for every command that has it."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from riskbound._base.refusal import Refusal
from riskbound._base.shell import shell_flag
from riskbound.cli.console import note
from riskbound.cli.failures import fail_later

if TYPE_CHECKING:
    from riskbound.certificate import Certificate
    from riskbound.storage import Run

_Saved = TypeVar("_Saved")
_OTHER_FORMATS = {
    ".arff",
    ".dta",
    ".gz",
    ".json",
    ".jsonl",
    ".ods",
    ".parquet",
    ".xls",
    ".xlsx",
    ".zip",
}


def check_csv_out(out: Path, inputs: Sequence[Path], overwrite: bool, usual_name: str) -> None:
    """Refuse a bad ``--out FILE`` before the work."""
    if out.suffix.lower() in _OTHER_FORMATS:
        other = shell_flag("--out", out.with_suffix(".csv"))
        raise Refusal(f"The rows are written as CSV or TSV. Give {other}.")
    if out.is_dir():
        other = shell_flag("--out", out / usual_name)
        raise Refusal(f"{out} is a folder. Name a file, such as {other}.")
    if not out.is_file():
        return
    if any(path.exists() and out.samefile(path) for path in inputs):
        raise Refusal(f"--out {out} would replace an input of this command. Name another file.")
    if out.stat().st_size and not overwrite:
        raise Refusal(f"{out} exists. Name another file, or pass --overwrite to replace it.")


def check_out(out: Path | None, overwrite: bool, cache: Path | None = None) -> None:
    """Refuse a bad ``--out`` before the work."""
    from riskbound.storage import check_destination

    if out is None:
        return
    if cache is not None and cache.expanduser().resolve().is_relative_to(out.resolve()):
        beside = shell_flag("--cache", f"{out}-cache")
        raise Refusal(f"A run's folder holds only the run. Keep the cache outside it: {beside}.")
    check_destination(out, overwrite)


def save_alone(
    certificate: "Certificate",
    out: Path | None,
    overwrite: bool,
    name: str | None = None,
    require: Sequence[str] = (),
) -> None:
    """Save a certificate that has no model, if asked to."""
    from riskbound.storage import save_certificate

    if out is not None:
        save = partial(save_certificate, name=name, require=require, overwrite=overwrite)
        _save(lambda folder: save(folder, certificate), out)


def save_run(run: "Run", out: Path | None, overwrite: bool, name: str | None = None) -> "Run":
    """Save a run if asked to, and return it as it was saved."""
    if out is None:
        note("Nothing was saved. Add --out DIR to keep the model, certificate and report.")
        return run
    return _save(partial(run.save, overwrite=overwrite, name=name), out) or run


def _save(save: Callable[[Path], _Saved], out: Path) -> _Saved | None:
    """Save finished work. If that fails the command still prints its result, and then the error."""
    from riskbound.storage.folder import FolderTaken

    try:
        try:
            return save(out)
        except FolderTaken:
            spare = next(p for n in count(2) if not (p := Path(f"{out.resolve()}-{n}")).exists())
            saved = save(spare)
            fail_later(Refusal(f"{out} was filled during this run, which is saved in {spare}."))
            return saved
    except (Refusal, OSError, MemoryError) as error:
        fail_later(error)
        return None
