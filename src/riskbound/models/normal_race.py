"""Which of a row's scores is largest, once each has independent standard normal noise.

Score ``k`` wins with probability ``integral of pdf(t - m_k) prod_{j != k} cdf(t - m_j) dt``. The
integrand is smooth and dies away like a Gaussian, so the trapezoid rule converges geometrically.
"""

import math
from collections.abc import Iterator

import numpy as np
from scipy import special

from riskbound._base.inputs import Floats, Rows

# Nodes around the largest mean; and the lead beyond which that score is taken to win for sure.
_FINE, _SURE_LEAD = np.arange(-8, 9, 0.125), 11.0
_COARSE, _LIKELY_LEAD = np.arange(-4.5, 5.5, 0.5), 6.0
_MOST_CELLS = 500_000


def winning_chances(means: Floats) -> Floats:
    """Return each score's chance to be its row's largest, to about twelve decimal places.

    Examples
    --------
    >>> winning_chances(np.array([[1.0, 1.0, -20.0]])).round(9).tolist()
    [[0.5, 0.5, 0.0]]
    """
    if means.shape[1] == 2:
        return np.asarray(special.ndtr((means - means[:, ::-1]) / math.sqrt(2)))
    chances = (np.arange(means.shape[1]) == means.argmax(axis=1)[:, None]).astype(float)
    for rows, densities, _ in _close_races(means, _FINE, _SURE_LEAD):
        chances[rows] = np.minimum(densities.sum(axis=0), 1)
    return np.asarray(chances)


def expected_cost(means: Floats, costs: Floats) -> tuple[float, Floats]:
    """Return the winner's mean cost, in [0, 1], and its slope in each mean.

    It is quick and good to about four places: enough to steer a search, not to state a bound.
    """
    if means.shape[1] == 2:
        leads = (means - means[:, ::-1]) / math.sqrt(2)
        each = (special.ndtr(leads) * costs).sum(axis=1)
        slopes = (costs - costs[:, ::-1]) * _density(leads) / math.sqrt(2)
    else:
        each, slopes = costs[np.arange(len(means)), means.argmax(axis=1)], np.zeros_like(means)
        for rows, densities, ratios in _close_races(means, _COARSE, _LIKELY_LEAD):
            own = costs[rows]
            each[rows] = (densities.sum(axis=0) * own).sum(axis=1)
            # Raising a score takes wins from each other one, where the two tie for the lead.
            taken = own * ratios.sum(axis=2)[..., None] - (ratios * own).sum(axis=2)[..., None]
            slopes[rows] = (densities * taken).sum(axis=0)
    return min(1.0, float(each.mean())), slopes / len(means)


def _close_races(
    means: Floats, nodes: Floats, lead: float
) -> Iterator[tuple[Rows, Floats, Floats]]:
    """Yield blocks of undecided rows, each node's part of the chances, and ``pdf / cdf`` there."""
    behind = means.max(axis=1, keepdims=True) - means
    close = np.flatnonzero((behind < lead).sum(axis=1) > 1)
    size = 1 + _MOST_CELLS // (len(nodes) * means.shape[1])
    for start in range(0, len(close), size):
        rows = close[start : start + size]
        points = nodes[:, None, None] + behind[rows]
        below = special.ndtr(points)
        ratios = _density(points) / below
        yield rows, (nodes[1] - nodes[0]) * below.prod(axis=2, keepdims=True) * ratios, ratios


def _density(points: Floats) -> Floats:
    return np.asarray(np.exp(-(points**2) / 2) / math.sqrt(2 * math.pi))
