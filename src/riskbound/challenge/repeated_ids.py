"""A column, or the stem of a text, whose repeats go together, whatever it is called."""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from riskbound._base.inputs import Floats, Rows
from riskbound._base.refusal import Either, Message, Option
from riskbound.challenge.copies import FEWEST_UNITS
from riskbound.challenge.examined import Examined, column_called
from riskbound.challenge.probe import Suspect

_MOST_PAIRS, _MOST_SUSPECTS = 300, 2
_SMALL_UNIT = 25
# All before the last separator; each of the first three parts; all up to the first number's end.
_STEMS = (
    r"^(.+)[-_./ ]",
    *(rf"^(?:[^-_./ ]+[-_./ ]+){{{n}}}([^-_./ ]+)" if n else r"^([^-_./ ]+)" for n in range(3)),
    r"^(\D*\d+)",
)


class _Key(NamedTuple):
    column: int
    pattern: str | None
    codes: Rows


def repeated_ids(table: Examined) -> Iterator[Suspect]:
    """Suspect the likeliest ids.

    An ordinary category repeats too, and then new rows share its levels. So only a column that
    behaves as no category of independent rows does can be refused: its repeats stand together, or
    are all equally many, or are few and share their other features or their target.
    """
    found = [(*_judge(table, key), key) for key in _keys(table)]
    ranked = sorted(
        (each for each in found if each[1] > 0), key=lambda each: each[:2], reverse=True
    )
    for is_plain, strength, key in ranked[:_MOST_SUSPECTS]:
        name, n_units = table.names[key.column], len(np.unique(key.codes))
        what = f"{'Part of column' if key.pattern else 'Column'} {column_called(name)}"
        fix = Message(
            "To keep them together, pass {groups}{pattern}{to_fit}.",
            groups=Option("groups", name if isinstance(name, str) else None),
            pattern=Message.of(" and ", Option("group_pattern", key.pattern))
            if key.pattern
            else "",
            to_fit=Either(" (a search's fit takes the values themselves as groups)"),
        )
        is_sure = is_plain and strength > 1  # its repeats share both their target and features
        yield Suspect(
            sign=f"{what} repeats as an id would: {table.n_rows:,} rows hold {n_units:,} values.",
            kept="the rows of each value are kept together",
            fix=fix,
            units=key.codes,
            gross=0.03 if is_sure else 0.12 if is_plain else 0.15,
            clear=1.5 if is_sure else 3.0,
            is_doubtful=not is_plain,
            is_id=is_plain,
        )


def _keys(table: Examined) -> Iterator[_Key]:
    for at in range(len(table.names)):
        codes = table.codes[at]
        if at in table.texts and codes.max() > 0.8 * table.n_rows:
            yield from _stems(table, at)
        elif FEWEST_UNITS <= codes.max() + 1 <= 0.85 * table.n_rows:
            yield _Key(at, None, codes)


def _stems(table: Examined, at: int) -> Iterator[_Key]:
    texts = [*map(str, table.texts[at])]
    if np.mean([text.count(" ") for text in texts[:100]]) > 3:  # prose
        return
    seen = set()
    for pattern in map(re.compile, _STEMS):
        some = tuple(match and match[1] for match in map(pattern.search, texts[:200]))
        if None in some or some in seen or (len(texts) <= 200 and len(set(some)) < FEWEST_UNITS):
            continue
        seen.add(some)
        stems = [match[1] if match else None for match in map(pattern.search, texts)]
        codes = pd.factorize(np.array([*stems, None], object), use_na_sentinel=False)[0][
            table.codes[at]
        ]
        if FEWEST_UNITS <= codes.max() <= 0.85 * table.n_rows:
            yield _Key(at, pattern.pattern, codes)


def _judge(table: Examined, key: _Key) -> tuple[bool, float]:
    """Say whether a key plainly is no category, and how much its repeats share; 0 if nothing."""
    codes, sizes = key.codes, np.bincount(key.codes)
    sizes = sizes[sizes > 0]
    if sizes.max() > table.n_rows / 4 or np.sum(sizes > 1) < FEWEST_UNITS:
        return False, 0.0
    order = np.lexsort([np.random.default_rng(0).random(len(codes)), codes])
    is_same = np.diff(codes[order]) == 0
    # A level is set against the next one, so that a quantity that matters is not taken for an id.
    within, across = (_some(np.flatnonzero(each)) for each in (is_same, ~is_same))
    places, sources = table.places

    def share(values: Floats, *, is_class: bool = False) -> float:
        """Return how much of their difference from other rows relatives lack, if that is clear."""
        near, far = (values[order[pairs]] - values[order[pairs + 1]] for pairs in (within, across))
        near, far = (
            (gaps != 0) if is_class else np.square(gaps).reshape(len(gaps), -1).sum(axis=1)
            for gaps in (near, far)
        )
        gap, error = (
            far.mean() - near.mean(),
            math.sqrt(near.var() / len(near) + far.var() / len(far)),
        )
        return float(gap / far.mean()) if gap > 3 * error else 0.0

    target = share(table.y, is_class=table.is_classification)
    features = (
        share(places if key.column not in sources else places[:, sources != key.column])
        if len(sources)
        else 0.0
    )
    chance = float(sizes @ (sizes - 1)) / table.n_rows**2
    is_adjacent = np.sum(codes[1:] == codes[:-1]) / is_same.sum() > 0.3 + 3 * chance
    # Independent rows fill the levels about as unevenly as Poisson counts, or more so.
    is_even = (
        sizes.mean() >= 2
        and special.chdtr(len(sizes) - 1, len(sizes) * sizes.var() / sizes.mean()) < 1e-4
        and sizes.var() < 0.25 * sizes.mean()
    )
    is_few = sizes.mean() <= _SMALL_UNIT and len(sizes) >= 20
    is_plain = (
        is_adjacent
        or is_even
        or (is_few and (features > 0.4 or (target > 0.85 and sizes.mean() <= 12)))
    )
    strength = target + features + (0.01 if is_adjacent or is_even else 0)
    return bool(is_plain), strength if is_plain or (target > 0.3 and len(sizes) >= 20) else 0.0


def _some(pairs: Rows) -> Rows:
    return pairs[:: 1 + len(pairs) // _MOST_PAIRS]
