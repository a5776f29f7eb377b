"""``riskbound monitor``."""

from pathlib import Path
from typing import Annotated

import typer

import riskbound
from riskbound._base.refusal import Refusal
from riskbound.cli import options
from riskbound.cli.console import note, say_guarantee, say_json
from riskbound.cli.reading import with_read_options
from riskbound.tables import ReadOptions

_LOG = "Every labelled row since the certificate, in the order they came; - for stdin."
_INDEPENDENT = "Rows that share a time stamp are independent: count each, not their mean."
_HORIZON = "About how many rows you expect. No deadline; keep it the same at every look."
_TRUST = "Load this type of your own, by its dotted name. Repeatable."


@with_read_options
def monitor(
    run: Annotated[
        Path, typer.Argument(metavar="RUN", help="A run folder, or a certificate.json.")
    ],
    log: Annotated[str, typer.Argument(metavar="LOG", help=_LOG)],
    truth: Annotated[
        str | None,
        options.column("Column of the labels; else the run's target.", "--truth", "--target"),
    ] = None,
    prediction: Annotated[
        str | None, options.column("Column of logged predictions; else the run's model predicts.")
    ] = None,
    loss: Annotated[str | None, options.column("Instead: a column of each row's loss.")] = None,
    score: Annotated[str | None, options.column("Instead: a column of each row's score.")] = None,
    metric: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Watch only this. Repeatable.")
    ] = None,
    group: options.Group = None,
    time: Annotated[
        str | None, options.column("Column that orders the rows; else the run's.")
    ] = None,
    independent: Annotated[bool, typer.Option("--independent", help=_INDEPENDENT)] = False,
    confidence: options.Confidence = 0.95,
    horizon: Annotated[int, typer.Option(metavar="N", min=1, help=_HORIZON)] = 10_000,
    trust: Annotated[list[str] | None, typer.Option(metavar="TYPE", help=_TRUST)] = None,
    out: Annotated[
        Path | None, typer.Option("--out", metavar="FILE", help="Write a plot, as PNG or SVG.")
    ] = None,
    overwrite: options.Overwrite = False,
    as_json: options.AsJson = False,
    *,
    read_options: ReadOptions,
) -> None:
    """Say whether and where a certified bound stopped holding; exit 1 on an alarm.

    No alarm is no guarantee. Nothing is kept between looks, so give the whole log each time.
    """
    if out is not None:
        _check_destination(out, overwrite)
    result = riskbound.monitor_table(
        run,
        log,
        truth=truth,
        prediction=prediction,
        loss=loss,
        score=score,
        metrics=metric,
        groups=group,
        time=time,
        independent=independent,
        confidence_level=confidence,
        horizon=horizon,
        trusted=trust or (),
        read_options=read_options,
    )
    if as_json:
        say_json(result.to_json())
    else:
        say_guarantee(result)
    if out is not None:
        from matplotlib.figure import Figure

        out.parent.mkdir(parents=True, exist_ok=True)
        riskbound.report.plot_monitor(result, figure=Figure()).savefig(out, dpi=130)
        note(f"Wrote {out}.")
    raise typer.Exit(1 if result.alarm_at else 0)


def _check_destination(out: Path, overwrite: bool) -> None:
    if out.is_dir() or out.suffix.lower() not in (".png", ".svg"):
        raise Refusal(f"--out {out} must name a PNG or SVG file, such as monitor.png.")
    if out.exists() and not overwrite:
        raise Refusal(f"{out} exists. Name another file, or pass --overwrite to replace it.")
