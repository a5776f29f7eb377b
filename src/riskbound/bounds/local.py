"""Local bounds, which measure only the part of a class that has a small loss.

Each holds with probability at least ``1 - delta`` for every rule at once. The rows are i.i.d., and
the class is fixed before they are seen. Equation numbers are those of Oneto (2020).
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from riskbound._base.inputs import Floats
from riskbound._base.refusal import Refusal
from riskbound.bounds.budget import Budget, Delta
from riskbound.bounds.checks import check_between, check_count, check_number
from riskbound.bounds.concentration import bennett_negative_inverse, bousquet_deviation
from riskbound.bounds.registry import register
from riskbound.bounds.rounding import bisect, round_up
from riskbound.bounds.union import count_rules_between
from riskbound.bounds.vc import annealed_entropy_upper, vc_relative_upper, vc_upper


def local_vc_upper(
    mean: float,
    errors: ArrayLike,
    n_labelings: Sequence[int],
    log_growth: float,
    n_samples: int,
    *,
    delta: Delta,
    n_levels: int = 8,
) -> float:
    """Bound a rule's true error by the entropy of the rules that are about as good (cf. 5.44).

    Parameters
    ----------
    mean : float
        The rule's error on the rows.
    errors, n_labelings : sequences
        At most ``n_labelings[i]`` of the class's labelings of the rows have error ``errors[i]``,
        and none has any other.
    log_growth : float
        As in :func:`vc_upper`.
    n_levels : int
        Fixed beforehand.

    Notes
    -----
    The rules of true error at most ``2**-j`` form a fixed class, for each ``j < n_levels``. A third
    of the budget bounds how far any rule's error on the rows exceeds its true error, which caps
    each class's entropy. The other thirds are shared among the classes, for
    :func:`annealed_entropy_upper` and :func:`vc_relative_upper`.
    """
    third, count = Budget.of(delta).split(3), count_rules_between(errors, n_labelings)
    n_levels = int(check_count("n_levels", n_levels, 1))
    excess, share = vc_upper(0, log_growth, n_samples, delta=third), third.split(n_levels)
    for j in range(n_levels):
        level = 2.0**-j
        entropy = math.log(max(1, count(0, level + excess)))
        growth = annealed_entropy_upper(entropy, delta=share)
        bound = vc_relative_upper(mean, growth, n_samples, delta=share)
        if bound > level / 2:
            break
    return min(bound, level)


def local_suprema(sums: Floats, mean_squares: Floats, radii: Floats) -> Floats:
    """Return, for each radius and draw of signs, the supremum over the class scaled into it.

    Parameters
    ----------
    sums : array of shape (n_rules, n_draws)
        ``(2 / n) sum_i s_i loss_i(f)``, not centred.
    mean_squares : array of shape (n_rules,)
        Each rule's mean squared loss. A rule is scaled by ``min(1, sqrt(radius / mean_square))``,
        or by 0 if that is better.
    radii : array of shape (n_radii,)
    """
    order = np.argsort(mean_squares)
    roots = np.sqrt(mean_squares[order])[:, None]
    cuts = np.append(0, np.searchsorted(mean_squares[order], radii, side="right"))
    rings = list(zip(np.split(sums[order], cuts[1:]), np.split(roots, cuts[1:]), strict=True))
    inside = [ring.max(axis=0, initial=0) for ring, _ in rings[:-1]]
    outside = [(ring / root).max(axis=0, initial=0) for ring, root in rings[:0:-1]]
    scaled = np.sqrt(radii)[:, None] * np.maximum.accumulate(outside)[::-1]
    return np.asarray(np.maximum(np.maximum.accumulate(inside), scaled), dtype=np.float64)


def local_rademacher_upper(
    mean: float,
    radii: ArrayLike,
    complexities: ArrayLike,
    n_samples: int,
    *,
    delta: Delta,
    n_draws: int | None = None,
    tradeoffs: Sequence[float] = (2.0,),
    bousquet: bool = False,
) -> float:
    """Bound a rule's true loss by local Rademacher complexity (5.97; with ``bousquet``, 5.110).

    Parameters
    ----------
    mean : float
        The rule's mean loss on the rows; losses lie in [0, 1].
    radii, complexities : sequences
        Increasing radii that end at 1, and at each the mean over signs of :func:`local_suprema`.
        Between radii the complexity is bounded from above, so a coarse grid is safe.
    n_draws : int, optional
        The number of draws of signs, the same at every radius; None if the means are exact.
    tradeoffs : sequence of float
        Values of the book's ``K > 1``, fixed beforehand. Each costs one more event, and the least
        of their bounds is returned.
    bousquet : bool

    References
    ----------
    Bartlett, Bousquet and Mendelson (2005); Oneto, Ghio, Ridella and Anguita (2015).
    """
    grid = check_between("radii", radii, 1e-300, 1)
    values = check_between("complexities", complexities, 0, 2)
    ends_at_one = grid.ndim == 1 and grid.size > 0 and grid[-1] == 1
    if not ends_at_one or grid.shape != values.shape or any(np.diff(grid) <= 0):
        raise Refusal("radii must increase to 1, with one of complexities for each.")
    if not len(tradeoffs):
        raise Refusal("tradeoffs needs at least one value above 1, such as (2.0,).")
    n = int(check_count("n_samples", n_samples, 1))
    share = Budget.of(delta).split(2 + len(tradeoffs) + (n_draws is not None))
    rate = share.nats / n
    sampling = 0.0 if n_draws is None else math.sqrt(8 * rate / check_count("n_draws", n_draws, 1))

    def complexity(radius: float) -> float:
        # It rises with the radius, but no faster than the radius's square root.
        above = min(int(np.searchsorted(grid, radius)), grid.size - 1)
        from_below = values[above - 1] * math.sqrt(radius / grid[above - 1]) if above else 2
        return float(min(values[above], from_below)) + sampling

    def is_past_fixed_point(r: float) -> bool:
        if bousquet:
            radius = 3 * r + bousquet_deviation(2 * r, r, n, delta=share)
            return r > complexity(radius) + r * bennett_negative_inverse(2 * rate / r)
        return r > complexity(3 * r + math.sqrt(rate / 2)) + math.sqrt(2 * rate)

    fixed_point = bisect(is_past_fixed_point, safe=1.0, unsafe=rate)
    return min(
        fixed_point_upper(mean, fixed_point, n, delta=share, tradeoff=k, bousquet=bousquet)
        for k in tradeoffs
    )


def fixed_point_upper(
    mean: float,
    fixed_point: float,
    n_samples: int,
    *,
    delta: Delta,
    tradeoff: float = 2.0,
    bousquet: bool = False,
) -> float:
    """Bound a true loss, given the expected local complexity's fixed point (5.87; 5.100)."""
    mean, n = check_number("mean", mean, 0, 1), int(check_count("n_samples", n_samples, 1))
    fixed_point, budget = check_number("fixed_point", fixed_point), Budget.of(delta)
    if not 1 < tradeoff < math.inf:
        raise Refusal(f"A tradeoff must be finite and above 1, not {tradeoff}.")

    def is_safe(gap: float) -> bool:
        expected = math.sqrt(tradeoff * gap * fixed_point)
        return gap > expected + bousquet_deviation(expected, tradeoff * gap, n, delta=budget)

    if bousquet:
        gap = bisect(is_safe, safe=1.0, unsafe=budget.nats / n / 10)
    else:
        gap = tradeoff * fixed_point + math.sqrt(2 * budget.nats / n)
    return float(round_up(max(tradeoff * mean / (tradeoff - 1), mean + gap)))


register("local-vc", upper=local_vc_upper)
register("local-rademacher", upper=local_rademacher_upper)
