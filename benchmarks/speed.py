"""CertifiedSearch against GridSearchCV, on the same splits and one thread.

    python -m benchmarks.speed FOLDER

FOLDER holds NAME.csv or NAME.csv.gz, with the label in `target`. Both sides search, fit the winner
and predict the held-out rows; ours also makes its certificate. Times are CPU seconds. The checks
on the rows are timed apart, since they refuse some tables, and the targets are without them.
"""

import argparse
import math
import warnings
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import is_classifier
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.model_selection import GridSearchCV, KFold, ParameterGrid, cross_validate
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits

from benchmarks.challenge import review
from benchmarks.tables import read_tables
from benchmarks.timing import (
    timed,
)
from riskbound import CertifiedSearch, CrossValidation
from riskbound.selection.kinds import logistic

MOST_ROWS = 7_000
FOLDS = KFold(5, shuffle=True, random_state=0)
# Short runs are repeated, in turns, until this much time has gone on them.
LEAST_SECONDS = 10
MOST_NESTED_ROWS = 600  # Past this, the other side of the nested row takes many minutes.


def grid(model, **values):
    return [{"model": [model], **{f"model__{name}": list(each) for name, each in values.items()}}]


def pipeline(model):
    return Pipeline([("scale", StandardScaler()), ("model", model)])


PENALTIES = np.logspace(-3, 3, 30)
FOREST = RandomForestClassifier(random_state=0)
BOOSTING = HistGradientBoostingClassifier(random_state=0)
TREE = DecisionTreeClassifier(random_state=0)
SIZES = [10, 50, 100, 150, 200]
MIXED = [
    {"model": [logistic(C, max_iter=1000) for C in np.logspace(-3, 2, 8)]},
    *grid(KNeighborsClassifier(), n_neighbors=[1, 3, 5, 9, 15], weights=["uniform", "distance"]),
    *grid(SVC(), C=[0.1, 1, 10, 100], gamma=[0.001, 0.01, 0.1, 1]),
    *grid(TREE, ccp_alpha=[0, 0.001, 0.002, 0.005, 0.01, 0.02]),
    *grid(FOREST, n_estimators=[25, 50, 100, 200], min_samples_leaf=[1, 5]),
    *grid(BOOSTING, max_iter=[25, 50, 75, 100], learning_rate=[0.03, 0.1, 0.3]),
]


class Case(NamedTuple):
    title: str
    target: float
    grid: list
    nested: bool = False
    scaled: bool = True


CASES = {
    "knn": Case(
        "k-NN, 15 k x 2 weightings",
        12,
        grid(KNeighborsClassifier(), n_neighbors=range(1, 30, 2), weights=["uniform", "distance"]),
    ),
    "ridge": Case("Ridge, 30 penalties", 15, grid(Ridge(), alpha=PENALTIES)),
    "ridge-classifier": Case(
        "RidgeClassifier, 30 penalties", 15, grid(RidgeClassifier(), alpha=PENALTIES)
    ),
    "boosting": Case("Boosting, 10 stage counts", 4, grid(BOOSTING, max_iter=range(10, 101, 10))),
    "svc": Case(
        "RBF SVC, 6 C x 5 gamma",
        2.2,
        grid(SVC(), C=np.logspace(-2, 3, 6), gamma=np.logspace(-4, 0, 5)),
    ),
    "forest": Case("Forest, 5 sizes", 2, grid(FOREST, n_estimators=SIZES)),
    "mixed": Case(f"Mixed, {len(ParameterGrid(MIXED))} candidates", 1.8, MIXED),
    "nested": Case("Nested mixed, 5 x 4 folds", 3, MIXED, nested=True),
    # With no scaler either, so that nothing at all is shared.
    "plain": Case(
        "No shared path (LDA, 10 shrinkages)",
        0.95,
        grid(LinearDiscriminantAnalysis(solver="lsqr"), shrinkage=np.linspace(0.05, 0.95, 10)),
        scaled=False,
    ),
}


def read_numbers(folder, names=None):
    """Return each table as a numeric array, its target, and whether that holds classes."""
    tables = {}
    for task in ("classification", "regression"):
        for name, X, y in read_tables(folder, names, math.inf if names else MOST_ROWS, task):
            numbers = pd.get_dummies(X).astype(float)
            X = np.ascontiguousarray(numbers.fillna(numbers.median()))
            tables[name] = X, np.asarray(y), task == "classification"
    if missing := [name for name in names or () if name not in tables]:
        raise SystemExit(f"{folder} has no {', '.join(missing)}. Name its tables with --tables.")
    return tables


def race(case, X, y):
    """Return GridSearchCV's seconds, ours, the checks', and the largest gap between the scores."""
    model = case.grid[0]["model"][0]
    estimator = pipeline(model) if case.scaled else Pipeline([("model", model)])
    scoring = "accuracy" if is_classifier(model) else "neg_mean_absolute_error"
    options = {"cv": 4, "method": CrossValidation(5)} if case.nested else {"cv": FOLDS}
    search = CertifiedSearch(
        estimator, case.grid, scoring=scoring, progress=False, independent=True, **options
    )

    def flat():
        test = search.test_indices_
        learn = np.setdiff1d(np.arange(len(y)), test)
        theirs = GridSearchCV(estimator, case.grid, scoring=scoring, cv=FOLDS)
        theirs.fit(X[learn], y[learn]).predict(X[test])
        return theirs.cv_results_["mean_test_score"]

    def nested():
        means = []
        for train, test in search.splits_:
            others = [np.isin(train, fold) for _, fold in search.splits_ if fold is not test]
            inner = [(np.flatnonzero(~fold), np.flatnonzero(fold)) for fold in others]
            theirs = GridSearchCV(estimator, case.grid, scoring=scoring, cv=inner)
            run = cross_validate(theirs, X, y, cv=[(train, test)], return_estimator=True)
            means.append(run["estimator"][0].cv_results_["mean_test_score"])
        return np.mean(means, axis=0)

    seconds = []
    while np.sum(seconds) < LEAST_SECONDS:
        search.set_params(random_state=len(seconds))  # or a repeat would find its bound cached
        _, ours = timed(lambda: search.fit(X, y))
        scores, theirs = timed(nested if case.nested else flat)
        seconds.append((theirs, ours, review(X, y)[1]))
    return *np.median(seconds, axis=0), np.abs(scores - search.cv_results_["mean_test_score"]).max()


def report(case, tables):
    """Print a row of the table: the ratio of the total times, and then each table's own."""
    classifies = is_classifier(case.grid[0]["model"][0])
    results = {
        name: race(case, X, y)
        for name, (X, y, kind) in tables.items()
        if kind == classifies and (not case.nested or len(y) <= MOST_NESTED_ROWS)
    }
    if not results:
        return
    theirs, ours, checks, differences = np.array(list(results.values())).T
    each = ", ".join(f"{name} {a / b:.1f}" for name, (a, b, *_) in results.items())
    print(
        f"| {case.title} | {case.target}x | {theirs.sum() / ours.sum():.1f}x "
        f"| {theirs.sum() / (ours + checks).sum():.1f}x | {each} "
        f"| {theirs.sum():.2f} | {ours.sum():.3f} | {differences.max():.0e} |",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument(
        "--tables", nargs="+", help=f"for the grids; else all up to {MOST_ROWS} rows"
    )
    rows = list(CASES)
    parser.add_argument("--rows", nargs="+", choices=rows, default=rows, help="only these")
    arguments = parser.parse_args()
    tables = read_numbers(arguments.folder, arguments.tables)
    print("| Grid | Target | Faster | With checks | By table | GridSearchCV, s | Ours, s | Gap |")
    print("|---|---|---|---|---|---|---|---|")
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        for name, case in CASES.items():
            if name in arguments.rows:
                report(case, tables)


if __name__ == "__main__":
    main()
