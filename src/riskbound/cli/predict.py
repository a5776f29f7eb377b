"""``riskbound predict``: a saved run's predictions for new rows."""

import sys
from pathlib import Path
from typing import Annotated

import typer

import riskbound
from riskbound._base.refusal import Refusal
from riskbound._base.shell import shell_flag
from riskbound._base.words import plain
from riskbound.cli.console import note
from riskbound.cli.options import Overwrite
from riskbound.cli.reading import with_read_options
from riskbound.tables.read_options import ReadOptions

_OTHER_FORMATS = {
    ".arff",
    ".dta",
    ".gz",
    ".json",
    ".jsonl",
    ".ods",
    ".parquet",
    ".xls",
    ".xlsx",
    ".zip",
}


@with_read_options
def predict(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A folder from select --out.")],
    data: Annotated[str, typer.Argument(metavar="DATA", help="New rows; - is standard input.")],
    out: Annotated[
        Path | None, typer.Option("--out", metavar="FILE", help="Write CSV here, not on screen.")
    ] = None,
    overwrite: Overwrite = False,
    probabilities: Annotated[
        bool, typer.Option("--probabilities", help="Add a column for each class's probability.")
    ] = False,
    no_check: Annotated[
        bool,
        typer.Option("--no-check", help="Go on although a column is unlike its training values."),
    ] = False,
    trust: Annotated[
        list[str] | None,
        typer.Option(
            metavar="TYPE", help="Load this type of your own, by its dotted name. Repeatable."
        ),
    ] = None,
    *,
    read_options: ReadOptions,
) -> None:
    """Predict new rows with a certified model, keeping their ids."""
    from riskbound._base.words import counted
    from riskbound.tables.files.writing import csv_text, write_whole

    if folder.is_file():
        raise Refusal(
            f"{folder} is a file. Give the folder that select --out made, and then the new rows: "
            "riskbound predict DIR DATA."
        )
    if out is not None:
        _check_destination(out, Path(data).expanduser(), folder, overwrite)
    run = riskbound.load(folder, trusted=trust or ())
    columns = run.predict_frame(data, read_options, probabilities=probabilities, check=not no_check)
    text = csv_text(
        dict(columns.items()), "\t" if out is not None and out.suffix.lower() == ".tsv" else ","
    )
    if out is not None:
        write_whole(out, text)
        note(f"Wrote {counted(len(columns), 'prediction')} to {out}.")
    elif sys.stdout.isatty():
        sys.stdout.write(plain(text))
    else:
        sys.stdout.buffer.write(text.encode())


def _check_destination(out: Path, data: Path, folder: Path, overwrite: bool) -> None:
    if out.suffix.lower() in _OTHER_FORMATS:
        other = shell_flag("--out", out.with_suffix(".csv"))
        raise Refusal(f"Predictions are written as CSV or TSV. Give {other}.")
    if out.is_dir():
        other = shell_flag("--out", out / "predictions.csv")
        raise Refusal(f"{out} is a folder. Name a file, such as {other}.")
    if not out.is_file():
        return
    run_files = [path for path in folder.glob("*.*") if path.suffix not in (".csv", ".tsv")]
    if any(path.exists() and out.samefile(path) for path in (data, *run_files)):
        raise Refusal(f"--out {out} would replace an input of this command. Name another file.")
    if out.stat().st_size and not overwrite:
        raise Refusal(f"{out} exists. Name another file, or pass --overwrite to replace it.")
