"""Signs that rows are not independent draws: ids that repeat, and rows in date order."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from riskbound._base.assumption import Assumption
from riskbound._base.inputs import Floats
from riskbound._base.labels import category_key, fold
from riskbound._base.refusal import Option, Refusal
from riskbound._base.words import quoted
from riskbound.certificate.assumptions import DECLARED_INDEPENDENT
from riskbound.models.identifiers import holds_ids, may_hold_ids
from riskbound.tables.cells.column import Column
from riskbound.tables.cells.dates import date_readings, holds_dates
from riskbound.tables.cells.spellings import MISSING
from riskbound.tables.files.grid import Cells, Stored
from riskbound.tables.files.texts import Mask, Texts, as_texts
from riskbound.tables.files.unread import Unread, as_held, cells_of
from riskbound.tables.table import Table

_TIME_NAME = re.compile(r"(.*[ _.])?(date|datetime|timestamp|year|yr)")
_NO_ID, _LONGEST_ID = r"^-?[0-9]*[.,][0-9]|^([!-~]+ +){2}[!-~]", 300


def unit_ids(column: Column, pattern: str | None = None) -> Cells:
    """Return ids with None where missing. "P7" and "p7", or 7 and 7.0, are taken for one unit.

    With a regular expression, an id is the part of the cell that it finds: what is in its
    parentheses, if it has any.
    """
    if pattern is None:
        return column.spellings.spread(column.texts(as_keys=True))
    return column.spellings.spread(text and category_key(text) for text in _parts(column, pattern))


def _parts(column: Column, pattern: str) -> list[str | None]:
    try:
        search = re.compile(pattern, re.IGNORECASE).search
    except (re.error, TypeError) as error:
        given = Option("group_pattern", pattern)
        raise Refusal(given, "is no regular expression: {why}.", why=error) from None
    texts = column.texts()
    found = [search(text or "") for text in texts]
    parts = [m and " ".join(m.groups("") or [m[0]]).strip() for m in found]
    column.refuse(
        [bool(text and not part) for text, part in zip(texts, parts, strict=True)],
        f"has no part that matches {quoted(pattern)}.",
    )
    return [part if text else None for text, part in zip(texts, parts, strict=True)]


def check_ids(
    table: Table, ignoring: Collection[str | None], groups: Cells | None, *, is_promised: bool
) -> list[Assumption]:
    """Refuse an id that several rows share; or, given the user's word, return that as assumed.

    Given each row's group, look only for an id that gathers several whole groups, as a patient
    gathers visits.
    """
    units = "rows" if groups is None else "groups"
    for name in table.columns:
        if name in ignoring:
            continue
        if not (may_hold_ids(name) or _look_like_ids(as_held(table.cells, name), table.n_rows)):
            continue
        if _plainly_differ(table.column(name)):
            continue
        ids = pd.Series(unit_ids(table.column(name)), dtype=object).dropna()
        if groups is not None:
            pairs = pd.DataFrame({"id": ids, "group": groups[ids.index]}).drop_duplicates()
            if pairs["group"].duplicated().any():
                continue
            ids = pairs["id"]
        repeats = ids[ids.duplicated()]
        if len(repeats) and holds_ids(name, ids.unique()):
            if is_promised:
                return [DECLARED_INDEPENDENT(units=units, column=quoted(name))]
            first, second = ids.index[ids == repeats.iloc[0]][:2]
            raise Refusal(
                f"In {table.name}, {quoted(name)} looks like an id, and it repeats: {len(ids):,} "
                f"{units} hold {ids.nunique():,} values, and {quoted(table.cells[name][first])} is "
                f"on {table.place(first)} and {table.place(second)}. {units.capitalize()} that "
                "share it are probably not independent, and a guarantee that counted them so "
                "would be false.",
                "Pass {groups} to keep them together, or {independent} if they really are "
                "separate draws.",
                groups=Option("groups", name),
                independent=Option("independent", True),
            )
    return []


def are_no_ids(cells: Texts) -> Mask:
    """Mark the decimals and the texts of three words or great length: no series, and no hash."""
    is_long = cells.lengths > _LONGEST_ID
    return is_long if is_long.all() else is_long | cells.matches(_NO_ID)


def _look_like_ids(column: Stored | Unread, n_rows: int) -> bool:
    step = 1 + n_rows // 5000
    if isinstance(column, Unread) and (
        column.is_numeric
        or (column.digests is not None and column.digests["is_no_id"][::step][:50].any())
    ):
        return False
    # Bare numbers need a name to be ids.
    if not isinstance(cells := cells_of(column), Texts):
        return False
    sample = cells if step == 1 else cells[::step]
    is_bare = not bytes(sample.view).translate(None, b"0123456789+-.,")
    if is_bare or sample.lengths.max() > _LONGEST_ID or are_no_ids(sample[:50]).any():
        return False
    texts = sample.factors[1].tolist()
    if not re.search("[a-zA-Z]", "".join(texts)):
        return False
    return holds_ids(None, sorted({*map(fold, texts)} - MISSING))


def _plainly_differ(column: Column) -> bool:
    """Tell that no two cells are one id, where that needs no look at each in Python."""
    column.refuse_uncalculated()
    cells = as_texts(column.cells)
    characters = np.frombuffer(cells.view, np.int8)
    if characters.min(initial=127) <= ord(" ") or cells.holds("."):
        return False
    return cells.translated(bytes(range(256)).lower()).are_distinct()


def is_time_name(name: str) -> bool:
    """Tell whether a column of numbers is named as a date, or a part of one."""
    return bool(_TIME_NAME.fullmatch(fold(name))) or fold(name) in ("month", "day")


def time_columns(table: Table) -> dict[str, Floats]:
    """Return each column of dates as numbers that rise with time, in the reading most in order."""
    found = {}
    if {"year", "month"} <= set(map(fold, table.columns)):
        parts = [
            _times(table.column(part)) for part in ("year", "month", "day") if table.find(part)
        ]
        if all(parts):
            found[table.resolve("year")] = np.dot((372, 31, 1)[: len(parts)], [p[0] for p in parts])
    sample = table.take(np.arange(0, table.n_rows, 1 + table.n_rows // 200))
    for name in table.columns:
        is_dated = _TIME_NAME.fullmatch(fold(name)) or (
            not sample.column(name).is_numeric() and holds_dates(sample.column(name))
        )
        if is_dated and name not in found and (readings := _times(table.column(name))):
            found[name] = max(readings, key=is_ordered)
    return found


def _times(column: Column) -> list[Floats]:
    """Return each way to read a column as points in time. It may be one that nobody uses."""
    if column.is_numeric():
        return [pd.to_numeric(column.cells.astype(object), errors="coerce").astype(float)]
    return [
        (dates - np.datetime64(0, "s")) / np.timedelta64(1, "s")
        for dates, wrong in date_readings(column).values()
        if 2 * len(wrong) < len(column.spellings.texts)
    ]


def is_ordered(times: Floats) -> bool:
    """Tell whether time mostly runs one way, as it does too in several series end to end."""
    steps = np.diff(times[~np.isnan(times)])
    forwards, backwards = int(np.sum(steps > 0)), int(np.sum(steps < 0))
    n_steps = forwards + backwards
    if min(forwards, backwards) == 0:
        return n_steps > 0 and len(steps) >= 5
    # In a shuffled file the two counts differ by about the root of a third of their sum.
    return max(forwards, backwards) >= 0.65 * n_steps and (forwards - backwards) ** 2 > 9 * n_steps
