"""The mean cost of a classifier's mistakes, in the caller's units."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, Self

import numpy as np

from riskbound._base.inputs import Floats, Vector, in_order
from riskbound._base.labels import find_label, fold
from riskbound._base.refusal import Message, Option, Refusal
from riskbound._base.words import list_some
from riskbound.metrics.given import COST
from riskbound.metrics.metric import MeanMetric
from riskbound.metrics.outputs import Outputs

# Whether the row is positive, and whether it is predicted so.
_CELLS = {"fn": (True, False), "fp": (False, True), "tp": (True, True), "tn": (False, False)}
_LONG = {"falsenegative": "fn", "falsepositive": "fp", "truepositive": "tp", "truenegative": "tn"}
_ENTRY = re.compile(
    r"\s*(.+?)\s*=\s*[$€£]?([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)"
    r"(?:\s*(?:[,;]|$)|\s+(?=(?:[ft][np]|(?:false|true)[\s_-]?[a-z]+)\s*=))",
    re.IGNORECASE,
)
_FORMS = Message(
    "Write {two} for false negatives and false positives; CLASS=5 for any mistake on a row of a "
    "class; or TRUE:PREDICTED=5 for one kind of mistake.",
    two=Option("cost", "fn=10,fp=1"),
)
_MOST_NAMED = 4


@dataclass(frozen=True)
class MeanCost(MeanMetric):
    """Each pair of a true and a predicted class has a cost. A mistake that is not named costs 1.

    ``costs`` is plain JSON: a matrix, or a dict of names to costs. Names are matched to the classes
    only when there are outputs. A row of an unknown class has the highest cost.
    """

    costs: Any

    name, words, meaning = COST.name, COST.words, COST.meaning

    @classmethod
    def parse(cls, cost: Any) -> Self:
        """Read any of the forms that the ``cost`` argument takes.

        Examples
        --------
        >>> MeanCost.parse("fn=10, fp=0.5").costs, MeanCost.parse({("cat", "dog"): 3}).costs
        ({'fn': 10.0, 'fp': 0.5}, {'cat:dog': 3.0})
        """
        if hasattr(cost, "to_dict"):  # a frame has a row for each true class
            cost = cost.to_dict(orient="index") if np.ndim(cost) == 2 else cost.to_dict()
        is_listed = isinstance(cost, list | tuple | np.ndarray) and len(cost) > 0
        if is_listed and not all(isinstance(each, str) for each in cost):
            if not all(np.ndim(row) == 1 and len(row) == len(cost) for row in cost):
                raise Refusal("A matrix of costs must be square.", _FORMS)
            return cls([[_amount(each) for each in row] for row in cost])
        entries = [*_entries(cost)]
        if not entries or len(dict(entries)) < len(entries):
            raise Refusal(
                f"The costs must name mistakes, each once, which {cost!r} does not.", _FORMS
            )
        return cls(dict(entries))

    @property
    def needs_positive(self) -> bool:
        return isinstance(self.costs, dict) and all(_cell(name) for name in self.costs)

    @property
    def of(self) -> str:
        if not isinstance(self.costs, dict) or len(self.costs) > _MOST_NAMED:
            return "costs as given"
        return ", ".join(f"{name}={amount:.10g}" for name, amount in self.costs.items())

    def matrix(self, labels: Sequence[Any], positive: Any) -> Floats:
        """Return a row for each true class of ``labels``, and a column for each prediction."""
        labels, size = list(labels), len(labels)
        if not isinstance(self.costs, dict):
            if len(self.costs) != size:
                raise Refusal(
                    f"The matrix of costs has {len(self.costs)} rows, but the learning rows have "
                    f"{size} classes: {list_some(labels, 10)}. Give a row for each, in that order."
                )
            return _checked(np.array(self.costs, float))
        matrix, is_set = 1 - np.eye(size), np.zeros((size, size), bool)
        named = [(self._cells(name, labels, positive), each) for name, each in self.costs.items()]
        for cells, amount in sorted(named, key=lambda pair: -pair[0].sum()):  # the narrower wins
            if (is_set & cells).any() and size == 2:
                raise Refusal(f"The costs ({self.of}) name one mistake twice. Name it once.")
            matrix[cells], is_set = amount, is_set | cells
        return _checked(matrix)

    def describe(self, labels: Sequence[Any], positive: Any) -> str:
        """Spell out every cost, since no claim can be read without them."""
        matrix, pairs = self.matrix(labels, positive), np.ndindex(len(labels), len(labels))
        is_usual = (matrix == 1 - np.eye(len(labels))) & (len(labels) > 2)
        said = [
            f"{labels[true]!r} predicted as {labels[given]!r} costs {matrix[true, given]:.10g}"
            for true, given in pairs
            if not is_usual[true, given] and (true != given or matrix[true, given])
        ]
        rest = ["any other mistake costs 1"] * bool((is_usual & (matrix == 1)).any())
        return f"Costs: {'; '.join([*said, *rest])}."

    def scale(self, outputs: Outputs) -> tuple[float, float]:
        matrix = self.matrix(outputs.labels, outputs.positive)
        return float(matrix.min()), float(matrix.max())

    def losses(self, outputs: Outputs) -> Vector:
        matrix = self.matrix(outputs.labels, outputs.positive)
        unit = np.pad((matrix - matrix.min()) / np.ptp(matrix), (0, 1), constant_values=1)
        labels = outputs.labels
        return np.asarray(unit[outputs.true_places(labels), outputs.predicted_places(labels)])

    def _cells(self, name: str, labels: list[Any], positive: Any) -> Vector:
        """Return which cells of the matrix a name is about."""

        def rows_of(typed: Any) -> Vector:
            found = find_label(typed, labels)
            return np.array([label == found for label in labels])

        if self.needs_positive:
            if positive is None:
                cause = f"{name} is about a positive class, and there are {len(labels)} classes."
                raise Refusal(cause, "Name it with {pos_label}, or give the costs by class.")
            is_true, is_predicted = _CELLS[_cell(name)]
            cells = np.outer(rows_of(positive) == is_true, rows_of(positive) == is_predicted)
            return cells if is_true or is_predicted else np.diag(~rows_of(positive))
        if (own := rows_of(name)).any():
            return np.outer(own, ~own)
        for colon in re.finditer(":", name):
            cells = np.outer(rows_of(name[: colon.start()]), rows_of(name[colon.end() :]))
            if cells.any():
                return cells
        if _cell(name):
            raise Refusal(f"The costs ({self.of}) mix {name} with classes. Use one form.", _FORMS)
        raise Refusal(
            f"The cost of {name!r} names no class of the learning rows "
            f"({list_some(in_order(labels), 10)}).",
            _FORMS,
        )


def _cell(name: str) -> str:
    """Return "fn" for any way to write a false negative, and so on; "" for any other name."""
    word = re.sub(r"[\s_-]|s$", "", fold(name))
    return word if word in _CELLS else _LONG.get(word, "")


def _entries(cost: Any) -> Iterator[tuple[str, float]]:
    if isinstance(cost, Mapping):
        for key, value in cost.items():
            name = ":".join(map(str, key)) if isinstance(key, tuple) else str(key)
            if isinstance(value, Mapping):
                yield from ((f"{name}:{given}", _amount(each)) for given, each in value.items())
            else:
                yield name, _amount(value)
        return
    for text in cost if isinstance(cost, list | tuple | np.ndarray) else [cost]:
        if not isinstance(text, str) or _ENTRY.sub("", text).strip():
            raise Refusal(f"{text!r} does not say what each mistake costs.", _FORMS)
        yield from ((name, _amount(float(amount))) for name, amount in _ENTRY.findall(text))


def _amount(value: Any) -> float:
    if not isinstance(value, Real) or not math.isfinite(value) or abs(float(value)) > 1e100:
        raise Refusal(f"A cost must be a finite number, not {value!r}.")
    return float(value)


def _checked(matrix: Floats) -> Floats:
    if (matrix < matrix.diagonal()[:, None]).any():
        raise Refusal(
            "By these costs a mistake is cheaper than the right answer. If they are gains, change "
            "their signs."
        )
    if (matrix == matrix.diagonal()[:, None]).all(axis=0).any():
        raise Refusal(
            "By these costs one answer is never wrong, so the best model would always give it. "
            "Give each kind of mistake a cost."
        )
    return matrix
