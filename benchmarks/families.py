"""Which family gives the lowest bound? One survey of each table in a folder.

python -m benchmarks.families FOLDER
"""

import argparse
import warnings
from pathlib import Path

import riskbound as rb
from benchmarks.tables import read_tables
from riskbound.auto.presets import FAMILIES


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tables", nargs="+", help="only these, by name")
    arguments = parser.parse_args()
    header = ["Table", "Rows", *(family.capitalize() for family in FAMILIES), "Constant"]
    print(f"| {' | '.join(header)} |\n|---|{'---:|' * (len(header) - 1)}")
    for name, X, y in read_tables(arguments.folder, arguments.tables):
        with warnings.catch_warnings(action="ignore"):
            result = rb.survey(X, y, task="classification", progress=False, independent=True)
        cells = [name, f"{len(y):,}"]
        for row in result.rows:
            bound = "-" if row.bound is None else f"{100 * row.bound:.1f}"
            cells.append(f"**{bound}**" if row is result.best else bound)
        print(f"| {' | '.join(cells)} | {100 * result.constant['value']:.1f} |", flush=True)


if __name__ == "__main__":
    main()
