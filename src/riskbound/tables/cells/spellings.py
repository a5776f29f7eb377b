"""Text as people type it: which spellings are the same label, and which mean "no value"."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from riskbound.tables.files.grid import Cells

DASHES = frozenset({"-", "--", "---", "\N{EN DASH}", "\N{EM DASH}"})
MISSING = DASHES | {
    *("", "?", ".", "na", "n/a", "n.a.", "<na>", "nan", "-nan", "nat", "null", "(null)", "\\n"),
    *("#n/a", "#na", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"),
}
# Among words these can be real classes: a severity of "none", a diagnosis of "unknown".
MISSING_AMONG_NUMBERS = MISSING | {"none", "nil", "missing", "unknown", "undefined", "..", "n.d."}
UNCALCULATED = "(uncalculated formula)"  # stands in a workbook's cell that has no result


@dataclass(frozen=True)
class Spellings:
    """A column's distinct texts in order of appearance, and which of them each row holds."""

    texts: list[str]
    codes: NDArray[np.intp]
    counts: NDArray[np.intp]

    @classmethod
    def of(cls, cells: Cells) -> "Spellings":
        """Find the distinct texts of ``cells``."""
        seen: dict[str, int] = {}
        codes = np.array([seen.setdefault(cell, len(seen)) for cell in cells.tolist()], np.intp)
        return cls([*map(str, seen)], codes, np.bincount(codes))

    def spread(self, values: Iterable[object], dtype: type = object) -> Cells:
        """Turn one value per distinct text into one per row."""
        return np.array(list(values), dtype)[self.codes]

    def first_row(self, code: int) -> int:
        """Return the first row that holds a text."""
        return int(np.argmax(self.codes == code))
