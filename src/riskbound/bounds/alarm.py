"""An alarm for a stream of losses, which may be watched for ever."""

import numpy as np
from numpy.typing import ArrayLike

from riskbound._base.inputs import Floats
from riskbound._base.refusal import Refusal
from riskbound.bounds.checks import check_losses, check_whole

HORIZON = 10_000
# Each stake is the best bet when the odds of a loss are one plus this times those of the limit.
_RISES = np.array([1 / 8, 1 / 4, 1 / 2, 1, 2, 4, 8], dtype=np.float64)
# A factor lies in [1/9, 9], and 9**256 is 2e244, so no product in a block can overflow.
_BLOCK, _CEILING = 256, 1e50
_CHUNK = 32 * _BLOCK  # fits in the processor's cache


def alarm_evidence(losses: ArrayLike, limit: float, *, horizon: int = HORIZON) -> Floats:
    """Return, after each row, the evidence ``M_t`` that the risk has been above ``limit``.

    A row's risk ``r_t`` is its expected loss, in [0, 1], given all earlier rows. If no ``r_t`` is
    above ``limit``, the probability that ``M_t`` ever reaches ``1 / delta`` is at most ``delta``,
    however the rows depend on each other. Low evidence says nothing about the risk.

    Parameters
    ----------
    losses : array of shape (n,)
        In the order in which they came.
    limit : float
        In (0, 1), and fixed beforehand.
    horizon : int
        The row by which half the capital has been placed. It is no deadline.

    Notes
    -----
    With ``b`` the limit and ``h`` the horizon, give each starting row ``k`` an account with the
    capital ``h / ((k + h - 1)(k + h))``. These sum to 1, and those after row ``t`` to
    ``h / (t + h)``. From its starting row on, an account is multiplied at each row by
    ``1 - f + f x_t / b``, for a stake ``f`` in (0, 1). That factor is positive, and its mean given
    the earlier rows is ``1 + f (r_t / b - 1) <= 1``. ``M_t`` is the total of all accounts, averaged
    over the stakes ``f = b l / (1 + b l)`` for ``l = 1/8, 1/4, ..., 8``. So it is a nonnegative
    supermartingale that starts at 1, and Ville's inequality gives the claim. Capping it at 1e50
    only lowers it.

    Fresh capital enters at every row, so a long good past delays an alarm only by its logarithm.

    Examples
    --------
    >>> round(float(alarm_evidence([1, 0, 1, 1], 0.1)[-1]), 8)
    1.00289812
    """
    values, limit = check_losses(losses), _check_limit(limit)
    h = float(check_whole("horizon", horizon, 1, 10**15))
    evidence, held = np.empty(values.size), np.zeros(len(_RISES))
    for start in range(0, values.size, _CHUNK):
        part = values[start : start + _CHUNK]
        blocks = np.pad(part, (0, -part.size % _BLOCK)).reshape(-1, _BLOCK)
        t = np.arange(start + 1.0, start + blocks.size + 1).reshape(blocks.shape)
        factors = _factors(blocks, limit, _RISES[:, None, None])
        growth = np.cumprod(factors, axis=2)
        # The accounts opened in a block, valued as at its start.
        opened = np.cumsum(h / ((t + h - 1) * (t + h)) * factors / growth, axis=2)
        for block in range(len(blocks)):
            opened[:, block] += held[:, None]
            held = np.minimum(opened[:, block, -1] * growth[:, block, -1], _CEILING)
        total = (opened * growth).mean(axis=0) + h / (t + h)
        evidence[start : start + part.size] = total.ravel()[: part.size]
    return np.minimum(evidence, _CEILING, out=evidence)


def rise_start(losses: ArrayLike, limit: float) -> int:
    """Estimate the row, from 1, at which a rise began that lasts to the end of ``losses``.

    It is the row from which a bet against ``limit`` gained most. This carries no guarantee.

    Examples
    --------
    >>> rise_start([0] * 50 + [1] * 10, 0.1)
    51
    """
    backwards, limit = check_losses(losses)[::-1], _check_limit(limit)
    gains = (np.cumsum(np.log(_factors(backwards, limit, rise))) for rise in _RISES)
    _, back = max((gain.max(), int(gain.argmax())) for gain in gains)
    return backwards.size - back


def _factors(losses: Floats, limit: float, rise: Floats) -> Floats:
    """Return ``1 - f + f x / b``, in a form that does not divide by a tiny limit."""
    return (1 + rise * losses) / (1 + rise * limit)


def _check_limit(limit: float) -> float:
    if not 0 < limit < 1:
        raise Refusal(f"limit must lie strictly between 0 and 1, not {limit!r}.")
    return float(limit)
