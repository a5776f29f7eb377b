"""Classifiers that decide by a threshold on a score, or by what each mistake costs."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import accuracy_score

from riskbound._base.inputs import Floats, Vector
from riskbound._base.refusal import Refusal
from riskbound.decisions.costs import as_logits, cheapest
from riskbound.models.decider import Decider, label_scores


class Redecided(Decider):
    """A classifier whose predictions are not its model's own, though its scores are."""

    def scores(self, X: Any) -> Floats:
        """Return the model's probability, or else its decision value, for each of ``classes_``."""
        # In single precision, a comparison would round the threshold.
        return label_scores(self.model, X, self.classes_.tolist()).astype(float)

    def score(self, X: Any, y: Any) -> float:
        """Return the accuracy of its predictions."""
        return float(accuracy_score(y, self.predict(X)))


class Thresholded(Redecided):
    """Predict ``positive`` where its score is at least ``cut``, and else the likeliest other class.

    Parameters
    ----------
    model : fitted classifier
    positive : label
    walk : list of float
        The thresholds to test in turn, from the learning rows.
    cut : float, optional
    """

    def __init__(
        self, model: Any, positive: Any, walk: Sequence[float] = (), cut: float | None = None
    ) -> None:
        self.model = model
        self.positive = positive
        self.walk = walk
        self.cut = cut

    def predict(self, X: Any) -> Vector:
        """Return each row's class, by the threshold."""
        scores, at = self.scores(X), self.classes_.tolist().index(self.positive)
        scores[:, at] = np.where(scores[:, at] >= self.cut, np.inf, -np.inf)
        return np.asarray(self.classes_[scores.argmax(axis=1)])


class Abstaining(Redecided):
    """Predict the likeliest class where its score is at least ``cut``, and decline other rows.

    Parameters
    ----------
    model : fitted classifier
    walk : list of float
        The thresholds to test in turn, from the learning rows.
    cut : float, optional
    """

    def __init__(self, model: Any, walk: Sequence[float] = (), cut: float | None = None) -> None:
        self.model = model
        self.walk = walk
        self.cut = cut

    def predict(self, X: Any) -> Vector:
        """Return an array of objects: each row's class, or None where it is declined."""
        scores = self.scores(X)
        answers = np.array([*self.classes_.tolist(), None], object)
        return np.asarray(
            answers[np.where(scores.max(axis=1) >= self.cut, scores.argmax(axis=1), -1)]
        )

    def columns(self, X: Any) -> dict[str, Any]:
        prediction = self.predict(X)
        is_declined = np.array([each is None for each in prediction], bool)
        return {"prediction": pd.Series(prediction, dtype=object), "declined": is_declined}

    def score(self, X: Any, y: Any) -> float:
        """Refuse: no one number says how good a model is that may decline."""
        raise Refusal(
            "This model declines some rows, so its accuracy could mean two things. Count the rows "
            "for which predict does not give None, and the mistakes among those."
        )


class LeastCost(Redecided):
    """Predict the class whose expected cost is least, under calibrated probabilities.

    Parameters
    ----------
    model : fitted classifier
    costs : array of shape (n_classes, n_classes)
        A row for each true class, and a column for each prediction.
    slope, offsets : float, and array of shape (n_classes,)
        The calibration of the model's scores.
    """

    cut = None

    def __init__(self, model: Any, costs: Floats, slope: float, offsets: Floats) -> None:
        self.model = model
        self.costs = costs
        self.slope = slope
        self.offsets = offsets

    def describe(self, model: str) -> str:
        return f"{model}, predicting the class that costs least"

    def predict(self, X: Any) -> Vector:
        """Return each row's cheapest class."""
        logits = as_logits(self.scores(X), hasattr(self.model, "predict_proba"))
        return np.asarray(self.classes_[cheapest(logits, self.slope, self.offsets, self.costs)])
