"""``riskbound report``."""

from pathlib import Path
from typing import Annotated

import typer

from riskbound._base.progress import working
from riskbound._base.refusal import MISSHAPEN, Refusal
from riskbound.cli.console import note
from riskbound.cli.options import Overwrite


@working("Writing the report")
def report(
    certificate: Annotated[
        Path, typer.Argument(metavar="CERTIFICATE", help="A certificate.json, or a run folder.")
    ],
    out: Annotated[
        Path | None,
        typer.Option("--out", metavar="FILE", help="The page; by default, beside the certificate."),
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Verify a certificate, and write it up as one HTML page."""
    from jinja2 import UndefinedError

    from riskbound.certificate import VerificationError
    from riskbound.report import render_report
    from riskbound.storage import load_certificate
    from riskbound.storage.folder import CERTIFICATE, REPORT, RUN, located
    from riskbound.storage.run_files import read_run_file
    from riskbound.tables.files.writing import write_whole

    loaded = load_certificate(certificate := located(certificate))
    file = certificate / CERTIFICATE if certificate.is_dir() else certificate
    is_run = file.name == CERTIFICATE
    out = out or (file.with_name(REPORT) if is_run else file.with_suffix(".html"))
    if out.is_dir() or out.suffix.lower() not in (".html", ".htm"):
        raise Refusal(f"--out {out} must name an HTML file, such as {REPORT}.")
    if out.exists() and out.samefile(file):
        raise Refusal(f"The page would replace the certificate {file}. Give another --out.")
    has_record, document = is_run and file.with_name(RUN).is_file(), {}
    try:
        loaded.verify()
        document = read_run_file(file.parent, loaded) if has_record else {}
        summary, trail = document.get("summary"), document.get("trail")
        page = render_report(loaded, summary, file_name=file.name, trail=trail)
    except VerificationError as error:
        note(f"{error}\nNo report was written.")
        raise typer.Exit(1) from None
    except (*MISSHAPEN, UndefinedError) as error:
        if not document or isinstance(error, Refusal):
            raise
        raise Refusal(
            f"{file.with_name(RUN)} is damaged ({error!r}). Restore it, or copy the certificate "
            "to another folder and report on it alone."
        ) from error
    if out.is_file() and not overwrite and out.read_bytes() not in (b"", page.encode()):
        raise Refusal(f"{out} exists. Give another --out, or pass --overwrite to replace it.")
    write_whole(out, page)
    note(f"Wrote {out}.")
