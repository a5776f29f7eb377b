"""Show what a long job is doing, on standard error, if that is a terminal.

Any layer wraps a stage of its work in :func:`working`. Nothing is shown unless a caller has asked
with :func:`showing_progress`, as the command line does, and nothing for work that ends quickly.
"""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from time import monotonic
from typing import Any

SECONDS_UNSEEN = 1.0
_SECONDS_BETWEEN_FRAMES = 0.25
# Held while a line is on show. Two would overwrite each other, and leave sys.stderr replaced.
_SCREEN = threading.Lock()


@dataclass(eq=False)
class _Stage:
    label: str
    total: int | None
    started: float
    done: int = 0

    def advance(self, amount: int) -> None:
        self.done += amount


class _Line:
    """One line of the terminal, on which a thread draws the innermost stage."""

    def __init__(self) -> None:
        self.stages: list[_Stage] = []
        self.lock, self.ended = threading.RLock(), threading.Event()
        self.live: Any = None

    def keep_drawing(self) -> None:
        pause = SECONDS_UNSEEN
        while not self.ended.wait(pause):
            pause = _SECONDS_BETWEEN_FRAMES
            with self.lock:
                if self.stages and not self.ended.is_set():
                    self._draw(self.stages[-1])

    def _draw(self, stage: _Stage) -> None:
        from rich.console import Console
        from rich.live import Live
        from rich.progress_bar import ProgressBar
        from rich.table import Table
        from rich.text import Text

        if self.live is None:
            console = Console(stderr=True)
            if not console.is_interactive:  # such as TERM=dumb, where a line cannot be erased
                return
            if not _SCREEN.acquire(blocking=False):
                return
            self.live = Live(
                console=console, auto_refresh=False, transient=True, redirect_stdout=False
            )
            self.live.start()
        count = "" if stage.total is None else f"{stage.done:,}/{stage.total:,} "
        bar = ProgressBar(stage.total, stage.done, width=24)
        row = Table.grid(padding=(0, 1))
        row.add_row(Text(stage.label), bar, Text(f"{count}{monotonic() - stage.started:.0f} s"))
        self.live.update(row, refresh=True)

    def erase(self) -> None:
        with self.lock:
            if self.live is not None:
                try:
                    self.live.stop()
                finally:
                    self.live = None
                    _SCREEN.release()


_LINE: ContextVar[_Line | None] = ContextVar("line", default=None)


def is_terminal() -> bool:
    """Say whether standard error is a terminal."""
    try:  # while any line is on show, sys.stderr is rich's stand-in for the terminal
        return _LINE.get() is not None or _SCREEN.locked() or sys.stderr.isatty()
    except (AttributeError, ValueError):  # None, a stand-in that only writes, or a closed file
        return False


@contextmanager
def showing_progress(is_wanted: bool = True) -> Iterator[None]:
    """Show the stages of the work done inside, or else hide them."""
    outer = _LINE.get()
    if is_wanted and (outer is not None or not is_terminal()):
        yield
        return
    line = _Line() if is_wanted else None
    token = _LINE.set(line)
    try:
        if line is not None:
            threading.Thread(target=line.keep_drawing, daemon=True).start()
        yield
    finally:
        _LINE.reset(token)
        if line is not None:
            line.ended.set()
            line.erase()


@contextmanager
def working(label: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
    """Name a stage, and yield a function to call with each amount of ``total`` that is finished.

    Stages may nest. It also works as a decorator.

    Examples
    --------
    >>> with working("Comparing models", total=3) as advance:
    ...     for _ in range(3):
    ...         advance(1)
    """
    stage, line = _Stage(label, total, monotonic()), _LINE.get()
    if line is None:
        yield stage.advance
        return
    with line.lock:
        line.stages.append(stage)
    try:
        yield stage.advance
    finally:
        with line.lock:
            line.stages.remove(stage)
            if not line.stages:
                line.erase()


@contextmanager
def progress_hidden() -> Iterator[None]:
    """Clear the line while something else is printed."""
    if (line := _LINE.get()) is None:
        yield
        return
    with line.lock:
        line.erase()
        yield
