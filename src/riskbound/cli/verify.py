"""``riskbound verify``."""

from pathlib import Path
from typing import Annotated

import typer

import riskbound
from riskbound.cli.console import say, say_json
from riskbound.cli.options import AsJson

_DATA = "Recount the claims from what the run was made from. Repeat it for several files."
_TRUST = "Load this type of your own, by its dotted name. Repeatable."


def verify(
    run: Annotated[
        Path, typer.Argument(metavar="RUN", help="A run folder, or a certificate.json.")
    ],
    data: Annotated[list[str] | None, typer.Option(metavar="FILE", help=_DATA)] = None,
    trust: Annotated[list[str] | None, typer.Option(metavar="TYPE", help=_TRUST)] = None,
    as_json: AsJson = False,
) -> None:
    """Check a run's claims, record, model and page.

    Exit 1 if a check fails, or if the run did not meet one of its requirements. Exit 2 if the
    claims cannot be recounted from --data.
    """
    result = riskbound.verify(run, data or None, trusted=trust or ())
    if as_json:
        say_json(result.to_json())
    else:
        say(result.headline, bold=True)
        say(result.details)
    has_failed = not result.verified or result.passed is False
    raise typer.Exit(0 if result else 1 if has_failed else 2)
