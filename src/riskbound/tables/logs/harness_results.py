"""The results file that lm-evaluation-harness writes beside a run's samples."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from riskbound._base.refusal import Refusal
from riskbound.tables.files.source import read_bytes
from riskbound.tables.logs.limits import check_values
from riskbound.tables.logs.log import Reported, as_score

STAMP = r"\d{4}-\d\d-\d\dT\d[\d:.-]*\d"
# With --output_path NAME.json, that name replaces "results".
_RESULTS_NAME = re.compile(rf".+_({STAMP})\.json(\.(gz|bz2|xz))?")


def is_harness_results(document: object) -> bool:
    """Tell the harness's summary of a run from other JSON."""
    return (
        isinstance(document, Mapping)
        and isinstance(document.get("results"), Mapping)
        and not {"configs", "n-shot", "versions"}.isdisjoint(document)
    )


@dataclass(frozen=True)
class HarnessResults:
    """What the harness says of one run. Older versions say less, and a missing file nothing."""

    name: str
    document: Mapping[str, Any]

    @property
    def model(self) -> str | None:
        return str(self.document.get("model_name") or "") or None

    @property
    def tasks(self) -> list[str]:
        return list(self.document.get("configs") or ())

    @property
    def limit(self) -> object:
        return (self.document.get("config") or {}).get("limit")

    def about(self, section: str, task: str | None) -> Mapping[str, Any]:
        """Return a task's entry under ``configs``, ``results``, ``n-samples`` and so on."""
        return (self.document.get(section) or {}).get(task) or {}

    def listed(self, task: str | None, key: str, field: str) -> list[str]:
        """Return the task's metrics or filters, in its own order."""
        return [str(entry.get(field)) for entry in self.about("configs", task).get(key) or ()]

    def reported(self, task: str | None, metric: str, answer_filter: str) -> Reported | None:
        """Return the score of a task or of a group of tasks."""
        value = as_score(self.about("results", task).get(f"{metric},{answer_filter}"))
        return None if value is None else Reported(f"{metric} of {task}", value)

    def suites(self, metric: str, answer_filter: str) -> dict[frozenset[str], Reported]:
        """Return the score of each group, under the tasks that it holds at any depth."""
        members, found = self.document.get("group_subtasks") or {}, {}

        def leaves(name: str) -> frozenset[str]:
            return frozenset().union(*map(leaves, members.get(name) or ())) or frozenset([name])

        for group in filter(members.get, members):
            if reported := self.reported(group, metric, answer_filter):
                found[leaves(group)] = reported
        return found


def results_in(folder: Path) -> dict[str, HarnessResults]:
    """Read a folder's results files, by the time stamp that their samples files share."""
    found = {}
    for path in sorted(folder.glob("*_????-??-??T*.json*")):
        if match := _RESULTS_NAME.fullmatch(path.name):
            content = check_values(read_bytes(path), path, path.name)
            try:
                document = json.loads(content)
            except (ValueError, RecursionError) as error:
                raise Refusal(f"{path.name} is damaged ({error}). Copy it again.") from error
            if is_harness_results(document):
                found[match[1]] = HarnessResults(path.name, document)
    return found
