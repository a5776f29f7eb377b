"""Balanced accuracy, AUC and grouped F1 on generated outputs whose true values are known.

Rows are sorted by class, and every run has the default seed.
"""

from collections.abc import Callable
from dataclasses import dataclass
from zlib import crc32

import numpy as np
from scipy import stats

import riskbound as rb
from benchmarks.audit.runs import Run, audited, judge

LARGEST_GROUP = 8


@dataclass(frozen=True)
class Case:
    """``draw`` gives the arguments of ``certify``. ``deviation`` is the estimate's own."""

    metric: str
    name: str
    truth: float
    deviation: float
    draw: Callable

    def samples(self, n_runs):
        generator = np.random.default_rng(crc32(self.name.encode()))
        return (self.draw(generator) for _ in range(n_runs))

    def claims(self, n_runs):
        return [rb.certify(**each, metrics=self.metric).claims[0] for each in self.samples(n_runs)]


def balanced(totals, rates):
    """``rates`` are the first classes' error rates, and the last of them is that of the others."""
    n, e = np.array(totals), np.pad(np.array(rates, float), (0, len(totals) - len(rates)), "edge")
    truth = np.repeat(np.arange(len(n)), n)

    def draw(generator):
        is_wrong = generator.random(len(truth)) < e[truth]
        return {"y_true": truth, "y_pred": (truth + is_wrong) % len(n), "labels": range(len(n))}

    rows = f"{n.min():,}" + f" to {n.max():,}" * int(np.ptp(n) > 0)
    name = f"{len(n)} classes of {rows} rows, error {', '.join(f'{r:.0%}' for r in rates)}"
    deviation = np.sqrt(np.sum(e * (1 - e) / n)) / len(n)
    return Case("balanced_accuracy", name, 1 - e.mean(), deviation, draw)


def auc(m, n, value, kind="normal"):
    """Scores are normal; or 0 and 1, "tied"; or perfect but for some "hidden" positives."""
    truth, z = np.arange(m + n) < m, stats.norm.ppf(value)
    spread = value * (1 - value)
    placed = stats.multivariate_normal([0, 0], [[1, 0.5], [0.5, 1]]).cdf([z, z]) - value**2
    variances = {"normal": (placed, placed), "tied": (spread / 4,) * 2, "hidden": (spread, 0)}

    def draw(generator):
        noise = generator.normal(size=m + n)
        scores = {
            "normal": noise + 2**0.5 * z * truth,
            "tied": (noise < z) == truth,
            "hidden": np.where(noise < z, 1, -1) * truth,
        }
        return {"y_true": truth, "y_score": scores[kind].astype(float)}

    deviation = np.sqrt(np.sum(np.divide(variances[kind], (m, n))))
    return Case("roc_auc", f"{value}, {m:,} and {n:,} rows, {kind}", value, deviation, draw)


def grouped_f1(n_groups, per="group", error=0.2):
    """A group has its own share of positives and its own error rate, which rises with its size."""

    def draw(generator, n_groups=n_groups):
        sizes = generator.integers(1, LARGEST_GROUP + 1, n_groups)
        groups = np.repeat(np.arange(n_groups), sizes)
        rates = 4 * error * generator.random(n_groups) * sizes / (LARGEST_GROUP + 1)
        truth = generator.random(len(groups)) < generator.beta(2, 4, n_groups)[groups]
        prediction = truth ^ (generator.random(len(groups)) < rates[groups])
        limit = {"max_group_size": LARGEST_GROUP} if per == "row" else {}
        return {"y_true": truth, "y_pred": prediction, "groups": groups, "per": per, **limit}

    # A row is positive with chance 1/3, and wrong apart from that, with the mean of its rate.
    sizes = np.arange(1, LARGEST_GROUP + 1)
    wrong = 2 * error * np.average(sizes, weights=sizes ** (per == "row")) / (LARGEST_GROUP + 1)
    value = 2 * (1 - wrong) / (2 * (1 - wrong) + 3 * wrong)
    many = draw(np.random.default_rng(0), 100_000)
    truth, prediction, groups = many["y_true"], many["y_pred"], many["groups"]
    weights = 1 / np.bincount(groups) ** (per == "group")
    hits, counted = (
        weights * np.bincount(groups, each) for each in (truth & prediction, 1 * truth + prediction)
    )
    deviation = np.std(2 * hits - value * counted) / counted.mean() / n_groups**0.5
    return Case("f1", f"{n_groups:,} groups, per {per}, error {error:.0%}", value, deviation, draw)


def cases(n):
    yield balanced([n // 10, n - n // 10], [0.3, 0.05])
    yield balanced([n // 4] * 4, [0.5, 0.1])
    yield balanced([n // 20, n // 5, 3 * n // 4], [0.4, 0.02])
    for kind in ("normal", "tied", "hidden"):
        yield auc(n // 10, n - n // 10, 0.85, kind)
    yield auc(n // 2, n // 2, 0.7)
    yield from (grouped_f1(n // 4, per) for per in ("group", "row"))


POPULATIONS = (
    *("two classes", "four equal classes", "three unequal classes"),
    *("normal", "tied", "hidden positives", "equal classes"),
    *("per group", "per row"),
)


@audited(600, by=["metric", "population"])
def audit(sizes, n_runs):
    for n in sizes:
        for name, case in zip(POPULATIONS, cases(n), strict=True):
            for claim in case.claims(n_runs):
                yield Run("fixed model", case.metric, name, n, *judge([claim], [case.truth]))
