"""Logs sorted into runs: for each model, one log of each task, all scored alike."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from riskbound._base.labels import fold
from riskbound._base.refusal import Option, Refusal
from riskbound._base.words import listing, quoted
from riskbound.tables.logs.log import Log, LogOptions, give_one_of, goes_by


class Found(NamedTuple):
    """The logs in one file or folder, and its name, which ``is_named`` if the user gave it."""

    name: str
    is_named: bool
    is_folder: bool
    logs: list[Log]


def sort_into_runs(sources: Sequence[Found], choices: LogOptions) -> dict[str, list[Log]]:
    """Return each model's logs by its name, or refuse those that cannot be bounded together."""
    runs = _by_name(sources)
    if choices.model is not None:
        kept = {name: logs for name, logs in runs.items() if fold(name) == fold(choices.model)}
        if not kept:
            raise Refusal(f"No log is of {quoted(choices.model)}. They are of {listing(runs)}.")
        runs = kept
    logs = [log for own in runs.values() for log in own]
    _check_names(logs, choices)
    _check_scored_as_named(logs, choices)
    _check_alike(logs)
    if (part := next((log for log in logs if log.shortfall), None)) and not choices.subset:
        size = f" of its task's {part.n_whole:,}" * (part.n_whole > len(part.items))
        raise Refusal(
            f"{part.file.name} holds only part of a run, {len(part.items):,}{size} items: "
            f"{part.shortfall}. The rest may be harder.",
            "Run the whole task; or, for a claim about only such items as these, pass {it}.",
            it=Option("subset", True),
        )
    return runs


def _by_name(sources: Sequence[Found]) -> dict[str, list[Log]]:
    """Name a run as the user did, or else by its model, or else by its folder or its file."""

    def model_of(source: Found, log: Log) -> str:
        if source.is_named:
            is_one = len({each.model for each in source.logs}) == 1
            return source.name if is_one else f"{source.name}/{log.model}"
        return (None if source.is_folder else log.usual_name) or log.model or source.name

    named = [(model_of(source, log), source, log) for source in sources for log in source.logs]
    times = Counter((model, log.task) for model, _, log in named)
    # Two runs of one model on one task, say with two prompts, are two models.
    repeated = {model for (model, _), count in times.items() if count > 1}
    has_tasks = len({task for _, task in times}) > 1
    runs: dict[str, list[Log]] = defaultdict(list)
    for name, source, log in named:
        if name in repeated and not source.is_named:
            own = [(each.model, each.task) for each in source.logs]
            name = source.name if len({m for m, _ in own}) == 1 else f"{source.name}/{name}"
            if own.count((log.model, log.task)) > 1 and not has_tasks:
                name = log.file.stem
        if twin := next((each for each in runs[name] if each.task == log.task), None):
            raise Refusal(
                f"{twin.file.name} and {log.file.name} are two runs of {quoted(name)} on one task, "
                "and are never pooled. Move the one that does not count out of the folder."
            )
        runs[name].append(log)
    return dict(runs)


def _check_names(logs: Sequence[Log], choices: LogOptions) -> None:
    """Refuse a metric or a filter that no task has."""
    for option, noun, wanted in (
        ("score", "metric or scorer", choices.scores),
        ("answer_filter", "answer filter", choices.answer_filters),
    ):
        offered = dict.fromkeys(name for log in logs for name in log.offered.get(option, ()))
        for name in wanted if offered else ():
            if not any(goes_by(each, name) for each in offered):
                raise Refusal(
                    f"No log has the {noun} {quoted(name)}.", give_one_of(option, offered)
                )


def _check_scored_as_named(logs: Sequence[Log], choices: LogOptions) -> None:
    """Refuse to put a task's own metric in the place of those that were asked for."""
    for log in logs if choices.scores else ():
        own = log.offered["score"]
        if not any(goes_by(each, name) for each in own for name in choices.scores):
            raise Refusal(
                f"The task {quoted(log.task)} is scored by {listing(own)}, and not by "
                f"{listing(choices.scores)}.",
                "Pass {both}, or keep only other tasks with {task}.",
                both=Option("score", ",".join([*choices.scores, own[0]])),
            )


def _check_alike(logs: Sequence[Log]) -> None:
    firsts: dict[str | None, Log] = {}
    for log in logs:
        first = firsts.setdefault(log.task, log)
        if log.scored_by != first.scored_by:
            raise Refusal(
                f"Logs of one task are scored in different ways: "
                f"{listing([first.scored_by, log.scored_by])}.",
                "Give logs that share a metric, and name it with {score}.",
            )
        if log.answer_filter != first.answer_filter:
            raise Refusal(
                "Logs of one task have different answer filters: "
                f"{listing([log.answer_filter, first.answer_filter])}. Run the models alike."
            )
    falling = dict.fromkeys(log.task for log in logs if not log.higher_is_better)
    if falling and len(falling) < len(firsts):
        raise Refusal(
            f"Lower is better for {listing(falling)}, and higher for "
            f"{listing(task for task in firsts if task not in falling)}."
            " Their mean would say nothing.",
            "Keep tasks of one kind with {task}.",
        )


def check_same_tasks(runs: Mapping[str, Sequence[Log]]) -> None:
    """Refuse to compare models that were given different tasks."""
    tasks = dict.fromkeys(log.task for own in runs.values() for log in own)
    for name, own in runs.items():
        if missing := [task for task in tasks if task not in {log.task for log in own}]:
            raise Refusal(
                f"{quoted(name)} has no log of {listing(missing)}, which another model has.",
                "Give each model's whole run as NAME=FOLDER, or keep the tasks that all have with "
                "{task}.",
            )
