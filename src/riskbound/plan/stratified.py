"""What a forecast must know of claims from strata, a judge or a case-control sample."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from riskbound.bounds.registry import find_theorem
from riskbound.bounds.two_strata import QUANTITIES

# What a claim's n counts, as the forecast grows it.
COUNTED = {
    "verdicts": "labelled {} (from a pool that is larger in proportion)",
    "corrected": "labelled {} (from a pool that is larger in proportion)",
    "at-prevalence": "cases and controls, in the same ratio,",
}


def repeated_strata(inputs: Mapping[str, Any], times: int) -> dict[str, Any]:
    """Return those of the inputs that grow with the sample, for ``times`` copies of it."""
    keys = [key for key in ("errors", "totals", "pool", "squares") if inputs.get(key) is not None]
    return {key: np.multiply(inputs[key], times).tolist() for key in keys}


def strata_variance(theorem: str, inputs: Mapping[str, Any]) -> float | None:
    """Return the most that the estimate's variance can be, to first order; None for others."""
    if theorem == "corrected":
        spread = np.cov(inputs["values"], fweights=inputs["counts"], ddof=0)
        return float(spread * (1 + 2 * inputs["reach"]) ** 2 / sum(inputs["counts"]))
    if theorem == "at-prevalence":
        sizes, share = [entry["n"] for entry in inputs["classes"]], inputs["prevalence"]
        rates: Any = [
            find_theorem(entry["theorem"]).estimate(**entry["inputs"], n_samples=entry["n"])
            for entry in inputs["classes"]
        ]
    elif theorem in ("verdicts", "two-strata"):
        sizes, pool = np.maximum(inputs["totals"], 1).tolist(), inputs.get("pool")
        rates = np.divide(inputs["errors"], sizes)
        share = inputs["share"] if pool is None else pool[0] / sum(pool)
    else:
        return None
    at, g = np.array([*rates, share]), QUANTITIES[inputs.get("quantity", "error")]
    errors = np.sqrt(at * (1 - at) / [*sizes, sum(inputs.get("pool") or [np.inf])])
    steps = [g(*(at + 1e-3 * step)) - g(*at) for step in np.diag(errors)]
    return float(np.sum(np.square(steps)) * 1e6)
