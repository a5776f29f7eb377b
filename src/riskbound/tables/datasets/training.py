"""A table as features, target, groups and subgroups, with what the certificate must say of it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from riskbound._base.assumption import Assumption
from riskbound._base.frames import each_column
from riskbound._base.inputs import Rows
from riskbound._base.labels import fold
from riskbound._base.progress import working
from riskbound._base.refusal import Option, Refusal
from riskbound._base.words import counted, listing, quoted
from riskbound.certificate.assumptions import HAVE_TARGET
from riskbound.certificate.hashing import hash_values
from riskbound.tables.cells.numbers import parse_number
from riskbound.tables.datasets import complete, dependence
from riskbound.tables.datasets.complete import refuse_scattered
from riskbound.tables.datasets.features import read_features
from riskbound.tables.datasets.target import own_labels, read_target
from riskbound.tables.files.grid import Cells, Stored
from riskbound.tables.table import Table


@dataclass(frozen=True, kw_only=True, eq=False)
class TrainingData:
    """The rows that have a target, ready for a search.

    Attributes
    ----------
    name : str
        What messages call the table.
    X : DataFrame
        Floats, dates (``datetime64[us]``) and text (objects, in lower case, None where missing).
    y : ndarray
        Floats for regression; whole numbers or text for classification. A frame's Booleans and
        digit strings stay so, unless that would reorder the classes.
    y_as_read : ndarray
        The same as a CSV file gives them, which is what is hashed.
    groups : ndarray or None
        Each row's independent unit.
    time : ndarray or None
        When each row came.
    by : dict of str to ndarray, or None
        Each row's subgroup, by column.
    dropped : DataFrame
        The columns that are not features, as numbers or text. They may still show related rows.
    task : {"classification", "regression"}
    notes : list of str
        For the user, the table's own notes included.
    assumptions : list of str
        For the certificate.
    n_rows_without_target : int
    limits : list of str
        For the headline: how these rows differ from the table's.
    schema : dict
        Plain JSON, from which :func:`read_new_rows` reads new rows.
    """

    name: str
    X: pd.DataFrame
    y: Cells
    y_as_read: Cells
    groups: Cells | None
    time: Cells | None
    by: dict[str, Cells] | None
    dropped: pd.DataFrame
    task: str
    notes: list[str]
    assumptions: list[Assumption]
    n_rows_without_target: int
    limits: list[str]
    schema: dict[str, Any]

    def take(self, rows: Rows) -> Self:
        """Return some of the rows."""
        return replace(
            self,
            X=self.X.iloc[rows].reset_index(drop=True),
            y=self.y[rows],
            y_as_read=self.y_as_read[rows],
            groups=None if self.groups is None else self.groups[rows],
            time=None if self.time is None else self.time[rows],
            by=self.by and {name: levels[rows] for name, levels in self.by.items()},
            dropped=self.dropped.iloc[rows].reset_index(drop=True),
        )

    @cached_property
    def sha256(self) -> str:
        """A hash of the values, whatever their letter case and the columns' names and order."""
        features = [*map(hash_values, each_column(self.X.loc[:, self.X.notna().any().to_numpy()]))]
        labels = [self.y_as_read, *(self.by or {}).values()]
        labels = [[*map(cache(fold), each)] if each.dtype == object else each for each in labels]  # type: ignore[misc]
        return hash_values(
            sorted(features), *labels, self.groups if self.time is None else self.time
        )


@working("Reading the columns")
def training_data(
    table: Table,
    *,
    target: str,
    group: str | None = None,
    group_pattern: str | None = None,
    time: str | None = None,
    by: Sequence[str] = (),
    drop: Sequence[str] = (),
    task: str | None = None,
    independent: bool = False,
) -> TrainingData:
    """Parse a table for learning, or refuse it. Which features are worth using is not decided here.

    Parameters
    ----------
    table : Table
    target : str
        The column to predict. Rows without it are left out and counted.
    group : str, optional
        The column that names the independent unit. It is not a feature.
    group_pattern : str, optional
        A regular expression for the part of that column's cells that names the unit.
    time : str, optional
        The column of dates or numbers that orders the rows. It stays a feature unless dropped.
    by : sequence of str
        Columns of subgroups to report on. They stay features unless dropped.
    drop : sequence of str
        Columns that are not features.
    task : {"classification", "regression"}, optional
        Guessed from the target if not given.
    independent : bool
        The user's word that rows are independent although an id repeats.
    """
    target = table.resolve(target)
    group = None if group is None else table.resolve(group)
    if group is None and group_pattern is not None:
        raise Refusal("", "{group_pattern} picks a part of a column. Name that with {groups}.")
    time = None if time is None else table.resolve(time)
    by = [table.resolve(name) for name in by]
    dropped = [table.resolve(name) for name in drop]
    if target == group or target in dropped:
        other = Option("groups" if target == group else "drop")
        raise Refusal(quoted(target), "is given to both {target} and {it}. Choose one.", it=other)
    features = [name for name in table.columns if name not in (target, group, *dropped)]
    if not features:
        raise Refusal(
            f"{table.name} has no column left to predict {quoted(target)} from. Keep at least one."
        )

    y, has_target, task = read_target(table.column(target), task)
    assumptions, limits = [], []
    if n_without := int(np.sum(~has_target)):
        absent = table.take(~has_target).column(target)
        written = {text or "(empty)" for text in absent.spellings.texts}
        table.note(
            f"Left out {counted(n_without, 'row')} with no {quoted(target)}, the first on "
            f"{table.place(int(np.argmin(has_target)))}: {listing(sorted(written))}."
        )
        some, were = counted(n_without, "row"), "was" if n_without == 1 else "were"
        assumptions.append(HAVE_TARGET(some=some, total=table.n_rows, were=were))
        limits.append(f"only rows that have a target, {len(y):,} of {table.n_rows:,} here")
        table = table.take(has_target)

    X, schema = read_features(table, features)
    groups = None if group is None else _groups(table, group, group_pattern)
    if time is None:
        assumptions += dependence.check_ids(table, [target, group], groups, is_promised=independent)
    ids = [name for name in dropped if _names_rows(table, name)]
    others = [name for name in dropped if name != group] + [
        *filter(None, [group_pattern and group])
    ]
    roles = {"target": target, "group": group, "group_pattern": group_pattern, "time": time}
    return TrainingData(
        name=table.name,
        X=X,
        y=own_labels(table.column(target), y),
        y_as_read=y,
        groups=groups,
        time=None if time is None else complete.times(table, time),
        by={name: _subgroups(table, name) for name in by} or None,
        dropped=pd.DataFrame(
            {name: _unparsed(table.cells[name]) for name in others}, index=X.index
        ),
        task=task,
        notes=list(table.notes),
        assumptions=assumptions,
        n_rows_without_target=n_without,
        limits=limits,
        schema=schema | roles | {"ids": ids, "task": task},
    )


def _names_rows(table: Table, name: str) -> bool:
    """Tell whether a column differs in every row and is no measurement with decimals."""
    texts = table.column(name).spellings.texts
    numbers = filter(None, map(parse_number, texts[:100]))
    return len(texts) == table.n_rows and all(each.point == each.comma for each in numbers)


def _unparsed(cells: Stored) -> Any:
    """Return plain numbers, or else the text. A fault in a dropped column stops nobody."""
    if cells.dtype.kind != "T":
        return cells
    texts = pd.Series(cells.astype(object), dtype=object).mask(cells == "")
    try:
        return texts.astype(float)
    except ValueError:
        return texts


def _groups(table: Table, name: str, pattern: str | None) -> Cells:
    column = table.column(name)
    groups = dependence.unit_ids(column, pattern)
    if (unknown := np.flatnonzero(pd.isna(groups))).size:
        raise column.fault(
            unknown[0],
            f"names no group ({counted(unknown.size, 'such row')}). Every row needs one: fill it "
            "in, with a new value if the row belongs with no other.",
        )
    return groups


def _subgroups(table: Table, name: str) -> Cells:
    labels = table.labels(name)
    if labels.dtype == object:
        labels = np.array(["(missing)" if each is None else str(each) for each in labels], object)
    refuse_scattered(name, labels)
    return labels
