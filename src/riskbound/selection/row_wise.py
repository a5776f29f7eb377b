"""A fitted model must treat each row on its own, or the rows' losses are not independent."""

import math
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.preprocessing import StandardScaler

from riskbound._base.held_warnings import ignoring_warnings
from riskbound._base.inputs import Rows
from riskbound._base.refusal import Refusal
from riskbound.fitting.data import is_pairwise
from riskbound.fitting.rows import count_rows, take_rows
from riskbound.models.random_pick import RandomPick
from riskbound.selection.candidates import estimator_type, is_own, parts_of, split_pipeline

_ROWS_TRIED = 12


def check_row_wise(transformer: Any, X: Any) -> None:
    """Raise if the first row of ``X`` comes out differently alone than among others.

    This catches ``FunctionTransformer(scale)`` and its like; passing proves nothing.
    """
    with ignoring_warnings():
        batch = transformer.transform(take_rows(X, np.arange(min(count_rows(X), _ROWS_TRIED))))
        alone = transformer.transform(take_rows(X, [0]))
    try:
        batch, alone = _as_numbers(batch), _as_numbers(alone)
    except (TypeError, ValueError):  # text or categories
        if _words_differ(batch, alone):
            raise _refusal(transformer) from None
        return
    sizes = np.abs(np.where(np.isfinite(batch), batch, 0)).max(axis=0)
    rounding = 1e-2 * sizes + 1e-5 * sizes.max(initial=0)
    if alone.shape != batch[:1].shape or not np.allclose(
        alone, batch[:1], atol=rounding, equal_nan=True
    ):
        raise _refusal(transformer)


def check_steps_row_wise(model: Any, X: Any, rows: Rows) -> None:
    """Apply :func:`check_row_wise` to each step of a fitted pipeline, on a few of its ``rows``.

    A last step that hides transformers, or the user's own code, is judged by its answers.
    """
    transformers, (_, final) = split_pipeline(model)
    parameters = final.get_params().values() if hasattr(final, "get_params") else ()
    hides_steps = any(hasattr(each, "transform") for each in parameters)
    hides_steps = hides_steps or any(map(is_own, [final, *parts_of([*parameters])]))
    in_doubt = hides_steps or any(type(step) is not StandardScaler for _, step in transformers)
    if not in_doubt or is_pairwise(model) or not len(rows):
        return
    rows = np.unique(rows)
    X = take_rows(X, rows[:: math.ceil(len(rows) / _ROWS_TRIED)])  # a file may be sorted
    for _, step in transformers:
        check_row_wise(step, X)
        X = step.transform(X)
    if hides_steps and not isinstance(final, RandomPick):  # its members were checked as they won
        _check_predictions(final, X)


def _words_differ(batch: Any, alone: Any) -> bool:
    """Compare the first row's cells that are text on both sides."""
    try:
        first, only = (np.ravel(np.asarray(take_rows(X, [0]), object)) for X in (batch, alone))
    except (TypeError, ValueError, LookupError):  # not a table at all
        return False
    pairs = zip(first, only, strict=False)
    return any(isinstance(a, str) and isinstance(b, str) and a != b for a, b in pairs)


def _check_predictions(model: Any, X: Any) -> None:
    """Judge by its answers a model whose steps are out of reach, as in a vote of pipelines."""
    positions = np.arange(count_rows(X))
    scores = [name for name in ("predict_proba", "decision_function") if _answers(model, name, X)]
    for name in ("predict", *scores[:1]):
        with ignoring_warnings():
            batch, again, *each = (
                np.reshape(np.asarray(getattr(model, name)(take_rows(X, rows))), (len(rows), -1))
                for rows in (positions, positions, *positions[:, None])
            )
        alone = np.vstack(each)
        differs = alone != batch
        if name != "predict" or estimator_type(model) == "regressor":
            differs = np.abs(alone - batch) > 1e-2 * np.ptp(batch) + 1e-5 * np.abs(batch).max()
        # One row may be a tie that rounding broke; a random predictor differs from itself.
        if differs.any(axis=1).sum() > 1 and np.array_equal(batch, again):
            raise _refusal(model)


def _answers(model: Any, method: str, X: Any) -> bool:
    try:
        getattr(model, method)(take_rows(X, np.arange(count_rows(X))))
    except Exception:  # it may be absent, or be there and raise anything, as in FLAML's regressors
        return False
    return True


def _refusal(step: Any) -> Refusal:
    return Refusal(
        f"{type(step).__name__} treats a row differently alone than among others, so a guarantee "
        "would not hold for new rows. Use a step that learns its statistics in fit, such as "
        "StandardScaler."
    )


def _as_numbers(X: Any) -> Any:
    return np.asarray(X.toarray() if sparse.issparse(X) else X, dtype=float)
