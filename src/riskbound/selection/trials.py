"""Trying candidates on learning rows: all that a strategy can see and do."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from numbers import Integral
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

from riskbound._base.inputs import Floats, Rows, Split, Vector
from riskbound._base.refusal import Refusal
from riskbound._base.words import list_some
from riskbound.fitting import Data, RoutedScorer, Scores
from riskbound.fitting.scoring import SplitScore
from riskbound.metrics import Cap
from riskbound.models.decider import Decider
from riskbound.selection.cv_results import (
    all_failed,
    describe_failure,
    has_failed,
    param_columns,
    rank,
    score_columns,
    selecting_name,
    tabulate,
)
from riskbound.selection.folds import ShuffledFolds, selection_splits
from riskbound.selection.problem import Problem
from riskbound.selection.row_wise import check_steps_row_wise
from riskbound.selection.scorers import (
    MetricScorer,
    check_refit,
    is_several,
    make_scorers,
    selection_metric,
)
from riskbound.selection.searchers import searcher_in, unfitted, winner_of

_FOLDS, _ENOUGH_ROWS = 5, 20_000  # for the winner's out-of-fold outputs


class OutOfFold(NamedTuple):
    """Learning rows, as positions in the whole data, and outputs from fits that left them out.

    The outputs are predictions or, for classes, what ``label_scores`` gives.
    """

    rows: Rows
    truth: Vector
    outputs: Floats


@dataclass(frozen=True)
class Choice:
    """The winner, fitted on all the learning rows, and the columns of ``cv_results_``.

    ``attributes`` are set on the search, where this is its only choice. ``out_of_fold`` is
    there if the strategy had it anyway.
    """

    model: Any
    index: int
    results: dict[str, Any]
    attributes: dict[str, Any] = field(default_factory=dict)
    out_of_fold: OutOfFold | None = None


class Trials:
    """Scores and fits the candidates, using only the learning ``rows``.

    Attributes
    ----------
    metric : Metric or None
        What the scores measure, if it is one of ours. A higher score is always better.
    y, units : array
        Each learning row's target, and its unit, numbered from 0.
    seed : int
    aim : Aim or None
    """

    def __init__(self, problem: Problem, rows: Rows, cap: Cap) -> None:
        self._problem, self._rows, self._cap = problem, rows, cap
        self._scorers = make_scorers(problem, rows, cap)
        self._name = self._column = next(iter(self._scorers))  # unless it returns a dict
        self.metric = selection_metric(problem)
        self._trained_on, self.aim = [rows], problem.aim
        self.y, self.seed = problem.data.y[rows], problem.design.seed
        self.units = np.unique(problem.design.units[rows], return_inverse=True)[1]

    def choose(self) -> Choice:
        """Run the problem's strategy, unless there is nothing to choose."""
        if self._problem.space.is_fixed:
            nothing = np.empty((1, 0))
            return self.fit_best(Scores(nothing, nothing, nothing, [None]))
        return self._problem.strategy.choose(self._problem.space, self)

    def splits(self, cv: Any, among: Rows | slice = slice(None)) -> list[Split]:
        """Split the learning rows, or some positions ``among`` them, as ``cv`` says."""
        splits = selection_splits(self._problem, self._rows[among], cv)
        self._trained_on += [train for train, _ in splits]
        return splits

    def score(self, positions: Sequence[int] | Rows, splits: Sequence[Split]) -> Scores:
        """Score some of the candidates by the score that selects."""
        problem = self._problem
        candidates = [problem.space.candidates[at] for at in positions]
        scores = problem.fitter.score(candidates, problem.data, splits, self._scorers[self._name])
        if not scores.named:
            return scores
        self._column = check_refit(problem.scoring.refit, scores.named)
        return scores.by_name(self._name)[self._column]

    @cached_property
    def metric_scorer(self) -> MetricScorer:
        """The metric that selects, ready to score outputs."""
        return MetricScorer.of(self._problem, self._rows, self._cap)

    def outputs(self, positions: Sequence[int], split: Split) -> tuple[Vector, list[SplitScore]]:
        """Return a split's test targets, and some candidates' outputs there in place of scores."""
        problem, scorer = self._problem, self.metric_scorer.for_outputs
        candidates = [problem.space.candidates[at] for at in positions]
        results = problem.fitter.outputs(candidates, problem.data, split, scorer)
        return problem.data.y[split[1]], results

    def unfitted_winner(self, choice: Choice) -> Any:
        """Return an estimator that fits the winner again, without searching again."""
        winner = self._problem.space.candidates[choice.index]
        return winner if searcher_in(winner) is None else unfitted(choice.model)

    def out_of_fold(self, choice: Choice) -> OutOfFold:
        """Return the winner's outputs on learning rows that it did not fit, from a few folds."""
        if choice.out_of_fold is not None:
            return choice.out_of_fold
        problem, scorer = self._problem, self.metric_scorer.for_decisions
        fitter, winner = replace(problem.fitter, progress=False), self.unfitted_winner(choice)
        tested, outputs, failure = [], [], None
        for split in selection_splits(problem, self._rows, ShuffledFolds(_FOLDS)):
            (result,) = fitter.outputs([winner], problem.data, split, scorer)
            if result.error or not np.isfinite(np.asarray(result.score)).all():
                failure = result.error or "its outputs are not all finite"
                continue
            tested.append(split[1])
            outputs.append(np.asarray(result.score))
            if sum(map(len, tested)) >= _ENOUGH_ROWS:
                break
        if not tested:
            raise Refusal(f"The winner failed on every fold: {failure}.{self._rare_classes()}")
        rows = np.concatenate(tested)
        return OutOfFold(rows, problem.data.y[rows], np.concatenate(outputs))

    def inputs(self, model: Any, rows: Rows) -> Any:
        """Return what a model that was fitted on the learning rows needs to predict ``rows``."""
        return self._problem.data.inputs(model, rows, self._rows)

    def fit_each(self, positions: Sequence[int]) -> list[Any]:
        """Fit some candidates on all the learning rows. One that fails gives its exception."""
        problem = self._problem
        candidates = [problem.space.candidates[at] for at in positions]
        return problem.fitter.map(partial(_try_fit, problem.data, self._rows), candidates)

    def some_inputs(self, model: Any, most_rows: int) -> Any:
        """Return what a model that was fitted on the learning rows needs to predict a few."""
        return self.inputs(model, self._rows[:: 1 + len(self._rows) // most_rows])

    def score_all(self, splits: Sequence[Split]) -> dict[str, Any]:
        """Return the columns of ``cv_results_`` for every candidate and every score."""
        problem, scorers, results = self._problem, self._scorers, dict[str, Any]()
        on_train = bool(problem.scoring.return_train_score)
        tables = problem.fitter.score_many(
            problem.space.candidates, problem.data, splits, [*scorers.values()], on_train=on_train
        )
        for index, name in enumerate(scorers):
            for key, column in self._columns(tables[index], name).items():
                results.setdefault(key, column)  # the failures and times kept are the first's
            for key, table in (
                tables[len(scorers) + index].by_name(name).items() if on_train else ()
            ):
                results |= score_columns(table, f"train_{key}", self._error_score)
        return results

    def fit_best(self, scores: Scores | dict[str, Any]) -> Choice:
        """Fit the best-ranked candidate that can be fitted, recording those that cannot."""
        problem, rows, refit = self._problem, self._rows, self._problem.scoring.refit
        results = self._columns(scores, self._column) if isinstance(scores, Scores) else scores
        key, failures = f"rank_test_{selecting_name(results, refit)}", results["failure"]
        if problem.scoring.raise_errors and any(failures):
            reason = next(filter(None, failures))
            raise Refusal(f"A candidate failed: {reason}.{self._rare_classes()}")
        for index in self._preferred(results, key):
            started = perf_counter()
            try:
                (fitted,) = problem.fitter.fit(
                    [problem.space.candidates[index]], problem.data, [rows]
                )
                model = _checked_winner(fitted, problem.data, rows)
            except Exception as error:  # a candidate may raise anything
                failures[index] = describe_failure(error)
                if problem.scoring.raise_errors or len(failures) == 1 or callable(refit):
                    if isinstance(error, Refusal) or not (hint := self._rare_classes()):
                        raise
                    raise Refusal(f"A candidate failed: {failures[index]}.{hint}") from error
            else:
                if results[key][index] > 1:
                    results[key] = rank(np.where(has_failed(failures), np.nan, -results[key]))
                attributes = {"scorer_": self._scorer(), "refit_time_": perf_counter() - started}
                if (searcher := searcher_in(fitted)) is not None:
                    attributes["searcher_"] = searcher
                return Choice(model, index, results, attributes)
        if problem.space.is_classification and (self.y == self.y[0]).all():
            raise Refusal(
                "The rows left to learn from, after some were set aside, hold only one class. "
                "Bring more rows of the others."
            )
        raise all_failed(failures, self._rare_classes())

    @property
    def _error_score(self) -> float:
        scoring = self._problem.scoring
        return np.nan if scoring.raise_errors else float(scoring.error_score)

    def _scorer(self) -> Any:
        """Return the scorer, or a dict of them, as ``GridSearchCV`` keeps it."""
        bare = {k: v.scorer if isinstance(v, RoutedScorer) else v for k, v in self._scorers.items()}
        return bare if is_several(self._problem.scoring.scoring) else bare[self._name]

    def _columns(self, scores: Scores, name: str) -> dict[str, Any]:
        if scores.named:
            check_refit(self._problem.scoring.refit, scores.named)
        tables = [tabulate(v, k, self._error_score) for k, v in scores.by_name(name).items()]
        return {key: column for table in tables for key, column in table.items()}

    def _preferred(self, results: dict[str, Any], key: str) -> list[int]:
        """Return the candidates that may win, best first."""
        problem, failures = self._problem, results["failure"]
        if not callable(problem.scoring.refit) or problem.space.is_fixed or all(failures):
            return [
                at for at in np.argsort(results[key], kind="stable").tolist() if not failures[at]
            ]
        index = problem.scoring.refit(param_columns(problem.space.params) | results)
        if not isinstance(index, Integral) or not 0 <= int(index) < len(failures):
            raise Refusal(f"refit must return the position of a candidate, not {index!r}.")
        if failures[index]:
            raise Refusal(f"refit chose candidate {index}, which failed: {failures[index]}")
        return [int(index)]

    def _rare_classes(self) -> str:
        """Name any class that some fit did not see, which XGBoost for one cannot bear."""
        if not self._problem.space.is_classification:
            return ""
        labels, codes, counts = np.unique(self._problem.data.y, False, True, True)
        seen = [np.bincount(codes[rows], minlength=len(labels)) for rows in self._trained_on]
        is_rare = (np.min(seen, axis=0) == 0) | (seen[0] == 1)
        if not is_rare.any():
            return ""
        return (
            f" Class {list_some(labels[is_rare].tolist(), 5)} has only {counts[is_rare].sum():,} "
            f"of the {len(codes):,} rows, too few to be in every training set, and some "
            "models need that. Merge it with another, or bring more rows of it."
        )


def _checked_winner(fitted: Any, data: Data, rows: Rows) -> Any:
    if isinstance(model := winner_of(fitted), Decider):
        raise Refusal(
            "The estimator is a search that sets its own threshold, costs or coverage, which this "
            "certificate would not be about. Give the model and the grid to one search."
        )
    check_steps_row_wise(model, data.X, rows)
    return model


def _try_fit(data: Data, rows: Rows, candidate: Any) -> Any:
    try:
        return _checked_winner(data.fit(candidate, rows), data, rows)
    except Exception as error:  # a candidate may raise anything
        return error
