"""A log's rows as the steps of an alarm: in order of time, a group or a time stamp at a time."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from riskbound._base.inputs import Rows, Vector, factorise
from riskbound.metrics.metric import Stream


class Pooled(NamedTuple):
    """A loss for each step, its number of units, its first and last position, and what it is."""

    stream: Stream
    sizes: Rows
    starts: Rows
    ends: Rows
    unit: str


@dataclass(frozen=True, eq=False)
class Steps:
    """How a log's rows make up the alarm's steps. Nothing in it depends on a loss.

    ``rows`` lists them in order of time. ``units`` numbers their groups, or themselves, in order of
    appearance; ``starts`` is where in ``rows`` each unit begins, and ``steps`` is its step.
    """

    rows: Rows
    units: Rows
    starts: Rows
    steps: Rows
    times: Vector | None
    unit: str
    shares_stamps: bool

    @classmethod
    def of(
        cls, n_rows: int, times: Vector | None, groups: Vector | None, *, independent: bool
    ) -> Self:
        """Order the rows. Units with one stamp make one step, unless they are ``independent``."""
        rows = np.arange(n_rows) if times is None else np.argsort(times, kind="stable")
        units = starts = np.arange(n_rows)
        if groups is not None:
            # A group's last row would not do: long groups end late, and may be the hard ones.
            units = factorise(groups[rows])[1]
            firsts = np.unique(units, return_index=True)[1]
            units, starts = np.argsort(np.argsort(firsts))[units], np.sort(firsts)
        steps = (
            np.arange(len(starts))
            if times is None
            else np.unique(times[rows[starts]], return_inverse=True)[1]
        )
        shares_stamps = bool(steps[-1] + 1 < len(steps))
        order = cls(
            rows, units, starts, steps, times, "row" if groups is None else "group", shares_stamps
        )
        return order.one_by_one() if independent and shares_stamps else order

    def one_by_one(self) -> Self:
        """Give each unit its own step. The log's order within a stamp may follow the losses."""
        lots = np.random.default_rng(0).random(len(self.steps))  # unchanged as the log grows
        return replace(self, steps=np.argsort(np.lexsort([lots, self.steps])))

    @property
    def firsts(self) -> Rows:
        """Each unit's first row."""
        return self.rows[self.starts]

    def pool(self, stream: Stream) -> Pooled:
        """Return the steps' mean losses."""
        kept = slice(None) if stream.counted is None else stream.counted[self.rows]
        units, means = _means(self.units[kept], stream.losses[self.rows][kept])
        steps = self.steps[units]
        places = self.starts[units][np.argsort(steps, kind="stable")]
        sizes = (sizes := np.bincount(steps))[sizes > 0]
        ends = np.cumsum(sizes)
        pooled = replace(stream, losses=_means(steps, means)[1], counted=None)
        unit = self.unit if len(sizes) == len(units) else "time stamp"
        return Pooled(pooled, sizes, places[ends - sizes], places[ends - 1], unit)


def _means(codes: Rows, values: Vector) -> tuple[Rows, Vector]:
    sizes = np.bincount(codes)
    present = np.flatnonzero(sizes)
    return present, np.bincount(codes, values)[present] / sizes[present]
