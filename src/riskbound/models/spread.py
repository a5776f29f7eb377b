"""How far off a regressor tends to be, row by row."""

from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.ensemble import RandomForestRegressor
from sklearn.feature_selection import r_regression
from sklearn.metrics import mean_pinball_loss
from sklearn.pipeline import Pipeline

from riskbound._base.inputs import Floats
from riskbound.models.blend import Blend

MOST_ROWS = 10_000
_FEWEST_ROWS, _MOST_COLUMNS, _TREES = 30, 40, 40
_SHARES = (0.15, 0.3, 0.5, 0.7, 0.9)  # of the forest, beside a constant
_LARGEST = 1e30  # a forest reads float32


class Spread(BaseEstimator):
    """A positive scale for each row: a forest fitted to absolute errors, pulled toward their mean.

    The forest reads the prediction and what the model's last step reads, so it needs no column
    that the model leaves out.

    Parameters
    ----------
    coverage : float
        The pull is chosen for this quantile of the errors.
    random_state : int
    """

    def __init__(self, coverage: float = 0.9, random_state: int = 0) -> None:
        self.coverage = coverage
        self.random_state = random_state

    def learn(self, model: Any, X: Any, prediction: Floats, errors: Floats) -> Self:
        """Learn from a model's out-of-fold predictions for ``X``, and their absolute errors."""
        self.mean_, self.forest_ = float(errors.mean()) or 1.0, None
        if len(errors) < _FEWEST_ROWS or np.ptp(errors) == 0:
            return self
        # The one or two worst errors would otherwise set their neighbours' widths.
        sizes = np.minimum(errors, max(np.quantile(errors, 0.99), self.mean_)) / self.mean_
        features = _last_inputs(model, X)
        self.columns_ = np.arange(features.shape[1])
        if features.shape[1] > _MOST_COLUMNS:
            filled = features if sparse.issparse(features) else _bounded(features)
            ranks = np.argsort(-np.abs(r_regression(filled, sizes)), kind="stable")
            self.columns_ = np.sort(ranks[:_MOST_COLUMNS])
        self.centre_ = float(np.median(prediction))
        self.forest_ = RandomForestRegressor(
            _TREES,
            min_samples_leaf=round(np.sqrt(len(errors)) / 2) + 2,
            max_features=0.4,
            oob_score=True,
            random_state=self.random_state,
        ).fit(self._table(features, prediction), sizes)
        guesses = self.forest_.oob_prediction_
        del self.forest_.oob_prediction_

        def loss(share: float) -> float:
            spread = share * guesses + 1 - share
            reach = spread * np.quantile(errors / spread, self.coverage)
            return float(mean_pinball_loss(errors, reach, alpha=self.coverage))

        self.share_ = min(_SHARES, key=loss)
        return self

    def of(self, model: Any, X: Any, prediction: Floats) -> Floats:
        """Return the spread of each row of ``X``, given the model's predictions."""
        if self.forest_ is None:
            return np.full(len(prediction), self.mean_)
        table = self._table(_last_inputs(model, X) if len(self.columns_) else None, prediction)
        return np.asarray(
            self.mean_ * (self.share_ * self.forest_.predict(table) + 1 - self.share_)
        )

    def _table(self, features: Any, prediction: Floats) -> Floats:
        columns = [(prediction - self.centre_) / self.mean_]
        if len(self.columns_):
            kept = features[:, self.columns_]
            columns.append(kept.toarray() if sparse.issparse(kept) else kept)
        return np.asarray(np.clip(np.column_stack(columns), -_LARGEST, _LARGEST))


def _last_inputs(model: Any, X: Any) -> Any:
    """Return the numbers that a model's last step reads; those of its first member, for a blend."""
    model = model.members[0] if isinstance(model, Blend) else model
    while isinstance(model, Pipeline):
        for _, step in model.steps[:-1]:
            X = step.transform(X) if hasattr(step, "transform") else X
        model = model.steps[-1][1]
    if sparse.issparse(X):
        return sparse.csr_array(X, dtype=float)
    if isinstance(X, pd.DataFrame):  # a model may read categories or text itself
        return X.apply(_as_numbers).to_numpy(float, na_value=np.nan)
    X = np.asarray(X)
    return X.astype(float) if X.ndim == 2 and X.dtype.kind in "biuf" else np.empty((len(X), 0))


def _as_numbers(column: Any) -> Any:
    return column.astype(float) if column.dtype.kind in "biuf" else np.zeros(len(column))


def _bounded(table: Floats) -> Floats:
    return np.clip(np.nan_to_num(table), -_LARGEST, _LARGEST)
