"""A threshold on a score: the decisions that it makes, and what a certificate records of it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from riskbound._base.inputs import Codes, Floats, Subset, Vector
from riskbound._base.refusal import Refusal
from riskbound.certificate import Certificate
from riskbound.evaluation.confusion import count_confusion
from riskbound.evaluation.joint import Findings
from riskbound.evaluation.measured import MEASURED
from riskbound.metrics import Metric, Outputs
from riskbound.metrics.answered import ANSWERED, Answered
from riskbound.metrics.rates import RECALL, SPECIFICITY, Rate
from riskbound.metrics.zero_one import ERROR
from riskbound.sampling import Design

THRESHOLD = "threshold"  # the key among what a certificate measured
TRADE_OFF = "trade_off"  # the key in its trail
_MOST_POINTS = 120


class Counts(NamedTuple):
    """The rows of each kind, at each of some thresholds."""

    hits: Codes
    false_alarms: Codes
    misses: Codes
    cleared: Codes

    def of(self, metric: Metric) -> tuple[Codes, Codes]:
        """Return the rows that count against a rate, and all that it counts."""
        hits, false_alarms, misses, cleared = self
        if isinstance(metric, Rate):
            wrong = false_alarms if metric.by_prediction == metric.is_member else misses
            return wrong, wrong + (hits if metric.is_member else cleared)
        if metric.by_prediction:
            return false_alarms, false_alarms + hits
        wrong = misses + (cleared if isinstance(metric, Answered) else false_alarms)
        return wrong, hits + false_alarms + misses + cleared


@dataclass(frozen=True, eq=False)
class Ranked:
    """Each row's score, and whether it ought to reach the threshold.

    It ought to if it is of the positive class; or, with abstention, if its prediction is right.
    """

    scores: Floats
    is_wanted: Vector

    @classmethod
    def of(cls, outputs: Outputs, *, abstain: bool) -> Self:
        """Read outputs whose classes are settled. Several columns of scores follow the labels."""
        if abstain:
            scores, is_wanted = np.asarray(outputs.scores, float), ~ERROR.losses(outputs)
            scores = scores if scores.ndim == 1 else scores.max(axis=1)
        else:
            scores = np.asarray(outputs.score_of(outputs.positive), float)
            is_wanted = outputs.is_true(outputs.positive)
        if not (np.abs(scores) < 1e300).all():
            raise Refusal("Some scores are not finite numbers, so no threshold divides the rows.")
        return cls(scores, is_wanted)

    def take(self, rows: Subset) -> "Ranked":
        """Return some of the rows."""
        return Ranked(self.scores[rows], self.is_wanted[rows])

    @property
    def thresholds(self) -> Floats:
        """One threshold for each way to divide the rows, from the lowest."""
        return np.append(np.unique(self.scores), np.inf)

    def counts(self, thresholds: Any) -> Counts:
        """Count at each threshold. A row is flagged when its score is at least that."""
        wanted, others = np.sort(self.scores[self.is_wanted]), np.sort(self.scores[~self.is_wanted])
        misses, cleared = np.searchsorted(wanted, thresholds), np.searchsorted(others, thresholds)
        return Counts(wanted.size - misses, others.size - cleared, misses, cleared)

    def trade_off(self, threshold: float) -> dict[str, Any]:
        """Return the counts along a thinned curve through ``threshold``, as plain JSON."""
        shares = np.linspace(0, 1, _MOST_POINTS // 2)
        parts = [self.scores[self.is_wanted], self.scores[~self.is_wanted]]
        points = [np.quantile(part, shares, method="lower") for part in parts if part.size]
        thresholds = np.unique(np.concatenate([*points, [threshold]]))
        counts = self.counts(thresholds)._asdict()
        at = int(np.searchsorted(thresholds, threshold))
        return {"at": at, **{name: each.tolist() for name, each in counts.items()}}


@dataclass(frozen=True)
class Cut:
    """Predict the class ``positive`` where its score is at least ``value``.

    With no positive class: answer where the confidence is at least that, and otherwise decline.
    """

    value: float
    positive: str | None
    is_chosen: bool  # on the rows that certify

    @classmethod
    def stored(cls, certificate: Certificate) -> Self | None:
        """Return the threshold that a certificate is about, if there is one."""
        stored = certificate.provenance.get(MEASURED, {}).get(THRESHOLD)
        if not isinstance(stored, Mapping):
            return None
        if not stored.keys() >= {"value", "positive", "is_chosen"}:
            raise Refusal("The certificate is damaged: a part of its threshold is missing.")
        return cls(stored["value"], stored["positive"], stored["is_chosen"])

    @property
    def abstains(self) -> bool:
        """Whether the rows under the threshold are declined."""
        return self.positive is None

    @property
    def shown(self) -> str:
        """The threshold with all of its digits, so that it is safe to copy."""
        return repr(self.value).removesuffix(".0")

    def __str__(self) -> str:
        if self.abstains:
            return f"answering only at a confidence of {self.shown} or more"
        return f"predicting class {self.positive} at a score of {self.shown} or more"


@dataclass(frozen=True, kw_only=True)
class CutFindings(Findings):
    """Claims about a model at one threshold. ``drawn`` names those about one row of each group."""

    cut: Cut
    drawn: tuple[str, ...] = ()

    @classmethod
    def at(cls, cut: Cut, found: Findings, outputs: Outputs, drawn: tuple[str, ...] = ()) -> Self:
        """Record the threshold, the curve and the confusion matrix beside some claims."""
        ranked = Ranked.of(outputs, abstain=cut.abstains)
        trail = {**found.trail, TRADE_OFF: ranked.trade_off(cut.value)}
        trail |= count_confusion(_decided(cut, outputs, ranked))
        found = replace(found, measured={**found.measured, THRESHOLD: vars(cut)}, trail=trail)
        return cls(**vars(found), cut=cut, drawn=drawn)

    @property
    def threshold(self) -> float:
        """A row is flagged, or answered, when its score is at least this."""
        return self.cut.value

    def scope(self, design: Design) -> str:
        drawn = f", with {' and '.join(self.drawn)} over one random row of each" * bool(self.drawn)
        when = f", when {self.cut}" if len(self.claims) > 1 else f" (when {self.cut})"
        return f"{super().scope(design)}{drawn}{when}"


def _decided(cut: Cut, outputs: Outputs, ranked: Ranked) -> Outputs:
    """Return the truth and the decisions, for the rows that have one."""
    is_flagged = ranked.scores >= cut.value
    if cut.abstains:
        truth, prediction = outputs.paired()
        return Outputs(truth[is_flagged], prediction[is_flagged])
    others = [label for label in outputs.labels if label != outputs.positive]
    names = np.array([str(others[0]) if len(others) == 1 else f"not {cut.positive}", cut.positive])
    return Outputs(names[ranked.is_wanted.astype(int)], names[is_flagged.astype(int)])


def traded_for(metric: Metric) -> Metric:
    """Return the rate that falls as a threshold improves ``metric``."""
    if not isinstance(metric, Rate):
        return ANSWERED
    return RECALL if metric.by_prediction == metric.is_member else SPECIFICITY
