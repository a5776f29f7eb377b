"""An audit's runs as a verdict, and as Markdown tables."""

import numpy as np
from scipy import stats

DELTA = 0.05
# With fewer claims, even no miss at all would leave a miss rate of 5% plausible.
FEWEST_CLAIMS = 59


def too_many_misses(runs, false_alarm_rate=0.05):
    """Return the cells, and their totals, that miss significantly more than 5%.

    Exact binomial tests, with the false-alarm rate shared among all of them. Metrics are never
    pooled, since they may come from one fit.
    """
    keys = ["method", "metric", "population", "n"]
    counts = {
        key: (int(missed.sum()), len(missed))
        for depth in (4, 3, 2)
        for key, missed in runs.groupby(keys[:depth])["missed"]
    }
    return [
        (key, missed, count)
        for key, (missed, count) in counts.items()
        if stats.binom.sf(missed - 1, count, DELTA) < false_alarm_rate / len(counts)
    ]


def ruled_out(missed, count):
    """Return the miss rate over which the runs rule out any other, with 95% confidence."""
    return stats.binomtest(missed, count, alternative="less").proportion_ci().high


def table(runs, by):
    """Pool the runs over all but the columns ``by``. A row that shows nothing is only named."""
    sizes = sorted(runs["n"].unique())
    header = [*map(str.capitalize, by), "Runs", "Claimed", "Missed", "Rules out over"]
    header += [f"Slack, n = {n:,}" for n in sizes]
    lines, empty = [header, ["---"] * len(by) + ["---:"] * (len(header) - len(by))], []
    first = list(runs[by[0]].unique())
    for key, own in sorted(runs.groupby(by, sort=False), key=lambda item: first.index(item[0][0])):
        count, claimed, missed = len(own), int(own["claimed"].sum()), int(own["missed"].sum())
        if claimed < FEWEST_CLAIMS:
            misses = f", and {missed} missed" if missed else ""
            empty.append(f"{', '.join(map(str, key))} ({claimed} of {count:,} runs{misses})")
            continue
        rates = [f"{missed / count:.1%}", f"{ruled_out(missed, count):.1%}"]
        finite = own[np.isfinite(own["slack"])]
        means = [finite["slack"][finite["n"] == n].mean() for n in sizes]
        slacks = ["-" if np.isnan(mean) else f"{mean:.3f}" for mean in means]
        lines.append([*map(str, key), f"{count:,}", f"{claimed:,}", *rates, *slacks])
    text = "\n".join(f"| {' | '.join(line)} |" for line in lines)
    return text + f"\n\nToo few claims to show anything: {'; '.join(empty)}." * bool(empty)
