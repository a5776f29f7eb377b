"""Hold back one thread's warnings, and no other's.

``warnings.catch_warnings`` swaps the whole process's filters, so two threads that leave it in the
wrong order keep each other's for good. Here one filter and one hook serve every thread, and each
asks which thread is calling. The first thread in installs them, and the last out removes them.
"""

import re
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

Receiver = Callable[[Warning | str, type[Warning], str, int], None]
Categories = type[Warning] | tuple[type[Warning], ...]


class _OfThread(threading.local):
    holders: tuple[tuple[Categories, Receiver], ...] = ()  # the innermost first


_thread, _lock, _installed = _OfThread(), threading.Lock(), ExitStack()
_n_users = 0


def _receiver(category: type) -> Receiver | None:
    return next((each for kinds, each in _thread.holders if issubclass(category, kinds)), None)


class _ByThread(type):
    def __subclasscheck__(cls, category: type) -> bool:
        return _receiver(category) is not None


class _Held(Warning, metaclass=_ByThread):
    """To a filter, every category that the calling thread holds back."""


@contextmanager
def holding_warnings(receive: Receiver, categories: Categories = Warning) -> Iterator[None]:
    """Give this thread's warnings to ``receive``, whatever the user's filters say."""
    global _n_users
    with _lock:
        if not _n_users:
            _installed.enter_context(warnings.catch_warnings())
            warnings.showwarning = _hook(warnings.showwarning)
        _n_users += 1
        warnings.simplefilter("always", _Held)
    outer = _thread.holders
    try:
        _thread.holders = ((categories, receive), *outer)
        yield
    finally:
        _thread.holders = outer
        with _lock:
            _n_users -= 1
            if not _n_users:
                _installed.close()


def _hook(usual: Callable[..., None]) -> Any:
    def show(message: Any, category: type[Warning], file: str, line: int, *rest: Any) -> None:
        if receive := _receiver(category):
            receive(message, category, file, line)
        else:
            usual(message, category, file, line, *rest)

    return show


@contextmanager
def ignoring_warnings(categories: Categories = Warning, starting: str = "") -> Iterator[None]:
    """Drop this thread's warnings of these categories, if their text matches ``starting``."""
    others: list[tuple[Any, type[Warning], str, int]] = []

    def sort_out(message: Warning | str, category: type[Warning], file: str, line: int) -> None:
        if not re.match(starting, str(message)):
            others.append((message, category, file, line))

    with holding_warnings(sort_out, categories):
        yield
    for each in others:
        warnings.warn_explicit(*each)
