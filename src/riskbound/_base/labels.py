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

from riskbound._base.inputs import Codes, Column, factorise
from riskbound._base.refusal import Refusal

Key: TypeAlias = str | int | float
_NUMBER = re.compile(r"[+-]?\d{1,40}(\.\d*)?")
_EXACT_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,39})(\.\d*[1-9])?")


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


def match_labels(columns: Sequence[Column], declared: Sequence[Any] | None) -> list[Column]:
    """Spell each class one way in the truth and, if there are any, the predictions.

    "Yes" and " yes" are one class, and so are 1, 1.0, "1" and "true"; 007 and 7 are two. A class is
    spelt as it was declared, or else as the truth mostly has it. Spellings that are both declared
    stay apart.

    >>> match_labels([np.array(["Yes", "no"]), np.array([" yes", "no"])], None)[1].tolist()
    ['Yes', 'no']
    """
    factors = [factorise(column) for column in columns]
    usual = {_match_key(label): label for label in reversed(declared or ())}
    for values, codes in factors:
        for at in np.argsort(-np.bincount(codes), kind="stable"):
            usual.setdefault(_match_key(values[at]), values[at])
    if declared is None and len(factors) == 2:
        _refuse_meaningful_case(*factors)
    known, matched = set(declared or ()), []
    for column, (values, codes) in zip(columns, factors, strict=True):
        spelt = [value if value in known else usual[_match_key(value)] for value in values]
        is_text = any(isinstance(label, str) for label in spelt)
        matched.append(
            column if spelt == values else np.array(spelt, object if is_text else None)[codes]
        )
    return matched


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
