"""Every family of methods on one table, side by side."""

from collections.abc import Sequence
from dataclasses import dataclass
from time import perf_counter
from typing import Any

import numpy as np
from sklearn.pipeline import make_pipeline

from riskbound._base.formatting import format_level
from riskbound._base.refusal import Refusal
from riskbound._base.remarks import LOG
from riskbound._base.task import choose_task
from riskbound.auto.learning import (
    about_table,
    count_jobs,
    is_public,
    make_run,
    quiet_candidates,
    read_training_data,
)
from riskbound.auto.presets import FAMILIES, family_recipes
from riskbound.bounds.budget import Budget
from riskbound.certificate import Certificate, Claim
from riskbound.certificate.trail import recorded
from riskbound.certificate.view import View, format_bound, name_claim
from riskbound.challenge import VOUCHED_FOR, refuse_coded_classes, review_rows
from riskbound.fitting import Data
from riskbound.fitting.rows import take_rows
from riskbound.methods.summary import constant_predictor
from riskbound.metrics import default_metric
from riskbound.metrics.capped import cap_spanning
from riskbound.models.columns import TableEncoder, left_out_by
from riskbound.sampling import make_design
from riskbound.selection.kinds import TableShape
from riskbound.selection.training_rows import check_groups, check_rows, check_target
from riskbound.storage.run import Run
from riskbound.tables import ReadOptions, describe_rows
from riskbound.tables.datasets.shift import profile_of

_SHARE_FOR_CAP = 0.1
_NOT_PRIVATE = (
    "Epsilon does not cover the other families' results, or the choice among them: they used the "
    "same rows without privacy."
)


@dataclass(frozen=True, kw_only=True)
class SurveyRow:
    """One family's result: a certified ``model``, or the ``reason`` why there is none."""

    family: str
    seconds: float
    model: Any = None
    certificate: Certificate | None = None
    reason: str | None = None

    @property
    def claim(self) -> Claim | None:
        return None if self.certificate is None else self.certificate.claims[0]

    @property
    def bound(self) -> float | None:
        return None if self.claim is None else self.claim.upper


@dataclass(frozen=True, kw_only=True)
class Survey:
    """A row per family. Their certificates hold together, so any row may be picked.

    Attributes
    ----------
    rows : tuple of SurveyRow
    best : SurveyRow
        The row with the least bound; it has ``model`` and ``certificate``.
    constant : dict
        The ``metric``, ``value`` and ``prediction`` of the best constant predictor on these rows.
    run : Run
        The best row's model and certificate, to predict with or to save.
    """

    rows: tuple[SurveyRow, ...]
    best: SurveyRow
    constant: dict[str, Any]
    run: Run

    def __getitem__(self, family: str) -> SurveyRow:
        return {row.family: row for row in self.rows}[family]

    @property
    def table(self) -> list[dict[str, Any]]:
        """The rows as plain values, for ``pandas.DataFrame`` or ``report.plot_survey``."""
        return _as_table(self.rows, self.constant)

    def __str__(self) -> str:
        certificate = self.run.certificate
        confidence = format_level(certificate.confidence_level)
        lines = [f"With {confidence} confidence, all of these hold together {certificate.scope}:"]
        for row in self.rows:
            said = row.claim and f"{name_claim(row.claim)} {format_bound(row.claim)}"
            lines.append(f"  {row.family:<12} {said or f'does not apply. {row.reason}'}")
        return "\n".join([*lines, *map(" ".join, View.of(certificate).cautions)])


@recorded("X", "y")
def survey(
    X: Any,
    y: Any = None,
    *,
    target: str | None = None,
    task: str | None = None,
    groups: Any = None,
    group_pattern: str | None = None,
    time: Any = None,
    distinct: bool = False,
    independent: bool = False,
    drop: str | Sequence[str] | None = (),
    cap: float | None = None,
    confidence_level: float = 0.95,
    random_state: int = 0,
    n_jobs: int | None = None,
    progress: Any = "auto",
    read_options: ReadOptions | None = None,
) -> Survey:
    """Run each of the six families with candidates that suit it, and compare their bounds.

    The budget is split equally among the six before any fit, and a family that fails or does not
    apply forfeits its share. So picking the best row keeps the guarantee.

    Parameters
    ----------
    X : array or data frame of shape (n_samples, n_columns), or path
        Numbers, categories and missing values, as they come.
    y : array of shape (n_samples,)
    target : str
        In place of ``y``: its column in ``X``, which is then read as :func:`select` reads a table.
        ``groups`` and ``time`` then name columns too.
    cap : float, optional
        For regression. By default a tenth of the rows is set aside to give all families one cap.
    task, groups, time, independent, confidence_level, random_state, n_jobs, progress
        As in :func:`select`.
    group_pattern, distinct, drop, read_options
        Likewise, with ``target``.
    """
    share, data = Budget.from_confidence(confidence_level).split(len(FAMILIES)), None
    if (y is None) == (target is None):
        raise Refusal("Give either y, or the name of its column as target.")
    if target is None and (drop or read_options or distinct or group_pattern):
        raise Refusal("drop, distinct, group_pattern and read_options go with target, not with y.")
    if target is not None:
        columns: dict[str, Any] = {
            "target": target,
            "task": task,
            "group_pattern": group_pattern,
            "time": time,
            "distinct": distinct,
            "independent": independent,
        }
        data = read_training_data(X, read_options, groups=groups, drop=drop, cap=cap, **columns)
        X, y, groups, time, task = data.X, data.y, data.groups, data.time, data.task
    is_classification, schema = choose_task(task, y) == "classification", describe_rows(X)
    X, y = check_rows(X, check_target(y, is_classification))
    if task is None and not is_classification:
        refuse_coded_classes(X, y)
    design = make_design(len(y), groups=check_groups(groups, len(y)), time=time, seed=random_state)
    review = VOUCHED_FOR
    if not independent:
        encoding = [make_pipeline(TableEncoder(), "passthrough")]  # as every family starts
        review = review_rows(Data(X, y), design, encoding, is_classification, data and data.dropped)
    notes = [f"The budget was split over {len(FAMILIES)} families of methods before any fit."]
    trail = {}
    if not is_classification and cap is None and design.is_independent:  # else only one applies
        aside, kept = design.hold_out(_SHARE_FOR_CAP, "the share for the cap")
        cap = cap_spanning(y[aside])[default_metric(is_regression=True).name]
        X, y, design = take_rows(X, kept), y[kept], design.take(kept)
        trail["share_set_aside"] = _SHARE_FOR_CAP
        notes.append(f"{len(aside):,} further rows were used only to set the cap.")
    shape = TableShape.of(X, y, is_classification=is_classification)

    columns_of_design = {} if design.column is None else {design.option: design.column}

    def try_family(family: str) -> SurveyRow:
        LOG.info(f"Family {FAMILIES.index(family) + 1} of {len(FAMILIES)}: {family}.")
        started = perf_counter()
        try:
            search = family_recipes(family, shape)[0].search(
                confidence_level=float(np.nextafter(1 - share.delta, 1)),
                cap=cap,
                random_state=design.seed,
                n_jobs=count_jobs(n_jobs, len(y)),
                progress=progress,
            )
            with quiet_candidates():
                own = search._fit(X, y, {}, review=review, **columns_of_design).certificate_
        except ValueError as error:
            reason = error.message if isinstance(error, Refusal) else str(error)
            return SurveyRow(family=family, seconds=perf_counter() - started, reason=reason)
        own = (own if data is None else about_table(data, own)).amended(trail=trail)
        caveats = () if search.method is None or search.method.hashes_data else (_NOT_PRIVATE,)
        return SurveyRow(
            family=family,
            seconds=perf_counter() - started,
            model=search.best_estimator_,
            certificate=own.amended(confidence_level=confidence_level, notes=(*notes, *caveats)),
        )

    rows = tuple(map(try_family, FAMILIES))
    certified = [(row.certificate, row) for row in rows if row.certificate is not None]
    if not certified:
        raise Refusal("No family could certify this table.", "{why}", why=rows[0].reason)
    certificate, best = min(certified, key=lambda pair: pair[0].claims[0].upper)
    constant = constant_predictor(y, certificate.claims, design)
    assert constant is not None
    summary = {"survey": _as_table(rows, constant), "constant": constant}
    rows_seen = X if data is None else data.X
    profile = profile_of(rows_seen, left_out_by(best.model)) if is_public(certificate) else {}
    if data is None:
        run = Run(best.model, certificate, (schema or {}) | {"profile": profile}, summary)
    else:
        run = make_run(data, best.model, certificate, summary, profile)
    return Survey(rows=rows, best=best, constant=constant, run=run)


def _as_table(rows: Sequence[SurveyRow], constant: dict[str, Any]) -> list[dict[str, Any]]:
    return [
        {
            "family": row.family,
            "subject": row.certificate and row.certificate.subject,
            "metric": constant["metric"],
            "bound": row.bound,
            "beats_constant": None if row.bound is None else row.bound < constant["value"],
            "seconds": row.seconds,
            "reason": row.reason,
        }
        for row in rows
    ]
