"""A stand-in for a terminal on standard error, on which progress shows at once."""

import io
import time
from contextlib import contextmanager

import pytest

from riskbound._base import progress


class Screen(io.StringIO):
    def isatty(self):
        return True

    def wait_for(self, text):
        deadline = time.monotonic() + 60
        while text not in self.getvalue():
            assert time.monotonic() < deadline, self.getvalue()
            time.sleep(0.002)


@contextmanager
def terminal():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TERM", "xterm")
        patch.setattr("sys.stderr", screen := Screen())
        patch.setattr(progress, "SECONDS_UNSEEN", 0)
        patch.setattr(progress, "_SECONDS_BETWEEN_FRAMES", 0.002)
        yield screen
