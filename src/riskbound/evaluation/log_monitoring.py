"""What watching a certificate's claims on a log found, and where in the log."""

import json
from dataclasses import dataclass
from typing import Any

import numpy as np

from riskbound._base.inputs import Floats, Rows, Vector
from riskbound._base.words import counted
from riskbound.certificate import Claim
from riskbound.evaluation.monitor import Monitoring, describe_false_alarms, describe_silence


@dataclass(frozen=True, kw_only=True, eq=False)
class Places:
    """Where a log's labelled rows stand, in the order in which they were watched.

    Attributes
    ----------
    rows : array
        Each one's number among the log's data rows, from 1.
    lines : array
        Its line in the file, or its row in the sheet or frame, from 1; ``unit`` says which.
    times : array or None
    """

    rows: Rows
    lines: Vector
    unit: str
    times: Vector | None

    def time(self, at: int) -> str | None:
        """Spell the time of the row at position ``at``."""
        if self.times is None:
            return None
        time = self.times[at]
        if self.times.dtype.kind == "M":
            return str(np.datetime_as_string(time, "auto")).replace("T", " ")
        return f"{time:.15g}"

    def name(self, at: int) -> str:
        """Say where the row at position ``at`` is: "line 171 (2024-03-01)"."""
        place = f"{self.unit} {self.lines[at]}"
        if self.times is None:
            return place
        return f"{place} ({'' if self.times.dtype.kind == 'M' else 'time '}{self.time(at)})"

    def as_dict(self, at: int | None) -> dict[str, Any] | None:
        """Return the same for JSON."""
        if at is None:
            return None
        return {"row": int(self.rows[at]), "line": int(self.lines[at]), "time": self.time(at)}


@dataclass(frozen=True, kw_only=True, eq=False)
class Watch:
    """One claim's alarm. ``result`` counts steps, each of which is one ``unit``.

    ``starts`` and ``ends`` are each step's first and last position among the :class:`Places`.
    ``rings_singly`` is whether only the averaging of shared time stamps keeps it silent.
    """

    claim: Claim
    result: Monitoring
    unit: str
    starts: Rows
    ends: Rows
    rings_singly: bool

    @property
    def alarm(self) -> int | None:
        """The position of the row that rang the alarm."""
        return int(self.ends[step - 1]) if (step := self.result.alarm_at) else None

    @property
    def rise(self) -> int | None:
        """The position of the row at which the change seems to have begun."""
        return int(self.starts[step - 1]) if (step := self.result.rise_at) else None


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class LogMonitoring:
    """Whether and where a log showed that a certified bound stopped holding.

    No alarm is no guarantee: the alarm only collects evidence against the bounds.

    Attributes
    ----------
    watches : tuple of Watch
        One for each claim that was watched; its ``result`` is a :class:`Monitoring`.
    unwatched : dict of str to str
        The other claims, each with the reason.
    n_unlabelled : int
        The rows that were skipped.
    """

    watches: tuple[Watch, ...]
    unwatched: dict[str, str]
    places: Places
    n_unlabelled: int
    confidence_level: float
    notes: tuple[str, ...]

    @property
    def first(self) -> Watch:
        """The watch that rang first; without an alarm, the first of all."""
        return min(self.watches, key=lambda each: np.inf if each.alarm is None else each.alarm)

    @property
    def alarm_at(self) -> int | None:
        """The log's data row, from 1, at which the first alarm rang."""
        return None if (at := self.first.alarm) is None else int(self.places.rows[at])

    @property
    def evidence(self) -> Floats:
        """The evidence after each step of :attr:`first`."""
        return self.first.result.evidence

    @property
    def headline(self) -> str:
        """The result in a sentence or two."""
        if (at := self.first.alarm) is not None:
            result, n_more = self.first.result, sum(w.alarm is not None for w in self.watches) - 1
            more = f" {counted(n_more, 'other claim')} rang too." if n_more else ""
            where = self.places.name(at)
            return f"Alarm at {where}: the {result.quantity} has been {result.breach}.{more}"
        extent = counted(len(self.places.rows), "labelled row")
        silence = describe_silence(extent, [watch.result for watch in self.watches])
        if any(watch.rings_singly for watch in self.watches):
            silence += " It would ring if rows that share a time stamp counted as independent."
        if not self.unwatched:
            return silence
        names = [*self.unwatched][:3] + ["more"] * (len(self.unwatched) > 3)
        return f"{silence} Not watched: {', '.join(names)}."

    def __str__(self) -> str:
        lines = [self.headline, *map(self._describe, self.watches)]
        lines += [f"{name}: not watched, as {why}." for name, why in self.unwatched.items()]
        if self.alarm_at:
            lines.append(describe_false_alarms(1 - self.confidence_level))
        return "\n".join([*lines, *self.notes])

    def __repr__(self) -> str:
        return f"<LogMonitoring: {self.headline}>"

    def to_json(self) -> str:
        """Return the findings as JSON text, without the values of single rows."""
        document = {
            "headline": self.headline,
            "alarm": self.places.as_dict(self.first.alarm),
            "confidence_level": self.confidence_level,
            "n_labelled": len(self.places.rows),
            "n_unlabelled": self.n_unlabelled,
            "claims": [self._as_dict(watch) for watch in self.watches],
            "unwatched": self.unwatched,
            "notes": self.notes,
        }
        return json.dumps(document, indent=2, allow_nan=False)

    def _describe(self, watch: Watch) -> str:
        result = watch.result
        steps = counted(result.values.size, watch.unit)
        opening = f"{result.quantity} (limit {result.limit_text}, {steps}):"
        if watch.alarm is None or watch.rise is None:
            measured = result.shown(result.measured)
            return f"{opening} no alarm. Measured {measured}. {result.describe_evidence()}"
        change = result.describe_change(self.places.name(watch.rise))
        return f"{opening} alarm at {self.places.name(watch.alarm)}. {change}"

    def _as_dict(self, watch: Watch) -> dict[str, Any]:
        result = watch.result
        numbers = ("quantity", "limit", "measured", "before", "since", "delta", "threshold")
        return {
            "metric": watch.claim.metric,
            "of": watch.claim.of,
            **{name: getattr(result, name) for name in numbers},
            "peak_evidence": float(result.evidence.max()),
            "n": result.values.size,
            "unit": watch.unit,
            "alarm": self.places.as_dict(watch.alarm),
            "rise": self.places.as_dict(watch.rise),
        }
