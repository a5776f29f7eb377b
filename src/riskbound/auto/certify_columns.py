"""The two kinds of columns that ``certify_table`` takes: a loss or score, or a model's outputs."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from riskbound._base.refusal import Message, Option, Refusal
from riskbound._base.remarks import LOG
from riskbound._base.words import split_names
from riskbound.auto.named_columns import read_labels, read_probabilities
from riskbound.auto.threshold_outputs import certify_at
from riskbound.certificate import Certificate
from riskbound.evaluation.certify import certify_losses
from riskbound.evaluation.fixed_threshold import threshold_metrics
from riskbound.metrics import check_metrics, default_metric, name_metrics
from riskbound.metrics.given import LOSS, SCORE
from riskbound.tables.datasets import complete
from riskbound.tables.datasets.joined import JoinedTables
from riskbound.tables.datasets.judged import JudgedPool
from riskbound.tables.table import Table


def certify_values(
    tables: JoinedTables,
    judged: JudgedPool | None,
    column: str,
    is_score: bool,
    *,
    metrics: Any = None,
    quantile: float | None = None,
    pos_label: Any = None,
    labels: Any = None,
    prevalence: float | None = None,
    **settings: Any,
) -> Certificate:
    """Certify the mean of a column of losses or scores."""
    metric, limits = SCORE if is_score else LOSS, settings.get("loss_range")
    if others := [name for name in split_names(metrics) if name != metric.name]:
        raise Refusal(
            f"Here the only metric is {metric.name!r}, the column's mean, not {others[0]!r}.",
            "Write {name} in its place. Other metrics need a table, with {truth} and {prediction}.",
            name=metric.name,
        )
    if quantile is not None:
        raise Refusal("", "{quantile} is for error_quantile, with {truth} and {prediction}.")
    if prevalence is not None:
        raise Refusal("", "{prevalence} needs {truth}. For a column of losses, give {strata}.")
    if (is_capped := settings.get("cap") is not None) and (is_score or limits is not None):
        raise Refusal(
            "", "{cap} is for a {loss} that has no upper limit. Otherwise give {loss_range}."
        )

    def read(table: Table) -> np.ndarray:
        if not is_capped:
            return complete.bounded(table, column, limits)
        values, fix = complete.numbers(table, column), Message("Give {loss_range}, not {cap}.")
        complete.refuse_cells(table, column, values < 0, "is negative", fix)
        return values

    values = judged.read(read) if judged else read(tables.holding(column, last=True))
    if judged:
        judged.refuse_backwards(values, is_score=is_score)
    return certify_losses(values, higher_is_better=is_score, **settings)


def certify_outputs(
    tables: JoinedTables,
    judged: JudgedPool | None,
    truth: str,
    prediction: str | None,
    probabilities: list[str],
    *,
    metrics: Any = None,
    quantile: float | None = None,
    labels: Sequence[Any] | None = None,
    loss_range: Any = None,
    **settings: Any,
) -> Certificate:
    """Certify metrics from the columns of the truth, the predictions and the probabilities."""
    if "tasks" in settings:
        raise Refusal("", "{equal_tasks} is for {loss} and {score}.")
    if loss_range is not None:
        raise Refusal("", "{loss_range} is for {loss} and {score}. For regression, give {cap}.")
    is_regression = settings.get("cap") is not None
    default = default_metric(is_regression=is_regression, has_predictions=bool(prediction))
    if is_cut := "abstain" in settings:
        wanted = threshold_metrics(split_names(metrics), abstain=settings["abstain"])
    if not is_cut or quantile is not None:
        wanted = check_metrics(split_names(metrics) or default, quantile=quantile)

    is_numeric = any(metric.task == "regression" for metric in wanted)

    def read(column: str, *, last: bool) -> np.ndarray:
        return complete.targets(tables.holding(column, last=last), column, is_numeric=is_numeric)

    if judged:
        y_true = judged.read(lambda table: complete.labels(table, truth, as_written=True))
        y_pred = None if prediction is None else read(prediction, last=True)
        known = read_labels(labels, y_true[~pd.isna(y_true)]) if labels else None
        return certify_at(y_true, y_pred, metrics=wanted or None, labels=known, **settings)
    y_true, y_pred = read(truth, last=False), None
    if prediction is not None:
        ours, theirs = tables.holding(truth), tables.holding(prediction, last=True)
        if theirs is ours and ours.resolve(prediction) == ours.resolve(truth):
            raise Refusal("", "{truth} and {prediction} name the same column. Name two.")
        y_pred = read(prediction, last=True)
    for column in probabilities:
        ours, theirs = tables.holding(truth), tables.holding(column, last=True)
        if theirs is ours and ours.resolve(column) == ours.resolve(truth):
            raise Refusal("", "{truth} and {probability} name the same column. Name two.")
    if len(probabilities) > 1 and len(probabilities) != len(labels or ()):
        raise Refusal(
            "",
            "With several {probability} columns, give the class of each with {labels}, in the same "
            "order.",
        )
    of_predictions = [metric for metric in wanted if metric.needs == "predictions"]
    if prediction is None and not is_cut and of_predictions:
        raise Refusal(
            f"{of_predictions[0]} needs predictions.",
            "Give them as {prediction}, or make them from {probability} with {threshold} or "
            "{choose}.",
            choose=Option("choose_threshold"),
        )
    if probabilities and not is_cut and of_predictions == wanted:
        names, probabilities = name_metrics(lambda each: each.needs != "predictions"), []
        text = "{probability} was not used. To certify it, add one of these to {metrics}: {names}."
        LOG.warning(Message(text, names=names))
    scores = [read_probabilities(tables, column, wanted) for column in probabilities]
    return certify_at(
        y_true,
        y_pred,
        y_score=np.column_stack(scores) if scores else None,
        metrics=wanted,
        labels=read_labels(labels, y_true) if labels else None,
        **settings,
    )
