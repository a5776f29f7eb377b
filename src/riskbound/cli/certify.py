"""``riskbound certify``."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from riskbound._base.refusal import Refusal
from riskbound.cli import learning, options, results
from riskbound.cli.console import note, say, say_json
from riskbound.cli.reading import with_read_options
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
    files: results.Files,
    truth: Annotated[
        str | None, typer.Option("--truth", "--target", metavar="COL", help=_TRUTH)
    ] = None,
    prediction: Annotated[str | None, _column("Column of the model's predictions.")] = None,
    probability: Annotated[list[str] | None, _column(_PROBABILITY)] = None,
    loss: Annotated[str | None, _column("Instead: a column of each row's loss.")] = None,
    score: Annotated[str | None, _column("Instead: each row's score, or a log's metric.")] = None,
    metric: options.Metric = None,
    require: Annotated[list[str] | None, typer.Option(metavar="RULE", help=_REQUIRE)] = None,
    positive: options.Positive = None,
    label: Annotated[
        list[str] | None, typer.Option(metavar="CLASS", help="Declare a class. Repeatable.")
    ] = None,
    cap: options.Cap = None,
    value_range: results.Range = None,
    quantile: options.Quantile = None,
    item: results.Item = None,
    where: Annotated[list[str] | None, typer.Option(metavar="COL=VALUE", help=_WHERE)] = None,
    group: options.Group = None,
    independent: learning.Independent = False,
    by: options.By = None,
    levels: Annotated[list[str] | None, typer.Option(metavar="COL=A,B", help=_LEVELS)] = None,
    confidence: options.Confidence = 0.95,
    two_sided: options.TwoSided = False,
    anytime: results.Anytime = False,
    bound: results.Bound = "gaffke",
    seed: options.Seed = 0,
    answer_filter: results.Filter = None,
    unscored: results.Unscored = None,
    out: results.Out = None,
    overwrite: options.Overwrite = False,
    as_json: options.AsJson = False,
    *,
    read_options: ReadOptions,
) -> None:
    """Certify any model from a file of its outputs on held-out rows.

    Give --truth with --prediction or --probability; or --loss; or --score. Several files, such as
    the truth and the predictions, are joined on --item.
    """
    from riskbound.cli.certifying import Request, certify_files
    from riskbound.plan.gate import Requirement
    from riskbound.tables.datasets.joined import JoinedTables as Outputs
    from riskbound.tables.datasets.result_files import read_results
    from riskbound.tables.logs.log import LogOptions

    results.check_out(out, overwrite)
    requirements = [Requirement.parse(text) for text in require or ()]
    named = [name.strip().lower() for each in metric or () for name in each.split(",")]
    choices = LogOptions(score=score or loss, answer_filter=answer_filter, unscored=unscored)
    tables = read_results(files, read_options, choices)
    if tables[0].is_log:
        if truth or prediction or probability:
            raise Refusal("A log holds scores, not predictions. Choose one with --score.")
        loss, score = ("score", None) if loss else (None, "score")
        value_range = value_range or tables[0].score_range
    outputs = Outputs.join(tables, item, where or (), group)
    request = Request(
        truth=truth,
        prediction=prediction,
        probabilities=probability or (),
        loss=loss,
        score=score,
        metrics=list(dict.fromkeys(filter(None, [*named, *(r.metric for r in requirements)]))),
        positive=positive,
        labels=label or (),
        cap=cap,
        value_range=value_range,
        quantile=quantile,
        group=group,
        independent=None if tables[0].is_log else independent,
        by=by or (),
        levels=levels or (),
    )
    certificate, assumptions = certify_files(
        outputs,
        request,
        confidence_level=confidence,
        two_sided=two_sided,
        anytime=anytime,
        bound=bound,
        random_state=seed,
    )
    verdicts = [verdict for each in requirements for verdict in each.judge(certificate)]
    source = results.name_files(files) + (f", where {' and '.join(where)}" if where else "")
    certificate = results.conclude(
        certificate,
        subject=f"{tables[0].name}, as logged in {source}"
        if tables[0].is_log
        else f"the model whose outputs are in {source}",
        notes=outputs.notes,
        assumptions=assumptions,
        out=out,
        overwrite=overwrite,
    )
    if as_json:
        say_json(certificate.to_json())
    else:
        headline, _, rest = str(certificate).partition("\n")
        say(headline, bold=True)
        say(rest + "\n" * bool(verdicts))
    for line in _gate_lines(verdicts, certificate, anytime):
        (note if as_json else say)(line)
    raise typer.Exit(0 if all(verdict.passed for verdict in verdicts) else 1)


def _gate_lines(
    verdicts: Sequence["Verdict"], certificate: "Certificate", anytime: bool
) -> list[str]:
    lines = [verdict.text for verdict in verdicts]
    has_subgroups = any(claim.subgroup for claim in certificate.claims)
    if verdicts and has_subgroups and not any(verdict.claim.subgroup for verdict in verdicts):
        metric = verdicts[0].claim.metric
        lines.append(f"No subgroup was required to pass. To require all, write {metric}[*].")
    if not anytime and any(verdict.n_needed for verdict in verdicts):
        lines.append(
            "Adding rows and trying again until it passes voids the guarantee. Plan one fresh "
            "test of that size, or use --anytime from the first look."
        )
    return lines
