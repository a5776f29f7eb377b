"""Audit the methods on related rows, without telling them how the rows are related.

    python -m benchmarks.audit.untold

A run misses if it is not refused and its bound is under the model's loss on fresh tables of the
same kind. Exits 1 if any method misses significantly more than 5% of the time.
"""

import argparse
import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import riskbound as rb
from benchmarks.audit.summary import conclude
from benchmarks.generated import RELATED
from riskbound.auto.presets import find_recipe
from riskbound.selection.kinds import TableShape, default_candidates

FRESH_TABLES = 8


def run(make, method, n_rows, seed):
    """Return "refused", "cautioned" or "certified", and whether the claim was false."""
    generator = np.random.default_rng([seed, n_rows])

    def draw():
        X, y = make(generator, n_rows)
        return pd.DataFrame(X).rename(columns=str), y

    X, y = draw()
    shape = TableShape.of(X, y, is_classification=y.dtype.kind != "f")
    try:
        recipe = find_recipe(method, shape)
        if recipe.takes_any_model:  # these memorise, and so gain most from relatives
            recipe = replace(recipe, candidates=default_candidates(shape, ["knn"]))
        with warnings.catch_warnings(action="ignore"):
            search = recipe.search(random_state=seed, progress=False).fit(X, y)
    except rb.Refusal:
        return "refused", False
    (claim,) = search.certificate_.claims
    pairs = [(search.predict(X), y) for X, y in (draw() for _ in range(FRESH_TABLES))]
    guess, truth = np.concatenate(pairs, axis=1)
    losses = guess != truth if shape.n_classes else np.minimum(abs(guess - truth), claim.limits[1])
    return "cautioned" if search.certificate_.cautions else "certified", losses.mean() > claim.upper


def audit(methods, sizes, n_seeds, n_jobs=None, populations=RELATED):
    work = [
        (make, method, n, seed)
        for make in populations
        for method in methods
        for n in sizes
        for seed in range(n_seeds)
    ]
    done = Parallel(n_jobs)(delayed(run)(*each) for each in work)
    rows = [
        (method, "default", make.__name__, n, *result)
        for (make, method, n, _), result in zip(work, done, strict=True)
    ]
    return pd.DataFrame(rows, columns=["method", "metric", "population", "n", "outcome", "missed"])


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--methods", nargs="+", default=["hold-out"])
    parser.add_argument("--sizes", type=int, nargs="+", default=[400, 2_000])
    parser.add_argument("--seeds", type=int, default=50)
    parser.add_argument("--jobs", type=int, default=-1)
    arguments = parser.parse_args()
    runs = audit(arguments.methods, arguments.sizes, arguments.seeds, arguments.jobs)
    print("| Population | Runs | Refused | Cautioned | Missed |\n|---|---:|---:|---:|---:|")
    for name, own in runs.groupby("population", sort=False):
        shares = [own.outcome == "refused", own.outcome == "cautioned", own.missed]
        print(f"| {name} | {len(own)} | {' | '.join(f'{each.mean():.0%}' for each in shares)} |")
    conclude(runs)


if __name__ == "__main__":
    main()
