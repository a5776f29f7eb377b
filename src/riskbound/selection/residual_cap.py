"""The default cap where there is a model to ask: its largest error on rows that it did not fit.

That grows with the rows, so a heavy tail is not cut off, and it shrinks for a good model, whose
bound a wide cap would loosen. Only learning rows are read, so any rule here is valid.
"""

import math
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from riskbound._base.inputs import Rows
from riskbound._base.refusal import Refusal
from riskbound.fitting import PredictionScorer
from riskbound.metrics.capped import cap_at, cap_spanning, middle_span
from riskbound.selection.folds import ShuffledFolds, selection_splits
from riskbound.selection.problem import Problem
from riskbound.selection.trials import Choice

_MOST_ROWS_FITTED = 5_000
_FLOOR = 0.01  # of the targets' middle span, so that a perfect fit has a cap too


def residual_cap(problem: Problem, learn: Rows, choice: Choice, winner: Any) -> dict[str, float]:
    """Return each capped metric's cap, for the unfitted ``winner`` of the rows ``learn``."""
    y = problem.data.y[learn]
    largest = _out_of_fold(problem, learn, winner)
    if not largest <= np.ptp(y):
        # On half of the rows a model may fail, or go wild where the winner does not.
        predictions = choice.model.predict(problem.data.inputs(choice.model, learn, learn))
        largest = max(float(np.ptp(y)), _largest_error(y, predictions, learn))
    with suppress(Refusal):
        return cap_at(max(largest, _FLOOR * middle_span(y)))
    return cap_spanning(y)


def _out_of_fold(problem: Problem, learn: Rows, candidate: Any) -> float:
    """Return the largest error over two folds, or NaN if they cannot be made or fitted."""
    try:
        splits = selection_splits(problem, learn, ShuffledFolds(2))
    except Refusal:
        return math.nan
    generator = np.random.default_rng(problem.design.seed)

    def thinned(rows: Rows) -> Rows:
        if len(rows) <= _MOST_ROWS_FITTED:
            return rows
        return rows[np.sort(generator.choice(len(rows), _MOST_ROWS_FITTED, replace=False))]

    # Every row is still predicted, since the largest error is in one of them.
    splits = [(thinned(train), test) for train, test in splits]
    fitter = replace(problem.fitter, progress=False)
    scores = fitter.score([candidate], problem.data, splits, PredictionScorer(_largest_error))
    return float(scores.test.max())


def _largest_error(y_true: Any, y_pred: Any, rows: Rows) -> float:
    return float(np.abs(y_true - np.ravel(y_pred)).max())
