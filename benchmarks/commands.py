"""Default `riskbound select`, as a user runs it: wall-clock time and memory, on all cores.

    python -m benchmarks.commands FOLDER
    python -m benchmarks.commands --rows 100000 300000 1000000

The first runs on each table of the folder (label in `target`), and the second on generated tables
with 20 columns. Memory is the peak of the whole process tree, with shared pages counted once.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import pandas as pd
import psutil
from sklearn.datasets import make_classification


def tree_memory(process):
    total = 0
    with suppress(psutil.Error):
        for each in (process, *process.children(recursive=True)):
            total += each.memory_full_info().pss
    return total


def measure(file, scratch):
    """Return a line of the table for one file."""
    out = scratch / file.name.split(".")[0]
    command = [Path(sys.executable).with_name("riskbound"), "select", file, "--target", "target"]
    started, peak = time.perf_counter(), 0
    process = psutil.Popen(
        [*command, "--out", out], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    while process.poll() is None:
        peak = max(peak, tree_memory(process))
        time.sleep(0.25)
    seconds = time.perf_counter() - started
    if process.returncode:
        return f"| {out.name} | exit {process.returncode} |"
    certificate = json.loads((out / "certificate.json").read_text())
    claim = certificate["claims"][0]  # a rare class adds claims of its own
    rows, bound = certificate["provenance"]["n_rows"], f"{claim['metric']} {claim['upper']:.3g}"
    return f"| {out.name} | {rows:,} | {seconds:.0f} | {peak / 1e9:.2f} | {bound} |"


def generate(n_rows, scratch):
    X, y = make_classification(max(n_rows, 10**6), 20, n_informative=10, random_state=0)
    X, y = X[:n_rows], y[:n_rows]  # so that every size has the same distribution
    file = scratch / f"generated-{n_rows}.csv"
    pd.DataFrame(X.round(6)).add_prefix("x").assign(target=y).to_csv(file, index=False)
    return file


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--rows", type=int, nargs="+", default=[])
    arguments = parser.parse_args()
    print("| Table | Rows | Seconds | Peak GB | Bound |\n|---|---:|---:|---:|---|")
    with tempfile.TemporaryDirectory() as scratch:
        files = sorted(arguments.folder.glob("*.csv*")) if arguments.folder else []
        for file in files + [generate(n_rows, Path(scratch)) for n_rows in arguments.rows]:
            print(measure(file, Path(scratch)), flush=True)


if __name__ == "__main__":
    main()
