"""Kernel matrices on which libsvm gives the very model and answers that it would by itself.

libsvm stops at a tolerance, so a kernel that differs in its last digit can give a model that
differs in its fourth. Hence its own arithmetic is repeated here: a dot product for each pair,
where a matrix product would be quicker, and the C library's exponential.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import special

from riskbound.fitting.paths.base import require

Matrix = NDArray[np.float64]
ENTRIES_PER_BLOCK = 2**16
EXP_ERROR = 1e-14  # Far more than NumPy's exponential and the C library's differ by.


@dataclass(frozen=True)
class Kernel:
    """The kernel of ``model``, but for its ``gamma``, against the training rows ``X``."""

    model: Any
    X: Matrix

    def training_pairs(self) -> Matrix:
        """Return the lower triangle of squared distances for RBF, or else of dot products."""
        X = self.X
        pairs, squares = np.empty((len(X), len(X))), np.vecdot(X, X)
        for block, known in _lower_triangle(len(X)):
            values = np.vecdot(X[block, None], X[known])
            if self.model.kernel == "rbf":
                values = squares[block, None] + squares[known] - 2 * values
            pairs[block, known] = values
        return pairs

    def test_pairs(self, X: Matrix) -> Matrix:
        """Return the same for new rows, for which libsvm subtracts before it multiplies."""
        if self.model.kernel != "rbf":
            return np.asarray(np.vecdot(X[:, None], self.X))
        pairs = np.empty((len(X), len(self.X)))
        for block in blocks(len(X), ENTRIES_PER_BLOCK // self.X.size):
            gaps = X[block, None] - self.X
            pairs[block] = np.vecdot(gaps, gaps)
        return pairs

    def fill_training(self, pairs: Matrix, gamma: float, *, out: Matrix) -> None:
        """Write the whole training matrix, given its lower triangle of pairs."""
        for block, known in _lower_triangle(len(pairs)):
            self._fill(pairs[block, known], gamma, out[block, known], _exp_in_single)
            out[: block.start, block] = out[block, : block.start].T

    def fill_test(self, pairs: Matrix, gamma: float, *, out: Matrix) -> None:
        """Write the matrix of new rows against the training rows."""
        self._fill(pairs, gamma, out, _exp)

    @np.errstate(all="ignore")  # What overflows is left to libsvm, which does not warn of it.
    def _fill(self, pairs: Matrix, gamma: float, out: Matrix, exp: Any) -> None:
        for block in blocks(len(pairs), ENTRIES_PER_BLOCK // pairs.shape[1]):
            if self.model.kernel == "rbf":
                values = exp(-gamma * pairs[block])
            elif self.model.kernel == "poly":
                values = _power(gamma * pairs[block] + self.model.coef0, self.model.degree)
            else:
                values = pairs[block]
            require(np.isfinite(values).all())
            out[block] = values


def blocks(count: int, size: int) -> list[slice]:
    """Cut ``range(count)`` into slices of this size, or of one."""
    step = max(1, size)
    return [slice(start, min(start + step, count)) for start in range(0, count, step)]


def _lower_triangle(count: int) -> list[tuple[slice, slice]]:
    return [(block, slice(block.stop)) for block in blocks(count, 64)]


def _exp(values: Matrix) -> Any:
    """Return the C library's exponential; NumPy's own can differ in the last digit."""
    return special.inv_boxcox(values, 0.0)


def _exp_in_single(values: Matrix) -> Any:
    """Return :func:`_exp` in single precision, to which libsvm rounds it for training.

    NumPy's is several times faster, and serves unless it falls next to a rounding boundary.
    """
    quick = np.exp(values)
    low, high = ((quick * (1 + side * EXP_ERROR)).astype(np.float32) for side in (-1, 1))
    if (doubtful := low != high).any():
        low[doubtful] = _exp(values[doubtful])
    return low


def _power(base: Matrix, degree: int) -> Matrix:
    """Raise to a power by repeated squaring, in libsvm's order."""
    result = np.ones_like(base)
    while degree > 0:
        if degree % 2:
            result *= base
        base, degree = base * base, degree // 2
    return result
