"""Bounds on the metrics of a classifier that are not plain means: F1, balanced accuracy, AUC."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from riskbound._base.refusal import Refusal
from riskbound.bounds.budget import Budget, Delta
from riskbound.bounds.checks import check_between, check_count
from riskbound.bounds.kl import kl_lower
from riskbound.bounds.registry import find_theorem, register
from riskbound.bounds.rounding import bisect, one_minus, round_down, round_up

_MEAN_THEOREMS = ("binomial", "gaffke", "kl", "anytime", "period", "pooled")
# Past these, SciPy's binomial tail is not relied on, and the AUC has the kl bound.
_DEEPEST_TAIL, _MOST_PAIRS = 200.0, 10**7


def f1_lower(n_errors: int, n_samples: int, *, delta: Delta, anytime: bool = False) -> float:
    """Bound a classifier's F1 score from below.

    Among the rows that are positive or predicted so, the true positives are binomial with some
    chance ``J``, and F1 is ``2 J / (1 + J)``, which rises with ``J``.

    Parameters
    ----------
    n_errors : int
        False positives plus false negatives.
    n_samples : int
        Those, plus the true positives.
    anytime : bool
        Whether the bound must hold at every sample size at once.

    Examples
    --------
    >>> round(f1_lower(10, 100, delta=0.05), 4)
    0.9108
    """
    overlap = one_minus(_rate_bound("upper", n_errors, n_samples, delta, anytime))
    return float(round_down(2 * overlap / (1 + overlap)))


def f1_upper(n_errors: int, n_samples: int, *, delta: Delta, anytime: bool = False) -> float:
    """Bound an F1 score from above; the mirror of :func:`f1_lower`."""
    overlap = 1 - _rate_bound("lower", n_errors, n_samples, delta, anytime)
    return float(round_up(2 * overlap / (1 + overlap)))


def count_inputs(n_errors: int, n_samples: int, anytime: bool) -> tuple[str, dict[str, Any]]:
    """Return the theorem for a count of errors, and its inputs."""
    if not anytime:
        return "binomial", {"n_errors": n_errors}
    counts = {v: count for v, count in ((0.0, n_samples - n_errors), (1.0, n_errors)) if count}
    return "anytime", {"values": list(counts), "counts": list(counts.values())}


def _rate_bound(side: str, n_errors: int, n_samples: int, delta: Delta, anytime: bool) -> float:
    name, inputs = count_inputs(n_errors, n_samples, anytime)
    return float(getattr(find_theorem(name), side)(**inputs, n_samples=n_samples, delta=delta))


def _f1(n_errors: int, n_samples: int, **_: object) -> float:
    return 2 * (n_samples - n_errors) / (2 * n_samples - n_errors)


def empirical_auc(positive_scores: ArrayLike, negative_scores: ArrayLike) -> float:
    """Return the share of (positive, negative) pairs in the right order; a tie counts half."""
    positives, negatives = np.sort(positive_scores), np.sort(negative_scores)
    below = int(np.searchsorted(negatives, positives, side="left").sum())
    not_above = int(np.searchsorted(negatives, positives, side="right").sum())
    return (below + not_above) / (2 * positives.size * negatives.size)


def auc_lower(auc: float, n_positives: int, n_negatives: int, *, delta: Delta) -> float:
    """Bound the area under the ROC curve from below, given its value on held-out rows.

    It is never looser than :func:`kl_lower` at ``m = min(n_positives, n_negatives)``.

    Notes
    -----
    The measured AUC ``U`` is an average, over all ways to form ``m`` disjoint and so independent
    pairs, of the pairs' mean score, and each score lies in [0, 1] with mean ``a``, the true AUC. So
    by Jensen's inequality, twice, ``E f(m U) <= E f(B)`` for every convex ``f``, where ``B`` is
    Binomial(``m``, ``a``). Hoeffding takes an exponential ``f``; a hinge does better. By Markov's
    inequality, ``m U`` exceeds ``t + E max(B - t, 0) / delta`` with probability at most ``delta``,
    for any ``t``. The least of these thresholds rises with ``a``, and the bound is the ``a`` at
    which it reaches ``m U``.

    References
    ----------
    Hoeffding (1963), section 5; Bentkus (2004).

    Examples
    --------
    >>> round(auc_lower(1.0, 5, 5, delta=0.05), 4)
    0.5493
    """
    m, budget = _pairs(n_positives, n_negatives), Budget.of(delta)
    chernoff = float(kl_lower(auc, m, delta=budget))
    if budget.nats > _DEEPEST_TAIL or m > _MOST_PAIRS:
        return chernoff
    bound = bisect(lambda a: _threshold(m, a, budget.delta) < m * auc, safe=chernoff, unsafe=auc)
    return float(round_down(bound))


def auc_upper(auc: float, n_positives: int, n_negatives: int, *, delta: Delta) -> float:
    """Bound the area under the ROC curve from above; the mirror of :func:`auc_lower`."""
    mirrored = 1 - float(check_between("auc", auc, 0, 1))
    return float(round_up(1 - auc_lower(mirrored, n_positives, n_negatives, delta=delta)))


def _threshold(m: int, chance: float, delta: float) -> float:
    """Return ``t + E max(B - t, 0) / delta``, rounded up, at the ``t`` that makes it least."""

    def at_least(count: int, trials: int) -> float:
        if not 0 < count <= trials:
            return float(count <= 0)
        return float(special.betainc(count, trials - count + 1, chance))

    t = bisect_left(range(m), True, key=lambda count: at_least(count + 1, m) <= delta)
    gain, cost = m * chance * at_least(t, m - 1), t * at_least(t + 1, m)
    return t + (gain * (1 + 1e-11) - cost) / delta


def _pairs(n_positives: int, n_negatives: int) -> int:
    return int(check_count("The count of each class", [n_positives, n_negatives], 1).min())


def stored_auc(bound: Any, *, n_samples: int, delta: Delta, **inputs: Any) -> float:
    """Call a bound on the AUC with the inputs of a claim."""
    if n_samples != min(inputs["n_positives"], inputs["n_negatives"]):
        raise Refusal("n must be the count of the rarer class.")
    return float(bound(**inputs, delta=delta))


def _class_mean(
    side: str, classes: Sequence[Mapping[str, Any]], n_samples: int, delta: Delta | None = None
) -> float:
    """Average the classes' error rates, or their bounds at equal shares of ``delta``.

    Each class is ``{"n", "theorem", "inputs"}``. One with no row counts as always wrong, except
    in a lower bound.
    """
    share = {} if delta is None else {"delta": Budget.of(delta).split(len(classes))}
    errors = []
    for entry in classes:
        if entry["theorem"] not in _MEAN_THEOREMS or entry["n"] > n_samples:
            raise Refusal("Each class needs a bound on a mean, from at most n units.")
        function = getattr(find_theorem(entry["theorem"]), side)
        unseen = float(side != "lower")
        errors.append(
            function(**entry["inputs"], n_samples=entry["n"], **share) if entry["n"] else unseen
        )
    mean = float(np.mean(errors))
    if side == "estimate":
        return mean
    return float(round_up(mean) if side == "upper" else round_down(mean))


register("f1", upper=f1_upper, lower=f1_lower, estimate=_f1)
register(
    "auc",
    upper=partial(stored_auc, auc_upper),
    lower=partial(stored_auc, auc_lower),
    estimate="auc",
)
register(
    "balanced-error",
    upper=partial(_class_mean, "upper"),
    lower=partial(_class_mean, "lower"),
    estimate=partial(_class_mean, "estimate"),
)
