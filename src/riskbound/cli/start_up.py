"""Loading libraries quickly: without the garbage collector, which would find nothing in them."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def lasting_objects() -> Iterator[None]:
    """Take what the block makes to be long-lived. Only a command may: it is the whole process."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        # skops seeks each of its functions in every module that was imported before it.
        import scipy.special  # noqa: F401

        yield
    finally:
        gc.freeze()
        gc.unfreeze()  # into the oldest generation, which is seldom searched
        if was_enabled:
            gc.enable()
