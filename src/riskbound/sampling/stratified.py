"""Rows drawn apart from each of some strata, such as a benchmark's tasks, that have set shares."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from riskbound._base.assumption import Assumption
from riskbound._base.inputs import Codes, Floats, Rows, Subset, Vector, as_column, factorise
from riskbound._base.refusal import Refusal
from riskbound._base.words import counted, list_some
from riskbound.bounds.checks import check_between
from riskbound.bounds.weighted import weighted_tally
from riskbound.sampling.design import Design, Evidence
from riskbound.sampling.grouped import Grouped
from riskbound.sampling.independent import Independent

SET_SHARES = Assumption.define(
    "set-shares",
    "each task is sampled from a population of its own, and the tasks and their weights were "
    "chosen without looking at the results; other tasks are not covered",
    void_if="A task was left out or given less weight because the model does badly on it, or new "
    "cases come in another mix.",
)


class _Weighed(NamedTuple):
    """Each unit's mean and weight. Units that are all in every stratum are alike."""

    means: Vector
    weights: Vector
    n_strata: int
    is_alike: bool


@dataclass(frozen=True, kw_only=True, eq=False)
class Stratified(Design):
    """A mean is the mean of the strata's own means, each counting by its share.

    Attributes
    ----------
    strata : array
        Each row's stratum.
    shares : dict of stratum to float, optional
        By default they are equal. Only their ratios matter.
    """

    assumption = Independent.assumption

    strata: Vector
    shares: Mapping[Any, float] | None = None

    def take(self, rows: Rows) -> Self:
        return replace(self, strata=self.strata[rows], n_rows=len(rows))

    @property
    def assumptions(self) -> list[Assumption]:
        return [*super().assumptions, SET_SHARES]

    @property
    def scope(self) -> str:
        shares = self._strata[0]
        how = "weighted equally" if np.ptp(shares) == 0 else "in set shares"
        return f"on new {self.unit}s of {counted(len(shares), 'task')} {how}"

    @property
    def column(self) -> Vector:
        return np.column_stack([self._strata[1], self.units])

    def average(self, values: Vector) -> float:
        units = self._weighed(values, slice(None))
        return float(np.average(units.means, weights=units.weights))

    def mean(self, losses: Vector, rows: Subset) -> Evidence:
        if not self.count(rows) or (units := self._weighed(losses, rows)).n_strata == 1:
            return super().mean(losses, rows)
        if units.is_alike:
            options: Any = {"bound": self.bound, "anytime": self.anytime, "n_levels": self.n_levels}
            found = Independent(n_rows=len(units.means), **options).mean(units.means, slice(None))
        elif self.anytime:
            raise Refusal(
                "A mean over tasks has no bound that may be watched as rows arrive.",
                "Leave out {anytime}.",
            )
        else:
            inputs = weighted_tally(units.means, units.weights, self.n_levels)
            exact = float(np.average(units.means, weights=units.weights))
            found = Evidence("weighted", inputs, len(units.means), exact)
        if units.n_strata == len(self._strata[0]):
            return found
        return replace(found, note=f"It is over the {units.n_strata:,} tasks that have such rows")

    @cached_property
    def _strata(self) -> tuple[Floats, Codes]:
        """Each stratum's share, and each row's stratum."""
        names, codes = factorise(self.strata)
        if self.shares is None:
            return np.ones(len(names)), codes
        return np.array([self.shares[name] for name in names], dtype=float), codes

    def _weighed(self, values: Vector, rows: Subset) -> _Weighed:
        """Split each stratum's share equally among its units, and a unit's part among its rows."""
        shares, codes = self._strata
        cells, cell_of = np.unique(
            self.units[rows] * len(shares) + codes[rows], return_inverse=True
        )
        unit, stratum = np.unique(cells // len(shares), return_inverse=True)[1], cells % len(shares)
        sizes = np.bincount(stratum)
        parts = shares[stratum] / sizes[stratum]
        weights = np.bincount(unit, parts)
        own = np.bincount(cell_of, values[rows]) / np.bincount(cell_of)
        means = np.bincount(unit, parts / weights[unit] * own)
        n_strata = int(np.count_nonzero(sizes))
        means = np.clip(means, own.min(), own.max())  # against rounding
        return _Weighed(means, weights, n_strata, len(cells) == n_strata * len(weights))


@dataclass(frozen=True, kw_only=True, eq=False)
class StratifiedGroups(Stratified, Grouped):
    """Strata whose units are groups. One group may be in several, as a question in two tasks."""

    assumption = Grouped.assumption

    @property
    def scope(self) -> str:
        strata = self._strata[1]
        has_several = len(set(zip(self.units, strata, strict=True))) < self.n_rows
        return super().scope + f" (in each task, the {self.weighting})" * has_several

    def take(self, rows: Rows) -> Self:
        return replace(super().take(rows), groups=self.groups[rows])


def stratify(tasks: Any, shares: Any, groups: Any, *, n_rows: int, **options: Any) -> Stratified:
    """Check the caller's tasks and their shares."""
    strata = as_column(tasks, "tasks", n_rows)
    if shares is not None:
        names, shares = factorise(strata)[0], dict(shares)
        if odd := [name for name in (*names, *shares) if name not in names or name not in shares]:
            raise Refusal(f"Each task needs both rows and a share, unlike {list_some(odd)}.")
        check_between("Every share", list(shares.values()), 1e-30, 1e30)
    options |= {"strata": strata, "shares": shares, "n_rows": n_rows}
    return Stratified(**options) if groups is None else StratifiedGroups.of(groups, **options)
