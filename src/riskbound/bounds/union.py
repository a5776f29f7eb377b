"""Bounds for a finite class: the union bound, and the shell bound that refines it.

Each holds with probability at least ``1 - delta`` for every rule at once. The rows are i.i.d.,
losses lie in [0, 1], and the rules are listed before the rows are seen. Rules that happen to agree
on the rows still count separately. Equation numbers are those of Oneto (2020).
"""

import math
from collections.abc import Callable, Sequence
from functools import cache
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from riskbound._base.inputs import Floats
from riskbound._base.refusal import Refusal
from riskbound.bounds import gaffke
from riskbound.bounds.budget import Budget, Delta
from riskbound.bounds.checks import check_between, check_count, check_losses, check_number
from riskbound.bounds.registry import Theorem, find_theorem, register
from riskbound.bounds.rounding import one_minus, round_up

INEQUALITIES = ("binomial", "gaffke", "kl", "variance-kl", "bernstein", "chernoff", "hoeffding")


def inequality_inputs(inequality: str, losses: ArrayLike) -> dict[str, Any]:
    """Summarise one rule's losses as the statistics that an inequality takes.

    Examples
    --------
    >>> inequality_inputs("binomial", [0, 1, 0])
    {'n_errors': 1}
    """
    _find_inequality(inequality)
    values = check_losses(losses)
    if inequality == "gaffke":
        return gaffke.tally(values)
    if inequality == "binomial":
        return {"n_errors": int(check_count("Every loss of the binomial bound", values).sum())}
    if inequality in ("bernstein", "variance-kl"):
        variance = float(values.var(ddof=1)) if values.size > 1 else 0.0
        return {"mean": float(values.mean()), "variance": variance}
    return {"mean": float(values.mean())}


def union_upper(
    log_size: float, n_samples: int, *, delta: Delta, inequality: str = "kl", **statistics: Any
) -> float:
    """Bound the true loss of a rule chosen from ``exp(log_size)`` rules (5.6 to 5.9).

    Parameters
    ----------
    log_size : float
    inequality : str
        The bound for one fixed rule, from ``INEQUALITIES``.
    **statistics
        What that inequality takes of the chosen rule: see :func:`inequality_inputs`.

    Examples
    --------
    >>> round(union_upper(math.log(2000), 1000, delta=0.05, inequality="binomial", n_errors=100), 3)
    0.144
    """
    share = Budget.of(delta).pay(check_number("log_size", log_size))
    return float(_find_inequality(inequality).upper(**statistics, n_samples=n_samples, delta=share))


def union_lower(
    log_size: float, n_samples: int, *, delta: Delta, inequality: str = "kl", **statistics: Any
) -> float:
    """Bound the true loss from below; see :func:`union_upper`."""
    lower = _find_inequality(inequality).lower
    assert lower is not None
    share = Budget.of(delta).pay(check_number("log_size", log_size))
    return float(lower(**statistics, n_samples=n_samples, delta=share))


def shell_upper(
    errors: ArrayLike,
    n_rules: Sequence[int],
    n_samples: int,
    *,
    delta: Delta,
    inequality: str = "kl",
    **statistics: Any,
) -> float:
    """Bound a rule's true loss, paying only for rules of like loss (5.14 to 5.17, corrected).

    Parameters
    ----------
    errors, n_rules : sequences
        ``n_rules[i]`` rules have the mean loss ``errors[i]`` on the rows. Together they are the
        whole class.
    inequality, **statistics
        As in :func:`union_upper`.

    Notes
    -----
    After Langford and McAllester (2004). Shell ``j`` holds the rules whose true loss is in
    ``((j - 1) / n, j / n]``. By Hoeffding's and Markov's inequalities, at least half of every shell
    is seen near it, except with probability ``delta / 2``. The other half of the budget pays for a
    union within each shell. That costs ``ln(4 n)`` more than a plain union, so it wins only if
    well under ``1 / (4 n)`` of the class is competitive.
    """

    def bound(log_size: float) -> float:
        return union_upper(log_size, n_samples, delta=delta, inequality=inequality, **statistics)

    return _highest_shell(bound, check_between("errors", errors, 0, 1), n_rules, n_samples, delta)


def shell_lower(
    errors: ArrayLike,
    n_rules: Sequence[int],
    n_samples: int,
    *,
    delta: Delta,
    inequality: str = "kl",
    **statistics: Any,
) -> float:
    """Mirror :func:`shell_upper`."""

    def bound(log_size: float) -> float:
        lower = union_lower(log_size, n_samples, delta=delta, inequality=inequality, **statistics)
        return float(round_up(1 - lower))

    mirrored = 1 - check_between("errors", errors, 0, 1)
    return float(one_minus(_highest_shell(bound, mirrored, n_rules, n_samples, delta)))


def count_rules_between(errors: ArrayLike, n_rules: Sequence[int]) -> Callable[[float, float], int]:
    """Return a function that counts the rules whose error lies in a closed range.

    The counts stay Python integers, because a class may have more rules than a float can hold.
    """
    levels = check_between("errors", errors, 0, 1)
    if levels.shape != (len(n_rules),) or not levels.size:
        raise Refusal("errors and n_rules must be non-empty lists of the same length.")
    if not all(count >= 1 and count == int(count) for count in n_rules):
        raise Refusal("Every count in n_rules must be a whole number of at least 1.")
    order = np.argsort(levels)
    levels, below = levels[order], [0, *accumulate(int(n_rules[i]) for i in order)]

    def count(low: float, high: float) -> int:
        first, last = np.searchsorted(levels, [low - 1e-12, high + 1e-12])
        return below[int(last)] - below[int(first)]

    return count


def _highest_shell(
    union: Callable[[float], float],
    errors: Floats,
    n_rules: Sequence[int],
    n_samples: int,
    delta: Delta,
) -> float:
    n, count = int(check_count("n_samples", n_samples, 1)), count_rules_between(errors, n_rules)
    total, width = count(0, 1), math.sqrt(Budget.of(delta).split(8 * n).nats / (2 * n))

    @cache
    def bound(n_seen: int) -> float:
        return union(math.log(2 * n * max(1, min(total, 2 * n_seen))))

    # Feasible shells need not be adjacent, so scan down, skipping those that a larger count rules
    # out already.
    shell, levels = n, np.sort(errors)
    while shell > 1:
        low, high = (shell - 1) / n - width, shell / n + width
        reach = math.ceil(n * bound(count(0, high)) + 1e-6)
        if reach >= shell:
            if (own := n * bound(count(low, high))) > shell - 1:
                break
            # The count cannot rise until the window comes down to the next level of error.
            at = int(np.searchsorted(levels, low - 1e-12))
            meets = n * (levels[at - 1] + width + 1e-12) + 1 if at else 0
            reach = math.ceil(max(own, meets)) + 1
        shell = min(shell - 1, reach)
    within = bound(count((shell - 1) / n - width, shell / n + width))
    return float(round_up(min(within, shell / n)))


def _find_inequality(name: str) -> Theorem:
    if name not in INEQUALITIES:
        raise Refusal(f"inequality must be one of {', '.join(INEQUALITIES)}, not {name!r}.")
    return find_theorem(name)


def _estimate(*, inequality: str = "kl", **inputs: Any) -> float | None:
    return _find_inequality(inequality).estimate(**inputs)


register("union", upper=union_upper, lower=union_lower, estimate=_estimate)
register("shell", upper=shell_upper, lower=shell_lower, estimate=_estimate)
