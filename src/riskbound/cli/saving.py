"""``--out``, for every command that has it."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from riskbound._base.refusal import Refusal
from riskbound._base.shell import shell_flag
from riskbound.cli.console import note

if TYPE_CHECKING:
    from riskbound.certificate import Certificate
    from riskbound.storage import Run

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


def check_out(out: Path | None, overwrite: bool) -> None:
    """Refuse a bad ``--out`` before the work."""
    from riskbound.storage import check_destination

    if out is not None:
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
        save_certificate(out, certificate, overwrite=overwrite, name=name, require=require)


def save_run(run: "Run", out: Path | None, overwrite: bool, name: str | None = None) -> "Run":
    """Save a run if asked to, and return it as it was saved."""
    if out is None:
        note("Nothing was saved. Add --out DIR to keep the model, certificate and report.")
    return run if out is None else run.save(out, overwrite=overwrite, name=name)
