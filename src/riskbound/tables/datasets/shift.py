"""What the training columns looked like, and new rows that are grossly unlike them.

These checks catch a broken export: a blank column, another unit, other codes. They are no test of
the distribution, and new rows that pass may still come from elsewhere.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from riskbound._base.frames import taken_apart
from riskbound._base.inputs import Floats
from riskbound._base.labels import category_key
from riskbound._base.refusal import Option, Refusal
from riskbound._base.words import listing, quoted
from riskbound.models.identifiers import may_name_rows
from riskbound.tables.datasets.dependence import is_time_name
from riskbound.tables.datasets.own_rows import form_of
from riskbound.tables.files.frames import as_frame

Profile = Mapping[str, Mapping[str, Any]]
_SAMPLE, _FEW_VALUES = 1_000, 10
_BATCH = 10  # fewer new rows must lie much further off
_CHANCE = 1e-4  # of so many more or fewer blanks, in a column that has not changed


def profile_of(X: Any, skip: Collection[Any] = ()) -> Profile:
    """Describe each column of a frame or a dense matrix, by name or position, as plain JSON.

    Ids and times are marked as moving, since new rows are meant to have new ones.
    """
    names, numbers, others = _split(X)
    found = dict(zip(names, _describe_numbers(numbers), strict=True))
    for name, column in others.items():
        some = _count_texts(column.take(np.arange(0, len(column), 1 + len(column) // _SAMPLE)))
        found[name], n_single = {"blank": float(pd.isna(column).mean())}, [*some.values()].count(1)
        is_closed = 0 < len(some) <= some.total() / 5 and n_single <= some.total() / 10
        if is_closed and column.dtype.kind not in "mM" and not _names_ids_or_times(name):
            found[name]["levels"] = sorted({*map(category_key, some)})
    for name, entry in found.items():
        entry["n"] = len(numbers)
        if "low" in entry and not name.isdigit() and _names_ids_or_times(name):
            entry["moves"] = True
    return {name: entry for name, entry in found.items() if name not in skip}


def refuse_shifted(X: Any, profile: Profile) -> None:
    """Refuse new rows with a column that is grossly unlike its profile."""
    for name, finding in _findings(X, profile):
        raise Refusal(
            f"Column {quoted(name)} is unlike its training values: {finding}. The guarantee does "
            "not cover such rows.",
            "Fix the column, or select again without it. To predict all the same, pass {check}.",
            check=Option("check", False),
        )


def _findings(X: Any, profile: Profile) -> Iterator[tuple[str, str]]:
    names, numbers, others = _split(X)
    n_rows, n_blank = len(numbers), np.isnan(numbers).sum(axis=0)
    profiles = [profile.get(name, {}) for name in names]
    low, high, size, blank, n = (
        np.array([seen.get(key, np.nan) for seen in profiles], float)
        for key in ("low", "high", "size", "blank", "n")
    )
    may_differ = _may_differ(numbers, n_rows - n_blank, low, high, size)
    for at in np.flatnonzero(may_differ | _are_far(n_blank, n_rows, _usual(blank, n))).tolist():
        if (seen := profile.get(names[at])) is not None:
            finding = _other_blanks(int(n_blank[at]), n_rows, seen)
            if not finding and may_differ[at] and n_blank[at] < n_rows and "low" in seen:
                finding = _other_numbers(numbers[~np.isnan(numbers[:, at]), at], seen)
            if finding:
                yield names[at], finding
    for name, column in others.items():
        if (seen := profile.get(name)) is not None:
            finding = _other_blanks(int(pd.isna(column).sum()), n_rows, seen)
            if not finding and "levels" in seen:
                finding = _other_levels(_count_texts(column), seen["levels"])
            if finding:
                yield name, finding


def _may_differ(numbers: Floats, counts: Any, low: Floats, high: Floats, size: Floats) -> Any:
    """Mark, all at once, every column in which :func:`_other_numbers` could find something."""
    n_outside = np.sum((numbers < low) | (numbers > high), axis=0)
    is_large = (numbers >= size / 10) | (numbers <= -size / 10)
    return (n_outside >= counts / 10) | ((size > 0) & ~is_large.any(axis=0))


def _names_ids_or_times(name: str) -> bool:
    return may_name_rows(name) or is_time_name(name)


def _split(X: Any) -> tuple[list[str], Floats, dict[str, Any]]:
    """Return the numeric columns' names, their matrix, and the other columns."""
    form = form_of(X)
    if form == "array" and (array := np.asarray(X)).dtype.kind in "biuf":
        return [*map(str, range(array.shape[1]))], np.asarray(array, float), {}
    if form == "array":
        X = pd.DataFrame(np.asarray(X, object)).infer_objects()
    elif (X := as_frame(X)) is None:
        return [], np.empty((0, 0)), {}
    is_number = np.array([dtype.kind in "biuf" for dtype in X.dtypes], bool)
    rest = X.loc[:, ~is_number]
    others = dict(zip(map(str, rest.columns.tolist()), taken_apart(rest), strict=True))
    numbers = X.loc[:, is_number] if others else X
    return [*map(str, numbers.columns.tolist())], numbers.to_numpy(float, na_value=np.nan), others


def _count_texts(column: Any) -> Counter[str]:
    """Count the values of a series or an array of objects, as text."""
    present = column[~pd.isna(column)]
    return Counter(map(str, present if present.dtype == object else present.astype(str).tolist()))


def _describe_numbers(numbers: Floats) -> Iterator[dict[str, Any]]:
    if not numbers.size:
        return
    lows, highs = np.fmin.reduce(numbers), np.fmax.reduce(numbers)
    some = numbers[:: 1 + len(numbers) // _SAMPLE]
    steps = np.diff(some, axis=0)
    sizes = np.sort(np.abs(some), axis=0)  # NaN comes last
    medians = sizes[np.sum(~np.isnan(some), axis=0) // 2, np.arange(some.shape[1])]
    n_values = 1 + np.sum(np.diff(sizes, axis=0) > 0, axis=0)
    is_varied = n_values > _FEW_VALUES
    is_clock = np.asarray((steps >= 0).all(axis=0) | (steps <= 0).all(axis=0))
    is_serial = (n_values == len(some)) & np.all(some == np.rint(some), axis=0)
    for at, blank in enumerate(np.isnan(numbers).mean(axis=0).tolist()):
        entry = {"blank": blank}
        if 0 < highs[at] - lows[at] < np.inf:
            entry |= {"low": float(lows[at]), "high": float(highs[at])}
            entry |= {"size": float(medians[at])} if is_varied[at] else {}
            entry |= {"moves": True} if is_clock[at] or is_serial[at] else {}
        yield entry


def _usual(blank: Any, n: Any) -> Any:
    """Return the chance of a blank, from their share among ``n`` training rows."""
    return (blank * n + 1) / (n + 2)


def _are_far(n_blank: Any, n_rows: int, usual: Any) -> Any:
    if n_rows < _BATCH / 2:
        return False
    return abs(n_blank / n_rows - usual) >= 0.3 * np.minimum(1, 2 * (1 - usual))


def _other_blanks(n_blank: int, n_rows: int, seen: Mapping[str, Any]) -> str | None:
    if not _are_far(n_blank, n_rows, usual := _usual(seen["blank"], seen["n"])):
        return None
    chance = min(special.bdtr(n_blank, n_rows, usual), special.bdtrc(n_blank - 1, n_rows, usual))
    if chance > _CHANCE:
        return None
    return f"it is blank in {n_blank:,} of {n_rows:,} rows, against {seen['blank']:.0%} in training"


def _other_levels(counts: Counter[str], levels: list[str]) -> str | None:
    known = set(levels)
    unseen = {text: n for text, n in counts.most_common() if category_key(text) not in known}
    if counts.total() < _BATCH or sum(unseen.values()) < 0.8 * counts.total():
        return None
    return f"it holds {listing(unseen, 3)}, where training had {listing(levels, 5)}"


def _other_numbers(values: Floats, seen: Mapping[str, Any]) -> str | None:
    low, high = seen["low"], seen["high"]
    is_batch = len(values) >= _BATCH and not seen.get("moves")
    beyond = np.maximum(low - values, values - high) / (high - low)
    is_off = beyond > (0.25 if is_batch else 30)
    has_fillers = is_batch and np.sum(beyond > 5) >= max(3, len(values) / 10)  # such as -999
    if low > 0 and high < 1000 * low:
        is_off |= (values > 0) & (values < low / 100)
    has_shrunk = len(values) >= 2 * _BATCH and np.abs(values).max() < seen.get("size", 0) / 10
    if is_off.mean() <= 0.5 and not has_shrunk and not has_fillers:
        return None
    least, most = f"{values.min():.6g}", f"{values.max():.6g}"
    now = f"is {least}" if least == most else f"runs from {least} to {most}"
    return f"it {now}, against {low:.6g} to {high:.6g} in training"
