"""The output of promptfoo, through the commands that read it."""

import pytest

import riskbound as rb
from tests.logs.writers import (
    certificate,
    claims,
    headline,
    of_scores,
    refusal,
    write_json,
    write_lines,
)


def case(at):
    return {
        "vars": {"q": f"question {at}", "topic": "ab"[at % 2]},
        "assert": [{"type": "contains"}],
    }


def output(columns, repeat=1, n_tests=None):
    """`columns` maps (provider, prompt) to each test's verdict. None is an error."""
    results, prompts = [], []
    for column, ((provider, prompt), verdicts) in enumerate(columns.items()):
        for at, verdict in enumerate(verdicts):
            results.append(
                {
                    "promptIdx": column,
                    "testIdx": at,
                    "provider": {"id": provider, "label": ""},
                    "prompt": {"label": prompt},
                    "testCase": case(at // repeat),
                    "vars": case(at // repeat)["vars"],
                    "success": bool(verdict),
                    "score": 1 if verdict else 0.5,
                    "namedScores": {"Polite": 1} if at < 2 else {},
                    "failureReason": {1: 0, 0: 1, None: 2}[verdict],
                }
            )
        counts = zip(("Pass", "Fail", "Error"), map(verdicts.count, (1, 0, None)), strict=True)
        prompts.append({"metrics": {f"test{kind}Count": count for kind, count in counts}})
    tests = [*map(case, range(n_tests or len(verdicts) // repeat))]
    summary = {"version": 3, "prompts": prompts, "results": results, "stats": {}}
    return {"evalId": "e", "results": summary, "config": {"tests": tests}}


def test_the_pass_rate_is_promptfoos_own(cli, tmp_path):
    document = output({("echo", "p"): [1, 0, 1, 1] * 5})
    file = write_json(tmp_path / "out.json", document)
    found = certificate(cli("certify", file, "--json"))
    assert found.claims == of_scores([1, 0, 1, 1] * 5)
    assert "Each log's own score is the mean over its items." in found.notes
    lines = write_lines(tmp_path / "out.jsonl", document["results"]["results"])
    assert rb.certify_table(lines).claims == found.claims
    assert [c.estimate for c in rb.certify_table(file, by="vars.topic").claims] == [0.75, 1, 0.5]
    assert rb.certify_table(file, score="score", loss_range=(0, 1))["score"].estimate == 0.875
    assert rb.certify_table(file, score="polite").claims == of_scores([1, 1])
    assert "one of 'success', 'score', 'Polite'" in refusal(cli("certify", file, "--score", "x"))


def test_repeats_count_once(cli, tmp_path):
    file = write_json(tmp_path / "out.json", output({("echo", "p"): [1, 0, 1, 1]}, repeat=2))
    assert claims(cli("certify", file, "--json")) == of_scores([0.5, 1])


@pytest.mark.parametrize(
    ("columns", "best"),
    [
        ([("a", "p"), ("b", "p")], "a"),
        ([("a", "p"), ("a", "q")], "p"),
        ([("a", "p"), ("a", "q"), ("b", "p")], "a: p"),
    ],
)
def test_each_provider_with_each_prompt_is_a_model(cli, tmp_path, columns, best):
    file = write_json(
        tmp_path / "out.json", output({c: [int(c == columns[0])] * 12 for c in columns})
    )
    assert rb.compare_table(file).could_be_best == [best]
    assert "--where" in refusal(cli("certify", file))
    assert claims(cli("certify", file, "--where", f"model={best}", "--json")) == of_scores([1] * 12)


def test_two_files_are_paired_by_their_variables(tmp_path):
    document = output({("echo", "p"): [1, 0] * 10})
    old = write_json(tmp_path / "old.json", document)
    for at, result in enumerate(reversed(document["results"]["results"])):
        result["testIdx"] = at
    found = rb.compare_table(old, write_json(tmp_path / "new.json", document))
    assert (
        found.certificate.claims
        == rb.compare({"old": [1, 0] * 10, "new": [1, 0] * 10}).certificate.claims
    )


def test_errors_and_filtered_runs_are_never_passed_over(cli, tmp_path):
    file = write_json(tmp_path / "out.json", output({("echo", "p"): [1, None, 1]}))
    assert "failed or went unscored" in refusal(cli("certify", file))
    assert claims(cli("certify", file, "--unscored", 0, "--json")) == of_scores([1, 0, 1])
    file = write_json(file, output({("echo", "p"): [1] * 8}, repeat=2, n_tests=8))
    assert "4 of its task's 8 items" in refusal(cli("certify", file))
    assert "only items like the 4 of 8" in headline(cli("certify", file, "--subset"))
