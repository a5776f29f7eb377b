"""Labels that are no class: a slip in the truth, or a prediction that gives no answer.

Set against a positive class, either would pass for a negative. A rare class must not be taken for
one, so each rule needs more than rarity, and a declared class is never a stray.
"""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from riskbound._base.inputs import Codes
from riskbound._base.labels import fold, polarity
from riskbound._base.refusal import Message, Refusal
from riskbound._base.words import counted, list_some
from riskbound.metrics import Metric, Outputs, name_metrics

_PUNCTUATION = ".,;:!?*\"'` "
_NO_ANSWER = {
    *("?", "abstain", "equivocal", "error", "inconclusive", "indeterminate", "invalid", "n/a"),
    *("pending", "refused", "tbd", "uncertain", "unclear", "ungradable", "unknown", "unsure"),
}
_NO_ANSWER_CODES = {-999, -100, -99, -9, -1, 9, 99, 999}  # beside two classes
DECLARE = Message(" If it is a class of its own, list every class with {labels}.")


def count_labels(values: list[Any], codes: Codes) -> dict[Any, int]:
    """Count the rows of each label in a factorised column."""
    return dict(zip(values, np.bincount(codes).tolist(), strict=True))


def refuse_strays(
    outputs: Outputs, metrics: Sequence[Metric], known: Collection[Any], fix: str = DECLARE
) -> list[str]:
    """Refuse a stray label that would flatter ``metrics``, and return notes on any other.

    ``known`` are classes on the caller's word, and ``fix`` says how to add to them.
    """
    truths = count_labels(*outputs.true_classes)
    said = {} if outputs.prediction is None else count_labels(*outputs.predicted_classes)
    refuse_stray_truth(truths, metrics, {*known, *said}, fix)
    classes = {*truths, *known}
    if len(classes | said.keys()) <= 2:
        return []
    is_binary = len(said) == 2 or (not said and len(truths) == 3 and np.ndim(outputs.scores) == 1)
    # A model may never predict a rare class. Were it a common one, the model would.
    common = {t for t, n in truths.items() if len(truths) == 3 and n >= len(outputs.truth) / 20}
    codes = _NO_ANSWER_CODES & common
    unanswered = [
        t for t in truths if t not in said and t not in known and (_is_no_answer(t) or t in codes)
    ]
    if _by_class(metrics) and is_binary and unanswered:
        raise Refusal(
            f"The truth is {unanswered[0]!r} in {counted(truths[unanswered[0]], 'row')}, which "
            "would count as a class that the model never predicts.",
            Message.of("Give those rows their class.", fix),
        )
    if not (strays := {label: n for label, n in said.items() if label not in classes}):
        return []
    n_strays = sum(strays.values())
    found = f"In {counted(n_strays, 'row')} the prediction is no row's class ({list_some(strays)})"
    # Classes with one row show how many others the sample is likely to lack (Good and Turing).
    by_chance = 4 + 3 * Counter(truths.values())[1] + len(outputs.truth) / 200
    stems = {_stem(label) for label in classes}
    is_plain = any(_is_no_answer(label) or _stem(label) in stems for label in strays)
    flattered = [metric for metric in metrics if metric.excuses_strays]
    if flattered and (len(classes) <= 2 or is_plain or n_strays > by_chance):
        raise Refusal(
            f"{found}, and {flattered[0]} would not count that as a mistake.",
            "Write the class that you would act on, or give {metrics} one that does: {strict}."
            "{fix}",
            strict=name_metrics(_counts_strays),
            fix="" if n_strays > by_chance else fix,  # a class would be some row's
        )
    return [f"{found}."]


def refuse_stray_truth(
    counts: Mapping[Any, int], metrics: Sequence[Metric], known: Collection[Any], fix: str = DECLARE
) -> None:
    """Refuse a true label that is another one, mistyped. ``counts`` has the rows of each."""
    ranked = sorted(counts, key=lambda label: (label not in known, -counts[label]))
    first: dict[Any, Any] = {}
    for label in ranked:
        twin = first.setdefault(_stem(label), label)
        if twin is label and label not in ranked[:2] and _by_class(metrics):
            usual = (each for each in ranked[:2] if counts[each] >= 5 * counts[label])
            twin = next((each for each in usual if _is_slip(label, each)), label)
        if twin is not label and label not in known:
            raise Refusal(
                f"The truth is {label!r} in {counted(counts[label], 'row')}, which looks like "
                f"{twin!r} but would count as another class.",
                Message.of("Write it one way.", fix),
            )


def _by_class(metrics: Sequence[Metric]) -> bool:
    return any(metric.classes or metric.needs != "predictions" for metric in metrics)


def _counts_strays(metric: Metric) -> bool:
    is_of_labels = metric.task == "classification" and metric.needs == "predictions"
    return is_of_labels and not metric.excuses_strays


def _is_no_answer(label: Any) -> bool:
    return isinstance(label, str) and fold(label) in _NO_ANSWER


def _stem(label: Any) -> str:
    return str(label).strip(_PUNCTUATION) or str(label)


def _is_slip(label: Any, usual: Any) -> bool:
    """Tell "y" for "yes", and a word with a letter dropped, added or swapped with the next."""
    if not isinstance(label, str):
        return False
    if polarity(label) is not None and polarity(label) == polarity(usual):
        return len(label) > 1 or len(str(usual)) > 1  # "N" and "F" may be two codes
    short, long = sorted((fold(label), fold(str(usual))), key=len)
    # Grades such as "BB" and "BBB", and "typical" and "atypical", are no slips.
    if not (long.isalpha() and len(set(long)) > 2 and short[:1] == long[0]) or label.isupper():
        return False
    dropped = (long[:at] + long[at + 1 :] for at in range(len(long)))
    swapped = (long[:at] + long[at + 1] + long[at] + long[at + 2 :] for at in range(len(long) - 1))
    return short != long and (short in dropped or short in swapped)
