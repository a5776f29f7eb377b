"""The true labels needed beside a judge that has scored every row."""

from typing import Any

import numpy as np

from riskbound._base.refusal import Refusal
from riskbound.bounds.checks import check_whole
from riskbound.evaluation.joint import claim_one
from riskbound.metrics import Outputs, metric_named
from riskbound.metrics.given import LOSS
from riskbound.metrics.zero_one import ZeroOne
from riskbound.plan.simulated import MOST_SIMULATED, simulated_size
from riskbound.plan.test_size import check_share, claim_budget, rows_needed
from riskbound.sampling import Judged
from riskbound.sampling.draw import sample

_LARGEST_POOL = 100_000  # that is simulated. A larger one only helps.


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
    size = min(n_rows, _LARGEST_POOL)
    most = min(size - 1, MOST_SIMULATED)
    if alone > size:
        raise Refusal(
            f"A judge is planned for where {_LARGEST_POOL:,} labels would do without it, and this "
            f"takes {alone:,}. Certify a pilot sample with --require, which estimates the size."
        )
    if most < 5:
        return n_rows

    def shortfall(n: int, generator: np.random.Generator) -> float:
        losses = generator.random(size) < rate
        verdicts = (losses == (generator.random(size) < right)).astype(float)
        draw, is_labelled = sample(verdicts, n), np.zeros(size, bool)
        is_labelled[draw.rows] = True
        design = Judged.of(verdicts, is_labelled, draw, n_rows=size, seed=0, is_zero_one=True)
        claim = claim_one(LOSS, Outputs(None, losses), None, design, slice(None), budget, False)
        return claim.upper - rate

    # The pool's own noise, up to this share of the variance allowed, does not fall with the labels.
    slowest = 2 / (1 - min(alone / size, 0.9))
    allowed = kind.error_rate(target) - rate
    return min(n_rows, simulated_size(shortfall, allowed, power, most=most, slowest=slowest))
