"""Related rows, where the methods are not told how they are related.

A run misses if it is not refused and its bound is under the model's loss on fresh tables of the
same kind.
"""

import warnings
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd

import riskbound as rb
from benchmarks.audit.runs import Run, audited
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


def report(runs):
    lines = ["| Population | Runs | Refused | Cautioned | Missed |", "|---|---:|---:|---:|---:|"]
    for name, own in runs.groupby("population", sort=False):
        shares = [own.note == "refused", own.note == "cautioned", own.missed]
        lines.append(f"| {name} | {len(own)} | {' | '.join(f'{s.mean():.0%}' for s in shares)} |")
    return "\n".join(lines)


@audited(50, sizes=[400, 2_000], report=report)
def audit(sizes, n_runs, methods=("hold-out",), populations=RELATED):
    for make, method, n, seed in product(populations, methods, sizes, range(n_runs)):
        outcome, missed = run(make, method, n, seed)
        is_claimed = outcome != "refused"
        yield Run(method, "default", make.__name__, n, missed, claimed=is_claimed, note=outcome)
