"""Options that mean the same in every command."""

import math
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any, Literal

import typer


def read_number(text: str | float) -> float:
    """Read a number or a percentage."""
    typed = str(text).strip()
    try:
        number = float(Decimal(typed.removesuffix("%")) / (100 if typed.endswith("%") else 1))
    except ArithmeticError:
        number = math.nan
    if not math.isfinite(number):
        raise typer.BadParameter(f"{typed!r} is not a number. Write it like 0.05 or 5%.")
    return number


def read_share(text: str | float) -> float:
    """Read a share from 0 to 1, or a percentage."""
    if not 0 <= (share := read_number(text)) <= 1:
        raise typer.BadParameter(f"{text} is not a share from 0 to 1. Write 0.05 or 5%.")
    return share


def read_level(text: str | float) -> float:
    """Read a share that is meant to be high, so that 90 can only be 90%."""
    value = read_number(text)
    return round(value / 100, 15) if 50 <= value < 100 else value


def _read_confidence(text: str | float) -> float:
    level = read_level(text)
    # Below a half, as when 0.05 is typed for 95%, a "guarantee" is better than what was measured.
    if not 0.5 <= level < 1:
        raise typer.BadParameter(
            f"{text} is no confidence level: it must be at least 50% and under 100%. For 95% "
            "give 0.95."
        )
    return round(level, 15)


def _read_cap(text: str | float) -> float:
    if str(text).strip().endswith("%") or (cap := read_number(text)) <= 0:
        raise typer.BadParameter(f"{text} is no cap. Give a positive number, in the loss's units.")
    return cap


def column(help: str, *flags: str) -> Any:
    """Declare an option that names a column."""
    return typer.Option(*flags, metavar="COL", help=help)


Confidence = Annotated[
    float,
    typer.Option(
        "--confidence",
        parser=_read_confidence,
        metavar="LEVEL",
        help="Chance that all claims hold: 0.95, or 95%.",
    ),
]
Quantile = Annotated[
    float | None,
    typer.Option(
        "--quantile",
        parser=read_share,
        metavar="SHARE",
        help="The share of errors that error_quantile covers; 0.9 unless given.",
    ),
]
Seed = Annotated[
    int, typer.Option("--seed", metavar="N", help="Seed of every random choice; it is recorded.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print only JSON on standard output.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace an earlier result at --out.")]
TwoSided = Annotated[
    bool, typer.Option("--two-sided", help="Bound both sides, not only the one that hurts.")
]
Group = Annotated[
    str | None,
    typer.Option(
        "--group", metavar="COL", help="Column of the independent unit, such as a patient."
    ),
]
Per = Annotated[
    Literal["group", "row"] | None,
    typer.Option("--per", help="With --group, what counts once: each patient, or each lesion."),
]
MaxGroupSize = Annotated[
    int | None,
    typer.Option(
        "--max-group-size", metavar="N", help="For --per row: the most rows of any possible group."
    ),
]
GroupPattern = Annotated[
    str | None,
    typer.Option(
        "--group-pattern",
        metavar="REGEX",
        help="The part of that column that names the unit: '^(.+)_' finds S07 in S07_3.",
    ),
]
IsDistinct = Annotated[bool, typer.Option("--distinct", help="Count copies of a row once.")]
Time = Annotated[
    str | None,
    typer.Option("--time", metavar="COL", help="Column that orders the rows; certifies a period."),
]
By = Annotated[
    list[str] | None,
    typer.Option("--by", metavar="COL", help="Also report on this column's subgroups. Repeatable."),
]
MetricNames = Annotated[
    list[str] | None,
    typer.Option(
        "--metric",
        metavar="NAME",
        help="What to certify, such as recall, macro_f1, calibration_error or, with --by, "
        "recall_gap. Repeatable.",
    ),
]
Positive = Annotated[
    str | None, typer.Option("--positive", metavar="LABEL", help="The positive class.")
]
CapValue = Annotated[
    float | None,
    typer.Option(
        "--cap", parser=_read_cap, metavar="X", help="The cap on each row's regression loss."
    ),
]
TableFile = Annotated[
    str, typer.Argument(metavar="DATA", help="A table: CSV, Excel, Parquet and so on; - for stdin.")
]
Target = Annotated[str, typer.Option("--target", metavar="COL", help="The column to predict.")]
Drop = Annotated[
    list[str] | None, typer.Option("--drop", metavar="COL", help="Not a feature. Repeatable.")
]
TaskName = Annotated[
    str | None,
    typer.Option("--task", metavar="NAME", help="classification or regression; else guessed."),
]
IsIndependent = Annotated[
    bool, typer.Option("--independent", help="Rows are independent although they look related.")
]
Out = Annotated[
    Path | None,
    typer.Option("--out", metavar="DIR", help="Save the certificate, a report and any model here."),
]
Name = Annotated[
    str | None,
    typer.Option("--name", metavar="TEXT", help="What to call the model in the run at --out."),
]
Jobs = Annotated[
    int | None,
    typer.Option("--jobs", metavar="N", help="Parallel workers; all cores for a large table."),
]
_LOGS = "Evaluation logs"
Files = Annotated[
    list[str],
    typer.Argument(
        metavar="FILE",
        help="Tables (CSV, JSON Lines and so on; - for stdin), or the logs or folders of "
        "lm-evaluation-harness, Inspect or promptfoo.",
    ),
]
Item = Annotated[
    list[str] | None,
    typer.Option(
        "--item",
        metavar="COL",
        help="Column of the id that joins rows. Repeat it for a longer key.",
    ),
]
Range = Annotated[
    tuple[float, float] | None,
    typer.Option(
        "--range", metavar="LOW HIGH", help="Limits of any possible value, unless all are 0 or 1."
    ),
]
Anytime = Annotated[
    bool,
    typer.Option("--anytime", help="Stay valid however often you add rows and look again. Wider."),
]
BoundName = Annotated[
    Literal["gaffke", "kl"],
    typer.Option("--bound", help="For real-valued means; kl is looser, with a textbook proof."),
]
Filter = Annotated[
    list[str] | None,
    typer.Option(
        "--filter", metavar="NAME", help="The harness's answer filter.", rich_help_panel=_LOGS
    ),
]
Tasks = Annotated[
    list[str] | None,
    typer.Option(
        "--task",
        metavar="NAME",
        help="Keep only this task, or 'mmlu_*'. Repeatable.",
        rich_help_panel=_LOGS,
    ),
]
EqualTasks = Annotated[
    bool,
    typer.Option(
        "--equal-tasks", help="Weigh each task equally, and not each item.", rich_help_panel=_LOGS
    ),
]
IsSubset = Annotated[
    bool,
    typer.Option(
        "--subset", help="Accept a run of part of a task; the claim says so.", rich_help_panel=_LOGS
    ),
]
Unscored = Annotated[
    float | None,
    typer.Option(
        "--unscored",
        metavar="X",
        help="The score of a sample that failed.",
        rich_help_panel=_LOGS,
    ),
]
