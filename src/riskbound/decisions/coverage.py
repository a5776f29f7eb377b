"""The cut at which intervals, or sets of labels, hold the truth often enough."""

import numpy as np

from riskbound._base.formatting import format_level
from riskbound._base.inputs import Floats
from riskbound._base.refusal import Refusal
from riskbound._base.words import counted
from riskbound.bounds.budget import Budget
from riskbound.bounds.cutoff import allowed_misses, fewest_for_cutoff
from riskbound.certificate import Claim, make_claim
from riskbound.metrics.coverage import COVERAGE
from riskbound.metrics.metric import HIGHER_IS_BETTER
from riskbound.sampling import Design

COVERAGES_SHARE = 0.8  # of the budget, since every new row pays for a wider cut


def check_coverage(coverage: float, design: Design, budget: Budget) -> int:
    """Return how many of the design's units may be left uncovered, or refuse."""
    if not design.is_independent:
        raise Refusal(
            "A cutoff that is set on some rows holds for new ones only if the rows are "
            "independent, and rows in time order are not.",
            "Leave out {coverage}, or, if the order does not matter, {time}.",
        )
    n_units, limit = design.count(slice(None)), _limit(coverage)
    if (allowed := allowed_misses(n_units, limit, delta=budget)) is None:
        needed = fewest_for_cutoff(limit, delta=budget)
        raise Refusal(
            f"A coverage of {format_level(coverage)} cannot be certified on "
            f"{counted(n_units, design.unit)}: it takes {needed:,}.",
            "Bring more, raise {test_size}, or lower {coverage}.",
        )
    return allowed


def choose_cut(
    least_cuts: Floats, coverage: float, of: str, design: Design, budget: Budget
) -> tuple[float, Claim]:
    """Return the least cut that is certified, given the least at which each row is covered."""
    allowed = check_coverage(coverage, design, budget)
    drawn = least_cuts[design.draw(slice(None), least_cuts)]
    cut = float(np.partition(drawn, -allowed - 1)[-allowed - 1])
    inputs = {"n_errors": int((drawn > cut).sum()), "limit": _limit(coverage)}
    claim = make_claim(
        COVERAGE.name, "cutoff", inputs, n=drawn.size, budget=budget, scale=HIGHER_IS_BETTER, of=of
    )
    return cut, claim


def _limit(coverage: float) -> float:
    return 1 - coverage - 1e-12  # so that no rounding takes the claim under the target
