"""The power of the exact binomial test, and the sample sizes at which it is reached."""

import math
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from riskbound._base.refusal import Refusal
from riskbound.bounds.budget import Budget

MAX_ROWS = 10**9


class TooManyRowsError(Refusal):
    """The answer is past the largest sample that is planned for."""

    def __init__(self) -> None:
        super().__init__(
            f"That would take more than {MAX_ROWS:,} rows. Leave more room between what you expect "
            "and what you want to show."
        )


def binomial_cdf(k: ArrayLike, n: ArrayLike, p: float) -> Any:
    """Return ``P[Binomial(n, p) <= k]``, for any whole ``k``."""
    k, n = np.broadcast_arrays(np.asarray(k, dtype=float), np.asarray(n, dtype=float))
    inside = special.betaincc(np.maximum(k + 1, 1), np.maximum(n - k, 1), p)
    return np.where(k < 0, 0.0, np.where(k >= n, 1.0, inside))


def least(is_enough: Callable[[Any], Any], too_few: ArrayLike, enough: ArrayLike) -> Any:
    """Bisect arrays of whole numbers at once, for the least that ``is_enough``."""
    low, high = np.broadcast_arrays(np.asarray(too_few, np.int64), np.asarray(enough, np.int64))
    while np.any(is_open := high - low > 1):
        middle = (low + high) // 2
        passes = is_enough(middle)
        low = np.where(is_open & ~passes, middle, low)
        high = np.where(is_open & passes, middle, high)
    return high


@dataclass(frozen=True)
class BinomialTest:
    """Passes if the binomial bound is at most ``target``; the true error rate is ``expected``."""

    target: float
    expected: float
    budget: Budget

    def power(self, n: ArrayLike) -> Any:
        """Return the chance of passing with ``n`` rows."""
        fewest_that_fail = least(lambda k: ~self._passes(k, n), -1, n)
        return binomial_cdf(fewest_that_fail - 1, n, self.expected)

    def rows_for(self, power: float, *, is_rough: bool = False) -> int:
        """Return the size from which the chance of passing stays at or above ``power``.

        The chance jumps where one more error is allowed, and sinks until the next jump, so only
        the troughs matter. They rise, but unevenly, because sizes are whole: after finding a
        crossing, the search goes on until several troughs in a row are all high enough.
        ``is_rough`` looks at fewer of them, which is quicker for sizes in the millions.
        """
        most = math.ceil(MAX_ROWS * self.target)
        if self.power(MAX_ROWS) < power:
            raise TooManyRowsError
        # The first count of errors whose trough, just before it is allowed, is high enough.
        k = int(least(lambda k: self._trough(k) >= power, 0, most + 1))
        window = 8 + math.ceil(8 * self.target / (self.target - self.expected))
        window = min(window, 200) if is_rough else window
        while (low := np.flatnonzero(self._trough(k + np.arange(window)) < power)).size:
            k += int(low[-1]) + 1
        while k > 1 and self._trough(k - 1) >= power:
            k -= 1
        return int(self._first_size(k - 1))

    def rows_among(self, power: float, share: float) -> int:
        """Return the rows needed if each is counted only with probability ``share``."""
        return rows_among(self.rows_for(power), self.power, power, share)

    def _passes(self, k: ArrayLike, n: ArrayLike) -> Any:
        # A bound is rounded up, so a tail that exactly equals the budget does not pass.
        return binomial_cdf(k, n, self.target) <= self.budget.delta * (1 - 1e-10)

    def _first_size(self, k: Any) -> Any:
        """Return the least size at which ``k`` errors pass."""
        # By Chernoff's bound, k errors pass once their expected number is this.
        x = self.budget.nats + 1
        enough = np.ceil((k + np.sqrt(2 * k * x) + 2 * x) / self.target)
        return least(lambda n: self._passes(k, n), k, enough)

    def _trough(self, k: Any) -> Any:
        """Return the chance of passing one row before ``k`` errors are allowed."""
        return binomial_cdf(k - 1, self._first_size(k) - 1, self.expected)


def rows_among(
    needed: int, power_at: Callable[[Any], Any], power: float, share: float, n_counts: int = 1001
) -> int:
    """Return the rows that give ``needed`` if each is counted only with probability ``share``.

    The count is then binomial. Averaging over it the least power at or above each count gives
    a chance that rises with the rows and is never more than the true one.
    """
    if share == 1:
        return needed
    reach = 50 + 12 * math.sqrt(needed)
    counts = np.unique(np.linspace(max(1, needed - reach), needed + reach, n_counts).astype(int))
    counts = np.union1d(counts, [needed])
    envelope = np.minimum.accumulate(power_at(counts)[::-1])[::-1]
    gains = np.diff(envelope, prepend=0.0)

    def is_enough(n: int) -> bool:
        return bool(gains @ (1 - binomial_cdf(counts - 1, n, share)) >= power)

    rows = bisect_left(range(MAX_ROWS + 1), True, lo=needed, key=is_enough)
    if rows > MAX_ROWS:
        raise TooManyRowsError
    return rows
