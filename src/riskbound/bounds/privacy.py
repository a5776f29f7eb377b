"""Bounds for a model that a differentially private algorithm chose, from its own training rows.

Throughout, ``epsilon`` is pure differential privacy under *replacing* one row (double an epsilon
for adding or removing one), and covers the whole pipeline. The probability is over the rows and
the algorithm's noise, so it is about the one draw made: drawing again for a better result voids
it. Equation numbers are those of Oneto (2020).
"""

import math
from numbers import Real

from riskbound._base.refusal import Refusal
from riskbound.bounds.binomial import binomial_lower, binomial_upper
from riskbound.bounds.budget import Budget, Delta, nats
from riskbound.bounds.checks import check_between, check_count, check_mean
from riskbound.bounds.kl import kl_lower, kl_upper
from riskbound.bounds.moments import bernstein_upper, hoeffding_upper
from riskbound.bounds.registry import error_rate, register
from riskbound.bounds.rounding import round_down, round_up


def check_epsilon(epsilon: object) -> float:
    """Return a privacy parameter, which is a finite number and at least 0."""
    if not isinstance(epsilon, Real) or not 0 <= float(epsilon) < math.inf:
        raise Refusal(
            "",
            "{epsilon} must be a finite number, at least 0, not {given!r}. Smaller is more "
            "private; 0.1 to 1 is usual. Fix it before looking at the rows.",
            given=epsilon,
        )
    return float(epsilon)


def odds_transfer_upper(bound: float, epsilon: float) -> float:
    """Multiply the odds of a binomial or kl upper bound by ``exp(epsilon)``.

    Notes
    -----
    Given the model and the earlier rows, a row's law is the population's, reweighted by a factor
    that varies by at most ``exp(epsilon)``. If the true loss is ``L``, the row's conditional mean
    loss is therefore at least the ``q`` whose odds are ``exp(-epsilon)`` times those of ``L``. So
    the error count dominates Binomial(n, q), and the Chernoff tail holds at ``q`` for any loss in
    [0, 1]. Randomised response attains this. It sharpens an argument of Jung et al. (2020).

    Other fixed-model bounds transfer by :func:`max_information_budget` instead.
    """
    bound, shrink = float(check_between("bound", bound, 0, 1)), math.exp(-check_epsilon(epsilon))
    return float(round_up(bound / (bound + (1 - bound) * shrink))) if bound else 0.0


def odds_transfer_lower(bound: float, epsilon: float) -> float:
    """Mirror :func:`odds_transfer_upper`."""
    bound, shrink = float(check_between("bound", bound, 0, 1)), math.exp(-check_epsilon(epsilon))
    return float(round_down(bound * shrink / (bound * shrink + (1 - bound)))) if bound < 1 else 1.0


def odds_binomial_upper(n_errors: int, n_samples: int, *, epsilon: float, delta: Delta) -> float:
    """Bound a private classifier's error rate from its mistakes on its own training rows.

    Parameters
    ----------
    n_errors, n_samples : int
        Mistakes made on, and the number of, the rows that ``epsilon`` protects.
    epsilon : float

    Examples
    --------
    >>> round(odds_binomial_upper(100, 1000, epsilon=0.1, delta=0.05), 4)
    0.1277
    """
    return odds_transfer_upper(binomial_upper(n_errors, n_samples, delta=delta), epsilon)


def odds_binomial_lower(n_errors: int, n_samples: int, *, epsilon: float, delta: Delta) -> float:
    """Mirror :func:`odds_binomial_upper`."""
    return odds_transfer_lower(binomial_lower(n_errors, n_samples, delta=delta), epsilon)


def odds_kl_upper(mean: float, n_samples: int, *, epsilon: float, delta: Delta) -> float:
    """Bound a private model's expected loss from the mean of its training losses in [0, 1]."""
    return odds_transfer_upper(kl_upper(mean, n_samples, delta=delta), epsilon)


def odds_kl_lower(mean: float, n_samples: int, *, epsilon: float, delta: Delta) -> float:
    """Mirror :func:`odds_kl_upper`."""
    return odds_transfer_lower(kl_lower(mean, n_samples, delta=delta), epsilon)


def max_information_budget(n_samples: int, *, epsilon: float, delta: Delta) -> Budget:
    """Return the budget at which any fixed-model bound holds for a private model within ``delta``.

    It is ``(sqrt(ln(1 / delta)) + epsilon sqrt(n / 8))^2`` nats, always fewer than
    :func:`dwork_budget` charges.

    Notes
    -----
    Given the model, each row's log density ratio ``Z`` has range at most ``epsilon`` and
    ``E exp(Z) = 1``, so ``ln E exp(p Z) <= p (p - 1) epsilon^2 / 8`` for ``p >= 1``. Multiply over
    the rows, apply Hoelder's inequality to the bound's failure, and optimise ``p``.

    Examples
    --------
    >>> budget = max_information_budget(1000, epsilon=0.1, delta=0.05)
    >>> round(hoeffding_upper(0.1, 1000, delta=budget), 4)
    0.1637
    """
    n = float(check_count("n_samples", n_samples, 1))
    return Budget(-((math.sqrt(nats(delta)) + check_epsilon(epsilon) * math.sqrt(n / 8)) ** 2))


def dwork_budget(n_samples: int, *, epsilon: float, delta: Delta) -> Budget:
    """Return the same by the book's route (9.7; Dwork et al. 2015).

    It is ``max(2 ln(3 / delta), 2 n epsilon^2)`` nats. The maximum is essential: the book's forms
    fail with probability ``3 exp(-n epsilon^2)``, so a small epsilon is raised until that is
    ``delta``.
    """
    n = float(check_count("n_samples", n_samples, 1))
    return Budget(-2 * max(Budget.of(delta).split(3).nats, n * check_epsilon(epsilon) ** 2))


def dwork_hoeffding_upper(mean: float, n_samples: int, *, epsilon: float, delta: Delta) -> float:
    """Return ``mean + max(epsilon, sqrt(ln(3 / delta) / n))``: one side of 9.8 and 9.9."""
    budget = dwork_budget(n_samples, epsilon=epsilon, delta=delta)
    return float(hoeffding_upper(mean, n_samples, delta=budget))


def dwork_chernoff_upper(mean: float, n_samples: int, *, epsilon: float, delta: Delta) -> float:
    """Return ``mean + sqrt(6 mean) (e + sqrt(1 / n)) + 6 (e^2 + 1 / n)`` (9.11).

    ``e`` is ``epsilon``, raised as in :func:`dwork_budget`.
    """
    check_mean(mean, n_samples)
    squared = dwork_budget(n_samples, epsilon=epsilon, delta=delta).nats / (2 * n_samples)
    slope = math.sqrt(squared) + math.sqrt(1 / n_samples)
    return float(round_up(mean + math.sqrt(6 * mean) * slope + 6 * (squared + 1 / n_samples)))


def dwork_binomial_upper(n_errors: int, n_samples: int, *, epsilon: float, delta: Delta) -> float:
    """Return the Clopper-Pearson bound at :func:`dwork_budget`: one side of 9.12 and 9.13."""
    budget = dwork_budget(n_samples, epsilon=epsilon, delta=delta)
    return float(binomial_upper(n_errors, n_samples, delta=budget))


def dwork_bernstein_upper(
    mean: float, variance: float, n_samples: int, *, epsilon: float, delta: Delta
) -> float:
    """Return the empirical Bernstein bound at :func:`dwork_budget`: one side of 9.16 and 9.17."""
    budget = dwork_budget(n_samples, epsilon=epsilon, delta=delta)
    return float(bernstein_upper(mean, variance, n_samples, delta=budget))


register("odds-binomial", upper=odds_binomial_upper, lower=odds_binomial_lower, estimate=error_rate)
register("odds-kl", upper=odds_kl_upper, lower=odds_kl_lower)
