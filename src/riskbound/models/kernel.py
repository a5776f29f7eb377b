"""Kernel ridge regression that learns which directions matter, and grows linearly with the rows.

The distance is learned as in recursive feature machines (Radhakrishnan et al., arXiv:2212.13881):
fit, average the outer products of the fit's gradients, and stretch the inputs by that matrix. A
long table is cut into overlapping cells, and each has its own solution.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, Self

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import pairwise_distances_argmin_min
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from riskbound._base.held_warnings import ignoring_warnings
from riskbound._base.inputs import Floats, Rows
from riskbound._base.refusal import Refusal
from riskbound._base.threads import one_thread

_MOST_ROWS_WHOLE = 1_600  # solved at once, in a time that grows as their cube
_ROWS_PER_CELL, _CELLS_PER_ROW = 1_000, 3
_ROWS_PER_ROUND, _GRADIENTS, _MOST_TARGETS_PER_ROUND = 1_000, 400, 8
_MOST_COLUMNS_MIXED = 300  # past this, columns are weighted and not rotated
_ROWS_PER_BLOCK = 48  # so that a block of the kernel stays in the processor's cache
# Gradients are noisy, so their matrix is pulled toward its diagonal, and then toward the identity.
_OFF_DIAGONAL, _POWER, _FLOOR = 0.3, 0.85, 0.02
_MOST_COLUMNS_SUMMED = 32  # by the city-block distance, which no product of matrices gives
_REWEIGHTINGS = 2


class _KernelRidge(BaseEstimator):
    city_block = absolute = False  # for a stored model that lacks them

    def __init__(
        self,
        alpha: float = 0.1,
        smooth: bool = False,
        n_rounds: int = 2,
        random_state: Any = None,
        *,
        city_block: bool = False,
        absolute: bool = False,
    ) -> None:
        self.alpha = alpha
        self.smooth = smooth
        self.n_rounds = n_rounds
        self.random_state = random_state
        self.city_block = city_block
        self.absolute = absolute

    def _fit(self, X: Floats, targets: Floats) -> Self:
        if self.city_block and self.smooth:
            raise Refusal("The Matérn kernel needs Euclidean distances. Set smooth=False.")
        random = check_random_state(self.random_state)
        self.centre_, self.intercept_ = X.mean(axis=0), targets.mean(axis=0)
        X, targets = X - self.centre_, targets - self.intercept_
        with one_thread(alone=False):
            self.stretch_ = self._to_unit_spread(X, np.ones(X.shape[1]))
            for _ in range(self.n_rounds):
                rows = random.permutation(len(X))[:_ROWS_PER_ROUND]
                stretch = self._learn_stretch(X[rows], targets[rows], random)
                self.stretch_ = self._to_unit_spread(X, stretch)
            if self.city_block:
                self.stretch_ = _for_city_blocks(X, self.stretch_)
            self.rows_, means, counts = _merge_copies(_stretched(X, self.stretch_), targets, random)
            self.cell_centres_, self.cells_ = _cut_into_cells(self.rows_, random)
            self.dual_coef_ = np.array(
                [self._fit_cell(self.rows_[c], means[c], counts[c]) for c in self.cells_]
            )
        return self

    def _to_unit_spread(self, X: Floats, stretch: Floats) -> Floats:
        """Scale a stretch so that the kernel's width is 1: about the gap between two rows."""
        gap = math.sqrt(2 * _stretched(X[:: 1 + len(X) // 10_000], stretch).var(axis=0).sum())
        return stretch / ((gap or 1) * (1 if self.smooth else 2))

    def _kernel(self, distances: Floats) -> Floats:
        """Overwrite distances with the Laplace kernel, or with the Matérn kernel of order 3/2."""
        factor = distances + 1 if self.smooth else None
        np.exp(np.negative(distances, out=distances), out=distances)
        return distances if factor is None else np.multiply(distances, factor, out=distances)

    def _gram(self, rows: Floats, *, city_block: bool) -> Floats:
        """Return the kernel's upper triangle, which is all that Cholesky reads."""
        gram, (others, between) = np.zeros((len(rows), len(rows))), _prepared(rows, city_block)
        for start in range(0, len(rows), _ROWS_PER_BLOCK):
            block = slice(start, start + _ROWS_PER_BLOCK)
            gram[block, start:] = self._kernel(between(rows[block], others[start:]))
        return gram

    def _fit_cell(self, rows: Floats, targets: Floats, counts: Rows) -> Floats:
        """Solve, and for the absolute error solve again with less weight on the worst rows."""
        gram = self._gram(rows, city_block=self.city_block)
        penalties = plain = self.alpha / np.minimum(counts, 100)  # stays well conditioned
        for _ in range(_REWEIGHTINGS * self.absolute):
            errors = penalties * np.linalg.norm(_solve(gram.copy(), targets, penalties), axis=1)
            penalties = plain * np.maximum(errors / (1.2 * np.median(errors) or np.inf), 0.5)
        return _solve(gram, targets, penalties)

    def _learn_stretch(self, X: Floats, targets: Floats, random: Any) -> Floats:
        if targets.shape[1] > _MOST_TARGETS_PER_ROUND:  # random mixes keep the average gradient
            targets = targets @ random.normal(size=(targets.shape[1], _MOST_TARGETS_PER_ROUND))
        rows = _stretched(X, self.stretch_)
        coefficients = _solve(self._gram(rows, city_block=False), targets, self.alpha)
        at = rows[:_GRADIENTS]
        distances = _distances(at, _as_right(rows))
        slopes = np.exp(-distances)  # the kernel's derivative, over the distance
        if not self.smooth:  # at a row itself this kernel has a corner
            slopes = np.where(distances > 1e-6, slopes / np.maximum(distances, 1e-6), 0)
        gradients = np.vstack(
            [slopes @ (c[:, None] * rows) - (slopes @ c)[:, None] * at for c in coefficients.T]
        )
        gradients = _stretched(gradients, self.stretch_.T)
        sizes, axes = np.square(gradients).sum(axis=0), np.ones(X.shape[1])
        if X.shape[1] <= _MOST_COLUMNS_MIXED and not self.city_block:
            outer = _OFF_DIAGONAL * (gradients.T @ gradients)
            np.fill_diagonal(outer, sizes)
            sizes, axes = np.linalg.eigh(outer)
        return np.asarray(axes * (sizes / (sizes.mean() or 1) + _FLOOR) ** (_POWER / 2))

    def _respond(self, X: Any) -> Floats:
        check_is_fitted(self)
        X = validate_data(self, X, dtype=np.float64, reset=False)
        responses = np.empty((len(X), len(self.intercept_)))
        with one_thread(alone=False):
            rows = _stretched(X - self.centre_, self.stretch_)
            nearest = np.zeros(len(rows), np.intp)
            if len(self.cells_) > 1:
                nearest = pairwise_distances_argmin_min(rows, self.cell_centres_)[0]
            for cell in np.unique(nearest):
                inside, known = np.flatnonzero(nearest == cell), self.rows_[self.cells_[cell]]
                others, between = _prepared(known, self.city_block)
                for block in np.array_split(inside, -(-len(inside) // _ROWS_PER_BLOCK)):
                    kernel = self._kernel(between(rows[block], others))
                    responses[block] = kernel @ self.dual_coef_[cell]
        return np.asarray(responses + self.intercept_)


class KernelRegressor(RegressorMixin, _KernelRidge):
    """Kernel ridge regression with a learned distance. The fitted model holds its training rows.

    Parameters
    ----------
    alpha : float
        The penalty. Noisy targets need a larger one.
    smooth : bool
        Use the Matérn kernel of order 3/2, and not the Laplace kernel.
    n_rounds : int
        How often to learn the distance anew. With 0 it stays Euclidean.
    random_state : int, optional
        Seeds the rows that each round uses, and the cells.
    city_block : bool
        Add up the gaps in the 32 columns that matter most. This suits steps and sums of curves.
    absolute : bool
        Aim at the median, by reweighted least squares, and not at the mean.

    Examples
    --------
    >>> X = np.random.default_rng(0).uniform(-2, 2, (600, 10))
    >>> y = np.sin(3 * X[:, 0])
    >>> KernelRegressor(random_state=0).fit(X[:400], y[:400]).score(X[400:], y[400:]) > 0.9
    True
    """

    def fit(self, X: Any, y: Any) -> Self:
        """Learn the distance, and then the function."""
        X, y = validate_data(self, X, y, dtype=np.float64, y_numeric=True)
        return self._fit(X, y.astype(float)[:, None])

    def predict(self, X: Any) -> Floats:
        """Return the function's values."""
        return self._respond(X)[:, 0]


class KernelClassifier(ClassifierMixin, _KernelRidge):
    """A :class:`KernelRegressor` for each class's indicator, all from one solution."""

    def fit(self, X: Any, y: Any) -> Self:
        """Learn the distance, and then each class's function."""
        X, y = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        is_binary = len(self.classes_) == 2  # then the first function is 1 less the second
        return self._fit(X, 1.0 * (codes[:, None] == np.arange(is_binary, len(self.classes_))))

    def predict_proba(self, X: Any) -> Floats:
        """Return the functions' values, bent smoothly to be positive and scaled to sum to 1."""
        values = self._respond(X)
        if len(self.classes_) == 2:
            values = np.hstack([1 - values, values])
        positive = np.logaddexp(0, _SHARPNESS * values)
        return np.asarray(positive / positive.sum(axis=1, keepdims=True))

    def predict(self, X: Any) -> Any:
        """Return the likeliest class."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]


_SHARPNESS = 30


def _stretched(X: Floats, stretch: Floats) -> Floats:
    return X * stretch if stretch.ndim == 1 else X @ stretch


def _for_city_blocks(X: Floats, weights: Floats) -> Floats:
    """Return a stretch that keeps the weightiest of the centred columns, at a width of 1."""
    gaps = np.abs(X[:: 1 + len(X) // 10_000]).mean(axis=0) * weights
    kept = np.argsort(-gaps, kind="stable")[:_MOST_COLUMNS_SUMMED]
    stretch = np.zeros((len(weights), len(kept)))
    stretch[kept, np.arange(len(kept))] = weights[kept] / (4 * gaps[kept].sum() or 1)
    return stretch


def _solve(gram: Floats, targets: Floats, penalties: Any) -> Floats:
    """Return ridge regression's coefficients, overwriting the kernel."""
    np.fill_diagonal(gram, 1 + penalties)
    factor = cho_factor(gram.T, lower=True, overwrite_a=True, check_finite=False)
    return np.ascontiguousarray(cho_solve(factor, targets, check_finite=False))


def _prepared(rows: Floats, city_block: bool) -> tuple[Floats, Callable[[Floats, Floats], Floats]]:
    """Return rows to measure distances to, and the function that does."""
    if city_block:
        return rows, partial(cdist, metric="cityblock")
    return _as_right(rows), _distances


def _as_right(rows: Floats) -> Floats:
    return np.column_stack([-2 * rows, np.ones(len(rows)), np.square(rows).sum(axis=1)])


def _distances(rows: Floats, others: Floats) -> Floats:
    """Return distances to rows prepared by :func:`_as_right`, by one product of matrices."""
    left = np.column_stack([rows, np.square(rows).sum(axis=1), np.ones(len(rows))])
    squares = left @ others.T
    return np.asarray(np.sqrt(np.abs(squares, out=squares), out=squares))


def _merge_copies(rows: Floats, targets: Floats, random: Any) -> tuple[Floats, Floats, Rows]:
    """Return the distinct rows, their mean targets and their counts. Copies would fill a cell."""
    keys = (rows * random.normal(size=rows.shape[1])).sum(axis=1)
    _, firsts, which, counts = np.unique(keys, True, True, True)
    sums = np.column_stack([np.bincount(which, target) for target in targets.T])
    return rows[firsts], sums / counts[:, None], counts


def _cut_into_cells(rows: Floats, random: Any) -> tuple[Floats, Rows]:
    """Return centres, and for each the rows that are nearest to it or nearly so."""
    if len(rows) <= _MOST_ROWS_WHOLE:
        return rows[:1].copy(), np.arange(len(rows))[None]
    n_cells = math.ceil(_CELLS_PER_ROW * len(rows) / _ROWS_PER_CELL)
    means = KMeans(n_cells, init="random", n_init=1, max_iter=10, random_state=random)
    with ignoring_warnings(ConvergenceWarning):
        centres = means.fit(rows[random.permutation(len(rows))[: 100 * n_cells]]).cluster_centers_
    nearest, others = pairwise_distances_argmin_min(rows, centres)[1], _as_right(rows)
    detours = (_distances(centre[None], others)[0] - nearest for centre in centres)
    cells = [np.sort(np.argpartition(each, _ROWS_PER_CELL)[:_ROWS_PER_CELL]) for each in detours]
    return centres, np.array(cells)
