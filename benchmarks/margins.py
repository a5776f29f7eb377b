"""The margins of balanced accuracy, AUC and grouped F1, beside the asymptotic and the older ones.

    python -m benchmarks.margins [--grid]

A margin is the mean distance from the estimate to its 95% lower bound. The asymptotic one is 1.645
true standard deviations of the estimate, and guarantees nothing.
"""

import argparse
from itertools import product

import numpy as np
from scipy import stats

from benchmarks.audit.class_metrics import auc, balanced, grouped_f1
from riskbound.metrics.superseded import recounting

Z = stats.norm.ppf(0.95)
OLDER = ("balanced-error", "auc", "f1")


def margins(case, n_runs):
    """Return each run's margin, and that of the older bound on the same rows."""
    now = case.claims(n_runs)
    with recounting(OLDER):
        before = case.claims(n_runs)
    return [np.array([(c.estimate or 0) - c.lower for c in each]) for each in (now, before)]


def delong_lower(y_true, y_score):
    ranks, placements = stats.rankdata(y_score), []
    for own in (y_true, ~y_true):
        placements.append((ranks[own] - stats.rankdata(y_score[own])) / np.sum(~own))
    return placements[0].mean() - Z * np.sqrt(sum(p.var(ddof=1) / len(p) for p in placements))


def typical():
    yield from (balanced(totals, [0.1]) for totals in ([100, 100], [50, 500], [300, 3000]))
    for k in (3, 10, 26, 100):
        yield balanced([100] * k, [0.1])
        yield balanced(100 + np.arange(k) * 21 // k, [0.1])
    yield from (balanced(np.geomspace(n, 10 * n, 10).round().astype(int), [0.1]) for n in (50, 300))
    sizes = {(300, 3000): (0.75, 0.9, 0.98), (50, 500): (0.9,), (200, 200): (0.9,)}
    sizes[2000, 2000] = (0.75, 0.9)
    yield from (auc(m, n, value) for (m, n), values in sizes.items() for value in values)
    yield from (grouped_f1(100, per) for per in ("group", "row"))


def grid():
    totals = [[5, 5], [20, 2000], [100, 100], [5, 6, 7], [100] * 3, [30, 3000, 3000]]
    totals += [[2000, 2000, 2001], [20, 20, 2000], [30] + [500] * 5, list(range(5, 35))]
    rates = [[0], [0.01], [0.1], [0.5], [0.3, 0], [0, 0.3], [0.9, 0.02], [1, 0.05], [0.05, 1]]
    yield from (balanced(*each) for each in product(totals, rates))
    sizes = [(5, 5), (10, 40), (30, 30), (50, 200), (50, 500), (200, 200), (200, 400)]
    sizes += [(500, 500), (300, 3000), (2000, 2000)]
    kinds = product(sizes, (0.6, 0.75, 0.9, 0.98, 0.998), ("normal", "tied", "hidden"))
    yield from (auc(*size, value, kind) for size, value, kind in kinds)
    yield from (
        grouped_f1(*each) for each in product((10, 30, 300), ("group", "row"), (0, 0.02, 0.2))
    )


def print_typical(n_runs):
    print("| Metric | Case | Ratio | Older bound | DeLong missed |\n|---|---|---:|---:|---:|")
    for case in typical():
        is_auc = case.metric == "roc_auc"
        now, before = (
            m.mean() / (Z * case.deviation) for m in margins(case, n_runs * (1 + is_auc))
        )
        missed = ""
        if is_auc:
            missed = f"{np.mean([delong_lower(**s) > case.truth for s in case.samples(4000)]):.1%}"
        print(f"| {case.metric} | {case.name} | {now:.2f} | {before:.2f} | {missed} |", flush=True)


def print_grid(n_runs):
    found = {}
    for case in grid():
        now, before = margins(case, n_runs)
        entry = now.mean() / before.mean(), np.mean(now > 1.05 * before), case.name
        found.setdefault(case.metric, []).append(entry)
    for metric, entries in found.items():
        ratios, shares, _ = zip(*entries, strict=True)
        looser = sorted((each for each in entries if each[0] > 1.05), reverse=True)
        print(
            f"{metric}: {len(entries)} cases. Margin over the older one: median "
            f"{np.median(ratios):.2f}, most {max(ratios):.2f}. Single samples over 5% looser: "
            f"{np.mean(shares):.1%}, and {max(shares):.0%} in the worst case."
        )
        print(*(f"  {ratio:.2f}: {name}\n" for ratio, _, name in looser), sep="", end="")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--grid", action="store_true", help="look for a looser case instead")
    parser.add_argument("--runs", type=int, help="of each case; 200, or 40 on the grid")
    arguments = parser.parse_args()
    if arguments.grid:
        print_grid(arguments.runs or 40)
    else:
        print_typical(arguments.runs or 200)


if __name__ == "__main__":
    main()
