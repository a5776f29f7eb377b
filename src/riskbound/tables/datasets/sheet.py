"""The sheet of rows to label, each of which carries the record of their draw."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from riskbound._base.inputs import Rows
from riskbound._base.labels import fold
from riskbound._base.refusal import Refusal
from riskbound._base.words import counted, quoted
from riskbound.sampling.draw import Draw
from riskbound.sampling.judged import FILL_IN_DRAWN
from riskbound.tables.datasets import complete
from riskbound.tables.datasets.result_files import ResultFile
from riskbound.tables.table import Table

DRAW = "riskbound_draw"  # the column of the record
POOL_ROW = "pool_row"
_CODE = re.compile(r"rb\.(\d{1,9})\.(\d{1,9})\.(\d{1,10})\.([0-9a-f]{12})\.(\d{1,9})")
_KEEP = "Leave that column as riskbound sample wrote it."


class DrawRecord(NamedTuple):
    """All that it takes to make a draw again, given its pool."""

    n_labels: int
    n_uniform: int
    seed: int
    pool: str

    @classmethod
    def of(cls, draw: Draw, seed: int) -> Self:
        return cls(len(draw.rows), draw.n_uniform, seed, draw.pool)

    def code(self, place: int) -> str:
        """Return the cell of the row that was drawn at this place, from 0."""
        return ".".join(map(str, ["rb", *self, place + 1]))


@dataclass(frozen=True)
class Sheet:
    """The drawn rows of a table, by their ``rows`` in it and their ``places`` in the draw."""

    table: Table
    rows: Rows
    places: Rows


def with_usual_name(files: Sequence[ResultFile]) -> list[ResultFile]:
    """Find the record under a header that was retyped, so that it still binds."""

    def renamed(file: ResultFile) -> ResultFile:
        table = file.table
        for name in (name for name in table.columns if "draw" in fold(name)):
            if not table.find(DRAW) and any(map(_CODE.fullmatch, map(str, table.cells[name]))):
                cells = {DRAW if each == name else each: c for each, c in table.cells.items()}
                return replace(file, table=replace(table, cells=cells))
        return file

    return [*map(renamed, files)]


def read_sheets(tables: Sequence[Table]) -> tuple[DrawRecord, list[Sheet]]:
    """Return the one draw that some tables hold between them, whole and with no row twice."""
    records, sheets = set[DrawRecord](), list[Sheet]()
    for table in tables:
        cells = table.ids(DRAW)
        rows = np.flatnonzero(~pd.isna(cells))
        found = [_CODE.fullmatch(str(cell).lower()) for cell in cells[rows]]
        is_bad = np.array([not (m and 0 < int(m[5]) <= int(m[1])) for m in found], bool)
        complete.refuse_cells(table.take(rows), DRAW, is_bad, "is no record of a draw", _KEEP)
        codes = [*filter(None, found)]
        records |= {DrawRecord(int(m[1]), int(m[2]), int(m[3]), m[4]) for m in codes}
        sheets.append(Sheet(table, rows, np.array([int(m[5]) - 1 for m in codes], np.intp)))
    names = " and ".join(table.name for table in tables)
    if len(records) != 1:
        raise Refusal(
            f"In {names}, {quoted(DRAW)} records {counted(len(records), 'draw')}. Give the rows of "
            f"one. {_KEEP}"
        )
    places = pd.Series(np.concatenate([sheet.places for sheet in sheets]))
    repeats = np.split(places.duplicated().to_numpy(), np.cumsum([len(s.rows) for s in sheets]))
    for sheet, is_repeat in zip(sheets, repeats, strict=False):
        fix = "Keep one label for each row."
        complete.refuse_cells(sheet.table.take(sheet.rows), DRAW, is_repeat, "comes again", fix)
    (record,) = records
    if n_absent := record.n_labels - len(places):
        raise Refusal(
            f"{counted(record.n_labels, 'row')} were drawn, and {n_absent:,} of them are not in "
            f"{names}. {FILL_IN_DRAWN}"
        )
    return record, sheets


def without_extras(files: Sequence[ResultFile], columns: Sequence[str | None]) -> list[ResultFile]:
    """For a claim with no judge, keep only the rows of a sheet that were drawn uniformly."""
    drawn = [file for file in with_usual_name(files) if file.table.find(DRAW)]
    if not drawn:
        if stripped := [file.table.name for file in files if POOL_ROW in file.table.columns]:
            raise Refusal(
                f"{stripped[0]} has the {quoted(POOL_ROW)} of a sheet to label, without its "
                f"{quoted(DRAW)}. Only that shows which rows were drawn uniformly. Put it back; "
                f"or, if this is no such sheet, rename {quoted(POOL_ROW)}."
            )
        return list(files)
    table = drawn[0].table
    is_undrawn = pd.isna(table.ids(DRAW))
    used = [name for name in columns if name and table.find(name)]
    if is_undrawn.any() and used and not any(pd.isna(table.ids(name)).any() for name in used):
        return list(files)  # a whole pool, and columns that every row has
    if len(files) > 1:
        raise Refusal(
            f"{table.name} holds rows that were drawn for a judge.",
            "Name the judge's column with {proxy}, or give that file alone.",
        )
    record, (sheet,) = read_sheets([table])
    if n_extra := record.n_labels - record.n_uniform:
        table.note(
            f"Left out the {counted(n_extra, 'row')} that the draw added for the judge's rarer "
            "verdict. They count only with the pool and the judge."
        )
    kept = table.take(sheet.rows[sheet.places < record.n_uniform])
    return [replace(drawn[0], table=kept)]
