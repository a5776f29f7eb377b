"""``riskbound predict``: a saved run's predictions for new rows."""

from pathlib import Path
from typing import Annotated

import typer

import riskbound
from riskbound._base.progress import working
from riskbound._base.refusal import Refusal
from riskbound.cli.console import note, say_rows
from riskbound.cli.options import Overwrite
from riskbound.cli.reading import with_read_options
from riskbound.cli.saving import check_csv_out
from riskbound.cli.start_up import lasting_objects
from riskbound.tables.read_options import ReadOptions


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
        run_files = [path for path in folder.glob("*.*") if path.suffix not in (".csv", ".tsv")]
        check_csv_out(out, [Path(data).expanduser(), *run_files], overwrite, "predictions.csv")
    with lasting_objects():
        run = riskbound.load(folder, trusted=trust or ())
    columns = run.predict_frame(data, read_options, probabilities=probabilities, check=not no_check)
    separator = "\t" if out is not None and out.suffix.lower() == ".tsv" else ","
    with working("Writing the predictions"):
        text = csv_text(dict(columns.items()), separator)
    if out is not None:
        write_whole(out, text)
        note(f"Wrote {counted(len(columns), 'prediction')} to {out}.")
    else:
        say_rows(text)
