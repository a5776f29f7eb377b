"""Columns that give the target away."""

from collections.abc import Sequence
from typing import Any

import joblib
import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from riskbound._base.refusal import Message, Option, Refusal
from riskbound.challenge.examined import Examined, as_frame, column_called
from riskbound.challenge.order import is_monotone, is_sorted
from riskbound.fitting import Data
from riskbound.fitting.rows import take_rows
from riskbound.selection.candidates import split_pipeline

_ROWS_TRIED = 5_000


def refuse_leaks(table: Examined, data: Data, candidates: Sequence[Any]) -> None:
    """Refuse a feature that copies the target, or that counts the rows of a sorted table."""
    if table.words is not None:
        return
    is_in_order = is_sorted(table.y, table.is_classification)
    for at in np.flatnonzero(table.is_feature).tolist():
        name = table.names[at]
        if _copies_target(table, at):
            cause = "is the target under another name"
        elif is_in_order and _counts_rows(table, at):
            cause = "rises with the row, in a table that is sorted by its target"
        else:
            continue
        if _is_used(name, data, candidates[0]):
            raise Refusal(
                f"Column {column_called(name)} {cause}, so it gives the answer away.",
                "Leave it out{how}. If it really is known before the target, and rows are "
                "independent, pass {independent}.",
                how=Message(" with {drop}", drop=Option("drop", name))
                if isinstance(name, str)
                else "",
                independent=Option("independent", True),
            )


def _copies_target(table: Examined, at: int) -> bool:
    codes, column, y = table.codes[at], table.values[:, at], table.y
    if table.is_classification:  # a level for each class, and the reverse
        n_classes = y.max() + 1
        return bool(codes.max() + 1 == n_classes == len(np.unique(codes * n_classes + y)))
    is_known = ~np.isnan(column)
    if at in table.texts or is_known.mean() < 0.9 or codes.max() < 2 or not np.ptp(y[is_known]):
        return False
    pair = np.array([column[is_known], y[is_known]])
    with np.errstate(all="ignore"):
        return bool(
            abs(np.corrcoef(pair / np.abs(pair).max(axis=1, keepdims=True))[0, 1]) > 1 - 1e-6
        )


def _counts_rows(table: Examined, at: int) -> bool:
    is_varied = table.codes[at].max() > table.n_rows / 5
    return bool(is_varied and at not in table.texts and is_monotone(table.values[:, at]))


def _is_used(name: Any, data: Data, candidate: Any) -> bool:
    """Say whether a column gets past a candidate's transformers, which may leave it out."""
    if not (steps := split_pipeline(candidate)[0]):
        return True
    rows = np.sort(
        np.random.default_rng(0).permutation(len(data.y))[
            : min(_ROWS_TRIED, int(0.7 * len(data.y)))
        ]
    )
    X = take_rows(data.X, rows)
    try:
        if (frame := as_frame(X)) is None:
            changed = np.array(X)
            changed[:, name] = changed[::-1, name]
        else:
            X, changed = frame, frame.copy()
            changed[name] = frame[name].to_numpy()[::-1]
        fitted = clone(Pipeline(steps)).fit(X.copy(), data.y[rows])
        return bool(joblib.hash(fitted.transform(X)) != joblib.hash(fitted.transform(changed)))
    except Exception:  # a candidate may raise anything, which the search then reports
        return True
