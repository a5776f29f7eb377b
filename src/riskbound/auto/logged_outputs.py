"""A monitored log's rows as outputs or losses, in the terms of the claims that are watched."""

from dataclasses import replace
from typing import Any

import numpy as np

from riskbound._base.labels import find_label, match_labels, plain_label
from riskbound._base.refusal import Refusal
from riskbound._base.words import list_some
from riskbound.auto.watched_claims import watched_bound
from riskbound.certificate import Claim
from riskbound.certificate.view import name_claim
from riskbound.evaluation.strays import refuse_strays
from riskbound.metrics import Outputs, metric_named
from riskbound.metrics.metric import Stream, stored_scale
from riskbound.models.columns import left_out_by
from riskbound.models.covering import IntervalModel, SetModel, intervals_of, sets_of
from riskbound.tables import Table, read_new_rows
from riskbound.tables.datasets import complete

_BINARY_CODES = ({0, 1}, {-1, 1}, {1, 2})


def given_stream(table: Table, column: str, claim: Claim) -> Stream:
    """Return a column of each row's loss or score, on the claim's own scale."""
    metric, (at_zero, at_one) = metric_named(claim.metric), stored_scale(claim.inputs)
    values, (low, high) = table.numbers(column), sorted((at_zero, at_one))
    if metric.is_capped(claim.of):
        values = np.minimum(values, high)
    fault = f"is outside the certified range {low:g} to {high:g}"
    fix = f"It must hold each row's {name_claim(claim)}."
    complete.refuse_cells(table, column, (values < low) | (values > high), fault, fix)
    losses = np.abs((values - at_zero) / (at_one - at_zero))
    return Stream(losses, watched_bound(claim), (at_zero, at_one), name_claim(claim), metric.style)


def logged_outputs(table: Table, truth: str, prediction: str, is_numeric: bool) -> Outputs:
    """Return the truth and the predictions that the log holds."""
    if table.resolve(prediction) == truth:
        raise Refusal("", "{truth} and {prediction} name the same column. Name two.")
    return Outputs(
        complete.targets(table, truth, is_numeric=is_numeric),
        complete.targets(table, prediction, is_numeric=is_numeric),
    )


def predict_outputs(
    table: Table,
    truth: str,
    model: Any,
    schema: dict[str, Any],
    claims: list[Claim],
    is_numeric: bool,
    others: list[str | None],
) -> Outputs:
    """Predict the rows. Shifted columns are what a monitor is for, so they stop nothing here."""
    features = table
    if "target" not in schema and not schema.get("names"):  # columns are matched by position
        unused = {truth}
        if len(table.columns) > schema["width"] + 1:
            unused |= {table.resolve(name) for name in others if name}
        features = replace(table, cells={n: c for n, c in table.cells.items() if n not in unused})
    left_out = left_out_by(model) if "target" in schema else {}

    def rows() -> Any:  # afresh for each call, since a model may overwrite them
        return read_new_rows(features, schema, left_out=left_out).X

    y_true = complete.targets(table, truth, is_numeric=is_numeric)
    outputs = Outputs(y_true, np.ravel(model.predict(rows())))
    if isinstance(model, IntervalModel | SetModel):
        outputs.covers = (intervals_of if is_numeric else sets_of)(model, rows())
    if not is_numeric and hasattr(model, "classes_"):
        outputs.labels = np.asarray(model.classes_).tolist()
        if any(metric_named(claim.metric).needs == "probabilities" for claim in claims):
            outputs.scores = model.predict_proba(rows())
            outputs.positive = outputs.labels[-1] if len(outputs.labels) == 2 else None
    return outputs


def with_one_coding(outputs: Outputs, claims: list[Claim]) -> Outputs:
    """Spell each class one way, and refuse two codings, which would look like constant errors."""
    factors = [outputs.true_classes, outputs.predicted_classes]
    if matched := match_labels(factors, outputs.labels or None):
        outputs = replace(outputs, truth=matched[0], prediction=matched[1])
    truths, said = outputs.true_classes[0], outputs.labels or outputs.predicted_classes[0]
    ours, theirs = set(truths), set(said)
    is_recoded = ours != theirs and ours in _BINARY_CODES and theirs in _BINARY_CODES
    if is_recoded or (ours.isdisjoint(theirs) and len(ours | theirs) > 2):
        raise Refusal(
            f"The truth ({list_some(truths)}) and the predictions ({list_some(said)}) do not name "
            "the classes alike. Write them the same way in both."
        )
    certified = [find_label(c.of, [*ours, *theirs]) or plain_label(c.of) for c in claims if c.of]
    metrics = [metric_named(claim.metric) for claim in claims]
    refuse_strays(outputs, metrics, [*outputs.labels, *certified], fix="")
    return replace(outputs, labels=outputs.labels or [*dict.fromkeys([*truths, *said])])
