"""Charts as SVG to put in a page: the same bytes each time, whatever the caller's style."""

import io
import re
import threading
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Protocol

from markupsafe import Markup
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from riskbound._base.held_warnings import ignoring_warnings
from riskbound.report.chart import AXIS_INCHES, ROWS_PER_FIGURE, Chart
from riskbound.report.text_widths import with_fixed_widths

_STYLE_LOCK = threading.Lock()  # a style belongs to the whole process
_WIDTHS_INCHES = {"wide": 7.6, "narrow": 3.5}


class Drawing(Protocol):
    """What can be drawn to a width: a :class:`Chart`, or a plot of its own kind."""

    def height(self, width: float) -> float: ...
    def draw(self, ax: Axes) -> Axes: ...


def inline_figures(chart: Chart) -> Iterator[dict[str, Markup]]:
    """Yield the chart a printed page's worth at a time, each drawn "wide" and "narrow"."""
    n_figures = 1 if chart.is_whole else -(-len(chart.rows) // ROWS_PER_FIGURE)
    for index in range(n_figures):
        start, stop = (len(chart.rows) * i // n_figures for i in (index, index + 1))
        yield inline_figure(replace(chart, rows=chart.rows[start:stop]))


def inline_figure(chart: Drawing) -> dict[str, Markup]:
    """Draw one figure "wide" and "narrow"."""
    return {name: _svg(chart, width) for name, width in _WIDTHS_INCHES.items()}


def _svg(chart: Drawing, width: float) -> Markup:
    settings: Any = {
        # The browser draws the text, in any script, and a reader can search and copy it.
        "svg.fonttype": "none",
        "svg.hashsalt": ascii((chart, width)),  # ids differ between figures, not between runs
    }
    quiet = ignoring_warnings(UserWarning, "Glyph .* missing from|Matplotlib currently does not")
    with _STYLE_LOCK, style.context(["default", settings]), quiet:
        height = chart.height(width) + AXIS_INCHES
        figure = Figure(figsize=(width, height))
        chart.draw(figure.add_axes((0, AXIS_INCHES / height, 1, 1 - AXIS_INCHES / height)))
        buffer = io.StringIO()
        nothing = dict.fromkeys(["Creator", "Date", "Format", "Type"])
        figure.savefig(buffer, format="svg", metadata=nothing, transparent=True)
    svg = with_fixed_widths(buffer.getvalue())
    # Every figure numbers its groups from 1, and a page's ids must differ. Nothing refers to these.
    return Markup(re.sub(r'<g id="[^"]*"', "<g", svg[svg.index("<svg") :]))
