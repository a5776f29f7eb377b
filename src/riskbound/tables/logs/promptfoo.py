"""The output of ``promptfoo eval``, as JSON or JSON Lines."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from riskbound._base.labels import fold
from riskbound._base.refusal import Refusal
from riskbound._base.words import counted, quoted
from riskbound.tables.logs.log import Log, LogOptions, Reported, as_score, fingerprint, short_fields

_PASSED, _GRADED = "success", "score"
_ERROR = 2  # the failureReason of a call that gave no answer to grade


def is_promptfoo_result(record: object) -> bool:
    """Tell one test's result from a row of a table."""
    return isinstance(record, Mapping) and {"promptIdx", "testCase", _PASSED} <= record.keys()


def is_promptfoo_output(document: object) -> bool:
    """Tell promptfoo's JSON from other JSON."""
    summary = document.get("results") if isinstance(document, Mapping) else None
    return isinstance(summary, Mapping) and {"results", "stats"} <= summary.keys()


def promptfoo_logs(
    document: Mapping[str, Any], path: Path, name: str, options: LogOptions
) -> list[Log]:
    """Read a log for each provider with each prompt. Tests with the same variables are one item."""
    summary, columns = document["results"], defaultdict(list)
    for result in summary["results"]:
        columns[result["promptIdx"]].append(result)
    if not columns:
        raise Refusal(f"{name} holds no results. Run the evaluation again.")
    named = dict.fromkeys(
        key for each in summary["results"] for key in each.get("namedScores") or ()
    )
    offered = list(dict.fromkeys([_PASSED, _GRADED, *named]))
    metric = options.choose("score", offered, name, "metric") if options.scores else _PASSED
    tests = (document.get("config") or {}).get("tests")
    planned = {fingerprint(test) for test in tests} if isinstance(tests, list) else set()
    totals = dict(enumerate(summary.get("prompts") or ()))
    logs, models = [], _model_names(columns)
    wanted = fold(options.model or "")
    for at, model in models.items():
        if wanted in map(fold, models.values()) and fold(model) != wanted:
            continue  # its errors are no fault of the one that is wanted
        n_run = len({fingerprint(each["testCase"]) for each in columns[at]})
        graded = [each for each in columns[at] if each["testCase"].get("assert")]
        if not graded:
            raise Refusal(f"No test of {name} has an assertion, so none could fail. Add some.")
        items, notes, is_even = _items(graded, metric, f"{model} in {name}", options)
        differs = (
            "" if is_even else "promptfoo counts each run of a test, and here an item counts once"
        )
        if n_bare := len(columns[at]) - len(graded):
            notes.append(f"Left out {counted(n_bare, 'result')} of {model} with no assertion.")
            differs = "promptfoo passes a test that has no assertion"
        logs.append(
            Log(
                file=path,
                model=model,
                task=None,
                scored_by=metric,
                offered={"score": offered},
                is_share=metric == _PASSED,
                items=items,
                n_whole=len(planned),
                shortfall="a filter left out the others" if n_run < len(planned) else None,
                reported=_reported(totals.get(at, {}).get("metrics"), metric, model, differs),
                notes=[f"Took {quoted(metric)} from promptfoo's output.", *notes],
            )
        )
    return logs


def _model_names(columns: Mapping[int, Sequence[Any]]) -> dict[int, str]:
    """Name each column by its provider, by its prompt, or by as much as tells it apart."""
    firsts = {at: columns[at][0] for at in sorted(columns)}
    providers = [
        each["provider"].get("label") or each["provider"]["id"] for each in firsts.values()
    ]
    labels = [" ".join(each["prompt"]["label"].split())[:40] for each in firsts.values()]
    both = [f"{provider}: {label}" for provider, label in zip(providers, labels, strict=True)]
    numbered = [f"{name} ({at + 1})" for at, name in zip(firsts, both, strict=True)]
    ways = (providers, labels, both, numbered)
    return dict(zip(firsts, next(way for way in ways if len(set(way)) == len(way)), strict=True))


def _items(
    results: Sequence[Any], metric: str, name: str, options: LogOptions
) -> tuple[list[tuple[int, dict[str, Any]]], list[str], bool]:
    """Return the items, the notes, and whether each item was run as often as the others."""
    runs, unscored = defaultdict(list), []
    for result in results:
        scores = {
            **(result.get("namedScores") or {}),
            **{k: result.get(k) for k in (_PASSED, _GRADED)},
        }
        has_failed = result.get("failureReason") == _ERROR
        if has_failed or metric in scores:  # a named metric is only of the tests that assert it
            score, item = None if has_failed else as_score(scores[metric]), _item_id(result)
            unscored += [item] * (score is None)
            runs[item].append((result, options.unscored if score is None else score))
    if not runs:
        raise Refusal(
            f"No test of {name} has the metric {quoted(metric)}.", "Choose another {score}."
        )
    notes = options.note_unscored(unscored, name)
    times = Counter(map(len, runs.values()))
    if max(times) > 1:
        notes.append("Runs with the same variables were averaged, so n counts items.")
    if n_left := len(results) - sum(map(len, runs.values())):
        notes.append(f"Left out {counted(n_left, 'result')} of tests that do not assert {metric}.")
    items = [
        {
            "item": item,
            "score": fmean(score for _, score in own),  # type: ignore[misc]
            "vars": short_fields(own[0][0].get("vars")),
            "metadata": short_fields(own[0][0]["testCase"].get("metadata")),
            "doc_hash": fingerprint(
                [item, sorted({fingerprint(r["testCase"].get("assert")) for r, _ in own})]
            ),
        }
        for item, own in runs.items()
    ]
    return list(enumerate(items, 1)), notes, len(times) == 1


def _item_id(result: Mapping[str, Any]) -> str:
    """Identify a test by its variables: its number changes with each repeat and each filter."""
    variables = result["testCase"].get("vars") or {}
    shown = " ".join(" ".join(str(variables[key]) for key in sorted(variables)).split())
    return f"{shown[:30]} #{fingerprint(variables)[:16]}".strip()


def _reported(totals: Any, metric: str, model: str, differs: str) -> Reported | None:
    if not totals:
        return None
    n_tests = sum(totals.get(f"test{kind}Count", 0) for kind in ("Pass", "Fail", "Error"))
    if totals.get("testErrorCount"):
        differs = differs or "promptfoo scores the errors in its own way"
    if metric in (_PASSED, _GRADED):
        total, count = totals.get("testPassCount" if metric == _PASSED else _GRADED), n_tests
    else:
        total = (totals.get("namedScores") or {}).get(metric)
        count = (totals.get("namedScoreWeights") or totals.get("namedScoresCount") or {}).get(
            metric
        )
        differs = differs or "promptfoo weighs each assertion, and here an item counts once"
    return (
        Reported(f"{metric} of {model}", total / count, differs)
        if count and total is not None
        else None
    )
