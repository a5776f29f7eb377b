"""Files of a model's outputs, whether tables or evaluation logs, as tables."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from riskbound._base.refusal import Refusal
from riskbound._base.words import listing
from riskbound.tables.files.formats import grid_from_records, json_document, json_lines
from riskbound.tables.files.frames import as_table
from riskbound.tables.files.layout import table_from_grid
from riskbound.tables.files.read import read_table, table_from_bytes, with_opening
from riskbound.tables.files.source import find_encoding, read_bytes, source_name, text_lines
from riskbound.tables.logs.harness import harness_log, is_harness_record
from riskbound.tables.logs.inspect_ai import inspect_log, read_eval_archive
from riskbound.tables.logs.log import Log, LogOptions
from riskbound.tables.read_options import ReadOptions
from riskbound.tables.table import Table

_MAY_BE_LOG = re.compile(rb'"(doc_id|eval|samples|reductions)"\s*:')
_PACKING = re.compile(r"(\.(csv|tsv|txt|jsonl?|ndjson|eval|xlsx?|parquet))?(\.(gz|bz2|xz|zip))?$")


@dataclass(frozen=True)
class ResultFile:
    """One file's table, or the logs of one model, which have the columns ``item`` and ``score``.

    ``name`` is what to call the model, if the table is about one.
    """

    name: str
    table: Table
    is_log: bool = False
    score_range: tuple[float, float] | None = None


def read_results(
    sources: Sequence[Any], options: ReadOptions, choices: LogOptions
) -> list[ResultFile]:
    """Read files and frames. A model's logs of several tasks become one table, with a ``task``."""
    if not (paths := _paths(sources)):
        raise Refusal("Give a table: a frame, or the path of a file.")
    contents = {
        name: _read(path, options, choices) if _is_path(source) else as_table(source, options)
        for name, path, source in zip(_file_names(paths), paths, sources, strict=True)
    }
    logs = {name: each for name, each in contents.items() if isinstance(each, Log)}
    tables = {name: each for name, each in contents.items() if isinstance(each, Table)}
    if logs and tables:
        raise Refusal(
            f"Some files are evaluation logs ({listing(logs, 3)}) and some are tables "
            f"({listing(tables, 3)}). Give files of one kind."
        )
    if logs:
        return _by_model(logs, options)
    if choices.answer_filter is not None or choices.unscored is not None:
        raise Refusal("", "{answer_filter} and {unscored} are for evaluation logs. Leave them out.")
    if len({table.name for table in tables.values()}) < len(tables):
        for table, path in zip(tables.values(), paths, strict=True):
            table.name = path
    return [ResultFile(name, table) for name, table in tables.items()]


def name_sources(sources: Sequence[Any]) -> str:
    """Name the files, without their folders."""
    names = list(dict.fromkeys(map(source_name, _paths(sources))))
    return " and ".join(names) if len(names) == len(sources) <= 2 else f"{len(sources):,} files"


def _is_path(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


def _paths(sources: Sequence[Any]) -> list[str]:
    """Return each file's path, and a name for each frame."""
    frames = ["a frame"] if len(sources) == 1 else [f"frame {at + 1}" for at in range(len(sources))]
    return [os.fspath(s) if _is_path(s) else name for s, name in zip(sources, frames, strict=True)]


def _file_names(paths: Sequence[str]) -> list[str]:
    """Name each file by its stem, or else by its folder, or else by its whole path."""
    for path, count in Counter(Path(path).resolve() for path in paths).items():
        if count > 1:
            raise Refusal(f"{path.name} is given twice. Name each file once.")
    stems = [_PACKING.sub("", source_name(path)) for path in paths]
    folders = [Path(path).absolute().parent.name for path in paths]
    return next(each for each in (stems, folders, list(paths)) if len(set(each)) == len(paths))


def _read(path: str, options: ReadOptions, choices: LogOptions) -> Table | Log:
    name = source_name(path)
    if (document := read_eval_archive(Path(path).expanduser(), name)) is not None:
        return inspect_log(document, name, choices)
    data = read_bytes(path)
    if _MAY_BE_LOG.search(data[:100_000].replace(b"\0", b"")):  # in UTF-8 or UTF-16
        records = _json_records(data, name, options)
        first = records[0][1] if records else None
        if is_harness_record(first):
            return harness_log(records, Path(path), name, choices)
        if len(records) == 1 and isinstance(first, dict) and isinstance(first.get("eval"), dict):
            return inspect_log(first, name, choices)
    if path == "-" or not Path(path).is_file():
        return table_from_bytes(data, name, options)
    del data  # read_table streams a large file, which spares the memory
    return read_table(path, options)


def _json_records(data: bytes, name: str, options: ReadOptions) -> list[tuple[int, Any]]:
    """Return the numbered values of one JSON document, list or file of lines; else nothing."""
    encoding = find_encoding(data, name, options)
    opening, lines = with_opening(text_lines(data, name, encoding), options)
    if not opening.startswith(("{", "[")):
        return []
    is_document = opening.startswith("[") or opening.endswith(("{", "[", ","))
    return list((json_document if is_document else json_lines)(lines, name))


def _by_model(logs: dict[str, Log], options: ReadOptions) -> list[ResultFile]:
    if len(metrics := dict.fromkeys(log.scored_by for log in logs.values())) > 1:
        raise Refusal(
            f"The logs are scored in different ways: {listing(metrics)}.",
            "Give logs that share a metric, and name it with {score}.",
        )
    filters = {log.task: log.answer_filter for log in logs.values()}
    for log in logs.values():
        if log.answer_filter != filters[log.task]:
            raise Refusal(
                "Logs of one task have different answer filters: "
                f"{listing([log.answer_filter, filters[log.task]])}. Run each model with the same."
            )
    runs = Counter((log.model, log.task) for log in logs.values())
    has_tasks = len({log.task for log in logs.values()} - {None}) > 1
    models: dict[str, list[Log]] = {}
    for name, log in logs.items():
        # Two runs of one model on one task, say with two prompts, go by their files' names.
        is_known = log.model and runs[log.model, log.task] == 1
        models.setdefault(str(log.model) if is_known else name, []).append(log)
    results = []
    for model, own in models.items():
        records = [
            (line, fields | {"item": f"{log.task}/{fields['item']}", "task": log.task})
            if has_tasks
            else (line, fields)
            for log in own
            for line, fields in log.items
        ]
        name = f"the log of {model}"
        table = table_from_grid(grid_from_records(records, name, options.trim), name, options)
        table.notes += dict.fromkeys(text for log in own for text in log.notes)
        is_share = all(log.is_share for log in own)
        results.append(ResultFile(model, table, True, (0.0, 1.0) if is_share else None))
    return results
