"""``riskbound holdout create``, ``submit`` and ``status``."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from riskbound._base.refusal import Refusal
from riskbound.cli import options
from riskbound.cli.console import note, say, say_json, say_table
from riskbound.cli.reading import with_read_options
from riskbound.cli.saving import check_out, save_alone
from riskbound.tables import ReadOptions

if TYPE_CHECKING:
    from riskbound.certificate import Claim
    from riskbound.reusable import Answer

holdout = typer.Typer(
    help="Share a test set that can be reused, and certify every answer.",
    no_args_is_help=True,
    rich_markup_mode=None,
)

_RECENT = 20
_MECHANISM = (
    "ladder shows only improvements; union scores one batch; split gives each query fresh rows; "
    "thresholdout checks your training error."
)

LedgerFile = Annotated[Path, typer.Argument(metavar="LEDGER", help="The holdout's SQLite file.")]
Id = Annotated[
    str | None, typer.Option("--id", "--item", metavar="COL", help="Column of the rows' ids.")
]


def _option(metavar: str, help: str) -> Any:
    return typer.Option(metavar=metavar, help=help)


def _number(help: str) -> Any:
    return typer.Option(parser=options.read_number, metavar="X", help=help)


@holdout.command()
@with_read_options
def create(
    ledger: LedgerFile,
    file: Annotated[str, typer.Argument(metavar="LABELS", help="A table of ids and labels.")],
    truth: Annotated[
        str | None, typer.Option("--truth", "--target", metavar="COL", help="Column of the labels.")
    ] = None,
    id_column: Id = None,
    mechanism: Annotated[
        Literal["ladder", "union", "split", "thresholdout"], typer.Option(help=_MECHANISM)
    ] = "ladder",
    queries: Annotated[
        int | None, _option("N", "The query budget: none for ladder, 10 for split, else 100.")
    ] = None,
    confidence: options.Confidence = 0.95,
    label: Annotated[
        list[str] | None, _option("CLASS", "Make a class public, to catch typos. Repeatable.")
    ] = None,
    metric: Annotated[
        str | None, _option("NAME", "error, accuracy, capped_mae or capped_mse.")
    ] = None,
    cap: options.CapValue = None,
    group: options.Group = None,
    independent: options.IsIndependent = False,
    expect: Annotated[float | None, _number("Show the margins at this error.")] = None,
    levels: Annotated[int | None, _option("N", "Ladder: steps that scores round to; 100.")] = None,
    overfits: Annotated[int | None, _option("N", "Thresholdout: noisy answers; 10.")] = None,
    threshold: Annotated[float | None, _number("Thresholdout: the gap it lets by.")] = None,
    noise: Annotated[float | None, _number("Thresholdout: the scale of its noise.")] = None,
    seed: Annotated[int, _option("N", "Split: seed of the slices.")] = 0,
    as_json: options.AsJson = False,
    *,
    read_options: ReadOptions,
) -> None:
    """Put test labels in a new ledger, and show what margins to expect."""
    from riskbound._base.formatting import format_level
    from riskbound.reusable import ReusableHoldout
    from riskbound.tables import read_table
    from riskbound.tables.datasets.submissions import read_answer_key

    if expect is not None and not 0 <= expect <= (cap or 1):
        raise Refusal(f"--expect takes an error from 0 to {cap or 1:g}, not {expect:g}.")
    table = read_table(file, read_options)
    rows = read_answer_key(
        table,
        truth=truth,
        id_column=id_column,
        group=group,
        independent=independent,
        labels=label or (),
        is_regression=cap is not None,
    )
    made = ReusableHoldout.create(
        ledger,
        mechanism=mechanism,
        n_queries=queries,
        confidence_level=confidence,
        metric=metric and metric.strip().lower(),
        cap=cap,
        n_levels=levels,
        n_overfits=overfits,
        threshold=threshold,
        noise=noise,
        random_state=seed,
        **rows,
    )
    outlook = made.outlook(expect)
    for text in table.notes:
        note(text)
    note(f"Created {ledger}. Whoever can read that file, or {table.name}, can read the labels.")
    if as_json:
        expected = {when: [claim.lower, claim.upper] for when, claim in outlook.items()}
        say_json(json.dumps({**made.settings, "outlook": expected}))
        return
    say(made.describe())
    say(f"\nWhat to expect, all together with {format_level(confidence)} confidence:")
    say_table(
        ["Answer to", "Shown", "Guaranteed"],
        [(when, *_score_and_bound(claim)) for when, claim in outlook.items()],
        right=[1],
    )
    if any(claim.is_vacuous for claim in outlook.values()):
        say("Some of these rule nothing out. More rows, or fewer queries, would help.")


@holdout.command()
@with_read_options
def submit(
    ledger: LedgerFile,
    files: Annotated[
        list[str], typer.Argument(metavar="FILE", help="Tables of ids and predictions.")
    ],
    prediction: Annotated[
        list[str] | None, _option("COL", "Column of a model's predictions. Repeatable.")
    ] = None,
    id_column: Id = None,
    name: Annotated[str | None, _option("TEXT", "For the history; else the file's name.")] = None,
    train_error: Annotated[
        float | None, _number("Thresholdout: your own estimate of the error.")
    ] = None,
    out: options.Out = None,
    overwrite: options.Overwrite = False,
    as_json: options.AsJson = False,
    *,
    read_options: ReadOptions,
) -> None:
    """Ask about a model's predictions. A union holdout takes several models, all in one call."""
    from riskbound.reusable import ReusableHoldout
    from riskbound.tables import read_table
    from riskbound.tables.datasets.submissions import read_submission

    opened = ReusableHoldout.open(ledger)
    is_union = opened.settings["mechanism"] == "union"
    if len(files) > 1 or len(prediction or ()) > 1:
        if not is_union:
            raise Refusal("This holdout takes one model at a time. Give one file and column.")
        if name or out:
            raise Refusal(
                "--name and --out are for one model. Leave them out, and save a certificate "
                "afterwards with status --query N --out DIR."
            )
    check_out(out, overwrite)
    names = [Path(file).name for file in files]
    predictions, ids = {}, {}
    for file, short in zip(files, names, strict=True):
        table = read_table(file, read_options)
        own_ids, columns = read_submission(table, opened.settings, id_column, prediction or ())
        for column, values in columns.items():
            title = name or (table.name if names.count(short) == 1 else file)
            title += f": {column}" if len(columns) > 1 else ""
            predictions[title], ids[title] = values, own_ids
        for text in table.notes:
            note(text)
    if is_union:
        answers = list(opened.submit_batch(predictions, ids=ids).values())
    else:
        ((title, values),) = predictions.items()
        answers = [opened.submit(values, train_error=train_error, ids=ids[title], name=title)]

    if len(answers) == 1:
        _say_answer(answers[0], as_json, out, overwrite)
    elif as_json:
        say_json(json.dumps([answer.to_dict() for answer in answers]))
    else:
        _say_history(answers)
        for answer in answers:
            for remark in answer.remarks:
                say(f"{answer.title}: {remark}")
        say("All of these hold together, so pick any. For its certificate: status --query N.")
    if not as_json and (left := opened.queries_left()) is not None:
        say(f"Queries left: {left:,}.")


@holdout.command()
def status(
    ledger: LedgerFile,
    query: Annotated[int | None, _option("N", "Show this query's answer in full.")] = None,
    show_all: Annotated[bool, typer.Option("--all", help="List every query.")] = False,
    out: Annotated[
        Path | None, _option("DIR", "Save the certificate of --query, or else the best, here.")
    ] = None,
    overwrite: options.Overwrite = False,
    as_json: options.AsJson = False,
) -> None:
    """Show the history and the budget left. This costs no query."""
    from riskbound.reusable import ReusableHoldout

    check_out(out, overwrite)
    opened = ReusableHoldout.open(ledger)
    now = opened.status()
    if query is not None:
        if not 1 <= query <= len(now.history):
            raise Refusal(f"There is no query {query}. Queries so far: {len(now.history):,}.")
        _say_answer(now.history[query - 1], as_json, out, overwrite)
        return
    best = now.best
    if as_json:
        say_json(json.dumps(now.to_dict()))
    else:
        say(opened.describe())
        older = () if show_all else now.history[:-_RECENT]
        shown = [answer for answer in older if answer is best] + list(now.history[len(older) :])
        if shown:
            _say_history(shown)
        if len(shown) < len(now.history):
            say(f"{len(now.history) - len(shown):,} earlier queries are left out; see --all.")
        say(now)
    _save(best, out, overwrite)


def _say_answer(answer: "Answer", as_json: bool, out: Path | None, overwrite: bool) -> None:
    if as_json:
        say_json(json.dumps(answer.to_dict()))
    else:
        say(answer)
    _save(answer, out, overwrite)


def _save(answer: "Answer | None", out: Path | None, overwrite: bool) -> None:
    if out is not None and answer and answer.certificate:
        save_alone(answer.certificate, out, overwrite, answer.name)
    elif out is not None:
        note(f"Nothing was saved in {out}, as there is no certificate.")


def _say_history(answers: "list[Answer]") -> None:
    rows = [
        (each.query, each.submitted, each.name or "", each.verdict, *_score_and_bound(each.claim))
        for each in answers
    ]
    say_table(["Query", "When", "Name", "Answer", "Shown", "Guaranteed"], rows, right=[0, 4])


def _score_and_bound(claim: "Claim | None") -> tuple[str, str]:
    from riskbound.certificate.view import format_bound, format_value, name_claim

    if claim is None or claim.estimate is None:
        return "", ""
    return format_value(claim, claim.estimate), f"{name_claim(claim)} {format_bound(claim)}"
