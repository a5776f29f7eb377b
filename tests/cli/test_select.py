"""The main job, as a user runs it."""

import json

import numpy as np
import pandas as pd
import pytest

import riskbound as rb


@pytest.fixture
def loans(tmp_path, monkeypatch):
    """A table with numbers, text categories and missing cells, in the working folder."""
    monkeypatch.chdir(tmp_path)
    generator, n = np.random.default_rng(0), 240
    income, home = generator.normal(50, 10, n).round(2), generator.choice(["own", "rent"], n)
    risk = 50 - income + 8 * (home == "rent") + generator.normal(0, 2, n)
    table = pd.DataFrame(
        {
            "income": np.where(generator.random(n) < 0.03, np.nan, income),
            "home": np.where(generator.random(n) < 0.03, "", home),
            "late": np.where(risk > 4, "Yes", "No"),
            "risk": risk.round(3),
            "branch": generator.integers(40, size=n),
        }
    )
    table.to_csv("loans.csv", index=False)
    return table


LATE = ["select", "loans.csv", "--target", "late", "--drop", "risk"]
QUICK = [*LATE, "--models", "linear"]


def test_select_then_predict_then_verify(cli, loans, tmp_path):
    result = cli(*LATE, "--out", "run")
    assert result.status == 0
    for kind in ("logistic", "additive", "kernel", "extra trees", "boosting"):
        assert kind in result.out
    assert "With 95% confidence, this model's error on new rows is at most" in result.out
    assert "always predicting" in result.out
    claim = rb.Certificate.from_json((tmp_path / "run/certificate.json").read_text())["error"]
    assert claim.upper < 0.25

    assert cli("predict", "run", "loans.csv", "--out", "predicted.csv").status == 0
    wrong = pd.read_csv("predicted.csv")["prediction"] != loans["late"]
    certifying = np.random.default_rng(0).permutation(240)[:72]
    assert wrong[certifying].sum() == claim.inputs["n_errors"]
    assert cli("verify", "run/certificate.json").status == 0
    assert "the saved model is the certificate's" in cli("verify", "run").out


def test_a_rerun_gives_the_same_certificate_and_json_is_all_of_the_output(cli, loans):
    first, second = (cli(*QUICK, "--json", "--out", name).out for name in "ab")
    assert first == second
    assert json.loads(first)["provenance"]["model_sha256"]
    assert cli(*QUICK, "--json", "--out", "c", "--seed", 1).out != first


def test_regression_with_every_default_model(cli, loans):
    result = cli("select", "loans.csv", "--target", "risk", "--out", "run", "--json")
    claim = rb.Certificate.from_json(result.out)["capped_mae"]
    assert claim.estimate < claim.upper < 6
    assert cli("predict", "run", "loans.csv").status == 0


@pytest.mark.parametrize("models", ["knn", "svm", "forest", "boosting"])
@pytest.mark.parametrize("target", ["late", "risk"])
def test_every_kind_of_winner_can_be_saved_and_loaded(cli, loans, models, target):
    loans.head(40).to_csv("few.csv", index=False)
    arguments = ["few.csv", "--target", target, "--models", models, "--out", "run"]
    assert cli("select", *arguments).status == 0
    assert len(cli("predict", "run", "few.csv").out.splitlines()) == 41


def test_metrics_subgroups_and_a_positive_class_typed_in_another_case(cli, loans):
    result = cli(
        *QUICK, "--metric", "recall,roc_auc", "--by", "home", "--positive", " yes", "--json"
    )
    certificate = rb.Certificate.from_json(result.out)
    assert certificate["recall"].of == "Yes"
    assert certificate.claim("roc_auc", subgroup="home=own").estimate > 0.9


@pytest.mark.parametrize(("size", "n"), [("0.5", 120), ("100", 100)])
def test_the_test_size_is_a_share_or_a_count(cli, loans, size, n):
    assert json.loads(cli(*QUICK, "--test-size", size, "--json").out)["claims"][0]["n"] == n


def test_groups_are_what_n_counts(cli, loans):
    assert json.loads(cli(*QUICK, "--group", "branch", "--json").out)["claims"][0]["n"] == 12


@pytest.mark.parametrize("method", ["cross-validation", "Bootstrap"])
def test_a_random_pick_is_saved_like_any_model(cli, loans, method):
    assert "random pick" in cli(*QUICK, "--method", method, "--out", "run").out
    assert len(cli("predict", "run", "loans.csv").out.splitlines()) == 241


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["select", "absent.csv", "--target", "late"], "absent.csv"),
        (["select", "loans.csv", "--target", "lat"], "'late'"),
        ([*LATE, "--models", "magic"], "Choose from: linear"),
        ([*LATE, "--method", "magic"], "Choose from: "),
        ([*LATE, "--method", "stability", "--models", "svm"], "Leave out --models"),
        ([*QUICK, "--metric", "recall", "--positive", "maybe"], "not a class"),
        ([*QUICK, "--epsilon", "1"], "does not apply to hold-out"),
        ([*QUICK, "--confidence", "120"], "no confidence level"),
        ([*QUICK, "--out", "loans.csv"], "is a file"),
        (["verify", "loans.csv"], "not a certificate"),
        (["predict", "nowhere", "loans.csv"], "nowhere"),
    ],
)
def test_bad_input_exits_2_with_its_cause(cli, loans, arguments, message):
    result = cli(*arguments)
    assert (result.status, result.out) == (2, "")
    assert message in result.err


def test_verify_exits_1_on_a_tightened_claim(cli, loans, tmp_path):
    document = json.loads(cli(*QUICK, "--json").out)
    document["claims"][0]["upper"] *= 0.99
    (tmp_path / "edited.json").write_text(json.dumps(document))
    result = cli("verify", "edited.json", "--json")
    assert result.status == 1
    assert json.loads(result.out)["verified"] is False


def test_the_demo(cli):
    assert rb.Certificate.from_json(cli("demo", "--json").out)["error"].upper < 0.1


def test_a_private_run_keeps_no_hash_score_or_note_about_the_rows(cli, loans, tmp_path):
    result = cli(*LATE, "--method", "private-stump", "--epsilon", "0.5", "--out", "run", "--json")
    assert "holds 2 classes" in result.err
    assert json.loads(result.out)["provenance"]["data_sha256"] is None
    summary = json.loads((tmp_path / "run/run.json").read_text())["summary"]
    assert summary["notes"] == []
    assert "constant" not in summary
