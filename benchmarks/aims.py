"""What stating a target adds to ``select``'s time, and what it certifies, on a rare class.

python -m benchmarks.aims FOLDER
"""

import argparse
import time
from pathlib import Path

import riskbound as rb

TABLE, REQUIRE, SEEDS = "mammography", "recall>=80%", range(5)


def timed(path, **options):
    started = time.process_time()
    run = rb.select(path, "target", n_jobs=1, progress=False, **options)
    return run.certificate, time.process_time() - started


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    (path,) = parser.parse_args().folder.glob(f"{TABLE}.csv*")
    timed(path, effort="quick")  # loads the libraries
    print("| Seed | Default's recall | Recall | Specificity | CPU time over the default's |")
    print("|---|---:|---:|---:|---:|")
    for seed in SEEDS:
        plain, before = timed(path, random_state=seed)
        aimed, after = timed(path, random_state=seed, require=REQUIRE)
        bounds = plain["recall"], aimed["recall"], aimed["specificity"]
        cells = " | ".join(f"{claim.lower:.1%}" for claim in bounds)
        print(f"| {seed} | {cells} | {after / before:.2f} |")


if __name__ == "__main__":
    main()
