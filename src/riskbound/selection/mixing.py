"""From candidates' outputs on rows that they did not fit, to the weights of a blend."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import softmax

from riskbound._base.inputs import Floats, Rows, Vector
from riskbound.metrics import MeanMetric, Outputs
from riskbound.models.blend import Bend, bent
from riskbound.selection.merit import Merit
from riskbound.selection.scorers import MetricScorer

_ROUNDS = 20
_DRAWS = 20
_PRICE_PER_MEMBER = 0.002  # the share of the loss that one more member must save
_ROWS_OF_DOUBT = 20  # over the rows, this is the share that is added to a lone member's loss
_KNOTS = np.linspace(0.02, 0.98, 4)  # of a bend, as quantiles of the predictions
_REWEIGHTINGS, _BEND_PENALTY = 20, 10
_TILTS = (0.25, 0.5, 0.75, 1.0)
_MOST_CELLS_FOR_TEMPERATURE = 50_000


@dataclass(frozen=True)
class Mix:
    """A weight for each candidate, and the other settings of a ``Blend``."""

    weights: Floats
    class_weights: Floats | None = None
    bend: Bend | None = None


class Mixer:
    """Weighs candidates by their out-of-fold ``outputs``: predictions, or scores for each class."""

    def __init__(self, outputs: list[Floats], truth: Vector, scorer: MetricScorer) -> None:
        self.truth, self.scorer = truth, scorer
        self.outputs, self.temperatures = np.array(outputs), np.ones(len(outputs))
        if scorer.labels:
            self._targets = truth[:, None] == np.array(scorer.labels, truth.dtype)
            self.temperatures = np.array([_temperature(each, self._targets) for each in outputs])
            self.outputs = softmax(self.outputs / self.temperatures[:, None, None], axis=2)
        else:
            self._targets = truth

    def mix(self, most_members: int) -> Mix:
        """Return the blend, unless by the metric a lone candidate is clearly better.

        A metric such as balanced accuracy may also gain from favouring the rare classes.
        """
        blend = Mix(self.weights(most_members))
        blend = blend if self.scorer.labels else self._with_bend(blend)
        others = [*map(Mix, np.eye(len(self.outputs)))]
        if self.scorer.labels and self.scorer.metric.needs == "predictions":
            shares = (self._targets.sum(axis=0) + 1) / len(self.truth)
            others += [replace(blend, class_weights=shares**-tilt) for tilt in _TILTS]
        score, scores = self.score(blend), [self.score(each) for each in others]
        metric, rival = self.scorer.metric, others[int(np.argmax(scores))]
        noise = metric.gap_noise(np.abs(np.array(score)), len(self.truth))
        if isinstance(metric, Merit) and max(scores) > score:
            noise = self._resampled_noise(blend, rival)
        is_clear = max(scores) - score > (2 * noise if np.isfinite(noise) else 0)
        return rival if is_clear else blend

    def _with_bend(self, mix: Mix) -> Mix:
        """Shift the predictions toward the median, if that saves more than chance would."""
        predictions = self.mixed(mix)
        if (bend := _bend_to_medians(predictions, self.truth)) is None:
            return mix
        price = _PRICE_PER_MEMBER + len(_KNOTS) / (2 * len(self.truth))
        pays = self._error(bent(predictions, bend)) < (1 - price) * self._error(predictions)
        return replace(mix, bend=bend) if pays else mix

    def _resampled_noise(self, first: Mix, second: Mix) -> float:
        """Bootstrap the gap between two mixes, for a merit that may rest on a few rows."""
        draws = np.random.default_rng(0).integers(len(self.truth), size=(_DRAWS, len(self.truth)))
        return float(np.std([self.score(first, rows) - self.score(second, rows) for rows in draws]))

    def weights(self, most_members: int) -> Floats:
        """Add, again and again, the candidate that most lowers the loss (Caruana et al., 2004)."""
        loss, one = self._loss(), np.eye(len(self.outputs))
        counts, best = np.zeros(len(one)), (np.inf, one[0])
        for size in range(1, _ROUNDS + 1):
            choices = one if np.count_nonzero(counts) < most_members else one[counts > 0]
            tried = [
                loss(each / size) * (1 + _PRICE_PER_MEMBER * np.count_nonzero(each))
                for each in counts + choices
            ]
            counts = counts + choices[np.argmin(tried)]
            best = min(best, (min(tried), counts / size), key=lambda pair: pair[0])
        return np.asarray(best[1])

    def is_hopeless(self, margin: float) -> Vector:
        """Say of each candidate whether it is clearly behind, and of no use even in a large mix."""
        errors = (self.outputs - self._targets).reshape(len(self.outputs), len(self.truth), -1)
        losses = (np.square(errors) if self.scorer.labels else np.abs(errors)).sum(axis=2)
        gaps = losses - losses[losses.mean(axis=1).argmin()]
        is_behind = gaps.mean(axis=1) > margin * gaps.std(axis=1) / np.sqrt(len(self.truth))
        if isinstance(self.scorer.metric, Merit):  # which may depend on quite other rows
            is_behind[np.argmax([self.score(Mix(each)) for each in np.eye(len(losses))])] = False
        return np.asarray(is_behind & (self.weights(len(self.outputs)) == 0))

    def score(self, mix: Mix, rows: Rows | slice = slice(None)) -> float:
        """Score a mix by the metric, higher being better."""
        return self.scorer.of_outputs(self.truth[rows], self.mixed(mix, rows), mix.class_weights)

    def mixed(self, mix: Mix, rows: Rows | slice = slice(None)) -> Floats:
        """Return a mix's predictions, or its probability for each class."""
        members = np.flatnonzero(mix.weights)
        return bent(np.tensordot(mix.weights[members], self.outputs[members][:, rows], 1), mix.bend)

    def _loss(self) -> Callable[[Floats], float]:
        """Return the Brier score for classes, since a count of mistakes is too coarse to follow.

        On few rows the best weights are mostly noise, so uneven ones cost a little more.
        """
        if not self.scorer.labels:
            return lambda weights: self._error(weights @ self.outputs)
        errors = (self.outputs - self._targets).reshape(len(self.outputs), -1)
        gram, doubt = errors @ errors.T, _ROWS_OF_DOUBT / len(self.truth)
        return lambda w: float(w @ gram @ w * (1 + doubt * (w @ w)))

    def _error(self, predictions: Floats) -> float:
        if isinstance(metric := self.scorer.metric, MeanMetric):
            return float(metric.losses(Outputs(self.truth, predictions)).mean())
        return float(np.abs(predictions - self.truth).mean())


def _bend_to_medians(predictions: Floats, truth: Vector) -> Bend | None:
    """Fit the residuals' median by reweighted ridge regression on a few knots."""
    knots, residuals = np.unique(np.quantile(predictions, _KNOTS)), truth - predictions
    unit = float(np.median(np.abs(residuals)))
    # Predictions that hardly vary differ mostly by their fold, which tells nothing of new rows.
    if not 0 < unit < np.ptp(knots):
        return None
    one, shifts = np.eye(len(knots)), np.zeros(len(knots))
    tents = np.array([np.interp(predictions, knots, each) for each in one])
    for _ in range(_REWEIGHTINGS):
        weighted = tents / np.maximum(np.abs(residuals - shifts @ tents) / unit, 0.1)
        shifts = np.linalg.solve(weighted @ tents.T + _BEND_PENALTY * one, weighted @ residuals)
    return knots.tolist(), shifts.tolist()


def _temperature(scores: Floats, targets: Vector) -> float:
    """Return what to divide scores by, so that their softmax has the least Brier score."""
    rows = slice(None, None, 1 + scores.size // _MOST_CELLS_FOR_TEMPERATURE)
    scores, targets = scores[rows], targets[rows]
    # As Platt did, allow for one more mistake: with none, every candidate would be certain.
    targets = (len(targets) * targets + 1 / targets.shape[1]) / (len(targets) + 1)
    spread = float(np.ptp(scores, axis=1).mean()) or 1.0

    def brier(exponent: float) -> float:
        sharpened = scores * (np.exp(exponent) / spread)
        return float(np.square(softmax(sharpened, axis=1) - targets).sum())

    found = minimize_scalar(brier, bounds=(-2, 4), method="bounded", options={"xatol": 0.02})
    # Rounded, so that no processor's last bit shows.
    return float(f"{spread / np.exp(found.x):.3g}")
