"""Watch a model's losses, in the order they came, for evidence that a limit stopped holding."""

from dataclasses import dataclass
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from riskbound._base.formatting import Style, format_chance, format_number
from riskbound._base.inputs import Floats, Rows, as_column, as_numbers
from riskbound._base.refusal import Refusal
from riskbound._base.words import counted
from riskbound.bounds.alarm import HORIZON, alarm_evidence, rise_start
from riskbound.bounds.budget import Budget
from riskbound.metrics.metric import Stream
from riskbound.metrics.ranges import rescale


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Monitoring:
    """Whether and where a stream of losses showed its risk to be beyond ``limit``.

    No alarm is no guarantee: the alarm only collects evidence against the limit.

    Attributes
    ----------
    alarm_at : int or None
        The first row, from 1, at which ``evidence`` reached ``threshold``.
    rise_at : int or None
        An estimate of the row at which the change began, if there is an alarm.
    values, evidence : array of shape (n_rows,)
        Each row's value of ``quantity``, and the evidence after it.
    sizes : array of shape (n_rows,)
        How many rows each value is the mean of: 1, unless a log's rows share time stamps.
    delta : float
        If the limit holds at every row, the most that the chance of ever ringing can be.
    """

    alarm_at: int | None
    rise_at: int | None
    values: Floats
    sizes: Rows
    evidence: Floats
    limit: float
    delta: float
    horizon: int
    quantity: str
    style: Style
    higher_is_better: bool
    limit_text: str

    @property
    def threshold(self) -> float:
        """The evidence at which the alarm rings."""
        return 1 / self.delta

    @property
    def measured(self) -> float:
        """The mean over all rows."""
        return self._mean(0)

    @property
    def before(self) -> float | None:
        """The mean before ``rise_at``, if there are such rows."""
        return self._mean(0, self.rise_at - 1) if self.rise_at and self.rise_at > 1 else None

    @property
    def since(self) -> float | None:
        """The mean from ``rise_at`` to the last row."""
        return self._mean(self.rise_at - 1) if self.rise_at else None

    def _mean(self, start: int, end: int | None = None) -> float:
        return float(np.average(self.values[start:end], weights=self.sizes[start:end]))

    @property
    def standard_error(self) -> float:
        """Of ``measured``, if the values were independent. It is no guarantee."""
        return float(np.linalg.norm(self.sizes * (self.values - self.measured)) / self.sizes.sum())

    @property
    def looks_worse(self) -> bool:
        """Whether the mean over all rows is beyond the limit, which may be luck."""
        gap = self.measured - self.limit
        return (-gap if self.higher_is_better else gap) > 1e-12 * abs(self.limit)

    @property
    def breach(self) -> str:
        """The side of the limit that hurts, in words: "above the limit of 10%"."""
        return f"{'below' if self.higher_is_better else 'above'} the limit of {self.limit_text}"

    def shown(self, value: float) -> str:
        """Show a measured value, with enough digits to tell it from the limit."""
        return format_number(value, self.style, margin=abs(value - self.limit))

    def describe_change(self, start: str) -> str:
        """Say what was measured around an alarm whose rise began at the place ``start``."""
        until = self.shown(self._mean((self.rise_at or 1) - 1, self.alarm_at))
        since = f"{self.shown(self.since or 0.0)} since ({until} up to the alarm)"
        if self.before is None:
            return f"It seems to have been so from the start: measured {since}."
        return f"It began at about {start}: measured {self.shown(self.before)} before, and {since}."

    @property
    def headline(self) -> str:
        """The result in a sentence."""
        if self.alarm_at:
            return f"Alarm at row {self.alarm_at:,}: the {self.quantity} has been {self.breach}."
        return describe_silence(counted(self.values.size, "row"), [self])

    def __str__(self) -> str:
        if self.alarm_at:
            detail = self.describe_change(f"row {self.rise_at:,}")
            return "\n".join([self.headline, detail, describe_false_alarms(self.delta)])
        measured = f"Measured {self.shown(self.measured)}, against a limit of {self.limit_text}."
        return f"{self.headline}\n{measured} {self.describe_evidence()}"

    def describe_evidence(self) -> str:
        """Say how near the alarm came to ringing."""
        peak, needed = format_number(float(self.evidence.max())), f"{self.threshold:,.6g}"
        return f"The evidence peaked at {peak}; the alarm rings at {needed}."

    def __repr__(self) -> str:
        return f"<Monitoring: {self.headline}>"


def monitor(
    losses: ArrayLike,
    limit: float = 0.1,
    *,
    loss_range: tuple[float, float] | None = None,
    confidence_level: float = 0.95,
    horizon: int = HORIZON,
) -> Monitoring:
    """Ring an alarm once losses show that a model's risk has been above ``limit``.

    A row's risk is its expected loss given all earlier rows. If it is never above ``limit``, the
    chance of an alarm is at most ``1 - confidence_level``, however long the stream, however often
    you look, and however the rows depend on each other. No alarm certifies nothing.

    Parameters
    ----------
    losses : array of shape (n_rows,)
        Every loss since watching began, each once, in the order they came. Neither that order nor
        which rows got a label may depend on the losses.
    limit : float
        In the losses' units, and fixed beforehand; usually a certified bound.
    loss_range : (float, float)
        Limits that hold for every possible row. It may be left out if every loss is 0 or 1.
    confidence_level : float
    horizon : int
        About how many rows you expect, fixed beforehand. It is no deadline, and matters little.

    Notes
    -----
    The evidence is the wealth of bets against the limit, one begun at each row, whose capitals sum
    to 1. While the limit holds no bet gains on average, so the wealth is a nonnegative
    supermartingale, and by Ville's inequality it ever reaches ``1 / delta`` with probability at
    most ``delta``. :func:`riskbound.bounds.alarm_evidence` has the proof in full.

    Examples
    --------
    >>> print(monitor([0] * 500 + [0, 1] * 50, limit=0.1).headline)
    Alarm at row 524: the expected loss has been above the limit of 10%.
    """
    values = as_numbers(as_column(losses, "losses"), "losses")
    unit, (low, high) = rescale(values, loss_range, "losses", "loss_range")
    if not isinstance(limit, Real) or not low < limit < high:
        raise Refusal(
            f"The limit must lie strictly between {low:g} and {high:g}, the least and greatest "
            f"loss, not {limit!r}. For 10% give 0.1."
        )
    style: Style = "percent" if loss_range is None else "plain"
    return watch_stream(
        Stream(unit, float(limit), (low, high), "expected loss", style),
        Budget.from_confidence(confidence_level),
        horizon,
    )


def watch_stream(
    stream: Stream,
    budget: Budget,
    horizon: int,
    limit_text: str | None = None,
    sizes: Rows | None = None,
) -> Monitoring:
    """Run the alarm on all of a stream's losses, each of which is a mean of ``sizes`` rows.

    A small step must not weigh as much as a large one. So each is moved toward the limit, to its
    size's share of the largest so far. If its mean was within the limit, it still is.
    """
    losses, (at_zero, at_one) = np.asarray(stream.losses, dtype=float), stream.scale
    delta = float(f"{budget.delta:.14g}")  # undoes the rounding of exp(log(0.05))
    weighted, limit = losses, stream.unit_limit
    if sizes is None:
        sizes = np.broadcast_to(1, losses.shape)
    elif sizes.max() > 1:
        weighted = np.clip(limit + (losses - limit) * sizes / np.maximum.accumulate(sizes), 0, 1)
    evidence = alarm_evidence(weighted, limit, horizon=horizon)
    first = int(np.argmax(evidence >= 1 / delta))
    alarm_at = first + 1 if evidence[first] >= 1 / delta else None
    values = at_zero + (at_one - at_zero) * losses
    values.flags.writeable = evidence.flags.writeable = False
    exact = f"{100 * stream.limit:.4g}%" if stream.style == "percent" else f"{stream.limit:.6g}"
    return Monitoring(
        alarm_at=alarm_at,
        rise_at=alarm_at and rise_start(weighted[:alarm_at], limit),
        values=values,
        sizes=sizes,
        evidence=evidence,
        limit=stream.limit,
        delta=delta,
        horizon=int(horizon),
        quantity=stream.quantity,
        style=stream.style,
        higher_is_better=at_zero > at_one,
        limit_text=limit_text or exact,
    )


def describe_silence(extent: str, results: list[Monitoring]) -> str:
    """Give the headline for no alarm, which must not read as a guarantee."""
    if worse := next((each for each in results if each.looks_worse), None):
        return (
            f"No alarm yet in {extent}, but the {worse.quantity} measured "
            f"{worse.shown(worse.measured)}, {worse.breach}."
        )
    holds = "the limit holds" if len(results) == 1 else "the limits hold"
    return f"No alarm in {extent}. That is no guarantee that {holds}."


def describe_false_alarms(delta: float) -> str:
    """Say what an alarm is worth."""
    return (
        "Had the risk stayed within its limit throughout, the chance of ever ringing would be at "
        f"most {format_chance(delta)}. A bad spell can ring it even if the overall mean is within."
    )
