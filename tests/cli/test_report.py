import json
import shutil
from pathlib import Path

import pytest
from sklearn.dummy import DummyClassifier

import riskbound as rb

SUMMARY = {
    "selection_metric": "error in selection",
    "leaderboard": [
        {"name": name, "score": 0.1, "chosen": name == "first", "remark": None}
        for name in ("first", "runner-up")
    ],
}


@pytest.fixture
def run(tmp_path):
    rb.Run(DummyClassifier(), rb.certify([0] * 20, [0] * 20), {}, SUMMARY).save(tmp_path / "run")
    return tmp_path / "run"


def test_it_writes_the_page_that_out_wrote(cli, run):
    page = (run / "report.html").read_bytes()
    (run / "report.html").unlink()
    assert cli("report", run).status == cli("report", run / "certificate.json").status == 0
    assert b"runner-up" in page == (run / "report.html").read_bytes()


def test_a_lone_certificate_gets_a_page_of_its_own_name(cli, run):
    file = (run / "certificate.json").rename(run / "my model.json")
    assert cli("report", file).status == 0
    page = (run / "my model.html").read_text("utf-8")
    assert ("verify &#39;my model.json&#39;" in page, "runner-up" in page) == (True, False)


def test_it_loses_no_file(cli, run):
    (run / "report.html").write_text("mine")
    assert (cli("report", run).status, (run / "report.html").read_text()) == (2, "mine")
    assert cli("report", run, "--out", run / "certificate.json", "--overwrite").status == 2
    assert cli("report", run, "--overwrite").status == 0


def test_a_false_certificate_gets_no_page(cli, run, tmp_path):
    document = json.loads((run / "certificate.json").read_text())
    document["claims"][0]["upper"] = 0.01
    (tmp_path / "false.json").write_text(json.dumps(document))
    result = cli("report", tmp_path / "false.json")
    assert (result.status, "does not verify" in result.err) == (1, True)
    assert not (tmp_path / "false.html").exists()


def test_a_damaged_summary_is_named(cli, run):
    (run / "run.json").write_text('{"format": 1, "summary": {"leaderboard": [1, 2]}}')
    assert "run.json was written for another" in cli("report", run, "--overwrite").err
    shutil.copy(Path(__file__).parents[1] / "samples/run-1-scikit-learn-1.9/certificate.json", run)
    result = cli("report", run, "--overwrite")
    assert (result.status, "run.json is damaged" in result.err) == (2, True)
