"""The files of a run folder, written and read back. Every released format must stay readable."""

import json
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import Any

from riskbound._base.progress import working
from riskbound._base.refusal import Refusal
from riskbound._base.remarks import LOG
from riskbound._base.shell import shell_words
from riskbound.certificate import Certificate
from riskbound.certificate.hashing import checksum
from riskbound.certificate.json_format import SEALED_FROM
from riskbound.certificate.limits import MOST_DEPTH, is_too_deep
from riskbound.storage.folder import CERTIFICATE, MODEL, REPORT, RUN, located, write_folder

FORMAT = 2


class DamagedRun(Refusal):
    """A file of a run folder is not as it was written."""


def save_certificate(
    folder: str | PathLike[str],
    certificate: Certificate,
    *,
    name: str | None = None,
    require: str | Sequence[str] = (),
    overwrite: bool = False,
) -> None:
    """Write a run folder with no model, as ``riskbound certify --out`` does.

    Parameters
    ----------
    folder : path
    certificate : Certificate
    name : str, optional
        What to call the model.
    require : str or list of str
        Requirements such as ``"recall>=90%"``, to record with their verdicts.
    overwrite : bool
        Replace an earlier run there.
    """
    write_run(folder, with_record(certificate, name, require), overwrite=overwrite)


def with_record(
    certificate: Certificate, name: str | None, require: str | Sequence[str]
) -> Certificate:
    """Complete the trail with the date, a name and verdicts. Earlier requirements stay."""
    from riskbound.plan.verdicts import ALL_OR_NOTHING  # which loading a run does not need

    trail = certificate.trail
    asked = trail.get("call", {}).get("options", {}).get("require")
    together = certificate.provenance.get(ALL_OR_NOTHING)
    texts = [*_texts(asked), *_texts(together), *required(trail), *_texts(require)]
    return certificate.amended(
        trail={
            "name": trail.get("name") if name is None else str(name),
            "date": trail.get("date") or datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
            "requirements": judge(certificate, texts),
        }
    )


def _texts(require: str | Sequence[str] | None) -> list[str]:
    return [require] if isinstance(require, str) else list(require or ())


def required(trail: Mapping[str, Any]) -> list[str]:
    """Return the requirements that a trail records, as they were typed."""
    return list(dict.fromkeys(each["requirement"] for each in trail.get("requirements", ())))


def judge(certificate: Certificate, texts: Iterable[str]) -> list[dict[str, Any]]:
    """Return a verdict, as plain JSON, on each claim that each requirement is about."""
    from riskbound.plan.verdicts import check_requirements

    return [
        {"requirement": verdict.requirement, "passed": bool(verdict.passed), "text": verdict.text}
        for verdict in check_requirements(certificate, list(texts)).each
    ]


@working("Saving")
def write_run(
    folder: str | PathLike[str],
    certificate: Certificate,
    *,
    overwrite: bool,
    dump: bytes | None = None,
    schema: Mapping[str, Any] | None = None,
    summary: Mapping[str, Any] | None = None,
) -> None:
    """Write a certificate, its trail, its report, and any model with what describes it."""
    from riskbound.report import render_report  # loads Matplotlib

    document = {
        "format": FORMAT,
        "certificate": certificate.fingerprint,
        "trail": dict(certificate.trail),
        "schema": schema,
        "summary": summary,
    }
    document["checksum"] = checksum(document)
    files = {
        CERTIFICATE: certificate.to_json().encode(),
        RUN: f"{json.dumps(document, indent=2, allow_nan=False)}\n".encode(),
    }
    stored = json.loads(files[RUN])  # so that the page is the one that these files give later
    files[REPORT] = render_report(certificate, stored["summary"], trail=stored["trail"]).encode()
    if dump is not None:
        files[MODEL] = dump
    write_folder(Path(folder), files, overwrite=overwrite)
    LOG.info(f"Saved {', '.join(sorted(files))} in {folder}.")


@working("Reading the certificate")
def load_certificate(path: Path | str) -> Certificate:
    """Read a certificate from its file, or from a run folder."""
    path = located(Path(path))
    file = path / CERTIFICATE if path.is_dir() else path
    if not file.is_file():
        raise Refusal(f"There is no {file}. Give a certificate, or a saved run's folder.")
    return Certificate.from_json(file.read_bytes())


def is_certified_model(dump: bytes, certificate: Certificate) -> bool:
    """Say whether a skops dump has the hash that the certificate records."""
    from riskbound.storage.model_hash import hash_model

    return bool(hash_model(dump) == certificate.provenance.get("model_sha256"))


def check_scikit_learn(certificate: Certificate) -> None:
    """Refuse a model that another minor version of scikit-learn saved."""
    versions = certificate.provenance.get("versions")
    saved = str(versions.get("scikit-learn") if isinstance(versions, dict) else None)
    installed = version("scikit-learn")
    if saved.split(".")[:2] != installed.split(".")[:2]:
        command = shell_words("pip", "install", f"scikit-learn=={saved}")
        raise Refusal(
            f"This model was saved with scikit-learn {saved}, and may not load or predict the same "
            f"with {installed}. Run: {command}"
        )


def read_run_file(folder: Path, certificate: Certificate | None = None) -> dict[str, Any]:
    """Return the content of ``run.json``, if it is whole and belongs with ``certificate``."""
    file = folder / RUN
    try:
        document = json.loads(file.read_bytes())
        found = document["format"]
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        raise DamagedRun(f"{file} is damaged ({error}). Restore it.") from None
    if is_too_deep(document):
        raise DamagedRun(f"{file} is damaged: it is nested over {MOST_DEPTH} levels deep.")
    if found not in range(1, FORMAT + 1):
        raise Refusal(
            f"{file} has format {found}, and this version of riskbound reads up to format "
            f"{FORMAT}. Upgrade riskbound."
        )
    is_sealed = found > 1 or not document.keys() <= {"format", "schema", "summary"}
    if is_sealed and document.pop("checksum", None) != checksum(document):
        raise DamagedRun(f"{file} is damaged or was edited: its checksum differs. Restore it.")
    for part in ("trail", "schema", "summary"):
        if not isinstance(document.get(part), dict | None):
            raise DamagedRun(f"{file} is damaged: its {part} is of the wrong type. Restore it.")
    if (
        certificate is not None
        and (is_sealed or certificate.format >= SEALED_FROM)
        and document.get("certificate") != certificate.fingerprint
    ):
        raise DamagedRun(f"{file} was written for another certificate. Restore the run's files.")
    return dict(document)
