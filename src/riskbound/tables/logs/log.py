"""What every evaluation log comes to: one score for each item."""

import hashlib
import json
import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, NamedTuple, Self

from riskbound._base.labels import fold
from riskbound._base.refusal import Message, Option, Refusal
from riskbound._base.words import counted, listing, quoted, split_names

_WORDS = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}


@dataclass(frozen=True, kw_only=True)
class LogOptions:
    """What to take from logs.

    Parameters
    ----------
    scores, answer_filters : list of str
        The metrics or scorers, and the harness's filters. Each task takes the first that it has.
    unscored : float, optional
        The score of a sample that has none. Without it, such a sample is an error.
    tasks : list of str
        Keep only the tasks that match one of these patterns.
    model, only_task : str, optional
        Keep only the logs of this model, and of this task.
    subset : bool
        Accept a log that covers only part of its task.
    takes_first : bool
        Where a task offers several scores and none is named, take its first and do not ask.
    """

    scores: Sequence[str] = ()
    answer_filters: Sequence[str] = ()
    unscored: float | None = None
    tasks: Sequence[str] = ()
    model: str | None = None
    only_task: str | None = None
    subset: bool = False
    takes_first: bool = False

    @classmethod
    def of(cls, scores: Any, answer_filter: Any, task: Any, **others: Any) -> Self:
        """Take one name or several for each choice. Text may hold several, with commas between."""
        names = map(split_names, (scores, answer_filter, task))
        return cls(scores=next(names), answer_filters=next(names), tasks=next(names), **others)

    def where(self, conditions: Mapping[str, object]) -> Self:
        """Read only the logs that conditions on the columns ``model`` and ``task`` would keep."""
        values = {fold(column): str(value) for column, value in conditions.items()}
        return replace(self, model=values.get("model"), only_task=values.get("task"))

    def wants(self, task: str | None) -> bool:
        """Say whether a task is kept."""
        if self.only_task is not None and fold(str(task)) != fold(self.only_task):
            return False
        return not self.tasks or any(is_task(task, pattern) for pattern in self.tasks)

    @property
    def named_tasks(self) -> list[str]:
        """The tasks and patterns that were asked for."""
        return [*self.tasks, *filter(None, [self.only_task])]

    def choose(self, option: str, offered: Iterable[str], name: str, noun: str) -> str:
        """Return the thing to take, or refuse with ``option`` as the fix."""
        offered = list(offered)
        wanted = self.scores if option == "score" else self.answer_filters
        matches = ([each for each in offered if goes_by(each, one)] for one in wanted)
        found = next(filter(None, matches), [])
        exact = [each for each in found if fold(each) in map(fold, wanted)]
        if len(left := exact or found or offered) == 1 or self.takes_first:
            return left[0]
        fault = (
            f"has no {noun} {listing(wanted)}" if wanted and not found else f"has several {noun}s"
        )
        raise Refusal(f"{name} {fault}.", give_one_of(option, left))

    def note_unscored(self, items: Collection[object], name: str) -> list[str]:
        """Refuse samples that have no score, unless they were given one."""
        if not items:
            return []
        what = f"{counted(len(items), 'sample')} of {name} failed or went unscored"
        if self.unscored is None:
            raise Refusal(
                f"{what}: {listing(dict.fromkeys(items))}. Leaving them out would flatter the "
                "model.",
                "Run them again, or count them as wrong with {zero}.",
                zero=Option("unscored", 0),
            )
        return [f"{what}. Each counts as {self.unscored:g}."]


class Reported(NamedTuple):
    """A score that the tool itself gives, and what would make ours another, if that is known."""

    name: str
    value: float
    differs_because: str = ""


@dataclass(frozen=True, kw_only=True)
class Log:
    """One model's results on one task.

    Attributes
    ----------
    usual_name : str, optional
        What to call the model if the file is given alone.
    scored_by : str
        The metric, scorer or reducer, of those ``offered`` for each option.
    is_share : bool
        Whether the metric lies in [0, 1] by its definition.
    items : list of (line, fields)
        The fields are ``item``, ``score``, ``doc_hash``, which stands for the question, and the
        item's own short fields under ``doc``, ``metadata`` or ``vars``.
    cluster : str, optional
        The field of ``metadata`` by which the log says that items are related.
    shortfall : str, optional
        Why its items are only some of the task's ``n_whole``, and not a random sample.
    suites : dict of set of tasks to Reported
        The scores that the tool gives for groups of tasks.
    run_id : str, optional
        What a retry shares with the try that failed.
    """

    file: Path
    model: str | None
    usual_name: str | None = None
    task: str | None
    scored_by: str
    answer_filter: str | None = None
    offered: Mapping[str, Sequence[str]]
    higher_is_better: bool = True
    is_share: bool = False
    items: list[tuple[int, dict[str, Any]]]
    cluster: str | None = None
    n_whole: int = 0
    shortfall: str | None = None
    reported: Reported | None = None
    suites: Mapping[frozenset[str], Reported] = field(default_factory=dict)
    run_id: str | None = None
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        """Raise while the file is being read, which names it, and not where a value is used."""
        hashes = (fields["doc_hash"] for _, fields in self.items)
        for text in (self.model, self.task, self.cluster, self.run_id, *hashes):
            if not isinstance(text, str | None):
                raise TypeError(f"{quoted(text)} stands where text belongs")
        if not isinstance(self.n_whole, int):
            raise TypeError(f"{quoted(self.n_whole)} stands where a count belongs")

    @property
    def mean(self) -> float:
        """The mean of the items' scores."""
        return sum(float(fields["score"]) for _, fields in self.items) / len(self.items)


def is_task(task: str | None, pattern: str) -> bool:
    """Match a task's name, with or without its package, to a pattern such as ``mmlu_*``."""
    names = [] if task is None else [fold(task), fold(task).rpartition("/")[2]]
    return any(name == fold(pattern) or fnmatchcase(name, fold(pattern)) for name in names)


def goes_by(offered: str, wanted: str) -> bool:
    """Match a name, or either part of "scorer/reducer"."""
    return fold(wanted) in map(fold, [offered, *offered.rsplit("/", 1)])


def give_one_of(option: str, offered: Iterable[str]) -> Message:
    """Word the fix of a choice that is open or wrong."""
    return Message.of("Give ", Option(option), f" one of {listing(offered)}.")


def as_score(value: object) -> float | None:
    """Return a finite number, also from text such as "0.5" or "yes"; None for anything else."""
    try:
        number = _WORDS.get(value.lower()) if isinstance(value, str) else None
        number = float(value) if number is None else number  # type: ignore[arg-type]
    except (TypeError, ValueError, OverflowError):
        return None
    return number if math.isfinite(number) else None


def fingerprint(content: object) -> str:
    """Hash what an item asks."""
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def short_fields(fields: object) -> dict[str, Any]:
    """Keep the fields of an item that could name a subgroup or a group."""
    pairs = fields.items() if isinstance(fields, Mapping) else ()
    return {key: value for key, value in pairs if isinstance(value, str | int | float)}
