"""How good is the model that each family selects, beside cross-validation's choice?

python -m benchmarks.selection FOLDER RUNS.csv

Each run draws n rows of a table, and tests on 5,000 of its other rows. Every method gets the same
candidates and the whole 5% budget. Runs that RUNS.csv already holds are not repeated.
"""

import argparse
import time
import warnings
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import scale
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import riskbound as rb
from benchmarks.audit.populations import Population
from benchmarks.audit.truth import Truth
from riskbound.auto.survey_methods import usual_methods
from riskbound.selection.kinds import logistic

# Two classes each, which every family can take.
TABLES = {
    "magic": lambda target: target == "g",
    "letter": lambda target: target <= "M",
    "pendigits": lambda target: target % 2 == 1,
}
SEEDS = {100: 8, 500: 4, 5_000: 2}  # for each table, by the number of rows
N_TEST = 5_000
BASELINE = "GridSearchCV"


def linear():
    penalty = "alpha" if "alpha" in logistic(1).get_params() else "C"
    values = [logistic(C).get_params()[penalty] for C in (0.0001, 0.001, 0.01, 0.1, 1)]
    return logistic(1, fit_intercept=False, tol=1e-8), {penalty: values}


# An estimator, its grid, and the families to try beside resampling and privacy, which take any.
CANDIDATES = {
    "trees": (
        DecisionTreeClassifier(),
        {"max_leaf_nodes": [2, 4, 8, 16, 32, 64, 128, 256]},
        ["complexity", "compression"],
    ),
    "linear": (*linear(), ["complexity", "compression", "stability"]),
    "neighbours": (KNeighborsClassifier(), {"n_neighbors": [1, 3, 9, 21]}, ["stability"]),
    "SVM": (SVC(), {"C": [0.3, 3, 30]}, ["compression"]),
    "forest": (RandomForestClassifier(30), {"min_samples_leaf": [1, 5, 25]}, ["pac-bayes"]),
    "network": (
        MLPClassifier((32,), learning_rate_init=0.01, max_iter=60),
        {"alpha": [0.001, 0.1, 3]},
        ["pac-bayes"],
    ),
}


@cache
def read(folder, name):
    """Scale the whole table once. That uses no label, and spares the methods a pipeline."""
    frame = pd.read_csv(folder / f"{name}.csv.gz")
    y = TABLES[name](frame.pop("target")).to_numpy().astype(int)
    return scale(frame.to_numpy(float)), y


def run(X, y, kind, n, seed):
    """Yield each method's true error, that of its choice refitted on all n rows, bound and time."""
    order = np.random.default_rng([seed, n]).permutation(len(y))
    rows, rest = order[:n], order[n : n + N_TEST]
    X, y, population = X[rows], y[rows], Population("rest", X[rest], y[rest])
    estimator, grid, families = CANDIDATES[kind]
    if "random_state" in estimator.get_params():
        estimator = clone(estimator).set_params(random_state=seed)

    def error(model):
        return np.mean(model.predict(population.X) != population.y)

    started = time.process_time()
    usual = GridSearchCV(estimator, grid, cv=KFold(5)).fit(X, y)
    seconds, key = time.process_time() - started, repr(usual.best_params_)
    refits = {key: error(usual)}
    yield BASELINE, refits[key], refits[key], np.nan, seconds
    methods = usual_methods(n, is_classification=True)
    methods["privacy"].set_params(generator=np.random.default_rng([seed, n, 1]))
    for family in ["resampling", *families, "privacy"]:
        options = {"method": methods[family], "random_state": seed, "progress": False}
        search = rb.CertifiedSearch(estimator, grid, independent=True, **options)
        started = time.process_time()
        search.fit(X, y)
        seconds, claim = time.process_time() - started, search.certificate_["error"]
        if (key := repr(search.best_params_)) not in refits:
            refits[key] = error(clone(estimator).set_params(**search.best_params_).fit(X, y))
        true = Truth(search.best_estimator_, population, None).of(claim)
        yield search.method.name, true, refits[key], claim.upper, seconds


def mean_and_error(runs, column):
    """The tables are fixed, so the standard error is that of the draws within each."""
    each = runs.groupby("table")[column]
    error = np.sqrt((each.sem() ** 2).sum()) / each.ngroups
    return 100 * each.mean().mean(), 100 * error


def table(runs):
    """Compare each method with the baseline on the same draws, in Markdown."""
    keys = ["candidates", "table", "seed"]
    usual = runs[runs["method"] == BASELINE].set_index(keys)[["error", "seconds"]]
    runs = runs.join(usual, on=keys, rsuffix="_usual")
    runs["excess"], runs["choice"] = (runs[c] - runs["error_usual"] for c in ("error", "refitted"))
    lines = [
        "| Candidates | Method | True error | Excess | Of the choice | Bound | CPU |",
        "|---|---|---:|---:|---:|---:|---:|",
    ]
    for (kind, method), group in runs.groupby(["candidates", "method"], sort=False):
        cells = [kind, method, "{:.1f} ± {:.1f}".format(*mean_and_error(group, "error"))]
        if method == BASELINE:
            cells += ["", "", "", f"{group['seconds'].mean():.2f} s"]
        else:
            for column, sign in (("excess", "+"), ("choice", "+"), ("bound", "")):
                mean, error = mean_and_error(group, column)
                cells.append(f"{mean:{sign if round(mean, 1) else ''}z.1f} ± {error:.1f}")
            cells.append(f"{group['seconds'].sum() / group['seconds_usual'].sum():.2f}x")
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("runs", type=Path, help="a CSV file, which gains a row for each fit")
    parser.add_argument("--candidates", nargs="+", choices=CANDIDATES, default=list(CANDIDATES))
    arguments = parser.parse_args()
    keys = ["candidates", "n", "table", "seed"]
    columns = [*keys, "method", "error", "refitted", "bound", "seconds"]
    if not arguments.runs.exists():
        pd.DataFrame(columns=columns).to_csv(arguments.runs, index=False)
    done = set(pd.read_csv(arguments.runs)[keys].itertuples(index=False, name=None))
    for kind, n, name in product(arguments.candidates, SEEDS, TABLES):
        for seed in range(SEEDS[n]):
            if (key := (kind, n, name, seed)) not in done:
                with warnings.catch_warnings(action="ignore"):
                    found = [key + row for row in run(*read(arguments.folder, name), kind, n, seed)]
                pd.DataFrame(found).to_csv(arguments.runs, mode="a", header=False, index=False)
    for n, runs in pd.read_csv(arguments.runs).groupby("n"):
        print(f"\n## {n:,} rows\n\n{table(runs)}")


if __name__ == "__main__":
    main()
