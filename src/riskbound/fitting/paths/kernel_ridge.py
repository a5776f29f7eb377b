"""Kernel ridge regression: one kernel matrix for all penalties."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics.pairwise import kernel_metrics, pairwise_kernels
from sklearn.utils.validation import validate_data

from riskbound.fitting.paths.shared_path import (
    MEMORY_LIMIT,
    Responses,
    SharedPath,
    is_amount,
    require,
)


class KernelRidgePath(SharedPath):
    """Compute the kernel once, and solve for each ``alpha`` as the plain fit does."""

    types = (KernelRidge,)
    varied = ("alpha",)
    fixed = ("coef0", "degree", "gamma", "kernel", "kernel_params")

    @staticmethod
    def accepts(estimator: Any) -> bool:
        return is_amount(estimator.alpha) and estimator.kernel in kernel_metrics()

    def fit(self, X: Any, y: NDArray[Any], weights: Any) -> None:
        require(8 * len(y) ** 2 <= MEMORY_LIMIT)
        self.template = clone(self.members[0])
        self.X = validate_data(self.template, X, accept_sparse=("csr", "csc"))
        kernel = self._kernel(self.X, None)
        self.coefficients = [
            clone(member).set_params(kernel="precomputed").fit(kernel, y, weights).dual_coef_
            for member in self.members
        ]

    def respond(self, method: str, X: Any) -> Responses:
        X = validate_data(self.template, X, accept_sparse=("csr", "csc"), reset=False)
        kernel = self._kernel(X, self.X)
        for position, coefficients in enumerate(self.coefficients):
            yield position, np.dot(kernel, coefficients)

    def _kernel(self, X: Any, Y: Any) -> Any:
        settings = {name: getattr(self.template, name) for name in ("gamma", "degree", "coef0")}
        return pairwise_kernels(X, Y, metric=self.template.kernel, filter_params=True, **settings)
