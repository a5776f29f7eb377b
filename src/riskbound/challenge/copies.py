"""Rows that are equal, in every column or in several, far more often than chance allows."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from riskbound._base.inputs import Floats, Rows
from riskbound._base.refusal import Message, Option, Refusal
from riskbound._base.words import listing
from riskbound.challenge.examined import Examined, only_names_rows
from riskbound.challenge.probe import Suspect
from riskbound.tables.files.frames import as_frame

FEWEST_UNITS = 8  # fewer are common values
_FEWEST_SHARE, _FEWEST_REPEATS = 0.02, 0.05
_BY_CHANCE = 0.05  # the most chance ties, for each tie that is seen
_ANCHORS = 24
_EXCESS = 2.5  # times the ties, beyond chance, of the class that has fewest
COUNT_ONCE = Message(
    "To count each once, pass {distinct}. Oversample only inside a pipeline.",
    distinct=Option(
        "distinct", True, python="distinct=True to select, or groups=copy_groups(X, y) to fit"
    ),
)


def copy_groups(X: Any, y: Any) -> Rows:
    """Number the distinct rows, to pass as ``groups`` so that copies count once.

    A row number or a name that differs in every row does not tell copies apart.

    Examples
    --------
    >>> copy_groups([[1.5, 2], [0, 2], [1.5, 2]], ["a", "b", "a"]).tolist()
    [0, 1, 0]
    """
    if sparse.issparse(X):
        rows = sparse.lil_array(X)
        X = [repr(row) for row in zip(rows.rows, rows.data, strict=True)]
    if (frame := as_frame(X)) is None:
        array = np.asarray(X, object if isinstance(X, list) else None)
        frame = pd.DataFrame(array.reshape(len(array), -1)).infer_objects()
    is_kept = np.array([not only_names_rows(column) for _, column in frame.items()])
    frame = frame.loc[:, is_kept] if is_kept.any() else frame
    keys = pd.util.hash_pandas_object(frame.set_axis(pd.Index(np.ravel(y))), index=True)
    return np.asarray(pd.factorize(keys)[0])


def number_rows(table: Examined, columns: Sequence[int]) -> Rows:
    """Number the rows, so that those that are equal in these columns have one number."""
    keys = np.zeros(table.n_rows, np.uint64)
    for at in columns:
        keys = pd.util.hash_array(keys + table.codes[at].astype(np.uint64))
    return np.asarray(pd.factorize(keys)[0])


def refuse_pasted(table: Examined, units: Rows) -> None:
    """Refuse a table in which every row comes a multiple of some number of times."""
    sizes = np.unique(units * (table.n_rows + 1) + pd.factorize(table.y)[0], return_counts=True)[1]
    if len(sizes) < 25 or (times := int(np.gcd.reduce(sizes))) == 1:
        return
    expected = table.n_rows * np.exp(_log_chances(table, table.describing))
    if np.median(expected / np.bincount(units)[units]) < 0.25:  # unlike a repeated grid of settings
        raise Refusal(
            f"Every row comes {times} times, or a multiple of that, as when a table is pasted onto "
            "itself. A guarantee that counted the copies would be false.",
            "{fix} If they really are separate draws, pass {independent}.",
            fix=COUNT_ONCE,
            independent=Option("independent", True),
        )


def copies(table: Examined, units: Rows) -> Iterator[Suspect]:
    """Suspect rows that are equal in every feature. ``units`` numbers them."""
    found = _beyond_chance(table, table.describing, units)
    if table.is_classification and (of_class := _oversampled(table, units)) is not None:
        found = of_class
    n_repeats = 0 if found is None else table.n_rows - len(np.unique(found))
    # A few copies cannot matter, unless they are many for the rarer classes.
    n_rare = table.n_rows - (np.bincount(table.y).max() if table.is_classification else 0)
    if found is not None and n_repeats > _FEWEST_REPEATS * n_rare:
        sign = f"{n_repeats:,} of the {table.n_rows:,} rows are copies of others."
        yield Suspect(
            sign=sign,
            kept="copies are kept together",
            fix=COUNT_ONCE,
            units=found,
            gross=0.08,
            is_guessed=True,
        )


def partial_copies(table: Examined, distinct: Rows) -> Iterator[Suspect]:
    """Suspect rows that agree on several fields, as a patient's visits do on age, sex and height.

    A few rows find their best match, by the surprise of the values that they share with it. The
    columns on which the better matches agree make the key.
    """
    columns = [at for at in table.describing if table.codes[at].max() < 0.7 * table.n_rows]
    if len(columns) < 2 or table.words is not None:
        return
    anchors = np.random.default_rng(0).choice(
        table.n_rows, min(_ANCHORS, table.n_rows), replace=False
    )
    surprise = np.zeros((len(anchors), table.n_rows), np.float32)
    for at in columns:
        codes = table.codes[at]
        weights = np.log(table.n_rows / np.bincount(codes)[codes[anchors]]).astype(np.float32)
        surprise += (codes == codes[anchors, None]) * weights[:, None]
    surprise[distinct == distinct[anchors, None]] = 0
    better = np.argsort(-surprise.max(axis=1))[: 2 * len(anchors) // 3]
    anchors, matches = anchors[better], surprise.argmax(axis=1)[better]
    key = [
        at for at in columns if np.mean(table.codes[at][anchors] == table.codes[at][matches]) > 0.9
    ]
    names = listing(table.names[at] for at in key)
    agreeing = number_rows(table, key)
    # A category brings its own attributes, as a city does its latitude.
    is_category = table.n_rows > 12 * agreeing.max() and any(
        at in table.texts and table.codes[at].max() == agreeing.max() for at in key
    )
    if 1 < len(key) < len(table.describing) and not is_category:
        units = _beyond_chance(table, key, agreeing, fewest_share=0.3)
        if units is not None:
            yield Suspect(
                sign=f"Far more rows than chance allows agree on {names}.",
                kept="such rows are kept together",
                fix=Message("If they share a source, such as a patient, name it with {groups}."),
                units=units,
                gross=0.12,
                is_guessed=True,
            )


def _oversampled(table: Examined, units: Rows) -> Rows | None:
    """Return the ties of any class that has far more of them than the others; else None.

    Rows of a few discrete columns tie by chance, and more so if the columns go together. But they
    then do so in every class, and leave some rows single.
    """
    if table.words is not None or units.max() + 1 > 0.9 * table.n_rows:
        return None
    excess, is_tied = {}, {}
    for label in np.flatnonzero(np.bincount(table.y) >= 30)[:50].tolist():
        rows = np.flatnonzero(table.y == label)
        sizes = np.unique(units[rows], return_counts=True)[1]
        shares = (np.bincount(table.codes[at][rows]) / len(rows) for at in table.describing)
        by_chance = len(rows) ** 2 * np.prod([each @ each for each in shares])
        excess[label] = (sizes @ (sizes - 1) + 10) / (by_chance + 10)
        is_tied[label] = len(sizes) >= 2 * FEWEST_UNITS and np.sum(sizes == 1) < 0.2 * len(rows)
    least = max(1.0, min(excess.values(), default=1.0))
    labels = [label for label in excess if is_tied[label] and excess[label] > _EXCESS * least]
    alone = units.max() + 1 + np.arange(table.n_rows)
    return np.where(np.isin(table.y, labels), units, alone) if labels else None


def _beyond_chance(
    table: Examined, columns: Sequence[int], units: Rows, fewest_share: float = _FEWEST_SHARE
) -> Rows | None:
    """Return ``units`` with every tie undone that chance explains; None if too few are left."""
    sizes = np.bincount(units)[units]
    if np.mean(sizes > 1) < fewest_share:
        return None
    expected = table.n_rows * np.exp(_log_chances(table, columns))
    is_copy = (expected < _BY_CHANCE * (sizes - 1)) & (sizes <= max(50, table.n_rows // 20))
    if is_copy.mean() < fewest_share or len(np.unique(units[is_copy])) < FEWEST_UNITS:
        return None
    return np.where(is_copy, units, units.max() + 1 + np.arange(table.n_rows))


def _log_chances(table: Examined, columns: Sequence[int]) -> Floats:
    """Return each row's chance of being drawn, if its columns (or its words) were independent."""
    if table.words is not None:
        cells = table.words.tocoo()
        kinds = pd.factorize(
            pd.util.hash_array(cells.data.astype(float)) + cells.col.astype(np.uint64)
        )[0]
        surprises = np.log(np.bincount(kinds) / table.n_rows)[kinds]
        return np.asarray(np.bincount(cells.row, surprises, table.n_rows), float)
    chances = np.zeros(table.n_rows)
    for at in columns:
        chances += np.log(np.bincount(table.codes[at]) / table.n_rows)[table.codes[at]]
    return chances
