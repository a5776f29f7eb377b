"""The reliability plot: how often each bin of probabilities came true."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from riskbound.certificate import Claim
from riskbound.metrics import metric_named
from riskbound.metrics.calibration import CalibrationError
from riskbound.report.chart import INK, MUTED, RULE

_LINE, _BARS, _DIAGONAL = "#17558c", "#b9d5ec", "#9a5b00"
_MARGIN_INCHES, _MOST_INCHES = 0.65, 4.2
_FLOOR = -0.24  # the bins' sizes are drawn between this and 0


def calibration_claims(claims: Sequence[Claim]) -> list[Claim]:
    """Return the claims that have bins to draw."""
    return [c for c in claims if c.n and isinstance(metric_named(c.metric), CalibrationError)]


@dataclass(frozen=True)
class Reliability:
    """The bins behind a claim on calibration: each one's size, mean probability and outcome."""

    counts: tuple[int, ...]
    said: tuple[float, ...]
    happened: tuple[float, ...]

    @classmethod
    def of(cls, claim: Claim) -> "Reliability":
        """Read the bins from the claim's inputs. An empty one has NaN."""
        values, counts = (np.reshape(claim.inputs[key], (2, -1)) for key in ("values", "counts"))
        sizes = np.where(counts.any(axis=0), counts.sum(axis=0), np.nan)
        happened = counts[1] / sizes
        said = happened - (values * counts).sum(axis=0) / sizes
        return cls(*(tuple(each.tolist()) for each in (counts.sum(axis=0), said, happened)))

    def height(self, width: float) -> float:
        """The inches that it needs in a figure ``width`` inches wide, without the axis."""
        return min(width, _MOST_INCHES)

    def draw(self, ax: Axes) -> Axes:
        """Draw on ``ax``, whose x is then the probability and y the share that came true."""
        box, width = ax.get_position(), ax.figure.bbox.width / ax.figure.dpi
        if not box.x0:  # on the page it is given the whole width, with no room for its labels
            left, across = _MARGIN_INCHES / width, 1.2 * self.height(width) / width
            ax.set_position((left, box.y0, min(across, 0.96 - left), 0.98 * box.height))
        counts, ticks = np.array(self.counts), np.linspace(0, 1, 6)
        middles, has_rows = (np.arange(counts.size) + 0.5) / counts.size, counts > 0
        heights = 0.13 * counts / counts.max()
        ax.bar(middles, heights, 0.9 / counts.size, _FLOOR, color=_BARS, label="rows in the bin")
        for x, height, count in zip(middles, heights, self.counts, strict=True):
            text = f"{count / 1000:.0f}k" if count >= 10_000 else str(count)
            ax.text(x, _FLOOR + height + 0.012, text, ha="center", size=7, color=MUTED)
        ax.plot([0, 1], [0, 1], "--", color=_DIAGONAL, linewidth=1, label="calibrated")
        points = np.array([self.said, self.happened])[:, has_rows]
        ax.plot(*points, "o-", color=_LINE, linewidth=1, markersize=5, label="measured")
        ax.set(xlim=(-0.02, 1.02), ylim=(_FLOOR, 1.02), xticks=ticks, yticks=ticks)
        ax.set_xlabel("predicted probability", color=MUTED, size=9)
        ax.set_ylabel("share that came true", color=MUTED, size=9)
        for axis in (ax.xaxis, ax.yaxis):
            axis.set_major_formatter(PercentFormatter(1, decimals=0))
        ax.tick_params(colors=MUTED, labelsize=9, length=3)
        ax.spines[["top", "right"]].set_visible(False)
        ax.spines[["left", "bottom"]].set(color=MUTED, linewidth=0.6)
        ax.spines["left"].set_bounds(0, 1)
        ax.grid(axis="y", color=RULE, linewidth=0.6)
        ax.legend(loc="upper left", fontsize=8, edgecolor=RULE, labelcolor=INK)
        return ax
