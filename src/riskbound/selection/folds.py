"""From the caller's ``cv`` to splits of the learning rows that no group crosses."""

import copy
from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    PredefinedSplit,
    StratifiedKFold,
    TimeSeriesSplit,
)

from riskbound._base.held_warnings import ignoring_warnings
from riskbound._base.inputs import Rows, Split
from riskbound._base.refusal import Either, Refusal
from riskbound.fitting.rows import take_rows
from riskbound.sampling.design import rows_of_units
from riskbound.selection.problem import Problem


@dataclass(frozen=True)
class ShuffledFolds:
    """Random folds of the units. Rows in time order get as many forward folds instead."""

    n_splits: int

    def draw(self, n_units: int, seed: int) -> list[Split]:
        order = np.random.default_rng(seed).permutation(n_units)
        folds = np.array_split(np.arange(n_units), min(self.n_splits, n_units))
        return [(np.delete(order, fold), order[fold]) for fold in reversed(folds)]


def selection_splits(problem: Problem, rows: Rows, cv: Any) -> list[Split]:
    """Split ``rows`` for selection, as positions in the whole data.

    Copies of one row in a bootstrap sample stay together, as the rows of a group do. A splitter
    that knows nothing of groups is applied to the groups instead of the rows.
    """
    cv = 5 if cv is None else cv
    _, firsts, units = np.unique(problem.design.units[rows], return_index=True, return_inverse=True)
    if firsts.size < 2:
        raise Refusal(
            f"Too few {problem.design.unit}s to choose among candidates: only one is left to learn "
            "from.",
            "Bring more{otherwise}.",
            otherwise=Either(", or certify one model, with no param_grid"),
        )
    if isinstance(cv, PredefinedSplit):
        cv = cv.split()
    if isinstance(cv, TimeSeriesSplit) and cv.test_size:  # the certifying rows leave less room
        cv = copy.copy(cv)
        cv.n_splits = min(cv.n_splits, (firsts.size - cv.gap - 1) // cv.test_size)
        cv = cv if cv.n_splits > 0 else 5
    if not _is_explicit(cv) and (own := problem.design.folds(rows, _count_folds(cv))):
        return own
    if hasattr(cv, "draw"):
        splits = _expand(cv.draw(firsts.size, problem.design.seed), units)
    elif isinstance(cv, Integral) or (hasattr(cv, "split") and not isinstance(cv, str)):
        splitter = _k_fold(problem, rows, units, int(cv)) if isinstance(cv, Integral) else cv
        splits = _apply(splitter, problem, rows, units, firsts)
    elif isinstance(cv, Iterable) and not isinstance(cv, str):
        splits = _restrict(cv, problem, rows, units)
    else:
        raise Refusal(f"cv must be a number of folds, a splitter or index pairs, not {cv!r}.")
    usable = [(rows[train], rows[test]) for train, test in splits if len(train) and len(test)]
    if not usable:
        raise Refusal("cv gives no split of the learning rows with rows on both sides.")
    return usable


def _is_explicit(cv: Any) -> bool:
    """Say whether ``cv`` is followed as it is, even where the design has folds of its own."""
    is_library = type(cv).__module__.startswith("sklearn.")
    return isinstance(cv, TimeSeriesSplit) or not (
        isinstance(cv, Integral) or hasattr(cv, "draw") or is_library
    )


def _count_folds(cv: Any) -> int:
    return int(cv) if isinstance(cv, Integral) else min(getattr(cv, "n_splits", 5), 10)


def _k_fold(problem: Problem, rows: Rows, units: Rows, n_splits: int) -> Any:
    """Choose the folds that GridSearchCV would, or fewer where there is too little data."""
    n_units = int(units.max()) + 1
    n_splits = min(n_splits, n_units)
    if n_units < len(rows):
        return GroupKFold(n_splits)
    can_stratify = problem.space.is_classification and (
        np.unique(problem.data.y[rows], return_counts=True)[1].max() >= n_splits
    )
    return StratifiedKFold(n_splits) if can_stratify else KFold(n_splits)


def _apply(splitter: Any, problem: Problem, rows: Rows, units: Rows, firsts: Rows) -> list[Split]:
    if getattr(splitter, "shuffle", True) and getattr(splitter, "random_state", 0) is None:
        splitter = copy.copy(splitter)
        splitter.random_state = problem.design.seed

    data = problem.data

    def split(among: Rows, groups: Any) -> Iterable[Split]:
        X, y = take_rows(data.X, among), data.targets(among)
        params = data.params(among, problem.scoring.split_params)
        params.pop("groups", None)
        # A copy, so that a splitter holding a RandomState gives the same folds on every run.
        found: Iterable[Split] = copy.deepcopy(splitter).split(X, y, groups, **params)
        return found

    grouped = problem.design.is_grouped or firsts.size < rows.size
    with ignoring_warnings(UserWarning, "The groups parameter is ignored|The least populated"):
        splits = []
        names = units if data.groups is None else data.groups[rows]
        for train, test in split(rows, names if grouped else None):
            if grouped and _crosses(units, train, test):
                return _expand(split(rows[firsts], np.arange(firsts.size)), units)
            splits.append((train, test))
        return splits


def _restrict(pairs: Iterable[Any], problem: Problem, rows: Rows, units: Rows) -> list[Split]:
    """Keep the learning rows of splits that index the whole data."""
    everything = np.arange(problem.n_rows)
    splits = [
        (
            np.flatnonzero(np.isin(rows, everything[np.asarray(train)])),
            np.flatnonzero(np.isin(rows, everything[np.asarray(test)])),
        )
        for train, test in pairs
    ]
    if problem.design.is_grouped and any(_crosses(units, *split) for split in splits):
        raise Refusal(
            "A split in cv has rows of one group on both sides. Give a number of folds or a "
            "splitter instead, and groups are kept whole."
        )
    return splits


def _crosses(units: Rows, train: Rows, test: Rows) -> bool:
    return bool(np.isin(units[test], units[train]).any())


def _expand(splits: Iterable[Split], units: Rows) -> list[Split]:
    return [(rows_of_units(train, units), rows_of_units(test, units)) for train, test in splits]
