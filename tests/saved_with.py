"""A stored model opens only with the scikit-learn that saved it."""

from importlib.metadata import version

import pytest

_RELEASE = tuple(map(int, version("scikit-learn").split(".")[:2]))
INSTALLED = "scikit-learn-{}.{}".format(*_RELEASE)


def saved_with():
    """Name the samples that this scikit-learn can load. None was stored before 1.9."""
    if _RELEASE < (1, 9):
        pytest.skip(f"No model was stored with {INSTALLED}.")
    return INSTALLED
