"""Certify any model from a table, or an evaluation log, of its outputs."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from riskbound._base.labels import fold
from riskbound._base.progress import working
from riskbound._base.refusal import Message, Option, Refusal
from riskbound._base.remarks import LOG
from riskbound._base.words import listing, quoted, split_names
from riskbound.auto.named_columns import read_labels, read_probabilities, read_subgroups
from riskbound.auto.threshold_outputs import certify_at, check_threshold
from riskbound.certificate import Certificate
from riskbound.certificate.trail import recorded
from riskbound.evaluation.certify import certify_losses
from riskbound.evaluation.fixed_threshold import threshold_metrics
from riskbound.metrics import check_metrics, default_metric, name_metrics
from riskbound.metrics.given import LOSS, SCORE
from riskbound.tables import ReadOptions
from riskbound.tables.datasets import complete
from riskbound.tables.datasets.benchmark import Benchmark
from riskbound.tables.datasets.item_key import with_key
from riskbound.tables.datasets.joined import JoinedTables
from riskbound.tables.datasets.judged import JudgedPool, name_scorer
from riskbound.tables.datasets.repeated_items import check_pasted
from riskbound.tables.datasets.result_files import read_results
from riskbound.tables.datasets.sheet import without_extras
from riskbound.tables.datasets.sources import name_sources
from riskbound.tables.logs.log import LogOptions
from riskbound.tables.table import Table, column_name, column_names


@working("Certifying")
@recorded("sources")
def certify_table(
    *sources: Any,
    truth: str | None = None,
    prediction: str | None = None,
    probability: str | Sequence[str] | None = None,
    threshold: float | None = None,
    choose_threshold: bool = False,
    require: str | Sequence[str] | None = None,
    abstain: bool = False,
    loss: str | None = None,
    score: str | None = None,
    proxy: str | None = None,
    strata: str | None = None,
    item: str | Sequence[str] | None = None,
    where: Mapping[str, Any] | None = None,
    groups: str | None = None,
    time: str | None = None,
    independent: bool = False,
    by: str | Sequence[str] | None = None,
    levels: Mapping[str, Sequence[Any]] | None = None,
    answer_filter: str | Sequence[str] | None = None,
    unscored: float | None = None,
    task: str | Sequence[str] | None = None,
    equal_tasks: bool = False,
    subset: bool = False,
    read_options: ReadOptions | None = None,
    **settings: Any,
) -> Certificate:
    """Do what ``riskbound certify`` does: :func:`certify`, with columns given by name.

    Parameters
    ----------
    *sources : path, or pandas or Polars frame
        Tables of one model's outputs on held-out rows, its evaluation logs, or a run's folder.
    truth, prediction, probability, loss, score : str
        Name ``truth`` with ``prediction`` or ``probability``; or ``loss``; or ``score``. For
        several classes, ``probability`` lists a column for each of ``labels``.
    threshold, abstain : optional
        As in :func:`certify`, for ``probability``.
    choose_threshold, require : optional
        Choose the threshold to meet these requirements, as :func:`choose_threshold` does.
    proxy : str, optional
        The column of a judge. The true column is then blank but for a random few rows; or it is in
        a file of those few, such as the sheet from :func:`sample_table`.
    strata : str, optional
        The column of strata, whose ``shares`` are known.
    item : str or list of str, optional
        The column of the id on which several tables are joined, or the columns of a longer key.
    where : dict of column name to value, optional
        Keep only these rows, such as one model's.
    groups, time, by : str, optional
        The column of the independent unit, that of the time, and those of subgroups.
    independent : bool
        Your word that the rows are independent, although they look related.
    answer_filter, unscored : optional
        The harness's answer filter, and the score of a sample that failed.
    task : str or list of str, optional
        Keep only the logs of these tasks, which may be patterns such as ``"mmlu_*"``.
    equal_tasks : bool
        Bound the mean of the tasks' own means. A table needs a column ``task``.
    subset : bool
        Accept a log of part of a task, for a claim about only such items.
    read_options : riskbound.tables.ReadOptions, optional
    levels, **settings
        As in :func:`certify`; or as in :func:`certify_losses`, given ``loss`` or ``score``.
        ``quantile`` is the share of errors that ``error_quantile`` covers.

    Examples
    --------
    >>> import pandas as pd
    >>> rows = pd.DataFrame({"label": ["ill", "well"] * 50, "said": ["ill", "well"] * 50})
    >>> print(certify_table(rows, truth="label", prediction="said")["error"])
    error: at most 3.0% (measured 0%, n = 100)
    """
    choices = LogOptions.of(score or loss, answer_filter, task, unscored=unscored, subset=subset)
    choices = choices.where(where or {})
    files = read_results(sources, read_options or ReadOptions(), choices)
    first, probabilities = files[0], column_names(probability, "probability")
    has_outputs = bool(truth or prediction or probabilities)
    if first.is_log:
        if has_outputs:
            raise Refusal("A log holds scores, not predictions.", "Choose one with {score}.")
        loss, score = ("score", None) if loss or not first.higher_is_better else (None, "score")
        settings["loss_range"] = settings.get("loss_range") or first.score_range
    benchmark = Benchmark(files, groups, independent, equal_tasks)
    groups = benchmark.group
    files, item = with_key(files, key := column_names(item, "item"))
    by, outcome, judged = column_names(by, "by"), truth or loss or score, None
    if column_name(proxy, "proxy") and outcome:
        judged, files = JudgedPool.of(files, [str(proxy)], [outcome], prediction, item, by)
    else:
        files = without_extras(files, [outcome])
    tables = JoinedTables.join(files, item, where or {}, groups)
    if judged:
        judged, tables = judged.follow(tables)
    n_ways = has_outputs + (loss is not None) + (score is not None)
    if truth and score and not (prediction or probabilities or loss):
        raise Refusal(
            "",
            "{score} is how well each row went, and needs no {truth}. Give a classifier's scores "
            "as {probability}, even if they are not between 0 and 1.",
        )
    if n_ways != 1 or (has_outputs and not (truth and (prediction or probabilities))):
        names = dict.fromkeys(name for table in tables.tables for name in table.columns)
        raise Refusal(
            "Name the columns in one of three ways:",
            "{truth} with {prediction} or {probability}; {loss}; or {score}. The columns are "
            "{names}.",
            names=listing(names, 30),
        )
    units = None if groups is None else complete.groups(tables.holding(groups), groups)
    used, assumptions = [truth, prediction, loss, score, proxy, *probabilities], []
    _refuse_chosen_results(where or {}, loss or score)
    for table in () if first.is_log else tables.tables:
        if time and not judged:
            assumptions += check_pasted(table, truth or loss or score, is_promised=independent)
            continue
        assumptions += complete.independence(
            table, used, units, truth=truth, ignoring=[groups], key=key, is_promised=independent
        )
    settings["time"] = None if time is None else complete.times(tables.holding(time), time)
    settings["groups"] = None if units is None else pd.Series(units, dtype=object, name=groups)
    settings |= read_subgroups(tables, by, {**benchmark.levels(by), **(levels or {})})
    settings |= benchmark.weights(benchmark.tasks(tables.tables), units)
    settings |= check_threshold(threshold, choose_threshold, require, abstain, bool(probabilities))
    settings |= _strata(tables, column_name(strata, "strata"), settings.get("shares"))
    settings |= judged.settings() if judged else {}
    if truth is not None:
        certificate = _from_outputs(tables, judged, truth, prediction, probabilities, **settings)
    else:
        certificate = _from_values(tables, judged, str(outcome), score is not None, **settings)
    conditions = " and ".join(f"{name}={value}" for name, value in (where or {}).items())
    source = name_sources(sources) + (f", where {conditions}" if conditions else "")
    whose = f"{first.name}, as logged in" if first.is_log else "the model whose outputs are in"
    notes = [*tables.notes, *(judged.notes if judged else ())]
    for text in () if first.is_log else tables.notes:
        LOG.info(text)
    certificate = certificate.amended(
        subject=f"{whose} {source}", notes=notes, assumptions=assumptions
    )
    if not first.is_log:
        holders = [part.table for part in judged.parts] if judged else tables.tables
        named = name_scorer(holders, [str(outcome)], is_truth=truth is not None)
        conditions = "; ".join(filter(None, [named, conditions]))
    return benchmark.described(
        certificate, {first.name: certificate.claims[0].estimate}, conditions
    )


def _strata(tables: JoinedTables, column: str | None, shares: Any) -> dict[str, Any]:
    """Return each row's stratum, and the shares under the names that the column has."""
    if column is None:
        return {}
    strata = complete.labels(tables.holding(column), column)
    if isinstance(shares, Mapping):
        shares = dict(zip(read_labels([*shares], strata), shares.values(), strict=True))
    return {"strata": strata, "shares": shares}


def _refuse_chosen_results(where: Mapping[str, Any], column: str | None) -> None:
    if column and fold(column) in map(fold, where):
        raise Refusal(
            f"Rows that are kept for their {quoted(column)} say nothing of the model.",
            "Leave that column out of {where}.",
        )


def _from_values(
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


def _from_outputs(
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

    def read(column: str, *, last: bool) -> np.ndarray:
        table = tables.holding(column, last=last)
        if any(metric.task == "regression" for metric in wanted):
            return complete.numbers(table, column)
        return complete.labels(table, column, as_written=True)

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
