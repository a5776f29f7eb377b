"""Certify any model from its outputs on rows that it has never seen."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from riskbound._base.inputs import (
    Column,
    as_array,
    as_column,
    as_numbers,
    refuse_reordered,
    refuse_rows,
)
from riskbound._base.refusal import Refusal
from riskbound.certificate import Certificate
from riskbound.evaluation.claims import Claimant
from riskbound.evaluation.classes import Classes
from riskbound.evaluation.joint import UNSEEN_ROWS, JointClaims, Quantity
from riskbound.evaluation.losses import Cap, Loss, cap_of, mean_loss, name_cap, rescale
from riskbound.evaluation.metrics import (
    CLASS_METRICS,
    RATES,
    ErrorQuantile,
    Metric,
    check_metrics,
    needs_score,
)

__all__ = ["UNSEEN_ROWS", "certify", "certify_losses"]


def certify(
    y_true: ArrayLike,
    y_pred: ArrayLike | None = None,
    *,
    y_score: ArrayLike | None = None,
    metrics: Metric | Sequence[Metric] | None = None,
    pos_label: Any = None,
    labels: Sequence[Any] | None = None,
    cap: Cap = None,
    groups: ArrayLike | None = None,
    by: Any = None,
    levels: Mapping[str, Sequence[Any]] | None = None,
    confidence_level: float = 0.95,
    two_sided: bool = False,
    anytime: bool = False,
    bound: Literal["gaffke", "kl"] = "gaffke",
    random_state: int = 0,
) -> Certificate:
    """Bound a model's metrics on new rows, all together, from its outputs on held-out rows.

    Parameters
    ----------
    y_true, y_pred : array of shape (n_rows,)
        Truth and predictions, matched by position.
    y_score : array of shape (n_rows,) or (n_rows, n_classes)
        For ``roc_auc`` and ``brier``: the positive class's score, or a column for each label.
    metrics : str, Loss, ErrorQuantile, or a list of them
        ``error``, ``accuracy``, ``recall`` (or ``sensitivity``), ``specificity``, ``precision``,
        ``npv``, ``f1``, ``balanced_accuracy``, ``roc_auc``, ``brier``, ``capped_mae``,
        ``capped_mse``, ``error_quantile``. The default is ``error``; or ``capped_mae`` given a
        cap; or ``roc_auc`` given only scores.
    pos_label : label, optional
        The positive class. By default the greater of two; with more, each class gets a claim.
    labels : list, optional
        The classes, in the order of the columns of ``y_score``. By default those seen, sorted.
    cap : float or dict of metric to float
        For the capped metrics. Choose it without looking at these rows.
    groups : array of shape (n_rows,), optional
        The independent unit that each row belongs to, such as the patient.
    by : array, series, frame or dict of arrays, optional
        Subgroups to make each claim about as well, such as sex and site.
    levels : dict of column name to list, optional
        The levels of ``by``. Needed with ``anytime``, or if ``by`` varies within a group.
    confidence_level : float
        The probability that all claims hold together.
    two_sided : bool
        Bound both sides, not only the one that hurts.
    anytime : bool
        Make claims that hold however often you add rows and look again. They are wider.
    bound : {"gaffke", "kl"}
        For means of real-valued losses. Gaffke's is tighter; kl has a textbook proof.
    random_state : int
        With ``groups``, seeds the draw of one row per group for F1, AUC and quantiles.

    Examples
    --------
    >>> print(certify([0, 1] * 50, [0, 1] * 50)["error"])
    error: at most 3.0% (measured 0%, n = 100)
    """
    if metrics is None:
        only_scores = y_pred is None and y_score is not None
        metrics = "roc_auc" if only_scores else "error" if cap is None else "capped_mae"
    wanted = check_metrics(metrics)
    _check_request(wanted, y_pred, y_score, anytime)
    refuse_reordered(y_true=y_true, y_pred=y_pred, y_score=y_score, groups=groups, by=by)
    # Only the caller's own loss can take several values per row.
    read = as_array if all(isinstance(metric, Loss) for metric in wanted) else as_column
    truth = read(y_true, "y_true")
    prediction = None if y_pred is None else read(y_pred, "y_pred", len(truth))
    scores = None
    if any(map(needs_score, wanted)):
        scores = as_numbers(as_array(y_score, "y_score", len(truth)), "y_score")
        scores = scores.reshape(-1) if scores.size == len(truth) else scores
    joint = JointClaims(
        len(truth),
        groups=groups,
        by=by,
        levels=levels,
        confidence_level=confidence_level,
        two_sided=two_sided,
        anytime=anytime,
        bound=bound,
        random_state=random_state,
    )
    classes = None
    if any(metric in CLASS_METRICS for metric in wanted):
        classes = Classes(
            truth,
            prediction,
            scores,
            labels=labels,
            pos_label=pos_label,
            has_groups=joint.units.are_groups,
            anytime=anytime,
        )
    claims = joint.claims(
        [
            _class_quantities(str(metric), classes, joint.claimant)
            if classes and metric in CLASS_METRICS
            else [_loss_quantity(metric, truth, prediction, cap, joint.claimant)]
            for metric in wanted
        ]
    )
    assumptions, notes = (classes.assumptions, classes.notes) if classes else ([], [])
    for metric in wanted:
        if isinstance(metric, Loss):
            assumptions.append(range_assumption(metric.name, metric.range))
    drawn = [c.metric for c in claims if c.theorem in ("f1", "auc", "quantile")]
    if drawn and joint.units.are_groups:
        notes.append(
            f"For {' and '.join(dict.fromkeys(drawn))}, one row was drawn from each group, so the "
            "claim is about one random row from each new group."
        )
    data = [truth, prediction, scores]
    return joint.certificate(claims, data, assumptions=assumptions, notes=notes)


def certify_losses(
    losses: ArrayLike,
    *,
    loss_range: tuple[float, float] | None = None,
    cap: float | None = None,
    higher_is_better: bool = False,
    groups: ArrayLike | None = None,
    by: Any = None,
    levels: Mapping[str, Sequence[Any]] | None = None,
    confidence_level: float = 0.95,
    two_sided: bool = False,
    anytime: bool = False,
    bound: Literal["gaffke", "kl"] = "gaffke",
    random_state: int = 0,
) -> Certificate:
    """Bound a model's mean loss on new rows, from its loss on each held-out row.

    Parameters
    ----------
    losses : array of shape (n_rows,)
    loss_range : (float, float)
        Limits that hold for every possible row, not only those seen. If every value is 0 or 1 it
        may be left out, and the certificate then assumes (0, 1).
    cap : float
        For a loss that is never negative but has no upper limit, in place of ``loss_range``. The
        claim is about the mean of ``min(loss, cap)``. Choose it without looking at these rows.
    higher_is_better : bool
        The values are scores: bound their mean from below, as the metric ``"score"``.
    groups, by, levels, confidence_level, two_sided, anytime, bound, random_state
        As for :func:`certify`.

    Examples
    --------
    >>> round(certify_losses([0.1, 0.2, 0.3, 0.4, 0.5], loss_range=(0, 1))["loss"].upper, 4)
    0.6236
    """
    metric, name = ("score", "scores") if higher_is_better else ("loss", "losses")
    refuse_reordered(losses=losses, groups=groups, by=by)
    values = as_numbers(as_column(losses, name), name)
    if cap is None:
        of, (unit, limits) = None, rescale(values, loss_range, name, "loss_range")
        assumption = range_assumption(metric, limits)
    elif loss_range is None and not higher_is_better:
        limits = (0.0, cap_of("loss", cap))
        refuse_rows(values < 0, "The loss is negative", "Give loss_range in place of cap.")
        of, unit = name_cap(limits[1]), np.minimum(values, cap) / cap
        assumption = "no possible row has a negative loss"
    else:
        raise Refusal("cap is for losses with no upper limit. Otherwise give only loss_range.")
    joint = JointClaims(
        len(values),
        groups=groups,
        by=by,
        levels=levels,
        confidence_level=confidence_level,
        two_sided=two_sided,
        anytime=anytime,
        bound=bound,
        random_state=random_state,
    )
    unit, scale = (1 - unit, limits[::-1]) if higher_is_better else (unit, limits)
    claims = joint.claims([[partial(joint.claimant.mean, metric, unit, scale, of)]])
    return joint.certificate(claims, [values], assumptions=[assumption])


def range_assumption(name: str, limits: Sequence[float]) -> str:
    """Say that a range holds beyond the rows that were seen."""
    return f"no possible row has a {name} outside the range {limits[0]:.15g} to {limits[1]:.15g}"


def _check_request(metrics: list[Metric], y_pred: Any, y_score: Any, anytime: bool) -> None:
    for metric in metrics:
        name = "error_quantile" if isinstance(metric, ErrorQuantile) else metric
        name = name.name if isinstance(name, Loss) else name
        if needs_score(metric) and y_score is None:
            raise Refusal(f"{name} needs scores or probabilities. Give them as y_score.")
        if not needs_score(metric) and y_pred is None:
            raise Refusal(f"{name} needs predictions. Give them as y_pred.")
        if anytime and name in ("roc_auc", "error_quantile"):
            raise Refusal(
                f"{name} has no bound that may be watched as rows arrive. Leave it out, or fix the "
                "number of rows beforehand and certify once, without anytime."
            )


def _class_quantities(metric: str, classes: Classes, claimant: Claimant) -> list[Quantity]:
    if metric in ("error", "accuracy"):
        scale = (0.0, 1.0) if metric == "error" else (1.0, 0.0)
        return [partial(claimant.mean, metric, classes.is_wrong(), scale, None)]
    if metric == "brier":
        losses, worst = classes.brier_losses()
        return [partial(claimant.mean, metric, losses, (0.0, worst), None)]
    targets = classes.targets(metric)
    if metric == "balanced_accuracy":
        return [partial(claimant.balanced_accuracy, classes, targets)]
    claim = partial(claimant.rate, metric) if metric in RATES else getattr(claimant, metric)
    return [partial(claim, classes, label) for label in targets]


def _loss_quantity(
    metric: Metric, truth: Column, prediction: Any, cap: Cap, claimant: Claimant
) -> Quantity:
    if not isinstance(metric, Loss):
        truth, prediction = as_numbers(truth, "y_true"), as_numbers(prediction, "y_pred")
    if isinstance(metric, ErrorQuantile):
        return partial(claimant.error_quantile, metric.share, np.abs(truth - prediction))
    loss = mean_loss(metric, cap=cap)
    assert loss is not None
    return partial(claimant.mean, loss.metric, loss(truth, prediction), loss.scale, loss.of)
