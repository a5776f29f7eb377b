"""A certified model with its certificate: what a search ends in, and what a folder holds."""

from collections.abc import Iterable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any, Self, TypeAlias

import pandas as pd

from riskbound._base.formatting import format_number
from riskbound._base.progress import working
from riskbound._base.refusal import MISSHAPEN, Option, Refusal
from riskbound._base.remarks import LOG
from riskbound._base.words import listing, quoted
from riskbound.certificate import Certificate
from riskbound.certificate.notebook import as_html, html_table
from riskbound.certificate.text import align, as_text
from riskbound.certificate.view import NO_GUARANTEE, View, selection_rounding, selection_style
from riskbound.evaluation.cut import Cut
from riskbound.metrics.brier import Brier
from riskbound.models.columns import encoders_in, left_out_by
from riskbound.models.covering import intervals_of, sets_of
from riskbound.models.decider import Decider
from riskbound.storage.early_runs import check_columns
from riskbound.storage.folder import MODEL, RUN, check_destination, located
from riskbound.storage.run_files import (
    DamagedRun,
    check_scikit_learn,
    is_certified_model,
    load_certificate,
    read_run_file,
    with_record,
    write_run,
)
from riskbound.storage.schema_shape import check_schema
from riskbound.storage.threshold_check import check_threshold
from riskbound.storage.tries import with_earlier_tries
from riskbound.tables import NewRows, ReadOptions, read_new_rows
from riskbound.tables.datasets.shift import refuse_shifted

Trusted: TypeAlias = Iterable[Any]  # classes and functions, or their dotted names


@dataclass(frozen=True, repr=False, eq=False)
class Run:
    """A certified model, from :func:`riskbound.select` or :func:`riskbound.load`.

    Attributes
    ----------
    model : estimator
        The very predictor that the certificate is about.
    certificate : Certificate
    schema : dict
        How the training table's columns were read.
    summary : dict
        The leaderboard, a constant predictor's loss, and notes on the table.
    """

    model: Any
    certificate: Certificate
    schema: dict[str, Any]
    summary: dict[str, Any] = field(default_factory=dict)

    @property
    def leaderboard(self) -> pd.DataFrame:
        """The candidates, best first, with the scores that selection saw. They are no guarantee."""
        columns = ["name", "score", "chosen", "remark", "weight"]
        return pd.DataFrame(self.summary.get("leaderboard", []), columns=columns)

    @property
    def threshold(self) -> float | None:
        """The least score that the model flags, or answers; None if it has no such threshold."""
        cut = Cut.stored(self.certificate)
        return None if cut is None else cut.value

    def predict(
        self, new: Any, read_options: ReadOptions | None = None, *, check: bool = True
    ) -> Any:
        """Predict new rows: a frame or a file, which is read as the training table was.

        A column that is grossly unlike its training values is refused, unless ``check`` is False.
        A model that may abstain gives None for the rows that it declines.
        """
        return self.model.predict(self._read(new, read_options, check).X)

    def predict_proba(
        self, new: Any, read_options: ReadOptions | None = None, *, check: bool = True
    ) -> Any:
        """Return a column of probabilities for each of ``model.classes_``."""
        self._check_probabilities()
        return self.model.predict_proba(self._read(new, read_options, check).X)

    def predict_interval(
        self, new: Any, read_options: ReadOptions | None = None, *, check: bool = True
    ) -> Any:
        """Return each row's lower and upper end, for a regression that was given a coverage."""
        return intervals_of(self.model, self._read(new, read_options, check).X)

    def predict_set(
        self, new: Any, read_options: ReadOptions | None = None, *, check: bool = True
    ) -> Any:
        """Return whether each of ``model.classes_`` is in each row's set of labels."""
        return sets_of(self.model, self._read(new, read_options, check).X)

    @working("Predicting")
    def predict_frame(
        self,
        new: Any,
        read_options: ReadOptions | None = None,
        *,
        probabilities: bool = False,
        check: bool = True,
    ) -> pd.DataFrame:
        """Return what ``riskbound predict`` writes: any ids, the prediction, and what goes with it.

        That is ``lower`` and ``upper``, or ``set``, if the run has a coverage; ``declined``, if it
        may abstain; and probabilities.
        """
        if probabilities:
            self._check_probabilities()
        rows = self._read(new, read_options, check)
        X = deepcopy(rows.X) if probabilities else rows.X
        is_decider = isinstance(self.model, Decider)
        added = self.model.columns(X) if is_decider else {"prediction": self.model.predict(X)}
        if probabilities:
            names = (f"probability_{label}" for label in self.model.classes_)
            added |= dict(zip(names, self.model.predict_proba(rows.X).T, strict=True))
        columns = {name: pd.Series(ids, dtype=ids.dtype) for name, ids in rows.ids.items()}
        return pd.DataFrame(columns | added)

    @working("Saving the run")
    def save(
        self,
        folder: str | PathLike[str],
        *,
        overwrite: bool = False,
        trusted: Trusted = (),
        name: str | None = None,
        require: str | Sequence[str] = (),
    ) -> Self:
        """Write the certificate, the model and the report, and return the run as it was saved.

        Parameters
        ----------
        folder : path
        overwrite : bool
            Replace an earlier run there. If that was another try on the same rows, the saved
            certificate counts it.
        trusted : list of classes, functions or their dotted names
            Your own types in the model. Loading one runs its code, so :func:`riskbound.load` must
            be told of them too.
        name : str, optional
            What to call the model in the record and on the page.
        require : str or list of str
            Requirements such as ``"error<=5%"``, to record with their verdicts.
        """
        from riskbound.storage.model_file import dump_model, libraries_in  # loads skops
        from riskbound.storage.model_hash import hash_model

        check_destination(Path(folder), overwrite)
        dump = dump_model(self.model, trusted)
        certificate = with_record(self.certificate, name, require).amended(
            provenance={"model_sha256": hash_model(dump)},
            trail={
                "libraries": self.certificate.trail.get("libraries") or libraries_in(self.model)
            },
        )
        certificate = with_earlier_tries(certificate, Path(folder).resolve())
        write_run(
            folder,
            certificate,
            overwrite=overwrite,
            dump=dump,
            schema=self.schema,
            summary=self.summary,
        )
        return replace(self, certificate=certificate)

    @property
    def view(self) -> View:
        """The certificate in words, beside a constant predictor."""
        return View.of(self.certificate, self.summary.get("constant"))

    @property
    def table(self) -> list[list[str]]:
        """The leaderboard as a header and rows of text; nothing if there was no choice."""
        if len(entries := self.summary.get("leaderboard", ())) < 2:
            return []
        heading, style = (
            self.summary["selection_metric"],
            selection_style(self.certificate, self.summary),
        )
        rows = [["Candidate", heading[0].upper() + heading[1:], ""]]
        rounding = selection_rounding(self.summary)
        for entry in entries:
            score = (
                "-" if entry["score"] is None else format_number(entry["score"], style, rounding)
            )
            rows.append(
                [entry["name"], score, "chosen" if entry["chosen"] else entry["remark"] or ""]
            )
        return rows

    def __str__(self) -> str:
        choice = [*align(self.table, right={1}), NO_GUARANTEE, ""] if self.table else []
        return "\n".join([*choice, as_text(self.view), *self._notes])

    def __repr__(self) -> str:
        return f"<Run: {self.view.headline}>"

    def _repr_html_(self) -> str:
        table = self.table and html_table(self.table[0], self.table[1:], caption=NO_GUARANTEE)
        return as_html(self.view, notes=self._notes, after=table or "")

    @property
    def _notes(self) -> list[str]:
        left_out = self.summary.get("left_out", {})
        return [*self._failures, *self.summary.get("notes", ()), *describe_left_out(left_out)]

    @property
    def _failures(self) -> list[str]:
        verdicts = self.certificate.trail.get("requirements", ())
        return [each["text"] for each in verdicts if not each["passed"]]

    def _read(self, new: Any, options: ReadOptions | None, check: bool) -> NewRows:
        left_out = left_out_by(self.model) if self.schema.get("format") == 1 else {}
        rows = read_new_rows(new, self.schema, options or ReadOptions(), left_out=left_out)
        for text in self._failures:
            LOG.warning(f"This model did not meet its requirement. {text}")
        for remark in rows.notes:
            LOG.info(remark)
        if check:
            refuse_shifted(rows.X, self.schema.get("profile", {}))
        for encoder in encoders_in(self.model)[:1] if self.schema.get("format") == 1 else ():
            for name, values in encoder.unknown_categories(rows.X).items():
                LOG.warning(
                    f"Column {quoted(name)} has categories that were rare or absent in training: "
                    f"{listing(values, 5)}. The model treats them all alike."
                )
        return rows

    def _check_probabilities(self) -> None:
        if not hasattr(self.model, "classes_"):
            raise Refusal(
                "This model predicts quantities, not classes, so it has no probabilities."
            )
        if not hasattr(self.model, "predict_proba"):
            raise Refusal(
                f"This run's model gives no probabilities: it is {self.certificate.subject}.",
                "To choose among models that do, select again with {brier}.",
                brier=Option("metrics", Brier.name),
            )


def describe_left_out(left_out: Mapping[Any, str]) -> list[str]:
    """Say why the model does not use each of these columns."""
    return [f"Left out the column {column!r}: {reason}." for column, reason in left_out.items()]


@working("Loading the run")
def load(folder: str | PathLike[str], *, trusted: Trusted = ()) -> Run:
    """Load a saved run, after checking that its model is the one that the certificate is about.

    Parameters
    ----------
    folder : path
        What ``Run.save``, ``CertifiedSearch.save`` or ``--out`` wrote.
    trusted : list of classes, functions or their dotted names
        The types of your own that the model holds. No other code is imported.
    """
    from riskbound.storage.model_file import load_model  # loads skops

    folder = located(Path(folder))
    certificate = load_certificate(folder)
    if not (folder / MODEL).is_file() or not (folder / RUN).is_file():
        raise Refusal(f"{folder} has no {MODEL} with its {RUN}. Give the folder of a selection.")
    certificate.verify()
    check_scikit_learn(certificate)
    document, dump = read_run_file(folder, certificate), (folder / MODEL).read_bytes()
    check_schema(document.get("schema"))
    if not is_certified_model(dump, certificate):
        raise Refusal(
            f"{folder / MODEL} is not the model that the certificate is about: its hash differs. "
            "Restore the run's own files, or run the selection again."
        )
    certificate = replace(certificate, trail=document.get("trail") or {})
    check_columns(document, model := load_model(dump, trusted))
    check_threshold(certificate, model)
    run = Run(model, certificate, document["schema"], document.get("summary") or {})
    try:
        str(run)  # reads every part of the record that a run uses
    except MISSHAPEN as error:
        raise DamagedRun(f"{folder / RUN} is damaged ({error!r}). Restore it.") from None
    return run


load_run = load  # its name in riskbound.storage
