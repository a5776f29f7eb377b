"""What models that decide by a certified threshold or cutoff share."""

from collections.abc import Sequence
from copy import copy
from typing import Any, Self

import numpy as np
from sklearn.utils import get_tags
from sklearn.utils.metaestimators import available_if

from riskbound._base.inputs import Floats
from riskbound.models.committee import Committee
from riskbound.models.random_pick import class_probabilities


class Decider(Committee):
    """A fitted ``model``, with one number, ``cut``, that turns its outputs into decisions.

    Everything but ``cut`` comes from the learning rows. A subclass overrides what it decides.
    """

    model: Any
    cut: Any

    @property
    def members(self) -> Sequence[Any]:  # type: ignore[override]
        return [self.model]

    def at(self, cut: float) -> Self:
        """Return the same decider with another cut."""
        moved = copy(self)
        moved.cut = float(cut)
        return moved

    def describe(self, model: str) -> str:
        """Name it, given the name of its ``model``."""
        return model

    def columns(self, X: Any) -> dict[str, Any]:
        """Return the columns that ``riskbound predict`` writes for these rows."""
        return {"prediction": self.predict(X)}

    def predict(self, X: Any) -> Any:
        """Return the model's own predictions."""
        return self.model.predict(X)

    @available_if(lambda decider: hasattr(decider.model, "predict_proba"))
    def predict_proba(self, X: Any) -> Any:
        """Return the model's probabilities, which ``cut`` does not change."""
        return self.model.predict_proba(X)

    @available_if(lambda decider: hasattr(decider.model, "decision_function"))
    def decision_function(self, X: Any) -> Any:
        """Return the model's decision values, which ``cut`` does not change."""
        return self.model.decision_function(X)

    def score(self, X: Any, y: Any) -> float:
        """Return the model's own score."""
        return float(self.model.score(X, y))

    @property
    def classes_(self) -> Any:
        return self.model.classes_

    def __sklearn_tags__(self) -> Any:
        return get_tags(self.model)


def label_scores(model: Any, X: Any, labels: Sequence[Any]) -> Floats:
    """Return a column for each label: probabilities, or else decision values."""
    if hasattr(model, "predict_proba"):
        return class_probabilities(model, X, labels)
    decisions = model.decision_function(X)
    if decisions.ndim == 1:
        decisions = np.column_stack([-decisions, decisions])
    known = dict(zip(model.classes_.tolist(), decisions.T, strict=True))
    return np.column_stack([known.get(label, np.zeros(len(decisions))) for label in labels])


def model_scores(model: Any, X: Any, labels: Sequence[Any], positive: Any) -> Floats:
    """Return the positive class's score in a binary task, and otherwise a column per label."""
    is_binary = len(labels) == 2
    scores = label_scores(model, X, [positive] if is_binary else labels)
    return scores[:, 0] if is_binary else scores
