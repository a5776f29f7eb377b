"""New rows are read as the training file was, and twins get one certificate."""

import csv
import io
import json

import numpy as np
import pandas as pd
import pytest

from riskbound.cli.app import main
from riskbound.storage import load_run
from riskbound.tables import read_new_rows
from riskbound.tables.files.read import table_from_bytes

HIGH, LOW = "=HIGH()", "low"
SELECT = ["--target", "risk", "--models", "linear"]


def training_rows():
    rng, n = np.random.default_rng(0), 80
    dose = rng.choice([-1, 1], n) * rng.uniform(1, 3, n).round(2)
    return pd.DataFrame(
        {
            "id": [f"{row:04}" for row in range(n)],
            "dose": dose,
            "city": rng.choice(["Тверь", "Пермь"], n),
            "seen": rng.choice(["25/03/2024", "01/02/2024", "14/07/2023"], n),
            "risk": np.where(dose > 0, HIGH, LOW),
        }
    )


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("predict")
    training_rows().to_csv(folder / "train.csv", index=False, encoding="cp1251")
    options = ["--encoding", "cp1251", "--missing=-200", "--out", str(folder / "run")]
    with pytest.raises(SystemExit, match="0"):
        main(["select", str(folder / "train.csv"), *SELECT, *options])
    return folder / "run"


@pytest.fixture
def predict(run, cli, tmp_path):
    def predict(text, *options, encoding="utf-8"):
        (tmp_path / "new.csv").write_text(text, encoding)
        result = cli("predict", run, tmp_path / "new.csv", *options)
        result.rows = list(csv.reader(io.StringIO(result.out)))
        return result

    return predict


NEW = "id,dose,city,seen\n007,2.5,Тверь,01/02/2024\n008,-2.5,Пермь,03/04/2024\n"
EXPECTED = [["id", "prediction"], ["007", f"'{HIGH}"], ["008", LOW]]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1251", "utf-16"])
def test_ids_are_kept_and_the_training_file_settles_what_is_ambiguous(predict, encoding):
    result = predict(NEW, encoding=encoding)
    assert (result.rows, "categories" in result.err) == (EXPECTED, False)


def test_columns_come_in_any_order_case_and_format(predict):
    text = "SEEN;extra;City;Dose;id\n2024-02-01;x;тверь;2,5;007\n2024-04-03;y;пермь;-2,5;008\n"
    assert predict(text).rows == EXPECTED


def test_without_a_header_columns_go_by_position(predict):
    assert predict(NEW.split("\n", 1)[1], "--no-header").rows == EXPECTED


def test_an_unseen_category_is_predicted_and_noted(predict):
    result = predict(NEW.replace("Тверь", "Omsk"))
    assert (result.rows, "'omsk'" in result.err) == (EXPECTED, True)


def test_the_training_files_missing_value_still_applies(run):
    schema = load_run(run).schema
    table = table_from_bytes(NEW.replace("-2.5", "-200").encode(), "new.csv")
    assert read_new_rows(table, schema).X["dose"].isna().tolist() == [False, True]


@pytest.mark.parametrize("formula", ["=1+1", "+A1", "-A1", "@SUM(A1)"])
def test_a_formula_in_an_id_stays_text(predict, formula):
    assert predict(NEW.replace("007", formula)).rows[1][0] == f"'{formula}"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (NEW.replace("dose", "amount"), "lacks 1 column that the model needs: 'dose'"),
        (NEW.replace("-2.5", "high"), "line 3, column 'dose': 'high' is not a number"),
        (NEW.replace("2.5", "2.5%"), "not written as in training"),
    ],
    ids=["absent", "mistyped", "unit"],
)
def test_rows_that_do_not_fit_are_refused(predict, text, message):
    result = predict(text)
    assert (result.status, result.out, message in result.err) == (2, "", True)


def test_out_loses_nothing(predict, run, tmp_path):
    out = tmp_path / "out.csv"
    out.write_text("mine")
    assert (predict(NEW, "--out", out).status, out.read_text()) == (2, "mine")
    for own in (tmp_path / "new.csv", run / "certificate.json", run / "model.skops"):
        assert predict(NEW, "--out", own, "--overwrite").status == 2
    assert predict(NEW, "--out", out, "--overwrite").status == 0
    assert list(csv.reader(out.read_text().splitlines())) == EXPECTED


def test_a_messy_twin_gets_the_same_certificate(cli, run, tmp_path):
    rows = training_rows().rename(columns=str.upper)
    rows["RISK"] = rows["RISK"].str.upper() + " "
    text = "Dose study\n\n" + rows.to_csv(index=False, sep=";", decimal=",")
    (tmp_path / "twin.csv").write_text(text, "utf-16", newline="\r\n")
    twin = json.loads(cli("select", tmp_path / "twin.csv", *SELECT, "--json").out)
    clean = json.loads((run / "certificate.json").read_text())
    clean["provenance"]["model_sha256"] = None  # only a saved run has one
    clean["fingerprint"] = twin["fingerprint"]
    assert twin == clean
