"""Coin-flip labels, with the usual ways for a model to learn from rows that should only certify.

Whatever is fitted to coin flips errs on exactly half of new rows, so a bound below one half is a
miss. Use it as::

    @pytest.mark.parametrize("leak", LEAKS)
    def test_no_leak(leak):
        assert_no_leak(LEAKS[leak](SVC()), Compression())
"""

import numpy as np
from sklearn.base import clone
from sklearn.cross_decomposition import PLSRegression
from sklearn.feature_selection import SelectKBest
from sklearn.kernel_approximation import RBFSampler
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from riskbound import CertifiedSearch
from tests.coverage import assert_covers


class SupervisedProjection(PLSRegression):
    """Partial least squares as a pipeline step. With many columns it separates any labels."""

    def fit_transform(self, X, y):
        return self.fit(X, y).transform(X)


def _with_gamma_scale(model):
    if "gamma" in model.get_params() and hasattr(model, "decision_function"):
        return clone(model).set_params(gamma="scale")
    return make_pipeline(RBFSampler(gamma="scale", n_components=30), model)


# Each turns a final estimator into a candidate. "class-weights" needs one that has class_weight.
LEAKS = {
    "scaler": lambda model: make_pipeline(StandardScaler(), model),
    "gamma-scale": _with_gamma_scale,
    "class-weights": lambda model: clone(model).set_params(class_weight="balanced"),
    "feature-selection": lambda model: make_pipeline(SelectKBest(k=20), model),
    "supervised-projection": lambda model: make_pipeline(SupervisedProjection(2), model),
}


def coin_flips(seed, n_rows=120, n_columns=400):
    """Return noise, wide enough for supervised preprocessing to fit it, and fair labels."""
    generator = np.random.default_rng([seed, 1])
    return generator.normal(size=(n_rows, n_columns)), generator.integers(2, size=n_rows)


def assert_no_leak(candidate, method, *, runs=8, **shape):
    """Fail if the error is certified below one half significantly more often than 5% of runs.

    Returns the bounds. A valid method fails for at most one seed in 1,000; with 8 runs, one that
    leaks every other time or more is likely to be caught.
    """
    options = {"method": method, "error_score": "raise", "independent": True}
    searches = (
        CertifiedSearch(candidate, random_state=seed, **options).fit(*coin_flips(seed, **shape))
        for seed in range(runs)
    )
    uppers = np.array([search.certificate_["error"].upper for search in searches])
    assert_covers(int((uppers < 0.5).sum()), runs)
    return uppers
