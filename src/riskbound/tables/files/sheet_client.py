"""Ask calamine about a workbook, in a process of its own with a cap on its memory.

calamine lays a sheet out as a full rectangle before it can be asked the size, and aborts the whole
process if that does not fit. One stray cell at XFD1048576 makes it ask for 550 GB.
"""

import pickle
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any


class WorkbookError(ValueError):
    """calamine could not answer."""


def _not_started() -> ChildProcessError:
    return ChildProcessError(
        f"Workbooks are opened by a second Python process, and {sys.executable!r} could not start "
        "one with python-calamine. Save the table as CSV."
    )


@contextmanager
def asking(data: bytes, most_bytes: int, *, has_merges: bool) -> Iterator[Callable[..., Any]]:
    """Yield a function that puts a question to ``sheet_server.py``."""
    if not (spec := find_spec("python_calamine")) or not spec.origin:
        raise ModuleNotFoundError("Workbooks are read by python-calamine. Install it with pip.")
    # It needs this one package, and starts sooner without the others.
    script, packages = Path(__file__).with_name("sheet_server.py"), Path(spec.origin).parents[1]
    command, pipe = [sys.executable, "-S", "-P", str(script), str(packages)], subprocess.PIPE
    try:
        server: Any = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)
    except (OSError, TypeError) as error:  # an embedded Python may name no executable
        raise _not_started() from error

    def ask(*question: str) -> Any:
        try:
            pickle.dump(question, server.stdin)
            server.stdin.flush()
            error, answer = pickle.load(server.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            error = f"it takes more memory than there is, or than its limit of {most_bytes:,} bytes"
        if error is not None:
            raise WorkbookError(error)
        return answer

    try:
        if server.stdout.read(1) != b"\0":
            raise _not_started()
        pickle.dump((data, most_bytes, has_merges), server.stdin)
        yield ask
    finally:
        server.kill()
        with suppress(OSError):
            server.stdin.close()
        server.stdout.close()
        server.wait()
