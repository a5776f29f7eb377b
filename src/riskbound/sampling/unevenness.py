"""Whether some rows are plainly not a random sample of their strata."""

import numpy as np
from scipy import special

from riskbound._base.inputs import Codes, Vector

FALSE_ALARM_RATE = 1e-4
MOST_LEVELS = 50
_CUTS = np.array([0.02, 0.05, *np.arange(1, 10) / 10, 0.95, 0.98])


def is_uneven(
    values: Vector, is_chosen: Vector, strata: Codes, rate: float = FALSE_ALARM_RATE
) -> bool:
    """Say whether, in some stratum, the chosen rows have other values than the rest.

    Floats are tested below each of some quantiles, and other values level by level. Rows that
    were chosen at random fail about ``rate`` of the time at most.
    """
    p_values = []
    for stratum in np.unique(strata):
        own, chosen = values[strata == stratum], is_chosen[strata == stratum]
        if own.dtype.kind == "f":
            parts = own <= np.unique(np.quantile(own, _CUTS))[:, None]
        else:
            parts = own == np.unique(own)[:, None]
        # Drawing with replacement spreads the count more, so its tails are the safer.
        count, n, share = parts[:, chosen].sum(axis=1), int(chosen.sum()), parts.mean(axis=1)
        p_values += [*special.bdtr(count, n, share), *special.bdtr(n - count, n, 1 - share)]
    return bool(min(p_values) * len(p_values) < rate)
