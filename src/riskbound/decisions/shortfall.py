"""Why no threshold could be certified, and what would help."""

import math
from collections.abc import Sequence

import numpy as np

from riskbound._base.formatting import format_number
from riskbound._base.refusal import NotCertified
from riskbound._base.words import counted
from riskbound.decisions.goal import is_reversed
from riskbound.decisions.target_test import TargetTest
from riskbound.evaluation.cut import Ranked
from riskbound.plan.forecast import POWER
from riskbound.plan.power import BinomialTest, TooManyRowsError

_FEWEST = 10  # rows past a threshold, for their rate to be worth a forecast
_SCAN_PRICE = 10  # the scan needs about as many rows as a binomial test at delta over this
_AGAIN = "A second try that reuses these rows adds its own chance of a false claim."


def explain(
    tests: Sequence[TargetTest], ranked: Ranked, of: str | None, n_units: int, unit: str
) -> NotCertified:
    """Return the refusal for some tests that no threshold passed together."""
    texts = dict.fromkeys(repr(test.target.requirement.text) for test in tests)
    size, why = _advise(tests, ranked, of, n_units, unit)
    opening = f"No threshold can be certified to meet {' and '.join(texts)}"
    return NotCertified(f"{opening} on {counted(n_units, unit)}. {why}").needing(size)


def _advise(
    tests: Sequence[TargetTest], ranked: Ranked, of: str | None, n_units: int, unit: str
) -> tuple[int | None, str]:
    def name(test: TargetTest) -> str:
        rows = test.target.metric.counted(of, "rows" if unit == "row" else f"{unit}s with a row")
        return f"{rows} where {test.subgroup}" if test.subgroup else str(rows)

    if empty := [test for test in tests if not test.rows.scores.size]:
        return None, f"There is nothing to count: it needs {name(empty[0])}."
    thresholds = ranked.thresholds
    counts = [test.rows.counts(thresholds).of(test.target.metric) for test in tests]
    rooms, rates = [], []
    for test, (wrong, n) in zip(tests, counts, strict=True):
        rates.append(np.where(n >= min(_FEWEST, n.max()), wrong / np.maximum(n, 1), 1.0))
        gap = math.asin(math.sqrt(test.target.limit)) - np.arcsin(np.sqrt(rates[-1]))
        rooms.append(np.where(gap > 0, gap * np.sqrt(n), gap))
    at = int(np.min(rooms, axis=0).argmax())
    measured = " and ".join(
        f"{format_number(t.target.metric.from_error_rate(rate[at]), 'percent')} "
        f"{t.target.metric.quantity()}" + (f" where {t.subgroup}" if t.subgroup else "")
        for t, rate in zip(tests[:4], rates, strict=False)
    )
    if min(room[at] for room in rooms) <= 0:
        fix = (
            "The scores run the wrong way for it."
            if is_reversed(ranked)
            else "It takes a better model."
        )
        why = f"More {unit}s are unlikely to help: the best measured {measured}."
        return None, f"{why} {fix} {_AGAIN}"
    have = [int(n[at]) for _, n in counts]
    if short := [
        test for test in tests if not test.target.metric.by_prediction and test.allowed < 0
    ]:
        test = max(short, key=lambda each: each.fewest / each.rows.scores.size)
        size = _rounded_up((test.fewest + math.sqrt(test.fewest)) / test.rows.scores.size * n_units)
        return size, (
            f"Even with no mistake it takes {test.fewest:,} {name(test)}, and there are "
            f"{test.rows.scores.size:,}. That is about {size:,} {unit}s in all."
        )
    try:
        times = max(_times(t, rate[at], n) for t, rate, n in zip(tests, rates, have, strict=True))
    except TooManyRowsError:
        why = f"The best measured {measured}, too near the target. It takes a better model."
        return None, f"{why} {_AGAIN}"
    size = _rounded_up(max(times, 1.5) * n_units)
    return size, (
        f"The most promising one measured {measured}, among {have[0]:,} {name(tests[0])}. If that "
        f"is near the truth, about {size:,} {unit}s would do. {_AGAIN}"
    )


def _times(test: TargetTest, rate: float, n: int) -> float:
    """Return how many times ``n`` rows it takes. The best of many rates is a little too good."""
    limit, budget = test.target.limit, test.budget.split(_SCAN_PRICE if test.is_scan else 1)
    expected = min(rate + 0.5 / n, (rate + limit) / 2)
    return BinomialTest(limit, float(expected), budget).rows_for(POWER, is_rough=True) / n


def _rounded_up(size: float) -> int:
    step = 10 ** max(0, len(str(math.ceil(size))) - 2)
    return int(math.ceil(size / step) * step)
