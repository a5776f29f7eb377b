"""The logs of lm-evaluation-harness."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from riskbound._base.labels import fold
from riskbound._base.refusal import Refusal
from riskbound._base.words import listing, quoted
from riskbound.tables.logs.log import Log, LogOptions, choose, short_fields

_HARNESS_NAME = re.compile(r"samples_(.+)_\d{4}-\d\d-\d\dT[\d:.-]+\.jsonl(\.\w+)?")
_HARNESS_SHARES = re.compile(r"acc|acc_norm|exact_match|prompt_level_\w+")
# The harness logs the parts of these for each item, and computes the metric from all items at once.
_NOT_PER_ITEM = re.compile(
    r"f1|mcc|brier_score|(\w+_)?perplexity|bits_per_byte|bleu|chrf|ter|inst_level_\w+"
)
_NOT_METRICS = re.compile(r"doc|doc_id|target|arguments|(filtered_)?resps|filter|metrics|\w+_hash")


def is_harness_record(record: object) -> bool:
    """Tell a line of an lm-evaluation-harness log from a row of a table."""
    return (
        isinstance(record, Mapping)
        and "doc_id" in record
        and not {"doc", "resps", "filtered_resps", "doc_hash", "filter"}.isdisjoint(record)
    )


def harness_log(records: list[tuple[int, Any]], path: Path, name: str, options: LogOptions) -> Log:
    """Read the lines that ``lm_eval --log_samples`` wrote."""
    for line, record in records:
        if not is_harness_record(record):
            raise Refusal(f"{name}, line {line} has no doc_id like the others. Remove it.")
    filters = dict.fromkeys(str(record.get("filter", "none")) for _, record in records)
    chosen = choose(options.answer_filter, filters, name, "answer filter", "answer_filter")
    records = [each for each in records if str(each[1].get("filter", "none")) == chosen]
    metric = _harness_metric(records[0][1], name, options.score)
    items = []
    for line, record in records:
        if not isinstance(score := record.get(metric), int | float) or score != score:
            raise Refusal(
                f"{name}, line {line}: {quoted(metric)} is {quoted(score)}, not one number.",
                "Score that item again, or choose another {score}.",
            )
        fields = {
            "item": record["doc_id"],
            "score": float(score),
            "doc": short_fields(record.get("doc")),
        }
        items.append((line, fields | {"doc_hash": record.get("doc_hash")}))
    usual = _HARNESS_NAME.fullmatch(path.name)
    return Log(
        model=path.absolute().parent.name if usual else None,
        task=usual[1] if usual else None,
        scored_by=metric,
        answer_filter=chosen,
        is_share=bool(_HARNESS_SHARES.fullmatch(metric)),
        items=items,
        notes=[f"Took {quoted(metric)}, with the filter {quoted(chosen)}, from the harness's log."],
    )


def _harness_metric(record: Mapping[str, Any], name: str, wanted: str | None) -> str:
    listed = record.get("metrics")
    if not isinstance(listed, list):  # an older log
        listed = [key for key in record if not _NOT_METRICS.fullmatch(key)]
    # A task may define its own per-item "f1", but the name alone cannot tell which one this is.
    usable = [str(metric) for metric in listed if not _NOT_PER_ITEM.fullmatch(str(metric))]
    others = f"Choose from {listing(usable)}." if usable else "This log has no score that is."
    if wanted is not None and fold(wanted) == "target":
        raise Refusal(f"In {name}, 'target' is the reference answer, not a score. {others}")
    if not usable or (wanted is not None and _NOT_PER_ITEM.fullmatch(fold(wanted))):
        raise Refusal(
            f"In {name}, {listing([wanted] if wanted else listed) or 'the result'} is not a mean "
            f"of one score for each item, so it cannot be bounded as one. {others}"
        )
    return choose(wanted, usable, name, "metric", "score")
