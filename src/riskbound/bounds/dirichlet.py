"""Upper quantiles of an average under Dirichlet weights: the numerical core of Gaffke's bound.

With independent ``G_j ~ Gamma(c_j)``, the average of values ``z_j`` exceeds ``t`` exactly when
``sum_j G_j (z_j - t) > 0``. That sum has the moment generating function
``M_t(s) = prod_j (1 - s (z_j - t)) ** -c_j``, and the tail is the integral of
``M_t(s) / (2 pi i s)`` up a contour through the integrand's saddle point on the real axis.
Everything is relative to the value at the saddle, so tails far below the smallest float cost
nothing more.

One contour serves every ``t + d`` nearby. Put ``r = s / (1 - s d)`` and ``N = sum_j c_j``. Then
``1 - r (z_j - t - d) = (1 - s (z_j - t)) / (1 - s d)``, so ``M_(t+d)(r) = M_t(s) (1 - s d) ** N``
and ``dr / r = ds / (s (1 - s d))``. While the saddle is below ``1 / d``, the map takes the contour
to one that crosses the real axis between the same poles. So the product over ``j``, which is the
costly part, is seldom needed twice.

Each row of an array is a problem of its own, and its answer does not depend on the other rows.
"""

import math
from dataclasses import dataclass
from functools import cache
from itertools import product
from typing import Any, Self

import numpy as np
from scipy import special

from riskbound._base.inputs import Floats, Rows, Vector

# Steps along the contour, and slopes of its arms away from the vertical, in the order tried. When a
# few values carry the variance the integrand oscillates and dies slowly on the vertical line, but
# fast on an arm bent the right way.
_SHAPES = [(1 / 10, 0.0), *product((1 / 16, 1 / 64, 1 / 256), (0.4, -0.4, 0.0))]
_FURTHEST = 40.0
# Work is done in blocks whose arrays are small: large ones are slow to allocate.
_MOST_ROWS, _MOST_CELLS, _POINTS_AT_ONCE = 256, 15_000, 32
_NEGLIGIBLE = 1e-14
_MOST_STEPS = 200


def dirichlet_quantile(values: Floats, counts: Floats, log_tail: float) -> Floats:
    """Return for each row a ``t``, barely above the least, whose tail is at most ``exp(log_tail)``.

    A row of ``values`` lies in [0, 1]. Its last is 1, and not all are.
    """
    blocks = (slice(start, start + _MOST_ROWS) for start in range(0, len(values), _MOST_ROWS))
    return np.concatenate([_solve(values[rows], counts[rows], log_tail) for rows in blocks])


def _solve(values: Floats, counts: Floats, log_tail: float) -> Floats:
    search = _Search(_guess(values, counts, log_tail), values.min(1), log_tail)
    while (rows := np.flatnonzero(search.is_open)).size:
        tilt = _Tilt.at(search.t[rows], values[rows], counts[rows])
        for step, bend in _SHAPES:
            is_stuck = ~search.follow(rows, _Contour(tilt, step, bend))
            if not (rows := rows[is_stuck]).size:
                break
            tilt = tilt.take(is_stuck)
        else:  # Chernoff's bound on the tail always holds
            search.update(rows, tilt.log_chernoff, -tilt.total * tilt.saddle)
    return search.safe


def _guess(values: Floats, counts: Floats, log_tail: float) -> Floats:
    """Return the normal quantile, corrected for skew as Cornish and Fisher do."""
    total, z = counts.sum(1), -float(special.ndtri_exp(log_tail))
    mean = _weighted(values, counts) / total
    gaps = values - mean[:, None]
    second, third = _weighted(squares := gaps**2, counts), _weighted(squares * gaps, counts)
    margin = z * np.sqrt(second / (total * (total + 1)))
    skew = third * (z * z - 1) / (3 * second * (total + 2))
    return np.asarray(
        np.minimum(mean + margin + np.clip(skew, -margin / 2, margin / 2), (mean + 1) / 2)
    )


def _weighted(terms: Floats, counts: Floats) -> Any:
    return (terms * counts).sum(1)


class _Search:
    """Newton's method for each row's quantile, kept between an unsafe and a safe ``t``."""

    def __init__(self, guess: Floats, least: Floats, log_tail: float) -> None:
        self.log_tail = log_tail
        self.t, self.unsafe, self.safe = guess, least, np.ones_like(guess)
        self.is_open, self.n_steps = np.ones(len(guess), bool), np.zeros(len(guess), int)
        self._move(np.arange(len(guess)), guess)

    def follow(self, rows: Rows, contour: "_Contour") -> Vector:
        """Take steps for as long as the contour serves, and say which rows took any."""
        before, among = self.n_steps[rows], np.arange(len(rows))
        while among.size:
            among, log_value, slope = contour.log_tail(among, self.t[rows[among]])
            if among.size:
                self.update(rows[among], log_value, slope)
                among = among[self.is_open[rows[among]]]
        return self.n_steps[rows] > before

    def update(self, rows: Rows, log_value: Floats, slope: Floats) -> None:
        """Take one step, given an upper estimate of the log tail at ``t``, and its slope."""
        t, is_safe = self.t[rows], log_value <= self.log_tail
        # Newton's step in -ln(1 - t), in which the far tail is nearly linear.
        step = -(1 - t) * np.expm1(np.minimum((log_value - self.log_tail) / (slope * (1 - t)), 1))
        tolerance = 1e-12 * np.minimum(t, 1 - t) + 4e-16 * t
        self.safe[rows[is_safe]], self.unsafe[rows[~is_safe]] = t[is_safe], t[~is_safe]
        self.n_steps[rows] += 1
        is_found = is_safe & (np.minimum(-step, t - self.unsafe[rows]) < tolerance)
        self.is_open[rows] = ~is_found & (self.n_steps[rows] < _MOST_STEPS)
        self._move(rows, t + step + tolerance / 2)  # just past the root, to end on its safe side

    def _move(self, rows: Rows, t: Floats) -> None:
        unsafe, safe = self.unsafe[rows], self.safe[rows]
        self.t[rows] = t = np.where((unsafe < t) & (t < safe), t, (unsafe + safe) / 2)
        self.is_open[rows] &= (unsafe < t) & (t < safe)


@dataclass(frozen=True)
class _Tilt:
    """Each row's integrand about its saddle point. ``scaled`` are its gaps, tilted to there."""

    t: Floats
    counts: Floats
    total: Floats
    saddle: Floats
    width: Floats
    scaled: Floats
    log_chernoff: Floats

    @classmethod
    def at(cls, t: Floats, values: Floats, counts: Floats) -> Self:
        gaps = values - t[:, None]
        saddle = _saddle_point(gaps, counts)
        tilted = gaps / (1 - saddle[:, None] * gaps)
        width = 1 / np.sqrt(_weighted(tilted**2, counts) + saddle**-2)
        log_chernoff = -_weighted(np.log1p(-saddle[:, None] * gaps), counts)
        return cls(t, counts, counts.sum(1), saddle, width, tilted * width[:, None], log_chernoff)

    def take(self, rows: Vector) -> Self:
        return type(self)(*(each[rows] for each in vars(self).values()))


def _saddle_point(gaps: Floats, counts: Floats) -> Floats:
    """Minimise ``M(s) / s`` between its poles at 0 and ``1 / max(gaps)``; roughly is enough."""
    low, high = np.zeros(len(gaps)), 1 / gaps[:, -1]
    drift, spread = _weighted(gaps, counts), _weighted(gaps**2, counts)
    guess = np.minimum((np.sqrt(drift**2 + 4 * spread) - drift) / (2 * spread), 0.9 * high)
    s, is_open = guess, np.ones(len(gaps), bool)
    for _ in range(_MOST_STEPS):
        s = np.where(is_open, np.where((low < guess) & (guess < high), guess, (low + high) / 2), s)
        tilted = gaps / (1 - s[:, None] * gaps)
        slope, curvature = _weighted(tilted, counts) - 1 / s, _weighted(tilted**2, counts) + s**-2
        if not (is_open := slope**2 >= 1e-4 * curvature).any():
            break
        low, high = np.where(slope < 0, s, low), np.where(slope < 0, high, s)
        guess = s - slope / curvature
    return np.asarray(s)


class _Contour:
    """The integrand on a hyperbola ``w``, the distance from the saddle in units of its width.

    Points are added to a row until they are well below negligible, which leaves room to move ``t``.
    """

    def __init__(self, tilt: _Tilt, step: float, bend: float) -> None:
        self.tilt, self.step = tilt, step
        w, along = _hyperbola(step, bend)
        pole, rows, blocks = (tilt.width / tilt.saddle)[:, None], np.arange(len(tilt.t)), []
        for end in range(_POINTS_AT_ONCE, len(w) + 1, _POINTS_AT_ONCE):
            block = np.full((len(tilt.t), _POINTS_AT_ONCE), -np.inf, complex)
            points = w[end - _POINTS_AT_ONCE : end]
            block[rows] = found = _log_product(points, tilt.scaled[rows], tilt.counts[rows])
            blocks.append(block)
            weight = abs(along[end - 1] / (1 + pole[rows, 0] * points[-1]))
            size = found.real[:, -1] + np.log(weight)
            rows = rows[(size > math.log(_NEGLIGIBLE / 100)) & (found.real.max(1) <= 5)]
            if not rows.size:
                break
        self.w, self.log_ratio = w[:end], np.hstack(blocks)
        self.over_saddle = 1 + pole * self.w  # s, in units of the saddle
        self.weights = along[:end] / self.over_saddle
        # Further off, the mapped contour would be far from its own saddle, and terms would cancel.
        self.reach = np.minimum(0.25 / tilt.saddle, 2 / (tilt.width * tilt.total))

    def log_tail(self, rows: Rows, t: Floats) -> tuple[Rows, Floats, Floats]:
        """Apply the trapezoid rule at ``t``.

        Returns the rows whose sums are seen to have converged, and for those an upper estimate of
        the log tail, and its slope in ``t``.
        """
        tilt, shift = self.tilt, t - self.tilt.t[rows]
        is_near = abs(shift) <= self.reach[rows]
        rows, shift = rows[is_near], shift[is_near]
        saddle, width, total = tilt.saddle[rows], tilt.width[rows], tilt.total[rows]
        scaled = (shift * width / (1 - saddle * shift))[:, None]
        log_ratio = self.log_ratio[rows] + _log_product(self.w, scaled, -total[:, None])
        terms = np.exp(np.minimum(log_ratio.real, 50) + 1j * log_ratio.imag) * self.weights[rows]
        # Past a negligible point the contour may go straight up, where |M| only falls.
        is_used = np.logical_and.accumulate(abs(terms) >= _NEGLIGIBLE, axis=1)
        has_ended = (~is_used & np.isfinite(log_ratio.real)).any(1)
        stretch = 1 / (1 - scaled * self.w)
        terms = terms * stretch * is_used
        fine, coarse = _trapezoid(terms.real), 2 * _trapezoid(terms.real[:, ::2])
        # Halving the step squares the error, so agreement to 7 digits leaves about 14.
        is_sound = has_ended & (abs(fine - coarse) < 1e-7 * fine)
        is_sound &= ~(is_used & (log_ratio.real > 5)).any(1)
        fine = np.where(is_sound, fine, 1.0)
        log_value = tilt.log_chernoff[rows] + (total - 1) * np.log1p(-saddle * shift)
        log_value += np.log(fine * (1 + 1e-11) * self.step * width / (saddle * math.pi))
        density = np.maximum(_trapezoid((terms * stretch * self.over_saddle[rows]).real), 1e-300)
        slope = -(total - 1) * saddle / (1 - saddle * shift) * density / fine
        return rows[is_sound], log_value[is_sound], slope[is_sound]


@cache
def _hyperbola(step: float, bend: float) -> tuple[Vector, Vector]:
    """Return ``w = bend (cosh u - 1) + i sinh u`` and ``dw / (i du)``, at even steps of ``u``."""
    u = np.arange(0, _FURTHEST, step)
    return bend * (np.cosh(u) - 1) + 1j * np.sinh(u), np.cosh(u) - 1j * bend * np.sinh(u)


def _log_product(w: Vector, scaled: Floats, counts: Floats) -> Any:
    """Return ``-sum_j counts_j ln(1 - w scaled_j)``, for each row and each point ``w``."""
    logs = np.empty((len(scaled), len(w)), complex)
    n_points = min(len(w), 1 + _MOST_CELLS // scaled.shape[1])
    n_rows = 1 + _MOST_CELLS // (n_points * scaled.shape[1])
    for row, point in product(range(0, len(scaled), n_rows), range(0, len(w), n_points)):
        rows, points = slice(row, row + n_rows), slice(point, point + n_points)
        x, y = (part[points, None] * scaled[rows, None] for part in (w.real, w.imag))
        sizes, angles = np.log1p(x * (x - 2) + y * y), np.arctan2(y, 1 - x)
        logs.real[rows, points] = -0.5 * np.einsum("rpj,rj->rp", sizes, counts[rows])
        logs.imag[rows, points] = np.einsum("rpj,rj->rp", angles, counts[rows])
    return logs


def _trapezoid(terms: Floats) -> Any:
    """Add from left to right, so that the zeros which pad a row to the longest change nothing."""
    return terms.cumsum(1)[:, -1] - terms[:, 0] / 2
