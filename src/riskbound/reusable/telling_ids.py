"""Ids, or a row order, from which a submitter could work out the hidden targets."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import special

from riskbound._base.inputs import Codes, Rows, Vector, as_column, as_numbers, factorise
from riskbound._base.refusal import Refusal

_CHANCE = 1e-4  # of refusing shuffled rows, for each order that is tried
_MOST_CHANGES = 0.75  # from one row to the next, as a share of what shuffled rows have
_MOST_FIELDS = 4
_DIGITS = re.compile(r"\d+")


def refuse_telling_ids(truth: Vector, ids: Any, groups: Any, *, is_regression: bool) -> None:
    """Refuse targets that come in runs, or in turn, once the rows are sorted by what is public."""
    rows = np.arange(len(truth))
    if groups is not None:  # a patient's rows may well be neighbours, and alike
        rows = np.sort(np.unique(factorise(as_column(groups, "groups", len(truth)))[1], True)[1])
    if is_regression:
        values = as_numbers(truth, "y_true")[rows]
        codes = np.searchsorted(np.quantile(values, [0.25, 0.5, 0.75]), values)
    else:
        codes = factorise(truth[rows])[1]
    if ids is None:
        if _recurs(codes, 1):
            raise Refusal(
                "The order of the rows gives their labels away, so a submission could score well "
                "without a model. Shuffle the rows, and hand out the inputs in that order."
            )
        return
    names = [*map(str, as_column(ids, "ids", len(truth))[rows].tolist())]
    lags = {1} if is_regression else {1, int(codes.max()) + 1}
    if any(_recurs(codes[order], lag) for order in _orders(names) for lag in lags):
        raise Refusal(
            "The ids give the labels away: sorted by id, or by its words, the rows show a pattern "
            "of labels. A submission could score well without a model. Shuffle the rows and number "
            "them afresh, and hand out the inputs under the new ids."
        )


def _orders(names: list[str]) -> Iterator[Rows]:
    """Yield the rows by their ids' ends, text and words, and by the numbers in them."""
    # Ties must not show the file's order.
    shuffled = np.random.default_rng(0).permutation(len(names))
    texts = np.array(names, np.dtypes.StringDType())[shuffled]
    yield shuffled[np.argsort(np.array([name[-1:] for name in names])[shuffled], kind="stable")]
    if np.strings.isdecimal(texts).all() and np.strings.str_len(texts).max() < 19:
        yield shuffled[np.argsort(texts.astype(np.int64))]
        return
    numbers = [[each.zfill(20) for each in _DIGITS.findall(name)] for name in names]
    # A label may be any field, as in 0012_1.jpg.
    starts = range(min(max(map(len, numbers)), _MOST_FIELDS))
    fields = ([" ".join(each[start:]) for each in numbers] for start in starts)
    words = [_DIGITS.sub("", name) for name in names]
    yield shuffled[np.argsort(texts, kind="stable")]
    for keys in (words, *fields):
        yield shuffled[np.argsort(np.array(keys, texts.dtype)[shuffled], kind="stable")]


def _recurs(codes: Codes, lag: int) -> bool:
    """Tell whether a row has the code of the one ``lag`` before it more often than by chance."""
    if (n := len(codes)) <= lag:
        return False
    counts = np.bincount(codes).astype(float)
    expected = (n - lag) * (1 - counts @ (counts - 1) / (n * (n - 1)))
    changes = np.count_nonzero(codes[lag:] != codes[:-lag])
    # A rare class makes its changes in pairs, so the pairs are taken for a Poisson count.
    chance = special.gammaincc(changes / 2 + 1, expected / 2)
    return bool(changes < _MOST_CHANGES * expected and chance < _CHANCE)
