"""Numbers with units and thousands separators, read for each shape of cell at once."""

import math
import re
from collections import Counter
from collections.abc import Callable

import numpy as np

from riskbound._base.inputs import Codes, Floats
from riskbound._base.labels import fold
from riskbound.tables.cells.numbers import Written
from riskbound.tables.cells.shapes import Alike, Shapes
from riskbound.tables.files.texts import Mask

Parser = Callable[[str], Written | None]
WORDS = {
    "true": Written(1.0, 1.0, ""),
    "false": Written(0.0, 0.0, ""),
    **dict.fromkeys(("inf", "+inf", "infinity"), Written(math.inf, math.inf, "")),
    **dict.fromkeys(("-inf", "-infinity"), Written(-math.inf, -math.inf, "")),
}
_FEWEST_ALIKE, _MOST_DIGITS = 20, 15  # a float holds any 15 digits exactly
_ONE_RUN = re.compile(r"\D*1[1.,' ]*\D*", re.ASCII)  # no exponent, and no digit in the unit


class Amounts:
    """Each cell as :class:`Written` has it, with NaN for None.

    Only the ``candidates`` are read, by ``parse`` or as ``WORDS``.
    """

    def __init__(self, shapes: Shapes, candidates: Mask, parse: Parser) -> None:
        self.point, self.comma = np.full((2, len(candidates)), np.nan)
        self._units: dict[str, int] = {}
        self._unit_codes = np.full(len(candidates), -1)
        is_left = candidates.copy()
        for shape, rows in shapes.each(_is_regular):
            if len(rows := rows[candidates[rows]]) >= _FEWEST_ALIKE:
                self._read_alike(shape, rows, Alike(shapes, shape, rows), parse)
                is_left[rows] = False
        for row, text in zip(np.flatnonzero(is_left), shapes.cells[is_left], strict=True):
            if number := parse(text) or WORDS.get(fold(text)):
                self._put(row, number.unit, number.point, number.comma)
        self.is_number = self._unit_codes >= 0

    def _put(self, rows: Codes | np.intp, unit: str, *values: Floats | float | None) -> None:
        self._unit_codes[rows] = self._units.setdefault(unit, len(self._units))
        self.point[rows], self.comma[rows] = (np.nan if each is None else each for each in values)

    def _read_alike(self, shape: str, rows: Codes, alike: Alike, parse: Parser) -> None:
        """Take sign, scale and unit from the shape. A leading 0 rules out thousands."""
        whole = alike.number(alike.digits, np.int64)
        starts_with_zero = alike.number(alike.digits[:1]) == 0
        ones = parse(shape)
        examples = (ones, ~starts_with_zero), (parse(shape.replace("1", "0", 1)), starts_with_zero)
        for example, is_like in examples:
            if ones and example:
                values = [
                    None if given is None else _like(of_ones, whole[is_like], len(alike.digits))
                    for given, of_ones in zip(example[:2], ones[:2], strict=True)
                ]
                self._put(rows[is_like], example.unit, *values)

    def values(self, mark: str) -> Floats:
        """Return the values under one decimal mark."""
        return np.asarray(self.point if mark == "." else self.comma)

    def only_with(self, mark: str) -> Mask:
        """Mark the numbers that can have no other decimal mark."""
        return np.asarray(self.is_number & np.isnan(self.comma if mark == "." else self.point))

    @property
    def are_unsure(self) -> Mask:
        """Mark the numbers that have one value under each mark."""
        return np.asarray((self.point < self.comma) | (self.point > self.comma))

    def with_unit(self, test: Callable[[str], object]) -> Mask:
        """Mark the numbers whose unit passes a test."""
        return np.asarray(np.array([*map(test, self._units), False], bool)[self._unit_codes])

    def units(self, counts: Codes) -> Counter[str]:
        """Count the rows by unit, in order of appearance, given how many rows each cell has."""
        codes, names = self._unit_codes[self.is_number], [*self._units]
        totals = np.bincount(codes, counts[self.is_number])
        firsts = np.sort(np.unique(codes, return_index=True)[1])
        return Counter({names[code]: int(totals[code]) for code in codes[firsts]})


def _is_regular(shape: str) -> bool:
    has_other_digits = any(each.isnumeric() for each in shape.replace("1", ""))
    is_short = shape.count("1") <= _MOST_DIGITS
    return is_short and not has_other_digits and bool(_ONE_RUN.fullmatch(shape))


def _like(of_ones: float | None, digits: Codes, n_digits: int) -> Floats | None:
    """Give whole numbers the sign and decimals that as many ones have. Division rounds once."""
    if of_ones is None:
        return None
    n_decimals = round(math.log10(int("1" * n_digits) / abs(of_ones)))
    return np.asarray(digits / math.copysign(10**n_decimals, of_ones))
