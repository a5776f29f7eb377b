"""The ``riskbound`` program: its commands, and its entry point."""

import atexit
import gc
import io
import os
import sys
from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import Annotated, Any

import typer

import riskbound
from riskbound._base.refusal import Refusal
from riskbound.cli.certify import certify
from riskbound.cli.compare import compare
from riskbound.cli.console import say, showing_remarks
from riskbound.cli.demo import demo
from riskbound.cli.failures import exit_statuses
from riskbound.cli.holdout import holdout
from riskbound.cli.monitor import monitor
from riskbound.cli.plan import plan
from riskbound.cli.predict import predict
from riskbound.cli.report import report
from riskbound.cli.sample import sample
from riskbound.cli.select import select
from riskbound.cli.survey import survey
from riskbound.cli.verify import verify

app = typer.Typer(
    help="Pick the best model, and get a guarantee on its error.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for _command in (demo, select, predict, survey, certify, compare, sample, monitor, verify, report):
    app.command()(_command)
app.add_typer(plan, name="plan")
app.add_typer(holdout, name="holdout")


def _show_version(asked: bool) -> None:
    if asked:
        say(f"riskbound {riskbound.__version__}")
        raise typer.Exit


@app.callback()
def _program(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Hold the options that come before any command."""


@cache
def _built() -> Any:
    """Build the parsers once. Calling ``app`` would build them again each time."""
    return typer.main.get_command(app)


def _refuse_repeats(arguments: Sequence[str]) -> None:
    """Refuse a second value where one is meant. Typer would silently keep the last."""
    command, words = _built(), list(arguments)
    while words and words[0] in getattr(command, "commands", ()):
        command = command.commands[words.pop(0)]
    parser = command.make_parser(typer.Context(command, resilient_parsing=True))
    for option, count in Counter(parser.parse_args(words)[2]).items():
        if count > 1 and not (option.multiple or option.is_flag):
            one = "column" if option.metavar == "COL" else "value"
            raise Refusal(f"{' or '.join(option.opts)} takes one {one}. Give it once.")


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command. Exit 0: done; 1: a check failed; 2: bad input; 3: a fault of our own."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # a label may be outside the console's encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    # Arrow's own allocator reserves 1 GB of addresses, which would count against ulimit -v.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    gc.set_threshold(10_000)  # at the default, a large certificate is searched again and again
    if arguments is None:  # a last search through every loaded library would add half a second
        atexit.register(gc.freeze)
    with exit_statuses():
        _refuse_repeats(sys.argv[1:] if arguments is None else arguments)
        with showing_remarks():
            _built()(arguments, prog_name="riskbound")
