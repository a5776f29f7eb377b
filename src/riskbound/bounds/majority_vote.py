"""PAC-Bayes bounds on the error of a weighted hard vote, for any number of classes.

A plurality vote that errs or ties has at least half of its weight wrong. With ``W`` the weight
that is wrong on a new row, each bound is Markov's inequality for ``P[W >= 1/2]``, applied to ``W``
or to ``(W - shift)**2``. Each holds with probability ``1 - delta`` for all weights at once.

The inputs are rates on rows that the voters concerned did not learn from:

``mean``
    The weighted mean of the voters' error rates.
``tandem``
    The rate at which two voters both err, drawn independently by weight (so possibly the same).
``lone``
    The rate at which exactly one of the two errs. With two classes, it is their disagreement.
``divergence``
    KL(weights, prior weights), in nats.

With bagging, each voter and pair has its own out-of-bag rows, and a count is the least over all
voters, or all pairs, whatever their weight. Equation numbers are those of Oneto (2020).
"""

import math
import sys
from collections.abc import Callable
from typing import Any

from riskbound._base.refusal import Refusal
from riskbound.bounds.boltzmann import boltzmann_upper
from riskbound.bounds.budget import Budget, Delta, nats
from riskbound.bounds.checks import check_between, check_count
from riskbound.bounds.pac_bayes import maurer_constant, pac_bayes_kl_lower, pac_bayes_kl_upper
from riskbound.bounds.registry import register
from riskbound.bounds.rounding import round_up

_ROUNDING = 8 * sys.float_info.epsilon


def vote_first_order_upper(
    mean: float, divergence: float, n_samples: int, *, delta: Delta
) -> float:
    """Return twice the bound on the Gibbs risk (8.19). ``n_samples`` counts a voter's rows.

    Examples
    --------
    >>> round(vote_first_order_upper(0.15, 0, 3600, delta=0.05), 4)
    0.3474
    """
    return min(1.0, 2 * pac_bayes_kl_upper(mean, divergence, n_samples, delta=delta))


def vote_boltzmann_upper(mean: float, gamma: float, n_samples: int, *, delta: Delta) -> float:
    """Return twice :func:`boltzmann_upper` (8.38). All voters are scored on the same rows."""
    return min(1.0, 2 * boltzmann_upper(mean, gamma, n_samples, delta=delta))


def vote_tandem_upper(tandem: float, divergence: float, n_samples: int, *, delta: Delta) -> float:
    """Return four times a bound on the tandem risk. ``n_samples`` counts a pair's rows.

    References
    ----------
    Masegosa, Lorenzen, Igel and Seldin (2020).
    """
    return min(1.0, 4 * pac_bayes_kl_upper(tandem, 2 * divergence, n_samples, delta=delta))


def vote_cantelli_upper(
    mean: float, tandem: float, divergence: float, n_shared: int, n_samples: int, *, delta: Delta
) -> float:
    """Return the Chebyshev-Cantelli bound at its best shift.

    Half of the budget brackets the Gibbs risk and half bounds the tandem risk. The first-order
    and tandem bounds follow from the same two events, so the least of the three is returned.

    Parameters
    ----------
    mean, tandem, divergence : float
        As in the module's description.
    n_shared, n_samples : int
        The fewest rows that score a pair of voters, and one voter.

    References
    ----------
    Wu, Masegosa, Lorenzen, Igel and Seldin (2021).

    Examples
    --------
    >>> round(vote_cantelli_upper(0.15, 0.05, 0, 6700, 18_000, delta=0.05), 4)
    0.245
    """
    half = Budget.of(delta).split(2)
    low = pac_bayes_kl_lower(mean, divergence, n_samples, delta=half)
    high = pac_bayes_kl_upper(mean, divergence, n_samples, delta=half)
    if check_count("n_shared", n_shared) == 0:
        return min(1.0, 2 * high)
    both = pac_bayes_kl_upper(tandem, 2 * divergence, n_shared, delta=half)
    return min(2 * high, _at_best_shift(both, low, high))


def vote_split_kl_upper(
    tandem: float,
    lone: float,
    divergence: float,
    n_samples: int,
    *,
    delta: Delta,
    shift: float | None = None,
) -> float:
    """Return the split-kl bound, from separate kl bounds on ``tandem`` and ``lone``.

    Neither event involves ``shift``, so any value below 1/2 is free; None takes the best.
    ``n_samples`` counts a pair's rows.

    References
    ----------
    After Wu and Seldin (2022), whose form differs for a negative shift.
    """
    half = Budget.of(delta).split(2)
    both = pac_bayes_kl_upper(tandem, 2 * divergence, n_samples, delta=half)
    low = both + pac_bayes_kl_lower(lone, 2 * divergence, n_samples, delta=half) / 2
    high = both + pac_bayes_kl_upper(lone, 2 * divergence, n_samples, delta=half) / 2
    if shift is None:
        return _at_best_shift(both, low, high)
    if not -math.inf < shift < 0.5:
        raise Refusal(f"shift must be finite and below 1/2, or None for the best, not {shift}.")
    return _shifted_markov(both, low if shift >= 0 else high, shift)


def vote_c1_upper(
    mean: float, lone: float, divergence: float, n_shared: int, n_samples: int, *, delta: Delta
) -> float:
    """Return the C-bound, ``1 - (1 - 2 mean)**2 / (1 - 2 lone)``, at kl bounds on both (8.22).

    It is 1 unless the Gibbs risk is shown to be below 1/2. ``n_shared`` counts a pair's rows and
    ``n_samples`` a voter's.

    References
    ----------
    Lacasse, Laviolette, Marchand, Germain and Usunier (2006).
    """
    half = Budget.of(delta).split(2)
    high, least_lone = pac_bayes_kl_upper(mean, divergence, n_samples, delta=half), 0.0
    if check_count("n_shared", n_shared):
        least_lone = pac_bayes_kl_lower(lone, 2 * divergence, n_shared, delta=half)
    return _at_best_shift(high - least_lone / 2, high, high)


def vote_c2_upper(
    tandem: float, lone: float, divergence: float, n_samples: int, *, delta: Delta
) -> float:
    """Return the largest C-bound in a joint confidence region for ``tandem`` and ``lone``.

    A search inside the region could only fall short of that supremum. This takes the dual: every
    shift and multiplier gives a valid bound, so an imperfect search only loosens it.
    ``n_samples`` counts a pair's rows.

    References
    ----------
    Germain, Lacasse, Laviolette, Marchand and Roy (2015); Oneto (2020), 8.23-8.24, with the
    constant ``xi(n) + n``.
    """
    from scipy.optimize import minimize_scalar

    check_between("tandem and lone", [tandem, lone], 0, 1)
    check_between("tandem + lone", tandem + lone, 0, 1 + 1e-9)
    cost = 2 * float(check_between("divergence", divergence, 0)) + nats(delta)
    radius = (cost + math.log(maurer_constant(n_samples) + n_samples)) / n_samples
    rates = (max(0.0, 1 - tandem - lone), lone, tandem)

    def at_slope(log_slope: float) -> float:
        # Markov's inequality for (1 + slope (2 W - 1))**2, when 0, 1 or 2 of a pair err.
        slope = math.exp(log_slope)
        return _largest_mean(((1 - slope) ** 2, 1 - slope**2, (1 + slope) ** 2), rates, radius)

    bound = minimize_scalar(at_slope, bounds=(-12, 6), method="bounded").fun
    return float(round_up(bound)) if bound >= 0 else 1.0


def _largest_mean(values: tuple[float, ...], rates: tuple[float, ...], radius: float) -> float:
    """Bound the mean of ``values`` under every ``p`` with ``KL(rates, p) <= radius``.

    By Jensen's inequality, ``level - exp(sum rates ln(level - values) - radius)`` is such a bound
    for any ``level`` above all the values. It is convex in ``level``.
    """
    from scipy.optimize import brentq

    top = max(values)
    terms = [(rate, top - value) for rate, value in zip(rates, values, strict=True) if rate]

    def log_gap(log_excess: float) -> float:
        return sum(rate * math.log(gap + math.exp(log_excess)) for rate, gap in terms) - radius

    def descent(log_excess: float) -> float:
        inverse_gap = sum(rate / (gap + math.exp(log_excess)) for rate, gap in terms)
        return log_gap(log_excess) + math.log(inverse_gap)

    best = brentq(descent, -40, 20, xtol=1e-6) if descent(-40) > 0 > descent(20) else -40
    level = top + math.exp(best)
    return level * (1 + 8 * _ROUNDING) - math.exp(log_gap(best))


def _at_best_shift(tandem: float, low: float, high: float) -> float:
    """Minimise over the shift. A positive one needs the low Gibbs risk, a negative one the high."""
    bounds = [_shifted_markov(tandem, low, 0.0)]
    for mean, sign in ((low, 1), (high, -1)):
        if mean < 0.5 and mean**2 <= tandem:
            shift = (mean / 2 - tandem) / (0.5 - mean)
            if sign * shift > 0 and shift < 0.5:
                bounds.append(_shifted_markov(tandem, mean, shift))
    return min(bounds)


def _shifted_markov(tandem: float, mean: float, shift: float) -> float:
    """Return ``E (W - shift)**2 / (1/2 - shift)**2``, or 1 if no ``W`` has such moments."""
    terms = (tandem, -2 * shift * mean, shift**2)
    moment = math.fsum(terms) + _ROUNDING * sum(map(abs, terms))
    return float(round_up(moment / (0.5 - shift) ** 2)) if tandem >= 0 and moment >= 0 else 1.0


def _register_vote(name: str, bound: Callable[..., float]) -> None:
    """A claim also records ``vote_error``, the vote's own measured error, which no bound uses."""

    def upper(vote_error: float | None = None, **inputs: Any) -> float:
        return bound(**inputs)

    register(f"vote-{name}", upper=upper, estimate="vote_error")


_register_vote("first-order", vote_first_order_upper)
_register_vote("boltzmann", vote_boltzmann_upper)
_register_vote("tandem", vote_tandem_upper)
_register_vote("cantelli", vote_cantelli_upper)
_register_vote("split-kl", vote_split_kl_upper)
_register_vote("c1", vote_c1_upper)
_register_vote("c2", vote_c2_upper)
