import gc
import os
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, settings

# The suite runs one process per core, so native thread pools would only compete with it.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

# Searching the libraries and the collected tests for garbage took a quarter of the start-up.
gc.disable()


def pytest_collection_finish():
    gc.freeze()
    gc.set_threshold(10_000)  # as the command does
    gc.enable()


settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=25,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


_DRAWN = {}


@pytest.fixture(autouse=True)
def each_chart_is_drawn_once(request, monkeypatch):
    """Many tests save the same report. Those in report/ check that its bytes never vary."""
    if request.path.parent.name == "report":
        return
    from riskbound.report import svg

    def remembered(*chart, draw=svg._svg):
        if (key := ascii(chart)) not in _DRAWN:
            _DRAWN[key] = draw(*chart)
        return _DRAWN[key]

    monkeypatch.setattr(svg, "_svg", remembered)


@pytest.fixture
def cli(capsys):
    """Run `riskbound ARGUMENTS...` in this process; gives `.status`, `.out` and `.err`."""
    from riskbound.cli.app import main

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        return SimpleNamespace(status=stop.value.code, out=out, err=err)

    return run
