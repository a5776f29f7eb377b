"""``--out DIR``, for every command that has it."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from riskbound.cli.console import note

if TYPE_CHECKING:
    from riskbound.certificate import Certificate
    from riskbound.storage import Run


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
