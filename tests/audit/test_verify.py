import codecs
import json
import re
import shutil
from pathlib import Path

import pytest

import riskbound as rb
from riskbound.report.seal import sealed
from tests.audit.runs import patients, read, reseal
from tests.saved_with import INSTALLED, saved_with

SAMPLES = Path(__file__).parents[1] / "samples"
RELEASED = SAMPLES / "runs-18f74e3"
LATER = ("fingerprint", "scope", "assumption_codes")


def as_released(certificate):
    """Return it as format 1 had it: with no fingerprint to give an edit away."""
    document = json.loads(certificate.to_json()) | {"format": 1}
    return {n: v for n, v in document.items() if n not in LATER}


ROWS = patients(100)
COUNTS = rb.certify(ROWS.y, ROWS.said, metrics=["error", "recall", "f1"], pos_label="ill")
LOSSES = rb.certify_losses(ROWS.b.abs(), loss_range=(0, 10))
CAPPED = rb.certify(ROWS.level, ROWS.a, cap=5)


def rescale(claim):
    claim["inputs"]["scale"] = [end / 10 for end in claim["inputs"].get("scale", (0, 1))]
    claim.update({name: claim[name] / 10 for name in ("estimate", "lower", "upper")})


def enlarge(claim):
    claim["n"] *= 10
    claim["inputs"]["n_errors"] *= 10


@pytest.mark.parametrize(
    ("certificate", "at", "edit", "words"),
    [
        (COUNTS, 0, rescale, "its scale, 0 to 0.1, is not this metric's"),
        (COUNTS, 1, rescale, "its scale"),
        (LOSSES, 0, rescale, "not assumed to lie between 0 and 1"),
        (CAPPED, 0, rescale, "cannot refer to 'capped at 5'"),
        (COUNTS, 0, enlarge, "it counts 1,000 rows, but there were 100"),
        (COUNTS, 0, lambda claim: claim.update(metric="accuracy"), "runs the other way"),
        (COUNTS, 1, lambda claim: claim.update(metric="accuracy"), "cannot refer to 'ill'"),
        (COUNTS, 1, lambda claim: claim.update(metric="roc_auc"), "does not bound this metric"),
        (COUNTS, 2, lambda claim: claim.update(metric="recall"), "does not bound this metric"),
        (LOSSES, 0, lambda claim: claim.update(metric="score"), "runs the other way"),
    ],
)
def test_a_claim_must_fit_its_metric_and_its_rows(cli, tmp_path, certificate, at, edit, words):
    document, file = as_released(certificate), tmp_path / "edited.json"
    assert rb.Certificate.from_json(json.dumps(document)).verify()
    edit(document["claims"][at])
    file.write_text(json.dumps(document))
    result = cli("verify", file)
    assert (result.status, words in result.out) == (1, True)


def test_a_lone_certificates_fingerprint_gives_any_renaming_away():
    edited = rb.Certificate.from_json(COUNTS.to_json().replace('"recall"', '"precision"'))
    for certificate in (edited, rb.Certificate.from_json(edited.to_json())):
        with pytest.raises(rb.VerificationError, match="fingerprint differs"):
            certificate.verify()


def test_it_prints_what_to_compare_with_the_page(cli, saved):
    result, run = cli("verify", saved / "select"), rb.load(saved / "select")
    assert (result.status, result.out.splitlines()[0]) == (0, "Verified.")
    page = (saved / "select/report.html").read_text("utf-8")
    for shown in (run.view.bound, run.certificate.fingerprint, "Triage 2", "scikit-learn"):
        assert shown in result.out
        assert shown in page
    assert "To recount them, pass --data" in result.out
    ranks = cli("verify", saved / "compare").out
    assert "new is better than old" in ranks
    assert re.search(r"old +0\.50* +2", ranks)


@pytest.mark.parametrize("name", ["model.skops", "run.json", "report.html"])
def test_a_deleted_file_fails(cli, copied, name):
    (copied("select") / name).unlink()
    run = copied("certify").with_name("select")
    result = cli("verify", run)
    assert (result.status, f"{name} is missing" in result.out) == (1, True)


def test_a_record_cannot_be_dropped_or_swapped(saved, copied):
    run = copied("certify")
    (run / "run.json").unlink()
    assert "report.html was edited, or is not the page" in str(rb.verify(run))
    shutil.copy(saved / "compare/run.json", run)
    assert "another certificate" in str(rb.verify(run))


def test_a_failed_requirement_does_not_go_with_its_files(cli, tmp_path):
    rb.save_certificate(run := tmp_path / "run", COUNTS, require="recall>=99%")
    (run / "run.json").unlink()
    assert cli("report", run, "--overwrite").status == 0
    assert "run.json is missing" in rb.verify(run).problems[0]
    (run / "report.html").unlink()
    assert cli("verify", run).status == 1
    assert "does not say if a requirement was met" in rb.verify(run / "certificate.json").headline

    lowered = {n: v for n, v in read(run / "certificate.json").items() if n != "fingerprint"}
    (run / "certificate.json").write_text(json.dumps(lowered | {"format": 1}))
    assert not rb.verify(run)
    (run / "certificate.json").write_text(json.dumps(as_released(COUNTS)))
    assert "a failed requirement may not show" in rb.verify(run).headline


def test_a_released_rate_that_was_renamed_shows_wherever_else_it_is_recorded(tmp_path):
    def renamed(text):
        return text.replace('"recall"', '"precision"')

    run = shutil.copytree(RELEASED / "no-model/certify", tmp_path / "run")
    (run / "certificate.json").write_text(renamed((run / "certificate.json").read_text()))
    assert "says 'recall (class yes) at least 78.8%'" in rb.verify(run).problems[0]
    (run / "report.html").unlink()
    summary = {"selection_metric": "recall in selection"}
    (run / "run.json").write_text(json.dumps({"format": 1, "summary": summary}))
    assert "recall was asked for" in rb.verify(run).problems[0]

    rates = ["recall", "specificity", "npv"]
    certificate = rb.certify(ROWS.y, ROWS.said, metrics=rates, pos_label="ill", by=ROWS.site)
    text = json.dumps(as_released(certificate))
    assert rb.Certificate.from_json(text).verify()
    with pytest.raises(rb.VerificationError, match="false positives, but precision"):
        rb.Certificate.from_json(renamed(text)).verify()


@pytest.mark.parametrize(
    "edit",
    [
        lambda schema: schema.pop("ids"),
        lambda schema: schema.update(missing=None),
        lambda schema: schema.update(encoding="none such"),
        lambda schema: schema.update(profile={"dose": {"n": 9, "blank": 0, "low": 1}}),
        lambda schema: schema["features"][2].pop("kind"),
        lambda schema: schema["features"][2].update(decimal=3),
        lambda schema: schema.update(format=2),
    ],
)
def test_a_malformed_schema_is_the_files_fault(cli, tmp_path, edit):
    run = shutil.copytree(RELEASED / f"{saved_with()}/messy", tmp_path / "run")
    document = read(run / "run.json")
    edit(document["schema"])
    (run / "run.json").write_text(json.dumps(document))
    result = cli("predict", run, RELEASED / "rows/messy-new.csv")
    assert (result.status, "run.json is damaged" in result.err) == (2, True)
    assert not rb.verify(run).verified


def test_an_edited_schema_is_neither_verified_nor_used(cli, saved, copied):
    run = copied("select")
    document = read(run / "run.json")
    document["schema"]["features"][0]["name"] = "b"
    (run / "run.json").write_text(json.dumps(document))
    assert cli("verify", run).status == 1
    for command in (["predict", run, saved / "rows.csv"], ["report", run, "--overwrite"]):
        result = cli(*command)
        assert (result.status, "checksum differs" in result.err) == (2, True)


def test_a_failed_requirement_is_never_taken_for_a_pass(cli, saved, tmp_path):
    run, rules = tmp_path / "run", ["--require=error<=90%", "--require=recall>=99%"]
    columns = ["--truth=y", "--prediction=said", "--positive=ill"]
    assert cli("certify", saved / "rows.csv", *columns, *rules, "--out", run).status == 1
    for given in (run, run / "certificate.json"):
        result = cli("verify", given)
        assert result.status == 1
        assert result.out.startswith("FAIL: 1 of the 2 requirements was not met.")
        assert "Verified" not in result.out
    found = json.loads(cli("verify", run, "--json").out)
    assert (found["verified"], found["passed"], bool(rb.verify(run))) == (True, False, False)
    page = (run / "report.html").read_text("utf-8")
    assert page.index("FAIL recall&gt;=99%") < page.index("PASS error") < page.index("<h1>")
    assert "<title>FAIL" in page

    reseal(run, None, lambda document: document["trail"]["requirements"][1].update(passed=True))
    assert rb.verify(run).problems == ["The verdicts in run.json do not follow from the claims."]
    assert rb.verify(saved / "certify").headline == "Verified. PASS: the requirement was met."


def test_saving_a_run_again_keeps_its_record(saved, tmp_path):
    rb.load(saved / "select").save(tmp_path / "one", require="error<=1%")
    rb.load(tmp_path / "one").save(tmp_path / "two")
    result = rb.verify(tmp_path / "two", saved / "rows.csv")
    assert (result.passed, result.recounted) == (False, True)
    assert result.certificate.trail["name"] == "Triage 2"


def test_a_run_verifies_on_another_machine(cli, copied, monkeypatch):
    """There the plots are drawn otherwise, and Git or jq may have laid the files out anew."""
    run = copied("select")
    for name in ("certificate.json", "run.json"):
        text = json.dumps(read(run / name), indent=1)
        (run / name).write_text(text.replace('"lower": 0.0', '"lower": 0'))
    page = (run / "report.html").read_bytes()
    (run / "report.html").write_bytes(codecs.BOM_UTF8 + page.replace(b"\n", b"\r\n"))
    monkeypatch.setattr("riskbound.report.svg._svg", lambda chart, width: "another drawing")
    assert rb.verify(run).headline == "Verified."
    assert cli("report", run, "--overwrite").status == 0
    assert b"another drawing" in (run / "report.html").read_bytes()
    assert rb.verify(run).headline == "Verified."


def test_a_page_with_a_fresh_checksum_is_still_read(copied):
    run = copied("select")
    loaded, page = rb.load(run), (run / "report.html").read_text("utf-8")

    def verify(old, new):
        parts = loaded.certificate, loaded.summary, loaded.certificate.trail
        (run / "report.html").write_text(sealed(page.replace(old, new), *parts), "utf-8")
        return rb.verify(run)

    assert not verify(loaded.view.bound, "at most 0.1%.").verified
    assert verify("Check it yourself", "Check").headline.startswith("Verified in part: not all of")


@pytest.mark.parametrize(
    "name", ["no-model/certify", "no-model/compare", "scikit-learn-1.9/survey"]
)
def test_a_released_run_says_what_it_did_not_record(name):
    assert rb.verify(RELEASED / name).headline.startswith("Verified in part: this early format")
    result = rb.verify(RELEASED / name, RELEASED / "rows/outputs.csv")
    assert (result.verified, bool(result)) == (True, False)
    assert result.headline.startswith("NOT recounted")
    for words in ("requirements: this run records none", "report.html, beyond", "the counts: no"):
        assert words in str(result).partition("Not checked:")[2]


def test_a_released_run_fails_where_it_recorded_enough(tmp_path):
    run = shutil.copytree(RELEASED / "scikit-learn-1.9/survey", tmp_path / "run")
    page = (run / "report.html").read_text("utf-8")
    edited = re.sub(r"<strong>at most [\d.]+", "<strong>at most 0.1", page)
    (run / "report.html").write_text(edited, "utf-8")
    (run / "model.skops").unlink()
    missing, said = rb.verify(run).problems
    assert ("model.skops is missing" in missing, "says 'at most 0.1%'" in said) == (True, True)

    document = read(run / "run.json")
    document["summary"]["survey"][1]["bound"] = 0.001
    (run / "run.json").write_text(json.dumps(document))
    assert "survey in run.json is not the certificate's" in str(rb.verify(run))


def test_a_released_runs_columns_must_be_its_models(cli, tmp_path):
    run = shutil.copytree(RELEASED / f"{saved_with()}/survey", tmp_path / "run")
    document = read(run / "run.json")
    document["schema"]["features"].reverse()
    (run / "run.json").write_text(json.dumps(document))
    assert "its columns are not the model's" in rb.verify(run).problems[0]
    assert cli("predict", run, RELEASED / "rows/new.csv").status == 2


def test_the_stored_runs_of_format_2_are_verified_and_recounted():
    run = SAMPLES / "run-2-certify"
    result = rb.verify(run, RELEASED / "rows/outputs.csv")
    assert (result.verified, result.recounted, result.passed) == (True, True, False)
    assert result.certificate.trail["name"] == "sample"
    result = rb.verify(SAMPLES / "run-2-scikit-learn-1.9", RELEASED / "rows/two-classes.csv")
    assert (result.verified, result.recounted) == (True, INSTALLED == "scikit-learn-1.9")
