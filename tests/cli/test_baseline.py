import json

import numpy as np
import pandas as pd
import pytest

import riskbound as rb
from benchmarks.audit.comparisons import patients
from tests.logs.writers import harness_lines, harness_run

ROWS = patients(np.random.default_rng(0), 500)
ITEMS = pd.DataFrame({"id": range(500), "sex": np.random.default_rng(1).choice(["F", "M"], 500)})
TRUTH = ITEMS.assign(dx=np.where(ROWS["y_true"], "ill", "well"))
OUTPUTS = {
    name: ITEMS[["id"]].assign(call=np.where(ROWS["y_pred"][name], "ill", "well"), risk=scores)
    for name, scores in ROWS["y_score"].items()
}
FILES = {name: TRUTH.merge(each) for name, each in OUTPUTS.items()}
WIDE = FILES["old"].merge(OUTPUTS["new"], on="id", suffixes=("_a", "_b"))
LONG = pd.concat([each.assign(model=name) for name, each in FILES.items()], ignore_index=True)
RIGHT = ITEMS.assign(**{name: (each.call == each.dx) * 1 for name, each in FILES.items()})
CLINICAL = "--truth dx --positive ill --baseline old --by sex --metric sensitivity,roc_auc "
ONE_COLUMN = "--prediction call --probability risk"
NAMED = (
    "--prediction old=call_a --prediction new=call_b --probability new=risk_b "
    "--probability old=risk_a"
)


@pytest.fixture
def run(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def compare_tables(tables, options):
        for name, table in tables.items():
            table.to_csv(name, index=False)
        return cli("compare", *tables, *options.split())

    return compare_tables


@pytest.mark.parametrize(
    ("tables", "options"),
    [
        ({"wide.csv": WIDE}, NAMED),
        ({"long.csv": LONG}, ONE_COLUMN),
        ({"old.csv": FILES["old"], "new.csv": FILES["new"][::-1]}, ONE_COLUMN),
        ({"truth.csv": TRUTH, "old.csv": OUTPUTS["old"], "new.csv": OUTPUTS["new"]}, ONE_COLUMN),
    ],
)
def test_every_layout_of_outputs_gives_the_same_claims(run, tables, options):
    expected = rb.compare(
        y_true=TRUTH.dx,
        y_pred={name: each.call for name, each in OUTPUTS.items()},
        y_score=ROWS["y_score"],
        baseline="old",
        metrics=["sensitivity", "roc_auc"],
        pos_label="ill",
        by=TRUTH.sex,
    )
    result = run(tables, f"{CLINICAL}{options} --json")
    assert result.status == 0, result.err
    assert rb.Certificate.from_json(result.out).claims == expected.certificate.claims


@pytest.mark.parametrize(
    ("tables", "options"),
    [
        ({"wide.csv": RIGHT}, ""),
        ({"long.csv": RIGHT.melt(["id", "sex"], var_name="model", value_name="score")}, ""),
        ({"wide.csv": pd.concat([RIGHT] * 2)}, "--group id"),
    ],
)
def test_every_layout_of_scores_gives_the_same_subgroups(run, tables, options):
    expected = rb.compare(RIGHT[["old", "new"]], baseline="old", by=RIGHT.sex).certificate
    result = run(tables, f"--baseline old --by sex --json {options}")
    assert rb.Certificate.from_json(result.out).claims == expected.claims


@pytest.mark.parametrize("flag", ["", "--all-or-nothing"])
@pytest.mark.parametrize(("margin", "status"), [("-30%", 0), ("-1%", 1)])
def test_the_gate_is_recorded_verified_and_recounted(run, cli, tmp_path, flag, margin, status):
    require = f"--require sensitivity(new-old)[*]>={margin} --require roc_auc(new-old)>=-0.2"
    result = run({"w.csv": WIDE}, f"{CLINICAL}{NAMED} {require} {flag} --out run")
    assert result.status == status, result.err
    assert ("PASS" in result.out) == (not status or not flag)
    assert ("FAIL" in result.out) == bool(status)
    page = (tmp_path / "run/report.html").read_text("utf-8")
    assert ("FAIL:" if status else "PASS: all 2 requirements were met.") in page
    checked = cli("verify", "run", "--data", "w.csv", "--json")
    found = json.loads(checked.out)
    assert (checked.status, found["recounted"], found["passed"]) == (status, True, not status)
    if status:
        WIDE.assign(risk_b=WIDE.risk_a).to_csv("w.csv", index=False)
        assert "does not verify" in cli("verify", "run", "--data", "w.csv").out


def test_the_gate_on_logs_of_several_tasks_whose_scores_are_losses(cli, tmp_path):
    falling = {"higher_is_better": {task: {"bias": False} for task in "ab"}}
    for model, shares in (("old", (3, 3)), ("new", (0, 5))):
        tasks = {
            task: harness_lines([at % 10 < share for at in range(200)], "bias", about=task)
            for task, share in zip("ab", shares, strict=True)
        }
        harness_run(tmp_path / model, tasks, f"org/{model}-7b", **falling)
    runs = [f"{name}={tmp_path / name}" for name in ("old", "new")]
    command = ["compare", *runs, "--baseline", "old", "--by", "task", "--require"]
    assert cli(*command, "new-old<=5%", "--equal-tasks").status == 0
    assert "wrong way" in cli(*command, "new-old>=-5%").err
    result = cli(*command, "new-old[*]<=5%", "--out", tmp_path / "run")
    assert [line[:4] for line in result.out.splitlines() if "[*]" in line] == [
        "PASS",
        "PASS",
        "FAIL",
    ]
    checked = cli("verify", tmp_path / "run", "--data", runs[0], "--data", runs[1], "--json")
    assert (checked.status, json.loads(checked.out)["recounted"]) == (1, True)


def test_certify_all_or_nothing(cli, tmp_path):
    FILES["old"].to_csv(file := tmp_path / "old.csv", index=False)
    command = ["certify", file, "--truth", "dx", "--prediction", "call", "--positive", "ill"]
    alone = rb.certify_table(file, truth="dx", prediction="call", metrics="recall", pos_label="ill")
    command += ["--require", f"recall>={alone['recall'].lower - 1e-6}", "--require", "npv>=50%"]
    assert cli(*command).status == 1
    result = cli(*command, "--all-or-nothing", "--out", tmp_path / "run")
    assert (result.status, "at least 50.0%" in result.out) == (0, True)
    assert cli("verify", tmp_path / "run", "--data", file).status == 0


@pytest.mark.parametrize(
    ("tables", "options", "message"),
    [
        ({"w.csv": RIGHT}, "--require new-old>=-1%", "--require needs --baseline"),
        ({"w.csv": RIGHT}, "--by sex", "--by needs --baseline, the model"),
        ({"w.csv": WIDE}, f"--truth dx {NAMED}", "To rank models, give their scores"),
        ({"w.csv": RIGHT}, "--cap 1", "not for scores"),
        ({"w.csv": WIDE}, "--baseline a --require auc(b-a)>0 --require f1(b-a)>0", "metric 'auc'"),
        ({"w.csv": RIGHT}, "--baseline old --all-or-nothing", "--all-or-nothing needs --require"),
        ({"w.csv": RIGHT}, "--baseline old --require recall(new-old)>=-1%", "need --truth"),
        ({"w.csv": RIGHT}, "--baseline old --lower-is-better --require new-old>=-1%", "wrong way"),
        (
            {"w.csv": pd.concat([RIGHT, RIGHT.assign(sex="F")])},
            "--baseline old --by sex --group id",
            "varies within an item",
        ),
        (
            {"w.csv": WIDE},
            f"--truth dx --baseline old {NAMED} --require new-old>=0 --require recall(new-old)>=0",
            "names no metric, and another requirement does",
        ),
        (
            {"w.csv": WIDE},
            CLINICAL + NAMED.replace("old=", "").replace("new=", ""),
            "not clear which",
        ),
        ({"w.csv": WIDE}, CLINICAL + NAMED.replace("call_b", "call_a"), "named twice"),
        ({"w.csv": WIDE}, CLINICAL + NAMED.replace("call_b", "dx"), "named twice"),
        ({"w.csv": WIDE}, CLINICAL + "--prediction call_a", "That is one model"),
        ({"w.csv": pd.concat([WIDE] * 2)}, CLINICAL + NAMED, "--group"),
        ({"l.csv": LONG.drop(503)}, CLINICAL + ONE_COLUMN, "lacks 1 item ('3')"),
        (
            {"l.csv": LONG.assign(dx=LONG.dx.mask(LONG.model == "new", "ill"))},
            CLINICAL + ONE_COLUMN,
            "'dx' is not as in",
        ),
    ],
)
def test_bad_input_gets_one_message(run, tables, options, message):
    result = run(tables, options)
    assert (result.status, result.out) == (2, "")
    assert message in result.err
