"""The size of a test set that shows a new model to be no worse than a baseline, within a margin."""

import math
from bisect import bisect_left
from dataclasses import dataclass
from functools import cache, partial
from numbers import Real
from typing import Any

import numpy as np
from scipy import special

from riskbound._base.inputs import Floats, Vector
from riskbound._base.progress import working
from riskbound._base.refusal import Refusal
from riskbound.bounds.budget import Budget
from riskbound.bounds.registry import find_theorem
from riskbound.metrics import Metric, metric_named, name_metrics
from riskbound.metrics.paired import can_be_paired
from riskbound.metrics.roc_auc import RocAuc
from riskbound.plan.power import MAX_ROWS, TooManyRowsError, binomial_cdf, least, rows_among
from riskbound.plan.simulated import auc_shortfall, simulated_size
from riskbound.plan.test_size import check_share, claim_budget

_MOST_COUNTS = 80  # of disagreements that are summed over; past that, every few stand for the rest


@working("Planning")
def no_worse_rows(
    margin: float,
    disagreement: float | None = None,
    *,
    better_by: float = 0.0,
    metric: str = "accuracy",
    prevalence: float | None = None,
    expected: float | None = None,
    correlation: float | None = None,
    power: float = 0.8,
    confidence_level: float = 0.95,
    n_claims: float = 1,
) -> int:
    """Return the rows with which ``compare(baseline=)`` shows that a model is no worse.

    Parameters
    ----------
    margin : float
        How much worse it may be: 0.01 for one percentage point, whichever way the metric runs.
    disagreement : float
        Your guess at the share of the rows counted on which exactly one of the two is right.
    better_by : float
        Your guess at how much better the new model truly is. If it is worse, this is negative.
    metric : str
        ``accuracy`` (for any 0/1 score), ``error``, ``recall`` (or ``sensitivity``),
        ``specificity`` or ``roc_auc``. The answer counts the rows that the metric does.
    prevalence : float, optional
        The share of all rows that are positive. With it, the answer counts all rows.
    expected, correlation : float
        For ``roc_auc``, with ``prevalence`` and in place of ``disagreement``: the baseline's AUC,
        and the correlation of the two models' scores within a class.
    power, confidence_level, n_claims
        As in :func:`rows_needed`.

    Examples
    --------
    >>> no_worse_rows(0.01, disagreement=0.0)
    299
    """
    budget, kind = claim_budget(confidence_level, n_claims), metric_named(metric)
    power, margin = check_share("power", power), check_share("margin", margin, ends="[)")
    if not (isinstance(better_by, Real) and -margin < better_by < 1):
        raise Refusal(
            f"The target is unreachable: a model that is better by {better_by!r} cannot be counted "
            f"on to come within a margin of {margin:g}. Widen the margin, or improve the model."
        )
    if isinstance(kind, RocAuc):
        if None in (prevalence, expected, correlation) or disagreement is not None:
            raise Refusal(
                "", "For AUC give {expected}, {correlation} and {prevalence}, not {disagreement}."
            )
        if (baseline := check_share("expected", expected)) < 0.5:
            raise Refusal("", "{expected} is the baseline's AUC, which must be at least 0.5.")
        shortfall = auc_shortfall(
            check_share("The new model's AUC", baseline + better_by),
            check_share("prevalence", prevalence),
            budget,
            baseline=baseline,
            correlation=check_share("correlation", correlation, ends="[]"),
        )
        return simulated_size(shortfall, margin + better_by, power)
    if not _counts_mistakes(kind):
        able = name_metrics(lambda each: _counts_mistakes(each) or isinstance(each, RocAuc))
        raise Refusal(
            f"Sizes are planned for {able}, not {metric!r}. For any other, compare a pilot sample "
            "with --require, which estimates the rows needed."
        )
    if disagreement is None or expected is not None or correlation is not None:
        raise Refusal("", "Give {disagreement}. {expected} and {correlation} are for AUC.")
    if abs(better_by) > check_share("disagreement", disagreement, ends="[]"):
        raise Refusal(
            f"Models that differ by {abs(better_by):g} disagree on at least that share of the "
            f"rows, not on {disagreement:g}."
        )
    test = _PairedTest(margin, disagreement, better_by, budget)
    needed = test.rows_for(power)
    if prevalence is None:
        return needed
    positives = check_share("prevalence", prevalence)
    share = kind.share_counted(positives, positives)
    return rows_among(needed, np.vectorize(test.power), power, share, n_counts=25)


def _counts_mistakes(metric: Metric) -> bool:
    return can_be_paired(metric) and metric.error_rate(0.5) is not None


@dataclass(frozen=True)
class _PairedTest:
    """Passes if Gaffke's bound on the rows' differences, each -1, 0 or 1, is within the margin."""

    margin: float
    disagreement: float
    better_by: float
    budget: Budget

    def power(self, n: int) -> float:
        """Return the chance of passing, summed over the number of rows that they disagree on."""
        n = int(n)
        chance = partial(binomial_cdf, n=n, p=self.disagreement)
        low, high = least(lambda count: chance(count) >= [1e-5, 1 - 1e-5], [-1, -1], n)
        counts = np.arange(low, high + 1, (high - low) // _MOST_COUNTS | 1)
        loses = (1 - self.better_by / self.disagreement) / 2 if self.disagreement else 0.0
        chances = binomial_cdf(self._most_losses(counts, n), counts, loses)
        return float(np.average(chances, weights=chance(counts) - chance(counts - 1)))

    def rows_for(self, power: float) -> int:
        """Return a size at which the chance is ``power``, and stays so at the next sizes tried."""

        @cache
        def is_enough(n: int) -> bool:
            return self.power(n) >= power

        n = 1
        while not is_enough(n):
            if (n := 4 * n) > 4 * MAX_ROWS:
                raise TooManyRowsError
        step = max(1, n // 2000)
        n = n // 4 + step * bisect_left(range(n // 4, n, step), True, key=is_enough)
        # The chance is a sawtooth, whose teeth are as wide as the rows that allow one more loss.
        tooth = min(n, 2 / max(self.margin, self.better_by, 1e-9))
        step = math.ceil(tooth / 8)
        while dips := [size for size in range(n, n + 9 * step, step) if not is_enough(size)]:
            n = dips[-1] + step
        if n > MAX_ROWS:
            raise TooManyRowsError
        return n

    def _most_losses(self, disagreements: Vector, n: int) -> Any:
        """Return the most losses that pass among each number of disagreements; -1 if none do."""

        def fails(n_losses: Vector) -> Vector:
            n_losses = np.clip(n_losses, 0, disagreements)
            tallies = np.column_stack([disagreements - n_losses, n - disagreements, n_losses])
            return 2 * self._upper(tallies) - 1 >= self.margin

        # The normal approximation is seldom more than a few out, which saves most of the search.
        spread = np.sqrt(np.maximum(disagreements - n * self.margin**2, 0))
        guess = (disagreements + n * self.margin + special.ndtri(self.budget.delta) * spread) // 2
        low, high = (np.clip(guess + off, 0, disagreements).astype(int) for off in (-5, 3))
        ends = np.where(fails(low), -1, low), np.where(fails(high), high, disagreements + 1)
        return least(fails, *ends) - 1

    def _upper(self, tallies: Vector) -> Floats:
        """Bound each row of wins, ties and losses. A claim lists only the values that occur."""
        upper, bounds = find_theorem("gaffke").upper, np.empty(len(tallies))
        for occurs in np.unique(tallies > 0, axis=0):
            rows = ((tallies > 0) == occurs).all(axis=1)
            counts = tallies[rows][:, occurs]
            values = np.broadcast_to(np.array([0, 0.5, 1])[occurs], counts.shape)
            bounds[rows] = upper(values, counts, n_samples=counts.sum(axis=1), delta=self.budget)
        return bounds
