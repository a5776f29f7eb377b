import json
from pathlib import Path

import numpy as np
import pytest

from riskbound import Certificate, ReusableHoldout

MIXED = np.random.default_rng(0).permutation(200).tolist()
PETS = [("cat", "dog")[each % 2] for each in MIXED]


def write(name, header, rows):
    Path(name).write_text("\n".join([header, *(",".join(map(str, row)) for row in rows)]) + "\n")
    return name


def predictions(name, n_errors):
    rows = [(at, "fish" if at < n_errors else pet) for at, pet in enumerate(PETS)]
    return write(name, "id,prediction", rows[::-1])


@pytest.fixture
def holdout(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("labels.csv", "id,label", enumerate(PETS))
    return lambda *arguments: cli("holdout", *arguments)


def test_create_submit_and_status(holdout):
    created = holdout("create", "t.db", "labels.csv", "--queries", 2)
    assert "error at most 17.5%" in created.out
    assert "can read the labels" in created.err
    first = holdout("submit", "t.db", predictions("a.csv", 19), "--out", "cert")
    assert "at most 17.5%" in first.out
    assert "Queries left: 1." in first.out
    assert Certificate.from_json(Path("cert/certificate.json").read_text()).verify()
    second = json.loads(holdout("submit", "t.db", predictions("b.csv", 20), "--json").out)
    assert (second["query"], second["estimate"], second["certificate"]) == (2, None, None)
    spent = holdout("submit", "t.db", predictions("c.csv", 0))
    assert (spent.status, spent.out) == (2, "")
    assert "is spent" in spent.err
    assert "No query was spent" in holdout("submit", "t.db", "a.csv").out
    status = json.loads(holdout("status", "t.db", "--json").out)
    assert (status["queries_left"], status["best"], len(status["history"])) == (0, 1, 2)
    assert "no improvement" in holdout("status", "t.db").out
    assert "at most 17.5%" in holdout("status", "t.db", "--query", 1).out


def test_a_file_as_another_program_saves_it_is_the_same_submission(holdout):
    holdout("create", "t.db", "labels.csv")
    holdout("submit", "t.db", predictions("a.csv", 0))
    rows = [(at, f"{at}.0", f" {pet.upper()}") for at, pet in enumerate(PETS)]
    again = holdout("submit", "t.db", write("b.csv", ",ID,guess", rows), "--json")
    assert json.loads(again.out)["is_repeat"]
    assert ReusableHoldout.open("t.db").submit(PETS, ids=range(200)).is_repeat


def test_a_union_takes_files_and_columns_and_checks_them_all_first(holdout):
    holdout("create", "t.db", "labels.csv", "--mechanism", "union")
    write("short.csv", "id,prediction", [(0, "cat")])
    assert (
        "short.csv: The ids" in holdout("submit", "t.db", predictions("a.csv", 9), "short.csv").err
    )
    write("two.csv", "id,a,b", [(at, pet, "cat") for at, pet in enumerate(PETS)])
    result = holdout(
        "submit", "t.db", "two.csv", "--prediction", "a", "--prediction", "b", "--json"
    )
    shown = {answer["name"]: answer["estimate"] for answer in json.loads(result.out)}
    assert shown == {"two.csv: a": 0, "two.csv: b": 0.5}


def test_thresholdout_and_regression(holdout):
    write("prices.csv", "id,price", [(at, MIXED[at] / 4) for at in range(200)])
    created = holdout("create", "t.db", "prices.csv", "--cap", 5, "--mechanism", "thresholdout")
    assert "says nothing" in created.out
    assert "--train-error" in holdout("submit", "t.db", "prices.csv").err
    result = holdout("submit", "t.db", "prices.csv", "--train-error", 2)
    assert "mean absolute error" in result.out


def test_a_patient_on_many_rows_must_be_a_group(holdout):
    write("visits.csv", "id,patient_id,label", [(at, at // 4, p) for at, p in enumerate(PETS)])
    assert "--group patient_id" in holdout("create", "t.db", "visits.csv").err
    assert "in 50 groups" in holdout("create", "t.db", "visits.csv", "--group", "patient_id").out


def test_classes_that_differ_in_case_stay_apart_when_declared(holdout):
    write("letters.csv", "id,label", enumerate("aA"[each % 2] for each in MIXED))
    holdout("create", "t.db", "letters.csv", "--label", "a", "--label", "A")
    result = holdout("submit", "t.db", write("p.csv", "id,y", enumerate("a" * 200)), "--json")
    assert json.loads(result.out)["estimate"] == 0.5


def test_a_long_history_keeps_the_best_in_sight_and_names_stay_text(holdout):
    made = ReusableHoldout.create("t.db", [0] * 30)
    for at in range(25):
        made.submit([0] * (30 - at) + [1] * at, name=f"[red]\x1b{at}|")
    shown = holdout("status", "t.db").out
    assert "[red]\\x1b0|" in shown
    assert "x1b1|" not in shown
    assert "x1b1|" in holdout("status", "t.db", "--all").out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("create t.db labels.csv", "exists already"),
        ("create new.db labels.csv --expect 10", "--expect takes"),
        ("create new.db wide.csv", "Name it with --id"),
        ("create new.db wide.csv --id x", "Name it with --truth"),
        ("create new.db labels.csv --truth id", "both the labels and ids"),
        ("submit new.db labels.csv", "no ledger at"),
        ("submit labels.csv t.db", "not a ledger"),
        ("submit t.db wide.csv", "no column 'id'"),
        ("submit t.db wide.csv --id x", "Name it with --prediction"),
        ("submit t.db labels.csv labels.csv", "one model at a time"),
        ("submit t.db labels.csv --out labels.csv", "is a file"),
        ("status t.db --query 1", "no query 1"),
    ],
)
def test_bad_input_changes_nothing(holdout, arguments, message):
    holdout("create", "t.db", "labels.csv")
    write("wide.csv", "x,p,q", [(1, 2, 3), (4, 5, 6)])
    before = Path("t.db").read_bytes()
    result = holdout(*arguments.split())
    assert result.status == 2
    assert message in result.err
    assert Path("t.db").read_bytes() == before
    assert not Path("new.db").exists()
