"""One target, tested on one population at many thresholds."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from riskbound._base.inputs import Floats, Subset, Vector, restrict
from riskbound.bounds.budget import Budget
from riskbound.bounds.cutoff import allowed_misses
from riskbound.bounds.threshold import passes_scan, passes_test
from riskbound.decisions.goal import Target
from riskbound.evaluation.cut import Ranked
from riskbound.metrics import Metric
from riskbound.metrics.rates import Rate
from riskbound.sampling import Design


def counted_rows(metric: Metric, ranked: Ranked, rows: Subset) -> Subset:
    """Return those of ``rows`` that a rate may count, whatever the threshold."""
    if isinstance(metric, Rate) and not metric.by_prediction:
        return restrict(rows, ranked.is_wanted == metric.is_member)
    return rows


def draw_rows(metric: Metric, ranked: Ranked, design: Design, rows: Subset) -> Ranked:
    """Return independent rows for a rate: with groups, one of each that has a row to count."""
    rows = counted_rows(metric, ranked, rows)
    return ranked.take(design.draw(rows, ranked.is_wanted, ranked.scores))


@dataclass(frozen=True, eq=False)
class TargetTest:
    """All the thresholds that it passes meet the target, except with the chance ``budget``.

    A rate within a class is tested by an order statistic. Any other is tested along ``walk``, a
    list that was fixed without these rows; or, if that is empty, by the scan.
    """

    target: Target
    subgroup: str | None
    rows: Ranked
    budget: Budget
    walk: Sequence[float] = ()

    @property
    def is_scan(self) -> bool:
        """Whether it tests by the scan."""
        return self.target.metric.by_prediction and not self.walk

    @cached_property
    def allowed(self) -> int:
        """The most errors that pass among all of its rows, or -1 if none do."""
        allowed = allowed_misses(self.rows.scores.size, self.target.limit, delta=self.budget)
        return -1 if allowed is None else allowed

    def passes(self, thresholds: Floats) -> Vector:
        """Test each of the thresholds, which are those of its walk if it has one."""
        wrong, n = self.rows.counts(thresholds).of(self.target.metric)
        if self.is_scan:
            return np.asarray(passes_scan(wrong, n, self.target.limit, self.budget))
        if self.walk:
            return np.logical_and.accumulate(passes_test(wrong, n, self.target.limit, self.budget))
        return wrong <= self.allowed

    def evidence(self, threshold: float) -> tuple[str, dict[str, Any], int]:
        """Return the theorem, its inputs and the rows counted, at a threshold that passed."""
        wrong, n = map(int, self.rows.counts(threshold).of(self.target.metric))
        theorem = "threshold-scan" if self.is_scan else "threshold-walk" if self.walk else "cutoff"
        return theorem, {"n_errors": wrong, "limit": self.target.limit}, n
