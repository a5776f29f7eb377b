"""The plain figures behind a claim about a capped loss. They are measured, and not guaranteed."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from riskbound._base.formatting import format_number
from riskbound._base.inputs import Floats, Subset
from riskbound.certificate import Caution, Claim
from riskbound.certificate.view import name_claim
from riskbound.metrics import Metric, metric_named
from riskbound.metrics.capped import Capped
from riskbound.metrics.given import Values
from riskbound.sampling import Design, PooledGroups

MEASURED = "measured"  # the key in a certificate's provenance
Figures: TypeAlias = dict[str, Any]  # plain JSON; None stands for what is undefined or overflows
_MOST_NAMED = 3


class Residuals(NamedTuple):
    """One model's test rows: the truth, its absolute errors, and how they were sampled."""

    truth: Floats
    errors: Floats
    design: Design

    @classmethod
    def of(cls, truth: Any, prediction: Any, design: Design) -> "Residuals":
        truth, prediction = (np.ravel(np.asarray(each, float)) for each in (truth, prediction))
        with np.errstate(over="ignore"):
            return cls(truth, np.abs(truth - prediction), design)


def measure_errors(metrics: Sequence[Metric], parts: Sequence[Residuals]) -> Figures:
    """Return the plain figures, averaged as a claim is: over each part's units, then over parts."""

    def mean(of: Callable[[Residuals], Any]) -> np.float64:
        return np.float64(np.mean([part.design.average(of(part)) for part in parts]))

    def share_capped(metric: Capped) -> float:
        return float(mean(lambda part: part.errors**metric.power > metric.cap))

    with np.errstate(all="ignore"):
        mse, centre = mean(lambda part: part.errors**2), mean(lambda part: part.truth)
        variance = mean(lambda part: (part.truth - centre) ** 2)
        varies = np.ptp(np.concatenate([part.truth for part in parts])) > 0
        return {
            "mae": _finite(mean(lambda part: part.errors)),
            "rmse": _finite(np.sqrt(mse)),
            "r2": _finite(1 - mse / variance) if varies and np.isfinite(variance) else None,
            "share_capped": {m.name: share_capped(m) for m in metrics if isinstance(m, Capped)},
        }


def measure_losses(metric: Values, losses: Floats, rows: Subset, design: Design) -> Figures:
    """Return the plain mean of the caller's own losses, and the share that was capped."""
    losses, (_, cap) = losses[rows], metric.limits
    with np.errstate(over="ignore"):
        mean = _finite(design.average(losses))
    return {"mean": mean, "share_capped": {metric.name: design.average(losses > cap)}}


def describe_figures(figures: Figures, design: Design) -> str:
    """Put the figures in a sentence."""
    if "mean" in figures:
        plain = f"a mean loss of {_shown(figures['mean'])}"
    else:
        r2 = figures["r2"]
        r2 = "undefined" if r2 is None else format_number(r2, "share" if r2 > 0 else "plain")
        plain = f"MAE {_shown(figures['mae'])}, RMSE {_shown(figures['rmse'])} and R² {r2}"
    shares = figures["share_capped"]
    capped = " and ".join(
        format_number(share, "percent") + (f" for {name}" if len(shares) > 1 else "")
        for name, share in shares.items()
    )
    counts_once = design.is_grouped and not isinstance(design, PooledGroups)
    weights = f", with each {design.unit} counting once" if counts_once else ""
    return (
        f"Measured on the tested rows without the cap{weights}, and not guaranteed: {plain}. The "
        f"share of rows above the cap was {capped}."
    )


def cap_cautions(
    figures: Mapping[str, Any], claims: Sequence[Claim], whose: str = "the"
) -> list[Caution]:
    """Caution against each bound that the plain figure exceeds."""
    found, subgroups = [], figures.get("subgroups", {})
    for claim in claims:
        own = figures if claim.subgroup is None else subgroups.get(claim.subgroup)
        if own and claim.metric in own.get("share_capped", ()):
            plain = _plain(own, metric_named(claim.metric))
            if plain > claim.upper and own["share_capped"][claim.metric]:
                found.append((claim, plain, own["share_capped"][claim.metric]))
    if not found:
        return []
    each = [
        f"Against the bound on {name_claim(claim)}, {whose} uncapped figure on the tested rows is "
        f"{format_number(plain, margin=plain - claim.upper)}, with "
        f"{format_number(share, 'percent')} of rows above the cap."
        for claim, plain, share in found[:_MOST_NAMED]
    ]
    if len(found) > _MOST_NAMED:
        each.append(f"Likewise for {len(found) - _MOST_NAMED:,} more.")
    lead = "Without the cap, the measured loss is above the bound."
    return [Caution(lead, " ".join([*each, "The guarantee is only about the capped loss."]))]


def _plain(figures: Mapping[str, Any], metric: Metric) -> float:
    is_squared = isinstance(metric, Capped) and metric.power == 2
    value = figures["mean" if "mean" in figures else "rmse" if is_squared else "mae"]
    return math.inf if value is None else float(value * value if is_squared else value)


def _finite(value: Any) -> float | None:
    return float(value) if np.isfinite(value) else None


def _shown(value: float | None) -> str:
    return format_number(math.inf if value is None else value)
