"""The binary Kullback-Leibler divergence, its inverses, and the bound on a mean built on them.

Every function here broadcasts over arrays, and gives a float for scalars.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from riskbound._base.inputs import Floats
from riskbound.bounds.budget import Delta, nats
from riskbound.bounds.checks import check_between, check_mean
from riskbound.bounds.registry import register
from riskbound.bounds.rounding import round_down, round_up


def kl(q: ArrayLike, p: ArrayLike) -> Any:
    """Return the divergence of Bernoulli(``q``) from Bernoulli(``p``), in nats.

    Examples
    --------
    >>> round(kl(0.1, 0.5), 4)
    0.3681
    """
    q, p = check_between("q", q, 0, 1), check_between("p", p, 0, 1)
    value = deviance(q, p, p - q) + deviance(1 - q, 1 - p, q - p)
    return value if value.ndim else float(value)


def deviance(observed: ArrayLike, expected: ArrayLike, gap: ArrayLike) -> Floats:
    """Return ``observed ln(observed / expected) + gap``, given ``gap = expected - observed``.

    Taking the gap apart from its two terms keeps it exact when they nearly cancel.
    """
    with np.errstate(all="ignore"):
        ratio = np.divide(gap, observed)
        near = np.multiply(observed, ratio - np.log1p(ratio))
        far: Floats = special.rel_entr(observed, expected) + gap
        return np.where(np.abs(ratio) < 0.5, near, far)


def kl_inverse_upper(q: ArrayLike, radius: ArrayLike) -> Any:
    """Return the largest ``p`` with ``kl(q, p) <= radius``, rounded up.

    Examples
    --------
    >>> round(kl_inverse_upper(0.1, 0.05), 4)
    0.2201
    """
    q = check_between("q", q, 0, 1)
    return round_up(q - (1 - q) * np.expm1(-_log_shrinkage(q, 1 - q, radius)))


def kl_inverse_lower(q: ArrayLike, radius: ArrayLike) -> Any:
    """Return the smallest ``p`` with ``kl(q, p) <= radius``, rounded down."""
    q = check_between("q", q, 0, 1)
    return round_down(q * np.exp(-_log_shrinkage(1 - q, q, radius)), margin=1e-12)


def _log_shrinkage(q: Floats, rest: Floats, radius: ArrayLike) -> Floats:
    """Solve ``kl(q, p) = radius`` for ``s >= 0``, where ``1 - p = rest exp(-s)``, ``rest = 1 - q``.

    The divergence is convex in ``s``, so Newton's steps from above the root stay above it.
    """
    radius = check_between("radius", radius, 0)
    q = np.maximum(q, 1e-300)  # a larger q only loosens the bound
    with np.errstate(all="ignore"):
        chernoff_gap = np.sqrt(2 * q) * np.sqrt(radius) + 2 * radius
        asymptote = (radius + special.entr(q) + q * 1e-15) / rest
        s = np.fmin(-np.log1p(-chernoff_gap / rest), np.where(q < 0.5, asymptote, np.nan))
        s = np.fmin(s, (radius + rest) / rest)  # as -q ln q <= 1 - q
        for _ in range(100):
            gap = -rest * np.expm1(-s)
            step = (rest * s - q * np.log1p(gap / q) - radius) * ((q + gap) / gap)
            # Smaller steps than this are rounding noise, which could cross the root.
            moving = (step > 1e-15 * (s + q)) & (step < s)
            if not moving.any():
                break
            s = np.where(moving, s - step, s)
    return np.where(rest > 0, s, 0.0)


def kl_upper(mean: ArrayLike, n_samples: ArrayLike, *, delta: Delta) -> Any:
    """Bound an expected loss from its mean on held-out rows, by the Chernoff-Hoeffding tail.

    With probability at least ``1 - delta`` the expected loss is at most the largest ``p`` with
    ``n_samples * kl(mean, p) <= ln(1 / delta)``.

    Parameters
    ----------
    mean : float or array
        The mean of ``n_samples`` independent losses in [0, 1].

    References
    ----------
    Hoeffding (1963), theorem 1; Oneto (2020), C.76.

    Examples
    --------
    >>> round(kl_upper(0.1, 100, delta=0.05), 4)
    0.1888
    """
    mean, n = check_mean(mean, n_samples)
    return kl_inverse_upper(mean, nats(delta) / n)


def kl_lower(mean: ArrayLike, n_samples: ArrayLike, *, delta: Delta) -> Any:
    """Bound an expected loss from below; the mirror of :func:`kl_upper`."""
    mean, n = check_mean(mean, n_samples)
    return kl_inverse_lower(mean, nats(delta) / n)


register("kl", upper=kl_upper, lower=kl_lower)
