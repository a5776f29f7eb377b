"""Certificates, comparisons, leaderboards and surveys as Matplotlib plots."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from matplotlib.axes import Axes

from riskbound._base.refusal import Refusal
from riskbound.certificate import Certificate
from riskbound.metrics import metric_named
from riskbound.report import charts
from riskbound.report.chart import AXIS_INCHES, Chart
from riskbound.report.reliability import Reliability, calibration_bins

if TYPE_CHECKING:
    from riskbound.evaluation.comparison import Comparison

_WIDTH_INCHES = 7.5


def plot_intervals(
    certificate: Certificate, *, metric: str | None = None, ax: Axes | None = None
) -> Axes:
    """Plot each claim: a bar for the interval, a stroke at its claimed end, a dot at the estimate.

    Parameters
    ----------
    certificate : Certificate
    metric : str, optional
        Plot only this metric's claims.
    ax : matplotlib.axes.Axes, optional
        By default, that of a new pyplot figure tall enough for the rows.

    Returns
    -------
    matplotlib.axes.Axes
        Metrics on different scales get a panel each, in ``ax.child_axes``.
    """
    claims = [claim for claim in certificate.claims if metric in (None, claim.metric)]
    if not claims:
        metrics = ", ".join(dict.fromkeys(repr(claim.metric) for claim in certificate.claims))
        raise Refusal(f"The certificate has no claim about {metric!r}. It has: {metrics}.")
    return _plot([charts.intervals(group) for group in charts.by_scale(claims)], ax)


def plot_calibration(
    certificate: Certificate, *, subgroup: str | None = None, ax: Axes | None = None
) -> Axes:
    """Plot how often each bin of probabilities came true: measured as a point, bounded as a bar.

    Parameters
    ----------
    certificate : Certificate
        One with a claim on ``calibration_error``.
    subgroup : str, optional
        Such as ``"sex=F"``; by default, everyone.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes
    """
    bins = calibration_bins(certificate, subgroup=subgroup)
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.figure(figsize=(5.6, 5.2)).add_axes((0.15, 0.11, 0.8, 0.86))
    return Reliability(tuple(bins)).draw(ax)


def plot_ranks(comparison: "Comparison", *, ax: Axes | None = None) -> Axes:
    """Plot the ranks that each model could hold, with those that could be best in bold.

    Parameters
    ----------
    comparison : Comparison
        What :func:`riskbound.compare` returns.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes
    """
    return _plot([charts.ranks(comparison.ranks)], ax)


def plot_leaderboard(
    leaderboard: Sequence[Mapping[str, Any]], *, metric: str = "score", ax: Axes | None = None
) -> Axes:
    """Plot the scores by which a model was chosen. They are not guarantees.

    Parameters
    ----------
    leaderboard : sequence of mapping
        Best first, each with ``name`` and ``score`` (or None), and perhaps ``chosen`` and
        ``remark``.
    metric : str
        What the scores are, for the axis. A metric's name also sets how they are shown.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes
    """
    return _plot([charts.leaderboard(leaderboard, metric, metric_named(metric).style)], ax)


def plot_survey(
    rows: Iterable[Mapping[str, Any]], constant: float | None = None, *, ax: Axes | None = None
) -> Axes:
    """Plot each family's bound. ``rows`` is a survey's ``table``.

    Parameters
    ----------
    rows : iterable of mapping
        Each with ``family``, ``metric`` and ``bound``, or a ``bound`` of None and a ``reason``.
        A ``measured`` value is drawn as a dot.
    constant : float, optional
        What a constant predictor scores, drawn as a dashed line.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes
    """
    return _plot([charts.survey(list(rows), constant)], ax)


def _plot(panels: Sequence[Chart], ax: Axes | None) -> Axes:
    is_new = ax is None
    width = _WIDTH_INCHES if ax is None else ax.bbox.width / ax.figure.dpi
    heights = [panel.height(width) + AXIS_INCHES for panel in panels]
    total = sum(heights) - AXIS_INCHES  # the last panel's axis hangs below the Axes
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.figure(figsize=(width + 0.4, total + AXIS_INCHES + 0.4)).add_subplot()
    if is_new:
        across, down = width + 0.4, total + AXIS_INCHES + 0.4
        ax.set_position((0.2 / across, AXIS_INCHES / down, width / across, total / down))
    if len(panels) == 1:
        return panels[0].draw(ax)
    ax.set_axis_off()
    top = total
    for panel, height in zip(panels, heights, strict=True):
        rows_height = height - AXIS_INCHES
        panel.draw(ax.inset_axes((0, (top - rows_height) / total, 1, rows_height / total)))
        top -= height
    return ax
