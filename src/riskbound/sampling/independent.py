"""Rows that are independent draws."""

from dataclasses import replace
from typing import Self

from riskbound._base.assumption import Assumption
from riskbound._base.inputs import Rows
from riskbound.sampling.design import Design


class Independent(Design):
    """Each row is a unit."""

    assumption = Assumption.define(
        "independent-rows",
        "rows are independent draws from the population that the model will meet",
        void_if="New rows come from another place, time or kind of case, or several tested rows "
        "came from one person or source.",
    )

    def take(self, rows: Rows) -> Self:
        return replace(self, n_rows=len(rows))
