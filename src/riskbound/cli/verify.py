"""``riskbound verify``."""

import json
from pathlib import Path
from typing import Annotated

import typer

from riskbound.cli.console import say, say_json
from riskbound.cli.options import AsJson


def verify(
    certificate: Annotated[
        Path, typer.Argument(metavar="CERTIFICATE", help="A certificate.json, or a run folder.")
    ],
    as_json: AsJson = False,
) -> None:
    """Recompute a certificate's claims and budget. Needs no data and no model.

    Given a run folder, also check that its model is the certificate's.
    """
    from riskbound.certificate import VerificationError
    from riskbound.storage import load_certificate
    from riskbound.storage.folder import MODEL
    from riskbound.storage.run_files import is_certified_model

    loaded, problems = load_certificate(certificate), []
    try:
        loaded.verify()
    except VerificationError as error:
        problems = error.problems
    model = certificate / MODEL
    if model.is_file() and not is_certified_model(model.read_bytes(), loaded):
        problems.append(f"{model} is not the model that the certificate is about.")
    if as_json:
        say_json(json.dumps({"verified": not problems, "problems": problems}))
    elif problems:
        say(VerificationError(problems))
    else:
        say(loaded)
        say()
        say(
            "Verified: every claim follows from its recorded inputs, within the failure budget"
            + (", and the saved model is the certificate's." if model.is_file() else "."),
            bold=True,
        )
        say("This checks the arithmetic. It cannot check the counts or the assumptions.")
    raise typer.Exit(1 if problems else 0)
