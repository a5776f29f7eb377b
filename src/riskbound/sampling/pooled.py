"""Rows in independent groups, where a claim is about a row: per lesion, and not per patient."""

from dataclasses import dataclass
from numbers import Integral

import numpy as np

from riskbound._base.assumption import Assumption
from riskbound._base.inputs import Codes, Subset, Vector
from riskbound._base.refusal import Option, Refusal
from riskbound._base.words import counted
from riskbound.bounds.pooled import tally_by_size
from riskbound.sampling.design import Evidence
from riskbound.sampling.grouped import Grouped

GROUP_SIZE = Assumption.define(
    "group-size",
    "no possible group has more than {most:,} rows",
    void_if="A larger group can turn up. One could outweigh all that were tested.",
)


@dataclass(frozen=True, kw_only=True, eq=False)
class PooledGroups(Grouped):
    """Each group is a unit, and counts by its rows, of which it has at most ``max_size``.

    Given that no group here is larger, these are independent draws from the groups that are not.
    So the headline, which names those, holds even if a larger group is possible.
    """

    assumption = Grouped.assumption.worded(
        "groups are independent draws from the population that the model will meet; n counts "
        "groups, and a mean is over all the rows of new groups"
    )

    max_size: int

    def __post_init__(self) -> None:
        super().__post_init__()
        largest = int(np.bincount(self.units).max())
        if not isinstance(self.max_size, Integral) or not largest <= self.max_size < 2**53:
            raise Refusal(
                Option("per", "row"),
                "needs {max_group_size}: the most rows that any possible group has, since one "
                "larger group could outweigh the rest. The largest here has {largest:,}.",
                largest=largest,
            )

    @property
    def assumptions(self) -> list[Assumption]:
        return [self.assumption, GROUP_SIZE(most=self.max_size)]

    @property
    def scope(self) -> str:
        return f"on new {self.plural} of at most {counted(self.max_size, 'row')} ({self.weighting})"

    @property
    def weighting(self) -> str:
        return "pooled over their rows"

    def average(self, values: Vector) -> float:
        return float(np.mean(values))

    def mean(self, losses: Vector, rows: Subset) -> Evidence:
        sizes = (sizes := np.bincount(self.units[rows]))[sizes > 0]
        if not sizes.size:
            return super().mean(losses, rows)
        inputs = tally_by_size(self.means(losses, rows), sizes, self.n_levels)
        inputs |= {"max_size": self.max_size, "base": "anytime" if self.anytime else self.bound}
        exact = self.average(losses[rows]) if "floors" in inputs else None
        return Evidence("pooled", inputs, sizes.size, exact)

    def _n_places(self, sizes: Codes) -> Codes:
        """Draw among ``max_size`` places, so that every row has one chance whatever its group.

        The rows that are drawn are then independent draws from all the rows of new groups.
        """
        return np.full(len(sizes), self.max_size)
