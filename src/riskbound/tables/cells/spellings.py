"""Text as people type it: which spellings are the same label, and which mean "no value"."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from riskbound._base.labels import category_key, fold
from riskbound.tables.files.grid import Cells, Stored
from riskbound.tables.files.texts import Mask, Texts, as_texts

DASHES = frozenset({"-", "--", "---", "\N{EN DASH}", "\N{EM DASH}"})
MISSING = DASHES | {
    *("", "?", ".", "na", "n/a", "n.a.", "<na>", "nan", "-nan", "nat", "null", "(null)", "\\n"),
    *("#n/a", "#na", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"),
}
# Among words these can be real classes: a severity of "none", a diagnosis of "unknown".
MISSING_AMONG_NUMBERS = MISSING | {"none", "nil", "missing", "unknown", "undefined", "..", "n.d."}
UNCALCULATED = "(uncalculated formula)"  # stands in a workbook's cell that has no result
_BYTES_AT_ONCE = 1 << 18  # so that each pass over them stays in the processor's cache


@cache
def amended(usual: frozenset[str], more: tuple[str, ...], real: tuple[str, ...]) -> frozenset[str]:
    """Return the folded texts that mean "no value", with ``more`` and without the ``real`` ones."""
    return (usual - {*map(fold, real)}) | {"", *map(fold, more)}


def is_among(cells: Texts, spellings: frozenset[str]) -> Mask:
    """Mark the cells that are one of ``spellings`` once they are folded.

    >>> is_among(Texts.of(["N/A", "", "na1", " Null "]), MISSING).tolist()
    [True, True, False, True]
    """
    may_start, may_end = _edges(spellings)
    found: Mask = may_end[cells.from_end(1)]
    if cells.data:
        first = np.frombuffer(cells.data, np.uint8).take(cells.offsets[:-1], mode="clip")
        found &= may_start[first] | (cells == "")
    found &= cells.lengths <= 100 + 4 * max(map(len, spellings))  # room for spaces and accents
    if found.any():
        codes, distinct = cells[found].factors
        found[found] = np.array([fold(text) in spellings for text in distinct])[codes]
    return found


@cache
def _edges(spellings: frozenset[str]) -> Mask:
    """Mark the bytes with which a cell can start, and end, and be one of ``spellings``."""
    edges = np.ones((2, 256), bool)
    edges[:, ord("!") : 128] = False
    for text in filter(None, spellings):
        for each in (text.encode(errors="replace"), text.upper().encode(errors="replace")):
            edges[0, each[0]] = edges[1, each[-1]] = True
    return edges


def category_keys(cells: Texts) -> list[str]:
    """Return each cell's :func:`category_key`. Most need only their letters in lower case.

    >>> category_keys(Texts.of(["New York", "New  York", "3.0", "ÉTÉ", " a", "30"]))
    ['new york', 'new york', '3', 'été', 'a', '30']
    """
    step = 1 + _BYTES_AT_ONCE * len(cells) // (len(cells.view) + 1)
    return [*chain.from_iterable(_keys(cells[at : at + step]) for at in range(0, len(cells), step))]


def _keys(cells: Texts) -> list[str]:
    cells = cells.translated(bytes(range(256)).lower())
    signed, keys = np.frombuffer(cells.data, np.int8), cells.tolist()
    is_space = signed == ord(" ")
    is_odd = (signed < ord(" ")) | (signed == ord(".")) & (np.roll(signed, -1) == ord("0"))
    is_odd[1:] |= is_space[1:] & is_space[:-1]
    filled = np.flatnonzero(cells.lengths)
    for edges in (cells.offsets[filled], cells.offsets[filled + 1] - 1):
        is_odd[edges] |= is_space[edges]
    for at in filled[np.logical_or.reduceat(is_odd, cells.offsets[filled])].tolist():
        keys[at] = category_key(keys[at])
    return keys


@dataclass(frozen=True, eq=False)
class Spellings:
    """A column's distinct texts in order of appearance, and which of them each row holds."""

    codes: NDArray[np.intp]
    distinct: Texts

    @classmethod
    def of(cls, cells: Stored) -> "Spellings":
        """Find the distinct texts of ``cells``."""
        return cls(*as_texts(cells).factors)

    @cached_property
    def texts(self) -> list[str]:
        """The distinct texts as Python's strings."""
        return self.distinct.tolist()

    @cached_property
    def counts(self) -> NDArray[np.intp]:
        """How many rows hold each."""
        return np.bincount(self.codes)

    def spread(self, values: Iterable[object], dtype: type = object) -> Cells:
        """Turn one value per distinct text into one per row."""
        return np.array(list(values), dtype)[self.codes]

    def first_row(self, code: int) -> int:
        """Return the first row that holds a text."""
        return int(np.argmax(self.codes == code))
