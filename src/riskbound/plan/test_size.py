"""The size of a test set: for one model to pass a target, or to tell two models apart.

A plan rests on your guess at the truth, so it promises nothing. The certificate is valid at any
size, whether or not the guess was right.
"""

from numbers import Real

from riskbound._base.refusal import Refusal
from riskbound.bounds.binomial import binomial_upper
from riskbound.bounds.budget import Budget
from riskbound.bounds.checks import check_whole
from riskbound.evaluation.comparison import pair_budget
from riskbound.metrics import METRICS, metric_named, name_metrics
from riskbound.metrics.roc_auc import RocAuc
from riskbound.plan.power import MAX_ROWS, BinomialTest, binomial_cdf, least
from riskbound.plan.simulated import auc_shortfall, simulated_size


def rows_needed(
    target: float,
    expected: float,
    *,
    power: float = 0.8,
    confidence_level: float = 0.95,
    metric: str = "error",
    prevalence: float | None = None,
    predicted: float | None = None,
    n_claims: float = 1,
) -> int:
    """Return the test size from which the guarantee meets ``target`` with chance ``power``.

    That chance is a sawtooth in the size. This is the size from which it stays high enough, not
    the first at which it is.

    Parameters
    ----------
    target : float
        What to show: that the error is at most this, or that any other metric is at least this.
    expected : float
        Your guess at the metric's true value. It must be better than ``target``.
    power : float
        The chance of passing, if the guess is right.
    confidence_level : float
    metric : str
        ``error``, ``accuracy``, ``recall`` (or ``sensitivity``), ``specificity``, ``precision``,
        ``npv`` or ``f1``. The answer counts the rows that the metric does: positives for recall,
        predicted positives for precision, and either for F1. ``roc_auc`` needs ``prevalence``,
        and is planned by simulation, with normal scores in each class.
    prevalence : float, optional
        The share of all rows that are positive. With it, the answer counts all rows.
    predicted : float, optional
        The share of all rows that the model calls positive, which decides how many precision and
        NPV count. By default it is ``prevalence``.
    n_claims : int
        The number of claims that share the failure budget equally. A two-sided one counts twice.

    Examples
    --------
    >>> rows_needed(0.05, 0.0), rows_needed(0.07, 0.05)
    (59, 961)
    >>> rows_needed(0.93, 0.95, metric="recall")
    961
    """
    if isinstance(metric_named(metric), RocAuc):
        if prevalence is None or predicted is not None:
            raise Refusal("", "For AUC give {prevalence}, and not {predicted}.")
        budget = claim_budget(confidence_level, n_claims)
        truth = check_share("expected", expected, ends="(]")
        _check_reachable(check_share("target", target) < truth, target, expected, metric)
        shortfall = auc_shortfall(truth, check_share("prevalence", prevalence), budget)
        return simulated_size(shortfall, truth - target, check_share("power", power))
    test = _test(target, expected, metric, confidence_level, n_claims)
    _check_reachable(test.expected < test.target, target, expected, metric)
    share = 1.0
    if prevalence is not None:
        positives = check_share("prevalence", prevalence, ends="(]")
        called = positives if predicted is None else check_share("predicted", predicted, ends="(]")
        if not (share := METRICS[metric].share_counted(positives, called)):
            raise Refusal(f"If every row is positive, {metric} has no row to count.")
    elif predicted is not None:
        raise Refusal("", "{predicted} goes with {prevalence}. Give both.")
    return test.rows_among(check_share("power", power), share)


def _check_reachable(is_reachable: bool, target: float, expected: float, metric: str) -> None:
    if not is_reachable:
        is_floor = METRICS[metric].higher_is_better
        direction = "at least" if is_floor else "at most"
        hint = "" if is_floor else " If you mean accuracy or recall, name that metric."
        raise Refusal(
            f"The target is unreachable: no number of rows can be counted on to show {metric} "
            f"{direction} {target:g} if it is really {expected:g}. Relax the target, or improve "
            f"the model.{hint if target > 0.5 else ''}"
        )


def chance_of_passing(
    n_rows: int,
    target: float,
    expected: float,
    *,
    confidence_level: float = 0.95,
    metric: str = "error",
    n_claims: float = 1,
) -> float:
    """Return the chance that ``n_rows`` show ``target``; see :func:`rows_needed` for the rest.

    Examples
    --------
    >>> round(chance_of_passing(322, 0.07, 0.05), 2)
    0.35
    """
    test = _test(target, expected, metric, confidence_level, n_claims)
    return float(test.power(check_whole("n_rows", n_rows, most=MAX_ROWS)))


def margin(
    n_rows: int,
    expected: float,
    *,
    power: float = 0.8,
    confidence_level: float = 0.95,
    metric: str = "error",
    n_claims: float = 1,
) -> float:
    """Return the distance from ``expected`` that the guarantee stays within, with chance ``power``.

    So ``expected + margin`` is the strictest target for the error that ``n_rows`` can be counted
    on to pass. The other arguments are those of :func:`rows_needed`.

    Examples
    --------
    >>> round(margin(1000, 0.05), 3)
    0.019
    """
    n = check_whole("n_rows", n_rows, most=MAX_ROWS)
    rate = _error_rate("expected", expected, metric)
    check_share("power", power)
    n_errors = least(lambda k: binomial_cdf(k, n, rate) >= power, -1, n)
    bound = float(binomial_upper(n_errors, n, delta=claim_budget(confidence_level, n_claims)))
    gap = METRICS[metric].from_error_rate(bound) - expected
    return -gap if METRICS[metric].higher_is_better else gap


def items_needed(
    difference: float,
    disagreement: float = 1.0,
    *,
    n_models: int = 2,
    power: float = 0.8,
    confidence_level: float = 0.95,
) -> int:
    """Return the items with which :func:`riskbound.compare` tells two models apart, on 0/1 scores.

    Parameters
    ----------
    difference : float
        Your guess at the true gap between their accuracies.
    disagreement : float
        The share of items on which exactly one of the two is right. Only those items count, and
        the fewer they are, the clearer a given gap is. The default is the worst case.
    n_models : int
        All the models in the comparison, whose pairs share the failure budget.
    power : float
        The chance that the better one is shown to be better, if the guesses are right.
    confidence_level : float

    Examples
    --------
    >>> items_needed(0.05, 0.15)
    517
    """
    check_share("difference", difference, ends="(]")
    if not difference <= check_share("disagreement", disagreement, ends="(]"):
        raise Refusal(
            f"Models whose accuracies differ by {difference:g} disagree on at least that share of "
            f"the items, not on {disagreement:g}. Are the two swapped?"
        )
    count = check_whole("n_models", n_models, least=2)
    # The sign test: among the items that they disagree on, the better one loses under half.
    losses = (1 - difference / disagreement) / 2
    test = BinomialTest(0.5, losses, pair_budget(claim_budget(confidence_level, 1), count).split(2))
    return test.rows_among(check_share("power", power), disagreement)


def check_share(name: str, value: float | None, ends: str = "()") -> float:
    """Return a probability; ``ends`` says in brackets whether 0 and 1 are allowed."""
    if isinstance(value, Real) and (
        0 < value < 1 or (value == 0 and ends[0] == "[") or (value == 1 and ends[1] == "]")
    ):
        return float(value)
    number = float(value) if isinstance(value, Real) else 0.0
    hint = f" For {number:g}% give {number / 100:g}." if 1 < number <= 100 else ""
    raise Refusal(f"{name} must lie in {ends[0]}0, 1{ends[1]}, not {value!r}.{hint}")


def claim_budget(confidence_level: float, n_claims: float) -> Budget:
    """Return one claim's share of the failure budget."""
    if not isinstance(n_claims, Real) or not 1 <= n_claims <= 1e30:
        raise Refusal(f"n_claims must be a number from 1 to 1e30, not {n_claims!r}.")
    return Budget.from_confidence(confidence_level).split(n_claims)


def _test(
    target: float, expected: float, metric: str, confidence_level: float, n_claims: float
) -> BinomialTest:
    rates = _error_rate("target", target, metric), _error_rate("expected", expected, metric)
    if rates[0] in (0, 1):
        raise Refusal(
            f"target must lie strictly between 0 and 1, not {target:g}: no sample shows that a "
            "model is perfect, and none is needed to show that it is no worse than always wrong."
        )
    return BinomialTest(*rates, claim_budget(confidence_level, n_claims))


def _error_rate(name: str, value: float, metric: str) -> float:
    """Return the chance of an error, among the rows counted, that a metric's value stands for."""
    rate = metric_named(metric).error_rate(check_share(name, value, ends="[]"))
    if rate is None:
        able = name_metrics(lambda each: each.error_rate(0.5) is not None)
        raise Refusal(
            f"This is planned for {able}, not {metric!r}. The rows needed are planned for AUC too. "
            "For any other metric, certify a pilot sample with --require, which estimates them."
        )
    return rate
