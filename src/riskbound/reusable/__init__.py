"""A test set that answers many queries, under one guarantee."""

from riskbound.reusable.answers import Answer, Status
from riskbound.reusable.holdout import ReusableHoldout
from riskbound.reusable.mechanisms import BudgetSpentError

__all__ = ["Answer", "BudgetSpentError", "ReusableHoldout", "Status"]
