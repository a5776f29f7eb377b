"""Files of a model's outputs, whether tables or evaluation logs, as tables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from riskbound._base.refusal import Refusal
from riskbound._base.words import listing, quoted
from riskbound.tables.datasets.sources import (
    file_names,
    is_folder,
    is_path,
    names_and_sources,
    paths_of,
)
from riskbound.tables.files.formats import grid_from_records
from riskbound.tables.files.frames import as_table
from riskbound.tables.files.layout import table_from_grid
from riskbound.tables.files.read import read_needed, table_from_bytes
from riskbound.tables.files.source import source_name
from riskbound.tables.files.unread import Needs
from riskbound.tables.logs.clusters import find_clusters
from riskbound.tables.logs.log import Log, LogOptions, give_one_of, is_task
from riskbound.tables.logs.reader import LogReader, is_plain_table
from riskbound.tables.logs.runs import Found, sort_into_runs
from riskbound.tables.read_options import ReadOptions
from riskbound.tables.table import Table

TASK, CLUSTER = "task", "cluster"


@dataclass(frozen=True)
class ResultFile:
    """One file's table, or that of a model's ``logs``, with the columns ``item`` and ``score``.

    ``name`` is what to call the model, if the table is about one. ``related`` says why its items
    have a ``cluster``, if they do.
    """

    name: str
    table: Table
    logs: Sequence[Log] = ()
    related: Sequence[str] = ()

    @property
    def is_log(self) -> bool:
        return bool(self.logs)

    @property
    def higher_is_better(self) -> bool:
        """False if its logs say that lower is."""
        return all(log.higher_is_better for log in self.logs)

    @property
    def score_range(self) -> tuple[float, float] | None:
        """The limits of its logs' scores, if those are shares."""
        others = (fields for log in self.logs if not log.is_share for _, fields in log.items)
        return (0.0, 1.0) if self.logs and all(each["score"] in (0, 1) for each in others) else None


def read_results(
    sources: Sequence[Any], options: ReadOptions, choices: LogOptions, needs: Needs | None = None
) -> list[ResultFile]:
    """Read files, frames and runs' folders. A model's logs become one table, with a ``task``."""
    given, sources = names_and_sources(sources)
    if not (paths := paths_of(sources)):
        raise Refusal("Give a table: a frame, or the path of a file.")
    reader, found, tables = LogReader(options, choices), list[Found](), dict[str, Table]()
    for own, usual, path, source in zip(given, file_names(paths), paths, sources, strict=True):
        content = _read(path, reader, needs) if is_path(source) else as_table(source, options)
        if not isinstance(content, Table):
            found.append(Found(own or usual, bool(own), is_folder(path), content))
        elif tables.setdefault(own or usual, content) is not content:
            raise Refusal(f"Two tables are named {quoted(own or usual)}. Give each its own name.")
    if found and tables:
        raise Refusal(
            f"Some files are evaluation logs ({listing((each.name for each in found), 3)}) and "
            f"some are tables ({listing(tables, 3)}). Give files of one kind."
        )
    if found:
        _check_tasks(found, reader)
        return _by_model(sort_into_runs(found, choices), options)
    if choices.answer_filters or choices.unscored is not None or choices.subset or choices.tasks:
        raise Refusal(
            "",
            "{answer_filter}, {unscored}, {subset} and {task} are for evaluation logs. Leave them "
            "out.",
        )
    if len({table.name for table in tables.values()}) < len(tables):
        for table, path in zip(tables.values(), paths, strict=True):
            table.name = path
    return [ResultFile(name, table) for name, table in tables.items()]


def _read(path: str, reader: LogReader, needs: Needs | None) -> Table | list[Log]:
    if is_folder(path):
        return reader.folder(Path(path).expanduser())
    if is_plain_table(path):
        return read_needed(path, reader.options, needs)
    if isinstance(content := reader.file(path), list):
        return content
    return table_from_bytes(content, source_name(path), reader.options)


def _check_tasks(found: Sequence[Found], reader: LogReader) -> None:
    for pattern in reader.choices.named_tasks:
        if not any(is_task(task, pattern) for task in reader.tasks):
            fix = give_one_of("task", reader.tasks) if reader.tasks else "Leave out {task}."
            raise Refusal(f"No log is of the task {quoted(pattern)}.", fix)
    kept = {each.name for each in found if each.logs}
    for each in found:
        if (each.is_folder or each.is_named or not kept) and each.name not in kept:
            raise Refusal(
                f"{quoted(each.name)} has no log of {listing(reader.choices.named_tasks)}."
            )


def _by_model(runs: Mapping[str, Sequence[Log]], options: ReadOptions) -> list[ResultFile]:
    has_tasks = len({log.task for logs in runs.values() for log in logs}) > 1
    results = []
    for model, logs in runs.items():
        logs = sorted(logs, key=lambda log: str(log.task))
        records = [
            (line, fields | {"model": model, TASK: log.task})
            for log in logs
            for line, fields in log.items
        ]
        clusters, reasons = find_clusters(logs) or ([], [])
        for at, (_, fields) in enumerate(records):
            fields |= {"item": f"{fields[TASK]}/{fields['item']}"} if has_tasks else {}
            fields |= {CLUSTER: clusters[at]} if clusters else {}
        name = f"the log of {model}"
        table = table_from_grid(grid_from_records(records, name, options.trim), name, options)
        table.notes += dict.fromkeys(text for log in logs for text in log.notes)
        results.append(ResultFile(model, table, logs, reasons))
    return results
