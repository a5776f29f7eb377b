"""Several models' scores on the same items: from a long table, a wide one, or a file each."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from riskbound._base.assumption import Assumption
from riskbound._base.inputs import Floats
from riskbound._base.labels import fold
from riskbound._base.refusal import Message, Option, Refusal
from riskbound._base.words import listing, quoted
from riskbound.evaluation.pairing import match_items
from riskbound.tables.datasets import complete
from riskbound.tables.datasets.benchmark import Benchmark
from riskbound.tables.datasets.result_files import CLUSTER, TASK, ResultFile
from riskbound.tables.files.grid import Cells
from riskbound.tables.logs.runs import check_same_tasks
from riskbound.tables.read_options import READING
from riskbound.tables.table import Table

ITEM_NAMES = ("item", "item_id", "example_id", "question_id", "doc_id", "sample_id", "id")


@dataclass(frozen=True, kw_only=True)
class ScoreColumns:
    """The user's names for the columns. Those left out are looked for under their usual names."""

    model: str | None = None
    item: str | None = None
    key: Sequence[str] = ()  # the columns that ``item`` was made from
    scores: Sequence[str] = ()
    group: str | None = None
    by: Sequence[str] = ()


@dataclass(frozen=True, kw_only=True)
class PairedScores:
    """Each model's score on each item, in one order, and what reading them involved."""

    by_model: dict[str, Floats]
    tables: list[Table]  # each model's, with a row for each item in that order
    groups: Cells | None
    tasks: Cells | None
    score_range: tuple[float, float] | None
    assumptions: list[Assumption]


def paired_scores(
    files: Sequence[ResultFile],
    columns: ScoreColumns,
    score_range: tuple[float, float] | None,
    benchmark: Benchmark,
) -> PairedScores:
    """Join the models' scores by item id, or refuse with the items that do not match."""
    first = files[0].table
    if files[0].is_log:
        check_same_tasks({file.name: file.logs for file in files})
        columns = ScoreColumns(item="item", scores=["score"], group=columns.group, by=columns.by)
        if score_range is None and all(file.score_range for file in files):
            score_range = files[0].score_range
    model = None if files[0].is_log else columns.model or usual_column(first, ["model"], "model")
    item = columns.item or usual_column(first, ITEM_NAMES, "item")
    if model is None and len(files) == 1 and not files[0].is_log:
        own = (
            replace(columns, key=[*columns.key, TASK])
            if benchmark.tasks([first]) is not None
            else columns
        )
        models = {name: (first, name) for name in _model_columns(first, item, own)}
    else:
        score = _score_column(first, columns.scores)
        if item is None:
            raise Refusal(
                "Scores are paired by item id.",
                "Name its column with {item}: {has}.",
                has=_has(first),
            )
        tables = {f.name: f.table for f in files} if model is None else split_models(files, model)
        models = {name: (table, score) for name, table in tables.items()}

    rows, ids = {}, dict[int, pd.Index]()
    for name, (table, score) in models.items():
        # One model's log may declare clusters that another's does not.
        group = None if benchmark.is_clustered and not table.find(CLUSTER) else columns.group
        rows[name] = _rows(table, score, group, benchmark.tasks([table]), score_range)
        if item is not None:
            if id(table) not in ids:  # a wide table's models share theirs
                ids[id(table)] = pd.Index(complete.item_ids(table, item), dtype=object)
            is_averaged = group is not None and table.resolve(group) == table.resolve(item)
            rows[name] = _by_item(rows[name], ids[id(table)], is_averaged)
        if len(rows[name]) < table.n_rows:
            _check_repeats(table, str(item), columns.by)
    rows = _matched(rows, item)
    for shared in ("doc_hash", "group", "task"):
        _check_agreement(rows, shared)
    assumptions = []
    if not files[0].is_log:
        table = next(iter(models.values()))[0]
        units = None if columns.group is None else complete.groups(table, columns.group)
        used, others = [score for _, score in models.values()], [model, columns.group]
        assumptions = complete.independence(
            table, used, units, ignoring=others, key=columns.key, is_promised=benchmark.independent
        )
    return PairedScores(
        by_model={name: frame["score"].to_numpy() for name, frame in rows.items()},
        tables=[
            models[name][0].take(frame["row"].to_numpy())
            for name, frame in rows.items()
            if columns.by
        ],
        groups=_shared(rows, "group"),
        tasks=_shared(rows, "task"),
        score_range=score_range,
        assumptions=assumptions,
    )


def _shared(rows: dict[str, pd.DataFrame], column: str) -> Cells | None:
    return next((frame[column].to_numpy() for frame in rows.values() if column in frame), None)


def _has(table: Table) -> str:
    return f"{table.name} has {listing(table.columns)}"


def usual_column(table: Table, names: Sequence[str], option: str) -> str | None:
    """Return the one column with a usual name, and say so."""
    found = [column for name in names if (column := table.find(name))]
    if len(found) != 1:
        return None
    table.note(Message.of(f"Took {quoted(found[0])} for ", Option(option), "."))
    return found[0]


def _score_column(table: Table, given: Sequence[str]) -> str:
    score = (
        given[0] if len(given) == 1 else None if given else usual_column(table, ["score"], "score")
    )
    if score is None:
        raise Refusal("", "Name the one column of scores with {score}: {has}.", has=_has(table))
    return score


def _model_columns(table: Table, item: str | None, columns: ScoreColumns) -> list[str]:
    """Return the models of a wide table: the columns named, or else all those of numbers."""
    names = list(dict.fromkeys(map(table.resolve, columns.scores)))
    if not names:
        taken = [
            table.resolve(name) for name in (item, columns.group, *columns.key, *columns.by) if name
        ]
        others = [name for name in table.columns if name not in taken]
        names = [name for name in others if _holds_scores(table, name)]
        if left := [name for name in others if name not in names]:
            text = "Not taken for models: {left}. To choose, repeat {score}."
            table.note(Message(text, left=listing(left)))
    if len(names) < 2:
        raise Refusal(
            f"{table.name} does not have a column of scores for each of two or more models.",
            "If each row is one model's score on one item, give {model}, {item} and {score}; its "
            "columns are {names}.",
            names=listing(table.columns),
        )
    return names


def _holds_scores(table: Table, name: str) -> bool:
    """Tell a column of numbers, even if it is faulty, from text and from the row numbers."""
    column = table.column(name)
    if not column.is_numeric():
        return not any(column.texts())  # a model with no score at all must not vanish
    steps = np.diff(column.numbers())
    return not (len(steps) > 4 and np.all(steps == 1))


def split_models(files: Sequence[ResultFile], model: str) -> dict[str, Table]:
    """Return each model's rows of long tables. Its name may vary in letter case and spacing."""
    tables: dict[str, Table] = {}
    for file in files:
        table = file.table
        names = table.ids(model)
        fix = Message("Fill those in; if a line is not data, pass {skip_lines}.", **READING)
        complete.refuse_cells(table, model, pd.isna(names), "names no model", fix)
        spellings = table.column(model).spellings
        keys = spellings.spread(map(fold, spellings.texts))
        for key, rows in pd.Series(keys).groupby(keys, sort=False).indices.items():
            if key in map(fold, tables):
                raise Refusal(
                    f"The model {quoted(names[rows[0]])} is in {table.name} and in an earlier "
                    "file. Keep each model's rows in one file, or give the runs different names."
                )
            spelt = pd.Series(names[rows]).mode()[0]
            tables[" ".join(spelt.split())] = table.take(rows)
    return tables


def _rows(
    table: Table,
    score: str,
    group: str | None,
    tasks: Cells | None,
    limits: tuple[float, float] | None,
) -> pd.DataFrame:
    """Return one model's rows."""
    frame = pd.DataFrame({"score": complete.bounded(table, score, limits)})
    frame["row"] = np.arange(table.n_rows)
    if group is not None:
        frame["group"] = complete.groups(table, group)
    if tasks is not None:
        frame["task"] = tasks
    if table.find("doc_hash"):
        frame["doc_hash"] = table.ids("doc_hash")
    return frame


def _by_item(frame: pd.DataFrame, ids: pd.Index, is_averaged: bool) -> pd.DataFrame:
    """Index a model's rows by item. Repeats are averaged if the item is the group."""
    frame.index = ids
    if is_averaged:
        how = {name: "mean" if name == "score" else "first" for name in frame.columns}
        return frame.groupby(level=0, sort=False).agg(how)
    return frame


def _check_repeats(table: Table, item: str, by: Sequence[str]) -> None:
    """Refuse subgroups that cut through an item's repeats, which are averaged."""
    for name in filter(table.find, by):
        levels = pd.Series(table.labels(name), dtype=object)
        varies = levels.groupby(complete.item_ids(table, item)).transform("nunique") > 1
        fix = "Its repeats are averaged, so they must be in one subgroup."
        complete.refuse_cells(table, name, varies.to_numpy(), "varies within an item", fix)


def _matched(rows: dict[str, pd.DataFrame], item: str | None) -> dict[str, pd.DataFrame]:
    if item is None:
        return rows
    orders = match_items(
        {f"model {quoted(name)}": frame.index.tolist() for name, frame in rows.items()},
        if_repeated=Message(
            "If they are repeated runs, pass {groups} to average them. If they are different "
            "items, give each an id of its own.",
            groups=Option("groups", item),
        ),
    )
    paired = zip(rows.items(), orders.values(), strict=True)
    return {name: frame.iloc[order] for (name, frame), order in paired}


def _check_agreement(rows: dict[str, pd.DataFrame], column: str) -> None:
    """Refuse an id whose group or document differs from one model to the next."""
    known = [(name, frame[column]) for name, frame in rows.items() if column in frame]
    for name, values in known[1:]:
        reference, theirs = known[0]
        if (differs := (values != theirs) & values.notna() & theirs.notna()).any():
            what = "doc_hash, or question," if column == "doc_hash" else column
            raise Refusal(
                f"The same ids have a different {what} for {quoted(reference)} and for "
                f"{quoted(name)}: {listing(values.index[differs], 5)}. So they are not the same "
                "items. Evaluate every model on one version of the task."
            )
