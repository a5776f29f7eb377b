"""Fit groups of candidates on one training set, and score them on its test sets."""

from collections.abc import Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass
from time import perf_counter
from typing import Any

import numpy as np
from sklearn.base import clone

from riskbound._base.inputs import Rows
from riskbound.fitting.candidate_groups import CandidateGroup
from riskbound.fitting.data import Data
from riskbound.fitting.inner_folds import refuse_used_study
from riskbound.fitting.rows import take_rows
from riskbound.fitting.scoring import RowScorer, SplitScore, SplitScores


@dataclass(frozen=True)
class _Transformed:
    """The inputs after some transformers; a test set is missing if one failed on it."""

    chain: tuple[int, ...]
    train: Any
    tests: dict[int, Any]
    seconds_each: float = 0.0


class SplitRunner:
    """One training set, which keeps its latest transformed inputs for the next group.

    Each candidate is tried on its shared path, then on the shared transformers, then whole.
    A failure only moves it on to the next, so every reported error is the plain fit's own.
    Test sets never affect each other: each has its own copy of whatever might keep state.
    """

    def __init__(self, data: Data, train: Rows, scorers: Sequence[RowScorer]) -> None:
        self.data, self.train, self.scorers = data, train, scorers
        self.y, self.params = data.targets(train), data.params(train)
        self.stages: list[_Transformed] = []

    def run(self, group: CandidateGroup, candidates: dict[int, Any]) -> SplitScores:
        """Score these members of ``group``, which are keyed by position."""
        results: SplitScores = [{} for _ in self.scorers]
        inputs = None
        with suppress(Exception):
            if group.chain or group.path:
                inputs = self._transform(group)
                self._run_path(group, list(candidates), inputs, results)
        for position, candidate in candidates.items():
            if inputs and group.chain and _unscored(results, position):
                with suppress(Exception):
                    self._run_final(group, position, inputs, results)
            if _unscored(results, position):
                self._run_whole(candidate, position, results, bool(group.chain or group.path))
        return results

    def _transform(self, group: CandidateGroup) -> _Transformed:
        if not self.stages:
            raw = dict(enumerate(take_rows(self.data.X, each.rows) for each in self.scorers))
            self.stages = [_Transformed((), take_rows(self.data.X, self.train), raw)]
        self.stages = [kept for kept in self.stages if kept.chain == group.chain[: len(kept.chain)]]
        for index in range(len(self.stages) - 1, len(group.chain)):
            before, start = self.stages[-1], perf_counter()
            transformer = clone(group.transformers[index])
            X, y = _copy(before.train), _copy(self.y)
            if hasattr(transformer, "fit_transform"):
                X = transformer.fit_transform(X, y)
            else:
                X = transformer.fit(X, y).transform(X)
            tests, copies = {}, _copies(transformer, len(before.tests))
            for test, X_test in before.tests.items():
                with suppress(Exception):
                    tests[test] = copies.pop().transform(_copy(X_test))
            seconds = before.seconds_each + (perf_counter() - start) / group.users[index]
            self.stages.append(_Transformed(group.chain[: index + 1], X, tests, seconds))
        return self.stages[-1]

    def _run_path(
        self, group: CandidateGroup, positions: list[int], inputs: _Transformed, into: SplitScores
    ) -> None:
        if group.path is None:
            return
        members, start = [group.finals[position] for position in positions], perf_counter()
        weights = self._weights(group.weights).get("sample_weight")
        path = group.path(members, _copy(inputs.train), self.y, weights)
        fit_time = inputs.seconds_each + (perf_counter() - start) / len(members)
        for test, X in inputs.tests.items():
            scores, start = {}, perf_counter()
            with suppress(Exception):
                method, score = self.scorers[test].for_responses(members[0], path.classes)
                for member, response in path.respond(method, X):
                    with suppress(Exception):
                        scores[positions[member]] = score(response)
            score_time = (perf_counter() - start) / len(members)
            for position, value in scores.items():
                into[test][position] = SplitScore(value, fit_time, score_time)

    def _run_final(
        self, group: CandidateGroup, position: int, inputs: _Transformed, into: SplitScores
    ) -> None:
        model, start = clone(group.finals[position]), perf_counter()
        refuse_used_study(model)
        model.fit(_copy(inputs.train), _copy(self.y), **self._weights(group.weights))
        fit_time, fell_back = inputs.seconds_each + perf_counter() - start, bool(group.path)
        tests = _unscored(into, position)
        for test, own in zip(tests, _copies(model, len(tests)), strict=True):
            with suppress(Exception):
                start = perf_counter()
                score = self.scorers[test].score_model(own, _copy(inputs.tests[test]))
                seconds = perf_counter() - start
                into[test][position] = SplitScore(score, fit_time, seconds, fell_back)

    def _run_whole(self, candidate: Any, position: int, into: SplitScores, fell_back: bool) -> None:
        tests, fit_time = _unscored(into, position), 0.0
        spare: list[Any] = []
        for test in tests:
            scorer, start = self.scorers[test], perf_counter()
            try:
                if not spare:
                    spare = [self.data.fit(candidate, self.train)]
                    fit_time, start = perf_counter() - start, perf_counter()
                    with suppress(Exception):  # What cannot be copied is fitted again.
                        spare = _copies(spare[0], len(tests))
                model = spare.pop()
                score = scorer.score_model(model, self.data.inputs(model, scorer.rows, self.train))
                result = SplitScore(score, fit_time, perf_counter() - start, fell_back)
            except Exception as error:
                message = f"{type(error).__name__}: {error}"
                result = SplitScore(np.nan, fit_time + perf_counter() - start, 0.0, error=message)
            into[test][position] = result

    def _weights(self, name: str | None) -> dict[str, Any]:
        return {"sample_weight": _copy(self.params[name])} if name else {}


def _unscored(results: SplitScores, position: int) -> list[int]:
    return [test for test, known in enumerate(results) if position not in known]


def _copy(X: Any) -> Any:
    """Return a copy that a step may overwrite, as ``StandardScaler(copy=False)`` does."""
    return X.copy(order="K") if type(X) is np.ndarray else deepcopy(X)


def _copies(model: Any, count: int) -> list[Any]:
    return [deepcopy(model) if index else model for index in range(count)]
