"""Evaluation logs, from lm-evaluation-harness and Inspect, as one score for each item."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import Any

from riskbound._base.labels import fold
from riskbound._base.refusal import Refusal
from riskbound._base.words import counted, listing, quoted

_HARNESS_NAME = re.compile(r"samples_(.+)_\d{4}-\d\d-\d\dT[\d:.-]+\.jsonl(\.\w+)?")
_HARNESS_SHARES = re.compile(r"acc|acc_norm|exact_match|prompt_level_\w+")
# The harness logs the parts of these for each item, and computes the metric from all items at once.
_NOT_PER_ITEM = re.compile(
    r"f1|mcc|brier_score|(\w+_)?perplexity|bits_per_byte|bleu|chrf|ter|inst_level_\w+"
)
_NOT_METRICS = re.compile(r"doc|doc_id|target|arguments|(filtered_)?resps|filter|metrics|\w+_hash")
_GRADES = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}


@dataclass(frozen=True, kw_only=True)
class LogOptions:
    """What to take from a log.

    Parameters
    ----------
    score : str, optional
        The metric or scorer; needed if there are several.
    answer_filter : str, optional
        The harness's answer filter; needed if there are several.
    unscored : float, optional
        The score of an Inspect sample that has none. Without it, such a sample is an error.
    """

    score: str | None = None
    answer_filter: str | None = None
    unscored: float | None = None


@dataclass(frozen=True, kw_only=True)
class Log:
    """One model's results on one task.

    ``items`` holds (line, fields) pairs. The fields are ``item``, ``score``, perhaps ``doc_hash``,
    and the item's own short fields under ``doc`` or ``metadata``. ``scored_by`` names the metric,
    and ``is_share`` says that it lies in [0, 1] by its definition.
    """

    model: str | None
    task: str | None
    scored_by: str
    answer_filter: str | None = None
    is_share: bool
    items: list[tuple[int, dict[str, Any]]]
    notes: list[str] = field(default_factory=list)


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
    chosen = _choose(options.answer_filter, filters, name, "answer filter", "--filter")
    records = [each for each in records if str(each[1].get("filter", "none")) == chosen]
    metric = _harness_metric(records[0][1], name, options.score)
    items = []
    for line, record in records:
        if not isinstance(score := record.get(metric), int | float) or score != score:
            raise Refusal(
                f"{name}, line {line}: {quoted(metric)} is {quoted(score)}, not one number. Score "
                "that item again, or choose another --score."
            )
        fields = {"item": record["doc_id"], "score": float(score), "doc": _short(record.get("doc"))}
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
    return _choose(wanted, usable, name, "metric", "--score")


def inspect_log(document: Mapping[str, Any], name: str, options: LogOptions) -> Log:
    """Read an Inspect log. An item's epochs are averaged, so that each item counts once."""
    if (status := document.get("status", "success")) != "success":
        raise Refusal(
            f"{name} is of a run that did not finish (its status is {quoted(status)}), and the "
            "items that did may be the easy ones. Finish it with `inspect eval-retry`."
        )
    if not (samples := document.get("samples")):
        raise Refusal(f"{name} holds no samples. Run the evaluation without --no-log-samples.")
    graded = [_inspect_scores(sample) for sample in samples]
    scorers = dict.fromkeys(key for scores in graded for key in scores)
    if not scorers:
        raise Refusal(f"No sample of {name} has a score. Score it with `inspect score`.")
    scorer = _choose(options.score, scorers, name, "scorer", "--score")
    about, notes = document["eval"], [f"Took the scorer {quoted(scorer)} from Inspect's log."]
    if unscored := [s["id"] for s, each in zip(samples, graded, strict=True) if scorer not in each]:
        what = f"{counted(len(unscored), 'sample')} of {name} failed or went unscored"
        if options.unscored is None:
            raise Refusal(
                f"{what}: {listing(dict.fromkeys(unscored))}. Leaving them out would flatter the "
                "model. Run them again, or count them as wrong with --unscored 0."
            )
        notes.append(f"{what}. Each counts as {options.unscored:g}.")

    epochs: dict[Any, dict[Any, float]] = defaultdict(dict)
    metadata, is_share = {}, True
    for sample, scores in zip(samples, graded, strict=True):
        item, epoch, value = (
            sample["id"],
            sample.get("epoch", 1),
            scores.get(scorer, options.unscored),
        )
        if epoch in epochs[item]:
            raise Refusal(f"{name} has epoch {epoch} of {quoted(item)} twice. Keep one.")
        if not isinstance(value, int | float) and not (isinstance(value, str) and value in _GRADES):
            raise Refusal(
                f"In {name}, sample {quoted(item)} has the score {quoted(value)}. Only numbers and "
                "the grades C, P, I and N are scores. Have the scorer give one of those."
            )
        is_share = is_share and (isinstance(value, str) or value in (0, 1))
        epochs[item][epoch] = _GRADES[value] if isinstance(value, str) else float(value)
        metadata[item] = _short(sample.get("metadata"))
    if len(epochs) < len(samples):
        notes.append("Each item's epochs were averaged, so n counts items.")
    if (about.get("config") or {}).get("limit") and not (about.get("dataset") or {}).get(
        "shuffled"
    ):
        notes.append(f"{name} covers only the first items of its data set, not a random sample.")
    items = [
        {"item": item, "score": fmean(scores.values()), "metadata": metadata[item]}
        for item, scores in epochs.items()
    ]
    return Log(
        model=about.get("model"),
        task=about.get("task"),
        scored_by=scorer,
        is_share=is_share,
        items=list(enumerate(items, 1)),
        notes=notes,
    )


def _inspect_scores(sample: Mapping[str, Any]) -> dict[str, Any]:
    """Return the scores that a sample has. A scorer's several values are "scorer.key"."""
    scores: dict[str, Any] = {}
    for scorer, score in (sample.get("scores") or {}).items():
        value = (score or {}).get("value")
        if isinstance(value, dict):
            scores |= {f"{scorer}.{key}": each for key, each in value.items()}
        else:
            scores[scorer] = value
    return {key: value for key, value in scores.items() if value is not None and value == value}


def _short(fields: object) -> dict[str, Any]:
    """Keep the fields of an item that could name a subgroup or a group."""
    pairs = fields.items() if isinstance(fields, Mapping) else ()
    return {key: value for key, value in pairs if isinstance(value, str | int | float)}


def _choose(wanted: str | None, offered: Iterable[str], name: str, noun: str, flag: str) -> str:
    offered = list(offered)
    found = [each for each in offered if wanted is None or fold(each) == fold(wanted)]
    if len(found) == 1:
        return found[0]
    fault = f"has several {noun}s" if wanted is None else f"has no {noun} {quoted(wanted)}"
    raise Refusal(f"{name} {fault}. Give {flag} one of {listing(offered)}.")
