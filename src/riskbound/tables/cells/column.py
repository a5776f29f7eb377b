"""One column's cells as numbers, labels or ids, or a message that names the cell at fault."""

import re
import sys
from collections.abc import Sequence
from functools import cached_property
from itertools import compress
from typing import TYPE_CHECKING, Any

import numpy as np

from riskbound._base.inputs import Codes, Floats
from riskbound._base.labels import fold, number_label, plain_label, usual_spellings
from riskbound._base.refusal import Message, Refusal
from riskbound._base.words import counted, quoted
from riskbound.tables.cells.amounts import WORDS, Amounts
from riskbound.tables.cells.bare import Bare
from riskbound.tables.cells.choices import LISTED, Verdict, judge_choices
from riskbound.tables.cells.numbers import (
    DURATION,
    Written,
    parse_duration,
    parse_number,
)
from riskbound.tables.cells.shapes import Shapes
from riskbound.tables.cells.spellings import (
    DASHES,
    MISSING,
    MISSING_AMONG_NUMBERS,
    UNCALCULATED,
    Spellings,
    amended,
    category_keys,
    is_among,
)
from riskbound.tables.cells.stamps import Times, WrittenDates, parse_times
from riskbound.tables.files.grid import Stored, stored
from riskbound.tables.files.texts import Mask, Texts
from riskbound.tables.read_options import reading

if TYPE_CHECKING:
    from riskbound.tables.table import Table

DATE_NAME = re.compile(r"(.*[ _.])?date|date[ _.](of|de)[ _.].*")
_LONGEST_OFFERED = 200  # a cell that is cut short would not be the one that the option names


class Column:
    """The cells under one name. Nothing is parsed until it is asked for."""

    def __init__(self, table: "Table", name: str, cells: Stored) -> None:
        self.table, self.name, self.cells = table, name, stored(cells)
        self.decimal: str | None = None  # the mark, once numbers have needed one
        self.unit = ""

    def fault(self, row: int, problem: str, fix: str = "", /, **fields: object) -> Refusal:
        """Return the error for one cell; ``problem`` continues a sentence that quotes it.

        The template ``fix`` may name ``{missing}`` for this cell and ``{text}`` for this column.
        ``{or_text}`` offers the latter, unless the column's kind is settled.
        """
        table, cell = self.table, str(self.cells[row])
        place = f"{table.name}, {table.place(row)}, column {quoted(self.name)}"
        text = reading("text", (self.name,))
        offer = Message.of(", or pass ", text, " if the column holds categories")
        return Refusal(
            f"{place}: {quoted(cell)} {problem}",
            fix,
            missing=reading("missing", (cell,) if len(cell) <= _LONGEST_OFFERED else None),
            text=text,
            or_text="" if table.has_fixed_kinds else offer,
            **fields,
        )

    def refuse(self, is_bad: Sequence[bool], problem: str) -> None:
        """Raise for the first cell whose text is bad, given a verdict on each distinct text."""
        if any(is_bad):
            raise self.fault(self.spellings.first_row(int(np.argmax(is_bad))), problem)

    def refuse_uncalculated(self) -> None:
        """Raise if a workbook holds no result for one of the column's formulas."""
        if self.table.separator or self.cells.dtype.kind != "T":
            return
        if (rows := np.flatnonzero(self.cells == UNCALCULATED)).size:
            table = self.table
            raise Refusal(
                f"{table.name}, {table.place(rows[0])}, column {quoted(self.name)}: this formula "
                f"was saved without being calculated ({counted(rows.size, 'such cell')}). Open the "
                "workbook in a spreadsheet, recalculate it (Ctrl+Alt+F9 in Excel, Ctrl+Shift+F9 in "
                "LibreOffice) and save it; or write values in place of the formulas."
            )

    @cached_property
    def spellings(self) -> Spellings:
        """The distinct texts."""
        return Spellings.of(self.cells)

    @cached_property
    def is_present(self) -> Mask:
        """Which of the distinct texts would not be missing among numbers or dates."""
        return ~is_among(self.spellings.distinct, self.missing_spellings())

    @cached_property
    def _shapes(self) -> Shapes:
        return Shapes(self.spellings.distinct)

    @cached_property
    def written_dates(self) -> WrittenDates:
        """The distinct texts as dates."""
        are_named = bool(DATE_NAME.fullmatch(fold(self.name)))
        return WrittenDates(self._shapes, self.is_present, are_named=are_named)

    @cached_property
    def times(self) -> Times:
        """The distinct texts as times of day."""
        return parse_times(self._shapes, self.is_present)

    def missing_spellings(self, usual: frozenset[str] = MISSING_AMONG_NUMBERS) -> frozenset[str]:
        """Return the folded texts that mean "no value", as the user has amended them."""
        options = self.table.options
        return amended(usual, tuple(options.missing), tuple(options.not_missing))

    @property
    def is_declared_text(self) -> bool:
        """Whether the user or the source says that the column holds categories."""
        return self.name in self.table.text_columns or self.name in self.table.declared_text

    @property
    def has_signs(self) -> bool:
        """Whether "+" is among the values, so that "-" is one too."""
        texts = self.spellings.distinct
        return texts.holds("+") and bool(texts.matches(r"^\++$").any())

    def texts(self, *, has_signs: bool = False, as_keys: bool = False) -> list[str | None]:
        """Return the distinct texts, with None for those that mean "no value" among words.

        ``as_keys`` spells them so that letter case, stray spaces and a trailing ".0" do not matter.
        """
        self.refuse_uncalculated()
        usual = MISSING - DASHES if has_signs or self.has_signs else MISSING
        distinct = self.spellings.distinct
        texts: list[str | None] = [*(category_keys(distinct) if as_keys else self.spellings.texts)]
        is_missing = is_among(distinct, self.missing_spellings(usual))
        for code in np.flatnonzero(is_missing).tolist():
            texts[code] = None
        return texts

    def numbers(self, usual_decimal: str | None = None) -> Floats:
        """Return floats, NaN where missing. ``usual_decimal`` settles what the file does not."""
        self.refuse_uncalculated()
        values = self._plain_numbers
        if values is None and usual_decimal != "," and self.choices:
            raise self._may_be_choices()
        values = self._unsure_numbers(usual_decimal) if values is None else values
        values = self._written_numbers(usual_decimal) if values is None else values
        values = values + 0.0  # a copy, in which -0.0 is 0.0
        for missing in self._missing_numbers():
            values[values == missing] = np.nan
        if self.bare is None and (infinite := np.flatnonzero(np.isinf(values))).size:
            self._refuse_too_many_digits(infinite[0])
            raise self.fault(
                infinite[0],
                "is not a finite number.",
                "Fix the cell, or pass {missing} if it means that there is no value.",
            )
        return values

    def _refuse_too_many_digits(self, row: int) -> None:
        if (cell := str(self.cells[row])).isdecimal() and len(cell) > sys.float_info.max_10_exp:
            offer = ", or pass {text} if the column holds ids or codes"
            raise self.fault(
                row,
                f"has {len(cell):,} digits, too many for a number.",
                f"Fix the cell{'' if self.table.has_fixed_kinds else offer}.",
            )

    def _may_be_choices(self) -> Refusal:
        row = next(row for row, cell in enumerate(self.cells) if LISTED.fullmatch(cell))
        if self.choices == "choices":
            problem = "lists several choices, and is not a number."
            return self.fault(row, problem, "If it is one, write it with a decimal point.")
        return self.fault(
            row,
            "may be a number with a decimal comma, or a list of the options ticked.",
            "Pass {comma} if it is a number{or_text}.",
            comma=reading("decimal", "comma"),
        )

    def _missing_numbers(self) -> list[float]:
        written = filter(None, map(parse_number, self.table.options.missing))
        values = (number.value(number.mark or self.decimal or ".") for number in written)
        return [value for value in values if value is not None]

    @cached_property
    def bare(self) -> Bare | None:
        """The cells as numbers, if they are text and all are bare digits or missing."""
        if not isinstance(cells := self.cells, Texts):
            return None
        return self.table.bare_reader.read(self.name, cells.trimmed(not self.table.options.trim))

    @cached_property
    def _plain_numbers(self) -> Floats | None:
        """The numbers if they are stored as such, or are bare digits under one certain mark."""
        if (kind := self.cells.dtype.kind) != "T":
            self._settle("." if self.table.separator and kind == "f" else None)
            return np.asarray(self.cells, float)
        if self.bare is None:
            return None
        values, mark, is_certain = self.bare
        if mark:
            if not is_certain or self.table.options.decimal not in (None, mark):
                return None
            if mark == "," and self.choices:
                return None
            self._settle(mark)
        return values

    def _unsure_numbers(self, usual: str | None) -> Floats | None:
        """Return bare numbers such as 1.234, if their mark turns out to be the decimal mark."""
        if self.bare is None or self.bare.is_certain or not isinstance(self.cells, Texts):
            return None
        values, mark, _ = self.bare
        if (sizes := np.abs(np.nan_to_num(values))).max() >= 100:
            sizes[self.cells.matches("[.,]")] = 0
        if mark != (
            self.table.options.decimal or self._likely_mark(mark == ",", sizes.max(), usual)
        ):
            return None
        self._settle(mark)
        return values

    @cached_property
    def choices(self) -> Verdict | None:
        """Whether cells such as ``1,3`` list the options ticked, or may do so."""
        return judge_choices(self)

    def _settle(self, mark: str | None) -> None:
        self.decimal = mark
        if mark == ",":
            self.table.note(f"Read commas in the numbers of {self.table.name} as decimal marks.")

    @cached_property
    def _amounts(self) -> Amounts:
        """The distinct texts as numbers."""
        parse = parse_number if self.table.separator else _parse_stored_number
        if self._has_days:
            parse = parse_duration  # without days, 02:00:00 is a time of day
        return Amounts(self._shapes, self._may_be_number, parse)

    @cached_property
    def _has_days(self) -> bool:
        is_alike = self._shapes.where(lambda shape: " day" in shape and DURATION.fullmatch(shape))
        return any(map(DURATION.fullmatch, self.spellings.distinct[is_alike]))

    @cached_property
    def _may_be_number(self) -> Mask:
        is_alike = self._shapes.where(parse_duration if self._has_days else parse_number)
        return self.is_present & (is_alike | is_among(self.spellings.distinct, frozenset(WORDS)))

    def _written_numbers(self, usual_decimal: str | None) -> Floats:
        mark, amounts = self._decimal_mark(usual_decimal), self._amounts
        units = amounts.units(self.spellings.counts)
        unit = max(units, key=units.__getitem__, default="")
        values = amounts.values(mark or ".")
        is_right = ~np.isnan(values) & amounts.with_unit(lambda each: _same_unit(each, unit))
        if (wrong := np.flatnonzero(self.is_present & ~is_right)).size:
            raise self._not_a_number(wrong, mark, unit)
        self._settle(mark)
        self.unit = unit
        if unit:
            how = "as fractions: 50% is 0.5" if unit == "%" else f"without their unit, {unit!r}"
            self.table.note(f"Read the numbers in {quoted(self.name)} {how}.")
        return values[self.spellings.codes]

    def _not_a_number(self, wrong: Codes, mark: str | None, unit: str) -> Refusal:
        row = self.spellings.first_row(wrong[0])
        self._refuse_too_many_digits(row)
        n_others = int(self.spellings.counts[wrong].sum()) - 1
        kind = "a number"
        if self._amounts.is_number[wrong[0]]:
            if np.isnan(self._amounts.values(mark or ".")[wrong[0]]):
                kind += f" with a decimal {'comma' if mark == ',' else 'point'}"
            else:
                kind += f" in {unit!r} like the rest" if unit else " without a unit like the rest"
        others = f", nor {'is' if n_others == 1 else 'are'} {counted(n_others, 'other cell')}"
        return self.fault(
            row,
            f"is not {kind}{others if n_others else ''}.",
            "Fix the cell; or pass {missing} if it means that there is no value{or_text}.",
        )

    def _decimal_mark(self, usual: str | None) -> str | None:
        """Take the mark from the user, else the column, else the rest of the file, else ask."""
        if self.table.options.decimal:
            return self.table.options.decimal
        amounts, texts = self._amounts, self.spellings.distinct
        unsure = amounts.are_unsure
        largest = np.abs(np.fmax(amounts.point, amounts.comma)[amounts.is_number & ~unsure])
        n_points, n_commas = (self.spellings.counts[amounts.only_with(each)].sum() for each in ".,")
        if n_points or n_commas:
            mark = "." if n_points >= n_commas else ","
            # 1,234 among 0.987 and 1.102 is more likely a slip of the finger than a thousand.
            if largest.max() >= 100 or not unsure.any():
                return mark
            if not (unsure := unsure & texts.matches("," if mark == "." else "[.]")).any():
                return mark
        elif not unsure.any():
            return None
        elif likely := self._likely_mark(texts[unsure].holds(","), largest.max(initial=0), usual):
            return likely
        raise self._either_way(int(unsure.argmax()), "the file does not settle which")

    def refuse_unsure_mark(self, why: str) -> None:
        """Raise if the column has numbers like 1.234, and none that shows its own decimal mark."""
        if self._plain_numbers is None:
            amounts = self._amounts
            is_shown = any(amounts.only_with(mark).any() for mark in ".,")
            if not is_shown and amounts.are_unsure.any():
                raise self._either_way(int(amounts.are_unsure.argmax()), why)

    def _either_way(self, code: int, why: str) -> Refusal:
        point, comma = self._amounts.point[code], self._amounts.comma[code]
        return self.fault(
            self.spellings.first_row(code),
            f"is {point:g} with a decimal point and {comma:g} with a decimal comma, and {why}.",
            "Pass {point} or {comma}, or fix the cell.",
            point=reading("decimal", "point"),
            comma=reading("decimal", "comma"),
        )

    def _likely_mark(self, has_commas: bool, largest: float, usual: str | None) -> str | None:
        """Settle a column in which every number with a mark reads either way, as 1.234 does."""
        elsewhere, has_semicolons = self.table.decimal_marks, self.table.separator == ";"
        if elsewhere == {"."}:
            return "."
        if elsewhere == {","} and (has_commas or has_semicolons):
            return ","
        if usual or elsewhere or has_commas or has_semicolons:
            return usual
        return "." if largest < 100 else None  # 850 beside 1.200 looks like thousands

    def is_numeric(self) -> bool:
        """Tell numbers, even with some cells mistyped, from categories."""
        if self.is_declared_text:
            return False
        if self._plain_numbers is not None or (self.bare and not self.bare.is_certain):
            return True
        if self.choices == "choices":
            self.table.note(f"Read {quoted(self.name)} as categories: its cells list choices.")
            return False
        if not self._may_be_number.any():
            return False
        numbers = np.flatnonzero(self._amounts.is_number)
        units = set(self._amounts.units(self.spellings.counts))
        if len(units) > 3 or (units - {""} and len(units) > 1 and len(numbers) <= 10):
            # "1 year", "2 years" or "12 Broadway": only bare numbers speak for a measurement.
            numbers = np.flatnonzero(self._amounts.with_unit(lambda unit: not unit))
        return self.is_mostly(numbers)

    def is_mostly(self, codes: Codes) -> bool:
        """Tell whether the texts outside ``codes`` look like slips rather than categories."""
        counts = self.spellings.counts
        n_fitting = int(counts[codes].sum())
        n_odd = int(counts[self.is_present].sum()) - n_fitting
        if n_odd == 0:
            return n_fitting > 0
        if n_odd < n_fitting and n_odd <= max(2, n_fitting / 100):
            return True
        # "1", "2", "3+" are categories, but hundreds of values and a few words are not.
        n_odd_texts = int(self.is_present.sum()) - len(codes)
        return len(codes) > 10 and (n_odd_texts <= 3 or n_odd <= n_fitting / 10)

    def labels(self, *, as_written: bool = False) -> list[str | int | float | None]:
        """Return the label that each distinct text stands for."""
        texts = [text and " ".join(text.split()) for text in self.texts()]
        spell = list if as_written else self._usual_spellings
        if self.name in self.table.text_columns:
            return list(spell(texts))
        labels: list[str | int | float | None]
        is_bare = self._amounts.with_unit(lambda unit: not unit)[self.is_present].all()
        are_numbers = is_bare and self.choices != "choices"
        if are_numbers and any(
            fold(t) not in WORDS for t in compress(self.spellings.texts, self.is_present)
        ):
            labels = [*self.number_labels()]
        else:
            labels = [plain_label(text) for text in spell(texts)]
        self._refuse_merged_codes(labels)
        return labels

    def number_labels(self) -> list[int | float | None]:
        """Return the number that each distinct text stands for, whole where it can be."""
        values = np.empty(len(self.spellings.texts))
        values[self.spellings.codes] = self.numbers()
        return [*map(number_label, values.tolist(), self.spellings.texts)]

    def _usual_spellings(self, texts: list[str | None]) -> list[str | None]:
        """Spell each label as the column mostly does."""
        counts = zip(texts, self.spellings.counts.tolist(), strict=True)
        usual = usual_spellings([(text, n) for text, n in counts if text])
        return [text and usual[text] for text in texts]

    def _refuse_merged_codes(self, labels: list[Any]) -> None:
        """Refuse to take the codes 007 and 7 for one label."""
        first: dict[object, str] = {}
        for code, (text, label) in enumerate(zip(self.spellings.texts, labels, strict=True)):
            if text.isdigit() and label is not None and first.setdefault(label, text) != text:
                raise self.fault(
                    self.spellings.first_row(code),
                    f"and {quoted(first[label])} are the same number but may be different codes.",
                    "Write them alike, or pass {text} to keep them apart.",
                )


def _parse_stored_number(text: str) -> Written | None:
    """Read a number from a format whose own numbers have a decimal point wherever it is used."""
    number = parse_number(text)
    if number and number.mark == "." and "," not in text:
        return number._replace(comma=number.point)
    return number


def _same_unit(unit: str, usual: str) -> bool:
    """A currency sign is often typed on some amounts only; a percent sign changes the value."""
    return unit.lower() == usual.lower() or {unit, usual} in [{"", sign} for sign in "$€£¥₹"]
