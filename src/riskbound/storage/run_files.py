"""The files of a run folder, written and read back. Every released format must stay readable."""

import json
from collections.abc import Mapping
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import Any

from riskbound._base.refusal import Refusal
from riskbound._base.remarks import LOG
from riskbound.certificate import Certificate
from riskbound.storage.folder import CERTIFICATE, MODEL, REPORT, RUN, write_folder

FORMAT = 1


def save_certificate(
    folder: str | PathLike[str],
    certificate: Certificate,
    *,
    overwrite: bool = False,
    dump: bytes | None = None,
    schema: Mapping[str, Any] | None = None,
    summary: Mapping[str, Any] | None = None,
) -> None:
    """Write a run folder: a certificate, its report, and any model with what describes it."""
    from riskbound.report import render_report  # loads Matplotlib

    files = {
        CERTIFICATE: certificate.to_json().encode(),
        REPORT: render_report(certificate, summary).encode(),
    }
    if dump is not None:
        document = {"format": FORMAT, "schema": schema, "summary": summary}
        files |= {MODEL: dump, RUN: f"{json.dumps(document, indent=2, allow_nan=False)}\n".encode()}
    write_folder(Path(folder), files, overwrite=overwrite)
    LOG.info(f"Saved {', '.join(sorted(files))} in {folder}.")


def load_summary(folder: Path) -> dict[str, Any] | None:
    """Return the leaderboard and notes of a run, if it has any."""
    return read_run_file(folder).get("summary") if (folder / RUN).is_file() else None


def load_certificate(path: Path | str) -> Certificate:
    """Read a certificate from its file, or from a run folder."""
    file = Path(path, CERTIFICATE) if Path(path).is_dir() else Path(path)
    if not file.is_file():
        raise Refusal(f"There is no {file}. Give a certificate, or a saved run's folder.")
    return Certificate.from_json(file.read_bytes())


def is_certified_model(dump: bytes, certificate: Certificate) -> bool:
    """Say whether a skops dump has the hash that the certificate records."""
    from riskbound.storage.model_file import hash_model

    return bool(hash_model(dump) == certificate.provenance.get("model_sha256"))


def check_scikit_learn(certificate: Certificate) -> None:
    """Refuse a model that another minor version of scikit-learn saved."""
    saved = str(certificate.provenance.get("versions", {}).get("scikit-learn"))
    installed = version("scikit-learn")
    if saved.split(".")[:2] != installed.split(".")[:2]:
        raise Refusal(
            f"This model was saved with scikit-learn {saved}, and may not load or predict the same "
            f"with {installed}. Run: pip install 'scikit-learn=={saved}'"
        )


def read_run_file(folder: Path) -> dict[str, Any]:
    """Return the content of ``run.json``."""
    try:
        document = json.loads((folder / RUN).read_bytes())
        found = document["format"]
    except (ValueError, LookupError, TypeError) as error:
        raise Refusal(f"{folder / RUN} is damaged ({error}). Restore it.") from None
    if found != FORMAT:
        raise Refusal(
            f"{folder / RUN} has format {found}, and this version of riskbound reads format "
            f"{FORMAT}. Upgrade riskbound."
        )
    return dict(document)
