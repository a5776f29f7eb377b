"""An order of the rows that owes nothing to their positions.

The order settles ties and is the order of every fit. A file's own order may tell of other rows,
as when it was sorted by a model's score. A hash of each row alone cannot, and it keeps the order
of any two rows when others are dropped.
"""

import hashlib
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from riskbound._base.inputs import Rows


def content_order(X: Any, y: NDArray[Any], seed: int) -> Rows:
    """Return the rows' positions, sorted by a seeded hash of each row's values and target."""
    with np.errstate(over="ignore"):
        keys = [
            hashlib.blake2b(f"{seed} {target!r} ".encode() + content, digest_size=16).digest()
            for target, content in zip(y.tolist(), _contents(X), strict=True)
        ]
    return np.argsort(np.array(keys), kind="stable")


def _contents(X: Any) -> Iterator[bytes]:
    """Yield each row as bytes: the same for dense and sparse, and whatever the last bits are."""
    if sparse.issparse(X):
        X = sparse.csr_array(X, dtype=np.float32, copy=True)
        X.sum_duplicates()
        X.eliminate_zeros()
        for start, stop in pairwise(X.indptr):
            yield X.indices[start:stop].astype(np.int64).tobytes() + X.data[start:stop].tobytes()
        return
    for row in X if isinstance(X, list) else np.asarray(X):
        try:
            values = np.asarray(row, dtype=np.float32).ravel()
        except (TypeError, ValueError):  # text or categories
            yield repr(row.tolist() if isinstance(row, np.ndarray) else row).encode()
        else:
            columns = np.flatnonzero(values)
            yield columns.astype(np.int64).tobytes() + values[columns].tobytes()
