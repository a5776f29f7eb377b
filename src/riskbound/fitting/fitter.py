"""Score candidates on splits, fit the winners, and run any other work in parallel."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import combinations, product
from numbers import Integral
from os import PathLike
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from riskbound._base.refusal import Refusal
from riskbound.fitting.bench import Columns
from riskbound.fitting.cache import ScoreCache
from riskbound.fitting.data import Data
from riskbound.fitting.job import Job, Round
from riskbound.fitting.judging import takes_weights
from riskbound.fitting.leave_one_out import closed_form_outcomes, rows_left_out
from riskbound.fitting.notices import collect_warnings, pass_on
from riskbound.fitting.progress import Progress
from riskbound.fitting.recipes import group_candidates
from riskbound.fitting.rows import as_rows
from riskbound.fitting.scoring import Scores
from riskbound.fitting.threads import one_thread
from riskbound.fitting.workers import run_each, run_here


@dataclass(frozen=True)
class Fitter:
    """Fits and scores candidates, with the results of fitting each one plainly.

    Parameters
    ----------
    n_jobs : int, optional
        Worker processes, as in joblib: -1 is one for each core. Under
        ``joblib.parallel_config(backend="dask")`` the whole cluster is used.
    cache : path, optional
        A folder that keeps finished scores between runs. Models are not kept.
    progress : bool or "auto"
        Show a bar if standard error is a terminal. If it is not, True prints a few lines.

    Examples
    --------
    >>> from sklearn.linear_model import Ridge
    >>> from sklearn.metrics import get_scorer
    >>> data = Data(np.arange(8.0)[:, None], np.arange(8.0))
    >>> splits = [([0, 2, 4, 6], [1, 3, 5, 7])]
    >>> Fitter().score([Ridge(0), Ridge(20)], data, splits, get_scorer("r2")).test
    array([[1. ],
           [0.7]])
    """

    n_jobs: int | None = None
    cache: str | PathLike[str] | None = None
    progress: bool | Literal["auto"] = False
    _progress: Progress = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        if self.n_jobs is not None and (not isinstance(self.n_jobs, Integral) or not self.n_jobs):
            raise Refusal(
                f"n_jobs={self.n_jobs!r} is not a number of workers. Give a positive whole "
                "number, or -1 for one worker on each core."
            )
        if not isinstance(self.cache, str | PathLike | None) or self.cache == "":
            raise Refusal(f"cache={self.cache!r} is not a folder. Give a path, or None.")
        if self.progress not in (True, False, "auto"):
            raise Refusal(f"progress={self.progress!r} is unknown. Give True, False or 'auto'.")
        object.__setattr__(self, "_progress", Progress(self.progress))

    def score(
        self,
        candidates: Sequence[Any],
        data: Data,
        splits: Iterable[tuple[ArrayLike, ArrayLike]],
        scorer: Any,
    ) -> Scores:
        """Score each candidate on each split.

        Parameters
        ----------
        candidates : sequence of estimators
            Unfitted, configured and seeded. They are not changed.
        data : Data
        splits : iterable of (train, test)
            Positions in ``data``, which may repeat.
        scorer : PredictionScorer, ResponseScorer or callable
            A callable is called as ``scorer(estimator, X, y)``. Unless scikit-learn made it,
            it may look inside the estimator, so no work is shared.
        """
        return self.score_many(candidates, data, splits, [scorer])[0]

    def score_many(
        self,
        candidates: Sequence[Any],
        data: Data,
        splits: Iterable[tuple[ArrayLike, ArrayLike]],
        scorers: Sequence[Any],
        *,
        on_train: bool = False,
    ) -> list[Scores]:
        """Return what :meth:`score` would for each scorer, fitting only once.

        With ``on_train``, each scorer's results on the training rows follow.
        """
        rounds = []
        for split in splits:
            train, test = map(as_rows, split)
            sides = (test, train) if on_train else (test,)
            rounds.append(Round(train, list(product(sides, range(len(scorers))))))
        table = self._fill(candidates, data, rounds, scorers)
        return [
            Scores.from_outcomes([columns[test] for columns in table], len(candidates))
            for test in range(len(scorers) * (1 + on_train))
        ]

    def score_tests(
        self,
        candidates: Sequence[Any],
        data: Data,
        train: ArrayLike,
        tests: Sequence[ArrayLike],
        scorer: Any,
    ) -> list[Scores]:
        """Fit once on ``train``, and score on each set of rows. No set affects another's result."""
        only = Round(as_rows(train), [(as_rows(test), 0) for test in tests])
        (columns,) = self._fill(candidates, data, [only], [scorer])
        return [Scores.from_outcomes([column], len(candidates)) for column in columns]

    def score_nested(
        self, candidates: Sequence[Any], data: Data, folds: Sequence[ArrayLike], scorer: Any
    ) -> list[Scores]:
        """For each fold, score the candidates by cross-validation on the other folds.

        The fit without folds i and j is scored on j for result i, and on i for result j.
        Nothing in fold i affects result i.
        """
        if len(folds) < 3:
            raise Refusal(
                f"Nested cross-validation needs at least 3 folds, not {len(folds)}: one to "
                "certify on, one to select on and one to fit on."
            )
        rows = [np.sort(as_rows(fold)) for fold in folds]
        pairs = list(combinations(range(len(rows)), 2))
        rounds = []
        for i, j in pairs:
            train = np.concatenate([fold for k, fold in enumerate(rows) if k not in (i, j)])
            rounds.append(Round(np.sort(train), [(rows[j], 0), (rows[i], 0)]))
        columns: list[Columns] = [[] for _ in rows]
        for pair, both in zip(pairs, self._fill(candidates, data, rounds, [scorer]), strict=True):
            for outer, column in zip(pair, both, strict=True):
                columns[outer].append(column)
        return [Scores.from_outcomes(inner, len(candidates)) for inner in columns]

    def fit(self, estimators: Sequence[Any], data: Data, rows: Sequence[ArrayLike]) -> list[Any]:
        """Return a clone of each estimator, fitted on its own rows; a failure is raised.

        A single fit runs in this process with all its threads, whatever ``n_jobs`` is.
        """
        pairs = list(zip(estimators, rows, strict=True))
        if len(pairs) == 1:
            return [run_here(partial(_fit_pair, data, pairs[0]))]
        return self.map(partial(_fit_pair, data), pairs, label="Fitting")

    def map(
        self, function: Callable[[Any], Any], items: Iterable[Any], *, label: str = ""
    ) -> list[Any]:
        """Return ``function(item)`` for each item, in order.

        ``function`` goes to each worker once, so let it hold the data, and keep items small.
        """
        results: dict[int, Any] = {}
        self.each(function, list(items), results.__setitem__, label=label)
        return [results[index] for index in range(len(results))]

    def each(
        self,
        function: Callable[[Any], Any],
        items: Sequence[Any],
        receive: Callable[[int, Any], None],
        *,
        label: str = "",
    ) -> None:
        """Do as :meth:`map`, but call ``receive(index, result)`` as each item is finished."""
        with self._progress.show(label or "Fitting", len(items)) as advance:

            def finished(index: int, result: Any) -> None:
                receive(index, result)
                advance(1)

            run_each(function, items, self.n_jobs, finished)

    def _fill(
        self, candidates: Sequence[Any], data: Data, rounds: Sequence[Round], scorers: Sequence[Any]
    ) -> list[Columns]:
        """Return every round's outcomes: from closed forms, from the cache, or by fitting."""
        groups = group_candidates(candidates, data, scorers)
        weighted = [takes_weights(scorer, data) for scorer in scorers]
        job = Job(candidates, groups, data, rounds, scorers, weighted)
        table: list[Columns] = [[{} for _ in tests] for _, tests in rounds]
        _fill_closed_forms(job, table)
        cache = None if self.cache is None else ScoreCache(self.cache, candidates, data, scorers)
        if cache:
            files = [[cache.file(train, *test) for test in tests] for train, tests in rounds]
            for columns, own_files in zip(table, files, strict=True):
                for column, file in zip(columns, own_files, strict=True):
                    column.update({at: kept for at, kept in cache.load(file) if at not in column})
        tasks = job.tasks(table)
        total = sum(len(task.members) for task in tasks)
        with self._progress.show("Scoring candidates", total) as advance:

            def receive(index: int, columns: Columns) -> None:
                task = tasks[index]
                for test, known in enumerate(table[task.round]):
                    new = {at: outcome for at, outcome in columns[test].items() if at not in known}
                    known.update(new)
                    if cache:
                        cache.store(files[task.round][test], new)
                advance(len(task.members))

            run_each(job, tasks, self.n_jobs, receive)
        return table


def _fill_closed_forms(job: Job, table: list[Columns]) -> None:
    if any(test is not tests[0][0] for _, tests in job.rounds for test, _ in tests):
        return
    rows = rows_left_out([(train, tests[0][0]) for train, tests in job.rounds])
    if rows is None:
        return
    with collect_warnings() as notices, one_thread(alone=True):
        for test in range(len(job.scorers)):
            judges = [job.judge(tests[test]) for _, tests in job.rounds]
            for group in job.groups:
                for split, position, outcome in closed_form_outcomes(group, job.data, rows, judges):
                    table[split][test][position] = outcome
    pass_on(notices)


def _fit_pair(data: Data, pair: tuple[Any, ArrayLike]) -> Any:
    return data.fit(*pair)
