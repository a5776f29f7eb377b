"""``--require``: the result, then the verdicts, then the exit status."""

from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from riskbound.cli.console import note, say, say_guarantee, say_json

if TYPE_CHECKING:
    from riskbound.plan.verdicts import Verdicts

AllOrNothing = Annotated[
    bool,
    typer.Option(
        "--all-or-nothing",
        help="Claim only that every --require is met, or nothing. Needs fewer rows.",
    ),
]


def finish(shown: object, verdicts: "Verdicts", *, as_json: bool) -> NoReturn:
    """Print a result and its verdicts, and exit with 1 unless all passed."""
    if as_json:
        say_json(verdicts.certificate.to_json())
    else:
        say_guarantee(str(shown) + "\n" * bool(verdicts.each))
    for line in verdicts.lines:
        (note if as_json else say)(line)
    raise typer.Exit(0 if verdicts.passed else 1)
