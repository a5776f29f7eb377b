"""Telling ids and row numbers from measurements and categories."""

import re
from collections.abc import Collection
from functools import lru_cache
from itertools import islice

import numpy as np
from numpy.typing import NDArray

_UNITS = (
    "account|animal|applicant|case|client|customer|device|employee|encounter|household|individual"
    "|invoice|item|member|order|participant|passenger|patient|person|player|record|respondent"
    "|sample|serial|session|speaker|specimen|student|subject|transaction|user|visit|writer"
)
_KINDS = "category|class|code|gender|label|level|race|reason|sex|status|type|verified"
_ID_NAME = re.compile(
    rf"(?!(.* )?({_KINDS}) id$|id ({_KINDS})$)"  # "type id" numbers categories
    r"((.* )?(id|uuid|guid|identifier|mrn|ssn)( (no|nr|num|number|code))?|id .*"
    rf"|({_UNITS})( code)? ?(id|no|nr|num|number|code|key|#)"
    r"|patient|participant|respondent|pid|uid|u?subjid|eid|ptid)"
)
_PERSON_NAME = re.compile(
    r"(client|customer|employee|individual|participant|patient|person|player|speaker|student"
    r"|subject|user|writer)( ?name)?|e ?mail( address)?"
)
_ROW_NUMBER_NAME = re.compile(
    r"unnamed \d+|column 1|(level|index level) 0|index|idx|key|#|no|nr|s no|sl no|sr no"
    r"|row ?(id|no|nr|num|number|names?|index)?|"
)
_WORD, _HUMP = re.compile(r"[^\W_]+|#"), re.compile(r"(?<=[a-z])(?=[A-Z])")
_MOST_REMEMBERED = 2**17  # names, since each fit asks again about each column


@lru_cache(maxsize=_MOST_REMEMBERED)
def _words(name: str) -> str:
    return " ".join(_WORD.findall(_HUMP.sub(" ", name).lower()))


def is_id_name(name: str) -> bool:
    """Tell whether a column's name says that it identifies someone or something.

    >>> [is_id_name(name) for name in ("PassengerId", "patient no.", "lipid", "number of rooms")]
    [True, True, False, False]
    """
    return bool(_ID_NAME.fullmatch(_words(name)))


def is_row_number_name(name: str) -> bool:
    """Tell whether a name is one that programs and people give to row numbers."""
    return bool(_ROW_NUMBER_NAME.fullmatch(_words(name)))


def holds_ids(name: str | None, texts: Collection[str]) -> bool:
    """Tell from a column's name and its distinct lower-case values whether they are ids."""
    if len(texts) <= 2 or any(re.fullmatch(r"-?\d*[.,]\d+", text) for text in islice(texts, 50)):
        return False
    if name is not None and _PERSON_NAME.fullmatch(_words(name)):
        # A "subject" may also be maths or history, or a line of an email.
        is_short = all(text.count(" ") < 4 for text in texts)
        if is_short and (len(texts) > 20 or all(re.search(r"\d", text) for text in texts)):
            return True
    return (name is not None and is_id_name(name)) or _is_numbered_series(texts)


def may_hold_ids(name: str) -> bool:
    """Tell whether a name alone makes a column of numbers worth checking for ids."""
    return is_id_name(name) or bool(_PERSON_NAME.fullmatch(_words(name)))


@lru_cache(maxsize=_MOST_REMEMBERED)
def may_name_rows(name: str) -> bool:
    """Tell whether a name is like that of an id or of a row number."""
    return may_hold_ids(name) or is_row_number_name(name)


def _is_numbered_series(texts: Collection[str]) -> bool:
    """Tell whether distinct lower-case texts are many and run like p001, p002, or are hashes."""
    if len(texts) <= 20:
        return False
    if all(re.fullmatch(r"(?=.*[a-f])[0-9a-f-]{24,}", text) for text in texts):
        return True
    first = re.fullmatch(r"([a-z]+[-_ #]?)\d+", next(iter(texts)))
    return first is not None and all(text.removeprefix(first[1]).isdigit() for text in texts)


def is_counter(values: NDArray[np.float64]) -> bool:
    """Tell whether whole numbers were dealt out one each, even from a random share of them.

    Among independent measurements, two rows tie about half as often as they differ by one step.
    So many neighbours and not one tie mean a counter: a measurement gives 20 of the one before
    any of the other about once in 3,000 times, at worst. Distinct values alone prove nothing.
    """
    if len(values) < 8 or np.abs(values).max() >= 2**53:
        return False
    gaps = np.diff(np.sort(values))
    if gaps.min() == 0:
        return False
    n_neighbours = int(np.sum(gaps == np.gcd.reduce(gaps.astype(np.int64))))
    return n_neighbours >= min(20, max(6, 0.3 * len(gaps)))
