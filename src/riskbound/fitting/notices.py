"""Collect the warnings of many fits, and pass each kind on once."""

import re
import sys
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from riskbound._base.held_warnings import holding_warnings

MOST_NOTICES = 3


class Notice(NamedTuple):
    """A warning, in a form that can travel from a worker."""

    message: str
    category: type[Warning]
    filename: str
    line: int


Notices = dict[tuple[str, int, str], Notice]


@contextmanager
def collect_warnings() -> Iterator[Notices]:
    """Gather the block's warnings, keeping one of those that differ only in their numbers.

    The user's filters apply afterwards, so they cannot make a fit fail on one back end only.
    """
    notices: Notices = {}

    def keep(message: Warning | str, category: type[Warning], file: str, line: int) -> None:
        # A neural network swallows Ctrl-C; its half-trained score must not be kept.
        if str(message) == "Training interrupted by user.":
            raise KeyboardInterrupt
        kind = file, line, re.sub(r"[-+.\d]*\d", "", str(message))[:60]
        notices.setdefault(kind, Notice(str(message), category, file, line))

    with holding_warnings(keep):
        yield notices


def pass_on(notices: Notices) -> None:
    """Issue the warnings as if from where they arose, at most a few from any one line."""
    if not notices:
        return
    modules = {
        getattr(module, "__dict__", {}).get("__file__"): name
        for name, module in list(sys.modules.items())
    }
    issued: Counter[tuple[str, int]] = Counter()
    for notice in notices.values():
        issued[notice.filename, notice.line] += 1
        if issued[notice.filename, notice.line] <= MOST_NOTICES:
            warnings.warn_explicit(*notice, modules.get(notice.filename, ""))
