"""The loop behind Algorithms 2 to 6 of Oneto (2020).

Fit each candidate, bound it at its share of the budget, and keep the least bound. A family
supplies only how to fit and bound one candidate.
"""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from riskbound.bounds.budget import Budget
from riskbound.certificate import Claim
from riskbound.evaluation.losses import MeanLoss
from riskbound.fitting.cache import FigureCache
from riskbound.fitting.rows import Rows
from riskbound.methods.base import Method, Outcome, Problem, model_output
from riskbound.methods.candidates import split_pipeline
from riskbound.methods.freezing import Freezer, common_chains
from riskbound.methods.results import all_failed, describe_failure
from riskbound.methods.row_wise import check_steps_row_wise
from riskbound.methods.splitting import draw_rows
from riskbound.methods.standings import Standing, leader, tabulate


@dataclass(frozen=True, kw_only=True)
class Sample:
    """The certifying rows as a candidate's final estimator sees them, in their original order.

    ``X_aside`` and ``y_aside`` are the set-aside rows, through the same frozen transformers, or
    None. Whatever is learned from them is independent of ``X`` and ``y``.
    """

    X: Any
    y: NDArray[Any]
    X_aside: Any
    y_aside: NDArray[Any] | None
    loss: MeanLoss
    labels: list[Any] | None  # the columns of class probabilities that the loss expects
    two_sided: bool
    seed: int
    named_classes: frozenset[Any] = frozenset()  # declared, or else those of the set-aside rows

    def losses(self, model: Any) -> NDArray[np.float64]:
        """Return a fitted final estimator's loss, in [0, 1], on each certifying row."""
        return self.loss(self.y, model_output(model, self.X, self.loss, self.labels))


@dataclass(frozen=True, kw_only=True)
class Bounded:
    """One fitted final estimator with its claim. ``complexity`` is in the family's own terms."""

    model: Any
    claim: Claim
    train_error: float
    complexity: float
    subject: str
    assumptions: Sequence[str] = ()
    notes: Sequence[str] = ()
    attributes: dict[str, Any] = field(default_factory=dict)  # set on the search, if it wins


class BoundingMethod(Method):
    """A method that certifies a model on the rows that it learned from.

    Subclasses take these two parameters, among their own.

    Attributes
    ----------
    prior : sequence of float or None
        A positive weight per candidate, in the order of ``cv_results_["params"]``, fixed before
        the data. Candidates share the budget in these proportions; equally for None.
    set_aside : float or int
        The share (or number) of rows that fit transformers and caps, and then do not count in n.
        None are set aside unless something needs them.
    """

    prior: Sequence[float] | None
    set_aside: float
    # Whether a rerun gives each candidate the same figures, and they may be written to disk.
    is_cacheable: ClassVar[bool] = True

    def check(self, estimator: Any, problem: Problem) -> None:
        """Raise ValueError, before any fitting, unless this final estimator can be certified."""
        raise NotImplementedError

    def needs_set_aside(self, estimator: Any) -> bool:
        """Whether this final estimator itself learns something from set-aside rows."""
        return False

    def fit_and_bound(self, estimator: Any, sample: Sample, budget: Budget) -> Bounded:
        """Fit ``estimator``, a fresh clone, and bound its loss within ``budget``."""
        raise NotImplementedError

    def run(self, problem: Problem) -> Outcome:
        problem.loss_from(np.arange(problem.n_rows), self)  # refuses other metrics at once
        shares = self._shares(problem)
        self._check_all(problem)
        aside, rows = self._set_rows_aside(problem)

        contest = _Contest(self, problem, shares, Freezer(problem.data, aside, rows))
        best_index, best = contest.decide()
        notes = list(best.notes)
        if aside.size:
            notes.append(
                f"n leaves out {aside.size:,} of the rows, set aside for what must not depend on "
                "the certifying rows, such as preprocessing."
            )
        if len(shares) > 1:
            notes.append(f"The budget was split over {len(shares)} candidates before any fit.")
        return Outcome(
            model=best.model,
            claims=[best.claim],
            subject=best.subject,
            results=tabulate(contest.standings, contest.failures),
            best_index=best_index,
            assumptions=best.assumptions,
            notes=notes,
            attributes={"set_aside_indices_": aside, **best.attributes},
        )

    def _check_all(self, problem: Problem) -> None:
        for _, (_, final) in map(split_pipeline, problem.candidates):
            self.check(final, problem)

    def _set_rows_aside(self, problem: Problem) -> tuple[Rows, Rows]:
        """Return the set-aside rows, which are none unless something needs them, and the rest."""
        parts = map(split_pipeline, problem.candidates)
        if problem.needs_cap or any(steps or self.needs_set_aside(f) for steps, (_, f) in parts):
            return draw_rows(problem, self.set_aside, "set_aside")
        return np.arange(0), np.arange(problem.n_rows)

    def _shares(self, problem: Problem) -> list[Budget]:
        count = len(problem.candidates)
        weights = np.ones(count) if self.prior is None else np.asarray(self.prior, dtype=float)
        if weights.shape != (count,) or not np.all((weights > 0) & np.isfinite(weights)):
            raise ValueError(
                f"prior needs one positive weight for each of the {count} candidates, in the order "
                f"of ParameterGrid(param_grid), not {self.prior!r}."
            )
        return [problem.budget.share(weight) for weight in weights / weights.sum()]


class _Contest:
    """Attempts each candidate at most once, and holds only the best model fitted so far.

    A cache stands in for the attempts that lose. The winner is always fitted and bounded in this
    run, at its own share of the budget, so nothing in a cache can make a claim false.
    """

    def __init__(
        self, method: BoundingMethod, problem: Problem, shares: list[Budget], freezer: Freezer
    ) -> None:
        loss, self.fitter = problem.loss_from(freezer.aside, method), problem.fitter
        self.attempt = partial(_attempt, method, problem, freezer, loss)
        self.chains = common_chains(problem.candidates)
        self.work = list(zip(problem.candidates, shares, strict=True))
        self.cache = None
        if self.fitter.cache is not None and method.is_cacheable:
            self.cache = FigureCache(
                self.fitter.cache,
                problem.candidates,
                problem.data,
                (freezer.aside, freezer.rows),
                settings=(method, loss, problem.labels, problem.two_sided, problem.seed),
                own_settings=shares,
                n_figures=len(Standing._fields),
            )
        kept = self.cache.load() if self.cache else {}
        self.standings = {position: Standing(*figures) for position, figures in kept.items()}
        self.failures: dict[int, str] = {}
        self.attempted: set[int] = set()
        self.best: tuple[int, Bounded] | None = None

    def decide(self) -> tuple[int, Bounded]:
        """Return the position of the least bound, and its fitted candidate."""
        everyone = range(len(self.work))
        self._attempt([position for position in everyone if position not in self.standings])
        while (first := leader(self.standings, everyone)) not in self.attempted:
            self._attempt([first])
        if self.best is None:
            raise all_failed([self.failures.get(position) for position in everyone])
        return self.best

    def _attempt(self, positions: list[int]) -> None:
        positions = sorted(positions, key=self.chains.__getitem__)
        self.fitter.each(
            self.attempt,
            [(*self.work[position], self.chains[position]) for position in positions],
            lambda index, result: self._receive(positions[index], *result),
            label="Fitting and bounding",
        )

    def _receive(self, position: int, bounded: Bounded | str, seconds: float) -> None:
        self.attempted.add(position)
        if isinstance(bounded, str):
            self.standings[position], self.failures[position] = Standing(seconds=seconds), bounded
            return
        standing = Standing.of(bounded.claim, bounded.train_error, bounded.complexity, seconds)
        if self.cache and self.standings.get(position, Standing()).score != standing.score:
            self.cache.store(position, standing)
        self.standings[position] = standing
        if self.best is None or leader(self.standings, [self.best[0], position]) == position:
            self.best = position, bounded


def _attempt(
    method: BoundingMethod,
    problem: Problem,
    freezer: Freezer,
    loss: MeanLoss,
    work: tuple[Any, Budget, str],
) -> tuple[Bounded | str, float]:
    """Return a candidate's ``Bounded``, or the reason it failed; and the seconds taken."""
    started, (candidate, budget, chain) = time.perf_counter(), work
    transformers, (name, final) = split_pipeline(clone(candidate))
    aside, rows, y = freezer.aside, freezer.rows, problem.data.y
    try:
        transformers, X_aside, X_rows = freezer(transformers, chain)
        sample = Sample(
            X=X_rows,
            y=y[rows],
            X_aside=X_aside,
            y_aside=y[aside] if aside.size else None,
            loss=loss,
            labels=problem.labels_from(np.arange(problem.n_rows)),
            two_sided=problem.two_sided,
            seed=problem.seed,
            named_classes=frozenset(problem.labels_from(aside) or ()),
        )
        bounded = method.fit_and_bound(final, sample, budget)
        check_steps_row_wise(bounded.model, X_rows, np.arange(len(rows)))
    except Exception as error:  # a candidate may raise anything; it forfeits its share
        if problem.raise_errors:
            raise
        return describe_failure(error), time.perf_counter() - started
    if isinstance(candidate, Pipeline):
        bounded = replace(bounded, model=Pipeline([*transformers, (name, bounded.model)]))
    return bounded, time.perf_counter() - started
