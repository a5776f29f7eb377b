"""Two workers against one, on a long search. It needs two idle cores.

    python -m benchmarks.workers FOLDER

Runs the mixed grid of benchmarks.speed on one table of FOLDER. Times are wall-clock seconds of
the whole search, with the workers' start and the winner's fit; one worker means one thread.
The two take turns, since a shared machine's speed drifts from minute to minute.
"""

import argparse
import time
from pathlib import Path

import numpy as np
from joblib.externals.loky import get_reusable_executor
from threadpoolctl import threadpool_limits

from benchmarks.speed import FOLDS, MIXED, pipeline, read_numbers
from riskbound import CertifiedSearch


def run(X, y, n_jobs):
    """Return the search's seconds, and its results."""
    estimator = pipeline(MIXED[0]["model"][0])
    search = CertifiedSearch(
        estimator, MIXED, cv=FOLDS, n_jobs=n_jobs, progress=False, independent=True
    )
    started = time.perf_counter()
    with threadpool_limits(1):
        search.fit(X, y)
    seconds = time.perf_counter() - started
    if n_jobs > 1:
        get_reusable_executor(reuse=True).shutdown()  # so that every turn pays for the start
    return seconds, (search.cv_results_["mean_test_score"].tolist(), search.certificate_.claims)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--table", default="satimage", help="a classification table, by name")
    parser.add_argument("--max-rows", type=int, help="use a random sample of this size")
    parser.add_argument("--turns", type=int, default=5)
    arguments = parser.parse_args()
    X, y, _ = read_numbers(arguments.folder, [arguments.table])[arguments.table]
    rows = np.random.default_rng(0).permutation(len(y))[: arguments.max_rows]
    totals = np.zeros(2)
    for _ in range(arguments.turns):
        (one, expected), (two, results) = (run(X[rows], y[rows], n_jobs) for n_jobs in (1, 2))
        print(f"One worker {one:.1f} s, two {two:.1f} s: {one / two:.2f}", flush=True)
        if results != expected:
            raise SystemExit("The results differ.")
        totals += one, two
    ratio = totals[0] / totals[1]
    print(f"{arguments.table}, {len(rows):,} rows: {ratio:.2f} times faster in all (target: 1.6)")
    print("Scores and claims are identical.")


if __name__ == "__main__":
    main()
