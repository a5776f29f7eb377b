"""The logs of Inspect."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from statistics import fmean
from typing import Any

from riskbound._base.refusal import Refusal
from riskbound._base.words import counted, quoted
from riskbound.tables.logs.log import Log, LogOptions, Reported, as_score, fingerprint, short_fields

_GRADES = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}
_MEAN = "mean"
_SPREADS = {"stderr", "std", "var", "bootstrap_stderr", "bootstrap_std"}


class UnfinishedRunError(Refusal):
    """A run that failed or was cancelled. A retry that has the same ``run_id`` replaces it."""

    run_id: str | None = None


def is_inspect_log(document: object) -> bool:
    """Tell an Inspect log from other JSON."""
    return isinstance(document, Mapping) and isinstance(document.get("eval"), Mapping)


def inspect_log(document: Mapping[str, Any], path: Path, name: str, options: LogOptions) -> Log:
    """Read a log. An item's epochs are reduced as the log reduces them, so it counts once."""
    about, results = document["eval"], document.get("results") or {}
    if (status := document.get("status", "success")) != "success":
        error = UnfinishedRunError(
            f"{name} is of a run that did not finish (its status is {quoted(status)}), and the "
            "items that did may be the easy ones. Finish it with `inspect eval-retry`."
        )
        error.run_id = about.get("task_id")
        raise error
    if not (samples := document.get("samples")):
        raise Refusal(f"{name} holds no samples. Run the evaluation without --no-log-samples.")
    invalid = {sample["id"] for sample in samples if sample.get("invalidation")}
    epochs: dict[Any, dict[Any, Any]] = defaultdict(dict)
    for sample in (sample for sample in samples if sample["id"] not in invalid):
        if (epoch := sample.get("epoch") or 1) in epochs[sample["id"]]:
            raise Refusal(f"{name} has epoch {epoch} of {quoted(sample['id'])} twice. Keep one.")
        epochs[sample["id"]][epoch] = sample
    if not epochs:
        raise Refusal(f"Every sample of {name} was invalidated. Run it with `inspect eval-retry`.")

    graded = {
        item: [_scores(each.get("scores")) for each in own.values()] for item, own in epochs.items()
    }
    offered = _offered(document, [scores for own in graded.values() for scores in own], name)
    chosen = options.choose("score", offered, name, "score")
    scorer, reducer = offered[chosen]
    values = {item: [scores.get(scorer) for scores in own] for item, own in graded.items()}
    unscored = [item for item, own in values.items() for value in own if value is None]
    notes = [f"Took the scorer {quoted(scorer)} from Inspect's log."]
    notes += options.note_unscored(unscored, name)
    reduced = _reduce(document, values, scorer, reducer, name, options.unscored)
    if any(len(own) > 1 for own in values.values()):
        how = "averaged" if reducer == _MEAN else f"reduced by the log's {quoted(reducer)}"
        notes.append(f"Each item's epochs were {how}, so n counts items.")

    n_whole = (about.get("dataset") or {}).get("samples") or 0
    shortfall = _shortfall(document, len(epochs), n_whole, len(invalid))
    if len(epochs) < n_whole and not shortfall:
        notes.append(f"{name} holds a random {len(epochs):,} of its task's {n_whole:,} items.")
    own_metrics = _metrics(results, scorer, reducer)
    items = [_item(next(iter(own.values())), reduced[item]) for item, own in epochs.items()]
    differs = "Inspect leaves out the unscored samples" * bool(unscored)
    differs = "Inspect counts the invalidated samples" if invalid else differs
    grades = (value for own in values.values() for value in own)
    return Log(
        file=path,
        model=about.get("model"),
        task=about.get("task"),
        scored_by=scorer if reducer == _MEAN else f"{scorer}/{reducer}",
        offered={"score": list(offered)},
        is_share=reducer.startswith(("pass_", "at_least"))
        or all(_is_grade(options.unscored if each is None else each) for each in grades),
        items=list(enumerate(items, 1)),
        cluster=next(filter(None, (_cluster(each) for each in own_metrics.values())), None),
        n_whole=n_whole,
        shortfall=shortfall,
        reported=_reported(own_metrics, about.get("task"), differs),
        run_id=about.get("task_id"),
        notes=notes,
    )


def _scores(scores: Mapping[str, Any] | None) -> dict[str, Any]:
    """Return the values that a sample has. A scorer's several values are "scorer.key"."""
    values: dict[str, Any] = {}
    for scorer, score in (scores or {}).items():
        value = (score or {}).get("value")
        if isinstance(value, dict):
            values |= {f"{scorer}.{key}": each for key, each in value.items()}
        else:
            values[scorer] = value
    return {key: value for key, value in values.items() if value is not None and value == value}


def _offered(
    document: Mapping[str, Any], graded: list[dict[str, Any]], name: str
) -> dict[str, tuple[str, str]]:
    """Name each scorer with each reducer. The log's own headline comes first."""
    results = document.get("results") or {}
    if not (present := dict.fromkeys(key for scores in graded for key in scores)):
        raise Refusal(f"No sample of {name} has a score. Score it with `inspect score`.")
    entries = [*filter(None, [results.get("headline")]), *(results.get("scores") or ())]
    scorers = dict.fromkeys([*filter(present.__contains__, map(_scorer, entries)), *present])
    listed = (document["eval"].get("config") or {}).get("epochs_reducer") or ()
    reducers = dict.fromkeys(filter(None, [*(each.get("reducer") for each in entries), *listed]))
    return {
        scorer if [*reducers] in ([], [_MEAN]) else f"{scorer}/{reducer}": (scorer, reducer)
        for scorer in scorers
        for reducer in reducers or [_MEAN]
    }


def _scorer(entry: Mapping[str, Any]) -> str:
    """Name the scorer of an entry of the results, as :func:`_scores` does."""
    scorer, key = entry.get("scorer"), entry.get("name") or entry.get("score")
    return str(key or scorer) if not scorer or key in (None, scorer) else f"{scorer}.{key}"


def _reduce(
    document: Mapping[str, Any],
    values: Mapping[Any, list[Any]],
    scorer: str,
    reducer: str,
    name: str,
    unscored: float | None,
) -> dict[Any, float]:
    """Return each item's one score. Any reducer but the mean is code, so its results are read."""
    if reducer == _MEAN:
        return {
            item: fmean(_number(unscored if each is None else each, item, name) for each in own)
            for item, own in values.items()
        }
    logged = {
        sample["sample_id"]: _scores({reduction["scorer"]: sample})[scorer]
        for reduction in document.get("reductions") or ()
        if reduction.get("reducer") == reducer
        for sample in reduction["samples"]
        if scorer in _scores({reduction["scorer"]: sample})
    }
    reduced = {}
    for item, own in values.items():
        if (value := unscored if None in own else logged.get(item, unscored)) is None:
            raise Refusal(
                f"{name} does not hold what {quoted(reducer)} made of sample {quoted(item)}.",
                "Score the log again with `inspect score`, or give it a score with {unscored}.",
            )
        reduced[item] = _number(value, item, name)
    return reduced


def _number(value: object, item: object, name: str) -> float:
    if (score := as_score(_GRADES.get(value, value) if isinstance(value, str) else value)) is None:
        raise Refusal(
            f"In {name}, sample {quoted(item)} has the score {quoted(value)}. Only numbers, yes "
            "and no, and the grades C, P, I and N are scores. Have the scorer give one of those."
        )
    return score


def _is_grade(value: object) -> bool:
    return (isinstance(value, str) and value in _GRADES) or as_score(value) in (0, 1)


def _item(sample: Mapping[str, Any], score: float) -> dict[str, Any]:
    """Return an item's fields. Its hash ignores the system prompt and the order of choices."""
    asked, choices = sample.get("input"), sample.get("choices")
    if isinstance(asked, list):
        asked = "\n".join(_text(each["content"]) for each in asked if each.get("role") != "system")
    question = [asked, sorted(choices) if choices else sample.get("target")]
    return {
        "item": sample["id"],
        "score": score,
        "metadata": short_fields(sample.get("metadata")),
        "doc_hash": None if asked is None else fingerprint(question),
    }


def _text(content: Any) -> str:
    return content if isinstance(content, str) else "\n".join(c.get("text", "") for c in content)


def _shortfall(
    document: Mapping[str, Any], n_items: int, n_whole: int, n_invalid: int
) -> str | None:
    """Say why some of the task is missing, unless nothing is or chance chose the rest."""
    about, results = document["eval"], document.get("results") or {}
    config, n_missing = (
        about.get("config") or {},
        results.get("total_samples", 0) - len(document["samples"]),
    )
    if n_invalid:
        return f"{counted(n_invalid, 'item')} had a sample invalidated"
    if n_missing > 0:
        how = "stopped early" if results.get("early_stopping") else "was drained or cancelled"
        return f"the run {how}, with {counted(n_missing, 'sample')} to go"
    if n_whole and n_items >= n_whole:
        return None
    if config.get("sample_id") is not None:
        return "they were chosen with --sample-id"
    if config.get("limit"):
        is_random = (about.get("dataset") or {}).get("shuffled") or config.get("sample_shuffle")
        return None if is_random else "it was cut by --limit, without --sample-shuffle"
    return "the others are not in the log" if n_whole else None


def _metrics(results: Mapping[str, Any], scorer: str, reducer: str) -> dict[str, Any]:
    """Return what the log computed from this scorer."""
    entries = [
        entry
        for entry in results.get("scores") or ()
        if (entry.get("reducer") or _MEAN) == reducer and _scorer(entry) == scorer
    ]
    return {key: each for entry in entries for key, each in entry["metrics"].items()}


def _cluster(metric: Mapping[str, Any]) -> str | None:
    """Return the field that a standard error is clustered by, even within a grouped metric."""
    params = metric.get("params") or metric.get("options") or {}
    inner = params.get("metric")
    return params.get("cluster") or (_cluster(inner) if isinstance(inner, Mapping) else None)


def _reported(metrics: Mapping[str, Any], task: object, differs: str) -> Reported | None:
    for key in ("accuracy", "mean", *metrics):
        value = as_score((metrics.get(key) or {}).get("value"))
        if value is not None and key not in _SPREADS:
            return Reported(f"{key} of {task}", value, differs)
    return None
