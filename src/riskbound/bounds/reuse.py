"""Bounds for one test set that answers many queries, each chosen after the earlier answers.

Losses lie in [0, 1]. Equation numbers are those of Oneto (2020).
"""

import math

from riskbound._base.refusal import Refusal
from riskbound.bounds.budget import Budget, Delta
from riskbound.bounds.checks import check_between, check_count, check_whole
from riskbound.bounds.kl import kl_upper
from riskbound.bounds.privacy import odds_kl_upper
from riskbound.bounds.registry import register
from riskbound.bounds.rounding import round_up

# Histories are counted exactly, in integers whose length grows with these.
_MOST_IMPROVEMENTS, _MOST_QUERIES = 20_000, 10**12


def ladder_upper(
    level: int, n_samples: int, *, n_levels: int, query: int, n_improvements: int, delta: Delta
) -> float:
    """Bound the loss of every model that climbs the Ladder, however many are submitted.

    The Ladder (after Blum and Hardt 2015) rounds a model's mean loss up to ``level / n_levels``,
    and reveals that only if it is lower than every level revealed before.

    Parameters
    ----------
    level, n_levels : int
    query : int
        This query's number, from 1. Every query counts, improving or not.
    n_improvements : int
        How many earlier queries improved.
    delta : float or Budget
        Probability that the bound fails for any query at all.

    Notes
    -----
    Given the analyst's own randomness, model ``i`` is determined by the places and levels of the
    ``j`` earlier improvements, which have at most ``C(i - 1, j) C(n_levels, j)`` possibilities.
    The kl bound is shared among those, and among ``i`` and ``j`` with weights ``1 / (i (i + 1))``
    and ``1 / ((j + 1) (j + 2))``, which each sum to 1.

    Examples
    --------
    >>> round(ladder_upper(10, 1000, n_levels=100, query=50, n_improvements=5, delta=0.05), 3)
    0.216
    """
    share = ladder_share(query, delta=delta)
    return _one_query_upper(level, n_levels, query, n_improvements, n_samples, share)


def ladder_share(query: int, *, delta: Delta) -> Budget:
    """Return a query's share of the Ladder's budget. The shares of all queries sum to ``delta``."""
    check_count("query", query, 1)
    return Budget.of(delta).split(query * (query + 1))


def _one_query_upper(
    level: int, n_levels: int, query: int, n_improvements: int, n_samples: int, delta: Delta
) -> float:
    """Bound one query, within its own share, so that the claims' deltas add up to the whole."""
    check_count("query and n_levels", [query, n_levels], 1)
    check_count("level and n_improvements", [level, n_improvements])
    if n_improvements >= query or level + n_improvements >= n_levels:
        raise Refusal(
            f"Query {query} cannot reach level {level} of {n_levels} after {n_improvements} "
            "improvements: each takes a query, and lowers the level by at least 1."
        )
    j = check_whole("n_improvements", n_improvements, 0, _MOST_IMPROVEMENTS)
    if max(query, n_levels) > _MOST_QUERIES:
        raise Refusal(f"query and n_levels must be at most {_MOST_QUERIES:,}.")
    histories = (j + 1) * (j + 2) * math.comb(query - 1, j) * math.comb(n_levels, j)
    return float(kl_upper(level / n_levels, n_samples, delta=Budget.of(delta).split(histories)))


def union_width(n_queries: int, n_samples: int, *, delta: Delta) -> float:
    """Bound ``|measured - true|`` for all of a batch of models fixed in advance (9.20)."""
    check_count("n_queries and n_samples", [n_queries, n_samples], 1)
    return float(round_up(math.sqrt(Budget.of(delta).split(2 * n_queries).nats / (2 * n_samples))))


def split_width(n_queries: int, n_samples: int, *, delta: Delta) -> float:
    """Bound ``|measured - true|`` for all queries, when each has its own slice of the rows.

    This is 9.21 with the union bound that it lacks as printed.
    """
    check_count("n_queries", n_queries, 1)
    return union_width(n_queries, n_samples // n_queries, delta=delta)


def thresholdout_width(n_queries: int, n_samples: int, *, n_overfits: int, delta: Delta) -> float:
    """Return the ``t`` of 9.22 (Dwork et al. 2015), which says nothing unless it is under 1.

    Every answer is within ``t`` of the truth if the threshold is ``3 t / 4`` and the noise scale
    ``t / (96 ln(4 n_queries / delta))``. :func:`thresholdout_upper` holds for any settings.
    """
    check_count("n_queries, n_samples and n_overfits", [n_queries, n_samples, n_overfits], 1)
    price = n_overfits * Budget.of(delta).split(12 * n_queries).nats
    return float(round_up(40 * math.sqrt(price / n_samples), at_most=math.inf))


def thresholdout_epsilon(n_samples: int, *, n_overfits: int, noise: float) -> float:
    """Return the privacy of all of Thresholdout's answers together: ``2 B / (sigma n)``.

    Each of its ``n_overfits`` rounds spends ``1 / (noise n)`` on comparisons, and as much again on
    the answer that ends it.
    """
    check_count("n_samples and n_overfits", [n_samples, n_overfits], 1)
    return 2 * n_overfits / (float(check_between("noise", noise, 1e-12, 1)) * n_samples)


def thresholdout_upper(
    answer: float,
    n_samples: int,
    *,
    is_overfit: bool,
    threshold: float,
    noise: float,
    n_overfits: int,
    delta: Delta,
) -> float:
    """Bound the loss of one query's model from Thresholdout's answer alone (Algorithm 9).

    Parameters
    ----------
    answer : float
        The noisy test loss if ``is_overfit``, and otherwise the analyst's own training loss.
    is_overfit : bool
        Whether the two losses were found to differ by more than the noisy threshold.
    threshold, noise : float
        The algorithm's ``T`` and ``sigma``.
    n_overfits : int
        Its initial budget ``B``.
    delta : float or Budget
        Probability that the bound fails for this query. Divide it among the queries.

    Notes
    -----
    The model is a function of earlier answers, so it is private, and :func:`odds_kl_upper` bounds
    its loss from its unseen test loss, with a third of ``delta``. The other thirds bound that test
    loss. A noisy answer falls short of it by more than ``x`` with probability
    ``exp(-x / sigma) / 2``. An echoed one falls short by less than ``T + Lap(2 sigma) +
    Lap(4 sigma)``; that noise exceeds ``x`` with probability under ``2 exp(-x / (4 sigma)) / 3``,
    for each of the ``B`` thresholds that may be in force.
    """
    check_between("answer and threshold", [answer, threshold], 0, 1)
    epsilon = thresholdout_epsilon(n_samples, n_overfits=n_overfits, noise=noise)
    third = Budget.of(delta).split(3)
    if is_overfit:
        shortfall = noise * (third.nats - math.log(2))
    else:
        shortfall = threshold + 4 * noise * (third.nats + math.log(2 * n_overfits / 3))
    return odds_kl_upper(round_up(answer + shortfall), n_samples, epsilon=epsilon, delta=third)


register("ladder", upper=_one_query_upper, estimate=lambda level, n_levels, **_: level / n_levels)
register("thresholdout", upper=thresholdout_upper, estimate="answer")
