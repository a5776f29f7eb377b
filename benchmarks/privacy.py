"""The privacy recipes against a plain hold-out: the mean bound on the error, over seeds.

    python -m benchmarks.privacy FOLDER [TABLE...]

Runs on the folder's classification tables (label in `target`) of up to 6,000 rows.
"""

import argparse
import warnings

import numpy as np

from benchmarks.tables import read_tables
from riskbound.auto.presets import TableShape, find_recipe

RECIPES = ("hold-out", "privacy", "private-stump")


def bound(name, X, y, seed):
    recipe = find_recipe(name, TableShape.of(X, y, is_classification=True))
    if name != "hold-out":
        recipe.method.set_params(generator=np.random.default_rng([seed, 1]))
    with warnings.catch_warnings(action="ignore"):
        search = recipe.search(random_state=seed, progress=False, independent=True).fit(X, y)
    return search.certificate_["error"].upper


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("tables", nargs="*")
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    print("| Table | Rows | " + " | ".join(RECIPES) + " |\n" + "|---" * 5 + "|")
    for table, X, y in read_tables(options.folder, options.tables, max_rows=6000):
        means = (np.mean([bound(r, X, y, seed) for seed in range(options.seeds)]) for r in RECIPES)
        print(f"| {table} | {len(y):,} | " + " | ".join(f"{mean:.1%}" for mean in means) + " |")


if __name__ == "__main__":
    main()
