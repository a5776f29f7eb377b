"""A grid of true rates, and the counts that they can give, in work that does not grow with rows."""

import math
from typing import NamedTuple

import numpy as np
from scipy import special

from riskbound._base.inputs import Floats
from riskbound.bounds.budget import Budget

# Stored certificates are verified against these, so they must never change.
N_CELLS, _STEPS_PER_DEVIATION = 256, 8
DEEPEST_TAIL = 200.0  # in nats; past this, SciPy's tails are not relied on
_MOST_SUMMED = 100_000  # rows; up to here, adding a tail's terms is quicker and keeps nine digits


class CountGrid(NamedTuple):
    """A binomial count's law, at the least rate of each cell of a grid.

    Attributes
    ----------
    edges : array of shape (N_CELLS + 1,)
        The rates between the cells.
    counts : array
        Part of a lattice on 0 to ``n`` that depends on ``n`` alone. Up to 256 it has every count.
    at_most : array of shape (N_CELLS, len(counts))
        The chance of at most each count.
    """

    edges: Floats
    counts: Floats
    at_most: Floats

    @property
    def chances(self) -> Floats:
        """The chance of a count that rounds up to each of ``counts``."""
        return np.diff(self.at_most, prepend=0.0)


def count_grid(n: int, low: float, high: float, tail: Budget) -> CountGrid:
    """Grid the rates from ``low`` to ``high``. On each side, ``tail`` is the most left out."""

    def reach(rate: float) -> float:  # Bernstein's inequality
        return math.sqrt(2 * n * rate * (1 - rate) * tail.nats) + 2 * tail.nats / 3

    edges = np.linspace(low, high, N_CELLS + 1)
    counts = _lattice(n, max(n * low - reach(low), 0), min(n * high + reach(high), n))
    return CountGrid(edges, counts, _at_most(counts, n, edges[:-1, None]))


def _at_most(counts: Floats, n: int, rates: Floats) -> Floats:
    def tails(ends: Floats) -> Floats:  # SciPy's is undefined at n
        return np.where(
            ends == n, 1.0, special.betainc(np.maximum(n - ends, 1), ends + 1, 1 - rates)
        )

    if n > _MOST_SUMMED:
        return tails(counts)
    k = np.arange(counts[0] + 1, counts[-1] + 1)
    log_ways = -special.betaln(k + 1, n - k + 1) - math.log1p(n)
    with np.errstate(divide="ignore"):
        terms = np.exp(log_ways + k * np.log(rates) + (n - k) * np.log1p(-rates))
    return np.cumsum(np.hstack([tails(counts[:1]), terms]), axis=1)[
        :, (counts - counts[0]).astype(int)
    ]


def _lattice(n: int, least: float, most: float) -> Floats:
    """Return the part that spans ``[least, most]`` of a lattice on 0 to ``n``.

    Its step is even in the arcsine of the root, where a rate's deviation is ``1 / (2 sqrt n)``.
    """
    if not n:
        return np.zeros(1)
    n_steps = math.ceil(math.pi * math.sqrt(n) * _STEPS_PER_DEVIATION)
    step = math.pi / 2 / n_steps
    first, last = (math.asin(math.sqrt(count / n)) / step for count in (least, most))
    places = np.arange(max(math.floor(first) - 1, 0), min(math.ceil(last) + 1, n_steps) + 1)
    return np.unique(np.floor(n * np.sin(places * step) ** 2 + 0.4))
