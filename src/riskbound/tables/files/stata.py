"""Stata's ``.dta`` files."""

import io
import re
import struct

import numpy as np

from riskbound._base.refusal import MISSHAPEN, Refusal
from riskbound.tables.files.formats import cell_text
from riskbound.tables.files.grid import Grid
from riskbound.tables.files.limits import check_size
from riskbound.tables.files.texts import trimmed

# Before Stata 13: a format number from 102 to 115, the byte order, and a 1.
_OPENING = re.compile(rb"<stata_dta>|[f-s][\0-\2]\x01\0")


def is_stata(data: bytes) -> bool:
    """Tell a Stata file by its first bytes."""
    return bool(_OPENING.match(data))


def read_stata(data: bytes, name: str, trim: bool) -> Grid:
    """Read the cells that Stata would export: a value's label where it has one, and real dates."""
    import pandas as pd

    from riskbound.tables.files.series import series_cells

    try:
        # pandas' own labelling refuses two values with one label, which Stata allows.
        with pd.read_stata(io.BytesIO(data), convert_categoricals=False, iterator=True) as file:
            frame, label_sets = file.read(), file.value_labels()
            labels = [label_sets.get(each, {}) for each in file._lbllist]
    except (*MISSHAPEN, StopIteration, struct.error) as error:
        raise Refusal(
            f"{name} cannot be read as a Stata file ({' '.join(str(error).split())}). Save it "
            "again, or write it with Stata's export delimited."
        ) from error
    check_size(name, rows=len(frame), columns=frame.shape[1], cells=frame.size)
    columns = []
    for (_, series), names in zip(frame.items(), labels, strict=False):
        cells = series_cells(series, pd.api.types.infer_dtype(series), trim)
        if names and cells.dtype.kind != "T" and np.isin(cells, list(names)).any():
            values, codes = np.unique(cells, return_inverse=True)
            texts = [names.get(value) or cell_text(value) for value in values.tolist()]
            cells = trimmed(texts, trim)[codes]
        columns.append(cells)
    lines = np.arange(1, len(frame) + 1)
    return Grid(columns, lines, np.full_like(lines, len(columns)), "row", names=[*frame.columns])
