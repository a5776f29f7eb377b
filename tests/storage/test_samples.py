"""What a released version wrote opens in this one. The samples are never regenerated."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import riskbound as rb
from riskbound.bounds.registry import THEOREMS
from riskbound.storage.model_file import load_model
from tests.saved_with import INSTALLED, saved_with

SAMPLES = Path(__file__).parents[1] / "samples"
CERTIFICATES = sorted(SAMPLES.glob("certificates-*/*.json"))


@pytest.mark.parametrize("file", CERTIFICATES, ids=lambda file: file.stem)
def test_a_stored_certificate_opens_whole_and_verifies(file):
    certificate = rb.Certificate.from_json(file.read_bytes())
    assert certificate.verify()
    assert json.loads(certificate.to_json()) == json.loads(file.read_bytes())
    assert certificate.subject in str(certificate)


def test_every_theorem_has_a_stored_claim():
    """A theorem's name and its arguments' names are part of the format."""
    stored = [claim for file in CERTIFICATES for claim in json.loads(file.read_bytes())["claims"]]
    assert {claim["theorem"] for claim in stored} == set(THEOREMS)


@pytest.mark.parametrize("release", ["1.9", "1.10"])
def test_a_stored_run_predicts_or_names_the_scikit_learn_that_it_needs(cli, release, tmp_path):
    run = SAMPLES / f"run-1-scikit-learn-{release}"
    assert cli("verify", run).status == 0
    assert cli("report", run, "--out", tmp_path / "page.html").status == 0
    assert "logistic regression" in (tmp_path / "page.html").read_text(encoding="utf-8")

    (tmp_path / "new.csv").write_text("id,home,income\nA1,Rent,30\nA2,own,70\nA3,boat,75\n")
    result = cli("predict", run, tmp_path / "new.csv")
    if run.name.endswith(INSTALLED):
        assert result.out.split() == ["id,prediction", "A1,Yes", "A2,No", "A3,No"]
    else:
        assert result.status == 2
        assert f"pip install scikit-learn=={release}." in result.err


def test_a_stored_search_reads_its_own_columns(cli, tmp_path):
    run = SAMPLES / f"search-2-{saved_with()}"
    (tmp_path / "new.csv").write_text("home,income\nRENT,30\nOwn,30\nOwn,90\n")
    assert cli("predict", run, tmp_path / "new.csv").out.split()[1:] == ["Yes", "No", "No"]


def test_released_assumptions_get_the_codes_that_they_have_today():
    stored = rb.Certificate.from_json((SAMPLES / "certificates-1/joint.json").read_bytes())
    assert "stated" not in [assumption.code for assumption in stored.assumptions]
    assert stored.unit == ("group" if stored.assumptions[0].startswith("groups") else "row")


@pytest.mark.parametrize("blends", ["blends-1", "blends-2"])
def test_stored_blends_of_every_default_model_predict_as_they_did(blends):
    folder = SAMPLES / blends / saved_with()
    new = pd.read_csv(SAMPLES / "blends-1/new.csv")
    predicted = json.loads((folder / "predicted.json").read_bytes())
    classes, quantity = (
        load_model((folder / f"{name}.skops").read_bytes()) for name in ("classes", "quantity")
    )
    assert classes.predict(new).tolist() == predicted["classes"]
    np.testing.assert_allclose(classes.predict_proba(new), predicted["probabilities"], rtol=1e-6)
    np.testing.assert_allclose(quantity.predict(new), predicted["quantity"], rtol=1e-6)
