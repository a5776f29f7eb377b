"""The default selection against the hand-written baseline: the bound, and the time.

    python -m benchmarks.selection FOLDER

Runs on the folder's classification tables (label in `target`) of up to 12,000 rows, on one thread.
Both sides cut the same permutation for each seed, and times are CPU seconds.
"""

import argparse
import json
import time
import warnings
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.baseline import baseline_bound
from riskbound.auto.presets import TableShape, find_recipe
from riskbound.tables import read_table, training_data


def read_tables(folder, names=None, max_rows=12_000, task="classification"):
    """Yield the name, features and target of each table of one task."""
    for path in sorted(Path(folder).glob("*.csv*")):
        name = path.name.split(".")[0]
        if not names or name in names:
            data = training_data(read_table(path), target="target", independent=True)
            if data.task == task and len(data.y) <= max_rows:
                yield name, data.X, data.y


def our_bound(X, y, seed):
    recipe = find_recipe("hold-out", TableShape.of(X, y, is_classification=True))
    search = recipe.search(random_state=seed, progress=False, independent=True)
    return search.fit(X, y).certificate_["error"].upper


def timed(bound, *arguments):
    started = time.process_time()
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        return bound(*arguments), time.process_time() - started


def compare(tables, seeds, keep=None):
    """Print a line per table, then the mean gap between the bounds and the ratio of the times."""
    kept = json.loads(keep.read_text()) if keep and keep.exists() else {}
    gaps, seconds = [], []
    print(f"{'table':<14}{'baseline':>10}{'ours':>8}{'gap':>8}{'faster':>9}")
    for name, X, y in tables:
        bounds, times = [], np.zeros(2)
        for seed in seeds:
            ours, our_time = timed(our_bound, X, y, seed)
            if (key := f"{name}/{seed}") not in kept:
                kept[key], their_time = timed(baseline_bound, X, y, seed)
                times += their_time, our_time
                if keep:
                    keep.write_text(json.dumps(kept))
            bounds.append((100 * kept[key], 100 * ours))
        theirs, ours = np.array(bounds).T
        gaps.append(ours - theirs)
        seconds.append(times)
        ratio = f"{times[0] / times[1]:8.1f}x" if times[1] else ""
        means = f"{theirs.mean():9.2f}%{ours.mean():7.2f}%{gaps[-1].mean():+8.2f}"
        print(f"{name:<14}{means}{ratio}", flush=True)
    gaps = np.array(gaps)
    print(f"Our bound less the baseline's: {gaps.mean():+.2f} points")
    if len(seeds) > 1:  # The tables are fixed, so only the seeds vary.
        error = np.sqrt(gaps.var(axis=1, ddof=1).sum() / len(seeds)) / len(gaps)
        print(f"Its standard error: {error:.2f}")
    theirs, ours = np.sum(seconds, axis=0)
    if ours:
        print(f"Baseline {theirs:.0f} s, ours {ours:.0f} s: {theirs / ours:.1f} times faster")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2, 3, 4])
    parser.add_argument("--tables", nargs="+", help="only these, by name")
    parser.add_argument(
        "--keep",
        type=Path,
        help="a JSON file of the baseline's bounds, to reuse; reused runs are not timed",
    )
    arguments = parser.parse_args()
    compare(read_tables(arguments.folder, arguments.tables), arguments.seeds, arguments.keep)


if __name__ == "__main__":
    main()
