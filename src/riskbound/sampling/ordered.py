"""Rows in time order, which may depend on each other in any way."""

import re
from dataclasses import dataclass, replace
from datetime import UTC, timedelta
from functools import cached_property
from typing import Any, Self

import numpy as np

from riskbound._base.assumption import Assumption
from riskbound._base.inputs import Rows, Split, Subset, Vector, as_column, as_numbers
from riskbound._base.refusal import Refusal
from riskbound._base.words import counted
from riskbound.bounds.gaffke import tally
from riskbound.sampling.design import Design, Evidence, count_held_out

_FEW_STAMPS = 50
_ISO_DATE = re.compile(r"\d{4}-\d\d")


@dataclass(frozen=True, kw_only=True, eq=False)
class Ordered(Design):
    """Models learn from earlier rows, and a claim is the average risk over a later period.

    Attributes
    ----------
    time : array
        Dates or numbers. Rows with one value are never split.
    is_position : bool
        Whether ``time`` only numbers the rows, from 1.
    gap : int
        The time stamps just before any held-out ones that are not learned from.
    """

    option = "time"
    is_independent = False
    assumption = Assumption.define(
        "time-order",
        "the time stamps give the order in which rows came, and no row's features hold anything "
        "from after it; a row's risk is its expected loss given all earlier rows, those with its "
        "own stamp too",
        void_if="A feature was computed from later rows, or the period was picked by its results.",
    )

    time: Vector
    is_position: bool = False
    gap: int = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.anytime:
            raise Refusal(
                "A period is certified once, when it is over.",
                "Leave out {anytime}; to watch rows as they come, use monitor.",
            )

    @classmethod
    def of(cls, time: Any, *, n_rows: int, **options: Any) -> Self:
        """Check the caller's column of times."""
        return cls(time=as_times(time, n_rows), n_rows=n_rows, **options)

    def take(self, rows: Rows) -> Self:
        return replace(self, time=self.time[rows], n_rows=len(rows))

    @property
    def scope(self) -> str:
        first, last = _name_times(np.array([self.time.min(), self.time.max()]))
        if self.is_position:
            return f"on average over the period of rows {first} to {last}"
        return f"on average over the period from {first} to {last}"

    @property
    def column(self) -> Vector:
        return self.time

    @cached_property
    def units(self) -> Rows:
        """Each row's time stamp, numbered from the earliest."""
        return np.unique(self.time, return_inverse=True)[1]

    def hold_out(self, size: float, option: str) -> Split:
        """Return the latest share (or number) of the rows and the earlier ones, each in time order.

        The cut moves to the nearest change of time stamp.
        """
        order = np.argsort(self.units, kind="stable")
        starts = np.cumsum(np.bincount(self.units))[:-1]  # of each stamp but the first
        if starts.size <= self.gap:
            raise Refusal(
                f"Too few time stamps to learn from earlier rows and test on later ones: "
                f"{starts.size + 1:,}. Give a finer time."
            )
        wanted = self.n_rows - count_held_out(self.n_rows, size, option, "rows")
        cut = self.gap + int(np.abs(starts[self.gap :] - wanted).argmin())
        return order[starts[cut] :], order[: starts[cut - self.gap]]

    def folds(self, rows: Rows, n_splits: int) -> list[Split]:
        """Return forward folds of ``rows``, the latest first, since it is most like the future."""
        folds, rest = list[Split](), rows
        while len(folds) < n_splits and (part := self.take(rest)).units.max() > self.gap:
            size = min(max(1, len(rows) // (n_splits + 1)), len(rest) - 1)
            test, train = part.hold_out(size, "cv")
            folds.append((rest[train], rest[test]))
            rest = np.delete(rest, test)
        return folds

    def mean(self, losses: Vector, rows: Subset) -> Evidence:
        kept = np.asarray(losses[rows], dtype=float)
        inputs = tally(kept, self.n_levels) if kept.size else {"values": [], "counts": []}
        exact = float(kept.mean()) if "floors" in inputs else None
        # How many rows are in a subset is not known beforehand.
        whole = {} if isinstance(rows, slice) else {"n_rows": self.n_rows}
        n_stamps, note = int(self.units.max()) + 1, None
        if not whole and n_stamps <= min(_FEW_STAMPS, self.n_rows / 2):
            note = (
                f"These rows share {counted(n_stamps, 'time stamp')}. If a stamp's rows fail "
                "together, this says how those went, and not how likely a bad one was"
            )
        return Evidence("period", inputs | whole, kept.size, exact, note=note)


def as_times(time: Any, n_rows: int | None = None) -> Vector:
    """Return dates, in UTC where they have a zone, or else numbers."""
    values = as_column(time, "time", n_rows)
    if values.dtype.kind in "biuM":
        return values
    if values.dtype.kind == "m" or isinstance(values[0], timedelta):
        return np.asarray(values.astype("m8[us]") / np.timedelta64(1, "s"))
    if values.dtype.kind == "f" or isinstance(values[0], int | float):
        return as_numbers(values, "time")
    naive = [
        t.astimezone(UTC).replace(tzinfo=None) if getattr(t, "tzinfo", None) else t for t in values
    ]
    try:
        for text in naive:  # NumPy would take "20230923" for a year, and "" for no date
            if isinstance(text, str) and not _ISO_DATE.match(text):
                raise Refusal(f"{str(text)!r} is not written like 2024-01-31")
        return np.array(naive, "M8[us]")
    except (TypeError, ValueError) as error:
        raise Refusal(
            f"time must hold numbers or dates ({error}). Convert it first, as with "
            "pandas.to_datetime."
        ) from None


def _name_times(times: Vector) -> list[str]:
    if times.dtype.kind == "M":
        unit: Any = next(
            u
            for u in ("D", "m", "s", "auto")
            if u == "auto" or (times.astype(f"M8[{u}]") == times).all()
        )
        return [text.replace("T", " ") for text in np.datetime_as_string(times, unit).tolist()]
    return [str(int(time)) if time % 1 == 0 else repr(float(time)) for time in times.tolist()]
