"""Ridge regression and classification: one Gram matrix for all penalties."""

from collections.abc import Sequence
from copy import copy
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import linalg
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.utils import check_array
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.validation import validate_data

from riskbound.fitting.data import encode_labels
from riskbound.fitting.paths.shared_path import LeftOut, Responses, SharedPath, is_amount, require
from riskbound.fitting.sklearn_private import check_parameters

# Leave-one-out divides by one minus the leverage. Within these limits that costs at most
# about eight of the sixteen digits, and a decision this close to a tie is refitted.
LARGEST_AMPLIFICATION = 1e8
SMALLEST_MARGIN = 1e-6


class RidgePath(SharedPath):
    """Centre the rows and form their Gram matrix once; solve it for each ``alpha``.

    The arithmetic is the plain fit's, step for step. An eigendecomposition would round
    differently, and costs about as much as thirty Cholesky solves.
    """

    types = (Ridge, RidgeClassifier)
    varied = ("alpha",)
    fixed = (
        *("class_weight", "copy_X", "fit_intercept", "max_iter"),
        *("positive", "random_state", "solver", "tol"),
    )

    @staticmethod
    def accepts(estimator: Any) -> bool:
        return (
            is_amount(estimator.alpha)
            and estimator.solver in ("auto", "cholesky")
            and estimator.positive is False
        )

    def fit(self, X: Any, y: NDArray[Any], weights: Any) -> None:
        self.template = copy(self.members[0])
        check_parameters(self.template)
        X = self._numbers(X, reset=True)
        if weights is not None:
            weights = check_array(weights, ensure_2d=False, dtype=X.dtype, order="C")
            require(weights.shape == y.shape and weights.min() >= 0 and weights.any())
        if isinstance(self.template, RidgeClassifier):
            targets, weights = self._signs(y, weights, X.dtype)
        else:
            require(y.dtype.kind in "biuf" and np.isfinite(y).all())
            targets = y.astype(X.dtype)
        self.X_mean, self.y_mean = np.zeros(X.shape[1], X.dtype), X.dtype.type(0)
        if self.template.fit_intercept:
            self.X_mean = np.average(X, axis=0, weights=weights)
            self.y_mean = np.average(targets, axis=0, weights=weights)
            X, targets = X - self.X_mean, targets - self.y_mean
        targets = targets.reshape(len(X), -1)
        if weights is not None and (weights != 1).any():
            roots = np.sqrt(weights)[:, None]
            X, targets = X * roots, targets * roots
        self.X, self.targets, self.weights = X, targets, weights
        self.is_wide = X.shape[1] > len(X)
        self.gram = X @ X.T if self.is_wide else X.T @ X
        self.right_side = targets if self.is_wide else X.T @ targets
        require(np.isfinite(self.gram).all())

    def respond(self, method: str, X: Any) -> Responses:
        X = self._numbers(X, reset=False)
        for position, member in enumerate(self.members):
            coefficients = self._coefficients(member.alpha)
            if coefficients is not None:
                scores = X @ coefficients
                scores += self.y_mean - self.X_mean @ coefficients
                yield position, self._decide(scores) if method == "predict" else scores

    @classmethod
    def leave_one_out(cls, members: Sequence[Any], X: Any, y: Any) -> LeftOut:
        # Balanced class weights would change with the row left out.
        require(not getattr(members[0], "class_weight", None))
        path = cls(members, X, y, None)
        require(path.X.dtype == np.float64)
        basis, singular, _ = linalg.svd(path.X, full_matrices=False)
        spectrum, projected = singular**2, basis.T @ path.targets
        smallest = 0.0 if path.is_wide else spectrum[-1]
        for position, member in enumerate(members):
            if smallest + member.alpha <= spectrum[0] / LARGEST_AMPLIFICATION:
                continue
            condition = (spectrum[0] + member.alpha) / (smallest + member.alpha)
            kept = spectrum / (spectrum + member.alpha)
            slack = 1 - basis**2 @ kept - member.fit_intercept / len(basis)
            sure = slack > condition / LARGEST_AMPLIFICATION
            residuals = path.targets - basis @ (kept[:, None] * projected)
            scores = path.y_mean + path.targets - residuals / np.where(sure, slack, 1)[:, None]
            if path.classes is not None:
                rivals = np.hstack([scores, -scores]) if scores.shape[1] == 1 else scores
                second, first = np.sort(rivals, axis=1)[:, -2:].T
                sure &= first - second > SMALLEST_MARGIN
            yield position, path._decide(scores[:, 0] if scores.shape[1] == 1 else scores), sure

    def _numbers(self, X: Any, *, reset: bool) -> Any:
        # The checks take longer than a solve. A matrix of another width fails at the product.
        is_matrix = type(X) is np.ndarray and X.ndim == 2 and X.dtype == np.float64
        if is_matrix and X.size and np.isfinite(X).all():
            return X
        return validate_data(self.template, X, dtype=[np.float64, np.float32], reset=reset)

    def _signs(self, y: NDArray[Any], weights: Any, dtype: Any) -> tuple[NDArray[Any], Any]:
        """Return targets of plus and minus one for each class, and the rows' weights."""
        self.classes, codes = encode_labels(y)
        require(len(self.classes) > 1)
        signs = 2 * np.eye(len(self.classes), dtype=dtype) - 1
        if weights is None:
            weights = np.ones(len(y), dtype)
        if self.template.class_weight:
            weights = weights * compute_sample_weight(self.template.class_weight, y)
            require(weights.min() >= 0 and weights.any())
        return (signs[:, 1:] if len(signs) == 2 else signs)[codes], weights.astype(dtype)

    def _coefficients(self, alpha: float) -> Any:
        """Return the coefficients, or None if the plain fit would need another solver."""
        matrix = self.gram.copy()
        matrix.ravel()[:: len(matrix) + 1] += matrix.dtype.type(alpha)
        if matrix.shape == (1, 1):
            solution, failed = self.right_side / (matrix or 1), not matrix
        else:
            solve = linalg.lapack.dposv if matrix.dtype == np.float64 else linalg.lapack.sposv
            _, solution, failed = solve(matrix, self.right_side)
        if failed:
            return None
        solution = np.ascontiguousarray(solution)
        if self.is_wide:
            solution = self.X.T @ solution
        return solution[:, 0] if solution.shape[1] == 1 else solution

    def _decide(self, scores: NDArray[Any]) -> NDArray[Any]:
        if self.classes is None:
            return scores
        return self.classes.take(scores > 0 if scores.ndim == 1 else scores.argmax(axis=1))
