"""Columns in which only some rows have a true label, and what a judge of all rows saved."""

import math
from collections.abc import Callable, Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np
from scipy import special

from riskbound._base.inputs import Vector, as_column, factorise, is_missing
from riskbound._base.labels import match_labels
from riskbound._base.refusal import Refusal
from riskbound._base.words import counted, list_some
from riskbound.bounds.budget import Budget
from riskbound.certificate import Caution, Certificate, Claim
from riskbound.certificate.view import format_value, name_claim
from riskbound.evaluation.confusion import CONFUSION
from riskbound.evaluation.measured import MEASURED
from riskbound.metrics import Metric, name_metrics
from riskbound.metrics.metric import stored_scale
from riskbound.metrics.rates import Rate
from riskbound.metrics.zero_one import ZeroOne
from riskbound.sampling import Design, Judged
from riskbound.sampling.judged import NO_LABEL

JUDGE = "judge"  # the key among what a certificate measured
_JUDGE_THEOREMS = ("verdicts", "corrected")
_MOST_NAMED = 3
_BUNCHED = Caution(
    "The labelled rows stand together.",
    "That is a random sample only if the rows were in a random order.",
)


def fill_unlabelled(values: Any, stand_in: Vector | None = None) -> tuple[Vector, Vector]:
    """Return a column with no gaps, for the usual checks, and whether each row had a label.

    A gap takes the row's ``stand_in``, or else the first label. No bound reads it.
    """
    masked = np.ma.getmaskarray(values) if np.ma.is_masked(values) else False
    array = np.asarray(values, object if isinstance(values, list | tuple) else None)
    if array.ndim != 1 or (stand_in is not None and len(stand_in) != len(array)):
        raise Refusal("The labels must be one column, with a value or NaN for each row.")
    if not (is_labelled := ~(is_missing(array) | masked)).any():
        raise Refusal(NO_LABEL)
    filled = np.array(array[is_labelled][:1].repeat(len(array)) if stand_in is None else stand_in)
    filled = filled.astype(object) if filled.dtype != array.dtype else filled
    filled[is_labelled] = array[is_labelled]
    return filled, is_labelled


def disagreement(judged: Any, y_pred: Any) -> Vector:
    """Return whether a judge's label differs from the prediction: its guess at the loss."""
    columns = [said := as_column(y_pred, "y_pred"), as_column(judged, "proxy", len(said))]
    said, judged = match_labels([*map(factorise, columns)], None) or columns
    ours, theirs = factorise(said)[0], factorise(judged)[0]
    if set(ours).isdisjoint(theirs) or any(isinstance(v, float) and v % 1 for v in theirs):
        raise Refusal(
            f"The judge's labels ({list_some(theirs)}) are not the classes that are predicted "
            f"({list_some(ours)}).",
            "With {y_pred}, {proxy} is the class that the judge takes each row for. If it grades "
            "the prediction, certify a column of losses or scores.",
        )
    return np.asarray(said.astype(object) != judged.astype(object))


def read_judged(
    metrics: Sequence[Metric], y_true: Any, y_pred: Any, proxy: Any
) -> tuple[Vector, dict[str, Any]]:
    """Return the truth with no gaps, and the arguments of its design."""

    def can_be_judged(metric: Metric) -> bool:
        return isinstance(metric, ZeroOne) or (isinstance(metric, Rate) and metric.by_prediction)

    if y_pred is None:
        raise Refusal("", "{proxy} needs the predicted classes, as {y_pred}, and no {threshold}.")
    if others := [metric for metric in metrics if not can_be_judged(metric)]:
        raise Refusal(
            f"{others[0]} has no bound with a judge, which helps with a share of mistakes among "
            "rows that are known without their labels.",
            "With {proxy}, choose from {able}; or certify a column of losses.",
            able=name_metrics(can_be_judged),
        )
    truth, is_labelled = fill_unlabelled(y_true, as_column(y_pred, "y_pred"))
    judged = {"proxy": disagreement(proxy, y_pred), "is_labelled": is_labelled}
    return truth, judged | {"is_zero_one": True}


def judged_means(means: Mapping[str, float], claims: Sequence[Claim]) -> dict[str, float]:
    """Move the models' means, about their average, to fit the pairs' corrected gaps."""
    fitted = dict.fromkeys(means, float(np.mean([*means.values()])))
    for (first, second), claim in zip(combinations(means, 2), claims, strict=False):
        fitted[first] += (claim.estimate or 0.0) / len(means)
        fitted[second] -= (claim.estimate or 0.0) / len(means)
    return fitted


def with_saving(
    certificate: Certificate, design: Design, claim: Callable[[Design], Sequence[Claim]]
) -> Certificate:
    """Say what a judge saved, if there is one. ``claim`` makes the claims under another design."""
    if not isinstance(design, Judged):
        return certificate
    n_labels = int(design.is_labelled.sum())
    verb = "has" if n_labels == 1 else "have"
    notes = [f"The judge scored {design.n_rows:,} rows, and {n_labels:,} {verb} a true label."]
    if design.n_undrawn:
        notes.append(f"Ignored the labels of {counted(design.n_undrawn, 'row')} outside the draw.")
    helped = [c for c in certificate.claims if not c.subgroup and c.theorem in _JUDGE_THEOREMS]
    alone = {} if design.verdicts is not None else {name_claim(c): c for c in claim(design.alone)}
    figures = {}
    for each in helped[:_MOST_NAMED]:
        name, plain = name_claim(each), alone.get(name_claim(each))
        is_unmeasured = each.estimate is None or 0 in each.inputs.get("totals", ())
        if is_unmeasured or not _margin(each) or each.is_vacuous:
            continue
        margin, worth = _by_binomial(each) if plain is None else _by_ratio(each, plain)
        assert each.estimate is not None
        end = float(np.clip(each.estimate + math.copysign(margin, _margin(each)), *each.limits))
        figures[name] = {"alone": end, "worth": worth}
        n_used = (plain or each).n
        labels = counted(n_used, "random label")
        notes.append(
            f"Measured, and not guaranteed: with no judge, {labels} would put that "
            f"{'end of the ' * (each.side == 'both')}bound on {name} near "
            f"{format_value(each, end)}. It would take about {worth:,} to match it"
            + (", so the judge saved nothing." if worth <= n_used else ".")
        )
    if not helped:
        notes.append(
            "The judge was not used: there are too few labels, or too few unlabelled rows."
        )
    measured = {**certificate.provenance.get(MEASURED, {}), JUDGE: figures}
    return certificate.amended(
        notes=notes,
        cautions=[_BUNCHED] * design.is_bunched,
        provenance={MEASURED: measured},
        trail={CONFUSION: None},  # it would count the rows that have no label
    )


def _margin(claim: Claim) -> float:
    """Return the step from the estimate to the bound; of two, to the one on the larger loss."""
    at_zero, at_one = stored_scale(claim.inputs)
    return (claim.upper if at_one > at_zero else claim.lower) - (claim.estimate or 0.0)


def _by_binomial(claim: Claim) -> tuple[float, int]:
    """Return the plain margin at the measured rate, and the labels that would match the claim's."""
    assert claim.estimate is not None
    at_zero, at_one = stored_scale(claim.inputs)
    rate, span = (claim.estimate - at_zero) / (at_one - at_zero), abs(at_one - at_zero)
    delta = Budget.of(claim.delta).split(2 if claim.side == "both" else 1).delta
    sizes = claim.n * np.append(1, np.geomspace(1e-2, 1e3, 1200))
    margins = span * (special.betainccinv(rate * sizes + 1, (1 - rate) * sizes, delta) - rate)
    worth = sizes[1:][np.abs(margins[1:] - abs(_margin(claim))).argmin()]
    return float(margins[0]), _rounded(worth)


def _by_ratio(claim: Claim, plain: Claim) -> tuple[float, int]:
    return abs(_margin(plain)), _rounded(plain.n * (_margin(plain) / _margin(claim)) ** 2)


def _rounded(size: float) -> int:
    return max(1, round(float(f"{size:.2g}")))
