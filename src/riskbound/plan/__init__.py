"""How much data a guarantee needs: to pass a target, to tell models apart, or to learn a class."""

from riskbound.plan.sample_complexity import (
    discretised_rows,
    finite_class_rows,
    no_free_lunch_rows,
    vc_rows,
)
from riskbound.plan.test_size import chance_of_passing, items_needed, margin, rows_needed

__all__ = [
    "chance_of_passing",
    "discretised_rows",
    "finite_class_rows",
    "items_needed",
    "margin",
    "no_free_lunch_rows",
    "rows_needed",
    "vc_rows",
]
