"""What a run folder holds, and reading it back. Every released format must stay readable."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from riskbound._base.refusal import Refusal
from riskbound.certificate import Certificate
from riskbound.storage.folder import CERTIFICATE, MODEL, RUN

FORMAT = 1


@dataclass(frozen=True)
class Run:
    """A certified model, its certificate, and how the training file's columns were read."""

    model: Any
    certificate: Certificate
    schema: dict[str, Any]


def run_file(schema: Mapping[str, Any] | None, summary: Mapping[str, Any] | None) -> bytes:
    """Return the content of ``run.json``."""
    document = {"format": FORMAT, "schema": schema, "summary": summary}
    return (json.dumps(document, indent=2, allow_nan=False) + "\n").encode()


def load_certificate(path: Path | str) -> Certificate:
    """Read a certificate from its file, or from a run folder."""
    file = Path(path, CERTIFICATE) if Path(path).is_dir() else Path(path)
    if not file.is_file():
        raise Refusal(f"There is no {file}. Give a certificate, or a folder that --out made.")
    return Certificate.from_json(file.read_bytes())


def load_summary(folder: Path | str) -> dict[str, Any] | None:
    """Return the leaderboard and notes of a run, if it has any."""
    return _read_run_file(Path(folder)).get("summary") if Path(folder, RUN).is_file() else None


def load_run(folder: Path | str) -> Run:
    """Load a run's model, after checking that it is the one that the certificate is about."""
    from riskbound.storage.model_file import load_model  # loads scikit-learn

    folder = Path(folder)
    certificate = load_certificate(folder)
    if not (folder / MODEL).is_file() or not (folder / RUN).is_file():
        raise Refusal(
            f"{folder} has no {MODEL} with its {RUN}. Give a folder that select --out made."
        )
    certificate.verify()
    _check_scikit_learn(certificate)
    schema, dump = _read_run_file(folder).get("schema"), (folder / MODEL).read_bytes()
    if not isinstance(schema, dict):
        raise Refusal(f"{folder / RUN} is damaged: it does not describe the columns.")
    if not is_certified_model(dump, certificate):
        raise Refusal(
            f"{folder / MODEL} is not the model that the certificate is about: its hash differs. "
            "Restore the run's own files, or run the selection again."
        )
    return Run(load_model(dump), certificate, schema)


def is_certified_model(dump: bytes, certificate: Certificate) -> bool:
    """Say whether a skops dump has the hash that the certificate records."""
    from riskbound.storage.model_file import hash_model

    return bool(hash_model(dump) == certificate.provenance.get("model_sha256"))


def _check_scikit_learn(certificate: Certificate) -> None:
    saved = str(certificate.provenance.get("versions", {}).get("scikit-learn"))
    installed = version("scikit-learn")
    if saved.split(".")[:2] != installed.split(".")[:2]:
        raise Refusal(
            f"This model was saved with scikit-learn {saved}, and may not load or predict the same "
            f"with {installed}. Run: pip install 'scikit-learn=={saved}'"
        )


def _read_run_file(folder: Path) -> dict[str, Any]:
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
