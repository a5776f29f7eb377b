"""Draw the rows of a table that people should label, as a sheet for them to fill in."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from riskbound._base.progress import working
from riskbound._base.refusal import Option, Refusal
from riskbound._base.remarks import LOG
from riskbound._base.words import quoted
from riskbound.sampling.draw import most_labels, sample
from riskbound.tables import ReadOptions, as_table
from riskbound.tables.datasets import complete
from riskbound.tables.datasets.judged import read_proxy
from riskbound.tables.datasets.sheet import DRAW, POOL_ROW, DrawRecord
from riskbound.tables.table import column_name, column_names


@working("Drawing rows")
def sample_table(
    source: Any,
    *,
    proxy: str | Sequence[str],
    n_labels: int,
    prediction: str | None = None,
    column: str = "label",
    independent: bool = False,
    random_state: int = 0,
    read_options: ReadOptions | None = None,
) -> pd.DataFrame:
    """Do what ``riskbound sample`` does: :func:`sample`, as a sheet that records the draw.

    The sheet has an empty column for the labels, and leaves out the judge's, which would sway
    people. Once it is filled in, give it to :func:`certify_table` beside the unchanged ``source``.

    Parameters
    ----------
    source : path, or pandas or Polars frame
        The pool: every row that the judge scored.
    proxy : str or list of str
        The judge's column; or, for :func:`compare_table`, its column for each model.
    prediction : str, optional
        The column of predicted classes, if the judge gives classes and not scores.
    column : str
        What to call the empty column. With several models, each gets one that starts so.
    independent, read_options
        As in :func:`certify_table`.
    n_labels, random_state
        As in :func:`sample`.

    Examples
    --------
    >>> pool = pd.DataFrame({"id": range(1000), "judge": np.random.default_rng(0).random(1000)})
    >>> list(sample_table(pool, proxy="judge", n_labels=50).columns)
    ['label', 'id', 'pool_row', 'riskbound_draw']
    """
    table = as_table(source, read_options or ReadOptions())
    judged = list(dict.fromkeys(map(table.resolve, column_names(proxy, "proxy"))))
    if not judged or (column_name(prediction, "prediction") is not None and len(judged) > 1):
        raise Refusal("", "Give {proxy} one column; or, without {prediction}, one for each model.")
    if prediction is not None and table.resolve(prediction) in judged:
        raise Refusal("", "{proxy} and {prediction} name the same column. Name two.")
    if table.find(DRAW):
        raise Refusal(f"{table.name} already records a draw. Draw once, from the whole pool.")
    blank = [column.strip()] if len(judged) == 1 else [f"{column} {name}" for name in judged]
    for name in blank:
        is_taken = table.find(name) and not pd.isna(table.ids(name)).all()
        if is_taken or name in ("", DRAW, POOL_ROW):
            raise Refusal(
                f"The column for the labels cannot be called {quoted(name)}, which is in use.",
                "Give it another name, as with {other}.",
                other=Option("column", "true_label"),
            )
    scores = read_proxy(table, judged, prediction)
    try:  # before anyone labels rows that certify would refuse
        complete.independence(table, judged, None, ignoring=[], is_promised=independent)
    except Refusal as refusal:
        raise Refusal(
            refusal, "A judge's bound takes no groups, so keep one row of each, drawn at random."
        ) from None
    draw = sample(scores, n_labels, random_state=random_state)
    places = np.argsort(draw.rows)  # in the pool's order, which hides the rows that were added
    rows, record = np.array(draw.rows)[places], DrawRecord.of(draw, random_state)
    hidden, drawn = {*judged, *map(table.find, blank)}, table.take(rows)
    shown = {name: drawn.cells[name].tolist() for name in table.columns if name not in hidden}
    for note in table.notes:
        LOG.info(note)
    if scores.ndim == 1 and len(np.unique(scores)) == 2 and n_labels > most_labels(table.n_rows):
        LOG.info(
            f"{table.n_rows:,} rows are too few for a judge to help {n_labels:,} labels, so the "
            "labels will count alone."
        )
    own = {POOL_ROW: rows + 1, DRAW: [*map(record.code, places.tolist())]}
    return pd.DataFrame({**dict.fromkeys(blank), **shown, **own})
