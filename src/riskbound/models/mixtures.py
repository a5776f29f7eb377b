"""Mixture discriminant analysis (Hastie and Tibshirani, 1996), with a covariance for each part."""

from typing import Any, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture
from sklearn.utils import check_random_state
from sklearn.utils.extmath import randomized_svd
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from riskbound._base.held_warnings import ignoring_warnings
from riskbound._base.inputs import Floats
from riskbound._base.threads import one_thread

_MOST_AXES = 64  # a covariance grows as their square
_MOST_PARTS, _ROWS_PER_PART_AND_AXIS = 8, 3
_MOST_ROWS = 4_000  # of a class, for one mixture


class MixtureClassifier(ClassifierMixin, BaseEstimator):
    """Model each class's rows as a mixture of Gaussians, and classify by Bayes' rule.

    A class gets up to eight Gaussians, as its rows allow. A table of over 64 columns is first
    reduced to its principal components.

    Parameters
    ----------
    ridge : float
        Added to every variance, so the inputs should be scaled.
    n_mixtures : int
        How many mixtures to average for each class, each from a start of its own.
    random_state : int, optional

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(600, 2))
    >>> y = X[:, 0] * X[:, 1] > 0
    >>> MixtureClassifier(random_state=0).fit(X[:400], y[:400]).score(X[400:], y[400:]) > 0.9
    True
    """

    def __init__(self, ridge: float = 0.05, n_mixtures: int = 2, random_state: Any = None) -> None:
        self.ridge = ridge
        self.n_mixtures = n_mixtures
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Fit the mixtures, and keep their Gaussians in one list."""
        X, y = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(y)
        self.classes_, codes, counts = np.unique(y, return_inverse=True, return_counts=True)
        random = check_random_state(self.random_state)
        with one_thread(alone=False), ignoring_warnings(ConvergenceWarning):
            self.axes_ = _axes(X, random)
            each = [
                self._mixtures(X[codes == at] @ self.axes_, random) for at in range(len(counts))
            ]
        parts = [(at, one) for at, mixtures in enumerate(each) for one in mixtures]
        self.owners_ = np.concatenate([np.full(one.n_components, at) for at, one in parts])
        self.means_ = np.concatenate([one.means_ for _, one in parts])
        self.whiteners_ = np.concatenate([one.precisions_cholesky_ for _, one in parts])
        shares = np.concatenate([one.weights_ * counts[at] / len(each[at]) for at, one in parts])
        self.log_heights_ = np.log(shares) + np.linalg.slogdet(self.whiteners_)[1]
        return self

    def _mixtures(self, rows: Floats, random: Any) -> list[GaussianMixture]:
        rows = rows.repeat(2, axis=0) if len(rows) == 1 else rows  # it refuses a lone row
        n_parts = len(rows) // (_ROWS_PER_PART_AND_AXIS * max(rows.shape[1], 8))
        settings = {"max_iter": 25, "tol": 0.01, "init_params": "k-means++", "random_state": random}
        return [
            GaussianMixture(
                min(max(n_parts, 1), _MOST_PARTS), reg_covar=self.ridge, **settings
            ).fit(rows[random.permutation(len(rows))[:_MOST_ROWS]])
            for _ in range(self.n_mixtures if n_parts > 1 else 1)
        ]

    def predict_proba(self, X: Any) -> Floats:
        """Return the posterior's square root, scaled to sum to 1, since it is far too certain."""
        check_is_fitted(self)
        X = validate_data(self, X, dtype=np.float64, reset=False)
        logs = np.full((len(self.classes_), len(X)), -np.inf)
        parts = zip(self.owners_, self.means_, self.whiteners_, self.log_heights_, strict=True)
        with one_thread(alone=False):
            rows = X @ self.axes_
            for owner, mean, whitener, log_height in parts:
                squares = np.square((rows - mean) @ whitener).sum(axis=1)
                logs[owner] = np.logaddexp(logs[owner], log_height - squares / 2)
        return np.asarray(softmax(logs.T / 2, axis=1))

    def predict(self, X: Any) -> Any:
        """Return the likeliest class."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]


def _axes(X: Floats, random: Any) -> Floats:
    """Return the directions to keep, as columns."""
    if X.shape[1] <= _MOST_AXES:
        return np.eye(X.shape[1])
    some = X[random.permutation(len(X))[:_MOST_ROWS]]
    found = randomized_svd(some - some.mean(axis=0), _MOST_AXES, n_iter=2, random_state=random)
    return np.asarray(found[2].T)
