"""A bound on the average risk over a period, for rows that need not be independent."""

import math
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from riskbound.bounds.budget import Delta, nats
from riskbound.bounds.checks import check_whole
from riskbound.bounds.gaffke import check_tally, tallied_lower, tallied_mean, tally
from riskbound.bounds.registry import register
from riskbound.bounds.rounding import bisect, round_up

# Each stake is the best one for losses of this variance. Stored certificates are verified against
# them, so they must never change.
_VARIANCES = np.array([0.25, 0.08, 0.025, 0.008])
_VARIANCES_OF_A_PART = np.array([*_VARIANCES, 0.0025, 0.0008, 0.00025, 0.00008])


def period_upper(losses: ArrayLike, *, delta: Delta, n_rows: int | None = None) -> float:
    """Bound the average risk of rows that arrived in order, however they depend on each other.

    A row's risk ``r_t`` is its expected loss, in [0, 1], given all earlier rows. With probability
    at least ``1 - delta``, ``(r_1 + ... + r_n) / n`` is at most the returned value. The number of
    rows must be fixed beforehand. This says nothing about later rows.

    Parameters
    ----------
    losses : array of shape (n,)
    delta : float or Budget
    n_rows : int, optional
        Where only some of a period's rows count, such as the positives, the number of all its rows.
        Then ``n`` may be random, and ``r_t`` is also given that the row counts.

    Notes
    -----
    For a stake ``c`` in (0, 1), the product over rows of ``(1 - c x_t) / (1 - c r_t)`` is a
    positive martingale with mean 1; a row that does not count has the factor 1. With ``r`` the
    average risk, the product of the ``1 - c r_t`` is at most ``(1 - c r) ** n``, by the inequality
    of arithmetic and geometric means. So ``W(r)``, the mean over stakes of
    ``prod(1 - c x_t) / (1 - c r) ** n``, is at most a mixture of such martingales, and by Markov's
    inequality it reaches ``1 / delta`` with probability at most ``delta``. ``W`` rises with its
    argument, and the bound is where it gets there. The stakes depend only on numbers that were
    fixed beforehand, which is why a part of the rows takes them from ``n_rows``.

    Examples
    --------
    >>> round(period_upper([1] * 100 + [0] * 900, delta=0.05), 6)
    0.128614
    """
    return _tallied_upper(**tally(losses), n_samples=np.size(losses), delta=delta, n_rows=n_rows)


def period_lower(losses: ArrayLike, *, delta: Delta, n_rows: int | None = None) -> float:
    """Bound the average risk from below; the mirror of :func:`period_upper`."""
    return _tallied_lower(**tally(losses), n_samples=np.size(losses), delta=delta, n_rows=n_rows)


def _tallied_upper(
    values: ArrayLike,
    counts: ArrayLike,
    floors: Any = None,
    *,
    n_samples: int,
    delta: Delta,
    n_rows: int | None = None,
) -> float:
    values, counts = check_tally(values, counts, n_samples)
    n_fixed = n_samples if n_rows is None else check_whole("n_rows", n_rows, n_samples)
    slopes = np.sqrt(
        2 * nats(delta) / (n_fixed * (_VARIANCES if n_rows is None else _VARIANCES_OF_A_PART))
    )
    stakes = np.minimum(0.99, slopes / (1 + slopes / 2))
    kept = np.log1p(-np.outer(stakes, values)) @ counts
    goal = (nats(delta) + math.log(len(stakes))) * (1 + 1e-12) + 1e-14 * np.abs(kept).max()

    def is_rejected(risk: float) -> bool:
        return bool(np.logaddexp.reduce(kept - n_samples * np.log1p(-stakes * risk)) >= goal)

    return float(round_up(bisect(is_rejected, safe=1.0, unsafe=0.0)))


def _tallied_lower(*, n_rows: int | None = None, **inputs: Any) -> float:
    return float(tallied_lower(partial(_tallied_upper, n_rows=n_rows), **inputs))


register("period", upper=_tallied_upper, lower=_tallied_lower, estimate=tallied_mean)
