"""The share of rows whose interval, or set of labels, holds the truth."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from riskbound.metrics.given import Values

INTERVALS, SETS = "intervals", "label sets"  # what a claim is of


@dataclass(frozen=True)
class Covered(Values):
    """Whether each row is covered comes as the prediction."""

    style = "percent"

    def quantity(self, of: str | None = None, inputs: Mapping[str, Any] | None = None) -> str:
        return self.name if of is None else f"{self.name} of the {of}"

    def stream(self, *_: Any) -> None:
        return None


COVERAGE = Covered(
    "coverage",
    meaning="Coverage is the share of rows whose interval, or set of labels, holds the truth. It "
    "is a share of all rows, and no promise about any one.",
    higher_is_better=True,
)
