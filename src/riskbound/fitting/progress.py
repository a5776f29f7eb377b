"""Report on a search's rounds of fits: on a terminal as stages, and elsewhere as lines."""

import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from time import monotonic
from typing import Literal

from riskbound._base.progress import is_terminal, showing_progress, working

SECONDS_BETWEEN_LINES = 5


class Progress:
    """Reports on one search, which may come in many rounds of work.

    A terminal gets a bar. Elsewhere, True prints a line at the start, and then at most one
    every few seconds, however many rounds there are.
    """

    def __init__(self, setting: bool | Literal["auto"]) -> None:
        self.setting = setting
        self.rounds: Counter[str] = Counter()
        self.started = self.last_line = monotonic()

    @contextmanager
    def show(self, label: str, total: int) -> Iterator[Callable[[int], None]]:
        """Yield a function to call with each amount of work finished."""
        if not (self.setting and total) or sys.stderr is None:
            yield lambda amount: None
            return
        is_first = not self.rounds
        self.rounds[label] += 1
        if self.rounds[label] > 1:
            label = f"{label}, round {self.rounds[label]}"
        if is_terminal():
            with showing_progress(), working(label, total) as advance:
                yield advance
            return
        if is_first:
            self._print(f"{label}...")
        done = 0

        def count(amount: int) -> None:
            nonlocal done
            done += amount
            if monotonic() - self.last_line >= SECONDS_BETWEEN_LINES:
                self._print(f"{label}: {done:,} of {total:,} ({monotonic() - self.started:.0f} s)")

        yield count

    def _print(self, line: str) -> None:
        self.last_line = monotonic()
        if self.setting is True:
            with suppress(BrokenPipeError):  # a reader that has left is no reason to stop
                print(line, file=sys.stderr, flush=True)
