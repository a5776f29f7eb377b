"""Gaffke's bound on the mean of losses in [0, 1]: the default for one fixed model."""

from collections.abc import Callable
from functools import partial
from hashlib import blake2b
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
_MOST_KNOWN = 100_000  # both sides of every claim of the largest certificate
_KNOWN: dict[tuple[float, bytes], float] = {}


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
    (Vlassis and Thomas, arXiv:2607.08415), whose theorem others have formalised in Lean
    (``VlassisThomas.exactCalibration``, in the GitHub repository pengzhang91/Feige). We have not
    rebuilt that proof. :func:`kl_upper` is looser and has a textbook proof.

    Examples
    --------
    >>> round(gaffke_upper([0.1, 0.2, 0.3, 0.4, 0.5], delta=0.05), 4)
    0.6236
    """
    return float(_tallied_upper(**tally(losses), n_samples=np.size(losses), delta=delta))


def gaffke_lower(losses: ArrayLike, *, delta: Delta) -> float:
    """Bound an expected loss from below; the mirror of :func:`gaffke_upper`."""
    return float(_tallied_lower(**tally(losses), n_samples=np.size(losses), delta=delta))


def tally(losses: ArrayLike, n_levels: int = MAX_LEVELS) -> dict[str, Any]:
    """Summarise losses in [0, 1] as the inputs of a claim: ``values`` and their ``counts``.

    More than ``n_levels`` distinct losses are put in that many bins, half cut evenly and half at
    quantiles. ``values`` then holds each bin's largest loss and ``floors`` its smallest. A bound
    rises with each loss, so using the former for upper and the latter for lower bounds is safe.
    """
    ordered = np.sort(check_losses(losses))
    is_edge = np.ones(ordered.size + 1, bool)
    np.not_equal(ordered[1:], ordered[:-1], out=is_edge[1:-1])
    if (edges := is_edge.nonzero()[0]).size <= n_levels + 1:
        ends, counts = edges[1:], edges[1:] - edges[:-1]
        return {"values": ordered[ends - 1].tolist(), "counts": counts.tolist()}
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
) -> Any:
    """Return the mean that a tally stands for, or that each row of a stack of them does."""
    middles = np.asarray(values) if floors is None else np.add(values, floors) / 2
    return _unwrapped(np.average(middles, axis=-1, weights=np.asarray(counts)))


def check_tally(
    values: ArrayLike, counts: ArrayLike, n_samples: ArrayLike
) -> tuple[Floats, Floats]:
    """Check that a tally stands for ``n_samples`` losses in [0, 1]. Several may come as rows."""
    values, counts = check_losses(values, np.ndim(n_samples)), check_count("counts", counts, 1)
    if values.shape != counts.shape or np.any(counts.sum(-1) != n_samples):
        raise Refusal(f"There must be one count per value, and they must sum to {n_samples!s}.")
    return values, counts


def tallied_lower(
    upper: Callable[..., Any], values: ArrayLike, floors: Any = None, **inputs: Any
) -> Any:
    """Bound a tally's mean from below, by applying ``upper`` to ``1 - loss``."""
    return one_minus(upper(1 - _lowest(values, floors, inputs["n_samples"]), **inputs))


def _lowest(values: ArrayLike, floors: Any, n_samples: ArrayLike) -> Floats:
    lowest = check_losses(values if floors is None else floors, np.ndim(n_samples))
    if floors is not None and np.any(lowest > np.asarray(values)):
        raise Refusal("No bin's floor may exceed its value.")
    return lowest


def _tallied_upper(
    values: ArrayLike, counts: ArrayLike, floors: Any = None, *, n_samples: ArrayLike, delta: Delta
) -> Any:
    values, counts = check_tally(values, counts, n_samples)
    if floors is not None:
        _lowest(values, floors, n_samples)
    tallies = np.ones((np.size(n_samples), 2, values.shape[-1] + 1))  # the value 1 joins each
    tallies[:, 0, :-1], tallies[:, 1, :-1] = values, counts
    return _unwrapped(_remembered(tallies, Budget.of(delta)).reshape(np.shape(n_samples)))


def _unwrapped(found: Any) -> Any:
    return found if found.ndim else float(found)


def _remembered(tallies: Floats, budget: Budget) -> Floats:
    """Solve each tally once. Many pairs of models share one, and a page verifies them all again."""
    keys = [(budget.log_delta, blake2b(each, digest_size=16).digest()) for each in tallies]
    found = {key: bound for key in keys if (bound := _KNOWN.get(key)) is not None}
    if new := {key: at for at, key in enumerate(keys) if key not in found}:
        levels, weights = tallies[[*new.values()]].swapaxes(0, 1)
        found.update(zip(new, _quantiles(levels, weights, budget).tolist(), strict=True))
        if len(_KNOWN) > _MOST_KNOWN:
            _KNOWN.clear()
        _KNOWN.update(found)
    return np.array([found[key] for key in keys])


def _quantiles(levels: Floats, weights: Floats, budget: Budget) -> Floats:
    least = levels.min(1)
    is_binary = ((levels == least[:, None]) | (levels == 1)).all(1)
    bounds = np.empty(len(levels))
    if is_binary.any():
        n_ones, n = (weights * (levels == 1))[is_binary].sum(1), weights[is_binary].sum(1)
        share = binomial_upper(n_ones - 1, n - 1, delta=budget)
        bounds[is_binary] = least[is_binary] + (1 - least[is_binary]) * share
    if (rest := ~is_binary).any():
        bounds[rest] = dirichlet_quantile(levels[rest], weights[rest], budget.log_delta)
    return np.asarray(round_up(bounds))


_tallied_lower = partial(tallied_lower, _tallied_upper)
register("gaffke", upper=_tallied_upper, lower=_tallied_lower, estimate=tallied_mean, stacks=True)
