"""Python and the command line give the same claims, checks and words."""

import json
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest

import riskbound as rb

RNG = np.random.default_rng(0)
N = 240
SIGNAL = RNG.normal(size=N)
TABLE = pd.DataFrame(
    {
        "dose": (SIGNAL + RNG.normal(size=N)).round(3),
        "visits": RNG.integers(0, 9, N),
        "site": RNG.choice(["North", "South"], N),
        "family": np.arange(N) // 2,
        "outcome": np.where(SIGNAL > 0, "Ill", "Well"),
    }
)
OUTPUTS = pd.DataFrame(
    {
        "truth": TABLE.outcome,
        "said": np.where(TABLE.dose > 0, " ill", "WELL"),
        "site": TABLE.site,
        "old": (RNG.random(N) < 0.6).astype(int),
        "new": (RNG.random(N) < 0.8).astype(int),
    }
)


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    TABLE.to_csv("table.csv", index=False)
    OUTPUTS.to_csv("outputs.csv", index=False)


def printed(result):
    assert result.status == 0, result.err
    return rb.Certificate.from_json(result.out)


@pytest.mark.parametrize(
    "source", ["table.csv", TABLE, pl.DataFrame(TABLE.to_dict("list"))], ids=["path", "pd", "pl"]
)
def test_select(cli, source):
    flags = "--group family --by site --metric error,recall --positive ill --models linear,knn"
    theirs = printed(cli(*f"select table.csv --target outcome {flags} --out cli --json".split()))
    ours = rb.select(
        source,
        target="outcome",
        groups="family",
        by="site",
        metrics=["error", "recall"],
        pos_label="ill",
        models=["linear", "knn"],
    )
    assert ours.save("python").certificate == theirs
    assert cli("verify", "python").status == 0

    # Each predicts with the other's run.
    expected = ours.predict(source).tolist()
    assert rb.load("cli").predict(TABLE[TABLE.columns[::-1]]).tolist() == expected
    assert cli("predict", "python", "table.csv", "--out", "p.csv").status == 0
    assert pd.read_csv("p.csv").prediction.tolist() == expected


def test_a_run_saved_from_python_has_the_commands_files(cli, tmp_path):
    cli("select", "table.csv", "--target", "outcome", "--models", "linear", "--out", "cli")
    rb.select("table.csv", target="outcome", models="linear").save("python")
    ours, theirs = (rb.load(each) for each in ("python", "cli"))
    assert (ours.schema, ours.summary) == (theirs.schema, theirs.summary)
    varying = r'\d{4}-\d\d-\d\d( [\d:]+)?|checksum" content="\w+'  # with the moment of saving
    for name in ("certificate.json", "report.html"):
        ours, theirs = ((tmp_path / each / name).read_text("utf-8") for each in ("python", "cli"))
        assert re.sub(varying, "", ours) == re.sub(varying, "", theirs)


def test_certify(cli):
    flags = "--truth truth --prediction said --metric error,npv --positive ILL --by site --json"
    theirs = printed(cli("certify", "outputs.csv", *flags.split()))
    options = {"metrics": ["error", "npv"], "pos_label": "ILL"}
    named = rb.certify_table("outputs.csv", truth="truth", prediction="said", by="site", **options)
    assert named == theirs
    for ours in (
        rb.certify(OUTPUTS.truth, OUTPUTS.said, by=OUTPUTS.site, **options),
        rb.certify_table(OUTPUTS, truth="truth", prediction="said", by="site", **options),
    ):
        assert (ours.claims, ours.assumptions) == (theirs.claims, theirs.assumptions)
    assert theirs["error"].estimate == np.mean((TABLE.dose > 0) != (SIGNAL > 0))


@pytest.mark.parametrize("said", [["1", "0"], [1.0, 0.0], ["TRUE", "false"], [True, False]])
def test_certify_takes_a_class_however_it_is_written(cli, said):
    pd.DataFrame({"y": [1, 0] * 20, "said": said * 20}).to_csv("o.csv", index=False)
    theirs = printed(cli("certify", "o.csv", "--truth", "y", "--prediction", "said", "--json"))
    assert rb.certify([1, 0] * 20, said * 20).claims == theirs.claims
    assert theirs["error"].estimate == 0


def test_classes_that_differ_only_in_case_are_not_merged_unasked(cli):
    truth = ["A", "a", "b"] * 30
    said = ["a", "A", "b"] * 3 + truth[9:]
    pd.DataFrame({"y": truth, "said": said}).to_csv("o.csv", index=False)
    command = ["certify", "o.csv", "--truth", "y", "--prediction", "said", "--json"]
    with pytest.raises(rb.Refusal, match=r"one class or two.* with labels"):
        rb.certify(truth, said)
    assert "list every class with --label" in cli(*command).err
    theirs = printed(cli(*command, "--label", "A", "--label", "a", "--label", "b"))
    assert rb.certify(truth, said, labels=["A", "a", "b"]).claims == theirs.claims
    assert theirs["error"].estimate == 6 / 90


def test_compare(cli):
    theirs = printed(cli("compare", "outputs.csv", "--score", "old", "--score", "new", "--json"))
    assert rb.compare_table("outputs.csv", score=["old", "new"]).certificate == theirs
    ours = rb.compare(OUTPUTS[["old", "new"]]).certificate
    assert (ours.claims, ours.assumptions) == (theirs.claims, theirs.assumptions)


def test_survey(cli, monkeypatch):
    monkeypatch.setattr("random.SystemRandom.random", lambda _: 0.5)  # Privacy's draw
    theirs = json.loads(
        cli("survey", "table.csv", "--target=outcome", "--drop=family", "--json").out
    )
    named = rb.survey(TABLE, target="outcome", drop="family")
    assert json.loads(named.run.certificate.to_json()) == theirs["certificate"]
    apart = rb.survey(TABLE[["dose", "visits", "site"]], TABLE.outcome)
    assert [row.bound for row in apart.rows] == [row["bound"] for row in theirs["survey"]]


def test_a_refusal_names_each_front_ends_own_options(cli):
    TABLE.rename(columns={"family": "patient id"}).to_csv("visits.csv", index=False)
    with pytest.raises(rb.Refusal, match=r"groups='patient id'.* independent=True"):
        rb.select("visits.csv", target="outcome")
    result = cli("select", "visits.csv", "--target", "outcome")
    assert result.status == 2
    assert "--group 'patient id'" in result.err


def test_a_column_is_given_by_name():
    with pytest.raises(rb.Refusal, match="groups takes the name of a column"):
        rb.select(TABLE, target="outcome", groups=TABLE.family)


def test_probabilities(cli):
    run = rb.select(TABLE, target="outcome", models="linear").save("run")
    assert cli("predict", "run", "table.csv", "--probabilities", "--out", "p.csv").status == 0
    written = pd.read_csv("p.csv")
    assert list(written) == ["prediction", "probability_Ill", "probability_Well"]
    np.testing.assert_allclose(written.iloc[:, 1:], run.predict_proba(TABLE))

    rb.select(TABLE, target="outcome", models="svm", blend=False).save("svm")
    result = cli("predict", "svm", "table.csv", "--probabilities")
    assert (result.status, result.out) == (2, "")
    assert "--metric brier" in result.err


def test_a_run_shows_its_guarantee():
    run = rb.select(TABLE, target="outcome", models="linear")
    headline = str(run.certificate).splitlines()[0]
    assert headline in str(run)
    assert headline in run._repr_html_().replace("&#x27;", "'")
    assert run.leaderboard.chosen.tolist() == [True, False, False, False]  # the blend, and three
    assert run.leaderboard.name[0] in run._repr_html_()
    assert run.certificate.to_frame().upper.tolist() == [run.certificate["error"].upper]


def test_a_fault_of_our_own_is_not_bad_input(cli, monkeypatch):
    monkeypatch.setattr("riskbound.auto.select.find_recipe", lambda *_: int("a bug"))
    assert cli("select", "table.csv", "--target", "outcome").status == 3


def test_the_package_runs_as_a_module():
    command = [sys.executable, "-m", "riskbound", "--version"]
    assert subprocess.check_output(command, text=True) == f"riskbound {rb.__version__}\n"
