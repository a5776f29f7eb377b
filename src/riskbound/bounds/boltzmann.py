"""PAC-Bayes bounds for the Boltzmann posterior, with a prior that depends on the distribution.

The posterior is proportional to ``exp(-gamma * mean loss)`` and the prior to
``exp(-gamma * true risk)``. The prior is unknown, but its divergence can be bounded without any
term for the number of hypotheses. ``gamma`` and the hypotheses are fixed before the rows are
seen, and the posterior is exact, not approximated by a Markov chain. Equation numbers are those
of Oneto (2020).

Everything follows from ``KL <= gamma (posterior's gap - prior's gap)``, where a gap is a Gibbs
risk less its mean on the rows.
"""

import math

from riskbound.bounds.budget import Budget, Delta
from riskbound.bounds.checks import check_between
from riskbound.bounds.kl import kl
from riskbound.bounds.pac_bayes import pac_bayes_kl_lower, pac_bayes_kl_upper, pac_bayes_radius
from riskbound.bounds.registry import register
from riskbound.bounds.rounding import bisect, round_down, round_up


def lever_divergence_upper(gamma: float, n_samples: int, *, delta: Delta) -> float:
    """Bound KL(posterior, prior) as Lever, Laviolette and Shawe-Taylor (2013) do (8.32)."""
    gamma, radius = _check_gamma(gamma), pac_bayes_radius(0, n_samples, delta=delta)
    divergence = gamma**2 / (2 * n_samples) + gamma * math.sqrt(2 * radius)
    return float(round_up(divergence, at_most=math.inf))


def lever_upper(mean: float, gamma: float, n_samples: int, *, delta: Delta) -> float:
    """Bound the Gibbs risk by 8.33. With one loss throughout, both steps rest on one event."""
    divergence = lever_divergence_upper(gamma, n_samples, delta=delta)
    return pac_bayes_kl_upper(mean, divergence, n_samples, delta=delta)


def lever_lower(mean: float, gamma: float, n_samples: int, *, delta: Delta) -> float:
    """Bound the Gibbs risk from below, on the same event as :func:`lever_upper`."""
    divergence = lever_divergence_upper(gamma, n_samples, delta=delta)
    return pac_bayes_kl_lower(mean, divergence, n_samples, delta=delta)


def boltzmann_divergence_upper(gamma: float, n_samples: int, *, delta: Delta) -> float:
    """Bound KL(posterior, prior) by 8.34, with Hoeffding's inequality for the prior's gap."""
    gamma = _check_gamma(gamma)
    radius, quarter = _base_radius(gamma, n_samples, delta), gamma / (4 * n_samples)
    gaps = _prior_gap(n_samples, delta) + quarter + math.sqrt(radius / 2 + quarter**2)
    return float(round_up(gamma * gaps, at_most=math.inf))


def boltzmann_upper(mean: float, gamma: float, n_samples: int, *, delta: Delta) -> float:
    """Bound the Gibbs risk of the Boltzmann posterior, for the loss that defines it.

    Parameters
    ----------
    mean : float
        The posterior mean of the hypotheses' mean losses, which lie in [0, 1].
    gamma : float
        The inverse temperature, fixed beforehand.

    References
    ----------
    Oneto (2020), 8.36-8.39, with Hoeffding's inequality in place of the Clopper-Pearson step.

    Examples
    --------
    >>> round(boltzmann_upper(0.1, 100, 1000, delta=0.05), 4)
    0.1671
    """
    return float(round_up(_solve(mean, gamma, n_samples, delta, limit=1.0)))


def boltzmann_lower(mean: float, gamma: float, n_samples: int, *, delta: Delta) -> float:
    """Bound the Gibbs risk from below, on the same events as :func:`boltzmann_upper`."""
    return float(round_down(_solve(mean, gamma, n_samples, delta, limit=0.0), margin=1e-12))


def boltzmann_other_loss_upper(mean: float, gamma: float, n_samples: int, *, delta: Delta) -> float:
    """Bound the Gibbs risk for a loss other than the one that defines the posterior (8.40)."""
    budget = Budget.of(delta)
    divergence = boltzmann_divergence_upper(gamma, n_samples, delta=budget.share(2 / 3))
    return pac_bayes_kl_upper(mean, divergence, n_samples, delta=budget.split(3))


def _solve(mean: float, gamma: float, n_samples: int, delta: Delta, limit: float) -> float:
    """Find where, between ``mean`` and ``limit``, a convex function of the risk turns positive."""
    mean, gamma = float(check_between("mean", mean, 0, 1)), _check_gamma(gamma)
    radius = _base_radius(gamma, n_samples, delta)

    def is_ruled_out(risk: float) -> bool:
        return bool(kl(mean, risk) > radius + gamma * (risk - mean) / n_samples)

    return bisect(is_ruled_out, safe=limit, unsafe=mean)


def _base_radius(gamma: float, n_samples: int, delta: Delta) -> float:
    divergence = gamma * _prior_gap(n_samples, delta)
    return pac_bayes_radius(divergence, n_samples, delta=Budget.of(delta).split(2))


def _prior_gap(n_samples: int, delta: Delta) -> float:
    return math.sqrt(Budget.of(delta).split(2).nats / 2 / check_between("n_samples", n_samples, 1))


def _check_gamma(gamma: float) -> float:
    return float(check_between("gamma", gamma, 0, 1e100))


register("pac-bayes-lever", upper=lever_upper, lower=lever_lower)
register("pac-bayes-boltzmann", upper=boltzmann_upper, lower=boltzmann_lower)
