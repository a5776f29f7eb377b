"""The terminal. Results go to standard output, and notes to standard error.

Users' text stays text: it is never read as Rich markup, and control characters are shown escaped.
"""

import logging
import os
import sys
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import IO, Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from riskbound._base.progress import progress_hidden, showing_progress
from riskbound._base.refusal import Message, Option
from riskbound._base.remarks import LOG
from riskbound._base.shell import shell_flag
from riskbound._base.words import plain
from riskbound.cli.conditions import as_condition

# The options whose flag is not their name in Python.
_FLAGS = {
    "answer_filter": "filter",
    "confidence_level": "confidence",
    "groups": "group",
    "id_column": "id",
    "labels": "label",
    "loss_range": "range",
    "metrics": "metric",
    "n_jobs": "jobs",
    "n_labels": "labels",
    "n_levels": "levels",
    "n_overfits": "overfits",
    "n_queries": "queries",
    "pos_label": "positive",
    "random_state": "seed",
    "score_range": "range",
    "shares": "share",
    "skip_lines": "skip-line",
    "trusted": "trust",
    "y_pred": "prediction",
    "y_score": "probability",
    "y_true": "truth",
}


def as_flag(option: Option) -> str:
    """Spell an option as the user would type it in a shell."""
    name, value = _FLAGS.get(option.name, option.name).replace("_", "-"), option.value
    if value is None or isinstance(value, bool):
        return f"--no-{name}" if value is False else f"--{name}"
    if isinstance(value, Mapping):
        value = [as_condition(key, each) for key, each in value.items()]
    values = value if isinstance(value, list | tuple) else [value]
    return " ".join(shell_flag(f"--{name}", each) for each in values)


def _shown(text: object) -> str:
    return plain(text.spell(as_flag) if isinstance(text, Message) else text)


def _discard(stream: IO[str]) -> None:
    """Go on in silence once a reader such as ``head`` has left: the exit status still matters."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


class _Console(Console):
    def on_broken_pipe(self) -> None:
        _discard(self.file)

    def print(self, *objects: Any, **options: Any) -> None:
        with _writing_notes() if self.stderr else _writing_output():
            super().print(*objects, **options)


def say(text: object = "", *, bold: bool = False) -> None:
    """Print a result."""
    _Console().print(Text(_shown(text), style="bold" if bold else ""), soft_wrap=True)


def say_guarantee(text: object) -> None:
    """Print a result whose first line is its headline, less any note that was printed already."""
    headline, *rest = str(text).split("\n")
    said = {line for each in LOG.handlers if isinstance(each, _Remarks) for line in each.said}
    say(headline, bold=True)
    say("\n".join(line for line in rest if line not in said))


def say_json(document: str) -> None:
    """Print JSON as it is."""
    with _writing_output():
        print(document.rstrip("\n"), flush=True)


def say_rows(text: str) -> None:
    """Print a CSV file: as UTF-8, unless a person is reading it."""
    with _writing_output():
        if sys.stdout.isatty():
            sys.stdout.write(plain(text))
        else:
            sys.stdout.buffer.write(text.encode())
        sys.stdout.flush()


@contextmanager
def _writing_output() -> Iterator[None]:
    try:
        with progress_hidden():
            yield
    except OSError as error:
        _discard(sys.stdout)  # or Python would try again as it exits, and change the status
        if not isinstance(error, BrokenPipeError):
            raise


@contextmanager
def _writing_notes() -> Iterator[None]:
    """A log that is full is no reason to lose the work, or to change the status."""
    try:
        with progress_hidden():
            yield
    except OSError:
        _discard(sys.stderr)


def note(text: object) -> None:
    """Print progress, a remark or an error."""
    _Console(stderr=True).print(Text(_shown(text)), soft_wrap=True)


class _Remarks(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.said: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        self.said.add(plain(record.msg))
        note(record.msg)


@contextmanager
def showing_remarks() -> Iterator[None]:
    """Print all of the library's remarks, and show its progress, while a command runs."""
    handler, level = _Remarks(), LOG.level
    LOG.addHandler(handler)
    LOG.setLevel(logging.INFO)
    try:
        with showing_progress():
            yield
    finally:
        LOG.removeHandler(handler)
        LOG.setLevel(level)


def say_table(
    headers: Sequence[str], rows: Iterable[Sequence[object]], *, right: Collection[int] = ()
) -> None:
    """Print a table, with the columns numbered in ``right`` aligned to the right."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for position, header in enumerate(headers):
        justify_right = position in right
        table.add_column(
            Text(plain(header)), justify="right" if justify_right else "left", overflow="fold"
        )
    for row in rows:
        table.add_row(*(Text(_shown(cell).replace("\n", "\\n")) for cell in row))
    console = _Console()
    if not console.is_terminal:
        console.width = 200  # a file or a pipe has no edge to wrap at
    for line in console.render_lines(table, pad=False):
        text = Text.assemble(*((part.text, part.style or "") for part in line))
        text.rstrip()
        console.print(text)
