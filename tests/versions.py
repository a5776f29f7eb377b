"""Which libraries are installed: `make test-floors` runs the suite with the oldest allowed."""

from importlib.metadata import version

import pytest


def release(library):
    return tuple(map(int, version(library).split(".")[:2]))


def needs_scikit_learn(*least, reason):
    return pytest.mark.skipif(release("scikit-learn") < least, reason=reason)
