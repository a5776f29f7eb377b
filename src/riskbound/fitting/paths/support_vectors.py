"""Support vector machines: one matrix of distances for all gamma, one kernel for all C.

libsvm stops at a tolerance, so a kernel that differs in its last digit can give a model that
differs in its fourth. Hence its own arithmetic is repeated here: a dot product for each pair,
where a matrix product would be quicker, and the C library's exponential.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import special
from sklearn import config_context
from sklearn.base import clone
from sklearn.svm import SVC, SVR
from sklearn.utils.validation import validate_data

from riskbound._base.inputs import Floats
from riskbound.fitting.data import encode_labels
from riskbound.fitting.paths.shared_path import (
    MEMORY_LIMIT,
    Responses,
    SharedPath,
    is_amount,
    require,
)
from riskbound.fitting.rows import take_rows

# The cost of a kernel entry inside libsvm, relative to one pass over a shared matrix.
LIBSVM_COST = 5
ENTRIES_PER_BLOCK = 2**16
EXP_ERROR = 1e-14  # Far more than NumPy's exponential and the C library's differ by.


class SupportVectorPath(SharedPath):
    """Hand libsvm the kernel that it would compute, as a matrix."""

    types = (SVC, SVR)
    varied = ("C", "gamma", "epsilon")
    fixed = (
        *("break_ties", "cache_size", "class_weight", "coef0", "decision_function_shape"),
        *("degree", "kernel", "max_iter", "probability", "random_state", "shrinking"),
        *("tol", "verbose"),
    )

    @staticmethod
    def accepts(estimator: Any) -> bool:
        return (
            estimator.kernel in ("rbf", "linear", "poly")
            and (estimator.gamma in ("scale", "auto") or is_amount(estimator.gamma))
            and is_amount(estimator.C)
            and is_amount(estimator.epsilon)
            and estimator.C > 0
            and getattr(estimator, "probability", False) in (False, "deprecated")
        )

    def fit(self, X: Any, y: NDArray[Any], weights: Any) -> None:
        require(16 * len(y) ** 2 <= MEMORY_LIMIT)
        # libsvm drops weightless rows and then misnumbers the columns of a given kernel.
        require(weights is None or np.min(weights) > 0)
        self.template = clone(self.members[0])
        self.X = validate_data(self.template, X, dtype=np.float64, order="C")
        self.models = [clone(member) for member in self.members]
        gammas = [self._gamma(member.gamma) for member in self.members]
        waiting = sorted(range(len(gammas)), key=lambda at: (gammas[at], self.models[at].C))
        # libsvm computes little more than the kernel rows of the support vectors. While
        # those are few, or few fits remain, whole matrices would cost more than they save.
        share = 0.5 if len(waiting) > 2 * LIBSVM_COST else 0.0
        self.unshared = []
        while waiting and LIBSVM_COST * share * len(waiting) < 1 + len(
            {gammas[at] for at in waiting}
        ):
            self.unshared.append(waiting.pop(0))
            share = len(self.models[self.unshared[-1]].fit(X, y, weights).support_) / len(y)
        self.shared: dict[float, list[int]] = {}
        for position in waiting:
            self.shared.setdefault(gammas[position], []).append(position)
        if self.shared:
            self._fit_shared(y, weights)
        self.classes = getattr(self.models[0], "classes_", None)

    def respond(self, method: str, X: Any) -> Responses:
        for position in self.unshared:
            yield position, getattr(self.models[position], method)(X)
        if not self.shared:
            return
        X = validate_data(self.template, X, dtype=np.float64, order="C", reset=False)
        parts: dict[int, list[NDArray[Any]]] = {}
        for block in _blocks(len(X), MEMORY_LIMIT // (32 * len(self.X))):
            pairs = self.kernel.test_pairs(X[block])
            matrix = np.empty_like(pairs)
            for gamma, positions in self.shared.items():
                self.kernel.fill_test(pairs, gamma, out=matrix)
                with config_context(assume_finite=True):
                    for position in positions:
                        response = getattr(self.models[position], method)(matrix)
                        parts.setdefault(position, []).append(response)
        for position, responses in parts.items():
            yield position, np.concatenate(responses)

    def _fit_shared(self, y: NDArray[Any], weights: Any) -> None:
        require(y.dtype.kind != "f" or np.isfinite(y).all())
        if isinstance(self.template, SVC):
            # libsvm takes the rows class by class anyway. Sorting them saves cache misses.
            order = np.argsort(encode_labels(y)[1], kind="stable")
            self.X, y, weights = self.X[order], y[order], take_rows(weights, order)
        self.kernel = _Kernel(self.template, self.X)
        pairs = self.kernel.training_pairs()
        matrix = np.empty_like(pairs)
        for gamma, positions in self.shared.items():
            self.kernel.fill_training(pairs, gamma, out=matrix)
            with config_context(assume_finite=True):
                for position in positions:
                    self.models[position].kernel = "precomputed"
                    self.models[position].fit(matrix, y, weights)

    def _gamma(self, setting: str | float) -> float:
        if setting == "scale":
            variance = self.X.var()
            return float(1 / (self.X.shape[1] * variance)) if variance else 1.0
        return 1 / int(self.X.shape[1]) if setting == "auto" else float(setting)


@dataclass(frozen=True)
class _Kernel:
    """The kernel of ``model``, but for its ``gamma``, against the training rows ``X``."""

    model: Any
    X: Floats

    def training_pairs(self) -> Floats:
        """Return the lower triangle of squared distances for RBF, or else of dot products."""
        X = self.X
        pairs, squares = np.empty((len(X), len(X))), np.vecdot(X, X)
        for block, known in _lower_triangle(len(X)):
            values = np.vecdot(X[block, None], X[known])
            if self.model.kernel == "rbf":
                values = squares[block, None] + squares[known] - 2 * values
            pairs[block, known] = values
        return pairs

    def test_pairs(self, X: Floats) -> Floats:
        """Return the same for new rows, for which libsvm subtracts before it multiplies."""
        if self.model.kernel != "rbf":
            return np.asarray(np.vecdot(X[:, None], self.X))
        pairs = np.empty((len(X), len(self.X)))
        for block in _blocks(len(X), ENTRIES_PER_BLOCK // self.X.size):
            gaps = X[block, None] - self.X
            pairs[block] = np.vecdot(gaps, gaps)
        return pairs

    def fill_training(self, pairs: Floats, gamma: float, *, out: Floats) -> None:
        """Write the whole training matrix, given its lower triangle of pairs."""
        for block, known in _lower_triangle(len(pairs)):
            self._fill(pairs[block, known], gamma, out[block, known], _exp_in_single)
            out[: block.start, block] = out[block, : block.start].T

    def fill_test(self, pairs: Floats, gamma: float, *, out: Floats) -> None:
        """Write the matrix of new rows against the training rows."""
        self._fill(pairs, gamma, out, _exp)

    @np.errstate(all="ignore")  # What overflows is left to libsvm, which does not warn of it.
    def _fill(self, pairs: Floats, gamma: float, out: Floats, exp: Any) -> None:
        for block in _blocks(len(pairs), ENTRIES_PER_BLOCK // pairs.shape[1]):
            if self.model.kernel == "rbf":
                values = exp(-gamma * pairs[block])
            elif self.model.kernel == "poly":
                values = _power(gamma * pairs[block] + self.model.coef0, self.model.degree)
            else:
                values = pairs[block]
            require(np.isfinite(values).all())
            out[block] = values


def _blocks(count: int, size: int) -> list[slice]:
    """Cut ``range(count)`` into slices of this size, or of one."""
    step = max(1, size)
    return [slice(start, min(start + step, count)) for start in range(0, count, step)]


def _lower_triangle(count: int) -> list[tuple[slice, slice]]:
    return [(block, slice(block.stop)) for block in _blocks(count, 64)]


def _exp(values: Floats) -> Any:
    """Return the C library's exponential; NumPy's own can differ in the last digit."""
    return special.inv_boxcox(values, 0.0)


def _exp_in_single(values: Floats) -> Any:
    """Return :func:`_exp` in single precision, to which libsvm rounds it for training.

    NumPy's is several times faster, and serves unless it falls next to a rounding boundary.
    """
    quick = np.exp(values)
    low, high = ((quick * (1 + side * EXP_ERROR)).astype(np.float32) for side in (-1, 1))
    if (doubtful := low != high).any():
        low[doubtful] = _exp(values[doubtful])
    return low


def _power(base: Floats, degree: int) -> Floats:
    """Raise to a power by repeated squaring, in libsvm's order."""
    result = np.ones_like(base)
    while degree > 0:
        if degree % 2:
            result *= base
        base, degree = base * base, degree // 2
    return result
