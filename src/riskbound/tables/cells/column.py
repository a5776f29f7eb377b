"""One column's cells as numbers, labels or ids, or a message that names the cell at fault."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from riskbound._base.inputs import Floats
from riskbound._base.labels import fold, number_label, plain_label, usual_spellings
from riskbound._base.refusal import Message, Refusal
from riskbound._base.words import counted, quoted
from riskbound.tables.cells.choices import LISTED, Verdict, judge_choices
from riskbound.tables.cells.numbers import (
    DURATION,
    EITHER_WAY,
    Written,
    number_text,
    parse_duration,
    parse_number,
)
from riskbound.tables.cells.spellings import (
    DASHES,
    MISSING,
    MISSING_AMONG_NUMBERS,
    UNCALCULATED,
    Spellings,
)
from riskbound.tables.files.grid import TEXT, Cells
from riskbound.tables.read_options import reading

if TYPE_CHECKING:
    from riskbound.tables.table import Table

_LONGEST_OFFERED = 200  # a cell that is cut short would not be the one that the option names
_WORDS = {
    "true": Written(1.0, 1.0, ""),
    "false": Written(0.0, 0.0, ""),
    **dict.fromkeys(("inf", "+inf", "infinity"), Written(math.inf, math.inf, "")),
    **dict.fromkeys(("-inf", "-infinity"), Written(-math.inf, -math.inf, "")),
}


class Column:
    """The cells under one name. Nothing is parsed until it is asked for."""

    def __init__(self, table: "Table", name: str, cells: Cells) -> None:
        self.table, self.name, self.cells = table, name, cells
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
        if self.cells.dtype.kind == "f":
            return Spellings.of(np.array([*map(number_text, self.cells.tolist())], TEXT))
        return Spellings.of(self.cells)

    def missing_spellings(self, usual: frozenset[str] = MISSING_AMONG_NUMBERS) -> frozenset[str]:
        """Return the folded texts that mean "no value", as the user has amended them."""
        options = self.table.options
        return (usual - {*map(fold, options.not_missing)}) | {"", *map(fold, options.missing)}

    @property
    def is_declared_text(self) -> bool:
        """Whether the user or the source says that the column holds categories."""
        return self.name in self.table.text_columns or self.name in self.table.declared_text

    @property
    def has_signs(self) -> bool:
        """Whether "+" is among the values, so that "-" is one too."""
        return any(text and not text.strip("+") for text in self.spellings.texts)

    def texts(self, *, has_signs: bool = False) -> list[str | None]:
        """Return the distinct texts, with None for those that mean "no value" among words."""
        self.refuse_uncalculated()
        usual = MISSING - DASHES if has_signs or self.has_signs else MISSING
        missing = self.missing_spellings(usual)
        return [None if fold(text) in missing else text for text in self.spellings.texts]

    def numbers(self, usual_decimal: str | None = None) -> Floats:
        """Return floats, NaN where missing. ``usual_decimal`` settles what the file does not."""
        self.refuse_uncalculated()
        values = self._plain_numbers
        if values is None and usual_decimal != "," and self.choices:
            raise self._may_be_choices()
        values = self._written_numbers(usual_decimal) if values is None else values
        values = values + 0.0  # a copy, in which -0.0 is 0.0
        for missing in self._missing_numbers():
            values[values == missing] = np.nan
        if (infinite := np.flatnonzero(np.isinf(values))).size:
            raise self.fault(
                infinite[0],
                "is not a finite number.",
                "Fix the cell, or pass {missing} if it means that there is no value.",
            )
        return values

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
    def _plain_numbers(self) -> Floats | None:
        """The numbers if all are bare digits under one certain mark, which is quick to find."""
        if (kind := self.cells.dtype.kind) != "T":
            self._settle("." if self.table.separator and kind == "f" else None)
            return np.asarray(self.cells, float)
        cells, mark = self.cells, "."
        present = cells != ""
        if (values := _floats(cells, present)) is None:
            present = np.strings.isdigit(np.strings.slice(cells, -1, None))
            missing = self.missing_spellings(MISSING_AMONG_NUMBERS if present.any() else MISSING)
            if not all(fold(cell) in missing for cell in set(cells[~present].tolist())):
                return None
            cells = np.where(present, cells, "")
            mark = "," if _holds(cells, ",") else "."
            if mark == "," and _holds(cells, "."):
                return None
            values = _floats(np.strings.replace(cells, mark, "."), present)
        if values is None or _holds(cells, "_"):  # Python would read 2024_01 as a number
            return None
        if _holds(cells, mark):
            is_certain = any(mark in cell and not EITHER_WAY.fullmatch(cell) for cell in cells)
            if not is_certain or self.table.options.decimal not in (None, mark):
                return None
            if mark == "," and self.choices:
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
    def _written(self) -> dict[int, Written | None]:
        """Each distinct text that is not missing, by its code, read as a number."""
        missing = self.missing_spellings()
        parse = parse_number if self.table.separator else _parse_stored_number
        if any(" day" in text and DURATION.fullmatch(text) for text in self.spellings.texts):
            parse = parse_duration  # without days, 02:00:00 is a time of day
        return {
            code: _WORDS.get(key) or parse(text)
            for code, text in enumerate(self.spellings.texts)
            if (key := fold(text)) not in missing
        }

    def _tally(self, attribute: str) -> Counter[Any]:
        """Count the rows by the ``mark`` or the ``unit`` of their numbers."""
        tally: Counter[Any] = Counter()
        for code, number in self._written.items():
            if number is not None:
                tally[getattr(number, attribute)] += int(self.spellings.counts[code])
        return tally

    def _written_numbers(self, usual_decimal: str | None) -> Floats:
        mark = self._decimal_mark(usual_decimal)
        units = self._tally("unit")
        unit = max(units, key=units.__getitem__, default="")
        values = np.full(len(self.spellings.texts), np.nan)
        wrong = []
        for code, number in self._written.items():
            value = number.value(mark or ".") if number else None
            if number is None or value is None or not _same_unit(number.unit, unit):
                wrong.append(code)
            else:
                values[code] = value
        if wrong:
            raise self._not_a_number(wrong, mark, unit)
        self._settle(mark)
        self.unit = unit
        if unit:
            how = "as fractions: 50% is 0.5" if unit == "%" else f"without their unit, {unit!r}"
            self.table.note(f"Read the numbers in {quoted(self.name)} {how}.")
        return values[self.spellings.codes]

    def _not_a_number(self, wrong: list[int], mark: str | None, unit: str) -> Refusal:
        row = self.spellings.first_row(wrong[0])
        n_others = int(self.spellings.counts[wrong].sum()) - 1
        kind = "a number"
        if number := self._written[wrong[0]]:
            if number.value(mark or ".") is None:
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
        numbers = {code: number for code, number in self._written.items() if number}
        unsure = {c: n for c, n in numbers.items() if not n.mark and n.point != n.comma}
        certain = [abs(n.value(n.mark or ".") or 0) for c, n in numbers.items() if c not in unsure]
        marks = self._tally("mark")
        if marks["."] or marks[","]:
            mark = "." if marks["."] >= marks[","] else ","
            # 1,234 among 0.987 and 1.102 is more likely a slip of the finger than a thousand.
            other = "," if mark == "." else "."
            thousands = {c: n for c, n in unsure.items() if other in self.spellings.texts[c]}
            if not thousands or max(certain) >= 100:
                return mark
            unsure = thousands
        elif not unsure:
            return None
        elif likely := self._likely_mark(list(unsure), max(certain, default=0), usual):
            return likely
        raise self._either_way(*next(iter(unsure.items())), "the file does not settle which")

    def refuse_unsure_mark(self, why: str) -> None:
        """Raise if the column has numbers like 1.234, and none that shows its own decimal mark."""
        if self._plain_numbers is None and not set(self._tally("mark")) - {None}:
            for code, number in self._written.items():
                if number and number.point != number.comma:
                    raise self._either_way(code, number, why)

    def _either_way(self, code: int, number: Written, why: str) -> Refusal:
        return self.fault(
            self.spellings.first_row(code),
            f"is {number.point:g} with a decimal point and {number.comma:g} with a decimal "
            f"comma, and {why}.",
            "Pass {point} or {comma}, or fix the cell.",
            point=reading("decimal", "point"),
            comma=reading("decimal", "comma"),
        )

    def _likely_mark(self, unsure: list[int], largest: float, usual: str | None) -> str | None:
        """Settle a column in which every number with a mark reads either way, as 1.234 does."""
        has_commas = any("," in self.spellings.texts[code] for code in unsure)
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
        if self._plain_numbers is not None:
            return True
        if self.choices == "choices":
            self.table.note(f"Read {quoted(self.name)} as categories: its cells list choices.")
            return False
        numbers = [code for code, number in self._written.items() if number]
        units = set(self._tally("unit"))
        if len(units) > 3 or (units - {""} and len(units) > 1 and len(numbers) <= 10):
            # "1 year", "2 years" or "12 Broadway": only bare numbers speak for a measurement.
            numbers = [c for c, number in self._written.items() if number and not number.unit]
        return self.is_mostly(numbers)

    def is_mostly(self, codes: list[int]) -> bool:
        """Tell whether the texts outside ``codes`` look like slips rather than categories."""
        counts = self.spellings.counts
        n_fitting = int(counts[codes].sum())
        n_odd = int(counts[list(self._written)].sum()) - n_fitting
        if n_odd == 0:
            return n_fitting > 0
        if n_odd < n_fitting and n_odd <= max(2, n_fitting / 100):
            return True
        # "1", "2", "3+" are categories, but hundreds of values and a few words are not.
        n_odd_texts = len(self._written) - len(codes)
        return len(codes) > 10 and (n_odd_texts <= 3 or n_odd <= n_fitting / 10)

    def labels(self, *, as_written: bool = False) -> list[str | int | float | None]:
        """Return the label that each distinct text stands for."""
        texts = [text and " ".join(text.split()) for text in self.texts()]
        spell = list if as_written else self._usual_spellings
        if self.name in self.table.text_columns:
            return list(spell(texts))
        labels: list[str | int | float | None]
        is_bare = all(number and not number.unit for number in self._written.values())
        is_bare = is_bare and self.choices != "choices"
        if is_bare and any(fold(self.spellings.texts[c]) not in _WORDS for c in self._written):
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


def _floats(cells: Cells, present: NDArray[np.bool_]) -> Floats | None:
    values = np.full(len(cells), np.nan)
    try:
        with np.errstate(over="ignore"):
            values[present] = (cells if present.all() else cells[present]).astype(np.float64)
    except ValueError:
        return None
    return values if np.isfinite(values[present]).all() else None  # "nan" and "inf" are words


def _holds(cells: Cells, character: str) -> bool:
    return any((np.strings.find(part, character) >= 0).any() for part in (cells[:50], cells[50:]))


def _same_unit(unit: str, usual: str) -> bool:
    """A currency sign is often typed on some amounts only; a percent sign changes the value."""
    return unit.lower() == usual.lower() or {unit, usual} in [{"", sign} for sign in "$€£¥₹"]
