"""``riskbound compare``."""

from typing import Annotated

import typer

import riskbound
from riskbound.cli import options
from riskbound.cli.console import say_guarantee, say_json
from riskbound.cli.reading import with_read_options
from riskbound.cli.saving import check_out, save_alone
from riskbound.tables import ReadOptions

_MODEL = "In a long table, the column that names the model."
_SCORE = "The column of scores, or a log's metric. In a wide table, repeat it to choose models."


@with_read_options
def compare(
    files: options.Files,
    model: Annotated[str | None, typer.Option(metavar="COL", help=_MODEL)] = None,
    item: options.Item = None,
    score: Annotated[list[str] | None, typer.Option(metavar="COL", help=_SCORE)] = None,
    score_range: options.Range = None,
    lower_is_better: Annotated[
        bool, typer.Option("--lower-is-better", help="The values are losses.")
    ] = False,
    group: options.Group = None,
    per: options.Per = None,
    max_group_size: options.MaxGroupSize = None,
    independent: options.IsIndependent = False,
    confidence: options.Confidence = 0.95,
    anytime: options.Anytime = False,
    bound: options.BoundName = "gaffke",
    answer_filter: options.Filter = None,
    unscored: options.Unscored = None,
    task: options.Tasks = None,
    equal_tasks: options.EqualTasks = False,
    subset: options.IsSubset = False,
    out: options.Out = None,
    name: options.Name = None,
    overwrite: options.Overwrite = False,
    as_json: options.AsJson = False,
    *,
    read_options: ReadOptions,
) -> None:
    """Rank models by their scores on the same items.

    Give one long table (a row for each model and item), one wide table (a column for each model),
    or a file, log or run's folder for each model. NAME=PATH names a model.
    """
    check_out(out, overwrite)
    comparison = riskbound.compare_table(
        *files,
        model=model,
        item=item,
        score=score,
        score_range=score_range,
        groups=group,
        per=per,
        max_group_size=max_group_size,
        independent=independent,
        answer_filter=answer_filter,
        unscored=unscored,
        task=task,
        equal_tasks=equal_tasks,
        subset=subset,
        read_options=read_options,
        higher_is_better=False if lower_is_better else None,
        confidence_level=confidence,
        anytime=anytime,
        bound=bound,
    )
    save_alone(comparison.certificate, out, overwrite, name)
    if as_json:
        say_json(comparison.certificate.to_json())
    else:
        say_guarantee(comparison)
