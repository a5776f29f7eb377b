"""Matching predicted classes to hidden ones, with no message that depends on which those are."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from riskbound._base.inputs import Codes, Vector, as_column, factorise
from riskbound._base.labels import Key, class_key
from riskbound._base.refusal import Message, Refusal
from riskbound._base.words import list_some


@dataclass(frozen=True)
class ClassRules:
    """All that submitters may know of the classes: any that were declared, and their type."""

    declared: list[Key] | None
    kind: str
    is_exact: bool

    @classmethod
    def of(cls, y_true: Vector, labels: Sequence[Any] | None) -> Self:
        """Check the true classes. These messages are for whoever holds the labels."""
        seen, _ = factorise(y_true)
        if labels is None:
            keys = [class_key(value) for value in seen]
            _refuse_fractions(keys, "The labels", Message("For regression, give {cap}."))
            spellings: dict[Key, Any] = {}
            for key, value in zip(keys, seen, strict=True):
                if (twin := spellings.setdefault(key, value)) is not value:
                    raise Refusal(
                        f"{twin!r} and {value!r} look like one class written in two ways. Write it "
                        "one way; or, if they differ, declare all the classes."
                    )
            return cls(None, _kind(keys), is_exact=False)
        given = as_column(labels, "labels").tolist()
        is_exact = len({class_key(label) for label in given}) < len(given)
        keys = [class_key(label, is_exact) for label in given]
        if len(known := set(keys)) < len(keys):
            raise Refusal(f"Declare each class once, not {list_some(given)}.")
        if others := [value for value in seen if class_key(value, is_exact) not in known]:
            raise Refusal(f"Some rows have a class that was not declared: {list_some(others)}.")
        return cls(keys, _kind(keys), is_exact)

    def encode(self, column: Vector) -> tuple[list[Key], Codes]:
        """Return a column's own distinct classes, in a fixed order, and each row's among them."""
        values, codes = factorise(column)
        keys = [class_key(value, self.is_exact) for value in values]
        distinct = sorted(set(keys), key=repr)
        position = {key: at for at, key in enumerate(distinct)}
        return distinct, np.array([position[key] for key in keys])[codes]

    def check(self, predicted: list[Key]) -> list[str]:
        """Refuse predictions that cannot be meant, and return remarks on doubtful ones."""
        known = set(self.declared or ())
        others = [key for key in predicted if key not in known]
        _refuse_fractions(others, "The predictions", "Submit classes, not probabilities.")
        if self.declared is None:
            if {self.kind, _kind(predicted)} == {"numbers", "text"}:
                raise Refusal(
                    f"This holdout's classes are {self.kind}, but the predictions are "
                    f"{list_some(predicted)}. Write them as in the labels."
                )
            return []
        if len(others) == len(predicted):
            raise Refusal(
                f"The predictions ({list_some(predicted)}) are none of this holdout's classes "
                f"({list_some(self.declared, 20)}). Write them the same way."
            )
        remark = f"Predictions of {list_some(others)} are no declared class, and count as errors."
        return [remark] if others else []


def _kind(keys: list[Key]) -> str:
    are_text = {isinstance(key, str) for key in keys}
    return "mixed" if len(are_text) > 1 else "text" if True in are_text else "numbers"


def _refuse_fractions(keys: list[Key], what: str, fix: str) -> None:
    if fractions := [key for key in keys if isinstance(key, float)]:
        raise Refusal(
            f"{what} have values such as {fractions[0]:g}, which do not look like classes.",
            "{fix} Classes like that must be declared with {labels} when the holdout is created.",
            fix=fix,
        )
