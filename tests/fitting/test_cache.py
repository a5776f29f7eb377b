"""A cached score is reused when nothing has changed, and only then."""

import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path
from types import ModuleType

import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.metrics import get_scorer
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from riskbound.fitting import Data, Fitter, PredictionScorer
from riskbound.fitting.cache import ScoreCache, _package_digest, cache_key
from riskbound.fitting.scoring import SplitScore
from riskbound.fitting.split_runner import SplitRunner
from tests.fitting.helpers import Scripted, fits_in, folds, mixed_results, table

X, y = table(regression=True)
R2 = get_scorer("r2")
SAMPLE = Path(__file__).parents[1] / "samples" / "cache-format-1.jsonl"
pytestmark = pytest.mark.usefixtures("installed")


def score(folder, values=(0, 1), *, data=(X, y), splits=None, scorer=R2, acts=None):
    candidates = [Scripted(str(folder), v, (acts or {}).get(v), os.getpid()) for v in values]
    fitter = Fitter(cache=folder / "cache")
    return fitter.score(candidates, Data(*data), splits or folds(y, 2), scorer)


def test_a_repeated_search_scores_nothing_again(tmp_path, monkeypatch):
    expected = mixed_results()
    assert mixed_results(cache=tmp_path) == expected
    monkeypatch.setattr(SplitRunner, "run", None)
    assert mixed_results(cache=str(tmp_path)) == expected


def test_an_extended_search_fits_only_what_is_new(tmp_path):
    first = score(tmp_path)
    assert fits_in(tmp_path) == [0, 1, 0, 1]
    second = score(tmp_path, [2, 1, 0])
    assert fits_in(tmp_path) == [2, 2]
    np.testing.assert_array_equal(second.test[:0:-1], first.test)


@pytest.mark.parametrize(
    "change",
    [
        {"data": (np.nextafter(X, 9), y)},
        {"data": (X, y[::-1])},
        {"splits": [(train[1:], test) for train, test in folds(y, 2)]},
        {"splits": [(train, test[1:]) for train, test in folds(y, 2)]},
        {"scorer": get_scorer("neg_max_error")},
    ],
    ids=["X", "y", "training rows", "test rows", "scorer"],
)
def test_any_change_is_fitted_afresh(tmp_path, change):
    score(tmp_path)
    score(tmp_path, **change)
    assert len(fits_in(tmp_path)) == 8


@pytest.mark.parametrize("library", ["sklearn", "numpy", "scipy"])
def test_another_library_version_is_fitted_afresh(tmp_path, monkeypatch, library):
    score(tmp_path)
    monkeypatch.setattr(f"{library}.__version__", "99.0")
    score(tmp_path)
    assert len(fits_in(tmp_path)) == 8


def test_the_same_rows_cut_at_another_place_are_fitted_afresh(tmp_path):
    for cut in (20, 30):
        score(tmp_path, splits=[np.split(np.arange(40), [cut])])
    assert len(fits_in(tmp_path)) == 4


def test_weights_and_each_of_several_scorers_have_their_own_scores(tmp_path):
    def scores(cache, weights):
        data, scorers = (
            Data(X, y, {"sample_weight": weights}),
            [R2, get_scorer("explained_variance")],
        )
        tables = Fitter(cache=cache).score_many([Ridge()], data, folds(y), scorers, on_train=True)
        return [each.test.tolist() for each in tables]

    for weights in (np.ones(len(y)), np.ones(len(y)), np.arange(1.0, len(y) + 1)):
        assert scores(tmp_path, weights) == scores(None, weights)


SOURCE = """
from functools import lru_cache, partial, wraps
import numpy as np
from sklearn.linear_model import Ridge

def function(X): return X
class Model(Ridge): pass
anonymous = lambda X: X
instance, method, bound = Model(), Model().predict, partial(function)
@lru_cache
def memoised(x): return x
@wraps(np.round)
def disguised(X): return X
"""


@pytest.fixture
def import_source(monkeypatch):
    def run(folder, source):
        (folder / "mine.py").write_text(source)
        module = ModuleType("mine")
        module.__file__ = str(folder / "mine.py")
        monkeypatch.setitem(sys.modules, "mine", module)
        exec(source, vars(module))
        return module

    return run


@pytest.mark.parametrize(
    "name",
    ["function", "Model", "anonymous", "instance", "method", "bound", "memoised", "disguised"],
)
def test_the_users_own_code_has_no_key(name, import_source, tmp_path_factory):
    module = import_source(tmp_path_factory.mktemp("project"), SOURCE)
    assert cache_key(make_pipeline(FunctionTransformer(getattr(module, name)), Ridge())) is None


@pytest.mark.parametrize("module", ["__main__", "notebook"])
def test_an_edited_function_is_scored_afresh_beside_cached_candidates(module, tmp_path):
    def scores(power, cache):
        namespace = {"__name__": module}
        exec(f"def f(X): return X ** {power}", namespace)
        own = make_pipeline(FunctionTransformer(namespace["f"]), Ridge())
        candidates = [own, Scripted(str(tmp_path))]
        return Fitter(cache=cache).score(candidates, Data(X, y), folds(y)[:1], R2).test.tolist()

    with pytest.warns(UserWarning, match="not cached.* Pipeline candidate"):
        found = [scores(power, tmp_path / "cache") for power in (1, 2)]
    assert len(fits_in(tmp_path)) == 1
    assert found == [scores(power, None) for power in (1, 2)]


def test_an_installed_package_is_known_by_its_source(import_source, tmp_path):
    def key(source):
        _package_digest.cache_clear()  # as in a new process
        return cache_key(import_source(tmp_path, source).function)

    assert None is not key(SOURCE) == key(SOURCE) != key(SOURCE.replace("return X", "return -X"))


def test_an_old_folder_is_harmless(tmp_path):
    (tmp_path / "cache").mkdir()
    shutil.copy(SAMPLE, tmp_path / "cache")
    assert score(tmp_path).errors == [None, None]
    assert fits_in(tmp_path) == [0, 1, 0, 1]


def test_keys_hold_in_another_process():
    code = (
        "from sklearn.metrics import get_scorer\n"
        "from riskbound.fitting.cache import cache_key\n"
        "from riskbound.selection.kinds import TableShape, default_candidates\n"
        "import pandas\n"
        "frame = pandas.DataFrame({'a': ['x', None], 'b': [1.5, 2]})\n"
        "models = default_candidates(TableShape(n_rows=99, n_columns=2, n_classes=2))\n"
        "key = cache_key((frame, models, get_scorer('f1')))\n"
    )
    here = {}
    exec(code, here)
    there = subprocess.run([sys.executable, "-c", code + "print(key)"], capture_output=True)
    assert there.stdout.decode().strip() == here["key"]


def test_what_has_no_key_is_scored_but_not_kept(tmp_path):
    lock = threading.Lock()
    scorer = PredictionScorer(lambda *_: float(lock.locked()))
    with pytest.warns(UserWarning, match="not cached"):
        assert score(tmp_path, scorer=scorer).errors == [None, None]
    assert not list((tmp_path / "cache").iterdir())


def test_a_failure_is_tried_again(tmp_path):
    (tmp_path / "armed").touch()
    assert score(tmp_path, acts={1: "fail"}).errors == [None, "MemoryError: no room"]
    (tmp_path / "armed").unlink()
    assert score(tmp_path, acts={1: "fail"}).errors == [None, None]
    assert fits_in(tmp_path) == [0, 0, 1, 1]


@pytest.mark.parametrize(
    "damage",
    [lambda text: text[:-9], lambda text: b'"score": 1'.join(text.rsplit(b'"score": -', 1))],
    ids=["cut short", "altered"],
)
def test_a_damaged_line_costs_one_fit(tmp_path, damage):
    expected = score(tmp_path).test
    file = next((tmp_path / "cache").iterdir())
    file.write_bytes(b"\xff\x00\n[]\n" + damage(file.read_bytes()))
    fits_in(tmp_path)
    for refits in ([1], []):
        np.testing.assert_array_equal(score(tmp_path).test, expected)
        assert fits_in(tmp_path) == refits


def test_ctrl_c_stops_at_once_and_keeps_what_is_finished(tmp_path):
    (tmp_path / "armed").touch()
    with pytest.raises(KeyboardInterrupt):
        score(tmp_path, [0, 1, 2], acts={1: "interrupt"})
    assert fits_in(tmp_path) == [0]
    (tmp_path / "armed").unlink()
    assert score(tmp_path, [0, 1, 2], acts={1: "interrupt"}).errors == [None] * 3
    assert fits_in(tmp_path) == [1, 2, 0, 1, 2]


def test_a_network_that_swallows_ctrl_c_still_stops_and_is_not_kept(tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(MLPRegressor, "_backprop", interrupt)
    with pytest.raises(KeyboardInterrupt):
        Fitter(cache=tmp_path).score([MLPRegressor(random_state=0)], Data(X, y), folds(y), R2)
    assert not list(tmp_path.iterdir())


def test_a_file_is_refused_as_the_cache(tmp_path):
    (tmp_path / "cache").write_text("mine")
    with pytest.raises(ValueError, match="cannot be used as a folder"):
        score(tmp_path)
    assert (tmp_path / "cache").read_text() == "mine"


def test_the_stored_sample_opens(tmp_path):
    cache = ScoreCache(tmp_path, [Ridge(), Ridge(2)], Data(X, y), [R2])
    cache.keys = ["absent", "sample"]  # real keys change with every library version
    assert cache.load(SAMPLE) == {1: SplitScore(0.75, 1.5, 0.25)}
