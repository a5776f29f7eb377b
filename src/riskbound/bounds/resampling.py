"""Bounds on the mean true loss of models that were each tested on their own split.

Split ``r`` has a model whose making never used that split's test rows; different splits may
overlap. What is bounded is the unweighted mean of the models' true losses, which is the loss of
predicting with one of them drawn uniformly. It is not the loss of a refit on all rows.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from riskbound._base.inputs import Floats
from riskbound._base.refusal import Refusal
from riskbound.bounds.budget import Budget, Delta, nats
from riskbound.bounds.checks import check_count, check_losses
from riskbound.bounds.gaffke import tallied_mean
from riskbound.bounds.kl import kl_upper
from riskbound.bounds.registry import find_theorem, register
from riskbound.bounds.rounding import one_minus, round_up


def resampled_hoeffding_upper(means: ArrayLike, sizes: ArrayLike, *, delta: Delta) -> float:
    """Bound the mean true loss from each split's mean test loss and number of test rows.

    Each split's gap is sub-Gaussian with scale ``1 / (2 sqrt(size))``, and by Hölder's inequality
    the scales add however the splits depend on each other. With equal sizes this is 4.14 of
    Oneto (2020).
    """
    means, sizes = _check_splits(means, sizes)
    return float(round_up(means.mean() + np.sqrt(nats(delta) / 2) * np.mean(sizes**-0.5)))


def resampled_kl_upper(means: ArrayLike, sizes: ArrayLike, *, delta: Delta) -> float:
    """Return the kl bound at the harmonic mean of the sizes, for one nat more.

    Each split's one-sided ``W = size * kl(mean, true loss)`` has ``P(W > w) <= exp(-w)``, so
    ``E (W - x)+ <= delta`` at ``x = ln(1 / delta)``. By convexity the same holds for a weighted
    mean of the ``W``, which by Markov's inequality exceeds ``x + 1`` with probability at most
    ``delta``. Joint convexity of kl then moves the mean inside.

    Examples
    --------
    >>> round(resampled_kl_upper([0.1, 0.2, 0.15], [34, 37, 41], delta=0.05), 4)
    0.3575
    """
    means, sizes = _check_splits(means, sizes)
    return float(kl_upper(means.mean(), _harmonic_mean(sizes), delta=Budget.of(delta).pay(1)))


def effective_size(sizes: ArrayLike) -> int:
    """Return a resampled claim's ``n``: the size of one test set, not of all of them together."""
    return int(_harmonic_mean(check_count("sizes", sizes, 1)) + 1e-9)


def _harmonic_mean(sizes: Floats) -> float:
    return max(1.0, float(1 / np.mean(1 / sizes)))


def _check_splits(means: ArrayLike, sizes: ArrayLike) -> tuple[Floats, Floats]:
    means, sizes = check_losses(means), check_count("sizes", sizes, 1)
    if means.shape != sizes.shape:
        raise Refusal(f"There are {means.size} means but {sizes.size} sizes; give one per split.")
    return means, sizes


def _check_n(sizes: ArrayLike, n_samples: int) -> None:
    if n_samples != effective_size(sizes):
        raise Refusal(f"n must be the splits' harmonic mean size, {effective_size(sizes)}.")


def _register_from_means(name: str, bound: Callable[..., float]) -> None:
    def upper(means: ArrayLike, sizes: ArrayLike, n_samples: int, delta: Delta) -> float:
        _check_n(sizes, n_samples)
        return bound(means, sizes, delta=delta)

    def lower(means: ArrayLike, **others: Any) -> float:
        return float(one_minus(upper(1 - check_losses(means), **others)))

    register(name, upper=upper, lower=lower, estimate=lambda means, **_: float(np.mean(means)))


def _mean_of_bounds(
    side: str, tallies: Sequence[Mapping[str, Any]], n_samples: int, delta: Delta
) -> float:
    """Average Gaffke's bound on each split, which all hold together at an equal share each."""
    sizes = [sum(tally["counts"]) for tally in tallies]
    _check_n(sizes, n_samples)
    bound, share = getattr(find_theorem("gaffke"), side), Budget.of(delta).split(len(tallies))
    splits = zip(tallies, sizes, strict=True)
    return float(np.mean([bound(**tally, n_samples=size, delta=share) for tally, size in splits]))


_register_from_means("resampled-hoeffding", resampled_hoeffding_upper)
_register_from_means("resampled-kl", resampled_kl_upper)
register(
    "resampled-union",
    upper=partial(_mean_of_bounds, "upper"),
    lower=partial(_mean_of_bounds, "lower"),
    estimate=lambda tallies, **_: float(np.mean([tallied_mean(**tally) for tally in tallies])),
)
