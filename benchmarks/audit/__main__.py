"""Audit every method's miss rate and slack.

    python -m benchmarks.audit FOLDER --tables NAME...

Exits 1 if any method misses significantly more than 5% of the time. For related rows that the
methods are not told of, see benchmarks.audit.untold.
"""

import argparse
import sys
import time
from pathlib import Path
from zlib import crc32

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

from benchmarks.audit.cells import cells
from benchmarks.audit.populations import Population, hostile
from benchmarks.audit.practices import PRACTICES
from benchmarks.audit.summary import table, too_many_misses
from riskbound.tables import read_table, training_data

PILOT_SEEDS = (10**6, 10**6 + 1)
FEWEST_RUNS, MOST_RUNS, EXTRA_WHEN_TIGHT = 5, 1_000, 8


def audit(cell, seconds):
    """Run a cell. Pilot runs, which are not counted, fix the number of runs beforehand.

    A cell gets about ``seconds`` of CPU time, and more where the bound is tight enough to miss.
    """
    with threadpool_limits(1):
        started = time.process_time()
        if not (pilot := cell.runs(PILOT_SEEDS)):
            return []
        each = (time.process_time() - started) / len(PILOT_SEEDS)
        if np.mean([slack for _, slack in pilot]) < 2 / np.sqrt(cell.n_rows):
            seconds *= EXTRA_WHEN_TIGHT
        seeds = range(int(np.clip(seconds / each, FEWEST_RUNS, MOST_RUNS)))
        # Cells get seeds of their own, so that the runs pooled in a table are independent.
        first = crc32(f"{cell.method} {cell.metric} {cell.population.name}".encode()) // 2
        key = (cell.method, cell.metric, cell.population.name, cell.n_rows)
        return [(*key, *run) for run in cell.runs(first + seed for seed in seeds)]


def real_population(folder, name):
    (path,) = Path(folder).glob(f"{name}.csv*")
    data = training_data(read_table(path), target="target", independent=True)
    return Population(name, data.X.to_numpy(), data.y, data.task == "classification")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tables", nargs="+", required=True, help="real populations, by name")
    parser.add_argument("--sizes", type=int, nargs="+", default=[200, 2_000])
    parser.add_argument("--methods", nargs="+", help="only these")
    parser.add_argument("--metrics", nargs="+", help="only these")
    parser.add_argument("--candidates", type=int, default=2, help="of each method's defaults")
    parser.add_argument("--seconds", type=float, default=1.5, help="CPU time for each cell")
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument("--runs", type=Path, help="write every run to this CSV file")
    arguments = parser.parse_args()
    real = [real_population(arguments.folder, name) for name in arguments.tables]
    work = [
        cell
        for n in arguments.sizes
        for population in real + hostile(n)
        for cell in cells(
            population, n, n_candidates=arguments.candidates, every_metric=population in real
        )
        if not arguments.methods or cell.method in arguments.methods
        if not arguments.metrics or cell.metric in arguments.metrics
    ]
    done = Parallel(arguments.jobs, verbose=5)(delayed(audit)(c, arguments.seconds) for c in work)
    columns = ["method", "metric", "population", "n", "missed", "slack"]
    runs = pd.DataFrame([run for each in done for run in each], columns=columns)
    if arguments.runs:
        runs.to_csv(arguments.runs, index=False)
    report(runs)


def report(runs):
    compared = runs["method"].isin(["hold-out", *PRACTICES]) & (runs["metric"] == "error")
    if compared.any():
        print(table(runs[compared], ["method", "population"]), end="\n\n")
    print(table(runs[~runs["method"].isin(PRACTICES)], ["method", "metric"]), end="\n\n")
    faults = too_many_misses(runs)
    print(f"{len(runs):,} runs. Missing significantly more than 5%: {faults or 'none of ours'}.")
    sys.exit(1 if faults else 0)


if __name__ == "__main__":
    main()
