"""The samples files of lm-evaluation-harness."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from riskbound._base.refusal import Refusal
from riskbound._base.words import listing, quoted
from riskbound.tables.logs.harness_results import STAMP, HarnessResults
from riskbound.tables.logs.log import Log, LogOptions, as_score, goes_by, short_fields

SAMPLES_NAME = re.compile(rf"samples_(?P<task>.+)_(?P<stamp>{STAMP})\.jsonl(\.\w+)?")
_SHARES = re.compile(r"acc(_\w+)?|exact_match|em|f1|prompt_level_\w+|pass(@|_at_)\d+")
# Other metrics of a whole corpus log a pair or a list for each item. These log one number.
_NO_MEANS = re.compile(r"perplexity|bypass|target")
_NOT_METRICS = re.compile(r"doc|doc_id|target|arguments|(filtered_)?resps|filter|metrics|\w+_hash")


def is_harness_record(record: object) -> bool:
    """Tell a line of an lm-evaluation-harness log from a row of a table."""
    return (
        isinstance(record, Mapping)
        and "doc_id" in record
        and not {"doc", "resps", "filtered_resps", "doc_hash", "filter"}.isdisjoint(record)
    )


def harness_log(
    records: list[tuple[int, Any]],
    path: Path,
    name: str,
    options: LogOptions,
    results_in: Callable[[Path], Mapping[str, HarnessResults]],
) -> Log:
    """Read the lines that ``lm_eval --log_samples`` wrote, as the results beside them direct."""
    for line, record in records:
        if not is_harness_record(record):
            raise Refusal(f"{name}, line {line} has no doc_id like the others. Remove it.")
    usual, folder = SAMPLES_NAME.fullmatch(path.name), path.absolute().parent
    task, runs = (usual["task"], results_in(folder)) if usual else (None, {})
    results = runs.get(usual["stamp"] if usual else "", HarnessResults("", {}))

    filters = _in_order(
        (str(record.get("filter", "none")) for _, record in records),
        results.listed(task, "filter_list", "name"),
    )
    chosen = options.choose("answer_filter", filters, name, "answer filter")
    lengths = Counter(str(record.get("filter", "none")) for _, record in records)
    records = [each for each in records if str(each[1].get("filter", "none")) == chosen]
    metrics = _metrics(records, results.listed(task, "metric_list", "metric"), name, options)
    metric = options.choose("score", metrics, name, "metric")
    items = [(line, _item(record, metric, f"{name}, line {line}")) for line, record in records]

    sizes = results.about("n-samples", task)
    n_whole, limit = int(sizes.get("original", 0)), results.limit
    shortfall = None
    if len(items) < sizes.get("effective", 0):
        shortfall = f"it has fewer lines than {results.name} counts"
    elif len(items) < n_whole or (limit and not sizes):
        shortfall = "it was cut by --limit" if limit else "they were chosen with --samples"
    elif not sizes:
        shortfall = _signs_of_a_cut([fields["item"] for _, fields in items], max(lengths.values()))
    notes = [f"Took {quoted(metric)}, with the filter {quoted(chosen)}, from the harness's log."]
    if not results.document:
        notes.append(
            "No results file of the harness lies beside the samples, so it is not known whether "
            "the task was cut short, nor whether higher is better."
        )
    has_own_folder = len({run.model for run in runs.values()}) < 2 and (
        results.model is None or results.name.startswith("results_")
    )
    return Log(
        file=path,
        model=results.model or (folder.name if usual else None),
        usual_name=folder.name if usual and has_own_folder else None,
        task=task,
        scored_by=metric,
        answer_filter=chosen,
        offered={"score": metrics, "answer_filter": filters},
        higher_is_better=results.about("higher_is_better", task).get(metric) is not False,
        is_share=bool(_SHARES.fullmatch(metric)),
        items=items,
        n_whole=n_whole,
        shortfall=shortfall,
        reported=results.reported(task, metric, chosen),
        suites=results.suites(metric, chosen),
        notes=notes,
    )


def _signs_of_a_cut(ids: list[Any], n_longest: int) -> str | None:
    """The harness numbers a task's items from 0, and writes them all once for each filter."""
    if len(ids) < n_longest:
        return f"another of its filters has {n_longest:,} lines"
    if all(type(each) is int for each in ids) and max(ids) >= len(set(ids)):
        return f"its doc_id runs from 0 to {max(ids):,} with gaps"
    return None


def _in_order(names: Iterable[str], order: list[str]) -> list[str]:
    return sorted(dict.fromkeys(names), key=lambda name: [*order, name].index(name))


def _metrics(
    records: list[tuple[int, Any]], order: list[str], name: str, options: LogOptions
) -> list[str]:
    """Return the metrics that give each item one score, or refuse one that does not."""
    first = records[0][1]
    if not isinstance(listed := first.get("metrics"), list):  # an older log
        listed = [key for key in first if not _NOT_METRICS.fullmatch(key)]
    listed = _in_order(map(str, listed), order)
    usable = [
        metric
        for metric in listed
        if not _NO_MEANS.fullmatch(metric) and not isinstance(first.get(metric), list | dict)
    ]
    named = [m for one in options.scores for m in (*listed, "target") if goes_by(m, one)][:1]
    if not usable:
        raise Refusal(
            f"In {name}, {listing(listed) or 'the result'} is not a mean of one score for each "
            "item, so it cannot be bounded as one.",
            "If the run has other tasks, keep only those with {task}.",
        )
    if named and named[0] not in usable:
        raise Refusal(
            f"In {name}, {quoted(named[0])} is not a mean of one score for each item, so it cannot "
            f"be bounded as one. Choose from {listing(usable)}."
        )
    return usable


def _item(record: Mapping[str, Any], metric: str, place: str) -> dict[str, Any]:
    if (score := as_score(record.get(metric))) is None:
        raise Refusal(
            f"{place}: {quoted(metric)} is {quoted(record.get(metric))}, not one number.",
            "Score that item again, or choose another {score}.",
        )
    doc, doc_hash = record.get("doc"), record.get("doc_hash")
    if doc_hash is None and doc:  # as later versions hash it
        text = json.dumps(doc, indent=2, ensure_ascii=False)
        doc_hash = hashlib.sha256(text.encode(errors="replace")).hexdigest()
    return {
        "item": record["doc_id"],
        "score": score,
        "doc": short_fields(doc),
        "doc_hash": doc_hash,
    }
