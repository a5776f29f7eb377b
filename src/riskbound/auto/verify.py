"""Check all that a run folder holds, and recount its claims if given the data."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any

from jinja2 import UndefinedError

from riskbound._base.refusal import Message, Refusal
from riskbound._base.words import listing
from riskbound.auto.recount import CannotRecount, count_again, differences, other_data
from riskbound.certificate import Certificate, VerificationError
from riskbound.certificate.text import as_text
from riskbound.certificate.trail import SEARCH
from riskbound.certificate.view import COMPARISON, View
from riskbound.evaluation.comparison import Comparison
from riskbound.report.record import facts, gate
from riskbound.storage.folder import CERTIFICATE, MODEL, REPORT, RUN
from riskbound.storage.run_files import (
    DamagedRun,
    check_columns,
    check_scikit_learn,
    is_certified_model,
    judge,
    load_certificate,
    read_run_file,
    required,
)

# What reading a file of the wrong shape raises, in our code or in a template.
_MISSHAPEN = (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, UndefinedError)


@dataclass(repr=False)
class Verification:
    """What :func:`riskbound.verify` found. It is true if the run is verified and passed.

    Attributes
    ----------
    certificate : Certificate
    problems : list of str
        Why the run does not verify.
    checked, unchecked : list of str
        What was found to hold, and what could not be checked.
    recounted : bool or None
        Whether the claims were counted again from the data; None if none were given.
    """

    certificate: Certificate
    problems: list[str] = field(default_factory=list)
    checked: list[str] = field(default_factory=list)
    unchecked: list[str] = field(default_factory=list)
    recounted: bool | None = None
    _statement: str = ""

    @property
    def verified(self) -> bool:
        """Whether no check failed."""
        return not self.problems

    @property
    def passed(self) -> bool | None:
        """Whether the run met its requirements; None if it records none, or does not verify."""
        found = gate(self.certificate.trail) if self.verified else None
        return None if found is None else found.passed

    def __bool__(self) -> bool:
        return self.verified and self.passed is not False

    @property
    def headline(self) -> str:
        """The outcome, in a line."""
        if self.problems:
            return "This does not verify. Do not rely on it."
        if (found := gate(self.certificate.trail)) and not found.passed:
            return f"{found.lead} No check found a fault in the record of that failure."
        if self.recounted:
            outcome = "Verified, and recounted from the data."
        elif self.recounted is False:
            outcome = "Verified in part: the claims were NOT recounted from the data."
        else:
            outcome = "Verified in part." if self.unchecked else "Verified."
        return f"{outcome} {found.lead}" if found else outcome

    def to_json(self) -> str:
        """Return the findings as JSON text."""
        names = ("verified", "passed", "recounted", "headline", "problems", "checked", "unchecked")
        found = {name: getattr(self, name) for name in names}
        if self.verified:
            found["fingerprint"] = self.certificate.fingerprint
            found["requirements"] = self.certificate.trail.get("requirements", [])
        return json.dumps(found)

    @property
    def details(self) -> Message:
        """The problems; or else what a reader should compare with the page, and the checks."""
        lines: list[object] = [*self.problems]
        if self.verified:
            found = gate(self.certificate.trail)
            lines += [each["text"] for each in found.verdicts] if found else []
            lines += ["", self._statement, ""]
            lines += [f"{name}: {text}" for name, text in facts(self.certificate.trail).items()]
            lines += [f"Fingerprint: {self.certificate.fingerprint}", "", "Checked:"]
            lines += [f"  - {each}" for each in self.checked]
            limits = ["the assumptions, and who made it: nothing here is signed."]
            if self.recounted is None:
                limits.insert(0, Message("the counts. To recount them, pass {data}."))
            lines.append("Not checked:")
            lines += [Message.of("  - ", each) for each in (*self.unchecked, *limits)]
        return Message.of(*[part for line in lines for part in ("\n", line)][1:])

    def __str__(self) -> str:
        return f"{self.headline}\n{self.details}"

    def __repr__(self) -> str:
        return f"<Verification: {self.headline}>"


def verify(
    run: str | PathLike[str], data: Any = None, *, trusted: Iterable[Any] = ()
) -> Verification:
    """Check a saved run, as ``riskbound verify`` does.

    Parameters
    ----------
    run : path
        A run folder, or a certificate's file.
    data : path, frame, list of them, or dict, optional
        The rows that the run was made from, to recount its claims with its recorded options and
        its saved model. If it was made from arrays, a dict of those arguments, such as
        ``{"X": X, "y": y}``; add any option that the run could only describe, such as a ``Loss``.
    trusted : list of classes, functions or their dotted names
        As in :func:`load`.

    Returns
    -------
    Verification
        False if a check or one of the run's requirements failed.
    """
    path = Path(run).expanduser()
    result = Verification(load_certificate(path))
    is_run = path.is_dir() or (path.name == CERTIFICATE and path.with_name(RUN).is_file())
    folder, model = path if path.is_dir() else path.parent, None
    document: dict[str, Any] = {}
    with _finding(result, "The certificate"):
        result.certificate.verify()
        result._statement = _statement(result.certificate)
        result.checked.append("every claim follows from its inputs, within the failure budget.")
    if result.verified and is_run:
        with _finding(result, RUN):
            document = _check_record(result, folder)
    elif result.verified:
        result.unchecked.append("any model, page or requirement: those are in the run's folder.")
    if result.verified and is_run:
        _check_presence(result, folder, bool(document.get("trail")), is_whole=path.is_dir())
        with _finding(result, MODEL):
            model = _check_model(result, folder / MODEL, trusted)
            check_columns(document, model)
        with _finding(result, REPORT):
            _check_page(result, folder / REPORT, document)
    if result.verified and data is not None:
        with _finding(result, "A recorded option"):
            _recount(result, data, model, document)
    return result


@contextmanager
def _finding(result: Verification, part: str) -> Iterator[None]:
    """Record a damaged part as a problem."""
    try:
        yield
    except VerificationError as error:
        result.problems += error.problems
    except DamagedRun as error:
        result.problems.append(str(error))
    except Refusal:
        raise
    except _MISSHAPEN as error:
        result.problems.append(f"{part} does not fit the rest of the run ({error!r}).")


def _statement(certificate: Certificate) -> str:
    if certificate.method != COMPARISON:
        return as_text(View.of(certificate))
    try:
        return str(Comparison.from_certificate(certificate))
    except Refusal as error:
        raise DamagedRun(error) from None


def _check_record(result: Verification, folder: Path) -> dict[str, Any]:
    document = read_run_file(folder, result.certificate) if (folder / RUN).is_file() else {}
    if not (trail := document.get("trail")):
        if document:
            _check_survey(result.certificate, document.get("summary") or {})
            result.unchecked.append(
                f"the leaderboard in {RUN}, and how it reads cells: it has no checksum."
            )
        result.unchecked.append("options, date and requirements: this run records none.")
        return document
    result.certificate = replace(result.certificate, trail=trail)
    facts(trail), gate(trail)  # raise now if they cannot be shown
    result.checked.append(f"{RUN} has its checksum, and is this certificate's.")
    if texts := required(trail):
        try:
            verdicts = judge(result.certificate, texts)
        except Refusal as error:
            raise DamagedRun(f"A requirement in {RUN} cannot be judged. {error}") from None
        if [v["passed"] for v in verdicts] != [v["passed"] for v in trail["requirements"]]:
            raise DamagedRun(f"The verdicts in {RUN} do not follow from the claims.")
        result.certificate = result.certificate.amended(trail={"requirements": verdicts})
        result.checked.append("each verdict follows from its claim.")
    return document


def _check_survey(certificate: Certificate, summary: dict[str, Any]) -> None:
    """Without a checksum, all that ties a survey to its certificate is its best row."""
    rows = [row for row in summary.get("survey") or () if row["bound"] is not None]
    if "survey" in summary and min(row["bound"] for row in rows) != certificate.claims[0].upper:
        raise DamagedRun(f"The best bound of the survey in {RUN} is not the certificate's.")


def _check_presence(result: Verification, folder: Path, has_page: bool, *, is_whole: bool) -> None:
    """A file that the run had must be there, unless only the certificate was asked about."""
    has_model = result.certificate.provenance.get("model_sha256") is not None
    for name, was_saved in {MODEL: has_model, RUN: has_model, REPORT: has_page}.items():
        if was_saved and not (folder / name).is_file():
            if is_whole:
                result.problems.append(f"{folder / name} is missing. Restore it.")
            else:
                result.unchecked.append(f"{name}, which is not there.")
    names = {each.name for each in folder.iterdir() if not each.name.startswith(".")}
    if is_whole and (others := sorted(names - {CERTIFICATE, MODEL, REPORT, RUN})):
        result.unchecked.append(f"{listing(others, 5)}, which riskbound did not write.")


def _check_model(result: Verification, file: Path, trusted: Iterable[Any]) -> Any:
    """Return the model, if there is one that can be loaded here."""
    if not file.is_file():
        return None
    from riskbound.storage.model_file import load_model  # loads skops

    if not is_certified_model(dump := file.read_bytes(), result.certificate):
        raise DamagedRun(f"{file} is not the model that the certificate is about.")
    result.checked.append("the saved model is the certificate's.")
    try:
        check_scikit_learn(result.certificate)
        return load_model(dump, trusted)
    except DamagedRun:
        raise
    except Refusal as error:
        result.unchecked.append(Message.of("whether the model loads. ", error))
        return None


def _check_page(result: Verification, file: Path, document: dict[str, Any]) -> None:
    if not file.is_file():
        return
    from riskbound.storage.page_check import check_page  # loads Matplotlib

    problem, unchecked = check_page(file.read_bytes(), result.certificate, document)
    if problem:
        result.problems.append(problem)
    elif unchecked:
        result.unchecked.append(unchecked)
    else:
        result.checked.append(f"{REPORT} is the page that these files give.")


def _recount(result: Verification, data: Any, model: Any, document: dict[str, Any]) -> None:
    stored, result.recounted = result.certificate, False
    try:
        if not (call := stored.trail.get("call")):
            raise CannotRecount("no record of the options that made it is here.")
        if stored.provenance.get("model_sha256") is None and SEARCH not in stored.trail:
            found = count_again(call, data)
            hashed = found.provenance["data_sha256"], found.provenance["n_rows"]
            result.problems += [*other_data(stored, *hashed), *differences(stored, found)]
        elif model is None or SEARCH not in stored.trail:
            raise CannotRecount("that takes the model of a search, loaded here.")
        else:
            from riskbound.auto.recount_search import recount_search  # loads scikit-learn
            from riskbound.storage.run import Run

            result.problems += recount_search(Run(model, stored, document["schema"]), data)
    except CannotRecount as error:
        result.unchecked.append(Message.of("the counts: ", error))
    else:
        result.recounted = result.verified
        result.checked.append("the data are the run's, and give every claim again.")
