"""From ``riskbound sample`` to a certificate, and the files that people bring back."""

import shlex

import numpy as np
import pandas as pd
import pytest

N = 1200
RANDOM = np.random.default_rng(0)
IS_RIGHT = 1 * (RANDOM.random(N) < 0.7)
POOL = pd.DataFrame(
    {
        "id": [f"q{row}" for row in range(N)],
        "answer": [f"=1+{row}" for row in range(N)],
        "topic": RANDOM.choice(["law", "maths"], N),
        "judge": np.where(IS_RIGHT ^ (RANDOM.random(N) < 0.05), "pass", "fail"),
    }
)
CERTIFY = ("certify", "pool.csv", "to-label.csv", "--proxy", "judge", "--score", "label")


@pytest.fixture
def sheet(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    POOL.to_csv("pool.csv", index=False)
    drawn = cli("sample", "pool.csv", "--proxy", "judge", "--labels", 160)
    assert shlex.split(drawn.err.split("run: riskbound ")[1]) == list(CERTIFY)
    rows = pd.read_csv("to-label.csv")
    rows["label"] = IS_RIGHT[rows["pool_row"] - 1]
    rows.to_csv("to-label.csv", index=False)
    return rows


def test_a_sheet_hides_the_judge_holds_no_formula_and_is_not_replaced(cli, sheet):
    assert "judge" not in sheet
    assert sheet["answer"].str.startswith("'=").all()
    assert "exists" in cli("sample", "pool.csv", "--proxy", "judge", "--labels", 9).err


def test_a_run_is_recounted_and_a_sheet_may_be_sorted_split_or_merged(cli, sheet):
    whole = cli(*CERTIFY, "--by", "topic", "--out", "run")
    assert "(scored by 'label')" in whole.out
    assert cli("verify", "run", "--data", "pool.csv", "--data", "to-label.csv").status == 0
    claims = whole.out.split("This is about")[0]
    shuffled = sheet.sample(frac=1, random_state=0)
    shuffled = shuffled.rename(columns={"riskbound_draw": "Riskbound Draw"})
    shuffled[:70].to_csv("to-label.csv", index=False)
    shuffled[70:].to_csv("rest.csv", index=False)
    assert cli(*CERTIFY, "rest.csv", "--by", "topic").out.startswith(claims)
    merged = POOL.merge(sheet[["id", "label", "riskbound_draw"]], how="left")
    merged.loc[merged.index[merged["label"].isna()][:40], "label"] = 1
    merged.to_csv("merged.csv", index=False)
    found = cli("certify", "merged.csv", *CERTIFY[3:], "--by", "topic")
    assert found.out.startswith(claims)
    assert "Ignored the labels of 40 rows" in found.err
    assert "topic=law" in cli(*CERTIFY, "rest.csv", "--where", "topic=law").out


@pytest.mark.parametrize(
    ("file", "change", "reason"),
    [
        ("to-label", lambda rows: rows.assign(label=rows["label"][1:]), "'label' is missing in 1"),
        ("to-label", lambda rows: rows[rows["label"] == 1], "160 rows were drawn, and"),
        ("to-label", lambda rows: pd.concat([rows[:1], rows[:-1]]), "comes again"),
        ("to-label", lambda rows: rows.assign(riskbound_draw="x"), "is no record of a draw"),
        ("to-label", lambda rows: rows.assign(topic=rows["topic"][::-1].values), "is not as in"),
        ("to-label", lambda rows: rows.replace({"label": {1: "pass", 0: "fail"}}), "Write 1 or 0"),
        ("to-label", lambda rows: rows.assign(id=rows["id"][::-1].values), "'id' is not as in"),
        ("to-label", lambda rows: rows.assign(label=1 - rows["label"]), "look like a score"),
        ("pool", lambda rows: rows[:-1], "not those that the rows were drawn from"),
        ("pool", lambda rows: rows.sort_values("topic"), "not those that the rows were drawn"),
    ],
)
def test_a_broken_draw_is_refused(cli, sheet, file, change, reason):
    change(POOL if file == "pool" else sheet).to_csv(f"{file}.csv", index=False)
    result = cli(*CERTIFY, "--by", "topic")
    assert (result.status, reason in result.err) == (2, True), result.err


def test_without_the_judge_only_the_uniform_rows_count(cli, sheet):
    assert "n = 150" in cli("certify", "to-label.csv", "--score", "label").out
    assert "Name the judge's column" in cli(*CERTIFY[:3], "--score", "label").err
    assert "as well" in cli("certify", *CERTIFY[2:]).err
    cli(*CERTIFY, "--out", "run")
    assert "is no log" in cli("monitor", "run", "to-label.csv", "--score", "label").err


def test_scores_are_not_taken_for_losses_unless_the_judge_has_no_direction(cli, sheet):
    as_loss = (*CERTIFY[:-2], "--loss", "label")
    assert "look like a loss" in cli(*as_loss).err
    POOL.assign(judge=1 * (POOL["judge"] == "pass")).to_csv("pool.csv", index=False)
    assert cli(*as_loss).status == 0


def test_a_sheet_that_lost_its_record_is_no_uniform_sample(cli, sheet):
    sheet.drop(columns="riskbound_draw").to_csv("to-label.csv", index=False)
    assert "Put it back" in cli("certify", "to-label.csv", "--score", "label").err


def test_a_spreadsheet_may_drop_the_leading_zeros_of_ids(cli, sheet):
    POOL.assign(id=[f"{row:05}" for row in range(N)]).to_csv("pool.csv", index=False)
    sheet.assign(id=sheet["pool_row"] - 1).to_csv("to-label.csv", index=False)
    assert cli(*CERTIFY, "--item", "id").status == 0


def test_a_model_is_never_named_after_another_models_judge(cli, tmp_path):
    better = IS_RIGHT | (np.arange(N) % 2)
    old, new = (np.where(np.arange(N) % 7 < 1, each, np.nan) for each in (IS_RIGHT, better))
    columns = {"old": IS_RIGHT, "new": better, "label old": old, "label new": new}
    pd.DataFrame(columns | {"before": old, "after": new}).to_csv(file := tmp_path / "wide.csv")
    compare = ("compare", file, "--proxy", "old", "--proxy", "new", "--score")
    assert "in one order" in cli(*compare, "label new", "--score", "label old").err
    assert "after is better than before" in cli(*compare, "after", "--score", "before").out


def test_labels_with_no_record(cli, sheet):
    sheet[["id", "label"]].to_csv("to-label.csv", index=False)
    assert "there is no record of that draw" in cli(*CERTIFY, "--item", "id").out
    rows = POOL.assign(label=IS_RIGHT.astype(object)).sort_values("topic")
    rows.assign(label=rows["label"][:160]).to_csv("first.csv", index=False)
    assert "differ from the others in 'topic'" in cli("certify", "first.csv", *CERTIFY[3:]).err
    rows.iloc[::8, -1], is_tried = "n/a", RANDOM.random(N) < 0.2
    rows.assign(label=rows["label"][is_tried]).to_csv("skipped.csv", index=False)
    assert "tried and skipped" in cli("certify", "skipped.csv", *CERTIFY[3:]).err


def test_a_judge_of_classes_and_a_judge_of_two_models(cli, sheet):
    said = RANDOM.integers(2, size=N)
    passed = 1 * (POOL["judge"] == "pass")
    pool = POOL[["id"]].assign(said=said, judge=said ^ 1 ^ passed, old=passed, new=passed | said)
    pool.to_csv("pool.csv", index=False)
    true = {"label": said ^ 1 ^ IS_RIGHT, "label old": IS_RIGHT, "label new": IS_RIGHT | said}
    for options, words in [
        (("--proxy", "judge", "--prediction", "said"), "error on new rows is at most"),
        (("--proxy", "old", "--proxy", "new"), "new is better than old"),
    ]:
        drawn = cli("sample", "pool.csv", *options, "--labels", 160, "--overwrite")
        rows = pd.read_csv("to-label.csv")
        filled = {name: true[name][rows["pool_row"] - 1] for name in true if name in rows}
        rows.assign(**filled).to_csv("to-label.csv", index=False)
        assert words in cli(*shlex.split(drawn.err.split("run: riskbound ")[1])).out


def test_a_long_table_is_compared_with_a_judge(cli, tmp_path):
    is_labelled = RANDOM.random(N) < 0.2
    parts = [
        POOL[["id"]].assign(model=name, judge=true, human=np.where(is_labelled, true, np.nan))
        for name, true in {"old": IS_RIGHT, "new": IS_RIGHT | (np.arange(N) % 2)}.items()
    ]
    pd.concat([parts[0], parts[1][::-1]]).to_csv(file := tmp_path / "long.csv", index=False)
    gate = ("--baseline", "old", "--require", "new-old>=5%")
    assert cli("compare", file, "--score", "human", "--proxy", "judge", *gate).status == 0
    assert "(scored by 'judge')" in cli("compare", file, "--score", "judge").out


def test_a_prevalence_and_strata_are_saved_and_recounted(cli, tmp_path):
    rows = pd.DataFrame({"truth": IS_RIGHT, "said": 1 * (POOL["judge"] == "pass")})
    rows.assign(site=np.where(POOL["topic"] == "law", 1, 2)).to_csv(file := tmp_path / "study.csv")
    columns = ("--truth", "truth", "--prediction", "said", "--metric", "precision")
    for options, words in [
        (("--prevalence", "2%"), "at a prevalence of 2%"),
        (("--strata", "site", "--share", "1=10%", "--share", "2=90%"), "'1' 10%, '2' 90%"),
    ]:
        run = tmp_path / options[0][2:]
        assert words in cli("certify", file, *columns, *options, "--out", run).out
        assert cli("verify", run, "--data", file).status == 0
