"""Every family of methods on one table, side by side."""

import sys
import time
import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.exceptions import FitFailedWarning

from riskbound._base.inputs import check_seed
from riskbound._base.refusal import Refusal
from riskbound.auto.presets import FAMILIES, TableShape, family_recipes
from riskbound.auto.summary import constant_predictor
from riskbound.bounds.budget import Budget
from riskbound.certificate import Certificate, Claim
from riskbound.certificate.text import format_bound, format_confidence, name_claim
from riskbound.fitting.rows import take_rows
from riskbound.methods.method import cap_spanning
from riskbound.methods.splitting import draw_units
from riskbound.selection.checks import check_rows, check_target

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
    """

    rows: tuple[SurveyRow, ...]
    best: SurveyRow
    constant: dict[str, Any]

    def __getitem__(self, family: str) -> SurveyRow:
        return {row.family: row for row in self.rows}[family]

    @property
    def table(self) -> list[dict[str, Any]]:
        """The rows as plain values, for ``pandas.DataFrame`` or ``report.plot_survey``."""
        return [
            {
                "family": row.family,
                "subject": row.certificate and row.certificate.subject,
                "metric": self.constant["metric"],
                "bound": row.bound,
                "beats_constant": None if row.bound is None else row.bound < self.constant["value"],
                "seconds": row.seconds,
                "reason": row.reason,
            }
            for row in self.rows
        ]

    def __str__(self) -> str:
        assert self.best.certificate is not None
        confidence = format_confidence(self.best.certificate.confidence_level)
        lines = [f"With {confidence} confidence, all of these hold together:"]
        for row in self.rows:
            said = row.claim and f"{name_claim(row.claim)} {format_bound(row.claim)}"
            lines.append(f"  {row.family:<12} {said or f'does not apply. {row.reason}'}")
        return "\n".join(lines)


def survey(
    X: Any,
    y: Any,
    *,
    task: str | None = None,
    groups: Any = None,
    cap: float | None = None,
    confidence_level: float = 0.95,
    random_state: int = 0,
    n_jobs: int | None = None,
    progress: Any = "auto",
) -> Survey:
    """Run each of the six families with candidates that suit it, and compare their bounds.

    The budget is split equally among the six before any fit, and a family that fails or does not
    apply forfeits its share. So picking the best row keeps the guarantee.

    Parameters
    ----------
    X : array or data frame of shape (n_samples, n_columns)
        Numbers, categories and missing values, as they come.
    y : array of shape (n_samples,)
    task : {"classification", "regression"}, optional
        Certifies ``error`` or ``capped_mae``. By default, numbers that are fractional or take
        more than 20 values mean regression.
    cap : float, optional
        For regression. By default a tenth of the rows is set aside to give all families one cap.
    groups, confidence_level, random_state, n_jobs, progress
        As in :class:`CertifiedSearch`.
    """
    share = Budget.from_confidence(confidence_level).split(len(FAMILIES))
    seed, is_classification = check_seed(random_state), _is_classification(y, task)
    X, y = check_rows(X, check_target(y, is_classification))
    notes = [f"The budget was split over {len(FAMILIES)} families of methods before any fit."]
    if not is_classification and cap is None:
        units = np.arange(len(y)) if groups is None else np.unique(groups, return_inverse=True)[1]
        drawn, _ = draw_units(int(units.max()) + 1, _SHARE_FOR_CAP, seed, "the share for the cap")
        aside = np.isin(units, drawn)
        cap, kept = cap_spanning(y[aside])["capped_mae"], np.flatnonzero(~aside)
        X, y, groups = take_rows(X, kept), y[kept], None if groups is None else units[kept]
        notes.append(f"{aside.sum():,} further rows were used only to set the cap.")
    shape = TableShape.of(X, y, is_classification=is_classification)

    def run(family: str) -> SurveyRow:
        if progress is True:
            number = FAMILIES.index(family) + 1
            print(f"Family {number} of {len(FAMILIES)}: {family}.", file=sys.stderr)
        started = time.perf_counter()
        try:
            search = family_recipes(family, shape)[0].search(
                confidence_level=float(np.nextafter(1 - share.delta, 1)),
                cap=cap,
                random_state=seed,
                n_jobs=n_jobs,
                progress=progress,
            )
            with warnings.catch_warnings(action="ignore", category=FitFailedWarning):
                own = search.fit(X, y, groups).certificate_
        except ValueError as error:
            seconds = time.perf_counter() - started
            return SurveyRow(family=family, seconds=seconds, reason=str(error))
        caveats = () if search.method is None or search.method.hashes_data else (_NOT_PRIVATE,)
        own = replace(own, confidence_level=confidence_level, notes=(*own.notes, *notes, *caveats))
        return SurveyRow(
            family=family,
            seconds=time.perf_counter() - started,
            model=search.best_estimator_,
            certificate=own,
        )

    rows = tuple(map(run, FAMILIES))
    certified = [(row.claim, row) for row in rows if row.claim is not None]
    if not certified:
        raise Refusal(f"No family could certify this table. {rows[0].reason}")
    claim, best = min(certified, key=lambda pair: pair[0].upper)
    constant = constant_predictor(y, [claim], groups=None if groups is None else np.asarray(groups))
    assert constant is not None
    return Survey(rows=rows, best=best, constant=constant)


def _is_classification(y: Any, task: str | None) -> bool:
    if task not in (None, "classification", "regression"):
        raise Refusal(f"task must be 'classification' or 'regression', not {task!r}.")
    values = np.asarray(y)
    if task is not None or values.dtype.kind not in "iuf":
        return task != "regression"
    return bool(np.all(values == np.round(values)) and len(np.unique(values)) <= 20)
