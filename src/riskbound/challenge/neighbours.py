"""Rows that resemble their neighbours, in the file or in the order of some column."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from riskbound._base.inputs import Rows
from riskbound._base.refusal import Either, Message
from riskbound.challenge.examined import Examined, column_called
from riskbound.challenge.order import goes_one_way, is_sorted
from riskbound.challenge.probe import MANY_TREES, Suspect

_MOST_PAIRS, _SHORTEST_RUN, _MOST_KEYS, _FEW_LEVELS = 1_000, 8, 5, 20
_ALIKE = 0.1  # the least share of their variance that neighbours must have in common


class Neighbours:
    """The rows in some order within each class, so that sorting by the class is harmless."""

    def __init__(self, table: Examined, ranks: Rows | None = None) -> None:
        kinds = table.y if table.is_classification else np.zeros(table.n_rows, int)
        self._arrange(kinds, ranks)
        keys = self._sort_keys(table)
        # Rows of one species are alike too. So is any category that sorts the table.
        if categories := [
            at for at in keys if at in table.texts and table.codes[at].max() < _FEW_LEVELS
        ]:
            codes = table.codes[categories[0]]
            self._arrange(kinds * _FEW_LEVELS + codes, ranks)
        self._places, sources = table.places
        self._is_unsorted = ~np.isin(sources, keys)

    def _arrange(self, kinds: Rows, ranks: Rows | None) -> None:
        self.order = np.lexsort([kinds] if ranks is None else [ranks, kinds])
        kinds = kinds[self.order]
        self.sizes = np.bincount(kinds)[kinds]
        self.ranks = np.arange(len(kinds)) - np.searchsorted(kinds, kinds)

    def _sort_keys(self, table: Examined) -> list[int]:
        """Return the columns that sort the rows: first one, then others within its ties."""
        steps, keys = np.flatnonzero(self.ranks[1:] > 0), list[int]()
        steps = steps[:: 1 + len(steps) // 20_000]
        gaps = table.values[self.order[steps + 1]] - table.values[self.order[steps]]
        for _ in range(_MOST_KEYS):
            if not (found := np.flatnonzero(goes_one_way(gaps, fewest=1)).tolist()):
                break
            keys += found
            gaps = gaps[~np.any(gaps[:, found], axis=1)]
        return keys

    def likeness(self, lag: int = 1) -> float:
        """Return the share of their variance that rows this far apart clearly have in common."""
        generator, ranks, sizes = np.random.default_rng(lag), self.ranks, self.sizes
        firsts = np.flatnonzero(ranks + lag < sizes)
        firsts = generator.choice(firsts, min(len(firsts), _MOST_PAIRS), replace=False)
        if len(firsts) < 20 or not self._is_unsorted.any():
            return 0.0
        jumps = (ranks[firsts] + generator.integers(1, sizes[firsts])) % sizes[firsts]

        def distances(others: Rows) -> Rows:
            gaps = self._places[self.order[firsts]] - self._places[self.order[others]]
            return np.asarray(np.minimum(np.square(gaps[:, self._is_unsorted]), 8).sum(axis=1))

        far = distances(firsts - ranks[firsts] + jumps)
        gaps = far - distances(firsts + lag)
        is_clear = gaps.mean() > 4 * gaps.std() / math.sqrt(len(gaps))
        return float(gaps.mean() / far.mean()) if is_clear else 0.0

    def reach(self, likeness: float) -> int:
        """Return about how many rows apart a third of the neighbours' ``likeness`` is left."""
        lag = 2
        while 24 * lag < self.sizes.max() and self.likeness(lag) > likeness / 3:
            lag *= 2
        return lag

    def runs(self, length: int) -> Rows:
        """Return each row's run. A run starts at the greatest jump in each stretch of rows."""
        lengths = np.clip(length, _SHORTEST_RUN, (self.sizes // 6).clip(min=_SHORTEST_RUN))
        stretches = np.cumsum(self.ranks % lengths == 0)
        places = self._places[self.order]
        jumps = np.square(np.diff(places, axis=0, prepend=places[:1])).sum(axis=1)
        is_start = self.ranks == 0
        is_start[pd.Series(np.where(is_start, np.inf, jumps)).groupby(stretches).idxmax()] = True
        units = np.empty(len(self.order), np.intp)
        units[self.order] = np.cumsum(is_start)
        return units


def file_neighbours(table: Examined) -> Iterator[Suspect]:
    """Suspect runs of rows in the file, and in the order of any row number or name."""
    if table.is_classification or not is_sorted(table.y, False):
        yield from _suspect(table, None, "in the table")
    for at in table.naming[:2]:
        is_text = at in table.texts
        ranks = (
            np.argsort(np.argsort(table.texts[at].astype(str)))[table.codes[at]]
            if is_text
            else table.codes[at]
        )
        if not goes_one_way(np.diff(ranks)):
            where = f"in the order of column {column_called(table.names[at])}"
            yield from _suspect(table, ranks, where)


def _suspect(table: Examined, ranks: Rows | None, where: str) -> Iterator[Suspect]:
    neighbours = Neighbours(table, ranks)
    if (likeness := neighbours.likeness()) >= _ALIKE:
        reach = neighbours.reach(likeness)
        # A strong likeness that ends after a few rows is that of small units.
        are_units = table.is_classification and likeness > 0.35 and reach <= 4
        yield Suspect(
            sign=f"Rows resemble those next to them {where}.",
            kept="runs of rows are kept together",
            fix=Message(
                "If they share a source, such as a patient, name it with {groups}. If that is "
                "their order in time, pass {time}{or_splitter}.",
                or_splitter=Either(" or cv=TimeSeriesSplit()"),
            ),
            units=neighbours.runs(4 * reach),
            gross=0.08 if are_units else 0.14 if table.is_classification else 0.18,
            clear=2.0 if are_units else Suspect.clear,
            n_trees=MANY_TREES if are_units else Suspect.n_trees,
        )
