"""Finite populations, sampled with replacement: real tables, and hostile ones."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from riskbound.bounds import binomial_upper
from riskbound.tables import read_table, training_data

TABLES = ("phoneme", "pendigits", "concrete")


@dataclass(frozen=True, eq=False)
class Population:
    """Rows, each drawn with its ``chances``; or whole ``clusters`` of rows, all equally likely."""

    name: str
    X: np.ndarray
    y: np.ndarray
    is_classification: bool = True
    chances: np.ndarray | None = None
    clusters: np.ndarray | None = None

    @cached_property
    def weights(self):
        """Each row's share in a true mean. A cluster's rows share its weight."""
        weights = np.ones(len(self.y)) if self.chances is None else self.chances
        if self.clusters is not None:
            weights = 1 / np.bincount(self.clusters)[self.clusters]
        return weights / weights.sum()

    def weights_among(self, is_counted):
        """The same, unscaled, for a mean over some rows: each cluster that has any counts once."""
        if self.clusters is None or is_counted is True:
            return self.weights * is_counted
        return is_counted / np.maximum(np.bincount(self.clusters, is_counted), 1)[self.clusters]

    @cached_property
    def classes(self):
        return np.unique(self.y)

    @cached_property
    def span(self):
        """The scale of a metric that has no range of its own."""
        return 1.0 if self.is_classification else float(np.ptp(self.y))

    def subgroup(self, X):
        """Split rows in two by their first feature, so that the halves' rates really differ."""
        return X[:, 0] > self.weights @ self.X[:, 0]

    @cached_property
    def _members(self):
        return [np.flatnonzero(self.clusters == each) for each in np.unique(self.clusters)]

    def sample(self, n_rows, seed):
        """Return ``X``, ``y`` and ``groups`` of an independent sample, of about ``n_rows``."""
        generator = np.random.default_rng([seed, n_rows])  # unrelated to the search's stream
        if self.clusters is None:
            rows = generator.choice(len(self.y), n_rows, p=self.weights)
            return self.X[rows], self.y[rows], None
        count = len(self._members)
        drawn = [
            self._members[i] for i in generator.integers(count, size=n_rows * count // len(self.y))
        ]
        rows = np.concatenate(drawn)
        return self.X[rows], self.y[rows], np.repeat(np.arange(len(drawn)), list(map(len, drawn)))


def real_population(folder, name):
    (path,) = Path(folder).glob(f"{name}.csv*")
    data = training_data(read_table(path), target="target", independent=True)
    return Population(name, data.X.to_numpy(), data.y, data.task == "classification")


def hostile(n_rows):
    """Return the populations that break the usual error bars, for samples of this size."""
    labelled = [pure_noise(), rare_class(), clustered(), past_a_threshold(n_rows)]
    return [*labelled, heavy_tail(), clustered_numbers()]


def pure_noise():
    """Every row comes with both labels, so that every model's error is exactly one half."""
    X = np.random.default_rng(0).normal(size=(1_500, 8))
    return Population("noise", np.vstack([X, X]), np.repeat([0, 1], len(X)))


def rare_class():
    """Three rows in a hundred are positive, and overlap the others."""
    y = (np.arange(3_000) < 90).astype(int)
    X = np.random.default_rng(1).normal(size=(len(y), 4)) + y[:, None]
    return Population("rare", X, y)


def clustered():
    """Patients with one to seven nearly equal rows, and a label that is mostly luck."""
    generator, n_patients = np.random.default_rng(2), 1_000
    centres = generator.normal(size=(n_patients, 4))
    labels = (centres[:, 0] + 2 * generator.normal(size=n_patients) > 0).astype(int)
    patients = np.repeat(np.arange(n_patients), generator.integers(1, 8, n_patients))
    X = centres[patients] + 0.01 * generator.normal(size=(len(patients), 4))
    return Population("clustered", X, labels[patients], clusters=patients)


def heavy_tail():
    """A numeric target whose noise has no variance, so that a few rows hold much of the error."""
    generator = np.random.default_rng(3)
    X = generator.normal(size=(3_000, 4))
    return Population("heavy tail", X, X[:, 0] + generator.standard_t(1.5, len(X)), False)


def clustered_numbers():
    """The same in clusters of near-copies, of which the large ones are the hard ones."""
    base, generator = heavy_tail(), np.random.default_rng(4)
    sizes = 1 + np.minimum(np.abs(base.y - base.X[:, 0])[:1_500].astype(int), 6)
    rows = np.repeat(np.arange(len(sizes)), sizes)
    X = base.X[rows] + 0.01 * generator.normal(size=(len(rows), 4))
    y = base.y[rows] + 0.05 * generator.normal(size=len(rows))
    return Population("clustered numbers", X, y, False, clusters=rows)


def past_a_threshold(n_rows):
    """One feature gives the label, but for an error rate just past a value of the exact bound.

    For a test set of 30% of the rows this is the worst case: the bound misses almost exactly 5%.
    """
    n_test = round(0.3 * n_rows)
    rate = binomial_upper(n_test // 100, n_test, delta=0.05) * (1 + 1e-6)
    return flipped("threshold", rate)


def flipped(name, rate):
    """The one feature is -1 or 1, and so gives the label, but for a share ``rate`` of the rows."""
    X, y = np.array([[-1.0], [1.0], [-1.0], [1.0]]), np.array([0, 1, 1, 0])
    return Population(name, X, y, chances=np.array([1 - rate, 1 - rate, rate, rate]))
