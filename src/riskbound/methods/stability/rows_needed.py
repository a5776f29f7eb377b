"""How many rows a stability bound needs, where it says nothing useful with the rows at hand."""

import bisect
import math
from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from riskbound.certificate import Claim
from riskbound.certificate.view import beats
from riskbound.methods.loop import Sample
from riskbound.methods.summary import constant_predictor
from riskbound.plan.power import MAX_ROWS
from riskbound.sampling import make_design

# The claim that this many certifying rows would give, if they measured what these did.
Forecast: TypeAlias = Callable[[int], Claim]


def rows_needed(claim_at: Forecast, sample: Sample, proviso: str) -> tuple[float, str | None]:
    """Return the table size from which the bound beats a constant predictor, and that in words.

    The size is infinite if there is none. For a loss that has no best constant, it is the size from
    which the bound is not vacuous. A bound that is good enough already gives NaN, and no words.
    """
    y = sample.y if sample.y_aside is None else np.concatenate([sample.y, sample.y_aside])
    claim = claim_at(len(sample.y))
    constant = constant_predictor(y, [claim], make_design(len(y)))

    def is_useful(each: Claim) -> bool:
        return not each.is_vacuous and (constant is None or beats(each, constant["value"]))

    def least_size(is_enough: Callable[[Claim], bool]) -> int | None:
        low = high = claim.n
        while not is_enough(claim_at(high)):
            if high > MAX_ROWS:
                return None
            low, high = high, 2 * high
        n = bisect.bisect_left(range(high), True, lo=low, key=lambda n: is_enough(claim_at(n)))
        size = -(-n * len(y) // claim.n)  # the same share is set aside
        step: int = 10 ** max(0, len(str(size)) - 2)
        return -(-size // step) * step

    if is_useful(claim):
        return math.nan, None
    opening = f"If the model measures the same{proviso}, this bound"
    goal = "rule anything out" if constant is None else "beat always giving one answer"
    if size := least_size(is_useful):
        return size, f"{opening} needs about {size:,} rows to {goal}; there are {len(y):,}."
    words = f"{opening} would not {goal} even with {MAX_ROWS:,} rows."
    if claim.is_vacuous and (size := least_size(lambda each: not each.is_vacuous)):
        words += f" It needs about {size:,} rows to rule anything out; there are {len(y):,}."
    return math.inf, words
