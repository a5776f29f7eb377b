"""How a column of dates or text becomes numbers: a plan learned from some rows, for any rows."""

from collections import Counter
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from riskbound._base.inputs import Floats
from riskbound._base.labels import category_key
from riskbound.models.identifiers import holds_ids, is_counter, is_row_number_name, may_hold_ids
from riskbound.models.words import SPACED_WORD, count_gaps, words_in

Plan = dict[str, Any]  # plain values only, so that JSON holds it

_ID, _ROW_NUMBER, _UNIQUE = NAMING_REASONS = (
    "an id",
    "a row number",
    "different in almost every row",
)
CONSTANT, EMPTY = "constant", "empty"
_MOST_ONE_HOT = 64
_MOST_CODES = 254
_MOST_WORDS = 200
_DATE_PARTS = ("time", "month", "weekday", "hour")
_PERIODS = {"month": 12, "weekday": 7, "hour": 24}


def plan_column(values: NDArray[Any], name: str | None, *, one_hot: bool, room: int) -> Plan | str:
    """Return how to encode a column in at most ``room`` outputs, or the reason to leave it out."""
    present = values[~pd.isna(values)]
    if not len(present):
        return EMPTY
    has_gaps = len(present) < len(values)
    if values.dtype.kind == "M":
        return _plan_dates(values, has_gaps, one_hot)
    return _plan_text(values, name, one_hot, room)


def why_not_a_measurement(present: Floats, name: str | None) -> str:
    """Return the reason to leave out a column of whole numbers, or "" if there is none."""
    if name is not None and may_hold_ids(name) and len(np.unique(present)) > 2:
        return _ID
    is_named = name is not None and is_row_number_name(name)
    if is_named and len(np.unique(present)) > max(0.9 * len(present), 2):
        return _ROW_NUMBER
    return _ROW_NUMBER if is_counter(present) else ""


def standardisation(encoded: Floats) -> tuple[Floats, Floats]:
    """Return each column's mean, and its standard deviation or else 1."""
    centre = encoded.sum(axis=0) / len(encoded)
    spread = np.sqrt(np.square(encoded - centre).sum(axis=0) / len(encoded))
    return centre, np.where(spread > 1e-12 * np.abs(centre), spread, 1)


def _plan_dates(values: NDArray[Any], has_gaps: bool, one_hot: bool) -> Plan | str:
    parts = _date_parts(values[~np.isnat(values)])
    fill = {part: float(np.median(each)) for part, each in parts.items() if np.ptp(each) > 0}
    if not fill and not has_gaps:
        return CONSTANT
    outputs = []
    for part in fill:
        outputs += [f"{part} sin", f"{part} cos"] if one_hot and part in _PERIODS else [part]
    return {"kind": "date", "fill": fill, "outputs": outputs + ["missing"] * has_gaps}


def _date_parts(values: NDArray[Any]) -> dict[str, Floats]:
    days = (values - np.datetime64(0, "D")) / np.timedelta64(1, "D")
    months = values.astype("M8[M]").astype(np.int64) % 12
    parts = (days, months.astype(float), (np.floor(days) + 3) % 7, np.round(days % 1 * 24, 6))
    return dict(zip(_DATE_PARTS, parts, strict=True))


def _distinct_keys(values: NDArray[Any]) -> tuple[list[str], NDArray[np.intp]]:
    """Return the distinct values' keys and each row's place among them. Missing is ""."""
    codes, distinct = pd.factorize(values)
    return [*map(category_key, distinct), ""], codes % (len(distinct) + 1)


def _plan_text(values: NDArray[Any], name: str | None, one_hot: bool, room: int) -> Plan | str:
    keys, codes = _distinct_keys(values)
    counts: Counter[str] = Counter()
    for key, count in zip(keys, np.bincount(codes).tolist(), strict=False):
        counts[key] += count
    if len(counts) == 1:
        return CONSTANT
    texts = counts.keys() - {""}
    n_present = len(values) - counts[""]
    if holds_ids(name, sorted(texts)):
        return _ID
    if len(texts) > max(n_present / 2, 10):
        if sum(map(count_gaps, texts)) >= 3 * len(texts):
            return _plan_words(counts, room)
        if sum(counts[text] == 1 for text in texts) > 0.8 * n_present:
            return _UNIQUE
    levels = sorted(counts, key=lambda key: (-counts[key], key))
    if len(levels) > 10:
        levels = [level for level in levels if counts[level] > 1]
    if not one_hot:
        return {"kind": "codes", "levels": levels[:_MOST_CODES], "outputs": [""]}
    levels = levels[: min(_MOST_ONE_HOT, room)]
    return {"kind": "one-hot", "levels": levels, "outputs": [key or "missing" for key in levels]}


def _plan_words(counts: Counter[str], room: int) -> Plan | str:
    n_rows_with: Counter[str] = Counter()
    for text, count in counts.items():
        n_rows_with.update(dict.fromkeys(words_in(text), count))
    most = 0.9 * counts.total()
    words = [word for word, n in n_rows_with.items() if 3 <= n <= most]
    words = sorted(words, key=lambda word: (-n_rows_with[word], word))[: min(_MOST_WORDS, room)]
    plan = {"kind": "words", "outputs": words, "any_script": True}
    return plan if words else "free text with no recurring word"


def encode_column(values: NDArray[Any], plan: Plan, out: Floats) -> None:
    """Write a column's numbers into ``out``, which is zero and has a column per output."""
    if plan["kind"] == "date":
        missing = np.isnat(values)
        parts = _date_parts(values)
        made = {"missing": missing.astype(float)}
        for part, fill in plan["fill"].items():
            made[part] = np.where(missing, fill, parts[part])
            if part in _PERIODS:
                angle = 2 * np.pi * made[part] / _PERIODS[part]
                made[f"{part} sin"], made[f"{part} cos"] = np.sin(angle), np.cos(angle)
        out[:] = np.column_stack([made[output] for output in plan["outputs"]])
    elif plan["kind"] == "words":
        keys, codes = _distinct_keys(values)
        places = {word: place for place, word in enumerate(plan["outputs"])}
        split = words_in if "any_script" in plan else SPACED_WORD.findall  # as it was fitted
        has_word = np.zeros((len(keys), len(places)), bool)
        for row, key in enumerate(keys):
            has_word[row, [places[word] for word in split(key) if word in places]] = True
        out[:] = has_word[codes]
    else:
        keys, codes = _distinct_keys(values)
        places = {level: place for place, level in enumerate(plan["levels"])}
        # Rare and unseen categories share the last code, and light no one-hot column.
        ranks = np.array([places.get(key, len(places)) for key in keys])[codes]
        if plan["kind"] == "codes":
            out[:, 0] = ranks
        else:
            known = np.flatnonzero(ranks < len(places))
            out[known, ranks[known]] = 1
