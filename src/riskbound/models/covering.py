"""Models that give each row an interval, or a set of labels."""

from copy import deepcopy
from typing import Any

import numpy as np

from riskbound._base.inputs import Floats, Vector
from riskbound._base.refusal import Option, Refusal
from riskbound.models.decider import Decider, label_scores

# A model's last digits depend on its batch, and many rows may tie at the cut. This keeps them in.
_SLACK = 1e-6
SEPARATOR = "|"  # between the labels of a set, in a cell
Responses = tuple[Vector, Floats]  # all that any cut needs, so that the model runs once


class IntervalModel(Decider):
    """A regressor whose interval is its prediction, plus or minus ``cut`` times the row's spread.

    Parameters
    ----------
    model : fitted regressor
    spread : Spread
    floor : float
        No interval reaches below this.
    cut : float, optional
    """

    def __init__(self, model: Any, spread: Any, floor: float, cut: float | None = None) -> None:
        self.model = model
        self.spread = spread
        self.floor = floor
        self.cut = cut

    def least_cuts(self, responses: Responses, y: Vector) -> Floats:
        """Return, for each row, the least cut whose interval holds its target."""
        prediction, spread = responses
        return np.where(y >= self.floor, np.abs(y - prediction.astype(float)) / spread, np.inf)

    def predict_interval(self, X: Any) -> Floats:
        """Return each row's lower and upper end."""
        columns = self.columns(X)
        return np.column_stack([columns["lower"], columns["upper"]])

    def columns(self, X: Any) -> dict[str, Any]:
        prediction, spread = self.respond(X)
        lower, upper = self._ends(prediction, self.cut * spread)
        return {"prediction": prediction.astype(float), "lower": lower, "upper": upper}

    def sizes(self, responses: Responses, cuts: Floats) -> list[Floats]:
        """Return the rows' widths at each of some cuts."""
        prediction, spread = responses
        return [np.ptp(self._ends(prediction, cut * spread), axis=0) for cut in cuts]

    def _ends(self, prediction: Floats, reach: Floats) -> Floats:
        """The prediction comes in the model's own precision, which says how rough it may be."""
        reach = reach * (1 + _SLACK) + 4 * np.spacing(np.abs(prediction))
        return np.maximum([prediction - reach, prediction + reach], self.floor)

    def respond(self, X: Any) -> Responses:
        """Return each row's prediction and its spread."""
        given = np.ravel(self.model.predict(deepcopy(X)))
        prediction = given.astype(float)
        spread = self.spread.of(self.model, X, prediction)
        return given if given.dtype == np.float32 else prediction, spread


class SetModel(Decider):
    """A classifier whose set holds its prediction, and each label that scores at least ``-cut``.

    Parameters
    ----------
    model : fitted classifier
    cut : float, optional
    """

    def __init__(self, model: Any, cut: float | None = None) -> None:
        self.model = model
        self.cut = cut

    def least_cuts(self, responses: Responses, y: Vector) -> Floats:
        """Return, for each row, the least cut whose set holds its class."""
        is_true = y[:, None] == self.classes_
        return np.asarray(np.where(is_true, responses[1], np.inf).min(axis=1))

    def predict_set(self, X: Any) -> Vector:
        """Return whether each of ``classes_`` is in each row's set."""
        return _holds(self.respond(X)[1], self.cut)

    def sizes(self, responses: Responses, cuts: Floats) -> list[Floats]:
        """Return the number of labels in each row's set, at each of some cuts."""
        return [_holds(responses[1], cut).sum(axis=1) for cut in cuts]

    def columns(self, X: Any) -> dict[str, Any]:
        prediction, doubts = self.respond(X)
        names = np.array([_escaped(str(label)) for label in self.classes_], object)
        sets = [SEPARATOR.join(names[row]) for row in _holds(doubts, self.cut)]
        return {"prediction": prediction, "set": sets}

    def respond(self, X: Any) -> Responses:
        """Return each row's prediction, and the least cut that lets each label in."""
        prediction = np.ravel(self.model.predict(deepcopy(X)))
        scores = label_scores(self.model, X, self.classes_.tolist()).astype(float)
        return prediction, np.where(prediction[:, None] == self.classes_, -np.inf, -scores)


def _holds(doubts: Floats, cut: float) -> Vector:
    return np.asarray(doubts <= cut * (1 + np.copysign(_SLACK, cut)))


def _escaped(label: str) -> str:
    return label.replace("\\", "\\\\").replace(SEPARATOR, "\\" + SEPARATOR)


def intervals_of(model: Any, X: Any) -> Floats:
    """Return a model's intervals, or say why it has none."""
    if not isinstance(model, IntervalModel):
        raise _lacks("intervals", "predict_set" if isinstance(model, SetModel) else "")
    return model.predict_interval(X)


def sets_of(model: Any, X: Any) -> Vector:
    """Return a model's sets of labels, or say why it has none."""
    if not isinstance(model, SetModel):
        other = "predict_interval" if isinstance(model, IntervalModel) else ""
        raise _lacks("sets of labels", other)
    return model.predict_set(X)


def _lacks(what: str, other: str) -> Refusal:
    fix = f"Use {other}." if other else "Select again with {wanted}."
    return Refusal(f"This model has no {what}.", fix, wanted=Option("coverage", 0.9))
