"""Columns that give the target away."""

from collections.abc import Sequence
from typing import Any

import joblib
import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from riskbound._base.inputs import Rows
from riskbound._base.refusal import Message, Option, Refusal
from riskbound.certificate import Caution
from riskbound.challenge.examined import Examined, column_called
from riskbound.challenge.order import is_monotone, is_sorted
from riskbound.fitting import Data
from riskbound.fitting.rows import take_rows
from riskbound.selection.candidates import split_pipeline
from riskbound.tables.files.frames import as_frame

_ROWS_TRIED = 5_000
_SLIPS = 0.01  # of the rows outside the commonest class, in which a copy may be mistyped
_FEWEST_LEVELS = 10


def find_leaks(table: Examined, data: Data, candidates: Sequence[Any]) -> list[Caution]:
    """Refuse a feature that copies the target, or numbers its classes. Name one that fixes it."""
    if table.words is not None:
        return []
    is_in_order, cautions = is_sorted(table.y, table.is_classification), list[Caution]()
    for at in np.flatnonzero(table.is_feature).tolist():
        name, cause = table.names[at], None
        if _copies_classes(table, at) if table.is_classification else _copies_quantity(table, at):
            cause = "is the target under another name"
        elif is_in_order and _counts_rows(table, at):
            cause = "rises with the row, in a table that is sorted by its target"
        elif table.is_classification and _numbers_classes(table, at):
            cause = "numbers the rows class by class"
        elif cautions or not table.is_classification or not _fixes_class(table, at):
            continue
        first_steps = {repr(split_pipeline(c)[0][:1]): c for c in reversed(candidates)}
        if not any(_is_used(name, data, each) for each in first_steps.values()):
            continue
        if cause:
            raise _refusal(name, cause)
        why = "If it is filled in only once the target is known, the guarantee is false: drop it."
        cautions.append(Caution(f"Column {column_called(name)} alone gives the target.", why))
    return cautions


def _refusal(name: Any, cause: str) -> Refusal:
    return Refusal(
        f"Column {column_called(name)} {cause}, so it gives the answer away.",
        "Leave it out{how}. If it really is known before the target, and rows are independent, "
        "pass {independent}.",
        how=Message(" with {drop}", drop=Option("drop", name)) if isinstance(name, str) else "",
        independent=Option("independent", True),
    )


def _is_function_of(codes: Rows, y: Rows) -> bool:
    """Say whether each level has one class, but for a few slips."""
    counts = np.bincount(codes * (y.max() + 1) + y, minlength=(codes.max() + 1) * (y.max() + 1))
    n_wrong = len(y) - counts.reshape(codes.max() + 1, -1).max(axis=1).sum()
    n_rare = len(y) - np.bincount(y).max()
    return bool(n_rare and n_wrong <= _SLIPS * n_rare)


def _copies_classes(table: Examined, at: int) -> bool:
    """Say whether there is a level for each class, wherever the column is filled in."""
    is_known, n_classes = ~np.isnan(table.values[:, at]), table.y.max() + 1
    if not n_classes <= table.codes[at].max() + 1 <= n_classes + 1 or n_classes > 2_000:
        return False
    rows = is_known if is_known.mean() >= 0.8 else slice(None)
    codes, y = table.codes[at][rows], table.y[rows]
    return _is_function_of(codes, y) and _is_function_of(y, codes)


def _copies_quantity(table: Examined, at: int) -> bool:
    """Say whether the column is the target in other units, on another scale, or rounded."""
    rows = np.flatnonzero(~np.isnan(table.values[:, at]))
    if at in table.texts or len(rows) < 0.8 * table.n_rows or table.codes[at].max() < 2:
        return False
    rows = rows[:: 1 + len(rows) // _ROWS_TRIED]
    column, y = table.values[rows, at], table.y[rows]
    if not np.ptp(y) or not np.ptp(column):
        return False
    pair = np.array([column / np.abs(column).max(), y / np.abs(y).max()])
    if abs(correlation := np.corrcoef(pair)[0, 1]) > 1 - 1e-6:
        return True
    if abs(correlation) < 0.1 or min(map(len, map(np.unique, pair))) < 2 * _FEWEST_LEVELS:
        return False
    signed = np.sign(correlation) * column
    return bool(np.mean(np.diff(signed[np.lexsort([signed, y])]) < 0) <= _SLIPS / 2)


def _counts_rows(table: Examined, at: int) -> bool:
    is_varied = table.codes[at].max() >= _FEWEST_LEVELS
    return bool(is_varied and at not in table.texts and is_monotone(table.values[:, at]))


def _numbers_classes(table: Examined, at: int) -> bool:
    """Say whether whole numbers, one for each row, were dealt out to one class after another."""
    codes = table.codes[at]
    if at in table.texts or codes.max() + 1 < table.n_rows or np.any(table.values[:, at] % 1):
        return False
    is_sizeable = table.n_rows - np.bincount(table.y).max() >= _FEWEST_LEVELS
    return bool(
        is_sizeable and np.count_nonzero(np.diff(table.y[np.argsort(codes)])) == table.y.max()
    )


def _fixes_class(table: Examined, at: int) -> bool:
    """Say whether a few levels, or being blank, tell the class."""
    is_few = table.codes[at].max() < min(50, table.n_rows / 10)
    codes = table.codes[at] if is_few else np.isnan(table.values[:, at]).astype(np.intp)
    return bool(codes.any()) and _is_function_of(codes, table.y)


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
