"""Certify any model from a table, or an evaluation log, of its outputs."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from riskbound._base.labels import fold
from riskbound._base.progress import working
from riskbound._base.refusal import Refusal
from riskbound._base.remarks import LOG
from riskbound._base.words import listing, quoted
from riskbound.auto.certify_columns import certify_outputs, certify_values
from riskbound.auto.named_columns import read_labels, read_subgroups
from riskbound.auto.threshold_outputs import check_threshold
from riskbound.certificate import Certificate
from riskbound.certificate.trail import recorded
from riskbound.tables import ReadOptions
from riskbound.tables.datasets import complete
from riskbound.tables.datasets.benchmark import Benchmark
from riskbound.tables.datasets.item_key import with_key
from riskbound.tables.datasets.joined import JoinedTables
from riskbound.tables.datasets.judged import JudgedPool, name_scorer
from riskbound.tables.datasets.needs import CheckedNeeds
from riskbound.tables.datasets.repeated_items import check_pasted
from riskbound.tables.datasets.result_files import read_results
from riskbound.tables.datasets.sheet import without_extras
from riskbound.tables.datasets.sources import name_sources
from riskbound.tables.logs.log import LogOptions
from riskbound.tables.table import column_name, column_names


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
    named_columns = truth, prediction, probability, loss, score, item, groups, time, by, strata
    needs = None if proxy else CheckedNeeds.of(*named_columns, where)  # a judge's checks use all
    files = read_results(sources, read_options or ReadOptions(), choices, needs)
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
        certificate = certify_outputs(tables, judged, truth, prediction, probabilities, **settings)
    else:
        certificate = certify_values(tables, judged, str(outcome), score is not None, **settings)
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
