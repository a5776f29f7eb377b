"""What every metric must say about itself, so that no other code needs its name."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal, Self, TypeAlias

import numpy as np

from riskbound._base.formatting import Style
from riskbound._base.inputs import Floats, Subset, Vector
from riskbound.bounds.budget import Budget
from riskbound.metrics.outputs import Outputs
from riskbound.sampling import Design, Evidence

Cap: TypeAlias = float | Mapping[str, float] | None
HIGHER_IS_BETTER = (1.0, 0.0)  # the scale of one minus a loss


@dataclass(frozen=True, eq=False)
class Stream:
    """Each row's loss in [0, 1], for an alarm to watch against a claim.

    Attributes
    ----------
    limit : float
        The worst value of ``quantity`` that the claim allows.
    scale : (float, float)
        The values of ``quantity`` at a mean loss of 0 and of 1.
    counted : array of bool, optional
        The rows that count, unless all do.
    """

    losses: Vector
    limit: float
    scale: tuple[float, float]
    quantity: str
    style: Style
    counted: Vector | None = None

    @property
    def unit_limit(self) -> float:
        """The limit as a mean loss."""
        at_zero, at_one = self.scale
        return (self.limit - at_zero) / (at_one - at_zero)


def stored_scale(inputs: Mapping[str, Any]) -> tuple[float, float]:
    """Return a metric's values at a loss of 0 and of 1, from the inputs of a claim about it."""
    at_zero, at_one = inputs.get("scale", (0.0, 1.0))
    return at_zero, at_one


def name_classes(of: str) -> str:
    """Name the first few of the classes that a claim averages over."""
    names = of.split(", ")
    more = f" and {len(names) - 5:,} more" if len(names) > 6 else ""
    return f"classes {', '.join(names[:5] if more else names)}{more}"


class Metric(ABC):
    """A quantity that can be estimated for selection, bounded, and put in words.

    Attributes
    ----------
    name : str
        What users type, and what certificates store.
    task : {"classification", "regression", None}
    needs : {"predictions", "scores", "probabilities"}
    classes : {None, "each", "all"}
        Whether there is a claim for each class, or one about all the classes that it names.
    pools_classes : bool
        Whether it sets a class against all the others, and so depends on which those are.
    excuses_strays : bool
        Whether a prediction that is no class at all can escape being counted as a mistake.
    draws_rows : bool
        Whether it needs independent rows, and not just a mean for each unit.
    is_anytime : bool
        Whether it has a bound that may be watched as rows arrive.
    by_prediction : bool
        Whether the predictions alone decide which rows it counts.
    can_be_watched : bool
        Whether :meth:`stream` turns a claim about it into a limit on a mean over rows.
    why_unwatched : str
        The reason, if not.
    same_as : str
        The metric whose claims are true exactly when this one's are, so that both cost one share.
    selects : bool
        Whether the model that scores best on it is worth having.
    is_inflated : bool
        Whether chance lifts its measured value, so that a small sample looks worse than the truth.
    compares_levels : bool
        Whether it has a claim for each column of ``by``, and not one for each subgroup.
    """

    name: str
    task: ClassVar[str | None] = "classification"
    needs: ClassVar[Literal["predictions", "scores", "probabilities"]] = "predictions"
    classes: Literal["each", "all"] | None = None
    style: ClassVar[Style] = "plain"
    draws_rows: ClassVar[bool] = False
    is_anytime: ClassVar[bool] = True
    can_be_watched: ClassVar[bool] = False
    why_unwatched: ClassVar[str] = "it is no mean over rows"
    selects: ClassVar[bool] = True
    is_inflated: ClassVar[bool] = False
    compares_levels: ClassVar[bool] = False
    needs_cap: ClassVar[bool] = False
    if_undefined: ClassVar[float] = 0.0  # its value in selection, where there is nothing to count
    higher_is_better: bool = False
    pools_classes: bool = False
    excuses_strays: bool = False
    by_prediction: bool = False
    words: str = ""
    meaning: str = ""
    same_as: str = ""

    def __str__(self) -> str:
        return self.name

    @property
    def needs_positive(self) -> bool:
        """Whether it matters which of two classes is positive, for a model that scores both."""
        return self.classes == "each" and self.needs == "predictions"

    @property
    def event(self) -> str:
        """What it shares with every metric that says the same thing."""
        return self.same_as or self.name

    def is_synonym(self, other: "Metric") -> bool:
        """Say whether two metrics always have the same value."""
        return (self.event, self.higher_is_better) == (other.event, other.higher_is_better)

    @abstractmethod
    def measure(self, outputs: Outputs, target: Any) -> float | None:
        """Return its value on these rows for the class ``target``; None if that is undefined."""

    @abstractmethod
    def evidence(
        self, outputs: Outputs, target: Any, design: Design, rows: Subset, budget: Budget
    ) -> Evidence:
        """Return what bounds it on the population of ``rows``. ``budget`` is that of one side."""

    def stream(
        self, outputs: Outputs, of: str | None, bound: float, inputs: Mapping[str, Any]
    ) -> Stream | None:
        """Return what to watch for a stored claim, or None if these outputs do not give it."""
        return None

    def uses_every_row(self, design: Design, target: Any = None) -> bool:
        """Whether it bounds what a row drawn from each group would give, without drawing one."""
        return False

    def estimate(self, outputs: Outputs) -> float:
        """Return its value, averaged over the classes unless one is positive. It checks little."""
        each = self.classes == "each" and outputs.positive is None
        values = [
            self.measure(outputs, t) for t in (outputs.labels if each else [outputs.positive])
        ]
        defined = [value for value in values if value is not None]
        return sum(defined) / len(defined) if defined else self.if_undefined

    def score(self, outputs: Outputs) -> float:
        """Return the estimate, negated unless higher is better."""
        return self.estimate(outputs) * (1 if self.higher_is_better else -1)

    def gap_noise(self, values: Floats, n_rows: int) -> Floats | float:
        """Guess the standard error of the gap between two models that have about these values."""
        return math.inf

    def with_cap(self, cap: Cap) -> Self:
        """Return the metric under the caller's cap, if it takes one."""
        return self

    def error_rate(self, value: float) -> float | None:
        """Return the chance of an error among the rows counted, if its bound counts errors."""
        return None

    def share_counted(self, prevalence: float, predicted: float) -> float:
        """Return the least share of rows that it counts, from those positive and predicted so."""
        return 1.0

    def from_error_rate(self, rate: float) -> float:
        """Undo :meth:`error_rate`."""
        return 1 - rate if self.higher_is_better else rate

    def quantity(self, of: str | None = None, inputs: Mapping[str, Any] | None = None) -> str:
        """Name what a claim is about."""
        words = self.words or self.name.replace("_", " ")
        if of is None:
            return words
        return f"{words} (class {of})" if self.classes == "each" else f"{words} ({of})"

    def sentence(self, inputs: Mapping[str, Any], scope: str, bound: str) -> str | None:
        """State an upper bound, if "this model's X is at most" would read badly."""
        return None

    def counted(self, of: str | None, rows: str) -> str | None:
        """Say which ``rows`` a claim's n counts, unless it is all of them."""
        return None

    def is_capped(self, of: str | None) -> bool:
        """Whether a claim is about a loss that was cut off at a cap."""
        return self.needs_cap


class MeanMetric(Metric):
    """The mean of a bounded loss over all rows: the kind that every method can certify."""

    is_zero_one: ClassVar[bool] = False
    can_be_watched = True

    @abstractmethod
    def losses(self, outputs: Outputs) -> Vector:
        """Return each row's loss in [0, 1]."""

    def scale(self, outputs: Outputs) -> tuple[float, float]:
        """Return the metric's values at a loss of 0 and of 1."""
        return HIGHER_IS_BETTER if self.higher_is_better else (0.0, 1.0)

    @property
    def of(self) -> str | None:
        """What its claims refer to, such as a cap."""
        return None

    def value(self, outputs: Outputs, mean_loss: float) -> float:
        """Put a mean loss in the metric's units."""
        at_zero, at_one = self.scale(outputs)
        return at_zero + (at_one - at_zero) * float(mean_loss)

    def measure(self, outputs: Outputs, target: Any) -> float:
        losses = self.losses(outputs)
        return self.value(outputs, np.sum(losses) / losses.size)

    def evidence(
        self, outputs: Outputs, target: Any, design: Design, rows: Subset, budget: Budget
    ) -> Evidence:
        if self.name not in outputs.losses:
            outputs.losses[self.name] = self.losses(outputs)
        mean = design.mean(outputs.losses[self.name], rows)
        return replace(mean, scale=self.scale(outputs), of=self.of)

    def stream(
        self, outputs: Outputs, of: str | None, bound: float, inputs: Mapping[str, Any]
    ) -> Stream | None:
        scale = stored_scale(inputs)
        metric = self.with_cap(scale[1])
        if (self.needs != "predictions" and outputs.scores is None) or metric.scale(
            outputs
        ) != scale:
            return None
        return Stream(metric.losses(outputs), bound, scale, self.quantity(of, inputs), self.style)


class PredictionLoss(MeanMetric):
    """A mean loss of the predictions whose form is known, as a refit and a ledger need."""

    @abstractmethod
    def best_constant(self, y: Vector) -> Any:
        """Return the one prediction that does best on these targets."""

    @abstractmethod
    def distance(self, first: Vector, second: Vector) -> Floats:
        """Return the most that two predictions' losses can differ by, whatever the truth."""
