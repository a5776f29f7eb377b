"""Watch a certificate's claims on a log of labelled rows."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from riskbound._base.inputs import Vector
from riskbound._base.progress import working
from riskbound._base.refusal import Message, Option, Refusal
from riskbound._base.remarks import LOG
from riskbound._base.words import counted, listing, quoted, split_names
from riskbound.auto.logged_outputs import (
    given_stream,
    logged_outputs,
    predict_outputs,
    with_one_coding,
)
from riskbound.auto.watched_claims import choose_claims, nothing_to_watch, watched_bound
from riskbound.bounds.alarm import HORIZON
from riskbound.bounds.budget import Budget
from riskbound.certificate import Certificate, Claim
from riskbound.certificate.hashing import hash_targets
from riskbound.certificate.view import format_lower, format_upper, name_claim
from riskbound.evaluation.cut import Cut
from riskbound.evaluation.log_monitoring import LogMonitoring, Places, Watch
from riskbound.evaluation.monitor import watch_stream
from riskbound.evaluation.prevalence import GIVEN_PREVALENCE
from riskbound.evaluation.steps import Steps
from riskbound.metrics import metric_named
from riskbound.metrics.coverage import INTERVALS
from riskbound.metrics.metric import Stream
from riskbound.sampling import Grouped
from riskbound.sampling.judged import FIXED_JUDGE
from riskbound.sampling.stratified import KNOWN_SHARES
from riskbound.storage.folder import MODEL, RUN, located
from riskbound.storage.run import Run, Trusted, load
from riskbound.storage.run_files import load_certificate, read_run_file
from riskbound.tables import ReadOptions, Table
from riskbound.tables.cells.dates import read_dates
from riskbound.tables.datasets import complete
from riskbound.tables.datasets.arrival import refuse_repeats, refuse_sorted
from riskbound.tables.datasets.needs import CheckedNeeds, columns_of_model
from riskbound.tables.datasets.new_rows import like_training_options
from riskbound.tables.datasets.sheet import DRAW
from riskbound.tables.files.frames import as_needed
from riskbound.tables.table import column_name


@working("Monitoring")
def monitor_table(
    run: Any,
    log: Any,
    *,
    truth: str | None = None,
    prediction: str | None = None,
    loss: str | None = None,
    score: str | None = None,
    metrics: str | Sequence[str] | None = None,
    groups: str | None = None,
    time: str | None = None,
    independent: bool = False,
    confidence_level: float = 0.95,
    horizon: int = HORIZON,
    trusted: Trusted = (),
    read_options: ReadOptions | None = None,
) -> LogMonitoring:
    """Do what ``riskbound monitor`` does: say whether and where a certified bound stopped holding.

    Each claim about all rows gets the alarm of :func:`riskbound.monitor`, with its bound as the
    limit. While every bound holds, the chance of any alarm is at most ``1 - confidence_level``.
    No alarm certifies nothing. Nothing is kept between calls, so give the whole log each time.

    Parameters
    ----------
    run : Run, fitted CertifiedSearch, Certificate, or the path of a run folder or a certificate
    log : path, or pandas or Polars frame
        The rows since the certificate, each once. Those without a label are skipped.
    truth : str, optional
        The column of labels; by default the run's target.
    prediction : str, optional
        The column of logged predictions; by default the run's model predicts.
    loss, score : str, optional
        Instead: the column of each row's value of one certified mean.
    metrics : str or list of str, optional
        Watch only these, chosen beforehand.
    groups : str, optional
        For a certificate about groups, their column; by default the run's. Each group's mean is
        one step, placed at its first row.
    time : str, optional
        The column that orders the rows; by default the run's, or else their order in the log.
        The mean of the rows that share a stamp is one step.
    independent : bool
        Your word that rows with one stamp are independent. Each is then a step, in a seeded random
        order, and an alarm comes sooner.
    confidence_level, horizon
        As in :func:`riskbound.monitor`.
    trusted : list
        As in :func:`riskbound.load`.
    read_options : riskbound.tables.ReadOptions, optional

    Examples
    --------
    >>> import pandas as pd, riskbound as rb
    >>> certificate = rb.certify([0, 1] * 50, [0, 1] * 50)
    >>> rows = pd.DataFrame({"label": [0, 1] * 20, "said": 0})
    >>> monitor_table(certificate, rows, truth="label", prediction="said").alarm_at
    16
    """
    named = {"truth": truth, "prediction": prediction, "loss": loss, "score": score}
    for option, name in (named | {"groups": groups, "time": time}).items():
        column_name(name, option)
    budget, values = Budget.from_confidence(confidence_level), score if loss is None else loss
    if values is not None and sum(name is not None for name in named.values()) > 1:
        raise Refusal("", "Give {truth} and {prediction}; or {loss}; or {score}. Choose one way.")
    certificate, schema, model = _open_run(run, prediction is None and values is None, trusted)
    claims, unwatched = choose_claims(certificate, split_names(metrics), loss, score)
    groups = _group_column(certificate, schema, groups)
    whole = _read_log(log, schema, read_options or ReadOptions(), [*named.values(), groups, time])
    if whole.find(DRAW):
        raise Refusal(f"{whole.name} holds rows that were drawn for a judge, and is no log.")
    outcome = next((n for n in (values, truth, schema.get("target")) if n is not None), None)
    if outcome is None and model is not None:
        names = listing(whole.columns, 30)
        raise Refusal(
            "", "Name the log's true values with {truth}. The columns are {names}.", names=names
        )
    if outcome is None or (values is None and prediction is None and model is None):
        raise Refusal(
            "Name the log's columns:",
            "{truth} with {prediction}; or {loss}; or {score}. The columns are {names}.",
            names=listing(whole.columns, 30),
        )
    outcome, time = whole.resolve(outcome), schema.get("time") if time is None else time
    is_numeric = values is not None or any(
        metric_named(c.metric).task == "regression" or c.of == INTERVALS for c in claims
    )
    cells = whole.numbers(outcome) if is_numeric else whole.labels(outcome, as_written=True)
    if not (labelled := np.flatnonzero(~pd.isna(cells))).size:
        raise Refusal(f"No row of {whole.name} has a {quoted(outcome)}, so nothing can be watched.")
    n_unlabelled, n_old = whole.n_rows - labelled.size, 0
    if values is None:
        n_old = _count_certified_rows(cells[labelled], certificate, is_numeric)
    if not (labelled := labelled[n_old:]).size:
        raise Refusal(
            f"{whole.name} holds the rows that the model was chosen and certified on. Give rows "
            "that came later."
        )
    table = whole.take(labelled) if labelled.size < whole.n_rows else whole

    streams: list[Stream | None]
    if values is not None:
        columns = {quoted(outcome): cells[labelled]}
        streams = [given_stream(table, outcome, claims[0])]
    else:
        if prediction is not None:
            outputs = logged_outputs(table, outcome, prediction, is_numeric)
        else:
            outputs = predict_outputs(
                table, outcome, model, schema, claims, is_numeric, [time, groups]
            )
        outputs = outputs if is_numeric else with_one_coding(outputs, claims)
        columns = {quoted(outcome): outputs.truth, "the prediction": outputs.prediction}
        streams = [
            metric_named(c.metric).stream(outputs, c.of, watched_bound(c), c.inputs) for c in claims
        ]

    is_own = groups and schema.get("group") and table.find(schema["group"]) == table.find(groups)
    pattern = schema.get("group_pattern") if is_own else None
    order = Steps.of(
        table.n_rows,
        None if time is None else _times(table, time, schema),
        None if groups is None else complete.groups(table, groups, pattern),
        independent=independent,
    )
    refuse_repeats(
        table,
        [*columns.values()] if model is None else [*columns.values()][:1],
        group=groups and table.resolve(groups),
        pools_copies=groups is not None or (time is not None and not independent),
    )
    if time is None:
        firsts = {name: column[order.firsts] for name, column in columns.items()}
        refuse_sorted(table, firsts, most_passes=4 if values is None else 1)
    watches, share = [], budget.split(len(claims))
    for claim, stream in zip(claims, streams, strict=True):
        if stream is None:
            unwatched[name_claim(claim)] = (
                "the log lacks the class or the probabilities that it needs"
            )
        elif stream.counted is not None and not stream.counted.any():
            unwatched[name_claim(claim)] = "the log has no row that it counts"
        else:
            watches.append(_watch(table, claim, stream, order, share, horizon))
    if not watches:
        raise nothing_to_watch(unwatched)
    for remark in table.notes:
        LOG.info(remark)
    times = None if order.times is None else order.times[order.rows]
    lines = table.lines[order.rows] + table.is_frame  # from 1, like alarm_at
    places = Places(rows=labelled[order.rows] + 1, lines=lines, unit=table.unit, times=times)
    if order.shares_stamps and not independent:
        text = (
            "Rows that share a time stamp were averaged into one step. If they are independent, "
            "{independent} rings sooner; choose one way and keep to it."
        )
        LOG.info(Message(text, independent=Option("independent", True)))
    notes = [f"Rows were taken in the order of {'the log' if time is None else quoted(time)}."]
    notes += _demands_on_log(certificate, has_predictions=prediction is not None)
    notes += _skipped_rows(n_old, n_unlabelled, outcome)
    return LogMonitoring(
        watches=tuple(watches),
        unwatched=unwatched,
        places=places,
        n_unlabelled=n_unlabelled,
        confidence_level=float(confidence_level),
        notes=tuple(notes),
    )


def _open_run(
    run: Any, wants_model: bool, trusted: Trusted
) -> tuple[Certificate, dict[str, Any], Any]:
    """Return the verified certificate, how the training table was read, and any model."""
    if isinstance(run, str | PathLike):
        path = located(Path(run).expanduser())
        if wants_model and (path / MODEL).is_file():
            run = load(path, trusted=trusted)
        else:
            (certificate := load_certificate(path)).verify()
            schema = read_run_file(path).get("schema") if (path / RUN).is_file() else None
            return certificate, schema if isinstance(schema, dict) else {}, None
    if isinstance(run, Run):
        found = run.certificate, run.schema, run.model
    elif isinstance(run, Certificate):
        found = run, {}, None
    elif hasattr(run, "certificate_"):
        found = run.certificate_, run.schema_ or {}, run.best_estimator_ if run.schema_ else None
    else:
        raise Refusal(
            f"run must be a Run, a fitted CertifiedSearch, a Certificate or a path, not a "
            f"{type(run).__name__}."
        )
    found[0].verify()
    return found[0], found[1], found[2] if wants_model else None


def _group_column(certificate: Certificate, schema: dict[str, Any], given: Any) -> str | None:
    if not certificate.assumes(Grouped.assumption):
        if given is not None:
            raise Refusal("This certificate is about rows, not groups.", "Leave out {groups}.")
        return None
    if (name := schema.get("group") if given is None else given) is None:
        raise Refusal("This certificate is about groups.", "Name their column with {groups}.")
    return str(name)


def _read_log(log: Any, schema: dict[str, Any], options: ReadOptions, named: list[Any]) -> Table:
    """Read the log under the training file's options."""
    if "target" in schema and not isinstance(log, Table):
        has_header = options.header and (schema["header"] or options.header_line is not None)
        options = like_training_options(replace(options, header=has_header), schema)
    own = [schema.get("target"), schema.get("time"), *columns_of_model(schema)]
    return as_needed(log, options, CheckedNeeds.of(named, own))


def _times(table: Table, name: str, schema: dict[str, Any]) -> Vector:
    """Read the stamps. A few days may all be ambiguous, like 01/02, where training's were not."""
    for entry in schema.get("features", ()):
        if entry.get("date_order") and table.find(entry["name"]) == table.resolve(name):
            order = read_dates(table.column(name), entry["date_order"])[1]
            table = replace(table, options=replace(table.options, date_order=order))
    return complete.times(table, name)


def _count_certified_rows(truth: Vector, certificate: Certificate, is_numeric: bool) -> int:
    """Return the length of the training table if the log begins with it, and otherwise 0."""
    n_rows, known = (certificate.provenance.get(name) for name in ("n_rows", "target_sha256"))
    is_there = n_rows and known and hash_targets(truth[:n_rows], not is_numeric) == known
    return int(n_rows or 0) if is_there else 0


def _watch(
    table: Table, claim: Claim, stream: Stream, order: Steps, budget: Budget, horizon: int
) -> Watch:
    pooled, sizes, starts, ends, unit = order.pool(stream)
    if order.times is None:
        refuse_sorted(table, {"their loss": pooled.losses})
    shown = {claim.lower: format_lower, claim.upper: format_upper}.get(stream.limit)
    result = watch_stream(pooled, budget, horizon, shown(claim) if shown else None, sizes)
    rings_singly = False
    if unit != order.unit and not result.alarm_at:
        singly = order.one_by_one().pool(stream).stream
        rings_singly = bool(watch_stream(singly, budget, horizon).alarm_at)
        worst = replace(pooled, losses=np.ones(len(starts)))
        # Exit 0 must not stand for a plain breach that the alarm had too few steps to see.
        is_plain = abs(result.measured - result.limit) > 2 * result.standard_error
        is_deaf = not watch_stream(worst, budget, horizon, sizes=sizes).alarm_at
        if rings_singly and result.looks_worse and (is_plain or is_deaf):
            raise Refusal(
                f"The {result.quantity} measured {result.shown(result.measured)}, {result.breach}, "
                f"but {counted(len(starts), unit)} are too few to ring the alarm: "
                f"{order.unit}s that share one count as a single step.",
                "Give {time} a finer column, or pass {independent} if they are independent.",
                independent=Option("independent", True),
            )
    return Watch(
        claim=claim, result=result, unit=unit, starts=starts, ends=ends, rings_singly=rings_singly
    )


def _demands_on_log(certificate: Certificate, *, has_predictions: bool) -> list[str]:
    """Say what must be true of the log that its rows cannot show."""
    notes = []
    if has_predictions and (cut := Cut.stored(certificate)):
        notes.append(f"The bounds are for {cut}, so the logged predictions must be made so.")
    if any(map(certificate.assumes, (GIVEN_PREVALENCE, KNOWN_SHARES, FIXED_JUDGE))):
        notes.append(
            "The certified rows were not a plain sample, but these must be: all that came, or a "
            "uniform sample of them, with true labels."
        )
    return notes


def _skipped_rows(n_old: int, n_unlabelled: int, outcome: str) -> list[str]:
    notes = []
    if n_old:
        notes.append(f"Skipped the first {n_old:,} rows, which are the training table's.")
    if n_unlabelled:
        notes.append(
            f"Skipped {counted(n_unlabelled, 'row')} with no {quoted(outcome)}. Which rows get a "
            "label must not depend on how the model did."
        )
    return notes
