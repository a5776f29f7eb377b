"""A monitor's running loss against its limit, and its evidence against its threshold."""

import textwrap

import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullLocator

from riskbound._base.inputs import Rows, Vector
from riskbound._base.words import counted, plain
from riskbound.evaluation.log_monitoring import LogMonitoring
from riskbound.evaluation.monitor import Monitoring
from riskbound.report.chart import INK, MUTED, RULE, shorten, style_axes

_LINE, _LIMIT, _ALARM = "#17558c", "#9a5b00", "#b3261e"
_MOST_CLAIMS, _MOST_POINTS = 6, 1500


def plot_monitor(result: Monitoring | LogMonitoring, *, figure: Figure | None = None) -> Figure:
    """Plot, for each claim, the running mean beside the evidence, with any alarm marked.

    Parameters
    ----------
    result : Monitoring or LogMonitoring
        From :func:`riskbound.monitor` or :func:`riskbound.monitor_table`. Of more than six claims,
        those with the most evidence are drawn.
    figure : matplotlib.figure.Figure, optional
        An empty figure, which is resized; by default a new pyplot one.

    Returns
    -------
    matplotlib.figure.Figure
    """
    title, panels = result.headline, list[tuple[Monitoring, Vector, str]]()
    if isinstance(result, Monitoring):
        panels, across = [(result, np.arange(1, result.values.size + 1), "row")], "row"
    else:
        places, watches = result.places, list(result.watches)
        x, across = (places.lines, places.unit) if places.times is None else (places.times, "time")
        if len(watches) > _MOST_CLAIMS:
            title += f" Drawn: the {_MOST_CLAIMS} of {len(watches):,} claims with most evidence."
            watches = sorted(watches, key=lambda w: -w.result.evidence.max())[:_MOST_CLAIMS]
        panels = [(watch.result, x[watch.ends], watch.unit) for watch in watches]
    if figure is None:
        from matplotlib import pyplot

        figure = pyplot.figure()
    figure.set_size_inches(10, 0.9 + 2.5 * len(panels))
    figure.set_layout_engine("constrained")
    wrapped = textwrap.fill(plain(title), 110)
    figure.suptitle(wrapped, x=0.01, ha="left", size=11, weight="bold", color=INK, parse_math=False)
    grid = figure.subplots(len(panels), 2, sharex=True, squeeze=False)
    for (left, right), (each, at, unit) in zip(grid, panels, strict=True):
        _draw_mean(left, each, at, unit)
        _draw_evidence(right, each, at)
        for ax in (left, right):
            _finish(ax, each, at)
        right.legend(fontsize=8, loc="best", framealpha=0.9, edgecolor=RULE)
    for ax in grid[-1]:
        ax.set_xlabel(across, color=MUTED, size=9)
    return figure


def _draw_mean(ax: Axes, result: Monitoring, x: Vector, unit: str) -> None:
    n = result.values.size
    width = max(min(10, n // 3), n // 20, 1)
    if result.alarm_at and result.rise_at:  # or a short bad spell would be averaged away
        width = min(width, 2 * (result.alarm_at - result.rise_at + 1))
    totals, counts = (np.r_[0, np.cumsum(each * result.sizes)] for each in (result.values, 1))
    means = (totals[width:] - totals[:-width]) / (counts[width:] - counts[:-width])
    shown = _outline(means)
    ax.plot(x[width - 1 :][shown], means[shown], color=_LINE, lw=1.2, marker="." if n < 30 else "")
    limit = ax.axhline(
        result.limit, color=_LIMIT, ls="--", lw=1, label=f"limit {result.limit_text}"
    )
    ax.legend(handles=[limit], fontsize=8, loc="best", framealpha=0.9, edgecolor=RULE)
    if result.style == "percent":
        ax.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{100 * value:.6g}%"))
    title = f"{shorten(result.quantity, 40)}: mean of the last {counted(width, unit)}"
    ax.set_title(title, loc="left", size=9, color=INK, parse_math=False)


def _draw_evidence(ax: Axes, result: Monitoring, x: Vector) -> None:
    shown = _outline(result.evidence)
    marker = "." if len(shown) < 30 else ""
    ax.plot(x[shown], result.evidence[shown], color=_LINE, lw=1.2, marker=marker)
    ax.axhline(
        result.threshold, color=_LIMIT, ls="--", lw=1, label=f"rings at {result.threshold:.6g}"
    )
    ax.set_yscale("log")
    top = result.threshold * (100 if result.alarm_at else 5)
    ax.set_ylim(min(1.0, float(result.evidence.min())) / 2, top)
    ax.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,g}"))
    ax.yaxis.set_minor_locator(NullLocator())
    ax.set_title("evidence against the limit", loc="left", size=9, color=INK)


def _finish(ax: Axes, result: Monitoring, x: Vector) -> None:
    if result.alarm_at and result.rise_at:
        ax.axvline(x[result.rise_at - 1], color=MUTED, ls=":", lw=1, label="estimated start")
        ax.axvline(x[result.alarm_at - 1], color=_ALARM, lw=1.2, zorder=1, label="alarm")
    if x.dtype.kind == "M":
        locator = AutoDateLocator(minticks=3, maxticks=7)  # type: ignore[no-untyped-call]
        ax.xaxis.set_major_locator(locator)
        ax.xaxis.set_major_formatter(ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
    else:
        ax.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10], integer=True))
        ax.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.12g}"))
    style_axes(ax)
    ax.grid(axis="y", color=RULE, linewidth=0.6)


def _outline(values: Vector) -> Rows:
    """Thin a long series to the lowest and highest point of each stretch, so no peak is lost."""
    size = -(-values.size // _MOST_POINTS)
    stretches = np.pad(values, (0, -values.size % size), "edge").reshape(-1, size)
    offsets = size * np.arange(len(stretches))
    ends = [offsets + stretches.argmin(axis=1), offsets + stretches.argmax(axis=1)]
    return np.unique(np.concatenate([*ends, [0, values.size - 1]]))
