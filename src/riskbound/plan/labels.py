"""The true labels needed beside a judge that has scored every row."""

from typing import Any

import numpy as np
from scipy import special

from riskbound._base.inputs import Floats
from riskbound._base.refusal import Refusal
from riskbound.bounds.binomial import binomial_upper
from riskbound.bounds.budget import Budget
from riskbound.bounds.checks import check_whole
from riskbound.bounds.judged import verdicts_upper
from riskbound.metrics import metric_named
from riskbound.metrics.zero_one import ZeroOne
from riskbound.plan.power import MAX_ROWS
from riskbound.plan.simulated import simulated_size
from riskbound.plan.test_size import check_share, claim_budget, rows_needed
from riskbound.sampling.draw import ONE_IN, most_labels

_EXACT_RUNS = 12  # in each batch of samples


def labels_needed(
    target: float,
    expected: float,
    *,
    agreement: float,
    pool: int,
    metric: str = "error",
    power: float = 0.8,
    confidence_level: float = 0.95,
    n_claims: float = 1,
) -> int:
    """Return the rows to label, as :func:`riskbound.sample` draws them, beside a judge's verdicts.

    It is simulated, with a judge that is as often right about a mistake as about a right answer.

    Parameters
    ----------
    target, expected : float
        As in :func:`rows_needed`.
    agreement : float
        Your guess at the share of rows on which the judge's pass or fail is the true one.
    pool : int
        The rows that the judge scores, those to be labelled among them.
    metric : {"error", "accuracy"}
    power, confidence_level, n_claims
        As in :func:`rows_needed`.
    """
    if not isinstance(kind := metric_named(metric), ZeroOne):
        raise Refusal(f"Labels beside a judge are planned for error and accuracy, not {metric!r}.")
    right, n_rows = check_share("agreement", agreement, ends="[]"), check_whole("pool", pool)
    terms: dict[str, Any] = {
        "power": power,
        "confidence_level": confidence_level,
        "n_claims": n_claims,
    }
    if (alone := rows_needed(target, expected, metric=metric, **terms)) > n_rows:
        raise Refusal(
            f"Even a perfect judge would need {alone:,} rows, and there are {n_rows:,}.",
            "Enlarge {pool}, or relax {target}.",
        )
    budget, rate = claim_budget(confidence_level, n_claims), kind.error_rate(expected)
    size = min(n_rows, MAX_ROWS - 1)  # a larger pool only helps
    if (most := most_labels(size)) < 5:
        return max(alone, most + 1)

    def shortfalls(n: int, n_runs: int, generator: np.random.Generator) -> Floats:
        """The bound is slow, so it is run only on the samples that are likely to decide."""
        counts = _draw_counts(n, size, rate, right, n_runs, generator)
        rough = _rough_bounds(counts, budget)
        start = np.clip(round(power * n_runs) - _EXACT_RUNS // 4, 0, max(n_runs - _EXACT_RUNS, 0))
        near = np.argsort(rough)[start : start + _EXACT_RUNS]
        exact = [verdicts_upper(*counts[:, at], rate=n / size, delta=budget) for at in near]
        gaps = exact - rough[near]
        return np.asarray(rough + gaps.mean() + gaps.std() - rate)

    # The pool's own noise, up to this share of the variance allowed, does not fall with the labels.
    slowest = 2 / (1 - min(alone / size, 0.9))
    allowed = kind.error_rate(target) - rate
    n = simulated_size(shortfalls, allowed, power, most=size - 1, slowest=slowest)
    return n if n <= most else max(alone, most + 1)  # past the most, the labels count alone


def _draw_counts(
    n: int, size: int, rate: float, right: float, n_runs: int, generator: np.random.Generator
) -> Any:
    """Return the mistakes, labels and rows of each verdict, in shape (3, n_runs, 2)."""
    wrong = rate * np.array([1 - right, right])
    shares = wrong + (1 - rate) * np.array([right, 1 - right])
    pool = generator.multinomial(size, shares, n_runs)
    first = generator.hypergeometric(pool[:, 0], pool[:, 1], n - n // ONE_IN)
    first += n // ONE_IN * (pool[:, 0] <= pool[:, 1])
    first = np.clip(first, n - pool[:, 1], pool[:, 0])
    totals = np.column_stack([first, n - first])
    return np.array([generator.binomial(totals, wrong / np.maximum(shares, 1e-300)), totals, pool])


def _rough_bounds(counts: Any, budget: Budget) -> Floats:
    """Add the margins of the two verdicts and of the pool in squares. That is no guarantee."""
    (errors, totals), pool = np.where(counts[1] > 0, counts[:2], 1), counts[2]
    rates, size = errors / totals, pool[0].sum()
    shares = pool / size
    margins = shares * (binomial_upper(errors, totals, delta=budget) - rates)
    of_pool = (special.ndtri(budget.delta) * np.ptp(rates, axis=1)) ** 2 * shares.prod(1) / size
    return np.asarray((shares * rates).sum(axis=1) + np.sqrt((margins**2).sum(axis=1) + of_pool))
