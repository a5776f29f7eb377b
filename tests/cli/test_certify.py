import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from riskbound import Certificate, certify, certify_losses

RNG = np.random.default_rng(0)
IS_ILL = np.arange(300) % 3 == 0
CHANCE = (0.45 * IS_ILL + 0.55 * RNG.random(300)).round(4)
ROWS = pd.DataFrame(
    {
        "id": [f"r{i}" for i in range(300)],
        "sex": np.where(np.arange(300) % 2, "F", "M"),
        "y_true": np.where(IS_ILL, "Yes", "No"),
        "y_pred": np.where(CHANCE > 0.5, "Yes", "No"),
        "p": CHANCE,
    }
)
COLUMNS = ("--truth", "y_true", "--prediction", "y_pred")


@pytest.fixture
def write(tmp_path):
    def save(table=ROWS, name="rows.csv"):
        table.to_csv(tmp_path / name, index=False)
        return tmp_path / name

    return save


@pytest.fixture
def claims(cli):
    def run(*arguments):
        result = cli("certify", *arguments, "--json")
        assert result.status == 0, result.err
        return Certificate.from_json(result.out).claims

    return run


def test_a_file_gives_what_the_library_gives(claims, write, tmp_path):
    metrics = ["recall", "roc_auc", "brier"]
    expected = certify(ROWS.y_true, ROWS.y_pred, y_score=ROWS.p, metrics=metrics, by=ROWS.sex)
    ROWS.to_json(tmp_path / "rows.jsonl", orient="records", lines=True)
    options = (
        "--probability",
        "p",
        "--metric",
        "recall,ROC_AUC",
        "--metric",
        "brier",
        "--by",
        "sex",
    )
    for file in (write(), tmp_path / "rows.jsonl"):
        assert claims(file, *COLUMNS, *options) == expected.claims


@pytest.mark.parametrize(
    ("truth", "prediction", "positive"),
    [
        (("No", "Yes"), (" no", "YES "), "yes"),
        ((0, 1), ("0.0", "1.0"), "1.0"),
        ((0, 1), ("False", "True"), "true"),
        (("false", "true"), (0, 1), "1"),
    ],
)
def test_labels_typed_differently_are_one_label(claims, write, truth, prediction, positive):
    table = ROWS.assign(y_true=np.take(truth, IS_ILL), y_pred=np.take(prediction, CHANCE > 0.5))
    (claim,) = claims(write(table), *COLUMNS, "--metric", "precision", "--positive", positive)
    assert claim.lower == certify(IS_ILL, CHANCE > 0.5, metrics="precision").claims[0].lower


def test_truth_and_predictions_are_joined_by_id(claims, cli, write):
    truth = write(ROWS[["id", "y_true"]].set_axis(["id", "label"], axis=1), "truth.csv")
    shuffled = ROWS.assign(label=ROWS.y_pred.str.lower())[["id", "label"]].sample(frac=1)
    options = ("--truth", "label", "--prediction", "label", "--item", "id")
    assert claims(truth, write(shuffled), *options) == certify(ROWS.y_true, ROWS.y_pred).claims
    result = cli("certify", truth, write(shuffled.drop([7, 9])), *options)
    assert result.status == 2
    assert "rows.csv lacks 2 items ('r7', 'r9')" in result.err
    assert "--item" in cli("certify", truth, write(shuffled), *options[:4]).err


def test_repeated_ids_are_refused_until_they_are_grouped(claims, cli, write):
    file = write(pd.concat([ROWS[:50]] * 10))
    for options in ((), ("--item", "id")):
        result = cli("certify", file, *COLUMNS, *options)
        assert result.status == 2
        assert "--group id" in result.err
    assert claims(file, *COLUMNS, "--group", "id") == claims(write(ROWS[:50], "one.csv"), *COLUMNS)
    assert "declared to be independent" in cli("certify", file, *COLUMNS, "--independent").out
    strays = write(pd.concat([ROWS[:50].assign(batch=n) for n in range(2)]))
    result = cli("certify", strays, *COLUMNS, "--item", "id", "--group", "batch")
    assert "comes again under another 'batch'" in result.err


def test_one_model_of_a_long_table(claims, write):
    file = write(pd.concat([ROWS.assign(model="A", ok=IS_ILL), ROWS.assign(model="B", ok=1)]))
    expected = certify_losses(IS_ILL, higher_is_better=True).claims
    assert claims(file, "--score", "ok", "--where", "model=a") == expected


def test_losses_and_regression(claims, write):
    file, zeros = write(ROWS.assign(zero=0)), np.zeros(300)
    assert claims(file, "--loss", "p", "--cap", 0.5) == certify_losses(CHANCE, cap=0.5).claims
    ranged = certify_losses(CHANCE, loss_range=(-1, 2), anytime=True).claims
    assert claims(file, "--loss", "p", "--range", -1, 2, "--anytime") == ranged
    columns = ("--truth", "zero", "--prediction", "p")
    assert claims(file, *columns, "--cap", 1) == certify(zeros, CHANCE, cap=1).claims
    assert claims(file, *columns, "--metric", "error_quantile", "--quantile", 0.5)[0].of == "0.5"


def test_a_column_of_probabilities_for_each_class(claims, write):
    truth, scores = np.array(list("cab") * 20), RNG.dirichlet([1, 1, 1], 60)
    file = write(pd.DataFrame(scores, columns=["pc", "pa", "pb"]).assign(y=truth))
    options = [word for c in "cab" for word in ("--probability", f"p{c}", "--label", c)]
    expected = certify(truth, y_score=scores, labels=list("cab")).claims
    assert claims(file, "--truth", "y", *options) == expected


def test_watching_needs_declared_classes_and_levels(claims, cli, write):
    options = (write(), *COLUMNS, "--metric", "recall", "--by", "sex", "--anytime")
    assert "--levels sex=F,M" in cli("certify", *options).err
    options += ("--levels", "sex=f, m,X")
    assert "--positive" in cli("certify", *options).err
    found = [(claim.subgroup, claim.n) for claim in claims(*options, "--positive", "yes")]
    assert found == [(None, 100), ("sex=F", 50), ("sex=M", 50), ("sex=X", 0)]


def test_the_gate(cli, write, tmp_path):
    file = write()
    passed = cli("certify", file, *COLUMNS, "--require", "recall>=0.7", "--require", "error<=20%")
    assert (passed.status, passed.out.count("PASS")) == (0, 2)
    near = f"error<={np.mean(ROWS.y_true != ROWS.y_pred) + 0.02:.2f}"
    options = ("--require", near, "--require", "recall>=0.5", "--by", "sex")
    failed = cli("certify", file, *COLUMNS, *options, "--json", "--out", tmp_path / "run")
    assert failed.status == 1
    for words in (f"FAIL {near}", "More rows could help", "No subgroup", "voids the guarantee"):
        assert words in failed.err
    assert json.loads(failed.out) == json.loads((tmp_path / "run/certificate.json").read_text())
    assert cli("verify", tmp_path / "run").out.startswith("FAIL")


@pytest.mark.parametrize(
    ("changes", "options", "message"),
    [
        ({}, (), "one of three ways"),
        ({}, ("--truth", "y_true"), "one of three ways"),
        ({}, ("--truth", "y_true", "--prediction", "Y_TRUE"), "the same column"),
        ({}, ("--truth", "y_true", "--prediction", "y_prd"), "Did you mean 'y_pred'"),
        ({}, ("--truth", "y_true", "--prediction", "sex"), "no label in common"),
        ({}, ("--truth", "y_true", "--prediction", "p"), "Give probabilities as --probability"),
        ({}, (*COLUMNS, "--metric", "roc_auc"), "Give them as --probability"),
        ({}, (*COLUMNS, "--metric", "recall", "--positive", "ill"), "not among the classes"),
        ({}, (*COLUMNS, "--where", "sex=X"), "It holds 'M', 'F'"),
        ({}, (*COLUMNS, "--filter", "x"), "for evaluation logs"),
        ({}, ("--loss", "p"), "--range LOW HIGH"),
        ({}, ("--loss", "p", "--range", 1, 0), "the lower first"),
        ({}, ("--loss", "p", "--range", 0, 1, "--require", "recall>=0.9"), "only metric is 'loss'"),
        ({"y_pred": ""}, COLUMNS, "'y_pred' is missing in 1 row: line 7"),
        ({"p": 7}, ("--score", "p", "--range", 0, 1), "range 0 to 1 in 1 row: line 7 ('7.0')"),
        ({"p": 7}, ("--truth", "y_true", "--probability", "p", "--metric", "brier"), "line 7"),
    ],
)
def test_bad_input_gets_one_message(cli, write, changes, options, message):
    table = ROWS.copy()
    for column, value in changes.items():
        table.loc[5, column] = value
    result = cli("certify", write(table), *options)
    assert (result.status, result.out) == (2, "")
    assert message in result.err


def test_certifying_comparing_and_planning_do_not_load_scikit_learn(write):
    file = str(write(ROWS[["id", "p"]].assign(a=IS_ILL, b=1)))
    commands = [
        ["--help"],
        ["certify", file, "--truth", "a", "--probability", "p", "--require", "roc_auc>=0.5"],
        ["compare", file, "--score", "a", "--score", "b"],
        ["plan", "learn", "--epsilon", "0.1", "--vc-dimension", "3"],
    ]
    code = f"""
import sys, riskbound
from riskbound.cli.app import parser_of
riskbound.certify([0, 1], [0, 1])
for command in {commands}:
    assert not parser_of()(command, standalone_mode=False)
assert "sklearn" not in sys.modules
"""
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
