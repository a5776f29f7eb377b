"""Match the rows of several sources by item id."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence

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


def _items(items: Sequence[Hashable]) -> str:
    return f"{len(items):,} item{'s' * (len(items) != 1)}"
