"""Algorithmic stability: bounds for a learner whose model barely depends on any one row.

Rows are i.i.d., losses lie in [0, 1], and the learner is deterministic and ignores row order.
Each bound fails with probability at most ``delta``. Equation numbers are those of Oneto (2020),
who follows Bousquet and Elisseeff (2002).
"""

import math
from collections.abc import Callable
from typing import Any

from riskbound.bounds.budget import Budget, Delta, nats
from riskbound.bounds.checks import check_between, check_count, check_errors, check_mean
from riskbound.bounds.moments import hoeffding_upper
from riskbound.bounds.registry import error_rate, register
from riskbound.bounds.rounding import one_minus, round_up


def hypothesis_stability_upper(
    mean: float, stability: float, n_samples: int, *, delta: Delta
) -> float:
    """Return ``mean + sqrt((1 / (2 n) + 3 stability) / delta)`` (7.14 and 7.15).

    Parameters
    ----------
    mean : float
        The leave-one-out loss, or the training loss.
    stability : float
        With the leave-one-out loss, a bound on the mean absolute change of the loss on a new row
        when one learning row is *removed*; replacing it, as 7.11 prints, is not enough. With the
        training loss, the same for the loss on a learning row when that row is replaced.

    Examples
    --------
    >>> round(hypothesis_stability_upper(0.1, 0.0, 10_000, delta=0.05), 4)
    0.1316
    """
    check_mean(mean, n_samples)
    check_between("stability", stability, 0)
    return float(round_up(mean + _chebyshev_width(stability, n_samples, Budget.of(delta))))


def neighbours_stability_upper(
    mean: float, n_neighbors: int, n_samples: int, *, delta: Delta
) -> float:
    """Bound a nearest-neighbour rule's expected loss from its leave-one-out ``mean``.

    Removing a row matters only where it is among the ``n_neighbors`` nearest, so the hypothesis
    stability is at most ``n_neighbors / n_samples``. The metric is fixed beforehand, a fixed order
    of the rows settles ties in distance, and a prediction depends on the neighbours alone.

    Examples
    --------
    >>> round(neighbours_stability_upper(0.05, 1, 10_000, delta=0.05), 4)
    0.1337
    """
    share = check_count("n_neighbors", n_neighbors, 1) / check_count("n_samples", n_samples, 1)
    return hypothesis_stability_upper(mean, float(share), n_samples, delta=delta)


def uniform_stability_upper(
    mean: float, stability: float, n_samples: int, *, delta: Delta, solver_error: float = 0.0
) -> float:
    """Return ``mean + b + (2 n b + 1) sqrt(ln(1 / delta) / (2 n))`` for ``b = stability``.

    This is 7.20 without its spare factors of 2, which belong to a constant for removal.

    Parameters
    ----------
    mean : float
        The training loss.
    stability : float
        The most that *replacing* a learning row can change the loss on any row, for any sample.
    solver_error : float
        The most that the fitted model's loss on any row differs from that of the exact, stable
        learner. It is added twice: for the training loss, and for the expected loss.

    Examples
    --------
    >>> round(uniform_stability_upper(0.1, 0.0002, 10_000, delta=0.05), 4)
    0.1614
    """
    check_between("solver_error", solver_error, 0)
    return _mcdiarmid(mean, stability, 2, n_samples, delta, 2 * solver_error)


def removal_stability_upper(
    mean: float, stability: float, n_samples: int, *, delta: Delta
) -> float:
    """Return ``mean + b + (4 n b + 1) sqrt(ln(1 / delta) / (2 n))`` for ``b = stability`` (7.21).

    ``mean`` is the leave-one-out loss. ``stability`` is the most that *removing* a learning row
    can change the loss on any row, for any sample of ``n_samples`` rows or one fewer.
    """
    return _mcdiarmid(mean, stability, 4, n_samples, delta, 0.0)


def margin_stability_upper(
    n_errors: int,
    ramp_mean: float,
    margin: float,
    influence: float,
    solver_error: float,
    n_samples: int,
    *,
    delta: Delta,
) -> float:
    """Bound the error rate of ``sign(f)``, for a uniformly stable real-valued ``f``.

    The 0-1 loss is not stable, but it lies below the ramp ``clip(1 - y f / margin, 0, 1)``, which
    changes by at most ``1 / margin`` for each unit of ``f``.

    Parameters
    ----------
    n_errors : int
        Training errors. They are the claim's estimate, and do not enter the bound.
    ramp_mean, margin : float
        The ramp's mean over the learning rows, and its width, fixed beforehand or paid for.
    influence : float
        The most that removing a learning row can move ``f`` anywhere.
    solver_error : float
        The most that ``f`` differs anywhere from the exact learner's.
    """
    check_errors(n_errors, n_samples)
    check_between("margin", margin, 1e-300, 1e300)
    stability, error = 2 * influence / margin, solver_error / margin
    return uniform_stability_upper(ramp_mean, stability, n_samples, delta=delta, solver_error=error)


def ridge_influence(
    alpha: float, kernel_bound: float, target_bound: float, n_samples: int
) -> float:
    """Return the most that removing a row can move a prediction of (kernel) ridge regression.

    The objective is ``sum((f(x) - y)**2) + alpha ||f||**2``, with ``K(x, x) <= kernel_bound`` and
    ``|y| <= target_bound`` for every possible row.

    Notes
    -----
    Removing a row moves ``f`` by at most ``sqrt(kernel_bound) |f(x) - y| / alpha`` in norm. In the
    kernel matrix's eigenbasis, ``||f||**2 = sum(e y**2 / (e + alpha)**2)``, which is at most
    ``n target_bound**2 / (4 alpha)``; that bounds the residual.
    """
    check_between("alpha", alpha, 1e-300)
    check_between("kernel_bound and target_bound", [kernel_bound, target_bound], 0)
    residual = target_bound * (1 + math.sqrt(kernel_bound * n_samples / alpha) / 2)
    return float(round_up(kernel_bound * residual / alpha, at_most=math.inf))


def empirical_stability_width(
    instability: float, n_blocks: int, n_samples: int, *, delta: Delta
) -> float:
    """Return what 7.34 and 7.36 add to the leave-one-out loss. This is no guarantee.

    It rests on the unproved, and sometimes false, premise that the learner is at least as stable
    on all rows as on a small block of them (7.22, 7.23), so no certificate uses it.

    Parameters
    ----------
    instability : float
        The estimate of hypothesis stability (7.27): a mean over independent blocks.
    n_blocks : int
    n_samples : int
        All rows, for 7.36; a block's learning rows, for 7.34.

    Examples
    --------
    >>> round(empirical_stability_width(0.0, 200, 40_000, delta=0.05), 2)
    3.39
    """
    check_count("n_samples", n_samples, 1)
    half = Budget.of(delta).split(2)
    stability = hoeffding_upper(instability, n_blocks, delta=half)
    return float(round_up(_chebyshev_width(stability, n_samples, half), at_most=math.inf))


def _chebyshev_width(stability: float, n: int, budget: Budget) -> float:
    return math.sqrt((0.5 / n + 3 * stability) / budget.delta) if budget.delta else math.inf


def _mcdiarmid(
    mean: float, stability: float, changes: int, n: int, delta: Delta, extra: float
) -> float:
    """One row moves the gap between true and measured loss by ``changes * stability + 1 / n``."""
    check_mean(mean, n)
    check_between("stability", stability, 0)
    deviation = (changes * n * stability + 1) * math.sqrt(nats(delta) / (2 * n))
    return float(round_up(mean + stability + deviation + extra))


def _mirrored(upper: Callable[..., float]) -> Callable[..., float]:
    """Return the lower bound: ``1 - loss`` is exactly as stable as the loss."""

    def lower(mean: float, **inputs: Any) -> float:
        return float(one_minus(upper(1 - mean, **inputs)))

    return lower


register("stability-margin", upper=margin_stability_upper, estimate=error_rate)
for _name, _upper in (
    ("hypothesis", hypothesis_stability_upper),
    ("neighbours", neighbours_stability_upper),
    ("uniform", uniform_stability_upper),
    ("removal", removal_stability_upper),
):
    register(f"stability-{_name}", upper=_upper, lower=_mirrored(_upper))
