"""``riskbound certify``."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

import riskbound
from riskbound._base.shell import shell_flag
from riskbound.cli import options
from riskbound.cli.conditions import conditions, listed
from riskbound.cli.console import note, say, say_guarantee, say_json
from riskbound.cli.reading import with_read_options
from riskbound.cli.saving import check_out, save_alone
from riskbound.tables import ReadOptions

if TYPE_CHECKING:
    from riskbound.certificate import Certificate
    from riskbound.plan.gate import Verdict

_TRUTH = "Column of the true classes or values."
_PROBABILITY = (
    "Column of the positive class's probability or score. For several classes, repeat it in the "
    "order of --label."
)
_REQUIRE = 'Exit 1 unless this is guaranteed: "recall>=0.9", "error[*]<=5%". Repeatable.'
_LEVELS = "Declare the levels of a --by column, as in sex=F,M. Repeatable."
_WHERE = "Keep only the rows with this value, such as one model's. Repeatable."


def _column(help: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(metavar="COL", help=help)
    return option


@with_read_options
def certify(
    files: options.Files,
    truth: Annotated[
        str | None, typer.Option("--truth", "--target", metavar="COL", help=_TRUTH)
    ] = None,
    prediction: Annotated[str | None, _column("Column of the model's predictions.")] = None,
    probability: Annotated[list[str] | None, _column(_PROBABILITY)] = None,
    loss: Annotated[str | None, _column("Instead: a column of each row's loss.")] = None,
    score: Annotated[str | None, _column("Instead: each row's score, or a log's metric.")] = None,
    metric: options.MetricNames = None,
    require: Annotated[list[str] | None, typer.Option(metavar="RULE", help=_REQUIRE)] = None,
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
    certificate = riskbound.certify_table(
        *files,
        truth=truth,
        prediction=prediction,
        probability=probability,
        loss=loss,
        score=score,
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
    verdicts = [verdict for each in requirements for verdict in each.judge(certificate)]
    save_alone(certificate, out, overwrite, name, require or ())
    if as_json:
        say_json(certificate.to_json())
    else:
        say_guarantee(str(certificate) + "\n" * bool(verdicts))
    for line in _gate_lines(verdicts, certificate, anytime):
        (note if as_json else say)(line)
    raise typer.Exit(0 if all(verdict.passed for verdict in verdicts) else 1)


def _gate_lines(
    verdicts: Sequence["Verdict"], certificate: "Certificate", anytime: bool
) -> list[str]:
    from riskbound.sampling.stratified import SET_SHARES

    lines = [verdict.text for verdict in verdicts]
    has_subgroups = any(claim.subgroup for claim in certificate.claims)
    if verdicts and has_subgroups and not any(verdict.claim.subgroup for verdict in verdicts):
        every = re.sub(r"\s*[<>≤≥][^<>≤≥]*$", r"[*]\g<0>", verdicts[0].requirement)
        flag = shell_flag("--require", every)
        lines.append(f"No subgroup was required to pass. To require all, pass {flag}.")
    if not anytime and any(verdict.n_needed for verdict in verdicts):
        watch = ", or use --anytime from the first look" * (not certificate.assumes(SET_SHARES))
        lines.append(
            "Adding rows and trying again until it passes voids the guarantee. Plan one fresh "
            f"test of that size{watch}."
        )
    return lines
