"""What a survey returns: a row for each family, and the best of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from riskbound._base.assumption import STATED
from riskbound._base.formatting import format_level
from riskbound.certificate import Certificate, Claim
from riskbound.certificate.notebook import as_html, html_table
from riskbound.certificate.survey_table import SurveyTable
from riskbound.certificate.text import align
from riskbound.certificate.view import name_claim
from riskbound.storage.run import Run


@dataclass(frozen=True, kw_only=True)
class SurveyRow:
    """One family's result: a certified ``model``, or the ``reason`` why there is none.

    Attributes
    ----------
    n_learned : int or None
        The rows that the final estimator was fitted on, or its prior and posterior together. Rows
        that fitted only the preprocessing, or only chose among candidates, do not count.
    measured_on : str or None
        How ``measured`` was found: "held out", "out of bag" or "leave-one-out".
    is_flattered : bool
        Whether the rows behind ``measured`` also chose the model, so that it may be a little low.
    compressed_nothing : bool
        Whether a compression method picked no rows, and so was in effect a hold-out.
    """

    family: str
    seconds: float
    model: Any = None
    certificate: Certificate | None = None
    reason: str | None = None
    n_learned: int | None = None
    measured_on: str | None = None
    is_flattered: bool = False
    compressed_nothing: bool = False

    @property
    def claim(self) -> Claim | None:
        return None if self.certificate is None else self.certificate.claims[0]

    @property
    def bound(self) -> float | None:
        return None if self.claim is None else self.claim.upper

    @property
    def measured(self) -> float | None:
        """The loss on rows that the model was not fitted on; None if there are no such rows."""
        return self.claim.estimate if self.claim and self.measured_on else None


@dataclass(frozen=True, kw_only=True, repr=False)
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
        return as_entries(self.rows, self.constant)

    @property
    def _opening(self) -> str:
        certificate = self.run.certificate
        level, quantity = format_level(certificate.confidence_level), certificate.claims[0]
        return (
            f"With {level} confidence, all of these bounds on the {name_claim(quantity)} hold "
            f"together {certificate.scope}"
        )

    def __str__(self) -> str:
        table = SurveyTable.of(self.table)
        pairs = zip(self.rows, table.about, strict=True)
        return "\n".join(
            [
                f"{self._opening}:",
                *align([table.header, *table.rows], right={1, 3}),
                *table.notes,
                f"Best: {self.best.family}.",
                *map(" ".join, self.run.view.cautions),
                *(f"  {row.family}: {about}" for row, about in pairs),
            ]
        )

    def __repr__(self) -> str:
        return f"<Survey, {self.best.family} is best: {self.run.view.headline}>"

    def _repr_html_(self) -> str:
        table = SurveyTable.of(self.table)
        caption = " ".join([f"{self._opening}. The best is {self.best.family}.", *table.notes])
        about = [
            [f"{row.family}: {text}"] for row, text in zip(self.rows, table.about, strict=True)
        ]
        body = html_table(table.header, table.rows, caption)
        return as_html(self.run.view, body, after=html_table(["Each family's model"], about))


def as_entries(rows: Sequence[SurveyRow], constant: dict[str, Any]) -> list[dict[str, Any]]:
    """Return the rows as plain JSON."""
    return [
        {
            "family": row.family,
            "subject": row.certificate and row.certificate.subject,
            "metric": constant["metric"],
            "bound": row.bound,
            "beats_constant": None if row.bound is None else row.bound < constant["value"],
            "n_learned": row.n_learned,
            "measured": row.measured,
            "measured_on": row.measured_on,
            "is_flattered": row.is_flattered,
            "compressed_nothing": row.compressed_nothing,
            "remarks": _remarks(row, rows),
            "seconds": row.seconds,
            "reason": row.reason,
        }
        for row in rows
    ]


def _remarks(row: SurveyRow, rows: Sequence[SurveyRow]) -> list[str]:
    """Only the best row's certificate is shown, so say here what else a row's reader must know."""
    if row.certificate is None or row.claim is None:
        return []
    every = [each.certificate for each in rows if each.certificate]
    cautions = [
        " ".join(each)
        for each in row.certificate.cautions
        if not all(each in other.cautions for other in every)
    ]
    vouched = [
        f"It assumes that {each}."
        for each in row.certificate.assumptions
        if each.code == STATED and not all(each in other.assumptions for other in every)
    ]
    weak = [row.claim.note] if row.claim.note else []
    return [*cautions, *vouched, *weak]
