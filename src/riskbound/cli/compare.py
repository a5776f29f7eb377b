"""``riskbound compare``."""

from typing import Annotated, Any

import typer

import riskbound
from riskbound.cli import options
from riskbound.cli.conditions import conditions, listed
from riskbound.cli.gating import AllOrNothing, finish
from riskbound.cli.reading import with_read_options
from riskbound.cli.saving import check_out, save_alone
from riskbound.tables import ReadOptions

_MODEL = "In a long table, the column that names the model."
_SCORE = "The column of scores, or a log's metric. In a wide table, repeat it to choose models."
_PROXY = "For each --score, the column of a judge. The true scores are then blank but for a few."
_BASELINE = "In place of ranks, bound how much worse than this model each other one can be."
_REQUIRE = (
    'Exit 1 unless this is guaranteed: "new-old>=-1%" for a score, "new-old<=1%" for a loss, '
    '"sensitivity(new-old)[*]>=-2%". Repeatable.'
)
_PREDICTION = (
    "Column of predictions. In a wide table, repeat it for each model, as COL or NAME=COL."
)
_PROBABILITY = "The same for the positive class's probability or score."


def _with_baseline(metavar: str, help: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=help, rich_help_panel="With a baseline")


@with_read_options
def compare(
    files: options.Files,
    model: Annotated[str | None, typer.Option(metavar="COL", help=_MODEL)] = None,
    item: options.Item = None,
    score: Annotated[list[str] | None, typer.Option(metavar="COL", help=_SCORE)] = None,
    proxy: Annotated[list[str] | None, typer.Option(metavar="COL", help=_PROXY)] = None,
    score_range: options.Range = None,
    lower_is_better: Annotated[
        bool, typer.Option("--lower-is-better", help="The values are losses.")
    ] = False,
    baseline: Annotated[str | None, _with_baseline("NAME", _BASELINE)] = None,
    require: Annotated[list[str] | None, _with_baseline("RULE", _REQUIRE)] = None,
    all_or_nothing: AllOrNothing = False,
    truth: Annotated[
        str | None, _with_baseline("COL", "Instead of scores: the truth.", "--truth", "--target")
    ] = None,
    prediction: Annotated[list[str] | None, _with_baseline("COL", _PREDICTION)] = None,
    probability: Annotated[list[str] | None, _with_baseline("COL", _PROBABILITY)] = None,
    metric: options.MetricNames = None,
    positive: options.Positive = None,
    label: Annotated[list[str] | None, _with_baseline("CLASS", "Declare a class.")] = None,
    cap: options.CapValue = None,
    by: options.By = None,
    levels: Annotated[
        list[str] | None, _with_baseline("COL=A,B", "Declare the levels of a --by column.")
    ] = None,
    own_bounds: Annotated[
        bool, typer.Option("--own-bounds", help="Bound each model's own value too.")
    ] = False,
    two_sided: options.TwoSided = False,
    group: options.Group = None,
    per: options.Per = None,
    max_group_size: options.MaxGroupSize = None,
    independent: options.IsIndependent = False,
    confidence: options.Confidence = 0.95,
    anytime: options.Anytime = False,
    bound: options.BoundName = "gaffke",
    seed: options.Seed = 0,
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
    """Rank models on the same items, or show that one is no worse than a baseline.

    Give one long table (a row for each model and item), one wide table (a column for each model),
    or a file, log or run's folder for each model. NAME=PATH names a model.
    """
    from riskbound.evaluation.comparison import read_comparison
    from riskbound.plan.no_worse import metrics_named

    check_out(out, overwrite)
    if require and baseline is None:
        raise riskbound.Refusal("", "{require} needs {baseline}.")
    required = metrics_named(require or (), has_others=bool(metric))
    declared = conditions(levels, "--levels", "sex=F,M")
    comparison = riskbound.compare_table(
        *files,
        model=model,
        item=item,
        score=score,
        proxy=proxy,
        score_range=score_range,
        baseline=baseline,
        truth=truth,
        prediction=prediction,
        probability=probability,
        metrics=[*(metric or ()), *required],
        pos_label=positive,
        labels=label,
        cap=cap,
        by=by,
        levels={name: listed(text) for name, text in declared.items()},
        own_bounds=own_bounds,
        two_sided=two_sided,
        random_state=seed,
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
    verdicts = riskbound.check_requirements(
        comparison, require or (), all_or_nothing=all_or_nothing
    )
    save_alone(verdicts.certificate, out, overwrite, name, require or ())
    shown = read_comparison(verdicts.certificate) if all_or_nothing else comparison
    finish(shown, verdicts, as_json=as_json)
