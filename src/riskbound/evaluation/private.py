"""Certify a model that was trained with differential privacy, from its own training losses."""

from dataclasses import replace
from typing import Literal

from numpy.typing import ArrayLike

from riskbound._base.inputs import as_column, as_numbers
from riskbound._base.refusal import Refusal
from riskbound.bounds.budget import Budget
from riskbound.bounds.checks import check_count
from riskbound.bounds.privacy import check_epsilon
from riskbound.certificate import Certificate, Claim, make_certificate
from riskbound.certificate.assumptions import in_range
from riskbound.certificate.trail import recorded
from riskbound.evaluation.mean_loss import MeanLoss, mean_loss
from riskbound.metrics.given import LOSS
from riskbound.metrics.ranges import rescale
from riskbound.metrics.zero_one import ERROR
from riskbound.sampling import Independent

EXACT_ESTIMATE = "The measured value is exact, so epsilon does not cover publishing it."
# How a pair of tables may differ under each definition, and what that makes of replacing a row.
_NEIGHBOURS = {"replace": ("replacing", 1), "add-remove": ("adding or removing", 2)}


@recorded("losses")
def certify_private(
    losses: ArrayLike,
    *,
    epsilon: float,
    neighbours: Literal["replace", "add-remove"] = "replace",
    loss_range: tuple[float, float] | None = None,
    n_tried: int = 1,
    confidence_level: float = 0.95,
    two_sided: bool = False,
) -> Certificate:
    """Bound a private model's mean loss on new rows, from its loss on each training row.

    Parameters
    ----------
    losses : array of shape (n_rows,)
    epsilon : float
        Pure differential privacy of the whole pipeline, preprocessing and tuning included.
        Approximate, (epsilon, delta) privacy, such as DP-SGD gives, is not covered.
    neighbours : {"replace", "add-remove"}
        The change to the table that ``epsilon`` is defined for. ``"add-remove"`` doubles it, and
        is the safe choice if you do not know.
    loss_range : (float, float), optional
        Limits that hold for every possible row. Leave it out for 0/1 errors, which have a tighter
        bound and give the metric ``"error"``.
    n_tried : int
        How many private models were trained on these rows, a number fixed beforehand. Each gets
        that share of the budget, so any of them may be picked (Algorithm 6 of Oneto 2020).
    confidence_level, two_sided
        As for :func:`certify`.

    Examples
    --------
    >>> print(certify_private([1] * 100 + [0] * 900, epsilon=0.1)["error"])
    error: at most 12.8% (10.0% on the rows that chose or trained it, n = 1,000)
    """
    if neighbours not in _NEIGHBOURS:
        raise Refusal(f"neighbours must be 'replace' or 'add-remove', not {neighbours!r}.")
    (change, factor), epsilon = _NEIGHBOURS[neighbours], check_epsilon(epsilon)
    n_tried = int(check_count("n_tried", n_tried, 1))
    values = as_numbers(as_column(losses, "losses"), "losses")
    unit, limits = rescale(values, loss_range, "losses", "loss_range")
    # The caller's word picks the theorem. Picking it from the values would be a second look.
    loss = mean_loss(ERROR if loss_range is None else replace(LOSS, limits=limits))
    assert loss is not None
    budget = Budget.from_confidence(confidence_level).split(n_tried)
    claim = private_claim(loss, float(unit.sum()), len(unit), factor * epsilon, budget, two_sided)
    tried = "it is the only model" if n_tried == 1 else f"it is one of at most {n_tried:,} models"
    return make_certificate(
        [claim],
        n_rows=len(unit),
        seed=None,
        confidence_level=confidence_level,
        method="privacy",
        subject="the privately trained model that had these training losses",
        assumptions=(
            Independent.assumption,
            f"all of its training, preprocessing and tuning included, has pure differential "
            f"privacy for {change} one row, at an epsilon of {epsilon:.15g} fixed beforehand",
            f"{tried} trained on these rows, counting every rerun",
            in_range(LOSS.name, limits),
        ),
        notes=(EXACT_ESTIMATE,),
    )


def private_claim(
    loss: MeanLoss, total: float, n: int, epsilon: float, budget: Budget, two_sided: bool
) -> Claim:
    """Apply the odds transfer to a ``total`` of ``n`` losses in [0, 1]."""
    if loss.is_zero_one:
        theorem, inputs = "odds-binomial", {"n_errors": round(total), "epsilon": epsilon}
    else:
        theorem, inputs = "odds-kl", {"mean": min(max(total / n, 0.0), 1.0), "epsilon": epsilon}
    return loss.claim(theorem, inputs, n=n, budget=budget, two_sided=two_sided)
