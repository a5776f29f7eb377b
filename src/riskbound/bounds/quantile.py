"""Bounds on a quantile of non-negative errors, from their order statistics. No cap is needed."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from riskbound._base.refusal import Refusal
from riskbound.bounds.binomial import binomial_lower, binomial_upper
from riskbound.bounds.budget import Delta
from riskbound.bounds.checks import check_between
from riskbound.bounds.registry import register


def quantile_upper(errors: ArrayLike, share: float, *, delta: Delta) -> float:
    """Return an ``r`` such that at least ``share`` of new errors are at most ``r``.

    It is the ``k``-th smallest of the i.i.d. ``errors``, for the least ``k`` with
    ``P[Binomial(n, share) >= k] <= delta``, and infinite if there is no such ``k``. Ties only
    make it safer.

    References
    ----------
    Wilks (1941).

    Examples
    --------
    >>> quantile_upper(range(1, 101), 0.9, delta=0.05)
    96.0
    """
    inputs = order_statistics(errors, share, delta=delta)
    return _stored_upper(**inputs, n_samples=np.size(errors), delta=delta)


def quantile_lower(errors: ArrayLike, share: float, *, delta: Delta) -> float:
    """Bound the ``share`` quantile from below; the mirror of :func:`quantile_upper`."""
    inputs = order_statistics(errors, share, delta=delta)
    return _stored_lower(**inputs, n_samples=np.size(errors), delta=delta)


def order_statistics(errors: ArrayLike, share: float, *, delta: Delta) -> dict[str, Any]:
    """Return a claim's inputs: the sample quantile, and its bound on each side at ``delta``."""
    values = check_between("Every error", errors, 0)
    if not 0 < share < 1 or values.ndim != 1:
        raise Refusal(f"Give a vector of errors and a share between 0 and 1, not {share}.")
    n = values.size
    wanted = {_lower_rank(n, share, delta), _middle_rank(n, share), _upper_rank(n, share, delta)}
    ranks = sorted(rank for rank in wanted if 1 <= rank <= n)
    places = [rank - 1 for rank in ranks]
    found = np.partition(values, places)[places].tolist() if ranks else []
    return {"share": share, "ranks": ranks, "values": found}


def _upper_rank(n: int, share: float, delta: Delta) -> int:
    return 1 + bisect_left(range(1, n + 1), share, key=lambda k: binomial_lower(k, n, delta=delta))


def _lower_rank(n: int, share: float, delta: Delta) -> int:
    return bisect_left(range(n), share, key=lambda k: binomial_upper(k, n, delta=delta))


def _middle_rank(n: int, share: float) -> int:
    return max(1, math.ceil(share * n - 1e-9))


def _stored_upper(
    share: float, ranks: Sequence[int], values: Sequence[float], *, n_samples: int, delta: Delta
) -> float:
    least = _upper_rank(n_samples, share, delta)
    known = _known(ranks, values, n_samples)
    return min((value for rank, value in known.items() if rank >= least), default=math.inf)


def _stored_lower(
    share: float, ranks: Sequence[int], values: Sequence[float], *, n_samples: int, delta: Delta
) -> float:
    most = _lower_rank(n_samples, share, delta)
    known = _known(ranks, values, n_samples)
    return max((value for rank, value in known.items() if rank <= most), default=0.0)


def _sample_quantile(
    share: float, ranks: Sequence[int], values: Sequence[float], *, n_samples: int
) -> float:
    return _known(ranks, values, n_samples)[_middle_rank(n_samples, share)]


def _known(ranks: Sequence[int], values: Sequence[float], n: int) -> dict[int, float]:
    check_between("ranks", ranks, 1, n)
    if list(ranks) != sorted(ranks) or list(values) != sorted(values):
        raise Refusal("Order statistics must rise with their ranks.")
    return dict(zip(ranks, values, strict=True))


register(
    "quantile",
    upper=_stored_upper,
    lower=_stored_lower,
    estimate=_sample_quantile,
    limits=(0.0, math.inf),
)
