"""Plain fits hide a broken shared path from every score, so the fallbacks are counted."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import TransformedTargetRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import get_scorer
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from riskbound.fitting import Data, Fitter
from riskbound.fitting.paths.ridge import RidgePath
from riskbound.fitting.split_runner import SplitRunner
from riskbound.selection.effort import Effort
from riskbound.selection.kinds import TableShape, default_candidates
from tests.fitting.helpers import PREDICTIONS, folds, table

X, y = table(regression=True)
SOLVERS = ("cholesky", "svd")  # one with a path, and one without


@pytest.mark.parametrize("messy", [False, True], ids=["numbers", "text and missing cells"])
@pytest.mark.parametrize(
    ("seed", "n_classes"), [(2, 2), (1, 3), (0, 0)], ids=["binary", "three classes", "regression"]
)
def test_no_default_candidate_falls_back(seed, n_classes, messy, unshared):
    X, y = table("missing" if messy else "smooth", seed, regression=not n_classes, n_rows=120)
    frame = pd.DataFrame(X, columns=list("abcd"))
    if messy:
        frame["town"] = np.random.default_rng(0).choice(["Leeds", "York", "Hull", None], len(y))
    shape = TableShape(n_rows=len(y), n_columns=frame.shape[1], n_classes=n_classes)
    candidates = list(default_candidates(shape, effort=Effort.THOROUGH).values())
    for candidate in candidates:  # as a search does
        seeds = [name for name in candidate.get_params() if name.endswith("random_state")]
        candidate.set_params(**dict.fromkeys(seeds, 0))
    scorers = [PREDICTIONS, *([get_scorer("roc_auc")] if n_classes == 2 else [])]
    for scores in Fitter().score_many(candidates, Data(frame, y), folds(y)[:1], scorers):
        assert scores.errors == [None] * len(candidates)
        assert scores.n_fallbacks == 0
    assert unshared["whole"] == []
    libraries = {type(each) for each in unshared["last step"] if "sklearn" in each.__module__}
    assert libraries <= {LogisticRegression, TransformedTargetRegressor}


@pytest.mark.parametrize(
    ("owner", "method", "expected"),
    [(RidgePath, "fit", 6), (RidgePath, "respond", 6), (SplitRunner, "_transform", 9)],
)
def test_broken_shared_work_is_counted_and_changes_no_score(monkeypatch, owner, method, expected):
    candidates = [Ridge(), *(make_pipeline(StandardScaler(), Ridge(solver=s)) for s in SOLVERS)]
    arguments = candidates, Data(X, y), folds(y), get_scorer("r2")
    working = Fitter().score(*arguments)
    monkeypatch.setattr(owner, method, None)
    broken = Fitter().score(*arguments)
    assert (working.n_fallbacks, broken.n_fallbacks) == (0, expected)
    np.testing.assert_allclose(broken.test, working.test, rtol=1e-12)


def test_a_candidate_that_fails_alone_too_is_not_counted():
    scores = Fitter().score([KNeighborsRegressor(500)], Data(X, y), folds(y), PREDICTIONS)
    assert scores.errors != [None]
    assert scores.n_fallbacks == 0
