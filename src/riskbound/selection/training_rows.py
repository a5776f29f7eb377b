"""Checks on the data given to a search. The candidates themselves check the features."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils import column_or_1d, indexable
from sklearn.utils.multiclass import check_classification_targets

from riskbound._base.frames import consolidated
from riskbound._base.inputs import Rows
from riskbound._base.refusal import Refusal
from riskbound.fitting.rows import count_rows


def check_target(y: Any, is_classification: bool) -> NDArray[Any]:
    """Return the target as a vector with no missing value."""
    if y is None:
        raise Refusal("The search requires y to be passed, but the target y is None.")
    # As an object array, a list's NaN does not turn into the text "nan".
    _refuse_missing(np.asarray(y, dtype=object if isinstance(y, list) else None), "target")
    target: NDArray[Any] = column_or_1d(y, warn=True)
    if not is_classification:
        try:
            target = target.astype(float)
        except ValueError as error:
            raise Refusal(
                f"A regressor needs a numeric target ({error}). For classes, use a classifier."
            ) from None
    if target.dtype.kind == "f" and np.isinf(target).any():
        raise Refusal(f"The target is infinite in row {np.isinf(target).argmax()}. Fix it.")
    if is_classification and target.size:
        check_classification_targets(target)
        if target.size > 1 and (target == target[0]).all():
            raise Refusal(
                f"The target has only one class, {target[:1].tolist()[0]!r}, so there is nothing "
                "to learn. Check the target column, or bring rows of the other classes."
            )
    return target


def check_rows(X: Any, y: NDArray[Any]) -> tuple[Any, NDArray[Any]]:
    """Return ``X`` in a form whose rows can be taken, with ``y``, which must be as long."""
    (X,) = indexable(X)
    if count_rows(X) != len(y):
        raise Refusal(f"X has {count_rows(X)} rows but y has {len(y)}. Give one target per row.")
    if len(y) < 2:
        raise Refusal(f"Too few rows to split: n_samples={len(y)}. Bring more rows.")
    return consolidated(X) if type(X) is pd.DataFrame else X, y


def check_groups(groups: Any, n_rows: int) -> Rows | None:
    """Number the groups from 0, in order of first appearance."""
    if groups is None:
        return None
    names = np.asarray(groups, dtype=object if isinstance(groups, list) else None)
    if names.shape != (n_rows,):
        raise Refusal(
            f"groups has shape {names.shape}, but there are {n_rows} rows: give one each."
        )
    _refuse_missing(names, "group")
    return np.asarray(pd.factorize(names)[0], dtype=np.intp)


def group_names(groups: Any, numbers: Rows) -> NDArray[Any]:
    """Return the groups as the caller named them, or their ``numbers`` if names do not sort."""
    names = np.asarray(groups)
    is_mixed = len(set(map(type, groups))) > 1 if names.dtype.kind in "OU" else False
    return numbers if is_mixed else names


def as_series(given: Any, target: NDArray[Any]) -> Any:
    """Return the checked target with the index and name of the ``given`` one, if it has them."""
    if not isinstance(given, pd.Series):
        return None
    return pd.Series(target, given.index, target.dtype, given.name)


def _refuse_missing(values: NDArray[Any], name: str) -> None:
    rows = np.unique(np.nonzero(np.atleast_1d(pd.isna(values)))[0])
    if rows.size:
        raise Refusal(
            f"The {name} is missing (NaN) in {rows.size} of {len(values)} rows, such as "
            f"{rows[:5].tolist()}, counting from 0. Fill it in, or remove those rows."
        )
