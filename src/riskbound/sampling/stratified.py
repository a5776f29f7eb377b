"""Rows drawn apart from each of some strata, such as a benchmark's tasks, that have set shares."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from riskbound._base.assumption import Assumption
from riskbound._base.inputs import (
    Codes,
    Floats,
    Rows,
    Subset,
    Vector,
    as_column,
    as_numbers,
    factorise,
)
from riskbound._base.refusal import Refusal
from riskbound._base.words import counted, list_some, quoted
from riskbound.bounds.checks import check_between
from riskbound.bounds.weighted import weighted_tally
from riskbound.sampling.design import Design, Evidence
from riskbound.sampling.grouped import Grouped
from riskbound.sampling.independent import Independent

_MOST_NAMED = 12
_GROUPS_COUNT = "n counts groups, and a mean is the mean, over new groups, of each group's own mean"
SET_SHARES = Assumption.define(
    "set-shares",
    "each task is sampled from a population of its own, and the tasks and their weights were "
    "chosen without looking at the results; other tasks are not covered",
    void_if="A task was left out or given less weight because the model does badly on it, or new "
    "cases come in another mix.",
)
KNOWN_SHARES = Assumption.define(
    "known-shares",
    "{units} are independent draws within each stratum, and the strata make up the population "
    "that the model will meet, in these shares: {shares}",
    void_if="The shares are off, or were estimated from few rows; or rows were picked by hand.",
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
    is_population : bool
        Whether the strata divide one population, or are tasks. A mean over some of the rows is
        then that of such rows in the population, and not a mean of each stratum's.
    is_zero_one : bool
        Whether every loss is known beforehand to be 0 or 1.
    """

    assumption = Independent.assumption

    strata: Vector
    shares: Mapping[Any, float] | None = None
    is_population: bool = False
    is_zero_one: bool = False

    def take(self, rows: Rows) -> Self:
        own = self.shares
        if self.is_population:  # each stratum keeps the part of its share that these rows have
            (shares, codes), names = self._strata, factorise(self.strata)[0]
            kept = np.bincount(codes[rows], minlength=len(names)) / np.bincount(codes)
            own = dict(zip(names, shares * kept, strict=True))
        return replace(self, strata=self.strata[rows], shares=own, n_rows=len(rows))

    @property
    def assumptions(self) -> list[Assumption]:
        if not self.is_population:
            return [*super().assumptions, SET_SHARES]
        shares = self._strata[0] / self._strata[0].sum()
        named = zip(factorise(self.strata)[0][:_MOST_NAMED], shares, strict=False)
        listed = ", ".join(f"{quoted(name)} {100 * share:.4g}%" for name, share in named)
        listed += f" and {len(shares) - _MOST_NAMED:,} more" * (len(shares) > _MOST_NAMED)
        known = KNOWN_SHARES(units=f"{self.unit}s", shares=listed)
        return [self.assumption.worded(_GROUPS_COUNT), known] if self.is_grouped else [known]

    @property
    def scope(self) -> str:
        shares = self._strata[0]
        if self.is_population:
            return f"on new {self.unit}s, with the {len(shares):,} strata in their given shares"
        how = "weighted equally" if np.ptp(shares) == 0 else "in set shares"
        return f"on new {self.unit}s of {counted(len(shares), 'task')} {how}"

    @property
    def column(self) -> Vector:
        return np.column_stack([self._strata[1], self.units])

    def average(self, values: Vector) -> float:
        units = self._weighed(values, slice(None))
        return float(np.average(units.means, weights=units.weights))

    def mean(self, losses: Vector, rows: Subset) -> Evidence:
        if self.is_population and self.count(rows):
            if not isinstance(rows, slice):
                return self._part(losses, rows)
            is_binary = (losses.dtype == bool or self.is_zero_one) and not self.is_grouped
            if is_binary and len(self._strata[0]) == 2:
                return self._two_rates(losses)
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

    def _two_rates(self, losses: Vector) -> Evidence:
        shares, codes = self._strata
        inputs = {
            "errors": np.bincount(codes, losses).astype(int).tolist(),
            "totals": np.bincount(codes).tolist(),
            "share": float(shares[0] / shares.sum()),
        }
        return Evidence("two-strata", inputs, self.n_rows)

    def _part(self, losses: Vector, rows: Rows) -> Evidence:
        """Bound the mean of some rows, whose units keep their weights in the whole sample."""
        weights = self._weighed(losses, slice(None)).weights
        ratios = weights / weights.max()
        means, own = self.means(losses, rows), ratios[np.unique(self.units[rows])]
        inputs = weighted_tally(means, own, self.n_levels) | {"squares": float(ratios @ ratios)}
        return Evidence("weighted-part", inputs, len(own), float(np.average(means, weights=own)))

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
        within = "" if self.is_population else "in each task, the "
        return super().scope + f" ({within}{self.weighting})" * has_several

    def take(self, rows: Rows) -> Self:
        return replace(super().take(rows), groups=self.groups[rows])


def stratify(
    column: Any, shares: Any, groups: Any, *, n_rows: int, is_population: bool, **options: Any
) -> Stratified:
    """Check the caller's tasks, or strata of one population, and their shares."""
    noun, option = ("stratum", "strata") if is_population else ("task", "tasks")
    strata = as_column(column, option, n_rows)
    if shares is not None:
        if not hasattr(shares, "keys"):
            raise Refusal("", "{shares} must map each {noun} to its share.", noun=noun)
        names, shares = factorise(strata)[0], dict(shares)
        if odd := [name for name in (*names, *shares) if name not in names or name not in shares]:
            raise Refusal(f"Each {noun} needs both rows and a share, unlike {list_some(odd)}.")
        check_between(
            "Every share", as_numbers(np.array([*shares.values()]), "shares"), 1e-30, 1e30
        )
    options |= {"strata": strata, "shares": shares, "is_population": is_population}
    design = (
        Stratified(n_rows=n_rows, **options)
        if groups is None
        else StratifiedGroups.of(groups, n_rows=n_rows, **options)
    )
    if is_population:
        _check_population(design)
    return design


def _check_population(design: Stratified) -> None:
    if design.shares is None:
        raise Refusal(
            "A stratified sample does not show how common each stratum is.",
            "Give each one's share of the population with {shares}.",
        )
    shares = np.array([*design.shares.values()], float)
    total = float(shares.sum())
    if np.any(shares % 1) and not any(abs(total / whole - 1) < 0.0101 for whole in (1, 100)):
        raise Refusal(
            f"The strata's shares add up to {total:.4g}, so they are not the whole population.",
            "Give {shares} that add up to 1, or each stratum's count in the population.",
        )
    if design.anytime:
        raise Refusal(
            "A stratified sample has no bound that may be watched as rows arrive.",
            "Leave out {anytime}.",
        )
    if len(np.unique(design.column, axis=0)) > design.count(slice(None)):
        raise Refusal(
            "Some group has rows in two strata, so groups were not drawn stratum by stratum.",
            "Give {strata} a column that is the same throughout each of the {groups}.",
        )
