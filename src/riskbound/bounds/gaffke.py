"""Gaffke's bound on the mean of losses in [0, 1]: the default for one fixed model."""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from riskbound._base.inputs import Floats, Vector
from riskbound._base.refusal import Refusal
from riskbound.bounds.binomial import binomial_upper
from riskbound.bounds.budget import Budget, Delta
from riskbound.bounds.checks import check_count, check_losses
from riskbound.bounds.dirichlet import dirichlet_quantile
from riskbound.bounds.registry import register
from riskbound.bounds.rounding import one_minus, round_up

MAX_LEVELS = 2048


def gaffke_upper(losses: ArrayLike, *, delta: Delta) -> float:
    """Bound an expected loss from independent losses in [0, 1].

    The value 1 joins the losses, and the bound is the ``1 - delta`` quantile of their average
    under uniform Dirichlet weights. It ignores row order, adapts to low variance, and equals
    :func:`binomial_upper` on losses that are 0 or 1.

    Parameters
    ----------
    losses : array of shape (n_samples,)
        Losses of a model that was fixed before these rows were seen.

    Notes
    -----
    Gaffke (2005) proposed the bound and conjectured its validity. The proof is in a preprint
    (Vlassis and Thomas, arXiv:2607.08415). :func:`kl_upper` is looser and has a textbook proof.

    Examples
    --------
    >>> round(gaffke_upper([0.1, 0.2, 0.3, 0.4, 0.5], delta=0.05), 4)
    0.6236
    """
    return _tallied_upper(**tally(losses), n_samples=np.size(losses), delta=delta)


def gaffke_lower(losses: ArrayLike, *, delta: Delta) -> float:
    """Bound an expected loss from below; the mirror of :func:`gaffke_upper`."""
    return _tallied_lower(**tally(losses), n_samples=np.size(losses), delta=delta)


def tally(losses: ArrayLike, n_levels: int = MAX_LEVELS) -> dict[str, Any]:
    """Summarise losses in [0, 1] as the inputs of a claim: ``values`` and their ``counts``.

    More than ``n_levels`` distinct losses are put in that many bins, half cut evenly and half at
    quantiles. ``values`` then holds each bin's largest loss and ``floors`` its smallest. A bound
    rises with each loss, so using the former for upper and the latter for lower bounds is safe.
    """
    ordered = np.sort(check_losses(losses))
    if np.count_nonzero(changes := ordered[1:] != ordered[:-1]) < n_levels:
        ends = np.append(np.flatnonzero(changes) + 1, ordered.size)
        return {"values": ordered[ends - 1].tolist(), "counts": np.diff(ends, prepend=0).tolist()}
    even = np.linspace(ordered[0], ordered[-1], n_levels // 2)
    quantiles = ordered[np.linspace(0, ordered.size - 1, n_levels // 2).astype(int)]
    ends = np.unique(np.searchsorted(ordered, np.concatenate([even, quantiles]), side="right"))
    counts = np.diff(ends, prepend=0)
    return {
        "values": ordered[ends - 1].tolist(),
        "floors": ordered[ends - counts].tolist(),
        "counts": counts.tolist(),
    }


def tally_by(losses: Floats, keys: Vector, name: str, n_levels: int) -> dict[str, Any]:
    """Join a :func:`tally` of the losses of each key, and list each value's key under ``name``."""
    distinct, place = np.unique(keys, return_inverse=True)
    parts = np.split(losses[np.argsort(place)], np.cumsum(np.bincount(place))[:-1])
    tallies = [tally(part, n_levels) for part in parts]
    values = [value for each in tallies for value in each["values"]]
    floors = [floor for each in tallies for floor in each.get("floors", each["values"])]
    return {
        "values": values,
        "counts": [count for each in tallies for count in each["counts"]],
        name: np.repeat(distinct, [len(each["values"]) for each in tallies]).tolist(),
    } | ({} if floors == values else {"floors": floors})


def tallied_mean(
    values: ArrayLike, counts: ArrayLike, floors: ArrayLike | None = None, **_: object
) -> float:
    """Return the mean that a tally stands for."""
    middles = np.asarray(values) if floors is None else np.add(values, floors) / 2
    return float(np.average(middles, weights=np.asarray(counts)))


def check_tally(values: ArrayLike, counts: ArrayLike, n_samples: int) -> tuple[Floats, Floats]:
    """Check that a tally stands for ``n_samples`` losses in [0, 1]."""
    values, counts = check_losses(values), check_count("counts", counts, 1)
    if values.shape != counts.shape or counts.sum() != n_samples:
        raise Refusal(f"There must be one count per value, and they must sum to {n_samples}.")
    return values, counts


def tallied_lower(
    upper: Callable[..., float], values: ArrayLike, floors: Any = None, **inputs: Any
) -> float:
    """Bound a tally's mean from below, by applying ``upper`` to ``1 - loss``."""
    mirrored = 1 - check_losses(values if floors is None else floors)
    return float(one_minus(upper(mirrored, **inputs)))


def _tallied_upper(
    values: ArrayLike, counts: ArrayLike, floors: Any = None, *, n_samples: int, delta: Delta
) -> float:
    values, counts = check_tally(values, counts, n_samples)
    if floors is not None and np.any(check_losses(floors) > values):
        raise Refusal("No bin's floor may exceed its value.")
    levels, level_of = np.unique(np.append(values, 1.0), return_inverse=True)
    weights = np.bincount(level_of, np.append(counts, 1.0))
    return _quantile(levels.tobytes(), weights.tobytes(), Budget.of(delta))


@lru_cache(maxsize=1024)  # comparisons of many models meet the same tally again and again
def _quantile(level_bytes: bytes, weight_bytes: bytes, budget: Budget) -> float:
    levels, weights = np.frombuffer(level_bytes), np.frombuffer(weight_bytes)
    if levels.size == 1:
        return 1.0
    if levels.size == 2:
        share = binomial_upper(weights[1] - 1, weights.sum() - 1, delta=budget)
        return float(round_up(levels[0] + (1 - levels[0]) * share))
    return float(round_up(dirichlet_quantile(levels, weights, budget.log_delta)))


_tallied_lower = partial(tallied_lower, _tallied_upper)
register("gaffke", upper=_tallied_upper, lower=_tallied_lower, estimate=tallied_mean)
