"""Check all that a run folder holds, and recount its claims if given the data."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from jinja2 import UndefinedError

from riskbound._base.progress import working
from riskbound._base.refusal import MISSHAPEN, Message, Refusal
from riskbound._base.words import listing
from riskbound.auto.recount import CannotRecount, as_sources, count_again, differences, other_data
from riskbound.auto.verification import Verification
from riskbound.certificate import Certificate, VerificationError
from riskbound.certificate.json_format import SEALED_FROM
from riskbound.certificate.text import as_text
from riskbound.certificate.trail import SEARCH
from riskbound.certificate.view import COMPARISONS, View
from riskbound.evaluation.comparison import read_comparison
from riskbound.evaluation.cut import Cut
from riskbound.metrics.superseded import recounting
from riskbound.plan.verdicts import as_first_judged
from riskbound.report.record import facts, gate
from riskbound.storage.early_runs import check_columns, check_summary
from riskbound.storage.folder import CERTIFICATE, MODEL, REPORT, RUN, located
from riskbound.storage.run_files import (
    DamagedRun,
    check_scikit_learn,
    is_certified_model,
    judge,
    load_certificate,
    read_run_file,
    required,
)
from riskbound.storage.schema_shape import check_schema

_AS_RECORDED = "A recount takes no options but the run's own, so give the data as the run had them."


@working("Checking the run")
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
        ``{"X": X, "y": y}``; add what the run could only describe, such as a ``Loss``, or the
        ``estimator`` and ``param_grid`` of a stability or PAC-Bayes search.
    trusted : list of classes, functions or their dotted names
        As in :func:`load`.

    Returns
    -------
    Verification
        False if a check or a requirement failed, or if ``data`` could not be recounted.
    """
    path = located(Path(run).expanduser())
    result = Verification(load_certificate(path))
    is_run = path.is_dir() or (path.name == CERTIFICATE and path.with_name(RUN).is_file())
    folder, model = path if path.is_dir() else path.parent, None
    document: dict[str, Any] = {}
    with _finding(result, "The certificate"):
        result.certificate.verify()
        result._statement = _statement(result.certificate)
        result.checked.append("every claim follows from its inputs, within the failure budget.")
    if result.certificate.format < SEALED_FROM:
        result._skip(
            "edits that leave the certificate's arithmetic sound, such as to a metric's name.",
            "this early format has no checksums, so an edit or a failed requirement may not show",
        )
    if result.verified and is_run:
        with _finding(result, RUN):
            document = _check_record(result, folder)
    elif result.verified:
        result._skip(
            "any model, page or requirement: those are in the run's folder.",
            "the certificate alone, which does not say if a requirement was met",
        )
    if result.verified and is_run:
        _check_presence(result, folder, data, is_whole=path.is_dir())
        with _finding(result, MODEL):
            model = _check_model(result, folder / MODEL, trusted)
            if document and (folder / MODEL).is_file():
                check_schema(document.get("schema"))
            check_columns(document, model)
        with _finding(result, REPORT):
            _check_page(result, folder / REPORT, document)
    if result.verified and data is not None:
        theorems = {claim.theorem for claim in result.certificate.claims}
        with _finding(result, "A recorded option"), recounting(theorems):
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
    except (*MISSHAPEN, UndefinedError) as error:
        result.problems.append(f"{part} does not fit the rest of the run ({error!r}).")


def _statement(certificate: Certificate) -> str:
    try:
        if as_first_judged(certificate, certificate).claims != certificate.claims:
            raise Refusal("Its claims are not what its all-or-nothing test gives.")
        Cut.stored(certificate)  # raises if a page could not show it
        if certificate.method in COMPARISONS:
            return str(read_comparison(certificate))
        return as_text(View.of(certificate))
    except Refusal as error:
        raise DamagedRun(error) from None


def _check_record(result: Verification, folder: Path) -> dict[str, Any]:
    document = read_run_file(folder, result.certificate) if (folder / RUN).is_file() else {}
    if not (trail := document.get("trail")):
        if document:
            check_summary(result.certificate, document.get("summary") or {})
            result.unchecked.append(
                f"the leaderboard in {RUN}, and how it reads cells: it has no checksum."
            )
        result._skip(
            "options, date and requirements: this run records none.",
            "it has no record of requirements",
        )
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


def _check_presence(result: Verification, folder: Path, data: Any, *, is_whole: bool) -> None:
    """A file that the run had must be there, unless only the certificate was asked about."""
    certificate = result.certificate
    has_model = certificate.provenance.get("model_sha256") is not None
    has_record = has_model or certificate.format >= SEALED_FROM
    for name, was_saved in {MODEL: has_model, RUN: has_record, REPORT: True}.items():
        if not was_saved or (folder / name).is_file():
            continue
        if is_whole and (name != REPORT or certificate.format >= SEALED_FROM):
            result.problems.append(f"{folder / name} is missing. Restore it.")
        else:
            result._skip(f"{name}, which is not there.", f"{name} is not there")
    given = {Path(each).resolve() for each in as_sources(data) if isinstance(each, str | PathLike)}
    files = (each for each in folder.resolve().iterdir() if each not in given)
    names = {each.name for each in files if not each.name.startswith(".")}
    if is_whole and (others := sorted(names - {CERTIFICATE, MODEL, REPORT, RUN})):
        result._skip(
            f"{listing(others, 5)}, which riskbound did not write.",
            "the folder holds other files too",
        )


def _check_model(result: Verification, file: Path, trusted: Iterable[Any]) -> Any:
    """Return the model, if there is one that can be loaded here."""
    if not file.is_file():
        return None
    if not is_certified_model(dump := file.read_bytes(), result.certificate):
        raise DamagedRun(f"{file} is not the model that the certificate is about.")
    result.checked.append("the saved model is the certificate's.")
    from riskbound.storage.model_file import load_model  # loads skops
    from riskbound.storage.threshold_check import check_threshold

    try:
        check_scikit_learn(result.certificate)
        check_threshold(result.certificate, model := load_model(dump, trusted))
        return model
    except DamagedRun:
        raise
    except Refusal as error:
        result._skip(Message.of("whether the model loads. ", error), "the model was not loaded")
        return None


def _check_page(result: Verification, file: Path, document: dict[str, Any]) -> None:
    if not file.is_file():
        return
    from riskbound.storage.page_check import check_page  # loads Matplotlib

    if unchecked := check_page(file.read_bytes(), result.certificate, document):
        result._skip(unchecked, f"not all of {REPORT} could be checked")
    else:
        result.checked.append(f"{REPORT} is the page that these files give.")


@working("Recounting the claims")
def _recount(result: Verification, data: Any, model: Any, document: dict[str, Any]) -> None:
    stored, result.recounted = result.certificate, False
    try:
        if not (call := stored.trail.get("call")):
            raise CannotRecount("no record of the options that made it is here.")
        if stored.provenance.get("model_sha256") is None and SEARCH not in stored.trail:
            found = as_first_judged(count_again(call, data), stored)
            hashed = found.provenance["data_sha256"], found.provenance["n_rows"]
            result.problems += [*other_data(stored, *hashed), *differences(stored, found)]
        elif model is None or SEARCH not in stored.trail:
            raise CannotRecount("it takes the model of a search, loaded here.")
        else:
            from riskbound.auto.recount_search import recount_search  # loads scikit-learn
            from riskbound.storage.run import Run

            result.problems += recount_search(Run(model, stored, document["schema"]), data)
    except CannotRecount as error:
        result.unchecked.append(Message.of("the counts: ", error))
        result._why_uncounted = Message.of("That is because ", error)
        return
    except Refusal as error:  # its advice may name an option of the command that made the run
        raise Refusal(Message.of(error, " ", _AS_RECORDED)) from None
    result.recounted = result.verified
    if "survey" in (document.get("summary") or {}):
        result._skip("the survey's other rows.", "only the survey's best row has a certificate")
    if stored.provenance.get("data_sha256") is None:
        result.checked.append("the data give every claim again.")
        result._skip("that they are the very same rows.", "a private run has no hash of its rows")
    else:
        result.checked.append("the data are the run's, and give every claim again.")
