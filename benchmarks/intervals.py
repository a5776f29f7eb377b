"""Certified intervals and label sets, beside ordinary conformal prediction.

    python -m benchmarks.intervals FOLDER

`select` learns from a third of each table, and the other rows stand for the population. Samples of
it set the cut, and each cut's coverage and mean size are then exact. Ordinary conformal prediction
promises the coverage on average over samples; it is given the same model, and our spread or none.
"""

import argparse
from pathlib import Path

import numpy as np
from mapie.classification import SplitConformalClassifier
from mapie.regression import SplitConformalRegressor
from scipy.stats import gmean

import riskbound as rb
from benchmarks.tables import read_tables
from riskbound.bounds.budget import Budget
from riskbound.decisions.coverage import COVERAGES_SHARE, choose_cut
from riskbound.sampling import Independent

COVERAGE, DRAWS, MAPIE_DRAWS, MOST_ROWS = 0.9, 1_000, 200, 12_000
BUDGET = Budget.of(0.05).share(COVERAGES_SHARE)


class Stored:
    """A fitted model's outputs for the population, looked up by row number, for MAPIE."""

    fitted_ = n_features_in_ = 1

    def __init__(self, model, X):
        self.predictions = model.predict(X)
        if hasattr(model, "classes_"):
            self.classes_, self.probabilities = model.classes_, model.predict_proba(X)

    def fit(self, X, y):
        return self

    def predict(self, rows):
        return self.predictions[np.ravel(rows).astype(int)]

    def predict_proba(self, rows):
        return self.probabilities[np.ravel(rows).astype(int)]


def learn(X, y, task):
    order = np.random.default_rng(0).permutation(len(y))[:MOST_ROWS]
    first, rest = np.split(order, [len(order) // 3])
    table = X.iloc[first].assign(target=y[first])
    options = {"independent": True, "progress": False, "n_jobs": 1, "task": task}
    run = rb.select(table, "target", coverage=COVERAGE, test_size=40, **options)
    return run.model, X.iloc[rest], y[rest]


def samples(n_population, n_rows, count):
    return np.random.default_rng(n_rows).integers(n_population, size=(count, n_rows))


def our_cuts(least_cuts, n_rows):
    design = Independent(n_rows=n_rows)
    drawn = samples(len(least_cuts), n_rows, DRAWS)
    return np.array([choose_cut(least_cuts[s], COVERAGE, "", design, BUDGET)[0] for s in drawn])


def mapie(kind, model, X, y, n_rows):
    """Yield the intervals or sets of the whole population, for each sample."""
    stored, everyone = Stored(model.model, X), np.arange(len(y))[:, None]
    for rows in samples(len(y), n_rows, MAPIE_DRAWS):
        fitted = kind(stored, confidence_level=COVERAGE).conformalize(rows[:, None], y[rows])
        predict = getattr(fitted, "predict_interval", None) or fitted.predict_set
        yield predict(everyone)[1][..., 0]


def intervals(model, X, y, n_rows):
    """Return how often each method covers too little, its mean width, and its worst fifth."""
    least_cuts, prediction = model.least_cuts(model.respond(X), y), model.predict(X)
    spread = model.spread.of(model.model, X, prediction)
    fifths = np.array_split(np.argsort(spread), 5)

    def figures(ends):
        covered = (ends[:, 0] <= y) & (y <= ends[:, 1])
        width = np.ptp(np.maximum(ends, model.floor), axis=1).mean()  # all are cut off alike
        return covered.mean() < COVERAGE, width, min(covered[each].mean() for each in fifths)

    def around(cuts):
        return (prediction[:, None] + np.outer(cut * spread, [-1, 1]) for cut in cuts)

    rank = int(np.ceil(COVERAGE * (n_rows + 1)))
    usual = np.sort(least_cuts[samples(len(y), n_rows, DRAWS)])[:, rank - 1]
    each = around(our_cuts(least_cuts, n_rows)), around(usual)
    return [
        np.mean([*map(figures, ends)], axis=0)
        for ends in (*each, mapie(SplitConformalRegressor, model, X, y, n_rows))
    ]


def label_sets(model, X, y, n_rows):
    """Return how often each method covers too little, its mean size, and its empty sets."""
    is_true, everyone = y[:, None] == model.classes_, np.arange(len(y))

    def figures(sets):
        return sets[is_true].sum() < COVERAGE * len(y), sets.sum(1).mean(), 1 - sets.any(1).mean()

    stored = type(model)(Stored(model.model, X))
    cuts = our_cuts(model.least_cuts(model.respond(X), y), n_rows)
    ours = (stored.at(cut).predict_set(everyone) for cut in cuts)
    theirs = mapie(SplitConformalClassifier, model, X, y, n_rows)
    return [np.mean([*map(figures, sets)], axis=0) for sets in (ours, theirs)]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tables", nargs="+")
    parser.add_argument("--rows", type=int, default=1_000, help="that set the cut")
    arguments = parser.parse_args()

    def fitted(task):
        for name, X, y in read_tables(arguments.folder, arguments.tables, np.inf, task):
            yield name, *learn(X, y, task)

    print("| Table | Covers under 90%: ours, same spread, MAPIE | Our width over theirs", end=" | ")
    print("Worst fifth: ours, MAPIE |\n|---|---|---|---|")
    ratios = []
    for name, *case in fitted("regression"):
        missed, widths, worst = np.transpose(intervals(*case, arguments.rows))
        ratios.append(widths[0] / widths[1:])
        cells = [join(missed, ".1%"), join(ratios[-1], ".3f"), join(worst[::2], ".0%")]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
    if ratios:
        print(f"| Geometric mean | | {join(gmean(ratios), '.3f')} | |")
    print(
        "\n| Table | Covers under 90%: ours, MAPIE | Labels in a set | Empty |\n|---|---|---|---|"
    )
    for name, *case in fitted("classification"):
        missed, sizes, empty = np.transpose(label_sets(*case, arguments.rows))
        cells = [join(missed, ".1%"), join(sizes, ".2f"), join(empty, ".1%")]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


def join(values, style):
    return ", ".join(format(value, style) for value in values)


if __name__ == "__main__":
    main()
