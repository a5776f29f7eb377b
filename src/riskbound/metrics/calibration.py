"""The calibration error over ten fixed bins."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from riskbound._base.inputs import Floats, Subset, Vector
from riskbound.bounds.budget import Budget
from riskbound.bounds.calibration import binned_error, tally_bins
from riskbound.metrics.metric import Metric
from riskbound.metrics.outputs import Outputs
from riskbound.sampling import Design, Evidence

_N_BINS = 10
_BINS_SHARE = 0.1  # of a claim's budget, for an interval on each bin


class CalibrationError(Metric):
    """Of the positive class's probability; or, with no such class, of the likeliest one's."""

    name, words = "calibration_error", f"calibration error over {_N_BINS} equal-width bins"
    meaning = (
        "Calibration error is the distance between the mean probability in a bin and the share of "
        "its rows that came true, averaged over rows; errors that cancel inside a bin do not count."
    )
    needs = "probabilities"
    style = "percent"
    draws_rows = is_inflated = True
    selects = False  # one probability for everyone is calibrated

    def measure(self, outputs: Outputs, target: Any) -> float:
        return binned_error(**tally_bins(*_forecasts(outputs), _N_BINS))

    def evidence(
        self, outputs: Outputs, target: Any, design: Design, rows: Subset, budget: Budget
    ) -> Evidence:
        if self.name not in outputs.losses:
            outputs.losses[self.name] = np.array(_forecasts(outputs), dtype=float)
        outcomes, probabilities = outputs.losses[self.name]
        drawn = design.draw(rows, outcomes, probabilities)
        inputs = tally_bins(outcomes[drawn] == 1, probabilities[drawn], _N_BINS)
        inputs["bins_share"] = _BINS_SHARE
        inputs |= {"anytime": True} if design.anytime else {}
        of = None if outputs.positive is None else str(outputs.positive)
        return Evidence("binned-calibration", inputs, sum(inputs["counts"]), of=of)

    def quantity(self, of: str | None = None, inputs: Mapping[str, Any] | None = None) -> str:
        if of is None and inputs is None:
            return self.words
        return f"{self.words} ({'likeliest class' if of is None else f'class {of}'})"


def _forecasts(outputs: Outputs) -> tuple[Vector, Floats]:
    """Return whether what each row forecasts came true, and the probability that it was given."""
    if (positive := outputs.positive) is not None:
        return outputs.is_true(positive), outputs.score_of(positive).astype(float)
    scores = np.asarray(outputs.scores, dtype=float)
    return scores.argmax(axis=1) == outputs.true_places(outputs.labels), scores.max(axis=1)
