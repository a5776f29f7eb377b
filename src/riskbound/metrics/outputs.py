"""What a metric is computed from."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from riskbound._base.inputs import Codes, Floats, Vector, factorise
from riskbound._base.refusal import Refusal


@dataclass(eq=False)
class Outputs:
    """The truth, and a model's predictions or scores, with each class spelt one way.

    ``scores`` are those of the ``positive`` class, or have a column for each of ``labels``.
    ``covers`` holds each row's lower and upper end, or whether each label is in its set.
    """

    truth: Any
    prediction: Any = None
    scores: Any = None
    labels: Sequence[Any] = ()
    positive: Any = None
    covers: Any = None
    losses: dict[str, Vector] = field(default_factory=dict)  # by metric, for every subgroup to use
    # The class that was last asked about in each column, since every subgroup asks in turn.
    _latest: dict[str, tuple[int, Vector]] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def true_classes(self) -> tuple[list[Any], Codes]:
        """The distinct true labels, and each row's position among them."""
        return factorise(np.ravel(self.truth))

    @cached_property
    def predicted_classes(self) -> tuple[list[Any], Codes]:
        """The same for the predictions."""
        return factorise(np.ravel(self.prediction))

    def is_true(self, label: Any) -> Vector:
        """Return whether each row's class is ``label``."""
        return self._is("truth", label, *self.true_classes)

    def is_predicted(self, label: Any) -> Vector:
        """Return whether each row's prediction is ``label``."""
        return self._is("prediction", label, *self.predicted_classes)

    def true_places(self, labels: Sequence[Any]) -> Codes:
        """Return the position of each row's class in ``labels``, or their number if absent."""
        return _places(labels, *self.true_classes)

    def predicted_places(self, labels: Sequence[Any]) -> Codes:
        """The same for the predictions."""
        return _places(labels, *self.predicted_classes)

    def mark_classes(self) -> Vector:
        """Return a column for each of ``labels``, which marks its rows."""
        return np.column_stack([self.is_true(label) for label in self.labels])

    def score_of(self, label: Any) -> Floats:
        """Return the score for one class."""
        scores = np.asarray(self.scores)
        return scores if scores.ndim == 1 else scores[:, list(self.labels).index(label)]

    def paired(self) -> tuple[Vector, Vector]:
        """Return the truth and the predictions as vectors of one length."""
        truth, prediction = np.ravel(self.truth), np.ravel(self.prediction)
        if truth.size != prediction.size:
            raise Refusal(f"There are {truth.size} targets but {prediction.size} predictions.")
        return truth, prediction

    def _is(self, column: str, label: Any, values: list[Any], codes: Codes) -> Vector:
        code = values.index(label) if label in values else -1
        if column not in self._latest or self._latest[column][0] != code:
            self._latest[column] = code, np.asarray(codes == code)
            self._latest[column][1].flags.writeable = False
        return self._latest[column][1]


def _places(labels: Sequence[Any], values: list[Any], codes: Codes) -> Codes:
    position = {label: at for at, label in enumerate(labels)}
    return np.array([position.get(value, len(labels)) for value in values], np.intp)[codes]
