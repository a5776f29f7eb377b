"""Signs that a table of results holds an item several times, where no column is plainly an id.

Such tables have few columns, whose values tie by chance. So a tie proves nothing: it takes a
telling name, or ties that are too even for chance and whose rows come out alike.
"""

import math
import re
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from riskbound._base.assumption import Assumption
from riskbound._base.inputs import Codes, Floats, Rows
from riskbound._base.labels import fold
from riskbound._base.refusal import Message, Option, Refusal
from riskbound._base.words import quoted
from riskbound.certificate.assumptions import DECLARED_INDEPENDENT
from riskbound.models.identifiers import is_row_number_name
from riskbound.tables.cells.spellings import MISSING, is_among
from riskbound.tables.files.grid import Cells, Stored
from riskbound.tables.files.texts import Texts
from riskbound.tables.files.unread import Unread, as_held, cells_of
from riskbound.tables.table import Table

_ITEM = re.compile(
    r"(subj|sub|sbj|pt|pat|q|question|query|prompt|problem|item|example|doc|image|img)"
    r"[\W_]*(id|idx|index|no|nr|num|number|text|name)?"
)
# In the data set, not in the file. A class's number is none.
_POSITION = re.compile(
    r"(?!(\w+[\W_])?(class|cls|label|category|target|pred|prediction|answer|choice)[\W_]idx)"
    r"(\w+[\W_])?idx|row[\W_]*(index|idx)"
)
_CONTENT = re.compile(r"input|text|sentence|instruction|content")  # may repeat by chance
# Numbers that may start again in each task.
RESTARTING = re.compile(r"(q|question|problem|item|example|doc|sample|row)?[\W_]*(id|idx|index|no)")
_FEWEST_ITEMS, _MOST_REPEATS = 20, 25
_COMMON = 0.1  # of the values, that tie; benchmarks hold a few stray duplicates


class _Ties(NamedTuple):
    """Some rows of a column, numbered by their values, and how many rows each value has."""

    rows: Rows
    codes: Codes
    values: Any  # Stored
    sizes: Codes

    @classmethod
    def of(cls, cells: Stored, rows: Rows) -> "_Ties":
        codes, values = _factorised(cells[rows])
        is_value = np.arange(len(values) + 1) < len(values)  # NaN has the code -1
        if isinstance(values, Texts) and len(values) < len(rows):
            is_value[:-1] = ~is_among(values, MISSING)
        if not (is_kept := is_value[codes]).all():
            rows, codes = rows[is_kept], (np.cumsum(is_value) - 1)[codes[is_kept]]
        return cls(rows, codes, values[is_value[:-1]], np.bincount(codes))

    @property
    def are_even(self) -> bool:
        """Whether nearly all values come one small number of times. Chance fills them unevenly."""
        usual = int((counts := np.bincount(self.sizes)).argmax())
        return 1 < usual <= _MOST_REPEATS and counts[usual] >= 0.8 * len(self.sizes)

    def likeness(self, outcomes: Sequence[Floats], *, by_value: bool) -> tuple[float, float]:
        """Return how much of their gap to the next value's rows tied rows lack, and its z-score.

        It is the next, so that a score that matters, or a sorted file, is not taken for an id.
        """
        codes = self.codes
        if by_value:
            codes = np.argsort(np.argsort(self.values, kind="stable"))[codes]
        order, sizes = self.rows[np.argsort(codes, kind="stable")], np.bincount(codes)
        levels, starts = np.sort(codes), np.cumsum(sizes) - sizes
        at = np.flatnonzero((np.diff(levels) == 0) & (levels[:-1] < levels[-1]))
        after = levels[at] + 1
        beside = starts[after] + (at + 1 - starts[after - 1]) % sizes[after]
        near, far = (
            sum(np.minimum(np.abs(each[order[at]] - each[order[other]]), 1) for each in outcomes)
            for other in (at + 1, beside)
        )
        if not (at.size and np.any(far)):
            return 0.0, 0.0
        gain = np.mean(far) - np.mean(near)
        error = math.sqrt((np.var(near) + np.var(far) + 1e-12) / at.size)
        return float(gain / np.mean(far)), float(gain / error)


def check_items(
    table: Table,
    outcomes: Sequence[str],
    groups: Cells | None,
    *,
    truth: str | None,
    ignoring: Collection[str | None],
    key: Collection[str],
    is_promised: bool,
) -> list[Assumption]:
    """Refuse items that come several times; or, given the user's word, return that as assumed.

    ``outcomes`` are the columns that are certified, the truth first, and ``key`` those that
    together name an item. Given each row's group, look only for an item in several groups.
    """
    units = "rows" if groups is None else "groups"
    for name, sign in _signs(table, outcomes, groups, truth, ignoring, key):
        if is_promised:
            return [DECLARED_INDEPENDENT(units=units, column=quoted(name))]
        keep = Message("Pass {it} to keep each item's rows together", it=Option("groups", name))
        raise Refusal(
            f"In {table.name}, items seem to repeat: {sign}. A guarantee that counted such {units} "
            "as independent would be false.",
            "{fix}, or {independent} if they really are separate draws.",
            fix="Keep one copy of each" if name in outcomes else keep,
            independent=Option("independent", True),
        )
    return []


def check_pasted(table: Table, outcome: str | None, *, is_promised: bool) -> list[Assumption]:
    """Refuse rows that were pasted several times. Over a period, an item may well come again."""
    if not (name := outcome and table.find(outcome)) or not (sign := _starts_over(table, name)):
        return []
    if is_promised:
        return [DECLARED_INDEPENDENT(units="rows", column=quoted(name))]
    raise Refusal(
        f"In {table.name}, rows seem to be copies: {sign}.",
        "Keep one copy of each, or pass {independent} if they really are separate.",
        independent=Option("independent", True),
    )


def _signs(
    table: Table,
    outcomes: Sequence[str],
    groups: Cells | None,
    truth: str | None,
    ignoring: Collection[str | None],
    key: Collection[str],
) -> Iterator[tuple[str, str]]:
    rows = group_of = np.arange(table.n_rows)
    if groups is not None:
        _, rows, group_of = np.unique(pd.factorize(groups)[0], True, True)
    results = cache(lambda: {name: _comparable(table.cells[name]) for name in outcomes})
    for name in sorted(table.columns, key=lambda name: (name in outcomes, not _is_named(name))):
        if name in ignoring:
            continue
        is_plain, column = not (name in key or _is_named(name)), as_held(table.cells, name)
        is_position = bool(_POSITION.fullmatch(fold(name)))
        digests = column.digests if isinstance(column, Unread) and not is_position else None
        if digests is not None and _rule_out(digests, rows, group_of, is_plain=is_plain):
            continue
        cells = cells_of(column)
        sample = cells[rows[:: 1 + len(rows) // 2000]]
        n_sampled = len(set(sample.tolist()))
        is_category = n_sampled * _MOST_REPEATS < len(sample)
        if is_category and not _is_named(name):
            continue
        if groups is not None and np.any(cells != cells[rows][group_of]):
            if is_position and (ties := _across(cells, group_of, results())):
                yield name, _describe(table, name, ties)
            continue
        each = cells if groups is None else cells[rows]
        if is_plain and _are_mostly_alone(each):
            continue  # then their ties are neither even nor those of most values
        if _count_among(each, sample) == n_sampled:
            continue  # no value in the sample comes again
        ties = _Ties.of(cells, rows)
        if _FEWEST_ITEMS <= len(ties.sizes) < len(ties.rows) and (
            _are_copies(ties)
            if name in outcomes
            else _are_items(name, ties, results(), truth, is_key=name in key)
        ):
            yield name, _describe(table, name, ties)
    for name in outcomes[:1] if groups is None else ():
        if sign := _starts_over(table, name):
            yield name, sign


def _rule_out(digests: Cells, rows: Rows, group_of: Codes, *, is_plain: bool) -> bool:
    """Tell without its cells that a column varies within a group, or seldom ties across them."""
    each = digests[rows]
    if np.any(digests["fingerprint"] != each["fingerprint"][group_of]):
        return True
    if is_plain:
        return _are_mostly_alone(each["fingerprint"])
    # The other rows make at most half as many tied values, so those are too few to be common.
    n_alone = count_lone_texts(each)
    return (n_tied := (len(rows) - n_alone) / 2) < _COMMON * (n_tied + n_alone)


def count_lone_texts(digests: Cells) -> int:
    """Count the cells that surely equal no other, and that no missing value is spelled like."""
    is_tied = pd.Series(digests["fingerprint"]).duplicated(keep=False).to_numpy()
    return int(np.count_nonzero(digests["is_no_id"] & ~is_tied))


def _describe(table: Table, name: str, ties: _Ties) -> str:
    first, second = map(table.place, ties.rows[ties.codes == ties.sizes.argmax()][:2])
    held = f"{quoted(name)} has {len(ties.sizes):,} values in {len(ties.rows):,} places"
    return f"{held}, and is the same on {first} and {second}"


def _starts_over(table: Table, name: str) -> str | None:
    if period := _period(_factorised(table.cells[name])[0]):
        return f"from {table.place(period)} on, {quoted(name)} runs as from the start"
    return None


def _across(cells: Stored, group_of: Codes, results: dict[str, Floats]) -> _Ties | None:
    """Find items that several groups share, as folds do. A count within each group is none."""
    pairs = pd.DataFrame({"group": group_of, "item": _factorised(cells)[0]})
    ties = _Ties.of(cells, np.flatnonzero(~pairs.duplicated()))
    if not _FEWEST_ITEMS <= len(ties.sizes) < len(ties.rows):
        return None
    share, z = ties.likeness([*results.values()], by_value=True)
    return ties if share > 0.5 and z > 4 else None


def _is_named(name: str) -> bool:
    folded = fold(name)
    return bool(_ITEM.fullmatch(folded) or _POSITION.fullmatch(folded)) or is_row_number_name(name)


def _are_items(
    name: str, ties: _Ties, results: dict[str, Floats], truth: str | None, *, is_key: bool
) -> bool:
    is_common = np.mean(ties.sizes > 1) >= _COMMON
    is_measured = ties.values.dtype.kind == "f" and np.any(ties.values % 1)
    are_most = np.mean(ties.sizes > 1) >= 0.5 and ties.sizes.max() <= _MOST_REPEATS
    is_suspect = ties.are_even or (are_most and _CONTENT.fullmatch(fold(name)))
    if not is_common or not (is_key or _is_named(name) or is_suspect):
        return False
    if not (is_key or is_measured) and _ITEM.fullmatch(fold(name)):
        return True
    share, z = ties.likeness([*results.values()], by_value=True)
    n_pairs = (
        None if truth is None else len(set(zip(ties.codes, results[truth][ties.rows], strict=True)))
    )
    if not is_key and _POSITION.fullmatch(fold(name)):
        return n_pairs in (None, len(ties.sizes)) or z > 3.5
    if is_key or is_row_number_name(name):  # it may just start again with each part
        return z > 3.5 or (share == 1 and not is_key)
    if truth is not None and len(ties.sizes) <= 2 * len(np.unique(results[truth])):
        return False  # the class, under another name
    in_file = ties.likeness([*results.values()], by_value=False)
    return min(share, in_file[0]) > 0.5 and min(z, in_file[1]) > 4


def _are_copies(ties: _Ties) -> bool:
    """Tell measurements that each come several times from a grid of rounded or ranked values."""
    if ties.values.dtype.kind != "f" or not ties.are_even:
        return False
    gaps = np.diff(np.sort(ties.values))
    return 2 * len(np.unique(np.round(gaps / gaps.mean(), 2))) > min(len(gaps), 100)


def _period(codes: Codes) -> int | None:
    """Return the row at which an irregular column starts over and runs the same way to its end."""
    text = (codes % 251).astype(np.uint8).tobytes()
    start = text.find(text[: max(1, len(text) // 5)], 1)
    if start < 1 or not np.array_equal(codes[start:], codes[:-start]):
        return None
    repeated = codes[: min(start, len(codes) - start)]
    is_cycle = 3 * len(np.unique(repeated)) > len(repeated)  # through the classes, in turn
    lengths = np.diff(np.flatnonzero(np.diff(repeated)))
    return start if len(lengths) >= 12 and len(set(lengths)) > 3 and not is_cycle else None


def _factorised(cells: Stored) -> tuple[Codes, Any]:
    codes, values = cells.factors if isinstance(cells, Texts) else pd.factorize(cells)
    return codes, values


def _are_mostly_alone(cells: Stored) -> bool:
    """Tell by a sort, without reading long texts, that over half the rows tie with no other."""
    if isinstance(cells, Texts):
        cells = cells.fingerprints()
    if cells.dtype.kind not in "fiu":
        return False
    ordered = np.sort(cells)
    rises = ordered[1:] > ordered[:-1]  # never to or from NaN
    return 2 * int(np.count_nonzero(rises[1:] & rises[:-1])) > len(cells)


def _count_among(cells: Stored, sample: Any) -> int:
    return int((cells if isinstance(cells, Texts) else pd.Series(cells)).isin(sample).sum())


def _comparable(cells: Stored) -> Floats:
    """Return numbers that differ by 1 or more between classes, and by less between measurements."""
    codes, values = _factorised(cells)
    if values.dtype.kind == "f" and np.any(values % 1):
        return np.asarray(np.argsort(np.argsort(values))[codes] / len(values))
    return codes.astype(float)
