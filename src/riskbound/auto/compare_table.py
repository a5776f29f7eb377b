"""Compare models from tables, or evaluation logs, of their scores on the same items."""

import re
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import pandas as pd

from riskbound._base.assumption import Assumption
from riskbound._base.labels import fold
from riskbound._base.progress import working
from riskbound._base.refusal import Message, Option, Refusal
from riskbound._base.remarks import LOG
from riskbound._base.words import quoted, split_names
from riskbound.auto.named_columns import read_labels, read_probabilities, read_subgroups
from riskbound.certificate.trail import recorded
from riskbound.evaluation.baseline_comparison import BaselineComparison
from riskbound.evaluation.compare import RANKS_EVERYONE, RANKS_SCORES, compare
from riskbound.evaluation.comparison import Comparison, read_comparison
from riskbound.evaluation.entrants import choose_metrics
from riskbound.metrics.given import LOSS, SCORE
from riskbound.tables import ReadOptions
from riskbound.tables.datasets import complete
from riskbound.tables.datasets.benchmark import Benchmark
from riskbound.tables.datasets.item_key import with_key
from riskbound.tables.datasets.joined import JoinedTables
from riskbound.tables.datasets.judged import name_scorer
from riskbound.tables.datasets.judged_models import judged_models
from riskbound.tables.datasets.needs import CheckedNeeds
from riskbound.tables.datasets.paired_outputs import check_same, paired_outputs
from riskbound.tables.datasets.paired_scores import ScoreColumns, paired_scores
from riskbound.tables.datasets.result_files import ResultFile, read_results
from riskbound.tables.datasets.sheet import without_extras
from riskbound.tables.datasets.sources import name_sources
from riskbound.tables.logs.log import LogOptions
from riskbound.tables.table import column_names

_LOSS_NAME = re.compile(r"(?!(no|not|without)[\W_])(.*[\W_])?(loss|err|errors?|wrong|mistakes?)")


@working("Comparing")
@recorded("sources")
def compare_table(
    *sources: Any,
    model: str | None = None,
    item: str | Sequence[str] | None = None,
    score: str | Sequence[str] | None = None,
    proxy: str | Sequence[str] | None = None,
    score_range: tuple[float, float] | None = None,
    truth: str | None = None,
    prediction: str | Sequence[str] | Mapping[str, str] | None = None,
    probability: str | Sequence[str] | Mapping[str, str] | None = None,
    groups: str | None = None,
    by: str | Sequence[str] | None = None,
    levels: Mapping[str, Sequence[Any]] | None = None,
    independent: bool = False,
    answer_filter: str | Sequence[str] | None = None,
    unscored: float | None = None,
    task: str | Sequence[str] | None = None,
    equal_tasks: bool = False,
    subset: bool = False,
    read_options: ReadOptions | None = None,
    **settings: Any,
) -> Comparison | BaselineComparison:
    """Do what ``riskbound compare`` does: :func:`compare`, with columns given by name.

    Parameters
    ----------
    *sources : path, or pandas or Polars frame
        One long table (a row for each model and item), one wide table (a column for each model),
        or a file, log or run's folder for each model. ``"NAME=PATH"`` or a dict names the models;
        otherwise each is named after its file, or after its folder if the files' names are alike.
    model, item, score, groups : str, optional
        The columns. In a wide table, ``score`` may list the models. ``item`` may list the columns
        of a longer key. ``model`` and ``score`` are found by those names, and the item by ``id``,
        ``item``, ``item_id``, ``example_id``, ``question_id``, ``doc_id`` or ``sample_id``.
    proxy : str or list of str, optional
        For each ``score``, the column of a judge, as in :func:`certify_table`.
    truth, prediction, probability : str, optional
        With ``baseline``, in place of ``score``. In a wide table, list each model's column, or name
        the models with ``"NAME=COLUMN"`` or a dict. The truth may have a file of its own.
    by : str or list of str, optional
        With ``baseline``, the columns of subgroups.
    independent, answer_filter, unscored, task, equal_tasks, subset, read_options
        As in :func:`certify_table`.
    score_range, levels, **settings
        As in :func:`compare`. Logs may say themselves that lower is better.
    """
    names = column_names(score, "score")
    choices = LogOptions.of(names, answer_filter, task, unscored=unscored, subset=subset)
    needs = CheckedNeeds.of(score, truth, prediction, probability, model, item, groups, by)
    are_named = (names or truth) and not proxy
    files = read_results(
        sources, read_options or ReadOptions(), choices, needs if are_named else None
    )
    if not (proxies := column_names(proxy, "proxy")):
        files = without_extras(files, [*names, truth])
    elif truth or groups or equal_tasks:
        raise Refusal(
            "", "Here {proxy} is for {score}, with no {truth}, {groups} or {equal_tasks}."
        )
    benchmark = Benchmark(files, groups, independent, equal_tasks)
    files, item = with_key(files, key := column_names(item, "item"))
    by = column_names(by, "by")
    columns = ScoreColumns(
        model=model, item=item, key=key, scores=names, group=benchmark.group, by=by
    )
    outputs = {"prediction": prediction, "probability": probability}
    if settings.get("baseline") is None and (truth or by):
        raise Refusal(Option("truth" if truth else "by"), RANKS_SCORES if truth else RANKS_EVERYONE)
    if truth is not None:
        read = _from_outputs(files, columns, benchmark, truth, outputs, settings)
        read.arguments["score_range"] = score_range
    elif prediction or probability:
        raise Refusal("", "{prediction} and {probability} need {truth}.")
    else:
        read = _from_scores(files, columns, benchmark, score_range, settings, proxies)
    for name in by:
        check_same(read.tables, name)
    subgroups = read_subgroups(read.tables, by, {**benchmark.levels(by), **(levels or {})})
    units = None if read.units is None else pd.Series(read.units, dtype=object, name=columns.group)
    found = compare(**settings | read.arguments | subgroups, groups=units)
    n_models = len(read.models)
    subject = f"the {n_models} models {'whose outputs are' if truth else 'scored'} in "
    for text in dict.fromkeys(t for file in files if not file.is_log for t in file.table.notes):
        LOG.info(text)
    certificate = found.certificate.amended(
        subject=subject + name_sources(sources),
        notes=[note for file in files for note in file.table.notes],
        assumptions=read.assumptions,
    )
    is_named = not files[0].is_log and (truth or len(names) == 1)
    scorer = [truth] if truth else names
    named = name_scorer([f.table for f in files], scorer, is_truth=bool(truth)) if is_named else ""
    return read_comparison(benchmark.described(certificate, found.means, named))


class _Read(NamedTuple):
    """The ``arguments`` of :func:`compare` that some tables give, and what reading them assumed."""

    models: list[str]
    arguments: dict[str, Any]
    tables: JoinedTables
    units: Any
    assumptions: list[Assumption]


def _from_scores(
    files: Sequence[ResultFile],
    columns: ScoreColumns,
    benchmark: Benchmark,
    score_range: tuple[float, float] | None,
    settings: Mapping[str, Any],
    proxies: Sequence[str],
) -> _Read:
    if (higher_is_better := settings.get("higher_is_better")) is None:
        _refuse_unstated_loss([] if files[0].is_log else columns.scores)
        higher_is_better = all(file.higher_is_better for file in files)
    own = (SCORE if higher_is_better else LOSS).name
    if others := [name for name in split_names(settings.get("metrics")) if name != own]:
        raise Refusal(
            f"Here the only metric is {own!r}, each model's mean, not {others[0]!r}.",
            "Other metrics need {truth}, with {prediction} or {probability}.",
        )
    if proxies:
        arguments, judged, tables = judged_models(files, columns, proxies, score_range)
        arguments |= {"score_range": score_range, "higher_is_better": higher_is_better}
        assumed = complete.independence(
            tables.holding(judged.proxy[0]),
            judged.proxy,
            None,
            ignoring=[],
            key=columns.key,
            is_promised=benchmark.independent,
        )
        return _Read([*arguments["scores"]], arguments | {"metrics": None}, tables, None, assumed)
    scores = paired_scores(files, columns, score_range, benchmark)
    arguments = {
        "scores": scores.by_model,
        "score_range": scores.score_range or (0, 1),  # they were 0 or 1 until repeats were averaged
        "higher_is_better": higher_is_better,
        "metrics": None,
        **benchmark.weights(scores.tasks, scores.groups),
    }
    tables = JoinedTables(scores.tables or [file.table for file in files])
    return _Read([*scores.by_model], arguments, tables, scores.groups, scores.assumptions)


def _from_outputs(
    files: Sequence[ResultFile],
    columns: ScoreColumns,
    benchmark: Benchmark,
    truth: str,
    outputs: Mapping[str, Any],
    settings: Mapping[str, Any],
) -> _Read:
    if columns.scores or benchmark.equal_tasks:
        raise Refusal("", "{score} and {equal_tasks} are for scores. Leave them out, or {truth}.")
    group, labels = columns.group, settings.get("labels")
    found = paired_outputs(
        files, outputs, truth=truth, model=columns.model, item=columns.item, group=group
    )
    tables, places = found.joined, found.places
    for name in filter(None, [truth, group]):
        check_same(tables, name)
    named, has_predictions = split_names(settings.get("metrics")), "prediction" in places
    metrics = choose_metrics(named or None, settings.get("cap"), has_predictions=has_predictions)
    if "probability" in places and all(metric.needs == "predictions" for metric in metrics):
        LOG.warning(
            Message("{probability} was not used. To compare by it, add roc_auc to {metrics}.")
        )
        places = {option: each for option, each in places.items() if option != "probability"}

    is_numeric = any(metric.task == "regression" for metric in metrics)
    read = partial(complete.targets, is_numeric=is_numeric)
    y_true = read(tables.holding(truth), truth)
    y_pred = {name: read(*place) for name, place in places.get("prediction", {}).items()}
    y_score = {
        name: read_probabilities(JoinedTables([table]), column, metrics)
        for name, (table, column) in places.get("probability", {}).items()
    }
    units = None if group is None else complete.groups(tables.holding(group), group)
    used = [truth, *(column for own in found.places.values() for _, column in own.values())]
    assumptions = [
        assumption
        for table in tables.tables
        for assumption in complete.independence(
            table,
            used,
            units,
            truth=truth,
            ignoring=[group, found.model],
            key=columns.key,
            is_promised=benchmark.independent,
        )
    ]
    arguments = {
        "y_true": y_true,
        "y_pred": y_pred or None,
        "y_score": y_score or None,
        "metrics": metrics,
        "labels": read_labels(labels, y_true) if labels else None,
        "higher_is_better": settings.get("higher_is_better") is not False,
    }
    return _Read([*(y_pred or y_score)], arguments, tables, units, assumptions)


def _refuse_unstated_loss(columns: Sequence[str]) -> None:
    """Refuse to call the model with the most errors the best."""
    if columns and all(_LOSS_NAME.fullmatch(fold(name)) for name in columns):
        raise Refusal(
            f"{quoted(columns[0])} sounds like a loss, and the highest would be ranked best.",
            "Pass {lower}; or, if higher is better, rename the column.",
            lower=Option("lower_is_better", True, python="higher_is_better=False"),
        )
