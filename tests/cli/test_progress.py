import io
import sys
import threading
import time
from types import SimpleNamespace

import pytest
from sklearn.datasets import load_iris

from riskbound._base import progress
from riskbound._base.progress import showing_progress, working
from riskbound.cli.console import note, showing_remarks
from tests.terminal import terminal

ERASE_LINE, SHOW_CURSOR = "\x1b[2K", "\x1b[?25h"


def test_the_innermost_stage_shows_as_plain_text_and_is_erased():
    with terminal() as screen, showing_remarks():
        with working("Reading [bold]"):
            screen.wait_for("Reading [bold]")
            with working("Counting", 2_000) as advance:
                advance(1_500)
                screen.wait_for("1,500/2,000")
        assert screen.getvalue().endswith(ERASE_LINE)


def test_a_note_gets_a_line_of_its_own():
    with terminal() as screen, showing_remarks(), working("Reading"):
        screen.wait_for("Reading")
        note("Skipped a line.")
        assert f"{ERASE_LINE}Skipped a line.\n" in screen.getvalue()


def test_an_interruption_leaves_the_terminal_as_it_was():
    with terminal() as screen:
        with pytest.raises(KeyboardInterrupt), showing_progress(), working("Reading"):  # noqa: PT012
            screen.wait_for("Reading")
            raise KeyboardInterrupt
        assert sys.stderr is screen
        assert SHOW_CURSOR in screen.getvalue()


def test_quick_work_and_hidden_stages_show_nothing():
    with terminal() as screen:
        with showing_progress(), working("Outer"), showing_progress(False), working("Hidden"):
            screen.wait_for("Outer")
        assert "Hidden" not in (shown := screen.getvalue())
        progress.SECONDS_UNSEEN = 600
        with showing_progress(), working("Quick"):
            pass
        assert screen.getvalue() == shown


def test_each_long_step_of_a_run_is_a_stage(cli, monkeypatch, tmp_path):
    labels, stage = [], progress._Stage
    monkeypatch.setattr(
        progress, "_Stage", lambda label, *rest: labels.append(label) or stage(label, *rest)
    )
    rows, run = tmp_path / "rows.csv", tmp_path / "run"
    load_iris(as_frame=True).frame.to_csv(rows, index=False)
    cli("select", rows, "--target", "target", "--models", "linear", "--out", run)
    cli("predict", run, rows)
    assert cli("verify", run, "--data", rows).status == 0
    verbs = {label.split()[0] for label in labels}
    assert {"Reading", "Checking", "Selecting", "Saving", "Loading", "Recounting"} <= verbs


def test_two_threads_leave_the_terminal_as_it_was():
    first_is_done, second_started = threading.Event(), threading.Event()

    def second():
        with showing_progress(), working("Second"):
            second_started.set()
            first_is_done.wait(60)
            screen.wait_for("Second")

    with terminal() as screen:
        with showing_progress(), working("First"):
            screen.wait_for("First")
            (thread := threading.Thread(target=second)).start()
            second_started.wait(60)
            time.sleep(0.1)  # its chance to draw over the first
        first_is_done.set()
        thread.join()
        assert sys.stderr is screen
        assert screen.getvalue().rindex("First") < screen.getvalue().index("Second")


def test_a_closed_or_homemade_stream_is_no_terminal(monkeypatch):
    (closed := io.StringIO()).close()
    for stream in (closed, SimpleNamespace(write=print), None):
        monkeypatch.setattr("sys.stderr", stream)
        assert not progress.is_terminal()
