"""Support vector machines: one matrix of distances for all gamma, one kernel for all C."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn import config_context
from sklearn.svm import SVC, SVR
from sklearn.utils.validation import validate_data

from riskbound.fitting.cloning import quick_clone
from riskbound.fitting.labels import encode_labels
from riskbound.fitting.paths.base import MEMORY_LIMIT, Responses, SharedPath, is_amount, require
from riskbound.fitting.paths.duels import quick_winners
from riskbound.fitting.paths.kernels import Kernel, Matrix, blocks
from riskbound.fitting.rows import take_rows

# The cost of a kernel entry inside libsvm, relative to one pass over a shared matrix.
LIBSVM_COST = 5
MOST_QUICK_CLASSES = 40  # With more, libsvm counts the duels between them sooner.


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
        require(len(self.members) > 1 and 16 * len(y) ** 2 <= MEMORY_LIMIT)
        # libsvm drops weightless rows and then misnumbers the columns of a given kernel.
        require(weights is None or np.min(weights) > 0)
        self.template = quick_clone(self.members[0])
        self.X = validate_data(self.template, X, dtype=np.float64, order="C")
        self.models = [quick_clone(member) for member in self.members]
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
        if method == "predict" and self._can_vote_quickly():
            yield from self._vote(X).items()
        else:
            yield from self._ask(method, X).items()

    def _can_vote_quickly(self) -> bool:
        if self.classes is None or self.template.break_ties or self.template.kernel != "rbf":
            return False
        n_weights = len(self.X) * len(self.classes) * max(map(len, self.shared.values()))
        return len(self.classes) <= MOST_QUICK_CLASSES and 32 * n_weights <= MEMORY_LIMIT

    def _vote(self, X: Matrix) -> dict[int, NDArray[Any]]:
        """Predict by matrix products, and ask libsvm only about rows on a boundary."""
        assert self.classes is not None
        sure = np.ones(len(X), dtype=bool)
        answers: dict[int, NDArray[Any]] = {}
        for gamma, positions in self.shared.items():
            models = [self.models[position] for position in positions]
            with np.errstate(all="ignore"):  # What overflows is not sure.
                winners, is_clear = quick_winners(models, gamma, self.X, self.class_sizes, X)
            answers.update(zip(positions, self.classes.take(winners), strict=True))
            sure &= is_clear
        for position, answer in self._ask("predict", X[~sure]).items():
            answers[position][~sure] = answer
        return answers

    def _ask(self, method: str, X: Matrix) -> dict[int, NDArray[Any]]:
        parts: dict[int, list[NDArray[Any]]] = {}
        for block in blocks(len(X), MEMORY_LIMIT // (32 * len(self.X))):
            pairs = self.kernel.test_pairs(X[block])
            matrix = np.empty_like(pairs)
            for gamma, positions in self.shared.items():
                self.kernel.fill_test(pairs, gamma, out=matrix)
                with config_context(assume_finite=True):
                    for position in positions:
                        response = getattr(self.models[position], method)(matrix)
                        parts.setdefault(position, []).append(response)
        return {position: np.concatenate(responses) for position, responses in parts.items()}

    def _fit_shared(self, y: NDArray[Any], weights: Any) -> None:
        require(y.dtype.kind != "f" or np.isfinite(y).all())
        if isinstance(self.template, SVC):
            # libsvm takes the rows class by class anyway. So sorted, it reads the matrix in runs.
            self.classes, codes = encode_labels(y)
            order, self.class_sizes = np.argsort(codes, kind="stable"), np.bincount(codes)
            self.X, y, weights = self.X[order], y[order], take_rows(weights, order)
        self.kernel = Kernel(self.template, self.X)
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
