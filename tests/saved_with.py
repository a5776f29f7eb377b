"""A stored model opens only with the scikit-learn that saved it."""

import pytest

from tests.versions import release

_RELEASE = release("scikit-learn")
INSTALLED = "scikit-learn-{}.{}".format(*_RELEASE)


def saved_with():
    """Name the samples that this scikit-learn can load. None was stored before 1.9."""
    if _RELEASE < (1, 9):
        pytest.skip(f"No model was stored with {INSTALLED}.")
    return INSTALLED
