"""``riskbound sample``."""

from pathlib import Path
from typing import Annotated

import typer

import riskbound
from riskbound._base.shell import shell_words
from riskbound._base.words import counted, listing
from riskbound.cli import options
from riskbound.cli.console import note
from riskbound.cli.reading import with_read_options
from riskbound.cli.saving import check_csv_out
from riskbound.tables import ReadOptions

_PROXY = "Column of the judge's score of every row. To compare models, repeat it for each."
_PREDICTION = "Column of the predicted classes, if the judge gives classes."
_COLUMN = "What to call the empty column for the labels."


@with_read_options
def sample(
    file: Annotated[str, typer.Argument(metavar="FILE", help="The rows that a judge scored.")],
    proxy: Annotated[list[str], typer.Option(metavar="COL", help=_PROXY)],
    labels: Annotated[int, typer.Option(metavar="N", help="How many rows to label.")],
    prediction: Annotated[str | None, typer.Option(metavar="COL", help=_PREDICTION)] = None,
    column: Annotated[str, typer.Option(metavar="NAME", help=_COLUMN)] = "label",
    independent: options.IsIndependent = False,
    seed: options.Seed = 0,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The sheet.")] = Path("to-label.csv"),
    overwrite: options.Overwrite = False,
    *,
    read_options: ReadOptions,
) -> None:
    """Draw the rows to label, as a sheet that records the draw.

    Fill it in, and give it to certify or compare beside FILE, with the same --proxy.
    """
    from riskbound.tables.files.writing import csv_text, write_whole

    check_csv_out(out, [Path(file).expanduser()], overwrite, "to-label.csv")
    sheet = riskbound.sample_table(
        file,
        proxy=proxy,
        n_labels=labels,
        prediction=prediction,
        column=column,
        independent=independent,
        random_state=seed,
        read_options=read_options,
    )
    cells = sheet.astype(object).where(sheet.notna(), None)
    text = csv_text(dict(cells.items()), "\t" if out.suffix.lower() == ".tsv" else ",")
    write_whole(out, "\ufeff" + text)  # by that mark, a spreadsheet knows the encoding
    blank = [name for name in sheet.columns[: len(proxy)] if sheet[name].isna().all()]
    how = "its true class" if prediction else "1 if it is good and 0 if not, or its true score"
    note(f"Wrote {counted(len(sheet), 'row')} to {out}.")
    note(f"Fill in {listing(blank)} for every one: {how}.")
    words = ["certify" if len(blank) == 1 else "compare", file, str(out)]
    words += [word for name in proxy for word in ("--proxy", name)]
    words += [word for name in blank for word in ("--truth" if prediction else "--score", name)]
    words += ["--prediction", prediction] if prediction else []
    words += ["--independent"] * independent
    note(f"Keep {file} as it is, and then run: riskbound {shell_words(*words)}")
