"""Linear regression in whole steps, so that its rules can be counted."""

import math
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from riskbound._base.inputs import Floats
from riskbound.bounds.checks import check_between, check_whole


class StagewiseRegressor(RegressorMixin, BaseEstimator):
    """A linear model whose coefficients are whole multiples of one step, and few steps in all.

    From a constant, each step moves the one coefficient, or the intercept, that lowers the squared
    error most. So there are finitely many such models. Scale the columns first.

    Parameters
    ----------
    n_steps : int, default 20
        The most that the coefficients' and the intercept's sizes add up to, in steps.
    step : float, default 0.1
        The size of a step, as a share of ``spread``.
    centre, spread : float, optional
        The constant to start from, and the target's unit; by default its mean and standard
        deviation. ``Complexity`` learns them from set-aside rows, since a bound needs them fixed.

    Attributes
    ----------
    steps_ : ndarray of int
        The steps taken along each column, and last those of the intercept.
    coef_, intercept_ : ndarray and float
    centre_, spread_ : float

    Examples
    --------
    >>> model = StagewiseRegressor(step=0.5, centre=0, spread=1)
    >>> model.fit([[-1, 0], [1, 0], [0, 1], [0, -1]], [-1.1, 1.1, 0.1, -0.1]).coef_.tolist()
    [1.0, 0.0]
    """

    def __init__(
        self,
        n_steps: int = 20,
        *,
        step: float = 0.1,
        centre: float | None = None,
        spread: float | None = None,
    ) -> None:
        self.n_steps = n_steps
        self.step = step
        self.centre = centre
        self.spread = spread

    def fit(self, X: Any, y: Any) -> Self:
        """Take steps until none helps, or the next would pass ``n_steps``."""
        X, y = validate_data(self, X, y, dtype=np.float64, y_numeric=True)
        n_steps = check_whole("n_steps", self.n_steps)
        self.centre_ = float(np.mean(y) if self.centre is None else self.centre)
        self.spread_ = float(np.std(y) or 1 if self.spread is None else self.spread)
        check_between("step and spread", [self.step, self.spread_], 1e-300, 1e300)
        check_between("centre", self.centre_, -1e300, 1e300)
        size, columns = self.step * self.spread_, np.column_stack([X, np.ones(len(X))])
        residuals, steps = (y - self.centre_) / size, np.zeros(columns.shape[1], dtype=np.int64)
        squares = np.square(columns).sum(axis=0)
        for _ in range(4 * n_steps):  # a step may undo an earlier one
            pulls = residuals @ columns
            gains, signs = 2 * np.abs(pulls) - squares, np.where(pulls > 0, 1, -1)
            if np.abs(steps).sum() == n_steps:
                gains[signs * steps >= 0] = 0
            if not gains[best := gains.argmax()] > 0:
                break
            steps[best] += signs[best]
            residuals -= signs[best] * columns[:, best]
        self.steps_, self.coef_ = steps, size * steps[:-1]
        self.intercept_ = self.centre_ + size * float(steps[-1])
        return self

    def predict(self, X: Any) -> Floats:
        """Apply the linear model."""
        check_is_fitted(self)
        X = validate_data(self, X, dtype=np.float64, reset=False)
        return np.asarray(X @ self.coef_ + self.intercept_)

    def count_rules(self) -> int:
        """Count the models that a fit on these columns could return, at this centre and spread.

        Those with ``i`` non-zero entries differ in their places, their signs, and their sizes:
        ``i`` positive whole numbers with a sum of at most ``n_steps``.
        """
        places, most = len(self.steps_), int(self.n_steps)
        sizes = range(min(places, most) + 1)
        return sum((math.comb(places, i) * math.comb(most, i)) << i for i in sizes)
