"""Slips at the keyboard get the result that was meant, or a message that names an option."""

import io
import json
import os
import sys

import numpy as np
import pandas as pd
import pytest

from riskbound.cli.app import main

SELECT = "select t.csv --target y --models linear"
REGRESS = "select t.csv --target amount --models linear"
CERTIFY = "certify t.csv --truth y --prediction guess"


@pytest.fixture(autouse=True)
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    x, noise = np.random.default_rng(0).normal(size=(2, 120)).round(3)
    table = pd.DataFrame(
        {
            "x": x,
            "y": np.where(x > 0, "yes", "no"),
            "guess": np.where(x + noise / 4 > 0, "yes", "no"),
            "amount": 50 + 10 * x + noise,
        }
    )
    table.to_csv("t.csv", index=False)
    return table


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (f"{CERTIFY} --confidence 0.05", "For 95% give 0.95"),
        (f"{CERTIFY} --quantile 0.8", "--quantile is for --metric error_quantile"),
        (f"{CERTIFY} --by x", "too small to show anything"),
        ("certify t.csv --score amount --range 0 100 --require score>=80%", "without %"),
        (f"{SELECT} --by x", "too small to show anything"),
        (f"{SELECT} --drop x,guess", "repeat the option"),
        (f"{SELECT} --cap 3", "--cap is for regression"),
        (f"{SELECT} --task regression", "holds no numbers"),
        (f"{SELECT} --test-size 120", "or lower --test-size."),
        (f"{SELECT} --jobs 0", "--jobs=0 is not"),
        (f"{SELECT} --metric auc", "_gap.\n"),
        (f"{SELECT} --method bootstrap --by guess", "for --by. Use --method hold-out."),
        (f"{SELECT} --method bootstrap --metric recall", "capped_mse), not recall. --method"),
        (f"{SELECT} --method privacy --bound kl", "--bound does not apply"),
        ("select t.csv --target y --method compression --two-sided", "Leave out --two-sided"),
        ("select t.csv --target y --models svm --metric brier", "Choose other --models"),
        ("certify t.csv --loss x --range -9 9 --quantile 0.8", "--quantile is for"),
        (f"{REGRESS} --cap 0", "Give a positive number"),
        ("predict t.csv run", "riskbound predict DIR DATA"),
    ],
)
def test_a_slip_is_refused_with_its_fix(cli, command, message):
    result = cli(*command.split())
    assert result.status == 2
    assert message in result.err


def test_an_unused_probability_is_pointed_out(cli):
    assert "--probability was not used" in cli(*f"{CERTIFY} --probability x".split()).err
    assert not cli(*f"{CERTIFY} --probability x --metric roc_auc".split()).err


def test_select_takes_percentages_and_a_quantile(cli):
    options = "--metric error_quantile --quantile 80% --confidence 90% --test-size 50%"
    out = cli(*f"{REGRESS} {options}".split()).out
    assert "With 90% confidence, at least 80% of" in out
    assert "n = 60" in out
    scores = [float(line.split()[2]) for line in out.splitlines() if line.startswith("ridge")]
    assert 0 < scores[0] < scores[-1]


def test_select_offers_the_textbook_bound(cli):
    (claim,) = json.loads(cli(*f"{REGRESS} --bound kl --json".split()).out)["claims"]
    assert claim["theorem"] == "kl"


def test_privacy_draws_among_the_models_named(cli):
    assert "It was drawn from 3," in cli(*f"{SELECT} --method privacy".split()).out


@pytest.mark.parametrize(
    ("scale", "status", "text"),
    [(1e200, 2, "other units"), (1e-200, 2, "other units"), (1e-12, 0, "e-12.\nMeasured")],
)
def test_extreme_targets(cli, table, scale, status, text):
    table.assign(amount=table["amount"] * scale).to_csv("t.csv", index=False)
    result = cli(*REGRESS.split())
    assert result.status == status
    assert text in result.out + result.err


def test_one_class_among_the_learning_rows_is_explained(cli, table):
    certifying = np.random.default_rng(0).permutation(120)[0]
    table.assign(y=table.index == certifying).to_csv("t.csv", index=False)
    assert "hold only one class. Bring more" in cli(*SELECT.split()).err


@pytest.mark.parametrize("form", ["", "--json"])
def test_a_gate_passes_although_its_reader_has_left(monkeypatch, form):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "w") as pipe, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", pipe)
        with pytest.raises(SystemExit) as stop:
            main(f"{CERTIFY} --require error<=0.5 {form}".split())
    assert stop.value.code == 0


def test_a_label_that_the_console_cannot_encode_is_spelled_out(tmp_path, monkeypatch):
    (tmp_path / "accents.csv").write_text("y,guess\n" + "sain,sain\nzéro,zéro\n" * 20, "utf-8")
    console = io.TextIOWrapper(io.BytesIO(), "ascii", write_through=True)
    monkeypatch.setattr(sys, "stdout", console)
    with pytest.raises(SystemExit) as stop:
        main(
            [*CERTIFY.replace("t.csv", "accents.csv").split(), "--metric=recall", "--positive=zéro"]
        )
    assert stop.value.code == 0
    assert rb"z\xe9ro" in console.buffer.getvalue()
