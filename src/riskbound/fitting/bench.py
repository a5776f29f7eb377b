"""Fit groups of candidates on one training set, and score them on its test sets."""

from collections.abc import Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass
from time import perf_counter
from typing import Any

import numpy as np

from riskbound.fitting.cloning import quick_clone
from riskbound.fitting.data import Data
from riskbound.fitting.judging import Judge
from riskbound.fitting.recipes import Group, Step
from riskbound.fitting.rows import Rows, take_rows
from riskbound.fitting.scoring import Outcome
from riskbound.fitting.unchecked import fit_standardise, is_plain_scaling, standardise

Columns = list[dict[int, Outcome]]
"""For each test set, the outcomes by candidate's position."""


@dataclass(frozen=True)
class _Stage:
    """The inputs after some transformers; a test set is missing if one failed on it."""

    chain: tuple[int, ...]
    train: Any
    tests: dict[int, Any]
    seconds_each: float = 0.0


class Bench:
    """One training set, which keeps its latest transformed inputs for the next group.

    Each candidate is tried on its shared path, then on the shared transformers, then whole.
    A failure only moves it on to the next, so every reported error is the plain fit's own.
    Test sets never affect each other: each has its own copy of whatever might keep state.
    """

    def __init__(self, data: Data, train: Rows, judges: Sequence[Judge]) -> None:
        self.data, self.train, self.judges = data, train, judges
        self.y, self.params = take_rows(data.y, train), data.params(train)
        self.stages: list[_Stage] = []

    def run(self, group: Group, candidates: dict[int, Any]) -> Columns:
        """Score these members of ``group``, which are keyed by position."""
        columns: Columns = [{} for _ in self.judges]
        finals = {at: group.finals[at] for at in candidates if group.finals[at] is not None}
        with suppress(Exception):
            stage = self._stage(group) if finals else None
            if stage and group.path:
                with suppress(Exception):
                    self._run_path(group, finals, stage, columns)
            for position, final in finals.items():
                if stage and group.chain and any(position not in column for column in columns):
                    with suppress(Exception):
                        self._run_final(Step(final, group.weights), position, stage, columns)
        for position, candidate in candidates.items():
            if any(position not in column for column in columns):
                self._run_whole(candidate, position, columns)
        return columns

    def _stage(self, group: Group) -> _Stage:
        if not self.stages:
            raw = [take_rows(self.data.X, judge.rows) for judge in self.judges]
            self.stages = [_Stage((), take_rows(self.data.X, self.train), dict(enumerate(raw)))]
        self.stages = [kept for kept in self.stages if kept.chain == group.chain[: len(kept.chain)]]
        for index in range(len(self.stages) - 1, len(group.chain)):
            step, before, start = group.transformers[index], self.stages[-1], perf_counter()
            transformer = quick_clone(step.estimator)
            X = _fit_transform(transformer, before.train, self.y, self._weights(step.weights))
            tests = {}
            for test, own in zip(
                before.tests, _copies(transformer, len(before.tests)), strict=True
            ):
                with suppress(Exception):
                    tests[test] = _transform(own, before.tests[test])
            seconds = before.seconds_each + (perf_counter() - start) / group.users[index]
            self.stages.append(_Stage(group.chain[: index + 1], X, tests, seconds))
        return self.stages[-1]

    def _run_path(
        self, group: Group, finals: dict[int, Any], stage: _Stage, columns: Columns
    ) -> None:
        assert group.path
        positions, members, start = list(finals), list(finals.values()), perf_counter()
        weights = self._weights(group.weights).get("sample_weight")
        path = group.path(members, _copy(stage.train), self.y, weights)
        fit_time = stage.seconds_each + (perf_counter() - start) / len(members)
        for test, X in stage.tests.items():
            scores, start = {}, perf_counter()
            with suppress(Exception):
                method, score = self.judges[test].ask(members[0], path.classes)
                for member, response in path.respond(method, X):
                    with suppress(Exception):
                        scores[positions[member]] = score(response)
            score_time = (perf_counter() - start) / len(members)
            for position, value in scores.items():
                columns[test][position] = Outcome(value, fit_time, score_time)

    def _run_final(self, step: Step, position: int, stage: _Stage, columns: Columns) -> None:
        model, start = quick_clone(step.estimator), perf_counter()
        model.fit(_copy(stage.train), _copy(self.y), **self._weights(step.weights))
        fit_time = stage.seconds_each + perf_counter() - start
        tests = [test for test in stage.tests if position not in columns[test]]
        for test, own in zip(tests, _copies(model, len(tests)), strict=True):
            with suppress(Exception):
                start = perf_counter()
                score = self.judges[test].score_model(own, _copy(stage.tests[test]))
                columns[test][position] = Outcome(score, fit_time, perf_counter() - start)

    def _run_whole(self, candidate: Any, position: int, columns: Columns) -> None:
        tests = [test for test, column in enumerate(columns) if position not in column]
        spare: list[Any] = []
        fit_time = 0.0
        for test in tests:
            judge, start = self.judges[test], perf_counter()
            try:
                if not spare:
                    spare = [self.data.fit(candidate, self.train)]
                    fit_time, start = perf_counter() - start, perf_counter()
                    with suppress(Exception):  # What cannot be copied is fitted again.
                        spare = _copies(spare[0], len(tests))
                model = spare.pop()
                score = judge.score_model(model, self.data.inputs(model, judge.rows, self.train))
                outcome = Outcome(score, fit_time, perf_counter() - start)
            except Exception as error:
                message = f"{type(error).__name__}: {error}"
                outcome = Outcome(np.nan, fit_time + perf_counter() - start, 0.0, message)
            columns[test][position] = outcome

    def _weights(self, name: str | None) -> dict[str, Any]:
        return {"sample_weight": _copy(self.params[name])} if name else {}


def _fit_transform(transformer: Any, X: Any, y: Any, weights: dict[str, Any]) -> Any:
    if not weights and is_plain_scaling(transformer, X):
        return fit_standardise(transformer, X)
    X, y = _copy(X), _copy(y)
    if hasattr(transformer, "fit_transform"):
        return transformer.fit_transform(X, y, **weights)
    return transformer.fit(X, y, **weights).transform(X)


def _transform(transformer: Any, X: Any) -> Any:
    plain = is_plain_scaling(transformer, X)
    return standardise(transformer, X) if plain else transformer.transform(_copy(X))


def _copy(X: Any) -> Any:
    """Return a copy that a step may overwrite, as ``StandardScaler(copy=False)`` does."""
    return X.copy(order="K") if type(X) is np.ndarray else deepcopy(X)


def _copies(model: Any, count: int) -> list[Any]:
    return [deepcopy(model) if index else model for index in range(count)]
