"""The tables, halves, sizes and seeds. They were fixed before any candidate was tuned."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

SEEDS = (0, 1, 2)
FEWEST_ROWS = {"300": 550, "2000": 2_900, "whole": 0}  # that a table needs for each size
MOST_UNSEEN = 10_000


@cache
def read(path):
    return pd.read_csv(path)


def task_of(path):
    target = read(path)["target"]
    is_quantity = pd.api.types.is_numeric_dtype(target) and target.nunique() > 20
    return "regression" if is_quantity else "classification"


@dataclass(frozen=True)
class Case:
    """Some rows of a table for a system, and others that measure its true error."""

    path: Path
    size: str
    seed: int
    half: str = ""

    @property
    def table(self):
        return self.path.name.split(".")[0]

    @property
    def key(self):
        return f"{self.table}/{self.size}/{self.seed}"

    @property
    def task(self):
        return task_of(self.path)

    def rows(self):
        """Return the rows that a system is given, and those that it never sees."""
        table = read(self.path)
        shuffled = table.iloc[np.random.default_rng([self.seed, 1]).permutation(len(table))]
        whole = len(table) - min(len(table) // 5, MOST_UNSEEN)
        n = whole if self.size == "whole" else int(self.size)
        return shuffled[:n], shuffled[n : n + MOST_UNSEEN]

    def learning_rows(self):
        """Return the 70% of the given rows that `select` learns from."""
        given, _ = self.rows()
        order = np.random.default_rng(self.seed).permutation(len(given))
        return given.iloc[np.sort(order[-(-3 * len(given) // 10) :])]

    def error(self, predictions):
        """Return the share of wrong classes, or the mean absolute error."""
        truth = self.rows()[1]["target"].to_numpy()
        if self.task == "regression":
            return float(np.abs(truth - np.asarray(predictions, float)).mean())
        return float((truth.astype(str) != np.asarray(predictions).astype(str)).mean())


def all_cases(folder):
    """Within each task, tables go by turns to the half that tunes and the half that does not."""
    paths = sorted(Path(folder).glob("*.csv*"), key=lambda path: path.name.split(".")[0])
    return [
        Case(path, size, seed, "held out" if turn % 2 else "tuned on")
        for size, fewest in FEWEST_ROWS.items()
        for task in ("classification", "regression")
        for turn, path in enumerate(path for path in paths if task_of(path) == task)
        if len(read(path)) >= fewest
        for seed in SEEDS
    ]
