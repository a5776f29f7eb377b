"""What the command line says of each kind of error, and its exit status."""

import errno
import traceback
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from contextvars import ContextVar

from riskbound._base.refusal import Message, NotCertified, Refusal
from riskbound.cli.console import note

_OF_THE_MACHINE = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO, errno.ENOMEM, errno.EMFILE}
_NO_VERDICT = "This says nothing about the model."
_postponed: ContextVar[list[Exception]] = ContextVar("postponed")


def fail_later(error: Exception) -> None:
    """Let the command print its result, and only then end it with this error."""
    _postponed.get().append(error)


@contextmanager
def exit_statuses() -> Iterator[None]:
    """End any error in a message. Exit 1: a check failed; 2: bad input; 3: our or the machine's."""
    token = _postponed.set([])
    try:
        try:
            yield
        except SystemExit as stop:
            for error in _postponed.get():
                raise error from None
            # Typer ends these with 1, which would read as a failed check.
            cause = stop.__context__ and (stop.__context__.__cause__ or stop.__context__)
            if stop.code == 1 and isinstance(cause, EOFError | BrokenPipeError):
                raise cause from None
            raise
    except (SystemExit, KeyboardInterrupt):
        raise
    except BaseException as error:  # a panic in a Rust library is no Exception
        raise SystemExit(_explain(error)) from None
    finally:
        _postponed.reset(token)


def _explain(error: BaseException) -> int:
    if isinstance(error, NotCertified):
        note(Message.of("FAIL: ", error))
        return 1
    if isinstance(error, Refusal):
        note(Message.of("Error: ", error))
        return 2
    if isinstance(error, OSError):
        note(f"Error: {_in_words(error)}")
        return 3 if error.errno in _OF_THE_MACHINE or isinstance(error, ChildProcessError) else 2
    if isinstance(error, MemoryError):
        traceback.clear_frames(error.__traceback__)  # frees what the work held
        note(
            "Error: There is not enough memory. Use fewer rows, columns or --jobs, or a larger "
            f"machine. {_NO_VERDICT}"
        )
    elif isinstance(error, BrokenExecutor):
        note(
            "Error: A worker process was killed, probably for lack of memory. Run again with fewer "
            f"--jobs; with --cache, finished fits are not repeated. {_NO_VERDICT}"
        )
    else:
        note("".join(traceback.format_exception(error)).rstrip())
        note("This is a fault in riskbound or in the machine, and says nothing about the model.")
    return 3


def _in_words(error: OSError) -> str:
    """Leave out the error's number."""
    if not error.strerror:
        return str(error)
    place = "" if error.filename is None else f"{error.filename}: "
    return f"{place}{error.strerror.removesuffix('.')}."
