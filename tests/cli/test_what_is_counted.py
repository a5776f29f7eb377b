"""Which rows a claim counts: none twice, none that cannot fail, and none chosen in silence."""

import numpy as np
import pandas as pd
import pytest

import riskbound as rb
from tests.logs.test_promptfoo import output
from tests.logs.writers import claims, headline, inspect_document, of_scores, refusal, write_json

COLUMNS = {"truth": "y", "prediction": "p"}


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def rows(rng):
    y = rng.integers(0, 2, 400)
    p = np.where(rng.random(400) < 0.9, y, 1 - y)
    return pd.DataFrame({"y": y, "p": p, "ok": (y == p) * 1, "task": rng.choice([*"aaab"], 400)})


def test_the_headline_says_which_rows_were_kept(rows):
    assert rb.certify_table(rows, **COLUMNS, where={"task": "a"}).scope == "on new rows (task=a)"
    assert rb.certify_table(rows, **COLUMNS).scope == "on new rows"
    with pytest.raises(ValueError, match="kept for their 'ok'"):
        rb.certify_table(rows, score="ok", where={"OK": 1})


def test_pasted_rows_are_refused_over_a_period_too(rows):
    rows["day"] = pd.date_range("2024-01-01", periods=400)
    assert rb.certify_table(rows, **COLUMNS, time="day")["error"].n == 400
    with pytest.raises(ValueError, match="seem to be copies"):
        rb.certify_table(pd.concat([rows] * 3), **COLUMNS, time="day")


def test_folds_that_share_their_items_are_no_groups(rows, rng):
    rows["rowIndex"] = range(400)
    repeats = [rows.assign(fold=rng.integers(0, 10, 400) + 10 * at) for at in range(3)]
    with pytest.raises(ValueError, match="'rowIndex' has 400 values"):
        rb.certify_table(pd.concat(repeats), **COLUMNS, groups="fold")
    slices = rows.drop(columns="rowIndex").assign(scan=np.arange(400) // 25)
    slices["slice_idx"] = np.arange(400) % 25
    assert rb.certify_table(slices, **COLUMNS, groups="scan")["error"].n == 16


def test_inputs_that_were_run_unevenly_often_are_refused(rows, rng):
    once = rows[["ok"]].assign(input=[f"what is {at}?" for at in range(400)])
    again = once.sample(1000, replace=True, random_state=0)
    with pytest.raises(ValueError, match="items seem to repeat"):
        rb.certify_table(again, score="ok")
    assert rb.certify_table(again.assign(ok=rng.integers(0, 2, 1000)), score="ok").claims


def test_a_class_number_or_a_measurement_is_no_item(rows, rng):
    rows["class_idx"], rows["pt"] = rng.integers(0, 50, 400), rng.normal(13, 1.5, 400).round(1)
    assert rb.certify_table(rows, score="ok")["score"].n == 400


@pytest.mark.parametrize("code", [-1, 9, 999])
def test_a_code_for_no_answer_is_no_negative(rows, code):
    rows.loc[:59, "y"] = code
    settings = COLUMNS | {"metrics": "npv", "pos_label": 1}
    with pytest.raises(ValueError, match=f"The truth is {code} in 60 rows"):
        rb.certify_table(rows, **settings)
    assert rb.certify_table(rows, **settings, labels=[0, 1, code]).claims


def test_promptfoos_tests_without_an_assertion_are_no_passes(cli, tmp_path):
    document = output({("echo", "plain"): [1] * 30 + [0] * 10})
    results = document["results"]["results"]
    for result in results[:20]:
        del result["testCase"]["assert"]
    file = write_json(tmp_path / "out.json", document)
    assert claims(cli("certify", file, "--json")) == of_scores([1, 0] * 10)
    for result in results[20:]:
        result["testCase"]["assert"] = []
    assert "none could fail" in refusal(cli("certify", write_json(file, document)))


def test_an_empty_log_does_not_drop_its_task(cli, tmp_path):
    write_json(tmp_path / "2025-04-30T18-24-41+00-00_easy_x.json", inspect_document(["C"] * 20))
    (tmp_path / "notes.jsonl").touch()
    assert "task t" in headline(cli("certify", tmp_path))
    (tmp_path / "2025-04-30T18-24-41+00-00_hard_y.json").touch()
    assert "hard_y.json is empty" in refusal(cli("certify", tmp_path))


def test_a_gate_advises_only_what_works(cli, rows, tmp_path):
    rows.to_csv(file := tmp_path / "rows.csv", index=False)
    gate = "certify", file, "--score", "ok", "--require"
    assert "--anytime" in cli(*gate, "score>=0.895").out
    by_task = cli(*gate, "score>=0.895", "--equal-tasks").out
    assert "one fresh test" in by_task
    assert "--anytime" not in by_task
    assert "Write score in its place" in refusal(cli(*gate, "accuracy>=0.5"))


def test_models_are_named_by_as_little_of_their_paths_as_will_do(rows, tmp_path):
    files = [tmp_path / model / "out" / "scores.csv" for model in ("old", "new")]
    for file in files:
        file.parent.mkdir(parents=True)
        rows[["ok"]].to_csv(file, index_label="id")
    assert {*rb.compare_table(*files, score="ok").means} == {
        "old/out/scores.csv",
        "new/out/scores.csv",
    }


def test_the_model_with_more_errors_is_not_called_better(cli, tmp_path):
    errors = pd.DataFrame({"a_error": [0] * 50, "b_error": [1] * 50})
    errors.to_csv(file := tmp_path / "errors.csv", index=False)
    command = "compare", file, "--score", "a_error", "--score", "b_error"
    assert "--lower-is-better" in refusal(cli(*command))
    assert "a_error is better" in headline(cli(*command, "--lower-is-better"))


def test_many_predictions_that_no_row_has_are_not_offered_as_a_class(cli, rows, tmp_path):
    rows.loc[:99, "p"] = 2
    rows.to_csv(file := tmp_path / "rows.csv", index=False)
    gate = "--truth", "y", "--prediction", "p", "--positive", 1, "--require", "specificity>=0.8"
    message = refusal(cli("certify", file, *gate))
    assert "no row's class" in message
    assert "--label" not in message
