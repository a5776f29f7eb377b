"""The truth, and several models' predictions or probabilities, on the same items."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from riskbound._base.labels import fold, plain_label
from riskbound._base.refusal import Option, Refusal
from riskbound._base.words import listing, quoted
from riskbound.tables.datasets import complete
from riskbound.tables.datasets.joined import JoinedTables
from riskbound.tables.datasets.paired_scores import ITEM_NAMES, split_models, usual_column
from riskbound.tables.datasets.result_files import ResultFile
from riskbound.tables.table import Table, column_names

Place = tuple[Table, str]  # a table, and one of its columns


@dataclass(frozen=True)
class PairedOutputs:
    """Tables in one order of items, and by option, where each model's output is."""

    joined: JoinedTables
    places: dict[str, dict[str, Place]]
    model: str | None


def paired_outputs(
    files: Sequence[ResultFile],
    outputs: Mapping[str, Any],
    *,
    truth: str,
    model: str | None,
    item: str | None,
    group: str | None,
) -> PairedOutputs:
    """Find each model's columns. ``outputs`` maps an option to the columns that it names.

    Several columns are a model each. One column is in every model's file, or rows.
    """
    if files[0].is_log:
        raise Refusal("A log holds scores, not predictions.", "Choose one with {score}.")
    named = {option: _named(files, given, option) for option, given in outputs.items() if given}
    if not named:
        raise Refusal("", "{truth} needs each model's {prediction} or {probability}.")
    if len(is_wide := {len(columns) > 1 for columns in named.values()}) > 1:
        raise Refusal("", "Give {prediction} and {probability} for the same models.")
    if len(files) > 1 or is_wide == {False}:
        item = item or usual_column(files[0].table, ITEM_NAMES, "item")
    if is_wide == {True}:
        if model is not None:
            raise Refusal("Several columns are a model each.", "Name one, or leave out {model}.")
        joined = JoinedTables.join(files, item, {}, group)
        places = {
            option: {name: (joined.holding(each, last=True), each) for name, each in own.items()}
            for option, own in named.items()
        }
        _check_names(named)
    else:
        columns = {option: next(iter(own.values())) for option, own in named.items()}
        joined, places, model = _by_rows(files, columns, model, item)
    _refuse_shared([(joined.holding(truth), truth)], places)
    return PairedOutputs(joined, places, model)


def _named(files: Sequence[ResultFile], given: Any, option: str) -> dict[str, str]:
    """Return columns by their models' names: their own, or that in ``NAME=COLUMN``."""
    if isinstance(given, Mapping):
        pairs = [(str(name), column) for name, column in given.items()]
    else:
        pairs = []
        for text in map(str, column_names(given, option)):
            found = next(filter(None, (file.table.find(text) for file in files)), None)
            name, is_named, column = text.partition("=")
            pairs.append(
                (name.strip(), column) if is_named and not found else (found or text, text)
            )
    if len(named := dict(pairs)) < len(pairs):
        raise Refusal(Option(option), "names a model twice. Give each once.")
    return named


def _check_names(named: Mapping[str, Mapping[str, str]]) -> None:
    first, *others = named.values()
    if others and others[0].keys() != first.keys():
        raise Refusal(
            f"It is not clear which of {listing(first)} goes with which of {listing(others[0])}.",
            "Name the model of each column, as in {predicted} and {scored}.",
            predicted=Option("prediction", "old=COLUMN"),
            scored=Option("probability", "old=COLUMN"),
        )


def _by_rows(
    files: Sequence[ResultFile], columns: Mapping[str, str], model: str | None, item: str | None
) -> tuple[JoinedTables, dict[str, dict[str, Place]], str | None]:
    """Join long tables, or a file for each model, with any file that has only the truth."""
    everything = JoinedTables([file.table for file in files])
    first, *_ = (everything.holding(column) for column in columns.values())
    own = [file for file in files if any(map(file.table.find, columns.values()))]
    model = model or usual_column(first, ["model"], "model")
    if model is None and len(own) == 1:
        raise Refusal(
            "That is one model.",
            "Repeat {option} with each model's column, give a file for each, or name the column of "
            "models with {model}.",
            option=Option(next(iter(columns))),
        )
    if item is None:
        raise Refusal("Outputs are paired by item id.", "Name its column with {item}.")
    if model is None:
        tables = {file.name: file.table for file in own}
    else:
        split = split_models(own, model).items()
        tables = {n: replace(each, name=f"{each.name} (model {quoted(n)})") for n, each in split}
    shared = [file for file in files if not any(file is each for each in own)]
    parts = [*shared, *(ResultFile(name, table) for name, table in tables.items())]
    joined = JoinedTables.join(parts, item, {}, None, if_repeated="Give each row an id of its own.")
    aligned = dict(zip(tables, joined.tables[len(shared) :], strict=True))
    places = {
        option: {name: (table, column) for name, table in aligned.items()}
        for option, column in columns.items()
    }
    return joined, places, model


def _refuse_shared(taken: list[Place], places: Mapping[str, Mapping[str, Place]]) -> None:
    """Refuse a column that is given for two models, or for a model and the truth."""
    for option, own in places.items():
        seen = [(table, table.resolve(column)) for table, column in taken]
        for table, column in own.values():
            if (place := (table, table.resolve(column))) in seen:
                raise Refusal(
                    f"The column {quoted(place[1])} is named twice.",
                    "Give {truth} and each model's {option} a column of its own.",
                    option=Option(option),
                )
            seen.append(place)


def check_same(joined: JoinedTables, column: str) -> None:
    """Refuse a column about the items, such as the truth, that differs between the tables."""
    first = joined.holding(column)
    for table in (each for each in joined.tables if each is not first and each.find(column)):
        differs = np.not_equal(_plain(first, column), _plain(table, column))
        fix = "Every model must be tested on the same items. Correct the one that is wrong."
        complete.refuse_cells(table, column, differs, f"is not as in {first.name}", fix)


def _plain(table: Table, column: str) -> Any:
    spellings = table.column(column).spellings
    return spellings.spread([plain_label(fold(text)) for text in spellings.texts])
