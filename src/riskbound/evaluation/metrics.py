"""The metrics that can be certified: their names, their needs and their plain estimates."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, TypeAlias

import numpy as np

from riskbound._base.inputs import Column, in_order
from riskbound._base.refusal import Refusal
from riskbound._base.words import list_some
from riskbound.bounds.classification import empirical_auc
from riskbound.evaluation.losses import CAPPED_POWERS, Cap, Loss, check_range, mean_loss

# Each rate is the share of rows on which truth and prediction agree about a class, among those
# whose truth (0) or prediction (1) is (True) or is not (False) that class.
RATES = {
    "recall": (0, True),
    "sensitivity": (0, True),
    "specificity": (0, False),
    "precision": (1, True),
    "npv": (1, False),
}
SCORE_METRICS = ("roc_auc", "brier")
CLASS_METRICS = ("error", "accuracy", *RATES, "f1", "balanced_accuracy", *SCORE_METRICS)
REGRESSION_METRICS = (*CAPPED_POWERS, "error_quantile")
_UNBOUNDED = ("mae", "mse", "rmse", "r2", "log_loss", "absolute_error", "squared_error")


@dataclass(frozen=True)
class ErrorQuantile:
    """The metric "``share`` of absolute errors are at most r", which needs no cap.

    Parameters
    ----------
    share : float
        Strictly between 0 and 1. The name ``"error_quantile"`` stands for ``ErrorQuantile(0.9)``.
    """

    share: float = 0.9

    def __post_init__(self) -> None:
        if not isinstance(self.share, Real) or not 0 < self.share < 1:
            raise Refusal(
                f"ErrorQuantile takes a share strictly between 0 and 1, not {self.share!r}. For "
                "90% of errors pass 0.9."
            )


Metric: TypeAlias = str | Loss | ErrorQuantile


def check_metrics(metrics: Any, *, is_classification: bool | None = None) -> list[Metric]:
    """Return one metric or several as a list, or raise if any is unknown, repeated or unsuitable.

    With ``is_classification=None`` the metrics decide the task, and need only agree on it.
    """
    several = isinstance(metrics, list | tuple | np.ndarray)
    checked = [_check_metric(metric) for metric in (metrics if several else [metrics])]
    names = [metric.name if isinstance(metric, Loss) else metric for metric in checked]
    if not names or len(set(names)) < len(names):
        raise Refusal(
            f"metrics must name one or more metrics, each once, not {names}. Each Loss needs a "
            "name of its own."
        )
    for_classes = [metric for metric in checked if metric in CLASS_METRICS]
    for_numbers = [m for m in checked if m not in CLASS_METRICS and not isinstance(m, Loss)]
    if for_numbers and (is_classification or for_classes):
        raise Refusal(
            f"{for_numbers[0]} is for regression, but this task is classification. Choose from "
            f"{', '.join(CLASS_METRICS)}."
        )
    if for_classes and is_classification is False:
        raise Refusal(
            f"{for_classes[0]} is for classification, but this task is regression. Choose from "
            f"{', '.join(REGRESSION_METRICS)}."
        )
    return checked


def _check_metric(metric: Any) -> Metric:
    known = (*CLASS_METRICS, *REGRESSION_METRICS)
    if isinstance(metric, Loss):
        check_range(metric.range, "The range of a Loss")
        if metric.name in known:
            raise Refusal(f"{metric.name!r} is a built-in metric. Give your Loss another name.")
    if isinstance(metric, Loss | ErrorQuantile):
        return metric
    if metric in known:
        return ErrorQuantile() if metric == "error_quantile" else str(metric)
    if isinstance(metric, str) and metric.endswith(_UNBOUNDED):
        raise Refusal(
            f"{metric} is unbounded, so no sample can bound it: one unseen row could outweigh all "
            "the rest. Use capped_mae or capped_mse with a cap, error_quantile, or, for "
            "probabilities, brier."
        )
    raise Refusal(
        f"Unknown metric {metric!r}. Choose from {', '.join(known)}, or give your own as "
        "Loss(function, range)."
    )


def needs_score(metric: object) -> bool:
    """Whether ``metric`` is computed from scores or probabilities, not from predictions."""
    return metric in SCORE_METRICS


def positive_label(labels: Sequence[Any] | None, pos_label: Any) -> Any:
    """Return ``pos_label``; failing that, the greater of two labels, or None for more."""
    if labels is None:
        return pos_label
    labels = in_order(labels)
    if pos_label is None:
        return labels[-1] if len(labels) <= 2 else None
    if pos_label in labels:
        return labels[labels.index(pos_label)]
    if len(labels) > 1:
        raise Refusal(
            f"The positive class {pos_label!r} is not among the classes ({list_some(labels, 10)}). "
            "Check its spelling and type; if it is just rare, list every class in labels."
        )
    return pos_label


def selection_score(
    metric: Metric,
    y_true: Any,
    y_pred: Any,
    y_score: Any = None,
    *,
    pos_label: Any = None,
    labels: Sequence[Any] | None = None,
    cap: Cap = None,
) -> float:
    """Estimate a metric for choosing among candidates: higher is better, so losses are negated.

    It certifies nothing and checks little. A per-class metric is averaged over the classes for
    which it is defined. Where it is defined for none, it is 0, or one half for ``roc_auc``.
    """
    truth = np.ravel(y_true)
    if metric == "error_quantile" or isinstance(metric, ErrorQuantile):
        share = metric.share if isinstance(metric, ErrorQuantile) else ErrorQuantile().share
        return -float(np.quantile(np.abs(truth.astype(float) - np.ravel(y_pred)), share))
    if (loss := mean_loss(metric, cap=cap)) is not None:
        return loss.score(truth, y_pred)
    classes = list(np.unique(truth) if labels is None else labels)
    positive = positive_label(classes, None) if pos_label is None else pos_label
    if metric == "brier":
        if np.ndim(y_score) == 1:
            return -float(np.mean((y_score - (truth == positive)) ** 2))
        loss = mean_loss(metric, labels=classes)
        assert loss is not None
        return loss.score(truth, y_score)
    values = []
    for label in classes if positive is None or metric == "balanced_accuracy" else [positive]:
        if metric != "roc_auc":
            output = np.ravel(y_pred) == label
        else:
            output = np.asarray(y_score)
            output = output if output.ndim == 1 else output[:, classes.index(label)]
        values.append(_class_score(str(metric), truth == label, output))
    defined = [value for value in values if value is not None]
    return float(np.mean(defined)) if defined else 0.5 * (metric == "roc_auc")


def _class_score(metric: str, is_class: Column, output: Column) -> float | None:
    if metric == "roc_auc":
        mixed = is_class.any() and not is_class.all()
        return empirical_auc(output[is_class], output[~is_class]) if mixed else None
    if metric == "f1":
        total = int(is_class.sum() + output.sum())
        return 2 * int((is_class & output).sum()) / total if total else None
    column, is_member = RATES["recall" if metric == "balanced_accuracy" else metric]
    agreements = (is_class == output)[(is_class, output)[column] == is_member]
    return float(agreements.mean()) if agreements.size else None
