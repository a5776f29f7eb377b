"""Named columns with their places in the file, typed only when they are asked for."""

import difflib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import takewhile
from typing import Any

import numpy as np
from numpy.typing import NDArray

from riskbound._base.labels import fold
from riskbound._base.refusal import Either, Message, Option, Refusal
from riskbound._base.words import listing, quoted
from riskbound.tables.cells.bare import BareReader
from riskbound.tables.cells.choices import lists_in
from riskbound.tables.cells.column import Column
from riskbound.tables.cells.numbers import parse_number
from riskbound.tables.cells.spellings import MISSING, MISSING_AMONG_NUMBERS, amended
from riskbound.tables.files.unread import Columns, Stored
from riskbound.tables.read_options import READING, ReadOptions


@dataclass(eq=False, repr=False)
class Table:
    """The data rows of a file or a frame, from :func:`read_table` or :func:`as_table`.

    A column is parsed when it is asked for, so a fault in an unused one stops nobody.

    Attributes
    ----------
    name : str
        What messages call the file.
    notes : list of str
        What was skipped or assumed. Parsing a column can add to it, so print it last.
    """

    name: str
    cells: Mapping[str, Stored]
    lines: NDArray[np.int64]
    options: ReadOptions
    unit: str = "line"
    separator: str | None = None
    declared_text: frozenset[str] = frozenset()
    notes: list[str] = field(default_factory=list)
    is_frame: bool = False
    held: Mapping[str, str] = field(default_factory=dict)  # in a frame, as pandas infers it
    has_fixed_kinds: bool = False  # training has settled which columns hold categories
    spared: frozenset[str] = frozenset()  # columns that are read only when they are asked for

    @property
    def columns(self) -> list[str]:
        """The column names, in the file's order."""
        return list(self.cells)

    @property
    def n_rows(self) -> int:
        """The number of data rows."""
        return len(self.lines)

    def place(self, row: int) -> str:
        """Say where a row, counted from 0, stands in the file: "line 171"."""
        return f"{self.unit} {self.lines[row]}"

    def note(self, sentence: str) -> None:
        """Add to the notes, once."""
        if sentence not in self.notes:
            self.notes.append(sentence)

    def find(self, name: str) -> str | None:
        """Return the column that ``name`` means, in any letter case and spacing, or None."""
        if name.strip() in self.cells:
            return name.strip()
        matches = self._by_folded_name.get(fold(name), [])
        first = next(iter(self.cells))
        if not matches and fold(first) == f"# {fold(name)}":  # as numpy.savetxt writes
            return first
        if len(matches) > 1:
            raise Refusal(
                f"{quoted(name)} could mean {listing(matches)} in {self.name}. Type it exactly."
            )
        return matches[0] if matches else None

    @cached_property
    def _by_folded_name(self) -> dict[str, list[str]]:
        names: dict[str, list[str]] = {}
        for column in self.cells:
            names.setdefault(fold(column), []).append(column)
        return names

    def resolve(self, name: str) -> str:
        """Return the column that ``name`` means, or raise with the nearest names."""
        name = str(name)
        if (found := self.find(name)) is not None:
            return found
        unknown = f"{self.name} has no column {quoted(name)}."
        if not self.options.header:
            span = f" columns go by number, from {self.columns[0]} to {self.columns[-1]}."
            raise Refusal(unknown, Message.of("With ", READING["header"], ",", span))
        parts = name.split(",")
        if len(parts) > 1 and all(self.find(part) is not None for part in parts):
            several = Either("give a list", "repeat the option with each")
            raise Refusal(unknown, "For several columns, {several}.", several=several)
        near = difflib.get_close_matches(fold(name), self._by_folded_name)
        if near:
            unknown += f" Did you mean {listing(self._by_folded_name[key][0] for key in near)}?"
        if self.is_frame:
            fix = ""
        elif name.isdigit():
            fix = "If those are data and not names, pass {header}."
        elif len(self.cells) == 1:
            fix = "If that is several names, pass {separator}."
        else:
            fix = "" if near else "If the names are on another {unit}, pass {header_line}."
        unknown += f" Its columns are {listing(self.columns, 30)}."
        raise Refusal(unknown, fix, unit=self.unit, **READING)

    def column(self, name: str) -> Column:
        """Return a column's cells with the means to parse them."""
        name = self.resolve(name)
        return Column(self, name, self.cells[name])

    def numbers(self, name: str) -> NDArray[np.float64]:
        """Return a column as floats, NaN where missing. True and false are 1 and 0.

        Raises
        ------
        ValueError
            Naming the first cell that is not a finite number.
        """
        return self.column(name).numbers()

    def labels(self, name: str, *, as_written: bool = False) -> NDArray[Any]:
        """Return a column as class labels, None where missing.

        ``1`` and ``1.0`` are the number 1. ``Yes`` and `` yes`` are one text, as the column
        mostly spells it. With
        ``as_written``, letter case is kept, for a caller that matches spellings itself. The array
        is numeric if every label is a number, and holds objects otherwise.
        """
        column = self.column(name)
        labels = column.labels(as_written=as_written)
        kinds = set(map(type, labels))
        if kinds <= {int, float} and all(abs(label) < 2**53 for label in labels):  # type: ignore[arg-type]
            return column.spellings.spread(labels, float if float in kinds else int)
        return column.spellings.spread(labels)

    def ids(self, name: str) -> NDArray[Any]:
        """Return a column's text exactly, but for stray spaces, with None where missing."""
        column = self.column(name)
        return column.spellings.spread(column.texts())

    def take(self, rows: NDArray[Any]) -> "Table":
        """Return some of the rows, as a table that shares this one's notes."""
        return replace(self, cells=Columns(self.cells, np.array(rows)), lines=self.lines[rows])

    @cached_property
    def bare_reader(self) -> BareReader:
        """What reads the columns of bare digits."""
        changes = tuple(self.options.missing), tuple(self.options.not_missing)
        names = [name for name in self.cells if name not in self.spared]
        return BareReader(
            Columns(self.cells, names=names) if self.spared else self.cells,
            amended(MISSING_AMONG_NUMBERS, *changes),
            amended(MISSING, *changes),
        )

    @cached_property
    def text_columns(self) -> frozenset[str]:
        """The columns that the user or the file declares to be text."""
        named = frozenset(map(self.resolve, self.options.text))
        return named if self.is_frame else named | self.declared_text

    @cached_property
    def decimal_marks(self) -> set[str]:
        """The decimal marks that a sample of the numeric columns shows beyond doubt."""
        shown = self._marks_by_column.items()
        return set().union(*(m for n, m in shown if "," not in m or not self.column(n).choices))

    @cached_property
    def marks_beside_lists(self) -> set[str]:
        """Those of the columns that cannot be lists of choices. A stored float has a point."""
        shown = self._marks_by_column.items()
        marks = set().union(*(m for n, m in shown if "," not in m or not lists_in(self.column(n))))
        return marks or {"." for cells in self.cells.values() if cells.dtype.kind == "f"}

    @cached_property
    def _marks_by_column(self) -> dict[str, set[str]]:
        marks: dict[str, set[str]] = {}
        is_short = self.n_rows < 500 and not (self.options.missing or self.options.not_missing)
        for name, cells in self.cells.items():
            if is_short and (bare := self.column(name).bare):
                marks[name] = {bare.mark} if bare.mark and bare.is_certain else set()
            elif cells.dtype.kind == "T":
                sample = set(cells[:: 1 + len(cells) // 500].tolist())
                values = [text for text in sample if fold(text) not in MISSING_AMONG_NUMBERS]
                numbers = [*takewhile(bool, map(parse_number, values))]
                if len(numbers) == len(values):
                    marks[name] = {number.mark for number in numbers if number and number.mark}
            elif self.separator and cells.dtype.kind == "f":
                marks[name] = {"."}
        return marks


def column_name(given: Any, option: str) -> Any:
    """Refuse a column's values where its name is wanted."""
    if not isinstance(given, str | int | None):
        raise Refusal(
            Option(option),
            "takes the name of a column of the table, not a {kind}. Add the values to the table as "
            "a column.",
            kind=type(given).__name__,
        )
    return given


def column_names(given: Any, option: str) -> list[str]:
    """Return one name or several as a list."""
    several = given if isinstance(given, list | tuple) else [] if given is None else [given]
    return [column_name(each, option) for each in several]
