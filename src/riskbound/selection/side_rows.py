"""No certifying row may reach a fit by the side: in a fit parameter, or in a candidate itself."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from os import PathLike
from os.path import isfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from riskbound._base.assumption import Assumption
from riskbound._base.refusal import Option, Refusal
from riskbound.certificate.assumptions import OTHER_ROWS
from riskbound.fitting import Data
from riskbound.fitting.rows import count_rows
from riskbound.selection.held_values import Held, Walk, is_array, names_validation
from riskbound.selection.lookups import column_encoded
from riskbound.selection.row_matching import KnownRows, fractions, row_keys

_FEW = 10  # anything shorter is a setting, even if the table is as short


def refuse_side_rows(
    data: Data, candidates: Sequence[Any], *, is_vouched: bool
) -> list[Assumption]:
    """Refuse arguments that hold rows of ``data``, and return what must be assumed of the others.

    Rows that cannot be compared with ``X`` are refused too, unless ``is_vouched``. Rows so discrete
    that a fresh sample looks like a subset are allowed, as a stated assumption.
    """
    judge, assumptions = _Judge(data), list[Assumption]()
    for found, is_fit_param in _arguments(data, candidates, judge):
        for held, doubt in judge.doubts(found, is_fit_param):
            if doubt and not is_vouched:
                raise Refusal(
                    f"{held.name} may hold rows that certify, and cannot be compared with X: "
                    f"{doubt}.",
                    "Leave it out; or, if it is independent of every row of X, pass {independent}, "
                    "which the certificate then records.",
                    independent=Option("independent", True),
                )
            assumptions.append(OTHER_ROWS(argument=held.name))
    return list(dict.fromkeys(assumptions))


def _arguments(
    data: Data, candidates: Sequence[Any], judge: "_Judge"
) -> Iterator[tuple[list[Held], bool]]:
    """Yield what the fit parameters hold, and then what each candidate does."""
    walk, found = Walk(judge.width, judge.columns, is_fit_param=True), list[Held]()
    sliced = data.params([0]) if data.fit_params else {}
    for name, value in data.fit_params.items():
        is_named, is_sliced = names_validation(name), sliced[name] is not value
        if is_sliced and judge.is_safely_sliced(name, walk.as_array(value), is_named):
            continue
        is_raw = all(_sees_raw(candidate, name) for candidate in candidates)
        is_file = isinstance(value, str | PathLike) and isfile(value)  # noqa: PTH113
        if is_file and (is_named or name.endswith("model")):  # such as init_model
            found.append(Held(name, Path(value), is_opaque=True))
            continue
        found += walk.find(Held(name, value, is_raw, is_named))
    yield found, True
    judge.refuse_lookups(walk.lookups)
    walk = Walk(judge.width, judge.columns, is_fit_param=False)
    for candidate in candidates:
        if found := list(walk.find(Held(type(candidate).__name__, candidate))):
            yield found, False
    judge.refuse_lookups(walk.lookups)


def _sees_raw(estimator: Any, name: str) -> bool:
    """Say whether the fit parameter ``name`` is meant to look like ``X`` itself."""
    if not isinstance(estimator, Pipeline):
        inner = estimator.get_params().values() if hasattr(estimator, "get_params") else ()
        return all(_sees_raw(each, name) for each in inner if isinstance(each, Pipeline))
    is_transformed_too = name in (estimator.transform_input or ())
    head, _, rest = name.partition("__")
    for step_name, step in estimator.steps[:-1]:
        if step_name == head:
            return _sees_raw(step, rest)
        if hasattr(step, "transform") and not is_transformed_too:
            return False
    return _sees_raw(estimator.steps[-1][1], rest or name)


class _Judge:
    """Compares what was found with the rows. Nothing is hashed until something needs it."""

    def __init__(self, data: Data) -> None:
        self._data, self._n_rows, self._rows = data, count_rows(data.X), KnownRows(data.X)
        self.columns = _column_names(data.X)
        self.width = _width(data.X)

    def is_safely_sliced(self, name: str, array: Any, is_validation: bool) -> bool:
        """Say whether a parameter that is sliced with the rows gives each row only its own."""
        if array is None or not self._is_table(array):
            return True
        if (table := self._like_x(array)) is not None:
            if np.array_equal(row_keys(table), self._rows.keys):
                return True
            self._refuse_rows(name, array)
        return not is_validation

    def doubts(self, found: Sequence[Held], is_fit_param: bool) -> Iterator[tuple[Held, str]]:
        """Refuse what holds rows. Yield what may, with the reason if it could not be compared."""
        arrays = [held for held in found if not held.is_opaque and all(held.value.shape)]
        tables = [held for held in arrays if self._is_table(held.value)]
        vectors = [held for held in arrays if not any(held is table for table in tables)]
        lengths = {count_rows(held.value) for held in vectors}
        for held in tables:
            self._refuse_rows(held.name, held.value)

        def is_set(held: Held) -> bool:
            size, is_own = count_rows(held.value), not held.is_library_setting
            is_paired = size in lengths or (is_fit_param and size != _width(held.value))
            return held.is_validation or (size >= _FEW and is_own and is_paired)

        sets = [held for held in tables if is_set(held)]
        # A validation set of other rows may happen to be as long as X.
        is_as_long = any(
            count_rows(each.value) == self._n_rows
            and (each.is_validation or self._n_rows in lengths)
            for each in sets
        )
        for held in vectors:
            self._refuse_vector(held)
        for held in arrays:
            is_other = is_as_long and held.is_raw and (_width(held.value) == 1 or self._fits(held))
            if not is_other:
                self._refuse_unsliced(held)
        for held in found:
            if held.is_opaque:
                self._refuse_labels(held)
                yield held, f"this {type(held.value).__name__} does not show its rows"
        for held in sets:
            if not self._fits(held):
                yield held, "it has other columns"
            elif not held.is_raw:
                yield held, "it goes to a step behind transformers"
            elif self._rows.could_be_in(self._like_x(held.value)):
                yield held, ""

    def refuse_lookups(self, found: Sequence[Held]) -> None:
        """Refuse a target encoding that was made from all the rows."""
        # Each candidate of a grid has a copy of its own.
        for held in {tuple(held.value.items()): held for held in found}.values():
            if (column := column_encoded(held.value, self._data.X, self._data.y)) is not None:
                raise Refusal(
                    f"{held.name} holds the average target for each value of column {column!r}, "
                    "over all the rows. So rows that certify would reach a fit, and the guarantee "
                    "could be false. Put a TargetEncoder in the pipeline instead."
                )

    def _is_table(self, array: Any) -> bool:
        if len(array.shape) > 1:
            return _width(array) > 1 or self.width == 1
        if _width(array) > 1:  # records
            return True
        return self.width == 1 and _is_text(array) and _is_text(self._data.X)

    def _fits(self, held: Held) -> bool:
        names = _column_names(held.value)
        is_renamed = names and self.columns and set(names) != set(self.columns)
        return _width(held.value) == self.width and not is_renamed

    def _like_x(self, table: Any) -> Any:
        """Return ``table`` with the columns of ``X`` in their order, or None if it lacks them."""
        names = _column_names(table)
        if names and self.columns and names != self.columns and set(names) >= set(self.columns):
            return table[self.columns]
        return table if _width(table) == self.width else None

    def _refuse_rows(self, name: str, table: Any) -> None:
        if (alike := self._like_x(table)) is not None:
            is_held = self._rows.are_in(alike)
        else:
            shared = [each for each in _column_names(table) or () if each in (self.columns or ())]
            is_held = bool(shared) and KnownRows(self._data.X[shared]).are_in(table[shared])
        if is_held:
            raise _holds(name, "rows of X")

    def _refuse_vector(self, held: Held) -> None:
        """Refuse the targets, or enough of their exact values; or one row of ``X``."""
        values = np.ravel(held.value)
        if held.is_library_setting:
            return
        if len(values) == self.width > 1 and fractions(values).size:
            self._refuse_rows(held.name, values[None])
        if len(values) < _FEW:
            return
        is_y = len(values) == self._n_rows and np.array_equal(row_keys(values), self._y_keys)
        exact = fractions(values)
        is_part = exact.size >= _FEW and not _is_grid(values) and self._exact_y.table.size
        if is_y or (is_part and self._exact_y.are_in(exact)):
            raise _holds(held.name, "targets from y")

    def _refuse_labels(self, held: Held) -> None:
        labels = None
        with suppress(Exception):  # the holder's own method may be missing, or raise anything
            labels = np.asarray(held.value.get_label())
        if is_array(labels):
            self._refuse_vector(Held(held.name, labels))

    def _refuse_unsliced(self, held: Held) -> None:
        value = held.value
        if count_rows(value) != self._n_rows or self._n_rows < _FEW or held.is_library_setting:
            return
        if len(value.shape) == 1 and (self._n_rows == self.width or _is_grid(value)):
            return  # one entry for each column, or values to try
        raise Refusal(
            f"{held.name} has an entry for each of the {self._n_rows:,} rows, and would reach "
            "every fit whole, with the rows that certify. Pass it to fit as a parameter of its "
            "own, as sample_weight is, so that it is sliced with the rows; or make it a column of "
            "X. A validation set must be other rows than those of X."
        )

    @cached_property
    def _y_keys(self) -> Any:
        return row_keys(self._data.y)

    @cached_property
    def _exact_y(self) -> KnownRows:
        return KnownRows(fractions(self._data.y))


def _holds(name: str, what: str) -> Refusal:
    return Refusal(
        f"{name} holds {what}, so rows that certify would reach a fit, and the guarantee could "
        "be false. Take those rows out of X before the search, or let the estimator split a "
        "validation set from the rows that it is fitted on."
    )


def _column_names(table: Any) -> list[Any] | None:
    return list(table.columns) if hasattr(table, "columns") else None


def _width(table: Any) -> int:
    if not hasattr(table, "shape"):
        first = table[0]
        return len(first) if isinstance(first, list | tuple) else int(getattr(first, "size", 1))
    fields = table.dtype.names if isinstance(table, np.ndarray) else None
    return len(fields) if fields else int(np.prod(table.shape[1:]))


def _is_text(values: Any) -> bool:
    """Say whether rows are single objects, such as documents, and not numbers or class labels."""
    if len(getattr(values, "shape", (0,))) > 1:
        return False
    head = list(values.iloc[:50] if isinstance(values, pd.Series) else values[:50])
    return all(isinstance(each, str | dict) for each in head) and (
        len(set(map(str, head))) > len(head) / 2
    )


def _is_grid(values: Any) -> bool:
    """Say whether numbers rise or fall at every step, as a list of settings to try does."""
    try:
        steps = np.diff(np.asarray(values, dtype=float))
    except (TypeError, ValueError):
        return False
    return bool((steps > 0).all() or (steps < 0).all())
