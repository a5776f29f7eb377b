"""Choose with differential privacy, and certify on the very rows that chose."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from riskbound._base.inputs import Floats, Rows
from riskbound._base.refusal import Refusal
from riskbound.bounds.budget import Budget
from riskbound.bounds.privacy import check_epsilon
from riskbound.certificate import Claim
from riskbound.certificate.assumptions import ONE_DRAW, SECRET_NOISE
from riskbound.evaluation.mean_loss import MeanLoss
from riskbound.evaluation.noise import Uniforms, draw_index, exponential_log_weights
from riskbound.evaluation.private import EXACT_ESTIMATE, private_claim
from riskbound.fitting.rows import take_rows
from riskbound.methods.loop import Bounded, BoundingMethod, Sample
from riskbound.methods.method import Outcome, describe_model, model_output
from riskbound.models.finite_class import FiniteClass
from riskbound.models.private_learners import PrivateFiniteClass, PrivateLearner, PrivateStump
from riskbound.selection.candidates import split_pipeline
from riskbound.selection.cv_results import all_failed, describe_failure
from riskbound.selection.problem import Problem
from riskbound.selection.row_wise import check_steps_row_wise
from riskbound.selection.searchers import winner_of

_ROWS_TO_PROBE = 20


class Privacy(BoundingMethod):
    """Draw the winner by the exponential mechanism, so that the number of candidates costs nothing.

    Ordinary candidates are fitted on some rows. The others draw one of them, and certify it. A
    ``FiniteClass``, ``PrivateFiniteClass`` or ``PrivateStump`` needs no fitting: all its rules
    enter the draw, and it is certified on its own training rows.

    The draw is differentially private for the certifying rows, and ``cv_results_`` has no score
    but the winner's. That score is exact, and rows that fitted a candidate are not protected.

    Parameters
    ----------
    epsilon : float, default 0.5
        Pure differential privacy for replacing one row; fix it beforehand. It multiplies the odds
        of the bound by ``exp(epsilon)``, and the larger it is, the likelier the best is drawn.
    test_size : float or int, default 0.3
        The share, or number, of rows that draw and certify, if any candidate must be fitted.
    set_aside : float or int, default 0.2
        Otherwise, the rows for whatever transformers, caps or lists of classes are needed.
    prior : sequence of float, optional
        A positive weight per candidate, fixed beforehand. Its rules share the weight equally.
    selection : {"draw", "bound"}
        ``"bound"`` is Algorithm 6 of Oneto (2020), for private learners only: each makes its own
        draw, at its own ``epsilon`` if it has one, and gets a share of the budget. The least bound
        wins. That choice is not private, and ``cv_results_`` shows every draw's error.
    generator : optional
        For tests, in place of the operating system's randomness. ``random_state`` seeds the
        split and the fits, never the draw.

    Attributes set on the search are ``test_indices_``, the positions of the certifying rows, and
    ``set_aside_indices_``, those of the rest.
    """

    name = "privacy"
    hashes_data = may_reseed = False

    def __init__(
        self,
        epsilon: float = 0.5,
        *,
        test_size: float = 0.3,
        set_aside: float = 0.2,
        prior: Sequence[float] | None = None,
        selection: Literal["draw", "bound"] = "draw",
        generator: Uniforms | None = None,
    ) -> None:
        self.epsilon = epsilon
        self.test_size = test_size
        self.set_aside = set_aside
        self.prior = prior
        self.selection = selection
        self.generator = generator

    def run(self, problem: Problem) -> Outcome:
        check_epsilon(self.epsilon)
        if self.selection not in ("draw", "bound"):
            raise Refusal(f"selection must be 'draw' or 'bound', not {self.selection!r}.")
        if problem.scoring.scoring is not None:
            raise Refusal(
                "Privacy selects by the loss that it certifies, as one row moves that only a "
                "little. Leave out scoring, and name the loss in metrics; or use HoldOut."
            )
        problem.loss(self.option)  # refuses other metrics at once
        outcome = self._draw(problem) if self.selection == "draw" else self._least_bound(problem)
        rest = outcome.attributes["set_aside_indices_"]
        return replace(
            outcome,
            assumptions=[ONE_DRAW, *([] if self.generator is None else [SECRET_NOISE])],
            attributes={
                "set_aside_indices_": rest,
                "test_indices_": np.setdiff1d(np.arange(problem.n_rows), rest),
            },
        )

    def recount(self, problem: Problem, model: Any, claim: Claim) -> Claim:
        """Make a claim again from the model that was drawn, since no draw can be repeated."""
        _, (_, final) = split_pipeline(model)
        learn, rows = np.arange(0), np.arange(problem.n_rows)
        if claim.n < problem.n_rows and has_own_rules(final):
            learn, rows = problem.design.hold_out(self.set_aside, "set_aside")
        if claim.n != len(rows) or not has_own_rules(final):  # some candidate had to be fitted
            rows, learn = problem.design.hold_out(self.test_size, "test_size")
        question, epsilon = problem.question, float(self.epsilon)
        budget, labels = question.budget, problem.labels_from(learn)
        if self.selection == "bound":
            budget, labels, epsilon = Budget.of(claim.delta), problem.labels_from(), final.epsilon
        problem = replace(problem, question=replace(question, labels=labels))
        loss, X = problem.loss(self.option, learn), problem.data.inputs(model, rows, learn)
        total = float(loss(problem.data.y[rows], model_output(model, X, loss, labels)).sum())
        return private_claim(loss, total, len(rows), epsilon, budget, question.two_sided)

    def public_rows(self, problem: Problem) -> Rows:
        return self._split(problem)[0]

    def check(self, estimator: Any, problem: Problem) -> None:
        metric, name = problem.question.metrics[0], type(estimator).__name__
        if self.selection == "bound" and not has_own_rules(estimator):
            raise Refusal(
                f"selection='bound' compares learners that are private themselves, and {name} is "
                "not. Use PrivateFiniteClass or PrivateStump, or leave out selection."
            )
        if metric.needs != "predictions" and not hasattr(estimator, "predict_proba"):
            raise Refusal(
                f"{metric} needs predict_proba, which {name} lacks. Leave that candidate out, or "
                "certify error."
            )
        own = estimator.epsilon if isinstance(estimator, PrivateLearner) else None
        if own is not None and check_epsilon(own) != self.epsilon and self.selection == "draw":
            raise Refusal(
                f"{name} has epsilon={own}, but the one draw is made at Privacy's epsilon="
                f"{self.epsilon}. Set it in Privacy alone; or, to compare several epsilons, pass "
                "selection='bound'."
            )

    def needs_set_aside(self, estimator: Any) -> bool:
        return isinstance(estimator, PrivateStump) and estimator.labels is None

    def fit_and_bound(self, estimator: Any, sample: Sample, budget: Budget) -> Bounded:
        learner, n = self._as_learner(estimator, sample.y_aside), len(sample.y)
        assert learner.epsilon is not None
        learner.fit(sample.X, sample.y, sample.loss, self.generator)
        total = float(sample.losses(learner).sum())
        return Bounded(
            model=learner,
            claim=private_claim(sample.loss, total, n, learner.epsilon, budget, sample.two_sided),
            train_error=total / n,
            complexity=learner.epsilon,
            subject=f"{learner.describe()}, drawn at epsilon = {learner.epsilon:g} on {n:,} rows",
        )

    def _takes_apart(self, estimator: Any) -> bool:
        return has_own_rules(estimator)

    def _least_bound(self, problem: Problem) -> Outcome:
        outcome = super().run(problem)
        note = "Each draw is private, but their errors are exact, and choosing among them is not."
        return replace(outcome, notes=[*outcome.notes, note])

    def _draw(self, problem: Problem) -> Outcome:
        log_priors = [share.log_delta for share in self._shares(problem)]
        learn, rows = self._split(problem)
        # Which classes occur among the certifying rows is their secret too.
        problem = replace(
            problem, question=replace(problem.question, labels=problem.labels_from(learn))
        )
        loss = problem.loss(self.option, learn)
        enter = partial(self._enter, problem, learn, rows, loss)
        entries = problem.fitter.map(enter, problem.space.candidates)
        failures = [entry if isinstance(entry, str) else None for entry in entries]
        if all(failures):
            raise all_failed(failures)

        totals = [np.empty(0) if isinstance(entry, str) else entry.totals for entry in entries]
        weights = [
            exponential_log_weights(each, self.epsilon) + log_prior - np.log(len(each) or 1)
            for each, log_prior in zip(totals, log_priors, strict=True)
        ]
        drawn = draw_index(np.concatenate(weights), self.generator)
        starts = np.cumsum([0, *map(len, totals)])
        winner = int(np.searchsorted(starts, drawn, side="right")) - 1
        rule, n = drawn - int(starts[winner]), len(rows)
        entry = entries[winner]
        model, named = entry.finish(rule, problem, rows, len(learn))

        total, epsilon = float(entry.totals[rule]), float(self.epsilon)
        claim = private_claim(
            loss, total, n, epsilon, problem.question.budget, problem.question.two_sided
        )
        assert claim.estimate is not None
        score = claim.estimate * (-1 if loss.scale[0] < loss.scale[1] else 1)
        has_won = np.arange(len(entries)) == winner
        exposed = f" Nor does it cover the other {len(learn):,} rows." if learn.size else ""
        return Outcome(
            model=model,
            claims=[claim],
            subject=named,
            results={
                "mean_test_score": np.where(has_won, score, np.nan),
                "rank_test_score": np.where(has_won, 1, 2).astype(np.int32),
                "failure": failures,
            },
            best_index=winner,
            notes=[
                f"It was drawn from {starts[-1]:,}, with differential privacy at epsilon = "
                f"{epsilon:g} for the {n:,} certifying rows. No other score is revealed.",
                EXACT_ESTIMATE + exposed,
            ],
            attributes={"set_aside_indices_": learn},
        )

    def _split(self, problem: Problem) -> tuple[Rows, Rows]:
        """Return the rows that may be learned from freely, and those that draw and certify."""
        self._check_all(problem)
        if all(
            has_own_rules(final) for _, (_, final) in map(split_pipeline, problem.space.candidates)
        ):
            return self._set_rows_aside(problem)
        return problem.design.hold_out(self.test_size, "test_size")[::-1]

    def _as_learner(self, estimator: Any, y_aside: Any) -> Any:
        if not isinstance(estimator, PrivateLearner):
            estimator = PrivateFiniteClass(estimator.rules, regression=estimator.regression)
        if self.needs_set_aside(estimator):
            estimator.set_params(labels=np.unique(y_aside).tolist())
        own = estimator.epsilon
        return estimator.set_params(epsilon=float(self.epsilon if own is None else own))

    def _enter(
        self, problem: Problem, learn: Rows, rows: Rows, loss: MeanLoss, candidate: Any
    ) -> Any:
        """Return a candidate's ``_Entry``, or why it failed before meeting a certifying row."""
        try:
            model = self._prepare(problem, learn, loss, candidate)
            check_steps_row_wise(model, problem.data.X, learn)
        except Exception as error:  # a candidate may raise anything
            if problem.scoring.raise_errors:
                raise
            return describe_failure(error)
        try:
            return _Entry(model, _total_losses(model, problem, learn, rows, loss))
        except Exception as error:
            if problem.scoring.raise_errors:
                raise
            # Dropping it would let one row decide what can be drawn, which no epsilon covers.
            raise Refusal(
                f"{describe_model(candidate)} raised {type(error).__name__} on the certifying "
                "rows, and a private draw may not skip it. Fix or remove it. The message may "
                "quote those rows: pass error_score='raise' to see it."
            ) from None

    def _prepare(self, problem: Problem, learn: Rows, loss: MeanLoss, candidate: Any) -> Any:
        data = problem.data
        transformers, (name, final) = split_pipeline(clone(candidate))
        if not has_own_rules(final):
            model = winner_of(data.fit(candidate, learn))
            probe = data.inputs(model, learn[:_ROWS_TO_PROBE], learn)
            # Some models fit, yet can never predict.
            model_output(model, probe, loss, problem.question.labels)
            return model
        X_learn = take_rows(data.X, learn) if transformers else None
        for _, transformer in transformers:
            X_learn = transformer.fit_transform(X_learn, data.y[learn])
        learner = self._as_learner(final, data.y[learn])
        is_pipeline = isinstance(candidate, Pipeline)
        return Pipeline([*transformers, (name, learner)]) if is_pipeline else learner


@dataclass(frozen=True)
class _Entry:
    """A candidate that is independent of the certifying rows, and its rules' losses on them."""

    model: Any
    totals: Floats

    def finish(self, rule: int, problem: Problem, rows: Rows, n_fitted: int) -> tuple[Any, str]:
        """Return the predictor that was drawn, and its name."""
        _, (_, final) = split_pipeline(self.model)
        if not has_own_rules(final):
            return self.model, f"{describe_model(self.model)}, fitted on {n_fitted:,} other rows"
        final.keep(rule, _transformed(self.model, take_rows(problem.data.X, rows)))
        return self.model, final.describe()


def has_own_rules(estimator: Any) -> bool:
    """Say whether the estimator brings rules to choose among, and so needs no ordinary fit."""
    return isinstance(estimator, PrivateLearner | FiniteClass)


def _transformed(model: Any, X: Any) -> Any:
    for _, transformer in split_pipeline(model)[0]:
        X = transformer.transform(X)
    return X


def _total_losses(model: Any, problem: Problem, learn: Rows, rows: Rows, loss: MeanLoss) -> Floats:
    X, y = problem.data.inputs(model, rows, learn), problem.data.y[rows]
    _, (_, final) = split_pipeline(model)
    if isinstance(final, PrivateLearner):
        return final.total_losses(_transformed(model, X), y, loss)
    return np.array([loss(y, model_output(model, X, loss, problem.question.labels)).sum()])
