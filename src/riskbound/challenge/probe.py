"""Does a quick model do worse once suspected relatives are kept out of each other's folds?"""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor

from riskbound._base.inputs import Floats, Rows, Vector
from riskbound._base.refusal import Message
from riskbound.challenge.examined import Examined

MOST_ROWS, MANY_TREES = 2_000, 20
_FOLDS, _MOST_FEATURES = 3, 8
_ROWS_OF_A_LARGE_UNIT = 25


@dataclass(frozen=True, kw_only=True, eq=False)
class Suspect:
    """Rows that may be related.

    Attributes
    ----------
    sign : str
        What was seen, as a sentence.
    kept : str
        Completes "It errs more when ...".
    fix : Message
        The ways on, if they are related.
    units : array
        Each row's unit, or -1 for a row that is not to be used.
    is_time : bool
        Whether ``units`` is instead each row's place in time, for a forward test.
    scored : array of bool, optional
        The rows that are a fair sample, if the others are there only as their relatives.
    gross : float
        The rise in loss that is refused, as a share of a constant predictor's loss.
    clear : float
        The standard errors from which a rise counts.
    is_doubtful : bool
        Whether independent rows can look the same, so that a gross rise is only a caution.
    is_guessed : bool
        Whether the units were read off the features. One large unit may then be a common value, so
        the rise is judged by its standard error over the units, and not over the rows.
    n_trees : int
        More are slower, and see a smaller rise.
    most_inflation : float
        Where a column names the units, how far losses that go together may raise the variance.
    """

    sign: str
    kept: str
    fix: Message
    units: Rows
    is_time: bool = False
    scored: Vector | None = None
    gross: float
    clear: float = 3.0
    is_doubtful: bool = False
    is_guessed: bool = False
    n_trees: int = 6
    most_inflation: float = math.inf


class Rise(NamedTuple):
    """A quick model's mean losses with shuffled folds and with relatives kept together.

    ``share`` is the rise over a constant predictor's loss, ``z`` the rise in standard errors, and
    ``inflation`` the factor by which losses that go together multiply a hold-out's variance.
    """

    shuffled: float
    together: float
    share: float
    z: float
    inflation: float = 1.0


class Probe:
    """Cross-validates extra trees on at most ``MOST_ROWS`` of the rows."""

    def __init__(self, table: Examined) -> None:
        self.table = table
        self._shuffled: dict[tuple[bytes, int], Floats] = {}

    def rise(self, suspect: Suspect) -> Rise:
        """Compare shuffled folds with those that respect a suspect; in doubt, with more trees."""
        rise = self._compare(suspect)
        may_be_gross = (
            1 < rise.z < suspect.clear + 1 and rise.share * (1 + 2 / rise.z) > suspect.gross
        )
        if may_be_gross and suspect.n_trees < MANY_TREES:
            return max(
                rise, self._compare(replace(suspect, n_trees=MANY_TREES)), key=lambda each: each.z
            )
        return rise

    def _compare(self, suspect: Suspect) -> Rise:
        generator = np.random.default_rng(0)
        rows = _sample(suspect, generator)
        units, y = np.unique(suspect.units[rows], return_inverse=True)[1], self.table.y[rows]
        losses = partial(self._losses, rows, suspect.n_trees)
        if (key := (rows.tobytes(), suspect.n_trees)) not in self._shuffled:
            folds = np.random.default_rng(1).permutation(len(rows)) % _FOLDS
            self._shuffled[key] = losses(folds, range(_FOLDS))
        shuffled = self._shuffled[key]
        constant = (
            (y != np.bincount(y).argmax())
            if self.table.is_classification
            else abs(y - np.median(y))
        )
        scale = float(constant.mean()) or 1.0
        if suspect.is_time:
            is_late = units >= max(1, np.quantile(units, 0.7, method="higher"))
            late = losses(is_late.astype(int), [1])[is_late]
            gap, error = late.mean() - shuffled.mean(), math.hypot(_error(late), _error(shuffled))
            return Rise(shuffled.mean(), late.mean(), gap / scale, gap / (error or 1e-12))
        together = losses(self._deal(units, y, generator), range(_FOLDS))
        together = np.where(np.bincount(units)[units] > 1, together, shuffled)  # the rest is noise
        scored = slice(None) if suspect.scored is None else suspect.scored[rows]
        shuffled, together, units = shuffled[scored], together[scored], units[scored]
        gap = together.mean() - shuffled.mean()
        spread = together - shuffled - gap
        error = math.hypot(*(np.bincount(units, spread) if suspect.is_guessed else spread)) / len(
            units
        )
        inflation = _inflation(together, units)
        # Doing worse than a blind guess comes of folds with few units, and not of relatives.
        share = min(gap, self._blind_loss(y) - shuffled.mean()) / scale
        return Rise(shuffled.mean(), together.mean(), share, gap / (error or 1e-12), inflation)

    def _blind_loss(self, y: Vector) -> float:
        """Return the loss of predicting the target of a random row."""
        if self.table.is_classification:
            return float(1 - np.square(np.bincount(y) / len(y)).sum())
        return float(abs(y - np.random.default_rng(0).permutation(y)).mean())

    def _deal(self, units: Rows, y: Vector, generator: np.random.Generator) -> Rows:
        """Deal the units into folds, class by class, so that no fold lacks a class by bad luck."""
        kinds = y[np.unique(units, return_index=True)[1]] * self.table.is_classification
        order = np.lexsort([generator.random(len(kinds)), kinds])
        return np.asarray(np.argsort(order)[units] % _FOLDS)

    def _losses(self, rows: Rows, n_trees: int, folds: Rows, tested: range | list[int]) -> Floats:
        X, y, losses = self.table.places[0][rows], self.table.y[rows], np.zeros(len(rows))
        root = math.isqrt(X.shape[1])
        for fold in tested:
            if (is_test := folds == fold).any():
                if self.table.is_classification:
                    model = ExtraTreesClassifier(
                        n_trees, max_features=min(root, _MOST_FEATURES), random_state=fold
                    )
                else:
                    n_features = min(max(root, X.shape[1] // 3), _MOST_FEATURES)
                    model = ExtraTreesRegressor(n_trees, max_features=n_features, random_state=fold)
                guess = model.fit(X[~is_test], y[~is_test]).predict(X[is_test])
                is_wrong = guess != y[is_test]
                losses[is_test] = (
                    is_wrong if self.table.is_classification else abs(guess - y[is_test])
                )
        return losses


def _sample(suspect: Suspect, generator: np.random.Generator) -> Rows:
    """Take whole units at random, or a run of each if they are few and large."""
    rows = np.flatnonzero(suspect.units >= 0)
    if len(rows) <= MOST_ROWS:
        return rows
    if suspect.is_time:
        return np.sort(generator.choice(rows, MOST_ROWS, replace=False))
    _, units, sizes = np.unique(suspect.units[rows], return_inverse=True, return_counts=True)
    shuffled = generator.permutation(len(sizes))[units]
    order = np.argsort(shuffled, kind="stable")
    places = np.arange(len(rows)) - np.searchsorted(shuffled[order], shuffled[order])
    room = max(_ROWS_OF_A_LARGE_UNIT, MOST_ROWS // len(sizes))
    return np.sort(rows[order[places < room][:MOST_ROWS]])


def _error(losses: Floats) -> float:
    return float(losses.std() / math.sqrt(len(losses)))


def _inflation(losses: Floats, units: Rows) -> float:
    """Return the design effect on 30% of the rows, if the units' losses clearly go together."""
    centred, sizes = losses - losses.mean(), np.bincount(units)
    products = np.bincount(units, centred) ** 2 - np.bincount(units, centred**2)
    n_pairs = float(sizes @ (sizes - 1))
    if not n_pairs or products.sum() <= 3 * np.linalg.norm(products):
        return 1.0
    correlation = products.sum() / n_pairs / centred.var()
    return float(1 + 0.3 * correlation * n_pairs / len(units)) if correlation > 0.15 else 1.0
