"""The report that an auditor reads, and its plots."""

from riskbound.report.monitor_plot import plot_monitor
from riskbound.report.page import render_report
from riskbound.report.plots import plot_intervals, plot_leaderboard, plot_ranks, plot_survey

__all__ = [
    "plot_intervals",
    "plot_leaderboard",
    "plot_monitor",
    "plot_ranks",
    "plot_survey",
    "render_report",
]
