"""What ``select`` certifies unasked where a class is rare, since error hides how that one fares."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import pandas as pd

from riskbound._base.formatting import format_number
from riskbound._base.inputs import Vector
from riskbound._base.words import list_some
from riskbound.certificate import Caution
from riskbound.decisions.goal import parse_all
from riskbound.metrics import Metric, metric_named
from riskbound.metrics.balanced_accuracy import BalancedAccuracy
from riskbound.metrics.rates import NPV, PRECISION, RECALL, SPECIFICITY, Rate
from riskbound.selection.positive_class import named_positive, rare_classes

_MOST_LISTED = 10  # classes, for each to get claims of its own
_BALANCED = (
    "{metric} alone is best for a model that always gives one answer, so candidates were chosen by "
    "balanced accuracy. {pointer}"
)


def for_classes(
    y: Vector, options: Mapping[str, Any], *, is_default: bool
) -> tuple[dict[str, Any], list[str]]:
    """Return changes to a search's options, and notes on them, from the learning rows' classes."""
    metrics, labels = options["metrics"] or [], pd.unique(y).tolist()
    required = [each.metric for each in parse_all(options["require"])]
    # A requirement about a class says what the user wants to know, and may set a threshold.
    is_stated = any(metric_named(name).needs_positive for name in required)
    if is_stated and options["coverage"] is None:
        return {}, []
    if is_default and not is_stated and (rare := rare_classes(y)):
        more, pos_label, parts = _about_rare(rare, labels, options["pos_label"])
        more = [each for each in more if each.name not in required]
        has_aim = options["cost"] is not None or options["coverage"] is not None
        note = parts.opening if has_aim else " ".join(parts)
        return {"metrics": [*metrics, *more], "pos_label": pos_label}, [note]
    first = None if options["cost"] is not None else metrics[0]
    is_of_one = len(labels) == 2 or options["pos_label"] is not None
    if isinstance(first, Rate) and not first.by_prediction and is_of_one:
        note = _BALANCED.format(metric=first.quantity().capitalize(), pointer=_pointer(first))
        return {"scoring": BalancedAccuracy()}, [note]
    return {}, []


class _Note(NamedTuple):
    opening: str
    pointer: str


def _about_rare(
    rare: dict[Any, float], labels: list[Any], pos_label: Any
) -> tuple[list[Metric], Any, _Note]:
    """Return more metrics, and the class that they are about. One named as positive stays so."""
    first, *others = rare
    named = named_positive(labels) if pos_label is None else pos_label
    opening = f"{_shares(rare, 'the learning rows')}."
    if named in rare or (named is None and not others):
        positive = first if named is None else named
        pointer = _pointer(RECALL, positive if len(labels) > 2 else None)
        note = _Note(f"{opening} The positive class is {positive!r}.", pointer)
        return [RECALL, PRECISION], positive, note
    if len(labels) == 2:
        opening += (
            f" As the positive class is {named!r}, specificity is the recall of {first!r}, and "
            "negative predictive value is its precision."
        )
        return [SPECIFICITY, NPV], named, _Note(opening, _pointer(SPECIFICITY))
    is_each = named is None and len(labels) <= _MOST_LISTED
    more: list[Metric] = [RECALL, PRECISION] if is_each else [BalancedAccuracy()]
    return more, pos_label, _Note(opening, _pointer(RECALL, first))


def caution_for_rare(y: Vector) -> list[Caution]:
    """Warn of a rare class, under a method that can certify nothing about it."""
    if not (rare := rare_classes(y)):
        return []
    why = f"{_shares(rare, 'the rows')}. Hold-out also certifies recall and precision."
    return [Caution("This says little about a rare class.", why)]


def _shares(rare: dict[Any, float], rows: str) -> str:
    share = format_number(sum(rare.values()), "percent")
    subject = "Class {} has" if len(rare) == 1 else "Classes {} together have"
    return f"{subject.format(list_some(rare))} only {share} of {rows}"


def _pointer(metric: Metric, label: Any = None) -> str:
    rule = f"{metric}{'' if label is None else f'({label})'}>=80%"
    return f'To meet a target, state it: --require "{rule}", or require= in Python.'
