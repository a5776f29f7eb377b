"""Signs that a log does not hold each row once, in the order in which the rows came."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from riskbound._base.inputs import Codes, Rows, Vector
from riskbound._base.refusal import Refusal
from riskbound.models.identifiers import is_id_name, is_row_number_name
from riskbound.tables.files.texts import Texts
from riskbound.tables.files.unread import Unread, as_held, cells_of
from riskbound.tables.table import Table

# How many runs of equal rows must recur in order. Even for tosses of a coin, two stretches of the
# longer kind agree with a chance of 3**-48.
_STRETCH_OF_VARIED, _STRETCH = 8, 48


def refuse_sorted(table: Table, columns: Mapping[str, Vector], *, most_passes: int = 1) -> None:
    """Refuse rows that are plainly sorted by one of ``columns``, whole or in a few parts."""
    for name, values in columns.items():
        codes = pd.factorize(values)[0]
        shares = np.bincount(codes) / len(codes)
        n_runs = len(_run_starts(codes))
        n_expected = len(codes) * float(1 - shares @ shares)  # changes of value in a shuffled log
        is_sorted = n_runs <= most_passes * len(shares) and 5 * n_runs <= n_expected
        if len(shares) >= 12 and values.dtype.kind in "iuf":
            steps = np.diff(values.astype(float))
            is_sorted |= bool((steps >= 0).all() or (steps <= 0).all())
        if is_sorted:
            raise Refusal(
                f"The rows of {table.name} are sorted by {name}, which could ring a false alarm or "
                "hide a true one.",
                "Give them in the order they came, or give {time} a column of times or row "
                "numbers that shows it.",
            )


def refuse_repeats(
    table: Table, outcomes: Sequence[Vector], *, group: str | None, pools_copies: bool
) -> None:
    """Refuse rows that were fed twice, where their equality cannot be luck.

    ``outcomes`` are the columns from which losses come. With ``pools_copies``, neighbours that are
    equal share a time stamp or a group, and count once anyway.
    """
    rows = _whole_row_codes(table)
    firsts = np.unique(rows, return_index=True)[1]
    pair = None
    if len(firsts) < len(rows):
        if _has_row_ids(table, firsts, group):
            copy = int(np.argmax(firsts[rows] != np.arange(len(rows))))
            pair = int(firsts[rows[copy]]), copy
        elif len(firsts) > max(100, len(rows) / 3):
            pair = _repeated_stretch(rows, _STRETCH_OF_VARIED)
        lengths = np.diff(_run_starts(rows), append=len(rows))
        if not (pair or pools_copies) and len(lengths) >= _STRETCH and np.gcd.reduce(lengths) > 1:
            pair = 0, 1
    if pair is None:
        codes = _row_codes(outcomes)
        is_varied = codes.max() > max(20, len(codes) / 3)
        pair = _repeated_stretch(codes, _STRETCH_OF_VARIED if is_varied else _STRETCH)
    if pair:
        raise Refusal(
            f"In {table.name}, rows seem to have been fed twice: {table.place(pair[1])} repeats "
            f"{table.place(pair[0])}, in a way that luck does not explain. A loss that counts "
            "twice can ring a false alarm. Keep one copy of each row."
        )


def _has_row_ids(table: Table, distinct: Rows, group: str | None) -> bool:
    """Tell whether an id column tells all the different rows apart."""
    names = (n for n in table.columns if n != group and (is_id_name(n) or is_row_number_name(n)))
    return len(table.columns) > 1 and any(
        len(set(table.cells[name][distinct].tolist()) - {""}) == len(distinct) > 1 for name in names
    )


def _whole_row_codes(table: Table) -> Codes:
    """Number the distinct rows, and look at no more columns once all of them differ."""
    codes = np.zeros(table.n_rows, np.intp)
    columns = (
        as_held(table.cells, name) for name in sorted(table.columns, key=table.spared.__contains__)
    )
    dropped = []
    for column in columns:
        if isinstance(column, Unread) and column.digests is not None:
            dropped.append(column)  # equal cells have equal fingerprints, so this splits no copies
            codes = _row_codes([column.digests["fingerprint"]], codes)
        else:
            codes = _row_codes([cells_of(column)], codes)
        if codes[-1] == len(codes) - 1:
            return codes
    return _row_codes([*map(cells_of, dropped)], codes)


def _row_codes(columns: Sequence[Vector | Texts], earlier: Codes | None = None) -> Codes:
    """Number the distinct rows in order of appearance, beside those of ``earlier`` columns."""
    codes = np.zeros(len(columns[0]), np.intp) if earlier is None else earlier
    for column in columns:
        own, values = (
            column.factors
            if isinstance(column, Texts)
            else pd.factorize(column, use_na_sentinel=False)
        )
        codes = pd.factorize(codes * len(values) + own)[0]
    return codes


def _run_starts(codes: Codes) -> Rows:
    return np.flatnonzero(np.diff(codes, prepend=-1))


def _repeated_stretch(codes: Codes, width: int) -> tuple[int, int] | None:
    """Find ``width`` runs of equal rows that recur in order. A short cycle does not count."""
    starts = _run_starts(codes)
    if (n_stretches := len(starts) - width + 1) <= width:
        return None
    runs = pd.util.hash_array(_row_codes([codes[starts], np.diff(starts, append=len(codes))]) + 1)
    hashes = np.zeros(n_stretches, np.uint64)
    for offset in range(width):
        hashes = hashes * np.uint64(0x9E3779B97F4A7C15) + runs[offset : offset + n_stretches]
    order = np.argsort(hashes, kind="stable")
    found = np.flatnonzero((np.diff(hashes[order]) == 0) & (np.diff(order) >= width))
    for at in found[np.argsort(order[found + 1])][:1]:
        return int(starts[order[at]]), int(starts[order[at + 1]])
    return None
