"""Send parallel work to a Dask cluster."""

import pickle
import warnings
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from typing import Any
from uuid import uuid4

import cloudpickle
import joblib
from joblib.parallel import get_active_backend

from riskbound._base.refusal import Message, Refusal
from riskbound._base.shell import shell_words

CONNECT_SECONDS = 5
FIRST_WORKER_SECONDS = 60


@contextmanager
def on_cluster(address: str | None) -> Iterator[None]:
    """Run the enclosed fitting on the Dask scheduler at ``address``; do nothing for None.

    Raises
    ------
    Refusal
        If Dask is not installed, no scheduler answers, or it has no workers.
    """
    if address is None:
        yield
        return
    try:
        from distributed import Client
    except ImportError as error:
        raise Refusal(
            "Dask is not installed.", "To use {scheduler}, run: pip install 'dask[distributed]'"
        ) from error
    advice = Message(
        "Start one with `dask scheduler`, and give {scheduler} the address that it prints, such as "
        "tcp://127.0.0.1:8786."
    )
    if not address.strip():  # Dask would start a cluster of its own.
        raise Refusal("The scheduler's address is empty.", advice)
    try:
        client = Client(address, timeout=CONNECT_SECONDS)
    except (OSError, ValueError, RuntimeError) as error:
        raise Refusal(f"No Dask scheduler answers at {address!r}.", advice) from error
    with client:
        try:
            client.wait_for_workers(1, timeout=FIRST_WORKER_SECONDS)
        except TimeoutError as error:
            raise Refusal(
                f"The Dask scheduler at {address!r} has had no worker for {FIRST_WORKER_SECONDS} "
                f"seconds. Start one with `{shell_words('dask', 'worker', address)}`."
            ) from error
        with joblib.parallel_config(backend="dask"):
            yield


def is_cluster(backend: Any) -> bool:
    """Say whether a joblib back end is Dask's."""
    return type(backend).__name__ == "DaskDistributedBackend"


def off_cluster() -> Any:
    """Return a context in which an estimator's own ``n_jobs`` sends no work to a cluster."""
    clustered = is_cluster(get_active_backend()[0])
    return joblib.parallel_config(backend="sequential") if clustered else nullcontext()


def run_on_cluster(backend: Any, function: Any, items: Sequence[Any]) -> Generator[Any, None, None]:
    """Yield ``function(index, item)`` for each item as it is finished.

    joblib's back end loses the data that it scatters if all the workers that hold it die, and it
    waits for ever on a task that keeps killing its worker. Here unpickling the function and its
    data is itself a task, which the scheduler can run again. So the table is uploaded once for
    each round of fits, and workers fetch it from each other.
    """
    from distributed import KilledWorker, as_completed

    client, name = backend.client, uuid4().hex
    submit = partial(client.submit, **backend.submit_kwargs)
    warnings.filterwarnings("ignore", "Sending large graph")
    unpickle = partial(pickle.loads, cloudpickle.dumps(function))
    shared = submit(unpickle, key=f"riskbound-data-{name}")
    # Dask would take apart an item that is a plain argument, so each is bound beforehand.
    futures = {
        submit(partial(_call, at, item), shared, key=(f"riskbound-{name}", at), priority=-at)
        for at, item in enumerate(items)
    }
    try:
        with backend.retrieval_context():
            for future in as_completed(futures, loop=client.loop):
                futures.remove(future)  # so that the cluster may drop its result
                yield future.result()
    except KilledWorker as error:
        raise ChildProcessError(
            "Several Dask workers in turn died on the same fit, probably for lack of memory. "
            "Give the workers more memory, or search over smaller models."
        ) from error
    except CancelledError as error:
        raise ConnectionError(
            "The Dask scheduler went away or cancelled the search. Run it again; with a cache, "
            "finished fits are not repeated."
        ) from error
    finally:
        with suppress(Exception):  # The scheduler may be gone.
            client.cancel([*futures, shared])


def _call(index: int, item: Any, function: Any) -> Any:
    return function(index, item)
