"""Send parallel work to a Dask cluster."""

import pickle
import warnings
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any
from uuid import uuid4
from weakref import WeakKeyDictionary

import cloudpickle
import joblib

from riskbound._base.refusal import Refusal
from riskbound.fitting.data import Data
from riskbound.fitting.shipping import Shipment, pack

CONNECT_SECONDS = 5
FIRST_WORKER_SECONDS = 60

# The cluster holds a search's data through all its rounds, and drops it when the search ends.
_on_cluster: WeakKeyDictionary[Data, Any] = WeakKeyDictionary()


@contextmanager
def on_cluster(address: str | None) -> Iterator[None]:
    """Run the enclosed fitting on the Dask scheduler at ``address``; do nothing for None.

    Raises
    ------
    ValueError
        If Dask is not installed, no scheduler answers, or it has no workers.
    """
    if address is None:
        yield
        return
    try:
        from distributed import Client
    except ImportError as error:
        raise Refusal(
            "A scheduler needs Dask, which is not installed. Run: pip install 'dask[distributed]'"
        ) from error
    advice = (
        "Start one with `dask scheduler`, and give the address that it prints, such as "
        "tcp://127.0.0.1:8786."
    )
    if not address.strip():  # Dask would start a cluster of its own.
        raise Refusal(f"The scheduler's address is empty. {advice}")
    try:
        client = Client(address, timeout=CONNECT_SECONDS)
    except (OSError, ValueError, RuntimeError) as error:
        raise Refusal(f"No Dask scheduler answers at {address!r}. {advice}") from error
    with client:
        try:
            client.wait_for_workers(1, timeout=FIRST_WORKER_SECONDS)
        except TimeoutError as error:
            raise Refusal(
                f"The Dask scheduler at {address!r} has had no worker for {FIRST_WORKER_SECONDS} "
                f"seconds. Start one with `dask worker {address}`."
            ) from error
        with joblib.parallel_config(backend="dask"):
            yield


def is_cluster(backend: Any) -> bool:
    """Say whether a joblib back end is Dask's."""
    return type(backend).__name__ == "DaskDistributedBackend"


def run_on_cluster(backend: Any, function: Any, items: Sequence[Any]) -> Generator[Any, None, None]:
    """Yield ``function(index, item)`` for each item as it is finished.

    joblib would scatter the function's data, which is then lost with the workers that hold it.
    Here unpickling is a task, which the scheduler can run again, and each worker fetches its
    result once.
    """
    from distributed import KilledWorker, as_completed

    client, name = backend.client, uuid4().hex
    submit = partial(client.submit, **backend.submit_kwargs)
    warnings.filterwarnings("ignore", "Sending large graph")
    packed, tables = pack(function)
    for data in tables:
        known = _on_cluster.get(data)
        if known is None or known.client is not client or known.status in ("cancelled", "error"):
            unpickle = partial(pickle.loads, cloudpickle.dumps(data))
            _on_cluster[data] = submit(unpickle, key=f"riskbound-data-{uuid4().hex}")
    shared = submit(partial(Shipment, packed), key=f"riskbound-work-{name}")
    inputs = [shared, *(_on_cluster[data] for data in tables)]
    # Dask would take apart an item that is a plain argument, so each is bound beforehand.
    futures = {
        submit(
            partial(_call, index, item), *inputs, key=(f"riskbound-{name}", index), priority=-index
        )
        for index, item in enumerate(items)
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


def _call(index: int, item: Any, shipment: Shipment, *tables: Data) -> Any:
    return shipment.open(tables)(index, item)
