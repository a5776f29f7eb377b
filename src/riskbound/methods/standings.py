"""How the candidates of a bounding method stand, and the columns of its ``cv_results_``."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from riskbound.certificate import Claim
from riskbound.methods.results import rank


class Standing(NamedTuple):
    """One candidate's figures. ``score`` is its bound, signed so that higher is better."""

    train_error: float = math.nan
    complexity: float = math.nan
    bound: float = math.nan
    score: float = math.nan
    seconds: float = 0.0

    @classmethod
    def of(cls, claim: Claim, train_error: float, complexity: float, seconds: float) -> "Standing":
        """Take the claim's end on the side that hurts."""
        at_zero, at_one = claim.inputs.get("scale", (0, 1))
        ends = (claim.upper, -claim.upper) if at_zero < at_one else (claim.lower, claim.lower)
        return cls(float(train_error), float(complexity), *ends, seconds)


def ranks(standings: Sequence[Standing]) -> Any:
    """Rank from 1. Equal bounds, as when all are vacuous, go to the lower training error."""
    train_error, _, _, score, _ = np.array(standings, dtype=float).T
    return rank(-(rank(score) + rank(-train_error) / (len(standings) + 1)))


def leader(standings: dict[int, Standing], among: Sequence[int]) -> int:
    """Return the best of these positions, the first if several are level."""
    positions = sorted(among)
    return positions[int(np.argmin(ranks([standings[at] for at in positions])))]


def tabulate(standings: dict[int, Standing], failures: dict[int, str]) -> dict[str, Any]:
    """Return the columns of ``cv_results_``."""
    rows = [standings[at] for at in range(len(standings))]
    train_error, complexity, bound, score, seconds = np.array(rows, dtype=float).T
    return {
        "train_error": train_error,
        "complexity": complexity,
        "bound": bound,
        "mean_fit_time": seconds,
        "mean_test_score": score,
        "rank_test_score": ranks(rows),
        "failure": [failures.get(at) for at in range(len(rows))],
    }
