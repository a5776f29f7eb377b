"""What the classifiers with a Gaussian posterior share."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import optimize
from sklearn.utils import check_random_state

from riskbound._base.inputs import Floats
from riskbound._base.refusal import Refusal


class GibbsMixin:
    """A classifier that predicts by a draw from its posterior, or by the posterior's vote."""

    predictor: str
    random_state: Any
    classes_: NDArray[Any]
    predict: Callable[..., NDArray[Any]]
    predict_proba: Callable[..., Floats]

    def predict_distribution(self, X: Any) -> tuple[NDArray[Any], Floats]:
        """Return what :meth:`predict` may answer, a row per class, and the probability of each."""
        if self.predictor == "vote":
            return self.predict(X)[None], np.ones((1, 1))
        chances = self.predict_proba(X).T
        return np.broadcast_to(self.classes_[:, None], chances.shape), chances

    def _check_predictor(self) -> None:
        if self.predictor not in ("gibbs", "vote"):
            raise Refusal(f"predictor must be 'gibbs' or 'vote', not {self.predictor!r}.")

    def _set_aside(self, X: Any, y: Any, share: float) -> tuple[Any, Any, Any, Any]:
        """Return ``X`` and ``y`` for the posterior, and then a random share for the prior."""
        order = check_random_state(self.random_state).permutation(len(y))
        aside, rows = np.split(order, [int(share * len(y))])
        return X[rows], y[rows], X[aside], y[aside]


def unit_rows(X: Floats) -> Floats:
    """Append a constant to each row, and scale the row to length 1."""
    X = np.column_stack([X, np.ones(len(X))])
    X /= np.abs(X).max(axis=1, keepdims=True)  # so that squares cannot overflow
    return np.asarray(X / np.linalg.norm(X, axis=1, keepdims=True))


def minimise(objective: Callable[[Floats], tuple[float, Floats]], start: Floats) -> Floats:
    """Descend from ``start``, given a function that returns its value and its gradient."""
    options = {"maxiter": 100, "ftol": 1e-5}
    found = optimize.minimize(objective, start, jac=True, method="L-BFGS-B", options=options)
    return np.asarray(found.x)
