"""``riskbound certify``."""

from typing import Annotated

import typer

import riskbound
from riskbound.cli import options
from riskbound.cli.conditions import conditions, listed
from riskbound.cli.gating import AllOrNothing, finish
from riskbound.cli.reading import with_read_options
from riskbound.cli.saving import check_out, save_alone
from riskbound.tables import ReadOptions

_TRUTH = "Column of the true classes or values."
_PROBABILITY = (
    "Column of the positive class's probability or score. For several classes, repeat it in the "
    "order of --label."
)
_THRESHOLD = "Predict the positive class where --probability is at least this, fixed beforehand."
_CHOOSE = 'Choose that threshold on these rows, to meet a --require such as "recall>=90%".'
_ABSTAIN = "The threshold is the least confidence at which the model answers."
_PROXY = "Column of a judge's verdict on every row. The true column is then blank but for a few."
_PREVALENCE = "The positive class's share of the population, for a case-control sample: 2%."
_STRATA = "Column of the strata from each of which a set number of rows was drawn."
_SHARE = "A stratum's share of the population, as in rural=30%. Give one for each."
_REQUIRE = 'Exit 1 unless this is guaranteed: "recall>=0.9", "error[*]<=5%". Repeatable.'
_LEVELS = "Declare the levels of a --by column, as in sex=F,M. Repeatable."
_WHERE = "Keep only the rows with this value, such as one model's. Repeatable."


@with_read_options
def certify(
    files: options.Files,
    truth: Annotated[
        str | None, typer.Option("--truth", "--target", metavar="COL", help=_TRUTH)
    ] = None,
    prediction: Annotated[str | None, options.column("Column of the model's predictions.")] = None,
    probability: Annotated[list[str] | None, options.column(_PROBABILITY)] = None,
    threshold: Annotated[float | None, typer.Option(metavar="X", help=_THRESHOLD)] = None,
    choose_threshold: Annotated[bool, typer.Option("--choose-threshold", help=_CHOOSE)] = False,
    abstain: Annotated[bool, typer.Option("--abstain", help=_ABSTAIN)] = False,
    loss: Annotated[str | None, options.column("Instead: a column of each row's loss.")] = None,
    score: Annotated[
        str | None, options.column("Instead: each row's score, or a log's metric.")
    ] = None,
    proxy: Annotated[str | None, options.column(_PROXY)] = None,
    prevalence: Annotated[
        float | None, typer.Option(parser=options.read_share, metavar="SHARE", help=_PREVALENCE)
    ] = None,
    strata: Annotated[str | None, options.column(_STRATA)] = None,
    share: Annotated[list[str] | None, typer.Option(metavar="STRATUM=X", help=_SHARE)] = None,
    metric: options.MetricNames = None,
    require: Annotated[list[str] | None, typer.Option(metavar="RULE", help=_REQUIRE)] = None,
    all_or_nothing: AllOrNothing = False,
    positive: options.Positive = None,
    label: Annotated[
        list[str] | None, typer.Option(metavar="CLASS", help="Declare a class. Repeatable.")
    ] = None,
    cap: options.CapValue = None,
    value_range: options.Range = None,
    quantile: options.Quantile = None,
    item: options.Item = None,
    where: Annotated[list[str] | None, typer.Option(metavar="COL=VALUE", help=_WHERE)] = None,
    group: options.Group = None,
    per: options.Per = None,
    max_group_size: options.MaxGroupSize = None,
    time: options.Time = None,
    independent: options.IsIndependent = False,
    by: options.By = None,
    levels: Annotated[list[str] | None, typer.Option(metavar="COL=A,B", help=_LEVELS)] = None,
    confidence: options.Confidence = 0.95,
    two_sided: options.TwoSided = False,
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
    """Certify any model from a file of its outputs on held-out rows.

    Give --truth with --prediction or --probability; or --loss; or --score. Several files, such as
    the truth and the predictions, are joined on --item.
    """
    from riskbound.plan.gate import Requirement

    check_out(out, overwrite)
    requirements = [Requirement.parse(text) for text in require or ()]
    declared = conditions(levels, "--levels", "sex=F,M")
    shares = conditions(share, "--share", "rural=30%")
    certificate = riskbound.certify_table(
        *files,
        truth=truth,
        prediction=prediction,
        probability=probability,
        threshold=threshold,
        choose_threshold=choose_threshold,
        require=require if choose_threshold else None,
        abstain=abstain,
        loss=loss,
        score=score,
        proxy=proxy,
        prevalence=prevalence,
        strata=strata,
        shares={name: options.read_number(text) for name, text in shares.items()} or None,
        item=item,
        where=conditions(where, "--where", "model=gpt-4"),
        groups=group,
        per=per,
        max_group_size=max_group_size,
        time=time,
        independent=independent,
        by=by,
        levels={name: listed(text) for name, text in declared.items()},
        answer_filter=answer_filter,
        unscored=unscored,
        task=task,
        equal_tasks=equal_tasks,
        subset=subset,
        read_options=read_options,
        metrics=[*(metric or ()), *(each.metric for each in requirements)],
        pos_label=positive,
        labels=label,
        cap=cap,
        loss_range=value_range,
        quantile=quantile,
        confidence_level=confidence,
        two_sided=two_sided,
        anytime=anytime,
        bound=bound,
        random_state=seed,
    )
    verdicts = riskbound.check_requirements(
        certificate, require or (), all_or_nothing=all_or_nothing
    )
    save_alone(verdicts.certificate, out, overwrite, name, require or ())
    finish(verdicts.certificate, verdicts, as_json=as_json)
