"""The audit's runs as Markdown tables."""

import argparse
import sys

import pandas as pd
from scipy import stats

from benchmarks.audit.practices import PRACTICES

DELTA = 0.05


def too_many_misses(runs, false_alarm_rate=0.05):
    """Return our cells, and our methods' totals, that miss significantly more than 5%.

    Exact binomial tests, with the false-alarm rate shared among all of them.
    """
    ours = runs[~runs["method"].isin(PRACTICES)]
    groupings = (["method", "metric", "population", "n"], ["method"])
    counts = [(key, group["missed"]) for by in groupings for key, group in ours.groupby(by)]
    return [
        (key, int(missed.sum()), len(missed))
        for key, missed in counts
        if stats.binom.sf(missed.sum() - 1, len(missed), DELTA) < false_alarm_rate / len(counts)
    ]


def run_as_asked(doc, audit, n_runs):
    """Return the runs of ``audit(sizes, n_runs)``, with the command line's numbers."""
    parser = argparse.ArgumentParser(description=doc.splitlines()[0])
    parser.add_argument("--sizes", type=int, nargs="+", default=[200, 2_000])
    parser.add_argument("--runs", "--seeds", type=int, default=n_runs, help="in each cell")
    arguments = parser.parse_args()
    return audit(arguments.sizes, arguments.runs)


def conclude(runs):
    """Print the verdict, and exit 1 if anything misses too often."""
    faults = too_many_misses(runs)
    print(f"\n{len(runs):,} runs. Missing significantly more than 5%: {faults or 'none'}.")
    sys.exit(1 if faults else 0)


def table(runs, by):
    """Pool the runs over all but the columns ``by``, with a pair of columns for each size."""
    sizes = sorted(runs["n"].unique())
    header = [name.capitalize() for name in by]
    header += [text for n in sizes for text in (f"Missed, n = {n:,}", "Slack")]
    lines = [header, ["---"] * len(header)]
    order = {method: position for position, method in enumerate(pd.unique(runs["method"]))}
    for key, group in sorted(runs.groupby(by, sort=False), key=lambda item: order[item[0][0]]):
        lines.append([*key, *(text for n in sizes for text in _figures(group[group["n"] == n]))])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _figures(runs):
    if runs.empty:
        return "-", "-"
    count, missed = len(runs), int(runs["missed"].sum())
    low, high = stats.binomtest(missed, count).proportion_ci()
    rate = f"{missed / count:.1%} of {count:,} ({100 * low:.1f}-{100 * high:.1f})"
    return rate, f"{runs['slack'].mean():.3f}"
