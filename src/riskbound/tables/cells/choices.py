"""Telling the answers to "tick all that apply", such as ``1,3``, from decimal commas."""

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal

from riskbound._base.labels import fold

if TYPE_CHECKING:
    from riskbound.tables.cells.column import Column

Verdict = Literal["choices", "either"]
_OPTION = r"[1-9]?\d"
LISTED = re.compile(rf"{_OPTION}((, ?|; ?|\|| ){_OPTION})+")
_ANSWER = re.compile(rf"{_OPTION}|{LISTED.pattern}")
_MOST_OPTIONS = 30


def judge_choices(column: "Column") -> Verdict | None:
    """Say whether a column lists choices, or may either do that or hold numbers, or does not."""
    table = column.table
    if column.cells.dtype.kind != "T" or (table.has_fixed_kinds and table.options.edition < 2):
        return None
    # The first cells rule out most columns, and spare finding their distinct texts.
    if _answers(column, column.cells[:50].tolist()) is None:
        return None
    answers = _answers(column, column.spellings.texts) or {}
    lists = {text: picks for text, picks in answers.items() if len(picks) > 1}
    options = {pick for picks in answers.values() for pick in picks}
    leading = {picks[0] for picks in answers.values()}
    if not lists or len(options) > _MOST_OPTIONS:
        return None
    if not all(re.fullmatch(r"\d+,\d+", text) for text in lists):  # so it is not all numbers
        counts = zip(column.spellings.texts, column.spellings.counts, strict=True)
        return "choices" if sum(n for text, n in counts if text in lists) > 2 else None
    # In 72,5 and 80,1 what follows the comma is unlike what precedes it.
    later = {picks[1] for picks in lists.values()}
    strangers = later - leading
    if max(options) - 1 in options:  # the last option may never come first
        strangers.discard(max(options))
    if table.options.decimal == "," or 2 * len(strangers) >= len(later):
        return None
    marks = {
        m for name, shown in table.marks_by_column.items() if name != column.name for m in shown
    }
    has_floats = any(cells.dtype.kind == "f" for cells in table.cells.values())
    if table.options.decimal == "." or ("," not in marks and ("." in marks or has_floats)):
        return "choices"
    # Decimals that are this regular are rare, but halves are not.
    is_regular = len(later) > 1 and not strangers
    is_rising = all(first < second for first, second in lists.values())
    expects_commas = "," in marks or table.separator == ";"
    is_open = is_regular and (is_rising or not expects_commas) and not table.has_fixed_kinds
    return "either" if is_open else None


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
