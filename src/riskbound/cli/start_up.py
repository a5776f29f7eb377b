"""Loading libraries without the garbage collector, which would search them and find nothing."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def lasting_objects() -> Iterator[None]:
    """Take what the block makes to be long-lived. Only a command may: it is the whole process."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.unfreeze()  # into the oldest generation, which is seldom searched
        if was_enabled:
            gc.enable()
