"""A linear or kernel classifier of bounded norm, trained on the ramp loss."""

import math
from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, special
from scipy.spatial.distance import cdist
from sklearn.utils import check_random_state, gen_batches

from riskbound._base.inputs import Floats
from riskbound._base.refusal import Refusal
from riskbound.bounds.checks import check_whole
from riskbound.models.two_classes import TwoClassModel

# Each stage is (smoothing, the share of the hinge's excess over the ramp that is taken off).
_STAGES = ((0.2, 0.0), (0.1, 1.0), (0.02, 1.0))
_INSIDE = 1 - 1e-6  # keeps rounding from carrying the function out of the ball


class RampClassifier(TwoClassModel):
    """Seek the function ``f`` of norm at most ``norm`` with the least ``clip(1 - y f(x), 0, 1)``.

    That loss is never below the 0/1 error, and its class's complexity depends on the norm but not
    on the number of features. Its exact minimum is NP-hard to find, so this descends to a local one
    from the hinge loss's. The bounds hold for every function in the ball, and so lose no validity.

    Parameters
    ----------
    norm : float, default 1.0
        The radius of the ball; ``1 / norm`` is the margin.
    kernel : {"linear", "rbf"}
    gamma : float, optional
        The kernel is ``exp(-gamma |x - x'|^2)``; by default ``gamma = 1 / n_features``.
    intercept_scaling : float, default 1.0
        A constant feature, whose weight counts in the norm. 0 means no intercept.
    n_centres : int, default 300
        With ``"rbf"``, ``f`` is built from at most this many training rows, which it stores.
    random_state : int, optional
        Picks those rows.

    Attributes
    ----------
    coef_ : ndarray
        A weight per feature; with ``"rbf"``, per row of ``centres_``.
    intercept_ : float

    Examples
    --------
    >>> RampClassifier(2).fit([[-2], [-1], [1], [2]], [0, 0, 1, 1]).predict([[3]]).tolist()
    [1]
    """

    def __init__(
        self,
        norm: float = 1.0,
        *,
        kernel: str = "linear",
        gamma: float | None = None,
        intercept_scaling: float = 1.0,
        n_centres: int = 300,
        random_state: int | None = None,
    ) -> None:
        self.norm = norm
        self.kernel = kernel
        self.gamma = gamma
        self.intercept_scaling = intercept_scaling
        self.n_centres = n_centres
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Descend on the ball's surface, since stretching ``f`` never raises its ramp loss."""
        self._check_parameters()
        X, signs = self._learning_rows(X, y)
        features, basis = X, None
        if self.kernel == "rbf":
            rows = check_random_state(self.random_state).permutation(len(X))[: int(self.n_centres)]
            self.centres_ = X[rows]
            values, vectors = np.linalg.eigh(self._similarities(self.centres_))
            kept = values > 1e-6 * values[-1]
            basis = vectors[:, kept] / np.sqrt(values[kept])  # orthonormal in the kernel's space
            features = self._similarities(X) @ basis
        signed = np.column_stack([features, np.full(len(X), self.intercept_scaling)])
        signed *= self.norm * signs[:, None]
        weights = _INSIDE * self.norm * _best_direction(signed)
        self.coef_ = weights[:-1] if basis is None else basis @ weights[:-1]
        self.intercept_ = float(weights[-1] * self.intercept_scaling)
        return self

    def decision_function(self, X: Any) -> Floats:
        """Return ``f``, which is positive for the second class."""
        X = self._new_rows(X)
        if self.kernel == "linear":
            return np.asarray(X @ self.coef_ + self.intercept_)
        parts = [self._similarities(X[rows]) @ self.coef_ for rows in gen_batches(len(X), 10_000)]
        return np.asarray(np.concatenate(parts) + self.intercept_)

    def predict(self, X: Any) -> NDArray[Any]:
        """Predict by the sign of ``f``."""
        return self._labels(self.decision_function(X) > 0)

    def ramp_losses(self, X: Any, y: Any) -> Floats:
        """Return each row's ramp loss."""
        return np.clip(1 - self.decision_function(X) * self.signs(y), 0, 1)

    def gram_trace(self, X: Any) -> float:
        """Return the trace of these rows' Gram matrix, the intercept's feature included."""
        X = self._new_rows(X)
        trace = np.square(X).sum() if self.kernel == "linear" else len(X)
        return float(trace + len(X) * self.intercept_scaling**2)

    def _similarities(self, X: Floats) -> Floats:
        gamma = 1 / X.shape[1] if self.gamma is None else self.gamma
        # Expanding the square, as rbf_kernel does, cancels far from the origin, and the matrix
        # then belongs to no kernel.
        return np.asarray(np.exp(-gamma * cdist(X, self.centres_, "sqeuclidean")))

    def _check_parameters(self) -> None:
        if self.kernel not in ("linear", "rbf"):
            raise Refusal(f"kernel must be 'linear' or 'rbf', not {self.kernel!r}.")
        check_whole("n_centres", self.n_centres)
        gamma = 1.0 if self.gamma is None else self.gamma
        scaling = 1.0 if self.intercept_scaling == 0 else self.intercept_scaling
        for name, value in (("norm", self.norm), ("gamma", gamma), ("intercept_scaling", scaling)):
            if not isinstance(value, Real) or not 0 < float(value) < math.inf:
                raise Refusal(
                    f"{name} must be a positive number, fixed without the rows, not {value!r}."
                )


def _best_direction(signed: Floats) -> Floats:
    """Return a unit vector ``u`` whose margins, ``signed @ u``, have a small mean ramp loss."""

    def smoothed(vector: Floats, width: float, relief: float) -> tuple[float, Floats]:
        length = np.linalg.norm(vector)
        unit = vector / length
        margins = signed @ unit
        short, wrong = (1 - margins) / width, -margins / width
        loss = width * np.mean(np.logaddexp(0, short) - relief * np.logaddexp(0, wrong))
        slope = (relief * special.expit(wrong) - special.expit(short)) @ signed / len(signed)
        return float(loss), (slope - unit * (slope @ unit)) / length

    start = signed.mean(axis=0)
    start = start / np.abs(start).max() if start.any() else np.ones_like(start)
    found = [start / np.linalg.norm(start)]
    for stage in _STAGES:
        vector = optimize.minimize(
            smoothed, found[-1], args=stage, jac=True, method="L-BFGS-B", options={"maxiter": 50}
        ).x
        found.append(vector / np.linalg.norm(vector))
    return np.asarray(min(found, key=lambda unit: np.clip(1 - signed @ unit, 0, 1).mean()))
