"""What ``select`` and ``survey`` share: from a table to rows, and from a model to a run."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from riskbound._base.held_warnings import ignoring_warnings
from riskbound._base.refusal import Option, Refusal
from riskbound._base.remarks import LOG
from riskbound._base.words import counted
from riskbound.certificate import Certificate
from riskbound.challenge import copy_groups, refuse_coded_classes
from riskbound.models.columns import left_out_by
from riskbound.storage.run import Run, describe_left_out
from riskbound.tables import ReadOptions, TrainingData, as_table, training_data
from riskbound.tables.datasets.shift import Profile
from riskbound.tables.table import column_name, column_names

# Below this, starting worker processes takes longer than they save.
_ROWS_WORTH_WORKERS = 3_000


def read_training_data(
    source: Any,
    options: ReadOptions | None,
    *,
    groups: str | None,
    by: str | Sequence[str] | None = None,
    drop: str | Sequence[str] | None,
    cap: object,
    distinct: bool,
    task: str | None,
    **columns: Any,
) -> TrainingData:
    """Read a frame or a file for learning, and tell the user what was done to it."""
    column_name(groups, "groups")
    table = as_table(source, options or ReadOptions())
    data = training_data(
        table,
        group=groups,
        by=column_names(by, "by"),
        drop=column_names(drop, "drop"),
        task=task,
        **columns,
    )
    if task is None and data.task == "regression":
        refuse_coded_classes(data.X, data.y)
    data = _count_copies_once(data) if distinct else data
    if cap is not None and data.task == "classification":
        raise Refusal(
            "",
            "{cap} is for regression, but the target holds classes. Leave it out, or pass {task} "
            "if they are quantities.",
            task=Option("task", "regression"),
        )
    LOG.info(f"Read {len(data.y):,} rows with {counted(data.X.shape[1], 'column')} to learn from.")
    for text in data.notes:
        LOG.info(text)
    return data


def _count_copies_once(data: TrainingData) -> TrainingData:
    X = (
        data.X
        if data.time is None
        else data.X.set_axis(range(data.X.shape[1]), axis=1).assign(time=data.time)
    )
    firsts = np.unique(copy_groups(X, data.y), return_index=True)[1]
    if not (n_copies := len(data.y) - len(firsts)):
        return data
    return replace(
        data.take(firsts),
        notes=[*data.notes, f"Left out {counted(n_copies, 'row')} that copy an earlier one."],
        limits=[*data.limits, "with copies counted once"],
    )


def count_jobs(n_jobs: int | None, n_rows: int) -> int:
    """Return the user's number of workers, or a good one."""
    return (-1 if n_rows >= _ROWS_WORTH_WORKERS else 1) if n_jobs is None else n_jobs


@contextmanager
def quiet_candidates() -> Iterator[None]:
    """Hide scikit-learn's warnings about candidates, whose failures the leaderboard shows."""
    with ignoring_warnings((UserWarning, RuntimeWarning)):
        yield


def is_public(certificate: Certificate) -> bool:
    """Say whether facts about the rows may be published. A private method has not even a hash."""
    return certificate.provenance["data_sha256"] is not None


def scope_ending(data: TrainingData) -> str:
    """Say which of a table's rows a certificate is about, if not all."""
    return f" ({'; '.join(data.limits)})" if data.limits else ""


def about_table(data: TrainingData, certificate: Certificate) -> Certificate:
    """Add what reading the table showed."""
    provenance = {
        "data_sha256": data.sha256 if is_public(certificate) else None,  # however it is spelt
        "n_rows_without_target": data.n_rows_without_target,
    }
    scope = certificate.scope + scope_ending(data)
    return certificate.amended(assumptions=data.assumptions, provenance=provenance, scope=scope)


def make_run(
    data: TrainingData,
    model: Any,
    certificate: Certificate,
    summary: dict[str, Any],
    profile: Profile,
    n_aside: int = 0,
) -> Run:
    """Add how the table was read, and the columns that the model left out.

    ``n_aside`` counts any set-aside rows, which are then all that the encoding has seen.
    """
    seen = f", judging by the {counted(n_aside, 'set-aside row')}" if n_aside else ""
    left_out = {column: reason + seen for column, reason in left_out_by(model).items()}
    for text in describe_left_out(left_out):
        LOG.info(text)
    facts = {"table": data.name, "target": data.schema["target"], "task": data.task}
    notes = data.notes if is_public(certificate) else []  # they may quote cells
    profile = {name: seen for name, seen in profile.items() if name != data.schema["time"]}
    summary = {**facts, **summary, "left_out": left_out, "notes": notes}
    return Run(model, certificate, data.schema | {"profile": profile}, summary)
