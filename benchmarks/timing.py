"""CPU time of a call or of a new process, and a command run inside this one."""

import io
import os
import subprocess
import sys
import time
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

from riskbound.cli.app import main

HERE = Path(__file__).resolve().parents[1]
# This starts the command in a checkout of any age.
PROGRAM = ("-c", "from riskbound.cli.app import main; main()")
_ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1")


def timed(function, /, *arguments, **keywords):
    """Return a call's result and its CPU seconds."""
    started = time.process_time()
    return function(*arguments, **keywords), time.process_time() - started


def cpu_seconds(function, /, *arguments, **keywords):
    return timed(function, *arguments, **keywords)[1]


def timed_process(*arguments, checkout=None, **options):
    """Run Python on one thread, and return the finished process and its CPU seconds.

    With a `checkout`, riskbound is imported from there. `options` go to `subprocess.run`.
    """
    source = {} if checkout is None else {"PYTHONPATH": str(checkout / "src")}
    usual = {"env": os.environ | _ONE_THREAD | source, "capture_output": True, "check": True}
    before = sum(os.times()[2:4])  # of the children
    done = subprocess.run([sys.executable, *map(str, arguments)], **usual | options)
    return done, sum(os.times()[2:4]) - before


def process_seconds(*arguments, checkout=None):
    return timed_process(*arguments, checkout=checkout)[1]


def run_command(*arguments):
    """Run riskbound in this process, and return its exit status and all that it printed."""
    printed, status = io.StringIO(), 0
    try:
        with redirect_stdout(printed), redirect_stderr(printed):
            main(arguments)
    except SystemExit as ended:
        status = ended.code or 0
    return status, printed.getvalue()
