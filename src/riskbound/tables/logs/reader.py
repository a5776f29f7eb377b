"""From a file or a run's folder to the evaluation logs in it, whichever tool wrote them."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from riskbound._base.refusal import MISSHAPEN, Refusal
from riskbound._base.words import listing
from riskbound.tables.files.decoding import find_encoding, text_lines
from riskbound.tables.files.formats import json_document, json_lines
from riskbound.tables.files.read import with_opening
from riskbound.tables.files.source import opening_if_plain, read_bytes, source_name
from riskbound.tables.logs import promptfoo
from riskbound.tables.logs.eval_archive import read_eval_archive
from riskbound.tables.logs.harness import SAMPLES_NAME, harness_log, is_harness_record
from riskbound.tables.logs.harness_results import is_harness_results, results_in
from riskbound.tables.logs.inspect_ai import UnfinishedRunError, inspect_log, is_inspect_log
from riskbound.tables.logs.limits import check_values
from riskbound.tables.logs.log import Log, LogOptions
from riskbound.tables.read_options import ReadOptions

_MAY_BE_LOG = re.compile(
    rb'"(doc_id|eval|samples|reductions|results|promptIdx|gradingResult|train_trial_index'
    rb'|adapter_spec|sum_squared)"\s*:'
)
_BYTES_SEARCHED = 100_000
_IN_A_RUN = re.compile(r"\.(eval|jsonl?(\.(gz|bz2|xz))?)$")
_INSPECTS_NAME = re.compile(r"\d{4}-\d\d-\d\dT[\d:+-]+_.+\.json")
_HELM = (
    "{name} is from HELM, whose runs are not read whole. Its display_predictions.json is a table "
    "of each instance's scores: pass that, with {item} instance_id and {score} stats.METRIC."
)


class NoItemsError(Refusal):
    """A tool's summary of a run, which holds no scores of items that are read."""


class LogReader:
    """Reads logs under one set of options. ``tasks`` gathers all that it met, kept or not."""

    def __init__(self, options: ReadOptions, choices: LogOptions) -> None:
        self.options, self.choices = options, choices
        self.tasks: dict[str, None] = {}
        self._results_in = cache(results_in)

    def file(self, path: str, choices: LogOptions | None = None) -> list[Log] | bytes:
        """Return a file's logs; or, if it is no log, its content."""
        file, name, choices = Path(path).expanduser(), source_name(path), choices or self.choices
        if (usual := SAMPLES_NAME.fullmatch(file.name)) and not self._wants(usual["task"]):
            return []
        with _laid_out(name):
            if (document := read_eval_archive(file, name)) is not None:
                return self._logs(iter([(1, document)]), file, name, choices) or []
        data = read_bytes(path)
        if not _may_be_log(data):
            return data
        records = _json_records(check_values(data, file, name), name, self.options)
        with _laid_out(name):
            logs = self._logs(records, file, name, choices)
        return data if logs is None else logs

    def folder(self, folder: Path) -> list[Log]:
        """Return every log in a folder, at any depth, or refuse if part of the run is missing."""
        files = [
            path
            for path in sorted(folder.rglob("*"))
            if _IN_A_RUN.search(path.name)
            and path.is_file()
            and not any(part.startswith(".") for part in path.relative_to(folder).parts)
        ]
        choices, logs = replace(self.choices, takes_first=True), list[Log]()
        unfinished, summaries = [], []
        for path in files:
            try:
                found = self.file(str(path), choices)
            except UnfinishedRunError as error:
                unfinished.append(error)
            except NoItemsError as error:
                summaries.append(error)
            else:
                if isinstance(found, list):
                    logs += found
                elif _INSPECTS_NAME.match(path.name) and not found.strip(b"\0 \r\n"):
                    raise Refusal(f"{path.name} is empty. Copy it again, or run its task again.")
        for failed in unfinished:
            if failed.run_id is None or failed.run_id not in {log.run_id for log in logs}:
                raise failed
        for parent in dict.fromkeys(path.absolute().parent for path in files):
            with _laid_out(f"A results file in {parent.name}"):
                self._check_whole(parent, logs)
        if not logs and not (self.choices.named_tasks and self.tasks):
            raise next(iter(summaries), None) or Refusal(
                f"{folder} is a folder with no log of lm-evaluation-harness, Inspect or promptfoo. "
                "For a table, name its file."
            )
        return logs

    def _wants(self, task: str | None) -> bool:
        self.tasks |= {} if task is None else {task: None}
        return self.choices.wants(task)

    def _logs(
        self, records: Iterator[tuple[int, Any]], file: Path, name: str, choices: LogOptions
    ) -> list[Log] | None:
        """Tell the tool from the first record, so that a table is not parsed here too."""
        line, first = next(records, (0, dict[str, Any]()))
        if is_harness_record(first):
            return [harness_log([(line, first), *records], file, name, choices, self._results_in)]
        if promptfoo.is_promptfoo_result(first):
            document = {"results": {"results": [first, *(record for _, record in records)]}}
            return promptfoo.promptfoo_logs(document, file, name, choices)
        if _is_helms(first):
            raise NoItemsError("", _HELM, name=name)
        if next(records, None):
            return None
        if is_inspect_log(first):
            is_wanted = self._wants(first["eval"].get("task"))
            return [inspect_log(first, file, name, choices)] if is_wanted else []
        if promptfoo.is_promptfoo_output(first):
            return promptfoo.promptfoo_logs(first, file, name, choices)
        if is_harness_results(first):
            raise NoItemsError(
                f"{name} is lm-evaluation-harness's summary, with no score for each item. Pass its "
                "folder, or the samples_*.jsonl files that --log_samples writes beside it."
            )
        return None

    def _check_whole(self, folder: Path, logs: list[Log]) -> None:
        """Refuse a harness's run that has lost the samples of a task."""
        for results in self._results_in(folder).values():
            have = {log.task for log in logs if results.model in (None, log.model)}
            if missing := [
                task for task in results.tasks if self._wants(task) and task not in have
            ]:
                raise Refusal(
                    f"{results.name} has results for {listing(missing)}, but no samples of that "
                    "lie beside it.",
                    "Run it with --log_samples, or keep only other tasks with {task}.",
                )


def is_plain_table(path: str) -> bool:
    """Tell from its first bytes that a file on a disk is no log, without reading it whole."""
    opening = opening_if_plain(path, _BYTES_SEARCHED)
    return not (opening is None or _may_be_log(opening) or SAMPLES_NAME.fullmatch(Path(path).name))


def _may_be_log(data: bytes) -> bool:
    return bool(_MAY_BE_LOG.search(data[:_BYTES_SEARCHED].replace(b"\0", b"")))  # UTF-8 or UTF-16


def _is_helms(record: object) -> bool:
    """Recognise HELM's run_spec, scenario_state, stats and per_instance_stats files."""
    return isinstance(record, Mapping) and (
        "adapter_spec" in record
        or {"name", "sum_squared"} <= record.keys()
        or ("train_trial_index" in record and isinstance(record.get("stats"), list))
    )


@contextmanager
def _laid_out(name: str) -> Iterator[None]:
    """Refuse a file that opens as a tool's does, and then goes another way."""
    try:
        yield
    except Refusal:
        raise
    except MISSHAPEN as error:
        raise Refusal(
            f"{name} is not laid out as its tool writes it ({error!r}). Write it again with that "
            "tool, or save the items' scores as a table."
        ) from error


def _json_records(data: bytes, name: str, options: ReadOptions) -> Iterator[tuple[int, Any]]:
    """Yield the numbered values of one JSON document, list or file of lines; else nothing."""
    try:
        encoding = find_encoding(data, name, options)
    except Refusal:  # such as a Parquet file with JSON in its cells
        return
    opening, lines = with_opening(text_lines(data, name, encoding), options)
    if not opening.startswith(("{", "[")):
        return
    is_document = opening.startswith("[") or opening.endswith(("{", "[", ","))
    yield from (json_document if is_document else json_lines)(lines, name)
