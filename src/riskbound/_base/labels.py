"""Which spellings are one label.

Stored models depend on :func:`category_key`, and stored ledgers on :func:`class_key`, so neither
may change.
"""

import math
import re
import unicodedata
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from riskbound._base.inputs import Codes, Vector, in_order
from riskbound._base.refusal import Refusal
from riskbound._base.words import list_some

Key: TypeAlias = str | int | float
_NUMBER = re.compile(r"[+-]?\d{1,40}(\.\d*)?")
_EXACT_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,39})(\.\d*[1-9])?")
_YES = {1, "yes", "y", "t", "positive", "pos", "+", "present", "detected", "ja", "oui", "si", "sí"}
_NO = {0, -1, "no", "n", "f", "negative", "neg", "-", "absent", "not detected", "nein", "non"}


def fold(text: str) -> str:
    """Return text without what a typist varies: letter case, spacing and the form of accents.

    >>> fold(" Not  Fire")
    'not fire'
    """
    return " ".join(unicodedata.normalize("NFC", text).casefold().split())


def category_key(value: object) -> str:
    """Spell a category so that letter case, stray spaces and a trailing ".0" do not matter.

    >>> category_key(" New  York"), category_key(3.0), category_key("007")
    ('new york', '3', '007')
    """
    text = fold(str(value))
    return re.sub(r"^(-?\d+)\.0+$", r"\1", text) if text.endswith("0") else text


def class_key(value: object, is_exact: bool = False) -> Key:
    """Spell a class so that 1, 1.0, "1" and True are alike, and so are "Yes" and " yes".

    ``is_exact`` keeps letter case and spare zeros, for classes that differ in nothing else.

    >>> [class_key(value) for value in (1.0, "1", "TRUE", " Not  Fire", "007")]
    [1, 1, 1, 'not fire', 7]
    >>> [class_key(value, is_exact=True) for value in ("A", "007", "7")]
    ['A', '007', 7]
    """
    if isinstance(value, int | float):
        return int(value) if value % 1 == 0 else value
    text = value.decode() if isinstance(value, bytes) else str(value)
    text = " ".join(unicodedata.normalize("NFC", text).split())
    if number := (_EXACT_NUMBER if is_exact else _NUMBER).fullmatch(text):
        return class_key(float(text) if number[1] else int(text))
    return text if is_exact else {"false": 0, "true": 1}.get(text.casefold(), text.casefold())


def number_label(value: float, text: str | None) -> int | float | None:
    """Return the label of ``text``, read as ``value``: whole where it can be, and never rounded."""
    if math.isnan(value):
        return None
    if abs(value) >= 2**53 and text and text.lstrip("+-").isdecimal():
        return int(text)
    return int(value) if value.is_integer() else value


def plain_label(text: str | None) -> str | int | float | None:
    """Return a label that stands among words: a number if it is plain digits, else its text."""
    if text and re.fullmatch(r"[+-]?\d{1,40}(\.\d*)?", text):
        return number_label(float(text), text)
    return text


def find_label(wanted: Any, labels: Sequence[Any]) -> Any:
    """Return the label that ``wanted`` means, however it is spelt, or None.

    >>> find_label(" YES", ["no", "Yes"]), find_label("1", [0, 1]), find_label("x", [0, 1])
    ('Yes', 1, None)
    """
    matches = [label for label in labels if label == wanted]
    matches = matches or [label for label in labels if _match_key(label) == _match_key(wanted)]
    return matches[0] if matches else None


def polarity(label: Any) -> bool | None:
    """Say whether a label is a way to write yes, or no; None if it is neither.

    >>> [polarity(label) for label in ("Positive", 1.0, "FALSE", -1, 2, "cancer")]
    [True, True, False, False, None, None]
    """
    key = class_key(label)
    return True if key in _YES else False if key in _NO else None


def positive_label(labels: Sequence[Any], pos_label: Any, *, matters: bool = True) -> Any:
    """Return the class that ``pos_label`` means. Without one, None if there are over two classes.

    Of two, it is the one that says yes to the other's no. Failing that this asks, unless the
    choice ``matters`` to no claim.
    """
    labels = in_order(labels)
    if pos_label is None:
        if len(labels) > 2:
            return None
        sides = [*map(polarity, labels)]
        if sides in ([True], [True, False], [False, True]):
            return labels[sides.index(True)]
        if matters:
            raise Refusal(
                f"Which class is the positive one? The labels ({list_some(labels)}) do not say, "
                "and the result depends on it.",
                "Name it with {pos_label}.",
            )
        return labels[-1]
    if (found := find_label(pos_label, labels)) is None and len(labels) > 1:
        raise Refusal(
            f"The positive class {pos_label!r} is not among the classes ({list_some(labels, 10)}).",
            "Check its spelling; if it is just rare, list every class with {labels}.",
        )
    return pos_label if found is None else found


def match_labels(
    factors: Sequence[tuple[list[Any], Codes]], declared: Sequence[Any] | None
) -> list[Vector] | None:
    """Spell each class one way in the truth and, if there are any, the predictions.

    "Yes" and " yes" are one class, and so are 1, 1.0, "1" and "true"; 007 and 7 are two. A class is
    spelt as it was declared, or else as the truth mostly has it. Spellings that are both declared
    stay apart. The columns come factorised, and None means that they need no change.

    >>> match_labels([(["Yes", "no"], [0, 1]), ([" yes", "no"], [0, 1])], None)[1].tolist()
    ['Yes', 'no']
    """
    if declared is None and len(factors) == 2:
        _refuse_meaningful_case(*factors)
    counts = [[*zip(values, np.bincount(codes).tolist(), strict=True)] for values, codes in factors]
    usual = usual_spellings(*counts, declared=declared or ())
    spelt = [[usual[value] for value in values] for values, _ in factors]
    if spelt == [values for values, _ in factors]:
        return None
    kind = object if any(isinstance(label, str) for each in spelt for label in each) else None
    return [np.array(each, kind)[codes] for each, (_, codes) in zip(spelt, factors, strict=True)]


def usual_spellings(
    *columns: Sequence[tuple[Any, int]], declared: Sequence[Any] = ()
) -> dict[Any, Any]:
    """Map each label to its declared spelling, or to its commonest in the first column that has it.

    A column is given as its labels with their counts.
    """
    usual = {_match_key(label): label for label in reversed(declared)}
    for column in columns:
        for label, _ in sorted(column, key=lambda pair: (-pair[1], str(pair[0]))):
            usual.setdefault(_match_key(label), label)
    found = {label: usual[_match_key(label)] for column in columns for label, _ in column}
    return found | {label: label for label in declared}


def _match_key(label: Any) -> Any:
    if not isinstance(label, str):
        return label
    text = category_key(label)
    return {"false": 0, "true": 1}.get(text, class_key(text, is_exact=True))


def _refuse_meaningful_case(truth: tuple[list[Any], Codes], guess: tuple[list[Any], Codes]) -> None:
    """Refuse to merge "A" with "a" if the predictions tell them apart, as a typist would not."""
    places = {value: at for at, value in enumerate(guess[0])}
    first: dict[Any, int] = {}
    for at, value in enumerate(truth[0]):
        if not isinstance(value, str) or value not in places:
            continue
        twin = truth[0][other := first.setdefault(_match_key(value), at)]
        if twin.split() == value.split():
            continue
        rows = np.isin(truth[1], (at, other)) & np.isin(guess[1], (places[value], places[twin]))
        is_true, is_guessed = truth[1][rows] == at, guess[1][rows] == places[value]
        varies = rows.any() and is_true.std() and is_guessed.std()
        if varies and np.corrcoef(is_true, is_guessed)[0, 1] * math.sqrt(rows.sum()) > 3:
            raise Refusal(
                f"{twin!r} and {value!r} may be one class or two, since the predictions tell them "
                "apart.",
                "If they are one, write it one way. If not, list every class with {labels}.",
            )
