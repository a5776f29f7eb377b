"""Compare models from tables, or evaluation logs, of their scores on the same items."""

import re
from collections.abc import Sequence
from typing import Any

import pandas as pd

from riskbound._base.labels import fold
from riskbound._base.refusal import Option, Refusal
from riskbound._base.words import quoted
from riskbound.certificate.trail import recorded
from riskbound.evaluation.compare import compare
from riskbound.evaluation.comparison import Comparison
from riskbound.tables import ReadOptions
from riskbound.tables.datasets.benchmark import Benchmark
from riskbound.tables.datasets.item_key import with_key
from riskbound.tables.datasets.paired_scores import ScoreColumns, paired_scores
from riskbound.tables.datasets.result_files import read_results
from riskbound.tables.datasets.sources import name_sources
from riskbound.tables.logs.log import LogOptions
from riskbound.tables.table import column_names

_LOSS_NAME = re.compile(r"(?!(no|not|without)[\W_])(.*[\W_])?(loss|err|errors?|wrong|mistakes?)")


@recorded("sources")
def compare_table(
    *sources: Any,
    model: str | None = None,
    item: str | Sequence[str] | None = None,
    score: str | Sequence[str] | None = None,
    score_range: tuple[float, float] | None = None,
    groups: str | None = None,
    independent: bool = False,
    answer_filter: str | Sequence[str] | None = None,
    unscored: float | None = None,
    task: str | Sequence[str] | None = None,
    equal_tasks: bool = False,
    subset: bool = False,
    read_options: ReadOptions | None = None,
    **settings: Any,
) -> Comparison:
    """Do what ``riskbound compare`` does: :func:`compare`, with columns given by name.

    Parameters
    ----------
    *sources : path, or pandas or Polars frame
        One long table (a row for each model and item), one wide table (a column for each model),
        or a file, log or run's folder for each model. ``"NAME=PATH"`` or a dict names the models.
    model, item, score, groups : str, optional
        The columns. In a wide table, ``score`` may list the models. ``item`` may list the columns
        of a longer key.
    independent, answer_filter, unscored, task, equal_tasks, subset, read_options
        As in :func:`certify_table`.
    score_range, **settings
        As in :func:`compare`. Logs may say themselves that lower is better.
    """
    names = column_names(score, "score")
    choices = LogOptions.of(names, answer_filter, task, unscored=unscored, subset=subset)
    files = read_results(sources, read_options or ReadOptions(), choices)
    if settings.get("higher_is_better") is None:
        _refuse_unstated_loss([] if files[0].is_log else names)
        settings["higher_is_better"] = all(file.higher_is_better for file in files)
    benchmark = Benchmark(files, groups, independent, equal_tasks)
    groups = benchmark.group
    files, item = with_key(files, key := column_names(item, "item"))
    columns = ScoreColumns(model=model, item=item, key=key, scores=names, group=groups)
    scores = paired_scores(files, columns, score_range, benchmark)
    limits = scores.score_range or (0, 1)  # they were 0 or 1 until repeats were averaged
    units = None if scores.groups is None else pd.Series(scores.groups, dtype=object, name=groups)
    settings |= benchmark.weights(scores.tasks, scores.groups)
    found = compare(scores.by_model, score_range=limits, groups=units, **settings)
    subject = f"the {len(scores.by_model)} models scored in {name_sources(sources)}"
    certificate = found.certificate.amended(
        subject=subject, notes=scores.notes, assumptions=scores.assumptions
    )
    return Comparison.from_certificate(benchmark.described(certificate, found.means))


def _refuse_unstated_loss(columns: Sequence[str]) -> None:
    """Refuse to call the model with the most errors the best."""
    if columns and all(_LOSS_NAME.fullmatch(fold(name)) for name in columns):
        raise Refusal(
            f"{quoted(columns[0])} sounds like a loss, and the highest would be ranked best.",
            "Pass {lower}; or, if higher is better, rename the column.",
            lower=Option("lower_is_better", True, python="higher_is_better=False"),
        )
