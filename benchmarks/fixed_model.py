"""Certifying one fixed model: slack against MAPIE, speed against SciPy's bootstrap, and scale.

    python -m benchmarks.fixed_model [FOLDER]

The data are generated. If FOLDER holds humaneval.jsonl, `riskbound compare` is timed on it too.
Needs the "benchmarks" dependency group. Times are CPU seconds.
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
from mapie.risk_control.methods import compute_hoeffding_bentkus_p_value
from scipy import optimize, stats

from benchmarks.timing import (
    cpu_seconds,
)
from riskbound import certify_losses

LARGE_RUN = """
import numpy as np, riskbound as rb
rng, n = np.random.default_rng(0), {n}
y = rng.random(n) < 0.3
p = 0.3 * y + 0.7 * rng.random(n)
metrics = ["error", "recall", "precision", "f1", "roc_auc", "brier"]
assert rb.certify(y.astype(int), (p > 0.5).astype(int), y_score=p, metrics=metrics).verify()
"""


def our_upper(losses):
    return certify_losses(losses, loss_range=(0, 1))["loss"].upper


def mapie_upper(losses):
    """The least risk level that MAPIE's Hoeffding-Bentkus test accepts at 5%."""
    mean = losses.mean()

    def excess(level):
        return compute_hoeffding_bentkus_p_value(np.array([mean]), len(losses), level).item() - 0.05

    return optimize.brentq(excess, mean, 1 - 1e-9)


def slack(n_samples):
    print("| Losses | n | riskbound | Hoeffding-Bentkus | Ratio |\n|---|---|---|---|---|")
    rng = np.random.default_rng(0)
    for a, b in ((1, 9), (10, 30)):
        for n in (100, 1000):
            samples = rng.beta(a, b, (n_samples, n))
            ours, theirs = (
                np.mean([upper(losses) - losses.mean() for losses in samples])
                for upper in (our_upper, mapie_upper)
            )
            print(f"| Beta({a}, {b}) | {n:,} | {ours:.4f} | {theirs:.4f} | {ours / theirs:.2f} |")
    print()


def speed(n):
    rng = np.random.default_rng(1)
    # A new sample for each call, so that none is answered from a cache.
    ours = np.median([cpu_seconds(our_upper, rng.beta(1, 9, n)) for _ in range(5)])
    options = {"method": "percentile", "batch": 100, "rng": rng}
    theirs = cpu_seconds(stats.bootstrap, (rng.beta(1, 9, n),), np.mean, **options)
    print(f"{n:,} losses: {ours:.3f} s; bootstrap {theirs:.1f} s; ratio {theirs / ours:.0f}")


def in_new_process(title, code, *arguments):
    """Print the time and peak memory of a whole process, its start and its data included."""
    command = [sys.executable, "-c", code, *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{title} failed.")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(f"{title}: {usage.ru_utime + usage.ru_stime:.1f} s, {peak / 1e9:.2f} GB")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--samples", type=int, default=50, help="for each row of the slack table")
    parser.add_argument("--losses", type=int, default=100_000, help="for the bootstrap")
    parser.add_argument("--rows", type=int, default=10_000_000, help="for the large run")
    options = parser.parse_args()
    slack(options.samples)
    in_new_process(f"{options.rows:,} rows, six metrics", LARGE_RUN.format(n=options.rows))
    if options.folder and (file := options.folder / "humaneval.jsonl").is_file():
        columns = ["--model", "model", "--item", "example_id", "--score", "pass1"]
        program = "from riskbound.cli.app import main; main()"
        in_new_process("riskbound compare humaneval.jsonl", program, "compare", file, *columns)
    speed(options.losses)  # last, since a child's peak memory starts from its parent's


if __name__ == "__main__":
    main()
