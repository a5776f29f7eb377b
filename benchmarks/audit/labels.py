"""Judges, stratified samples and case-control studies.

Each case draws a sample by its design from a population whose true values are known. A run misses
if its claim is false.
"""

from functools import partial
from itertools import product

import numpy as np
from scipy import stats

import riskbound as rb
from benchmarks.audit.runs import Run, audited, judge
from benchmarks.audit.summary import table
from riskbound.bounds.two_strata import QUANTITIES, two_strata_upper


def labelled(losses, proxy, n, generator):
    draw = rb.sample(proxy, n, random_state=int(generator.integers(2**32)))
    return np.where(np.isin(np.arange(len(proxy)), draw.rows), losses, np.nan), draw


def verdicts(generator, n, *, error, misses, alarms, pool):
    losses = generator.random(n * pool) < error
    proxy = generator.random(n * pool) < np.where(losses, 1 - misses, alarms)
    labels, draw = labelled(losses, proxy, n, generator)
    return rb.certify_losses(labels, proxy=proxy, draw=draw)["loss"], error


def graded(generator, n):
    """The judge follows the loss closely, but takes the rare worst rows for the best."""
    proxy = generator.random(10 * n)
    losses = np.where(proxy < 0.03, 1, proxy / 2)
    labels, draw = labelled(losses, proxy, n, generator)
    claim = rb.certify_losses(labels, proxy=proxy, draw=draw, loss_range=(0, 1))["loss"]
    return claim, 0.03 + (1 - 0.03**2) / 4


def favourite(generator, n):
    """The judge passes a third of the new model's mistakes, and none of the old one's."""
    true = generator.random((2, 10 * n)) < [[0.7], [0.65]]
    proxy = true | (generator.random(true.shape) < [[0], [1 / 3]])
    scores, draw = labelled(true, proxy.T, n, generator)
    named = [dict(zip(("old", "new"), each, strict=True)) for each in (scores, proxy)]
    found = rb.compare(named[0], proxy=named[1], draw=draw, baseline="old")
    return found.difference("new"), -0.05


def case_control(generator, n, *, metric, scans=1):
    """Sensitivity is 80%, specificity 90% and the prevalence 5%. A patient's scans are alike."""
    is_ill = np.arange(n) < n // 3
    is_flagged = generator.random(n) < np.where(is_ill, 0.8, 0.1)
    rows = np.repeat(np.arange(n), scans)
    found = rb.certify(
        is_ill[rows],
        is_flagged[rows],
        metrics=metric,
        prevalence=0.05,
        groups=rows if scans > 1 else None,
    )
    truths = {"precision": 0.04 / 0.135, "npv": 0.855 / 0.865, "error": 0.105, "f1": 0.08 / 0.185}
    return found[metric], truths[metric]


def strata(generator, n, *, metric):
    """The large stratum has half of the sample, few of the positives and the worse recall."""
    shares, positives, recalls = np.array([[0.9, 0.1], [0.1, 0.8], [0.5, 0.9]])
    stratum = np.arange(n) % 2
    truth = generator.random(n) < positives[stratum]
    said = truth & (generator.random(n) < recalls[stratum])
    found = rb.certify(truth, said, metrics=metric, strata=stratum, shares=dict(enumerate(shares)))
    error = shares @ (positives * (1 - recalls))
    return found[metric], error if metric == "error" else 1 - error / (shares @ positives)


CASES = {
    ("judge", "good"): partial(verdicts, error=0.3, misses=0.05, alarms=0.05, pool=30),
    ("judge", "good, small pool"): partial(verdicts, error=0.3, misses=0.02, alarms=0.02, pool=7),
    ("judge", "lenient"): partial(verdicts, error=0.1, misses=0.7, alarms=0.001, pool=30),
    ("judge", "backwards"): partial(verdicts, error=0.3, misses=0.9, alarms=0.9, pool=10),
    ("judge", "graded, with a blind spot"): graded,
    ("judge", "favours one of two models"): favourite,
    **{
        ("case-control", metric): partial(case_control, metric=metric)
        for metric in ("precision", "npv", "error", "f1")
    },
    ("case-control", "precision, groups"): partial(case_control, metric="precision", scans=3),
    **{("strata", metric): partial(strata, metric=metric) for metric in ("error", "recall")},
}


def exact_miss(totals, rates, share, quantity):
    """Sum over every outcome of two strata. The far tail of the first counts as missing."""
    truth, second = QUANTITIES[quantity](*rates, share), totals[1]
    least = int(stats.binom.ppf(1e-7, totals[0], rates[0]))
    missed = stats.binom.cdf(least - 1, totals[0], rates[0])
    for first in range(least, totals[0] + 1):
        bound = partial(two_strata_upper, totals=totals, share=share, quantity=quantity, delta=0.05)
        while second >= 0 and bound([first, second]) >= truth:
            second -= 1
        missed += stats.binom.pmf(first, totals[0], rates[0]) * stats.binom.cdf(
            second, totals[1], rates[1]
        )
    return missed


def exact_misses(n):
    """The cases above that come down to two counts."""
    names = {"precision": "second", "npv": "first", "error": "error", "f1": "f1"}
    for metric, quantity in names.items():
        yield f"case-control {metric}", exact_miss([n // 3, n - n // 3], (0.2, 0.1), 0.05, quantity)
    yield "strata error", exact_miss([n - n // 2, n // 2], (0.05, 0.08), 0.9, "error")


def report(runs):
    exact = [
        f"Exactly, with {n} rows: {'; '.join(f'{name} {p:.2%}' for name, p in exact_misses(n))}."
        for n in map(int, runs["n"].unique())
    ]
    return "\n\n".join([table(runs, ["method", "population"]), *exact])


@audited(500, sizes=[100, 600], report=report)
def audit(sizes, n_runs, cases=CASES):
    for key, n in product(cases, sizes):
        generator = np.random.default_rng([[*CASES].index(key), n])
        for _ in range(n_runs):
            claim, truth = CASES[key](generator, n)
            yield Run(key[0], "default", key[1], n, *judge([claim], [truth]))
