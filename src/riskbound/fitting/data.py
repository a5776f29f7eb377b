"""A table, its targets and its per-row fit parameters, sliced together."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.base import clone
from sklearn.utils import get_tags

from riskbound._base.refusal import Refusal
from riskbound.fitting.inner_folds import follow_groups, refuse_used_study
from riskbound.fitting.rows import as_rows, count_rows, take_rows


@dataclass(frozen=True, eq=False)
class Data:
    """The rows that candidates are fitted and scored on.

    Parameters
    ----------
    X, y : array, sparse matrix, data frame or list
        Inputs and targets.
    fit_params : mapping
        Keyword arguments for ``fit``. Those with one value per row are sliced with the
        rows, and ``sample_weight`` also goes to a scorer that accepts it.
    groups : array, optional
        Each row's group as the caller named it, for splitters and for searchers.
    y_series : pandas.Series, optional
        ``y`` with the caller's index and name, which a step or a scorer may read.
    """

    X: Any
    y: Any
    fit_params: Mapping[str, Any] = field(default_factory=dict)
    groups: NDArray[Any] | None = None
    y_series: Any = None

    def fit(self, estimator: Any, rows: ArrayLike) -> Any:
        """Return a clone of ``estimator``, fitted on these rows."""
        model = clone(estimator)
        refuse_used_study(model)
        params = self.params(rows)
        if self.groups is not None:
            params = follow_groups(model, self.groups[as_rows(rows)]) | params
        model.fit(self.inputs(model, rows, rows), self.targets(rows), **params)
        return model

    def targets(self, rows: ArrayLike) -> Any:
        """Return these rows' targets, as a series if the caller gave one."""
        return take_rows(self.y, rows) if self.y_series is None else self.y_series.iloc[rows]

    def inputs(self, estimator: Any, rows: ArrayLike, train: ArrayLike) -> Any:
        """Return what ``estimator``, fitted on ``train``, needs to predict ``rows``."""
        if not is_pairwise(estimator):
            return take_rows(self.X, rows)
        X = self.X.tocsr() if sparse.issparse(self.X) else np.asarray(self.X)
        if X.ndim != 2 or X.shape[0] != X.shape[1]:
            raise Refusal(
                f"X has shape {X.shape}, but {type(estimator).__name__} takes a precomputed "
                "kernel or distance matrix. Pass the square matrix between all rows."
            )
        return X[np.ix_(as_rows(rows), as_rows(train))]

    def params(self, rows: ArrayLike, given: Mapping[str, Any] | None = None) -> dict[str, Any]:
        """Return the fit parameters, or else the ``given`` ones, for these rows."""
        return {
            name: take_rows(value, rows) if self._is_per_row(value) else value
            for name, value in (self.fit_params if given is None else given).items()
        }

    def _is_per_row(self, value: Any) -> bool:
        if isinstance(value, str | bytes | Mapping) or getattr(value, "shape", None) == ():
            return False
        sized = hasattr(value, "__len__") or hasattr(value, "shape")
        return sized and count_rows(value) == count_rows(self.X)


def is_pairwise(estimator: Any) -> bool:
    """Say whether ``estimator`` takes a precomputed kernel or distance matrix."""
    return hasattr(estimator, "__sklearn_tags__") and get_tags(estimator).input_tags.pairwise


def are_labels(y: NDArray[Any]) -> bool:
    """Say whether ``y`` is a vector of whole numbers or of text, with nothing missing."""
    if y.ndim != 1 or not len(y):
        return False
    if y.dtype.kind == "f":
        return bool(((np.abs(y) < 2**31) & (y == np.trunc(y))).all())
    if y.dtype.kind == "O":
        return set(map(type, y)) <= {str, np.str_}
    return y.dtype.kind in "biuU"


def encode_labels(y: NDArray[Any]) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """Return the sorted classes, and each row's position among them."""
    if not are_labels(y):
        raise Refusal("The targets are not class labels.")
    if y.dtype != object:
        return np.unique(y, return_inverse=True)
    codes = {label: code for code, label in enumerate(sorted(set(y)))}
    return np.array(list(codes), object), np.fromiter(map(codes.__getitem__, y), np.intp, len(y))
