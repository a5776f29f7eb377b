"""Candidates that are copied from a sibling are those that cloning would give."""

import numpy as np
import pytest
from sklearn import config_context
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import BaggingRegressor
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF
from sklearn.linear_model import Lasso, Ridge
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler, TargetEncoder

from riskbound.selection.candidates import make_candidate, make_space, parts_of


class Doubling(Pipeline):
    def set_params(self, **params):
        return super().set_params(**{name: 2 * value for name, value in params.items()})


COLUMNS = ColumnTransformer([("a", StandardScaler(), [0]), ("b", TargetEncoder(), [1])])
STEPS = [("columns", COLUMNS), ("model", Ridge())]


def described(candidate):
    return [(type(part), repr(vars(part))) for part in parts_of(candidate)]


@pytest.mark.parametrize(
    ("estimator", "grid"),
    [
        (Ridge(), {"alpha": np.logspace(0, 1, 3), "random_state": [1, None, 2]}),
        (Pipeline(STEPS), {"model": [Ridge(), Lasso()], "model__alpha": [1, 2]}),
        (Pipeline(STEPS), {"columns__a": ["drop", "passthrough"], "columns__b__cv": [2, 3]}),
        (Pipeline(STEPS), [{"columns": [None, "passthrough"]}, {"model__tol": [1, 2]}]),
        (BaggingRegressor(Ridge()), {"estimator__alpha": [1, 2], "n_estimators": [3, 4]}),
        (GaussianProcessRegressor(RBF()), {"kernel__length_scale": [1.0, 2.0]}),
        (Doubling(STEPS), {"model__alpha": [1, 2]}),
    ],
)
def test_each_candidate_is_its_own_clone(estimator, grid):
    space = make_space(estimator, grid, seed=7)
    clones = [make_candidate(estimator, params, 7) for params in space.params]
    assert [*map(described, space.candidates)] == [*map(described, clones)]
    ids = [id(part) for each in (estimator, grid, *space.candidates) for part in parts_of(each)]
    assert len(set(ids)) == len(ids)


class Shared:
    """As a large model or a connection is, which every clone uses and nothing can copy."""

    def __sklearn_clone__(self):
        return self

    def __deepcopy__(self, memo):
        raise TypeError("cannot be copied")


def test_what_clones_share_is_not_copied():
    step = FunctionTransformer(kw_args={"embedder": (shared := Shared())})
    space = make_space(Pipeline([("embed", step), STEPS[1]]), {"model__alpha": [1, 2]}, seed=7)
    assert [each[0].kw_args["embedder"] for each in space.candidates] == [shared, shared]


def test_an_earlier_fit_is_not_copied_with_a_request_for_metadata():
    with config_context(enable_metadata_routing=True):
        fitted = Ridge().set_fit_request(sample_weight=True)
    fitted.coef_ = Shared()
    space = make_space(fitted, {"alpha": [1, 2]}, seed=7)
    requests = [each.get_metadata_routing().fit.requests for each in space.candidates]
    assert requests == [{"sample_weight": True}] * 2
