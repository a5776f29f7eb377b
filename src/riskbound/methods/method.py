"""A way to choose a model and certify it, and what it returns."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any, ClassVar

from sklearn.base import BaseEstimator

from riskbound._base.assumption import Assumption
from riskbound._base.inputs import Rows
from riskbound._base.refusal import HOLD_OUT, Message, Option, Refusal
from riskbound.certificate import Caution, Certificate, Claim, make_certificate
from riskbound.certificate.assumptions import FIXED_BEFOREHAND
from riskbound.certificate.hashing import hash_targets
from riskbound.certificate.naming import describe_value
from riskbound.evaluation.mean_loss import MeanLoss
from riskbound.evaluation.weighting import PER
from riskbound.models.blend import Blend
from riskbound.models.decider import Decider
from riskbound.models.random_pick import class_probabilities
from riskbound.sampling import Design, Grouped, Independent, PooledGroups
from riskbound.selection.problem import Problem
from riskbound.selection.strategy import GridSearch

NO_LOWER_SIDE = Message("Leave out {two_sided}, or use {hold_out}.", hold_out=HOLD_OUT)


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """A fitted predictor, and claims about that very object.

    ``subject`` is a noun phrase. ``assumptions`` are those beyond independence and a search fixed
    beforehand. ``results`` has a column per key of ``cv_results_``, among them ``failure`` (None or
    a message) and ``rank_test_score``. ``best_index`` is None when no single candidate won.
    """

    model: Any
    claims: Sequence[Claim]
    subject: str
    results: dict[str, Any]
    best_index: int | None
    assumptions: Sequence[Assumption] = ()
    notes: Sequence[str] = ()
    cautions: Sequence[Caution] = ()
    scope: str | None = None  # if it is not the whole design's
    attributes: dict[str, Any] = field(default_factory=dict)  # more to set on the search
    trail: Mapping[str, Any] = field(default_factory=dict)  # more for a run folder to record


class Method(BaseEstimator):
    """A way to choose a model and certify it. Subclasses have an inert ``__init__``."""

    name: ClassVar[str]
    designs: ClassVar[tuple[type[Design], ...]] = (Independent,)
    takes_by: ClassVar[bool] = False
    takes_fit_params: ClassVar[bool] = False
    takes_aim: ClassVar[bool] = False
    # Whether it lets a strategy choose on rows that do not certify, and so needs no fixed list.
    takes_strategy: ClassVar[bool] = True
    # A private method must not publish a hash of the data.
    hashes_data: ClassVar[bool] = True
    # Whether its theorem allows the seed of its splits to depend on a hash of the data.
    may_reseed: bool = True
    # Whether a clone of its model, as the only candidate, gives that model and its claim again.
    repeats_from_model: ClassVar[bool] = False

    @property
    def option(self) -> Option:
        """The method, as a message names it."""
        return Option("method", self.name, python=type(self).__name__)

    def public_rows(self, problem: Problem) -> Rows | None:
        """Return the rows that checks may look at and report on; None for all."""
        return None

    def check_scope(self, problem: Problem) -> None:
        """Refuse what the method has no theorem for."""
        for given, is_refused in (
            (Option(problem.design.option), not isinstance(problem.design, self.designs)),
            (
                Option("per", "row"),
                isinstance(problem.design, PooledGroups) and Design not in self.designs,
            ),
            (problem.aim and problem.aim.option, problem.aim and not self.takes_aim),
            (Option("by"), problem.question.by is not None and not self.takes_by),
            (
                ", ".join(problem.data.fit_params),
                problem.data.fit_params and not self.takes_fit_params,
            ),
        ):
            if is_refused:
                fields = {"method": self.option, "given": given, "hold_out": HOLD_OUT}
                raise Refusal("", "{method} has no theorem for {given}. Use {hold_out}.", **fields)
        is_own_rule = not isinstance(problem.strategy, GridSearch) or callable(
            problem.scoring.refit
        )
        if is_own_rule and not self.takes_strategy:
            raise Refusal(
                "",
                "{method} splits its budget over a list of candidates that is fixed beforehand, "
                "and chooses by its own rule. So cv cannot be a strategy, nor refit a function. "
                "List the candidates or draw them with n_iter; or use {hold_out}.",
                method=self.option,
                hold_out=HOLD_OUT,
            )

    def run(self, problem: Problem) -> Outcome:
        """Fit, select and bound; or raise a Refusal naming the cause and a method that works."""
        raise NotImplementedError

    def models_tested(self, model: Any) -> Sequence[Any] | None:
        """Return the winners that :meth:`run` got from its strategy, in order, given its model.

        None means that the claims come out of the fitting, so a saved model cannot recount them.
        """
        return None

    def certificate(self, problem: Problem, outcome: Outcome) -> Certificate:
        """Put what :meth:`run` found in a certificate."""
        design, question = problem.design, problem.question
        data = (problem.data.X, problem.data.y, design.column, question.by)
        certificate = make_certificate(
            outcome.claims,
            n_rows=problem.n_rows,
            seed=design.seed,
            data=data if self.hashes_data else (),
            libraries=["scikit-learn"],
            confidence_level=question.confidence_level,
            method=self.name,
            subject=outcome.subject,
            scope=outcome.scope or design.scope,
            assumptions=[
                *design.assumptions,
                FIXED_BEFOREHAND,
                *problem.space.assumptions,
                *outcome.assumptions,
            ],
            notes=outcome.notes,
            cautions=outcome.cautions,
        )
        target = (
            hash_targets(problem.data.y, problem.space.is_classification)
            if self.hashes_data
            else None
        )
        said = {PER: design.per} if isinstance(design, Grouped) and design.per else {}
        return certificate.amended(
            provenance={"target_sha256": target, **said}, trail=outcome.trail
        )


def describe_model(estimator: Any) -> str:
    """Name an estimator and its settings on one line, leaving out a pipeline's transformers."""
    if isinstance(estimator, Decider):
        return estimator.describe(describe_model(estimator.model))
    final = estimator
    while hasattr(final, "steps"):
        final = final.steps[-1][1]
    if isinstance(final, Blend):
        return describe_blend(final, [describe_model(each) for each in final.members])
    if (winner := getattr(final, "best_estimator_", None)) is None:
        text = describe_value(final)
    else:
        text = f"{describe_model(winner)}, the winner of {type(final).__name__}"
    return text if final is estimator else f"a pipeline ending in {text}"


def describe_blend(blend: Blend, names: Sequence[str]) -> str:
    """Give each member's name and weight, and say if it does not predict the likeliest class."""
    pairs = zip(names, blend.weights, strict=True)
    text = "a blend of " + " + ".join(f"{name} ({weight:.0%})" for name, weight in pairs)
    if blend.bend is not None:
        return f"{text if len(names) > 1 else names[0]}, bent toward the median"
    text = text if len(names) > 1 else f"{names[0]}, calibrated"
    return text if blend.class_weights is None else f"{text}, favouring the rarer classes"


def model_output(model: Any, X: Any, loss: MeanLoss, labels: Sequence[Any] | None) -> Any:
    """Return what ``loss`` is computed from: predictions, or a probability for each label."""
    X = deepcopy(X)  # a step with copy=False would overwrite the rows for the next model
    return class_probabilities(model, X, labels or ()) if loss.needs_score else model.predict(X)
