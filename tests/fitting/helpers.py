"""Awkward tables, estimators that misbehave on cue, and the plain way to score."""

import os
import signal
import time
import zlib
from pathlib import Path

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.model_selection import KFold, ParameterGrid
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from riskbound import CertifiedSearch
from riskbound.fitting import PredictionScorer
from riskbound.fitting.rows import take_rows

SHAPES = ("smooth", "ties", "duplicates", "many classes")


def table(shape="smooth", seed=0, *, regression=False, n_rows=90, n_columns=4):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, n_columns))
    if shape == "ties":
        X = X.round().clip(-1, 1)
    if shape == "duplicates":  # whose targets differ
        X = X[rng.integers(n_rows // 4, size=n_rows)]
    signal = X[:, 0] - X[:, -1] / 2 + rng.normal(size=n_rows)
    if shape == "missing":
        X[rng.random(X.shape) < 0.15] = np.nan
    if regression:
        return X, signal.round() if shape == "ties" else signal
    n_classes = 12 if shape == "many classes" else 2 + seed % 2
    codes = signal.argsort().argsort() * n_classes // n_rows
    return X, np.array([f"class {code}" for code in codes], object) if seed % 3 else 3 * codes - 1


def variants(estimator, **grid):
    return [clone(estimator).set_params(**params) for params in ParameterGrid(grid)]


def folds(y, count=3):
    return list(KFold(count, shuffle=True, random_state=0).split(y))


def _checksum(y_true, y_pred, rows):
    return zlib.crc32(repr(np.asarray(y_pred).tolist()).encode())


PREDICTIONS = PredictionScorer(_checksum)
"""A score that changes with the last digit of any prediction."""


def plain_scores(candidates, X, y, splits, scorer, **fit_params):
    def score(candidate, train, test):
        params = {name: values[train] for name, values in fit_params.items()}
        model = clone(candidate).fit(take_rows(X, train), y[train], **params)
        if isinstance(scorer, PredictionScorer):
            return scorer.function(y[test], model.predict(take_rows(X, test)), test)
        weights = fit_params.get("sample_weight")
        params = {} if weights is None else {"sample_weight": weights[test]}
        return scorer(model, take_rows(X, test), y[test], **params)

    return np.array([[score(candidate, *split) for split in splits] for candidate in candidates])


def mixed_results(**options):
    """Search over several families; return all that must not depend on where fits ran."""
    grid = [
        {"model": [LogisticRegression()], "model__fit_intercept": [True, False]},
        {"model": [RidgeClassifier()], "model__alpha": [0.1, 100]},
        {"model": [KNeighborsClassifier()], "model__n_neighbors": [1, 4]},
        {"model": [SVC()], "model__C": [0.1, 1, 10]},
        {"model": [RandomForestClassifier()], "model__n_estimators": [2, 5]},
        {"model": [HistGradientBoostingClassifier()], "model__max_iter": [2, 4]},
    ]
    pipeline = Pipeline([("scale", StandardScaler()), ("model", SVC())])
    X, y = table("ties", n_rows=150, n_columns=20)
    search = CertifiedSearch(pipeline, grid, cv=3, metrics=["roc_auc", "error"], **options)
    results = search.fit(X, y).cv_results_
    scores = {key: list(column) for key, column in results.items() if key.endswith("test_score")}
    return scores, search.certificate_.claims, search.predict(X).tolist()


class Scripted(RegressorMixin, BaseEstimator):
    """Predicts ``value``, and notes each finished fit in ``folder``.

    While the folder holds the file ``armed``, it first does ``act``.
    """

    def __init__(self, folder, value=0.0, act=None, pid=None):
        self.folder, self.value, self.act, self.pid = folder, value, act, pid

    def fit(self, X, y):
        armed = Path(self.folder, "armed")
        if self.act == "hang" and armed.exists():
            time.sleep(30)
        elif self.act and armed.exists():
            self._misbehave(armed)
        with Path(self.folder, "fits").open("a") as log:
            log.write(f"{self.value} {os.getpid()}\n")
        self.offset_ = np.mean(y)
        return self

    def predict(self, X):
        return np.full(len(X), self.offset_ + self.value)

    def _misbehave(self, armed):
        if self.act == "fail":
            raise MemoryError("no room")
        if self.act == "die":
            armed.unlink(missing_ok=True)
            os._exit(1)
        if self.act == "always die":
            os._exit(1)
        for _ in range(1000):  # Ctrl-C comes once something has been kept.
            if any(file.stat().st_size for file in Path(self.folder).glob("cache/*")):
                break
            time.sleep(0.01)
        os.kill(self.pid, signal.SIGINT)
        time.sleep(30)


def fits_in(folder, *, column=0):
    """Return the value (or process) of each fit since the last call."""
    log = Path(folder, "fits")
    lines = log.read_text().splitlines() if log.exists() else []
    log.unlink(missing_ok=True)
    return [float(line.split()[column]) for line in lines]
