"""The probability that a guarantee fails, carried in log space so that it never underflows."""

import math
from dataclasses import dataclass
from decimal import Decimal
from numbers import Real
from typing import Self, TypeAlias

from riskbound._base.refusal import Refusal


@dataclass(frozen=True, slots=True)
class Budget:
    """A failure probability ``delta`` that can be divided among events (the union bound).

    Parameters
    ----------
    log_delta : float
        The natural logarithm of ``delta``; negative and finite.

    Examples
    --------
    >>> round(Budget.of(0.05).split(10).delta, 6)
    0.005
    """

    log_delta: float

    def __post_init__(self) -> None:
        if not -math.inf < self.log_delta < 0:
            raise Refusal(f"log_delta must be negative and finite, not {self.log_delta}.")

    @classmethod
    def of(cls, delta: "Delta") -> "Budget":
        """Make a budget from a probability; a budget is returned as it is."""
        if isinstance(delta, Budget):
            return delta
        if not 0 < delta < 1:
            raise Refusal(
                f"delta is the chance that the bound fails, so it must lie strictly between 0 "
                f"and 1, not {delta}. For 95% confidence pass delta=0.05."
            )
        return cls(math.log(delta))

    @classmethod
    def from_confidence(cls, confidence_level: float) -> Self:
        """Make the budget that a confidence level leaves."""
        if not isinstance(confidence_level, Real) or not 0 < confidence_level < 1:
            percent = isinstance(confidence_level, Real) and 1 < confidence_level < 100
            example = confidence_level if percent else 95
            raise Refusal(
                f"confidence_level must be a number strictly between 0 and 1, not "
                f"{confidence_level!r}. For {example:g}% pass {example / 100:g}."
            )
        if confidence_level < 0.5:
            raise Refusal(
                f"confidence_level={confidence_level:g} allows a claim that is more likely false "
                f"than true. If that is the chance of failure, pass {1 - confidence_level:g}."
            )
        # In decimal, 0.95 leaves exactly 0.05; in binary it leaves a little more.
        return cls(math.log(1 - Decimal(repr(float(confidence_level)))))

    @property
    def delta(self) -> float:
        """The probability itself, which underflows to 0 below about exp(-745)."""
        return math.exp(self.log_delta)

    @property
    def nats(self) -> float:
        """``ln(1 / delta)``, the form in which most theorems use it."""
        return -self.log_delta

    def split(self, n_parts: float) -> Self:
        """Return one of ``n_parts`` equal parts."""
        if not n_parts >= 1:
            raise Refusal(f"A budget splits into at least 1 part, not {n_parts}.")
        return self.pay(math.log(n_parts))

    def share(self, weight: float) -> Self:
        """Return the share ``weight``, in (0, 1], of this budget."""
        if not 0 < weight <= 1:
            raise Refusal(f"A share of a budget lies in (0, 1], not {weight}.")
        return self.pay(-math.log(weight))

    def pay(self, nats: float) -> Self:
        """Return one of ``exp(nats)`` equal parts, for counts too large for a float."""
        if not nats >= 0:
            raise Refusal(f"A choice costs at least 0 nats, not {nats}.")
        return type(self)(self.log_delta - nats)


Delta: TypeAlias = float | Budget


def nats(delta: Delta) -> float:
    """Return ``ln(1 / delta)`` for a probability or a budget."""
    return Budget.of(delta).nats
