"""A target that the returned model is made to meet, beyond having the least error."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from riskbound._base.inputs import Vector
from riskbound._base.refusal import Option
from riskbound.evaluation.certify import read_outputs
from riskbound.evaluation.joint import Findings
from riskbound.evaluation.question import Question
from riskbound.metrics import Metric, Outputs
from riskbound.models.decider import Decider, model_scores
from riskbound.plan.gate import Requirement
from riskbound.sampling import Design

if TYPE_CHECKING:
    from riskbound.selection.problem import Problem
    from riskbound.selection.trials import Choice, Trials


@dataclass(frozen=True)
class HeldOut:
    """The certifying rows, and what is asked about them.

    ``inputs`` returns a fresh copy of their features, which a model may overwrite.
    """

    inputs: Callable[[], Any]
    y: Vector
    design: Design
    question: Question

    def outputs(self, model: Any, prediction: Any = None) -> Outputs:
        """Return what the question's metrics need of a model, whose ``prediction`` may be known."""
        question, scores = self.question, None
        if question.labels and question.needs_scores:
            scores = model_scores(model, self.inputs(), question.labels, question.pos_label)
        prediction = model.predict(self.inputs()) if prediction is None else prediction
        return read_outputs(question, self.y, np.ravel(prediction), scores)


class Aim(ABC):
    """Wraps the winner using the learning rows, and then sets its cut on the certifying rows.

    A recount hands :meth:`certify` the saved decider, so that must hold all that was learned.
    """

    @property
    @abstractmethod
    def option(self) -> Option:
        """The argument that asks for it."""

    def metrics(self, asked: Sequence[Metric], default: Metric) -> Sequence[Metric]:
        """Return the question's metrics, given the caller's."""
        return asked or [default]

    def positive(self, labels: list[Any], pos_label: Any) -> Any:
        """Return the class that the caller named as positive, if they named one."""
        return pos_label

    def gates(self, requirements: Sequence[Requirement]) -> Sequence[Requirement]:
        """Return those that are judged on claims which are made as they are without an aim."""
        return requirements

    def merit(self, n_test: int | None, delta: float) -> Metric | None:
        """Return what selects, given the number of certifying units; None for the first metric."""
        return None

    @abstractmethod
    def check(self, problem: "Problem", held_out: HeldOut) -> None:
        """Refuse, before any fitting, what no model could be certified to do on these rows."""

    @abstractmethod
    def learn(self, choice: "Choice", trials: "Trials") -> Decider:
        """Wrap the winner. ``trials.out_of_fold`` gives its outputs on the learning rows."""

    @abstractmethod
    def certify(self, decider: Any, held_out: HeldOut) -> tuple[Decider, Findings]:
        """Return the decider with its cut, and every claim about it, under one budget."""
