"""Cells by their shapes. A million dates or amounts have a few shapes, and each is parsed once."""

import re
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from riskbound.tables.cells.numbers import parse_number
from riskbound.tables.files.texts import Mask, Texts, as_numpy

_TO_ONES = bytes.maketrans(b"0123456789", b"1" * 10)
_LONGEST, _LATEST_DIGIT = 500, 60  # in bytes, for any number, date or time
_GROUPED = re.compile(r"1\D1+\D1|1[^.,1]1")


class Shapes:
    """Each cell with 1 for every digit, for those cells that could be numbers, dates or times.

    A pattern that matches a cell matches its shape. The converse needs a look at the digits.
    """

    def __init__(self, cells: Texts) -> None:
        self.cells = cells
        is_short = (lengths := cells.lengths) <= _LONGEST
        if (is_short & (lengths > 2 * _LATEST_DIGIT)).any():  # spares the shapes of most sentences
            is_short &= ~cells.matches(rf"^[ -/:-~]{{{_LATEST_DIGIT + 1}}}")
        codes, shapes = cells[is_short].translated(_TO_ONES).factors
        self._n_shapes = len(shapes) + 1  # the last stands for every long cell
        self._codes = np.full(len(cells), len(shapes))
        self._codes[is_short] = codes
        first_digit = as_numpy(pc.find_substring(shapes.arrow, "1"))
        may_have_others = ~as_numpy(pc.string_is_ascii(shapes.arrow))  # such as full-width digits
        first_digit = np.where((first_digit < 0) & may_have_others, shapes.lengths, first_digit)
        places = np.flatnonzero((first_digit >= 0) & (first_digit <= _LATEST_DIGIT))
        self._shapes = dict(zip(places.tolist(), shapes[places].tolist(), strict=True))

    def where(self, test: Callable[[str], object]) -> Mask:
        """Mark the cells whose shape passes a test."""
        passes = np.zeros(self._n_shapes, bool)
        passes[[code for code, shape in self._shapes.items() if test(shape)]] = True
        return np.asarray(passes[self._codes])

    def each(self, test: Callable[[str], object]) -> Iterator[tuple[str, NDArray[np.intp]]]:
        """Yield each shape that passes a test, with its rows."""
        rows = np.flatnonzero(self.where(test))
        if len(rows) and len(self._shapes) == 1:
            yield next(iter(self._shapes.values())), rows
            return
        codes = self._codes[rows].astype(np.min_scalar_type(self._n_shapes))
        rows = rows[order := np.argsort(codes, kind="stable")]
        for part in np.split(rows, 1 + np.flatnonzero(np.diff(codes[order]))) if len(rows) else ():
            yield self._shapes[int(self._codes[part[0]])], part

    def are_numbers(self) -> Mask:
        """Mark the cells that :func:`parse_number` reads."""
        found = self.where(parse_number)
        # Only here do the digits matter: no thousands start with 0.
        if (unsure := found & self.where(_GROUPED.search)).any():
            found[unsure] = [bool(parse_number(cell)) for cell in self.cells[unsure]]
        return found


class Alike:
    """Some cells of one shape, whose ``digits`` therefore stand at the same places."""

    def __init__(self, shapes: Shapes, shape: str, rows: NDArray[np.intp]) -> None:
        self.bytes = np.frombuffer(shapes.cells[rows].view, np.uint8).reshape(len(rows), -1)
        self.digits = [at for at, byte in enumerate(shape.encode()) if byte == ord("1")]

    def number(self, places: list[int], dtype: type = np.int32) -> NDArray[Any]:
        """Return the number that has its digits at some places."""
        total: NDArray[Any] = np.zeros(len(self.bytes), dtype)
        for place in places:
            total *= 10
            total += self.bytes[:, place] & 15
        return total
