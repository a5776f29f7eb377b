"""The ``riskbound`` program: its commands, and its entry point."""

import atexit
import gc
import io
import os
import sys
from collections import Counter
from collections.abc import Sequence
from functools import cache
from importlib import import_module
from typing import Annotated, Any

import typer

import riskbound
from riskbound._base.refusal import Refusal
from riskbound.cli.console import say, showing_remarks
from riskbound.cli.failures import exit_statuses

# Each is in the module of its name, which is imported only if the command is run or listed.
_COMMANDS = (
    *("demo", "select", "predict", "survey", "certify", "compare", "sample", "monitor", "verify"),
    *("report", "plan", "holdout"),
)


def _show_version(asked: bool) -> None:
    if asked:
        say(f"riskbound {riskbound.__version__}")
        raise typer.Exit


def _program(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Hold the options that come before any command."""


@cache
def parser_of(commands: tuple[str, ...] = _COMMANDS) -> Any:
    """Return the program's parser, with some or all of its commands."""
    app = typer.Typer(
        help="Pick the best model, and get a guarantee on its error.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    app.callback()(_program)
    for name in commands:
        command = getattr(import_module(f"riskbound.cli.{name}"), name)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command()(command)
    return typer.main.get_command(app)


def _refuse_repeats(command: Any, arguments: Sequence[str]) -> None:
    """Refuse a second value where one is meant. Typer would silently keep the last."""
    words = list(arguments)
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
        words = tuple(sys.argv[1:] if arguments is None else arguments)
        parser = parser_of(words[:1] if words and words[0] in _COMMANDS else _COMMANDS)
        _refuse_repeats(parser, words)
        with showing_remarks():
            parser(arguments, prog_name="riskbound")
