"""A column, or the stem of a text, whose repeats go together, whatever it is called."""

import math
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from riskbound._base.inputs import Floats, Rows
from riskbound._base.refusal import Either, Message, Option
from riskbound.challenge.copies import FEWEST_UNITS
from riskbound.challenge.examined import Examined, column_called
from riskbound.challenge.probe import MANY_TREES, Suspect

_MOST_PAIRS, _MOST_SUSPECTS = 300, 2
_SMALL_UNIT, _TINY_UNIT, _FEWEST_LEVELS = 25, 12, 5
# All before the last separator or two; each of the first three parts; all up to a number's end.
_STEMS = (
    r"^(.+)[\W_]",
    r"^(.+)[\W_].+[\W_]",
    *(rf"^(?:[^\W_]+[\W_]+){{{n}}}([^\W_]+)" if n else r"^([^\W_]+)" for n in range(3)),
    r"^(\D*\d+)",
)


class _Key(NamedTuple):
    column: int
    pattern: str | None
    codes: Rows


def repeated_ids(table: Examined) -> Iterator[Suspect]:
    """Suspect the likeliest ids.

    An ordinary category repeats too, and then new rows share its levels. So only a column that
    behaves as no category of independent rows does can be refused: its levels are many and small,
    or their rows share the target or their measurements.
    """
    found = [each for key in _keys(table) if (each := (*_judge(table, key), key))[1] > 0]

    def has_coarser(is_plain: bool, strength: float, key: _Key) -> bool:
        """Say whether it names visits, where another part of the same id names patients."""
        return any(
            other.column == key.column and other.codes.max() < key.codes.max()
            for plain, strong, other in found
            if plain >= is_plain and strong > 0.5 * strength
        )

    ranked = sorted(
        (each for each in found if not has_coarser(*each)), key=lambda each: each[:2], reverse=True
    )
    for is_plain, strength, key in ranked[:_MOST_SUSPECTS]:
        name, n_units = table.names[key.column], len(np.unique(key.codes))
        is_measured = np.any(table.values[:, key.column] % 1 > 0)
        what = f"{'Part of column' if key.pattern else 'Column'} {column_called(name)}"
        fix = Message(
            "To keep them together, pass {groups}{pattern}{to_fit}.",
            groups=Option("groups", name if isinstance(name, str) and not is_measured else None),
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
            n_trees=MANY_TREES if is_sure else Suspect.n_trees,
            most_inflation=1.15 if is_sure else 1.5 if is_plain else math.inf,
        )


def _keys(table: Examined) -> Iterator[_Key]:
    for at in range(len(table.names)):
        codes = table.codes[at]
        if at in table.texts and codes.max() > 0.8 * table.n_rows:
            yield from _stems(table, at)
        elif _FEWEST_LEVELS <= codes.max() + 1 <= 0.85 * table.n_rows:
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
    sizes = np.bincount(key.codes)
    sizes = sizes[sizes > 0]
    if sizes.max() > table.n_rows * 0.6 or np.sum(sizes > 1) < 2:
        return False, 0.0
    pairs, (places, sources) = _Pairs(key.codes, sizes), table.places
    target = pairs.share(table.y[:, None], is_class=table.is_classification)
    features = pairs.share(places, sources != key.column)
    # A city's latitude is the same in all its rows, and a patient's measurements only similar.
    measured = pairs.share(places, np.any(np.diff(places[pairs.within], axis=0)[0], axis=0))
    is_laid_out = _are_adjacent(key.codes, sizes) or _are_even(sizes)
    is_many = len(sizes) >= 20
    is_spread = sizes.max() <= table.n_rows / 4 and np.sum(sizes > 1) >= FEWEST_UNITS
    is_small, is_tiny = (is_many and sizes.mean() <= most for most in (_SMALL_UNIT, _TINY_UNIT))
    is_fixed = target > 0.85
    if is_fixed and features > 0.4:
        is_plain = not table.is_classification or len(sizes) > 2 * (table.y.max() + 1)
    elif is_laid_out:  # so is a category that the table is sorted or balanced by
        is_plain = is_spread and (is_small or is_fixed or measured > 0.15)
    elif is_tiny:
        is_plain = is_spread and (is_fixed or features > 0.4)
    else:
        is_plain = is_spread and is_small and measured > 0.4
    is_notable = is_spread and target > 0.3 and (is_many or is_laid_out)
    strength = target + features + 0.01 * is_laid_out
    return bool(is_plain), strength if is_plain or is_notable else 0.0


def _are_adjacent(codes: Rows, sizes: Rows) -> bool:
    chance = float(sizes @ (sizes - 1)) / len(codes) ** 2
    return bool(np.sum(codes[1:] == codes[:-1]) / (len(codes) - len(sizes)) > 0.3 + 3 * chance)


def _are_even(sizes: Rows) -> bool:
    """Independent rows fill the levels about as unevenly as Poisson counts, or more so."""
    spread = sizes.var() / sizes.mean()
    is_clear = special.chdtr(len(sizes) - 1, len(sizes) * spread) < 1e-4
    return bool(sizes.mean() >= 2 and spread < 0.25 and is_clear)


class _Pairs:
    """Random pairs of rows within a level, and across one level and the next.

    It is the next, so that a quantity that matters is not taken for an id.
    """

    def __init__(self, codes: Rows, sizes: Rows) -> None:
        generator = np.random.default_rng(0)
        order = np.lexsort([generator.random(len(codes)), codes])
        firsts = np.flatnonzero(np.diff(codes[order]) == 0)
        firsts = firsts[:: 1 + len(firsts) // _MOST_PAIRS]
        self.within = order[np.array([firsts, firsts + 1])]
        levels = np.resize(generator.permutation(len(sizes) - 1), min(_MOST_PAIRS, len(codes) // 2))
        levels = np.array([levels, levels + 1])
        self.across = order[(np.cumsum(sizes) - sizes)[levels] + generator.integers(sizes[levels])]

    def share(self, values: Floats, columns: Any = ..., *, is_class: bool = False) -> float:
        """Return how much of their difference from other rows relatives lack, if that is clear."""
        gaps = (np.diff(values[each], axis=0)[0][:, columns] for each in (self.within, self.across))
        near, far = (np.square(each != 0 if is_class else each).sum(axis=1) for each in gaps)
        gap = far.mean() - near.mean()
        error = math.sqrt(near.var() / len(near) + far.var() / len(far))
        return float(gap / far.mean()) if gap > 3 * error else 0.0
