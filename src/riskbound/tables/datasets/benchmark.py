"""What is claimed of a benchmark: how its items are grouped and weighed, and in which words."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from riskbound._base.assumption import Assumption
from riskbound._base.labels import fold
from riskbound._base.refusal import Option, Refusal
from riskbound._base.words import counted
from riskbound.certificate import Caution, Certificate
from riskbound.certificate.assumptions import DECLARED_INDEPENDENT
from riskbound.sampling.stratified import SET_SHARES
from riskbound.tables.datasets import complete
from riskbound.tables.datasets.result_files import CLUSTER, TASK, ResultFile
from riskbound.tables.files.grid import Cells
from riskbound.tables.logs.log import Log
from riskbound.tables.table import Table

PART_OF_A_TASK = Assumption.define(
    "part-of-a-task",
    "only items like those that were run matter, and none was kept or left out for its result",
    void_if="The rest of the task is harder, or the run stopped when the model began to fail.",
)
_MOST_NAMED = 3


@dataclass(frozen=True)
class Benchmark:
    """Some models' results, with the caller's choices on how items count.

    Attributes
    ----------
    groups : str, optional
        The caller's column of groups, which replaces the logs' own clusters.
    independent : bool
        Whether to ignore those clusters.
    """

    files: Sequence[ResultFile]
    groups: str | None
    independent: bool
    equal_tasks: bool

    @property
    def is_clustered(self) -> bool:
        """Whether items are grouped as their logs say."""
        return not (self.groups or self.independent) and any(file.related for file in self.files)

    @property
    def group(self) -> str | None:
        """The column of the independent unit."""
        return CLUSTER if self.is_clustered else self.groups

    def levels(self, by: Sequence[str]) -> dict[str, list[Any]]:
        """Declare a run's tasks as the levels of ``task``, since a cluster may span them."""
        tasks = [log.task for log in self.files[0].logs]
        return {name: tasks for name in by if self.is_clustered and fold(str(name)) == TASK}

    def tasks(self, tables: Sequence[Table]) -> Cells | None:
        """Return each row's task, if the weights may need it."""
        table = next((each for each in tables if each.find(TASK)), tables[0])
        if self.equal_tasks and not table.find(TASK):
            raise Refusal(
                Option("equal_tasks", True),
                "needs a column named task, and {name} has none.",
                name=table.name,
            )
        has_tasks = any(len(file.logs) > 1 for file in self.files)
        is_needed = self.equal_tasks or (self.is_clustered and has_tasks)
        return complete.groups(table, TASK) if is_needed else None

    def weights(self, tasks: Cells | None, units: Cells | None) -> dict[str, Any]:
        """Return ``tasks`` and ``shares``. A question that two tasks ask counts in each."""
        if tasks is None or len(set(tasks.tolist())) == 1:
            return {}
        if self.equal_tasks or units is None:
            return {"tasks": tasks}
        pairs = set(zip(tasks.tolist(), units.tolist(), strict=True))
        if len(pairs) == len(set(units.tolist())):
            return {}
        return {"tasks": tasks, "shares": Counter(task for task, _ in pairs)}

    def described(
        self, certificate: Certificate, means: Mapping[str, Any], where: str = ""
    ) -> Certificate:
        """Say what the logs hold, and set each model's measured mean beside their own scores."""
        if not (logs := [log for file in self.files for log in file.logs]):
            return certificate.amended(scope=_narrowed(certificate.scope, where))
        notes, assumptions, cautions = list[str](), list[Assumption](), list[Caution]()
        related = [reason for file in self.files for reason in file.related]
        if self.is_clustered:
            notes += related
        elif related and not self.groups:
            assumptions.append(DECLARED_INDEPENDENT(units="items", column=CLUSTER))
        if any(log.shortfall for log in logs):
            assumptions.append(PART_OF_A_TASK)
            why = next(f"In {log.file.name}, {log.shortfall}." for log in logs if log.shortfall)
            cautions.append(Caution("This is not about the whole task.", why))
        is_other = False
        for file in self.files:
            for gap, because in self._gaps(file):
                if because:
                    notes.append(f"{gap}: {because}.")
                    continue
                why = f"{gap}. Its metric is no plain mean, or the scores were changed since."
                cautions.append(Caution("This is not the score that the log reports.", why))
                is_other = True
            notes += () if where else self._other_means(file, means[file.name])
        if all(log.reported and _is_same(log.reported.value, log.mean) for log in logs):
            notes.append("Each log's own score is the mean over its items.")
        other = "not the log's own score" * is_other
        limits = "; ".join(filter(None, [*self._limits(), other, where]))
        scope = certificate.scope
        if certificate.assumes(SET_SHARES) and not self.equal_tasks:  # the shares are the sizes
            scope = f"on new {certificate.unit}s"
        return certificate.amended(
            scope=_narrowed(scope, limits),
            assumptions=assumptions,
            notes=notes,
            cautions=cautions,
        )

    def _gaps(self, file: ResultFile) -> Iterator[tuple[str, str]]:
        """Yield each score that a log reports and its items do not give, with any known reason."""
        whose = f"For {file.name}, the" if len(self.files) > 1 else "The"
        for log in file.logs:
            if (own := log.reported) and not _is_same(own.value, log.mean):
                theirs = f"{whose} log's own {own.name} is {own.value:.4g}"
                yield f"{theirs}, and its items' mean {log.mean:.4g}", own.differs_because

    def _other_means(self, file: ResultFile, measured: float) -> Iterator[str]:
        logs, ours = file.logs, f"The measured {measured:.4g} of {file.name}"
        sizes = [1 if self.equal_tasks else len(log.items) for log in logs]
        by_item = sum(n * log.mean for n, log in zip(sizes, logs, strict=True)) / sum(sizes)
        if self.group and self.equal_tasks and not _is_same(measured, by_item):
            yield f"{ours} counts each group of a task once. By item it is {by_item:.4g}."
        suite = logs[0].suites.get(frozenset(str(log.task) for log in logs))
        if suite and not _is_same(suite.value, by_item):
            how = "each task equally" if self.equal_tasks else "each item equally"
            yield f"{ours} weighs {how}. The harness's {suite.name}, {suite.value:.4g}, does not."

    def _limits(self) -> Iterator[str]:
        """Yield what the headline must add: the tasks, the metrics, and any part left out."""
        logs = self.files[0].logs
        if len(logs) == 1:
            yield f"task {logs[0].task}" if logs[0].task else ""
        elif not self.equal_tasks:
            yield f"{counted(len(logs), 'task')} pooled by item"
        metrics = list(dict.fromkeys(map(_metric, logs)))
        is_few = len(metrics) <= _MOST_NAMED
        yield "scored by " + (" and ".join(metrics) if is_few else "each task's own metric")
        if any(log.shortfall for file in self.files for log in file.logs):
            n_run = sum(len(log.items) for log in logs)
            n_whole = sum(max(log.n_whole, len(log.items)) for log in logs)
            whole = f" of {n_whole:,}" * (n_whole > n_run)
            yield f"a subset: only items like the {n_run:,}{whole} that were kept"


def _narrowed(scope: str, limits: str) -> str:
    if not limits:
        return scope
    return f"{scope[:-1]}; {limits})" if scope.endswith(")") else f"{scope} ({limits})"


def _metric(log: Log) -> str:
    has_filters = len(log.offered.get("answer_filter", ())) > 1
    return log.scored_by + f" with {log.answer_filter}" * has_filters


def _is_same(first: float, second: float) -> bool:
    return math.isclose(first, second, rel_tol=1e-5, abs_tol=1e-6)  # a tool may sum in float32
