"""What ``select`` and ``survey`` share: from a table to rows, and from a model to a run."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from riskbound._base.refusal import Option, Refusal
from riskbound._base.remarks import LOG
from riskbound._base.words import counted
from riskbound.certificate import Certificate
from riskbound.models.columns import left_out_by
from riskbound.storage.run import Run, describe_left_out
from riskbound.tables import ReadOptions, TrainingData, as_table, training_data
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
    **columns: Any,
) -> TrainingData:
    """Read a frame or a file for learning, and tell the user what was done to it."""
    table = as_table(source, options or ReadOptions(), ids=[column_name(groups, "groups")])
    data = training_data(
        table, group=groups, by=column_names(by, "by"), drop=column_names(drop, "drop"), **columns
    )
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


def count_jobs(n_jobs: int | None, n_rows: int) -> int:
    """Return the user's number of workers, or a good one."""
    return (-1 if n_rows >= _ROWS_WORTH_WORKERS else 1) if n_jobs is None else n_jobs


@contextmanager
def quiet_candidates() -> Iterator[None]:
    """Hide scikit-learn's warnings about candidates, whose failures the leaderboard shows."""
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        warnings.simplefilter("ignore", RuntimeWarning)
        yield


def make_run(
    data: TrainingData, model: Any, certificate: Certificate, summary: dict[str, Any]
) -> Run:
    """Add what reading the table showed, and the columns that the model left out."""
    # A private method publishes no hash of the data, and notes may quote its cells.
    is_public = certificate.provenance["data_sha256"] is not None
    provenance = {
        "data_sha256": data.sha256 if is_public else None,  # however the columns are spelt
        "n_rows_without_target": data.n_rows_without_target,
    }
    left_out = left_out_by(model)
    for text in describe_left_out(left_out):
        LOG.info(text)
    facts = {"table": data.name, "target": data.schema["target"], "task": data.task}
    return Run(
        model,
        certificate.amended(assumptions=data.assumptions, provenance=provenance),
        data.schema,
        {**facts, **summary, "left_out": left_out, "notes": data.notes if is_public else []},
    )
