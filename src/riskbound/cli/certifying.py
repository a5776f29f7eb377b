"""From the columns that a user names to a call of ``certify`` or ``certify_losses``."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np

from riskbound._base.labels import fold
from riskbound._base.refusal import Refusal
from riskbound._base.words import listing, quoted
from riskbound.certificate import Certificate
from riskbound.cli.console import note
from riskbound.cli.options import with_quantile
from riskbound.cli.refusals import CERTIFYING, naming_options
from riskbound.evaluation.certify import certify, certify_losses
from riskbound.evaluation.metrics import CLASS_METRICS, check_metrics, needs_score
from riskbound.tables.datasets import complete
from riskbound.tables.datasets.complete import refuse_scattered
from riskbound.tables.datasets.joined import JoinedTables as Outputs
from riskbound.tables.datasets.joined import split_condition

T = TypeVar("T")


@dataclass(frozen=True, kw_only=True)
class Request:
    """The options of ``riskbound certify`` that say what to read and what to claim.

    ``independent`` is None where the items are known to be distinct.
    """

    truth: str | None
    prediction: str | None
    probabilities: Sequence[str]
    loss: str | None
    score: str | None
    metrics: list[str]
    positive: str | None
    labels: Sequence[str]
    cap: float | None
    value_range: tuple[float, float] | None
    quantile: float | None
    group: str | None
    independent: bool | None
    by: Sequence[str]
    levels: Sequence[str]


def certify_files(
    outputs: Outputs, request: Request, **settings: Any
) -> tuple[Certificate, list[str]]:
    """Return the certificate, and the assumptions that reading the files adds to it."""
    has_predictions = bool(request.truth or request.prediction or request.probabilities)
    is_whole = request.truth and (request.prediction or request.probabilities)
    n_kinds = has_predictions + (request.loss is not None) + (request.score is not None)
    if n_kinds != 1 or (has_predictions and not is_whole):
        names = dict.fromkeys(name for table in outputs.tables for name in table.columns)
        raise Refusal(
            "Name the columns in one of three ways: --truth with --prediction or --probability; "
            f"--loss; or --score. The columns are {listing(names, 30)}."
        )
    groups, assumptions = None, []
    if request.group is not None:
        groups = complete.groups(outputs.holding(request.group), request.group)
    if request.independent is not None:
        used = [request.truth, request.prediction, request.loss, request.score, request.group]
        for table in outputs.tables:
            assumptions += complete.independence(
                table, [*used, *request.probabilities], groups, is_promised=request.independent
            )
    settings |= {"groups": groups, **_subgroups(outputs, request)}
    run = _from_predictions if has_predictions else _from_values
    return run(outputs, request, settings), assumptions


def _naming_options(function: Callable[..., T], *arguments: Any, **keywords: Any) -> T:
    """Call the library, and reword any refusal for the command line."""
    with naming_options(CERTIFYING):
        return function(*arguments, **keywords)


def _from_values(outputs: Outputs, request: Request, settings: dict[str, Any]) -> Certificate:
    is_score = request.score is not None
    column, metric = (request.score, "score") if is_score else (request.loss, "loss")
    assert column is not None
    if others := [name for name in request.metrics if name != metric]:
        raise Refusal(
            f"Here the only metric is {metric!r}, the column's mean, not {others[0]!r}. For other "
            "metrics give --truth and --prediction."
        )
    if request.quantile is not None:
        raise Refusal("--quantile is for --metric error_quantile, with --truth and --prediction.")
    table = outputs.holding(column, last=True)
    if request.cap is None:
        values = complete.bounded(table, column, request.value_range)
        return _naming_options(
            certify_losses,
            values,
            loss_range=request.value_range,
            higher_is_better=is_score,
            **settings,
        )
    if is_score or request.value_range is not None:
        raise Refusal("--cap is for a --loss that has no upper limit. Otherwise give --range.")
    values = complete.numbers(table, column)
    complete.refuse_cells(table, column, values < 0, "is negative", "Give --range, not --cap.")
    return _naming_options(certify_losses, values, cap=request.cap, **settings)


def _from_predictions(outputs: Outputs, request: Request, settings: dict[str, Any]) -> Certificate:
    assert request.truth is not None
    if request.value_range is not None:
        raise Refusal("--range is for --loss and --score. For regression, give --cap.")
    default = "roc_auc" if not request.prediction else "capped_mae" if request.cap else "error"
    named = _naming_options(check_metrics, request.metrics or default)
    metrics = with_quantile(named, request.quantile)
    read = complete.labels if metrics[0] in CLASS_METRICS else complete.numbers
    table = outputs.holding(request.truth)
    truth, prediction = read(table, request.truth), None
    if request.prediction is not None:
        theirs = outputs.holding(request.prediction, last=True)
        if theirs is table and table.resolve(request.prediction) == table.resolve(request.truth):
            raise Refusal("--truth and --prediction name the same column. Name two.")
        prediction = read(theirs, request.prediction)
        truth, prediction = _true_as_one(truth, prediction), _true_as_one(prediction, truth)
    labels = [_class(outputs, typed, truth) for typed in request.labels] or None
    if len(request.probabilities) > 1 and len(request.probabilities) != len(request.labels):
        raise Refusal(
            "With several --probability columns, give the class of each with --label, in the "
            "same order."
        )
    if request.probabilities and not any(map(needs_score, metrics)):
        note("--probability was not used. To certify it, add --metric roc_auc or brier.")
    scores = [
        _probabilities(outputs, column, "brier" in metrics)
        for column in request.probabilities
        if any(map(needs_score, metrics))
    ]
    return _naming_options(
        certify,
        truth,
        prediction,
        y_score=np.column_stack(scores) if scores else None,
        metrics=metrics,
        pos_label=None if request.positive is None else _class(outputs, request.positive, truth),
        labels=labels,
        cap=request.cap,
        **settings,
    )


def _true_as_one(column: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Read true and false as 1 and 0 if the other column has only those."""
    if column.dtype == object and other.dtype != object and set(np.unique(other)) <= {0, 1}:
        numbers = {label: {"true": 1, "false": 0}.get(fold(str(label))) for label in set(column)}
        if None not in numbers.values():
            return np.array([numbers[label] for label in column])
    return column


def _class(outputs: Outputs, typed: str, truth: np.ndarray) -> Any:
    if truth.dtype == object and typed.strip() in set(truth):
        return typed.strip()  # under --text, "1" is no number
    return _true_as_one(np.array([outputs.label(typed)], dtype=object), truth).tolist()[0]


def _probabilities(outputs: Outputs, column: str, are_shares: bool) -> np.ndarray:
    table = outputs.holding(column, last=True)
    values = complete.numbers(table, column)
    mend = "The Brier score needs probabilities, not percentages or decision values."
    is_outside = ((values < 0) | (values > 1)) & are_shares
    complete.refuse_cells(table, column, is_outside, "is outside 0 to 1", mend)
    return values


def _subgroups(outputs: Outputs, request: Request) -> dict[str, Any]:
    """Return ``by`` and ``levels``. Rows with no value are a subgroup of their own."""
    by = {}
    for name in request.by:
        table = outputs.holding(name)
        # Spellings are kept apart from the classes', so that a site "Yes" respells no label.
        labels = replace(table, label_spellings={}).labels(name)
        if labels.dtype == object:
            labels = np.array(["(missing)" if each is None else each for each in labels], object)
        by[table.resolve(name)] = labels
    levels = {}
    for declaration in request.levels:
        name, listed = split_condition(declaration, "--levels", "sex=F,M")
        if (name := outputs.holding(name).resolve(name)) not in by:
            raise Refusal(f"--levels names {quoted(name)}, so give that column to --by as well.")
        seen = {fold(str(level)): level for level in set(by[name].tolist())}
        levels[name] = [seen.get(fold(each), outputs.label(each)) for each in listed.split(",")]
    for name in by.keys() - levels.keys():
        refuse_scattered(name, by[name])
    return {"by": by or None, "levels": levels or None}
