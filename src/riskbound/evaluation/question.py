"""What the caller wants certified."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from riskbound.bounds.budget import Budget
from riskbound.metrics import Cap, Metric


@dataclass(frozen=True, kw_only=True)
class Question:
    """The arguments of :func:`riskbound.certify` that say which claims to make."""

    metrics: Sequence[Metric]
    pos_label: Any = None
    labels: Sequence[Any] | None = None
    cap: Cap = None
    by: Any = None
    levels: Any = None
    confidence_level: float = 0.95
    two_sided: bool = False
    share: float = 1.0  # of the failure budget, where other claims have the rest

    def __post_init__(self) -> None:
        Budget.from_confidence(self.confidence_level)

    @property
    def budget(self) -> Budget:
        return Budget.from_confidence(self.confidence_level).share(self.share)

    @property
    def needs_cap(self) -> bool:
        """Whether a cap must be learned, from rows that will not certify."""
        return self.cap is None and any(metric.needs_cap for metric in self.metrics)

    @property
    def needs_scores(self) -> bool:
        return any(metric.needs != "predictions" for metric in self.metrics)
