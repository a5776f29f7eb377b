"""Options that mean the same in every command."""

import math
from collections.abc import Sequence
from decimal import Decimal
from typing import Annotated, Any

import typer

from riskbound._base.refusal import Refusal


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


def _read_confidence(text: str | float) -> float:
    value = read_number(text)
    level = value / 100 if 50 <= value < 100 else value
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


def with_quantile(metrics: Sequence[Any], share: float | None) -> list[Any]:
    """Give ``error_quantile`` the share of ``--quantile``."""
    from riskbound.evaluation.metrics import ErrorQuantile

    if share is None:
        return list(metrics)
    if not 0 < share < 1:
        raise Refusal("--quantile takes a share strictly between 0 and 1, such as 0.9.")
    if not any(isinstance(metric, ErrorQuantile) for metric in metrics):
        raise Refusal("--quantile is for --metric error_quantile. Add that, or leave it out.")
    return [ErrorQuantile(share) if isinstance(each, ErrorQuantile) else each for each in metrics]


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
By = Annotated[
    list[str] | None,
    typer.Option("--by", metavar="COL", help="Also report on this column's subgroups. Repeatable."),
]
Metric = Annotated[
    list[str] | None, typer.Option("--metric", metavar="NAME", help="What to certify. Repeatable.")
]
Positive = Annotated[
    str | None, typer.Option("--positive", metavar="LABEL", help="The positive class.")
]
Cap = Annotated[
    float | None,
    typer.Option(
        "--cap", parser=_read_cap, metavar="X", help="The cap on each row's regression loss."
    ),
]
