"""From a claim that fell short of a target, a rough size at which it would not."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import special

from riskbound._base.progress import working
from riskbound.bounds.budget import Budget
from riskbound.bounds.gaffke import tallied_mean
from riskbound.bounds.registry import find_theorem
from riskbound.certificate import Claim
from riskbound.certificate.claim import recompute_all
from riskbound.plan.power import MAX_ROWS, BinomialTest, TooManyRowsError
from riskbound.plan.stratified import repeated_strata, strata_variance

POWER = 0.8


@working("Estimating the size needed")
def forecast_sizes(claims: Sequence[Claim], target: float) -> list[int | None]:
    """Estimate the ``n`` at which each claim would clear ``target`` four times in five.

    It takes the measured value, which must be on the right side of the target, for the truth.
    None means more than ``MAX_ROWS``.
    """
    scaled = {at: claim for at, claim in enumerate(claims) if claim.theorem not in _BY_FORMULA}
    sizes = _by_scaling(scaled, target)
    for at, claim in enumerate(claims):
        if at not in scaled:
            budget = Budget.of(claim.delta).split(2 if claim.side == "both" else 1)
            with suppress(TooManyRowsError):
                sizes[at] = _BY_FORMULA[claim.theorem](claim, target, budget)
    return [max(sizes[at], claim.n + 1) if at in sizes else None for at, claim in enumerate(claims)]


def _for_binomial(claim: Claim, target: float, budget: Budget) -> int:
    at_zero, at_one = claim.inputs.get("scale", (0.0, 1.0))
    rates = [(each - at_zero) / (at_one - at_zero) for each in (target, claim.estimate)]
    return _rows(rates[0], rates[1], budget)


def _rows(target: float, expected: float, budget: Budget) -> int:
    if expected > target:  # a bound on the other side: count the successes instead
        target, expected = 1 - target, 1 - expected
    if not expected < target:
        raise TooManyRowsError
    return BinomialTest(target, expected, budget).rows_for(POWER, is_rough=True)


def _for_quantile(claim: Claim, target: float, budget: Budget) -> int:
    """Read the share of errors above the target off the order statistics that were kept."""
    values, ranks, share = (claim.inputs[key] for key in ("values", "ranks", "share"))
    # Past the last one kept, take the target to lie halfway among the errors that are left.
    beyond = (ranks[-1] + claim.n + 1) / 2
    rank = np.interp(target, values, ranks, left=ranks[0] / 2, right=min(beyond, claim.n))
    return _rows(1 - share, 1 - float(rank) / claim.n, budget)


_BY_FORMULA = {"binomial": _for_binomial, "quantile": _for_quantile}


def _by_scaling(claims: Mapping[int, Claim], target: float) -> dict[int, int]:
    """Repeat each sample until its bound clears the target by the usual scatter of an estimate.

    They double together, since many bounds take little longer than one. Any that would pass
    ``MAX_ROWS`` is left out.
    """
    sizes, times, before = {}, 1, dict[int, float]()
    scatters = {at: _scatter(claim) for at, claim in claims.items()}
    while claims:
        larger = [
            replace(claim, n=claim.n * times, inputs=_repeated(claim.inputs, times))
            for claim in claims.values()
        ]
        short = {}
        for (at, claim), found in zip(claims.items(), recompute_all(larger), strict=True):
            estimate, lower, upper = found
            assert estimate is not None
            assert claim.estimate is not None
            slack = upper - estimate if claim.estimate < target else estimate - lower
            # The margin at this size, over the margin that the target allows.
            now = float(slack + scatters[at] / math.sqrt(times)) / abs(target - claim.estimate)
            if now > 1:
                if claim.n * times <= MAX_ROWS:
                    short[at], before[at] = claim, now
            elif times == 1:
                sizes[at] = claim.n
            else:  # between two doublings the margin is close to a power of the size
                step = math.log(before[at]) / math.log(before[at] / now)
                sizes[at] = math.ceil(claim.n * times / 2 * 2**step)
        claims, times = short, 2 * times
    return sizes


def _scatter(claim: Claim) -> float:
    scale = claim.limits[1] - claim.limits[0]
    deviation = math.sqrt(_variance(claim.theorem, claim.inputs, claim.n))
    return float(special.ndtri(POWER) * scale * deviation)


def _repeated(inputs: Mapping[str, Any], times: int) -> dict[str, Any]:
    """Return the inputs that ``times`` copies of the sample would give."""
    is_tally = inputs.keys() & {"n_rules", "n_labelings"}  # whose errors are rates, not counts
    repeated = {**inputs, **({} if is_tally else repeated_strata(inputs, times))}
    for key in inputs.keys() & {"n", "n_errors", "n_positives", "n_negatives", "n_ghosts"}:
        repeated[key] = inputs[key] * times
    if inputs.keys() - {"scale"} == {"n_compressed"}:  # that set holds the errors too
        repeated["n_compressed"] = inputs["n_compressed"] * times
    if "counts" in inputs:
        repeated["counts"] = [count * times for count in inputs["counts"]]
    if "inputs" in inputs:
        repeated["inputs"] = _repeated(inputs["inputs"], times)
    for key in inputs.keys() & {"classes", "levels"}:
        repeated[key] = [_repeated(entry, times) for entry in inputs[key]]
    if "gap" in inputs:  # as for deals, below
        estimate = find_theorem(inputs["theorem"]).estimate
        repeated["gap"] = estimate(**inputs["inputs"], n_samples=inputs["n"])
    if "deals" in inputs:  # measured from the blocks' own mean, since a deal's luck does not last
        deal = inputs["deals"][0]
        repeated |= {"deals": [_repeated(deal, times)], "auc": 1 - tallied_mean(**deal)}
        repeated.pop("placements", None)
    return repeated


def _variance(theorem: str, inputs: Mapping[str, Any], n: int) -> float:
    """Return the variance of the estimate in [0, 1], or the most that its mean allows."""
    if (variance := strata_variance(theorem, inputs)) is not None:
        return variance
    if "classes" in inputs:
        each = [_variance(c["theorem"], c["inputs"], c["n"]) for c in inputs["classes"] if c["n"]]
        return sum(each) / len(inputs["classes"]) ** 2
    if "levels" in inputs:  # a gap, between what may be the two noisiest
        each = [_variance(e["theorem"], e["inputs"], e["n"]) for e in inputs["levels"]]
        return sum(sorted(each)[-2:])
    if "inputs" in inputs:
        return _variance(inputs["theorem"], inputs["inputs"], inputs["n"])
    if "deals" in inputs:
        return _variance("gaffke", inputs["deals"][0], sum(inputs["deals"][0]["counts"]))
    if weight := next((key for key in ("sizes", "weights") if key in inputs), None):
        values, counts, sizes = (np.asarray(inputs[key]) for key in ("values", "counts", weight))
        mean = np.average(values, weights=counts * sizes)
        gaps = sizes * (values - mean) * (2 / (2 - mean) ** 2 if theorem == "f1-groups" else 1)
        return float(counts @ gaps**2 / float(counts @ sizes) ** 2)
    if "counts" in inputs:
        return float(np.cov(inputs["values"], fweights=inputs["counts"], ddof=0)) / n
    count = inputs.get("n_errors", None if "mean" in inputs else inputs.get("n_compressed"))
    mean = inputs.get("auc", inputs.get("mean")) if count is None else count / n
    slope = 2 / (2 - mean) ** 2 if theorem == "f1" else 1
    return float(slope**2 * mean * (1 - mean) / n)
