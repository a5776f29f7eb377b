import json
import os
import shutil
from dataclasses import replace

import numpy as np
import pytest
import skops.io
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import Ridge
from sklearn.preprocessing import FunctionTransformer

import riskbound as rb
from riskbound.storage import load_run, write_folder
from riskbound.storage.model_file import dump_model, load_model
from riskbound.storage.model_hash import hash_model
from tests.archives import unzipped, zipped

X, y = np.arange(20.0)[:, None], np.arange(20) % 2
CERTIFICATE = rb.CertifiedSearch(RandomForestClassifier(1)).fit(X, y).certificate_


def forest(seed=0):
    return RandomForestClassifier(2, random_state=seed).fit(X, y)


@pytest.fixture
def run(tmp_path):
    rb.Run(forest(), CERTIFICATE, {"target": "y"}).save(tmp_path / "run")
    return tmp_path / "run"


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_a_models_hash_follows_its_content():
    assert hash_model(dump_model(forest())) == hash_model(dump_model(forest()))
    assert hash_model(dump_model(forest())) != hash_model(dump_model(forest(seed=1)))


def test_pointing_one_part_of_a_model_at_another_is_noticed():
    schema = json.loads(unzipped(dump_model([Ridge(1), Ridge(2)]))["schema.json"])
    schema["content"][1]["__id__"] = schema["content"][0]["__id__"]
    with pytest.raises(ValueError, match="edited"):
        hash_model(zipped({"schema.json": json.dumps(schema)}))


def test_a_type_off_the_allow_list_is_neither_saved_nor_loaded():
    model = FunctionTransformer(shutil.which)
    with pytest.raises(ValueError, match=r"shutil\.which"):
        dump_model(model)
    with pytest.raises(ValueError, match=r"shutil\.which"):
        load_model(skops.io.dumps(model))


def test_a_run_whose_bound_was_edited_does_not_load(run):
    document = json.loads((run / "certificate.json").read_text())
    document["claims"][0]["upper"] = 0.01
    (run / "certificate.json").write_text(json.dumps(document))
    with pytest.raises(ValueError, match="does not verify"):
        load_run(run)


def test_a_saved_model_predicts_as_before(run):
    np.testing.assert_array_equal(load_run(run).model.predict(X), forest().predict(X))


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("model.skops", dump_model(forest(seed=1)), "not the model"),
        ("model.skops", b"PK", "damaged"),
        ("run.json", b"{", "damaged"),
        ("run.json", b'{"format": 99}', "Upgrade"),
    ],
    ids=["another model", "cut model", "cut run", "later format"],
)
def test_a_changed_run_is_refused(run, file, content, message):
    (run / file).write_bytes(content)
    with pytest.raises(ValueError, match=message):
        load_run(run)


def test_another_scikit_learn_gets_the_pip_command(tmp_path):
    old = replace(CERTIFICATE, provenance={"versions": {"scikit-learn": "1.2.3"}})
    rb.Run(forest(), old, {"target": "y"}).save(tmp_path / "run")
    with pytest.raises(ValueError, match=r"pip install scikit-learn==1\.2\.3$"):
        load_run(tmp_path / "run")


def test_a_run_is_replaced_only_when_asked_and_never_with_other_files_in_it(run):
    before = contents(run)
    with pytest.raises(ValueError, match="overwrite=True"):
        write_folder(run, {"certificate.json": b"new"})
    (run / "notes.txt").write_bytes(b"mine")
    with pytest.raises(ValueError, match=r"notes\.txt"):
        write_folder(run, {"certificate.json": b"new"}, overwrite=True)
    assert contents(run) == before | {"notes.txt": b"mine"}
    (run / "notes.txt").unlink()
    write_folder(run, {"certificate.json": b"new"}, overwrite=True)
    assert contents(run) == {"certificate.json": b"new"}


@pytest.mark.parametrize("name", ["run", "fresh"])
def test_a_full_disk_leaves_things_as_they_were(run, name, monkeypatch):
    def full(descriptor):
        raise OSError("No space left on device")

    before = contents(run)
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        write_folder(run.parent / name, {"certificate.json": b"new"}, overwrite=True)
    assert list(run.parent.iterdir()) == [run]
    assert contents(run) == before
