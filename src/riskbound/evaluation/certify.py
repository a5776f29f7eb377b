"""Certify any model from its outputs on rows that it has never seen."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from riskbound._base.inputs import as_array, as_column, as_numbers, refuse_reordered, refuse_rows
from riskbound._base.labels import match_labels
from riskbound._base.refusal import Refusal
from riskbound.certificate import Certificate
from riskbound.certificate.assumptions import IN_RANGE, in_range
from riskbound.certificate.trail import recorded
from riskbound.evaluation.fixed_threshold import claim_at, threshold_metrics, usual_metrics
from riskbound.evaluation.joint import claim_all
from riskbound.evaluation.judging import fill_unlabelled, read_judged, with_saving
from riskbound.evaluation.measured import measure_losses
from riskbound.evaluation.prevalence import enrol
from riskbound.evaluation.question import Question
from riskbound.evaluation.scores import check_columns, refuse_class_score
from riskbound.metrics import Cap, Metric, Outputs, check_metrics, default_metric
from riskbound.metrics.given import LOSS, SCORE
from riskbound.metrics.ranges import rescale
from riskbound.metrics.roc_auc import RocAuc
from riskbound.sampling import make_design
from riskbound.sampling.draw import Draw


@recorded("y_true", "y_pred", "y_score", "proxy", "strata", "groups", "time", "by")
def certify(
    y_true: ArrayLike,
    y_pred: ArrayLike | None = None,
    *,
    y_score: ArrayLike | None = None,
    threshold: float | None = None,
    abstain: bool = False,
    metrics: str | Metric | Sequence[str | Metric] | None = None,
    pos_label: Any = None,
    labels: Sequence[Any] | None = None,
    cap: Cap = None,
    prevalence: float | None = None,
    strata: ArrayLike | None = None,
    shares: Mapping[Any, float] | None = None,
    proxy: ArrayLike | None = None,
    draw: Draw | None = None,
    groups: ArrayLike | None = None,
    per: Literal["group", "row"] | None = None,
    max_group_size: int | None = None,
    time: ArrayLike | None = None,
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
        Truth and predictions, matched by position. "Yes" and " yes" are one class,
        as are 1 and "1".
    y_score : array of shape (n_rows,) or (n_rows, n_classes)
        For ``roc_auc`` and ``brier``: the positive class's score, or a column for each label.
    threshold : float, optional
        In place of ``y_pred``: predict the positive class where its score is at least this. Fix it
        without looking at these rows; to choose it on them, use :func:`choose_threshold`. The
        default metrics are then recall, specificity and precision.
    abstain : bool
        With ``threshold``: answer only where the confidence, ``y_score``, is at least that. The
        claims are about the error among the answers, and the share answered.
    metrics : str, Loss, ErrorQuantile, or a list of them
        ``error``, ``accuracy``, ``recall`` (or ``sensitivity``), ``specificity``, ``precision``
        (or ``ppv``), ``npv``, ``selection_rate``; with ``by``, any of those followed by ``_gap``;
        ``f1``, ``macro_f1``, ``balanced_accuracy``, ``roc_auc``, ``brier``, ``calibration_error``,
        ``capped_mae``, ``capped_mse``, ``error_quantile``. The default is ``error``; or
        ``capped_mae`` given a cap; or ``roc_auc`` given only scores.
    pos_label : label, optional
        The positive class. Of two it is needed, unless they say which, as 0 and 1 or no and yes do.
        With more, by default each class gets a claim.
    labels : list, optional
        The classes, in the order of the columns of ``y_score``. By default those seen, sorted.
    cap : float or dict of metric to float
        For the capped metrics. Choose it without looking at these rows.
    prevalence : float, optional
        The positive class's share of the population, if cases and controls were enrolled apart.
    strata : array of shape (n_rows,), optional
        Each row's stratum, if a set number of rows was drawn from each.
    shares : dict of stratum to float
        With ``strata``, each one's share of the population, or its count there.
    proxy : array of shape (n_rows,), optional
        The class that a judge takes each row for. ``y_true`` is then NaN or None but for a random
        few. A bad judge widens the bounds, and never makes them false.
    draw : Draw, optional
        From :func:`sample`: the rows that must have a label. Other labels are ignored.
    groups : array of shape (n_rows,), optional
        The independent unit that each row belongs to, such as the patient.
    per : {"group", "row"}, optional
        With ``groups``, what counts once: each patient, by default, or each of their lesions.
    max_group_size : int
        For ``per="row"``: the most rows that any possible group has, not only those seen.
    time : array of shape (n_rows,), optional
        When each row came, as dates or numbers. The claims are then averages over that period,
        and need no independence.
    by : array, series, frame or dict of arrays, optional
        Subgroups to make each claim about as well, such as sex and site.
    levels : dict of column name to list, optional
        The levels of ``by``. Needed with ``anytime`` or ``time``, or if it varies in a group.
    confidence_level : float
        The probability that all claims hold together.
    two_sided : bool
        Bound both sides, not only the one that hurts.
    anytime : bool
        Make claims that hold however often you add rows and look again. They are wider.
    bound : {"gaffke", "kl"}
        For means of real-valued losses. Gaffke's is tighter; kl has a textbook proof.
    random_state : int
        Seeds AUC's deal into blocks and, with ``groups``, the draw of one row of each.

    Examples
    --------
    >>> print(certify([0, 1] * 50, [0, 1] * 50)["error"])
    error: at most 3.0% (measured 0%, n = 100)
    """
    if is_cut := threshold is not None or abstain:
        metrics = threshold_metrics(metrics, abstain=abstain) or usual_metrics(abstain=abstain)
    if metrics is None:
        has_predictions = y_pred is not None or y_score is None
        metrics = default_metric(is_regression=cap is not None, has_predictions=has_predictions)
    question = Question(
        metrics=check_metrics(metrics),
        pos_label=pos_label,
        labels=labels,
        cap=cap,
        by=by,
        levels=levels,
        confidence_level=confidence_level,
        two_sided=two_sided,
    )
    sampled: dict[str, Any] = {"groups": groups, "time": time, "strata": strata, "proxy": proxy}
    refuse_reordered(y_true=y_true, y_pred=y_pred, y_score=y_score, **sampled, by=by)
    if proxy is not None:
        y_true, judged = read_judged(question.metrics, y_true, y_pred, proxy)
        sampled |= judged
    if is_cut:
        outputs = read_scored(question, y_true, y_pred, y_score, abstain=abstain)
    else:
        _check_request(question.metrics, y_pred, y_score)
        outputs = read_outputs(question, y_true, y_pred, y_score)
        if any(metric.task == "classification" for metric in question.metrics):
            outputs = with_matched_labels(outputs, labels)
    design = make_design(
        len(outputs.truth),
        **sampled,
        shares=shares,
        draw=draw,
        prevalence=prevalence,
        per=per,
        max_group_size=max_group_size,
        seed=random_state,
        bound=bound,
        anytime=bool(anytime),
    )
    if prevalence is not None:
        design = enrol(prevalence, question, outputs, design)
    data = [outputs.truth, outputs.prediction, outputs.scores]
    claim = partial(claim_at, threshold, abstain=abstain) if is_cut else claim_all
    certificate = claim(question, outputs, design).certificate(question, design, data)
    return with_saving(certificate, design, lambda other: claim(question, outputs, other).claims)


@recorded("losses", "proxy", "strata", "groups", "time", "by")
def certify_losses(
    losses: ArrayLike,
    *,
    loss_range: tuple[float, float] | None = None,
    cap: float | None = None,
    higher_is_better: bool = False,
    proxy: ArrayLike | None = None,
    draw: Draw | None = None,
    tasks: ArrayLike | None = None,
    strata: ArrayLike | None = None,
    shares: Mapping[Any, float] | None = None,
    groups: ArrayLike | None = None,
    per: Literal["group", "row"] | None = None,
    max_group_size: int | None = None,
    time: ArrayLike | None = None,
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
    proxy : array of shape (n_rows,), optional
        A judge's verdict on each row, or its grade on any scale. ``losses`` is then NaN but for a
        random few. A bad judge widens the bound, and never makes it false.
    tasks : array of shape (n_rows,), optional
        Each row's task. The claim is then about the mean of the tasks' own means.
    shares : dict of task to float, optional
        The tasks' weights, if they are not equal; or the strata's shares of the population.
    draw, strata, groups, per, max_group_size, time, by, levels
    confidence_level, two_sided, anytime, bound, random_state
        As for :func:`certify`.

    Examples
    --------
    >>> round(certify_losses([0.1, 0.2, 0.3, 0.4, 0.5], loss_range=(0, 1))["loss"].upper, 4)
    0.6236
    """
    metric, name = (SCORE, "scores") if higher_is_better else (LOSS, "losses")
    sampled: dict[str, Any] = {"groups": groups, "time": time, "strata": strata, "proxy": proxy}
    refuse_reordered(losses=losses, tasks=tasks, **sampled, by=by)
    if proxy is not None:
        losses, sampled["is_labelled"] = fill_unlabelled(losses)
    values = as_numbers(as_column(losses, name), name)
    if cap is None:
        unit, limits = rescale(values, loss_range, name, "loss_range")
        metric, assumption = replace(metric, limits=limits), in_range(metric.name, limits)
    elif loss_range is None and not higher_is_better:
        metric, assumption = (
            metric.capped_at(cap),
            IN_RANGE.worded("no possible row has a negative loss"),
        )
        refuse_rows(values < 0, "The loss is negative", "Give loss_range in place of cap.")
        unit = np.minimum(values, cap) / cap
    else:
        raise Refusal(
            "", "{cap} is for losses with no upper limit. Otherwise give only {loss_range}."
        )
    question = Question(
        metrics=[metric],
        by=by,
        levels=levels,
        confidence_level=confidence_level,
        two_sided=two_sided,
    )
    design = make_design(
        len(values),
        tasks=tasks,
        shares=shares,
        **sampled,
        draw=draw,
        is_zero_one=loss_range is None and cap is None,
        per=per,
        max_group_size=max_group_size,
        seed=random_state,
        bound=bound,
        anytime=bool(anytime),
    )
    measure = None if cap is None else partial(measure_losses, metric, values)
    found = claim_all(question, outputs := Outputs(None, unit), design, measure)
    found = replace(found, assumptions=[assumption, *found.assumptions])
    certificate = found.certificate(question, design, [values])
    return with_saving(certificate, design, lambda own: claim_all(question, outputs, own).claims)


def read_outputs(question: Question, y_true: Any, y_pred: Any, y_score: Any) -> Outputs:
    """Check the columns that the question's metrics need."""
    tasks = {metric.task for metric in question.metrics}
    # Only the caller's own loss can take several values per row.
    read = as_array if tasks == {None} else as_column
    truth = read(y_true, "y_true")
    prediction, scores = None if y_pred is None else read(y_pred, "y_pred", len(truth)), None
    if "regression" in tasks and prediction is not None:
        truth, prediction = as_numbers(truth, "y_true"), as_numbers(prediction, "y_pred")
    if question.needs_scores:
        scores = as_numbers(as_array(y_score, "y_score", len(truth)), "y_score")
        scores = scores.reshape(-1) if scores.size == len(truth) else scores
    return Outputs(truth, prediction, scores)


def read_scored(
    question: Question, y_true: Any, y_pred: Any, y_score: Any, *, abstain: bool
) -> Outputs:
    """Check the columns that a threshold needs."""
    check_columns(y_pred, y_score, abstain=abstain)
    outputs = read_outputs(replace(question, metrics=[RocAuc()]), y_true, y_pred, y_score)
    outputs = with_matched_labels(outputs, question.labels)
    refuse_class_score(outputs)
    return outputs


def with_matched_labels(outputs: Outputs, labels: Sequence[Any] | None) -> Outputs:
    """Spell each class one way in the truth and the predictions."""
    factors = [outputs.true_classes]
    factors += [] if outputs.prediction is None else [outputs.predicted_classes]
    declared = None if labels is None else as_column(labels, "labels").tolist()
    if (matched := match_labels(factors, declared)) is None:
        return outputs
    return Outputs(matched[0], matched[1] if len(matched) > 1 else None, outputs.scores)


def _check_request(metrics: Sequence[Metric], y_pred: Any, y_score: Any) -> None:
    for metric in metrics:
        if metric.needs != "predictions" and y_score is None:
            raise Refusal(f"{metric} needs scores or probabilities.", "Give them as {y_score}.")
        if metric.needs == "predictions" and y_pred is None:
            raise Refusal(f"{metric} needs predictions.", "Give them as {y_pred}.")
