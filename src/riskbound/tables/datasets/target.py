"""The column to predict: classes or quantities, and which rows have it."""

import numpy as np
import pandas as pd

from riskbound._base.inputs import Floats, factorise
from riskbound._base.labels import fold
from riskbound._base.refusal import Message, Option, Refusal
from riskbound._base.task import MOST_NUMBERED_CLASSES, choose_task
from riskbound._base.words import counted, listing, quoted
from riskbound.tables.cells.column import Column
from riskbound.tables.cells.numbers import number_text, parse_number
from riskbound.tables.files.grid import Cells
from riskbound.tables.read_options import reading

_AS_CLASSES, _AS_QUANTITIES = Option("task", "classification"), Option("task", "regression")
_ANSWERS = ({"yes", "no"}, {"true", "false"})
_BY_PROGRAMS, _SHARE_OF_A_CLASS = ("nan", "NaN", "NaT", "NULL"), 0.05
_STAND_INS = (-99999, -9999, -999, -200, -99, 999, 9999, 99999, 999999)


def read_target(column: Column, task: str | None) -> tuple[Cells, Cells, str]:
    """Return the targets of the rows that have one, a mask of those rows, and the task."""
    is_guess = task is None
    if task == "regression" and not any(map(parse_number, filter(None, column.spellings.texts))):
        raise Refusal(
            f"Column {quoted(column.name)} of {column.table.name} holds no numbers, so it cannot "
            "be a regression target.",
            "Leave out {task}, or choose another {target}.",
        )
    if task == "regression" or column.is_numeric():
        values = column.numbers()
        present = ~np.isnan(values)
        task = choose_task(task, values[present])
        if task == "regression":
            _refuse_stand_in(column, values)
            y = values[present]
            distinct = pd.unique(y)
    if task != "regression":
        task = choose_task(task, column.spellings.texts[:1])
        labels, codes = np.array(column.labels(), object), column.spellings.codes
        is_label = np.not_equal(labels, None)  # type: ignore[call-overload]
        classes = _classes(labels[is_label], n_spellings=len(set(column.texts()) - {None}))
        present, distinct = is_label[codes], pd.unique(classes)
        y = classes[(np.cumsum(is_label) - 1)[codes[present]]]
        _refuse_missing_class(column, distinct)
    _refuse_unlearnable(column, distinct, len(y), task)
    if is_guess:
        column.table.note(_explain_guess(column.name, distinct, task))
    return y, present, task


def own_labels(column: Column, y: Cells) -> Cells:
    """Return the classes ``y`` as the Booleans or the digit strings that a frame holds.

    They stay as they are if that would split a class or change their order, as "10" < "2" would.
    """
    held = column.table.held.get(column.name)
    if held == "boolean" and y.dtype == object:
        return np.asarray(y == "True")
    if held == "string" and y.dtype.kind == "i":
        texts = column.cells.astype(object)
        if np.array_equal(factorise(texts)[1], factorise(y)[1]):
            return texts
    return y


def _classes(labels: Cells, n_spellings: int) -> Cells:
    """Return whole numbers if every class is one, and otherwise text, as classifiers need."""
    distinct = set(labels.tolist())
    if all(isinstance(label, int) and abs(label) < 2**63 for label in distinct):
        return labels.astype(np.int64)
    names = [*map(str, distinct)]
    # Stray capitals must not reorder the classes, since ties and the positive class go by order.
    is_reordered = n_spellings > len(names) and sorted(names) != sorted(names, key=fold)
    spelt = {label: fold(str(label)) if is_reordered else str(label) for label in distinct}
    return np.array([spelt[label] for label in labels.tolist()], object)


def _refuse_unlearnable(column: Column, distinct: Cells, n_rows: int, task: str) -> None:
    where = f"Column {quoted(column.name)} of {column.table.name}"
    if n_rows == 0:
        raise Refusal(f"{where} has no values.", "Give {target} the column to predict.")
    if len(distinct) == 1:
        raise Refusal(
            f"{where} is {quoted(distinct[0])} wherever it is filled in, so there is nothing to "
            "learn.",
            "Add rows with another value (an empty cell is not a class), or choose another "
            "{target}.",
        )
    if task == "classification" and len(distinct) > max(MOST_NUMBERED_CLASSES, n_rows / 2):
        other = Message.of(", or pass ", _AS_QUANTITIES, " if they are quantities")
        raise Refusal(
            f"{where} has {len(distinct):,} different values in {n_rows:,} rows, too many to be "
            f"classes: {listing(distinct.tolist(), 3)}.",
            "Choose another {target}{other}.",
            other=other if column.is_numeric() else "",
        )


def _refuse_missing_class(column: Column, y: Cells) -> None:
    """NA is also North America and sodium. Leaving out a whole class would flatter any model."""
    labels = sorted(set(y.tolist())) if y.dtype == object else []
    if not labels or (classes := {*map(fold, labels)}) in _ANSWERS:
        return
    are_short = 2 <= max(map(len, classes)) <= 5
    declared, spellings = {*map(fold, column.table.options.missing)}, column.spellings
    for code, (text, read) in enumerate(zip(spellings.texts, column.texts(), strict=True)):
        if read is not None or not text.isalpha() or text in _BY_PROGRAMS or fold(text) in declared:
            continue
        is_alike = are_short and all(_is_code_like(label, text) for label in labels)
        is_common = spellings.counts[code] >= _SHARE_OF_A_CLASS * len(column.cells)
        if is_alike or (is_common and not _is_the_files_blank(column, text)):
            raise column.fault(
                spellings.first_row(code),
                f"is the target of {counted(int(spellings.counts[code]), 'row')}, beside the "
                f"classes {listing(labels, 5)}.",
                "Pass {real} if it is a class, or {missing} if it means that there is no value.",
                real=reading("not_missing", (text,)),
            )


def _is_the_files_blank(column: Column, text: str) -> bool:
    """Tell whether this column has other missing cells, or other columns have ``text``."""
    if column.texts().count(None) > 1:
        return True
    others = (cells for name, cells in column.table.cells.items() if name != column.name)
    return any(cells.dtype.kind == "T" and (cells == text).any() for cells in others)


def _is_code_like(label: str, text: str) -> bool:
    return label.isupper() if text.isupper() else text.istitle() and label.istitle()


def _refuse_stand_in(column: Column, values: Floats) -> None:
    """A guarantee on predicting -999, written for "not measured", would be about nothing real."""
    real = {*map(fold, column.table.options.not_missing)}
    for stand_in in _STAND_INS:
        rows = np.flatnonzero(values == stand_in)
        others = values[(values != stand_in) & ~np.isnan(values)]
        if not rows.size or len(others) < 20 or str(stand_in) in real:
            continue
        if np.all(others / stand_in < 0.5) and (rows.size > 1 or stand_in < 0 <= others.min()):
            raise column.fault(
                rows[0],
                f"is the target of {rows.size:,} of the rows, while the rest lie between "
                f"{number_text(others.min())} and {number_text(others.max())}.",
                "Pass {absent} if it means that there is no value, or {real} if it is real.",
                absent=reading("missing", (str(stand_in),)),
                real=reading("not_missing", (str(stand_in),)),
            )


def _explain_guess(name: str, y: Cells, task: str) -> str:
    distinct = sorted(set(y.tolist()))
    why = f"Task: {task}, as {quoted(name)} holds {len(distinct):,}"
    if task == "regression":
        return Message.of(f"{why} different numbers. If they are classes, pass ", _AS_CLASSES, ".")
    why += f" classes: {listing(distinct)}."
    if y.dtype.kind == "i" and len(distinct) > 2:
        return Message.of(why, " If they are quantities, pass ", _AS_QUANTITIES, ".")
    return why
