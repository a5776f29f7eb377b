"""The one kind of chart that every plot is: rows of a label, a mark on a scale, and a value.

Labels and values are drawn inside the Axes, so that a chart needs no layout engine and fits any
Axes that it is given. In a narrow one they go above the mark, and otherwise on either side of it.
"""

import math
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from riskbound._base.words import plain

INK, MUTED, RULE = "#1c2733", "#5b6875", "#e3e8ed"
_STRONG, _SOFT, _GREY, _REFERENCE = "#17558c", "#b9d5ec", "#d9dee3", "#9a5b00"
_FONT_POINTS = 10
_LETTER_INCHES = 0.58 * _FONT_POINTS / 72  # an ordinary letter, in a generous sans-serif font
_STACK_BELOW_INCHES = 4.5
AXIS_INCHES = 0.55
ROWS_PER_FIGURE = 16  # a figure cannot break across printed pages, and two such fill one


@dataclass(frozen=True, kw_only=True)
class Row:
    """One line of a chart. ``ends`` are the ends of ``span`` that get a firm stroke."""

    label: str
    value: str
    span: tuple[float, float] | None = None
    ends: tuple[float, ...] = ()
    point: float | None = None
    bold: bool = False
    faint: bool = False
    remark: str | None = None  # written where the mark would be


@dataclass(frozen=True, kw_only=True)
class Chart:
    """Rows on one scale, which runs over ``limits``. ``reference`` is a dashed line.

    A chart that ``is_whole`` is never cut into several figures, and sets many rows closer.
    """

    rows: Sequence[Row]
    limits: tuple[float, float]
    axis_label: str
    percent: bool = False
    whole_numbers: bool = False
    reference: float | None = None
    is_whole: bool = False

    def height(self, width: float) -> float:
        """The inches that the rows need in an Axes ``width`` inches wide, without the axis."""
        side_by_side = 0.18 if self.is_whole and len(self.rows) > ROWS_PER_FIGURE else 0.3
        return len(self.rows) * (0.46 if width < _STACK_BELOW_INCHES else side_by_side)

    def draw(self, ax: Axes) -> Axes:
        """Draw on ``ax``, whose x is then in the scale's units and y the row's position."""
        width = ax.bbox.width / ax.figure.dpi
        stacked = width < _STACK_BELOW_INCHES
        letters = width / _LETTER_INCHES
        value_letters = max((_width(row.value) for row in self.rows), default=0) + 2
        label_letters = max((_width(row.label) for row in self.rows), default=0) + 2.5
        # Shares of the width, before and after the scale.
        right = 0.04 if stacked else min(max(0.2, value_letters / letters), 0.45)
        left = 0.04 if stacked else min(max(0.26, label_letters / letters), 0.66 - right)
        low, high = self.limits
        unit = (high - low) / (1 - left - right)
        ax.set_xlim(low - left * unit, high + right * unit)
        ax.set_ylim(max(len(self.rows), 1) - 0.5, -0.5)
        self._draw_axis(ax, (left + 1 - right) / 2, stacked)
        self._draw_marks(ax, 0.22 if stacked else 0.0)
        for position, row in enumerate(self.rows):
            y = position - (0.2 if stacked else 0)
            room = letters - _width(row.value) - 2 if stacked else left * letters - 2
            style = {"weight": "bold" if row.bold else "normal"}
            _write(ax, 0, y, shorten(row.label, room), color=INK, **style)
            _write(ax, 1, y, row.value, ha="right", color=MUTED if row.faint else INK, **style)
            if row.remark:
                text = shorten(row.remark, letters * (1 - left - right))
                _write(ax, left, position + (0.2 if stacked else 0), text, color=MUTED, size=9)
        return ax

    def _draw_axis(self, ax: Axes, middle: float, stacked: bool) -> None:
        low, high = self.limits
        locator = MaxNLocator(4 if stacked else 5, steps=[1, 2, 5, 10], integer=self.whole_numbers)
        slack = (high - low) * 1e-9
        ticks = [
            t + 0.0 for t in locator.tick_values(low, high) if low - slack <= t <= high + slack
        ]
        if self.whole_numbers:
            ticks = sorted({math.ceil(low), *ticks})
        shown = [f"{100 * t:.10g}%" if self.percent else f"{t:,.10g}" for t in ticks]
        ax.set_xticks(ticks, shown)
        ax.set_yticks([])
        ax.tick_params(axis="x", colors=MUTED, labelsize=9, length=3)
        ax.spines[["left", "top", "right"]].set_visible(False)
        ax.spines["bottom"].set(bounds=(low, high), color=MUTED, linewidth=0.6)
        label = shorten(self.axis_label, ax.bbox.width / ax.figure.dpi / _LETTER_INCHES)
        ax.set_xlabel(label, x=middle, color=MUTED, size=9, parse_math=False, usetex=False)
        ax.grid(False)
        if not stacked:
            ax.grid(axis="x", color=RULE, linewidth=0.6)
            ax.set_axisbelow(True)

    def _draw_marks(self, ax: Axes, offset: float) -> None:
        low, high = self.limits
        rows = [(position + offset, row) for position, row in enumerate(self.rows)]
        if offset:  # in place of a grid, which would run through the labels
            ax.hlines([y for y, row in rows if not row.remark], low, high, RULE, linewidth=0.8)
        spans = [(y, row.span, row.faint) for y, row in rows if row.span]
        ax.hlines(
            [y for y, _, _ in spans],
            [max(low, span[0]) for _, span, _ in spans],
            [min(high, span[1]) for _, span, _ in spans],
            colors=[_GREY if faint else _SOFT for _, _, faint in spans],
            linewidth=9,
        )
        for side, edge, marker in ((0, low, "<"), (1, high, ">")):  # a bar that runs off the scale
            cut = [
                (edge, y) for y, span, faint in spans if not (faint or low <= span[side] <= high)
            ]
            _mark(ax, cut, marker=marker, markersize=13, markeredgewidth=0, color=_SOFT)
        ends = [(end, y) for y, row in rows for end in row.ends]
        _mark(ax, ends, marker="|", markersize=13, markeredgewidth=2, color=_STRONG)
        points = [(row.point, y) for y, row in rows if row.point is not None]
        _mark(ax, points, marker="o", markersize=6, markeredgecolor="white", color=INK)
        if self.reference is not None:
            reach = 0.2 if offset else 0.5
            tops, bottoms = ([y + side * reach for y, _ in rows] for side in (-1, 1))
            ax.vlines(
                [self.reference] * len(rows), tops, bottoms, _REFERENCE, "dashed", linewidth=1
            )


def _mark(ax: Axes, places: list[tuple[float, float]], **style: Any) -> None:
    if places:
        ax.plot(*zip(*places, strict=True), linestyle="none", clip_on=False, **style)


def _write(ax: Axes, x: float, y: float, text: str, **style: Any) -> None:
    style.setdefault("size", _FONT_POINTS)
    style.setdefault("va", "center_baseline")
    ax.text(x, y, text, transform=ax.get_yaxis_transform(), parse_math=False, usetex=False, **style)


def shorten(text: str, room: float) -> str:
    """Fit text on one line of ``room`` letters. The middle goes: labels differ at the ends."""
    text = plain(text).replace("\n", "\\n")
    if _width(text) <= room:
        return text
    head, tail = (
        sum(width <= room / 2 - 1 for width in accumulate(map(_width, letters)))
        for letters in (text, reversed(text))
    )
    return f"{text[:head]}…{text[len(text) - tail :]}"


def _width(text: str) -> float:
    return sum(
        1.8
        if letter in "MWmw@%" or unicodedata.east_asian_width(letter) in "WF"
        else 1.25
        if letter.isupper()
        else 0.6
        if letter in " .,:;()'ijlft"
        else 1
        for letter in text
    )


def style_axes(ax: Axes) -> None:
    """Give a plot with two scales its thin, grey frame and ticks."""
    ax.tick_params(colors=MUTED, labelsize=9, length=3)
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set(color=MUTED, linewidth=0.6)
