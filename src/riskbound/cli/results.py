"""What ``certify`` and ``compare`` share: their options, and how they end."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from riskbound.cli.saving import save

if TYPE_CHECKING:
    from riskbound.certificate import Certificate

_LOGS = "Evaluation logs"

Files = Annotated[
    list[str],
    typer.Argument(
        metavar="FILE",
        help="Tables (CSV, JSON Lines and so on; - for stdin), or lm-evaluation-harness or "
        "Inspect logs.",
    ),
]
Item = Annotated[
    str | None, typer.Option("--item", metavar="COL", help="Column of the id that joins rows.")
]
Range = Annotated[
    tuple[float, float] | None,
    typer.Option(
        "--range", metavar="LOW HIGH", help="Limits of any possible value, unless all are 0 or 1."
    ),
]
Anytime = Annotated[
    bool,
    typer.Option("--anytime", help="Stay valid however often you add rows and look again. Wider."),
]
Bound = Annotated[
    Literal["gaffke", "kl"],
    typer.Option("--bound", help="For real-valued means; kl is looser, with a textbook proof."),
]
Filter = Annotated[
    str | None,
    typer.Option(
        "--filter", metavar="NAME", help="The harness's answer filter.", rich_help_panel=_LOGS
    ),
]
Unscored = Annotated[
    float | None,
    typer.Option(
        "--unscored",
        metavar="X",
        help="The score of a failed Inspect sample.",
        rich_help_panel=_LOGS,
    ),
]
Out = Annotated[
    Path | None,
    typer.Option("--out", metavar="DIR", help="Save the certificate and a report here."),
]


def check_out(out: Path | None, overwrite: bool) -> None:
    """Refuse a bad ``--out`` before the work."""
    from riskbound.storage import check_destination

    if out is not None:
        check_destination(out, overwrite)


def conclude(
    certificate: "Certificate",
    *,
    subject: str,
    notes: Sequence[str],
    assumptions: Sequence[str],
    out: Path | None,
    overwrite: bool,
) -> "Certificate":
    """Record how the files were read, and save the certificate if asked."""
    certificate = replace(
        certificate,
        subject=subject,
        notes=(*certificate.notes, *notes),
        assumptions=(*certificate.assumptions, *assumptions),
    )
    return certificate if out is None else save(out, certificate, overwrite=overwrite)


def name_files(files: Sequence[str]) -> str:
    """Name the files, without their folders."""
    from riskbound.tables.files.source import source_name

    names = list(dict.fromkeys(map(source_name, files)))
    return " and ".join(names) if len(names) == len(files) <= 2 else f"{len(files):,} files"
