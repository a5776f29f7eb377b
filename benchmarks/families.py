"""Which family gives the lowest bound? One survey of each table in a folder.

python -m benchmarks.families FOLDER
"""

import argparse
import warnings
from pathlib import Path

import riskbound as rb
from benchmarks.tables import read_tables
from riskbound.auto.presets import FAMILIES


def cells(rows):
    """Yield each family's bound, the lowest in bold. Compressing nothing cannot win."""
    credited = [row for row in rows if row.bound is not None and not row.compressed_nothing]
    best = min(credited, key=lambda row: row.bound)
    for row in rows:
        bound = "-" if row.bound is None else f"{100 * row.bound:.1f}"
        bound = f"**{bound}**" if row is best else bound
        if row.family == "compression" and row.bound is not None:
            bound += " (a hold-out)" if row.compressed_nothing else f" ({row.n_learned:,})"
        yield bound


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
        line = [name, f"{len(y):,}", *cells(result.rows), f"{100 * result.constant['value']:.1f}"]
        print(f"| {' | '.join(line)} |", flush=True)


if __name__ == "__main__":
    main()
