"""A seeded slice of benchmarks/fuzz.py, and a small case of each fault that it has found."""

import io
import json
import zipfile

import pandas as pd
import pytest

import riskbound as rb
from tests.archives import zipped

fuzz = pytest.importorskip("benchmarks.fuzz", reason="it needs a Unix")

from riskbound.storage.model_file import dump_model, load_model  # noqa: E402
from riskbound.storage.schema_shape import check_schema  # noqa: E402
from riskbound.tables import read_table  # noqa: E402
from tests.audit.runs import reseal  # noqa: E402
from tests.logs import writers  # noqa: E402

SLOW = ("xlsx", "xls", "xlsb", "ods", "run", "run-resealed", "search-resealed")


@pytest.mark.parametrize("name", fuzz.TARGETS)
def test_a_mutated_file_is_read_or_refused(tmp_path, name):
    results = [*fuzz.cases(name, range(3 if name in SLOW else 12), tmp_path, seconds=60)]
    assert [(number, finding) for number, _, finding, _ in results if finding] == []


def test_the_fuzzer_finds_a_crash_and_a_change_that_is_accepted(tmp_path, monkeypatch):
    def write(folder):
        (folder / "a.json").write_text('{"a": [1, 2]}')

    careless = fuzz.Target(write, lambda f: json.loads((f / "a.json").read_bytes()), is_sealed=True)
    monkeypatch.setitem(fuzz.TARGETS, "careless", careless)
    found = " ".join(str(each[2]) for each in fuzz.cases("careless", range(30), tmp_path))
    assert "JSONDecodeError" in found
    assert "says something else" in found


@pytest.mark.parametrize(
    "write",
    [
        lambda f: writers.harness_run(f, {"t": writers.harness_lines([1, 0], doc_hash=[1])}),
        lambda f: writers.harness_run(
            f, {"t": writers.harness_lines([1, 0])}, n_samples={"t": {"original": float("inf")}}
        ),
        lambda f: writers.write_json(f / "a.json", writers.inspect_document([1, 0], task={})),
    ],
)
def test_a_log_with_a_value_of_the_wrong_type_is_named(tmp_path, write):
    write(tmp_path)
    with pytest.raises(rb.Refusal, match="is not laid out as its tool writes it"):
        rb.certify_table(tmp_path)


def test_an_eval_archive_that_lost_its_middle_is_damaged(tmp_path):
    fuzz.eval_archive(tmp_path)
    data = (file := tmp_path / "a.eval").read_bytes()
    file.write_bytes(data[:100] + data[200:])
    with pytest.raises(rb.Refusal, match="is damaged"):
        rb.certify_table(file)


def test_a_stata_file_with_a_name_twice_is_refused(tmp_path):
    pd.DataFrame({"one": ["a"], "two": ["b"]}).to_stata(file := tmp_path / "t.dta")
    file.write_bytes(file.read_bytes().replace(b"two", b"one"))
    with pytest.raises(rb.Refusal, match="cannot be read as a Stata file"):
        read_table(file)


def test_a_ledger_whose_header_forbids_writing_is_damaged(tmp_path):
    fuzz.ledger(tmp_path)
    data = (file := tmp_path / "a.db").read_bytes()
    file.write_bytes(data[:18] + b"\x09" + data[19:])
    with pytest.raises(rb.Refusal, match="is damaged"):
        fuzz.read_ledger(tmp_path)


def test_a_bound_too_large_for_a_float_is_no_certificate():
    document = json.loads(rb.certify([0] * 9, [0] * 9).to_json())
    document["claims"][0]["upper"] = 10**400
    with pytest.raises(rb.Refusal, match="its 'upper' is missing or of the wrong type"):
        rb.Certificate.from_json(json.dumps(document))


def test_measured_figures_of_the_wrong_type_are_no_certificate():
    edited = rb.certify([0] * 9, [0] * 9).amended(provenance={"measured": 1})
    with pytest.raises(rb.Refusal, match="its 'measured' is missing or of the wrong type"):
        rb.Certificate.from_json(edited.to_json())


def test_half_a_threshold_does_not_verify(tmp_path):
    measured = {"measured": {"threshold": {"value": 0.5}}}
    edited = rb.certify([0] * 9, [0] * 9).amended(provenance=measured)
    (file := tmp_path / "c.json").write_text(edited.to_json())
    assert "a part of its threshold is missing" in rb.verify(file).problems[0]


def test_a_model_with_a_wrong_part_is_damaged():
    with zipfile.ZipFile(io.BytesIO(dump_model(fuzz.np.arange(3)))) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    open_header = {name: content.replace(b"}", b" ") for name, content in parts.items()}
    for changed in (open_header | {"schema.json": parts["schema.json"]}, {"schema.json": "1.5"}):
        with pytest.raises(rb.Refusal, match="model file is damaged"):
            load_model(zipped(changed))


def test_a_run_whose_summary_or_names_are_misshapen_does_not_load(tmp_path):
    fuzz.search(run := tmp_path / "run")
    with pytest.raises(rb.Refusal, match="a name is not valid"):
        check_schema(rb.load(run).schema | {"names": ["a", "\ud800"]})
    reseal(run, edit_run=lambda document: document["summary"].update(left_out=1), page=False)
    with pytest.raises(rb.Refusal, match=r"run\.json is damaged"):
        rb.load(run)
