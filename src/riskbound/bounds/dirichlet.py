"""Upper quantiles of an average under Dirichlet weights: the numerical core of Gaffke's bound.

With independent ``G_j ~ Gamma(c_j)``, the average of values ``z_j`` exceeds ``t`` exactly when
``sum_j G_j (z_j - t) > 0``. That sum has the moment generating function
``M(s) = prod_j (1 - s (z_j - t)) ** -c_j``, and the tail is the integral of ``M(s) / (2 pi i s)``
up a contour through the integrand's saddle point on the real axis. Everything is relative to the
value at the saddle, so tails far below the smallest float cost nothing more.
"""

import math

import numpy as np

from riskbound._base.inputs import Floats

# Slopes of the contour's arms away from the vertical. When a few values carry the variance the
# integrand oscillates and dies slowly on the vertical line, but fast on an arm bent the right way.
_BENDS = (0.4, -0.4, 0.0)
_STEP, _FURTHEST = 1 / 16, 40.0
# Points of the contour are taken in blocks whose arrays are small: large ones are slow to allocate.
_MOST_POINTS, _MOST_CELLS = 64, 15_000
_NEGLIGIBLE = 1e-14


def dirichlet_quantile(values: Floats, counts: Floats, log_tail: float) -> float:
    """Return a ``t``, barely above the least, whose tail is at most ``exp(log_tail)``.

    ``values`` are sorted and distinct, at least two, in [0, 1], and the last is 1.
    """
    total = counts.sum()
    mean = float(counts @ values / total)
    deviation = math.sqrt(counts @ (values - mean) ** 2 / (total * (total + 1)))
    unsafe, safe = float(values[0]), 1.0
    t = min(mean + deviation * math.sqrt(-1.2 * log_tail), (mean + 1) / 2)
    for _ in range(200):
        if not unsafe < t < safe:
            t = (unsafe + safe) / 2
            if not unsafe < t < safe:
                break
        log_value, slope = _log_tail(values - t, counts)
        # Newton's step in -ln(1 - t), in which the far tail is nearly linear.
        step = -(1 - t) * math.expm1(min((log_value - log_tail) / (slope * (1 - t)), 1.0))
        tolerance = 1e-11 * min(t, 1 - t) + 4e-16 * t
        if log_value <= log_tail:
            safe = t
            if -step < tolerance or safe - unsafe < tolerance:
                break
        else:
            unsafe = t
        t += step + tolerance / 2  # aims just past the root, to finish on its safe side
    return safe


def _log_tail(gaps: Floats, counts: Floats) -> tuple[float, float]:
    """Return an upper estimate of the log tail at ``gaps = z - t``, and its slope in ``t``."""
    saddle = _saddle_point(gaps, counts)
    log_chernoff = -float(counts @ np.log1p(-saddle * gaps))
    tilted = gaps / (1 - saddle * gaps)
    width = 1 / math.sqrt(counts @ tilted**2 + saddle**-2)
    total = float(counts.sum())
    for step in (_STEP, _STEP / 4, _STEP / 16):
        for bend in _BENDS:
            if found := _integrate(tilted * width, counts, width / saddle, bend, step):
                tail, density = found
                # Differentiating in t multiplies the integrand by -s sum_j c_j / (1 - s gap_j),
                # which integrates by parts to -(total - 1) s.
                return log_chernoff + math.log(tail), -(total - 1) * saddle * density / tail
    return log_chernoff, -total * saddle  # Chernoff's bound on the tail always holds


def _saddle_point(gaps: Floats, counts: Floats) -> float:
    """Minimise ``M(s) / s`` between its poles at 0 and ``1 / max(gaps)``; roughly is enough."""
    low, high = 0.0, 1 / float(gaps[-1])
    drift, spread = float(counts @ gaps), float(counts @ gaps**2)
    s = min((math.sqrt(drift**2 + 4 * spread) - drift) / (2 * spread), 0.9 * high)
    for _ in range(200):
        if not low < s < high:
            s = (low + high) / 2
        tilted = gaps / (1 - s * gaps)
        slope, curvature = float(counts @ tilted) - 1 / s, float(counts @ tilted**2) + s**-2
        if slope**2 < 1e-4 * curvature:
            break
        low, high = (s, high) if slope < 0 else (low, s)
        s -= slope / curvature
    return s


def _integrate(
    scaled: Floats, counts: Floats, pole: float, bend: float, step: float
) -> tuple[float, float] | None:
    """Apply the trapezoid rule on the hyperbola ``w = bend (cosh u - 1) + i sinh u``.

    ``w`` is the distance from the saddle in units of its width. Returns the tail and the density
    over their Chernoff factors, or None unless the sum is seen to have converged.
    """
    tails, densities = [], []
    block = min(_MOST_POINTS, 1 + _MOST_CELLS // len(scaled))
    for start in np.arange(0, _FURTHEST, step * block):
        u = start + step * np.arange(block)
        cosh, sinh = np.cosh(u), np.sinh(u)
        across = bend * (cosh - 1)
        x, y = np.outer(across, scaled), np.outer(sinh, scaled)
        log_size = -0.5 * (np.log1p(x * (x - 2) + y * y) @ counts)
        log_ratio = np.minimum(log_size, 50) + 1j * (np.arctan2(y, 1 - x) @ counts)
        density = np.exp(log_ratio) * (cosh - 1j * bend * sinh) * (pole * step / math.pi)
        tail = density / (1 + pole * (across + 1j * sinh))
        # Past a negligible point the contour may go straight up, where |M| only falls.
        ends = np.flatnonzero(np.abs(tail) < _NEGLIGIBLE * pole * step)
        used = ends[0] if ends.size else block
        if log_size[:used].max(initial=0) > 5:
            return None
        tails.append(tail.real[:used])
        densities.append(density.real[:used])
        if ends.size:
            terms, slopes = np.concatenate(tails), np.concatenate(densities)
            fine, coarse = terms.sum() - terms[0] / 2, 2 * terms[::2].sum() - terms[0]
            # Halving the step squares the error, so agreement to 7 digits leaves about 14.
            if not abs(fine - coarse) < 1e-7 * fine:
                return None
            return fine * (1 + 1e-11), max(slopes.sum() - slopes[0] / 2, 1e-300)
    return None
