"""Bounds on macro F1, the mean of the classes' F1 scores."""

import hashlib
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from riskbound._base.inputs import Codes
from riskbound._base.refusal import Refusal
from riskbound.bounds.balanced import balanced_error_upper
from riskbound.bounds.budget import Budget, Delta
from riskbound.bounds.checks import check_count
from riskbound.bounds.registry import find_theorem, register
from riskbound.bounds.rounding import one_minus, round_down, round_up

F1_THEOREMS = ("f1", "f1-groups")


def deal_mistakes(truth: Codes, prediction: Codes, n_classes: int, seed: int) -> Codes:
    """Give each mistake to its true or its predicted class by a fair coin, and count each class's.

    The code ``n_classes`` stands for any other class. The rows in their order seed the coins, so
    that one ``seed`` gives a fresh deal for each sample: a good model's confusion matrix takes few
    values, and one lucky deal would otherwise recur too often.
    """
    width = n_classes + 1
    rows = np.asarray(truth * width + prediction, "<i8")
    digest = hashlib.sha256(f"{seed}:".encode() + rows.tobytes())
    cells, counts = np.unique(rows, return_counts=True)
    is_wrong = np.not_equal(*np.divmod(cells, width))
    cells, counts = cells[is_wrong], counts[is_wrong]
    # Unlike Generator's, this stream never changes, so a later NumPy recounts the same deal.
    kept = np.random.RandomState(np.frombuffer(digest.digest(), "<u4")).binomial(counts, 0.5)
    owners, shares = np.concatenate(np.divmod(cells, width)), np.append(kept, counts - kept)
    return np.bincount(owners, shares, minlength=width)[:n_classes].astype(np.intp)


def macro_f1_lower(hits: ArrayLike, dealt: ArrayLike, *, delta: Delta) -> float:
    """Bound macro F1 from below, so that the classes' margins add in quadrature.

    Parameters
    ----------
    hits : array of int, of shape (n_classes,)
        Each class's true positives, among independent rows.
    dealt : array of int, of shape (n_classes,)
        The mistakes that :func:`deal_mistakes` gave it. A class with neither counts as 0.

    Notes
    -----
    Let a row's owner be its true class or its predicted class, by a fair coin. A row is owned by
    ``c`` and right with chance ``TP``, and owned by ``c`` and wrong with chance ``(FP + FN) / 2``.
    So a row of owner ``c`` is right with chance ``2 TP / (2 TP + FP + FN)``, that class's F1.
    Macro F1 is then the balanced accuracy over owners, of rows that are still independent, and
    :func:`balanced_error_upper` applies. The probability is over the coins too.

    Examples
    --------
    >>> round(macro_f1_lower([90] * 10, [10] * 10, delta=0.05), 2)
    0.88
    """
    return float(one_minus(balanced_error_upper(dealt, np.add(hits, dealt), delta=delta)))


def macro_f1_upper(hits: ArrayLike, dealt: ArrayLike, *, delta: Delta) -> float:
    """Bound macro F1 from above; the mirror of :func:`macro_f1_lower`."""
    return balanced_error_upper(hits, np.add(hits, dealt), delta=delta)


def _mean(side: str, classes: Sequence[Mapping[str, Any]], n_samples: int, **share: Any) -> float:
    """Average the classes' F1 scores or their bounds. One with no row could have any."""
    if any(entry["theorem"] not in F1_THEOREMS or entry["n"] > n_samples for entry in classes):
        raise Refusal("Each class needs a bound on its F1, from at most n units.")
    each = [
        getattr(find_theorem(e["theorem"]), side)(**e["inputs"], n_samples=e["n"], **share)
        if e["n"]
        else float(side == "upper")
        for e in classes
    ]
    return float(np.mean(each))


def _estimate(classes: Sequence[Mapping[str, Any]], n_samples: int, counts: Any = None) -> float:
    return _mean("estimate", classes, n_samples)


def _bound(
    side: str,
    classes: Sequence[Mapping[str, Any]],
    counts: ArrayLike | None = None,
    *,
    n_samples: int,
    delta: Delta,
) -> float:
    """Bound from the ``counts`` of mistakes dealt; or else by the classes' own bounds."""
    if counts is None:
        mean = _mean(side, classes, n_samples, delta=Budget.of(delta).split(len(classes)))
        return float(round_up(mean) if side == "upper" else round_down(mean))
    mistakes = np.array([entry["inputs"]["n_errors"] for entry in classes])
    hits = check_count("hits", [entry["n"] for entry in classes] - mistakes)
    if np.shape(counts) != hits.shape or np.any(mistakes < counts):
        raise Refusal("Each class needs a count of the mistakes that it was dealt, among its own.")
    measured = _estimate(classes, n_samples)  # a lucky deal must not carry the bound past it
    if side == "upper":
        return max(macro_f1_upper(hits, counts, delta=delta), measured)
    return min(macro_f1_lower(hits, counts, delta=delta), measured)


register(
    "macro-f1", upper=partial(_bound, "upper"), lower=partial(_bound, "lower"), estimate=_estimate
)
