"""Classes from many RBF support vector classifiers at once, by matrix products.

These round differently from libsvm, so they settle only the rows on which every duel between two
classes is won by more than rounding could explain.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from riskbound.fitting.paths.kernels import Matrix, blocks

ENTRIES_PER_BLOCK = 2**18
_ROUNDING = 16 * np.finfo(float).eps


def quick_winners(
    models: Sequence[Any], gamma: float, train: Matrix, class_sizes: NDArray[np.intp], X: Matrix
) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
    """Return each model's class for each row of ``X``, and the rows on which all are sure.

    The ``models`` were fitted with this ``gamma`` on ``train``, which is sorted by class.
    """
    n_classes = len(class_sizes)
    first, second = np.triu_indices(n_classes, 1)
    sign = -1 if n_classes == 2 else 1  # so that a positive margin is a win for the first class
    weights = np.zeros((len(train), len(models), n_classes - 1))
    for index, model in enumerate(models):
        weights[model.support_, index] = sign * model.dual_coef_.T
    intercepts = sign * np.array([model.intercept_ for model in models]).T[:, None]
    sizes = np.abs(weights).sum(axis=(0, 2)) + np.abs(intercepts).max(axis=(0, 1))
    stacked = weights.reshape(len(train), -1)
    classes = [slice(*ends) for ends in pairwise([0, *np.cumsum(class_sizes)])]
    lengths, train_lengths = np.vecdot(X, X), np.vecdot(train, train)
    # No kernel value exceeds 1. Its exponent is a sum over columns, and a margin one over rows.
    errors = len(train) + gamma * (X.shape[1] + 4) * (lengths + train_lengths.max())

    winners, sure = np.empty((len(X), len(models)), np.intp), np.empty(len(X), bool)
    width = max(len(train), n_classes**2 * len(models))
    for block in blocks(len(X), ENTRIES_PER_BLOCK // width):
        kernel = (2 * gamma * X[block]) @ train.T
        kernel -= gamma * lengths[block, None]
        kernel -= gamma * train_lengths
        np.exp(np.minimum(kernel, 0, out=kernel), out=kernel)
        # Each class's support vectors have a weight against each of the other classes.
        sums = np.array([kernel[:, own] @ stacked[own] for own in classes])
        sums = sums.reshape(n_classes, len(kernel), len(models), n_classes - 1)
        margins = sums[first, :, :, second - 1] + sums[second, :, :, first] + intercepts
        victors = np.where(margins > 0, first[:, None, None], second[:, None, None])
        cells = victors + n_classes * np.arange(victors[0].size).reshape(victors[0].shape)
        votes = np.bincount(cells.ravel(), minlength=n_classes * victors[0].size)
        winners[block] = votes.reshape(len(kernel), len(models), n_classes).argmax(axis=2)
        sure[block] = (np.abs(margins) > _ROUNDING * errors[block, None] * sizes).all(axis=(0, 2))
    return winners.T, sure
