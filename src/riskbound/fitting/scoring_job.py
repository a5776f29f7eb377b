"""Cut candidates and splits into tasks that any worker can run."""

import threading
from collections.abc import Sequence
from contextlib import suppress
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import is_classifier

from riskbound._base.inputs import Rows
from riskbound._base.threads import one_thread
from riskbound.fitting.candidate_groups import CandidateGroup, group_candidates
from riskbound.fitting.data import Data
from riskbound.fitting.notices import collect_warnings, pass_on
from riskbound.fitting.rows import take_rows
from riskbound.fitting.scoring import RowScorer, SplitScore, SplitScores, takes_weights
from riskbound.fitting.split_runner import SplitRunner

SplitPlan = tuple[Rows, Sequence[tuple[Rows, int]]]
"""Training rows, and the test sets of their fits: rows, each with a scorer's position."""


class GroupTask(NamedTuple):
    """Some members of one group, on one split. All three are positions."""

    split: int
    group: int
    members: list[int]


class ScoringJob:
    """All that a worker needs; it is sent once, and then called with each task."""

    def __init__(
        self,
        candidates: Sequence[Any],
        data: Data,
        splits: Sequence[SplitPlan],
        scorers: Sequence[Any],
    ) -> None:
        self.candidates, self.data, self.splits, self.scorers = candidates, data, splits, scorers
        self.groups = group_candidates(candidates, data, scorers)
        self.weighted = [takes_weights(scorer, data) for scorer in scorers]
        self._runners: dict[int, tuple[int, SplitRunner]] = {}

    def __call__(self, task: GroupTask) -> SplitScores:
        # Tasks come split by split, so each worker thread keeps only its latest runner.
        thread = threading.get_ident()
        if self._runners.get(thread, (None,))[0] != task.split:
            train, tests = self.splits[task.split]
            scorers = [self._scorer(*test) for test in tests]
            self._runners[thread] = task.split, SplitRunner(self.data, train, scorers)
        members = {position: self.candidates[position] for position in task.members}
        return self._runners[thread][1].run(self.groups[task.group], members)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_runners": {}}

    def tasks(self, table: Sequence[SplitScores]) -> list[GroupTask]:
        """Return the tasks that fill the gaps in ``table``, which has an entry for each split."""
        return [
            GroupTask(split, number, members)
            for split, tests in enumerate(table)
            for number, group in enumerate(self.groups)
            if (members := [at for at in group.finals if any(at not in done for done in tests)])
        ]

    def closed_forms(self) -> list[SplitScores]:
        """Return a table that holds only the leave-one-out scores that have a closed form."""
        table: list[SplitScores] = [[{} for _ in tests] for _, tests in self.splits]
        if (rows := _rows_left_out(self.splits)) is not None:
            with collect_warnings() as notices, one_thread(alone=True):
                for group in self.groups:
                    with suppress(Exception):  # Any gaps are filled split by split.
                        self._leave_one_out(group, rows, table)
            pass_on(notices)
        return table

    def _leave_one_out(self, group: CandidateGroup, rows: Rows, into: list[SplitScores]) -> None:
        # A transformer fitted once would see the row left out.
        if group.path is None or group.chain or group.weights:
            return
        positions, members, start = list(group.finals), list(group.finals.values()), perf_counter()
        X, y = take_rows(self.data.X, rows), take_rows(self.data.y, rows)
        answers = list(group.path.leave_one_out(members, X, y))
        fit_time = (perf_counter() - start) / len(members) / len(rows)
        classes, alone = None, np.zeros(len(rows), dtype=bool)
        if is_classifier(members[0]):
            classes, codes = np.unique(y, return_inverse=True)
            alone = np.bincount(codes)[codes] == 1  # Without it, the model has fewer classes.
        for split in np.flatnonzero(~alone).tolist() if answers else ():
            for test, known in zip(self.splits[split][1], into[split], strict=True):
                method, score = self._scorer(*test).for_responses(members[0], classes)
                for member, predictions, sure in answers:
                    if method == "predict" and sure[split]:
                        start = perf_counter()
                        value = score(predictions[split : split + 1])
                        score_time = perf_counter() - start
                        known[positions[member]] = SplitScore(value, fit_time, score_time)

    def _scorer(self, rows: Rows, scorer: int) -> RowScorer:
        return RowScorer(self.scorers[scorer], self.data, rows, weighted=self.weighted[scorer])


def _rows_left_out(splits: Sequence[SplitPlan]) -> Rows | None:
    """Return each split's one test row, if each split trains on just the others' test rows."""
    if len(splits) < 3 or any(
        len(test) != 1 or test is not tests[0][0] for _, tests in splits for test, _ in tests
    ):
        return None
    rows = np.concatenate([tests[0][0] for _, tests in splits])
    pool = np.unique(rows)
    is_rest = (np.array_equal(train, pool[pool != tests[0][0]]) for train, tests in splits)
    return rows if len(pool) == len(rows) and all(is_rest) else None
