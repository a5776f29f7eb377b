"""The reliability plot: how often each bin of probabilities came true."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from riskbound._base.formatting import format_number
from riskbound._base.refusal import Refusal
from riskbound.bounds.calibration import bin_intervals
from riskbound.certificate import Certificate, Claim
from riskbound.certificate.assumptions import SET_TARGETS
from riskbound.metrics import metric_named
from riskbound.metrics.calibration import CalibrationError
from riskbound.report.chart import INK, MUTED, RULE, style_axes

_LINE, _BARS, _DIAGONAL = "#17558c", "#d5d9de", "#9a5b00"
_MARGIN_INCHES, _MOST_INCHES = 0.65, 4.2
_FLOOR = -0.24  # the bins' sizes are drawn between this and 0


class Bin(NamedTuple):
    """The rows whose probability is above ``start`` and at most ``end``; the first has 0 too.

    Attributes
    ----------
    n : int
    said, happened : float
        Their mean probability, and the share that came true. Both are measured.
    lower, upper : float
        Bounds on that share among new rows. They hold together with the certificate's claims.
    """

    start: float
    end: float
    n: int
    said: float
    happened: float
    lower: float
    upper: float

    @property
    def is_bounded(self) -> bool:
        """Whether its bounds rule anything out."""
        return (self.lower, self.upper) != (0, 1)


def calibration_bins(certificate: Certificate, *, subgroup: str | None = None) -> list[Bin]:
    """Return the bins behind a claim on ``calibration_error``, without the empty ones.

    Parameters
    ----------
    certificate : Certificate
        If its test was all or nothing, no bin is bounded: each has ``lower`` 0 and ``upper`` 1.
    subgroup : str, optional
        Such as ``"sex=F"``; by default, everyone.

    Returns
    -------
    list of Bin
        Named tuples of ``start``, ``end``, ``n``, ``said``, ``happened``, ``lower`` and ``upper``.
    """
    claim = next(
        (c for c in calibration_claims(certificate.claims) if c.subgroup == subgroup), None
    )
    if claim is None:
        where = "" if subgroup is None else f" where {subgroup}"
        raise Refusal(f"The certificate has no rows behind a claim on calibration_error{where}.")
    values, counts = (np.reshape(claim.inputs[key], (2, -1)) for key in ("values", "counts"))
    sizes, residuals = counts.sum(axis=0).tolist(), (values * counts).sum(axis=0)
    ends = [[0.0, 1.0]] * len(sizes)
    if (share := claim.inputs.get("bins_share")) and not certificate.assumes(SET_TARGETS):
        watched = claim.inputs.get("anytime", False)
        ends = bin_intervals(counts.ravel(), delta=share * claim.delta, anytime=watched).tolist()
    said, positives = (counts[1] - residuals).tolist(), counts[1].tolist()
    return [
        Bin(i / len(sizes), (i + 1) / len(sizes), n, said[i] / n, positives[i] / n, *ends[i])
        for i, n in enumerate(sizes)
        if n
    ]


def calibration_claims(claims: Sequence[Claim]) -> list[Claim]:
    """Return the claims that have bins to draw."""
    return [c for c in claims if c.n and isinstance(metric_named(c.metric), CalibrationError)]


def describe_bin(each: Bin) -> dict[str, str]:
    """Put a bin's figures in words, with its bounds rounded outwards."""
    lower = format_number(each.lower, "percent", ROUND_FLOOR)
    upper = format_number(each.upper, "percent", ROUND_CEILING)
    return {
        "span": f"{each.start:.0%} to {each.end:.0%}",
        "n": f"{each.n:,}",
        "said": format_number(each.said, "percent"),
        "happened": format_number(each.happened, "percent"),
        "bound": f"between {lower} and {upper}" if each.is_bounded else "none",
    }


@dataclass(frozen=True)
class Reliability:
    """A plot of bins: each one's size, mean probability and outcome."""

    bins: tuple[Bin, ...]

    def height(self, width: float) -> float:
        """The inches that it needs in a figure ``width`` inches wide, without the axis."""
        return min(width, _MOST_INCHES)

    def draw(self, ax: Axes) -> Axes:
        """Draw on ``ax``, whose x is then the probability and y the share that came true."""
        box, width = ax.get_position(), ax.figure.bbox.width / ax.figure.dpi
        if not box.x0:  # on the page it is given the whole width, with no room for its labels
            left, across = _MARGIN_INCHES / width, 1.2 * self.height(width) / width
            ax.set_position((left, box.y0, min(across, 0.96 - left), 0.98 * box.height))
        starts, ends, counts, said, happened, lower, upper = np.array(self.bins).T
        middles, heights = (starts + ends) / 2, 0.13 * counts / counts.max()
        ticks = np.linspace(0, 1, 6)
        ax.bar(middles, heights, 0.9 * (ends - starts), _FLOOR, color=_BARS, label="bin's size")
        for x, height, count in zip(middles, heights, counts, strict=True):
            text = f"{count / 1000:.0f}k" if count >= 10_000 else f"{count:.0f}"
            ax.text(x, _FLOOR + height + 0.012, text, ha="center", size=7, color=MUTED)
        ax.plot([0, 1], [0, 1], "--", color=_DIAGONAL, linewidth=1, label="calibrated")
        if any(each.is_bounded for each in self.bins):
            ax.vlines(said, lower, upper, color=_LINE, linewidth=4, alpha=0.35, label="guaranteed")
        ax.plot(said, happened, "o-", color=_LINE, linewidth=1, markersize=5, label="measured")
        ax.set(xlim=(-0.02, 1.02), ylim=(_FLOOR, 1.02), xticks=ticks, yticks=ticks)
        ax.set_xlabel("predicted probability", color=MUTED, size=9)
        ax.set_ylabel("share that came true", color=MUTED, size=9)
        for axis in (ax.xaxis, ax.yaxis):
            axis.set_major_formatter(PercentFormatter(1, decimals=0))
        style_axes(ax)
        ax.spines["left"].set_bounds(0, 1)
        ax.grid(axis="y", color=RULE, linewidth=0.6)
        ax.legend(loc="upper left", fontsize=8, edgecolor=RULE, labelcolor=INK)
        return ax
