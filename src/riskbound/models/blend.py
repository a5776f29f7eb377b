"""A fixed, weighted average of a few fitted models."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from typing import Any

import numpy as np
from scipy.special import softmax
from sklearn.metrics import accuracy_score, r2_score
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags
from sklearn.utils.metaestimators import available_if

from riskbound._base.inputs import Floats
from riskbound.models.columns import TableEncoder
from riskbound.models.committee import Committee
from riskbound.models.rank_scaler import RankScaler

_FLOOR = 0.003  # added to a probability before its logarithm, since a forest's may be 0

# Steps that learn nothing from the target, and leave their input alone.
PLAIN_STEPS = (TableEncoder, RankScaler)

Bend = tuple[list[float], list[float]]


class Blend(Committee):
    """Average the members' predictions or, for classes, their calibrated probabilities.

    Parameters
    ----------
    members : list of fitted estimators
        Where pipelines begin with the very same objects, those steps run once.
    weights : list of float
        They sum to 1.
    temperatures : list of float, optional
        For classes: each member's :func:`class_scores` are divided by one before the softmax.
    class_weights : list of float, optional
        ``predict`` returns the class whose probability times its weight is largest.
    bend : pair of lists of float, optional
        For a quantity: some values of the average, and what is added to it at each.
    """

    bend: Bend | None = None  # for a stored blend that lacks it

    def __init__(
        self,
        members: Sequence[Any],
        weights: Sequence[float],
        temperatures: Sequence[float] | None = None,
        class_weights: Sequence[float] | None = None,
        bend: Bend | None = None,
    ) -> None:
        self.members = members
        self.weights = weights
        self.temperatures = temperatures
        self.class_weights = class_weights
        self.bend = bend

    def predict(self, X: Any) -> Any:
        """Return the average, or the likeliest class."""
        if self.temperatures is None:
            each = [np.ravel(final.predict(inputs)) for final, inputs in self._with_inputs(X)]
            return bent(self._average(each), self.bend)
        weighted = self.predict_proba(X) * np.asarray(self.class_weights or 1)
        return self.classes_[weighted.argmax(axis=1)]

    @available_if(lambda blend: blend.temperatures is not None)
    def predict_proba(self, X: Any) -> Floats:
        """Return a column of probabilities for each of ``classes_``."""
        labels = self.classes_.tolist()
        each = [class_scores(final, inputs, labels) for final, inputs in self._with_inputs(X)]
        pairs = zip(each, self.temperatures or (), strict=True)
        return self._average([softmax(scores / heat, axis=1) for scores, heat in pairs])

    def score(self, X: Any, y: Any) -> float:
        """Return the accuracy, or R² for regression."""
        return float((accuracy_score if self.temperatures else r2_score)(y, self.predict(X)))

    def _average(self, outputs: list[Floats]) -> Floats:
        return np.asarray(sum(w * each for w, each in zip(self.weights, outputs, strict=True)))

    def _with_inputs(self, X: Any) -> Iterator[tuple[Any, Any]]:
        """Pair each member's last step with its inputs. A step may overwrite what it is given."""
        made: dict[tuple[int, ...], Any] = {(): X}
        for member in self.members:
            *steps, final = (step for _, step in _named_steps(member))
            chain: tuple[int, ...] = ()
            for step in (step for step in steps if step not in (None, "passthrough")):
                before, chain = chain, (*chain, id(step))
                if chain not in made:
                    given = made[before] if type(step) in PLAIN_STEPS else deepcopy(made[before])
                    made[chain] = step.transform(given)
            yield final, deepcopy(made[chain])

    def __sklearn_tags__(self) -> Any:
        return get_tags(self.members[0])


def bent(values: Floats, bend: Bend | None) -> Floats:
    """Add a shift that is linear between the bend's knots, and constant beyond them."""
    return values if bend is None else values + np.interp(values, *bend)


def class_scores(model: Any, X: Any, labels: Sequence[Any]) -> Floats:
    """Return log-probabilities, or else decision values, or else votes: a column for each label."""
    classes = np.asarray(model.classes_)
    if hasattr(model, "predict_proba"):
        scores, lowest = np.log(model.predict_proba(X) + _FLOOR), np.log(_FLOOR)
    elif hasattr(model, "decision_function"):
        scores = model.decision_function(X)
        scores = np.column_stack([-scores, scores]) if scores.ndim == 1 else scores
        lowest = scores.min(axis=1) - 1
    else:
        scores, lowest = np.ravel(model.predict(X))[:, None] == classes, 0
    known = dict(zip(classes.tolist(), np.asarray(scores, float).T, strict=True))
    return np.column_stack([known.get(label, np.full(len(scores), lowest)) for label in labels])


def _named_steps(model: Any) -> list[tuple[str, Any]]:
    return model.steps if type(model) is Pipeline else [("model", model)]
