"""Results do not depend on where the fits run: here, in two processes, or on a cluster."""

import logging
import os
import signal
import socket
import time
from functools import cache

import joblib
import numpy as np
import pytest
from sklearn import config_context, get_config
from sklearn.metrics import get_scorer
from sklearn.neighbors import KNeighborsRegressor
from sklearn.svm import SVC
from threadpoolctl import threadpool_info

from riskbound.fitting import Data, Fitter, cluster
from riskbound.fitting.cluster import on_cluster
from tests.fitting.helpers import PREDICTIONS, Scripted, fits_in, folds, mixed_results, table

X, y = table(regression=True)
R2 = get_scorer("r2")
serial_results = cache(mixed_results)


class Traveller:
    """A fit parameter that notes in a folder each time that it is unpickled."""

    def __init__(self, folder):
        self.folder = str(folder)

    def __setstate__(self, state):
        vars(self).update(state)
        Scripted(self.folder).fit(None, [0])


def arrivals(folder, n_jobs):
    data = Data(X, y, {"traveller": Traveller(folder)})
    assert Fitter(n_jobs).map(lambda row: data.y[row], range(40)) == y[:40].tolist()
    return fits_in(folder, column=1)


# One test starts each set of processes, because that takes far longer than the checks.
def test_two_processes(tmp_path, installed):
    assert mixed_results(n_jobs=2) == serial_results()

    def surroundings(_):
        threads = {library["num_threads"] for library in threadpool_info()}
        return os.getpid(), threads, joblib.effective_n_jobs(4), get_config()["working_memory"]

    with config_context(working_memory=77):
        for pid, *rest in Fitter(2).map(surroundings, range(4)):
            assert pid != os.getpid()
            assert rest == [{1}, 1, 77]

    processes = arrivals(tmp_path, 2)
    assert 1 <= len(processes) == len(set(processes))

    with pytest.warns(UserWarning, match="terminated early"):
        Fitter(2).score([SVC(max_iter=1)], Data(*table()), folds(y), PREDICTIONS)

    half = [KNeighborsRegressor(3), KNeighborsRegressor(50)]  # the path leaves out the second
    assert Fitter(2).score(half, Data(X, y), folds(y), R2).n_fallbacks == 3

    (tmp_path / "armed").touch()
    acts = [None, "interrupt", "hang", "hang"]
    candidates = [Scripted(str(tmp_path), v, act, os.getpid()) for v, act in enumerate(acts)]
    arguments = candidates, Data(X, y), folds(y)[:1], R2
    with pytest.raises(KeyboardInterrupt):
        Fitter(2, tmp_path / "cache").score(*arguments)
    assert fits_in(tmp_path) == [0]
    (tmp_path / "armed").unlink()
    Fitter(1, tmp_path / "cache").score(*arguments)
    assert fits_in(tmp_path) == [1, 2, 3]


def test_two_threads():
    with joblib.parallel_config(backend="threading"):
        assert mixed_results(n_jobs=2) == serial_results()


@pytest.fixture
def local_cluster():
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        worker_dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        silence_logs=logging.CRITICAL,
    ) as local:
        # Dask's memory manager would drop an idle worker's copy of the data, at its own pace.
        with distributed.Client(local) as client:
            client.amm.stop()
        yield local


def test_a_cluster(local_cluster, tmp_path):
    values = list(range(12))
    candidates = [Scripted(str(tmp_path), v, "die" if v == 7 else None) for v in values]
    arguments = candidates, Data(X, y), folds(y)[:1], R2
    expected, serial = Fitter().score(*arguments).test, serial_results()
    fits_in(tmp_path)
    with on_cluster(local_cluster.scheduler_address):
        assert mixed_results() == serial

        processes = arrivals(tmp_path, None)
        assert 1 <= len(processes) == len(set(processes))

        (tmp_path / "armed").touch()
        scores = Fitter().score(*arguments)
    assert not (tmp_path / "armed").exists()  # so a worker did die
    assert os.getpid() not in fits_in(tmp_path, column=1)
    np.testing.assert_array_equal(scores.test, expected)


def test_all_workers_are_killed_at_once(local_cluster):
    large = np.random.default_rng(0).normal(size=(3000, 20))  # joblib would scatter it
    found, killed = {}, set()

    def work(row):
        time.sleep(0.05)
        return large[row].sum(), os.getpid()

    def receive(row, result):
        found[row] = result
        if len(found) == 3:
            killed.update(nanny.pid for nanny in local_cluster.workers.values())
            for pid in killed:
                os.kill(pid, getattr(signal, "SIGKILL", signal.SIGTERM))

    with on_cluster(local_cluster.scheduler_address):
        Fitter().each(work, range(30), receive)
    assert [found[row][0] for row in range(30)] == [large[row].sum() for row in range(30)]
    assert len(killed) == 2
    assert {pid for _, pid in found.values()} - killed


def test_a_fit_that_keeps_killing_workers_stops_the_search(local_cluster, tmp_path):
    local_cluster.scheduler.allowed_failures = 0
    (tmp_path / "armed").touch()
    candidates = [Scripted(str(tmp_path), act="always die")]
    with on_cluster(local_cluster.scheduler_address), pytest.raises(ChildProcessError):
        Fitter().score(candidates, Data(X, y), folds(y)[:1], R2)


@pytest.mark.filterwarnings("ignore::ResourceWarning")
def test_an_address_with_no_scheduler(monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.1)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))  # held, but not listening
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        with pytest.raises(ValueError, match="No Dask scheduler answers"), on_cluster(address):
            pass
    with pytest.raises(ValueError, match="address is empty"), on_cluster(" "):
        pass
