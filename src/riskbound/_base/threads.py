"""Hold native libraries to one thread.

A threaded sum is rounded differently, and threaded neighbour searches break ties differently.
One thread everywhere makes results independent of ``n_jobs``, and keeps workers from
competing for cores.
"""

import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from typing import Any

from threadpoolctl import ThreadpoolController

# The BLAS limit belongs to the process: the first thread in sets it, the last out lifts it.
_blas_lock = threading.Lock()
_blas_limit = ExitStack()
_blas_users = 0
_this_thread = threading.local()


@lru_cache(maxsize=1)
def _find_libraries(n_modules: int) -> Any:
    """Find the loaded libraries. That is slow, so it is repeated only after a new import."""
    return ThreadpoolController()


def _libraries(kind: str) -> Any:
    return _find_libraries(len(sys.modules)).select(user_api=kind)


@contextmanager
def one_thread(*, alone: bool) -> Iterator[None]:
    """Run the block on one thread; ``alone`` says that no other worker needs the cores."""
    global _blas_users
    with _blas_lock:
        if not _blas_users:
            _blas_limit.enter_context(_libraries("blas").limit(limits=1))
        _blas_users += 1
    outer = getattr(_this_thread, "spare", None)
    try:
        with _libraries("openmp").limit(limits=1) as limit:
            _this_thread.spare = limit.get_original_num_threads().get("openmp") if alone else None
            yield
    finally:
        _this_thread.spare = outer
        with _blas_lock:
            _blas_users -= 1
            if not _blas_users:
                _blas_limit.close()


@contextmanager
def spare_threads() -> Iterator[None]:
    """Give idle cores to OpenMP code whose result does not depend on its thread count."""
    with _libraries("openmp").limit(limits=getattr(_this_thread, "spare", None)):
        yield
