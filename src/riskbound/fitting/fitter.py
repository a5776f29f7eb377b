"""Score candidates on splits, fit the winners, and run any other work in parallel."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, combinations, product
from numbers import Integral
from os import PathLike
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from riskbound._base.inputs import Split
from riskbound._base.refusal import Message, Refusal
from riskbound.fitting.cache import ScoreCache
from riskbound.fitting.cluster import off_cluster
from riskbound.fitting.data import Data
from riskbound.fitting.progress import Progress
from riskbound.fitting.rows import as_rows
from riskbound.fitting.scoring import Scores, SplitScore, SplitScores
from riskbound.fitting.scoring_job import ScoringJob, SplitPlan
from riskbound.fitting.workers import run_each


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
                Message("{n_jobs}={value!r} is not a number of workers.", value=self.n_jobs),
                "Give {n_jobs} a positive whole number, or -1 for one worker on each core.",
            )
        if not isinstance(self.cache, str | PathLike | None) or self.cache == "":
            raise Refusal(f"{self.cache!r} is not a folder.", "Give {cache} a path, or omit it.")
        if self.progress not in (True, False, "auto"):
            raise Refusal(
                f"{self.progress!r} is unknown.", "Give {progress} True, False or 'auto'."
            )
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
        plans: list[SplitPlan] = []
        for split in splits:
            train, test = map(as_rows, split)
            sides = (test, train) if on_train else (test,)
            plans.append((train, list(product(sides, range(len(scorers))))))
        table = self._fill(ScoringJob(candidates, data, plans, scorers))
        return [
            Scores.gather([columns[test] for columns in table], len(candidates))
            for test in range(len(scorers) * (1 + on_train))
        ]

    def outputs(
        self, candidates: Sequence[Any], data: Data, split: Split, scorer: Any
    ) -> list[SplitScore]:
        """Return each candidate's result on one split, for a scorer that returns an array."""
        ((results,),) = self._fill(
            ScoringJob(candidates, data, [(split[0], [(split[1], 0)])], [scorer])
        )
        return [results[position] for position in range(len(candidates))]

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
        plans: list[SplitPlan] = []
        for i, j in pairs:
            train = np.concatenate([fold for k, fold in enumerate(rows) if k not in (i, j)])
            plans.append((np.sort(train), [(rows[j], 0), (rows[i], 0)]))
        columns: list[SplitScores] = [[] for _ in rows]
        table = self._fill(ScoringJob(candidates, data, plans, [scorer]))
        for pair, both in zip(pairs, table, strict=True):
            for outer, column in zip(pair, both, strict=True):
                columns[outer].append(column)
        return [Scores.gather(inner, len(candidates)) for inner in columns]

    def fit(self, estimators: Sequence[Any], data: Data, rows: Sequence[ArrayLike]) -> list[Any]:
        """Return a clone of each estimator, fitted on its own rows; a failure is raised.

        A single fit runs in this process with all its threads, whatever ``n_jobs`` is.
        """
        pairs = list(zip(estimators, rows, strict=True))
        if len(pairs) == 1:
            with off_cluster():
                return [data.fit(*pairs[0])]
        return self.map(partial(_fit_pair, data), pairs)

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

    def _fill(self, job: ScoringJob) -> list[SplitScores]:
        """Return every split's scores: from closed forms, from the cache, or by fitting."""
        table, cache = job.closed_forms(), None
        if self.cache is not None:
            cache = ScoreCache(self.cache, job.candidates, job.data, job.scorers)
            files = [[cache.file(train, *test) for test in tests] for train, tests in job.splits]
            for known, file in zip(chain(*table), chain(*files), strict=True):
                known.update(cache.load(file) | known)
        tasks = job.tasks(table)
        total = sum(len(task.members) for task in tasks)
        with self._progress.show("Scoring candidates", total) as advance:

            def receive(index: int, results: SplitScores) -> None:
                task = tasks[index]
                for test, known in enumerate(table[task.split]):
                    new = {at: result for at, result in results[test].items() if at not in known}
                    known.update(new)
                    if cache:
                        cache.store(files[task.split][test], new)
                advance(len(task.members))

            run_each(job, tasks, self.n_jobs, receive)
        return table


def _fit_pair(data: Data, pair: tuple[Any, ArrayLike]) -> Any:
    return data.fit(*pair)
