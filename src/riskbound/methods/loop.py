"""The loop behind Algorithms 2 to 6 of Oneto (2020).

Fit each candidate, bound it at its share of the budget, and keep the least bound. A family
supplies only how to fit and bound one candidate.
"""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from riskbound._base.assumption import Assumption
from riskbound._base.inputs import Rows
from riskbound._base.refusal import HOLD_OUT, Refusal
from riskbound.bounds.budget import Budget
from riskbound.certificate import Caution, Claim
from riskbound.certificate.trail import WINNERS_SHARE
from riskbound.evaluation.mean_loss import MeanLoss
from riskbound.fitting.rows import take_rows
from riskbound.methods.method import Method, Outcome, model_output
from riskbound.selection.candidates import split_pipeline
from riskbound.selection.cv_results import all_failed, describe_failure, rank
from riskbound.selection.lost_steps import refuse_lost_steps
from riskbound.selection.problem import Problem
from riskbound.selection.row_wise import check_row_wise, check_steps_row_wise
from riskbound.selection.searchers import searcher_in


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
    assumptions: Sequence[Assumption] = ()
    notes: Sequence[str] = ()
    cautions: Sequence[Caution] = ()
    attributes: dict[str, Any] = field(default_factory=dict)  # set on the search, if it wins
    columns: dict[str, float] = field(default_factory=dict)  # more for ``cv_results_``


class Refuted(Refusal):
    """The rows disprove what the caller vouched for, so no other candidate's bound is trusted."""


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

    takes_strategy = False
    prior: Sequence[float] | None
    set_aside: float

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
        problem.loss(self.option)  # refuses other metrics at once
        shares = self._shares(problem)
        self._check_all(problem)
        aside, rows = self._set_rows_aside(problem)

        standings = _Standings(len(shares))
        attempt = partial(_attempt, self, problem, aside, rows)
        work = list(zip(problem.space.candidates, shares, strict=True))
        problem.fitter.each(attempt, work, standings.receive, label="Fitting and bounding")
        if standings.best is None:
            raise all_failed(standings.failures)
        best_index, best = standings.best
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
            results=standings.columns(),
            best_index=best_index,
            assumptions=best.assumptions,
            notes=notes,
            cautions=best.cautions,
            attributes={"set_aside_indices_": aside, **best.attributes},
            trail={WINNERS_SHARE: shares[best_index].delta},
        )

    def _check_all(self, problem: Problem) -> None:
        for candidate in problem.space.candidates:
            _, (_, final) = split_pipeline(candidate)
            if self._takes_apart(final):
                refuse_lost_steps(candidate, self.option)
                self._refuse_searcher(final)
            self.check(final, problem)

    def _refuse_searcher(self, estimator: Any) -> None:
        if searcher_in(estimator) is not None:
            raise Refusal(
                f"{type(estimator).__name__} would choose by looking at the certifying rows.",
                "{method} splits its budget over a list of candidates that is fixed beforehand. "
                "Pass the model and its grid, with n_iter for a random list; or use {hold_out}.",
                method=self.option,
                hold_out=HOLD_OUT,
            )

    def _takes_apart(self, estimator: Any) -> bool:
        """Whether a pipeline that ends in this estimator is fitted step by step."""
        return True

    def _set_rows_aside(self, problem: Problem) -> tuple[Rows, Rows]:
        """Return the set-aside rows, which are none unless something needs them, and the rest."""
        parts = map(split_pipeline, problem.space.candidates)
        if problem.question.needs_cap or any(
            steps or self.needs_set_aside(f) for steps, (_, f) in parts
        ):
            return problem.design.hold_out(self.set_aside, "set_aside")
        return np.arange(0), np.arange(problem.n_rows)

    def _shares(self, problem: Problem) -> list[Budget]:
        count = len(problem.space.candidates)
        weights = np.ones(count) if self.prior is None else np.asarray(self.prior, dtype=float)
        if weights.shape != (count,) or not np.all((weights > 0) & np.isfinite(weights)):
            raise Refusal(
                f"prior needs one positive weight for each of the {count} candidates, in the order "
                f"of cv_results_['params'], not {self.prior!r}."
            )
        return [problem.question.budget.share(weight) for weight in weights / weights.sum()]


class _Standings:
    """Every candidate's figures, and the best model so far: no other is kept in memory."""

    def __init__(self, n_candidates: int) -> None:
        # A score is the bound, signed so that higher is better.
        self.train_error, self.complexity, self.bound, self.score, self.seconds = np.full(
            (5, n_candidates), np.nan
        )
        self.failures: list[str | None] = [None] * n_candidates
        self.more: dict[str, Any] = {}
        self.best: tuple[int, Bounded] | None = None

    def receive(self, at: int, result: tuple[Bounded | str, float]) -> None:
        bounded, self.seconds[at] = result
        if isinstance(bounded, str):
            self.failures[at] = bounded
            return
        claim = bounded.claim
        at_zero, at_one = claim.inputs.get("scale", (0, 1))
        ends = (claim.upper, -claim.upper) if at_zero < at_one else (claim.lower, claim.lower)
        self.bound[at], self.score[at] = ends
        self.train_error[at], self.complexity[at] = bounded.train_error, bounded.complexity
        for name, value in bounded.columns.items():
            self.more.setdefault(name, np.full(len(self.failures), np.nan))[at] = value
        if self.best is None or self._order(at) < self._order(self.best[0]):
            self.best = at, bounded

    def _order(self, at: int) -> tuple[float, float, int]:
        """Equal bounds, as when all are vacuous, go to the lower training error."""
        return -self.score[at], self.train_error[at], at

    def columns(self) -> dict[str, Any]:
        """Return the columns of ``cv_results_``."""
        ties = rank(-self.train_error) / (len(self.failures) + 1)
        return {
            "train_error": self.train_error,
            "complexity": self.complexity,
            "bound": self.bound,
            "mean_fit_time": self.seconds,
            "mean_test_score": self.score,
            "rank_test_score": rank(-(rank(self.score) + ties)),
            "failure": self.failures,
            **self.more,
        }


def _attempt(
    method: BoundingMethod, problem: Problem, aside: Rows, rows: Rows, work: tuple[Any, Budget]
) -> tuple[Bounded | str, float]:
    """Return a candidate's ``Bounded``, or the reason it failed; and the seconds taken."""
    started, (candidate, budget) = time.perf_counter(), work
    transformers, (name, final) = split_pipeline(clone(candidate))
    X, y = take_rows(problem.data.X, rows), problem.data.y
    X_aside = take_rows(problem.data.X, aside) if aside.size else None
    try:
        for _, transformer in transformers:
            before, X_aside = (
                X_aside,
                transformer.fit_transform(X_aside, problem.data.targets(aside)),
            )
            check_row_wise(transformer, before)
            X = transformer.transform(X)
        sample = Sample(
            X=X,
            y=y[rows],
            X_aside=X_aside,
            y_aside=y[aside] if aside.size else None,
            loss=problem.loss(method.option, aside),
            labels=problem.labels_from(),
            two_sided=problem.question.two_sided,
            seed=problem.design.seed,
            named_classes=frozenset(problem.labels_from(aside) or ()),
        )
        bounded = method.fit_and_bound(final, sample, budget)
        check_steps_row_wise(bounded.model, X, np.arange(len(rows)))
    except Exception as error:  # a candidate may raise anything; it forfeits its share
        if problem.scoring.raise_errors or isinstance(error, Refuted):
            raise
        return describe_failure(error), time.perf_counter() - started
    if isinstance(candidate, Pipeline):
        bounded = replace(bounded, model=Pipeline([*transformers, (name, bounded.model)]))
    return bounded, time.perf_counter() - started
