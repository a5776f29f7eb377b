"""Every metric by its name, and the check on what the caller asks for."""

from collections.abc import Callable
from typing import Any

import numpy as np

from riskbound._base.refusal import Either, Message, Option, Refusal
from riskbound.metrics.answered import ANSWERED, WHEN_ABSTAINING
from riskbound.metrics.balanced_accuracy import BalancedAccuracy
from riskbound.metrics.brier import Brier
from riskbound.metrics.calibration import CalibrationError
from riskbound.metrics.capped import CAPPED_MAE, CAPPED_MSE
from riskbound.metrics.coverage import COVERAGE
from riskbound.metrics.error_quantile import ErrorQuantile
from riskbound.metrics.f1 import F1
from riskbound.metrics.gap import Gap
from riskbound.metrics.given import COST, DIFFERENCE, LOSS, LOSS_DIFFERENCE, SCORE, Loss, Values
from riskbound.metrics.macro_f1 import MacroF1
from riskbound.metrics.metric import Metric
from riskbound.metrics.paired import compared_kind
from riskbound.metrics.rates import (
    NPV,
    PPV,
    PRECISION,
    RECALL,
    SELECTION_RATE,
    SENSITIVITY,
    SPECIFICITY,
)
from riskbound.metrics.roc_auc import RocAuc
from riskbound.metrics.zero_one import ACCURACY, ERROR

_RATES = (ERROR, ACCURACY, RECALL, SENSITIVITY, SPECIFICITY, PRECISION, PPV, NPV, SELECTION_RATE)
METRICS: dict[str, Metric] = {
    metric.name: metric
    for metric in (
        *_RATES,
        *(F1(), BalancedAccuracy(), RocAuc(), Brier(), CAPPED_MAE, CAPPED_MSE, ErrorQuantile()),
        *(MacroF1(), CalibrationError(), *map(Gap, _RATES)),
    )
}
_GIVEN: dict[str, Metric] = {
    metric.name: metric for metric in (LOSS, SCORE, DIFFERENCE, LOSS_DIFFERENCE, COVERAGE)
}
_GIVEN |= {metric.name: metric for metric in (COST, *WHEN_ABSTAINING.values())}
_UNBOUNDED = ("mae", "mse", "rmse", "r2", "log_loss", "absolute_error", "squared_error")
# What to type in place of some names that are no metric of just any model's outputs.
_INSTEAD = {
    COVERAGE.name: Message(
        "It is certified, unasked, whenever a model is selected with {it}.",
        it=Option("coverage", 0.9),
    ),
    COST.name: Message(
        "It is certified, unasked, whenever a model is selected with {it}.",
        it=Option("cost", "fn=10,fp=1"),
    ),
    ANSWERED.name: Message("It is for a model that declines rows: see {abstain}."),
    **dict.fromkeys(
        ("fpr", "false_positive_rate", "false_alarm_rate"),
        Message('Use specificity, which is 1 minus that: at most 1% is "specificity>=99%".'),
    ),
    **dict.fromkeys(
        ("fnr", "false_negative_rate", "miss_rate"),
        Message('Use recall, which is 1 minus that: at most 10% is "recall>=90%".'),
    ),
}


def metric_named(name: str) -> Metric:
    """Return the metric of a stored claim. An unknown name is that of the caller's own loss."""
    if known := METRICS.get(name) or _GIVEN.get(name):
        return known
    found = compared_kind(name)
    return found[0](metric_named(found[1])) if found else Values(name)


def name_metrics(is_wanted: Callable[[Metric], object]) -> str:
    """List the names of some metrics, for a message."""
    return ", ".join(name for name, metric in METRICS.items() if is_wanted(metric))


def default_metric(*, is_regression: bool, has_predictions: bool = True) -> Metric:
    """Return what is certified if the caller names nothing."""
    return RocAuc() if not has_predictions else CAPPED_MAE if is_regression else ERROR


def check_metrics(
    metrics: Any, task: str | None = None, quantile: float | None = None
) -> list[Metric]:
    """Return one metric or several as a list, or raise if any is unknown, repeated or unsuitable.

    Without a ``task`` the metrics need only agree on one. ``quantile`` is ErrorQuantile's share.
    """
    several = isinstance(metrics, list | tuple | np.ndarray)
    checked = [_check_metric(metric) for metric in (metrics if several else [metrics])]
    if quantile is not None:
        if not any(isinstance(metric, ErrorQuantile) for metric in checked):
            raise Refusal(
                "",
                "{quantile} is for {metric}. Add that, or leave it out.",
                metric=Option("metrics", ErrorQuantile.name),
            )
        checked = [ErrorQuantile(quantile) if isinstance(m, ErrorQuantile) else m for m in checked]
    # Quantiles at different shares are different metrics.
    keys = [metric if isinstance(metric, ErrorQuantile) else metric.name for metric in checked]
    if not keys or len(set(keys)) < len(keys):
        raise Refusal(
            f"metrics must name one or more metrics, each once, not {[*map(str, checked)]}. Each "
            "Loss needs a name of its own."
        )
    task = task or min((metric.task for metric in checked if metric.task), default=None)
    for metric in checked:
        if metric.task not in (None, task):
            raise Refusal(
                f"{metric} is for {metric.task}, but this task is {task}. Choose from "
                f"{name_metrics(lambda each: each.task == task)}."
            )
    return checked


def selecting_first(metrics: list[Metric], *, must_select: bool) -> list[Metric]:
    """Move the first metric that can choose a model to the front, where selection looks for it."""
    first = next((metric for metric in metrics if metric.selects), None)
    if first is None and must_select:
        raise Refusal(
            f"{metrics[0]} cannot choose a model: one that ignores every feature would do as well.",
            "Add a metric to choose by, as in {both}.",
            both=Option("metrics", [ERROR.name, *map(str, metrics)]),
        )
    return sorted(metrics, key=lambda metric: metric is not first)


def _check_metric(metric: Any) -> Metric:
    if isinstance(metric, Loss):
        metric.scale()
        if metric.name in METRICS:
            raise Refusal(f"{metric.name!r} is a built-in metric. Give your Loss another name.")
    if isinstance(metric, Metric):
        return metric
    if isinstance(metric, str) and metric in METRICS:
        return METRICS[metric]
    if isinstance(metric, str) and metric.endswith(_UNBOUNDED):
        raise Refusal(
            f"{metric} is unbounded, so no sample can bound it: one unseen row could outweigh all "
            "the rest.",
            "Use capped_mae or capped_mse with {cap}, error_quantile, or, for probabilities, "
            "brier.",
        )
    if isinstance(metric, str) and metric in _INSTEAD:
        raise Refusal(f"{metric!r} is not one of the metrics to ask for.", _INSTEAD[metric])
    raise Refusal(
        f"Unknown metric {metric!r}.",
        "Choose from {names}{own}.",
        names=", ".join(METRICS),
        own=Either(", or give your own as Loss(function, range)"),
    )
