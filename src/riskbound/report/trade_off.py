"""What other thresholds would have measured, beside the one that is certified."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator

from riskbound._base.refusal import Refusal
from riskbound.certificate import Certificate, Claim
from riskbound.certificate.view import format_bound
from riskbound.evaluation.cut import TRADE_OFF, Counts, Cut
from riskbound.metrics import Metric, metric_named
from riskbound.metrics.answered import ANSWERED, Answered
from riskbound.metrics.rates import PRECISION, RECALL, SPECIFICITY, Rate
from riskbound.report.chart import INK, MUTED, RULE, style_axes
from riskbound.report.svg import inline_figure

_LINE, _BOX = "#17558c", "#b9d5ec"
_PANEL_INCHES, _LABEL_INCHES, _SIDE_BY_SIDE_INCHES = 2.6, 0.62, 4.5
_FEWEST = 5  # rows past a threshold, for their rate to be drawn


@dataclass(frozen=True)
class Axis:
    """One rate along the curve, with its value and its guaranteed range at the threshold."""

    label: str
    values: tuple[float, ...]
    point: float
    span: tuple[float, float] | None

    @classmethod
    def of(cls, metric: Metric, claim: Claim | None, curve: Mapping[str, Any]) -> "Axis":
        """Read a rate off the stored counts."""
        wrong, n = Counts(*(np.array(curve[name]) for name in Counts._fields)).of(metric)
        rates = np.where(
            n >= max(1, min(_FEWEST, n[curve["at"]])), wrong / np.maximum(n, 1), np.nan
        )
        values = tuple(map(metric.from_error_rate, rates.tolist()))
        if claim is None or claim.estimate is None:
            return cls(metric.quantity(), values, values[curve["at"]], None)
        label = f"{metric.quantity()}: {format_bound(claim)}"
        return cls(label, values, claim.estimate, (claim.lower, claim.upper))

    @property
    def limits(self) -> tuple[float, float]:
        """A scale that keeps a rate near 0 or 1 readable."""
        marks = [self.point, *(self.span or ())]
        shown = [each for each in (*self.values, *marks) if np.isfinite(each)] or [0, 1]
        ends = [each for each in marks if np.isfinite(each)] or [0, 1]
        low = max(min(shown), 1 - max(4 * (1 - min(ends)), 0.05))
        high = min(max(shown), max(4 * max(ends), 0.05))
        margin = 0.03 * (high - low) or 0.01
        return low - margin, high + margin


@dataclass(frozen=True)
class TradeOff:
    """A panel for each pair of rates that pull against each other."""

    cut: Cut
    panels: tuple[tuple[Axis, Axis], ...]

    @classmethod
    def of(cls, certificate: Certificate, trail: Mapping[str, Any]) -> "TradeOff | None":
        """Return the plot for a certificate about a threshold, if ``trail`` has its curve."""
        if not ((cut := Cut.stored(certificate)) and (curve := trail.get(TRADE_OFF))):
            return None
        claims = [(metric_named(c.metric), c) for c in certificate.claims if c.subgroup is None]
        kinds: dict[object, tuple[Metric, Claim | None]] = {}
        for metric, claim in claims:
            if isinstance(metric, Rate | Answered):
                kinds.setdefault(_kind(metric), (metric, claim))

        def axis(metric: Metric) -> Axis:
            return Axis.of(*kinds.get(_kind(metric), (metric, None)), curve)

        judged = next((metric for metric, _ in kinds.values() if metric.by_prediction), PRECISION)
        if cut.abstains:
            return cls(cut, ((axis(ANSWERED), axis(judged)),) * isinstance(judged, Answered))
        found = RECALL if _kind(judged) == _kind(PRECISION) else SPECIFICITY
        return cls(cut, ((axis(RECALL), axis(SPECIFICITY)), (axis(found), axis(judged))))

    def figures(self) -> Any:
        """Yield the plot for a page. It is drawn only if that shows plots."""
        if self.panels:
            yield inline_figure(self)

    def height(self, width: float) -> float:
        """The inches that it needs above the last panel's axis."""
        n_rows = 1 if width >= _SIDE_BY_SIDE_INCHES else len(self.panels)
        return n_rows * (_PANEL_INCHES + _LABEL_INCHES) - _LABEL_INCHES

    def draw(self, ax: Axes) -> Axes:
        """Draw the panels inside ``ax``."""
        width, n = ax.bbox.width / ax.figure.dpi, len(self.panels)
        ax.set_axis_off()
        left, tall = _LABEL_INCHES / width, _PANEL_INCHES / self.height(width)
        for at, (x, y) in enumerate(self.panels):
            if width >= _SIDE_BY_SIDE_INCHES:
                place = (at / n + left, 0.0, 1 / n - left - 0.03, 1.0)
            else:
                place = (left, (n - 1 - at) * (1 - tall), 0.97 - left, tall)
            _draw_panel(ax.inset_axes(place), x, y)
        return ax


def plot_trade_off(certificate: Certificate, *, ax: Axes | None = None) -> Axes:
    """Plot the trade-off over thresholds, with a dot at the certified one and its guarantee shaded.

    Parameters
    ----------
    certificate : Certificate
        About a threshold, as it was made or as :func:`riskbound.verify` reads it from a run folder.
    ax : matplotlib.axes.Axes, optional
        By default, that of a new pyplot figure. The panels are in its ``child_axes``.
    """
    if (plot := TradeOff.of(certificate, certificate.trail)) is None:
        raise Refusal("This certificate is about no threshold, or was read without its run folder.")
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.figure(figsize=(7.6, 3.4)).add_axes((0.01, 0.18, 0.98, 0.78))
    return plot.draw(ax)


def _kind(metric: Metric) -> object:
    return metric.by_prediction, getattr(metric, "is_member", None)


def _draw_panel(ax: Axes, x: Axis, y: Axis) -> None:
    if x.span or y.span:
        (left, right), (bottom, top) = x.span or (0, 1), y.span or (0, 1)
        box = Rectangle((left, bottom), right - left, top - bottom, facecolor=_BOX, alpha=0.7)
        ax.add_patch(box)
    ax.plot(x.values, y.values, color=_LINE, linewidth=1.4)
    ax.plot([x.point], [y.point], "o", markersize=7, markeredgecolor="white", color=INK)
    ax.set(xlim=x.limits, ylim=y.limits, axisbelow=True)
    for drawn, axis in ((ax.xaxis, x), (ax.yaxis, y)):
        drawn.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        drawn.set_major_formatter(lambda tick, _: f"{100 * tick:.10g}%")
        drawn.set_label_text(axis.label, color=MUTED, size=9)
    style_axes(ax)
    ax.grid(color=RULE, linewidth=0.6)
