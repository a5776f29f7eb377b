"""Telling the answers to "tick all that apply", such as ``1,3``, from decimal commas."""

import re
from collections.abc import Iterable
from itertools import islice
from typing import TYPE_CHECKING, Literal, NamedTuple

from riskbound._base.labels import fold

if TYPE_CHECKING:
    from riskbound.tables.cells.column import Column

Verdict = Literal["choices", "either"]
_OPTION = r"[1-9]?\d"
LISTED = re.compile(rf"{_OPTION}((, ?|; ?|\|| ){_OPTION})+")
_ANSWER = re.compile(rf"{_OPTION}|{LISTED.pattern}")
_MOST_OPTIONS = 30


class Lists(NamedTuple):
    """What a column's cells with several options are like."""

    are_numbers: bool  # each could be a number with a decimal comma
    are_regular: bool  # the options after the commas are several, and all of them come first too
    are_rising: bool


def judge_choices(column: "Column") -> Verdict | None:
    """Say whether a column lists choices, or may either do that or hold numbers, or does not."""
    table, decimal = column.table, column.table.options.decimal
    if (table.has_fixed_kinds and table.options.edition < 2) or not (lists := lists_in(column)):
        return None
    if not lists.are_numbers or decimal == ".":
        return "choices"
    if decimal == ",":
        return None
    if table.marks_beside_lists == {"."}:
        return "choices"
    expects_commas = "," in table.marks_beside_lists or table.separator == ";"
    is_open = lists.are_regular and (lists.are_rising or not expects_commas)
    return "either" if is_open and not table.has_fixed_kinds else None


def lists_in(column: "Column") -> Lists | None:
    """Describe a column that, taken by itself, could list choices."""
    # The first cells rule out most columns, and spare finding their distinct texts.
    if column.cells.dtype.kind != "T" or _answers(column, islice(column.cells, 50)) is None:
        return None
    answers = _answers(column, column.spellings.texts) or {}
    lists = {text: picks for text, picks in answers.items() if len(picks) > 1}
    options = {pick for picks in answers.values() for pick in picks}
    if not lists or len(options) > _MOST_OPTIONS:
        return None
    later = {picks[1] for picks in lists.values()}
    strangers = later - {picks[0] for picks in answers.values()}
    if max(options) - 1 in options:  # the last option may never come first
        strangers.discard(max(options))
    are_numbers = all(re.fullmatch(r"\d+,\d+", text) for text in lists)
    counts = zip(column.spellings.texts, column.spellings.counts, strict=True)
    # In 72,5 and 80,1 what follows the comma is unlike what precedes it. One "1 3" is a slip.
    is_unlike = 2 * len(strangers) >= len(later)
    if is_unlike if are_numbers else sum(n for text, n in counts if text in lists) <= 2:
        return None
    are_rising = all(picks == sorted(picks) for picks in lists.values())
    return Lists(are_numbers, len(later) > 1 and not strangers, are_rising)


def _answers(column: "Column", texts: Iterable[str]) -> dict[str, list[int]] | None:
    """Return the options in each text, or None if any is no list of distinct options."""
    missing, answers = column.missing_spellings(), {}
    for text in texts:
        if _ANSWER.fullmatch(text):
            picks = answers[text] = [*map(int, re.findall(r"\d+", text))]
            if len(set(picks)) < len(picks):
                return None
        elif fold(text) not in missing:
            return None
    return answers
