"""Count and take the rows of any table that scikit-learn accepts."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from riskbound._base.inputs import Rows
from riskbound.fitting.sklearn_private import index_rows


def count_rows(X: Any) -> int:
    """Return the number of rows of an array, sparse matrix, data frame or list."""
    return int(X.shape[0]) if getattr(X, "shape", None) else len(X)


def as_rows(rows: ArrayLike) -> Rows:
    """Return positions, given positions or a Boolean mask."""
    given = np.asarray(rows)
    return np.flatnonzero(given) if given.dtype == bool else given.astype(np.intp, copy=False)


def take_rows(X: Any, rows: ArrayLike) -> Any:
    """Return the rows of ``X`` at these positions, in the same kind of table.

    Examples
    --------
    >>> take_rows(["a", "b", "c"], [2, 2, 0])
    ['c', 'c', 'a']
    """
    if X is None:
        return None
    if type(X) is np.ndarray:
        # take is quicker, but would change any other layout, and with it the rounding of sums.
        return X.take(as_rows(rows), axis=0) if X.flags.c_contiguous else X[as_rows(rows)]
    taken = index_rows(X.tocsr() if sparse.issparse(X) else X, as_rows(rows))
    # All of a frame's rows come as a view, through which a step with copy=False would write.
    return taken.copy() if hasattr(X, "iloc") and len(taken) == len(X) else taken
