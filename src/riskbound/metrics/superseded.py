"""A recount takes the theorems that its certificate had, though tighter ones are now the default.

A newer bound is tighter on average, but not on every sample, and it may count other rows.
"""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_RECOUNTED: ContextVar[Collection[str]] = ContextVar("recounted", default=())


@contextmanager
def recounting(theorems: Collection[str]) -> Iterator[None]:
    """Make claims as they were made for a certificate that names ``theorems``."""
    token = _RECOUNTED.set(theorems)
    try:
        yield
    finally:
        _RECOUNTED.reset(token)


def supersedes(newer: str, older: str) -> bool:
    """Say whether to use the newer theorem: not to recount a certificate with only the older."""
    stored = _RECOUNTED.get()
    return newer in stored or older not in stored
