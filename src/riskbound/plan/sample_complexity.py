"""Sample complexity: the training rows that are enough to learn a class, and too few to.

These are for binary classification with the 0/1 loss, and hold for every distribution of the data.
``setting`` says what is promised, except with probability ``1 - confidence_level``:

``"realisable"``
    Every rule that makes no training error has a true error of at most ``epsilon``.
``"agnostic"``
    A rule of least training error is within ``epsilon`` of the best true error in the class.
``"uniform"``
    Every rule's training error is within ``epsilon`` of its true error (uniform convergence).

References
----------
Shalev-Shwartz and Ben-David (2014), *Understanding Machine Learning*, chapters 2 to 6.
"""

import math
from bisect import bisect_left

from riskbound._base.refusal import Refusal
from riskbound.bounds.budget import Budget
from riskbound.bounds.checks import check_whole
from riskbound.bounds.vc import log_sauer, vc_relative_upper, vc_upper
from riskbound.plan.test_size import check_share

SETTINGS = ("realisable", "agnostic", "uniform")
_MOST_ROWS = 10**18


def finite_class_rows(
    n_rules: int, epsilon: float, *, setting: str = "agnostic", confidence_level: float = 0.95
) -> int:
    """Return a number of rows that is enough for a class of ``n_rules``, fixed beforehand.

    It is ``ln(n_rules / delta) / epsilon`` if realisable, ``ln(2 n_rules / delta) /
    (2 epsilon**2)`` for uniform convergence, and four times that if agnostic.

    Examples
    --------
    >>> finite_class_rows(1000, 0.01, setting="realisable"), finite_class_rows(1000, 0.05)
    (991, 8478)
    """
    log_size = math.log(check_whole("n_rules", n_rules))
    return _finite_rows(log_size, epsilon, setting, confidence_level)


def discretised_rows(
    n_parameters: int,
    epsilon: float,
    *,
    bits: int = 64,
    setting: str = "agnostic",
    confidence_level: float = 0.95,
) -> int:
    """Return enough rows for any model that is stored in ``n_parameters`` numbers of ``bits`` bits.

    The discretisation trick: there are at most ``2 ** (bits * n_parameters)`` such models.

    Examples
    --------
    >>> discretised_rows(10, 0.1)
    89461
    """
    n_bits = check_whole("n_parameters", n_parameters, most=_MOST_ROWS)
    n_bits *= check_whole("bits", bits, most=_MOST_ROWS)
    return _finite_rows(n_bits * math.log(2), epsilon, setting, confidence_level)


def vc_rows(
    dimension: int, epsilon: float, *, setting: str = "agnostic", confidence_level: float = 0.95
) -> int:
    """Return a number of rows that is enough for a class of VC dimension ``dimension``.

    Textbooks give this up to a constant. Here it is the least size at which
    :func:`~riskbound.bounds.vc_relative_upper` (if realisable) or both sides of
    :func:`~riskbound.bounds.vc_upper`, with Sauer's lemma, keep the promise.

    Examples
    --------
    >>> vc_rows(3, 0.1, setting="realisable")
    1018
    """
    d = check_whole("dimension", dimension, least=0, most=_MOST_ROWS)
    gap, budget = _gap_and_budget(epsilon, setting, confidence_level)
    bound = vc_relative_upper if _is_realisable(setting) else vc_upper
    rows = bisect_left(
        range(_MOST_ROWS),
        True,
        lo=1,
        key=lambda n: bound(0.0, log_sauer(2 * n, d), n, delta=budget) <= gap,
    )
    return _within_reach(rows)


def no_free_lunch_rows(n_points: int) -> int:
    """Return a number of rows that is too few for any learner, without knowledge of the task.

    If a class can label ``n_points`` inputs in every way (so its VC dimension is at least that),
    then for every learner there is a task that a rule of the class solves perfectly, but on which
    the learner, given this many rows, has an error of at least 1/8 with probability at least 1/7.

    Examples
    --------
    >>> no_free_lunch_rows(2**20)
    524288
    """
    return check_whole("n_points", n_points) // 2


def _finite_rows(log_size: float, epsilon: float, setting: str, confidence_level: float) -> int:
    gap, budget = _gap_and_budget(epsilon, setting, confidence_level)
    rows = budget.pay(log_size).nats / gap
    return _within_reach(rows if _is_realisable(setting) else rows / (2 * gap))


def _gap_and_budget(epsilon: float, setting: str, confidence_level: float) -> tuple[float, Budget]:
    """Return the gap between training and true error that may remain, and each side's budget."""
    gap, budget = check_share("epsilon", epsilon), Budget.from_confidence(confidence_level)
    if _is_realisable(setting):
        return gap, budget
    return gap / 2 if setting == "agnostic" else gap, budget.split(2)


def _is_realisable(setting: str) -> bool:
    if setting not in (*SETTINGS, "realizable"):
        raise Refusal(f"setting must be one of {', '.join(SETTINGS)}, not {setting!r}.")
    return setting in ("realisable", "realizable")


def _within_reach(rows: float) -> int:
    if rows >= _MOST_ROWS:
        raise Refusal("That would take more than 1e18 rows. Allow a larger epsilon.")
    return math.ceil(rows)
