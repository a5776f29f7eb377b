"""The challenge: signs in the rows that a guarantee on "new rows" would mislead.

Refusing never makes a certificate false, so these checks may look at every row, and cost no budget.
They never change the design by themselves, since guessed groups have no theorem.
"""

from riskbound.challenge.coded_classes import refuse_coded_classes
from riskbound.challenge.copies import copy_groups
from riskbound.challenge.review import VOUCHED_FOR, Review, review_rows

__all__ = ["VOUCHED_FOR", "Review", "copy_groups", "refuse_coded_classes", "review_rows"]
