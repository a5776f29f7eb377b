"""Run one function on many items: here, in joblib's workers, or on a Dask cluster."""

import pickle
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from functools import cached_property, partial
from typing import Any
from uuid import uuid4

import cloudpickle
import joblib
import numpy as np
from joblib.parallel import get_active_backend
from numpy.typing import NDArray
from sklearn import config_context, get_config

from riskbound._base.threads import one_thread
from riskbound.fitting.cluster import is_cluster, run_on_cluster
from riskbound.fitting.notices import Notices, collect_warnings, pass_on

Finished = tuple[int, Any, Notices]

_unpickled: dict[str, "_PickledOnce"] = {}


def run_each(
    function: Callable[[Any], Any],
    items: Sequence[Any],
    n_jobs: int | None,
    receive: Callable[[int, Any], None],
) -> None:
    """Call ``receive(index, function(item))`` in this process, as each item is finished."""
    backend, _ = get_active_backend()
    clustered = is_cluster(backend)
    with collect_warnings() as notices:
        if not items or (
            not clustered and (len(items) == 1 or joblib.effective_n_jobs(n_jobs) == 1)
        ):
            with one_thread(alone=True):
                for index, item in enumerate(items):
                    receive(index, function(item))
        else:
            worker = partial(_call_on_one_core, function, get_config())
            if clustered:
                results = run_on_cluster(backend, worker, items)
            else:
                results = _run_with_joblib(backend, _PickledOnce(worker), items, n_jobs)
            # Closing stops the workers, should Ctrl-C come while a result is being received.
            with closing(results):
                for index, value, raised in results:
                    receive(index, value)
                    notices.update(raised)
    pass_on(notices)


def _call_on_one_core(function: Any, config: dict[str, Any], index: int, item: Any) -> Finished:
    with (
        config_context(**config),  # the caller's scikit-learn settings
        joblib.parallel_config(backend="sequential"),  # Overrides an estimator's own n_jobs.
        one_thread(alone=False),
        collect_warnings() as notices,
    ):
        return index, function(item), notices


class _PickledOnce:
    """A worker function, with its data, that each process unpickles only once.

    It is pickled once, into an array. joblib writes a large array to a file that its processes
    map, so that a task carries no more than the file's name.
    """

    def __init__(self, worker: Callable[[int, Any], Finished]) -> None:
        self.worker = worker

    def __call__(self, index: int, item: Any) -> Finished:
        return self.worker(index, item)

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpack, self._packed

    @cached_property
    def _packed(self) -> tuple[str, NDArray[np.uint8]]:
        return uuid4().hex, np.frombuffer(cloudpickle.dumps(self.worker), dtype=np.uint8)


def _unpack(name: str, packed: NDArray[np.uint8]) -> _PickledOnce:
    if name not in _unpickled:
        _unpickled.clear()
        _unpickled[name] = _PickledOnce(pickle.loads(packed.data))
    return _unpickled[name]


def _run_with_joblib(
    backend: Any, worker: _PickledOnce, items: Sequence[Any], n_jobs: int | None
) -> Generator[Finished, None, None]:
    # Tasks differ too much in length for joblib to guess a batch size from the first few.
    parallel = joblib.Parallel(
        n_jobs=n_jobs,
        return_as="generator_unordered" if backend.supports_return_generator else "list",
        batch_size=max(1, len(items) // (200 * joblib.effective_n_jobs(n_jobs))),
        max_nbytes="32K",
        mmap_mode="c",
    )
    yield from parallel(joblib.delayed(worker)(index, item) for index, item in enumerate(items))
