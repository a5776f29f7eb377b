from pathlib import Path

import pytest

from riskbound.fitting import cache
from riskbound.fitting.split_runner import SplitRunner


@pytest.fixture
def unshared(monkeypatch):
    """The estimators that were fitted one by one: `["last step"]` and `["whole"]`."""
    seen = {"last step": [], "whole": []}
    run_final, run_whole = SplitRunner._run_final, SplitRunner._run_whole

    def final(runner, group, position, *arguments):
        seen["last step"].append(group.finals[position])
        run_final(runner, group, position, *arguments)

    def whole(runner, candidate, *arguments):
        seen["whole"].append(candidate)
        run_whole(runner, candidate, *arguments)

    monkeypatch.setattr(SplitRunner, "_run_final", final)
    monkeypatch.setattr(SplitRunner, "_run_whole", whole)
    return seen


@pytest.fixture
def installed(monkeypatch, tmp_path):
    """Make the tests' own estimators, and modules in `tmp_path`, count as installed packages."""
    monkeypatch.setattr(
        cache, "_INSTALLED", (*cache._INSTALLED, Path(__file__).parents[1], tmp_path)
    )
    cache._package_digest.cache_clear()
    yield
    cache._package_digest.cache_clear()
