"""PAC-Bayes bounds on the risk of a Gibbs predictor, which draws a fresh hypothesis for each row.

Each holds with probability at least ``1 - delta``, for all posteriors at once, if the rows are
i.i.d., the loss lies in [0, 1] and the prior does not depend on the ``n_samples`` rows scored.
``mean`` is the exact posterior mean of the hypotheses' mean losses, and ``divergence`` is
KL(posterior, prior) in nats. Equation numbers are those of Oneto (2020).
"""

import math
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from riskbound._base.refusal import Refusal
from riskbound.bounds.budget import Budget, Delta, nats
from riskbound.bounds.checks import check_between, check_count, check_number
from riskbound.bounds.gaffke import tallied_lower, tallied_mean
from riskbound.bounds.kl import kl_inverse_lower, kl_inverse_upper, kl_lower, kl_upper
from riskbound.bounds.registry import find_theorem, register
from riskbound.bounds.rounding import bisect, one_minus, round_up

# Catoni's parameter times sqrt(n), and each value's weight. They are part of a stored theorem.
_RATES, _RATE_WEIGHTS = 5 * 2 ** (np.arange(40) / 2), 0.2 * 0.8 ** np.arange(40)


@lru_cache(maxsize=256)
def maurer_constant(n_samples: int) -> float:
    """Return the largest possible ``E exp(n kl(mean, risk))`` (8.14), rounded up.

    It is ``sum_k C(n, k) (k / n)**k (1 - k / n)**(n - k)``, at most ``2 sqrt(n)``, which equals
    one plus Ramanujan's function ``Q(n)``.

    Examples
    --------
    >>> round(maurer_constant(200), 4)
    18.3984
    """
    n = float(check_count("n_samples", n_samples, 1))
    if n > 1e6:  # the asymptotic series, stopped before its first negative term
        value = math.sqrt(math.pi * n / 2) + 2 / 3 + math.sqrt(math.pi / (2 * n)) / 12
    else:  # the terms left out are below exp(-50)
        value = 1 + float(np.cumprod(1 - np.arange(min(n, 10 * math.sqrt(n) + 2)) / n).sum())
    return float(round_up(value, at_most=math.inf, margin=1e-12))


def pac_bayes_radius(divergence: float, n_samples: int, *, delta: Delta) -> float:
    """Return ``(divergence + ln(xi(n) / delta)) / n``, which bounds ``kl(mean, risk)`` (8.15)."""
    log_moment = math.log(maurer_constant(n_samples))
    return (_check_divergence(divergence) + log_moment + nats(delta)) / n_samples


def pac_bayes_kl_upper(mean: float, divergence: float, n_samples: int, *, delta: Delta) -> float:
    """Bound a Gibbs predictor's risk by the PAC-Bayes-kl inequality.

    Parameters
    ----------
    mean : float
        The posterior mean of the hypotheses' mean losses on the rows.
    divergence : float
        KL(posterior, prior), in nats. Infinity gives 1.
    n_samples : int
        Rows scored. The prior must not depend on them; the posterior may.

    References
    ----------
    Seeger (2002); Maurer (2004); Oneto (2020), 8.15-8.17.

    Examples
    --------
    >>> round(pac_bayes_kl_upper(0.1, 5, 1000, delta=0.05), 4)
    0.152
    """
    radius = pac_bayes_radius(divergence, n_samples, delta=delta)
    return float(kl_inverse_upper(check_number("mean", mean, 0, 1), radius))


def pac_bayes_kl_lower(mean: float, divergence: float, n_samples: int, *, delta: Delta) -> float:
    """Bound the risk from below, on the same event as :func:`pac_bayes_kl_upper`."""
    radius = pac_bayes_radius(divergence, n_samples, delta=delta)
    return float(kl_inverse_lower(check_number("mean", mean, 0, 1), radius))


def pac_bayes_catoni_upper(
    mean: float, divergence: float, n_samples: int, *, delta: Delta
) -> float:
    """Bound a Gibbs predictor's risk by a mixture of Catoni's inequalities.

    The arguments are those of :func:`pac_bayes_kl_upper`. That bound pays about ``ln(n) / 2`` nats
    to suit every mean and divergence. This one pays about 1 nat when the divergence is a few nats,
    as with a learned prior, and can be the looser when it is hundreds.

    Notes
    -----
    Let ``D_c(q, p) = -ln(1 - p (1 - exp(-c))) - c q``. The bound is the largest ``p`` with
    ``sum_j w_j exp(n D_(c_j)(mean, p)) <= exp(divergence) / delta``, where
    ``c_j = 5 * 2**(j / 2) / sqrt(n)`` and ``w_j = 0.2 * 0.8**j``, for ``j < 40``.

    Proof. A loss in [0, 1] with mean ``p`` has ``E exp(-c loss) <= 1 - p (1 - exp(-c))``. So each
    hypothesis has ``E exp(n D_c(its mean loss, its risk)) <= 1``; by Jensen's inequality, also if
    it is scored on more than ``n`` rows. Average over the prior and over ``w``, which sums to less
    than 1: by Markov's inequality that average is at most ``1 / delta``, except with probability
    ``delta``. For each ``c`` and any posterior, the change of measure and the convexity of ``D_c``
    put ``exp(n D_c(mean, risk) - divergence)`` below the prior's average. ``D_c`` rises with ``p``.

    References
    ----------
    Catoni (2007), Theorem 1.2.1, for a single ``c``.

    Examples
    --------
    >>> round(pac_bayes_catoni_upper(0.1, 5, 1000, delta=0.05), 4)
    0.1465
    """
    mean, n = check_number("mean", mean, 0, 1), float(check_count("n_samples", n_samples, 1))
    allowed, rates = _check_divergence(divergence) + nats(delta), _RATES / math.sqrt(n)
    fixed, shrink = np.log(_RATE_WEIGHTS) - n * rates * mean, np.expm1(-rates)

    def is_ruled_out(risk: float) -> bool:
        return bool(np.logaddexp.reduce(fixed - n * np.log1p(risk * shrink)) > allowed)

    return float(round_up(bisect(is_ruled_out, safe=1.0, unsafe=mean)))


def pac_bayes_catoni_lower(
    mean: float, divergence: float, n_samples: int, *, delta: Delta
) -> float:
    """Mirror :func:`pac_bayes_catoni_upper`."""
    gain = 1 - check_number("mean", mean, 0, 1)
    return float(one_minus(pac_bayes_catoni_upper(gain, divergence, n_samples, delta=delta)))


def mcallester_upper(mean: float, divergence: float, n_samples: int, *, delta: Delta) -> float:
    """Return ``mean + sqrt((divergence + ln(n / delta)) / (2 (n - 1)))`` (McAllester 2003).

    Examples
    --------
    >>> round(mcallester_upper(0.1, 5, 1000, delta=0.05), 4)
    0.1864
    """
    mean, n = check_number("mean", mean, 0, 1), float(check_count("n_samples", n_samples, 1))
    cost = _check_divergence(divergence) + math.log(n) + nats(delta)
    return 1.0 if n == 1 else float(round_up(mean + math.sqrt(cost / (2 * (n - 1)))))


def mcallester_lower(mean: float, divergence: float, n_samples: int, *, delta: Delta) -> float:
    """Mirror :func:`mcallester_upper`."""
    mirrored = mcallester_upper(
        1 - check_number("mean", mean, 0, 1), divergence, n_samples, delta=delta
    )
    return float(one_minus(mirrored))


def pac_bayes_bernstein_upper(
    mean: float, variance: float, divergence: float, n_samples: int, *, delta: Delta
) -> float:
    """Return the PAC-Bayes empirical Bernstein bound, which suits real losses that vary little.

    ``variance`` is the posterior mean of each hypothesis's sample variance (``ddof=1``). Half of
    the budget bounds the true variance, and half the risk given that variance. Each half is
    spread over a geometric grid of ratio 1.15.

    References
    ----------
    Tolstikhin and Seldin (2013); Oneto (2020), 8.25-8.29, corrected.

    Examples
    --------
    >>> round(pac_bayes_bernstein_upper(0.3, 0.01, 10, 10_000, delta=0.05), 4)
    0.3106
    """
    mean, n = check_number("mean", mean, 0, 1), float(check_count("n_samples", n_samples, 1))
    variance = float(check_between("variance", variance, 0, 1))
    divergence, half = _check_divergence(divergence), Budget.of(delta).split(2).nats
    if n == 1 or divergence == math.inf:
        return 1.0
    ratio, bernstein = 1.15, math.e - 2
    risk_grid = math.ceil(math.log(math.sqrt(bernstein * n / (4 * half)), ratio)) + 1
    variance_grid = math.ceil(math.log(math.sqrt((n - 1) / half + 1) / 2 + 1 / 2, ratio))
    risk_cost = (divergence + half + math.log(max(1, risk_grid))) / n
    variance_cost = (divergence + half + math.log(max(1, variance_grid))) / (n - 1)
    spread = (1 + ratio) * math.sqrt(variance * variance_cost / 2) + 2 * ratio * variance_cost
    scaled_variance = bernstein * min(0.25, variance + spread)
    if risk_cost > scaled_variance:
        return float(round_up(mean + 2 * risk_cost))
    return float(round_up(mean + (1 + ratio) * math.sqrt(scaled_variance * risk_cost)))


def pac_bayes_bernstein_lower(
    mean: float, variance: float, divergence: float, n_samples: int, *, delta: Delta
) -> float:
    """Mirror :func:`pac_bayes_bernstein_upper`."""
    gain = 1 - check_number("mean", mean, 0, 1)
    mirrored = pac_bayes_bernstein_upper(gain, variance, divergence, n_samples, delta=delta)
    return float(one_minus(mirrored))


def pac_bayes_sampled_upper(
    mean: float, n_draws: int, divergence: float, n_samples: int, *, delta: Delta
) -> float:
    """Bound a Gibbs risk when ``mean`` is over ``n_draws`` hypotheses drawn from the posterior.

    A fifth of the budget bounds the exact posterior mean from the draws, and the rest goes to
    :func:`pac_bayes_kl_upper`. The draws are independent and made after the posterior is frozen.
    ``n_draws`` counts hypotheses, not hypotheses times rows.

    References
    ----------
    Langford and Caruana (2001).

    Examples
    --------
    >>> round(pac_bayes_sampled_upper(0.05, 10_000, 50, 10_000, delta=0.05), 4)
    0.0853
    """
    for_draws, for_rows = _split_for_draws(delta)
    exact_mean = kl_upper(mean, check_count("n_draws", n_draws, 1), delta=for_draws)
    return pac_bayes_kl_upper(exact_mean, divergence, n_samples, delta=for_rows)


def pac_bayes_sampled_lower(
    mean: float, n_draws: int, divergence: float, n_samples: int, *, delta: Delta
) -> float:
    """Mirror :func:`pac_bayes_sampled_upper`."""
    for_draws, for_rows = _split_for_draws(delta)
    exact_mean = kl_lower(mean, check_count("n_draws", n_draws, 1), delta=for_draws)
    return pac_bayes_kl_lower(exact_mean, divergence, n_samples, delta=for_rows)


def pac_bayes_gaffke_upper(
    divergence: float, n_draws: int, n_samples: int, *, delta: Delta, **tally: Any
) -> float:
    """Tighten :func:`pac_bayes_sampled_upper`, by Gaffke's bound on the draws.

    ``tally`` is what :func:`riskbound.bounds.gaffke.tally` makes of the drawn hypotheses' mean
    losses. Those usually vary far less than losses of 0 or 1, which the kl bound allows for.

    Notes
    -----
    Proof. Given the rows and the frozen posterior, the draws' mean losses are independent, lie in
    [0, 1] and have the exact posterior mean as their expectation. So :func:`gaffke_upper` is above
    it, except with probability ``delta / 5``. :func:`pac_bayes_kl_upper` at the exact mean fails
    with probability ``4 delta / 5``, and rises with the mean.

    Examples
    --------
    >>> round(pac_bayes_gaffke_upper(50, 1000, 10_000, delta=0.05, values=[0.05], counts=[1000]), 4)
    0.0823
    """
    for_draws, for_rows = _split_for_draws(delta)
    exact_mean = find_theorem("gaffke").upper(**tally, n_samples=n_draws, delta=for_draws)
    return pac_bayes_kl_upper(exact_mean, divergence, n_samples, delta=for_rows)


def pac_bayes_gaffke_lower(
    divergence: float, n_draws: int, n_samples: int, *, delta: Delta, **tally: Any
) -> float:
    """Mirror :func:`pac_bayes_gaffke_upper`."""
    for_draws, for_rows = _split_for_draws(delta)
    exact_mean = tallied_lower(
        find_theorem("gaffke").upper, **tally, n_samples=n_draws, delta=for_draws
    )
    return pac_bayes_kl_lower(exact_mean, divergence, n_samples, delta=for_rows)


def gaussian_divergence(
    mean: ArrayLike, std: ArrayLike, prior_mean: ArrayLike, prior_std: ArrayLike
) -> float:
    """Return KL(posterior, prior), in nats, for Gaussians with independent coordinates.

    The arguments broadcast together, to one value per weight. For a network, add up the
    divergences of its layers.

    Examples
    --------
    >>> gaussian_divergence([3.0, 4.0], 1.0, 0.0, 1.0)
    12.5
    """
    arrays = (np.asarray(value, dtype=float) for value in (mean, std, prior_mean, prior_std))
    centre, width, prior_centre, prior_width = values = np.broadcast_arrays(*arrays)
    if not (np.isfinite(values).all() and (width > 0).all() and (prior_width > 0).all()):
        raise Refusal(
            "Means must be finite, and standard deviations finite and positive. A weight without "
            "noise has infinite divergence: leave it out only if the prior fixes it at that value."
        )
    log_ratio = 2 * np.log(width / prior_width)
    shift = (centre - prior_centre) / prior_width
    return float(np.sum(shift**2 + np.expm1(log_ratio) - log_ratio) / 2)


def _split_for_draws(delta: Delta) -> tuple[Budget, Budget]:
    return Budget.of(delta).share(0.2), Budget.of(delta).share(0.8)


def _check_divergence(divergence: float) -> float:
    return check_number("divergence", divergence, 0, math.inf)


register("pac-bayes-kl", upper=pac_bayes_kl_upper, lower=pac_bayes_kl_lower)
register("pac-bayes-catoni", upper=pac_bayes_catoni_upper, lower=pac_bayes_catoni_lower)
register("pac-bayes-mcallester", upper=mcallester_upper, lower=mcallester_lower)
register("pac-bayes-bernstein", upper=pac_bayes_bernstein_upper, lower=pac_bayes_bernstein_lower)
register("pac-bayes-sampled", upper=pac_bayes_sampled_upper, lower=pac_bayes_sampled_lower)
register(
    "pac-bayes-gaffke",
    upper=pac_bayes_gaffke_upper,
    lower=pac_bayes_gaffke_lower,
    estimate=tallied_mean,
)
