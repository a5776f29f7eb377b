"""The logs of lm-evaluation-harness, through the commands that read them."""

import pandas as pd
import pytest

import riskbound as rb
from tests.logs.writers import (
    STAMP,
    certificate,
    claims,
    harness_lines,
    harness_run,
    headline,
    of_scores,
    refusal,
    write_json,
    write_lines,
)


@pytest.fixture
def harness(tmp_path):
    def save(lines, model="m", task="sums", stamp=STAMP):
        return write_lines(tmp_path / model / f"samples_{task}_{stamp}.jsonl", lines)

    return save


def test_a_harness_log_with_subgroups(cli, harness):
    file = harness(harness_lines([1, 0, 1, 1] * 10))
    assert claims(cli("certify", file, "--json")) == of_scores([1, 0, 1, 1] * 10)
    by_subject = claims(cli("certify", file, "--by", "doc.subject", "--json"))
    assert [claim.estimate for claim in by_subject] == [0.75, 1, 0.5]


def test_a_harness_log_saved_as_one_list(cli, tmp_path):
    assert claims(
        cli("certify", write_json(tmp_path / "log.json", harness_lines([1, 0])), "--json")
    ) == of_scores([1, 0])


def test_a_table_with_a_column_doc_id_is_no_log(cli, harness):
    file = harness([{"doc_id": at, "f1": at % 2} for at in range(4)])
    assert claims(cli("certify", file, "--score", "f1", "--json")) == of_scores([0, 1, 0, 1])


def test_filters_are_never_pooled(cli, harness):
    strict, loose = harness_lines([0, 1], filter="strict"), harness_lines([1, 1], filter="loose")
    file = harness(strict + loose)
    assert "Give --filter one of 'strict', 'loose'" in refusal(cli("certify", file))
    assert claims(cli("certify", file, "--filter", "strict", "--json")) == of_scores([0, 1])
    files = harness(strict, "a"), harness(loose, "b")
    assert "different answer filters" in refusal(cli("compare", *files))


def test_an_older_harness_log(cli, harness):
    lines = [
        {key: value for key, value in line.items() if key not in ("filter", "metrics")}
        for line in harness_lines([1, 0], acc_norm=True)
    ]
    assert "one of 'acc', 'acc_norm'" in refusal(cli("certify", harness(lines)))
    assert claims(cli("certify", harness(lines), "--score", "acc", "--json")) == of_scores([1, 0])
    assert "'0', '1'" in refusal(cli("certify", harness(lines * 2), "--score", "acc"))


def test_harness_models_are_named_by_folder_and_paired_within_tasks(cli, harness):
    files = [
        harness(harness_lines([score] * 5, about=task), model, task)
        for model, score in (("old", 0), ("new", 1))
        for task in ("sums", "long_words")
    ]
    result = cli("compare", *files)
    assert "new is better than old" in result.out
    assert "n = 10" in result.out
    assert "no log of 'long_words'" in refusal(cli("compare", *files[:3]))
    assert claims(cli("certify", *files[2:], "--json")) == of_scores([1] * 10)
    assert "several models" in refusal(cli("certify", *files))


def test_two_runs_of_one_model_are_never_pooled(cli, harness):
    files = [harness(harness_lines([1] * 5), stamp=f"{STAMP}{n}") for n in (1, 2)]
    assert "n = 5" in cli("compare", *files).out
    assert cli("certify", *files).status == 2


def test_the_same_id_for_another_document_is_refused(cli, harness):
    files = harness(harness_lines([1, 0]), "a"), harness(harness_lines([1, 0], doc_hash="x"), "b")
    assert "a different doc_hash" in refusal(cli("compare", *files))


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("f1", [0, 1]),
        ("mcc", [1, 1]),
        ("word_perplexity", [-9.5, 4]),
        ("bleu", ["a", "b"]),
        ("inst_level_loose_acc", [True]),
        ("perplexity", -2.5),
        ("target", 1),
    ],
)
def test_what_is_no_score_for_one_item_is_refused(cli, harness, name, value):
    file = harness(harness_lines([1, 0], metrics=["acc", name], **{name: value}))
    message = refusal(cli("certify", file, "--score", name))
    assert repr(name) in message
    assert "Choose from 'acc'" in message
    assert claims(cli("certify", file, "--json")) == of_scores([1, 0])


@pytest.mark.parametrize(("name", "logged"), [("f1", [0.25, 1]), ("acc", ["0.25", "True"])])
def test_an_f1_for_each_item_and_numbers_logged_as_text(cli, harness, name, logged):
    assert claims(cli("certify", harness(harness_lines(logged, name)), "--json")) == of_scores(
        [0.25, 1]
    )


@pytest.mark.parametrize(
    ("sections", "why"),
    [
        (
            {"n_samples": {"t": {"original": 100, "effective": 40}}, "config": {"limit": 40}},
            "--limit",
        ),
        ({"n_samples": {"t": {"original": 100, "effective": 40}}}, "--samples"),
        ({"n_samples": {"t": {"original": 100, "effective": 100}}}, "fewer lines"),
    ],
)
def test_part_of_a_task_passes_no_gate_unless_it_is_accepted(cli, tmp_path, sections, why):
    run = harness_run(tmp_path / "m", {"t": harness_lines([1] * 40)}, **sections)
    for source in (run, *run.glob("samples_*")):
        message = refusal(cli("certify", source, "--require", "score>=0.9"))
        assert why in message
        assert "--subset" in message
    assert "only items like the 40 of 100" in headline(cli("certify", run, "--subset"))
    assert "part-of-a-task" in {a.code for a in rb.certify_table(run, subset=True).assumptions}


def test_a_limit_that_cut_nothing_is_no_subset(cli, tmp_path):
    run = harness_run(tmp_path, {"t": harness_lines([1] * 40)}, config={"limit": 500})
    assert "subset" not in headline(cli("certify", run))


def test_lower_is_better_if_the_results_say_so(cli, tmp_path):
    falling = {"higher_is_better": {"t": {"bias": False}}}
    for model, share in (("fair", 2), ("biased", 9)):
        lines = harness_lines([at % 10 < share for at in range(50)], "bias")
        harness_run(tmp_path / model, {"t": lines}, model, **falling)
    assert "fair is better than biased" in headline(cli("compare", tmp_path))
    assert rb.compare_table(tmp_path).could_be_best == ["fair"]
    assert rb.certify_table(tmp_path / "fair", score="bias")["loss"].upper > 0.2
    assert cli("certify", tmp_path / "biased", "--require", "score>=0.5").status == 2
    harness_run(tmp_path / "both", {"t": lines, "u": harness_lines([1])}, **falling)
    assert "Lower is better for 't'" in refusal(cli("certify", tmp_path / "both"))


@pytest.mark.parametrize("prefixes", [("llama", "mistral"), ("results", "results")])
def test_two_models_in_one_folder_are_never_pooled(cli, tmp_path, prefixes):
    for at, model in enumerate(("llama", "mistral")):
        harness_run(
            tmp_path, {"ab"[at]: harness_lines([at] * 9)}, model, f"{STAMP}{at}", prefixes[at]
        )
    for sources in ([tmp_path], sorted(tmp_path.glob("samples_*"))):
        assert "several models: 'llama', 'mistral'" in refusal(cli("certify", *sources))
    assert claims(cli("certify", tmp_path, "--where", "model=mistral", "--json")) == of_scores(
        [1] * 9
    )


def mixed(folder, right, model="org/m"):
    """A multiple-choice task with two metrics, and a generative one with two filters."""
    choice = harness_lines(
        [at < right for at in range(90)], metrics=["acc", "acc_norm"], acc_norm=0
    )
    written = [
        *harness_lines([0] * 10, "exact_match", "w", filter="strict-match"),
        *harness_lines([1] * 10, "exact_match", "w", filter="flexible-extract"),
    ]
    return harness_run(folder, {"arc": choice, "gsm8k": written}, model)


def test_a_folder_takes_each_tasks_own_metric_and_filter(cli, tmp_path):
    run = mixed(tmp_path / "m", 72)
    assert claims(cli("certify", run, "--json")) == of_scores([1] * 72 + [0] * 28)
    said = headline(cli("certify", run))
    assert "2 tasks pooled by item; scored by acc and exact_match with strict-match" in said
    both = "acc_norm,exact_match"
    assert f"--score {both}" in refusal(cli("certify", run, "--score", "acc_norm"))
    others = cli("certify", run, "--score", both, "--filter", "flexible-extract", "--json")
    assert claims(others) == of_scores([1] * 10 + [0] * 90)
    assert claims(cli("certify", run, "--task", "gsm*", "--json")) == of_scores([0] * 10)
    for flag in ("--score", "--filter", "--task"):
        assert f"Give {flag} one of" in refusal(cli("certify", run, flag, "typo"))


def test_tasks_weighted_equally(cli, tmp_path):
    run = mixed(tmp_path / "m", 72)
    found = certificate(cli("certify", run, "--equal-tasks", "--by", "task", "--json"))
    assert [claim.estimate for claim in found.claims] == pytest.approx([0.4, 0.8, 0])
    assert "2 tasks weighted equally" in found.scope
    assert found.claims == rb.certify_table(run, equal_tasks=True, by="task").claims


def test_named_folders_of_one_model_are_compared(cli, tmp_path):
    old, new = mixed(tmp_path / "a" / "m", 10), mixed(tmp_path / "b=c" / "m", 80)
    for flags, gap in (((), 0.7), (("--equal-tasks",), 70 / 180)):
        result = cli("compare", f"old={old}", f"new={new.parent}", *flags, "--json")
        assert abs(claims(result)[0].estimate) == pytest.approx(gap)
    found = rb.compare_table({"old": old, "new": new}, equal_tasks=True)
    assert (found.certificate.claims, found.could_be_best) == (claims(result), ["new"])
    assert rb.compare_table(old.parent, new.parent).could_be_best == ["b=c"]
    assert rb.compare_table(
        f"x={old}/samples_arc*", f"y={new}/samples_arc*", score="acc"
    ).could_be_best == ["y"]


def test_a_folder_with_a_task_twice_or_without_its_samples_is_refused(cli, tmp_path):
    run = mixed(tmp_path / "m", 72)
    harness_run(run, {"arc": harness_lines([1] * 90)}, stamp=f"{STAMP}1")
    assert "never pooled" in refusal(cli("certify", run))
    (run / f"samples_gsm8k_{STAMP}.jsonl").write_text("")
    assert "has results for 'gsm8k', but no samples" in refusal(cli("certify", run))


def test_a_question_that_two_tasks_ask_counts_once(cli, tmp_path):
    scores = [1, 1, 1, 0] * 10
    run = harness_run(tmp_path / "m", {task: harness_lines(scores) for task in ("plain", "cot")})
    assert claims(cli("certify", run, "--json")) == of_scores(scores)
    assert claims(cli("certify", run, "--independent", "--json")) == of_scores(scores * 2)
    assert [claim.n for claim in claims(cli("certify", run, "--by", "task", "--json"))] == [40] * 3
    run = harness_run(
        tmp_path / "n", {"all": harness_lines([1] * 90), "few": harness_lines([0] * 10)}
    )
    (claim,) = claims(cli("certify", run, "--json"))
    assert (claim.estimate, claim.n) == (pytest.approx(0.9), 90)


def test_another_score_than_the_harnesss_own_is_explained(cli, tmp_path):
    tasks = {"a": harness_lines([1] * 30), "b": harness_lines([0] * 10, about="b")}
    suite = {
        "group_subtasks": {"all": ["inner", "b"], "inner": ["a"]},
        "results": {"all": {"acc,none": 0.5}},
    }
    run = harness_run(tmp_path / "m", tasks, **suite)
    assert "The harness's acc of all, 0.5, does not" in cli("certify", run).out
    assert "does not" not in " ".join(rb.certify_table(run, equal_tasks=True).notes)
    run = harness_run(tmp_path / "n", tasks, results={"a": {"acc,none": 0.9}})
    assert "not the score that the log reports" in cli("certify", run).out


@pytest.mark.parametrize("indent", [2, None])
@pytest.mark.parametrize(
    ("document", "advice"),
    [
        ({"results": {"t": {"acc,none": 0.5}}, "configs": {}}, "Pass its folder"),
        ({"name": "mmlu", "adapter_spec": {}}, "HELM"),
        ([{"instance_id": "id1", "train_trial_index": 0, "stats": [{"mean": 1}]}], "HELM"),
        ([{"name": {"name": "exact_match"}, "count": 1, "sum_squared": 1}], "HELM"),
    ],
)
def test_a_summary_is_named_with_what_to_pass(cli, tmp_path, document, advice, indent):
    file = write_json(tmp_path / "run" / "summary.json", document, indent=indent)
    assert advice in refusal(cli("certify", file))
    assert advice in refusal(cli("compare", file.parent))


def test_the_table_that_helms_message_names_is_read(cli, tmp_path):
    rows = [
        {"instance_id": f"id{at}", "train_trial_index": 0, "stats": {"exact_match": at % 2}}
        for at in range(8)
    ]
    file = write_json(tmp_path / "display_predictions.json", rows)
    result = cli("certify", file, "--item", "instance_id", "--score", "stats.exact_match", "--json")
    assert claims(result) == of_scores([0, 1] * 4)


def test_a_tables_tasks_may_be_weighted_equally_too(cli, tmp_path):
    rows = [{"task": "ab"[at >= 30], "id": at, "old": 0, "new": int(at < 30)} for at in range(40)]
    file = write_lines(tmp_path / "wide.jsonl", rows)
    assert rb.compare_table(file, equal_tasks=True).means == pytest.approx({"new": 0.5, "old": 0})
    assert rb.certify_table(file, score="new", equal_tasks=True)["score"].estimate == pytest.approx(
        0.5
    )
    file = write_lines(tmp_path / "bare.jsonl", [{"new": 1}, {"new": 0}])
    assert "needs a column named task" in refusal(
        cli("certify", file, "--score", "new", "--equal-tasks")
    )


def test_a_table_that_holds_a_logs_words_is_a_table(tmp_path):
    frame = pd.DataFrame({"results": ['{"results": 1, "doc_id": 2}'] * 4, "ok": [1, 0, 1, 1]})
    frame.to_parquet(tmp_path / "t.parquet", compression=None)
    frame.to_json(tmp_path / "t.jsonl", orient="records", lines=True)
    for name in ("t.parquet", "t.jsonl"):
        assert rb.certify_table(tmp_path / name, score="ok").claims == of_scores([1, 0, 1, 1])


def test_a_mean_over_tasks_is_not_monitored_row_by_row():
    found = rb.certify_losses([0, 1, 0], tasks=["a", "a", "b"])
    with pytest.raises(ValueError, match="weighs tasks"):
        rb.monitor_table(found, pd.DataFrame({"wrong": [0, 1]}), loss="wrong")


@pytest.mark.parametrize(
    ("lines", "why"),
    [
        (harness_lines([1] * 40)[::2], "its doc_id runs from 0 to 38 with gaps"),
        (
            harness_lines([1] * 40, filter="strict") + harness_lines([1] * 25, filter="none"),
            "another of its filters has 40 lines",
        ),
    ],
)
def test_a_cut_shows_without_a_results_file(cli, tmp_path, lines, why):
    file = write_lines(tmp_path / f"samples_t_{STAMP}.jsonl", lines)
    assert why in refusal(cli("certify", file, "--filter", "none"))
    assert cli("certify", file, "--filter", "none", "--subset").status == 0
