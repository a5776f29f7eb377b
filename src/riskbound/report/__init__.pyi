from .monitor_plot import plot_monitor
from .page import render_report
from .plots import plot_calibration, plot_intervals, plot_leaderboard, plot_ranks, plot_survey
from .reliability import calibration_bins
from .trade_off import plot_trade_off

__all__ = [
    "calibration_bins",
    "plot_calibration",
    "plot_intervals",
    "plot_leaderboard",
    "plot_monitor",
    "plot_ranks",
    "plot_survey",
    "plot_trade_off",
    "render_report",
]
