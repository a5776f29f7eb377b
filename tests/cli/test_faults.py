"""A fault of the machine ends in a message and the right status, and loses no finished work."""

import errno
import os
import shutil
import sys
import threading
import warnings
from pathlib import Path

import pytest
from joblib.externals.loky.process_executor import TerminatedWorkerError
from sklearn.datasets import load_iris
from sklearn.tree import DecisionTreeClassifier

import riskbound as rb
from riskbound._base.held_warnings import ignoring_warnings
from riskbound._base.refusal import Refusal
from riskbound.storage import check_destination, folder, write_folder
from tests.audit.runs import patients

CERTIFY = ["certify", "t.csv", "--truth", "y", "--prediction", "said"]
SELECT = ["select", "t.csv", "--target", "y", "--models", "linear", "--effort", "quick"]
OLD = {"certificate.json": b"old", "model.skops": b"old", "run.json": b"old"}
NEW = {"certificate.json": b"new", "run.json": b"new"}


@pytest.fixture(autouse=True)
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("riskbound.report.render_report", lambda *_, **__: "page")
    patients().drop(columns="level").to_csv("t.csv", index=False)


def raising(error):
    def fail(*_, **__):
        raise error

    return fail


def contents(name):
    return {each.name: each.read_bytes() for each in Path(name).iterdir()}


FULL = OSError(errno.ENOSPC, "No space left on device")


@pytest.mark.parametrize(
    ("error", "status", "words"),
    [
        (MemoryError(), 3, "not enough memory"),
        (TerminatedWorkerError("SIGKILL(-9)"), 3, "worker process was killed"),
        (ChildProcessError("Several Dask workers died."), 3, "Dask workers died"),
        (FULL, 3, "Error: No space left on device."),
        (PermissionError(13, "Permission denied", "t.csv"), 2, "Error: t.csv: Permission denied."),
    ],
)
def test_a_fault_of_the_machine_is_a_message(cli, monkeypatch, error, status, words):
    monkeypatch.setattr(rb, "certify_table", raising(error))
    result = cli(*CERTIFY)
    assert (result.status, result.out) == (status, "")
    assert words in result.err
    assert "Traceback" not in result.err


class Panic(BaseException):
    """As a library that is written in Rust raises."""


@pytest.mark.parametrize("error", [EOFError(), Panic()])
def test_only_a_failed_check_exits_with_1(cli, monkeypatch, error):
    monkeypatch.setattr(rb, "certify_table", raising(error))
    assert cli(*CERTIFY).status == 3


def test_a_cache_inside_the_run_is_refused_first(cli):
    result = cli(*SELECT, "--out", "run", "--cache", "run/cache")
    assert result.status == 2
    assert "--cache run-cache" in result.err
    assert not Path("run").exists()


def test_a_disk_that_is_full_already_is_refused_first(cli, monkeypatch):
    monkeypatch.setattr("tempfile.TemporaryFile", raising(FULL))
    result = cli(*CERTIFY, "--out", "run")
    assert (result.status, result.out) == (2, "")
    assert "cannot write at run (No space left on device)" in result.err


@pytest.mark.parametrize("command", [CERTIFY, SELECT])
def test_the_guarantee_is_printed_although_the_disk_fills(cli, monkeypatch, command):
    monkeypatch.setattr(os, "fsync", raising(FULL))
    result = cli(*command, "--out", "run")
    assert result.status == 3
    assert "With 95% confidence" in result.out
    assert "could not be saved in run (No space left on device)" in result.err
    assert os.listdir() == ["t.csv"]  # noqa: PTH208


def test_a_cache_that_cannot_grow_does_not_stop_the_search(monkeypatch, caplog):
    real = Path.open
    monkeypatch.setattr(
        Path,
        "open",
        lambda self, mode="r", *a, **k: (raising(FULL) if mode == "ab" else real)(
            self, mode, *a, **k
        ),
    )
    search = rb.CertifiedSearch(DecisionTreeClassifier(), {"max_depth": [1, 3]}, cache="cache")
    assert search.fit(*load_iris(return_X_y=True)).best_params_ == {"max_depth": 3}
    assert caplog.text.count("No more scores are cached") == 1


def test_the_slower_of_two_runs_to_one_folder_is_saved_beside_it(cli, monkeypatch):
    certify = rb.certify_table

    def overtaken(*arguments, **options):
        write_folder(Path("run"), OLD)
        return certify(*arguments, **options)

    monkeypatch.setattr(rb, "certify_table", overtaken)
    result = cli(*CERTIFY, "--out", "run")
    assert result.status == 2
    assert "With 95% confidence" in result.out
    assert "run-2" in result.err
    assert contents("run") == OLD
    assert rb.storage.load_certificate("run-2").verify()


@pytest.mark.parametrize("can_rename", [True, False])
def test_runs_saved_at_once_never_mix(monkeypatch, can_rename):
    Path("run").mkdir()
    monkeypatch.setattr(folder, "_can_rename", lambda _: can_rename)
    runs = [dict.fromkeys(OLD, b"%d" % number) for number in range(4)]
    options = {"overwrite": True}
    threads = [threading.Thread(None, write_folder, None, (Path("run"), r), options) for r in runs]
    for step in ("start", "join"):
        for thread in threads:
            getattr(thread, step)()
    assert contents("run") in runs


def test_a_folder_that_cannot_be_renamed_is_filled_in_place(monkeypatch):
    """As a mounted volume is, or a folder in one that is read-only."""
    write_folder(Path("parent/run"), OLD)
    rename, parent = Path.rename, Path("parent").resolve()

    def inside_only(self, target):
        if parent in (self.resolve().parent, Path(target).resolve().parent):
            raise PermissionError(13, "Permission denied")
        return rename(self, target)

    monkeypatch.setattr(Path, "rename", inside_only)
    write_folder(Path("parent/run"), NEW, overwrite=True)
    assert contents("parent/run") == NEW
    assert [each.name for each in parent.iterdir()] == ["run"]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*multi-threaded")
@pytest.mark.parametrize("can_rename", [True, False])
def test_after_a_kill_at_any_step_the_next_command_finds_a_whole_run(monkeypatch, can_rename):
    monkeypatch.setattr(folder, "_can_rename", lambda _: can_rename)
    Path("run").mkdir()
    found = []
    for last in range(30):
        write_folder(Path("run"), OLD, overwrite=True)
        assert sorted(each.name for each in Path().iterdir()) == ["run", "t.csv"]
        if not (child := os.fork()):
            steps = iter(range(100))

            def kill(event, _, steps=steps, last=last):
                if event in ("os.rename", "os.remove", "os.mkdir") and next(steps) == last:
                    os._exit(9)

            try:
                sys.addaudithook(kill)
                write_folder(Path("run"), NEW, overwrite=True)
            finally:
                os._exit(0)
        was_killed = os.waitpid(child, 0)[1]
        check_destination(Path("run"), overwrite=True)
        found.append({f.name: f.read_bytes() for f in Path("run").iterdir() if f.is_file()})
        if not was_killed:
            break
    assert (found[0], found[-1]) == (OLD, NEW)
    assert all(each in (OLD, NEW) for each in found)


def everything():
    return {each: each.is_file() and each.read_bytes() for each in Path().rglob("*")}


@pytest.mark.parametrize(
    ("mine", "out", "overwrite"),
    [
        ("run/thesis.txt", "missing/../run", False),
        ("run/thesis.txt", "missing/../run", True),
        ("run/thesis.txt", "missing/../t.csv", True),
        ("run/.savings.xlsx", "run", False),
        ("run/.saving/thesis.txt", "run", False),
        ("run/report.html", "run", True),
        ("run/certificate.json/thesis.txt", "run", True),
    ],
)
def test_only_an_earlier_run_is_replaced(mine, out, overwrite):
    Path(mine).parent.mkdir(parents=True)
    Path(mine).write_text("mine")
    before = everything()
    with pytest.raises(Refusal):
        write_folder(Path(out), NEW, overwrite=overwrite)
    assert everything() == before


def test_a_file_that_arrives_while_saving_is_kept(monkeypatch):
    write_folder(Path("run"), OLD)
    monkeypatch.setattr(os, "fsync", lambda _: Path("run/notes.txt").write_text("mine"))
    write_folder(Path("run"), NEW, overwrite=True)
    assert contents("run") == NEW | {"notes.txt": b"mine"}


@pytest.mark.skipif(sys.platform == "win32", reason="needs modes and links")
def test_a_private_folder_stays_private_and_a_link_stays_a_link():
    Path("real").mkdir(mode=0o700)
    Path("run").symlink_to("real")
    write_folder(Path("run"), NEW)
    assert Path("run").is_symlink()
    assert (contents("real"), Path("real").stat().st_mode & 0o777) == (NEW, 0o700)


@pytest.mark.skipif(sys.platform == "win32", reason="needs links")
def test_a_staging_folder_that_leads_elsewhere_moves_nothing(cli):
    cli(*CERTIFY, "--out", "run")
    write_folder(Path("other"), OLD)
    Path("run", folder._INSIDE, "old").mkdir(parents=True)
    Path("run", folder._INSIDE, "draft").symlink_to(Path("other").resolve())
    before = everything()
    assert rb.storage.load_certificate("run").verify()
    assert cli(*CERTIFY, "--out", "run", "--overwrite").status == 2
    assert everything() == before


def test_a_name_filled_after_a_kill_is_refused_before_the_work(monkeypatch):
    write_folder(Path("run"), OLD)
    with monkeypatch.context() as patch:
        patch.setattr(folder, "_finish", lambda *_: False)
        write_folder(Path("run"), NEW, overwrite=True)
    Path("run").mkdir()
    Path("run/certificate.json").write_text("restored")
    with pytest.raises(Refusal, match="interrupted"):
        check_destination(Path("run"), overwrite=True)


def test_a_reader_names_the_rest_of_a_folder_that_was_half_filled(cli):
    (draft := Path("run", folder._INSIDE, "draft")).mkdir(parents=True)
    draft.with_name("old").mkdir()
    (draft / "certificate.json").write_text("new")
    result = cli("verify", "run")
    assert result.status == 2
    assert str(draft) in result.err
    (draft / "certificate.json").rename("run/certificate.json")  # as it advises
    check_destination(Path("run"), overwrite=True)
    assert contents("run") == {"certificate.json": b"new"}


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a full device")
@pytest.mark.parametrize(
    ("more", "status"), [(["--by", "nothing"], 2), (["--out", "run"], 0), (["--no-such-flag"], 3)]
)
def test_notes_that_cannot_be_written_do_not_read_as_a_failed_check(cli, monkeypatch, more, status):
    with Path("/dev/full").open("w") as full, monkeypatch.context() as patch:
        patch.setattr(sys, "stderr", full)
        assert cli(*CERTIFY, *more).status == status


def test_a_reader_finds_an_interrupted_saving_and_changes_nothing(cli, monkeypatch):
    cli(*SELECT, "--out", "run")
    with monkeypatch.context() as patch:
        patch.setattr(folder, "_finish", lambda *_: False)  # as if killed between the renames
        rb.load("run").save("run", overwrite=True, name="second")
    assert not Path("run").exists()
    before = everything()
    assert rb.load("run").certificate.trail["name"] == "second"
    assert rb.storage.load_certificate("run/certificate.json").verify()
    assert "interrupted" in cli("verify", "run").err
    assert everything() == before
    check_destination(Path("run"), overwrite=True)
    assert sorted(each.name for each in Path().iterdir()) == ["run", "t.csv"]


@pytest.mark.parametrize("executable", [None, "", shutil.which("false")])
def test_a_python_that_cannot_start_is_not_blamed_on_the_workbook(cli, monkeypatch, executable):
    patients().to_excel("t.xlsx", index=False)
    monkeypatch.setattr(sys, "executable", executable)
    result = cli("certify", "t.xlsx", *CERTIFY[2:])
    assert result.status == 3
    assert "second Python process" in result.err


def test_notes_go_to_standard_error(cli):
    Path("t.csv").write_text("Exported on Monday\n\n" + Path("t.csv").read_text() + ",,,,\n")
    result = cli(*CERTIFY)
    assert result.out.startswith("With 95% confidence")
    assert "Skipped 1 line" in result.err
    assert "Skipped" not in result.out


def test_predicting_for_a_reader_that_has_left_exits_with_0(cli, monkeypatch):
    cli(*SELECT, "--out", "run")
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "w") as pipe, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", pipe)
        assert cli("predict", "run", "t.csv").status == 0


def test_two_threads_leave_warnings_as_they_were_and_hide_only_their_own():
    entered, first_left = threading.Barrier(3), threading.Event()

    def quietly(is_first):
        with ignoring_warnings():
            entered.wait()
            entered.wait()
            if not is_first:
                first_left.wait()
            warnings.warn("hidden", stacklevel=1)
        first_left.set()

    with warnings.catch_warnings(record=True, action="always") as seen:
        before = warnings.filters.copy(), warnings.showwarning
        threads = [threading.Thread(target=quietly, args=[each]) for each in (True, False)]
        for thread in threads:
            thread.start()
        entered.wait()
        warnings.warn("meanwhile", stacklevel=1)
        entered.wait()
        for thread in threads:
            thread.join()
        with ignoring_warnings(UserWarning, "hid"):
            warnings.warn("hidden", stacklevel=1)
            warnings.warn("afterwards", stacklevel=1)
        assert (warnings.filters, warnings.showwarning) == before
    assert [str(each.message) for each in seen] == ["meanwhile", "afterwards"]


def test_nothing_else_swaps_the_filters_of_the_whole_process():
    files = Path(rb.__file__).parent.rglob("*.py")
    swapping = [each.name for each in files if "catch_warnings(" in each.read_text("utf-8")]
    assert swapping == ["held_warnings.py"]
