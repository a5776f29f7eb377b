"""What the checks on the rows refuse that they should not, and what they cost.

    python -m benchmarks.challenge FOLDER

Generated tables of independent rows come shuffled and sorted by target in turns. FOLDER holds real
tables as NAME.csv or NAME.csv.gz, with the label in `target`. Times are CPU seconds on one thread.
"""

import argparse
import time
from collections import Counter
from pathlib import Path

import numpy as np
from sklearn.dummy import DummyClassifier
from threadpoolctl import threadpool_limits

import riskbound as rb
from benchmarks.generated import INDEPENDENT, RELATED
from riskbound.challenge import review_rows
from riskbound.fitting import Data
from riskbound.fitting.rows import take_rows
from riskbound.sampling import make_design
from riskbound.tables import read_table, training_data

SIZES = (60, 200, 600, 2_000)


def review(X, y):
    """Return "refused", "cautioned" or "passed", and the seconds taken."""
    started = time.process_time()
    try:
        found = review_rows(
            Data(X, y), make_design(len(y)), [DummyClassifier()], y.dtype.kind != "f"
        )
        outcome = "cautioned" if found.cautions else "passed"
    except rb.Refusal:
        outcome = "refused"
    return outcome, time.process_time() - started


def independent_table(make, n_rows, seed):
    X, y = make(np.random.default_rng([seed, n_rows]), n_rows)
    order = np.argsort(y, kind="stable") if seed % 2 else np.arange(len(y))
    return take_rows(X, order), y[order]


def report_generated(seeds):
    outcomes, seconds = Counter(), []
    for make in INDEPENDENT:
        for n_rows in SIZES:
            runs = [review(*independent_table(make, n_rows, seed)) for seed in seeds]
            outcomes.update(outcome for outcome, _ in runs)
        seconds += [taken for _, taken in runs]
    related = [review(*make(np.random.default_rng(0), SIZES[-1]))[1] for make in RELATED]
    print(f"{outcomes.total():,} independent tables: {dict(outcomes)}")
    median, most = np.quantile(seconds, [0.5, 1])
    print(f"On {SIZES[-1]:,} rows: median {median:.3f} s, most {most:.3f} s", end="; ")
    print(f"of related rows, most {max(related):.3f} s\n")


def report_real(folder):
    print("| Table | Outcome | Checks, s | select, s | Added |\n|---|---|---:|---:|---:|")
    for path in sorted(folder.glob("*.csv*")):
        data = training_data(read_table(path), target="target")
        outcome, checks = review(data.X, data.y)
        started = time.process_time()
        rb.select(path, target="target", independent=True, n_jobs=1, progress=False)
        rest, name = time.process_time() - started, path.name.partition(".")[0]
        print(
            f"| {name} | {outcome} | {checks:.3f} | {rest:.1f} | {checks / rest:.1%} |", flush=True
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seeds", type=int, nargs=2, default=[100, 150], metavar=("FROM", "TO"))
    arguments = parser.parse_args()
    with threadpool_limits(1):
        report_generated(range(*arguments.seeds))
        report_real(arguments.folder)


if __name__ == "__main__":
    main()
