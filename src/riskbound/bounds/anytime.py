"""A bound on a mean that may be watched as rows arrive: a mixture of constant bets."""

import math
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from riskbound.bounds.budget import Delta, nats
from riskbound.bounds.gaffke import check_tally, tallied_lower, tallied_mean, tally
from riskbound.bounds.registry import register
from riskbound.bounds.rounding import round_up

# The best stake is near 1 for few rows or steady losses, and falls as 1 / sqrt(n). Stored
# certificates are verified against these stakes and weights, so they must never change.
_STAKES = np.array([0.99, 0.9, 0.75, *(0.6 * 0.7 ** np.arange(29))])
_WEIGHTS = 1 / (np.arange(_STAKES.size) + 4.0) ** 2
_LOG_WEIGHTS = np.log(_WEIGHTS / _WEIGHTS.sum())


def anytime_upper(losses: ArrayLike, *, delta: Delta) -> float:
    """Bound an expected loss at every sample size at once.

    With probability at least ``1 - delta`` the bound is right for every prefix of an endless
    stream of i.i.d. losses in [0, 1], so you may look after each row and stop when you like.

    Notes
    -----
    For a trial mean ``m`` and a stake ``f`` in (0, 1), the product over rows of
    ``1 + f (m - loss) / (1 - m)`` is positive, and a martingale if ``m`` is the true mean. So is a
    fixed mixture of stakes, which by Ville's inequality ever reaches ``1 / delta`` with
    probability at most ``delta``. It rises with ``m``; the bound is the ``m`` at which it gets
    there. Constant stakes make it independent of row order.

    References
    ----------
    Ville (1939); Waudby-Smith and Ramdas (2024).

    Examples
    --------
    >>> round(anytime_upper([0] * 100, delta=0.05), 3)
    0.038
    """
    return _tallied_upper(**tally(losses), n_samples=np.size(losses), delta=delta)


def anytime_lower(losses: ArrayLike, *, delta: Delta) -> float:
    """Bound an expected loss from below; the mirror of :func:`anytime_upper`."""
    return float(_tallied_lower(**tally(losses), n_samples=np.size(losses), delta=delta))


def _tallied_upper(
    values: ArrayLike, counts: ArrayLike, floors: Any = None, *, n_samples: int, delta: Delta
) -> float:
    values, counts = check_tally(values, counts, n_samples)
    gains = np.outer(_STAKES, 1 - values)
    mean_gain = float(counts @ (1 - values)) / n_samples
    if mean_gain < 1e-200:
        return 1.0
    goal = nats(delta) * (1 + 1e-12) + 1e-15 * n_samples  # past the sum's rounding error

    # The log wealth is convex and increasing in s = -ln(1 - m), so every Newton step lands at or
    # above the root. The first starts from the sample mean, where the wealth is at most 1.
    s, safe = 1 / n_samples - math.log(mean_gain), math.inf
    for _ in range(100):
        won = gains * math.exp(min(s, 600))
        factors = (1 - _STAKES)[:, None] + won
        logs = np.log(factors) @ counts + _LOG_WEIGHTS
        shares = np.exp(logs - logs.max())
        excess = logs.max() + math.log(shares.sum()) - goal
        slope = shares @ ((won / factors) @ counts) / shares.sum()
        if excess >= 0:
            safe = s
            if excess < 1e-9 * goal + 1e-14 * n_samples:
                break
        step = -excess / slope if slope > 0 else 1.0
        s += min(step, 5.0) + (1e-10 * goal + 2e-15 * n_samples) / max(slope, 1.0)
    return float(round_up(-math.expm1(-safe)))


_tallied_lower = partial(tallied_lower, _tallied_upper)
register("anytime", upper=_tallied_upper, lower=_tallied_lower, estimate=tallied_mean)
