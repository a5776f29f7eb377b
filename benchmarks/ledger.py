"""A reusable holdout's cost on a million labels, and the adaptive attack against it.

    python -m benchmarks.ledger FOLDER [--rows N] [--queries N] [--attacks N]

The data are generated, and written in a temporary folder inside FOLDER, so choose it on the disk
that a ledger would be on. Times are CPU seconds unless marked, which leaves out waiting for a sync.
"""

import argparse
import contextlib
import io
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.timing import (
    cpu_seconds,
)
from riskbound import ReusableHoldout, certify
from riskbound.cli.app import main as riskbound
from riskbound.tables import read_table


def command(*arguments):
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        try:
            riskbound(["holdout", *map(str, arguments)])
        except SystemExit as stop:
            if stop.code:
                raise RuntimeError(f"This failed: {arguments}") from None


def read_predictions(file):
    table = read_table(file)
    return table.cells["id"].tolist(), table.labels("prediction")


def against_reading(folder, n_rows, generator):
    ids, file = np.char.add("row-", np.arange(n_rows).astype(str)), folder / "rows.csv"

    def write(column, order):
        values = generator.choice(["cat", "dog", "bird"], n_rows)
        pd.DataFrame({"id": ids[order], column: values}).to_csv(file, index=False)

    write("label", slice(None))
    print(f"create: {cpu_seconds(command, 'create', folder / 'files.db', file):.2f} s")
    print(f"ledger: {(folder / 'files.db').stat().st_size / 1e6:.1f} MB")
    for name, order in (("same order", slice(None)), ("shuffled", generator.permutation(n_rows))):
        times = []
        for _ in range(3):
            write("prediction", order)
            reading = cpu_seconds(read_predictions, file)
            times.append((reading, cpu_seconds(command, "submit", folder / "files.db", file)))
        reading, whole = np.median(times, axis=0)
        print(f"{name}: read {reading:.2f} s, submit {whole:.2f} s, ratio {whole / reading:.2f}")


def first_and_last(folder, n_rows, n_queries, generator):
    """Alternate between an old ledger and new ones, so that both meet the same load."""
    y = generator.integers(2, size=n_rows)

    def submit(path):
        guess = generator.integers(2, size=n_rows)
        started = time.process_time(), time.perf_counter()
        ReusableHoldout.open(path).submit(guess)
        return time.process_time() - started[0], time.perf_counter() - started[1]

    old = ReusableHoldout.create(folder / f"old-{n_rows}.db", y)
    guess = np.zeros(n_rows, np.int8)
    for number in range(n_queries - 1):
        guess[:32] = np.unpackbits(np.array([number], ">u4").view(np.uint8))
        old.submit(guess)
    # All are made first, or each would still be in the processor's cache when it is timed.
    fresh = [ReusableHoldout.create(folder / f"new-{n_rows}-{k}.db", y) for k in range(25)]
    times = [(submit(new.path), submit(old.path)) for new in fresh]
    for kind, (first, last) in zip(("CPU", "wall"), 1000 * np.median(times, axis=0).T, strict=True):
        print(
            f"{n_rows:,} labels, {kind}: query 1 {first:.1f} ms, "
            f"query {n_queries:,} {last:.1f} ms, ratio {last / first:.2f}"
        )


def attack(folder, n_runs, generator, n_rows=1000, n_queries=200):
    """The labels are coin flips, so every model's true error is one half."""
    for mechanism in ("plain", "ladder", "split"):
        errors, misses = [], 0
        for run in range(n_runs):
            y = generator.integers(2, size=n_rows)
            guesses = generator.integers(2, size=(n_queries, n_rows))
            if mechanism == "plain":
                shown = np.mean(guesses != y, axis=1)
            else:
                path = folder / f"{mechanism}-{run}.db"
                holdout = ReusableHoldout.create(path, y, mechanism, n_queries=n_queries + 1)
                shown = np.array([holdout.submit(guess).estimate for guess in guesses], float)
            # Each guess that was shown a score votes, reversed if it did worse than a coin.
            vote = (np.nan_to_num(np.sign(0.5 - shown)) @ (2 * guesses - 1) > 0).astype(int)
            errors.append(np.mean(vote != y))
            if mechanism == "plain":
                misses += certify(y, vote)["error"].upper < 0.5
            else:
                holdout.submit(vote)
                misses += holdout.status().best.claim.upper < 0.5
        print(
            f"{mechanism}: the vote's accuracy on the test rows {1 - np.mean(errors):.1%}; "
            f"a false bound in {misses} of {n_runs} runs"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--queries", type=int, default=1000)
    parser.add_argument("--attacks", type=int, default=20)
    options, generator = parser.parse_args(), np.random.default_rng(0)
    with TemporaryDirectory(dir=options.folder) as name:
        against_reading(Path(name), options.rows, generator)
        for n_rows in (options.rows, 1000):
            first_and_last(Path(name), n_rows, options.queries, generator)
        if options.attacks:
            attack(Path(name), options.attacks, generator)


if __name__ == "__main__":
    main()
