from .monitor_plot import plot_monitor
from .page import render_report
from .plots import plot_intervals, plot_leaderboard, plot_ranks, plot_survey

__all__ = [
    "plot_intervals",
    "plot_leaderboard",
    "plot_monitor",
    "plot_ranks",
    "plot_survey",
    "render_report",
]
