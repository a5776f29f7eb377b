"""Sizes for bounds whose power has no formula: run the bound itself on simulated samples."""

import math
from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from scipy import special

from riskbound._base.inputs import Floats
from riskbound._base.progress import working
from riskbound._base.refusal import Refusal
from riskbound.bounds.budget import Budget
from riskbound.evaluation.claims import Wanted, claim_each
from riskbound.metrics import Metric, Outputs
from riskbound.metrics.paired import Difference
from riskbound.metrics.roc_auc import RocAuc
from riskbound.plan.power import MAX_ROWS, TooManyRowsError, binomial_cdf, least
from riskbound.sampling import Independent

# From a size, a count of samples and a generator: how far each bound falls short of the truth.
Shortfalls: TypeAlias = Callable[[int, int, np.random.Generator], Floats]

_SURE = 0.95  # that the simulation does not overstate the power
_ROUGH_RUNS, _RUNS, _MOST_SIMULATED = 30, 400, 30_000


@working("Simulating")
def simulated_size(
    shortfalls: Shortfalls,
    allowed: float,
    power: float,
    *,
    most: int = _MOST_SIMULATED,
    slowest: float = 2,
) -> int:
    """Return a size at which the shortfall is within ``allowed`` with a chance of ``power``.

    A margin falls at least as fast as ``n ** (-1 / slowest)`` and at most as fast as ``1 / n``. So
    the last step, from the size simulated, is taken up by the first rule or down by the second.
    That also reaches past ``most``, the largest size that is simulated.
    """
    if power > 0.99:
        raise Refusal("This plan is simulated, and reaches a power of 99%.", "Lower {power}.")
    generator, n = np.random.default_rng(0), min(400, most)
    n_runs = max(_RUNS, math.ceil(8 / (1 - power)))
    rank = int(least(lambda k: binomial_cdf(k, n_runs, power) >= _SURE, -1, n_runs))
    for is_rough in (True,) * 4 + (False,) * 4:
        runs = np.sort(shortfalls(n, _ROUGH_RUNS if is_rough else n_runs, generator))
        reached = np.mean(runs) + np.std(runs) * special.ndtri(rank / n_runs)
        ratio = max(float(reached if is_rough else runs[rank]) / allowed, 0.1)
        answer = n * ratio ** (slowest if ratio > 1 else 1)
        if not is_rough and (0.9 < ratio < 1.05 or (n == most and ratio > 1)):
            break
        n = int(np.clip(n * ratio**1.7, 5, most))
    if answer > MAX_ROWS:
        raise TooManyRowsError
    step = 10 ** max(0, len(str(int(answer))) - 3)
    return int(math.ceil(answer / step) * step)


def auc_shortfall(
    expected: float,
    prevalence: float,
    budget: Budget,
    *,
    baseline: float | None = None,
    correlation: float = 0.0,
) -> Shortfalls:
    """Simulate a bound on an AUC, or on its difference from a ``baseline`` AUC.

    In each class the scores are normal with one variance, and two models' have this correlation.
    """
    shifts = math.sqrt(2) * special.ndtri(np.clip([expected, baseline or 0.5], 1e-15, 1 - 1e-15))

    def sample(n: int, generator: np.random.Generator) -> Wanted:
        truth, (own, other) = generator.random(n) < prevalence, generator.normal(size=(2, n))
        metric: Metric = RocAuc()
        if baseline is not None:
            theirs = correlation * own + math.sqrt(1 - correlation**2) * other + shifts[1] * truth
            metric = Difference(metric, theirs=Outputs(truth, scores=theirs))
        outputs = Outputs(truth, scores=own + shifts[0] * truth)
        return Wanted(metric, outputs, True, Independent(n_rows=n), slice(None), budget)

    def shortfalls(n: int, n_runs: int, generator: np.random.Generator) -> Floats:
        claims, _ = claim_each((sample(n, generator) for _ in range(n_runs)), n_runs)
        return np.array([expected - (baseline or 0) - claim.lower for claim in claims])

    return shortfalls
