"""What ``select``, ``survey`` and ``demo`` share: their options, and how they run and end."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from riskbound._base.refusal import Refusal
from riskbound.cli.console import note, say

if TYPE_CHECKING:
    from riskbound.certificate import Certificate
    from riskbound.tables import ReadOptions, TrainingData

# Below this, starting worker processes takes longer than they save.
_ROWS_WORTH_WORKERS = 3_000

Data = Annotated[
    str, typer.Argument(metavar="DATA", help="A table: CSV, Excel, Parquet and so on; - for stdin.")
]
Target = Annotated[str, typer.Option("--target", metavar="COL", help="The column to predict.")]
Drop = Annotated[
    list[str] | None, typer.Option("--drop", metavar="COL", help="Not a feature. Repeatable.")
]
Task = Annotated[
    str | None,
    typer.Option("--task", metavar="NAME", help="classification or regression; else guessed."),
]
Independent = Annotated[
    bool, typer.Option("--independent", help="Rows are independent although an id repeats.")
]
Out = Annotated[
    Path | None,
    typer.Option("--out", metavar="DIR", help="Save the certificate, model and report here."),
]
Jobs = Annotated[
    int | None,
    typer.Option("--jobs", metavar="N", help="Parallel workers; all cores for a large table."),
]


def read_training_data(
    file: str, options: "ReadOptions", *, cap: float | None, **columns: Any
) -> "TrainingData":
    """Read a table for learning, and tell the user what was done to it."""
    from riskbound._base.words import counted
    from riskbound.tables import read_table, training_data

    data = training_data(read_table(file, options, ids=[columns.get("group")]), **columns)
    if cap is not None and data.task == "classification":
        raise Refusal(
            "--cap is for regression, but the target holds classes. Leave it out, or pass "
            "--task regression if they are quantities."
        )
    note(f"Read {len(data.y):,} rows with {counted(data.X.shape[1], 'column')} to learn from.")
    for text in data.notes:
        note(text)
    return data


def count_jobs(jobs: int | None, data: "TrainingData") -> int:
    """Return the user's number of workers, or a good one."""
    return (-1 if len(data.y) >= _ROWS_WORTH_WORKERS else 1) if jobs is None else jobs


@contextmanager
def quiet_candidates() -> Iterator[None]:
    """Hide scikit-learn's warnings about candidates, whose failures the leaderboard shows."""
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        warnings.simplefilter("ignore", RuntimeWarning)
        yield


def with_table_facts(certificate: "Certificate", data: "TrainingData") -> "Certificate":
    """Add what reading the table showed."""
    provenance = {**certificate.provenance, "n_rows_without_target": data.n_rows_without_target}
    if provenance["data_sha256"]:  # one hash, however the file spells and orders its columns
        provenance["data_sha256"] = data.sha256
    assumptions = (*certificate.assumptions, *data.assumptions)
    return replace(certificate, assumptions=assumptions, provenance=provenance)


def conclude(
    certificate: "Certificate",
    model: Any,
    data: "TrainingData",
    summary: dict[str, Any],
    *,
    file: str,
    out: Path | None,
    overwrite: bool,
) -> "Certificate":
    """List the columns that the model left out, and save the run if asked to."""
    from riskbound.cli.saving import save
    from riskbound.models.columns import left_out_by

    certificate, left_out = with_table_facts(certificate, data), left_out_by(model)
    for column, reason in left_out.items():
        note(f"Left out the column {column!r}: {reason}.")
    if out is None:
        note("Nothing was saved. Add --out DIR to keep the model, certificate and report.")
        return certificate
    facts = {"table": Path(file).name, "target": data.schema["target"], "task": data.task}
    # A private method publishes no hash of the data, and notes may quote its cells.
    notes = data.notes if certificate.provenance["data_sha256"] else []
    summary = {**facts, **summary, "left_out": left_out, "notes": notes}
    return save(
        out, certificate, overwrite=overwrite, model=model, schema=data.schema, summary=summary
    )


def format_score(metric: str, value: float | None) -> str:
    """Show a measured value, which is no bound and so may round either way."""
    from riskbound.certificate.text import PERCENTAGES

    if value is None:
        return "-"
    return f"{value:.1%}" if metric in PERCENTAGES else _four_digits(value)


def _four_digits(value: float) -> str:
    return f"{value:.0f}" if 1e3 <= abs(value) < 1e15 else f"{value:#.4g}" if value else "0"


def say_constant(constant: Mapping[str, Any] | None, certificate: "Certificate") -> None:
    """Put a constant predictor's loss beside the guarantee."""
    from riskbound.certificate.text import name_claim

    if constant is None:
        return
    metric, value, prediction = constant["metric"], constant["value"], constant["prediction"]
    claims = [c for c in certificate.claims if c.metric == metric and c.subgroup is None]
    if not claims:  # its error says nothing about a recall or an AUC
        return
    shown = _four_digits(prediction) if isinstance(prediction, float) else repr(prediction)
    text = (
        f"For comparison, always predicting {shown} has a measured "
        f"{name_claim(claims[0])} of {format_score(metric, value)}."
    )
    if claims[0].lower <= value if metric == "accuracy" else claims[0].upper >= value:
        text += " The guarantee is no better than that: more rows or better columns would help."
    say(text)
