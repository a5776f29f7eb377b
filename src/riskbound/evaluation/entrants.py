"""The models in a comparison: their scores or outputs, checked and put in one order."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from riskbound._base.assumption import Assumption
from riskbound._base.inputs import as_column, as_numbers
from riskbound._base.refusal import Option, Refusal
from riskbound._base.words import list_some
from riskbound.certificate.assumptions import in_range
from riskbound.evaluation.certify import read_outputs, with_matched_labels
from riskbound.evaluation.judging import fill_unlabelled
from riskbound.evaluation.pairing import pair_by_key
from riskbound.evaluation.question import Question
from riskbound.metrics import Cap, Metric, Outputs, check_metrics, default_metric
from riskbound.metrics import name_metrics as names
from riskbound.metrics.given import LOSS, SCORE, Loss
from riskbound.metrics.paired import can_be_paired
from riskbound.metrics.ranges import rescale
from riskbound.metrics.zero_one import ACCURACY, ERROR

MAX_MODELS = 300
_INSTEAD = (
    " With two classes, a model that is no worse in sensitivity and in specificity is no worse in "
    "precision, NPV, F1 or balanced accuracy."
)


@dataclass(frozen=True)
class Entrants:
    """Each model's outputs on the same rows.

    Attributes
    ----------
    data : list
        The caller's values, for the hash.
    sampled : dict
        The other columns that were given with them, in their order.
    """

    outputs: dict[str, Outputs]
    metrics: Sequence[Metric]
    n_rows: int
    data: list[Any]
    sampled: dict[str, Any]
    assumptions: list[Assumption]


def from_scores(
    scores: Any,
    limits: Sequence[float] | None,
    higher_is_better: bool,
    sampled: dict[str, Any],
    proxy: Any = None,
) -> Entrants:
    """Check each model's score, or loss, on each item; or with a judge, on the same few items."""
    given = _by_model(scores, "scores")
    judged = {} if proxy is None else _by_model(proxy, "proxy")
    if judged and judged.keys() != given.keys():
        raise Refusal("", "{proxy} must have the judge's scores of each model, under its name.")
    sampled = sampled | {f"proxy[{name!r}]": judged[name] for name in given if judged}
    columns, sampled = pair_by_key({f"model {n!r}": each for n, each in given.items()}, sampled)
    if judged:
        columns, sampled["judged"] = _with_judge(columns, [sampled[f"proxy[{n!r}]"] for n in given])
    outputs, data, n_rows = {}, [], None
    for name, column in zip(given, columns.values(), strict=True):
        what = f"scores[{name!r}]"
        data.append(as_numbers(as_column(column, what, n_rows), what))
        unit, found = rescale(data[-1], limits, what, "score_range")
        outputs[name], n_rows = Outputs(None, unit), len(unit)
    metric = replace(SCORE if higher_is_better else LOSS, limits=found)
    return Entrants(outputs, [metric], len(unit), data, sampled, [in_range(metric.name, found)])


def _with_judge(columns: dict[str, Any], proxies: list[Any]) -> tuple[dict[str, Any], Any]:
    """Return the scores with no gaps, and the arguments of their design."""
    filled, (is_labelled, *others) = zip(*map(fill_unlabelled, columns.values()), strict=True)
    if not all(np.array_equal(is_labelled, each) for each in others):
        raise Refusal("With a judge, every model needs its true score on the same items.")
    proxy = np.column_stack([as_column(each, "proxy", len(is_labelled)) for each in proxies])
    return dict(zip(columns, filled, strict=True)), {"proxy": proxy, "is_labelled": is_labelled}


def choose_metrics(metrics: Any, cap: Cap, *, has_predictions: bool) -> list[Metric]:
    """Check the caller's metrics. By default higher is better, unless there is a cap."""
    if metrics is None:
        usual = default_metric(is_regression=cap is not None, has_predictions=has_predictions)
        metrics = ACCURACY if usual is ERROR else usual
    checked = check_metrics(metrics)
    if (odd := next((metric for metric in checked if not can_be_paired(metric)), None)) is not None:
        raise Refusal(
            f"There is no paired bound on two models' {odd}.",
            "Choose from {able}; or certify each model by itself.{instead}",
            able=names(lambda each: can_be_paired(each) and odd.task in (None, each.task)),
            instead=_INSTEAD * (odd.task == "classification"),
        )
    return [metric.with_cap(cap) for metric in checked]


def from_outputs(
    question: Question, y_true: Any, y_pred: Any, y_score: Any, sampled: dict[str, Any]
) -> Entrants:
    """Check the truth, and each model's predictions or scores."""
    given = {"y_pred": y_pred, "y_score": y_score}
    for metric in question.metrics:
        if given[option := "y_pred" if metric.needs == "predictions" else "y_score"] is None:
            fix = "Give each model's as {option}."
            raise Refusal(f"{metric} needs {metric.needs}.", fix, option=Option(option))
    kinds = {kind: _by_model(each, kind) for kind, each in given.items() if each is not None}
    models, *others = kinds.values()
    if others and others[0].keys() != models.keys():
        raise Refusal(
            f"There are predictions of {list_some(models)} and scores of {list_some(others[0])}.",
            "Give {y_pred} and {y_score} for the same models, under the same names.",
        )
    sources = {f"{kind}[{n!r}]": each for kind, own in kinds.items() for n, each in own.items()}
    columns, sampled = pair_by_key({"y_true": y_true, **sources}, sampled)
    outputs = {}
    for name in models:
        own = (columns.get(f"{kind}[{name!r}]") for kind in given)
        try:
            outputs[name] = read_outputs(question, columns["y_true"], *own)
        except Refusal as refusal:
            raise about_model(name, refusal) from None
    if any(metric.task == "classification" for metric in question.metrics):
        outputs = {
            name: with_matched_labels(each, question.labels) for name, each in outputs.items()
        }
    truth = next(iter(outputs.values())).truth
    data = [truth, *(part for each in outputs.values() for part in (each.prediction, each.scores))]
    ranges = [in_range(m.name, m.range) for m in question.metrics if isinstance(m, Loss)]
    return Entrants(outputs, question.metrics, len(truth), data, sampled, ranges)


def about_model(name: str, refusal: Refusal) -> Refusal:
    """Say whose outputs were refused."""
    return Refusal(f"For the model {name!r}:", refusal.message)


def _by_model(given: Any, what: str) -> dict[str, Any]:
    if isinstance(given, Mapping):
        named = list(given.items())
    elif hasattr(given, "columns"):
        named = [(name, given[name]) for name in given.columns]
    else:
        raise Refusal(
            f"compare takes each model's {what} under its name, as in {{'a': {what}_a, 'b': "
            f"{what}_b}}, or a frame with a column for each model, not a {type(given).__name__}."
        )
    columns = {str(name): column for name, column in named}
    if len(columns) < max(2, len(named)):
        raise Refusal(
            "A comparison needs two or more models, each with a name of its own, but there is "
            f"{list_some(name for name, _ in named) or 'none'}. To bound one model's score, "
            "certify it."
        )
    if len(columns) > MAX_MODELS:
        raise Refusal(
            f"There are {len(columns):,} models, and the limit is {MAX_MODELS}. Are models and "
            "items swapped? If not, choose a shortlist on other items."
        )
    return columns
