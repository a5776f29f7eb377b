"""Whether a stored claim can be about the metric that it names."""

from collections.abc import Iterator, Mapping
from typing import Any

from riskbound.metrics.brier import Brier
from riskbound.metrics.calibration import CalibrationError
from riskbound.metrics.capped import Capped, name_cap
from riskbound.metrics.catalogue import METRICS
from riskbound.metrics.error_quantile import ErrorQuantile
from riskbound.metrics.f1 import F1
from riskbound.metrics.gap import Gap
from riskbound.metrics.given import LOSS, SCORE
from riskbound.metrics.macro_f1 import MacroF1
from riskbound.metrics.metric import MeanMetric, Metric, stored_scale
from riskbound.metrics.paired import Compared, Own
from riskbound.metrics.roc_auc import RocAuc
from riskbound.metrics.zero_one import ZeroOne

# These theorems bound one quantity each. The others bound any mean.
_OWN_THEOREMS = {
    F1: ("f1", "f1-groups"),
    RocAuc: ("auc", "auc-blocks"),
    ErrorQuantile: ("quantile",),
    MacroF1: ("macro-f1",),
    CalibrationError: ("binned-calibration",),
    Gap: ("gap",),
}


def misfits(
    metric: Metric,
    theorem: str,
    inputs: Mapping[str, Any],
    side: str,
    limits: tuple[float, float],
) -> Iterator[str]:
    """Yield each way in which a claim is unlike any that ``metric`` gives."""
    metric = metric.base if isinstance(metric, Own) else metric
    theorem = "f1" if inputs.get("quantity") == "f1" else theorem  # of two strata
    if any((theorem in names) != isinstance(metric, own) for own, names in _OWN_THEOREMS.items()):
        yield f"the theorem {theorem!r} does not bound this metric."
    if metric.name not in METRICS and metric not in (LOSS, SCORE):
        return  # the caller's own, on any scale
    at_zero, at_one = stored_scale(inputs)
    is_reversed = isinstance(metric, MeanMetric) and (at_zero > at_one) != metric.higher_is_better
    if is_reversed or side == ("upper" if metric.higher_is_better else "lower"):
        yield "it bounds a quantity that runs the other way."
    elif not _has_limits(metric, limits):
        yield f"its scale, {limits[0]:g} to {limits[1]:g}, is not this metric's."


def _has_limits(metric: Metric, limits: tuple[float, float]) -> bool:
    if isinstance(metric, Brier):
        return limits in ((0, 1), (0, 2))
    if isinstance(metric, ErrorQuantile):
        return limits == (0, float("inf"))
    if isinstance(metric, Capped):
        return limits[0] == 0
    return metric.style == "plain" or limits == (0, 1)


def can_be_of(metric: Metric, of: str | None, most: float, inputs: Mapping[str, Any]) -> bool:
    """Say whether a claim names the class, the cap or the share that its metric needs."""
    if isinstance(metric, Compared):
        return True  # a comparison checks its claims against its models
    if isinstance(metric, ErrorQuantile):
        return of == str(inputs.get("share"))
    if isinstance(metric, Capped) or metric.is_capped(of):
        return of == name_cap(most)
    if isinstance(metric, ZeroOne | Brier):
        return of is None
    return metric.classes is None or of is not None
