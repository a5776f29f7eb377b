"""``riskbound select``."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

import riskbound
from riskbound.cli import options
from riskbound.cli.console import say, say_table
from riskbound.cli.gating import finish
from riskbound.cli.reading import with_read_options
from riskbound.cli.saving import check_out, save_run
from riskbound.cli.start_up import lasting_objects
from riskbound.tables import ReadOptions

if TYPE_CHECKING:
    from riskbound.storage import Run

_MODELS = (
    "Some of linear, additive, screened, text, kernel, mixture, mlp, knn, svm, forest, boosting, "
    "lightgbm, xgboost and default, with commas between."
)
_REQUIRE = (
    'Exit 1 unless this is guaranteed. "recall>=90%", and likewise specificity and precision, also '
    "sets the model's threshold. Repeatable."
)
_ABSTAIN = 'Decline the least certain rows, to meet a --require such as "error<=2%" on the rest.'
_COST = (
    "Make the cheapest decisions, and certify their mean cost: fn=10,fp=1; or CLASS=X, or "
    "TRUE:PREDICTED=X. Any other mistake costs 1."
)
_COVERAGE = "Give each row an interval or a set of labels that is right this often, as 90%."
_BOUND = "With resampling: kl is looser than gaffke, with a textbook proof."
_METHOD = (
    "hold-out, cross-validation, bootstrap, complexity, compression, stability, pac-bayes, "
    "privacy, or one of their variants."
)


@with_read_options
def select(
    data: options.TableFile,
    target: options.Target,
    group: options.Group = None,
    group_pattern: options.GroupPattern = None,
    per: options.Per = None,
    max_group_size: options.MaxGroupSize = None,
    time: options.Time = None,
    distinct: options.IsDistinct = False,
    independent: options.IsIndependent = False,
    by: options.By = None,
    drop: options.Drop = None,
    task: options.TaskName = None,
    metric: options.MetricNames = None,
    positive: options.Positive = None,
    cap: options.CapValue = None,
    quantile: options.Quantile = None,
    require: Annotated[list[str] | None, typer.Option(metavar="RULE", help=_REQUIRE)] = None,
    abstain: Annotated[bool, typer.Option("--abstain", help=_ABSTAIN)] = False,
    cost: Annotated[list[str] | None, typer.Option(metavar="KIND=X", help=_COST)] = None,
    coverage: Annotated[
        float | None,
        typer.Option(parser=options.read_level, metavar="SHARE", help=_COVERAGE),
    ] = None,
    models: Annotated[str | None, typer.Option(metavar="NAMES", help=_MODELS)] = None,
    blend: Annotated[
        bool, typer.Option(" /--no-blend", show_default=False, help="Return the best single model.")
    ] = True,
    effort: Annotated[
        Literal["quick", "normal", "thorough"],
        typer.Option(case_sensitive=False, help="How many candidates, folds and rows to try."),
    ] = "normal",
    method: Annotated[str, typer.Option(metavar="NAME", help=_METHOD)] = "hold-out",
    test_size: Annotated[
        float | None,
        typer.Option(
            parser=options.read_number,
            metavar="X",
            help="With hold-out: the rows that certify, as 30%, 0.3 or a count.",
        ),
    ] = None,
    epsilon: Annotated[
        float | None, typer.Option(metavar="X", help="With privacy: the privacy level.")
    ] = None,
    bound: Annotated[Literal["gaffke", "kl"] | None, typer.Option(help=_BOUND)] = None,
    confidence: options.Confidence = 0.95,
    two_sided: options.TwoSided = False,
    seed: options.Seed = 0,
    out: options.Out = None,
    name: options.Name = None,
    overwrite: options.Overwrite = False,
    as_json: options.AsJson = False,
    jobs: options.Jobs = None,
    cache: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Keep finished fits here, to resume.")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Fit on this Dask scheduler's cluster.")
    ] = None,
    *,
    read_options: ReadOptions,
) -> None:
    """Pick the best model for a table, and certify its error."""
    with lasting_objects():
        from riskbound.certificate.text import as_text
        from riskbound.certificate.view import NO_GUARANTEE
        from riskbound.fitting.cluster import on_cluster
        from riskbound.plan.verdicts import check_requirements

    check_out(out, overwrite, cache)
    with on_cluster(scheduler):
        run = _even_if_failed(
            data,
            target,
            groups=group,
            group_pattern=group_pattern,
            per=per,
            max_group_size=max_group_size,
            distinct=distinct,
            time=time,
            independent=independent,
            by=by,
            drop=drop,
            task=task,
            metrics=metric,
            pos_label=positive,
            cap=cap,
            quantile=quantile,
            require=require,
            abstain=abstain,
            cost=cost,
            coverage=coverage,
            models=models,
            blend=blend,
            effort=effort,
            method=method,
            test_size=test_size,
            epsilon=epsilon,
            bound=bound,
            confidence_level=confidence,
            two_sided=two_sided,
            random_state=seed,
            n_jobs=-1 if scheduler and jobs is None else jobs,
            cache=cache,
            progress=True,
            read_options=read_options,
        )
    run = save_run(run, out, overwrite, name)
    if run.table and not as_json:
        say()
        say_table(run.table[0], run.table[1:], right=[1])
        say(NO_GUARANTEE)
    if not as_json:
        say()
    finish(as_text(run.view), check_requirements(run.certificate, require or ()), as_json=as_json)


def _even_if_failed(*arguments: Any, **settings: Any) -> "Run":
    """Return a run that failed a requirement too, since its certificate is true and is shown."""
    from riskbound.methods.aims.gates import RequirementFailed

    try:
        return riskbound.select(*arguments, **settings)
    except RequirementFailed as failure:
        run: Run = failure.run
        return run
