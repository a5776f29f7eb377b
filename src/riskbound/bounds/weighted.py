"""A bound on a weighted mean of independent losses, which need not be alike."""

import math
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from riskbound._base.inputs import Floats
from riskbound._base.refusal import Refusal
from riskbound.bounds.budget import Delta, nats
from riskbound.bounds.checks import check_between, check_losses, check_number
from riskbound.bounds.gaffke import MAX_LEVELS, check_tally, tallied_lower, tallied_mean, tally_by
from riskbound.bounds.registry import register
from riskbound.bounds.rounding import bisect, round_up

# Each stake is the best one where 1 - mean is this many standard deviations of a loss. Stored
# certificates are verified against them, so they must never change.
_HEADROOM = np.array([0.5, 1.0, 1.7, 3.0, 5.0, 10.0, 30.0])
_FEWEST_LEVELS = 64


def weighted_upper(losses: ArrayLike, weights: ArrayLike, *, delta: Delta) -> float:
    """Bound the weighted mean of the expectations of independent losses in [0, 1].

    Where stratum ``h`` has ``n_h`` rows and the share ``w_h``, weights of ``w_h / n_h`` make that
    the mean of the strata's risks, each counting by its share.

    Parameters
    ----------
    losses : array of shape (n_samples,)
    weights : array of shape (n_samples,)
        Positive, and fixed without looking at the losses. Only their ratios matter.

    Notes
    -----
    Let ``r_i`` be a weight over the largest weight, and ``m`` a trial value. For a stake ``f`` in
    (0, 1), each factor ``1 + f r_i (m - x_i) / (1 - m)`` is positive. By independence and
    ``1 + t <= exp(t)``, their product has a mean of at most
    ``exp(f sum(r_i (m - E x_i)) / (1 - m))``, which is 1 at the true ``m``. The same holds for
    ``W(m)``, the mean of the products over stakes that depend only on the weights. So by Markov's
    inequality ``W`` reaches ``1 / delta`` there with probability at most ``delta``. ``W`` rises
    with ``m`` and falls with each loss, and the bound is where it gets to ``1 / delta``.

    Examples
    --------
    >>> round(weighted_upper([0] * 180 + [1] * 20, [1] * 180 + [9] * 20, delta=0.05), 3)
    0.657
    """
    inputs = weighted_tally(losses, weights)
    return _tallied_upper(**inputs, n_samples=np.size(losses), delta=delta)


def weighted_lower(losses: ArrayLike, weights: ArrayLike, *, delta: Delta) -> float:
    """Bound a weighted mean from below; the mirror of :func:`weighted_upper`."""
    inputs = weighted_tally(losses, weights)
    return float(_tallied_lower(**inputs, n_samples=np.size(losses), delta=delta))


def weighted_tally(
    losses: ArrayLike, weights: ArrayLike, n_levels: int = MAX_LEVELS
) -> dict[str, Any]:
    """Return the tallies of the losses of each weight, end to end, with their ``weights``."""
    losses = check_losses(losses)
    weights = _check_weights(weights, losses)
    each = max(_FEWEST_LEVELS, n_levels // len(np.unique(weights)))
    return tally_by(losses, weights, "weights", each)


def _check_weights(weights: ArrayLike, losses: Floats) -> Floats:
    checked = check_between("Every weight", weights, 1e-100, 1e100)
    if checked.shape != losses.shape:
        raise Refusal("There must be one weight for each loss.")
    return checked


def _tallied_upper(
    values: ArrayLike,
    counts: ArrayLike,
    weights: ArrayLike,
    floors: Any = None,
    *,
    n_samples: int,
    delta: Delta,
) -> float:
    values, counts = check_tally(values, counts, n_samples)
    weights = _check_weights(weights, values)
    ratios = weights / weights.max()
    slopes = _HEADROOM * math.sqrt(2 * nats(delta) / (counts @ ratios**2))
    return _least_rejected(values, counts, ratios, slopes, delta)


def _part_upper(
    values: ArrayLike,
    counts: ArrayLike,
    weights: ArrayLike,
    floors: Any = None,
    *,
    squares: float,
    n_samples: int,
    delta: Delta,
) -> float:
    """Bound the mean loss in part of a population, such as a class, that was sampled in strata.

    The tally is of the units in that part. Each weight is over the largest in the whole sample,
    and ``squares`` is about the sum of their squares in the whole sample. Neither depends on which
    units fell in the part.

    The true mean ``m`` is a ratio, which makes ``sum(r_i E[s_i (m - x_i)])`` zero, where ``s_i``
    is 1 in the part and 0 outside. So the proof of :func:`weighted_upper` holds with ``r_i s_i``
    for ``r_i``. The stakes may not depend on the part's size, so they double up to the largest.
    """
    values, counts = check_tally(values, counts, n_samples)
    ratios = check_between("Every weight", _check_weights(weights, values), 0, 1)
    least = math.sqrt(2 * nats(delta) / check_number("squares", squares, 1))
    slopes = least * 2.0 ** np.arange(max(1, math.ceil(math.log2(4 / least))))
    return _least_rejected(values, counts, ratios, slopes, delta)


def _least_rejected(
    values: Floats, counts: Floats, ratios: Floats, slopes: Floats, delta: Delta
) -> float:
    bets = np.outer(np.minimum(0.99, slopes / (1 + slopes / 2)), ratios)
    goal = (nats(delta) + math.log(len(bets))) * (1 + 1e-12) + 1e-14 * counts.sum()  # past rounding

    def is_rejected(trial: float) -> bool:
        wealth = np.log1p(bets * ((trial - values) / (1 - trial))) @ counts
        return bool(np.logaddexp.reduce(wealth) >= goal)

    return float(round_up(bisect(is_rejected, safe=1.0, unsafe=0.0)))


def _estimate(counts: ArrayLike, weights: ArrayLike, **inputs: Any) -> float:
    return float(tallied_mean(counts=np.multiply(counts, weights), **inputs))


_tallied_lower = partial(tallied_lower, _tallied_upper)
register("weighted", upper=_tallied_upper, lower=_tallied_lower, estimate=_estimate)
register(
    "weighted-part",
    upper=_part_upper,
    lower=partial(tallied_lower, _part_upper),
    estimate=_estimate,
)
