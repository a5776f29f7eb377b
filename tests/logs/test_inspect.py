"""The logs of Inspect, through the commands that read them."""

import gzip
import json
import struct
import zipfile
import zlib

import pytest
import zstandard

import riskbound as rb
from riskbound.tables.files.limits import LIMITS
from tests.archives import deflated
from tests.logs.writers import (
    certificate,
    claims,
    headline,
    inspect_document,
    of_scores,
    refusal,
    write_json,
)


@pytest.fixture
def inspect(tmp_path):
    return lambda document, name="log.json", **form: write_json(tmp_path / name, document, **form)


def results(accuracy, reducer=None, **params):
    metrics = {"stderr": {"value": 0.1, "params": params}, "accuracy": {"value": accuracy}}
    return {"name": "match", "scorer": "match", "reducer": reducer, "metrics": metrics}


@pytest.mark.parametrize("form", [{}, {"indent": None}, {"encoding": "utf-16"}])
def test_inspect_grades_are_averaged_over_epochs(cli, inspect, form):
    file = inspect(inspect_document(["C", "P", "I", "N", True, 1], epochs=2), **form)
    assert claims(cli("certify", file, "--json")) == of_scores([0.75, 0, 1])


def test_failed_inspect_samples_are_never_dropped(cli, inspect):
    document = inspect_document(["C", None, "C", "C"])
    document["samples"][2] |= {"scores": None, "error": {"message": "timed out"}}
    assert "failed or went unscored: '1', '2'" in refusal(cli("certify", inspect(document)))
    counted = cli("certify", inspect(document), "--unscored", 0, "--json")
    assert claims(counted) == of_scores([1, 0, 0, 1])
    assert "Each counts as 0" in counted.out


@pytest.mark.parametrize(
    ("document", "message"),
    [
        (inspect_document(["C", "A"]), "sample '1' has the score 'A'"),
        (inspect_document([0.3, 1]), "--range LOW HIGH"),
        (inspect_document([{"a": 1, "b": 0}]), "one of 'match.a', 'match.b'"),
        (inspect_document(["C"]) | {"status": "cancelled"}, "did not finish"),
        (inspect_document([]), "holds no samples"),
        (inspect_document([]) | {"samples": [1]}, "not laid out as its tool"),
    ],
)
def test_a_faulty_inspect_log_is_refused(cli, inspect, document, message):
    assert message in refusal(cli("certify", inspect(document)))


def test_inspect_models_are_named_by_their_logs(cli, inspect):
    files = [inspect(inspect_document(grade * 9, f"org/{grade}"), grade) for grade in "CI"]
    assert "org/C is better than org/I" in cli("compare", *files).out


def zstandard_zip(members):
    """Lay out a zip file by hand: zipfile writes this method only from Python 3.14."""
    body = directory = b""
    for name, data in members.items():
        packed = zstandard.compress(data[:9]) + zstandard.compress(data[9:])  # two frames
        sizes = (zlib.crc32(data), len(packed), len(data), len(name), 0)
        fields = struct.pack("<5H3I2H", 63, 0, 93, 0, 33, *sizes)
        place = struct.pack("<3H2I", 0, 0, 0, 0, len(body))
        directory += b"PK\1\2?\0" + fields + place + name.encode()
        body += b"PK\3\4" + fields + name.encode() + packed
    end = struct.pack("<4H2IH", 0, 0, len(members), len(members), len(directory), len(body), 0)
    return body + directory + b"PK\5\6" + end


def test_an_eval_archive_reads_as_its_json_does(cli, tmp_path):
    header = inspect_document("CICC")
    members = {f"samples/{each['id']}_epoch_1.json": each for each in header.pop("samples")}
    members = {k: json.dumps(v).encode() for k, v in (members | {"header.json": header}).items()}
    (tmp_path / "new.eval").write_bytes(zstandard_zip(members))
    (tmp_path / "old.eval").write_bytes(deflated(members))
    for name in ("new.eval", "old.eval"):
        assert claims(cli("certify", tmp_path / name, "--json")) == of_scores([1, 0, 1, 1])
    (tmp_path / "bad.eval").write_bytes(zstandard_zip(members).replace(b'{"id": 1', b'{"id": 7'))
    assert "is damaged" in refusal(cli("certify", tmp_path / "bad.eval"))
    (tmp_path / "run").mkdir()
    (tmp_path / "run" / "cut.eval").write_bytes(zstandard_zip(members)[:200])
    assert "is damaged" in refusal(cli("certify", tmp_path / "run"))


@pytest.mark.parametrize(
    ("config", "outcome", "why"),
    [
        ({}, {"total_samples": 100, "logged_samples": 40}, "drained"),
        ({}, {"total_samples": 100, "early_stopping": {"manager": "m"}}, "stopped early"),
        ({"limit": 50, "sample_shuffle": 1}, {"total_samples": 50}, "drained"),
        ({"sample_id": [*range(40)], "sample_shuffle": 1}, {"total_samples": 40}, "--sample-id"),
        ({"limit": 40}, {"total_samples": 40}, "--limit"),
        ({"limit": [10, 50]}, {"total_samples": 40}, "--limit"),
        ({}, {"total_samples": 40}, "not in the log"),
    ],
)
def test_part_of_a_task_passes_no_gate_unless_it_is_accepted(cli, inspect, config, outcome, why):
    whole = {"config": config, "dataset": {"samples": 100}}
    file, other = (
        inspect(inspect_document("C" * 40, model, **whole) | {"results": outcome}, model)
        for model in "ab"
    )
    assert why in refusal(cli("certify", file, "--require", "score>=0.9"))
    assert why in refusal(cli("compare", file, other))
    assert "only items like the 40 of 100" in headline(cli("certify", file, "--subset"))
    assert "only items like the 40 of 100" in rb.compare_table(file, other, subset=True).headline


def test_a_shuffled_limit_is_a_random_sample(cli, inspect):
    document = inspect_document("CI", config={"limit": 2}, dataset={"samples": 9, "shuffled": True})
    assert claims(cli("certify", inspect(document), "--json")) == of_scores([1, 0])


def test_invalidated_samples_never_count(cli, inspect):
    document = inspect_document("CCCCII", epochs=2)
    document["samples"][1]["invalidation"] = {"reason": "leaked"}
    assert "invalidated" in refusal(cli("certify", inspect(document)))
    assert claims(cli("certify", inspect(document), "--subset", "--json")) == of_scores([1, 0])


def test_items_are_grouped_by_the_logs_own_cluster(cli, inspect):
    grades, own = "I" * 20 + "C" * 80, {"results": {"scores": [results(0.8, cluster="passage_id")]}}
    file = inspect(inspect_document(grades) | own)
    assert claims(cli("certify", file, "--json")) == of_scores([0] * 2 + [1] * 8)
    assert rb.certify_table(file, independent=True)["score"].n == 100
    other = inspect(inspect_document(grades, "other"), "other.json")  # which declares none
    for files in ((file, other), (other, file)):
        assert claims(cli("compare", *files, "--json"))[0].n == 10


def reduced(grades, **reducers):
    document = inspect_document(grades, epochs=2, config={"epochs_reducer": [*reducers]})
    document["results"] = {"scores": [results(sum(v) / len(v), k) for k, v in reducers.items()]}
    document["reductions"] = [
        {
            "scorer": "match",
            "reducer": name,
            "samples": [{"sample_id": at, "value": v} for at, v in enumerate(values)],
        }
        for name, values in reducers.items()
    ]
    return document


@pytest.mark.parametrize(
    ("name", "values"), [("pass_at_2", [1, 1, 0]), ("pass_k_2", [1, 0, 0]), ("mine", [0, 1, 1])]
)
def test_epochs_are_reduced_as_the_log_reduces_them(cli, inspect, name, values):
    found = certificate(cli("certify", inspect(reduced("CCCIII", **{name: values})), "--json"))
    assert found.claims == of_scores(values)
    assert name in found.scope
    assert "Each log's own score is the mean over its items." in found.notes


def test_several_reducers_are_a_choice(cli, inspect):
    document = reduced("CCCIII", mean=[1, 0.5, 0], pass_at_2=[1, 1, 0])
    document["results"]["headline"] = {"scorer": "match", "score": "match", "reducer": "pass_at_2"}
    file = inspect(document)
    assert "one of 'match/pass_at_2', 'match/mean'" in refusal(cli("certify", file))
    assert claims(cli("certify", file, "--score", "mean", "--json")) == of_scores([1, 0.5, 0])
    assert claims(cli("certify", file.parent, "--json")) == of_scores([1, 1, 0])


def test_a_reducer_never_hides_a_failed_epoch(cli, inspect):
    file = inspect(reduced(["C", None, "C", "C"], min=[1, 1]))
    result = cli("certify", file, "--unscored", 0, "--json")
    assert claims(result) == of_scores([0, 1])
    assert "Inspect leaves out the unscored samples" in result.out


def test_yes_and_no(cli, inspect):
    file = inspect(inspect_document(["yes", "No", "true", "FALSE", "1"]))
    assert claims(cli("certify", file, "--json")) == of_scores([1, 0, 1, 0, 1])


def test_another_score_than_the_logs_own_is_a_caution(inspect):
    found = rb.certify_table(
        inspect(inspect_document("PP") | {"results": {"scores": [results(0)]}})
    )
    assert "own accuracy of t is 0, and its items' mean 0.5" in found.cautions[0].explanation
    assert "not the log's own score" in found.scope


@pytest.mark.parametrize(
    ("fields", "is_same"),
    [
        ({"input": "other"}, False),
        ({"choices": ["x", "z"]}, False),
        ({"choices": ["y", "x"], "target": "B"}, True),
        (
            {
                "input": [
                    {"id": "1", "role": "system", "content": "Think."},
                    {"role": "user", "content": "t 0"},
                ]
            },
            True,
        ),
    ],
)
def test_the_same_id_must_ask_the_same_question(cli, inspect, fields, is_same):
    first, second = inspect_document("CI", "a"), inspect_document("CI", "b")
    first["samples"][0] |= {"choices": ["x", "y"]}
    second["samples"][0] |= {"choices": ["x", "y"]} | fields
    result = cli("compare", inspect(first, "a"), inspect(second, "b"))
    assert (result.status, "not the same items" in result.err) == (
        (0, False) if is_same else (2, True)
    )


def test_a_folder_of_tasks_with_their_own_scorers(cli, inspect, tmp_path):
    for model, grade in (("old", "I"), ("new", "C")):
        inspect(inspect_document(grade * 30, task="sums"), f"{model}/sums.json")
        graded = inspect_document("I" * 10, task="essays")
        for sample in graded["samples"]:
            sample["scores"] = {"judge": sample["scores"]["match"]}
        inspect(graded, f"{model}/essays.json")
        inspect({"eval_set_id": "x", "tasks": []}, f"{model}/eval-set.json")
    runs = {name: tmp_path / name for name in ("old", "new")}
    assert rb.compare_table(runs).means == {"new": 0.75, "old": 0}
    assert rb.compare_table(runs, equal_tasks=True).means == pytest.approx({"new": 0.5, "old": 0})
    assert "scored by judge and match" in headline(cli("certify", runs["new"]))


def test_a_failed_task_in_a_folder_is_refused_unless_it_was_retried(cli, inspect, tmp_path):
    inspect(inspect_document("CC", task="easy", task_id="e"), "easy.json")
    inspect(inspect_document("C", task="hard", task_id="h") | {"status": "error"}, "hard.json")
    assert "did not finish" in refusal(cli("certify", tmp_path))
    inspect(inspect_document("CI", task="hard", task_id="h"), "retry.json")
    assert claims(cli("certify", tmp_path, "--json")) == of_scores([1, 1, 1, 0])


def test_an_eval_archive_that_unpacks_too_far_is_refused(cli, tmp_path, monkeypatch):
    members = {"header.json": inspect_document([1]), "samples/1.json": [[]] * 50_000}
    with zipfile.ZipFile(file := tmp_path / "a.eval", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, json.dumps(content) + " " * 10**6)
    monkeypatch.setattr("riskbound.tables.logs.limits.LEAST_VALUES", 1_000)
    assert "JSON values for a packed file of its size" in refusal(cli("certify", file))
    (packed := tmp_path / "a.json.gz").write_bytes(gzip.compress(json.dumps(members).encode()))
    assert "JSON values for a packed file of its size" in refusal(cli("certify", packed))
    monkeypatch.setitem(LIMITS, "swollen", 1_000)
    assert "unpacks to over 200 times its size" in refusal(cli("certify", file))
