"""Match the rows of several sources by item id."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from riskbound._base.inputs import Codes
from riskbound._base.refusal import Message, Refusal
from riskbound._base.words import list_some


def match_items(ids: Mapping[str, Sequence[Hashable]], *, if_repeated: str) -> dict[str, Codes]:
    """Return, for each source, the positions of its rows in the first source's order of items.

    Every source must hold every item once. Keeping only the shared items would flatter a model
    whose hardest items are the missing ones. ``if_repeated`` is the fix for a repeated id.
    """
    places = {name: {item: at for at, item in enumerate(items)} for name, items in ids.items()}
    for name, items in ids.items():
        if len(places[name]) < len(items):
            repeated = [item for item, count in Counter(items).items() if count > 1]
            raise Refusal(
                f"{name} has {_items(repeated)} more than once: {list_some(repeated)}.",
                Message.of(if_repeated),
            )
    everything = dict.fromkeys(item for items in ids.values() for item in items)
    if short := [name for name in ids if len(places[name]) < len(everything)]:
        absent = {name: [i for i in everything if i not in places[name]] for name in short[:3]}
        faults = [f"{name} lacks {_items(a)} ({list_some(a)})" for name, a in absent.items()]
        faults += [f"{len(short) - 3:,} more lack some too"] * (len(short) > 3)
        raise Refusal(
            f"The item ids do not match: {'; '.join(faults)}. Add those items, or write their ids "
            "alike everywhere. Dropping them biases the result, unless they are missing at random."
        )
    return {name: np.array([at[i] for i in everything], np.intp) for name, at in places.items()}


def pair_by_key(
    sources: dict[str, Any], sampled: dict[str, Any]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Put columns that are keyed by item id, and their groups and so on, in one order."""
    keyed = {name: each for name, each in sources.items() if _is_keyed(each)}
    if keyed:
        keyed |= {name: each for name, each in sampled.items() if _is_keyed(each)}
    ids = {name: list(getattr(each, "index", each)) for name, each in keyed.items()}
    values = {n: list(v.values()) if isinstance(v, Mapping) else v for n, v in keyed.items()}
    first = next(iter(ids.values()), [])
    is_in_order = all(each == first for each in ids.values())
    if not is_in_order or (sampled["groups"] is None and len(set(first)) < len(first)):
        if not is_in_order and not sources.keys() <= keyed.keys():
            raise Refusal(
                "Some scores are keyed by item id, in different orders, and some are not. Key them "
                "all, or pass arrays in one order."
            )
        fix = "Average each item's repeats. If they are different items, pass plain arrays."
        for name, order in match_items(ids, if_repeated=fix).items():
            values[name] = np.asarray(values[name], dtype=object)[order]
    return (
        {name: values.get(name, each) for name, each in sources.items()},
        {name: values.get(name, each) for name, each in sampled.items()},
    )


def _is_keyed(column: Any) -> bool:
    return isinstance(column, Mapping) or hasattr(column, "iloc")


def _items(items: Sequence[Hashable]) -> str:
    return f"{len(items):,} item{'s' * (len(items) != 1)}"
