"""scikit-learn's multi-layer perceptron, with a learning rate that falls."""

import math
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from riskbound._base.held_warnings import ignoring_warnings
from riskbound._base.inputs import Floats
from riskbound._base.threads import one_thread

_FIRST_RATE, _LAST_RATE, _FEWEST_EPOCHS = 0.004, 0.0004, 6


class _Network(BaseEstimator):
    def __init__(
        self,
        hidden_layer_sizes: tuple[int, ...] = (128, 64),
        most_rows_seen: int = 2_000_000,
        random_state: Any = None,
    ) -> None:
        self.hidden_layer_sizes = hidden_layer_sizes
        self.most_rows_seen = most_rows_seen
        self.random_state = random_state

    def _fit(self, kind: type, X: Any, y: Any, can_stop_early: bool) -> Self:
        n_epochs = min(max(self.most_rows_seen // len(X), _FEWEST_EPOCHS), 40)
        network = kind(
            hidden_layer_sizes=self.hidden_layer_sizes,
            alpha=0.01,
            batch_size=min(256, math.ceil(len(X) / 8)),
            learning_rate_init=_FIRST_RATE,
            max_iter=n_epochs,
            early_stopping=can_stop_early and len(X) >= 1_000,
            n_iter_no_change=4,
            random_state=self.random_state,
        )
        quiet = ignoring_warnings(ConvergenceWarning)
        with quiet, one_thread(alone=False):
            network.fit(X, y)
            # Adam's steps do not shrink, so it ends wherever its last batches threw it.
            settling = {"learning_rate_init": _LAST_RATE, "max_iter": 1 + network.n_iter_ // 6}
            network.set_params(warm_start=True, early_stopping=False, **settling)
            network.best_loss_ = np.inf
            network.fit(X, y)
        self.network_ = network
        return self

    def _inputs(self, X: Any) -> Any:
        check_is_fitted(self)
        return validate_data(self, X, dtype=np.float64, reset=False)


class NetworkClassifier(ClassifierMixin, _Network):
    """Train in single precision until held-out rows stop gaining, then a little more, slowly.

    Parameters
    ----------
    hidden_layer_sizes : tuple of int
    most_rows_seen : int
        Limits the epochs on a long table.
    random_state : int, optional
    """

    def fit(self, X: Any, y: Any) -> Self:
        """Fit on scaled inputs."""
        X, y = validate_data(self, X, y, dtype=np.float32)
        check_classification_targets(y)
        self.classes_, numbers, counts = np.unique(y, return_inverse=True, return_counts=True)
        return self._fit(
            MLPClassifier, X, numbers, 1 < len(counts) < len(y) / 20 and counts.min() > 1
        )

    def predict(self, X: Any) -> Any:
        """Return the likeliest class."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def predict_proba(self, X: Any) -> Floats:
        """Return a column of probabilities for each of ``classes_``."""
        X = self._inputs(X)
        if len(self.classes_) == 1:
            return np.ones((len(X), 1))
        return np.asarray(self.network_.predict_proba(X))


class NetworkRegressor(RegressorMixin, _Network):
    """As :class:`NetworkClassifier`, for a quantity."""

    def fit(self, X: Any, y: Any) -> Self:
        """Fit on scaled inputs. The targets may have any scale."""
        X, y = validate_data(self, X, y, dtype=np.float32, y_numeric=True)
        self.centre_, self.spread_ = float(y.mean()), float(y.std() or 1)
        return self._fit(MLPRegressor, X, np.float32((y - self.centre_) / self.spread_), True)

    def predict(self, X: Any) -> Floats:
        """Return the predictions."""
        X = self._inputs(X)
        return np.asarray(self.network_.predict(X) * self.spread_ + self.centre_)
