"""No query is lost or counted twice, whatever happens to the process or the file."""

import multiprocessing
import shutil
import signal
import sqlite3
import time
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
import pytest

from riskbound import ReusableHoldout
from riskbound.reusable import ledger
from tests.reusable.submitters import Y, guess, submit_each

PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload(["pytest", "riskbound.reusable"])


@pytest.fixture
def path(tmp_path):
    return ReusableHoldout.create(tmp_path / "a b?#%.db", Y).path


def start(path, seeds, **options):
    ours, theirs = PROCESSES.Pipe(duplex=False)
    process = PROCESSES.Process(
        target=submit_each, args=(path, seeds, theirs), kwargs=options, daemon=True
    )
    process.start()
    theirs.close()
    return process, ours


def finish(process, pipe):
    shown = []
    with pipe, suppress(EOFError):
        while True:
            shown.append(pipe.recv())
    process.join()
    return shown


def recorded(path):
    """Return each query's seed, in order, having checked the file."""
    history = ReusableHoldout.open(path).status().history
    assert [answer.query for answer in history] == list(range(1, len(history) + 1))
    with closing(sqlite3.connect(path)) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    return [int(answer.name) for answer in history]


def test_a_kill_loses_no_answer_that_was_shown(path):
    for pause in range(10):
        first = len(recorded(path))
        # It starts with the last query again, as a user would who never saw the answer.
        process, pipe = start(path, range(max(first - 1, 0), 10**6))
        shown = [pipe.recv()]
        time.sleep(pause * 0.0013)
        process.kill()
        shown += finish(process, pipe)
        seeds = recorded(path)
        assert process.exitcode == -signal.SIGKILL
        assert seeds == list(range(len(seeds)))
        assert all(query == seed + 1 for seed, query, _ in shown)
        assert len(seeds) - shown[-1][1] in (0, 1)


def die_halfway_through_a_commit(path):
    """The system kills the process as the file first grows, with some pages already written."""
    process, pipe = start(path, range(500), most_bytes=path.stat().st_size, dies_when_full=True)
    shown = finish(process, pipe)
    assert process.exitcode == -signal.SIGXFSZ
    assert Path(f"{path}-journal").stat().st_mode & 0o077 == 0
    return [seed for seed, _, _ in shown]


def test_a_kill_halfway_through_a_commit_is_undone(path):
    assert die_halfway_through_a_commit(path) == recorded(path)


def test_a_half_written_file_that_was_moved_is_refused_until_its_journal_follows(path):
    shown = die_halfway_through_a_commit(path)
    moved = path.rename(path.with_name("moved.db"))
    with pytest.raises(ValueError, match=r"put that beside it as moved\.db-journal"):
        ReusableHoldout.open(moved).submit(Y)
    Path(f"{path}-journal").rename(f"{moved}-journal")
    assert recorded(moved) == shown


@pytest.mark.parametrize("room", [0, 1], ids=["for-the-journal", "for-the-ledger"])
def test_a_full_disk_gives_no_answer_and_loses_none(path, room):
    *shown, refusal = finish(*start(path, range(500), most_bytes=room * path.stat().st_size))
    assert "Free some space" in refusal
    assert recorded(path) == [seed for seed, _, _ in shown]
    answer = ReusableHoldout.open(path).submit(guess(len(shown)))
    assert (answer.query, answer.is_repeat) == (len(shown) + 1, False)


def run_together(path, seed_lists):
    barrier = PROCESSES.Barrier(len(seed_lists))
    running = [start(path, seeds, start=barrier) for seeds in seed_lists]
    return [each for pair in running for each in finish(*pair)]


def test_processes_at_once_count_each_prediction_once(path):
    shown = run_together(path, [[*range(10), *range(k * 100, k * 100 + 10)] for k in (1, 2, 3, 4)])
    seeds = recorded(path)
    assert len(seeds) == len(set(seeds)) == 50
    assert all(seeds[query - 1] == seed for seed, query, _ in shown)
    assert sum(not is_repeat for _, _, is_repeat in shown) == 50
    history = ReusableHoldout.open(path).status().history
    estimates = [answer.estimate for answer in history if answer.certificate]
    assert estimates == sorted(set(estimates), reverse=True)


def test_processes_at_once_cannot_overspend(tmp_path):
    path = ReusableHoldout.create(tmp_path / "test.db", Y, "split", n_queries=15).path
    shown = run_together(path, [range(k * 100, k * 100 + 20) for k in range(4)])
    assert sorted(each[1] for each in shown if isinstance(each, tuple)) == list(range(1, 16))
    assert sum("is spent" in each for each in shown) == 4
    assert len(recorded(path)) == 15


def test_a_renamed_ledger_goes_on_and_its_old_name_is_not_reborn(path):
    holdout = ReusableHoldout.open(path)
    first = holdout.submit(guess(0))
    moved = ReusableHoldout.open(path.rename(path.with_name("moved")))
    assert moved.submit(guess(1)).query == 2
    assert moved.submit(guess(0)).certificate == first.certificate
    with pytest.raises(ValueError, match="no ledger at"):
        holdout.submit(guess(2))
    assert not path.exists()
    ReusableHoldout.create(path, 1 - Y)
    with pytest.raises(ValueError, match="another ledger"):
        holdout.submit(guess(2))


def test_only_the_owner_can_read_it_and_it_is_never_replaced(path):
    assert path.stat().st_mode & 0o777 == 0o600
    before = path.read_bytes()
    with pytest.raises(ValueError, match="exists already"):
        ReusableHoldout.create(path, Y)
    assert path.read_bytes() == before


def test_a_ledger_held_by_another_program_is_a_clear_error(path, monkeypatch):
    monkeypatch.setattr(ledger, "SECONDS_TO_WAIT", 0.01)
    holdout = ReusableHoldout.open(path)
    with closing(sqlite3.connect(path)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM settings").fetchall()
        with pytest.raises(TimeoutError, match="Nothing was counted"):
            holdout.submit(Y)  # it can do all but commit
    assert recorded(path) == []


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda data: b"", "is empty"),
        (lambda data: b"id,label\n1,cat\n" * 50, "not a ledger"),
        (lambda data: data[:68] + bytes(4) + data[72:], "not a ledger"),
        (lambda data: data[:63] + b"\3" + data[64:], "has format 3"),
        (lambda data: data[:8192], "is damaged"),
    ],
)
def test_another_file_is_refused_and_left_alone(path, change, message):
    path.write_bytes(content := change(path.read_bytes()))
    with pytest.raises(ValueError, match=message):
        ReusableHoldout.open(path)
    assert path.read_bytes() == content


@pytest.mark.parametrize(
    ("name", "labels"),
    [
        ("ledger-1.db", ["cat", "dog"] * 100),
        ("ledger-2.db", np.random.default_rng(0).permutation(["cat", "dog"] * 100)),
    ],
)
def test_the_stored_sample_opens_and_goes_on(tmp_path, name, labels):
    sample = Path(__file__).parents[1] / "samples" / name
    holdout = ReusableHoldout.open(shutil.copy(sample, tmp_path))
    status, ids = holdout.status(), range(200)
    assert [answer.estimate for answer in status.history] == [0.5, None, 0.25]
    assert status.best.claim.upper == pytest.approx(0.4197, abs=1e-4)
    assert status.certificate.verify()
    assert holdout.submit(["dog"] * 200, ids=ids).query == 2
    assert holdout.submit(labels, ids=ids).claim.inputs["n_improvements"] == 2
    assert holdout.queries_left() == 46
