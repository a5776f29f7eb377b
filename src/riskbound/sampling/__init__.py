"""How the rows were sampled: a file for each design."""

from typing import Any

from riskbound._base.inputs import check_seed
from riskbound.sampling.design import Design, Evidence
from riskbound.sampling.grouped import Grouped
from riskbound.sampling.independent import Independent

__all__ = ["Design", "Evidence", "Grouped", "Independent", "make_design"]


def make_design(n_rows: int, *, groups: Any = None, seed: object = 0, **options: Any) -> Design:
    """Return the design that the caller's arguments describe."""
    options |= {"n_rows": n_rows, "seed": check_seed(seed)}
    return Independent(**options) if groups is None else Grouped.of(groups, **options)
